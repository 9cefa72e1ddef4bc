//! An [`Archive`] on disk: an uncompressed zip, whose checksums reveal damage.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::Path;

use kinless_core::{Archive, Error, Result};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Writes atomically. Equal archives give equal files.
pub fn write(path: &Path, archive: &Archive) -> Result<()> {
    let pack = |file: &mut BufWriter<File>| -> io::Result<()> {
        let mut zip = ZipWriter::new(file);
        for (name, bytes) in &archive.entries {
            let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored);
            zip.start_file(name, options.large_file(bytes.len() >= u32::MAX as usize))?;
            zip.write_all(bytes)?;
        }
        Ok(zip.finish().map(drop)?)
    };
    crate::write_atomically(path, |file| pack(file).map_err(Error::io(path)))
}

/// One entry, if the file is an archive that has it.
pub fn entry(path: &Path, name: &str) -> Option<Vec<u8>> {
    let length = path.metadata().ok().filter(|it| it.is_file())?.len();
    let (mut zip, mut bytes) = (ZipArchive::new(BufReader::new(File::open(path).ok()?)).ok()?, Vec::new());
    zip.by_name(name).ok()?.take(length).read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Refuses a file that is damaged or is no archive.
pub fn read(path: &Path) -> Result<Archive> {
    if !path.metadata().map_err(Error::io(path))?.is_file() {
        return Err(Error::file(
            path,
            "not a kinless model: a model is one file, such as checkpoints/NAME/METHOD-DRAW",
        ));
    }
    let file = File::open(path).map_err(Error::io(path))?;
    // Nothing is compressed, so the entries together cannot be longer than the file.
    let mut room = file.metadata().map_err(Error::io(path))?.len();
    let unpack = || -> io::Result<Archive> {
        let mut zip = ZipArchive::new(BufReader::new(file))?;
        let mut archive = Archive::default();
        for index in 0..zip.len() {
            let mut entry = zip.by_index(index)?;
            let mut bytes = Vec::with_capacity(entry.size().min(room) as usize);
            let length = (&mut entry).take(room + 1).read_to_end(&mut bytes)?;
            room = room.checked_sub(length as u64).ok_or_else(|| io::Error::other("it expands past its own size"))?;
            archive = archive.with_bytes(&String::from_utf8_lossy(entry.name_raw()), bytes);
        }
        Ok(archive)
    };
    unpack().map_err(|cause| Error::file(path, format!("damaged, or not a kinless model ({cause})")))
}
