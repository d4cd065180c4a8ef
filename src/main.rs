fn main() -> std::process::ExitCode {
    irstep::cli::main(&[])
}
