//! One training of a classifier, and the detectors that are fitted on its outputs.

use std::sync::Arc;

use kinless_core::{
    AnyScorer, Classifier, Context, Error, Family, Inputs, Known, Model, Need, Observed, Outputs, Part, Result, Seed,
    Stopwatch, Training,
};
use ndarray::{Array2, Axis};

use crate::samples::pick;
use crate::{KnownRows, Method, NamedDetector};

/// How many rows' outputs are made at once, which bounds the memory of their class scores.
pub fn rows_at_once(families: usize) -> usize {
    ((1 << 24) / families.max(1)).max(1)
}

/// What every training of one fitting shares.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub(super) method: &'a Method,
    /// Those of its detectors that are wanted.
    pub(super) detectors: &'a [NamedDetector],
    pub(super) context: &'a dyn Context,
}

impl Setup<'_> {
    /// Whether the classifier or any detector is fitted on held-out rows.
    pub(super) fn is_tuned(&self) -> bool {
        self.method.classifier.uses_validation() || self.detectors.iter().any(NamedDetector::is_tuned)
    }
}

/// A fitted classifier, with what its detectors need of it.
#[derive(Clone)]
pub(crate) struct Predictor {
    pub(crate) classifier: Part<dyn Classifier>,
    pub(crate) model: Arc<dyn Model>,
    pub(crate) needs: Vec<Need>,
    pub(crate) families: usize,
}

/// What a classifier and a detector say about some rows.
pub(crate) struct Scores {
    /// As [`AnyScorer::parts`].
    pub(crate) parts: Array2<f64>,
    pub(crate) predicted: Vec<Family>,
}

impl Predictor {
    pub(crate) fn outputs(&self, inputs: &Inputs) -> Result<Outputs> {
        let outputs = self.model.outputs(&self.classifier.view_of(inputs)?, &self.needs)?;
        if outputs.logits.dim() != (inputs.len(), self.families) {
            let (given, rows, families) = (outputs.logits.dim(), inputs.len(), self.families);
            return Err(Error::failed(format!(
                "the classifier gave {given:?} logits for {rows} rows and {families} families"
            )));
        }
        Ok(outputs)
    }

    /// The numbers of so many rows, in blocks whose outputs fit in memory.
    pub(crate) fn blocks(&self, rows: usize) -> Vec<Vec<usize>> {
        Vec::from_iter(0..rows).chunks(rows_at_once(self.families)).map(Vec::from).collect()
    }

    /// Each scorer's scores. A scorer that fails costs only itself.
    pub(super) fn scores(&self, inputs: &Inputs, scorers: &[&dyn AnyScorer]) -> Result<Vec<Result<Scores>>> {
        let mut all: Vec<Result<Vec<Scores>>> = scorers.iter().map(|_| Ok(Vec::new())).collect();
        for block in self.blocks(inputs.len()) {
            let outputs = self.outputs(&inputs.select(&block))?;
            for (blocks, &scorer) in all.iter_mut().zip(scorers) {
                match (blocks.as_mut(), kinless_core::contained(|| Scores::of(&outputs, scorer))) {
                    (Ok(blocks), Ok(scores)) => blocks.push(scores),
                    (_, Err(error)) => *blocks = Err(error),
                    (Err(_), _) => {}
                }
            }
        }
        Ok(all.into_iter().map(|blocks| Scores::joined(&blocks?)).collect())
    }
}

impl Scores {
    pub(crate) fn of(outputs: &Outputs, scorer: &dyn AnyScorer) -> Result<Self> {
        Ok(Self { parts: scorer.parts(outputs)?, predicted: outputs.predicted() })
    }

    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self { parts: self.parts.select(Axis(0), rows), predicted: pick(&self.predicted, rows) }
    }

    pub(super) fn joined<'a>(all: impl IntoIterator<Item = &'a Self>) -> Result<Self> {
        let all: Vec<&Self> = all.into_iter().filter(|it| !it.predicted.is_empty()).collect();
        let parts: Vec<_> = all.iter().map(|it| it.parts.view()).collect();
        let parts = if all.is_empty() { Ok(Array2::zeros((0, 0))) } else { ndarray::concatenate(Axis(0), &parts) };
        let predicted = all.iter().flat_map(|it| &it.predicted).copied().collect();
        Ok(Self { parts: parts.map_err(Error::failed)?, predicted })
    }
}

