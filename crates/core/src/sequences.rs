//! Sequences of tokens, such as opcodes.

use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

/// Token sequences, as indices into a table of names.
///
/// The table spells out every row's tokens, test rows included. It is no fitted vocabulary:
/// a model keeps the names that it met in training, never these indices.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sequences {
    /// The distinct tokens.
    pub names: Arc<Vec<String>>,
    /// One sequence per row.
    pub rows: Vec<Arc<[u32]>>,
}

impl Sequences {
    /// A hash of the first `length` tokens of each row.
    pub fn fingerprints(&self, length: usize) -> Vec<u128> {
        let hash = |row: &Arc<[u32]>| {
            let mut hash = Xxh3::new();
            for &token in row.iter().take(length) {
                hash.update(self.names[token as usize].as_bytes());
                hash.update(b" ");
            }
            hash.digest128()
        };
        self.rows.iter().map(hash).collect()
    }

    /// The distinct tokens among the first `length` of each row, sorted.
    pub fn alphabet(&self, length: usize) -> Vec<String> {
        let mut met = vec![false; self.names.len()];
        self.rows.iter().flat_map(|row| row.iter().take(length)).for_each(|&token| met[token as usize] = true);
        let mut alphabet: Vec<String> = self.names.iter().zip(met).filter(|it| it.1).map(|it| it.0.clone()).collect();
        alphabet.sort();
        alphabet
    }

    /// For each of the names, its place in `alphabet` plus one, or 0 if it is not there.
    pub fn codes(&self, alphabet: &[String]) -> Vec<u32> {
        self.names.iter().map(|name| alphabet.binary_search(name).map_or(0, |at| at as u32 + 1)).collect()
    }
}

/// Numbers tokens in the order in which they first appear.
#[derive(Debug, Default)]
pub struct Tokens {
    numbers: foldhash::HashMap<String, u32>,
    names: Vec<String>,
    /// The sequences so far.
    pub rows: Vec<Arc<[u32]>>,
}

impl Tokens {
    /// The number of `name`.
    fn number(&mut self, name: &str) -> u32 {
        self.numbers.get(name).copied().unwrap_or_else(|| {
            let number = self.names.len() as u32;
            self.names.push(name.into());
            self.numbers.insert(name.into(), number);
            number
        })
    }

    /// Adds a sequence.
    pub fn push<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        let row = names.map(|name| self.number(name)).collect();
        self.rows.push(row);
    }

    /// Adds sequences that were numbered apart.
    pub fn append(&mut self, other: &Sequences) {
        let mut known = vec![None; other.names.len()];
        for row in &other.rows {
            let mut renumber = |old: usize| *known[old].get_or_insert_with(|| self.number(&other.names[old]));
            let row = row.iter().map(|&old| renumber(old as usize)).collect();
            self.rows.push(row);
        }
    }

    /// The sequences, with their names.
    pub fn finish(self) -> Sequences {
        Sequences { names: Arc::new(self.names), rows: self.rows }
    }
}
