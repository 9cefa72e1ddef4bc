//! The recogniser under `OpenSetClassifier`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless::models::device::Devices;
use kinless::{
    Finding, InboxFindings, InboxOptions, JudgeOptions, KnownRows, Method, PredictOptions, Recogniser, Samples,
    SavedModel, Way,
};
use kinless_core::{Archive, Error, Result, Seed};
use kinless_data::Failure;
use ndarray::{Array2, Axis};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde_json::json;

use crate::host::{Call, Host};
use crate::samples::Given;
use crate::{components, settings};

/// A fitted or loaded model.
#[pyclass(frozen, module = "kinless._native")]
pub(crate) struct Model {
    model: Arc<SavedModel>,
    host: Arc<Host>,
    /// Why it has no threshold, if its rows were too few for one.
    #[pyo3(get)]
    uncalibrated: Option<String>,
}

fn on_device(call: Call, device: &str) -> Result<Call> {
    let devices: Devices = device.parse().map_err(|why| Error::settings(why).under("device"))?;
    Ok(call.on(devices.resolve()?.for_worker(0)))
}

/// Any input that cannot be read is an error, since the results would no longer line up with the inputs.
fn all_read(failures: &[Failure]) -> Result<()> {
    let Some(Failure { id, reason, .. }) = failures.first() else { return Ok(()) };
    Err(Error::file(id, reason))
}

impl Model {
    /// Has `take` add what it finds in each batch to a `T`.
    fn each<T: Send + 'static>(
        &self,
        samples: &Bound<PyAny>,
        show: Option<&Bound<PyAny>>,
        mut all: T,
        take: fn(&Recogniser, &Samples, &mut T) -> Result<()>,
    ) -> PyResult<T> {
        let (given, model) = (Given::of(samples)?, self.model.clone());
        self.host.call(samples.py(), show, move |call| {
            let mut take = |samples: &Samples| take(&model, samples, &mut all);
            match given {
                Given::Rows(samples) => in_blocks(&samples, &call, take),
                Given::Paths(paths) => {
                    let options = PredictOptions { load: call.load_options(), ..PredictOptions::default() };
                    model
                        .read(&paths, &options, |batch| all_read(&batch.failures).and_then(|()| take(&(&batch).into())))
                }
            }?;
            Ok(all)
        })
    }
}

/// A stop is noticed, and progress shown, between blocks.
fn in_blocks(samples: &Samples, call: &Call, mut take: impl FnMut(&Samples) -> Result<()>) -> Result<()> {
    Vec::from_iter(0..samples.len()).chunks(8192).try_for_each(|rows| {
        call.show("judging", rows[0] as u64, Some(samples.len() as u64));
        kinless_core::Context::proceed(call).and_then(|()| take(&samples.select(rows)))
    })
}

/// The records of `kinless predict --format jsonl`, in the order of the inputs.
fn add_records(records: &mut Vec<String>, findings: Vec<Finding>, failures: Vec<Failure>) -> Result<()> {
    let failed = failures.into_iter().map(|failure| {
        tracing::warn!("{failure}");
        let Failure { row, id, path, reason } = failure;
        let path = path.map(|path| path.display().to_string());
        (row, json!({ "id": id, "verdict": "failed", "path": path, "error": reason }).to_string())
    });
    let found = findings.iter().map(|finding| serde_json::to_string(finding).expect("findings are plain data"));
    let mut all: Vec<_> = failed.chain(found.enumerate()).collect();
    all.sort_by_key(|&(row, _)| row);
    records.extend(all.into_iter().map(|(_, record)| record));
    Ok(())
}

#[pymethods]
impl Model {
    /// With too few rows for a threshold, it still names families.
    #[staticmethod]
    fn fit(
        method: &Bound<PyDict>,
        objects: Bound<PyDict>,
        samples: &Bound<PyAny>,
        labels: Vec<String>,
        groups: Option<Vec<Option<String>>>,
        options: (u64, String),
        show: Option<&Bound<PyAny>>,
    ) -> PyResult<Self> {
        let (host, table, given) = (Arc::<Host>::default(), settings::table(method)?, Given::of(samples)?);
        let (registry, seed) = (components::registry(&host, objects), Seed(options.0));
        let (recogniser, uncalibrated) = host.call(method.py(), show, move |call| {
            let mut method = Method::new(table, 0, Path::new("."), &registry)?;
            let call = on_device(call, &options.1)?;
            let samples = match given {
                Given::Rows(samples) => samples,
                Given::Paths(paths) => {
                    let batch = kinless_data::read_files(&paths, &method.classifier.wishes(), &call.load_options())?;
                    all_read(&batch.failures)?;
                    let rule = format!("one file for each label, but it gives {} samples", batch.ids.len());
                    kinless_core::ensure(batch.ids.len() == labels.len(), "X", rule)?;
                    Samples::from(&batch)
                }
            };
            let groups = groups.unwrap_or_else(|| vec![None; labels.len()]);
            let known = KnownRows::new(samples, &labels)?.with_groups(groups)?;
            match method.fit(&known, seed, &call) {
                Err(Error::TooFewRows(why)) => {
                    method.drop_tuned_detectors(&registry)?;
                    Ok((method.fit(&known.closed_set(), seed, &call)?, Some(why)))
                }
                fitted => Ok((fitted?, None)),
            }
        })?;
        Ok(Self { model: Arc::new(recogniser.into()), host, uncalibrated })
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf, device: String) -> PyResult<Self> {
        let host = Arc::<Host>::default();
        let recogniser =
            host.call(py, None, move |call| Recogniser::load(path, &kinless::registry(), &on_device(call, &device)?))?;
        Ok(Self { model: Arc::new(recogniser.into()), host, uncalibrated: None })
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let model = self.model.clone();
        self.host.call(py, None, move |_| model.save(path).map(drop))
    }

