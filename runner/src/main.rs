fn main() -> std::process::ExitCode {
    ztest_runner::commands::main()
}
