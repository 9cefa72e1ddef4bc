//! The `kinless` program.

fn main() -> std::process::ExitCode {
    kinless::main(kinless::registry())
}
