//! From a sample to the forest's columns: opcodes, then symbols, then each HMM's states.

use std::sync::Arc;

use kinless_core::{Error, Inputs, Matrix, Result, Sequences, Tokens, Values};
use kinless_encode::Sample;
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::hmm::{Decoder, Hmm};

/// The most values per sample: opcodes times families.
pub(super) const WIDEST: usize = 100_000;
/// Rows that are decoded together.
const BLOCK: usize = 256;
/// Neither a state nor an opcode's symbol.
const PAST_THE_END: f32 = -1.0;

/// Opcodes as they are, or the first `length` of each file.
pub(super) fn opcodes(inputs: &Inputs, length: usize) -> Result<Sequences> {
    if let Values::Opcodes(sequences) = inputs.values() {
        return Ok(sequences.clone());
    }
    let rows: Vec<_> = Sample::all(inputs)?.into_par_iter().map(|it| it.opcodes(length)).collect::<Result<_>>()?;
    let mut tokens = Tokens::default();
    rows.iter().for_each(|row| tokens.push(row.iter().map(|opcode| &**opcode)));
    Ok(tokens.finish())
}

/// The training rows' opcodes, sorted. An opcode's symbol is its place here plus one; 0 is any other opcode.
#[derive(Serialize, Deserialize)]
pub(super) struct Alphabet(Vec<String>);

impl Alphabet {
    pub(super) fn of(train: &Sequences, length: usize) -> Self {
        Self(train.alphabet(length))
    }

    pub(super) fn symbols(&self) -> usize {
        self.0.len() + 1
    }

    /// The first `length` symbols of each row.
    pub(super) fn spell(&self, sequences: &Sequences, length: usize) -> Vec<Vec<u32>> {
        let symbols = sequences.codes(&self.0);
        let spell = |row: &Arc<[u32]>| row.iter().take(length).map(|&token| symbols[token as usize]).collect();
        sequences.rows.iter().map(spell).collect()
    }
}

/// Turns opcodes into the forest's columns. Without HMMs those are the symbols.
pub(super) struct Columns {
    pub(super) alphabet: Alphabet,
    pub(super) hmms: Vec<Hmm>,
    pub(super) length: usize,
    decoders: Vec<Decoder>,
}

impl Columns {
    pub(super) fn new(alphabet: Alphabet, hmms: Vec<Hmm>, length: usize) -> Result<Self> {
        if hmms.len() * length > WIDEST || hmms.iter().any(|hmm| hmm.emissions.ncols() != alphabet.symbols()) {
            return Err(Error::failed("the saved HMMs are damaged"));
        }
        Ok(Self { decoders: hmms.iter().map(Hmm::decoder).collect::<Result<_>>()?, alphabet, hmms, length })
    }

    pub(super) fn of(&self, sequences: &Sequences) -> Inputs {
        let rows = self.alphabet.spell(sequences, self.length);
        let rows: Vec<&[u32]> = rows.iter().map(Vec::as_slice).collect();
        let mut values = Array2::from_elem((rows.len(), self.length * self.hmms.len().max(1)), PAST_THE_END);
        let blocks: Vec<_> = values.axis_chunks_iter_mut(Axis(0), BLOCK).zip(rows.chunks(BLOCK)).collect();
        blocks.into_par_iter().for_each(|(mut values, rows)| {
            if self.decoders.is_empty() {
                for (values, row) in values.rows_mut().into_iter().zip(rows) {
                    values.into_iter().zip(*row).for_each(|(value, &symbol)| *value = symbol as f32);
                }
            }
            for (decoder, mut values) in self.decoders.iter().zip(values.axis_chunks_iter_mut(Axis(1), self.length)) {
                for (values, path) in values.rows_mut().into_iter().zip(decoder.paths(rows)) {
                    values.into_iter().zip(path).for_each(|(value, state)| *value = state.into());
                }
            }
        });
        Values::Matrix(Matrix::new(values, Arc::default())).into()
    }
}
