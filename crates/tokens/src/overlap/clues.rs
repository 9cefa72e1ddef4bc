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
/// The most tokens of one sort, such as `rich`, that a sample is said to lack. They come and go together.
const MOST_OF_A_SORT: usize = 2;
/// A longer word is mostly several that have run together.
const LONGEST_PLAIN: usize = 24;

/// Orders tokens that weigh the same: first the plain ones, with the most small letters, which chance seldom makes.
fn legibility(token: &str) -> Reverse<(bool, usize)> {
    let name = token.split_once(' ').map_or(token, |(_, name)| name);
    let is_plain = name.len() <= LONGEST_PLAIN && !name.bytes().any(|byte| byte.is_ascii_digit());
    Reverse((is_plain, name.bytes().filter(u8::is_ascii_lowercase).count()))
}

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
    for marks in &mut marks {
        marks.sort_by_cached_key(|&number| legibility(index.token(number as usize)));
        marks.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    }
    marks
}

/// The tokens that tie a sample to a family. Each is the strongest that it shares with the family's nearest row, were the
/// ones before it gone. A token is strong if it is heavy, and many of the family hold it.
pub(super) fn shared(
    index: &Index,
    weights: &Weights,
    family: Family,
    mut comparison: Comparison,
    most: usize,
) -> Vec<Clue> {
    let strength = |number| (weights.of(number) * (index.spread(number, family).0.some as f32).ln_1p(), number);
    let mut left: Vec<_> = comparison.familiar.iter().copied().map(strength).collect();
    left.sort_by(|a, b| b.0.total_cmp(&a.0));
    let rows = index.rows_of(family);
    let cite = || {
        let nearest = (rows.start + argmax(ArrayView1::from(&comparison.similarities[rows.clone()]))) as u32;
        let mut held =
            (0..left.len()).filter(|&at| index.rows_with(left[at].1).binary_search(&nearest).is_ok()).peekable();
        let strongest = left[*held.peek()?].0;
        let tied = held.take_while(|&at| left[at].0 == strongest);
        let chosen = tied.min_by_key(|&at| legibility(index.token(left[at].1)))?;
        let (_, number) = left.remove(chosen);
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
    let mut sorts = HashMap::<&str, usize>::default();
    let has_room = |&number: &usize| {
        let count = |(sort, _)| *sorts.entry(sort).and_modify(|count| *count += 1).or_insert(1);
        index.token(number).split_once(' ').map_or(0, count) <= MOST_OF_A_SORT
    };
    let clue = |number| Clue::Lacks { token: index.token(number).into(), in_family: index.spread(number, family).0 };
    lacking.filter(has_room).take(most).map(clue).collect()
}

/// The tokens that no training row holds. They all weigh the same, so the first are those that recur within the others,
/// as a program's own name does, and then the most legible.
pub(super) fn new(index: &Index, set: &TokenSet, most: usize) -> Vec<Clue> {
    let mut new: Vec<&str> = set.iter().filter(|token| index.number(token).is_none()).collect();
    let mut recurrences = HashMap::<&str, usize>::default();
    let pieces = new.iter().flat_map(|token| token.split(|letter: char| !letter.is_alphabetic()));
    pieces.for_each(|piece| *recurrences.entry(piece).or_default() += 1);
    new.sort_by_cached_key(|token| {
        let recurrences = recurrences.get(token).filter(|&&count| count > 1).copied();
        (Reverse(recurrences), legibility(token))
    });
    new.into_iter().take(most).map(|token| Clue::New { token: token.into() }).collect()
}
