//! Samples that are held back until all are in, to be judged as a whole and sorted into candidate families.

use std::sync::Arc;

use kinless_core::{Calibration, Clue, Context, Error, Matrix, Result, Seed, Threshold, ThresholdRule, Verdict};
use kinless_detect::Acceptance;
use kinless_inbox::{Learned, Promise, Scored, Together, Way};
use ndarray::Array2;

use super::candidate::{self, Candidate, Traits};
use super::{Alone, Finding, JudgeOptions, Recogniser};
use crate::Samples;
use crate::samples::pick;

/// What to do with an inbox as a whole. The default is nothing.
#[derive(Debug, Clone, Copy, Default)]
pub struct InboxOptions {
    /// Judge each sample in view of the others.
    pub together: Option<Way>,
    /// Reject so few that at most this share of the rejected are of known families, on average.
    pub fdr: Option<f64>,
    /// Sort the rejected samples into candidate new families.
    pub group: bool,
}

/// Samples that arrived together. Its memory grows with them.
#[derive(Clone)]
pub struct Inbox<'a> {
    recogniser: &'a Recogniser,
    judging: JudgeOptions,
    options: InboxOptions,
    threshold: Threshold,
    findings: Vec<Finding>,
    /// Each sample's scaled features, if it is judged together.
    scaled: Vec<Arc<[f32]>>,
    /// Each sample's, if they are grouped.
    traits: Vec<Arc<Traits>>,
}

/// What a model says about an inbox.
#[derive(Debug, Clone, PartialEq)]
pub struct InboxFindings {
    /// One for each sample, in order.
    pub findings: Vec<Finding>,
    /// The largest first. [`Finding::candidate`] counts them from 1.
    pub candidates: Vec<Candidate>,
    /// Whether the samples were judged together. Where that cannot help, each keeps its own novelty.
    pub together: bool,
}

impl Recogniser {
    /// An empty inbox. Refuses what this model cannot do.
    pub fn inbox(&self, judging: &JudgeOptions, options: InboxOptions) -> Result<Inbox<'_>> {
        let refusal = match options {
            InboxOptions { group: true, .. } if !self.reference.can_group() => {
                "has neither an embedding nor features, so it cannot group samples"
            }
            InboxOptions { together: Some(_), .. } if self.reference.backdrop.is_none() => {
                "keeps no features of held-out rows, so it cannot judge samples together"
            }
            InboxOptions { fdr: Some(_), .. } if self.manifest.expectation.is_none() => {
                "keeps no scores of held-out rows, so it cannot bound false discoveries"
            }
            InboxOptions { fdr: Some(_), .. } if judging.accept.is_some() => {
                "keeps one promise at a time: `accept` or `fdr`"
            }
            _ => "",
        };
        if !refusal.is_empty() {
            return Err(Error::settings(format!("this model {refusal}")));
        }
        options.fdr.map(|rate| Promise::FalseDiscoveries(rate).check()).transpose()?;
        let (threshold, judging) = (self.threshold(judging.accept)?, judging.clone());
        Ok(Inbox { recogniser: self, judging, options, threshold, findings: vec![], scaled: vec![], traits: vec![] })
    }
}

