//! A report is made to be shared, so it does not say where its author keeps things.

use std::path::Path;

use kinless_core::record::Run;
use toml::Value;

/// `runs` with the folders of each absolute path replaced by "…".
pub fn hidden(runs: &[Run]) -> Vec<Run> {
    let mut paths = Paths::default();
    for experiment in runs.iter().filter_map(|run| run.experiment.parse().ok()) {
        paths.learn(&Value::Table(experiment));
    }
    let mut runs = runs.to_vec();
    for run in &mut runs {
        // Swept settings are part of the names of draws, methods and detectors.
        let draws = run.draws.iter_mut().flat_map(|draw| [&mut draw.name, &mut draw.condition]);
        let trials = run.trials.iter_mut().flat_map(|trial| {
            let detectors = trial.detections.iter_mut().map(|detection| &mut detection.detector);
            detectors.chain([&mut trial.draw, &mut trial.method])
        });
        let messages = run.failures.iter_mut().chain(&mut run.data.intake.failures);
        for text in [&mut run.experiment].into_iter().chain(draws).chain(trials).chain(messages) {
            *text = paths.hide(text);
        }
    }
    runs
}

#[derive(Default)]
struct Paths {
    /// The paths in the experiments. Only these show where a path that holds spaces ends.
    known: Vec<String>,
    /// For each name, the folders that were hidden in front of it.
    folders: std::collections::HashMap<String, Vec<String>>,
}

impl Paths {
    fn learn(&mut self, value: &Value) {
        match value {
            Value::String(text) if text.starts_with('/') => self.known.push(text.trim_end_matches('/').into()),
            Value::Array(items) => items.iter().for_each(|item| self.learn(item)),
            Value::Table(table) => table.values().for_each(|item| self.learn(item)),
            _ => {}
        }
    }

    /// The path that `text` starts with, or its start as far as a file or folder that an experiment names.
    fn path<'t>(&self, text: &'t str) -> &'t str {
        let ends = |letter: char| letter.is_whitespace() || "\"'`,:;)]".contains(letter);
        let starts = |start: &&str| {
            text.strip_prefix(*start).is_some_and(|rest| rest.chars().next().is_none_or(|it| it == '/' || ends(it)))
        };
        let folders = self.known.iter().flat_map(|path| Path::new(path).ancestors()).filter_map(Path::to_str);
        let certain = &text[..folders.filter(starts).map(str::len).max().unwrap_or(0)];
        if self.known.iter().any(|path| path == certain) {
            return certain;
        }
        &text[..text[certain.len()..].find(ends).map_or(text.len(), |end| certain.len() + end)]
    }

    fn hide(&mut self, text: &str) -> String {
        let (mut shown, mut rest) = (String::new(), text);
        while let Some(slash) = rest.find('/') {
            shown += &rest[..slash];
            rest = &rest[slash..];
            let opens = shown.chars().next_back().is_none_or(|it| it.is_whitespace() || "\"'`([=,:".contains(it));
            let path = if opens && !rest.starts_with("//") { self.path(rest) } else { "" };
            let Some((folder, name)) = path.rsplit_once('/').filter(|(folder, _)| !folder.is_empty()) else {
                shown.push('/');
                rest = &rest[1..];
                continue;
            };
            // Files of one name in different folders are numbered, or two methods could become one.
            let folders = self.folders.entry(name.into()).or_default();
            if !folders.iter().any(|other| other == folder) {
                folders.push(folder.into());
            }
            shown += &match folders.iter().position(|other| other == folder) {
                Some(index @ 1..) => format!("…{}", index + 1),
                _ => "…".into(),
            };
            // A home folder's name is its owner's.
            rest = &rest[if ["/home", "/Users"].contains(&folder) { path.len() } else { folder.len() }..];
        }
        shown + rest
    }
}

#[test]
fn folders_go_and_the_rest_stays() {
    let mut paths = Paths { known: vec!["/home/ann lee/samples".into()], ..Paths::default() };
    for (text, shown) in [
        ("path = \"/home/ann lee/samples\"", "path = \"…/samples\""),
        ("/home/ann lee/samples/zbot/a b.exe: truncated", "…/samples/zbot/a b.exe: truncated"),
        ("File \"/home/ann lee/code/mine.py\", line 3", "File \"…/mine.py\", line 3"),
        ("mlp(data.path=/a/x.csv) mlp(data.path=/b/x.csv)", "mlp(data.path=…/x.csv) mlp(data.path=…2/x.csv)"),
        ("directory = '/home/bob'", "directory = '…'"),
        (
            "pe622/1, 1 / 2, http://localhost:8000/v1/chat, ../up/x",
            "pe622/1, 1 / 2, http://localhost:8000/v1/chat, ../up/x",
        ),
    ] {
        assert_eq!(paths.hide(text), shown);
    }
}
