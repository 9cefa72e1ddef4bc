//! What classifiers read: the views of some samples, and the choice of one among them.

use ndarray::Array2;

use crate::{Error, FeatureSet, Result, Values, View, ViewKind, ViewSchema};

/// One or more views of the same samples. The first is the main one, which decides what counts as a copy.
#[derive(Debug, Clone, PartialEq)]
pub struct Inputs {
    views: Vec<View>,
}

impl Inputs {
    /// # Panics
    /// If there is no view, or they differ in their number of rows.
    pub fn new(views: Vec<View>) -> Self {
        assert!(views.iter().all(|view| view.values.len() == views[0].values.len()), "the views differ in length");
        assert!(!views.is_empty(), "inputs have a main view");
        Self { views }
    }

    /// Every view, the main one first.
    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// Every view, taken out.
    pub fn into_views(self) -> Vec<View> {
        self.views
    }

    /// Every view without its rows.
    pub fn schemas(&self) -> Vec<ViewSchema> {
        self.views.iter().map(View::schema).collect()
    }

    /// The main view's values.
    pub fn values(&self) -> &Values {
        &self.views[0].values
    }

    /// The main view's kind.
    pub fn kind(&self) -> ViewKind {
        self.values().kind()
    }

    /// The meaning of the main view's columns, if it is a matrix.
    pub fn features(&self) -> Option<&FeatureSet> {
        if let Values::Matrix(matrix) = self.values() { Some(&matrix.features) } else { None }
    }

    /// The first view that is a matrix.
    pub fn matrix(&self) -> Option<&crate::Matrix> {
        self.views.iter().find_map(|view| if let Values::Matrix(matrix) = &view.values { Some(matrix) } else { None })
    }

    /// A hash of each row of the main view.
    pub fn fingerprints(&self) -> Vec<u128> {
        self.values().fingerprints()
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.values().len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The given rows, in that order. Their values are shared, not copied.
    pub fn select(&self, rows: &[usize]) -> Self {
        let select = |view: &View| View { version: view.version.clone(), values: view.values.select(rows) };
        Self { views: self.views.iter().map(select).collect() }
    }
}

impl From<View> for Inputs {
    fn from(view: View) -> Self {
        Self { views: vec![view] }
    }
}

impl From<Values> for Inputs {
    fn from(values: Values) -> Self {
        View::from(values).into()
    }
}

impl From<Array2<f32>> for Inputs {
    fn from(values: Array2<f32>) -> Self {
        Values::Matrix(values.into()).into()
    }
}

/// The view that a classifier reads: the one that is named, or else the data's first of a kind that suits it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reads {
    /// The name that its `view` setting gives.
    pub view: Option<String>,
    /// The kinds that it can read.
    pub kinds: &'static [ViewKind],
}

impl Reads {
    /// The first view of one of `kinds`.
    pub const fn any(kinds: &'static [ViewKind]) -> Self {
        Self { view: None, kinds }
    }

    /// The place of its view among `offered`.
    pub fn among(&self, offered: &[ViewSchema]) -> Result<usize> {
        let suits =
            |it: &ViewSchema| self.kinds.contains(&it.kind) && self.view.as_ref().is_none_or(|name| name == it.name());
        offered.iter().position(suits).ok_or_else(|| {
            let kinds = self.kinds.iter().map(ViewKind::to_string).collect::<Vec<_>>().join(" or ");
            let held = |it: &ViewSchema| format!("{} (`{}`)", it.kind, it.name());
            let held = offered.iter().map(held).collect::<Vec<_>>().join(", ");
            let named = self.view.as_ref().map(|name| format!(" in the view `{name}`")).unwrap_or_default();
            let error = Error::settings(format!("this method reads {kinds}{named}, but the data holds {held}"));
            if self.view.is_some() { error.under("view") } else { error }
        })
    }
}