impl Inbox<'_> {
    /// Judges each of `samples` by itself, and keeps it.
    pub fn add(&mut self, samples: &Samples) -> Result<()> {
        let recogniser = self.recogniser;
        recogniser.in_blocks(samples, |samples, outputs| {
            let (findings, places) = recogniser.findings(samples, outputs, &self.threshold, &self.judging)?;
            if let (Some(_), Some(scaled)) = (self.options.together, &places.scaled) {
                self.scaled.extend(scaled.rows().into_iter().map(|row| row.iter().copied().collect()));
            }
            if self.options.group {
                self.traits.extend(Traits::of(recogniser, samples, &findings, &places)?.into_iter().map(Arc::new));
            }
            self.findings.extend(findings);
            Ok(())
        })
    }

    /// The inbox of only these samples, to be judged in this way.
    pub fn select(&self, rows: &[usize], way: Way) -> Self {
        Self {
            options: InboxOptions { together: self.options.together.and(Some(way)), ..self.options },
            findings: pick(&self.findings, rows),
            scaled: if self.scaled.is_empty() { Vec::new() } else { pick(&self.scaled, rows) },
            traits: if self.traits.is_empty() { Vec::new() } else { pick(&self.traits, rows) },
            recogniser: self.recogniser,
            judging: self.judging.clone(),
            threshold: self.threshold.clone(),
        }
    }

    /// Looks at the samples as a whole.
    pub fn finish(mut self, seed: Seed, context: &dyn Context) -> Result<InboxFindings> {
        // A sample that the model was trained on has its label, and is no sign of anything.
        let open: Vec<usize> = (0..self.findings.len()).filter(|&row| !self.findings[row].trained_on).collect();
        if self.options.together.is_some() || self.options.fdr.is_some() {
            self.findings.iter_mut().for_each(|it| it.alone = Some(Alone { novelty: it.novelty, verdict: it.verdict }));
        }
        let together = self.together(&open, seed, context)?;
        if let Some(together) = &together {
            self.rescore(&open, together)?;
        }
        let accept = self.recogniser.promise(self.judging.accept).filter(|_| together.is_some());
        if let Some(promise) = self.options.fdr.map(Promise::FalseDiscoveries).or(accept.map(Promise::Accept)) {
            self.decide(&open, promise)?;
        }
        let candidates = match self.options.group {
            true => candidate::sort(self.recogniser, &mut self.findings, &self.traits, seed, context)?,
            false => Vec::new(),
        };
        Ok(InboxFindings { findings: self.findings, candidates, together: together.is_some() })
    }

    /// `None` also where the model keeps too few held-out rows for any of `rows` to be rejected.
    fn together(&self, rows: &[usize], seed: Seed, context: &dyn Context) -> Result<Option<Together>> {
        let reference = &self.recogniser.reference;
        let needed = self.recogniser.promise(self.judging.accept).map_or(1, Acceptance::rows_needed);
        let backdrop = reference.backdrop.as_ref().filter(|it| it.novelty.len() >= needed && !rows.is_empty());
        let (Some(way), Some(backdrop)) = (self.options.together, backdrop) else { return Ok(None) };
        let Some((learned, labels)) = reference.learned() else { return Ok(None) };
        let novelty: Vec<f64> = rows.iter().map(|&row| self.findings[row].novelty).collect();
        kinless_inbox::judge(
            Learned { rows: &learned, labels: &labels },
            Scored { rows: &backdrop.held.values().into(), novelty: &backdrop.novelty },
            Scored { rows: &stacked(rows.iter().map(|&row| &*self.scaled[row]))?, novelty: &novelty },
            way,
            seed,
            context,
        )
    }

    fn rescore(&mut self, rows: &[usize], Together { calibration, novelty, p_values }: &Together) -> Result<()> {
        let accept = self.recogniser.promise(self.judging.accept).unwrap_or(Acceptance::default().accept);
        let held = Calibration { families: 0, novelty: calibration, predicted: &[], labels: &[] };
        let threshold = Acceptance { accept, per_family: false }.calibrate(&[], held)?.global;
        let least = novelty.iter().copied().fold(threshold, f64::min);
        self.findings.iter_mut().for_each(|finding| (finding.novelty, finding.threshold) = (least, threshold));
        for (at, &row) in rows.iter().enumerate() {
            let finding = &mut self.findings[row];
            finding.novelty = novelty[at];
            finding.p_value =
                Some(if is_barred(finding) { 1.0 / (1 + calibration.len()) as f64 } else { p_values[at] });
        }
        Ok(())
    }

    fn decide(&mut self, rows: &[usize], promise: Promise) -> Result<()> {
        let p_values: Vec<f64> = rows.iter().map(|&row| self.findings[row].p_value.unwrap_or(1.0)).collect();
        for (&row, verdict) in rows.iter().zip(kinless_inbox::verdicts(&p_values, promise)?) {
            let finding = &mut self.findings[row];
            if finding.verdict != verdict && !is_barred(finding) {
                finding.verdict = verdict;
                finding.evidence.insert(0, Clue::Together(verdict));
            }
        }
        if let Promise::FalseDiscoveries(_) = promise {
            let accepted = rows.iter().map(|&row| &self.findings[row]).filter(|it| it.verdict == Verdict::Known);
            let highest = accepted.map(|it| it.novelty).reduce(f64::max);
            self.findings.iter_mut().for_each(|it| it.threshold = highest.unwrap_or(it.threshold));
        }
        Ok(())
    }
}

/// Whether it is of a sort that is never accepted.
fn is_barred(finding: &Finding) -> bool {
    matches!(finding.evidence.first(), Some(Clue::NotAProgram | Clue::OutOfRange))
}

/// Rows of one length.
pub(super) fn stacked<'a>(rows: impl Iterator<Item = &'a [f32]>) -> Result<Matrix> {
    let rows: Vec<&[f32]> = rows.collect();
    let shape = (rows.len(), rows.first().map_or(0, |row| row.len()));
    Ok(Array2::from_shape_vec(shape, rows.concat()).map_err(Error::failed)?.into())
}
