//! A run's folder: who may write to it, whether it holds this very run, and which trials are finished.
//!
//! Every file is written atomically, and a trial's record is written last. Whenever a process dies,
//! a trial therefore has either a record and all of its files, or no record.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use kinless_core::{Draw, Error, Result};

use super::records::{FORMAT, INDEX, Index, Record, TRIALS, read_index, read_record, record_path, write_json};
use super::{Plan, RunOptions, write_file};

const LOCK: &str = ".lock";
/// How the drafts of atomic writes begin.
const DRAFT: &str = ".kinless-";
pub(super) const RESOLVED: &str = "resolved.toml";
pub(super) const RESULTS: &str = "results.csv";
pub(super) const DRIFT: &str = "drift.csv";
pub(super) const REPORT: &str = "report.html";
pub(super) const PREDICTIONS: &str = "predictions";
pub(super) const RESUME: &str = "resume";
pub(super) const SLURM: &str = "slurm";

/// A locked folder that holds the planned run.
pub(super) struct Folder {
    path: PathBuf,
    models: PathBuf,
    _locks: Vec<File>,
}

impl Folder {
    /// Takes the folder for this process alone, and prepares it unless it holds this run already.
    pub(super) fn claim(plan: &Plan, options: &RunOptions) -> Result<Self> {
        let name = plan.experiment.name();
        let (path, models) = match &options.out {
            Some(out) => (out.clone(), Path::new("checkpoints").into()),
            None => (Path::new("runs").join(name), default_models()?.join(name)),
        };
        let foreign = |entry: &PathBuf| !is_draft(entry) && !entry.ends_with(LOCK);
        if path.is_file() || (!path.join(INDEX).exists() && entries(&path).iter().any(foreign)) {
            return Err(Error::settings(format!(
                "{} holds files that are not a kinless run; choose another --out",
                path.display()
            )));
        }
        fs::create_dir_all(&path).map_err(Error::io(&path))?;
        let mut folder = Self { _locks: vec![lock(&path, false)?], path, models };
        let identity = plan.identity()?;
        if folder.path.join(INDEX).exists() {
            let earlier = read_index(&folder.path)?;
            if options.fresh {
                folder.clear(&earlier)?;
            } else {
                folder.check(&earlier, &identity)?;
                folder.models = earlier.models;
            }
        }
        for inner in ["", TRIALS, PREDICTIONS, RESUME].map(Path::new).into_iter().chain([folder.models.as_path()]) {
            entries(&folder.path.join(inner))
                .iter()
                .filter(|entry| is_draft(entry))
                .for_each(|draft| drop(fs::remove_file(draft)));
        }
        folder.prepare(plan, identity)?;
        Ok(folder)
    }

    /// Shares a prepared folder with the other tasks of a job array.
    pub(super) fn join(plan: &Plan, path: &Path, task: usize) -> Result<Self> {
        let index = read_index(path)?;
        let own = lock_file(&path.join(SLURM).join(format!(".lock-{task}")), false)?;
        let folder = Self { _locks: vec![lock(path, true)?, own], path: path.into(), models: index.models.clone() };
        folder.check(&index, &plan.identity()?).map(|()| folder)
    }

    fn check(&self, earlier: &Index, identity: &BTreeMap<String, String>) -> Result<()> {
        let changed = identity.iter().filter(|&(part, hash)| earlier.identity.get(part) != Some(hash));
        let changed: Vec<&str> = changed.map(|(part, _)| part.as_str()).collect();
        if changed.is_empty() {
            return Ok(());
        }
        Err(Error::settings(format!(
            "{} holds a different run (changed: {}); choose another --out, or replace that run with --fresh",
            self.path.display(),
            changed.join(", ")
        )))
    }

