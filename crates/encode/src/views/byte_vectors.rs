//! A file as the word vectors of its 256 byte values, learned from that file alone. Padding parts its sentences.
//!
//! Every file starts from the same random vectors, which is what makes two files' matrices comparable.

use kinless_core::{Component, Result, Seed, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::FileView;
use crate::{Sample, Word2Vec};

/// A run of at least this many 0x00 or 0xCC is padding. A shorter one may be an operand.
const PADDING: usize = 5;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ByteVectors {
    /// Bytes read from the start of each file.
    length: usize,
    /// How the vectors are learned.
    word2vec: Word2Vec,
}

impl Default for ByteVectors {
    fn default() -> Self {
        Self { length: 1 << 18, word2vec: Word2Vec::with_dimensions(256) }
    }
}

impl Component for ByteVectors {
    const NAME: &str = "byte-vectors";
    const SUMMARY: &str = "A CBOW vector for each byte value, learned from the file itself";

    fn check(&self) -> Result<()> {
        ensure((1..=16 << 20).contains(&self.length), "length", "from 1 to 16,777,216")?;
        self.word2vec.check().map_err(|error| error.under("word2vec"))
    }
}

kinless_core::builds_itself!(ByteVectors as dyn FileView);

impl FileView for ByteVectors {
    fn width(&self) -> usize {
        256 * self.word2vec.dimensions
    }

    fn row(&self, sample: Sample) -> Result<Vec<f32>> {
        let vectors = self.word2vec.train(&sentences(&sample.bytes(self.length)?), 256, Seed(0));
        Ok(vectors.into_raw_vec_and_offset().0)
    }

    fn fingerprint(&self, sample: Sample) -> Result<u128> {
        Ok(xxh3_128(&sentences(&sample.bytes(self.length)?).concat()))
    }
}

fn sentences(bytes: &[u8]) -> Vec<&[u8]> {
    let (mut sentences, mut start, mut end) = (Vec::new(), 0, 0);
    for run in bytes.chunk_by(u8::eq) {
        if run.len() >= PADDING && matches!(run[0], 0x00 | 0xcc) {
            sentences.push(&bytes[start..end]);
            start = end + run.len();
        }
        end += run.len();
    }
    sentences.push(&bytes[start..]);
    sentences
}

#[test]
fn only_long_runs_of_padding_part_sentences() {
    let bytes = b"a\0\0\0\0b\0\0\0\0\0cccccc\xcc\xcc\xcc\xcc\xcc\xccd";
    assert_eq!(sentences(bytes), [&b"a\0\0\0\0b"[..], b"cccccc", b"d"]);
}
