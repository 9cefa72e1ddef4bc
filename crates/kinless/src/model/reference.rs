//! What a model keeps of its training rows, to show a sample's nearest known ones and to explain a rejection.

use kinless_core::{Family, Inputs, Outputs, Result, Seed};
use kinless_detect::{Metric, Neighbours};
use kinless_encode::{Encoder, Encoding};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::embedding;
use super::profiles::Profiles;
use crate::pipeline::KnownRows;

/// A larger training set is thinned to about this many rows, evenly per family, to keep models small and quick.
const MAX_ROWS: usize = 20_000;

#[derive(Serialize, Deserialize)]
pub(super) struct Reference {
    pub(super) ids: Vec<String>,
    pub(super) labels: Vec<Family>,
    /// In the classifier's embedding, or else in the scaled features.
    pub(super) rows: Neighbours,
    pub(super) profiles: Profiles,
    encoder: Encoder,
}

/// Where some samples stand.
pub(super) struct Places {
    /// In the space of [`Reference::rows`].
    pub(super) points: Array2<f32>,
    /// In the space of [`Reference::profiles`].
    pub(super) scaled: Array2<f32>,
}

impl Reference {
    pub(super) const METRIC: Metric = Metric::Normalised;

    /// `ids` and `outputs` are those of the training rows.
    pub(super) fn fit(known: &KnownRows, ids: &[&str], outputs: &Outputs) -> Result<Self> {
        let all = &known.train.labels;
        let mut members: Vec<Vec<usize>> = vec![Vec::new(); known.families.len()];
        (0..all.len()).for_each(|row| members[all[row] as usize].push(row));
        let share = |quota: usize| members.iter().map(|rows| rows.len().min(quota)).sum::<usize>();
        let quota = (1..=MAX_ROWS).collect::<Vec<_>>().partition_point(|&quota| share(quota) <= MAX_ROWS).max(1);
        let mut kept = Vec::new();
        for mut rows in members {
            rows.sort_by_cached_key(|&row| Seed(0).with(ids[row]).0);
            kept.extend(rows.into_iter().take(quota));
        }

        let labels: Vec<Family> = kept.iter().map(|&row| all[row]).collect();
        let (encoder, scaled) = Encoding::default().fit(&known.train.inputs.select(&kept))?;
        let points = embedding(outputs).map(|all| all.select(ndarray::Axis(0), &kept));
        Ok(Self {
            ids: kept.iter().map(|&row| ids[row].into()).collect(),
            rows: Neighbours::new(points.as_ref().unwrap_or(&scaled).view(), Self::METRIC),
            profiles: Profiles::fit(
                scaled.view(),
                &labels,
                known.families.len(),
                known.train.inputs.features(),
                &encoder,
            ),
            labels,
            encoder,
        })
    }

    pub(super) fn places(&self, inputs: &Inputs, outputs: &Outputs) -> Result<Places> {
        let scaled = self.encoder.encode(inputs)?;
        Ok(Places { points: embedding(outputs).unwrap_or(scaled.view()).to_owned(), scaled })
    }
}
