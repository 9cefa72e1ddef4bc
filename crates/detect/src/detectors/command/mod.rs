//! A detector in any language: the user's program reads the outputs from an .npz file and writes the scores.
//!
//! It is started as `program... ARRAYS.npz SCORES.txt`, without a shell. It gets the training rows with their
//! families, and the rows to score with no ids, labels or roles and in an order that it cannot undo.

mod process;
mod scratch;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::time::Duration;

use kinless_core::{
    AnyDetector, AnyScorer, Archive, Build, Component, Error, Family, Known, Need, Outputs, Registry, Result, Seed,
    ensure,
};
use ndarray::{ArrayView1, Axis, arr0};
use ndarray_npy::NpzWriter;
use rand::seq::SliceRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use zip::CompressionMethod;
use zip::write::SimpleFileOptions;

use process::Limits;
use scratch::Scratch;

/// What the scores may take for each row. The largest number, written out in full, takes 310 bytes.
const BYTES_PER_SCORE: u64 = 512;

/// What a program can ask for beyond the logits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Wanted {
    Inputs,
    Embedding,
    Leaves,
    Head,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Command {
    /// The program and its arguments, such as `["python3", "detector.py"]`. Two paths are added: the arrays to read
    /// and the scores to write.
    program: Vec<String>,
    /// What it reads beyond the logits: any of `inputs`, `embedding`, `leaves` and `head`.
    needs: Vec<Wanted>,
    /// Seconds after which it is killed.
    timeout: f64,
    /// Its working folder. An experiment sets this to its own folder.
    directory: PathBuf,
}

impl Default for Command {
    fn default() -> Self {
        Self { program: Vec::new(), needs: Vec::new(), timeout: 3600.0, directory: ".".into() }
    }
}

impl Component for Command {
    const NAME: &str = "command";
    const SUMMARY: &str = "Your own program, in any language, on the classifier's outputs";
    const PATHS: &[&str] = &["directory"];

    fn check(&self) -> Result<()> {
        ensure(
            !self.program.is_empty(),
            "program",
            r#"a program and its arguments, such as ["python3", "detector.py"]"#,
        )?;
        ensure(self.timeout > 0.0 && self.timeout <= 1e7, "timeout", "above 0 and at most 10,000,000 seconds")
    }
}

impl Build<dyn AnyDetector> for Command {
    fn build(&mut self, _: &Registry) -> Result<Box<dyn AnyDetector>> {
        Ok(Box::new(self.clone()))
    }
}

fn never_saved() -> Error {
    Error::failed("a saved model never runs a command; use a built-in detector or a Rust plug-in")
}

impl AnyDetector for Command {
    fn needs(&self) -> Vec<Need> {
        let need = |wanted: &Wanted| match wanted {
            Wanted::Inputs => Need::Inputs,
            Wanted::Embedding => Need::Embedding,
            Wanted::Leaves => Need::Leaves,
            Wanted::Head => Need::Head,
        };
        self.needs.iter().map(need).collect()
    }

    fn uses_validation(&self) -> bool {
        false
    }

    fn can_be_saved(&self) -> bool {
        false
    }

    fn fit(&self, known: Known) -> Result<Box<dyn AnyScorer>> {
        let rows: Vec<usize> = (0..known.train.outputs.rows()).collect();
        let train = self.wanted(known.train.outputs, &rows)?;
        Ok(Box::new(Fitted { command: self.clone(), train, labels: known.train.labels.to_vec(), seed: known.seed }))
    }

    fn load(&self, _: &Archive) -> Result<Box<dyn AnyScorer>> {
        Err(never_saved())
    }
}

