//! Checks a device against the CPU, on generated rows. `kinless doctor --check` and the tests both run this.
//!
//! On the CPU itself it checks bf16, and the code that a GPU runs in place of the CPU's shortcuts.

use kinless_core::{Choice, Error, Family, Registry, Result, Seed, Unattended, contained};
use kinless_encode::BLOCK_ATTRIBUTES;
use ndarray::{Array2, Axis};
use rand::RngExt;
use rayon::prelude::*;
use tch::{Device, Kind, Tensor};

use crate::adam::Adam;
use crate::arrays::{to_vec, upload};
use crate::device::{self, Placement, Precision};
use crate::frozen::Frozen;
use crate::learner::Learner;
use crate::neural::{Neural, Recipe};
use crate::supply::Supply;
use crate::trainer::{Task, train};
use crate::weights::{from_safetensors, to_safetensors};
use crate::{Batch, Network, Noise, Objective, Weights};

const ROWS: usize = 32;
const FAMILIES: usize = 4;
const SEED: Seed = Seed(0);
/// Trainings that run at once.
const TRIALS: usize = 8;

/// What is compared with the CPU in f32, and the largest relative difference that passes.
///
/// - The loss and the gradients of one step, from the same weights.
/// - How a short training moves the weights. AdamW magnifies rounding in small gradients, hence the wide limit.
/// - The losses of that training in bf16.
/// - The logits and embedding of that training's weights, saved and then loaded on the CPU.
pub const LIMITS: [(&str, f64); 5] =
    [("loss", 1e-3), ("gradients", 0.03), ("training", 0.3), ("bf16", 0.05), ("scores", 1e-3)];

/// A network and an objective, with settings small enough to check in a moment.
pub struct Case {
    /// Such as "network mlp".
    pub name: String,
    recipe: Recipe,
    rows: Array2<f32>,
    labels: Vec<Family>,
}

/// How a device did.
pub struct Outcome {
    /// What was checked.
    pub name: String,
    /// The relative differences in the order of [`LIMITS`], where they were measured; or why it could not be run.
    pub differences: Result<[Option<f64>; 5]>,
}

impl Outcome {
    /// Whether it ran, with every difference within its limit.
    pub fn passed(&self) -> bool {
        let within = |(difference, (_, limit)): (&Option<f64>, _)| difference.is_none_or(|it| it <= limit);
        self.differences.as_ref().is_ok_and(|all| all.iter().zip(LIMITS).all(within))
    }
}

/// Checks every network and objective of `registry` on a GPU, or on the CPU, and then several trainings at once.
pub fn check(registry: &Registry, gpu: Option<usize>) -> Result<Vec<Outcome>> {
    let placement = Placement { device: gpu.map_or(Device::Cpu, Device::Cuda), kind: Kind::Float, queued: true };
    let compare = |case: &Case| Outcome { name: case.name.clone(), differences: contained(|| case.compare(placement)) };
    let mut outcomes: Vec<Outcome> = Case::all(registry)?.par_iter().with_max_len(1).map(compare).collect();
    let case = Case::new(registry, format!("{TRIALS} trials at once"), "mlp", "synthesis")?;
    let differences = contained(|| case.at_once(placement)).map(|training| [None, None, Some(training), None, None]);
    outcomes.push(Outcome { name: case.name, differences });
    Ok(outcomes)
}

impl Case {
    /// Each network under cross-entropy, and each objective on a perceptron.
    pub fn all(registry: &Registry) -> Result<Vec<Self>> {
        let networks = registry.names::<dyn Network>().map(|name| (format!("network {name}"), name, "cross-entropy"));
        let objectives = registry.names::<dyn Objective>().map(|name| (format!("objective {name}"), "mlp", name));
        networks
            .chain(objectives)
            .map(|(name, network, objective)| Self::new(registry, name, network, objective))
            .collect()
    }

