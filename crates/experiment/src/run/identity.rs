//! Hashes of all that decides a trial's results. They tell whether an earlier run's trial is this run's.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use kinless_core::VERSION;
use kinless_core::record::Detection;
use serde::{Deserialize, Serialize};
use toml::Value;
use xxhash_rust::xxh3::xxh3_128;

/// The words for each condition, as a refusal lists them.
pub(super) const METHODS: &str = "methods";
pub(super) const DATA: &str = "data";
pub(super) const SPLITS: &str = "seed or splits";
pub(super) const DEVICE: &str = "device";
pub(super) const BUILD: &str = "build of kinless";

/// What a trial was, or will be, made from.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Identity {
    /// A trial under other conditions is another trial, and never takes a finished one's place.
    pub(super) conditions: BTreeMap<String, String>,
    /// Each detector's label and settings. The list may grow.
    pub(super) detectors: Vec<(String, String)>,
    /// The user's code and files that the method names. When they change, the trial is stale and runs again.
    pub(super) files: String,
}

impl Identity {
    /// What keeps a trial with the identity `new` from giving all of this one's `detections` again.
    pub(super) fn conflicts<'a>(&self, detections: &[Detection], new: &'a Self) -> Vec<&'a str> {
        if self.conditions.is_empty() {
            // Format 1 kept none.
            return vec![BUILD];
        }
        let wanted = |settings: &String| new.detectors.iter().any(|(_, other)| other == settings);
        let scored = |label: &String| detections.iter().any(|detection| detection.label() == *label);
        let dropped = self.detectors.iter().any(|(label, settings)| scored(label) && !wanted(settings));
        let changed = new.conditions.iter().filter(|&(part, hash)| self.conditions.get(part) != Some(hash));
        changed.map(|(part, _)| part.as_str()).chain(dropped.then_some(METHODS)).collect()
    }

    /// All that the classifier's training depends on.
    pub(super) fn of_training(&self) -> String {
        hash(format!("{:?}{}", self.conditions, self.files))
    }
}

pub(super) fn hash(bytes: impl AsRef<[u8]>) -> String {
    format!("{:032x}", xxh3_128(bytes.as_ref()))
}

/// A hash of the program or library that holds this code, which under Python is not the executable.
/// The version would not do: a rebuilt plug-in has the same settings and other results.
pub(super) fn build() -> &'static str {
    static HASH: LazyLock<String> = LazyLock::new(|| {
        let maps = std::fs::read_to_string("/proc/self/maps").unwrap_or_default();
        let file = mapped_at(&maps, build as fn() -> &'static str as usize);
        file.and_then(|file| kinless_store::checksum(file).ok()).unwrap_or(VERSION.into())
    });
    &HASH
}

/// The file at `address`, by lines such as `55d0-55e8 r-xp 0000 08:01 1234  /usr/bin/kinless` (see proc_pid_maps(5)).
fn mapped_at(maps: &str, address: usize) -> Option<&Path> {
    maps.lines().find_map(|line| {
        let (start, end) = line.split_once(' ')?.0.split_once('-')?;
        let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
        range.contains(&address).then_some(Path::new(&line[line.find('/')?..]))
    })
}

/// Adds the checksum of every file that a setting names, such as the script of a `command` detector.
pub(super) fn add_named_files(value: &Value, folder: &Path, checksums: &mut Vec<String>) {
    match value {
        Value::String(text) if folder.join(text).is_file() => {
            checksums.extend(kinless_store::checksum(&folder.join(text)).ok());
        }
        Value::Array(items) => items.iter().for_each(|item| add_named_files(item, folder, checksums)),
        Value::Table(table) => {
            let folder = table.get("directory").and_then(Value::as_str).map_or(folder, Path::new);
            table.values().for_each(|item| add_named_files(item, folder, checksums));
        }
        _ => {}
    }
}

#[test]
fn the_build_is_the_library_that_holds_the_code_and_not_the_executable() {
    let maps = "1000-2000 r-xp 00000000 08:01 11   /usr/bin/python3\n\
                2000-3000 rw-p 00000000 00:00 0    [heap]\n\
                3000-4000 r-xp 00001000 08:01 12   /my venv/kinless/_native.so\n";
    assert_eq!([0x3000, 0x2fff].map(|at| mapped_at(maps, at)), [Some(Path::new("/my venv/kinless/_native.so")), None]);
    assert_eq!(build(), kinless_store::checksum(&std::env::current_exe().unwrap()).unwrap());
}
