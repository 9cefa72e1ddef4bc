//! A user's detector. It is handed the training rows' families, and no id, family or role of a row that it scores.

use kinless::python::PythonDetector;
use kinless_core::{AnyDetector, AnyScorer, Archive, Known, Need, Outputs, Registry, Result};
use ndarray::Array1;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::{Adapter, Objects, needs_named, never_saved};
use crate::arrays;

/// The needs that are arrays, which come first.
const ARRAYS: usize = 4;

struct Detector {
    adapter: Adapter,
    needs: Vec<Need>,
    has_fit: bool,
}

pub(super) fn make(own: &mut PythonDetector, objects: &Objects, registry: &Registry) -> Result<Box<dyn AnyDetector>> {
    let adapter = objects.adapt("Detector", (&own.object, &own.directory, &own.options), registry)?;
    let (needs, has_fit) =
        adapter.ask(|it| Ok((it.getattr("needs")?.extract()?, it.getattr("has_fit")?.extract()?)))?;
    let needs = needs_named(own.needs.get_or_insert(needs), ARRAYS).map_err(|error| error.under("needs"))?;
    Ok(Box::new(Detector { adapter, needs, has_fit }))
}

impl AnyDetector for Detector {
    fn needs(&self) -> Vec<Need> {
        self.needs.clone()
    }

    fn uses_training(&self) -> bool {
        self.has_fit
    }

    fn uses_validation(&self) -> bool {
        false
    }

    fn can_be_saved(&self) -> bool {
        false
    }

    fn fit(&self, known: Known) -> Result<Box<dyn AnyScorer>> {
        let train = self.has_fit.then(|| arrays::only(known.train.outputs, &self.needs)).transpose()?;
        let labels: Vec<i64> = known.train.labels.iter().map(|&label| label.into()).collect();
        let (seed, cuda) = (arrays::short(known.seed), known.context.cuda());
        let adapter = self.adapter.derive(move |it| {
            let train = train.map(|train| arrays::to_python(it.py(), train)).transpose()?;
            Ok(it.call_method1("fit", (train, labels.into_pyarray(it.py()), seed, cuda))?.unbind())
        })?;
        Ok(Box::new(Scorer { adapter, needs: self.needs.clone() }))
    }

    fn load(&self, _: &Archive) -> Result<Box<dyn AnyScorer>> {
        Err(never_saved())
    }
}

struct Scorer {
    adapter: Adapter,
    needs: Vec<Need>,
}

impl AnyScorer for Scorer {
    fn novelty(&self, outputs: &Outputs) -> Result<Vec<f64>> {
        let outputs = arrays::only(outputs, &self.needs)?;
        let scores: Array1<f64> = self
            .adapter
            .ask(move |it| arrays::owned(&it.call_method1("novelty", (arrays::to_python(it.py(), outputs)?,))?))?;
        Ok(scores.to_vec())
    }

    fn save(&self) -> Result<Archive> {
        Err(never_saved())
    }
}
