fn main() -> std::process::ExitCode {
    ztest_runner::cli::main()
}
