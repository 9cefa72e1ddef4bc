//! The file in which a folder lists what kinless wrote there.
//!
//! Each line is a JSON array: the command, the file's relative path, and a [`Content`], or `null` once it is deleted.
//! Lines are only added, so processes can share a ledger, and a line that a crash cut short costs only itself.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Component, Path};

use kinless_core::{Error, Result};
use xxhash_rust::xxh3::Xxh3;

/// The ledger's name in its folder.
pub const LEDGER: &str = ".kinless.ledger";

/// A file's checksum, or [`ANY`].
pub(crate) type Content = String;

/// Stands for whatever a file holds.
pub(crate) const ANY: &str = "any";

/// By relative path, everything that a command has written there.
pub(crate) type Written = BTreeMap<String, Vec<Content>>;

/// A hash of the file at `path`, in hex.
pub fn checksum(path: &Path) -> io::Result<Content> {
    let (mut file, mut hash, mut block) = (File::open(path)?, Xxh3::new(), Vec::new());
    while (&mut file).take(1 << 18).read_to_end(&mut block)? > 0 {
        hash.update(&block);
        block.clear();
    }
    Ok(format!("{:032x}", hash.digest128()))
}

/// Whether `name` leads down from a folder, and nowhere else.
pub(crate) fn leads_down(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|step| matches!(step, Component::Normal(_)))
}

/// By command. What cannot be read lists nothing, and so allows nothing.
pub(crate) fn read(ledger: &Path) -> BTreeMap<String, Written> {
    let mut commands: BTreeMap<String, Written> = BTreeMap::new();
    let text = fs::read(ledger).unwrap_or_default();
    let lines = text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
    for (command, name, content) in lines.filter(|(_, name, _): &(String, String, Option<Content>)| leads_down(name)) {
        let written = commands.entry(command).or_default();
        match content {
            Some(content) => written.entry(name).or_default().push(content),
            None => drop(written.remove(&name)),
        }
    }
    commands
}

pub(crate) fn append(ledger: &Path, command: &str, names: &[&str], content: Option<&str>) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    // The break comes first, to end a line that was cut short.
    let lines: String = names.iter().map(|name| format!("\n{}", serde_json::json!([command, name, content]))).collect();
    let add = || {
        fs::create_dir_all(ledger.parent().unwrap_or(ledger))?;
        let mut file = File::options().append(true).create(true).open(ledger)?;
        // Appending is atomic on a local disk. Over NFS it takes the lock, which not every file system has.
        _ = file.lock();
        file.write_all(lines.as_bytes())
    };
    match add() {
        // Another user's ledger, in a shared folder. The file is written, and counts as someone else's from then on.
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied && ledger.exists() => Ok(()),
        outcome => outcome.map_err(Error::io(ledger)),
    }
}
