//! An inverted index: for each token, the training rows that hold it.

use std::ops::Range;

use foldhash::HashMap;
use kinless_core::{Among, Error, Family, Result, TokenSet, packed};
use ndarray::Array1;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// The rows are numbered family by family, and the tokens in the order in which they first appear.
pub(super) struct Index {
    saved: Saved,
    numbers: HashMap<u64, u32>,
    /// Where each token starts in the text and in the rows, and where the last one ends.
    starts: Vec<(usize, usize)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    /// Each token, and a line break.
    tokens: String,
    /// How many rows hold each token.
    #[serde(with = "packed")]
    counts: Array1<u32>,
    /// Those rows, token by token, in ascending order.
    #[serde(with = "packed")]
    rows: Array1<u32>,
    /// Each row's family, in ascending order.
    labels: Vec<Family>,
}

impl Index {
    /// `rows` come family by family, and no family is left out.
    pub fn new<'a>(rows: impl Iterator<Item = (&'a TokenSet, Family)>) -> Self {
        let (mut numbers, mut tokens, mut counts) = (HashMap::<u64, u32>::default(), String::new(), Vec::<u32>::new());
        let (mut labels, mut held) = (Vec::new(), Vec::new());
        for (set, family) in rows {
            let number = |token: &str| {
                let number = *numbers.entry(xxh3_64(token.as_bytes())).or_insert_with(|| {
                    tokens.extend([token, "\n"]);
                    counts.push(0);
                    counts.len() as u32 - 1
                });
                counts[number as usize] += 1;
                number
            };
            held.push(set.iter().map(number).collect::<Vec<u32>>());
            labels.push(family);
        }
        let starts = starts(&tokens, &counts);
        let mut next: Vec<usize> = starts.iter().map(|start| start.1).collect();
        let mut rows = vec![0; next[counts.len()]];
        for (numbers, row) in held.into_iter().zip(0..) {
            for number in numbers {
                rows[next[number as usize]] = row;
                next[number as usize] += 1;
            }
        }
        Self { saved: Saved { tokens, counts: counts.into(), rows: rows.into(), labels }, numbers, starts }
    }

    /// Restores an index, or refuses one that does not hold together.
    pub fn of(saved: Saved) -> Result<Self> {
        let Saved { tokens, counts, rows, labels } = &saved;
        let starts = starts(tokens, counts.as_slice().expect("it was read in one piece"));
        let sound = starts.len() == counts.len() + 1
            && starts.last() == Some(&(tokens.len(), rows.len()))
            && rows.iter().all(|&row| (row as usize) < labels.len())
            && labels.first() == Some(&0)
            && labels.windows(2).all(|pair| matches!(pair[1].checked_sub(pair[0]), Some(0 | 1)));
        if !sound {
            return Err(Error::failed("the saved index of tokens is damaged"));
        }
        let numbers = tokens.split_terminator('\n').map(|token| xxh3_64(token.as_bytes())).zip(0..).collect();
        Ok(Self { saved, numbers, starts })
    }

    pub fn saved(&self) -> &Saved {
        &self.saved
    }

    /// The number of tokens.
    pub fn vocabulary(&self) -> usize {
        self.saved.counts.len()
    }

    /// Each row's family.
    pub fn labels(&self) -> &[Family] {
        &self.saved.labels
    }

    pub fn families(&self) -> usize {
        self.labels().last().map_or(0, |&last| last as usize + 1)
    }

    /// A token's number, if any row holds it.
    pub fn number(&self, token: &str) -> Option<usize> {
        self.numbers.get(&xxh3_64(token.as_bytes())).map(|&number| number as usize)
    }

    pub fn token(&self, number: usize) -> &str {
        &self.saved.tokens[self.starts[number].0..self.starts[number + 1].0 - 1]
    }

    /// The rows that hold a token.
    pub fn rows_with(&self, number: usize) -> &[u32] {
        &self.saved.rows.as_slice().expect("it is in one piece")[self.starts[number].1..self.starts[number + 1].1]
    }

    /// The families that hold a token, each with the number of its rows that do.
    pub fn families_with(&self, number: usize) -> impl Iterator<Item = (Family, usize)> {
        let family = |row: u32| self.labels()[row as usize];
        self.rows_with(number)
            .chunk_by(move |&a, &b| family(a) == family(b))
            .map(move |rows| (family(rows[0]), rows.len()))
    }

    pub fn rows_of(&self, family: Family) -> Range<usize> {
        let labels = self.labels();
        labels.partition_point(|&label| label < family)..labels.partition_point(|&label| label <= family)
    }

    /// How common a token is in a family, and in all others.
    pub fn spread(&self, number: usize, family: Family) -> (Among, Among) {
        let (rows, own) = (self.rows_with(number), self.rows_of(family));
        let before = |end: usize| rows.partition_point(|&row| (row as usize) < end);
        let inside = Among { some: before(own.end).saturating_sub(before(own.start)), of: own.len() };
        (inside, Among { some: rows.len() - inside.some, of: self.labels().len() - inside.of })
    }
}

fn starts(tokens: &str, counts: &[u32]) -> Vec<(usize, usize)> {
    let ends = tokens.split_terminator('\n').zip(counts).scan((0, 0), |end, (token, &count)| {
        *end = (end.0 + token.len() + 1, end.1 + count as usize);
        Some(*end)
    });
    [(0, 0)].into_iter().chain(ends).collect()
}
