//! Prints the raw EMBER v2 record of each PE file as a line of JSON, and its flags on standard error.
//!
//! `cargo run --release -p kinless-features --example records -- FILE...`

use std::{env, error::Error, fs, io::Write};

fn main() -> Result<(), Box<dyn Error>> {
    let mut out = std::io::stdout().lock();
    for path in env::args_os().skip(1) {
        let bytes = fs::read(&path)?;
        let sample = kinless_features::extract(&bytes);
        writeln!(out, "{}", serde_json::to_string(&sample.record)?)?;
        for flag in sample.flags {
            eprintln!("{}: {flag}", path.display());
        }
    }
    Ok(())
}
