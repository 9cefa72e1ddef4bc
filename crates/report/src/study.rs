//! Runs regrouped by what is ranked, a method with one detector, and measured once.

use std::cell::OnceCell;

use kinless_core::record::{Detection, DrawSummary, Run, Trial};
use kinless_core::{Error, Predictions, Result};
use kinless_eval::{CurvePoint, Cut, Metrics, Outcome, Summary, Sweep};

use crate::compare::{Headline, Samples};
use crate::timeline::Course;

/// Intervals of the slider.
pub const STEPS: usize = 200;
/// Points on a ROC or OSCR curve.
const CURVE_POINTS: usize = 301;

/// One method and detector on one draw.
pub struct Scored<'a> {
    pub draw: &'a DrawSummary,
    pub trial: &'a Trial,
    pub detection: &'a Detection,
    pub metrics: Metrics,
    pub calibrated: Outcome,
    pub oracle: Option<Cut>,
    /// The cut-off at each [`acceptance`].
    pub cuts: Vec<Cut>,
    pub curve: Vec<CurvePoint>,
    /// Empty unless the draw is a split by time.
    pub course: Course,
    /// Only filled in where a single draw has to give an interval.
    pub samples: OnceCell<Samples>,
}

/// The share of known test samples that a step of the slider accepts at least.
pub fn acceptance(step: usize) -> f64 {
    50.0 + 50.0 * step as f64 / STEPS as f64
}

impl<'a> Scored<'a> {
    fn new(draw: &'a DrawSummary, trial: &'a Trial, detection: &'a Detection) -> Self {
        let predictions = &detection.predictions;
        let sweep = Sweep::of(predictions);
        Self {
            draw,
            trial,
            detection,
            metrics: Metrics::with_sweep(predictions, &sweep),
            calibrated: Outcome::of(predictions),
            oracle: sweep.oracle(),
            cuts: (0..=STEPS).map(|step| sweep.accepting(acceptance(step))).collect(),
            curve: sweep.curve(CURVE_POINTS),
            course: Course::of(predictions, &draw.windows),
            samples: OnceCell::new(),
        }
    }

    pub fn predictions(&self) -> &'a Predictions {
        &self.detection.predictions
    }

    /// Whether some family has a threshold of its own, so that no single cut-off gives the verdicts.
    pub fn per_family(&self) -> bool {
        self.detection.threshold.per_family.iter().any(Option::is_some)
    }
}

/// One row of a leaderboard: a method with one detector, over the draws of its run.
pub struct Entry<'a> {
    /// Its number in the study, in the experiments' order.
    pub id: usize,
    /// The `id` of its method's main detector.
    pub main: usize,
    pub run: &'a Run,
    /// The method's name, after its run's when runs are compared.
    pub method: String,
    pub detector: &'a str,
    /// At least one.
    pub draws: Vec<Scored<'a>>,
}

impl<'a> Entry<'a> {
    pub fn label(&self) -> String {
        format!("{} · {}", self.method, self.detector)
    }

    /// The draws that its run planned for it.
    pub fn planned(&self) -> usize {
        self.run.draws.iter().filter(|draw| draw.condition == self.draws[0].draw.condition).count()
    }

    /// Whether none of those is missing.
    pub fn complete(&self) -> bool {
        self.draws.len() >= self.planned()
    }

    /// Whether it was scored in the windows of a split by time.
    pub fn is_timed(&self) -> bool {
        self.draws.iter().any(|scored| !scored.draw.windows.is_empty())
    }

