//! Forests and boosted trees, through the registry.

mod boosted;
mod forest;

use kinless_core::{
    Choice, Classifier, Family, Inputs, Labelled, Model, Outputs, Part, Registry, Result, Seed, Training, Unattended,
    softmax,
};
use ndarray::Array2;
use rand::RngExt;

fn build(settings: &str) -> Result<Part<dyn Classifier>> {
    let mut choice = Choice(format!("{{ {settings} }}").parse().unwrap());
    kinless_trees::register(Registry::default()).build(&mut choice)
}

fn matrix(values: Array2<f32>) -> Inputs {
    values.into()
}

fn fit(settings: &str, train: &Labelled) -> Box<dyn Model> {
    let families = vec![String::new(); *train.labels.iter().max().unwrap() as usize + 1];
    let training =
        Training { families: &families, train, tuning: None, outliers: None, seed: Seed(1), context: &Unattended };
    build(settings).unwrap().fit(training).unwrap()
}

/// Four families, told apart by two of six columns. One other column is sparse and one constant.
fn quadrants(rows: usize, seed: u64) -> Labelled {
    let mut rng = Seed(seed).rng();
    let values = Array2::from_shape_fn((rows, 6), |(_, column)| match column {
        4 => f32::from(rng.random_bool(0.1)),
        5 => 7.0,
        _ => rng.random_range(-1.0..1.0),
    });
    let labels = values.rows().into_iter().map(|x| Family::from(x[0] > 0.0) + 2 * Family::from(x[1] > 0.0)).collect();
    Labelled { inputs: matrix(values), labels }
}

fn accuracy(model: &dyn Model, rows: &Labelled) -> f64 {
    let predicted = model.outputs(&rows.inputs, &[]).unwrap().predicted();
    predicted.iter().zip(&rows.labels).filter(|(a, b)| a == b).count() as f64 / predicted.len() as f64
}

fn share(outputs: &Outputs, row: usize, family: usize) -> f64 {
    softmax(outputs.logits.row(row))[family]
}
