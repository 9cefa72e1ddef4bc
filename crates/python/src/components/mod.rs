//! `kind = "python"`: users' objects as classifiers and detectors. `_components.py` is the other half.

mod classifier;
mod detector;

use std::path::Path;
use std::sync::Arc;

use kinless::python::{PythonClassifier, PythonDetector, refuse_saved};
use kinless_core::{AnyDetector, Classifier, Error, Need, Registry, Result, settings};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use toml::Table;

use crate::arrays::NEEDS;
use crate::host::Host;

/// Every component. `objects` holds the live objects by the names that the settings give them, and keeps those that
/// are loaded, so that a file is read once however many methods name it.
pub(crate) fn registry(host: &Arc<Host>, objects: Bound<PyDict>) -> Registry {
    let own = Objects { host: host.clone(), objects: Arc::new(objects.unbind()) };
    let other = own.clone();
    kinless::registry()
        .with_maker::<dyn Classifier, PythonClassifier>(move |it, registry| classifier::make(it, &own, registry))
        .with_maker::<dyn AnyDetector, PythonDetector>(move |it, registry| detector::make(it, &other, registry))
}

#[derive(Clone)]
struct Objects {
    host: Arc<Host>,
    objects: Arc<Py<PyDict>>,
}

/// An instance of a class of `_components.py`, for use from any thread.
#[derive(Clone)]
struct Adapter {
    host: Arc<Host>,
    inner: Arc<Py<PyAny>>,
}

impl Objects {
    /// Wraps the user's `object` in the adapter `class`, and makes the method's trials depend on its code.
    fn adapt(
        &self,
        class: &'static str,
        (object, directory, options): (&str, &Path, &Table),
        registry: &Registry,
    ) -> Result<Adapter> {
        refuse_saved(registry)?;
        let (objects, object, directory) = (self.objects.clone(), object.to_owned(), directory.to_owned());
        let options = options.clone().into();
        let made = self.host.ask(move |py| {
            let arguments = (objects.bind(py), object, directory, crate::settings::to_python(py, &options)?);
            let adapter = py.import("kinless._components")?.call_method1(class, arguments)?;
            Ok((adapter.getattr("fingerprint")?.extract::<String>()?, adapter.unbind()))
        });
        let (fingerprint, inner) = made.map_err(|error| Error::settings(error).under("object"))?;
        registry.depends_on(fingerprint);
        Ok(Adapter { host: self.host.clone(), inner: Arc::new(inner) })
    }
}

impl Adapter {
    fn ask<T: Send + 'static>(&self, job: impl FnOnce(&Bound<PyAny>) -> PyResult<T> + Send + 'static) -> Result<T> {
        let inner = self.inner.clone();
        self.host.ask(move |py| job(inner.bind(py)))
    }

    /// The adapter that `job` returns.
    fn derive(&self, job: impl FnOnce(&Bound<PyAny>) -> PyResult<Py<PyAny>> + Send + 'static) -> Result<Self> {
        Ok(Self { host: self.host.clone(), inner: Arc::new(self.ask(job)?) })
    }
}

/// The first `among` of [`NEEDS`] are valid.
fn needs_named(names: &[String], among: usize) -> Result<Vec<Need>> {
    let valid = &NEEDS[..among];
    let find = |name: &String| {
        let refusal = || Error::settings(settings::not_one_of("value", name, valid.iter().map(|&(name, _)| name)));
        valid.iter().find(|(it, _)| it == name).map(|&(_, need)| need).ok_or_else(refusal)
    };
    names.iter().map(find).collect()
}

fn never_saved() -> Error {
    Error::failed("a saved model holds no Python code and no pickle, so a method with a Python object cannot be saved")
}
