//! From one sample's votes to its logits.
//!
//! The group with the most weight wins, then the family with the most weight in it; a flat vote has one group.
//! A tie goes to the strongest voter, and among equals to the first listed.
//!
//! The logits are log shares. A group's best family stands for the whole group's weight and the others keep their
//! ratio to it, so the winner is on top and the runner-up is its closest rival at either level. An abstention's weight
//! is spread over all families, which narrows the margin.

use kinless_core::{Family, log_share};
use ndarray::Array1;
use serde::{Deserialize, Serialize};

/// Sums of weights that are closer than this are a tie.
const ROUNDING: f64 = 1e-12;

#[derive(Serialize, Deserialize)]
pub(super) struct Count {
    /// By member; they sum to 1.
    weights: Vec<f64>,
    /// By family: the first family of its group.
    groups: Vec<usize>,
}

impl Count {
    /// `groups` names each family's group. Where no member has any weight, all have the same.
    pub(super) fn new(weights: Vec<f64>, groups: &[String]) -> Self {
        let (total, equal) = (weights.iter().sum::<f64>(), 1.0 / weights.len() as f64);
        let mut firsts = std::collections::HashMap::new();
        Self {
            weights: weights.iter().map(|weight| if total > 0.0 { weight / total } else { equal }).collect(),
            groups: groups.iter().enumerate().map(|(family, group)| *firsts.entry(group).or_insert(family)).collect(),
        }
    }

    /// Whether it can count so many members' votes on so many families.
    pub(super) fn fits(&self, members: usize, families: usize) -> bool {
        (self.weights.len(), self.groups.len()) == (members, families)
            && self.weights.iter().all(|&weight| weight >= 0.0)
            && self.weights.iter().sum::<f64>() <= 1.0 + ROUNDING
            && self.groups.iter().all(|&group| group < families)
    }

    /// `answers` are by member. If all abstain, so does the vote.
    pub(super) fn tally(&self, answers: &[Option<Family>]) -> Array1<f32> {
        let families = self.groups.len();
        let (mut by_family, mut by_group, mut abstained) = (vec![0.0; families], vec![0.0; families], 0.0);
        let mut votes = Vec::new();
        for (answer, &weight) in answers.iter().zip(&self.weights) {
            let Some(family) = answer.map(|family| family as usize) else {
                abstained += weight;
                continue;
            };
            by_family[family] += weight;
            by_group[self.groups[family]] += weight;
            votes.push((family, weight));
        }
        let mut best_in_group = vec![f64::MIN_POSITIVE; families];
        for (&group, &weight) in self.groups.iter().zip(&by_family) {
            best_in_group[group] = best_in_group[group].max(weight);
        }
        let standing = |(&group, weight): (&usize, &f64)| weight / best_in_group[group] * by_group[group];
        let standings = Array1::from_iter(self.groups.iter().zip(&by_family).map(standing));
        let total = standings.sum().max(f64::MIN_POSITIVE);
        let mut logits = standings.mapv(|it| log_share(it / total * (1.0 - abstained) + abstained / families as f64));

        if let Some(leader) = strongest(votes.iter().copied(), |family| by_group[self.groups[family]]) {
            let in_group = votes.iter().copied().filter(|&(family, _)| self.groups[family] == self.groups[leader]);
            let winner = strongest(in_group, |family| by_family[family]).unwrap_or(leader);
            let rivals = (0..families).filter(|&family| family != winner).map(|family| logits[family]);
            logits[winner] = logits[winner].max(rivals.fold(f32::MIN, f32::max).next_up());
        }
        logits
    }
}

/// Of `(family, weight)` votes, the family with the most `support`, then the strongest voter's, then the first's.
fn strongest(votes: impl Iterator<Item = (usize, f64)> + Clone, support: impl Fn(usize) -> f64) -> Option<usize> {
    let most = votes.clone().map(|(family, _)| support(family)).fold(0.0, f64::max);
    let tied = votes.filter(|&(family, _)| support(family) >= most - ROUNDING);
    tied.reduce(|best, next| if next.1 > best.1 + ROUNDING { next } else { best }).map(|(family, _)| family)
}
