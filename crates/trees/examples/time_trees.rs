//! The kinless side of `benchmarks/forest.py` and `boosted.py`: `time_trees ROWS.npz OUT.npz SETTINGS`.
//!
//! Fits trees on `train` and `labels`, and writes the `logits` of `test`, the `seconds` spent fitting and
//! predicting, and the saved size in `bytes`. SETTINGS is TOML.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use kinless_core::{Choice, Classifier, Inputs, Labelled, Registry, Seed, Training, Unattended};
use ndarray::{Array1, Array2, arr0, array};
use ndarray_npy::{NpzReader, NpzWriter};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, rows, out, settings] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: time_trees ROWS.npz OUT.npz SETTINGS".into());
    };
    let mut rows = NpzReader::new(File::open(rows)?)?;
    let matrix = |values: Array2<f32>| Inputs::from(values);
    let labels: Array1<u32> = rows.by_name("labels")?;
    let train = Labelled { inputs: matrix(rows.by_name("train")?), labels: labels.to_vec() };
    let test = matrix(rows.by_name("test")?);
    let families: Vec<String> = (0..=labels.fold(0, |a, &b| b.max(a))).map(|family| family.to_string()).collect();
    let classifier = kinless_trees::register(Registry::default())
        .build::<dyn Classifier>(&mut Choice(toml::Value::Table(settings.parse()?)))?;

    let start = Instant::now();
    let model = classifier.fit(Training {
        families: &families,
        train: &train,
        tuning: None,
        outliers: None,
        seed: Seed(0),
        context: &Unattended,
    })?;
    let fitted = start.elapsed().as_secs_f64();
    let logits = model.outputs(&test, &[])?.logits;
    let predicted = start.elapsed().as_secs_f64();

    let mut out = NpzWriter::new(File::create(out)?);
    out.add_array("logits", &logits)?;
    out.add_array("seconds", &array![fitted, predicted - fitted])?;
    out.add_array("bytes", &arr0(model.save()?.size() as u64))?;
    out.finish()?;
    Ok(())
}
