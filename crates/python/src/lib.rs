//! `kinless._native`, the extension module under the Python package in `python/kinless`.
#![cfg(not(test))]

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    const VERSION: &str = kinless::VERSION;
}
