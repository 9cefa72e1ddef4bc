//! Delimited text: finds the separator and the header, then hands out rows.

use std::borrow::Cow;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use csv::ByteRecord;
use kinless_core::{Error, Result};

use super::header::{is_sample, other_format};
use super::{quote, read_cell};
use crate::ordered::Sink;
use crate::text::lines::{Chunk, Text, whole_lines};

/// The header must stand among this many rows, and they alone decide the separator.
const OPENING_ROWS: usize = 60;

/// How the rows of a file are laid out.
#[derive(Debug, Clone)]
pub struct Dialect {
    /// The file.
    pub path: PathBuf,
    /// The separator.
    pub delimiter: u8,
    /// The column names; empty for a column that has none.
    pub header: Vec<String>,
    raw_header: ByteRecord,
}

/// A delimited file, read up to the end of its header.
pub struct Sheet {
    /// Its layout.
    pub dialect: Dialect,
    /// Its first rows.
    pub sample: Vec<ByteRecord>,
    text: Text,
}

/// The first rows as one separator parts them.
struct Guess {
    /// Whether the header names an expected column, whether it has several columns, and how many rows agree.
    merit: (bool, bool, usize, usize),
    delimiter: u8,
    header: ByteRecord,
    end: usize,
    /// Where the first row as wide as the header starts.
    start: usize,
}

impl Sheet {
    /// Opens `path`. A row with a name that is `expected` is preferred as the header; rows above it are titles.
    pub fn open(path: &Path, expected: impl Fn(&str) -> bool) -> Result<Self> {
        Self::open_or_name(path, expected, |_| None)
    }

    /// The same for a file that may have no header, if `name` can name its columns from their first cells.
    pub fn open_or_name(
        path: &Path,
        expected: impl Fn(&str) -> bool,
        name: impl Fn(&[String]) -> Option<&'static [&'static str]>,
    ) -> Result<Self> {
        let mut text = Text::open(path)?;
        if let Some(why) = other_format(&text.head.bytes) {
            return Err(Error::file(path, why));
        }
        text.read_lines(3)?;
        let opening = |text: &Text| if text.ended { text.head.bytes.len() } else { whole_lines(&text.head.bytes) };
        let guesses = b"|;\t,".iter().filter_map(|&it| Guess::of(&text.head.bytes[..opening(&text)], it, &expected));
        let best = guesses.max_by_key(|guess| guess.merit).ok_or_else(|| Error::file(path, "has no header row"))?;
        let names =
            best.header.iter().map(|name| Ok(read_cell(name)?.trim_start_matches("# ").trim_matches('"').into()));
        let header = names.collect::<Result<Vec<String>, String>>();
        let header = header.map_err(|why| Error::file(path, format!("header: {why}")))?;
        let rows_from = |start| -> Vec<ByteRecord> {
            records(&text.head.bytes[start..opening(&text)], best.delimiter).map(|(record, _)| record).collect()
        };
        let mut dialect = Dialect { path: path.into(), delimiter: best.delimiter, header, raw_header: best.header };
        let (mut start, mut sample) = (best.end, rows_from(best.end));
        if is_sample(&dialect.header, &sample, expected) {
            let why =
                format!("its header is missing: the row that starts with {} is a sample", quote(&dialect.header[0]));
            let refusal = || Error::file(path, why + ". Add a first line that names the columns, such as `id,family`");
            dialect.header = name(&dialect.header).ok_or_else(refusal)?.iter().map(|&it| it.into()).collect();
            dialect.raw_header.clear();
            (start, sample) = (best.start, rows_from(best.start));
        }
        text.head.split_to(start);
        Ok(Self { dialect, sample, text })
    }

    /// Pushes the rest of the file in chunks of whole rows.
    pub fn chunks(self, push: Sink<Chunk>) -> Result<()> {
        self.text.chunks(|text| whole_rows(text, self.dialect.delimiter), push)
    }

    /// Visits every row, and stops at the first that is refused.
    pub fn rows(self, mut visit: impl FnMut(&ByteRecord) -> Result<(), String>) -> Result<()> {
        let dialect = self.dialect.clone();
        self.chunks(&mut |chunk| {
            dialect.rows(&chunk, |record, line| {
                let outcome = dialect.check_width(record).and_then(|()| visit(record));
                outcome.map_err(|why| Error::file(&dialect.path, format!("line {}: {why}", line())))
            })
        })
    }
}

