//! Fusion: detectors fail on different samples, so add their scores on a common scale.
//!
//! `novelty = Σ weight · (score - mean) / deviation`, with each part's mean and standard deviation taken on
//! validation rows. Training rows would not do: a neighbour search finds each of them at distance 0.

use kinless_core::{
    AnyDetector, AnyScorer, Archive, Build, Choice, Classifier, Component, Error, Known, Need, Observed, Outputs, Part,
    Registry, Result, ensure, settings,
};
use ndarray::Array1;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::thinned;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fusion {
    /// Each is a detector, or `{ detector = ..., member = 0, weight = 1 }`, where `member` picks one classifier of an
    /// ensemble, counting from 0.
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
}

impl Default for Fusion {
    fn default() -> Self {
        Self { parts: vec!["max-softmax".into(), "knn".into()], max_rows: 20_000 }
    }
}

impl Component for Fusion {
    const NAME: &str = "fusion";
    const SUMMARY: &str = "The weighted sum of several detectors, each standardised on validation rows";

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

struct Term {
    detector: Part<dyn AnyDetector>,
    member: Option<usize>,
    weight: f64,
}

impl Term {
    /// Afterwards `part` spells out every setting.
    fn build(part: &mut Choice, registry: &Registry) -> Result<Self> {
        let in_full = part.0.as_table().filter(|table| !table.contains_key("kind"));
        let mut term = match in_full {
            Some(table) => settings::read(table.clone())?,
            None => TermSettings { detector: part.clone(), member: None, weight: None },
        };
        let weight = *term.weight.get_or_insert(1.0);
        ensure((0.0..=1e6).contains(&weight), "weight", "from 0 to 1,000,000")?;
        let place = |error: Error| if in_full.is_some() { error.under("detector") } else { error };
        let detector = registry.build(&mut term.detector).map_err(place)?;
        part.0 = settings::write(&term)?.into();
        Ok(Self { detector, member: term.member, weight })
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

    fn can_be_saved(&self) -> bool {
        self.terms.iter().all(|term| term.detector.can_be_saved())
    }

    fn fit(&self, known: Known) -> Result<Box<dyn AnyScorer>> {
        let Observed { outputs, labels } = known.train;
        let fewer = (labels.len() > self.max_rows).then(|| {
            let rows = thinned(labels, outputs.families(), self.max_rows, known.seed);
            (outputs.select(&rows), rows.iter().map(|&row| labels[row]).collect::<Vec<_>>())
        });
        let train = fewer.as_ref().map_or(known.train, |(outputs, labels)| Observed { outputs, labels });
        let fit = |(index, term): (usize, &Term)| {
            let tuning = term.observed(known.tuning()?)?;
            let scorer = term.detector.fit(Known {
                train: term.observed(train)?,
                tuning: term.detector.uses_validation().then_some(tuning),
                seed: known.seed.with(folder(index)),
                ..known
            })?;
            let scores = Array1::from(scorer.checked_novelty(tuning.outputs)?);
            let mean = scores.mean().ok_or_else(|| Error::failed("fusion needs at least one validation row"))?;
            // A part that gives all validation rows one score keeps its own scale.
            let deviation = Some(scores.std(0.0)).filter(|&it| it > 1e-12 * mean.abs()).unwrap_or(1.0);
            Ok(FittedTerm { index, scorer, member: term.member, line: Line { mean, factor: term.weight / deviation } })
        };
        let present = |(_, term): &(usize, &Term)| !outputs_of(term.member, outputs).is_ok_and(Outputs::is_absent);
        Ok(Box::new(Fitted(self.terms.iter().enumerate().filter(present).map(fit).collect::<Result<_>>()?)))
    }

    fn load(&self, archive: &Archive) -> Result<Box<dyn AnyScorer>> {
        let load = |(index, term): (usize, &Term)| {
            let scorer = term.detector.load(&archive.folder(&folder(index)))?;
            Ok(FittedTerm { index, scorer, member: term.member, line: archive.get(&folder(index))? })
        };
        let present = |(index, _): &(usize, &Term)| !archive.folder(&folder(*index)).entries.is_empty();
        Ok(Box::new(Fitted(self.terms.iter().enumerate().filter(present).map(load).collect::<Result<_>>()?)))
    }
}

/// A part adds `(score - mean) · factor`.
#[derive(Serialize, Deserialize)]
struct Line {
    mean: f64,
    factor: f64,
}

struct FittedTerm {
    /// Its place among the parts. Those of an optional member that was not trained are left out.
    index: usize,
    scorer: Box<dyn AnyScorer>,
    member: Option<usize>,
    line: Line,
}

struct Fitted(Vec<FittedTerm>);

impl AnyScorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; outputs.rows()];
        for FittedTerm { scorer, member, line, .. } in &self.0 {
            let scores = scorer.checked_novelty(outputs_of(*member, outputs)?)?;
            sums.iter_mut().zip(scores).for_each(|(sum, score)| *sum += (score - line.mean) * line.factor);
        }
        Ok(sums)
    }

    fn save(&self) -> Result<Archive> {
        self.0.iter().try_fold(Archive::default(), |archive, term| {
            archive.with_folder(&folder(term.index), term.scorer.save()?).with(&folder(term.index), &term.line)
        })
    }
}
