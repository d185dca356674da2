//! The `traipse` command.

fn main() -> std::process::ExitCode {
    traipse::cli::main()
}
