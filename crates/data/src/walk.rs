//! The files under a path, in an order that does not depend on the file system.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kinless_core::{Error, Result};
use walkdir::WalkDir;

use crate::text::spell;

/// A file that was named, or found in a folder.
#[derive(Debug, Clone)]
pub struct Found {
    /// Where it lies.
    pub path: PathBuf,
    /// The subfolder, directly under the named folder, that it lies in.
    pub family: Option<String>,
    /// Whether the user named this very file.
    pub named: bool,
    /// How many parts of its path lie below the named folder.
    pub depth: usize,
}

impl Found {
    /// Its name in lower case, without any `.gz` or `.zip`.
    pub fn name(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.strip_suffix(".gz").or(name.strip_suffix(".zip")).unwrap_or(&name).to_owned()
    }
}

/// `root` itself, or all that lies under it but for hidden files and folders.
///
/// Links are followed, but only one to each folder: ten folders that link to each other have millions of paths.
pub fn walk(root: &Path) -> impl Iterator<Item = Result<Found>> + use<'_> {
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    let mut shown =
        entries.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut followed = HashSet::new();
    let marked = std::iter::from_fn(move || {
        Some(shown.next()?.map(|entry| {
            let is_link = entry.file_type().is_dir() && entry.path_is_symlink();
            let again = is_link && entry.path().canonicalize().is_ok_and(|target| !followed.insert(target));
            if again {
                shown.skip_current_dir();
            }
            (entry, again)
        }))
    });
    marked.filter_map(move |entry| match entry {
        Ok((entry, true)) => Some(Err(Error::file(entry.path(), "is a second link to a folder that was read already"))),
        Ok((entry, _)) if entry.file_type().is_dir() => None,
        Ok((entry, _)) => {
            let subfolder = entry.path().strip_prefix(root).ok().filter(|_| entry.depth() > 1);
            let family =
                subfolder.and_then(|path| path.iter().next()).map(|name| spell(name.as_encoded_bytes()).trim().into());
            Some(Ok(Found { family, named: entry.depth() == 0, depth: entry.depth(), path: entry.into_path() }))
        }
        Err(error) => {
            let path = error.path().unwrap_or(root).to_owned();
            Some(Err(match error.into_io_error() {
                Some(cause) => Error::Io { path, cause },
                None => Error::file(path, "is a link to a folder that holds it"),
            }))
        }
    })
}
