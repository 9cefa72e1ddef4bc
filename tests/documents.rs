//! Every experiment, preset and snippet that the project ships still loads, and generated pages are current.

#[path = "../examples/rust-detector/src/nearest_mean.rs"]
mod nearest_mean;

use std::fs;
use std::path::PathBuf;

use kinless::Experiment;
use toml::{Table, Value};

use crate::workdir::{Workdir, assert_says, below, exits, project};

/// The files below some of the project's folders.
fn files(folders: &[&str], extension: &str) -> Vec<PathBuf> {
    let all = folders.iter().flat_map(|folder| below(&project().join(folder)));
    let found: Vec<_> = all.filter(|path| path.extension().is_some_and(|it| it == extension)).collect();
    assert!(!found.is_empty(), "{folders:?} hold no .{extension}");
    found
}

/// The fenced blocks in `language` of the README and the docs, each with its page.
fn snippets(language: &str) -> Vec<(PathBuf, String)> {
    let mut snippets = Vec::new();
    for page in files(&["docs", "demo"], "md").into_iter().chain([project().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap_or_default();
        let blocks = text.split("```").skip(1).step_by(2).filter_map(|block| block.strip_prefix(language));
        snippets.extend(blocks.map(|block| (page.clone(), block.trim().to_owned())));
    }
    snippets
}

/// A whole experiment around any part of one. Keys that no experiment has at its top are a method's.
fn completed(text: &str) -> Table {
    let top = ["seed", "device", "base", "data", "split", "method", "sweep", "inbox", "slurm", "provenance"];
    let table: Table = text.parse().expect(text);
    let (mut experiment, method): (Table, Table) = table.into_iter().partition(|(key, _)| top.contains(&key.as_str()));
    if !method.is_empty() {
        experiment.insert("method".into(), vec![method].into());
    }
    let data = experiment.entry("data").or_insert(Table::new().into());
    data.as_table_mut().unwrap().entry("path").or_insert("samples".into());
    experiment
}

/// Every experiment file, preset and TOML snippet, as a whole experiment.
fn experiments() -> Vec<(PathBuf, Table)> {
    let mut paths = files(&["experiments", "configs/methods", "configs/data", "demo", "examples"], "toml");
    paths.retain(|path| !path.ends_with("Cargo.toml"));
    let texts = paths.into_iter().map(|path| (path.clone(), fs::read_to_string(path).unwrap()));
    let quoted = snippets("toml").into_iter().filter(|(_, text)| !text.contains("[dependencies]"));
    texts.chain(quoted).map(|(path, text)| (path, completed(&text))).collect()
}

#[test]
fn every_experiment_preset_and_snippet_loads() {
    let registry = kinless::registry().with_detector::<nearest_mean::NearestMean>();
    // python/tests runs those that need an interpreter.
    let own = experiments().into_iter().filter(|(_, experiment)| !experiment.to_string().contains("kind = \"python\""));
    let refusals = own.filter_map(|(path, experiment)| {
        let error = Experiment::parse(&experiment.to_string(), path, &[], &registry).err()?;
        Some(format!("{error}, in:\n{experiment}"))
    });
    assert_eq!(refusals.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn every_link_leads_to_a_file_and_heading() {
    let anchors = |page: &PathBuf| -> Vec<String> {
        let anchor = |line: &str| {
            let kept =
                line.trim_start_matches('#').trim().chars().filter(|&it| it.is_alphanumeric() || " -_".contains(it));
            kept.collect::<String>().to_lowercase().replace(' ', "-")
        };
        fs::read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
    };
    let mut broken = Vec::new();
    for page in
        files(&["docs", "demo"], "md").into_iter().chain(["README.md", "CHANGELOG.md"].map(|it| project().join(it)))
    {
        let text = fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("http")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).contains(&anchor.into()) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert_eq!(broken.join("\n"), "");
}

#[test]
fn the_reference_is_current() {
    let page = fs::read_to_string(project().join("docs/reference.md")).unwrap();
    assert!(
        page == Workdir::new(&[]).ok("list --reference").out,
        "docs/reference.md is out of date; run `make reference`"
    );
}

#[test]
fn the_code_that_the_manual_quotes_is_that_of_the_examples() {
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let sources = ["rs", "py"].into_iter().flat_map(|extension| files(&["examples"], extension));
    let examples = unindented(&sources.map(|path| fs::read_to_string(path).unwrap()).collect::<String>());
    let mut quoted = [snippets("rust"), snippets("python")].concat();
    quoted.retain(|(page, _)| page.ends_with("writing-a-detector.md") || page.ends_with("predicting.md"));
    assert!(!quoted.is_empty());
    quoted.iter().for_each(|(page, code)| assert!(examples.contains(&unindented(code)), "{page:?}:\n{code}"));
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON"]
fn the_schema_accepts_the_experiments_and_refuses_mistakes() {
    let workdir = Workdir::new(&[]);
    workdir.write("schema.json", workdir.ok("schema").out);
    let sound = experiments().into_iter().filter(|(_, experiment)| !experiment.to_string().contains("nearest-mean"));
    let mistakes = [
        "epoch = 1",
        "preset = 'cnsnet'",
        "detectors = [{ kind = 'knn', kk = 1 }]",
        "detectors = ['kn']",
        "[split]\nrepeats = 'x'",
    ];
    let cases: Vec<(bool, Value)> =
        sound.map(|(_, it)| (true, it.into())).chain(mistakes.map(|text| (false, completed(text).into()))).collect();
    workdir.write("cases.json", serde_json::to_vec(&cases).unwrap());
    let check = "import json, jsonschema\n\
                 schema = json.load(open('schema.json'))\n\
                 jsonschema.Draft7Validator.check_schema(schema)\n\
                 for sound, case in json.load(open('cases.json')):\n  \
                   errors = [it.message for it in jsonschema.Draft7Validator(schema).iter_errors(case)]\n  \
                   if sound == bool(errors): print(case, errors)";
    assert_eq!(exits(0, workdir.tool(python()).args(["-c", check])).out, "");
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON"]
fn the_python_example_runs_as_it_stands() {
    let workdir = Workdir::new(&[]);
    let mut command = workdir.command("run --out out --set split.repeats=1 --set method.mlp.epochs=3");
    command.arg(project().join("examples/python-detector/experiment.toml")).env("PATH", python().parent().unwrap());
    assert_says(&exits(0, &mut command).out, &["--metric=cosine", "--metric=euclidean"]);
    let mut mine = workdir.rows("out/results.csv");
    mine.retain(|row| row["detector"].starts_with("mine"));
    assert!(mine[0]["auroc"] != mine[1]["auroc"] && mine[0]["auroc"].parse::<f64>().unwrap() > 60.0, "{mine:?}");
}

fn python() -> PathBuf {
    std::env::var_os("KINLESS_TEST_PYTHON").expect("KINLESS_TEST_PYTHON names a Python with the peers").into()
}
