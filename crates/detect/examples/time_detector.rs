//! The kinless side of `benchmarks/detectors.py`: `time_detector ROWS.npz OUT.npz DETECTOR`.
//!
//! Fits DETECTOR, an inline TOML table, on the embedding `train` and its `labels`. Writes the `novelty` of `test`
//! and the `seconds` that both steps took.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use kinless_core::{AnyDetector, Choice, Known, Observed, Outputs, Registry, Seed, Unattended};
use ndarray::{Array1, Array2, arr0};
use ndarray_npy::{NpzReader, NpzWriter};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [rows, out, choice] = arguments.try_into().map_err(|_| "usage: time_detector ROWS.npz OUT.npz DETECTOR")?;
    let detector =
        kinless_detect::register(Registry::default()).build::<dyn AnyDetector>(&mut Choice(choice.parse()?))?;
    let mut rows = NpzReader::new(File::open(rows)?)?;
    let labels = rows.by_name::<_, ndarray::Ix1>("labels").map(|labels: Array1<u32>| labels.to_vec())?;
    let families = labels.iter().max().map_or(0, |&last| last as usize + 1);
    let outputs = |embedding: Array2<f32>| Outputs {
        logits: Array2::zeros((embedding.nrows(), families)),
        embedding: Some(embedding),
        ..Outputs::default()
    };
    let (train, test) = (outputs(rows.by_name("train")?), outputs(rows.by_name("test")?));

    let start = Instant::now();
    let known = Known {
        train: Observed { outputs: &train, labels: &labels },
        tuning: None,
        seed: Seed(0),
        context: &Unattended,
    };
    let novelty = detector.fit(known)?.checked_novelty(&test)?;
    let seconds = start.elapsed().as_secs_f64();

    let mut out = NpzWriter::new(File::create(out)?);
    out.add_array("novelty", &Array1::from(novelty))?;
    out.add_array("seconds", &arr0(seconds))?;
    out.finish()?;
    Ok(())
}
