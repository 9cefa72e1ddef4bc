//! Each family's typical features, to say what sets a rejected sample apart from it.

use std::ops::Range;

use kinless_core::{Family, FeatureGroup, FeatureSet};
use kinless_encode::Encoder;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::largest::largest;

/// Added to a family's variance per column, so that a group in which it never varies cannot win by a hair's change.
const VARIANCE_FLOOR: f32 = 0.05;
/// The most groups that an explanation names.
const NAMED: usize = 3;

#[derive(Serialize, Deserialize)]
pub(super) struct Profiles {
    groups: Vec<FeatureGroup>,
    /// `[families, columns]`.
    means: Array2<f32>,
    /// `[families, groups]`: the members' mean squared distance from their mean, per column.
    variances: Array2<f32>,
}

impl Profiles {
    /// `rows` are scaled by `encoder`. Features that come without groups are each a group of their own.
    pub(super) fn fit(
        rows: ArrayView2<f32>,
        labels: &[Family],
        families: usize,
        features: Option<&FeatureSet>,
        encoder: &Encoder,
    ) -> Self {
        let groups =
            features.map(|features| features.groups.clone()).filter(|groups| !groups.is_empty()).unwrap_or_else(|| {
                let names =
                    encoder.ngram_names().or(features.map(|features| features.columns.clone())).unwrap_or_default();
                names.into_iter().enumerate().map(|(at, name)| FeatureGroup { name, columns: at..at + 1 }).collect()
            });
        let mut profiles = Self {
            means: Array2::zeros((families, rows.ncols())),
            variances: Array2::zeros((families, groups.len())),
            groups,
        };
        for family in 0..families {
            let members = rows
                .select(Axis(0), &(0..labels.len()).filter(|&row| labels[row] as usize == family).collect::<Vec<_>>());
            let Some(mean) = members.mean_axis(Axis(0)) else { continue };
            let variance = members.var_axis(Axis(0), 0.0);
            profiles.means.row_mut(family).assign(&mean);
            for (index, group) in profiles.groups.iter().enumerate() {
                profiles.variances[[family, index]] = mean_over(&group.columns, |column| variance[column]);
            }
        }
        profiles
    }

    /// The groups in which `row` is furthest from `family`, each with its distance as a multiple of the family's own spread.
    pub(super) fn differences(&self, row: ArrayView1<f32>, family: Family) -> Vec<(String, f32)> {
        let (mean, variances) = (self.means.row(family as usize), self.variances.row(family as usize));
        let multiples = self.groups.iter().zip(variances).map(|(group, variance)| {
            let distance = mean_over(&group.columns, |column| (row[column] - mean[column]).powi(2));
            (&group.name, (distance / (variance + VARIANCE_FLOOR)).sqrt())
        });
        let notable = largest(multiples, NAMED)
            .into_iter()
            .enumerate()
            .filter(|&(place, (_, multiple))| place == 0 || multiple > 1.0);
        notable.map(|(_, (name, multiple))| (name.clone(), multiple)).collect()
    }
}

fn mean_over(columns: &Range<usize>, value: impl Fn(usize) -> f32) -> f32 {
    columns.clone().map(value).sum::<f32>() / columns.len() as f32
}
