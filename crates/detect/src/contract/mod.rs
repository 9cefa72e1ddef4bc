//! The test that every detector must pass, a plug-in's included.
//!
//! ```
//! use kinless_core::{AnyDetector, Registry};
//!
//! let registry = kinless_detect::register(Registry::default());
//! let detector = registry.build::<dyn AnyDetector>(&mut "energy".into())?;
//! kinless_detect::contract::check(&*detector)?;
//! # Ok::<(), kinless_core::Error>(())
//! ```

mod network;

use kinless_core::{
    AnyDetector, AnyScorer, Distances, Error, Family, Head, Known, Need, Observed, Outputs, Result, Rng, Seed,
    Unattended,
};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rand::RngExt;
use rand_distr::StandardNormal;

pub use network::Network;

const FAMILIES: usize = 4;
/// Each family excites this many inputs and units of its own. Two more such groups belong to novel samples.
const GROUP: usize = 4;
const WIDTH: usize = (FAMILIES + 2) * GROUP;
const TREES: usize = 20;

/// Fits `detector` on generated families, and names the first promise that it breaks:
///
/// - it reads only what it lists in `needs`, and training or validation rows only if it says so;
/// - scores are finite, and higher for far-away rows than for known ones (an AUROC of at least 90);
/// - a row's score has the same bits in any batch and at any place in it;
/// - the same seed gives the same scores, on any number of threads;
/// - saving and loading changes no score;
/// - it copes with families of one row, of equal rows, or that are never predicted; with constant columns;
///   with a single validation row; and with rows of zeros or saturated probabilities.
pub fn check(detector: &dyn AnyDetector) -> Result<()> {
    let mut world = World::new(detector);
    let labels: Vec<Family> = (0..2000).map(|row| row % FAMILIES as Family).collect();
    let (train, tuning) = (world.known(&labels), world.known(&labels[..100]));
    let rows = concatenate![Axis(0), world.known(&labels[..200]), world.novel(100)];
    let scored = world.outputs(rows);

    let fit_on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Error::failed)?;
        pool.install(|| {
            let scorer = world.fit(&train, &labels, &tuning)?;
            Ok((scorer.checked_novelty(&scored)?, scorer))
        })
    };
    let (scores, scorer) = fit_on(1)?;
    let (known, novel) = scores.split_at(200);
    let ordered: usize = novel.iter().map(|novel| known.iter().filter(|&known| known < novel).count()).sum();
    let auroc = 100.0 * ordered as f64 / (known.len() * novel.len()) as f64;
    promise(auroc >= 90.0, &format!("far-away rows must score higher than known ones, but the AUROC is {auroc:.1}"))?;
    promise(fit_on(3)?.0 == scores, "the same seed must give the same scores, on any number of threads")?;
    for rows in [vec![], vec![299], vec![7, 250, 7], (0..300).rev().collect()] {
        let again = scorer.checked_novelty(&scored.select(&rows))?;
        let same = rows.iter().zip(again).all(|(&row, score)| score.to_bits() == scores[row].to_bits());
        promise(same, "a row's score must not depend on the other rows or on its place among them")?;
    }
    if detector.can_be_saved() {
        let loaded = detector.load(&scorer.save()?)?;
        promise(loaded.checked_novelty(&scored)? == scores, "saving and loading must not change a score")?;
    }
    world.awkward().map_err(|error| Error::failed(format!("with awkward families: {error}")))
}

fn promise(kept: bool, rule: &str) -> Result<()> {
    if kept { Ok(()) } else { Err(Error::failed(rule)) }
}

struct World<'a> {
    detector: &'a dyn AnyDetector,
    network: Network,
    rng: Rng,
}

impl<'a> World<'a> {
    fn new(detector: &'a dyn AnyDetector) -> Self {
        let mut rng = Seed(0).rng();
        let mut layer = |units, linked: fn(usize, usize) -> bool| Head {
            weight: Array2::from_shape_fn((units, WIDTH), |(to, from)| {
                f32::from(linked(to, from)) + rng.random_range(-0.02..0.02)
            }),
            bias: Array1::from_shape_fn(units, |_| rng.random_range(0.0..0.2)),
        };
        let (hidden, head) = (layer(WIDTH, |to, from| to == from), layer(FAMILIES, |to, from| to == from / GROUP));
        Self { detector, network: Network { hidden, head, dropout: 0.1 }, rng }
    }

