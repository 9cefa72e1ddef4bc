//! The one training loop. Nothing is read back until an epoch ends, and on a GPU every step after the first is replayed.

use kinless_core::{Context, Family, Result, Seed};
use tch::{Device, Kind, Tensor};

use crate::arrays::to_vec;
use crate::device::{Graph, Placement};
use crate::learner::Learner;
use crate::neural::Recipe;
use crate::schedule::{Schedule, Tables};
use crate::supply::{Feed, Supply};
use crate::{Batch, Noise, Weights};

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
    let replayed = recipe.network.can_be_replayed() && recipe.objective.can_be_replayed();

    std::thread::scope(|scope| {
        let feeds = supplies.iter().zip(&sets).map(|(supply, &rows)| {
            supply.feed(scope, epochs.clone().flat_map(move |epoch| schedule.batches(rows, epoch)), batch)
        });
        let labels = Vec::from_iter(task.labels.iter().map(|&family| i64::from(family)));
        let mut state = State {
            feeds: feeds.collect::<Result<_>>()?,
            labels: Tensor::from_slice(&labels).to_device(placement.device),
            tables: Tables::new(schedule, sets.clone(), learner.optimisers.len(), placement.device),
            noise: Noise::new(seed.with("noise"), placement),
            sums: None,
            learner,
        };
        let mut graph = None;
        for epoch in epochs.clone() {
            state.tables.start_epoch(epoch, &state.learner.optimisers);
            for step in 0..steps {
                context.proceed()?;
                state.feeds.iter_mut().try_for_each(Feed::advance)?;
                let progress = schedule.progress(epoch, step);
                // The first step sets up pools of noise and the libraries' workspaces, which a capture cannot.
                if let (Device::Cuda(gpu), true, None, Some(_)) = (placement.device, replayed, &graph, &state.sums) {
                    graph = Some(Graph::capture(gpu, || state.step(progress))?);
                }
                match &graph {
                    Some(graph) => graph.replay()?,
                    None => state.step(progress),
                }
            }
            state.end_epoch(steps)?;
            context.progress(epoch + 1, settings.epochs);
            context.checkpoint(seed, &|| state.learner.checkpoint())?;
        }
        Ok(state.learner)
    })
}

/// Every tensor that a step touches.
struct State {
    learner: Learner,
    /// The inputs, then any outliers.
    feeds: Vec<Feed>,
    labels: Tensor,
    tables: Tables,
    noise: Noise,
    /// The names of the loss's terms, and their sums over this epoch's steps.
    sums: Option<(Vec<&'static str>, Tensor)>,
}

impl State {
    fn step(&mut self, progress: f64) {
        let entry = self.tables.next_entry();
        self.noise.start_step(entry.offsets);
        let mut rows = self.feeds.iter().zip(&entry.picked).map(|(feed, picked)| feed.take(picked));
        let batch = Batch {
            inputs: rows.next().expect("there are inputs"),
            outliers: rows.next(),
            labels: self.labels.index_select(0, &entry.picked[0]),
            progress,
        };
        let step = self.learner.step(&batch, &mut self.noise, &entry.factors);
        let (names, terms): (_, Vec<_>) = step.terms.iter().map(|(name, term)| (*name, term.detach())).unzip();
        let terms = Tensor::stack(&terms, 0).to_kind(Kind::Float);
        match &mut self.sums {
            Some((_, sums)) => *sums += terms,
            None => self.sums = Some((names, terms)),
        }
    }

    fn end_epoch(&mut self, steps: usize) -> Result<()> {
        let (names, sums) = self.sums.as_mut().expect("an epoch has a step");
        let means = to_vec(sums).into_iter().map(|sum| sum / steps as f32);
        let _ = sums.zero_();
        self.learner.record(&Vec::from_iter(names.iter().copied().zip(means)))
    }
}