/// A fitted detector, and its scores.
type Detected = (Box<dyn AnyScorer>, Scores);

/// A fitted classifier with the outputs that its detectors are fitted on.
pub(super) struct Trained<'a> {
    pub(super) predictor: Predictor,
    pub(super) train_s: f64,
    /// On no rows, if no detector reads them.
    train: (Outputs, Vec<Family>),
    pub(super) tuning: Option<(Outputs, Vec<Family>)>,
    seed: Seed,
    context: &'a dyn Context,
}

impl<'a> Trained<'a> {
    pub(super) fn new(
        setup: Setup<'a>,
        known: &KnownRows,
        train: &[usize],
        tuning: &[usize],
        seed: Seed,
    ) -> Result<Self> {
        let Setup { method, context, .. } = setup;
        context.proceed()?;
        let (rows, held) = (known.labelled(train), (!tuning.is_empty()).then(|| known.labelled(tuning)));
        let (families, outliers, started) = (&known.families, known.outliers.as_ref(), Stopwatch::start());
        let training = Training { families, train: &rows, tuning: held.as_ref(), outliers, seed, context };
        let model = method.classifier.fit_on_view(training)?.into();
        let train_s = started.seconds();
        Ok(Self { train_s, ..Self::around(model, setup, known, train, tuning, seed)? })
    }

    /// For a `model` that was trained on these rows already.
    pub(super) fn around(
        model: Arc<dyn Model>,
        Setup { method, detectors, context }: Setup<'a>,
        known: &KnownRows,
        train: &[usize],
        tuning: &[usize],
        seed: Seed,
    ) -> Result<Self> {
        let (train, tuning) = (known.labelled(train), (!tuning.is_empty()).then(|| known.labelled(tuning)));
        let families = &known.families;
        let needs = detectors.iter().flat_map(|named| named.detector.needs()).collect();
        let predictor = Predictor { classifier: method.classifier.clone(), model, needs, families: families.len() };
        let read = match detectors {
            _ if !detectors.iter().any(|named| named.detector.uses_training()) => Some(Vec::new()),
            [only] => only.detector.training_rows(&train.labels, families.len(), seed.with(only.detector.name)),
            _ => None,
        };
        let observe = |rows: kinless_core::Labelled| match rows.labels.is_empty() {
            true => Ok((no_outputs(&*method.classifier, &rows.inputs, families.len()), rows.labels)),
            false => predictor.outputs(&rows.inputs).map(|outputs| (outputs, rows.labels)),
        };
        let train = observe(read.map_or_else(|| train.clone(), |rows| train.select(&rows)))?;
        let tuning = tuning.map(observe).transpose()?;
        Ok(Self { predictor, train_s: 0.0, train, tuning, seed, context })
    }

    pub(super) fn scorer(&self, named: &NamedDetector) -> Result<Box<dyn AnyScorer>> {
        fn observed((outputs, labels): &(Outputs, Vec<Family>)) -> Observed<'_> {
            Observed { outputs, labels }
        }
        self.context.proceed()?;
        named.detector.fit(Known {
            train: observed(&self.train),
            tuning: self.tuning.as_ref().filter(|_| named.is_tuned()).map(observed),
            seed: self.seed.with(named.detector.name),
            context: self.context,
        })
    }

    /// Fits each detector, and scores `inputs` with it. A detector that fails costs only itself.
    pub(super) fn detect_all(&self, detectors: &[NamedDetector], inputs: &Inputs) -> Result<Vec<Result<Detected>>> {
        let scorers: Vec<_> = detectors.iter().map(|named| kinless_core::contained(|| self.scorer(named))).collect();
        let fitted: Vec<&dyn AnyScorer> = scorers.iter().flatten().map(|scorer| &**scorer).collect();
        let mut scores = self.predictor.scores(inputs, &fitted)?.into_iter();
        Ok(scorers.into_iter().map(|scorer| Ok((scorer?, scores.next().expect("one for each scorer")?))).collect())
    }
}

/// The outputs on no rows, without asking the model. They still say which members are absent.
fn no_outputs(classifier: &dyn Classifier, inputs: &Inputs, families: usize) -> Outputs {
    let families = if classifier.views_among(&inputs.schemas()).is_ok() { families } else { 0 };
    let members = classifier.members().into_iter().map(|member| no_outputs(member, inputs, families)).collect();
    Outputs { logits: Array2::zeros((0, families)), members, ..Outputs::default() }
}
