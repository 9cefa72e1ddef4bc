//! One method and detector on one draw, measured once.

use std::borrow::Cow;
use std::cell::OnceCell;

use kinless_core::Predictions;
use kinless_core::record::{Detection, DrawSummary, Trial, Window};
use kinless_eval::{CurvePoint, Cut, Metrics, Outcome, Sweep};

use super::compare::Samples;
use super::timeline::Course;

/// Intervals of the slider.
pub const STEPS: usize = 200;
/// Points on a ROC or OSCR curve.
const CURVE_POINTS: usize = 251;

/// The percentage of known test samples that a step of the slider accepts at least.
pub fn acceptance(step: usize) -> f64 {
    100.0 * step as f64 / STEPS as f64
}

/// What makes draws of the same data the same: the checksum of their roles, and how many of a run's earlier draws have
/// it too, as when only the seed of the training is swept.
pub type DrawKey<'a> = (&'a str, usize);

pub struct Scored<'a> {
    pub key: DrawKey<'a>,
    pub draw: &'a DrawSummary,
    pub trial: &'a Trial,
    pub detection: &'a Detection,
    pub predictions: Cow<'a, Predictions>,
    /// Empty unless `predictions` cover a split by time.
    pub windows: &'a [Window],
    pub metrics: Metrics,
    pub calibrated: Outcome,
    pub oracle: Option<Cut>,
    /// The cut-off at each [`acceptance`].
    pub cuts: Vec<Cut>,
    pub curve: Vec<CurvePoint>,
    pub course: Course,
    /// Only filled in where a single draw has to give an interval.
    pub samples: OnceCell<Samples>,
    /// For an inbox that was judged together: the main detector's result on the same samples.
    pub alone: Option<Box<Scored<'a>>>,
}

impl<'a> Scored<'a> {
    pub fn new(key: DrawKey<'a>, draw: &'a DrawSummary, trial: &'a Trial, detection: &'a Detection) -> Self {
        let measure = |detection: &'a Detection, predictions: Cow<'a, Predictions>| {
            let whole = detection.together.is_none() || predictions.ids == trial.detections[0].predictions.ids;
            let (sweep, windows) = (Sweep::of(&predictions), if whole { &draw.windows[..] } else { &[] });
            Self {
                key,
                draw,
                trial,
                detection,
                windows,
                metrics: Metrics::with_sweep(&predictions, &sweep),
                calibrated: Outcome::of(&predictions),
                oracle: sweep.oracle(),
                cuts: (0..=STEPS).map(|step| sweep.accepting(acceptance(step))).collect(),
                curve: sweep.curve(CURVE_POINTS),
                course: Course::of(&predictions, windows),
                predictions,
                samples: OnceCell::new(),
                alone: None,
            }
        };
        let main = trial.detections.first().filter(|main| main.together.is_none() && detection.together.is_some());
        let alone = main.and_then(|main| {
            Some(Box::new(measure(main, Cow::Owned(main.predictions.of_samples(&detection.predictions.ids)?))))
        });
        Self { alone, ..measure(detection, Cow::Borrowed(&detection.predictions)) }
    }

    /// Whether some family has a threshold of its own, so that no single cut-off gives the verdicts.
    pub fn per_family(&self) -> bool {
        self.detection.threshold.per_family.iter().any(Option::is_some)
    }
}
