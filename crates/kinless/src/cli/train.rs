//! `kinless train`.

use std::path::PathBuf;
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kinless_core::{Algebra, Context, Error, Registry, Result, Seed};
use kinless_data::LoadOptions;
use kinless_models::device::Devices;
use kinless_store::OutputFile;

use super::output::print;
use super::{Complete, data, model};
use crate::{Experiment, KnownRows, Method};

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    data: data::Arguments,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// A method of the experiment, or a preset such as cns-net [default: the experiment's only method, or `default`]
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// auto, cpu, cuda or cuda:N
    #[arg(long)]
    device: Option<Devices>,
}

/// A device, and a bar for the training at hand.
struct Terminal {
    cuda: Option<usize>,
    bar: ProgressBar,
}

impl Context for Terminal {
    fn cuda(&self) -> Option<usize> {
        self.cuda
    }

    fn algebra(&self) -> Option<Arc<dyn Algebra>> {
        self.cuda.map(|gpu| kinless_models::algebra(Some(gpu)))
    }

    fn progress(&self, done: usize, total: usize) {
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
    }
}

pub(super) fn execute(arguments: &Arguments, registry: &Registry, load: &LoadOptions) -> Result<Complete> {
    // Every row is learned from, so the experiment's split must not cost the method its detectors.
    let experiment = arguments.data.experiment(&["split={}"], registry)?;
    let mut preset = None;
    let method = match (&arguments.method, experiment.methods()) {
        (None, [only]) => only,
        (None, _) => return Err(several(&experiment)),
        (Some(name), methods) => match methods.iter().find(|method| method.name == *name) {
            Some(method) => method,
            None => preset.insert(Method::preset(name, registry).map_err(|error| error.under("--method"))?),
        },
    };
    if !method.can_be_saved() {
        return Err(Error::settings(format!(
            "{} runs a program of yours, which a saved model may never do",
            method.name
        )));
    }
    let out = OutputFile::claim(&arguments.out, "train")?;
    let cuda = arguments.device.as_ref().unwrap_or(experiment.device()).resolve()?.for_worker(0);

    let dataset = kinless_data::load_views(experiment.data(), &method.classifier.wishes(), load);
    let dataset = dataset.map_err(|error| experiment.locate(error.under("data")))?;
    dataset.intake.remarks().for_each(|remark| tracing::warn!("{remark}"));
    let (known, seed) = (KnownRows::of(&dataset, experiment.data())?, Seed(experiment.seed()));

    let style = ProgressStyle::with_template("{msg:32!} {bar:30} {elapsed}").expect("the template is valid");
    let bar = ProgressBar::new(1).with_style(style).with_finish(ProgressFinish::AndClear);
    let context = Terminal { cuda, bar: bar.with_message("training and calibrating") };
    let mut recogniser = method.fit(&known, seed, &context)?;
    context.bar.set_message("hiding families in turn");
    // The model is worth having without this estimate.
    let rehearsed = recogniser.rehearse(method, &known, seed, &context);
    drop(context);
    rehearsed.unwrap_or_else(|error| tracing::warn!("how often a new family is caught is not known: {error}"));
    out.save(|draft| recogniser.save(draft))?;

    let (manifest, path) = (recogniser.manifest(), arguments.out.display());
    let rows: usize = manifest.rows.iter().sum();
    tracing::info!("{path} learned from {rows} samples in {} families", manifest.families.len());
    model::expectation(manifest).map(print).transpose()?;
    Ok(dataset.intake.failures.is_empty())
}

fn several(experiment: &Experiment) -> Error {
    let names: Vec<&str> = experiment.methods().iter().map(|method| method.name.as_str()).collect();
    Error::settings(format!("the experiment has several methods; pick one with --method: {}", names.join(", ")))
}
