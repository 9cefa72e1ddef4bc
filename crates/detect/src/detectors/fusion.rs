//! Fusion: detectors fail on different samples, so add their scores on a common scale.
//!
//! `novelty = Σ weight · (score - mean) / deviation`, with each part's mean and standard deviation taken on
//! held-out rows. Training rows would not do: a neighbour search finds each of them at distance 0.

use kinless_core::{
    AnyDetector, AnyScorer, Archive, Build, Choice, Classifier, Component, Error, Family, Known, Need, Observed,
    Outputs, Part, Registry, Result, Seed, ensure, settings,
};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::thinned;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fusion {
    /// Each is a detector, or `{ detector = ..., member = 0, weight = 1 }`, where `member` picks one classifier of an
    /// ensemble, counting from 0. With `standardise = false` a part adds its weighted score as it is.
    /// Its `name` is what explanations call it.
    parts: Vec<Choice>,
    /// The parts see about this many training rows at most, taken from the largest families first. It bounds the
    /// time and size of neighbour searches.
    max_rows: usize,
}

/// One of the parts, in full.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct TermSettings {
    detector: Choice,
    member: Option<usize>,
    weight: Option<f64>,
    standardise: Option<bool>,
    name: Option<String>,
}

impl Default for Fusion {
    fn default() -> Self {
        Self { parts: vec!["max-softmax".into(), "knn".into()], max_rows: 20_000 }
    }
}

impl Component for Fusion {
    const NAME: &str = "fusion";
    const SUMMARY: &str = "The weighted sum of several detectors, each standardised on held-out rows";

    fn check(&self) -> Result<()> {
        ensure(self.max_rows >= 1, "max_rows", "at least 1")?;
        ensure(!self.parts.is_empty(), "parts", "a list of at least one detector")
    }
}

impl Build<dyn AnyDetector> for Fusion {
    fn build(&mut self, registry: &Registry) -> Result<Box<dyn AnyDetector>> {
        let build = |(index, part)| Term::build(part, registry).map_err(|error| error.under(index).under("parts"));
        let terms = self.parts.iter_mut().enumerate().map(build).collect::<Result<_>>()?;
        Ok(Box::new(Terms { terms, max_rows: self.max_rows }))
    }
}

#[derive(Clone)]
struct Term {
    detector: Part<dyn AnyDetector>,
    member: Option<usize>,
    weight: f64,
    standardise: bool,
    name: String,
}

impl Term {
    /// Afterwards `part` spells out every setting.
    fn build(part: &mut Choice, registry: &Registry) -> Result<Self> {
        let in_full = part.0.as_table().filter(|table| !table.contains_key("kind"));
        let mut term = match in_full {
            Some(table) => settings::read(table.clone())?,
            None => TermSettings { detector: part.clone(), member: None, weight: None, standardise: None, name: None },
        };
        let weight = *term.weight.get_or_insert(1.0);
        ensure((0.0..=1e6).contains(&weight), "weight", "from 0 to 1,000,000")?;
        let place = |error: Error| if in_full.is_some() { error.under("detector") } else { error };
        let detector = registry.build(&mut term.detector).map_err(place)?;
        part.0 = settings::write(&term)?.into();
        let of_member = term.member.map(|member| format!(" of member {member}")).unwrap_or_default();
        let name = term.name.unwrap_or_else(|| format!("{}{of_member}", detector.name));
        Ok(Self { detector, member: term.member, weight, standardise: term.standardise != Some(false), name })
    }

    fn accepts(&self, classifier: &dyn Classifier) -> Result<()> {
        let members = classifier.members();
        let Some(member) = self.member else {
            return self.detector.accepts(classifier);
        };
        ensure(!members.is_empty(), "member", "left out, because the classifier is no ensemble")?;
        ensure(member < members.len(), "member", format!("from 0 to {}", members.len() - 1))?;
        self.detector.accepts(members[member])
    }

