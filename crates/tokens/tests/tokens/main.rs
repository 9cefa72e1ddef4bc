//! Tests of the public interface.

mod digest;
mod overlap;

use kinless_core::{
    Classifier, Family, Inputs, Labelled, Model, Seed, TokenSet, TokenSets, Training, Unattended, Values,
};

fn inputs(rows: impl IntoIterator<Item = TokenSet>) -> Inputs {
    Values::Tokens(TokenSets { rows: rows.into_iter().collect() }).into()
}

fn fit(classifier: &dyn Classifier, rows: Vec<(Family, TokenSet)>) -> Box<dyn Model> {
    let (labels, sets): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let families: Vec<String> = (0..=*labels.iter().max().unwrap()).map(|family| family.to_string()).collect();
    let train = &Labelled { inputs: inputs(sets), labels };
    let training =
        Training { families: &families, train, tuning: None, outliers: None, seed: Seed(0), context: &Unattended };
    let model = classifier.fit(training).unwrap();
    classifier.load(&model.save().unwrap(), &Unattended).unwrap()
}

fn logits(model: &dyn Model, set: &TokenSet) -> Vec<f32> {
    model.outputs(&inputs([set.clone()]), &[]).unwrap().logits.into_iter().collect()
}
