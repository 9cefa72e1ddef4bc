//! One row of a table: a method with one detector, over some draws.

use std::rc::Rc;

use kinless_core::record::InboxMix;
use kinless_eval::Summary;

use super::Scored;

#[derive(Clone)]
pub struct Entry<'a> {
    /// Its number in the study.
    pub id: usize,
    /// The `id` of the first entry of its method: its main detector, unless the author left that out.
    pub main: usize,
    /// Its run's place in the study.
    pub run: usize,
    /// The method's name, after its run's where the board has several runs.
    pub method: String,
    /// The same without the run and without the swept settings of the draws.
    pub bare_method: String,
    /// It says so if the inbox was judged together.
    pub detector: String,
    /// The same without that mark.
    pub bare_detector: String,
    pub together: Option<InboxMix>,
    /// The ways in which an author can choose it.
    pub selectors: Vec<String>,
    /// The number of its board's draws.
    pub planned: usize,
    /// At least one.
    pub draws: Vec<Rc<Scored<'a>>>,
}

/// A method's name with its detector's, if the author left it one.
pub fn label(method: &str, detector: &str) -> String {
    if detector.is_empty() { method.into() } else { format!("{method} · {detector}") }
}

impl<'a> Entry<'a> {
    pub fn label(&self) -> String {
        label(&self.method, &self.detector)
    }

    pub fn scored(&self) -> impl Iterator<Item = &Scored<'a>> + Clone {
        self.draws.iter().map(|scored| &**scored)
    }

    /// Whether it has a result on every draw.
    pub fn complete(&self) -> bool {
        self.draws.len() >= self.planned
    }

    /// Whether it was scored in the windows of a split by time.
    pub fn is_timed(&self) -> bool {
        self.scored().any(|scored| !scored.windows.is_empty())
    }

    /// Summarises `value` over the draws where it is defined.
    pub fn summary(&self, value: impl Fn(&Scored<'a>) -> Option<f64>) -> Option<Summary> {
        Summary::of(&self.scored().filter_map(value).collect::<Vec<_>>())
    }

    pub fn mean(&self, value: impl Fn(&Scored<'a>) -> Option<f64>) -> Option<f64> {
        let (sum, count) = self.scored().filter_map(value).fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
        (count > 0.0).then(|| sum / count)
    }
}
