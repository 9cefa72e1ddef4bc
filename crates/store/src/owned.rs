//! A command deletes or replaces only what it wrote itself, and only while nobody has changed it.
//!
//! A hidden [ledger](LEDGER) in the folder lists each file with its checksum, and is moved and copied with the folder.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use kinless_core::{Error, Result};

use crate::atomic::{draft_beside, write_atomically};
use crate::ledger::{self, ANY, LEDGER, Written};

/// A folder, and the files in it that one command wrote. They are named by relative paths, such as `trials/a.json`.
pub struct Owned {
    folder: PathBuf,
    ledger: PathBuf,
    command: &'static str,
    written: Mutex<Written>,
}

impl Owned {
    /// The files of `command`, such as `report`, in a folder that need not exist. Nothing is written yet.
    pub fn open(folder: &Path, command: &'static str) -> Self {
        Self::listed_in(folder, folder, command)
    }

    /// The same with the ledger of the folder `keeper`, whose owner is then the only one to own these files.
    pub fn listed_in(keeper: &Path, folder: &Path, command: &'static str) -> Self {
        let ledger = without_detours(keeper).join(LEDGER);
        let written = ledger::read(&ledger).remove(command).unwrap_or_default().into();
        Self { folder: without_detours(folder), ledger, command, written }
    }

    /// The folder, spelt without `..`.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn written(&self) -> MutexGuard<'_, Written> {
        self.written.lock().expect("no holder panics")
    }

    /// The names that the command has written, and not deleted.
    pub fn names(&self) -> Vec<String> {
        self.written().keys().cloned().collect()
    }

    /// Whether the command has written `name`, whatever has become of it since.
    pub fn lists(&self, name: &str) -> bool {
        self.written().contains_key(name)
    }

    /// Whether `name` is there as the command wrote it.
    pub fn holds(&self, name: &str) -> bool {
        let (Some(contents), path) = (self.written().get(name).cloned(), self.folder.join(name)) else { return false };
        path.symlink_metadata().is_ok_and(|found| found.is_file())
            && (contents.iter().any(|content| content == ANY)
                || ledger::checksum(&path).is_ok_and(|content| contents.contains(&content)))
    }

    /// Refuses `name` if writing it would destroy something. Call it before long work; writing checks again.
    pub fn check(&self, name: &str) -> Result<()> {
        let path = self.folder.join(name);
        let why = match path.symlink_metadata() {
            _ if !ledger::leads_down(name) => "is outside the output's folder",
            Err(_) => return Ok(()),
            Ok(found) if !found.is_file() => "is not a regular file",
            // Such as `mktemp` makes.
            Ok(found) if found.len() == 0 => return Ok(()),
            Ok(_) if self.holds(name) => return Ok(()),
            Ok(_) if self.lists(name) => "was changed after kinless wrote it",
            Ok(_) => &format!("exists, and `kinless {}` did not write it", self.command),
        };
        Err(Error::settings(format!(
            "{} {why}, so it is not replaced; move it, or choose another --out",
            path.display()
        )))
    }

    /// Creates or replaces `name` with the file that `save` leaves at the path that it is given, whole or not at all.
    pub fn save<T>(&self, name: &str, save: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        self.check(name)?;
        let path = self.folder.join(name);
        let draft = draft_beside(&path)?.into_temp_path();
        let outcome = save(&draft).map_err(|error| match error {
            Error::Io { path: at, cause } if at == *draft => Error::io(&path)(cause),
            other => other,
        })?;
        // The ledger comes first and keeps the earlier checksum, so the file is listed whenever the process dies.
        self.list(&[name], &ledger::checksum(&draft).map_err(Error::io(&path))?)?;
        draft.persist(&path).map_err(|failure| Error::io(&path)(failure.error))?;
        Ok(outcome)
    }

    /// As [`write_atomically`], if [`check`](Self::check) allows it.
    pub fn write<T>(&self, name: &str, write: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
        self.save(name, |draft| write_atomically(draft, write))
    }

    /// The same from bytes.
    pub fn write_file(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.write(name, |file| file.write_all(bytes).map_err(Error::io(self.folder.join(name))))
    }

    /// Makes `files` all that the command has in the folder, and deletes the rest of what it wrote there.
    /// If any of them is refused, nothing changes.
    pub fn replace_all(&self, files: &[(String, impl AsRef<[u8]>)]) -> Result<()> {
        let same = |name: &str, bytes: &[u8]| fs::read(self.folder.join(name)).is_ok_and(|found| found == bytes);
        let changed: Vec<_> = files.iter().filter(|(name, bytes)| !same(name, bytes.as_ref())).collect();
        changed.iter().try_for_each(|(name, _)| self.check(name))?;
        changed.iter().try_for_each(|(name, bytes)| self.write_file(name, bytes.as_ref()))?;
        self.remove(|name| files.iter().all(|(new, _)| new != name))
    }

    /// Makes these names the command's whatever they come to hold: for logs, and for records that no user edits.
    pub fn reserve(&self, names: &[impl AsRef<str>]) -> Result<()> {
        self.list(&names.iter().map(AsRef::as_ref).filter(|name| ledger::leads_down(name)).collect::<Vec<_>>(), ANY)
    }

    fn list(&self, names: &[&str], content: &str) -> Result<()> {
        let mut written = self.written();
        let listed = |name: &str| written.get(name).is_some_and(|all| all.iter().any(|it| it == content || it == ANY));
        let new: Vec<&str> = names.iter().copied().filter(|name| !listed(name)).collect();
        ledger::append(&self.ledger, self.command, &new, Some(content))?;
        new.into_iter().for_each(|name| written.entry(name.into()).or_default().push(content.into()));
        Ok(())
    }

    /// Deletes the command's files that `unwanted` picks, and the subfolders that this empties.
    /// A file that was changed stays, and so does one that a link leads to.
    pub fn remove(&self, unwanted: impl Fn(&str) -> bool) -> Result<()> {
        let names: Vec<String> = self.written().keys().filter(|name| unwanted(name)).cloned().collect();
        let (root, mut gone) = (resolve(&self.folder), Vec::new());
        for name in &names {
            let path = root.join(name);
            if resolve(&path) == path && self.holds(name) {
                fs::remove_file(&path).map_err(Error::io(&path))?;
                _ = path.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
            }
            gone.extend(path.symlink_metadata().is_err().then_some(name.as_str()));
        }
        ledger::append(&self.ledger, self.command, &gone, None)?;
        let mut written = self.written();
        gone.iter().for_each(|name| drop(written.remove(*name)));
        if !gone.is_empty() && written.is_empty() && ledger::read(&self.ledger).values().all(Written::is_empty) {
            fs::remove_file(&self.ledger).map_err(Error::io(&self.ledger))?;
        }
        Ok(())
    }
}

