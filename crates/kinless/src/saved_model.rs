//! A recogniser at work on files: PE files, archives, folders and tables.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use kinless_core::{Context, Error, Result, Seed, Unattended};
use kinless_data::{Batch, Decimal, Failure, LoadOptions};
use kinless_method::{Finding, InboxFindings, InboxOptions, JudgeOptions, Recogniser, Samples};

/// A [`Recogniser`] that reads its samples from files, as its training samples were read.
pub struct SavedModel(Recogniser);

/// How to read and judge files.
#[derive(Clone, Default)]
pub struct PredictOptions {
    /// How to judge each sample.
    pub judge: JudgeOptions,
    /// A table's decimal mark, where its numbers leave doubt.
    pub decimal: Option<Decimal>,
    /// The password of zip archives, if it is not `infected`.
    pub password: Option<String>,
    /// The cache and the progress display.
    pub load: LoadOptions,
}

impl From<Recogniser> for SavedModel {
    fn from(recogniser: Recogniser) -> Self {
        Self(recogniser)
    }
}

impl Deref for SavedModel {
    type Target = Recogniser;

    fn deref(&self) -> &Recogniser {
        &self.0
    }
}

impl SavedModel {
    /// Loads a model that is made of built-in components, onto the CPU. [`Recogniser::load`] takes any other.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Recogniser::load(path, &crate::registry(), &Unattended).map(Self)
    }

    /// The findings for PE files, folders or tables. Any input that cannot be read is an error.
    pub fn predict(&self, paths: &[impl AsRef<Path>]) -> Result<Vec<Finding>> {
        let mut all = Vec::new();
        self.predict_each(paths, &PredictOptions::default(), |findings, failures| {
            all.extend(findings);
            failures.first().map_or(Ok(()), |failure| Err(Error::failed(failure)))
        })?;
        Ok(all)
    }

    /// Streams the findings in batches, in input order, each with the inputs among them that could not be read.
    pub fn predict_each(
        &self,
        paths: &[impl AsRef<Path>],
        options: &PredictOptions,
        mut take: impl FnMut(Vec<Finding>, Vec<Failure>) -> Result<()>,
    ) -> Result<()> {
        self.threshold(options.judge.accept)?;
        self.read(paths, options, |batch| {
            take(self.judge_with(&Samples::from(&batch), &options.judge)?, batch.failures)
        })
    }

    /// The findings of all the samples as one inbox, and the inputs that could not be read.
    pub fn predict_inbox(
        &self,
        paths: &[impl AsRef<Path>],
        options: &PredictOptions,
        whole: InboxOptions,
        context: &dyn Context,
    ) -> Result<(InboxFindings, Vec<Failure>)> {
        let (mut inbox, mut failures, mut rows) = (self.inbox(&options.judge, whole)?, Vec::new(), 0);
        self.read(paths, options, |batch| {
            inbox.add(&Samples::from(&batch))?;
            failures.extend(batch.failures.into_iter().map(|failure| Failure { row: rows + failure.row, ..failure }));
            rows += batch.ids.len();
            Ok(())
        })?;
        Ok((inbox.finish(Seed(0), context)?, failures))
    }

    /// Streams the samples in batches, with the views that the model reads.
    pub fn read(
        &self,
        paths: &[impl AsRef<Path>],
        options: &PredictOptions,
        mut take: impl FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let manifest = self.manifest();
        let reading = manifest.reading.clone().with_decimal(options.decimal).with_password(options.password.clone());
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().into()).collect();
        kinless_data::stream(&paths, &manifest.views, &reading, &options.load, |batch| {
            batch.left_out.iter().for_each(|(reason, count)| tracing::warn!("{count} records were left out: {reason}"));
            take(batch)
        })
    }
}
