//! Files and datasets for the tests.

use std::path::PathBuf;

use kinless_core::{Dataset, Result, settings};
use kinless_data::{DataSettings, LoadOptions, load};
use tempfile::TempDir;

/// A folder that lasts as long as a test.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// The settings for `name`, with further `keys` in TOML.
    pub fn settings(&self, name: &str, keys: &str) -> DataSettings {
        let mut settings: DataSettings = settings::read(keys.parse().unwrap()).unwrap();
        settings.path = name.into();
        settings.resolve(self.0.path());
        settings
    }

    pub fn load(&self, name: &str, keys: &str) -> Result<Dataset> {
        load(&self.settings(name, keys), &LoadOptions::default())
    }
}

/// Loads `content` as a CSV file.
pub fn table(content: impl AsRef<[u8]>, keys: &str) -> Result<Dataset> {
    let folder = Folder::new();
    folder.write("table.csv", content);
    folder.load("table.csv", keys)
}

/// Asserts that `result` is an error whose message holds each of `parts`.
#[track_caller]
pub fn refused<T>(result: Result<T>, parts: &[&str]) {
    let Err(error) = result else { panic!("accepted, but should have said {parts:?}") };
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "`{message}` lacks one of {parts:?}");
}
