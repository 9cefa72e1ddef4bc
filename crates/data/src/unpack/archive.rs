//! Samples in zip archives, which may be locked and may hold further archives. Nothing is written to disk.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use kinless_core::{Error, Result, SampleFile};
use kinless_features::MAX_FILE_BYTES;
use zip::ZipArchive;
use zip::result::ZipError;

use super::{allowance, bomb, inflated, magic, open, sample};
use crate::text::spell;
use crate::walk::Found;

/// What analysts lock samples with.
pub const PASSWORD: &str = "infected";
/// The most archives within each other.
const MAX_NESTING: usize = 3;
/// A member counts as at least this many bytes, so that the limit for compressed data bounds their number too.
const LEAST_MEMBER: u64 = 4096;
/// Members that mark an archive as one document or program, not a collection of samples.
const OTHER_KINDS: [(&str, &str); 4] = [
    ("[Content_Types].xml", "an Office document or a Windows package"),
    ("mimetype", "an OpenDocument file"),
    ("AndroidManifest.xml", "an Android package"),
    ("META-INF/MANIFEST.MF", "a Java archive"),
];

/// Whether `start` is that of a zip archive with any member.
pub fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04")
}

/// A file on disk, or a member of one.
#[derive(Clone)]
pub struct Packed {
    /// Its path and family. A member's path is only shown, never opened.
    pub found: Found,
    file: Arc<Path>,
    /// The list of the file's members, if it is an archive that was opened where it lies.
    listing: Option<ZipArchive<OnDemand>>,
    /// The members that lead to it, outermost first.
    steps: Vec<Step>,
    /// What the file may expand to.
    allowance: u64,
    password: Arc<str>,
}

#[derive(Clone, Copy)]
struct Step {
    index: usize,
    /// The member's share of what its archive may expand to, so that archives in archives gain nothing.
    allowance: u64,
}

impl Packed {
    /// A file on disk.
    pub fn new(found: Found, password: &Arc<str>) -> Self {
        let (file, allowance) = (found.path.as_path().into(), allowance(0));
        Self { found, file, listing: None, steps: Vec::new(), allowance, password: password.clone() }
    }

    /// The file on disk, and what sets this sample apart from the others in it.
    pub fn origin(&self) -> (&Path, String) {
        let indices: Vec<usize> = self.steps.iter().map(|step| step.index).collect();
        (&self.file, if indices.is_empty() { String::new() } else { format!("{indices:?}{}", self.password) })
    }

    /// The members of a file on disk if it is an archive, or else the file itself. No member is read yet.
    pub fn list(mut self) -> Vec<Result<Self>> {
        if !is_zip(&magic(&self.file)) {
            return vec![Ok(self)];
        }
        self.open_listing().and_then(|zip| self.members(&zip)).unwrap_or_else(|error| vec![Err(error)])
    }

    fn open_listing(&mut self) -> Result<ZipArchive<OnDemand>> {
        let (file, size) = open(&self.file)?;
        let reader = OnDemand { path: self.file.clone(), file: Some(BufReader::new(file)) };
        let zip = ZipArchive::new(reader).map_err(|cause| self.refusal(cause))?;
        (self.listing, self.allowance) = (Some(zip.clone()), allowance(size));
        Ok(zip)
    }

