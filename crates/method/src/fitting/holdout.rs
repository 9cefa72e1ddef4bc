//! Which known rows are trained on, tuned on and held out. Twins and groups are never parted.

use std::collections::{BTreeSet, HashSet};

use kinless_core::{Classifier, Links, Seed};

use crate::KnownRows;

/// A fold is about as large as a draw's validation rows are beside its training rows.
const FOLDS: u64 = 8;
/// Without validation rows, one in this many is set aside for a method that tunes something.
const TUNING: u64 = 10;

/// The known rows, parted into the sets that stay together: twins, groups, and whatever those link.
pub(super) struct Units<'a> {
    known: &'a KnownRows,
    hashes: Vec<u128>,
    /// A random number for each row, which its unit shares. It depends on no label and on no other unit.
    lots: Vec<u64>,
}

/// Some rows, and those to train on while they are held out.
pub(super) struct Fold {
    pub(super) train: Vec<usize>,
    pub(super) held: Vec<usize>,
}

/// What the rows do for the model that is kept.
pub(super) struct Roles {
    pub(super) train: Vec<usize>,
    pub(super) validation: Vec<usize>,
    /// Held-out rows that may be fitted on.
    pub(super) tuning: Vec<usize>,
    /// The validation rows that are not among them.
    pub(super) untouched: Vec<usize>,
}

impl<'a> Units<'a> {
    pub(super) fn new(known: &'a KnownRows, classifier: &dyn Classifier, seed: Seed) -> Self {
        let (inputs, mut links) = (&known.samples.inputs, Links::new(known.len()));
        let hashes = inputs.fingerprints();
        for keys in classifier.twin_keys(inputs).iter().chain([&hashes]) {
            links.join_equal(keys.iter().enumerate());
        }
        links.join_equal(known.groups.iter().enumerate().filter_map(|(row, group)| Some((row, group.as_ref()?))));
        let lots = links.firsts().into_iter().map(|first| seed.with(hashes[first]).0).collect();
        Self { known, hashes, lots }
    }

    /// How many of `rows` are left without their copies.
    pub(super) fn distinct<'r>(&self, rows: impl IntoIterator<Item = &'r usize>) -> usize {
        rows.into_iter().map(|&row| self.hashes[row]).collect::<HashSet<_>>().len()
    }

    /// `tuned` says that something is fitted on held-out rows.
    pub(super) fn roles(&self, tuned: bool) -> Roles {
        let all = Vec::from_iter(0..self.known.len());
        let Some(count) = self.known.validation else {
            let Fold { train, held } = self.hold_out(&all, |lot| tuned && (lot / FOLDS).is_multiple_of(TUNING));
            return Roles { train, validation: Vec::new(), tuning: held, untouched: Vec::new() };
        };
        let (train, validation) = all.split_at(all.len() - count);
        let (tuning, untouched) = if tuned { self.halves(validation) } else { (Vec::new(), validation.into()) };
        Roles { train: train.into(), validation: validation.into(), tuning, untouched }
    }

    /// Two parts of `rows`, with each family shared evenly.
    fn halves(&self, rows: &[usize]) -> (Vec<usize>, Vec<usize>) {
        let ordered: BTreeSet<_> = rows.iter().map(|&row| (self.known.labels[row], self.lots[row])).collect();
        let mut seen = HashSet::new();
        let units = ordered.into_iter().map(|(_, lot)| lot).filter(|&lot| seen.insert(lot));
        let first: HashSet<u64> = units.skip(1).step_by(2).collect();
        rows.iter().partition(|&&row| first.contains(&self.lots[row]))
    }

    /// The folds of the training rows that hold any.
    ///
    /// A model of fewer rows finds known samples more novel, and its threshold accepts too many. So the half of the
    /// validation rows that is never tuned on makes up for some of what a fold takes away.
    pub(super) fn folds(&self, roles: &Roles) -> Vec<Fold> {
        let spare = self.halves(&roles.validation).1;
        let fold = |index: u64| {
            let Fold { mut train, held } = self.hold_out(&roles.train, |lot| lot % FOLDS == index);
            train.extend(spare.iter().filter(|&&row| self.lots[row] % FOLDS != index).take(held.len()));
            Fold { train, held }
        };
        (0..FOLDS).map(fold).filter(|fold| !fold.held.is_empty()).collect()
    }

    /// Holds out the units that `picks`, but never all of a family: its rows would not be those of a known one.
    pub(super) fn hold_out(&self, rows: &[usize], picks: impl Fn(u64) -> bool) -> Fold {
        let (labels, lots) = (&self.known.labels, &self.lots);
        let mut trained = vec![false; self.known.families.len()];
        rows.iter().filter(|&&row| !picks(lots[row])).for_each(|&row| trained[labels[row] as usize] = true);
        let spared: HashSet<u64> =
            rows.iter().filter(|&&row| !trained[labels[row] as usize]).map(|&row| lots[row]).collect();
        let (held, train) = rows.iter().partition(|&&row| picks(lots[row]) && !spared.contains(&lots[row]));
        Fold { train, held }
    }
}

#[cfg(test)]
mod tests {
    use kinless_core::{Part, Registry};
    use ndarray::Array2;
    use rand::RngExt;

    use super::*;

    #[test]
    fn no_copy_or_group_is_parted_and_no_family_is_held_out_whole() {
        let forest: Part<dyn Classifier> =
            kinless_trees::register(Registry::default()).build(&mut "forest".into()).unwrap();
        for seed in (0..30).map(Seed) {
            let mut rng = seed.rng();
            let values = Array2::from_shape_simple_fn((120, 1), || f32::from(rng.random_range(0..200u8)));
            let labels: Vec<String> = (0..120).map(|row| (row / 3).min(20).to_string()).collect();
            let groups: Vec<_> = (0..120).map(|row| (row % 4 == 0).then(|| (row % 40).to_string())).collect();
            let mut known = KnownRows::new(values.clone(), &labels).unwrap().with_groups(groups.clone()).unwrap();
            known.validation = Some(50);
            let linked =
                |a: usize, b: usize| values[[a, 0]] == values[[b, 0]] || groups[a].is_some() && groups[a] == groups[b];
            let apart = |one: &[usize], other: &[usize]| one.iter().all(|&a| other.iter().all(|&b| !linked(a, b)));

            let units = Units::new(&known, &*forest, seed);
            let roles = units.roles(true);
            let Roles { tuning, untouched, .. } = &roles;
            assert!(apart(tuning, untouched) && tuning.len() > 10 && untouched.len() > 10);
            let folds = units.folds(&roles);
            assert!(folds.len() > 3);
            for fold in folds {
                assert!(apart(&fold.train, &fold.held));
                assert_eq!(fold.train.iter().map(|&row| &labels[row]).collect::<HashSet<_>>().len(), 21);
            }
        }
    }
}
