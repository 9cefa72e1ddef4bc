//! `kinless extract`.

use std::path::PathBuf;

use kinless_core::Result;
use kinless_data::{ExtractOptions, Features, LoadOptions};

use super::Complete;
use super::output::print;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// PE files, zip archives of them, folders with one subfolder per family, or EMBER JSONL
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The table to write: .csv, .tsv or .jsonl (each perhaps with .gz), .npz or .parquet
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// pe622, ember, byte-plot, opcodes, evidence or digests [default: pe622]
    #[arg(long)]
    features: Option<Features>,
    /// Also write each sample as a PNG image into this folder
    #[arg(long, value_name = "DIR")]
    images: Option<PathBuf>,
    /// A table of families by SHA-256 or file name, in place of the subfolders' names
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The password of zip archives
    #[arg(long, default_value_t = ExtractOptions::default().password)]
    password: String,
    /// Pixels per side of a byte plot
    #[arg(long, default_value_t = ExtractOptions::default().side)]
    side: usize,
    /// The opcodes kept from the start of each file
    #[arg(long, value_name = "N", default_value_t = ExtractOptions::default().max_opcodes)]
    max_opcodes: usize,
}

pub(super) fn execute(arguments: Arguments, load: LoadOptions) -> Result<Complete> {
    let Arguments { paths, out, features, images, labels, password, side, max_opcodes } = arguments;
    let done = kinless_data::extract(
        &paths,
        &out,
        &ExtractOptions { features, side, max_opcodes, images, labels, password, load },
    )?;
    done.intake.remarks().for_each(|remark| tracing::warn!("{remark}"));
    print(format!("Wrote {} rows, {} of them with a family, to {}", done.rows, done.labelled, out.display()))?;
    Ok(done.intake.failures.is_empty())
}
