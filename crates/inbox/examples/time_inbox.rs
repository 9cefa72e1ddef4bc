//! Times an inbox of generated rows: `cargo run --release --example time_inbox -- [ROWS]`.
//!
//! The families overlap, and a fifth of the inbox is of new ones. A row's own novelty is that of a poor detector.

use std::time::Instant;

use kinless_core::{Family, Matrix, Seed, Unattended, Verdict};
use kinless_inbox::{Learned, Promise, Scored, Way, candidates, judge, verdicts};
use ndarray::Array2;
use rand::RngExt;
use rand_distr::StandardNormal;

const WIDTH: usize = 622;
const KNOWN: Family = 100;
const ALL: Family = 125;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let size = std::env::args().nth(1).map_or(Ok(100_000), |rows| rows.parse())?;
    let mut rng = Seed(0).rng();
    let centres = Array2::from_shape_simple_fn((ALL as usize, WIDTH), || 0.6 * rng.sample::<f32, _>(StandardNormal));
    let mut generate = |rows: usize, families: Family| {
        let labels: Vec<Family> = (0..families).cycle().take(rows).collect();
        let novelty: Vec<f64> = labels.iter().map(|&it| rng.random::<f64>() + 0.4 * f64::from(it >= KNOWN)).collect();
        let value = |(row, column)| centres[[row % families as usize, column]] + rng.sample::<f32, _>(StandardNormal);
        (Matrix::from(Array2::from_shape_fn((rows, WIDTH), value)), labels, novelty)
    };
    let (train, held, inbox) = (generate(20_000, KNOWN), generate(5000, KNOWN), generate(size, ALL));
    let learned = Learned { rows: &train.0, labels: &train.1 };
    let [calibration, scored] = [&held, &inbox].map(|(rows, _, novelty)| Scored { rows, novelty });

    let start = Instant::now();
    let together =
        judge(learned, calibration, scored, Way::Full, Seed(0), &Unattended)?.ok_or("the inbox is too small")?;
    let verdicts = verdicts(&together.p_values, Promise::Accept(0.95))?;
    let rejected: Vec<usize> = (0..size).filter(|&row| verdicts[row] == Verdict::Unknown).collect();
    let new = rejected.iter().filter(|&&row| inbox.1[row] >= KNOWN).count();
    println!("judged in {:.1?}: {} rejected, {new} of them new", start.elapsed(), rejected.len());

    let start = Instant::now();
    let found = candidates(learned, &inbox.0.select(&rejected), &vec![0; rejected.len()], Seed(0), &Unattended)?;
    println!(
        "grouped in {:.1?}: sizes {:?}",
        start.elapsed(),
        Vec::from_iter(found.iter().take(30).map(|it| it.members.len()))
    );
    Ok(())
}
