//! CNS-Net's novelty synthesis. A generator G makes samples that a discriminator D takes for real and that the
//! classifier P is unsure of; P learns to stay unsure of them. With `x' = G(z)`, U uniform and `m` a mask of families:
//!
//! ```text
//! L_D = -log D(x) - log(1 - D(x'))
//! L_G = -log D(x') + flattening · KL(U ‖ P(x'))
//! L_P = CE(P(x), y) + flattening · KL(U ‖ P(x')) + exclusion · ‖m · P(x')‖
//! ```
//!
//! The three updates of a step share one forward pass through each network.
//!
//! After Guo et al., "CNS-Net: Conservative Novelty Synthesizing Network for Malware Recognition in an Open-set
//! Scenario", arXiv:2305.01236. The formulas and the mask are our reconstruction.

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::generator::Generator;
use super::{Batch, Loss, Objective, Setup, Step, check_positive, check_weight, classification, distance_from_uniform};
use crate::networks::{Cnn, Mlp};
use crate::{AdamSettings, Net, Network, Noise, Pass};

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
    /// The channels of the image generator's first layer.
    channels: i64,
    /// The learning rate of the generator and the discriminator.
    rate: f64,
}

impl Default for Synthesis {
    fn default() -> Self {
        Self { flattening: 1.0, exclusion: 1.0, excluded: 1, samples: 64, channels: 32, rate: 2e-4 }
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
        ensure((2..=2048).contains(&self.channels), "channels", "from 2 to 2048")?;
        check_positive("rate", self.rate)
    }
}

kinless_core::builds_itself!(Synthesis as dyn Objective);

impl Objective for Synthesis {
    fn start(&self, setup: &mut Setup) -> Box<dyn Loss> {
        let images = setup.network.reads_images();
        let (mut ally, mut rival) = (setup.weights.sibling(), setup.weights.sibling());
        let generator = Generator::new(&mut rival, setup.inputs, images.then_some(self.channels));
        let layers: &dyn Network = if images { &Cnn::default() } else { &Mlp { hidden: vec![256, 256], dropout: 0.0, batch_norm: false } };
        let discriminator = Net::new(layers, &mut ally, "discriminator", setup.inputs.size()[1], 1);
        let adam = AdamSettings { rate: self.rate, betas: (0.5, 0.999), weight_decay: 0.0 };
        (setup.ally, setup.rival) = (Some((ally, adam)), Some((rival, adam)));
        let settings = Self { excluded: self.excluded.min(setup.families / 2), ..self.clone() };
        Box::new(Cooperation { settings, generator, discriminator })
    }
}

struct Cooperation {
    settings: Synthesis,
    generator: Generator,
    discriminator: Net,
}

impl Loss for Cooperation {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let Synthesis { flattening, exclusion, excluded, samples, .. } = self.settings;
        let both = Tensor::cat(&[&batch.inputs, &self.generator.generate(samples, noise)], 0);
        let sizes = [batch.inputs.size()[0], samples];
        let mut pass = Pass::Train(noise);
        let logits = net.forward(&both, &mut pass).1.split_with_sizes(sizes, 0);
        let realness = self.discriminator.forward(&both, &mut pass).1.split_with_sizes(sizes, 0);

        // -log σ(x) = softplus(-x), and -log(1 - σ(x)) = softplus(x).
        let caught = |realness: &Tensor| (-realness).softplus().mean(Kind::Float);
        let discrimination = caught(&realness[0]) + realness[1].softplus().mean(Kind::Float);
        let (deception, flatness) = (caught(&realness[1]), distance_from_uniform(&logits[1]));
        let rival_loss = Some(&deception + &flatness * flattening);
        let mut step = Step::sum([
            classification(&logits[0], &batch.labels),
            ("flattening", flattening, flatness),
            ("exclusion", exclusion, masked_norm(&logits[1], excluded)),
            ("discriminator", 1.0, discrimination),
        ]);
        step.terms.push(("generator", deception));
        Step { rival_loss, ..step }
    }

    fn synthesise(&self, count: i64, noise: &mut Noise) -> Option<Tensor> {
        Some(self.generator.generate(count, noise))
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
