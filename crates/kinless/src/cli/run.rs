//! `kinless run` and `kinless import`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use kinless_core::record::Run;
use kinless_core::{Registry, Result};
use kinless_data::LoadOptions;
use kinless_eval::{Metrics, Summary};
use kinless_experiment::{Import, PlannedRow, dry_run, parse_size, run_task, show_size, submit};
use kinless_models::device::{self, Devices};

use super::Complete;
use super::output::{print, table};
use crate::{Experiment, Finished, RunOptions};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The experiment's TOML file
    experiment: PathBuf,
    /// The folder for results and models [default: runs/NAME, and checkpoints/NAME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// auto, cpu, cuda, cuda:N, or cuda:N,M to spread trials over several GPUs
    #[arg(long)]
    device: Option<Devices>,
    /// Change a setting, such as method.mlp.epochs=5; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Check everything and list the trials, without training or writing
    #[arg(long)]
    dry_run: bool,
    /// Delete the run that the folder holds, and start again
    #[arg(long)]
    fresh: bool,
    /// The memory that the run may use, such as 8G [default: what is available]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory: Option<u64>,
    /// The most trials at once [default: as many as threads and memory allow]
    #[arg(long, value_name = "N")]
    trials_at_once: Option<NonZeroUsize>,
    /// Submit the trials to Slurm as a job array
    #[arg(long)]
    slurm: bool,
    /// This process's place in a job array
    #[arg(long, hide = true, requires_all = ["tasks", "out"])]
    task: Option<usize>,
    /// The size of that array
    #[arg(long, hide = true)]
    tasks: Option<NonZeroUsize>,
}

pub(super) fn execute(mut arguments: Arguments, registry: &Registry, load: LoadOptions) -> Result<Complete> {
    arguments.set.extend(arguments.device.map(|device| format!("device={device}")));
    let experiment = Experiment::read(&arguments.experiment, &arguments.set, registry)?;
    let Arguments { out, fresh, memory, trials_at_once, .. } = arguments;
    let progress = arguments.task.is_none();
    let options = RunOptions { out, fresh, progress, memory, trials_at_once, load, ..RunOptions::default() };
    if arguments.dry_run {
        return print(trials(&dry_run(&experiment, &options)?));
    }
    if arguments.slurm {
        let jobs = submit(&experiment, &options)?;
        return print(format!(
            "Submitted the trials as job {} and the report as job {}.\nResults will be in {}",
            jobs.array,
            jobs.merge,
            jobs.folder.display()
        ));
    }
    if let (Some(task), Some(tasks), Some(out)) = (arguments.task, arguments.tasks, &options.out) {
        let failures = run_task(&experiment, &options, out, task, tasks.get())?;
        failures.iter().for_each(|failure| tracing::error!("{failure}"));
        return Ok(failures.is_empty());
    }
    if let (Devices::Auto, Err(why)) = (experiment.device(), device::cuda_devices()) {
        tracing::info!("running on the CPU: {why}");
    }
    conclude(&crate::run(&experiment, &options)?)
}

#[derive(clap::Args)]
pub(super) struct ImportArguments {
    /// The run's folder
    #[arg(value_name = "DIR")]
    run: PathBuf,
    /// A table of id, predicted and novelty for the validation, test and unknown rows, and perhaps of draw
    file: PathBuf,
    /// The tool's name in the results [default: the file's name]
    #[arg(long, value_name = "NAME")]
    method: Option<String>,
    /// The draw of a file without a `draw` column
    #[arg(long, value_name = "NAME")]
    draw: Option<String>,
    /// The share of validation rows that the threshold accepts [default: 0.95]
    #[arg(long, value_name = "SHARE")]
    accept: Option<f64>,
}

pub(super) fn import(arguments: ImportArguments, registry: &Registry) -> Result<Complete> {
    let ImportArguments { run, file, method, draw, accept } = arguments;
    let method = method.unwrap_or_else(|| file.file_stem().unwrap_or_default().to_string_lossy().into());
    conclude(&crate::import(&run, &Import { method, file, draw, accept }, registry)?)
}

/// Prints a run's results and failures.
pub(super) fn conclude(Finished { run, folder }: &Finished) -> Result<Complete> {
    let printed = if run.trials.is_empty() { Ok(true) } else { print(leaderboard(run)) };
    run.failures.iter().for_each(|failure| tracing::error!("{failure}"));
    tracing::info!("results and report.html are in {}", folder.display());
    // A closed pipe must not turn a failed run into a success.
    if run.failures.is_empty() && run.data.intake.failures.is_empty() { printed } else { Ok(false) }
}

fn trials(plan: &[PlannedRow]) -> String {
    let rows = plan.iter().map(|PlannedRow { draw, method, memory }| {
        let detectors: Vec<&str> = method.detectors.iter().map(|named| named.name.as_str()).collect();
        let counts = [draw.known.len(), draw.unknown.len(), draw.rows[0]].map(|count| count.to_string());
        let names = [draw.name.clone(), method.name.clone(), detectors.join(", ")];
        names.into_iter().chain(counts).chain([show_size(*memory)]).collect()
    });
    let header = ["draw", "method", "detectors", "known families", "unknown families", "training rows", "memory"];
    format!("{}\n{} trials", table(&header, 3, rows), plan.len())
}

/// Mean and standard deviation over draws, in the experiment's order.
fn leaderboard(run: &Run) -> String {
    type Figures = [Option<f64>; 7];
    let mut entries: Vec<([String; 2], Vec<Figures>)> = Vec::new();
    for trial in &run.trials {
        for detection in &trial.detections {
            let (names, of) = ([trial.method.clone(), detection.label()], Metrics::of(&detection.predictions));
            let train_s = (!trial.imported).then_some(trial.cost.train_s);
            let figures = [of.c_acc, of.d_acc, of.d_acc_binary, of.auroc, of.fpr95, of.macro_f1, train_s];
            match entries.iter_mut().find(|(other, _)| *other == names) {
                Some((_, draws)) => draws.push(figures),
                None => entries.push((names, vec![figures])),
            }
        }
    }
    let rows = entries.iter().map(|(names, draws)| {
        let figure = |column: usize| match Summary::of(
            &draws.iter().filter_map(|figures| figures[column]).collect::<Vec<_>>(),
        ) {
            Some(Summary { mean, .. }) if column == 6 => format!("{mean:.1}"),
            Some(Summary { mean, deviation: Some(deviation), .. }) => format!("{mean:.2} ±{deviation:5.2}"),
            Some(Summary { mean, .. }) => format!("{mean:.2}"),
            None => "-".into(),
        };
        names.iter().cloned().chain([draws.len().to_string()]).chain((0..7).map(figure)).collect()
    });
    let header =
        ["method", "detector", "draws", "C_Acc", "D_Acc", "D_Acc binary", "AUROC", "FPR95", "macro F1", "train s"];
    table(&header, 2, rows)
}
