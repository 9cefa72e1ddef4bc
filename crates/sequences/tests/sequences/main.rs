//! The classifiers of sequences, through the registry.

mod hmm;
mod prefix_forest;

use kinless_core::{Choice, Classifier, Labelled, Model, Part, Registry, Result, Seed, Training, Unattended};

fn build(settings: &str) -> Result<Part<dyn Classifier>> {
    let mut choice = Choice(format!("{{ {settings} }}").parse().unwrap());
    kinless_sequences::register(Registry::default()).build(&mut choice)
}

fn fit(settings: &str, train: &Labelled) -> Box<dyn Model> {
    let families = vec![String::new(); *train.labels.iter().max().unwrap() as usize + 1];
    let training =
        Training { families: &families, train, tuning: None, outliers: None, seed: Seed(1), context: &Unattended };
    build(settings).unwrap().fit(training).unwrap()
}

fn accuracy(model: &dyn Model, rows: &Labelled) -> f64 {
    let predicted = model.outputs(&rows.inputs, &[]).unwrap().predicted();
    predicted.iter().zip(&rows.labels).filter(|(a, b)| a == b).count() as f64 / predicted.len() as f64
}
