//! A classifier's outputs between `kinless.Outputs` and Rust's.

use std::sync::Arc;

use kinless_core::{Error, Head, Need, Outputs, Probe, Result, Seed};
use ndarray::{Array, Array2, ArrayView, ArrayView2, Dimension};
use numpy::{Element, IntoPyArray, PyReadonlyArray, ToPyArray};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::host::Host;

/// What Python calls each.
pub(crate) const NEEDS: [(&str, Need); 6] = [
    ("inputs", Need::Inputs),
    ("embedding", Need::Embedding),
    ("leaves", Need::Leaves),
    ("head", Need::Head),
    ("network", Need::Probe),
    ("dropout", Need::Dropout),
];

pub(crate) fn names_of(needs: &[Need]) -> Vec<&'static str> {
    NEEDS.iter().filter(|(_, need)| needs.contains(need)).map(|&(name, _)| name).collect()
}

/// A seed that every Python library takes.
pub(crate) fn short(seed: Seed) -> u32 {
    (seed.0 >> 33) as u32
}

/// A row-major copy.
pub(crate) fn owned<T: Element + Clone, D: Dimension>(array: &Bound<PyAny>) -> PyResult<Array<T, D>> {
    Ok(array.extract::<PyReadonlyArray<T, D>>()?.as_array().as_standard_layout().into_owned())
}

pub(crate) fn is_finite<D: Dimension>(values: ArrayView<f32, D>) -> bool {
    // Without an early exit the loop is vectorised.
    values.fold(true, |all, value| all & value.is_finite())
}

fn finite<D: Dimension>(array: &Bound<PyAny>, name: &str) -> PyResult<Array<f32, D>> {
    let values = owned(array)?;
    require(is_finite(values.view()), || format!("`{name}` holds NaN or an infinite value")).map(|()| values)
}

pub(crate) fn require(holds: bool, problem: impl FnOnce() -> String) -> PyResult<()> {
    if holds { Ok(()) } else { Err(PyValueError::new_err(problem())) }
}

/// Copies the logits and `needs` out of a `kinless.Outputs`, and checks all that detectors assume of them.
pub(crate) fn from_python(given: &Bound<PyAny>, needs: &[Need], host: &Arc<Host>) -> PyResult<Outputs> {
    let parts = given.getattr("__dict__")?.cast_into::<PyDict>()?;
    let part = |name: &str, need| PyResult::Ok(parts.get_item(name)?.filter(|_| needs.contains(&need)));
    let matrix = |name, need| part(name, need)?.map(|array| finite(&array, name)).transpose();
    let head = |head: Bound<PyAny>| {
        let (weight, bias) = (finite(&head.get_item(0)?, "head")?, finite(&head.get_item(1)?, "head")?);
        PyResult::Ok(Arc::new(Head { weight, bias }))
    };
    let logits: Array2<f32> = finite(&given.getattr("logits")?, "logits")?;
    let (rows, families) = logits.dim();
    let probe = |network: Bound<PyAny>| -> Arc<dyn Probe> {
        Arc::new(Network { network: Arc::new(network.unbind()), families, host: host.clone() })
    };
    let members = given.getattr("members")?.try_iter()?;
    let outputs = Outputs {
        logits,
        inputs: matrix("inputs", Need::Inputs)?,
        embedding: matrix("embedding", Need::Embedding)?,
        leaves: part("leaves", Need::Leaves)?.map(|leaves| owned(&leaves)).transpose()?,
        head: part("head", Need::Head)?.map(head).transpose()?,
        probe: part("network", Need::Probe)?.or(part("network", Need::Dropout)?).map(probe),
        members: members.map(|it| from_python(&it?, &NEEDS.map(|(_, need)| need), host)).collect::<PyResult<_>>()?,
        ..Outputs::default()
    };
    require(families >= 2, || "`logits` needs one column for each of two or more families".into())?;
    let heights = [
        ("inputs", outputs.inputs.as_ref().map(Array2::nrows)),
        ("embedding", outputs.embedding.as_ref().map(Array2::nrows)),
        ("leaves", outputs.leaves.as_ref().map(Array2::nrows)),
    ];
    for (name, height) in heights.into_iter().filter_map(|(name, height)| Some((name, height?))) {
        require(height == rows, || format!("`{name}` has {height} rows, but `logits` has {rows}"))?;
    }
    let agrees = outputs.members.iter().all(|member| member.logits.dim() == (rows, families));
    require(agrees, || "the members' logits differ in shape from the ensemble's".into())?;
    if let Some(Head { weight, bias }) = outputs.head.as_deref() {
        let shape = (families, outputs.embedding.as_ref().map_or(weight.ncols(), Array2::ncols));
        require(weight.dim() == shape && bias.len() == families, || {
            format!("`head` must be a weight of shape {shape:?} and a bias of {families} values")
        })?;
    }
    Ok(outputs)
}

