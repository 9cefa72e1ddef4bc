//! The paths of the command line, where `-` stands for those on standard input.

use std::ffi::OsString;
use std::io::{self, BufRead};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use kinless_core::{Error, Result};

/// Paths to be answered before the next are read.
pub(super) enum Paths<'a> {
    /// Some that stand side by side among the arguments.
    Given(&'a [PathBuf]),
    /// One line of standard input.
    Line(PathBuf),
}

/// Each line is handed over as soon as it has come.
pub(super) fn each(paths: &[PathBuf], mut take: impl FnMut(Paths) -> Result<()>) -> Result<()> {
    for (index, given) in paths.split(|path| path == Path::new("-")).enumerate() {
        for line in io::stdin().lock().split(b'\n').take(if index == 1 { usize::MAX } else { 0 }) {
            let mut line = line.map_err(Error::io("standard input"))?;
            line.pop_if(|last| *last == b'\r');
            if !line.trim_ascii().is_empty() {
                take(Paths::Line(OsString::from_vec(line).into()))?;
            }
        }
        if !given.is_empty() {
            take(Paths::Given(given))?;
        }
    }
    Ok(())
}

/// All of them at once.
pub(super) fn all(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut all = Vec::new();
    each(paths, |paths| {
        match paths {
            Paths::Given(given) => all.extend_from_slice(given),
            Paths::Line(path) => all.push(path),
        }
        Ok(())
    })?;
    Ok(all)
}