    fn fitted(&self, index: usize, scorer: Box<dyn AnyScorer>, line: Line) -> FittedTerm {
        FittedTerm { index, term: self.clone(), scorer, line }
    }

    fn observed<'a>(&self, all: Observed<'a>) -> Result<Observed<'a>> {
        Ok(Observed { outputs: outputs_of(self.member, all.outputs)?, ..all })
    }
}

fn outputs_of(member: Option<usize>, outputs: &Outputs) -> Result<&Outputs> {
    let Some(member) = member else { return Ok(outputs) };
    outputs.members.get(member).ok_or_else(|| Error::failed(format!("the classifier has no member {member}")))
}

fn folder(index: usize) -> String {
    format!("part{index}")
}

struct Terms {
    terms: Vec<Term>,
    max_rows: usize,
}

impl AnyDetector for Terms {
    /// Also what the parts need of an ensemble's members, which the ensemble passes on.
    fn needs(&self) -> Vec<Need> {
        let mut needs: Vec<Need> = self.terms.iter().flat_map(|term| term.detector.needs()).collect();
        needs.sort();
        needs.dedup();
        needs
    }

    fn accepts(&self, classifier: &dyn Classifier) -> Result<()> {
        let mut terms = self.terms.iter().enumerate();
        terms.try_for_each(|(index, term)| term.accepts(classifier).map_err(|error| error.under(index).under("parts")))
    }

    fn uses_validation(&self) -> bool {
        true
    }

    fn only_standardises(&self) -> bool {
        self.terms.iter().all(|term| !term.detector.uses_validation())
    }

    fn uses_training(&self) -> bool {
        self.terms.iter().any(|term| term.detector.uses_training())
    }

    fn training_rows(&self, labels: &[Family], families: usize, seed: Seed) -> Option<Vec<usize>> {
        (labels.len() > self.max_rows).then(|| thinned(labels, families, self.max_rows, seed))
    }

    fn can_be_saved(&self) -> bool {
        self.terms.iter().all(|term| term.detector.can_be_saved())
    }

    fn fit(&self, known: Known) -> Result<Box<dyn AnyScorer>> {
        let Observed { outputs, labels } = known.train;
        let fewer = self
            .training_rows(labels, outputs.families(), known.seed)
            .map(|rows| (outputs.select(&rows), rows.iter().map(|&row| labels[row]).collect::<Vec<_>>()));
        let train = fewer.as_ref().map_or(known.train, |(outputs, labels)| Observed { outputs, labels });
        let fit = |(index, term): (usize, &Term)| {
            let tuning = term.detector.uses_validation().then(|| term.observed(known.tuning()?)).transpose()?;
            let seed = known.seed.with(folder(index));
            let scorer = term.detector.fit(Known { train: term.observed(train)?, tuning, seed, ..known })?;
            Ok(term.fitted(index, scorer, Line { mean: 0.0, factor: term.weight }))
        };
        let present = |(_, term): &(usize, &Term)| !outputs_of(term.member, outputs).is_ok_and(Outputs::is_absent);
        let mut fitted = Fitted(self.terms.iter().enumerate().filter(present).map(fit).collect::<Result<_>>()?);
        if let Some(tuning) = known.tuning {
            fitted.standardise(fitted.parts(tuning.outputs)?.view());
        }
        Ok(Box::new(fitted))
    }

    fn load(&self, archive: &Archive) -> Result<Box<dyn AnyScorer>> {
        let load = |(index, term): (usize, &Term)| {
            let scorer = term.detector.load(&archive.folder(&folder(index)))?;
            Ok(term.fitted(index, scorer, archive.get(&folder(index))?))
        };
        // Only the parts of a member can have been left out.
        let present =
            |(index, term): &(usize, &Term)| term.member.is_none() || archive.get::<Line>(&folder(*index)).is_ok();
        Ok(Box::new(Fitted(self.terms.iter().enumerate().filter(present).map(load).collect::<Result<_>>()?)))
    }
}