/// A copy of the logits and `needs`, and of nothing that only other detectors asked for.
pub(crate) fn only(outputs: &Outputs, needs: &[Need]) -> Result<Outputs> {
    let wanted = |need| needs.contains(&need);
    Ok(Outputs {
        logits: outputs.logits.clone(),
        inputs: wanted(Need::Inputs).then(|| outputs.inputs().map(|all| all.to_owned())).transpose()?,
        embedding: wanted(Need::Embedding).then(|| outputs.embedding().map(|all| all.to_owned())).transpose()?,
        leaves: wanted(Need::Leaves).then(|| outputs.leaves().map(|all| all.to_owned())).transpose()?,
        head: outputs.head.clone().filter(|_| wanted(Need::Head)),
        ..Outputs::default()
    })
}

/// As a `kinless.Outputs`, which takes over the arrays.
pub(crate) fn to_python(py: Python<'_>, outputs: Outputs) -> PyResult<Bound<'_, PyAny>> {
    let parts = PyDict::new(py);
    parts.set_item("inputs", outputs.inputs.map(|all| all.into_pyarray(py)))?;
    parts.set_item("embedding", outputs.embedding.map(|all| all.into_pyarray(py)))?;
    parts.set_item("leaves", outputs.leaves.map(|all| all.into_pyarray(py)))?;
    parts.set_item("head", outputs.head.map(|head| (head.weight.to_pyarray(py), head.bias.to_pyarray(py))))?;
    py.import("kinless._outputs")?.call_method("Outputs", (outputs.logits.into_pyarray(py),), Some(&parts))
}

/// A `_network.Network`.
struct Network {
    network: Arc<Py<PyAny>>,
    families: usize,
    host: Arc<Host>,
}

impl Network {
    fn call<A>(&self, method: &'static str, inputs: ArrayView2<f32>, argument: A, width: usize) -> Result<Array2<f32>>
    where
        A: for<'py> IntoPyObject<'py> + Send + 'static,
    {
        let (network, shape, inputs) = (self.network.clone(), (inputs.nrows(), width), inputs.to_owned());
        let values: Array2<f32> = self.host.ask(move |py| {
            finite(&network.bind(py).call_method1(method, (inputs.into_pyarray(py), argument))?, method)
        })?;
        match values.dim() {
            given if given == shape => Ok(values),
            given => Err(Error::failed(format!("the network gave {method} of shape {given:?}, not {shape:?}"))),
        }
    }
}

impl Probe for Network {
    fn logits(&self, inputs: ArrayView2<f32>, dropout: Option<Seed>) -> Result<Array2<f32>> {
        self.call("logits", inputs, dropout.map(short), self.families)
    }

    fn gradient(&self, inputs: ArrayView2<f32>, temperature: f64) -> Result<Array2<f32>> {
        self.call("gradient", inputs, temperature, inputs.ncols())
    }
}
