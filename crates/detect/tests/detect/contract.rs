//! Every detector keeps the contract, and the contract catches those that do not.

use kinless_core::{AnyDetector, Component, Detector, Known, Outputs, Result, Scorer};
use kinless_detect::contract::check;
use kinless_detect::logits::{odds_against_top, score_logits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{build, registry};

#[test]
fn every_detector_keeps_the_contract() {
    let variants = [
        "{ kind = 'knn', k = 1, relative = true, normalise = false, space = 'inputs' }",
        "{ kind = 'mahalanobis', normalise = true, space = 'inputs' }",
        "{ kind = 'ash', variant = 'prune' }",
        "{ kind = 'ash', variant = 'binarise', percentile = 0.85 }",
        "{ kind = 'gen', top = 2, clamp = 1e-7 }",
        "{ kind = 'fusion', parts = ['temperature-scaling', { detector = 'leaf-proximity', member = 1, weight = 2 }] }",
    ];
    // `command` has no default program; its own tests give it one.
    let registry = registry();
    let choices = registry.names::<dyn AnyDetector>().filter(|&name| name != "command").chain(variants);
    let broken = choices.filter_map(|choice| Some(format!("{choice}: {}", check(&*build(choice).unwrap()).err()?)));
    assert_eq!(broken.collect::<Vec<_>>(), [""; 0]);
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct Faulty {
    fault: String,
    #[serde(skip)]
    forgotten: f64,
}

impl Component for Faulty {
    const NAME: &str = "faulty";
    const SUMMARY: &str = "Breaks one promise";
}

impl Detector for Faulty {
    type Fitted = Self;

    fn fit(&self, _: Known) -> Result<Self> {
        Ok(Self { forgotten: f64::from(self.fault == "saving"), ..self.clone() })
    }
}

impl Scorer for Faulty {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let threads = rayon::current_num_threads() as f64;
        if self.fault == "needs" {
            outputs.embedding()?;
        }
        score_logits(outputs, |logits| {
            let score = odds_against_top(logits, 1.0);
            match self.fault.as_str() {
                "far-away" => -score,
                "other rows" => score + outputs.rows() as f64,
                "threads" => score + threads,
                "awkward" => score.exp().ln(),
                _ => score + self.forgotten,
            }
        })
    }
}

#[test]
fn the_contract_names_the_broken_promise() {
    let registry = registry().with_detector::<Faulty>();
    for fault in ["needs", "far-away", "other rows", "threads", "saving", "awkward"] {
        let mut choice = kinless_core::Choice(format!("{{ kind = 'faulty', fault = '{fault}' }}").parse().unwrap());
        let error = check(&*registry.build::<dyn AnyDetector>(&mut choice).unwrap()).unwrap_err().to_string();
        assert!(error.contains(fault), "{fault}: {error}");
    }
}