    fn new(registry: &Registry, name: String, network: &str, objective: &str) -> Result<Self> {
        let small = match network {
            "mlp" => ", hidden = [50, 30]",
            "cnn" => ", hidden = 30, layers = 2, dropout = 0.2, batch_norm = true, crop = true",
            "resnet-50" | "inception-v3" => ", thinning = 12",
            "vgg-16" => ", thinning = 12, hidden = [30], colour = true, augment = true",
            "malconv" => ", filters = 10, window = 20, hidden = 30",
            "dgcnn" => ", kept = 12, hidden = 30",
            _ => "",
        };
        let network = Choice(format!("{{ kind = '{network}'{small} }}").parse().map_err(Error::failed)?);
        // At a higher rate, a deep network would magnify rounding until no two trainings were alike.
        let mut settings = Neural::of(network, objective.into());
        (settings.epochs, settings.batch, settings.min_steps, settings.rate) = (2, ROWS / 2, 0, 1e-4);
        let recipe = settings.recipe(registry)?;
        let (rows, labels) = (rows(recipe.network.view()), (0..ROWS).map(|row| (row % FAMILIES) as Family).collect());
        Ok(Self { name, recipe, rows, labels })
    }

    /// Takes one epoch of `steps` steps on the CPU, with the code that a GPU runs.
    pub fn train_as_on_a_gpu(&mut self, steps: usize) -> Result<()> {
        (self.recipe.settings.epochs, self.recipe.settings.min_steps) = (1, steps);
        self.train(Placement { queued: true, ..Placement::CPU }, false).map(drop)
    }

    fn compare(&self, placement: Placement) -> Result<[Option<f64>; 5]> {
        let _entered = device::enter(placement.device)?;
        let reference = self.train(Placement::CPU, false)?;
        let ([loss, gradients], expected) = (self.step(&reference, placement)?, self.step(&reference, Placement::CPU)?);
        let trained = self.train(placement, true)?;
        let narrow = placement.device == Device::Cpu || Precision::Auto.on(placement.device).kind == Kind::BFloat16;
        let bf16 = narrow.then(|| self.train(Placement { kind: Kind::BFloat16, ..placement }, false)).transpose()?;

        let weights = trained.optimisers[0].weights();
        let scores = |weights, placement| -> Result<Vec<f32>> {
            let frozen = Frozen::new(&*self.recipe.network, (self.rows.ncols(), FAMILIES), weights, placement)?;
            Ok(frozen.score(self.rows.view())?.into_iter().flatten().collect())
        };
        let loaded = from_safetensors(&to_safetensors(&weights)?)?;
        Ok([
            Some(difference(&loss, &expected[0])),
            Some(difference(&gradients, &expected[1])),
            Some(difference(&self.movement(&trained)?, &self.movement(&reference)?)),
            bf16.map(|trained| difference(&losses(&trained), &losses(&reference))),
            Some(difference(&scores(&weights, placement)?, &scores(&loaded, Placement::CPU)?)),
        ])
    }

    /// The largest difference between a training alone and the same training beside others.
    fn at_once(&self, placement: Placement) -> Result<f64> {
        let train = || {
            let _entered = device::enter(placement.device)?;
            contained(|| self.train(placement, false).and_then(|trained| self.movement(&trained)))
        };
        let alone = train()?;
        let together = std::thread::scope(|scope| [(); TRIALS].map(|()| scope.spawn(train)).map(|it| it.join()));
        together.into_iter().try_fold(0.0, |largest: f64, movement| {
            Ok(largest.max(difference(&movement.expect("panics are contained")?, &alone)))
        })
    }

