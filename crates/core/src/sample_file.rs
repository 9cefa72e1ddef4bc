//! A sample that is read when it is needed, however it is packed.

use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Result};

type Open = dyn Fn(&Path) -> Result<Box<dyn BufRead>> + Send + Sync;

/// A file or a member of an archive, with the way to its unpacked bytes.
#[derive(Clone)]
pub struct SampleFile {
    path: Arc<Path>,
    open: Arc<Open>,
}

impl SampleFile {
    /// `open` is given the path, and undoes any packing.
    pub fn new(path: &Path, open: impl Fn(&Path) -> Result<Box<dyn BufRead>> + Send + Sync + 'static) -> Self {
        Self { path: path.into(), open: Arc::new(open) }
    }

    /// Where it is. A member's path is its archive's followed by its name, so it is for showing, not for opening.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Another file on disk that is opened in the same way.
    pub fn sibling(&self, path: &Path) -> Self {
        Self { path: path.into(), open: self.open.clone() }
    }

    /// Its bytes, from the start.
    pub fn open(&self) -> Result<Box<dyn BufRead>> {
        (self.open)(&self.path)
    }

    /// All of its bytes.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open()?.read_to_end(&mut bytes).map_err(Error::io(&self.path))?;
        Ok(bytes)
    }
}

/// A file on disk, as it stands.
impl From<PathBuf> for SampleFile {
    fn from(path: PathBuf) -> Self {
        Self::new(&path, |path| Ok(Box::new(BufReader::new(File::open(path).map_err(Error::io(path))?))))
    }
}

impl PartialEq for SampleFile {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl fmt::Debug for SampleFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path.fmt(f)
    }
}
