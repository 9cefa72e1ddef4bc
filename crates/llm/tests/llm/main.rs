//! The classifier `llm`, against a mock endpoint. The cache and saved model files are tested through the program.

mod faults;
mod mock;
mod text;

use std::sync::atomic::{AtomicUsize, Ordering};

use kinless_core::{
    Choice, Classifier, Family, Inputs, Labelled, Model, Part, Registry, Result, Seed, Training, Unattended, Values,
};
use mock::{Mock, Request};

const KEY: &str = "sk-0123456789abcdef";

fn build(settings: &str) -> Result<Part<dyn Classifier>> {
    let mut choice = Choice(format!("{{ kind = 'llm', cache = false, {settings} }}").parse().unwrap());
    kinless_llm::register(Registry::default()).build(&mut choice)
}

/// A model of the families Adware, Trojan and Worms, at an endpoint of its own.
fn model_at(url: &str, settings: &str) -> Box<dyn Model> {
    static ENDPOINTS: AtomicUsize = AtomicUsize::new(0);
    let name = format!("mock{}", ENDPOINTS.fetch_add(1, Ordering::Relaxed));
    kinless_llm::set_endpoint(Some(&name), url, Some(KEY));
    let training = Training {
        families: &["Adware", "Trojan", "Worms"].map(String::from),
        train: &Labelled { inputs: texts(&[]), labels: Vec::new() },
        tuning: None,
        outliers: None,
        seed: Seed(0),
        context: &Unattended,
    };
    let settings = format!("model = 'tiny', taxonomy = 'common', endpoint = '{name}', {settings}");
    build(&settings).unwrap().fit(training).unwrap()
}

fn texts(samples: &[&str]) -> Inputs {
    Values::Text(samples.iter().map(|&sample| sample.into()).collect()).into()
}

/// The answers of a model that follows `script`, and the requests that it got.
fn ask(
    settings: &str,
    inputs: &Inputs,
    script: impl Fn(&Request) -> String + Send + Sync + 'static,
) -> (Result<Vec<Option<Family>>>, Vec<Request>) {
    let mock = Mock::start(script).unwrap();
    (model_at(&mock.url(), settings).outputs(inputs, &[]).map(|outputs| outputs.answers()), mock.requests())
}
