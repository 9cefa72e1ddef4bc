//! The tokens that decided a sample's similarity to a family.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use kinless_core::{Clue, Family, TokenSet, argmax};
use ndarray::ArrayView1;

use super::{
    index::Index,
    search::{Comparison, Weights},
};

/// A family has a token throughout if this share of its rows hold it.
const THROUGHOUT: f64 = 0.9;

/// For each family, the tokens that it has throughout, the heaviest first.
pub(super) fn marks(index: &Index, weights: &Weights) -> Vec<Vec<u32>> {
    let sizes: Vec<usize> = (0..index.families()).map(|family| index.rows_of(family as Family).len()).collect();
    let mut marks = vec![Vec::new(); sizes.len()];
    for number in 0..index.vocabulary() {
        let throughout = |&(family, rows): &(Family, usize)| rows as f64 >= THROUGHOUT * sizes[family as usize] as f64;
        index
            .families_with(number)
            .filter(throughout)
            .for_each(|(family, _)| marks[family as usize].push(number as u32));
    }
    let weight = |&number: &u32| weights.of(number as usize);
    marks.iter_mut().for_each(|marks| marks.sort_by(|a, b| weight(b).total_cmp(&weight(a))));
    marks
}

/// The tokens that tie `set` to a family. Each is the strongest that it shares with the family's nearest row, were the
/// ones before it gone. A token is strong if it is heavy, and many of the family hold it.
pub(super) fn shared(
    index: &Index,
    weights: &Weights,
    set: &TokenSet,
    family: Family,
    mut comparison: Comparison,
    most: usize,
) -> Vec<Clue> {
    let strength = |number| (weights.of(number) * (index.spread(number, family).0.some as f32).ln_1p(), number);
    let mut left: Vec<_> = set.iter().filter_map(|token| index.number(token)).map(strength).collect();
    left.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rows = index.rows_of(family);
    let cite = || {
        let nearest = (rows.start + argmax(ArrayView1::from(&comparison.similarities[rows.clone()]))) as u32;
        let (_, number) =
            left.remove(left.iter().position(|it| index.rows_with(it.1).binary_search(&nearest).is_ok())?);
        weights.discount(index, number, &mut comparison);
        let (in_family, elsewhere) = index.spread(number, family);
        Some(Clue::Shares { token: index.token(number).into(), in_family, elsewhere })
    };
    std::iter::from_fn(cite).take(most).collect()
}

/// Those of a family's `marks` that `set` lacks.
pub(super) fn lacking(index: &Index, marks: &[u32], set: &TokenSet, family: Family, most: usize) -> Vec<Clue> {
    let held: HashSet<&str> = set.iter().collect();
    let lacking = marks.iter().map(|&number| number as usize).filter(|&number| !held.contains(index.token(number)));
    let clue = |number| Clue::Lacks { token: index.token(number).into(), in_family: index.spread(number, family).0 };
    lacking.take(most).map(clue).collect()
}

/// The tokens that no training row holds. They all weigh the same, so the first are those that recur within the others,
/// as a program's own name does, and then those with the most small letters, which chance seldom makes.
pub(super) fn new(index: &Index, set: &TokenSet, most: usize) -> Vec<Clue> {
    let mut new: Vec<&str> = set.iter().filter(|token| index.number(token).is_none()).collect();
    let mut recurrences = HashMap::<&str, usize>::default();
    let pieces = new.iter().flat_map(|token| token.split(|letter: char| !letter.is_alphabetic()));
    pieces.for_each(|piece| *recurrences.entry(piece).or_default() += 1);
    new.sort_by_cached_key(|token| {
        let recurrences = recurrences.get(token).filter(|&&count| count > 1).copied();
        Reverse((recurrences, token.chars().filter(char::is_ascii_lowercase).count()))
    });
    new.into_iter().take(most).map(|token| Clue::New { token: token.into() }).collect()
}
