fn main() -> std::process::ExitCode {
    irstep::cli::main(irstep::session::Registry::default())
}
