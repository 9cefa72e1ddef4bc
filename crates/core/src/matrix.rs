//! Rows of numbers, shared among all subsets of a dataset.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};
use serde::{Deserialize, Serialize};

/// Feature values, all finite, with the meaning of their columns.
#[derive(Clone)]
pub struct Matrix {
    /// Row-major.
    stored: Arc<dyn AsRef<[f32]> + Send + Sync>,
    /// Of the stored rows.
    shape: (usize, usize),
    /// The stored rows that this matrix has, if not all in their order.
    picked: Option<Arc<[usize]>>,
    /// What the columns are.
    pub features: Arc<FeatureSet>,
}

/// The meaning of a matrix's columns. A saved model refuses input with another one.
#[derive(Debug, Clone, Default, Eq, Serialize, Deserialize)]
pub struct FeatureSet {
    /// The extractor's versioned name, such as `pe622/1`. A user's own table has none.
    pub version: Option<String>,
    /// One name per column.
    pub columns: Vec<String>,
    /// Runs of columns that mean one thing, for explanations. Empty when the source names none.
    pub groups: Vec<FeatureGroup>,
}

/// Groups are only displayed, so they may change within a version.
impl PartialEq for FeatureSet {
    fn eq(&self, other: &Self) -> bool {
        (&self.version, &self.columns) == (&other.version, &other.columns)
    }
}

/// A named run of columns.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeatureGroup {
    /// Such as "Byte histogram".
    pub name: String,
    /// Its columns.
    pub columns: std::ops::Range<usize>,
}

impl FeatureSet {
    /// The name of a column that has none.
    pub fn unnamed(column: usize) -> String {
        format!("f{column}")
    }
}

impl Matrix {
    /// `values` is `[rows, columns]`.
    pub fn new(values: Array2<f32>, features: Arc<FeatureSet>) -> Self {
        let shape = values.dim();
        let flat = match values.as_slice().map(<[f32]>::len) {
            Some(length) => {
                let (mut flat, start) = values.into_raw_vec_and_offset();
                flat.drain(..start.unwrap_or(0));
                flat.truncate(length);
                flat
            }
            None => values.iter().copied().collect(),
        };
        Self::borrowed(Arc::new(flat), shape, features)
    }

    /// Rows in memory that another owns, such as a NumPy array. They must not change while the matrix lives.
    ///
    /// # Panics
    /// If `stored` does not hold as many values as `shape` says.
    pub fn borrowed(
        stored: Arc<dyn AsRef<[f32]> + Send + Sync>,
        shape: (usize, usize),
        features: Arc<FeatureSet>,
    ) -> Self {
        assert_eq!((*stored).as_ref().len(), shape.0 * shape.1, "the values do not fill the shape");
        Self { stored, shape, picked: None, features }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.picked.as_ref().map_or(self.shape.0, |picked| picked.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.shape.1
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[f32] {
        let row = self.picked.as_ref().map_or(row, |picked| picked[row]);
        &(*self.stored).as_ref()[row * self.width()..][..self.width()]
    }

    /// Every row, in order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f32]> + Clone {
        (0..self.len()).map(|row| self.row(row))
    }

    /// Every value, row by row, unless this is a subset.
    pub fn as_slice(&self) -> Option<&[f32]> {
        self.picked.is_none().then(|| (*self.stored).as_ref())
    }

    /// `[rows, columns]`, row-major. Only a subset is copied.
    pub fn array(&self) -> CowArray<'_, f32, Ix2> {
        if let Some(all) = self.as_slice() {
            return ArrayView2::from_shape(self.shape, all).expect("whole rows").into();
        }
        let mut flat = Vec::with_capacity(self.len() * self.width());
        self.rows().for_each(|row| flat.extend_from_slice(row));
        Array2::from_shape_vec((self.len(), self.width()), flat).expect("whole rows").into()
    }

    /// The given rows, in that order. No value is copied.
    pub fn select(&self, rows: &[usize]) -> Self {
        let picked = rows.iter().map(|&row| self.picked.as_ref().map_or(row, |picked| picked[row]));
        Self { picked: Some(picked.collect()), ..self.clone() }
    }
}

/// With the columns `f0`, `f1` and so on.
impl From<Array2<f32>> for Matrix {
    fn from(values: Array2<f32>) -> Self {
        let columns = (0..values.ncols()).map(FeatureSet::unnamed).collect();
        Self::new(values, Arc::new(FeatureSet { columns, ..FeatureSet::default() }))
    }
}

impl PartialEq for Matrix {
    fn eq(&self, other: &Self) -> bool {
        self.features == other.features && self.rows().eq(other.rows())
    }
}

impl fmt::Debug for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.array().fmt(f)
    }
}

#[test]
fn a_subset_of_a_subset_shares_the_first_rows() {
    let all = Matrix::from(ndarray::array![[0., 2., 4.], [1., 3., 5.]].reversed_axes());
    let few = all.select(&[2, 0, 1]).select(&[0, 2]);
    assert_eq!(few.array(), ndarray::array![[4., 5.], [2., 3.]]);
    assert!(std::ptr::eq(few.row(0), all.row(2)));
}
