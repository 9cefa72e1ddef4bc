//! The one training loop. A resident matrix stays on the device, and nothing is read back until an epoch ends.

use std::f64::consts::PI;

use kinless_core::record::Diagnostics;
use kinless_core::{Archive, Error, Result, Seed, Training};
use rand::seq::SliceRandom;
use tch::{Device, Kind, Tensor};

use crate::adam::Adam;
use crate::arrays::to_vec;
use crate::fitted::NAME;
use crate::neural::Recipe;
use crate::source::Source;
use crate::weights::{Named, from_safetensors, to_safetensors};
use crate::{AdamSettings, Batch, Loss, Net, Noise, Setup, Step, Weights, device, pictures, pretrained};

pub(crate) struct Trained {
    pub(crate) weights: Named,
    pub(crate) diagnostics: Diagnostics,
}

pub(crate) fn train(recipe: &Recipe, inputs: Source, outliers: Option<Source>, training: Training) -> Result<Trained> {
    let (settings, seed, context) = (&recipe.settings, training.seed, training.context);
    let device = device::of(context);
    let kind = settings.precision.on(device);
    let (sample, stride) = inputs.sample()?;
    let labels: Vec<i64> = training.train.labels.iter().map(|&family| family.into()).collect();
    let labels = Tensor::from_slice(&labels).to_device(device);

    let mut learner = Learner::new(
        recipe,
        &sample,
        training.families.len() as i64,
        Weights::new(device, kind, seed.with("weights")),
    )?;
    let mut noise = Noise::new(seed.with("noise"), device, kind);
    if let Some(checkpoint) = context.resume(seed) {
        learner.restore(&checkpoint)?;
    }

    // Every batch is full, the last one topped up from a new pass, so batch normalisation never meets a single row.
    let batch = settings.batch.min(training.train.labels.len());
    let steps = training.train.labels.len().div_ceil(batch).max(settings.min_steps);
    for epoch in learner.epochs_done()..settings.epochs {
        noise.start_epoch(epoch);
        let order = |rows: &Source, name| {
            shuffled(rows.len(), steps * batch, seed.with(name).with(epoch), device).split(batch as i64, 0)
        };
        let outlier_order = outliers.as_ref().map(|outliers| (outliers, order(outliers, "outliers")));
        let (mut names, mut values) = (Vec::new(), Vec::new());
        for (index, picked) in order(&inputs, "order").iter().enumerate() {
            let done = epoch * steps + index;
            let batch = Batch {
                inputs: inputs.take(picked)?,
                labels: labels.index_select(0, picked),
                outliers: outlier_order.as_ref().map(|(outliers, order)| outliers.take(&order[index])).transpose()?,
                progress: done as f64 / (settings.epochs * steps) as f64,
            };
            let step = learner.step(&batch, &mut noise, done + 1);
            names = step.terms.iter().map(|(name, _)| *name).collect();
            values
                .push(tch::no_grad(|| Tensor::stack(&step.terms.iter().map(|(_, term)| term).collect::<Vec<_>>(), 0)));
        }
        learner.record(&names, &to_vec(&Tensor::stack(&values, 0).mean_dim(0, false, Kind::Float)))?;
        context.progress(epoch + 1, settings.epochs);
        context.checkpoint(seed, &|| learner.checkpoint())?;
    }

    noise.start_epoch(settings.epochs);
    let (real, synthetic) = tch::no_grad(|| {
        let synthetic = learner.loss.synthesise(pictures::COUNT as i64, &mut noise);
        pictures::of(&learner.net, (&sample, stride), synthetic, recipe.network.reads_images(), training)
    });
    Ok(Trained {
        weights: learner.optimisers[0].weights(),
        diagnostics: Diagnostics { curves: learner.curves, real, synthetic },
    })
}