    /// Noise, with 4 added to each row's group of inputs.
    fn known(&mut self, groups: &[Family]) -> Array2<f32> {
        Array2::from_shape_fn((groups.len(), WIDTH), |(row, column)| {
            4.0 * f32::from(column / GROUP == groups[row] as usize) + 0.5 * self.rng.sample::<f32, _>(StandardNormal)
        })
    }

    fn novel(&mut self, rows: usize) -> Array2<f32> {
        self.known(&(0..rows).map(|row| (FAMILIES + row % 2) as Family).collect::<Vec<_>>())
    }

    /// Only what the detector asked for, also as each of two members.
    fn outputs(&self, inputs: Array2<f32>) -> Outputs {
        let leaf = |(row, tree)| {
            (0..6).fold(0, |leaf, bit| 2 * leaf + u32::from(inputs[[row, (tree + GROUP * bit) % WIDTH]] > 2.0))
        };
        let leaves = Array2::from_shape_fn((inputs.nrows(), TREES), leaf);
        // Known rows excite only the first groups.
        let strange = inputs.slice(s![.., FAMILIES * GROUP..]).pow2().sum_axis(Axis(1));
        let distance = |&it: &f32| Distances { nearest: it / (1.0 + it), patchwork: it, closest: Vec::new() };
        let distances = strange.iter().map(distance).collect();
        let (all, needs) = (self.network.outputs(inputs), self.detector.needs());
        let asked = |need| needs.contains(&need);
        let outputs = Outputs {
            logits: all.logits,
            inputs: all.inputs.filter(|_| asked(Need::Inputs)),
            embedding: all.embedding.filter(|_| asked(Need::Embedding)),
            leaves: asked(Need::Leaves).then_some(leaves),
            distances: asked(Need::Distances).then_some(distances),
            head: all.head.filter(|_| asked(Need::Head)),
            probe: all.probe.filter(|_| asked(Need::Probe) || asked(Need::Dropout)),
            members: Vec::new(),
        };
        Outputs { members: vec![outputs.clone(); 2], ..outputs }
    }

    /// The validation rows' families are the first of `labels`.
    fn fit(&self, train: &Array2<f32>, labels: &[Family], tuning: &Array2<f32>) -> Result<Box<dyn AnyScorer>> {
        let shown = if self.detector.uses_training() { labels.len() } else { 0 };
        let (train, tuning) = (self.outputs(train.slice(s![..shown, ..]).to_owned()), self.outputs(tuning.clone()));
        let tuning = Observed { outputs: &tuning, labels: &labels[..tuning.rows()] };
        self.detector.fit(Known {
            context: &Unattended,
            train: Observed { outputs: &train, labels: &labels[..shown] },
            tuning: self.detector.uses_validation().then_some(tuning),
            seed: Seed(1),
        })
    }

    fn awkward(&mut self) -> Result<()> {
        // Zeros now give an embedding of zeros, and the last unit never fires.
        self.network.hidden.bias.fill(0.0);
        self.network.hidden.weight.row_mut(WIDTH - 1).fill(0.0);
        // Family 1 has one row, family 2 three equal ones, and family 3 two that look like family 0.
        let labels = [0, 0, 0, 0, 1, 2, 2, 2, 3, 3];
        let mut train = self.known(&[0, 0, 0, 0, 1, 2, 2, 2, 0, 0]);
        let copy = train.row(5).to_owned();
        train.slice_mut(s![6..8, ..]).assign(&copy);
        train.column_mut(WIDTH - 1).fill(0.0);
        let tuning = self.known(&[0]);
        let odd = [train.clone(), Array2::zeros((1, WIDTH)), self.known(&[0, 3]) * 1e3, self.novel(2)];
        let scored =
            self.outputs(concatenate(Axis(0), &odd.each_ref().map(|rows| rows.view())).map_err(Error::failed)?);
        self.fit(&train, &labels, &tuning)?.checked_novelty(&scored)?;
        // Nothing varies at all.
        self.fit(&Array2::zeros(train.dim()), &labels, &tuning)?.checked_novelty(&scored).map(drop)
    }
}
