//! One language model that names a family, without training.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use kinless_core::{
    Archive, Build, Classifier, Component, Context, Error, Inputs, Model, Need, Outputs, Reads, Registry, Result,
    Taxon, Taxonomy, Training, ViewKind, ensure, log_share,
};
use ndarray::Array2;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

use crate::client::{Client, Limits};
use crate::endpoint::{self, Endpoint};
use crate::gate::lock;
use crate::prompt::{Prompt, Question};
use crate::reply::Ending;
use crate::summary::summary;

/// A model is given up once this many replies were cut off before an answer, and they are most of its replies.
const CUT_REPLIES: usize = 16;

/// These settings are part of a saved model, which may come from a stranger. None of them may ever hold an address, a
/// path, a variable's whole name or free fields for the request.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Llm {
    /// The model's name at the endpoint. It must be given.
    model: String,
    /// Which endpoint: `lab` stands for the variables KINLESS_LLM_LAB_URL and KINLESS_LLM_LAB_KEY. Without one they are
    /// KINLESS_LLM_URL and KINLESS_LLM_KEY.
    endpoint: Option<String>,
    /// The families' names and aliases: `common`, `malapi`, a TOML file or a list. Without one, the data's own names.
    taxonomy: Option<Taxonomy>,
    /// The messages, or a TOML file that holds them.
    prompt: Prompt,
    /// Characters of a sample that the model sees, up to 1,000,000.
    max_chars: usize,
    /// The longest reply, in tokens. A model that thinks first needs thousands.
    max_tokens: u32,
    /// For a reasoning model that refuses `max_tokens` and `temperature`: send only `max_completion_tokens`.
    reasoning: bool,
    /// The most requests in flight at the endpoint, over all trials of a process; up to 64.
    concurrency: usize,
    /// Seconds that one request may take.
    timeout: f64,
    /// Further attempts after a time-out, a broken connection or reply, or status 408, 429 or 5xx; up to 10.
    retries: u32,
    /// Keep replies in the user's cache folder, so that no request is made twice.
    cache: bool,
}

impl Default for Llm {
    fn default() -> Self {
        Self {
            model: String::new(),
            endpoint: None,
            taxonomy: None,
            prompt: Prompt::default(),
            max_chars: 4000,
            max_tokens: 16,
            reasoning: false,
            concurrency: 4,
            timeout: 120.0,
            retries: 4,
            cache: true,
        }
    }
}

impl Component for Llm {
    const NAME: &str = "llm";
    const SUMMARY: &str = "A language model that names a family, at a chat endpoint that you set";
    const CITATION: &str = "Bai et al. 2026, arXiv:2604.02490";
    const INCLUDES: &[&str] = &["taxonomy", "prompt"];

    fn check(&self) -> Result<()> {
        endpoint::check_name(self.endpoint.as_deref())?;
        ensure(!self.model.contains(char::is_control), "model", "free of control characters")?;
        ensure((1..=1_000_000).contains(&self.max_chars), "max_chars", "from 1 to 1,000,000")?;
        ensure((1..=100_000).contains(&self.max_tokens), "max_tokens", "from 1 to 100,000")?;
        ensure((1..=64).contains(&self.concurrency), "concurrency", "from 1 to 64")?;
        ensure((0.01..=3600.0).contains(&self.timeout), "timeout", "from 0.01 to 3,600 seconds")?;
        ensure(self.retries <= 10, "retries", "from 0 to 10")?;
        self.prompt.check().map_err(|error| error.under("prompt"))
    }
}

impl Build<dyn Classifier> for Llm {
    fn build(&mut self, _: &Registry) -> Result<Box<dyn Classifier>> {
        self.taxonomy.as_mut().map(Taxonomy::resolve).transpose()?;
        Ok(Box::new(self.clone()))
    }
}

impl Llm {
    fn model(&self, families: Vec<String>) -> Result<Box<dyn Model>> {
        let plain = |name: &String| Taxon { name: name.clone(), group: String::new(), aliases: Vec::new() };
        let taxa = match &self.taxonomy {
            Some(taxonomy) => taxonomy.of(&families)?,
            None => families.iter().map(plain).collect(),
        };
        let limits = Limits { concurrency: self.concurrency, timeout: self.timeout, retries: self.retries };
        let client = Client::new(Endpoint::named(self.endpoint.as_deref())?, limits, self.cache)?;
        Ok(Box::new(Ready { question: Question::new(&self.prompt, &taxa)?, settings: self.clone(), families, client }))
    }
}

