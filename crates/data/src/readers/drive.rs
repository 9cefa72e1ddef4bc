//! The one way in which readers are run, for `load`, `extract` and `stream` alike.

use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard};

use kinless_core::{Error, Reads, Result, ViewSchema};

use super::{Reader, Way, detect, each_file};
use crate::labels::Labels;
use crate::ordered::Sink;
use crate::rows::{Failure, Rows};
use crate::survey::Survey;
use crate::text::quote;
use crate::walk::{Found, walk};
use crate::{DataSettings, LoadOptions};

/// What the readers are asked for.
pub struct Request<'a> {
    pub settings: &'a DataSettings,
    pub options: &'a LoadOptions,
    /// Labels for the rows.
    pub labels: Option<&'a Labels>,
    /// Whether a table must have a family column.
    pub needs_family: bool,
    /// Whether a bad row is reported and passed over, as a bad file always is, rather than ending the work.
    pub lenient: bool,
    /// The views to make beside the main one, where the format allows.
    pub wishes: &'a [Reads],
    /// The main view that a saved model needs.
    pub model: Option<&'a ViewSchema>,
    /// The canonical path of an earlier output, which may lie among the samples.
    pub output: Option<PathBuf>,
    /// What the readers have learnt about the columns.
    pub survey: Mutex<Survey>,
}

impl<'a> Request<'a> {
    /// Reads what `settings` say, and asks for nothing more.
    pub fn new(settings: &'a DataSettings, options: &'a LoadOptions) -> Self {
        Self {
            settings,
            options,
            labels: None,
            needs_family: false,
            lenient: false,
            wishes: &[],
            model: None,
            output: None,
            survey: Mutex::default(),
        }
    }

    /// The survey, if a dataset is being loaded. A stream keeps nothing that grows.
    pub fn survey(&self) -> Option<MutexGuard<'_, Survey>> {
        (!self.lenient).then(|| self.survey.lock().expect("no thread fails while it holds the survey"))
    }

    /// Refuses a table that says beforehand that it is too large for a dataset. A stream has no such limit.
    pub(super) fn check_size(&self, path: &Path, rows: u64, width: usize) -> Result<()> {
        if self.lenient { Ok(()) } else { crate::limits::check_size(path, rows, width) }
    }

    pub(super) fn is_label_file(&self, file: &Found) -> bool {
        self.labels.is_some_and(|labels| labels.path.file_name() == file.path.file_name() && !file.named)
    }

    /// The files under `root` that `reader` reads, and the places that could not be listed.
    fn files<'b>(&'b self, root: &'b Path, reader: &'b Reader) -> impl Iterator<Item = Result<Found>> + use<'a, 'b> {
        let is_output = |file: &Found| self.output.is_some() && file.path.canonicalize().ok() == self.output;
        let is_input = move |file: &Found| reader.takes(file) && !self.is_label_file(file) && !is_output(file);
        walk(root).filter(move |file| file.as_ref().map_or(true, is_input))
    }
}

/// Reads `roots` in order. The rows that reach `sink` have ids, labels and no faults.
pub fn read(roots: &[PathBuf], request: &Request, sink: Sink<Rows>) -> Result<()> {
    let jobs = roots.iter().map(|root| Ok((root, detect(root, request)?))).collect::<Result<Vec<_>>>()?;
    let progress = request.options.progress.as_ref();
    let countable = progress.is_some() && jobs.iter().all(|(_, reader)| reader.is_per_file());
    let total = countable.then(|| jobs.iter().map(|(root, reader)| request.files(root, reader).count() as u64).sum());
    let mut tally = Tally::default();
    let mut pass = |mut rows: Rows| {
        if request.options.stop.as_ref().is_some_and(|stop| stop.load(Ordering::Relaxed)) {
            return Err(Error::failed("reading was stopped"));
        }
        tally.admit(&mut rows, request)?;
        progress.inspect(|progress| progress(tally.done, total));
        sink(rows)
    };
    for run in jobs.chunk_by(|a, b| a.1.name == b.1.name) {
        let reader = run[0].1;
        let mut files = run.iter().flat_map(|(root, _)| request.files(root, reader));
        let mut feed = |push: Sink<Result<Found>>| files.try_for_each(push);
        match reader.way {
            Way::Sample(_) => each_file::read(reader, feed, request, &mut pass)?,
            Way::Rows(read) => feed(&mut |file| match file {
                Ok(file) => read(&file.path, request, &mut pass),
                Err(error) => pass(Rows::failed(error)),
            })?,
        }
    }
    request.labels.map_or(Ok(()), |labels| tally.check(labels))
}

/// What has passed so far.
#[derive(Default)]
struct Tally {
    /// Rows, and files that gave none.
    done: u64,
    rows: usize,
    /// Rows that were handed on.
    sound: usize,
    /// Rows without an id of their own.
    numbered: usize,
    /// Rows that the label file lists.
    labelled: usize,
    first_id: String,
}

impl Tally {
    fn admit(&mut self, rows: &mut Rows, request: &Request) -> Result<()> {
        self.done += (rows.samples.len() + rows.failures.len() + rows.intake.left_out.values().sum::<usize>()) as u64;
        rows.failures.iter_mut().for_each(|failure| failure.row = self.sound);
        let mut sound = Vec::with_capacity(rows.samples.len());
        for sample in &mut rows.samples {
            self.numbered += usize::from(sample.id.is_empty());
            self.labelled += usize::from(request.labels.is_some_and(|labels| labels.apply(sample, self.rows)));
            self.rows += 1;
            if sample.id.is_empty() {
                sample.id = self.rows.to_string();
            }
            if self.rows == 1 {
                self.first_id.clone_from(&sample.id);
            }
            sound.push(sample.fault.is_none());
            match sample.fault.take() {
                Some(fault) if request.lenient => {
                    rows.failures.push(Failure { row: self.sound, id: sample.id.clone(), ..(*fault).into() });
                }
                Some(fault) => return Err(*fault),
                None => self.sound += 1,
            }
        }
        rows.retain(&sound);
        Ok(())
    }

    fn check(&self, labels: &Labels) -> Result<()> {
        let why = if self.numbered > 0 && self.rows != labels.len() {
            format!(
                "has {} rows, but the data has {}; data without ids is labelled row by row, and both \
                 files need a header",
                labels.len(),
                self.rows
            )
        } else if self.rows > self.numbered && !labels.has_ids() {
            "has no `id` or `sha256` column; name one with `id_column`".into()
        } else if self.rows > 0 && self.labelled == 0 {
            format!("lists none of the samples, whose ids look like {}", quote(&self.first_id))
        } else {
            return Ok(());
        };
        Err(Error::file(&labels.path, why))
    }
}
