//! Opcode n-grams, weighted by TF-IDF: `(1 + ln count) · (1 + ln((1 + rows) / (1 + rows with it)))`, each row at unit length.

use foldhash::HashMap;
use kinless_core::{Error, Result, Sequences};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::Encoding;

/// An n-gram is packed into a `u128`, 16 bits a token.
pub(crate) const LONGEST: usize = 8;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Ngrams {
    /// The training rows' tokens, sorted. A token's code is its place here plus one; 0 is any other token.
    tokens: Vec<String>,
    /// Each column's token codes.
    grams: Vec<Vec<u16>>,
    idf: Vec<f32>,
    length: Option<usize>,
}

impl Ngrams {
    pub(crate) fn fit(train: &Sequences, settings: &Encoding) -> Result<Self> {
        let tokens = train.alphabet(settings.length.unwrap_or(usize::MAX));
        if tokens.is_empty() || tokens.len() > usize::from(u16::MAX) {
            return Err(Error::failed(format!(
                "the training rows hold {} distinct opcodes; 1 to 65,535 are needed",
                tokens.len()
            )));
        }
        let mut fitted = Self { tokens, grams: Vec::new(), idf: Vec::new(), length: settings.length };

        // Per n-gram: occurrences, rows that hold it, and the last such row.
        let mut counts: HashMap<u128, (u64, u32, usize)> = HashMap::default();
        fitted.each_gram(train, settings.ngram, |row, gram| {
            let (total, rows, last) = counts.entry(gram).or_insert((0, 0, usize::MAX));
            *total += 1;
            *rows += u32::from(std::mem::replace(last, row) != row);
            true
        });
        let mut commonest: Vec<_> = counts.into_iter().collect();
        // On equal counts the shorter gram comes first, so every column's suffix is a column too.
        commonest.sort_unstable_by_key(|&(gram, (total, ..))| (std::cmp::Reverse(total), gram));
        for &(gram, (_, rows, _)) in commonest.iter().take(settings.vocabulary) {
            fitted
                .grams
                .push((0..LONGEST).map(|place| (gram >> (16 * place)) as u16).take_while(|&code| code != 0).collect());
            fitted.idf.push(1.0 + ((1 + train.rows.len()) as f32 / (1 + rows) as f32).ln());
        }
        Ok(fitted)
    }

    pub(crate) fn encode(&self, sequences: &Sequences) -> Array2<f32> {
        let pack = |codes: &Vec<u16>| codes.iter().rev().fold(0, |gram, &code| gram << 16 | u128::from(code));
        let columns: HashMap<u128, usize> = self.grams.iter().map(pack).zip(0..).collect();
        let longest = self.grams.iter().map(Vec::len).max().unwrap_or(0);
        let mut values = Array2::<f32>::zeros((sequences.rows.len(), self.grams.len()));
        self.each_gram(sequences, longest, |row, gram| {
            columns.get(&gram).map(|&column| values[[row, column]] += 1.0).is_some()
        });
        for mut row in values.rows_mut() {
            row.iter_mut()
                .zip(&self.idf)
                .filter(|(count, _)| **count > 0.0)
                .for_each(|(count, idf)| *count = (1.0 + count.ln()) * idf);
            row /= row.dot(&row).sqrt().max(f32::MIN_POSITIVE);
        }
        values
    }

    pub(crate) fn names(&self) -> Vec<String> {
        // A gram's first code is its last token.
        let name = |codes: &Vec<u16>| {
            codes.iter().rev().map(|&code| &*self.tokens[usize::from(code) - 1]).collect::<Vec<_>>().join(" ")
        };
        self.grams.iter().map(name).collect()
    }

    /// Visits the grams that end at each token, shortest first, until `visit` returns false.
    fn each_gram(&self, sequences: &Sequences, longest: usize, mut visit: impl FnMut(usize, u128) -> bool) {
        let codes = sequences.codes(&self.tokens);
        for (row, tokens) in sequences.rows.iter().enumerate() {
            let (mut window, mut familiar) = (0u128, 0);
            for &token in tokens.iter().take(self.length.unwrap_or(usize::MAX)) {
                let code = codes[token as usize];
                window = window << 16 | u128::from(code);
                familiar = if code == 0 { 0 } else { longest.min(familiar + 1) };
                (1..=familiar).all(|n| visit(row, window & (u128::MAX >> (128 - 16 * n))));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn sequences(names: &[&str], rows: &[&[u32]]) -> Sequences {
        Sequences {
            names: Arc::new(names.iter().map(|&name| name.into()).collect()),
            rows: rows.iter().map(|&row| row.into()).collect(),
        }
    }

    #[test]
    fn weights_follow_the_formula_whatever_the_token_numbering() {
        let settings = Encoding { ngram: 2, vocabulary: 3, ..Encoding::default() };
        let fitted = Ngrams::fit(&sequences(&["mov", "add", "int3"], &[&[0, 0, 1], &[0, 0]]), &settings).unwrap();
        // Columns: mov (4 times), mov mov (2), add (1). The unseen int3 breaks a bigram and has no column.
        let row = fitted.encode(&sequences(&["int3", "add", "mov"], &[&[2, 0, 2, 1]]));
        let (mov, add) = (1.0 + 2f32.ln(), 1.0 + 1.5f32.ln());
        let length = mov.hypot(add);
        assert!(
            row.iter().zip([mov / length, 0.0, add / length]).all(|(got, want)| (got - want).abs() < 1e-6),
            "{row}"
        );
        assert_eq!(fitted.tokens, ["add", "mov"]);
        assert_eq!(fitted.names(), ["mov", "mov mov", "add"]);
    }
}