    fn train(&self, placement: Placement, streamed: bool) -> Result<Learner> {
        let _entered = device::enter(placement.device)?;
        // bf16 would round the indices in a coded row.
        let kind = if self.recipe.network.view().is_some() { Kind::Float } else { placement.kind };
        let resident = upload(self.rows.view(), kind, placement.device);
        let inputs = &if streamed {
            let read = Box::new(|picked: &[usize]| Ok(self.rows.select(Axis(0), picked)));
            Supply::Streamed { read, rows: ROWS, width: self.rows.ncols(), placement: Placement { kind, ..placement } }
        } else {
            Supply::Resident(resident.shallow_clone())
        };
        let outliers = self.recipe.objective.needs_outliers().then(|| Supply::Resident(-&resident));
        let (outliers, labels) = (outliers.as_ref(), &self.labels);
        let task = Task { inputs, outliers, labels, families: FAMILIES, placement, seed: SEED, context: &Unattended };
        train(&self.recipe, &task, &resident)
    }

    /// How far a training in f32 has moved each weight.
    fn movement(&self, trained: &Learner) -> Result<Vec<f32>> {
        let inputs = upload(self.rows.view(), Kind::Float, Device::Cpu);
        let fresh =
            Learner::new(&self.recipe, &inputs, FAMILIES as i64, Weights::new(Placement::CPU, SEED.with("weights")))?;
        let values = |it: &Learner| Vec::from_iter(it.optimisers.iter().flat_map(Adam::trained).flat_map(to_vec));
        Ok(values(trained).into_iter().zip(values(&fresh)).map(|(after, before)| after - before).collect())
    }

    /// The loss and the gradients at the weights of `trained`. Fresh weights would have many gradients of 0.
    fn step(&self, trained: &Learner, placement: Placement) -> Result<[Vec<f32>; 2]> {
        let inputs = upload(self.rows.view(), Kind::Float, placement.device);
        let mut learner = Learner::new(&self.recipe, &inputs, FAMILIES as i64, Weights::new(placement, SEED))?;
        learner.restore(&trained.checkpoint()?)?;
        let labels = Tensor::arange(ROWS as i64, (Kind::Int64, placement.device)).remainder(FAMILIES as i64);
        let batch = Batch { outliers: Some(-&inputs), inputs, labels, progress: 0.5 };
        let (step, gradients) = learner.gradients(&batch, &mut Noise::new(SEED, placement));
        Ok([to_vec(&step.loss.detach()), gradients.iter().flat_map(to_vec).collect()])
    }
}

/// Random rows of a coded view, or of plain numbers. Coded rows end in padding, at different places.
fn rows(view: Option<&str>) -> Array2<f32> {
    let mut rng = SEED.rng();
    match view {
        Some("bytes") => {
            Array2::from_shape_fn(
                (ROWS, 990),
                |(row, at)| {
                    if at < 35 * row { f32::from(rng.random::<u8>()) + 1.0 } else { 0.0 }
                },
            )
        }
        Some("control-flow") => Array2::from_shape_fn((ROWS, 24 * (BLOCK_ATTRIBUTES + 2)), |(row, at)| {
            let (block, value, blocks) = (at / (BLOCK_ATTRIBUTES + 2), at % (BLOCK_ATTRIBUTES + 2), row.min(24));
            match (block < blocks, value < BLOCK_ATTRIBUTES) {
                (false, _) => 0.0,
                (true, true) => 0.1 + rng.random::<f32>(),
                (true, false) => rng.random_range(0..=blocks) as f32,
            }
        }),
        _ => Array2::from_shape_simple_fn((ROWS, 622), || rng.random()),
    }
}

fn losses(trained: &Learner) -> Vec<f32> {
    trained.curves.iter().flat_map(|(_, curve)| curve).copied().collect()
}

/// `‖ours - theirs‖ / ‖theirs‖`, and infinity where that is no number.
fn difference(ours: &[f32], theirs: &[f32]) -> f64 {
    let pairs = ours.iter().zip(theirs).map(|(&ours, &theirs)| (f64::from(ours), f64::from(theirs)));
    let (apart, size) = pairs.fold((0.0, 0.0), |(apart, size), (a, b)| (apart + (a - b).powi(2), size + b * b));
    Some((apart / size).sqrt()).filter(|it| !it.is_nan()).unwrap_or(f64::INFINITY)
}