impl Classifier for Llm {
    fn reads(&self) -> Option<Reads> {
        Some(Reads::any(&[ViewKind::Text, ViewKind::Files]))
    }

    fn accepts(&self, _: bool) -> Result<()> {
        ensure(!self.model.is_empty(), "model", "given: the language model's name at your endpoint")?;
        Endpoint::named(self.endpoint.as_deref()).map(drop)
    }

    fn offers(&self) -> Vec<Need> {
        Vec::new()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        let hash = |row| Some(xxh3_128(summary(inputs, row, self.max_chars).ok()?.as_bytes()));
        (0..inputs.len()).into_par_iter().map(hash).collect()
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        self.model(training.families.to_vec())
    }

    fn load(&self, archive: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        self.model(archive.get("families")?)
    }
}

struct Ready {
    settings: Llm,
    families: Vec<String>,
    question: Question,
    client: Client,
}

/// The family that a reply names, or else how it ended.
type Answer = Result<usize, Ending>;

impl Ready {
    fn answer(&self, inputs: &Inputs, row: usize) -> Result<Answer> {
        let Llm { model, max_chars, max_tokens, reasoning, .. } = &self.settings;
        let messages = self.question.messages(&summary(inputs, row, *max_chars)?);
        let request = match reasoning {
            true => json!({ "model": model, "messages": messages, "max_completion_tokens": max_tokens }),
            false => json!({ "model": model, "messages": messages, "max_tokens": max_tokens, "temperature": 0 }),
        };
        let reply =
            self.client.reply(&request.to_string()).map_err(|error| Error::failed(format!("{model}: {error}")))?;
        Ok(self.question.answer(&reply.text).ok_or(reply.ending))
    }

    /// Each row with its answer, in no order. The first failure stops every worker before its next row.
    fn answers(&self, inputs: &Inputs) -> Result<Vec<(usize, Answer)>> {
        let (next, rows, counts) = (AtomicUsize::new(0), inputs.len(), Mutex::new((0, 0)));
        let ask = |row| {
            let answer = self.answer(inputs, row)?;
            let (replies, cut) = &mut *lock(&counts);
            (*replies, *cut) = (*replies + 1, *cut + usize::from(answer == Err(Ending::Cut)));
            // Waiting for the last row would pay for every sample, to learn nothing.
            if *cut >= CUT_REPLIES && (*cut == *replies || *cut * 2 > rows) {
                let Llm { model, max_tokens, .. } = &self.settings;
                return Err(Error::failed(format!(
                    "{model}: {cut} of {replies} replies reached `max_tokens` ({max_tokens}) before an answer; raise \
                     it, to thousands for a model that thinks first"
                )));
            }
            Ok((row, answer))
        };
        let work = || -> Result<Vec<_>> {
            let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&row| row < rows);
            let answers = taken.map(ask);
            answers.collect::<Result<_>>().inspect_err(|_| next.store(rows, Ordering::Relaxed))
        };
        // These threads mostly wait, so they stay out of the pool that does the arithmetic.
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..self.settings.concurrency.min(rows)).map(|_| scope.spawn(work)).collect();
            let parts =
                workers.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            Ok(parts.collect::<Result<Vec<_>>>()?.concat())
        })
    }
}

impl Model for Ready {
    /// The named family has the whole vote. An abstention shares it evenly.
    fn outputs(&self, inputs: &Inputs, _: &[Need]) -> Result<Outputs> {
        let (rows, families, model) = (inputs.len(), self.families.len(), &self.settings.model);
        tracing::info!("asking {model} at {} about {rows} samples", self.client.endpoint());
        let mut logits = Array2::from_elem((rows, families), log_share(1.0 / families as f64));
        let answers = self.answers(inputs)?;
        for &(row, answer) in &answers {
            let Ok(family) = answer else { continue };
            logits.row_mut(row).fill(log_share(0.0));
            logits[[row, family]] = log_share(1.0);
        }
        for (ending, why) in [
            (Ending::Whole, "its reply was no known family's name"),
            (Ending::Cut, "its reply reached `max_tokens` before an answer"),
            (Ending::Filtered, "the service's content filter refused them"),
        ] {
            let abstentions = answers.iter().filter(|(_, answer)| *answer == Err(ending)).count();
            if abstentions > 0 {
                tracing::warn!("{model} abstained on {abstentions} of {rows} samples: {why}");
            }
        }
        Ok(Outputs { logits, ..Outputs::default() })
    }

    fn save(&self) -> Result<Archive> {
        Archive::default().with("families", &self.families)
    }
}
