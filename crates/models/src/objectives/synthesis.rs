//! CNS-Net's novelty synthesis. A synthetic sample `x'` is a crossover of two real rows, in which a generator G has
//! replaced some values. A discriminator D keeps it realistic, and the classifier P learns to stay unsure of it.
//! With U uniform and `m` marking the two parents' families:
//!
//! ```text
//! R   = flattening · KL(U ‖ P(x')) - exclusion · log(1 - m · P(x'))
//! L_D = -log D(x) - log(1 - D(x'))
//! L_G = -log D(x') + R
//! L_P = CE(P(x), y) + R
//! ```
//!
//! After Guo et al., "CNS-Net: Conservative Novelty Synthesizing Network for Malware Recognition in an Open-set
//! Scenario", arXiv:2305.01236. The formulas, the crossover and the mask are our own.

use kinless_core::{Component, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tch::{Kind, Tensor};

use super::crossover::{cross, parents};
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
    /// Selects another reading of the method, which ignores `generated`: samples are wholly generated, and the penalty is
    /// the norm of the probabilities of this many of their likeliest families, at most half of all.
    excluded: Option<i64>,
    /// The mean share of a synthetic sample's values that the generator makes. The rest come from two real rows.
    #[serde(default)]
    generated: f64,
    /// Synthetic samples per step; at most half of the batch.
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
            flattening: 0.2,
            exclusion: 0.2,
            excluded: None,
            generated: 0.1,
            samples: 48,
            hidden: vec![32],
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
        ensure(self.excluded.is_none_or(|count| count >= 1), "excluded", "at least 1")?;
        ensure((0.0..1.0).contains(&self.generated), "generated", "at least 0 and below 1")?;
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
        let settings = match self.excluded {
            Some(count) => Self { excluded: Some(count.min(setup.families / 2)), generated: 1.0, ..self.clone() },
            // Of two families, the parents would leave none unmasked.
            None => Self { excluded: (setup.families <= 2).then_some(0), ..self.clone() },
        };
        let low = setup.inputs.amin(0, false);
        Box::new(Cooperation {
            settings,
            generator,
            discriminator,
            rows: setup.inputs.shallow_clone(),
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
    /// The training rows, as parents of the samples that are shown.
    rows: Tensor,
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
    /// `[count, width]`, from the first `2 · count` of `rows`.
    fn generate(&self, rows: &Tensor, count: i64, noise: &mut Noise) -> Tensor {
        let places = through(&self.generator, &(noise.normal(&[count, NOISE]) * GAIN)).sigmoid();
        let generated = self.low.addcmul(&noise.normal(&places.size()), &self.jitter).addcmul(&places, &self.span);
        // This power of a uniform value has the wanted mean. Most samples stay near real rows, and a few lie far off.
        let shares = noise.uniform(&[count, 1]).pow_tensor_scalar(self.settings.generated.max(1e-6).recip() - 1.0);
        generated.where_self(&noise.uniform(&places.size()).le_tensor(&shares), &cross(parents(rows, count), noise))
    }
}

impl Loss for Cooperation {
    fn step(&self, net: &Net, batch: &Batch, noise: &mut Noise) -> Step {
        let Synthesis { flattening, exclusion, excluded, generated, samples, .. } = self.settings;
        let rows = batch.labels.size()[0];
        let count = samples.min(rows / 2);
        let (synthetic, sizes) = (self.generate(&batch.inputs, count, noise), [rows, count]);
        // One pass over both, so that batch statistics cannot tell them apart.
        let both = Tensor::cat(&[&batch.inputs, &synthetic], 0);
        let logits = net.forward(&both, &mut Pass::Train(noise)).1.split_with_sizes(sizes, 0);
        // D learns from rows that G cannot move, and G from a D that it cannot move, so one sum serves all three.
        let realness = through(&self.discriminator, &both.detach()).split_with_sizes(sizes, 0);
        let judge: Vec<Linear> = self.discriminator.iter().map(Linear::detached).collect();

        // Two rows of one family make nothing new. Logits of 0 are uniform already, and pass no gradient on.
        let families = parents(&batch.labels.unsqueeze(1), count);
        let novel = if generated < 1.0 { &logits[1] * families[0].ne_tensor(&families[1]) } else { logits[1].alias() };
        let masked = match excluded {
            Some(count) => likeliest_norm(&novel, count),
            None => surprise_at_others(&novel, &Tensor::cat(&families, 1)),
        };
        // -log σ(x) = softplus(-x), and -log(1 - σ(x)) = softplus(x).
        let doubt = |realness: &Tensor| (-realness).softplus().mean(Kind::Float);
        Step::sum([
            classification(&logits[0], &batch.labels),
            ("flattening", flattening, distance_from_uniform(&novel)),
            ("exclusion", exclusion, masked),
            ("discriminator", 1.0, doubt(&realness[0]) + realness[1].softplus().mean(Kind::Float)),
            ("generator", 1.0, doubt(&through(&judge, &synthetic))),
        ])
    }

    fn synthesise(&self, count: i64, noise: &mut Noise) -> Option<Tensor> {
        let every = Tensor::arange(2 * count, (Kind::Int64, self.rows.device())) * self.rows.size()[0];
        Some(self.generate(&self.rows.index_select(0, &every.floor_divide_scalar(2 * count)), count, noise))
    }
}

/// The mean over rows of `-log(1 - m · P)`, with `m` marking each row's `families`.
fn surprise_at_others(logits: &Tensor, families: &Tensor) -> Tensor {
    let others = logits.log_softmax(1, Kind::Float).scatter_value(1, families, f64::NEG_INFINITY);
    -others.logsumexp(1, false).mean(Kind::Float)
}

/// The mean over rows of `‖m · P‖`, with `m` marking each row's `count` likeliest families.
fn likeliest_norm(logits: &Tensor, count: i64) -> Tensor {
    let (masked, _) = logits.softmax(1, Kind::Float).topk(count, 1, true, false);
    masked.norm_scalaropt_dim(2, [1], false).mean(Kind::Float)
}

#[test]
fn the_regularisers_by_hand() {
    let logits = Tensor::from_slice2(&[[0.4f32, 0.3, 0.2, 0.1]]).log();
    assert!((likeliest_norm(&logits, 2).double_value(&[]) - 0.5).abs() < 1e-6);
    for (families, others) in [([0i64, 2], 0.4f64), ([1, 1], 0.7)] {
        let surprise = surprise_at_others(&logits, &Tensor::from_slice2(&[families]));
        assert!((surprise.double_value(&[]) + others.ln()).abs() < 1e-6);
    }
    let divergence: f64 = [0.4f64, 0.3, 0.2, 0.1].iter().map(|p| 0.25 * (0.25 / p).ln()).sum();
    assert!((distance_from_uniform(&logits).double_value(&[]) - divergence).abs() < 1e-6);
}

#[test]
fn a_sample_has_the_wanted_share_of_generated_values_and_the_rest_from_both_parents() {
    let (placement, seed) = (crate::device::Placement::CPU, kinless_core::Seed(0));
    let inputs = &Tensor::arange(2, tch::kind::FLOAT_CPU).unsqueeze(1).repeat([1, 50]);
    for (setting, excluded, generated) in [(0.0, None, 0.0), (0.1, None, 0.1), (0.1, Some(1), 1.0)] {
        let weights = &mut crate::Weights::new(placement, seed);
        let mut setup = Setup { inputs, families: 3, embedding: 1, weights, apart: None };
        let loss = Synthesis { generated: setting, excluded, ..Synthesis::default() }.start(&mut setup);
        let samples = loss.synthesise(4000, &mut Noise::new(seed, placement)).unwrap();
        let share = |value: f64| samples.eq(value).to_kind(Kind::Float).mean(Kind::Float).double_value(&[]);
        let (zeros, ones) = (share(0.0), share(1.0));
        assert!((1.0 - zeros - ones - generated).abs() < 0.02, "{generated}: {zeros} and {ones}");
        assert!((zeros - ones).abs() < 0.02, "{generated}: {zeros} and {ones}");
    }
}
