//! Forests on the first opcodes of a sample: on their hidden states, or, as the control, on the opcodes themselves.
//!
//! `hmm-forest` trains one HMM per family, decodes a sample under every HMM and joins the state sequences, after
//! Mehta, Jurečková and Stamp 2023, arXiv:2307.11032. Both forests give the places past a short sample's end a value
//! of their own.

mod columns;

use kinless_core::record::Diagnostics;
use kinless_core::{
    Archive, Build, Classifier, Component, Context, Error, Inputs, Labelled, Model, Need, Outputs, Reads, Registry,
    Result, Sequences, Training, ensure,
};
use kinless_encode::Sample;
use kinless_trees::Forest;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::hmm::{Hmm, MOST_STATES};
use columns::{Alphabet, Columns, WIDEST, opcodes};

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct HmmForest {
    /// Opcodes read from the start of each sample, up to 10,000.
    length: usize,
    /// Hidden states of each family's HMM, from 2 to 64.
    states: usize,
    /// Rounds of Baum-Welch.
    iterations: usize,
    /// Added to every expected count, so that an HMM can decode opcodes that its family never showed.
    smoothing: f64,
    /// The forest on the joined state sequences.
    forest: Forest,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct OpcodeForest {
    /// Opcodes read from the start of each sample, up to 10,000.
    length: usize,
    /// The forest on the opcodes, which are numbered alphabetically.
    forest: Forest,
}

impl Default for HmmForest {
    fn default() -> Self {
        let OpcodeForest { length, forest } = OpcodeForest::default();
        Self { length, states: 20, iterations: 100, smoothing: 0.01, forest }
    }
}

impl Default for OpcodeForest {
    fn default() -> Self {
        Self { length: 50, forest: Forest { trees: 150, ..Forest::default() } }
    }
}

impl Component for HmmForest {
    const NAME: &str = "hmm-forest";
    const SUMMARY: &str = "A forest on the hidden states of the first opcodes, under one HMM per family";
    const CITATION: &str = "Mehta et al. 2023, arXiv:2307.11032";

    fn check(&self) -> Result<()> {
        ensure((2..=MOST_STATES).contains(&self.states), "states", format!("from 2 to {MOST_STATES}"))?;
        ensure((1..=10_000).contains(&self.iterations), "iterations", "from 1 to 10,000")?;
        ensure((1e-6..=1e3).contains(&self.smoothing), "smoothing", "from 0.000001 to 1,000")?;
        self.control().check()
    }
}

impl Component for OpcodeForest {
    const NAME: &str = "opcode-forest";
    const SUMMARY: &str = "A forest on the first opcodes, place by place";

    fn check(&self) -> Result<()> {
        ensure((1..=10_000).contains(&self.length), "length", "from 1 to 10,000")?;
        self.forest.check().map_err(|error| error.under("forest"))
    }
}

impl Build<dyn Classifier> for HmmForest {
    fn build(&mut self, _: &Registry) -> Result<Box<dyn Classifier>> {
        Ok(Box::new(PrefixForest { base: self.control(), hidden: Some(self.clone()) }))
    }
}

impl Build<dyn Classifier> for OpcodeForest {
    fn build(&mut self, _: &Registry) -> Result<Box<dyn Classifier>> {
        Ok(Box::new(PrefixForest { base: self.clone(), hidden: None }))
    }
}

impl HmmForest {
    fn control(&self) -> OpcodeForest {
        OpcodeForest { length: self.length, forest: self.forest.clone() }
    }

    /// Each family's HMM, and their joint loss per opcode before each iteration.
    fn fit_hmms(&self, alphabet: &Alphabet, train: &Sequences, training: Training) -> Result<(Vec<Hmm>, Vec<f32>)> {
        if training.families.len() * self.length > WIDEST {
            let families = training.families.len();
            return Err(Error::failed(format!("`length` times {families} families is over the limit of {WIDEST}")));
        }
        let rows = alphabet.spell(train, self.length);
        let mut by_family = vec![Vec::new(); training.families.len()];
        rows.iter().zip(&training.train.labels).for_each(|(row, &family)| by_family[family as usize].push(&row[..]));
        let fit = |(family, rows): (usize, &Vec<&[u32]>)| {
            let mut hmm = Hmm::random(self.states, alphabet.symbols(), training.seed.with("hmm").with(family));
            let likelihoods = hmm.fit(rows, self.iterations, self.smoothing);
            (hmm, likelihoods)
        };
        let (hmms, likelihoods): (_, Vec<Vec<f64>>) = by_family.par_iter().with_max_len(1).enumerate().map(fit).unzip();
        let opcodes = rows.iter().map(Vec::len).sum::<usize>().max(1) as f64;
        let loss = |iteration: usize| (-likelihoods.iter().map(|it| it[iteration]).sum::<f64>() / opcodes) as f32;
        Ok((hmms, (0..self.iterations).map(loss).collect()))
    }
}

struct PrefixForest {
    base: OpcodeForest,
    hidden: Option<HmmForest>,
}

impl Classifier for PrefixForest {
    fn reads(&self) -> Option<Reads> {
        Some(Sample::reads(true))
    }

    fn offers(&self) -> Vec<Need> {
        self.base.forest.offers()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        Some(opcodes(inputs, self.base.length).ok()?.fingerprints(self.base.length))
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let length = self.base.length;
        let sequences = &opcodes(&training.train.inputs, length)?;
        let alphabet = Alphabet::of(sequences, length);
        let hidden = self.hidden.as_ref().map(|hidden| hidden.fit_hmms(&alphabet, sequences, training));
        let (hmms, losses) = hidden.transpose()?.unwrap_or_default();
        let columns = Columns::new(alphabet, hmms, length)?;
        let train = Labelled { inputs: columns.of(sequences), labels: training.train.labels.clone() };
        let forest = self.base.forest.fit(Training { train: &train, ..training })?;
        Ok(Box::new(Fitted { columns, forest, losses }))
    }

    fn load(&self, archive: &Archive, context: &dyn Context) -> Result<Box<dyn Model>> {
        let columns = Columns::new(archive.get("alphabet")?, archive.get("hmms")?, self.base.length)?;
        let forest = self.base.forest.load(&archive.folder("forest"), context)?;
        Ok(Box::new(Fitted { columns, forest, losses: Vec::new() }))
    }
}

struct Fitted {
    columns: Columns,
    forest: Box<dyn Model>,
    losses: Vec<f32>,
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        self.forest.outputs(&self.columns.of(&opcodes(inputs, self.columns.length)?), needs)
    }

    fn save(&self) -> Result<Archive> {
        let archive = Archive::default().with("alphabet", &self.columns.alphabet)?.with("hmms", &self.columns.hmms)?;
        Ok(archive.with_folder("forest", self.forest.save()?))
    }

    fn diagnostics(&self) -> Diagnostics {
        let curve = (!self.losses.is_empty()).then(|| ("negative log-likelihood".into(), self.losses.clone()));
        Diagnostics { curves: curve.into_iter().collect(), ..Diagnostics::default() }
    }
}
