//! Times the library alone, on one core, with its input already in memory.
//!
//! `cargo run --release -p kinless-features --example speed -- [--evidence] FILE...`
//!
//! A `.jsonl` file is read as one record a line, and any other as a PE file. Prints the seconds of one pass.

use std::{env, error::Error, fs, hint::black_box, path::PathBuf, time::Instant};

use kinless_core::TokenSet;
use kinless_features::{evidence, extract, fold622, parse_json_record};

fn main() -> Result<(), Box<dyn Error>> {
    let mut seconds = 0.0;
    let mut arguments = env::args_os().skip(1).peekable();
    let with_evidence = arguments.next_if(|argument| argument == "--evidence").is_some();
    for path in arguments.map(PathBuf::from) {
        let bytes = fs::read(&path)?;
        if path.extension().is_some_and(|extension| extension == "jsonl") {
            let lines: Vec<_> = bytes.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).collect();
            let start = Instant::now();
            for line in lines {
                black_box(fold622(&parse_json_record(line)?.vector));
            }
            seconds += start.elapsed().as_secs_f64();
        } else {
            let start = Instant::now();
            let sample = extract(&bytes);
            black_box((sample.sha256, fold622(&sample.record.vector())));
            black_box(with_evidence.then(|| TokenSet::new(evidence(&bytes, &sample.record))));
            seconds += start.elapsed().as_secs_f64();
        }
    }
    println!("{seconds}");
    Ok(())
}
