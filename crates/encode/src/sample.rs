//! One sample, read from disk when a method needs it: a PE file, a saved byte plot, or BIG 2015's pair of files.

use std::borrow::Cow;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use kinless_core::{Error, Inputs, Reads, Result, SampleFile, Sequences, Values, ViewKind};
use kinless_features::{self as features, Block, big2015};
use rayon::prelude::*;

const DUMP: &str = "bytes";
const LISTING: &str = "asm";
const PNG: &[u8] = b"\x89PNG";

/// One row of some [`Inputs`].
#[derive(Debug, Clone, Copy)]
pub enum Sample<'a> {
    /// A file.
    File(&'a SampleFile),
    /// This row of these sequences.
    Opcodes(&'a Sequences, usize),
}

impl<'a> Sample<'a> {
    /// Whole files or, where `opcodes` will do, opcodes.
    pub fn reads(opcodes: bool) -> Reads {
        Reads::any(&[ViewKind::Files, ViewKind::Opcodes][..1 + usize::from(opcodes)])
    }

    /// Every row of `inputs`.
    pub fn all(inputs: &'a Inputs) -> Result<Vec<Self>> {
        match inputs.values() {
            Values::Files(files) => Ok(files.iter().map(|(file, _)| Self::File(file)).collect()),
            Values::Opcodes(all) => Ok((0..all.rows.len()).map(|row| Self::Opcodes(all, row)).collect()),
            _ => Err(Error::failed(format!("the model was not trained on {}", inputs.kind()))),
        }
    }

    /// For [`Classifier::fingerprints`](kinless_core::Classifier::fingerprints). A sample that `hash` fails on
    /// counts as a whole; the training that needs it will say why.
    pub fn fingerprints(inputs: &'a Inputs, hash: impl Fn(Self) -> Result<u128> + Sync) -> Option<Vec<u128>> {
        let samples = Self::all(inputs).ok()?.into_par_iter().zip(inputs.fingerprints());
        Some(samples.map(|(sample, whole)| hash(sample).unwrap_or(whole)).collect())
    }

    /// Its first `most` bytes.
    pub fn bytes(self, most: usize) -> Result<Vec<u8>> {
        let opened = self.open(DUMP)?;
        if opened.is_text {
            let path = opened.path.clone();
            return opened.lines(|lines| big2015::dump_bytes(lines, most))?.map_err(|why| Error::file(path, why));
        }
        opened.program()?.read(most)
    }

    /// Its byte plot, `side` x `side`.
    pub fn plot(self, side: usize) -> Result<Vec<u8>> {
        let opened = self.open(DUMP)?;
        if opened.is_image {
            let path = opened.path.clone();
            return features::png_plot(&opened.read(usize::MAX)?, side).map_err(|why| Error::file(path, why));
        }
        Ok(features::byte_plot(&self.bytes(usize::MAX)?, side))
    }

    /// Its first `most` mnemonics. A file without x86 code has none.
    pub fn opcodes(self, most: usize) -> Result<Vec<Cow<'a, str>>> {
        if let Self::Opcodes(all, row) = self {
            return Ok(all.rows[row].iter().take(most).map(|&token| Cow::from(&all.names[token as usize])).collect());
        }
        let opened = self.open(LISTING)?;
        if opened.is_text {
            let mnemonic = |line: Vec<u8>| Some(big2015::mnemonic(&line)?.to_owned().into());
            return opened.lines(|lines| lines.filter_map(mnemonic).take(most).collect());
        }
        let opcodes = features::opcodes(&opened.program()?.read(usize::MAX)?, most);
        Ok(opcodes.unwrap_or_default().into_iter().map(Cow::from).collect())
    }

    /// The first `most` blocks of its control-flow graph. A file without x86 code has none.
    pub fn graph(self, most: usize) -> Result<Vec<Block>> {
        let opened = self.open(LISTING)?;
        if opened.is_text {
            return opened.lines(|lines| features::listing_control_flow(lines, most));
        }
        Ok(features::control_flow(&opened.program()?.read(usize::MAX)?, most).unwrap_or_default())
    }

    /// The file itself or, if it is one of a BIG 2015 pair, the one that ends in `half`.
    fn open(self, half: &str) -> Result<Opened> {
        let Self::File(file) = self else { return Err(Error::failed("this method reads whole files, not opcodes")) };
        let (path, opened) = (file.path(), Opened::open(file)?);
        if !opened.is_text || ends_in(path, half) {
            return Ok(opened);
        }
        let plain = without_gz(path).with_extension(half);
        let found = [plain.with_extension(format!("{half}.gz")), plain].into_iter().rfind(|path| path.exists());
        let found = found.ok_or_else(|| Error::file(path, format!("this method needs the .{half} file beside it")))?;
        Opened::open(&file.sibling(&found))
    }
}

fn without_gz(path: &Path) -> PathBuf {
    if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("gz")) { path.with_extension("") } else { path.into() }
}

fn ends_in(path: &Path, extension: &str) -> bool {
    without_gz(path).extension().is_some_and(|it| it.eq_ignore_ascii_case(extension))
}

/// A sample that is being read, and what sort it is.
struct Opened {
    path: PathBuf,
    reader: Box<dyn BufRead>,
    /// Whether it is a dump or a listing.
    is_text: bool,
    is_image: bool,
}

impl Opened {
    fn open(file: &SampleFile) -> Result<Self> {
        let (path, mut reader) = (file.path(), file.open()?);
        let start = reader.fill_buf().map_err(Error::io(path))?;
        Ok(Self {
            path: path.into(),
            is_text: !start.starts_with(b"MZ") && (ends_in(path, DUMP) || ends_in(path, LISTING)),
            is_image: start.starts_with(PNG),
            reader,
        })
    }

    fn program(self) -> Result<Self> {
        if self.is_image {
            return Err(Error::file(self.path, "is an image, which only the byte-plot methods can read"));
        }
        Ok(self)
    }

    fn read(self, most: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader.take(most as u64).read_to_end(&mut bytes).map_err(Error::io(self.path))?;
        Ok(bytes)
    }

    /// Reads only as many lines as `work` takes.
    fn lines<T>(self, work: impl FnOnce(&mut dyn Iterator<Item = Vec<u8>>) -> T) -> Result<T> {
        let mut failure = None;
        let done = work(&mut self.reader.split(b'\n').map_while(|line| line.map_err(|it| failure = Some(it)).ok()));
        failure.map_or(Ok(done), |cause| Err(Error::io(self.path)(cause)))
    }
}
