//! What a model keeps of its training rows, to show a sample's nearest known ones and to explain a rejection.

use kinless_core::{Family, Inputs, Outputs, Result, Seed};
use kinless_detect::{Metric, Neighbour, Neighbours, thinned};
use kinless_encode::{Encoder, Encoding};
use ndarray::{Array2, Axis};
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
    /// In the classifier's embedding, or else in the scaled features. With neither, no sample is near another.
    pub(super) rows: Option<Neighbours>,
    /// Text and whole files have no features to scale or to name.
    features: Option<(Encoder, Profiles)>,
}

/// Where some samples stand.
pub(super) struct Places {
    /// In the space of [`Reference::rows`].
    pub(super) points: Option<Array2<f32>>,
    /// In the space of the [`Profiles`].
    scaled: Option<Array2<f32>>,
}

impl Reference {
    pub(super) const METRIC: Metric = Metric::Normalised;

    /// `ids` and `outputs` are those of the training rows.
    pub(super) fn fit(known: &KnownRows, ids: &[&str], outputs: &Outputs) -> Result<Self> {
        let all = &known.train.labels;
        let kept = thinned(all, known.families.len(), MAX_ROWS, Seed(0));
        let labels: Vec<Family> = kept.iter().map(|&row| all[row]).collect();
        let (inputs, encoding) = (&known.train.inputs, Encoding::default());
        let encoded = Encoding::KINDS.contains(&inputs.kind()).then(|| encoding.fit(&inputs.select(&kept)));
        let (encoder, scaled) = encoded.transpose()?.unzip();
        let profiles = |(encoder, scaled): (Encoder, &Array2<f32>)| {
            let profiles = Profiles::fit(scaled.view(), &labels, known.families.len(), inputs.features(), &encoder);
            (encoder, profiles)
        };
        let embedded = embedding(outputs).map(|all| all.select(Axis(0), &kept));
        Ok(Self {
            ids: kept.iter().map(|&row| ids[row].into()).collect(),
            rows: embedded.as_ref().or(scaled.as_ref()).map(|points| Neighbours::new(points.view(), Self::METRIC)),
            features: encoder.zip(scaled.as_ref()).map(profiles),
            labels,
        })
    }

    pub(super) fn places(&self, inputs: &Inputs, outputs: &Outputs) -> Result<Places> {
        let scaled = self.features.as_ref().map(|(encoder, _)| encoder.encode(inputs)).transpose()?;
        Ok(Places { points: embedding(outputs).map(|it| it.to_owned()).or_else(|| scaled.clone()), scaled })
    }

    /// The `k` nearest training rows of each of `count` samples.
    pub(super) fn nearest(&self, places: &Places, count: usize, k: usize) -> Result<Vec<Vec<Neighbour>>> {
        let both = self.rows.as_ref().zip(places.points.as_ref());
        both.map_or(Ok(vec![Vec::new(); count]), |(rows, points)| rows.nearest(points.view(), k))
    }

    /// What sets `row` apart from `family`; see [`Profiles::differences`].
    pub(super) fn differences(&self, places: &Places, row: usize, family: Family) -> Vec<(String, f32)> {
        let both = self.features.as_ref().zip(places.scaled.as_ref());
        both.map(|((_, profiles), scaled)| profiles.differences(scaled.row(row), family)).unwrap_or_default()
    }
}
