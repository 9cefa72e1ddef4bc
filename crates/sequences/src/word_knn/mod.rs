//! Word2Vec+KNN: opcodes get word vectors, and a sample takes the family of its nearest training samples under
//! Word Mover's Distance. A family's logit is `ln Σ 1 / distance` over its members among them.

mod search;
mod transport;

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use kinless_core::{
    Archive, Classifier, Component, Context, Error, Family, Inputs, Model, Need, Outputs, Reads, Result, Training,
    ensure,
};
use kinless_encode::{Sample, Word2Vec};
use ndarray::Array2;
use rayon::prelude::*;
use schemars::JsonSchema;
use search::{Histogram, Index, mean_vector};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

/// Word2Vec reads about this many opcodes at most: the same number from the start of each training sample.
const CORPUS: usize = 1 << 24;
/// Added to each distance, so that an equal histogram has a finite vote.
const NEAR: f64 = 1e-3;
/// Every family's vote before any neighbour's. The furthest possible neighbour gives 0.5.
const BASE_VOTE: f64 = 0.01;
const MOST_WORDS: usize = 1024;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct WordKnn {
    /// Neighbours that vote.
    k: usize,
    /// Opcodes read from the start of each sample.
    length: usize,
    /// How many of the commonest opcodes are told apart. All others count as one more word.
    vocabulary: usize,
    /// How the opcodes' vectors are learned.
    word2vec: Word2Vec,
}

impl Default for WordKnn {
    fn default() -> Self {
        Self { k: 3, length: 100_000, vocabulary: 128, word2vec: Word2Vec::with_dimensions(32) }
    }
}

impl Component for WordKnn {
    const NAME: &str = "word2vec-knn";
    const SUMMARY: &str = "Nearest neighbours under Word Mover's Distance between opcode histograms";
    const CITATION: &str = "after Ma et al. 2021, arXiv:2110.15552";

    fn check(&self) -> Result<()> {
        ensure((1..=1000).contains(&self.k), "k", "from 1 to 1000")?;
        ensure((1..=10_000_000).contains(&self.length), "length", "from 1 to 10,000,000")?;
        ensure((1..=MOST_WORDS).contains(&self.vocabulary), "vocabulary", format!("from 1 to {MOST_WORDS}"))?;
        self.word2vec.check().map_err(|error| error.under("word2vec"))
    }
}

kinless_core::builds_itself!(WordKnn as dyn Classifier);

impl WordKnn {
    /// The commonest opcodes, commonest first.
    fn commonest(&self, samples: &[Sample]) -> Result<Vec<String>> {
        let counted = samples.par_iter().map(|sample| Ok(tally(sample.opcodes(self.length)?)));
        let totals = counted.try_reduce(BTreeMap::new, |mut totals, counts| -> Result<_> {
            counts.into_iter().for_each(|(name, count)| *totals.entry(name).or_default() += count);
            Ok(totals)
        })?;
        let mut totals = Vec::from_iter(totals);
        totals.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Ok(totals.into_iter().take(self.vocabulary).map(|(name, _)| name.into()).collect())
    }

    /// A function from a sample to its words: places in `names`, and the place after them for any other opcode.
    fn coder(&self, names: &[String]) -> impl Fn(&Sample) -> Result<Vec<u16>> + use<> {
        let (codes, other) = (HashMap::from_iter(names.iter().cloned().zip(0..)), names.len() as u16);
        let length = self.length;
        move |sample| {
            let opcodes = sample.opcodes(length)?;
            let words = opcodes.iter().map(|name| codes.get(&**name).copied().unwrap_or(other));
            // A sample without code needs a histogram too.
            Ok(words.chain(opcodes.is_empty().then_some(other)).collect())
        }
    }
}

fn tally<T: Ord + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> BTreeMap<T, u64> {
    let mut counts = HashMap::default();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().collect()
}

fn histogram(words: &[u16]) -> Histogram {
    tally(words).into_iter().map(|(&word, count)| (word, count as u32)).collect()
}

