//! The one training loop. Nothing is read back until an epoch ends.

use kinless_core::{Context, Family, Result, Seed};
use tch::{Kind, Tensor};

use crate::arrays::to_vec;
use crate::device::Placement;
use crate::learner::Learner;
use crate::neural::Recipe;
use crate::schedule::Schedule;
use crate::supply::Supply;
use crate::{Batch, Noise, Step, Weights};

/// What a network is trained on, and where. The calling thread must have entered the device.
pub(crate) struct Task<'a> {
    pub(crate) inputs: &'a Supply<'a>,
    pub(crate) outliers: Option<&'a Supply<'a>>,
    pub(crate) labels: &'a [Family],
    pub(crate) families: usize,
    pub(crate) placement: Placement,
    pub(crate) seed: Seed,
    pub(crate) context: &'a dyn Context,
}

/// `sample` is that of the task's inputs.
pub(crate) fn train(recipe: &Recipe, task: &Task, sample: &Tensor) -> Result<Learner> {
    let (settings, &Task { placement, seed, context, .. }) = (&recipe.settings, task);
    let weights = Weights::new(placement, seed.with("weights"));
    let mut learner = Learner::new(recipe, sample, task.families as i64, weights)?;
    if let Some(checkpoint) = context.resume(seed) {
        learner.restore(&checkpoint)?;
    }
    let batch = settings.batch.min(task.labels.len());
    let steps = task.labels.len().div_ceil(batch).max(settings.min_steps);
    let (schedule, epochs) =
        (Schedule { seed, epochs: settings.epochs, steps, batch }, learner.epochs_done()..settings.epochs);
    let supplies = Vec::from_iter([task.inputs].into_iter().chain(task.outliers));
    let sets = Vec::from_iter(["order", "outliers"].into_iter().zip(supplies.iter().map(|supply| supply.len())));
    let labels = Vec::from_iter(task.labels.iter().map(|&family| i64::from(family)));
    let labels = Tensor::from_slice(&labels).to_device(placement.device);
    let mut noise = Noise::new(seed.with("noise"), placement);

    std::thread::scope(|scope| {
        let feeds = supplies.iter().zip(&sets).map(|(supply, &rows)| {
            supply.feed(scope, epochs.clone().flat_map(move |epoch| schedule.batches(rows, epoch)))
        });
        let feeds = feeds.collect::<Result<Vec<_>>>()?;
        for epoch in epochs.clone() {
            let picked = Vec::from_iter(sets.iter().map(|&rows| schedule.batches_on(placement.device, rows, epoch)));
            let mut rng = seed.with("offsets").with(epoch).rng();
            let mut sums = Sums::default();
            for step in 0..steps {
                context.proceed()?;
                noise.start_step(&mut rng);
                let mut rows = feeds.iter().zip(&picked).map(|(feed, picked)| feed.take(&picked.get(step as i64)));
                let batch = Batch {
                    inputs: rows.next().expect("there are inputs")?,
                    outliers: rows.next().transpose()?,
                    labels: labels.index_select(0, &picked[0].get(step as i64)),
                    progress: schedule.progress(epoch, step),
                };
                sums.add(&learner.step(&batch, &mut noise, epoch * steps + step + 1, schedule.rate(epoch, step)));
            }
            learner.record(&sums.means(steps))?;
            context.progress(epoch + 1, settings.epochs);
            context.checkpoint(seed, &|| learner.checkpoint())?;
        }
        Ok(learner)
    })
}

/// The names of the loss's terms, and their sums on the device.
#[derive(Default)]
struct Sums(Option<(Vec<&'static str>, Tensor)>);

impl Sums {
    fn add(&mut self, step: &Step) {
        let (names, terms): (_, Vec<_>) = step.terms.iter().map(|(name, term)| (*name, term.detach())).unzip();
        let terms = Tensor::stack(&terms, 0).to_kind(Kind::Float);
        match &mut self.0 {
            Some((_, sums)) => *sums += terms,
            None => self.0 = Some((names, terms)),
        }
    }

    fn means(self, steps: usize) -> Vec<(&'static str, f32)> {
        let (names, sums) = self.0.expect("an epoch has a step");
        names.into_iter().zip(to_vec(&sums).into_iter().map(|sum| sum / steps as f32)).collect()
    }
}
