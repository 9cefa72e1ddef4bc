//! The forests on hidden states and on raw opcodes.

use std::sync::Arc;

use kinless_core::{Inputs, Labelled, Need, Seed, Sequences, Unattended, Values};
use kinless_sequences::hmm::Hmm;
use ndarray::{Array2, s};
use rand::RngExt;

use crate::{accuracy, build, fit};

const HIDDEN: &str = "kind = 'hmm-forest', length = 12, states = 5, iterations = 20, forest.trees = 30";
const RAW: &str = "kind = 'opcode-forest', length = 12, forest.trees = 30";

fn opcodes(names: &str, rows: &[Vec<u32>]) -> Inputs {
    let names = Arc::new(names.split(' ').map(String::from).collect());
    Values::Opcodes(Sequences { names, rows: rows.iter().map(|row| row[..].into()).collect() }).into()
}

/// Three families that use the same four opcodes equally often, in different orders. Some rows are short.
fn cycles(rows: u32, seed: u64) -> Labelled {
    let mut rng = Seed(seed).rng();
    let mut cycle = |row: u32| {
        let first = rng.random_range(0..4);
        let noisy = |opcode| if rng.random_bool(0.05) { rng.random_range(0..4) } else { opcode };
        (0..8 + row % 10).map(|step| (first + step * (1 + row % 3)) % 4).map(noisy).collect()
    };
    let sequences: Vec<Vec<u32>> = (0..rows).map(&mut cycle).collect();
    Labelled { inputs: opcodes("mov add pop call", &sequences), labels: (0..rows).map(|row| row % 3).collect() }
}

#[test]
fn both_forests_tell_families_apart_by_the_order_of_opcodes() {
    for (settings, width) in [(HIDDEN, 3 * 12), (RAW, 12)] {
        let model = fit(settings, &cycles(300, 0));
        let accuracy = accuracy(&*model, &cycles(300, 1));
        // Chance is a third. Each HMM forces a row into its own cycle, so the states say less than the opcodes.
        assert!(accuracy > 0.75, "{settings}: {accuracy}");
        assert_eq!(model.outputs(&cycles(2, 1).inputs, &[Need::Inputs]).unwrap().inputs().unwrap().dim(), (2, width));
    }
    let losses = &fit(HIDDEN, &cycles(300, 0)).diagnostics().curves[0].1;
    assert!(losses[19] < 0.7 * losses[0], "{losses:?}");
}

#[test]
fn only_the_names_of_the_first_opcodes_count() {
    for settings in [HIDDEN, RAW] {
        let model = fit(settings, &cycles(90, 0));
        let loaded = build(settings).unwrap().load(&model.save().unwrap(), &Unattended).unwrap();
        // Equal but for the 13th opcode; then one that differs in the 12th, which training never met; then nothing.
        let rows = |[a, b, new]: [u32; 3]| {
            let start = [a, b].repeat(6);
            [start.clone(), [&start[..], &[a]].concat(), [&start[..11], &[new]].concat(), vec![]]
        };
        let inputs = opcodes("mov pop int3", &rows([0, 1, 2]));
        let outputs = model.outputs(&inputs, &[Need::Inputs]).unwrap();
        let renumbered = loaded.outputs(&opcodes("hlt pop mov", &rows([2, 1, 0])), &[Need::Inputs]).unwrap();
        assert_eq!((&outputs.logits, &outputs.inputs), (&renumbered.logits, &renumbered.inputs));
        assert_eq!(outputs.inputs().unwrap().row(0), outputs.inputs().unwrap().row(1));
        assert!(outputs.logits.slice(s![2.., ..]).iter().all(|logit| logit.is_finite()));
        let hashes = build(settings).unwrap().fingerprints(&inputs).unwrap();
        assert!(hashes[0] == hashes[1] && hashes[0] != hashes[2]);
    }
}

#[test]
fn damaged_hmms_and_wrong_settings_are_errors() {
    let train = cycles(30, 0);
    let saved = fit(HIDDEN, &train).save().unwrap();
    let sound = || Hmm::random(5, 5, Seed(0));
    let lopsided = Hmm { transitions: Array2::eye(4), ..sound() };
    for hmms in
        [vec![Hmm::random(5, 2, Seed(0)); 3], vec![Hmm::random(65, 5, Seed(0)); 3], vec![lopsided], vec![sound()]]
    {
        let model = build(HIDDEN).unwrap().load(&saved.clone().with("hmms", &hmms).unwrap(), &Unattended);
        assert!(model.and_then(|model| model.outputs(&train.inputs, &[])).is_err());
    }
    for key in ["length", "states", "iterations", "smoothing", "forest.trees"] {
        let error = build(&format!("kind = 'hmm-forest', {key} = 0")).err().unwrap().to_string();
        assert!(error.starts_with(&format!("{key}: must be from")), "{error}");
    }
}
