//! Sets of named tokens, such as the words and imports of a file: the rows of a sparse matrix.

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

/// One set of tokens per row.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TokenSets {
    /// The sets.
    pub rows: Vec<TokenSet>,
}

/// Distinct tokens, each followed by a line break. Equal sets are equal text.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct TokenSet(Arc<str>);

impl TokenSet {
    /// The distinct ones among `tokens`. One that is empty or holds a line break is dropped.
    pub fn new<T: AsRef<str>>(tokens: impl IntoIterator<Item = T>) -> Self {
        let mut tokens: Vec<T> = tokens.into_iter().collect();
        tokens.retain(|token| !token.as_ref().is_empty() && !token.as_ref().contains('\n'));
        tokens.sort_unstable_by(|a, b| a.as_ref().cmp(b.as_ref()));
        tokens.dedup_by(|a, b| a.as_ref() == b.as_ref());
        Self(tokens.iter().flat_map(|token| [token.as_ref(), "\n"]).collect::<String>().into())
    }

    /// The words of `text`, in lower case and without the punctuation around them.
    pub fn of_text(text: &str) -> Self {
        let is_mark = |letter: char| !letter.is_alphanumeric() && letter != '_';
        Self::new(text.to_lowercase().split_whitespace().map(|word| word.trim_matches(is_mark)))
    }

    /// The tokens, in the order of their bytes.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\n')
    }

    /// A hash of the set.
    pub fn fingerprint(&self) -> u128 {
        xxh3_128(self.0.as_bytes())
    }
}
