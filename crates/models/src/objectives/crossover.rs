//! Crossover: a new family shares parts with old ones, so practise on rows that are put together from two families.
//!
//! A crossover takes each value from one of two parents, at random. The loss is `CE + weight · KL(uniform ‖ P(crossover))`,
//! where a crossover of two rows of one family counts as 0. This is outlier exposure without outside data.

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::Tensor;

use super::{Batch, Loss, Objective, Setup, Step, check_weight, classification, distance_from_uniform};
use crate::{Net, Noise, Pass};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Crossover {
    /// The weight of the crossovers' term.
    weight: f64,
    /// Crossovers per step; at most half of the batch.
    samples: i64,
}

impl Default for Crossover {
    fn default() -> Self {
        Self { weight: 0.5, samples: 48 }
    }
}

impl Component for Crossover {
    const NAME: &str = "crossover";
    const SUMMARY: &str = "Flattens the output on crossovers of rows from two families";

    fn check(&self) -> Result<()> {
        check_weight("weight", self.weight)?;
        ensure(self.samples >= 1, "samples", "at least 1")
    }
}

kinless_core::builds_itself!(Crossover as dyn Objective);

impl Objective for Crossover {
    fn makes_rows(&self) -> bool {
        true
    }

    fn start(&self, _: &mut Setup) -> Box<dyn Loss> {
        Box::new(self.clone())
    }
}

/// One crossover of each row of `first` with the same row of `second`.
pub(super) fn cross([first, second]: [Tensor; 2], noise: &mut Noise) -> Tensor {
    first.where_self(&noise.normal(&first.size()).gt(0.0), &second)
}

/// The first `count` rows, and the next `count`.
pub(super) fn parents(rows: &Tensor, count: i64) -> [Tensor; 2] {
    [0, count].map(|start| rows.narrow(0, start, count))
}

impl Loss for Crossover {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let rows = batch.labels.size()[0];
        let count = self.samples.min(rows / 2);
        let crossovers = cross(parents(&batch.inputs, count), noise);
        let [first_family, second_family] = parents(&batch.labels, count);
        // One pass, so that batch statistics cannot tell the two apart.
        let (_, logits) = net.forward(&Tensor::cat(&[&batch.inputs, &crossovers], 0), &mut Pass::Train(noise));
        let logits = logits.split_with_sizes([rows, count], 0);
        // Logits of 0 are uniform already.
        let mixed = &logits[1] * first_family.ne_tensor(&second_family).unsqueeze(1);
        Step::sum([
            classification(&logits[0], &batch.labels),
            ("crossovers", self.weight, distance_from_uniform(&mixed)),
        ])
    }
}