/// One file that a command is about to write, such as its `--out`.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// let path = folder.path().join("labels.csv");
/// std::fs::write(&path, "a week's work").unwrap();
/// assert!(kinless_store::OutputFile::claim(&path, "extract").is_err());
/// ```
pub struct OutputFile {
    owned: Owned,
    name: String,
}

impl OutputFile {
    /// Refuses a `path` that holds anything but an unchanged output of `command`. Nothing is written yet.
    pub fn claim(path: &Path, command: &'static str) -> Result<Self> {
        let path = if path.is_symlink() { resolve(path) } else { without_detours(path) };
        let (Some(folder), Some(name)) = (path.parent(), path.file_name().and_then(|name| name.to_str())) else {
            return Err(Error::settings(format!("{} must end in a file's name, in UTF-8", path.display())));
        };
        let owned = Owned::open(folder, command);
        owned.check(name).map(|()| Self { owned, name: name.into() })
    }

    /// As [`Owned::write`].
    pub fn write<T>(&self, write: impl FnOnce(&mut BufWriter<File>) -> Result<T>) -> Result<T> {
        self.owned.write(&self.name, write)
    }

    /// As [`Owned::save`].
    pub fn save<T>(&self, save: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        self.owned.save(&self.name, save)
    }
}

/// The absolute place that `path` leads to once its missing folders are made, without links or `..`.
pub fn resolve(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    absolute.components().fold(PathBuf::new(), |mut place, step| {
        match step {
            Component::ParentDir => drop(place.pop()),
            step => place.push(step),
        }
        place.canonicalize().unwrap_or(place)
    })
}

/// `new/..` shows nothing until `new` is made, and then it shows everything.
fn without_detours(path: &Path) -> PathBuf {
    if path.components().any(|step| step == Component::ParentDir) { resolve(path) } else { path.into() }
}
