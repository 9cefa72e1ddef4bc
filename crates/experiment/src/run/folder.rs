//! A run's folder, locked for writing. Every write and deletion goes through its ledger.
//!
//! Every file is written atomically, and a trial's record is written last and deleted first. Whenever a process dies,
//! a trial therefore has either a record and all of its files, or no record.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use kinless_core::{Archive, Error, Predictions, Result};
use kinless_store::{DRAFT, Owned, archive_file, write_file};
use serde::Serialize;

use super::layout::{self, EXPORTS, LOCK, MODELS, PREDICTIONS, RESUME, SLURM, TRIALS};
use super::lock::lock;
use super::records::{RunIndex, TrialRecord, read_index, read_record};

/// The ledger's word for the run's files in its folder, and for its models outside.
pub(super) const RUN: &str = "run";
pub(super) const RUN_OUTSIDE: &str = "run (models)";

pub(super) struct RunFolder {
    pub(super) files: Owned,
    /// `checkpoints/NAME`, if this is `runs/NAME`. A run that was moved or copied has no say over it.
    pub(super) outside: Option<Owned>,
    /// Where new models go, relative to the folder.
    pub(super) models: PathBuf,
    _locks: Vec<File>,
}

impl RunFolder {
    /// Takes a folder for this process alone. Its models go inside it.
    pub(super) fn lock(path: &Path) -> Result<Self> {
        fs::create_dir_all(path).map_err(Error::io(path))?;
        Ok(Self::with_locks(path, vec![lock(&path.join(LOCK), false)?]))
    }

    fn with_locks(path: &Path, locks: Vec<File>) -> Self {
        Self { files: Owned::open(path, RUN), outside: None, models: MODELS.into(), _locks: locks }
    }

    /// Takes the folder of an earlier run for this process alone, to add to its results.
    pub(super) fn open(path: &Path) -> Result<(Self, RunIndex)> {
        read_index(path)?;
        let folder = Self::lock(path)?;
        let index = read_index(path)?;
        folder.adopt(&index).map(|()| (folder, index))
    }

    /// Shares a prepared folder with the other tasks of a job array.
    pub(super) fn join(path: &Path, task: usize) -> Result<(Self, RunIndex)> {
        let index = read_index(path)?;
        let locks = vec![lock(&path.join(LOCK), true)?, lock(&path.join(SLURM).join(format!(".lock-{task}")), false)?];
        let mut folder = Self::with_locks(path, locks);
        if index.models != folder.models {
            folder.outside = Some(Owned::listed_in(path, &path.join(&index.models), RUN_OUTSIDE));
            folder.models = index.models.clone();
        }
        Ok((folder, index))
    }

    pub(super) fn path(&self) -> &Path {
        self.files.folder()
    }

    /// Lists the files of a run that has no ledger, as format 1 has none. Only names that a run gives are taken.
    pub(super) fn adopt(&self, index: &RunIndex) -> Result<()> {
        if self.files.lists(layout::INDEX) {
            return Ok(());
        }
        let mut names: Vec<String> =
            (0..index.draws.len()).map(|draw| layout::splits(index.dataset_of(draw))).collect();
        names.extend([layout::RESOLVED, layout::RESULTS, layout::DRIFT, layout::PAGE].map(String::from));
        let mut outside = Vec::new();
        for trial in index.files() {
            let record = read_record(self.path(), trial).unwrap_or_default();
            let predictions = record.extras.iter().map(|extra| extra.predictions.to_string_lossy().into_owned());
            let checkpoints = entries(&self.path().join(RESUME).join(trial));
            let keys = checkpoints.iter().filter_map(|it| u64::from_str_radix(it.file_name()?.to_str()?, 16).ok());
            let own = predictions.chain(keys.map(|key| layout::checkpoint(trial, key)));
            let own = own.chain([layout::record(trial), layout::model(trial)]);
            names.extend(own.filter(|name| layout::trial_of(name).is_some_and(|(_, of)| of == trial)));
            outside.push(trial);
        }
        names.extend(layout::job_files(index.trials.len()));
        let there = |folder: &Owned, name: &str| folder.folder().join(name).is_file();
        let models = kinless_store::resolve(&self.path().join(&index.models));
        if let Some(folder) = self.outside.as_ref().filter(|it| kinless_store::resolve(it.folder()) == models) {
            outside.retain(|name| there(folder, name));
            folder.reserve(&outside)?;
        }
        names.retain(|name| there(&self.files, name));
        names.push(layout::INDEX.into());
        self.files.reserve(&names)
    }

