//! Settings between Python's plain values and TOML's.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList};
use toml::{Table, Value};

/// From what `_settings.plain` returns.
pub(crate) fn table(settings: &Bound<PyDict>) -> PyResult<Table> {
    settings.iter().map(|(key, inner)| Ok((key.extract()?, value(&inner)?))).collect()
}

fn value(setting: &Bound<PyAny>) -> PyResult<Value> {
    Ok(if let Ok(inner) = setting.cast::<PyDict>() {
        table(inner)?.into()
    } else if let Ok(items) = setting.cast::<PyList>() {
        Value::Array(items.iter().map(|item| value(&item)).collect::<PyResult<_>>()?)
    } else if setting.is_instance_of::<PyBool>() {
        Value::Boolean(setting.extract()?)
    } else if setting.is_instance_of::<PyInt>() {
        Value::Integer(setting.extract()?)
    } else if setting.is_instance_of::<PyFloat>() {
        Value::Float(setting.extract()?)
    } else {
        Value::String(setting.extract()?)
    })
}

pub(crate) fn to_python<'py>(py: Python<'py>, setting: &Value) -> PyResult<Bound<'py, PyAny>> {
    match setting {
        Value::String(text) => text.into_bound_py_any(py),
        Value::Integer(number) => number.into_bound_py_any(py),
        Value::Float(number) => number.into_bound_py_any(py),
        Value::Boolean(flag) => flag.into_bound_py_any(py),
        Value::Datetime(date) => date.to_string().into_bound_py_any(py),
        Value::Array(items) => {
            items.iter().map(|item| to_python(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Table(table) => {
            let dict = PyDict::new(py);
            table.iter().try_for_each(|(key, inner)| dict.set_item(key, to_python(py, inner)?))?;
            Ok(dict.into_any())
        }
    }
}
