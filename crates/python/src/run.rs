//! Experiments, their runs, and the whole command line.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::slice::from_ref;
use std::sync::Arc;

use kinless::{Experiment, Finished, RunOptions, report};
use kinless_core::{Error, Result, record};
use kinless_experiment::{Import, Progress, Stage};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::host::{Call, Host};
use crate::{components, settings};

/// The `kinless` command. Slurm's jobs start `program`.
#[pyfunction]
pub(crate) fn command(py: Python, program: Vec<OsString>, arguments: Vec<OsString>) -> PyResult<u8> {
    let host = Arc::<Host>::default();
    let registry = components::registry(&host, PyDict::new(py));
    kinless_experiment::set_program(program);
    host.serve(py, None, move |_| Ok(kinless::main_with(registry, ["kinless".into()].into_iter().chain(arguments))))
}

/// A run's record.
#[pyclass(frozen, module = "kinless._native")]
pub(crate) struct Run {
    run: Arc<record::Run>,
    #[pyo3(get)]
    folder: PathBuf,
}

fn show_trial(call: &Call, progress: &Progress) {
    let what = match progress.stage {
        Stage::Steps { done, total } => format!("{}, {}%", progress.trial, 100 * done / total.max(1)),
        _ => progress.trial.into(),
    };
    call.show(kinless_core::printable(&what), progress.finished as u64, Some(progress.trials as u64));
}

impl Run {
    /// The user may change the working folder later.
    fn of(Finished { run, folder }: Finished) -> Result<Self> {
        Ok(Self { run: run.into(), folder: std::path::absolute(&folder).map_err(Error::io(&folder))? })
    }
}

#[pymethods]
impl Run {
    /// Runs the experiment in the file `path`, or else `experiment` as if it stood there.
    #[staticmethod]
    fn execute(
        path: PathBuf,
        experiment: Option<&Bound<PyDict>>,
        objects: Bound<PyDict>,
        options: (Vec<String>, Option<PathBuf>, bool),
        show: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (py, host, (overrides, out, fresh)) = (objects.py(), Arc::<Host>::default(), options);
        let (registry, table) = (components::registry(&host, objects), experiment.map(settings::table).transpose()?);
        host.call(py, show, move |call| {
            let experiment = match table {
                Some(table) => Experiment::from_table(table, &path, &overrides, &registry)?,
                None => Experiment::read(&path, &overrides, &registry)?,
            };
            let (load, stop) = (call.load_options(), call.stop.clone());
            let on_progress = Arc::new(move |progress: &Progress| show_trial(&call, progress));
            let options = RunOptions { out, fresh, load, stop, on_progress: Some(on_progress), ..Default::default() };
            let finished = kinless::run(&experiment, &options)?;
            finished.run.failures.iter().for_each(|failure| tracing::error!("{failure}"));
            Self::of(finished)
        })
    }

    #[staticmethod]
    fn read(py: Python, folder: PathBuf) -> PyResult<Self> {
        Arc::<Host>::default().call(py, None, move |_| Self::of(Finished { run: kinless::read_run(&folder)?, folder }))
    }

    /// Adds another tool's predictions.
    fn add(
        &self,
        py: Python,
        method: String,
        file: PathBuf,
        draw: Option<String>,
        accept: Option<f64>,
    ) -> PyResult<Self> {
        let (folder, import) = (self.folder.clone(), Import { method, file, draw, accept });
        Arc::<Host>::default().call(py, None, move |_| {
            kinless_experiment::import(&folder, &import, &kinless::registry()).and_then(Self::of)
        })
    }

    #[getter]
    fn failures(&self) -> Vec<String> {
        self.run.failures.clone()
    }

    /// The report's page, tables and figures: each file's name and content.
    fn files(&self, py: Python, options: ReportOptions) -> PyResult<Vec<(String, Vec<u8>)>> {
        let run = self.run.clone();
        Arc::<Host>::default().call(py, None, move |_| report::files(from_ref(&run), &for_report(options)))
    }

    /// Writes those files, as `kinless report` does.
    fn export(&self, py: Python, folder: PathBuf, options: ReportOptions) -> PyResult<Vec<PathBuf>> {
        let run = self.run.clone();
        Arc::<Host>::default().call(py, None, move |_| report::write(from_ref(&run), &for_report(options), &folder))
    }
}

type ReportOptions = (Vec<String>, Vec<String>, Option<String>, BTreeMap<String, String>);

fn for_report((rows, curves, baseline, names): ReportOptions) -> report::Options {
    report::Options { rows, curves, baseline, names }
}