impl Dialect {
    /// Visits the rows of `chunk`, each with a way to learn its line. Blank rows and repeated headers are passed over.
    pub fn rows(
        &self,
        chunk: &Chunk,
        mut visit: impl FnMut(&ByteRecord, &mut dyn FnMut() -> usize) -> Result<()>,
    ) -> Result<()> {
        let (mut reader, mut record) = (reader(&chunk.bytes, self.delimiter), ByteRecord::new());
        let mut start = 0;
        while reader.read_byte_record(&mut record).map_err(|cause| Error::file(&self.path, cause))? {
            let comment = record.len() == 1 && self.header.len() > 1 && record[0].starts_with(b"#");
            if !is_blank(&record) && !comment && record != self.raw_header {
                let breaks = || chunk.bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte)).count();
                visit(&record, &mut || chunk.line_at(start + breaks()))?;
            }
            start = reader.position().byte() as usize;
        }
        Ok(())
    }

    /// Refuses a row whose cells do not line up with the header. Empty cells at the end do no harm.
    pub fn check_width(&self, record: &ByteRecord) -> Result<(), String> {
        let named = self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        if record.len() >= named && (named..record.len()).all(|extra| record[extra].trim_ascii().is_empty()) {
            return Ok(());
        }
        Err(format!("the row has {} cells, but the header names {named} columns", record.len()))
    }
}

impl Guess {
    fn of(text: &[u8], delimiter: u8, expected: &impl Fn(&str) -> bool) -> Option<Self> {
        let rows: Vec<_> = records(text, delimiter).take(OPENING_ROWS).collect();
        let agreeing = |width: usize| rows.iter().filter(|(record, _)| record.len() == width).count();
        let (agree, width) = rows.iter().map(|(record, _)| (agreeing(record.len()), record.len())).max()?;
        let filled = |record: &ByteRecord| record.iter().filter(|cell| !cell.trim_ascii().is_empty()).count();
        let fullest = rows.iter().filter(|(record, _)| record.len() == width).map(|(it, _)| filled(it)).max()?;
        let names = |record: &ByteRecord| record.iter().any(|cell| read_cell(cell).is_ok_and(expected));
        // pandas leaves one name out, that of its index. A title may hold an expected name too, but is shorter.
        let (some, nearly_all) = (fullest.min(2), (fullest - 1).max(fullest.min(2)));
        let named = |least| rows.iter().find(|(record, _)| filled(record) >= least && names(record));
        let named = named(nearly_all).or_else(|| named(some));
        let (header, end) = named.or_else(|| rows.iter().find(|(it, _)| filled(it) >= nearly_all))?;
        let merit = (named.is_some(), header.len() > 1 && header.len().abs_diff(width) < 2, agree, width);
        let start = rows.iter().take_while(|(it, _)| it.len() != header.len()).last().map_or(0, |(_, end)| *end);
        Some(Self { merit, delimiter, header: header.clone(), end: *end, start })
    }
}

/// The CSV library takes a quote only at the very start of a cell, but MalwareBazaar parts its cells with `", "`.
/// Such a quote changes places with the first space before it, so that all offsets stay.
fn reader(text: &[u8], delimiter: u8) -> csv::Reader<Cursor<Cow<'_, [u8]>>> {
    let mut tight = Cow::from(text);
    if memchr::memmem::find(text, b" \"").is_some() {
        quoted(text, delimiter).filter(|it| it.start < it.open).for_each(|it| tight.to_mut().swap(it.start, it.open));
    }
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(Cursor::new(tight))
}

/// The rows of `text` that are not blank, each with the offset of its end.
fn records(text: &[u8], delimiter: u8) -> impl Iterator<Item = (ByteRecord, usize)> {
    let (mut reader, mut record) = (reader(text, delimiter), ByteRecord::new());
    std::iter::from_fn(move || {
        while reader.read_byte_record(&mut record).ok()? {
            if !is_blank(&record) {
                return Some((record.clone(), reader.position().byte() as usize));
            }
        }
        None
    })
}

fn is_blank(record: &ByteRecord) -> bool {
    record.as_slice().iter().all(|&byte| byte.is_ascii_whitespace() || byte == 0x1a)
}

/// The offsets of some text in quotes.
struct Quoted {
    /// Of any spaces before it.
    start: usize,
    open: usize,
    /// Of what follows the closing quote, or of the end of the text.
    end: usize,
}

fn quoted(text: &[u8], delimiter: u8) -> impl Iterator<Item = Quoted> {
    let (mut quotes, mut end) = (memchr::memchr_iter(b'"', text), 0);
    std::iter::from_fn(move || {
        loop {
            let open = quotes.next()?;
            let start = open - text[..open].iter().rev().take_while(|&&byte| byte == b' ').count();
            // A quote opens only at the start of a cell, or again straight after closing, as in "a""b".
            if open == end || start == 0 || [delimiter, b'\n', b'\r'].contains(&text[start - 1]) {
                end = quotes.next().map_or(text.len(), |close| close + 1);
                return Some(Quoted { start, open, end });
            }
        }
    })
}

/// The length of the whole rows at the start of `text`: up to the last line break that is not inside quotes.
fn whole_rows(text: &[u8], delimiter: u8) -> usize {
    let (mut whole, mut from) = (0, 0);
    for (to, end) in quoted(text, delimiter).map(|it| (it.open, it.end)).chain([(text.len(), 0)]) {
        whole = Some(whole_lines(&text[from..to])).filter(|&length| length > 0).map_or(whole, |length| from + length);
        from = end;
    }
    whole
}