/// A part adds `(score - mean) · factor`.
#[derive(Serialize, Deserialize)]
struct Line {
    mean: f64,
    factor: f64,
}

impl Line {
    /// For scores with this mean and variance. A part that gives all rows one score keeps its own scale, also where
    /// f32 rounding makes that score waver.
    fn new(mean: f64, variance: f64, weight: f64) -> Self {
        let deviation = Some(variance.sqrt()).filter(|&it| it > 1e-6 * mean.abs()).unwrap_or(1.0);
        Self { mean, factor: weight / deviation }
    }

    fn at(&self, score: f64) -> f64 {
        (score - self.mean) * self.factor
    }
}

struct FittedTerm {
    /// Its place among the parts. Those of an optional member that was not trained are left out.
    index: usize,
    term: Term,
    scorer: Box<dyn AnyScorer>,
    line: Line,
}

struct Fitted(Vec<FittedTerm>);

impl AnyScorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        Ok((self as &dyn AnyScorer).total(self.parts(outputs)?.view()))
    }

    fn parts(&self, outputs: &Outputs) -> Result<Array2<f64>> {
        let mut parts = Array2::zeros((outputs.rows(), self.0.len()));
        for (FittedTerm { term, scorer, .. }, mut column) in self.0.iter().zip(parts.columns_mut()) {
            column.assign(&ArrayView1::from(&scorer.checked_novelty(outputs_of(term.member, outputs)?)?));
        }
        Ok(parts)
    }

    fn part_names(&self) -> Vec<String> {
        self.0.iter().map(|fitted| fitted.term.name.clone()).collect()
    }

    fn added(&self, parts: ArrayView1<f64>) -> Vec<f64> {
        self.0.iter().zip(parts).map(|(term, &score)| term.line.at(score)).collect()
    }

    fn standardise(&mut self, held_out: ArrayView2<f64>) -> Vec<f64> {
        let mut sums = vec![0.0; held_out.nrows()];
        for (fitted, scores) in self.0.iter_mut().zip(held_out.axis_iter(Axis(1))) {
            // Each row is scored by the moments of the rows before it and after it. Taking its share out of the
            // moments of all would leave rounding errors where it alone differs.
            let before: Vec<Moments> = Moments::running(scores.iter()).collect();
            let after: Vec<Moments> = Moments::running(scores.iter().rev()).collect();
            let Term { weight, standardise, .. } = fitted.term;
            let line = |it: Moments| match standardise {
                true => Line::new(it.mean, it.squares / it.count.max(1.0), weight),
                false => Line { mean: 0.0, factor: weight },
            };
            for (row, sum) in sums.iter_mut().enumerate() {
                *sum += line(before[row].and(after[scores.len() - 1 - row])).at(scores[row]);
            }
            fitted.line = line(before[scores.len()]);
        }
        sums
    }

    fn save(&self) -> Result<Archive> {
        self.0.iter().try_fold(Archive::default(), |archive, term| {
            archive.with_folder(&folder(term.index), term.scorer.save()?).with(&folder(term.index), &term.line)
        })
    }
}

/// Of some scores: their number, their mean, and the sum of their squared distances from it.
#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    /// Those of no score, of the first, of the first two, and so on.
    fn running<'a>(scores: impl Iterator<Item = &'a f64>) -> impl Iterator<Item = Self> {
        std::iter::once(Self::default()).chain(scores.scan(Self::default(), |all, &mean| {
            *all = all.and(Self { count: 1.0, mean, squares: 0.0 });
            Some(*all)
        }))
    }

    /// Those of both sets of scores (Chan, Golub and LeVeque 1979).
    fn and(self, other: Self) -> Self {
        let (count, gap) = (self.count + other.count, other.mean - self.mean);
        let share = other.count / count.max(1.0);
        let squares = self.squares + other.squares + gap * gap * self.count * share;
        Self { count, mean: self.mean + gap * share, squares }
    }
}
