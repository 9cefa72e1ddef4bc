//! Judges the inbox in an .npz file, for benchmarks/inbox.py: `judge_inbox IN.npz OUT.npz WHAT...`.
//!
//! It reads `train`, `labels`, `calibration`, `calibration_novelty`, `inbox`, `inbox_novelty` and `predicted`.
//! For `full` or `adadetect` it writes `WHAT` and `WHAT_p`, unless the single-row verdicts stand.
//! For `candidates` it writes each inbox row's candidate or -1, and for each candidate whether it is a `wave`.

use std::fs::File;

use kinless_core::{Matrix, Seed, Unattended};
use kinless_inbox::{Learned, Looks, Scored, Way, candidates, judge};
use ndarray::{Array1, Array2, aview1};
use ndarray_npy::{NpzReader, NpzWriter};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output, wanted @ ..] = &arguments[..] else { return Err("usage: IN.npz OUT.npz WHAT...".into()) };
    let (mut input, mut output) = (NpzReader::new(File::open(input)?)?, NpzWriter::new(File::create(output)?));
    let mut matrix = |name| input.by_name(name).map(|values: Array2<f32>| Matrix::from(values));
    let (train, calibration, inbox) = (matrix("train")?, matrix("calibration")?, matrix("inbox")?);
    let mut scores = |name| input.by_name(name).map(|values: Array1<f64>| values.to_vec());
    let (calibration_novelty, inbox_novelty) = (scores("calibration_novelty")?, scores("inbox_novelty")?);
    let mut families = |name| input.by_name(name).map(|values: Array1<u32>| values.to_vec());
    let (labels, predicted) = (families("labels")?, families("predicted")?);

    let learned = Learned { rows: &train, labels: &labels };
    let calibration = Scored { rows: &calibration, novelty: &calibration_novelty };
    for what in wanted {
        if what == "candidates" {
            let found = candidates(learned, &inbox, &predicted, Seed(0), &Unattended)?;
            let mut numbers = Array1::from_elem(inbox.len(), -1i64);
            found.iter().zip(0..).for_each(|(it, number)| it.members.iter().for_each(|&row| numbers[row] = number));
            output.add_array(what, &numbers)?;
            output.add_array("wave", &Array1::from_iter(found.iter().map(|it| it.looks == Looks::NewWave)))?;
            continue;
        }
        let (way, inbox) =
            (if what == "full" { Way::Full } else { Way::AdaDetect }, Scored { rows: &inbox, novelty: &inbox_novelty });
        if let Some(together) = judge(learned, calibration, inbox, way, Seed(0), &Unattended)? {
            output.add_array(what, &aview1(&together.novelty))?;
            output.add_array(format!("{what}_p"), &aview1(&together.p_values))?;
        }
    }
    output.finish()?;
    Ok(())
}