    /// Deletes what the earlier run wrote, and nothing else. Records go first, so that a half-cleared run is unfinished.
    fn clear(&self, earlier: &Index) -> Result<()> {
        let folders = [TRIALS, PREDICTIONS, RESUME, SLURM].map(|inner| self.path.join(inner));
        let models = earlier.trials.iter().map(|(file, _)| self.path.join(&earlier.models).join(file));
        let splits = entries(&self.path).into_iter().filter(|entry| entry.file_name().is_some_and(is_splits));
        for path in folders
            .into_iter()
            .chain(models)
            .chain(splits)
            .chain([RESULTS, DRIFT, REPORT].map(|file| self.path.join(file)))
        {
            if path.exists() {
                if path.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) }
                    .map_err(Error::io(&path))?;
            }
        }
        Ok(())
    }

    fn prepare(&self, plan: &Plan, identity: BTreeMap<String, String>) -> Result<()> {
        let index = Index {
            format: FORMAT,
            name: plan.experiment.name().into(),
            identity,
            models: self.models.clone(),
            data: plan.data[0].summary.clone(),
            draws: plan.draws.iter().map(|draw| draw.summary.clone()).collect(),
            trials: plan.trials.iter().map(|trial| (trial.file.clone(), plan.title(trial))).collect(),
        };
        write_json(&self.path.join(INDEX), &index)?;
        write_file(&self.path.join(RESOLVED), plan.resolved()?.as_bytes())?;
        for (number, data) in plan.data.iter().enumerate() {
            let draws: Vec<Draw> =
                plan.draws.iter().filter(|draw| draw.data == number).map(|draw| draw.draw.clone()).collect();
            let path = self.path.join(splits_name(number));
            kinless_store::write_atomically(&path, |file| {
                kinless_data::write_splits(file, &data.dataset, &draws).map_err(Error::io(&path))
            })?;
        }
        Ok(())
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Where a trial's model goes, relative to the folder.
    pub(super) fn model(&self, file: &str) -> PathBuf {
        self.models.join(file)
    }

    /// Whether a trial succeeded, and its files are still there.
    pub(super) fn is_finished(&self, file: &str) -> bool {
        read_record(&self.path, file).is_ok_and(|record| {
            let mut files = record.extras.iter().map(|extra| &extra.predictions).chain(&record.model);
            record.failures.is_empty() && files.all(|file| self.path.join(file).is_file())
        })
    }

    /// Where an unfinished trial keeps its checkpoints.
    pub(super) fn checkpoints(&self, file: &str) -> PathBuf {
        self.path.join(RESUME).join(file)
    }

    pub(super) fn record(&self, file: &str, record: &Record) -> Result<()> {
        write_json(&record_path(&self.path, file), record)
    }
}

/// `checkpoints`, as seen from `runs/NAME`. Where `runs` is a link, such as to scratch space, `..` leads elsewhere.
fn default_models() -> Result<PathBuf> {
    if Path::new("runs").is_symlink() {
        return std::path::absolute("checkpoints").map_err(Error::io("checkpoints"));
    }
    Ok("../../checkpoints".into())
}

/// A sweep over the data has one file of splits per dataset.
fn splits_name(number: usize) -> String {
    if number == 0 { "splits.csv".into() } else { format!("splits-{number}.csv") }
}

fn is_splits(name: &std::ffi::OsStr) -> bool {
    let digits: String = name.to_string_lossy().chars().filter(char::is_ascii_digit).collect();
    *name == *splits_name(digits.parse().unwrap_or(0))
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT))
}

/// Locks a run's folder until the file is dropped or the process dies.
pub(super) fn lock(folder: &Path, shared: bool) -> Result<File> {
    lock_file(&folder.join(LOCK), shared)
}

fn lock_file(path: &Path, shared: bool) -> Result<File> {
    let file =
        File::options().read(true).write(true).create(true).truncate(false).open(path).map_err(Error::io(path))?;
    match if shared { file.try_lock_shared() } else { file.try_lock() } {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => Err(Error::file(
            path,
            "another kinless process is working in this folder; wait for it, or choose another --out",
        )),
        Err(TryLockError::Error(cause)) => Err(Error::io(path)(cause)),
    }
}
