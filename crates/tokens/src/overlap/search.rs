//! The weights of tokens, and a sample's similarity to every training row.

use kinless_core::TokenSet;

use super::index::Index;

/// The power of a training row's weight in the divisor. The sample's own has the rest: a later version of a program
/// keeps most of what it had, and adds more.
const ROW_POWER: f32 = 2.0 / 3.0;

/// The weights of an index's tokens.
pub(super) struct Weights {
    of_token: Vec<f32>,
    /// Of a token that no row holds.
    pub of_new: f32,
    /// For each row, 1 over its part of the divisor.
    row_factors: Vec<f32>,
}

/// How one sample compares with an index.
pub(super) struct Comparison {
    /// With each row, from 0 to 1.
    pub similarities: Vec<f32>,
    /// The numbers of those of its tokens that the index has.
    pub familiar: Vec<usize>,
    /// 1 over the sample's part of the divisor.
    factor: f32,
}

impl Weights {
    pub fn new(index: &Index, sharpness: f32) -> Self {
        let rarity = |rows: usize| 1.0 + ((1 + index.labels().len()) as f32 / (1 + rows) as f32).ln();
        let weight = |number| rarity(index.rows_with(number).len()) / families(index, number).powf(sharpness);
        let of_token: Vec<f32> = (0..index.vocabulary()).map(weight).collect();
        let mut totals = vec![0.0; index.labels().len()];
        for (number, weight) in of_token.iter().enumerate() {
            index.rows_with(number).iter().for_each(|&row| totals[row as usize] += weight);
        }
        Self { of_token, of_new: rarity(0), row_factors: totals.into_iter().map(|it| factor(it, ROW_POWER)).collect() }
    }

    pub fn of(&self, number: usize) -> f32 {
        self.of_token[number]
    }

    pub fn compare(&self, index: &Index, set: &TokenSet) -> Comparison {
        // In a loop of their own, the look-ups wait for memory at the same time.
        let numbers: Vec<Option<usize>> = set.iter().map(|token| index.number(token)).collect();
        let (mut shared, mut total) = (vec![0.0; self.row_factors.len()], 0.0);
        for number in &numbers {
            let (weight, rows) = number.map_or((self.of_new, &[][..]), |it| (self.of(it), index.rows_with(it)));
            rows.iter().for_each(|&row| shared[row as usize] += weight);
            total += weight;
        }
        let own = factor(total, 1.0 - ROW_POWER);
        shared.iter_mut().zip(&self.row_factors).for_each(|(shared, row)| *shared = f32::min(1.0, *shared * row * own));
        Comparison { similarities: shared, familiar: numbers.into_iter().flatten().collect(), factor: own }
    }

    /// Takes what one of the sample's tokens added out of its similarities.
    pub fn discount(&self, index: &Index, number: usize, comparison: &mut Comparison) {
        for &row in index.rows_with(number) {
            comparison.similarities[row as usize] -=
                self.of(number) * self.row_factors[row as usize] * comparison.factor;
        }
    }
}

/// The number of families that hold a token. One in which a single row does may owe that to a wrong label, so it
/// counts as 1 over the most rows that any family has with the token.
fn families(index: &Index, number: usize) -> f32 {
    let (mut whole, mut single, mut most) = (0, 0, 1);
    for (_, rows) in index.families_with(number) {
        *if rows == 1 { &mut single } else { &mut whole } += 1;
        most = rows.max(most);
    }
    (whole as f32 + single as f32 / most as f32).max(1.0)
}

/// An empty set is like nothing.
fn factor(total: f32, power: f32) -> f32 {
    if total > 0.0 { total.powf(-power) } else { 0.0 }
}

impl Comparison {
    /// The similarity to each family's nearest row.
    pub fn by_family(&self, index: &Index) -> Vec<f32> {
        let mut best = vec![0.0; index.families()];
        for (&similarity, &family) in self.similarities.iter().zip(index.labels()) {
            best[family as usize] = similarity.max(best[family as usize]);
        }
        best
    }
}
