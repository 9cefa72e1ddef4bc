//! The promises that every registered component keeps. The files in `cases/` give the tiny settings
//! that each is tested with, by kind and name.
//!
//! Every classifier, network and view needs a table there. Objectives, detectors and threshold rules are tested with their
//! defaults unless they have one. A network, view or objective runs inside `classifier.neural`. The keys, all optional:
//!
//! ```text
//! settings   the component's own. Keep a fit well under a second, with a batch that divides 48.
//! within     changes to `classifier.neural`, for a component that runs inside it.
//! inputs     any of "table", "pe622", "byte-plot", "opcodes", "text", "files", "evidence" and "digests".
//!            The default is one for each kind of input that the classifier accepts.
//! learns     false where so short a training cannot be asked to name most samples rightly.
//! ```

mod classifier;
mod rows;
mod threshold;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use kinless::core::{AnyDetector, Choice, Classifier, Entry, Part, Registry, ThresholdRule, settings};
use kinless::models::device::Devices;
use rows::Input;
use serde::Deserialize;
use toml::{Table, Value};

static CASES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/../../tests/contract/cases");

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    settings: Table,
    within: Table,
    inputs: Vec<Input>,
    learns: Option<bool>,
}

struct Cases(BTreeMap<String, BTreeMap<String, Case>>);

impl Cases {
    fn read() -> Self {
        let mut all = Table::new();
        for file in CASES.files() {
            settings::merge(&mut all, file.contents_utf8().unwrap().parse().unwrap());
        }
        Self(all.try_into().unwrap())
    }

    /// The case, with the component's name among its settings.
    fn of(&self, kind: &str, name: &str) -> Case {
        let listed = self.0.get(kind).and_then(|cases| cases.get(name));
        let optional = ["objective", "detector", "threshold"].contains(&kind);
        assert!(listed.is_some() || optional, "add [{kind}.{name}] to a file in tests/contract/cases");
        let mut case = listed.cloned().unwrap_or_default();
        case.settings.insert("kind".into(), name.into());
        case
    }

    fn check(&self, registry: &Registry, &Entry { kind, name, .. }: &Entry, cuda: Option<usize>) {
        let case = self.of(kind, name);
        let choice = |settings| Choice(Value::Table(settings));
        let classifier = |settings| -> Part<dyn Classifier> { registry.build(&mut choice(settings)).unwrap() };
        match kind {
            "classifier" | "network" | "objective" | "view" => {
                let mut settings = case.settings;
                if kind != "classifier" {
                    let own = std::mem::replace(&mut settings, self.of("classifier", "neural").settings);
                    settings::merge(&mut settings, case.within);
                    settings::merge(&mut settings, Table::from_iter([(kind.to_owned(), own.into())]));
                }
                let classifier = classifier(settings);
                let mut inputs = case.inputs;
                if inputs.is_empty() {
                    let accepted = Input::ONE_OF_EACH_KIND.into_iter();
                    inputs.extend(accepted.filter(|input| classifier.views_among(&input.rows().schemas()).is_ok()));
                    inputs.truncate(if kind == "objective" { 1 } else { usize::MAX });
                }
                assert!(!inputs.is_empty(), "it accepts no input");
                for input in inputs.iter().filter(|_| cuda.is_none() || classifier.uses_gpu()) {
                    println!("{kind} {name} on {input:?}");
                    classifier::check(&*classifier, input.rows(), cuda, case.learns.unwrap_or(true));
                }
            }
            "detector" => {
                let detector: Part<dyn AnyDetector> = registry.build(&mut choice(case.settings)).unwrap();
                kinless::detect::contract::check(&*detector).unwrap();
                let hosts =
                    ["neural", "forest", "ensemble"].map(|name| classifier(self.of("classifier", name).settings));
                let host =
                    hosts.iter().find(|host| detector.accepts(&***host).is_ok()).expect("no classifier suits it");
                classifier::check_detector(&**host, &*detector, Input::Table.rows(), cuda);
            }
            "threshold" => threshold::check(&*registry.build::<dyn ThresholdRule>(&mut choice(case.settings)).unwrap()),
            _ => panic!("there is no contract for this kind of component"),
        }
    }

    /// The components that break the contract, or that it does not cover. Each panic has printed why.
    fn broken<'a>(
        &self,
        registry: &Registry,
        entries: impl Iterator<Item = &'a Entry>,
        cuda: Option<usize>,
    ) -> Vec<String> {
        let broken =
            entries.filter(|entry| catch_unwind(AssertUnwindSafe(|| self.check(registry, entry, cuda))).is_err());
        broken.map(|entry| format!("{}.{}", entry.kind, entry.name)).collect()
    }
}

#[test]
fn every_component_keeps_the_contract() {
    check_all(None);
}

#[test]
#[ignore = "needs CUDA"]
fn cuda_components_keep_the_contract() {
    Devices::Cuda(vec![0]).resolve().unwrap();
    check_all(Some(0));
}

/// `KINLESS_TEST_COMPONENT=forest` tests only the components of that name.
fn check_all(cuda: Option<usize>) {
    let (registry, cases, only) = (kinless::registry(), Cases::read(), std::env::var("KINLESS_TEST_COMPONENT").ok());
    for (kind, name) in cases.0.iter().flat_map(|(kind, cases)| cases.keys().map(move |name| (kind, name))) {
        assert!(registry.entries().iter().any(|it| it.kind == kind && it.name == name), "there is no {kind} {name}");
    }
    let endpoint = crate::language_models::endpoint();
    kinless::llm::set_endpoint(Some("contract"), &endpoint.url(), None);
    // `command` has only the user's program to keep a contract for it; the Python example stands in elsewhere.
    // `python` needs an interpreter, so python/tests covers it.
    let is_own = |entry: &Entry| !["command", "python"].contains(&entry.name);
    let wanted = |entry: &&Entry| is_own(entry) && only.as_ref().is_none_or(|only| only == entry.name);
    assert!(registry.entries().iter().any(|entry| wanted(&entry)));
    assert_eq!(cases.broken(&registry, registry.entries().iter().filter(wanted), cuda), [""; 0]);
}

#[test]
fn a_classifier_without_a_case_fails() {
    let (registry, mut cases) = (kinless::registry(), Cases::read());
    cases.0.get_mut("classifier").unwrap().remove("forest");
    let forest = registry.entries().iter().filter(|entry| entry.name == "forest");
    assert_eq!(cases.broken(&registry, forest, None), ["classifier.forest"]);
}
