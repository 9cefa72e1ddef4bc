//! A bounded choice among any number of names: those with the lowest hashes.
//!
//! Two files that share most of their names keep mostly the same ones, wherever in the files they stand.

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

pub(super) struct Choice {
    most: usize,
    kept: Vec<(u64, String)>,
    /// The hashes of the names that are barred, or were ever kept.
    met: HashSet<u64>,
    /// No name with a higher hash can be among the chosen.
    ceiling: u64,
}

impl Choice {
    pub fn new(most: usize) -> Self {
        Self { most, kept: Vec::new(), met: HashSet::default(), ceiling: u64::MAX }
    }

    /// Never chooses `name`.
    pub fn bar(&mut self, name: &str) {
        self.met.insert(xxh3_64(name.as_bytes()));
    }

    pub fn offer(&mut self, name: &str) {
        let hash = xxh3_64(name.as_bytes());
        if hash <= self.ceiling && self.met.insert(hash) {
            self.kept.push((hash, name.into()));
            if self.kept.len() > 2 * self.most {
                self.trim();
            }
        }
    }

    pub fn finish(mut self) -> impl Iterator<Item = String> {
        self.trim();
        self.kept.into_iter().map(|(_, name)| name)
    }

    fn trim(&mut self) {
        if self.kept.len() > self.most {
            self.ceiling = self.kept.select_nth_unstable_by_key(self.most, |&(hash, _)| hash).1.0;
            self.kept.truncate(self.most);
        }
    }
}