    /// Visits the members of the archive `bytes`, which are this one's content, each with its own content.
    pub fn each_member(&self, bytes: &[u8], visit: &mut dyn FnMut(Result<(Self, Vec<u8>)>)) -> Result<()> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(|cause| self.refusal(cause))?;
        for member in self.members(&zip)? {
            visit(member.and_then(|it| it.extract(&mut zip, it.steps[self.steps.len()]).map(|bytes| (it, bytes))));
        }
        Ok(())
    }

    fn members(&self, zip: &ZipArchive<impl Read + Seek>) -> Result<Vec<Result<Self>>> {
        let path = &self.found.path;
        if let Some((_, kind)) = OTHER_KINDS.iter().find(|(name, _)| zip.index_for_name(name).is_some()) {
            return Err(Error::file(path, format!("is not a PE file: it is {kind}")));
        }
        if self.steps.len() == MAX_NESTING {
            return Err(Error::file(path, format!("passes the limit of {MAX_NESTING} archives within each other")));
        }
        let names: Vec<String> = zip.file_names_raw().map(spell).collect();
        let mut shown = Vec::new();
        for (index, name) in names.iter().enumerate().filter(|(_, name)| is_shown(name)) {
            let size = zip.by_index_data(index).map_err(|cause| self.refusal(cause))?.size();
            shown.push((index, name, size.clamp(LEAST_MEMBER, MAX_FILE_BYTES)));
        }
        let total = shown.iter().map(|&(.., size)| size).fold(0, u64::saturating_add);
        let allowance = self.steps.last().map_or(self.allowance, |step| step.allowance);
        if total > allowance {
            return Err(Error::io(path)(bomb()));
        }
        if shown.is_empty() {
            return Err(Error::file(path, "is an archive without files"));
        }

        let families = self.families(&shown.iter().map(|&(_, name, _)| folders(name)).collect::<Vec<_>>());
        let member = |(&(index, name, size), family): (&(usize, &String, u64), _)| {
            // Joining paths would let a name that starts at the root replace the archive's path.
            let mut path = path.clone().into_os_string();
            path.push(format!("/{name}"));
            let found = Found { path: path.into(), family, named: false, depth: self.found.depth + 1 };
            let share = u128::from(allowance) * u128::from(size) / u128::from(total);
            let steps = self.steps.iter().copied().chain([Step { index, allowance: share as u64 }]).collect();
            Ok(Self { found, steps, ..self.clone() })
        };
        let repeated = "holds several members under one name, of which only the last is read";
        let repeated = zip.has_duplicate_names().then(|| Err(Error::file(path, repeated)));
        Ok(shown.iter().zip(families).map(member).chain(repeated).collect())
    }

    /// Each member's family, as if the archive were unpacked where it lies.
    fn families(&self, folders: &[Vec<&str>]) -> Vec<Option<String>> {
        let Found { path, family, named, .. } = &self.found;
        // A dataset that was zipped whole has one folder around its families.
        let wrapped = *named && folders.iter().all(|it| it.first() == folders[0].first());
        let skipped = usize::from(wrapped && folders.iter().any(|it| it.len() > 1));
        let own = path.file_stem().filter(|_| !named && folders.len() > 1).map(|it| spell(it.as_encoded_bytes()));
        let of = |folders: &Vec<&str>| folders.get(skipped).map(|name| name.trim().to_owned());
        folders.iter().map(|it| family.clone().or_else(|| of(it)).or_else(|| own.clone())).collect()
    }

    /// The sample's bytes.
    pub fn read(&self) -> Result<Vec<u8>> {
        let (mut bytes, rest) = match (&self.listing, self.steps.split_first()) {
            (Some(zip), Some((&first, rest))) => (self.extract(&mut zip.clone(), first)?, rest),
            _ => {
                let (file, size) = open(&self.file)?;
                (sample(BufReader::new(file), size, allowance(size)).map_err(Error::io(&self.file))?, &self.steps[..])
            }
        };
        for &step in rest {
            bytes = self.extract(&mut ZipArchive::new(Cursor::new(&bytes)).map_err(|it| self.refusal(it))?, step)?;
        }
        Ok(bytes)
    }

    fn extract(&self, zip: &mut ZipArchive<impl Read + Seek>, step: Step) -> Result<Vec<u8>> {
        let member = zip.by_index_decrypt(step.index, self.password.as_bytes()).map_err(|it| self.refusal(it))?;
        let (size, locked) = (member.size(), member.encrypted());
        sample(BufReader::new(member), size, step.allowance).map_err(|cause| match cause.kind() {
            // One wrong password in 256 passes ZipCrypto's check, and shows only as damage.
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput if locked => {
                Error::file(&self.found.path, format!("is damaged, or locked with another password: {cause}"))
            }
            _ => Error::io(&self.found.path)(cause),
        })
    }

    fn refusal(&self, cause: ZipError) -> Error {
        let message = match cause {
            ZipError::InvalidPassword => {
                "is locked with another password; give it as `data.password`, or with `--password`".into()
            }
            cause => format!("cannot be read from its zip archive: {cause}"),
        };
        Error::file(&self.found.path, message)
    }

    /// The way to read it again later. It holds no file open.
    pub fn file(&self) -> SampleFile {
        if !self.steps.is_empty() {
            let member = self.clone();
            return SampleFile::new(&self.found.path, move |_| Ok(Box::new(Cursor::new(member.read()?))));
        }
        SampleFile::new(&self.file, |path| -> Result<Box<dyn BufRead>> {
            let bytes = inflated(BufReader::new(open(path)?.0)).map_err(Error::io(path))?;
            Ok(Box::new(BufReader::new(bytes.take(MAX_FILE_BYTES))))
        })
    }
}

/// The content of an archive that holds one table.
pub fn only_member(path: &Path) -> Result<Vec<u8>> {
    let found = Found { path: path.into(), family: None, named: true, depth: 0 };
    let mut archive = Packed::new(found, &PASSWORD.into());
    let refusal = "is not a text table, nor a zip archive of one; a workbook must be saved as CSV (UTF-8) first";
    match archive.open_listing().and_then(|zip| archive.members(&zip)).as_deref() {
        Ok([Ok(only)]) => only.read(),
        _ => Err(Error::file(path, refusal)),
    }
}

fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part))
}

fn folders(name: &str) -> Vec<&str> {
    let mut parts: Vec<&str> = parts(name).collect();
    parts.pop();
    parts
}

/// Folders and hidden files, such as those that macOS adds, are passed over, as they are on disk.
fn is_shown(name: &str) -> bool {
    !name.ends_with(['/', '\\']) && !parts(name).any(|part| part.starts_with('.'))
}

/// A file whose copies are closed until they are used, since a dataset may have more archives than a process may
/// hold open. The zip library seeks before it reads.
struct OnDemand {
    path: Arc<Path>,
    file: Option<BufReader<File>>,
}

impl OnDemand {
    fn file(&mut self) -> io::Result<&mut BufReader<File>> {
        let file = self.file.take().map_or_else(|| File::open(&self.path).map(BufReader::new), Ok)?;
        Ok(self.file.insert(file))
    }
}

impl Clone for OnDemand {
    fn clone(&self) -> Self {
        Self { path: self.path.clone(), file: None }
    }
}

impl Read for OnDemand {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file()?.read(buffer)
    }
}

impl Seek for OnDemand {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file()?.seek(to)
    }
}