impl Command {
    /// The given rows of what the program asked for, and nothing that only other detectors did.
    fn wanted(&self, outputs: &Outputs, rows: &[usize]) -> Result<Outputs> {
        let mut kept = Outputs { logits: outputs.logits.select(Axis(0), rows), ..Outputs::default() };
        for wanted in &self.needs {
            match wanted {
                Wanted::Inputs => kept.inputs = Some(outputs.inputs()?.select(Axis(0), rows)),
                Wanted::Embedding => kept.embedding = Some(outputs.embedding()?.select(Axis(0), rows)),
                Wanted::Leaves => kept.leaves = Some(outputs.leaves()?.select(Axis(0), rows)),
                Wanted::Head => kept.head = Some(outputs.head()?.clone().into()),
            }
        }
        Ok(kept)
    }

    fn failure(&self, what: impl std::fmt::Display) -> Error {
        Error::failed(format!("the command `{}` {what}", self.program.join(" ")))
    }

    fn read_scores(&self, path: &Path, rows: usize) -> Result<Vec<f64>> {
        let text = fs::read_to_string(path)
            .map_err(|cause| self.failure(format!("left no text at its last argument, the scores' path: {cause}")))?;
        let parse = |(line, word): (usize, &str)| {
            let score = word.trim().parse().ok().filter(|score: &f64| score.is_finite());
            score.ok_or_else(|| self.failure(format!("wrote `{word:.40}` on line {line}; a finite number is needed")))
        };
        let lines = (1..).zip(text.lines()).filter(|(_, word)| !word.trim().is_empty());
        let scores: Vec<f64> = lines.map(parse).collect::<Result<_>>()?;
        if scores.len() != rows {
            return Err(self.failure(format!("wrote {} scores for {rows} rows", scores.len())));
        }
        Ok(scores)
    }
}

struct Fitted {
    command: Command,
    train: Outputs,
    labels: Vec<Family>,
    seed: Seed,
}

impl Fitted {
    fn write_arrays(&self, path: &Path, scored: &Outputs) -> Result<(), Box<dyn std::error::Error>> {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
        let mut npz = NpzWriter::new_with_options(BufWriter::new(File::create(path)?), options);
        for (prefix, outputs) in [("train_", &self.train), ("", scored)] {
            npz.add_array(format!("{prefix}logits"), &outputs.logits)?;
            for (name, values) in [("inputs", &outputs.inputs), ("embedding", &outputs.embedding)] {
                values.iter().try_for_each(|values| npz.add_array(format!("{prefix}{name}"), values))?;
            }
            outputs.leaves.iter().try_for_each(|leaves| npz.add_array(format!("{prefix}leaves"), leaves))?;
        }
        if let Some(head) = &scored.head {
            npz.add_array("head_weight", &head.weight)?;
            npz.add_array("head_bias", &head.bias)?;
        }
        npz.add_array("train_labels", &ArrayView1::from(&self.labels))?;
        // Half of another stream's key: it fits every library's seed and says nothing of the shuffle.
        npz.add_array("seed", &arr0(self.seed.with("program").0 as u32))?;
        npz.finish()?.into_inner()?;
        Ok(())
    }
}

impl AnyScorer for Fitted {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let command = &self.command;
        let mut order: Vec<usize> = (0..outputs.rows()).collect();
        order.shuffle(&mut self.seed.with("order").rng());
        let mut scratch = Scratch::new().map_err(Error::io(std::env::temp_dir()))?;
        let (arrays, scores) = (scratch.arrays(), scratch.scores());
        self.write_arrays(&arrays, &command.wanted(outputs, &order)?).map_err(|cause| Error::file(&arrays, cause))?;
        let limits = Limits {
            time: Duration::from_secs_f64(command.timeout),
            bytes: BYTES_PER_SCORE * (order.len() as u64 + 1),
        };
        process::run(&command.program, &command.directory, &mut scratch, limits)
            .map_err(|what| command.failure(what))?;
        let mut novelty = vec![0.0; order.len()];
        order.iter().zip(command.read_scores(&scores, order.len())?).for_each(|(&row, score)| novelty[row] = score);
        Ok(novelty)
    }

    fn save(&self) -> Result<Archive> {
        Err(never_saved())
    }
}
