//! Samples as `_samples.py` hands them over.

use std::path::PathBuf;
use std::sync::Arc;

use kinless::Samples;
use kinless_core::{FeatureSet, Matrix, Tokens, Values};
use numpy::{PyArray2, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::require;

pub(crate) enum Given {
    Rows(Samples),
    Paths(Vec<PathBuf>),
}

/// The memory of a C-contiguous NumPy array.
struct Borrowed {
    values: *const [f32],
    _owner: Py<PyArray2<f32>>,
}

// SAFETY: the values are only read, and the owner may be dropped on any thread.
unsafe impl Send for Borrowed {}
// SAFETY: as for `Send`.
unsafe impl Sync for Borrowed {}

impl AsRef<[f32]> for Borrowed {
    fn as_ref(&self) -> &[f32] {
        // SAFETY: NumPy neither frees nor resizes an array that is referred to. As with any extension that releases
        // the GIL, the user's other threads must not write to it during the call.
        unsafe { &*self.values }
    }
}

fn matrix(array: PyReadonlyArray2<f32>, columns: Option<Vec<String>>) -> PyResult<Matrix> {
    let shape = (array.shape()[0], array.shape()[1]);
    let columns = columns.unwrap_or_else(|| (0..shape.1).map(FeatureSet::unnamed).collect());
    require(array.is_c_contiguous() && columns.len() == shape.1, || "the array does not fit its columns".into())?;
    let stored = Borrowed { values: array.as_slice()?, _owner: (*array).clone().unbind() };
    let matrix = Matrix::borrowed(Arc::new(stored), shape, kinless_data::feature_set(columns));
    // Without an early exit, the loop over a row is vectorised.
    let sound = |row: &[f32]| row.iter().fold(true, |all, value| all & value.is_finite());
    let unsound = array.py().detach(|| matrix.rows().position(|row| !sound(row)));
    require(unsound.is_none(), || {
        let row = unsound.unwrap_or_default();
        let column =
            &matrix.features.columns[matrix.row(row).iter().position(|it| !it.is_finite()).unwrap_or_default()];
        format!("X holds NaN, infinity or a value too large for float32 in row {row}, column {column:?}")
    })?;
    Ok(matrix)
}

impl Given {
    pub(crate) fn of(given: &Bound<PyAny>) -> PyResult<Self> {
        let (kind, values): (String, _) = (given.getattr("kind")?.extract()?, given.getattr("values")?);
        let values = match kind.as_str() {
            "path" => return values.extract().map(Self::Paths),
            "text" => Values::Text(values.extract::<Vec<String>>()?.into_iter().map(Arc::from).collect()),
            "opcodes" => {
                let mut tokens = Tokens::default();
                values.extract::<Vec<String>>()?.iter().for_each(|row| tokens.push(row.split_whitespace()));
                Values::Opcodes(tokens.finish())
            }
            _ => Values::Matrix(matrix(values.extract()?, given.getattr("columns")?.extract()?)?),
        };
        let samples = Samples::from(kinless_core::Inputs::from(values));
        let ids: Option<Vec<String>> = given.getattr("ids")?.extract()?;
        Ok(Self::Rows(Samples { ids: ids.unwrap_or(samples.ids), ..samples }))
    }
}
