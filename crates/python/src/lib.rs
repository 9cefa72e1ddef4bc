//! `kinless._native`, the extension module under the Python package in `python/kinless`.
//!
//! All work runs on threads of its own, without the GIL. The thread that called is their [`host`]: it runs the
//! user's Python objects, shows progress and watches for Ctrl-C. `_native.pyi` gives the signatures.
#![cfg(not(test))]

mod arrays;
mod components;
mod dataset;
mod detector;
mod exceptions;
mod host;
mod log;
mod model;
mod run;
mod samples;
mod settings;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::dataset::{Dataset, extract, metrics};
    #[pymodule_export]
    use crate::detector::{Scorer, needs};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::run::{Run, command};

    #[pymodule_export]
    const VERSION: &str = kinless::VERSION;
}
