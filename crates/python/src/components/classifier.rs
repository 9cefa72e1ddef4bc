//! A user's estimator or PyTorch module. It is handed encoded rows, and the training rows' families as numbers.

use kinless::python::PythonClassifier;
use kinless_core::record::Diagnostics;
use kinless_core::{
    Archive, Classifier, Context, Error, Inputs, Model, Need, Outputs, Reads, Registry, Result, Training, ensure,
    settings,
};
use kinless_encode::{Encoder, Encoding, Scaling};
use ndarray::Array2;
use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::{Adapter, Objects, needs_named, never_saved};
use crate::arrays::{self, NEEDS};

/// Epochs, batch, rate and weight decay.
type Schedule = (usize, usize, f64, f64);

struct Recipe {
    adapter: Adapter,
    view: Option<String>,
    encoding: Encoding,
    offers: Vec<Need>,
    /// Only a PyTorch module has one.
    schedule: Option<Schedule>,
}

/// Fills in the defaults that depend on the object.
pub(super) fn make(own: &mut PythonClassifier, objects: &Objects, registry: &Registry) -> Result<Box<dyn Classifier>> {
    let adapter = objects.adapt("Classifier", (&own.object, &own.directory, &own.options), registry)?;
    let (offers, is_module): (Vec<String>, bool) =
        adapter.ask(|it| Ok((it.getattr("offers")?.extract()?, it.getattr("is_module")?.extract()?)))?;
    let given = [
        ("epochs", own.epochs.is_some()),
        ("batch", own.batch.is_some()),
        ("rate", own.rate.is_some()),
        ("weight_decay", own.weight_decay.is_some()),
    ];
    for (key, is_given) in given {
        ensure(is_module || !is_given, key, "left out: the object is no PyTorch module, and takes only `options`")?;
    }
    let schedule = is_module.then(|| {
        let (epochs, batch) = (*own.epochs.get_or_insert(30), *own.batch.get_or_insert(128));
        (epochs, batch, *own.rate.get_or_insert(1e-3), *own.weight_decay.get_or_insert(0.01))
    });

    let scaling = if is_module { Scaling::Standard } else { Scaling::None };
    let given = std::mem::replace(&mut own.encoding, settings::write(&Encoding { scaling, ..Encoding::default() })?);
    settings::merge(&mut own.encoding, given);
    let encoding = settings::read(own.encoding.clone()).and_then(|it: Encoding| it.check().map(|()| it));
    Ok(Box::new(Recipe {
        adapter,
        view: own.view.clone(),
        encoding: encoding.map_err(|error| error.under("encoding"))?,
        offers: [vec![Need::Inputs], needs_named(&offers, NEEDS.len())?].concat(),
        schedule,
    }))
}

impl Classifier for Recipe {
    fn reads(&self) -> Option<Reads> {
        Some(Reads { view: self.view.clone(), kinds: Encoding::KINDS })
    }

    fn offers(&self) -> Vec<Need> {
        self.offers.clone()
    }

    fn fingerprints(&self, inputs: &Inputs) -> Option<Vec<u128>> {
        self.encoding.fingerprints(inputs)
    }

    /// An estimator may be a network too, with a training loop of its own.
    fn uses_gpu(&self) -> bool {
        true
    }

    fn can_be_saved(&self) -> bool {
        false
    }

    fn fit(&self, training: Training) -> Result<Box<dyn Model>> {
        let (encoder, rows) = self.encoding.fit(&training.train.inputs)?;
        let labels: Vec<i64> = training.train.labels.iter().map(|&label| label.into()).collect();
        let (families, seed, cuda) = (training.families.len(), arrays::short(training.seed), training.context.cuda());
        let schedule = self.schedule;
        let adapter = self.adapter.derive(move |it| {
            let arguments = (rows.into_pyarray(it.py()), labels.into_pyarray(it.py()), families, seed, cuda, schedule);
            Ok(it.call_method1("fit", arguments)?.unbind())
        })?;
        let curves = adapter.ask(|it| it.getattr("curves")?.extract())?;
        Ok(Box::new(Fitted { adapter, encoder, families, curves }))
    }

    fn load(&self, _: &Archive, _: &dyn Context) -> Result<Box<dyn Model>> {
        Err(never_saved())
    }
}

struct Fitted {
    adapter: Adapter,
    encoder: Encoder,
    families: usize,
    curves: Vec<(String, Vec<f32>)>,
}

impl Model for Fitted {
    fn outputs(&self, inputs: &Inputs, needs: &[Need]) -> Result<Outputs> {
        let (rows, shape) = (self.encoder.encode(inputs)?, (inputs.len(), self.families));
        let inputs = needs.contains(&Need::Inputs).then(|| rows.clone());
        // scikit-learn refuses to predict for no rows.
        if shape.0 == 0 {
            return Ok(Outputs { logits: Array2::zeros(shape), inputs, ..Outputs::default() });
        }
        let (names, host) = (arrays::names_of(needs), self.adapter.host.clone());
        // The report's map shows the embedding, if there is one.
        let kept: Vec<Need> =
            needs.iter().copied().filter(|&need| need != Need::Inputs).chain([Need::Embedding]).collect();
        let outputs = self.adapter.ask(move |it| {
            arrays::from_python(&it.call_method1("outputs", (rows.into_pyarray(it.py()), names))?, &kept, &host)
        })?;
        if outputs.logits.dim() != shape {
            let (given, (rows, families)) = (outputs.logits.dim(), shape);
            return Err(Error::failed(format!(
                "the object's outputs have the shape {given:?}, for {rows} rows and {families} families"
            )));
        }
        Ok(Outputs { inputs, ..outputs })
    }

    fn save(&self) -> Result<Archive> {
        Err(never_saved())
    }

    fn diagnostics(&self) -> Diagnostics {
        Diagnostics { curves: self.curves.clone(), ..Diagnostics::default() }
    }
}