/// `count` numbers below `rows`, as whole shuffled passes.
fn shuffled(rows: usize, count: usize, seed: Seed, device: Device) -> Tensor {
    let mut rng = seed.rng();
    let mut pass: Vec<i64> = (0..rows as i64).collect();
    let mut order = Vec::new();
    while order.len() < count {
        pass.shuffle(&mut rng);
        order.extend_from_slice(&pass);
    }
    Tensor::from_slice(&order[..count]).to_device(device)
}

/// All that changes in a training.
struct Learner {
    net: Net,
    loss: Box<dyn Loss>,
    /// The classifier's first.
    optimisers: Vec<Adam>,
    curves: Vec<(String, Vec<f32>)>,
}

impl Learner {
    fn new(recipe: &Recipe, inputs: &Tensor, families: i64, mut weights: Weights) -> Result<Self> {
        let network = &*recipe.network;
        let net = Net::new(network, &mut weights, NAME, inputs.size()[1], families);
        if let Some(file) = network.pretrained() {
            pretrained::load(file, NAME, &weights.named())?;
        }
        let embedding = net.body.width();
        let mut setup = Setup { inputs, families, embedding, weights: &mut weights, apart: None };
        let loss = recipe.objective.start(&mut setup);
        let others = setup.apart;
        let adam = AdamSettings {
            rate: recipe.settings.rate,
            betas: (0.9, 0.999),
            weight_decay: recipe.settings.weight_decay,
        };
        let optimisers =
            std::iter::once((weights, adam)).chain(others).map(|(weights, adam)| Adam::new(weights, adam)).collect();
        Ok(Self { net, loss, optimisers, curves: Vec::new() })
    }

    /// Every gradient is taken before any weight moves.
    fn step(&mut self, batch: &Batch, noise: &mut Noise, number: usize) -> Step {
        let step = self.loss.step(&self.net, batch, noise);
        let gradients = gradients_of(&step.loss, &self.optimisers);
        let scale = (1.0 + (PI * batch.progress).cos()) / 2.0;
        let mut rest = gradients.as_slice();
        for optimiser in &mut self.optimisers {
            let own;
            (own, rest) = rest.split_at(optimiser.trained().count());
            optimiser.step(own, number, scale);
        }
        step
    }

    fn record(&mut self, names: &[&str], means: &[f32]) -> Result<()> {
        if let Some((name, mean)) = names.iter().zip(means).find(|(_, mean)| !mean.is_finite()) {
            let epoch = self.epochs_done() + 1;
            return Err(Error::failed(format!("the {name} loss became {mean} in epoch {epoch}; try a lower `rate`")));
        }
        if self.curves.is_empty() {
            self.curves = names.iter().map(|&name| (name.into(), Vec::new())).collect();
        }
        self.curves.iter_mut().zip(means).for_each(|((_, curve), &mean)| curve.push(mean));
        Ok(())
    }

    fn epochs_done(&self) -> usize {
        self.curves.first().map_or(0, |(_, curve)| curve.len())
    }

    fn state(&self) -> Named {
        self.optimisers.iter().enumerate().flat_map(|(index, optimiser)| optimiser.state(index)).collect()
    }

    fn checkpoint(&self) -> Result<Archive> {
        Archive::default().with_bytes("state.safetensors", to_safetensors(&self.state())?).with("curves", &self.curves)
    }

    fn restore(&mut self, checkpoint: &Archive) -> Result<()> {
        self.curves = checkpoint.get("curves")?;
        let saved = from_safetensors(checkpoint.bytes("state.safetensors")?)?;
        self.optimisers.iter_mut().enumerate().try_for_each(|(index, optimiser)| optimiser.restore(index, &saved))
    }
}

/// A weight that `loss` does not depend on gets zeros.
fn gradients_of(loss: &Tensor, optimisers: &[Adam]) -> Vec<Tensor> {
    let weights: Vec<&Tensor> = optimisers.iter().flat_map(Adam::trained).collect();
    let gradients = Tensor::run_backward(&[loss], &weights, false, false);
    gradients
        .into_iter()
        .zip(weights)
        .map(|(gradient, weight)| if gradient.defined() { gradient } else { weight.zeros_like() })
        .collect()
}
