//! `kinless run`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use kinless_core::record::Run;
use kinless_core::{Registry, Result};
use kinless_data::LoadOptions;
use kinless_eval::{Metrics, Summary};
use kinless_experiment::{PlannedRow, dry_run, run_task, submit};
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
    let options = RunOptions { out: arguments.out, fresh: arguments.fresh, progress: true, load };
    if arguments.dry_run {
        return print(trials(&dry_run(&experiment, &options.load)?));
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

/// Prints a run's results and failures.
pub(super) fn conclude(Finished { run, folder }: &Finished) -> Result<Complete> {
    let printed = if run.trials.is_empty() { Ok(true) } else { print(leaderboard(run)) };
    run.failures.iter().for_each(|failure| tracing::error!("{failure}"));
    tracing::info!("results and report.html are in {}", folder.display());
    // A closed pipe must not turn a failed run into a success.
    if run.failures.is_empty() && run.data.intake.failures.is_empty() { printed } else { Ok(false) }
}

fn trials(plan: &[PlannedRow]) -> String {
    let rows = plan.iter().map(|(draw, method)| {
        let detectors: Vec<&str> = method.detectors.iter().map(|named| named.name.as_str()).collect();
        let counts = [draw.known.len(), draw.unknown.len(), draw.rows[0]].map(|count| count.to_string());
        [draw.name.clone(), method.name.clone(), detectors.join(", ")].into_iter().chain(counts).collect()
    });
    let header = ["draw", "method", "detectors", "known families", "unknown families", "training rows"];
    format!("{}\n{} trials", table(&header, 3, rows), plan.len())
}

/// Mean and standard deviation over draws, in the experiment's order.
fn leaderboard(run: &Run) -> String {
    type Figures = [Option<f64>; 7];
    let mut entries: Vec<([&String; 2], Vec<Figures>)> = Vec::new();
    for trial in &run.trials {
        for detection in &trial.detections {
            let (names, of) = ([&trial.method, &detection.detector], Metrics::of(&detection.predictions));
            let figures =
                [of.c_acc, of.d_acc, of.d_acc_binary, of.auroc, of.fpr95, of.macro_f1, Some(trial.cost.train_s)];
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
        names.iter().map(|&name| name.clone()).chain([draws.len().to_string()]).chain((0..7).map(figure)).collect()
    });
    let header =
        ["method", "detector", "draws", "C_Acc", "D_Acc", "D_Acc binary", "AUROC", "FPR95", "macro F1", "train s"];
    table(&header, 2, rows)
}
