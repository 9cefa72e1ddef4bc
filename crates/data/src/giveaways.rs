//! Columns that give the family away: codes for the label, and row numbers that follow it.
//!
//! They are told by their values, since they go by any name. A feature that is merely very good varies within a
//! family, and is no counter, so it matches neither pattern.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

/// So many rows must bear a pattern out, beyond those that would fit it whatever they held.
const EVIDENCE: usize = 8;

const CODE: &str = "it has one value for each family, as a code for the label has";
const FLAG: &str = "it is one of some flags that together spell out the label";
const COUNTER: &str = "it numbers the rows, and their order follows the families";

/// For each of `width` columns, why it must not be trained on, if so. `families` numbers each row's, from 0.
pub fn find(values: &[f32], width: usize, families: &[usize]) -> Vec<Option<&'static str>> {
    let mut members = vec![Vec::new(); families.iter().max().map_or(0, |last| last + 1)];
    values.chunks(width).zip(families).for_each(|(row, &family)| members[family].push(row));
    let sizes: Vec<usize> = members.iter().map(Vec::len).collect();
    let usual: Vec<Usual> = members.into_par_iter().filter_map(Usual::of).collect();

    let judge = |column: usize| {
        let counts = is_counter(values[column..].iter().step_by(width).copied(), families, &sizes);
        counts.then_some(COUNTER).or_else(|| is_code(&usual, column).then_some(CODE))
    };
    let mut found: Vec<_> = (0..width).into_par_iter().map(judge).collect();
    flags(&usual, width).into_iter().for_each(|column| _ = found[column].get_or_insert(FLAG));
    found
}

/// What one family's distinct rows hold.
struct Usual {
    rows: usize,
    /// By column, the value of most rows, if there is one.
    values: Vec<f32>,
    /// By column, the rows with another value.
    strays: Vec<u32>,
}

impl Usual {
    /// `None` for a family of one distinct row, in which every column has one value.
    fn of(mut rows: Vec<&[f32]>) -> Option<Self> {
        let mut seen = HashSet::default();
        let mix =
            |hash: u64, value: &f32| (hash.rotate_left(23) ^ u64::from(value.to_bits())).wrapping_mul(0x9e37_79b9);
        rows.retain(|row| seen.insert(row.iter().fold(1, mix)));
        // Boyer and Moore's majority vote, for all columns at once.
        let (mut values, mut leads) = (rows.get(1)?.to_vec(), vec![0_u32; rows[0].len()]);
        for row in &rows {
            for ((usual, lead), &value) in values.iter_mut().zip(&mut leads).zip(*row) {
                *usual = if *lead == 0 { value } else { *usual };
                *lead = if *usual == value { *lead + 1 } else { *lead - 1 };
            }
        }
        let mut strays = vec![0; values.len()];
        for row in &rows {
            strays.iter_mut().zip(&values).zip(*row).for_each(|((sum, usual), it)| *sum += u32::from(usual != it));
        }
        Some(Self { rows: rows.len(), values, strays })
    }

    fn key(&self, column: usize) -> u32 {
        // Adding zero turns -0.0 into 0.0.
        (self.values[column] + 0.0).to_bits()
    }
}

/// Whether the family fixes the column's value, among three or more: the label, or a coarser one such as a type.
/// One row in a hundred may stray, as after some labels were corrected.
fn is_code(usual: &[Usual], column: usize) -> bool {
    let strays: usize = usual.iter().map(|family| family.strays[column] as usize).sum();
    let all: usize = usual.iter().map(|family| family.rows - 1).sum();
    if 100 * strays > all {
        return false;
    }
    let mut by_value = HashMap::<u32, usize>::default();
    usual.iter().for_each(|family| *by_value.entry(family.key(column)).or_default() += family.rows - 1);
    // A sparse feature is 0 throughout most families, so the commonest value proves nothing.
    let evidence = all - by_value.values().max().unwrap_or(&0);
    let widespread = by_value.len() == usual.len() || 10 * evidence >= all;
    by_value.len() >= 3 && evidence >= EVIDENCE.max(100 * strays) && widespread
}

/// The columns of two values that the family fixes, if together they tell all families apart, as a one-hot label
/// does. One such column among many families may well be a real trait.
fn flags(usual: &[Usual], width: usize) -> Vec<usize> {
    let is_flag = |&column: &usize| {
        usual.iter().all(|family| family.strays[column] == 0)
            && usual.iter().map(|family| family.key(column)).collect::<HashSet<_>>().len() == 2
    };
    let columns: Vec<usize> = (0..width).filter(is_flag).collect();
    let spelling = |family: &Usual| columns.iter().map(|&column| family.key(column)).collect::<Vec<_>>();
    let complete = usual.iter().map(spelling).collect::<HashSet<_>>().len() == usual.len();
    let further = || usual.iter().map(|family| family.rows - 1);
    if complete && further().sum::<usize>() - further().max().unwrap_or(0) >= EVIDENCE { columns } else { Vec::new() }
}

/// Whether a column counts the rows, in an order that keeps families together.
fn is_counter(column: impl Iterator<Item = f32> + Clone, families: &[usize], sizes: &[usize]) -> bool {
    let in_order = column.clone().is_sorted_by(|a, b| a < b) || column.clone().is_sorted_by(|a, b| a > b);
    // Tables that were numbered apart and then stacked give a number two or three times.
    let mut times = HashMap::<u32, u8>::default();
    let mut rare = |value: f32| *times.entry(value.to_bits()).and_modify(|it| *it += 1).or_insert(1) <= 3;
    if !in_order && !column.clone().all(|value| value.fract() == 0.0 && rare(value)) {
        return false;
    }
    let mut sorted: Vec<(f32, usize)> = column.zip(families.iter().copied()).collect();
    sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
    let changes = sorted.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let by_chance = families.len() - sizes.iter().map(|size| size * size).sum::<usize>() / families.len();
    if by_chance < EVIDENCE || 2 * changes > by_chance {
        return false;
    }
    // A counter keeps its step when the rows are shuffled or a few are dropped. One that lost most of its rows
    // still rises down the table, a family at a time.
    let gaps = || sorted.windows(2).map(|pair| pair[1].0 - pair[0].0).filter(|&gap| gap > 0.0);
    let step = gaps().fold(f32::INFINITY, f32::min);
    let even = 4 * gaps().filter(|&gap| gap == step).count() >= 3 * gaps().count();
    even || (in_order && changes < 2 * sizes.len())
}
