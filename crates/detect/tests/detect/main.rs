//! The detectors, through the registry.

mod agreement;
#[cfg(unix)]
mod command;
mod contract;
mod formulas;
mod fusion;
mod pitfalls;

use kinless_core::{
    AnyDetector, AnyScorer, Choice, Family, Known, Observed, Outputs, Part, Registry, Result, Seed, Unattended,
};
use ndarray::Array2;

fn registry() -> Registry {
    kinless_detect::register(Registry::default())
}

/// `choice` is a name or an inline TOML table.
fn build(choice: &str) -> Result<Part<dyn AnyDetector>> {
    registry().build(&mut choice.parse().map_or_else(|_| choice.into(), Choice))
}

fn fit_with(choice: &str, train: Observed, tuning: Observed) -> Box<dyn AnyScorer> {
    build(choice).unwrap().fit(Known { train, tuning: Some(tuning), seed: Seed(0), context: &Unattended }).unwrap()
}

/// The training rows also serve as validation rows.
fn scores(choice: &str, train: &Outputs, labels: &[Family], scored: &Outputs) -> Vec<f64> {
    let train = Observed { outputs: train, labels };
    fit_with(choice, train, train).checked_novelty(scored).unwrap()
}

fn logits(logits: Array2<f32>) -> Outputs {
    Outputs { logits, ..Outputs::default() }
}

/// An embedding from a classifier that always names the first of two families.
fn embedded(embedding: Array2<f32>) -> Outputs {
    Outputs { embedding: Some(embedding.clone()), ..logits(Array2::zeros((embedding.nrows(), 2))) }
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64]) {
    assert!(got.len() == want.len() && got.iter().zip(want).all(|(a, b)| (a - b).abs() < 1e-4), "{got:?} ≠ {want:?}");
}

fn python() -> String {
    std::env::var("KINLESS_TEST_PYTHON").expect("KINLESS_TEST_PYTHON names a Python with the peers")
}
