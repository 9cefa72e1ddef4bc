//! The baselines of analysts: the family of the training file with the nearest TLSH digest, or with the same import hash.
//!
//! Under TLSH a family's logit is `-distance / 20` to its nearest file. Under the import hash it is the log of its share
//! of the files with that hash. A sample without a digest, or with an import hash that is new, gets no answer.

use foldhash::HashMap;
use kinless_core::{
    Among, Archive, Classifier, Clue, Component, Context, Error, Family, Inputs, Model, Nearest, Need, Outputs, Reads,
    Result, TokenSet, Training, Verdict, ViewKind, log_share,
};
use ndarray::Array2;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tlsh::{FuzzyHashType, Tlsh};

use crate::token_sets;

/// Unrelated files are some 300 apart under TLSH. Any larger distance than this counts as this.
const FARTHEST: u32 = 2000;
/// The TLSH distance that lowers a logit by 1.
const STEP: f32 = 20.0;

/// Which digest is compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DigestKind {
    /// TLSH, by its own distance.
    #[default]
    Tlsh,
    /// The import hash, which is equal or not.
    Imphash,
}

impl DigestKind {
    /// Its token in `set`, and the digest in that token.
    fn of(self, set: &TokenSet) -> Option<(&str, &str)> {
        let start = if self == Self::Tlsh { "tlsh " } else { "imphash " };
        set.iter().find_map(|token| Some((token, token.strip_prefix(start)?)))
    }
}

/// The classifier `digest`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Digest {
    /// `tlsh` or `imphash`.
    pub digest: DigestKind,
}

impl Component for Digest {
    const NAME: &str = "digest";
    const SUMMARY: &str = "The nearest training file by TLSH, or those with the same import hash";
    const CITATION: &str = "Oliver et al. 2013, TLSH: A Locality Sensitive Hash";
}

kinless_core::builds_itself!(Digest as dyn Classifier);

impl Classifier for Digest {
    fn reads(&self) -> Option<Reads> {
        Some(Reads { view: Some("digests".into()), kinds: &[ViewKind::Tokens] })
    }

    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let sets = token_sets(&training.train.inputs)?;
        let digests = sets.iter().map(|set| self.digest.of(set).map(|(_, digest)| digest.into())).collect();
        let saved =
            Saved { families: training.families.len() as Family, labels: training.train.labels.clone(), digests };
        Ok(Box::new(Fitted::new(self.digest, saved)))
    }

    fn load(&self, archive: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        let saved: Saved = archive.get("digests")?;
        let Saved { families, labels, digests } = &saved;
        if labels.len() != digests.len()
            || labels.iter().max().map(|&last| last.checked_add(1)) != Some(Some(*families))
            || *families as usize > labels.len()
        {
            return Err(Error::failed("the saved digests do not match their families"));
        }
        Ok(Box::new(Fitted::new(self.digest, saved)))
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    families: Family,
    /// Of each training row.
    labels: Vec<Family>,
    digests: Vec<Option<String>>,
}

struct Fitted {
    kind: DigestKind,
    saved: Saved,
    /// Under TLSH, the training rows that have a digest.
    parsed: Vec<(usize, Tlsh)>,
    rows_with: HashMap<String, Vec<usize>>,
}

impl Fitted {
    fn new(kind: DigestKind, saved: Saved) -> Self {
        let (mut parsed, mut rows_with) = (Vec::new(), HashMap::<String, Vec<usize>>::default());
        for (row, digest) in saved.digests.iter().enumerate().filter_map(|(row, it)| Some((row, it.as_ref()?))) {
            parsed.extend(digest.parse().ok().map(|digest| (row, digest)));
            rows_with.entry(digest.clone()).or_default().push(row);
        }
        Self { kind, saved, parsed, rows_with }
    }

    /// The training rows with the same digest.
    fn equals(&self, set: &TokenSet) -> &[usize] {
        self.kind.of(set).and_then(|(_, digest)| self.rows_with.get(digest)).map_or(&[], Vec::as_slice)
    }

    /// The training rows that can be compared with `set`, each with its distance.
    fn distances(&self, set: &TokenSet) -> Vec<(usize, u32)> {
        match self.kind.of(set).and_then(|(_, digest)| digest.parse::<Tlsh>().ok()) {
            Some(own) => self.parsed.iter().map(|(row, other)| (*row, own.compare(other).min(FARTHEST))).collect(),
            None => self.equals(set).iter().map(|&row| (row, 0)).collect(),
        }
    }

    fn logits(&self, set: &TokenSet) -> Vec<f32> {
        let (mut least, mut votes) =
            (vec![FARTHEST; self.saved.families as usize], vec![0.0; self.saved.families as usize]);
        let distances = self.distances(set);
        for &(row, distance) in &distances {
            let family = self.saved.labels[row] as usize;
            least[family] = least[family].min(distance);
            votes[family] += 1.0;
        }
        match self.kind {
            DigestKind::Tlsh => least.into_iter().map(|distance| -(distance as f32) / STEP).collect(),
            DigestKind::Imphash => {
                votes.into_iter().map(|votes| log_share(votes / distances.len().max(1) as f64)).collect()
            }
        }
    }

    /// An equal digest is worth citing, and so is an import hash that is new.
    fn clue(&self, set: &TokenSet, family: Family) -> Option<Clue> {
        let (token, equals, labels) = (self.kind.of(set)?.0.to_owned(), self.equals(set), &self.saved.labels);
        let size = labels.iter().filter(|&&label| label == family).count();
        let own = equals.iter().filter(|&&row| labels[row] == family).count();
        let (in_family, elsewhere) =
            (Among { some: own, of: size }, Among { some: equals.len() - own, of: labels.len() - size });
        match own {
            0 => (self.kind == DigestKind::Imphash && equals.is_empty()).then_some(Clue::New { token }),
            _ => Some(Clue::Shares { token, in_family, elsewhere }),
        }
    }
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, _: &[Need]) -> Result<Outputs> {
        let logits = token_sets(inputs)?.par_iter().flat_map_iter(|set| self.logits(set)).collect();
        let logits = Array2::from_shape_vec((inputs.len(), self.saved.families as usize), logits).expect("whole rows");
        Ok(Outputs { logits, ..Outputs::default() })
    }

    fn explain(&self, inputs: &Inputs, judged: &[(Family, Verdict)], most: usize) -> Result<Option<Vec<Vec<Clue>>>> {
        let clues = |(set, &(family, _))| self.clue(set, family).into_iter().take(most).collect();
        Ok(Some(token_sets(inputs)?.iter().zip(judged).map(clues).collect()))
    }

    /// A TLSH distance is given in thousands.
    fn nearest(&self, inputs: &Inputs, k: usize) -> Result<Option<Vec<Nearest>>> {
        let in_thousands = |(row, distance): (usize, u32)| (row, f64::from(distance) / 1000.0);
        let nearest = |set| crate::nearest(self.distances(set).into_iter().map(in_thousands).collect(), k);
        Ok(Some(token_sets(inputs)?.par_iter().map(nearest).collect()))
    }

    fn save(&self) -> Result<Archive> {
        Archive::default().with("digests", &self.saved)
    }
}