impl Classifier for WordKnn {
    fn reads(&self) -> Option<Reads> {
        Some(Sample::reads(true))
    }

    fn offers(&self) -> Vec<Need> {
        vec![Need::Embedding]
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        let hash = |counts: BTreeMap<Cow<str>, u64>| xxh3_128(format!("{counts:?}").as_bytes());
        Sample::fingerprints(inputs, |sample| Ok(hash(tally(sample.opcodes(self.length)?))))
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let samples = Sample::all(&training.train.inputs)?;
        let names = self.commonest(&samples)?;
        if names.is_empty() {
            return Err(Error::failed("no training sample holds x86 code"));
        }
        let (words_of, share) = (self.coder(&names), CORPUS.div_ceil(samples.len()));
        let read = |sample| words_of(sample).map(|words| (histogram(&words), words[..words.len().min(share)].to_vec()));
        let (histograms, sentences): (Vec<_>, Vec<_>) = samples.par_iter().map(read).collect::<Result<_>>()?;
        let sentences: Vec<&[u16]> = sentences.iter().map(Vec::as_slice).collect();
        let index = Index::new(self.word2vec.train(&sentences, names.len() + 1, training.seed), histograms);
        let (labels, families) = (training.train.labels.clone(), training.families.len());
        Ok(Box::new(Memory { settings: self.clone(), names, index, labels, families }))
    }

    fn load(&self, archive: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        let (names, vectors): (Vec<String>, Array2<f32>) = (archive.get("names")?, archive.get("vectors")?);
        let (histograms, labels): (Vec<Histogram>, Vec<Family>) = (archive.get("histograms")?, archive.get("labels")?);
        let families: usize = archive.get("families")?;
        let is_sound = |histogram: &Histogram| {
            let total: usize = histogram.iter().map(|&(_, count)| count as usize).sum();
            (1..=self.length).contains(&total) && histogram.iter().all(|&(word, _)| usize::from(word) <= names.len())
        };
        let fits = names.len() <= self.vocabulary
            && vectors.dim() == (names.len() + 1, self.word2vec.dimensions)
            && vectors.iter().all(|value| value.is_finite())
            && histograms.len() == labels.len()
            && histograms.iter().all(is_sound)
            && (1..=labels.len()).contains(&families)
            && labels.iter().all(|&label| (label as usize) < families);
        if !fits {
            return Err(Error::failed("the saved neighbours are damaged"));
        }
        Ok(Box::new(Memory { settings: self.clone(), names, index: Index::new(vectors, histograms), labels, families }))
    }
}

struct Memory {
    settings: WordKnn,
    names: Vec<String>,
    index: Index,
    labels: Vec<Family>,
    families: usize,
}

impl Model for Memory {
    fn outputs(&self, inputs: &Inputs, _: &[Need]) -> Result<Outputs> {
        let words_of = self.settings.coder(&self.names);
        let judge = |sample| {
            let (query, mut votes) = (histogram(&words_of(sample)?), vec![BASE_VOTE; self.families]);
            for (distance, row) in self.index.nearest(&query, self.settings.k) {
                votes[self.labels[row] as usize] += (distance + NEAR).recip();
            }
            Ok((votes, mean_vector(self.index.vectors.view(), &query)))
        };
        let rows = Sample::all(inputs)?.par_iter().map(judge).collect::<Result<Vec<_>>>()?;
        let logits = Array2::from_shape_fn((rows.len(), self.families), |(row, at)| rows[row].0[at].ln() as f32);
        let embedding = Array2::from_shape_fn((rows.len(), self.index.vectors.ncols()), |(row, at)| rows[row].1[at]);
        Ok(Outputs { logits, embedding: Some(embedding), ..Outputs::default() })
    }

    fn save(&self) -> Result<Archive> {
        let archive = Archive::default().with("names", &self.names)?.with("vectors", &self.index.vectors)?;
        archive
            .with("histograms", &self.index.histograms)?
            .with("labels", &self.labels)?
            .with("families", &self.families)
    }
}
