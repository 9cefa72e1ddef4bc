//! A draw's test and unknown rows as inboxes. Their labels decide who is in one, and never reach the judging.

use std::collections::BTreeMap;
use std::time::Instant;

use kinless_core::record::{Detection, InboxMix};
use kinless_core::{Context, Dataset, Predictions, Result, Role, Seed, Threshold, Truth};
use kinless_method::{Inbox, InboxFindings, InboxOptions, JudgeOptions, Method, Recogniser, Samples, Way};
use rand::seq::SliceRandom;

use super::plan::PlannedDraw;

/// All test and unknown rows of a draw, each judged alone.
pub(super) struct Inboxes<'a> {
    all: Inbox<'a>,
    /// For each row of `all`, its place in the draw's predictions. The order is random, and the same for every method.
    order: Vec<usize>,
    /// What the main detector said.
    alone: &'a Detection,
    seed: Seed,
}

impl<'a> Inboxes<'a> {
    pub(super) fn new(
        recogniser: &'a Recogniser,
        alone: &'a Detection,
        dataset: &Dataset,
        draw: &PlannedDraw,
    ) -> Result<Self> {
        let (rows, seed) = (draw.draw.rows(&[Role::Test, Role::Unknown]), draw.seed.with("inbox"));
        let mut order = Vec::from_iter(0..rows.len());
        order.shuffle(&mut seed.rng());
        let judging = JudgeOptions { nearest: 0, clues: 0, accept: None };
        let mut all =
            recogniser.inbox(&judging, InboxOptions { together: Some(Way::Full), ..InboxOptions::default() })?;
        all.add(&Samples::of(dataset, &Vec::from_iter(order.iter().map(|&place| rows[place]))))?;
        Ok(Self { all, order, alone, seed })
    }

    /// Fills in what [`unjudged`] gave.
    pub(super) fn judge(&self, detection: Detection, way: Way, context: &dyn Context) -> Result<Detection> {
        let truth = self.order.iter().map(|&place| self.alone.predictions.truth[place]);
        let mut rows = members(truth, detection.together.unwrap_or_default());
        rows.sort_unstable_by_key(|&row| self.order[row]);
        let started = Instant::now();
        let InboxFindings { findings, together, .. } = self.all.select(&rows, way).finish(self.seed, context)?;
        let threshold = match findings.first().filter(|_| together) {
            Some(finding) => Threshold { global: finding.threshold, per_family: Vec::new() },
            None => self.alone.threshold.clone(),
        };
        let predictions = Predictions {
            novelty: findings.iter().map(|finding| finding.novelty).collect(),
            verdicts: findings.iter().map(|finding| finding.verdict).collect(),
            ..self.alone.predictions.select(&Vec::from_iter(rows.iter().map(|&row| self.order[row])))
        };
        Ok(Detection { threshold, detect_s: started.elapsed().as_secs_f64(), predictions, ..detection })
    }
}

/// The result for an inbox, before anything is known of it but its name.
pub(super) fn unjudged(method: &Method, mix: InboxMix, way: Way) -> Detection {
    let detector = if way == Way::AdaDetect { "adadetect" } else { &method.detectors[0].name };
    let (threshold, predictions) = (Threshold::NONE, Predictions::default());
    Detection { detector: detector.into(), threshold, detect_s: 0.0, together: Some(mix), predictions }
}

/// The first of the shuffled rows that make up `mix`.
fn members(truth: impl Iterator<Item = Truth>, mix: InboxMix) -> Vec<usize> {
    let (mut known, mut unknown, mut taken) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (row, truth) in truth.enumerate() {
        match truth {
            Truth::Known(_) => known.push(row),
            Truth::Unknown(family) => {
                let count = taken.entry(family).and_modify(|count| *count += 1).or_insert(1);
                unknown.extend(mix.per_family.is_none_or(|most| *count <= most).then_some(row));
            }
        }
    }
    if let Some(share) = mix.unknown_share {
        // Only the side that has too many loses any.
        let (odds, rows) = (share / (1.0 - share), |count: f64| (count.round() as usize).max(1));
        match rows(known.len() as f64 * odds) {
            wanted if wanted <= unknown.len() => unknown.truncate(wanted),
            _ => known.truncate(rows(unknown.len() as f64 / odds)),
        }
    }
    [known, unknown].concat()
}
