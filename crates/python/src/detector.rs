//! A built-in detector on the outputs of a user's own model.

use std::sync::Arc;

use kinless_core::{AnyDetector, AnyScorer, Choice, Family, Known, Need, Observed, Outputs, Part, Seed};
use ndarray::{Array1, Array2};
use numpy::{IntoPyArray, PyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::{self, require};
use crate::exceptions::raise;
use crate::host::Host;
use crate::settings;

fn build(choice: &Bound<PyDict>) -> PyResult<Part<dyn AnyDetector>> {
    kinless::registry().build(&mut Choice(settings::table(choice)?.into())).map_err(raise)
}

/// Checks a detector's settings, and names what it reads beyond the logits.
#[pyfunction]
pub(crate) fn needs(choice: &Bound<PyDict>) -> PyResult<Vec<&'static str>> {
    let detector = build(choice)?;
    let needs = detector.needs();
    match needs.iter().find(|&&need| arrays::names_of(&[need]).is_empty()) {
        Some(need) => {
            Err(PyValueError::new_err(format!("{} needs {need}, so it works only in a method", detector.name)))
        }
        None => Ok(arrays::names_of(&needs)),
    }
}

/// The number of columns of the logits, inputs, embedding and leaves.
type Widths = [Option<usize>; 4];

fn widths(outputs: &Outputs) -> Widths {
    let [inputs, embedding] = [&outputs.inputs, &outputs.embedding].map(|part| part.as_ref().map(Array2::ncols));
    [Some(outputs.families()), inputs, embedding, outputs.leaves.as_ref().map(Array2::ncols)]
}

/// Reads outputs that hold all of `needs`, itself or in its members.
fn read(given: &Bound<PyAny>, needs: &[Need], like: Option<Widths>, host: &Arc<Host>) -> PyResult<Outputs> {
    let outputs = arrays::from_python(given, needs, host)?;
    for name in arrays::names_of(needs).into_iter().filter(|&name| name != "dropout") {
        let is_there = !outputs.members.is_empty() || given.hasattr(name)?;
        require(is_there, || format!("this detector needs `{name}`: give it kinless.Outputs(logits, {name}=...)"))?;
    }
    let pairs = widths(&outputs).into_iter().zip(like.unwrap_or_default());
    for (name, (own, fitted)) in ["logits", "inputs", "embedding", "leaves"].into_iter().zip(pairs) {
        if let Some((own, fitted)) = own.zip(fitted) {
            require(own == fitted, || format!("`{name}` has {own} columns, but the training rows' has {fitted}"))?;
        }
    }
    Ok(outputs)
}

fn labels_of(outputs: &Outputs, labels: &Bound<PyAny>) -> PyResult<Vec<Family>> {
    let (labels, (rows, families)): (Array1<i64>, _) = (arrays::owned(labels)?, outputs.logits.dim());
    require(labels.len() == rows && rows > 0, || format!("there are {} labels for {rows} rows", labels.len()))?;
    let valid = labels.iter().all(|label| (0..families as i64).contains(label));
    require(valid, || format!("a label is the column of a family's logit, from 0 to {}", families - 1))?;
    Ok(labels.iter().map(|&label| label as Family).collect())
}

/// A fitted detector.
#[pyclass(frozen, module = "kinless._native")]
pub(crate) struct Scorer {
    scorer: Arc<dyn AnyScorer>,
    needs: Vec<Need>,
    widths: Widths,
    host: Arc<Host>,
}

#[pymethods]
impl Scorer {
    #[new]
    fn fit<'py>(
        choice: &Bound<'py, PyDict>,
        train: (Bound<'py, PyAny>, Bound<'py, PyAny>),
        validation: Option<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
        seed: u64,
    ) -> PyResult<Self> {
        let (detector, host) = (build(choice)?, Arc::<Host>::default());
        let needs = detector.needs();
        let observe = |(outputs, labels): (Bound<PyAny>, Bound<PyAny>), like| {
            let outputs = read(&outputs, &needs, like, &host)?;
            labels_of(&outputs, &labels).map(|labels| (outputs, labels))
        };
        let train = observe(train, None)?;
        let mut has_rows = vec![false; train.0.families()];
        train.1.iter().for_each(|&label| has_rows[label as usize] = true);
        if let Some(family) = has_rows.iter().position(|&has| !has).filter(|_| detector.uses_training()) {
            require(false, || format!("no training row has the label {family}; every family needs one"))?;
        }
        require(validation.is_some() || !detector.uses_validation(), || {
            format!("{} is fitted on held-out rows: give it validation=(outputs, labels)", detector.name)
        })?;
        let widths = widths(&train.0);
        let tuning =
            validation.filter(|_| detector.uses_validation()).map(|it| observe(it, Some(widths))).transpose()?;
        let scorer = host.call(choice.py(), None, move |call| {
            detector.fit(Known {
                train: Observed { outputs: &train.0, labels: &train.1 },
                tuning: tuning.as_ref().map(|(outputs, labels)| Observed { outputs, labels }),
                seed: Seed(seed),
                context: &call,
            })
        })?;
        Ok(Self { scorer: scorer.into(), needs, widths, host })
    }

    fn novelty<'py>(&self, outputs: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (py, scorer) = (outputs.py(), self.scorer.clone());
        let outputs = read(outputs, &self.needs, Some(self.widths), &self.host)?;
        Ok(self.host.call(py, None, move |_| scorer.checked_novelty(&outputs))?.into_pyarray(py))
    }
}
