//! The one error type. Its variant decides the exit status; its text says what to do.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// A result with kinless's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting is wrong. Nothing has been trained yet.
    #[error("{}{message}", if key.0.is_empty() { String::new() } else { format!("{key}: ") })]
    Settings {
        /// Where the setting stands.
        key: Key,
        /// What is wrong with it.
        message: String,
    },
    /// A file's content cannot be used.
    #[error("{}: {message}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The row or part at fault, and what is wrong with it.
        message: String,
    },
    /// The system refused to read or write a file.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: std::io::Error,
    },
    /// Too few known rows can be held out to tune on, or to back the threshold's promise. Nothing has been trained.
    #[error("{0}")]
    TooFewRows(String),
    /// Fitting or scoring failed.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    /// A wrong setting. Callers add its place with [`Error::under`].
    pub fn settings(message: impl Display) -> Self {
        Self::Settings { key: Key::default(), message: message.to_string() }
    }

    /// A file whose content cannot be used.
    pub fn file(path: impl AsRef<Path>, message: impl Display) -> Self {
        Self::File { path: path.as_ref().into(), message: message.to_string() }
    }

    /// For `map_err` on a read or write of `path`.
    pub fn io(path: impl AsRef<Path>) -> impl FnOnce(std::io::Error) -> Self {
        move |cause| Self::Io { path: path.as_ref().into(), cause }
    }

    /// A failure while fitting or scoring.
    pub fn failed(message: impl Display) -> Self {
        Self::Failed(message.to_string())
    }

    /// Puts a settings error under its parent key or list index. Other errors pass through.
    pub fn under(mut self, parent: impl Display) -> Self {
        if let Self::Settings { key, .. } = &mut self {
            key.0.insert(0, parent.to_string());
        }
        self
    }
}

/// The path to a setting: keys and list indices, outermost first.
#[derive(Debug, Default, Clone, PartialEq, Eq)]
pub struct Key(pub Vec<String>);

impl Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

/// Refuses the setting `key` unless `holds`. `rule` completes the sentence "must be ...".
pub fn ensure(holds: bool, key: &str, rule: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::settings(format!("must be {rule}")).under(key)) }
}

/// Turns a panic, such as LibTorch running out of memory, into the failure of one trial or detector.
pub fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::failed(message.unwrap_or("a panic").split("\\n").next().unwrap_or_default()))
    })
}

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        strsim::jaro_winkler(&word, &candidate) + strsim::normalized_damerau_levenshtein(&word, &candidate)
    };
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
