//! A text file in chunks of whole lines, for the threads to parse.

use std::io::Read;
use std::path::{Path, PathBuf};

use kinless_core::{Error, Result};

use crate::ordered::Sink;
use crate::unpack;

/// The longest line of a text file.
const MAX_LINE: usize = 64 << 20;
/// Text goes to the threads in chunks of about this size.
pub const CHUNK: usize = 512 << 10;

/// Whole records of a text file.
#[derive(Debug, Default)]
pub struct Chunk {
    /// The text.
    pub bytes: Vec<u8>,
    /// The lines of the file before it.
    pub lines_before: usize,
}

impl Chunk {
    /// The number of the line in which the byte at `offset` stands.
    pub fn line_at(&self, offset: usize) -> usize {
        self.lines_before + 1 + memchr::memchr_iter(self.line_break(), &self.bytes[..offset]).count()
    }

    /// The lines that are not blank, each with its number.
    pub fn lines(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let mut start = 0;
        let ends = memchr::memchr_iter(self.line_break(), &self.bytes).chain([self.bytes.len()]);
        let lines = ends.map(move |end| self.bytes[std::mem::replace(&mut start, end + 1)..end].trim_ascii());
        (self.lines_before + 1..).zip(lines).filter(|(_, line)| !line.is_empty())
    }

    fn line_break(&self) -> u8 {
        if memchr::memchr(b'\n', &self.bytes).is_some() { b'\n' } else { b'\r' }
    }

    /// Takes the first `length` bytes away.
    pub fn split_to(&mut self, length: usize) -> Self {
        let rest = Self { lines_before: self.line_at(length) - 1, bytes: self.bytes.split_off(length) };
        std::mem::replace(self, rest)
    }
}

/// A text file that is being read.
pub struct Text {
    /// Where it lies.
    pub path: PathBuf,
    /// Read, and not yet handed on.
    pub head: Chunk,
    /// Whether `head` reaches to the end of the file.
    pub ended: bool,
    reader: Box<dyn Read>,
}

impl Text {
    /// Opens `path` and reads its start.
    pub fn open(path: &Path) -> Result<Self> {
        let mut text = Self { path: path.into(), head: Chunk::default(), ended: false, reader: unpack::text(path)? };
        text.read_more()?;
        Ok(text)
    }

    /// Reads until `head` holds `count` whole lines, or all that there is.
    pub fn read_lines(&mut self, count: usize) -> Result<()> {
        while !self.ended && self.head.lines().nth(count).is_none() {
            self.read_more()?;
        }
        Ok(())
    }

    /// At least doubles `head`, so that looking through it again each time stays linear.
    fn read_more(&mut self) -> Result<()> {
        if self.head.bytes.len() >= MAX_LINE {
            let (line, limit) = (self.head.lines_before + 1, MAX_LINE >> 20);
            let message = format!("line {line} is longer than the limit of {limit} MiB, or a quote is never closed");
            return Err(Error::file(&self.path, message));
        }
        let wanted = self.head.bytes.len().max(CHUNK);
        self.head.bytes.reserve_exact(wanted);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.head.bytes);
        self.ended = read.map_err(Error::io(&self.path))? < wanted;
        Ok(())
    }

    /// Pushes the rest of the file. `whole` gives the length of the whole records at the start of some text.
    pub fn chunks(mut self, whole: impl Fn(&[u8]) -> usize, push: Sink<Chunk>) -> Result<()> {
        while !self.ended {
            let length = whole(&self.head.bytes);
            if length > 0 {
                push(self.head.split_to(length))?;
            }
            self.read_more()?;
        }
        push(self.head)
    }
}

/// The length of the whole lines at the start of `text`.
pub fn whole_lines(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).or_else(|| memchr::memrchr(b'\r', text)).map_or(0, |end| end + 1)
}
