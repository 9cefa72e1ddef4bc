//! What the files of a run's folder are called. All paths are relative to it.

pub(super) const INDEX: &str = "run.json";
pub(super) const RESOLVED: &str = "resolved.toml";
pub(super) const RESULTS: &str = "results.csv";
pub(super) const DRIFT: &str = "drift.csv";
pub(super) const PAGE: &str = "report.html";
pub(super) const LOCK: &str = ".lock";

pub(super) const TRIALS: &str = "trials";
pub(super) const PREDICTIONS: &str = "predictions";
pub(super) const MODELS: &str = "checkpoints";
pub(super) const RESUME: &str = "resume";
pub(super) const SLURM: &str = "slurm";
/// Where `kinless report` puts a single run's tables and figures.
pub(super) const EXPORTS: &str = "report";

/// A sweep over the data has one file of splits per dataset.
pub(super) fn splits(dataset: usize) -> String {
    if dataset == 0 { "splits.csv".into() } else { format!("splits-{dataset}.csv") }
}

/// `trial` is the name that a trial's files share, here and below. It holds no `+` or `/`.
pub(super) fn record(trial: &str) -> String {
    format!("{TRIALS}/{trial}.json")
}

pub(super) fn predictions(trial: &str, detector: &str) -> String {
    format!("{PREDICTIONS}/{trial}+{detector}.csv")
}

pub(super) fn model(trial: &str) -> String {
    format!("{MODELS}/{trial}")
}

pub(super) fn checkpoint(trial: &str, key: u64) -> String {
    format!("{RESUME}/{trial}/{key:016x}")
}

/// The subfolder that `path` is in, and the trial that it belongs to.
pub(super) fn trial_of(path: &str) -> Option<(&str, &str)> {
    let (folder, name) = path.split_once('/')?;
    let trial = match folder {
        TRIALS => name.strip_suffix(".json")?,
        PREDICTIONS => name.split_once('+')?.0,
        MODELS => name,
        RESUME => name.split_once('/')?.0,
        _ => return None,
    };
    Some((folder, trial))
}

/// The scripts of a job array with this many tasks, and what its jobs write beside them.
pub(super) fn job_files(tasks: usize) -> Vec<String> {
    let each = (0..tasks).flat_map(|task| [format!("trials-{task}.log"), format!(".lock-{task}")]);
    let names = ["trials.sh", "merge.sh", "merge.log"].map(String::from).into_iter().chain(each);
    names.map(|name| format!("{SLURM}/{name}")).collect()
}
