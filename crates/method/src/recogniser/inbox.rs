//! Samples that are held back until all are in, to be looked at as a whole.

use kinless_core::{Error, Result, Threshold, Verdict};
use ndarray::Array2;

use super::{Finding, JudgeOptions, Recogniser, grouping};
use crate::Samples;

/// Samples that arrived together. Its memory grows with them.
pub struct Inbox<'a> {
    recogniser: &'a Recogniser,
    options: JudgeOptions,
    threshold: Threshold,
    findings: Vec<Finding>,
    points: Vec<f32>,
    to_known: Vec<f64>,
}

impl Recogniser {
    /// An empty inbox.
    pub fn inbox(&self, options: &JudgeOptions) -> Result<Inbox<'_>> {
        if self.reference.points().is_none() {
            return Err(Error::settings(
                "this model has neither an embedding nor features, so it cannot group samples",
            ));
        }
        let (options, threshold) = (options.clone(), self.threshold(options.accept)?);
        Ok(Inbox {
            recogniser: self,
            options,
            threshold,
            findings: Vec::new(),
            points: Vec::new(),
            to_known: Vec::new(),
        })
    }
}

impl Inbox<'_> {
    /// Judges each of `samples` by itself, and keeps it.
    pub fn add(&mut self, samples: &Samples) -> Result<()> {
        let Self { recogniser, options, threshold, .. } = self;
        recogniser.in_blocks(samples, |samples, outputs| {
            let (findings, places) = recogniser.findings(samples, outputs, threshold, options)?;
            let (Some(points), Some(known)) = (places.points(), recogniser.reference.points()) else { return Ok(()) };
            for ((finding, point), nearest) in findings.iter().zip(points.rows()).zip(known.nearest(points, 1)?) {
                if finding.verdict == Verdict::Unknown {
                    self.points.extend(point);
                    self.to_known.push(nearest[0].distance);
                }
            }
            self.findings.extend(findings);
            Ok(())
        })
    }

    /// The findings, with the rejected samples grouped into candidate new families.
    pub fn group(mut self) -> Result<Vec<Finding>> {
        if !self.to_known.is_empty() {
            let shape = (self.to_known.len(), self.points.len() / self.to_known.len());
            let points = Array2::from_shape_vec(shape, self.points).map_err(Error::failed)?;
            let rejected = self.findings.iter_mut().filter(|finding| finding.verdict == Verdict::Unknown);
            rejected.zip(grouping::candidates(points.view(), &self.to_known)?).for_each(|(it, own)| it.candidate = own);
        }
        Ok(self.findings)
    }
}
