//! The labels of the training samples, to give back when one of them comes again.

use kinless_core::{Family, Seed, packed};
use ndarray::Array1;
use serde::{Deserialize, Serialize};

use crate::{KnownRows, Samples};

/// One entry for each training sample, in the order of `inputs`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Memory {
    /// A hash of all its views.
    #[serde(with = "packed")]
    inputs: Array1<u128>,
    /// A hash of its id.
    #[serde(with = "packed")]
    ids: Array1<u64>,
    #[serde(with = "packed")]
    labels: Array1<Family>,
}

impl Memory {
    pub(super) fn of(known: &KnownRows) -> Self {
        let mut entries: Vec<_> = keys(&known.samples).zip(&known.labels).collect();
        entries.sort_unstable();
        Self {
            inputs: entries.iter().map(|((inputs, _), _)| *inputs).collect(),
            ids: entries.iter().map(|((_, id), _)| *id).collect(),
            labels: entries.iter().map(|(_, label)| **label).collect(),
        }
    }

    /// The label of each sample that was trained on. Where equal inputs had several labels, the id decides.
    pub(super) fn recall(&self, samples: &Samples) -> Vec<Option<Family>> {
        let Some(all) = self.inputs.as_slice().filter(|all| !all.is_empty()) else { return vec![None; samples.len()] };
        let recall = |(inputs, id): (u128, u64)| {
            let equal = all.partition_point(|&it| it < inputs)..all.partition_point(|&it| it <= inputs);
            let first = self.labels.get(equal.clone().next()?)?;
            let agreed = equal.clone().all(|at| self.labels.get(at) == Some(first)).then_some(first);
            agreed.or_else(|| self.labels.get(equal.clone().find(|&at| self.ids.get(at) == Some(&id))?)).copied()
        };
        keys(samples).map(recall).collect()
    }
}

fn keys(samples: &Samples) -> impl Iterator<Item = (u128, u64)> {
    let views: Vec<_> = samples.inputs.views().iter().map(|view| view.values.fingerprints()).collect();
    let inputs = move |row: usize| views.iter().fold(0, |all: u128, hashes| all.rotate_left(1) ^ hashes[row]);
    samples.ids.iter().enumerate().map(move |(row, id)| (inputs(row), Seed(0).with(id).0))
}
