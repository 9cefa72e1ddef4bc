//! kinless's errors as Python's own exceptions, and back.

use kinless_core::Error;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

/// `OSError` picks its subclass, such as `FileNotFoundError`, by the error's number.
pub(crate) fn raise(error: Error) -> PyErr {
    match &error {
        Error::Settings { .. } | Error::File { .. } | Error::TooFewRows(_) => PyValueError::new_err(error.to_string()),
        Error::Io { path, cause } => match cause.raw_os_error() {
            Some(number) => PyOSError::new_err((number, cause.kind().to_string(), path.as_os_str().to_owned())),
            None => PyOSError::new_err(error.to_string()),
        },
        _ => PyRuntimeError::new_err(error.to_string()),
    }
}

/// The exception's line, then its traceback.
pub(crate) fn failure(py: Python, exception: PyErr) -> Error {
    let text = || {
        let lines = py.import("traceback")?.call_method1("format_exception", (exception.value(py),))?;
        lines.extract::<Vec<String>>()
    };
    match exception.traceback(py).and_then(|_| text().ok()) {
        Some(lines) => Error::failed(format!("{exception}\n{}", lines.concat().trim_end())),
        None => Error::failed(exception),
    }
}
