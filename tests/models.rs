//! Model files that must not be used.

use std::io::{Cursor, Read, Write};

use kinless::SavedModel;
use kinless::core::{AnyDetector, Choice};
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::samples;
use crate::workdir::{DATA, NET, TREES, Workdir, assert_says};

const MODEL: &str = "out/checkpoints/net-draw0";

fn trained() -> (Workdir, Vec<u8>) {
    let workdir = Workdir::new(&[DATA, NET]);
    workdir.run("out", &[]).unwrap();
    let model = std::fs::read(workdir.path(MODEL)).unwrap();
    (workdir, model)
}

/// A sound file, with one key of its manifest replaced.
pub fn with(model: &[u8], key: &str, value: Value) -> Vec<u8> {
    let (mut old, mut new) = (ZipArchive::new(Cursor::new(model)).unwrap(), ZipWriter::new(Cursor::new(Vec::new())));
    for index in 0..old.len() {
        let (mut entry, mut bytes) = (old.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        let name = String::from_utf8(entry.name_raw().into()).unwrap();
        if name == "manifest.json" {
            let mut manifest: Value = serde_json::from_slice(&bytes).unwrap();
            manifest[key] = value.clone();
            bytes = manifest.to_string().into();
        }
        new.start_file(name, SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored)).unwrap();
        new.write_all(&bytes).unwrap();
    }
    new.finish().unwrap().into_inner()
}

#[test]
fn damage_is_refused_or_harmless() {
    let (workdir, model) = trained();
    let findings = |name| SavedModel::load(workdir.path(name))?.predict(&[workdir.path("data.csv")]);
    let sound = findings(MODEL).unwrap();
    let mut refused = 0;
    for at in (0..100).map(|step| step * model.len() / 100) {
        workdir.write("cut", &model[..at]);
        assert_says(&findings("cut").unwrap_err().to_string(), &["cut: damaged"]);
        let mut flipped = model.clone();
        flipped[at] ^= 0x10;
        workdir.write("flipped", flipped);
        // Some bytes of a zip's headers mean nothing.
        match findings("flipped") {
            Ok(found) => assert!(found == sound, "a flip at {at} changed the findings"),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 90, "{refused}");
    assert_says(&workdir.exits(1, "predict data.csv data.csv").err, &["data.csv", "not a kinless model"]);
    assert_says(&findings("out").unwrap_err().to_string(), &["a model is one file"]);
}

#[test]
fn a_newer_or_inconsistent_model_is_refused() {
    let (workdir, model) = trained();
    workdir.write("newer", with(&model, "format", json!(99)));
    assert_says(&workdir.exits(1, "predict newer data.csv").err, &["a newer kinless", "format 99"]);
    for families in [json!(["ant", "bee", "cat"]), json!(["ant", "bee", "cat", "dog", "eel"]), json!([])] {
        workdir.write("edited", with(&with(&model, "rows", json!([])), "families", families));
        assert_says(&workdir.exits(1, "predict edited data.csv").err, &["edited", "damaged", "families"]);
    }
    workdir.write("wider", with(&model, "classifier", json!({ "kind": "neural" })));
    assert_says(&SavedModel::load(workdir.path("wider")).err().unwrap().to_string(), &["wider: "]);
}

#[test]
fn other_features_are_refused() {
    let (workdir, _) = trained();
    samples::programs(&workdir.path("programs"), 1);
    let said = workdir.exits(1, &format!("predict {MODEL} programs"));
    assert_says(&said.err, &["pe622", "the model reads 10 features"]);
    assert_eq!(said.out, "");
    workdir.write("renamed.csv", workdir.read("data.csv").replacen("x3", "y3", 1));
    let error = SavedModel::load(workdir.path(MODEL)).unwrap().predict(&[workdir.path("renamed.csv")]).unwrap_err();
    assert_says(&error.to_string(), &["renamed.csv", "x3"]);
}

#[test]
fn a_saved_model_never_runs_a_command() {
    let (workdir, model) = trained();
    let command = json!({ "kind": "command", "program": ["touch", workdir.path("ran")] });
    for mut detector in [command.clone(), json!({ "kind": "fusion", "parts": ["energy", command] })] {
        // A saved model spells out every setting.
        let mut choice: Choice = serde_json::from_value(detector).unwrap();
        kinless::registry().build::<dyn AnyDetector>(&mut choice).unwrap();
        detector = json!(choice);
        workdir.write("edited", with(&model, "detector", detector));
        assert_says(&SavedModel::load(workdir.path("edited")).err().unwrap().to_string(), &["would start a program"]);
    }
    assert!(!workdir.path("ran").exists());

    // Nor does a run save one: 72 validation, 48 test and 60 unknown rows are scored.
    let detector = "detectors = [{ kind = 'command', program = ['sh', '-c', 'seq 180 > $1'] }]\n";
    workdir.write("e.toml", [DATA, TREES, detector].concat());
    assert_eq!(workdir.run("commanded", &["split.validation=0.3"]).unwrap().failures, [""; 0]);
    assert_eq!(workdir.rows("commanded/results.csv")[0]["model"], "");
    assert!(workdir.files("commanded/checkpoints").is_empty());
}
