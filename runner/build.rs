fn main() {
    // probe-rs brings tens of thousands of pointers that a position-independent program would have
    // to relocate at every start, which costs more than all the rest of a short run.
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
