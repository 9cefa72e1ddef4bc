//! Features, datasets, draws and metrics.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use kinless::eval::Metrics;
use kinless_core::{Error, Role, Seed, Values};
use kinless_data::{DataSettings, ExtractOptions, SplitSettings};
use kinless_experiment::DATA_PRESETS;
use kinless_method::presets;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::exceptions::raise;
use crate::host::Host;
use crate::settings;

/// Each row's role in a draw, if it has one.
type Roles = Vec<Option<&'static str>>;

/// Writes the table `out`, as `kinless extract` does.
#[pyfunction]
pub(crate) fn extract(
    py: Python,
    paths: Vec<PathBuf>,
    out: PathBuf,
    options: (Option<String>, usize, usize, Option<PathBuf>),
    show: Option<&Bound<PyAny>>,
) -> PyResult<()> {
    let (features, side, max_opcodes, labels) = options;
    Arc::<Host>::default().call(py, show, move |call| {
        let features = features.map(|name| name.parse()).transpose()?;
        let options =
            ExtractOptions { features, side, max_opcodes, labels, load: call.load_options(), ..Default::default() };
        kinless_data::extract(&paths, &out, &options)?.intake.remarks().for_each(|remark| tracing::warn!("{remark}"));
        Ok(())
    })
}

/// The metrics of a predictions file, as `kinless score` gives them.
#[pyfunction]
pub(crate) fn metrics(py: Python, path: PathBuf) -> PyResult<Vec<(&'static str, Option<f64>)>> {
    Arc::<Host>::default().call(py, None, move |_| {
        let values = Metrics::of(&kinless_data::read_predictions(&path)?).values();
        Ok(Metrics::COLUMNS.into_iter().zip(values).collect())
    })
}

/// A dataset, as an experiment's `[data]` table gives it.
#[pyclass(frozen, module = "kinless._native")]
pub(crate) struct Dataset(Arc<kinless_core::Dataset>);

#[pymethods]
impl Dataset {
    #[new]
    fn load(data: &Bound<PyDict>, show: Option<&Bound<PyAny>>) -> PyResult<Self> {
        let table = settings::table(data)?;
        Arc::<Host>::default().call(data.py(), show, move |call| {
            let mut settings: DataSettings = kinless_core::settings::read(presets::apply(DATA_PRESETS, table)?)?;
            settings.resolve(Path::new("."));
            let dataset = kinless_data::load(&settings, &call.load_options())?;
            dataset.intake.remarks().for_each(|remark| tracing::warn!("{remark}"));
            Ok(Self(dataset.into()))
        })
    }

    /// The columns `id`, `family`, `first_seen` and `group`.
    fn samples<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (dataset, columns) = (&self.0, PyDict::new(py));
        let dates = dataset.first_seen.iter().map(|date| date.map(|date| date.to_string()));
        columns.set_item("id", &dataset.ids)?;
        columns.set_item("family", Vec::from_iter((0..dataset.ids.len()).map(|row| dataset.label_name(row))))?;
        columns.set_item("first_seen", Vec::from_iter(dates))?;
        columns.set_item("group", &dataset.groups)?;
        Ok(columns)
    }

    /// The main view's column names, and its rows: a matrix, or one column of text.
    fn inputs<'py>(&self, py: Python<'py>) -> PyResult<(Vec<String>, Bound<'py, PyAny>)> {
        let (name, cells): (&str, Vec<String>) = match self.0.inputs.values() {
            Values::Matrix(matrix) => {
                let values = py.detach(|| matrix.array().into_owned());
                return Ok((matrix.features.columns.clone(), values.into_pyarray(py).into_any()));
            }
            Values::Opcodes(all) => {
                let words =
                    |row: &[u32]| Vec::from_iter(row.iter().map(|&at| all.names[at as usize].as_str())).join(" ");
                ("opcodes", all.rows.iter().map(|row| words(row)).collect())
            }
            Values::Text(texts) => ("text", texts.iter().map(ToString::to_string).collect()),
            Values::Files(files) => ("path", files.iter().map(|(file, _)| file.path().display().to_string()).collect()),
            Values::Tokens(sets) => {
                ("tokens", sets.rows.iter().map(|set| Vec::from_iter(set.iter()).join("\n")).collect())
            }
        };
        Ok((vec![name.into()], cells.into_bound_py_any(py)?))
    }

    /// Each draw's name and roles.
    fn draws(&self, split: &Bound<PyDict>, seed: u64) -> PyResult<Vec<(String, Roles)>> {
        let mut settings: SplitSettings = kinless_core::settings::read(settings::table(split)?).map_err(raise)?;
        settings.resolve(Path::new("."));
        let dataset = self.0.clone();
        Arc::<Host>::default().call(split.py(), None, move |_| {
            let splits = kinless_data::draws(&dataset, &settings, Seed(seed), &[dataset.inputs.fingerprints()])?;
            splits.notes.iter().for_each(|note| tracing::warn!("{note}"));
            let named = |roles: Vec<Option<Role>>| roles.into_iter().map(|role| role.map(Role::name)).collect();
            Ok::<_, Error>(splits.draws.into_iter().map(|draw| (draw.name, named(draw.roles))).collect())
        })
    }
}
