//! Prints the digests and the evidence of each file, as one JSON list of tokens a line.
//!
//! `cargo run --release -p kinless-features --example evidence -- FILE...`

use std::{env, error::Error, fs};

use kinless_features::{Digests, evidence, extract};

fn main() -> Result<(), Box<dyn Error>> {
    for path in env::args_os().skip(1) {
        let bytes = fs::read(path)?;
        let tokens: Vec<String> =
            Digests::of(&bytes).tokens().chain(evidence(&bytes, &extract(&bytes).record)).collect();
        println!("{}", serde_json::to_string(&tokens)?);
    }
    Ok(())
}
