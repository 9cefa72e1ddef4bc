//! The fitted value: a classifier with one detector and its threshold, and what it keeps to explain itself.

mod candidate;
mod expectation;
mod family_ranges;
mod file;
mod finding;
mod inbox;
mod judge;
mod largest;
mod manifest;
mod memory;
mod profiles;
mod promise;
mod reference;
mod rounded;

pub use candidate::Candidate;
pub use expectation::{Expectation, Percent};
pub use finding::{Alone, Finding, Neighbour};
pub use inbox::{Inbox, InboxFindings, InboxOptions};
pub use judge::JudgeOptions;
use kinless_core::{AnyScorer, Context, Result, Seed, VERSION};
pub use manifest::Manifest;
use memory::Memory;
use promise::HeldOut;
pub use promise::Rejections;
use reference::Reference;
pub use reference::embedding;

use crate::fitting::{Predictor, rehearse_catching};
use crate::guard::Guard;
use crate::{Calibrated, Fitting, KnownRows, Method};

/// A fitted method. It names a sample's known family, or says that it is new.
pub struct Recogniser {
    manifest: Manifest,
    predictor: Predictor,
    scorer: Box<dyn AnyScorer>,
    can_be_saved: bool,
    guard: Guard,
    held_out: HeldOut,
    memory: Memory,
    reference: Reference,
}

impl Method {
    /// Trains the classifier, fits the main detector, and sets its threshold on rows that were held out.
    pub fn fit(&self, known: &KnownRows, seed: Seed, context: &dyn Context) -> Result<Recogniser> {
        in_pool(context, || {
            let fitting = Fitting::of_main_detector(self, known, seed, context)?;
            let (calibrated, _) = fitting.detect(0, &fitting.test_nothing()?)?;
            Recogniser::new(&fitting, calibrated)
        })
    }
}

fn in_pool<T: Send>(context: &dyn Context, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    match context.pool() {
        Some(pool) => pool.install(|| kinless_core::contained(work)),
        None => kinless_core::contained(work),
    }
}

impl Recogniser {
    /// The classifier of `fitting`, with one of its detectors.
    pub fn new(fitting: &Fitting, Calibrated { detector, scorer, threshold, held }: Calibrated) -> Result<Self> {
        let (method, known) = (fitting.method(), &fitting.known);
        let named = &method.detectors[detector];
        let mut rows = vec![0; known.families.len()];
        fitting.training_rows().iter().for_each(|&row| rows[known.labels[row] as usize] += 1);
        let held_out = HeldOut::new(known, &held);
        let manifest = Manifest {
            format: manifest::FORMAT,
            kinless: VERSION.into(),
            method: method.name.clone(),
            families: known.families.clone(),
            rows,
            classifier: method.classifier_settings.clone(),
            detector: named.settings.clone(),
            accept: method.threshold.promise().filter(|_| !held.rows.is_empty()),
            expectation: Expectation::of(known, &held, &threshold),
            threshold,
            views: known.samples.inputs.schemas(),
            reading: known.reading.clone(),
        };
        Ok(Self {
            manifest,
            predictor: Predictor { needs: named.detector.needs(), ..fitting.predictor().clone() },
            scorer,
            can_be_saved: method.classifier.can_be_saved() && named.detector.can_be_saved(),
            guard: fitting.guard.clone(),
            held_out,
            // A run's model must repeat the run's verdicts, in which no row was looked up.
            memory: if known.validation.is_none() { Memory::of(known) } else { Memory::default() },
            reference: Reference::fit(fitting, &held)?,
        })
    }

    /// Adds to the [`Expectation`] how often a new family is caught. It takes four more trainings, each without some
    /// of the families. `method` and `known` are those that it was fitted with.
    pub fn rehearse(&mut self, method: &Method, known: &KnownRows, seed: Seed, context: &dyn Context) -> Result<()> {
        let (Some(accept), Some(expectation)) = (self.promise(None), &mut self.manifest.expectation) else {
            return Ok(());
        };
        let rehearsals = in_pool(context, || rehearse_catching(method, known, seed, context))?;
        expectation.caught = rehearsals.and_then(|rehearsals| expectation::caught(&rehearsals, accept));
        Ok(())
    }

    /// What it is, and what it reads.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The families that it knows.
    pub fn families(&self) -> &[String] {
        &self.manifest.families
    }

    pub(crate) fn predictor(&self) -> &Predictor {
        &self.predictor
    }
}
