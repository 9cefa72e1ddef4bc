//! CNS-Net's novelty synthesis. A generator G makes samples that a discriminator D takes for real and that the
//! classifier P is unsure of; P learns to stay unsure of them. With `x' = G(z)`, U uniform and `m` a mask of families:
//!
//! ```text
//! R   = flattening · KL(U ‖ P(x')) + exclusion · ‖m · P(x')‖
//! L_D = -log D(x) - log(1 - D(x'))
//! L_G = -log D(x') + R
//! L_P = CE(P(x), y) + R
//! ```
//!
//! After Guo et al., "CNS-Net: Conservative Novelty Synthesizing Network for Malware Recognition in an Open-set
//! Scenario", arXiv:2305.01236. The formulas and the mask are our reconstruction.

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::{Batch, Loss, Objective, Setup, Step, check_positive, check_weight, classification, distance_from_uniform};
use crate::networks::check_sizes;
use crate::{AdamSettings, Linear, Net, Noise, Pass};

/// The width of the generator's noise.
const NOISE: i64 = 100;
/// Its deviation. Fresh layers shrink what passes through them, and with less the generator starts out collapsed.
const GAIN: f64 = 8.0;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Synthesis {
    /// The weight of the push toward a uniform output on synthetic samples.
    flattening: f64,
    /// The weight of the penalty on the masked families' probabilities.
    exclusion: f64,
    /// How many families each synthetic sample's mask holds: those that it most resembles. At most half of all.
    excluded: i64,
    /// Synthetic samples per step.
    samples: i64,
    /// Units per hidden layer of the generator and the discriminator.
    hidden: Vec<i64>,
    /// The noise that the generator adds to each value, in standard deviations of its column.
    jitter: f64,
    /// The learning rate of the generator and the discriminator.
    rate: f64,
}

impl Default for Synthesis {
    fn default() -> Self {
        Self {
            flattening: 1.0,
            exclusion: 1.0,
            excluded: 1,
            samples: 64,
            hidden: vec![128, 128],
            jitter: 1.0,
            rate: 2e-4,
        }
    }
}

impl Component for Synthesis {
    const NAME: &str = "synthesis";
    const SUMMARY: &str = "CNS-Net: trains against generated samples at the margin of the known families";
    const CITATION: &str = "after Guo et al. 2023, arXiv:2305.01236";

    fn check(&self) -> Result<()> {
        check_weight("flattening", self.flattening)?;
        check_weight("exclusion", self.exclusion)?;
        ensure(self.excluded >= 1, "excluded", "at least 1")?;
        ensure((1..=65_536).contains(&self.samples), "samples", "from 1 to 65536")?;
        check_sizes("hidden", &self.hidden, 16_384)?;
        check_weight("jitter", self.jitter)?;
        check_positive("rate", self.rate)
    }
}

kinless_core::builds_itself!(Synthesis as dyn Objective);

impl Objective for Synthesis {
    fn makes_rows(&self) -> bool {
        true
    }

    fn start(&self, setup: &mut Setup) -> Box<dyn Loss> {
        let (mut weights, width) = (setup.weights.sibling(), setup.inputs.size()[1]);
        let mut layers = |name: &str, from: i64, to: i64| -> Vec<Linear> {
            let sizes = [&[from], &self.hidden[..], &[to]].concat();
            let pairs = sizes.windows(2).enumerate();
            pairs.map(|(at, pair)| Linear::new(&mut weights, &format!("{name}.linear{at}"), pair[0], pair[1])).collect()
        };
        let (generator, discriminator) = (layers("generator", NOISE, width), layers("discriminator", width, 1));
        setup.apart = Some((weights, AdamSettings { rate: self.rate, betas: (0.5, 0.999), weight_decay: 0.0 }));
        let settings = Self { excluded: self.excluded.min(setup.families / 2), ..self.clone() };
        let low = setup.inputs.amin(0, false);
        Box::new(Cooperation {
            settings,
            generator,
            discriminator,
            span: setup.inputs.amax(0, false) - &low,
            low,
            jitter: (setup.inputs.to_kind(Kind::Float).std_dim(0, false, false) * self.jitter)
                .to_kind(setup.inputs.kind()),
        })
    }
}

struct Cooperation {
    settings: Synthesis,
    generator: Vec<Linear>,
    discriminator: Vec<Linear>,
    /// Each column's least value, range and noise. All follow the training rows, so padding and constant
    /// columns cannot give a synthetic row away.
    low: Tensor,
    span: Tensor,
    jitter: Tensor,
}

/// Linear layers with ReLU between them.
fn through(layers: &[Linear], x: &Tensor) -> Tensor {
    layers[1..].iter().fold(layers[0].forward(x), |mut x, layer| layer.forward(&x.relu_()))
}

impl Cooperation {
    /// `[count, width]`.
    fn generate(&self, count: i64, noise: &mut Noise) -> Tensor {
        let shares = through(&self.generator, &(noise.normal(&[count, NOISE]) * GAIN)).sigmoid();
        self.low.addcmul(&noise.normal(&shares.size()), &self.jitter).addcmul(&shares, &self.span)
    }
}

impl Loss for Cooperation {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let Synthesis { flattening, exclusion, excluded, samples, .. } = self.settings;
        let (synthetic, sizes) = (self.generate(samples, noise), [batch.inputs.size()[0], samples]);
        // One pass over both, so that batch statistics cannot tell them apart.
        let both = Tensor::cat(&[&batch.inputs, &synthetic], 0);
        let logits = net.forward(&both, &mut Pass::Train(noise)).1.split_with_sizes(sizes, 0);
        // D learns from rows that G cannot move, and G from a D that it cannot move, so one sum serves all three.
        let realness = through(&self.discriminator, &both.detach()).split_with_sizes(sizes, 0);
        let judge: Vec<Linear> = self.discriminator.iter().map(Linear::detached).collect();

        // -log σ(x) = softplus(-x), and -log(1 - σ(x)) = softplus(x).
        let doubt = |realness: &Tensor| (-realness).softplus().mean(Kind::Float);
        Step::sum([
            classification(&logits[0], &batch.labels),
            ("flattening", flattening, distance_from_uniform(&logits[1])),
            ("exclusion", exclusion, masked_norm(&logits[1], excluded)),
            ("discriminator", 1.0, doubt(&realness[0]) + realness[1].softplus().mean(Kind::Float)),
            ("generator", 1.0, doubt(&through(&judge, &synthetic))),
        ])
    }

    fn synthesise(&self, count: i64, noise: &mut Noise) -> Option<Tensor> {
        Some(self.generate(count, noise))
    }
}

/// The mean over rows of `‖m · P‖`, with `m` marking each row's `count` likeliest families.
fn masked_norm(logits: &Tensor, count: i64) -> Tensor {
    let (masked, _) = logits.softmax(1, Kind::Float).topk(count, 1, true, false);
    masked.norm_scalaropt_dim(2, [1], false).mean(Kind::Float)
}

#[test]
fn both_regularisers_by_hand() {
    let logits = Tensor::from_slice2(&[[0.4f32, 0.3, 0.2, 0.1]]).log();
    assert!((masked_norm(&logits, 2).double_value(&[]) - 0.5).abs() < 1e-6);
    let divergence: f64 = [0.4f64, 0.3, 0.2, 0.1].iter().map(|p| 0.25 * (0.25 / p).ln()).sum();
    assert!((distance_from_uniform(&logits).double_value(&[]) - divergence).abs() < 1e-6);
}