    /// From the entries of a model file, onto the CPU. It is what unpickling calls.
    #[new]
    fn restore(py: Python, entries: BTreeMap<String, Bound<PyBytes>>, uncalibrated: Option<String>) -> PyResult<Self> {
        let entries = entries.into_iter().map(|(name, bytes)| (name, bytes.as_bytes().to_vec().into())).collect();
        let (host, archive) = (Arc::<Host>::default(), Archive { entries });
        let recogniser =
            host.call(py, None, move |call| Recogniser::from_archive(&archive, &kinless::registry(), &call))?;
        Ok(Self { model: Arc::new(recogniser.into()), host, uncalibrated })
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyDict>, Option<String>)> {
        let (model, entries) = (self.model.clone(), PyDict::new(py));
        for (name, bytes) in self.host.call(py, None, move |_| model.to_archive())?.entries {
            entries.set_item(name, PyBytes::new(py, &bytes))?;
        }
        Ok((entries, self.uncalibrated.clone()))
    }

    /// Its `manifest.json`.
    fn manifest(&self) -> String {
        serde_json::to_string(self.model.manifest()).expect("a manifest is plain data")
    }

    fn probabilities<'py>(
        &self,
        samples: &Bound<'py, PyAny>,
        show: Option<&Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let all =
            self.each(samples, show, Array2::zeros((0, self.model.families().len())), |model, samples, all| {
                all.append(Axis(0), model.probabilities(samples)?.view()).map_err(Error::failed)
            })?;
        Ok(all.into_pyarray(samples.py()))
    }

    fn novelty<'py>(
        &self,
        samples: &Bound<'py, PyAny>,
        show: Option<&Bound<PyAny>>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let all = self.each(samples, show, Vec::new(), |model, samples, all| {
            let findings =
                model.judge_with(samples, &JudgeOptions { nearest: 0, clues: 0, ..JudgeOptions::default() })?;
            all.extend(findings.iter().map(|finding| finding.novelty));
            Ok(())
        })?;
        Ok(all.into_pyarray(samples.py()))
    }

    /// One record for each input, as a JSON list.
    fn judge(
        &self,
        samples: &Bound<PyAny>,
        options: (Option<f64>, usize),
        batch: (bool, Option<f64>, bool),
        show: Option<&Bound<PyAny>>,
    ) -> PyResult<String> {
        let (given, model) = (Given::of(samples)?, self.model.clone());
        let ((accept, nearest), (together, fdr, group)) = (options, batch);
        let whole = InboxOptions { together: together.then_some(Way::Full), fdr, group };
        let whole = (together || fdr.is_some() || group).then_some(whole);
        self.host.call(samples.py(), show, move |call| {
            let judge = JudgeOptions { accept, nearest, ..JudgeOptions::default() };
            let options = PredictOptions { judge, load: call.load_options(), ..PredictOptions::default() };
            let mut records = Vec::new();
            let mut take = |findings, failures| add_records(&mut records, findings, failures);
            match (given, whole) {
                (Given::Paths(paths), None) => model.predict_each(&paths, &options, take),
                (Given::Rows(samples), None) => {
                    in_blocks(&samples, &call, |block| take(model.judge_with(block, &options.judge)?, Vec::new()))
                }
                (given, Some(whole)) => {
                    let (found, failures) = judge_inbox(&model, given, &options, whole, &call)?;
                    if together && !found.together {
                        tracing::warn!("judging together cannot help this batch, so each sample keeps its own novelty");
                    }
                    take(found.findings, failures)
                }
            }?;
            Ok(format!("[{}]", records.join(",")))
        })
    }
}

fn judge_inbox(
    model: &SavedModel,
    given: Given,
    options: &PredictOptions,
    whole: InboxOptions,
    call: &Call,
) -> Result<(InboxFindings, Vec<Failure>)> {
    match given {
        Given::Paths(paths) => model.predict_inbox(&paths, options, whole, call),
        Given::Rows(samples) => {
            let mut inbox = model.inbox(&options.judge, whole)?;
            in_blocks(&samples, call, |block| inbox.add(block))?;
            Ok((inbox.finish(Seed(0), call)?, Vec::new()))
        }
    }
}