    /// Returns the file's path. `detector` is a name that is safe in one.
    pub(super) fn write_predictions(&self, trial: &str, detector: &str, predictions: &Predictions) -> Result<PathBuf> {
        let name = layout::predictions(trial, detector);
        let path = self.path().join(&name);
        self.files.write(&name, |file| kinless_data::write_predictions(file, predictions).map_err(Error::io(path)))?;
        Ok(name.into())
    }

    /// Writes one of the run's own records. Nobody edits those, so a damaged one is still the run's to replace.
    pub(super) fn write_json(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.files.check(name)?;
        self.files.reserve(&[name])?;
        write_file(&self.path().join(name), &serde_json::to_vec(value).map_err(Error::failed)?)
    }

    /// Who keeps a trial's model, and under which name.
    pub(super) fn model(&self, trial: &str) -> (&Owned, String) {
        match &self.outside {
            Some(outside) if self.models != Path::new(MODELS) => (outside, trial.into()),
            _ => (&self.files, layout::model(trial)),
        }
    }

    /// Stores the file that `save` writes as a trial's model, and returns its path relative to the folder.
    pub(super) fn save_model<T>(&self, trial: &str, save: impl FnOnce(&Path) -> Result<T>) -> Result<(PathBuf, T)> {
        let (keeper, name) = self.model(trial);
        Ok((self.models.join(trial), keeper.save(&name, save)?))
    }

    pub(super) fn write_checkpoint(&self, trial: &str, key: u64, state: &Archive) -> Result<()> {
        let name = layout::checkpoint(trial, key);
        self.files.reserve(&[&name])?;
        archive_file::write(&self.path().join(name), state)
    }

    pub(super) fn read_checkpoint(&self, trial: &str, key: u64) -> Result<Archive> {
        archive_file::read(&self.path().join(layout::checkpoint(trial, key)))
    }

    pub(super) fn discard_checkpoints(&self, trial: &str) -> Result<()> {
        if !self.path().join(RESUME).join(trial).exists() {
            return Ok(());
        }
        self.files.remove(|name| layout::trial_of(name) == Some((RESUME, trial)))
    }

    /// Writes a trial's record, and deletes the predictions that only its earlier one named.
    pub(super) fn write_record(&self, trial: &str, record: &TrialRecord) -> Result<()> {
        let replaces = self.files.lists(&layout::record(trial));
        self.write_json(&layout::record(trial), record)?;
        let names = |record: &TrialRecord, name: &str| record.extras.iter().any(|it| it.predictions == Path::new(name));
        let is_own = |name: &str| layout::trial_of(name) == Some((PREDICTIONS, trial));
        if replaces { self.files.remove(|name| is_own(name) && !names(record, name)) } else { Ok(()) }
    }

    /// Whether all that `record` names is still there.
    pub(super) fn has_files_of(&self, record: &TrialRecord) -> bool {
        let mut files = record.extras.iter().map(|extra| &extra.predictions).chain(&record.model);
        files.all(|file| self.path().join(file).is_file())
    }

    /// Deletes the results and models of the trials that `unwanted` picks. Their checkpoints stay.
    pub(super) fn remove_trials(&self, unwanted: impl Fn(&str) -> bool) -> Result<()> {
        for subfolders in [&[TRIALS][..], &[PREDICTIONS, MODELS]] {
            let picked = |(folder, trial): (&str, &str)| subfolders.contains(&folder) && unwanted(trial);
            self.files.remove(|name| layout::trial_of(name).is_some_and(picked))?;
        }
        self.outside.iter().try_for_each(|outside| outside.remove(&unwanted))
    }

    /// Deletes what `kinless report` exported into the folder, since it shows other results than the run now has.
    pub(super) fn remove_exports(&self) -> Result<()> {
        let path = self.path().join(EXPORTS);
        if !path.is_dir() || path.is_symlink() {
            return Ok(());
        }
        Owned::open(&path, "report").remove(|_| true)?;
        match fs::remove_dir(&path) {
            Ok(()) => tracing::info!("the results change, so {} is deleted; `kinless report` makes it", path.display()),
            Err(_) => tracing::warn!("the results change, and what is left in {} may show old ones", path.display()),
        }
        Ok(())
    }

    /// Deletes the unfinished files of killed processes.
    pub(super) fn remove_drafts(&self) {
        let inner = ["", TRIALS, PREDICTIONS, MODELS].map(|inner| self.path().join(inner));
        let outside = self.outside.iter().map(|outside| outside.folder().to_owned());
        let trials = entries(&self.path().join(RESUME));
        for folder in inner.iter().cloned().chain(outside).chain(trials.iter().cloned()) {
            entries(&folder).iter().filter(|entry| is_draft(entry)).for_each(|draft| drop(fs::remove_file(draft)));
        }
        trials.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

pub(super) fn is_draft(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(DRAFT))
}