    /// Summarises `value` over the draws where it is defined.
    pub fn summary(&self, value: impl Fn(&Scored<'a>) -> Option<f64>) -> Option<Summary> {
        Summary::of(&self.draws.iter().filter_map(value).collect::<Vec<_>>())
    }

    pub fn mean(&self, value: impl Fn(&Scored<'a>) -> Option<f64>) -> Option<f64> {
        let (sum, count) =
            self.draws.iter().filter_map(value).fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
        (count > 0.0).then(|| sum / count)
    }
}

/// The entries that were measured on the same data. Figures from different data are never ranked together.
pub struct Board<'a> {
    /// The names of its runs.
    pub name: String,
    /// What it is ranked by.
    pub headline: Headline,
    /// Best first; at least one. Entries that lack a draw come last, since their means cover other draws.
    pub entries: Vec<Entry<'a>>,
}

impl<'a> Board<'a> {
    fn rank(name: String, mut entries: Vec<Entry<'a>>) -> Self {
        let open = entries.iter().any(|entry| Headline::DAcc.mean(entry).is_some());
        let headline = if open { Headline::DAcc } else { Headline::CAcc };
        let merit = |entry: &Entry| headline.mean(entry).unwrap_or(-1.0);
        let comparable = |entry: &Entry| (merit(entry) >= 0.0, entry.complete());
        entries.sort_by(|a, b| comparable(b).cmp(&comparable(a)).then(merit(b).total_cmp(&merit(a))));
        Self { name, headline, entries }
    }

    pub fn leader(&self) -> &Entry<'a> {
        &self.entries[0]
    }

    /// The leader and each method's main detector, best first.
    pub fn principals(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(|entry| entry.id == entry.main || entry.id == self.leader().id)
    }

    /// Each method's main detector, best first.
    pub fn methods(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.entries.iter().filter(|entry| entry.id == entry.main)
    }
}

/// Everything that a report shows.
pub struct Study<'a> {
    /// Each run under a name of its own.
    pub runs: Vec<(String, &'a Run)>,
    /// One per dataset that has a result.
    pub boards: Vec<Board<'a>>,
}

impl<'a> Study<'a> {
    pub fn of(runs: &'a [Run]) -> Result<Self> {
        if runs.is_empty() {
            return Err(Error::failed("a report needs at least one run"));
        }
        let name = |(index, run): (usize, &'a Run)| match runs.iter().filter(|other| other.name == run.name).count() {
            1 => (run.name.clone(), run),
            _ => (format!("{} ({})", run.name, index + 1), run),
        };
        let runs: Vec<_> = runs.iter().enumerate().map(name).collect();

        let mut datasets: Vec<(String, Vec<Entry>)> = Vec::new();
        let mut first_id = 0;
        for (name, run) in &runs {
            let prefix = if runs.len() > 1 { format!("{name}: ") } else { String::new() };
            let entries = entries(run, &prefix, first_id)?;
            first_id += entries.len();
            match datasets.iter_mut().find(|dataset| dataset.1[0].run.data.checksum == run.data.checksum) {
                Some(dataset) => {
                    dataset.0 += &format!(", {name}");
                    dataset.1.extend(entries);
                }
                None if entries.is_empty() => {}
                None => datasets.push((name.clone(), entries)),
            }
        }
        Ok(Self { runs, boards: datasets.into_iter().map(|(name, entries)| Board::rank(name, entries)).collect() })
    }

    /// Every entry with its board.
    pub fn entries(&self) -> impl Iterator<Item = (&Board<'a>, &Entry<'a>)> {
        self.boards.iter().flat_map(|board| board.entries.iter().map(move |entry| (board, entry)))
    }
}

fn entries<'a>(run: &'a Run, prefix: &str, first_id: usize) -> Result<Vec<Entry<'a>>> {
    let mut entries: Vec<Entry> = Vec::new();
    for trial in &run.trials {
        let draw = run.draws.iter().find(|draw| draw.name == trial.draw);
        let draw = draw.ok_or_else(|| Error::failed(format!("run {} has no draw {}", run.name, trial.draw)))?;
        let method = format!("{prefix}{}", trial.method);
        for detection in &trial.detections {
            let (scored, detector) = (Scored::new(draw, trial, detection), detection.detector.as_str());
            let id = first_id + entries.len();
            let main = entries.iter().find(|entry| entry.method == method).map_or(id, |entry| entry.id);
            match entries.iter_mut().find(|entry| entry.main == main && entry.detector == detector) {
                Some(entry) => entry.draws.push(scored),
                None => entries.push(Entry { id, main, run, method: method.clone(), detector, draws: vec![scored] }),
            }
        }
    }
    Ok(entries)
}
