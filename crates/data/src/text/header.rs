//! What the start of a file shows: that it is no delimited table, or that its first row is no header.

use std::collections::HashSet;

use csv::ByteRecord;

use super::read_cell;
use crate::DataSettings;
use crate::columns::is_reserved;
use crate::ids::hashes_in;

/// How files start that people take for tables, and what to do with each.
const BINARY: [(&[u8], &str); 7] = [
    (b"\x93NUMPY", "is one NumPy array (.npy); save it with its labels, as numpy.savez(FILE, X=X, y=y)"),
    (b"\x89HDF", "is an HDF5 file, which kinless does not read; save it as Parquet or .npz"),
    (b"ARROW1", "is a Feather file, which kinless does not read; save it as Parquet"),
    (b"SQLite format", "is an SQLite database; export the table as CSV"),
    (b"7z\xbc\xaf", "is a 7z archive; of archives, kinless reads zip"),
    (b"Rar!\x1a", "is a RAR archive; of archives, kinless reads zip"),
    (b"\xfd7zXZ", "is compressed with xz; of such files, kinless reads gzip"),
];

/// Why a file that starts so cannot be read as delimited text, if it plainly is something else.
pub fn other_format(start: &[u8]) -> Option<&'static str> {
    if let Some(&(_, why)) = BINARY.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Some(why);
    }
    if matches!(start, [0x80, 2..=5, ..]) {
        return Some("is a Python pickle, which kinless never loads because it can run code; save it as Parquet");
    }
    if start.iter().take(512).any(|&byte| byte == 0) {
        return Some("is not a text table, since it holds zero bytes; a workbook must be saved as CSV (UTF-8) first");
    }
    let mut lines = start.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii);
    let first = lines.find(|line| line.first().is_some_and(|byte| !b"%#".contains(byte)))?;
    let mut words = first.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let is_pair = |word: &[u8]| {
        let pair = str::from_utf8(word).ok().and_then(|word| word.split_once(':'));
        pair.is_some_and(|(index, value)| index.parse::<u32>().is_ok() && value.parse::<f64>().is_ok())
    };
    match (words.next()?, words.next()?) {
        (word, _) if word.eq_ignore_ascii_case(b"@relation") => {
            Some("is in Weka's ARFF format, which kinless does not read; save it as CSV, which Weka can do")
        }
        (label, pair) if fast_float2::parse::<f64, _>(label).is_ok() && is_pair(pair) => Some(
            "is in the svmlight format, which kinless does not read; convert it with scikit-learn: \
             X, y = load_svmlight_file(FILE), then numpy.savez(OUT, X=X.toarray(), y=y)",
        ),
        _ => None,
    }
}

/// Whether `first`, the row that would be the header, is a sample like those `below` it.
/// `expected` tells the names that the settings call for, which a user may have taken from that very row.
pub fn is_sample(first: &[String], below: &[ByteRecord], expected: impl Fn(&str) -> bool) -> bool {
    fn cell(row: &ByteRecord, column: usize) -> &str {
        row.get(column).and_then(|cell| read_cell(cell).ok()).unwrap_or_default()
    }
    let names = || first.iter().enumerate().filter(|(_, name)| !name.is_empty());
    let is_repeat = |row: &&ByteRecord| first.len() > 1 && names().all(|(column, name)| cell(row, column) == name);
    let below: Vec<&ByteRecord> = below.iter().filter(|row| !is_repeat(row)).collect();

    let has_hash = |text: &str| hashes_in(text).next().is_some();
    if names().any(|(column, name)| has_hash(name) && below.first().is_none_or(|row| has_hash(cell(row, column)))) {
        return true;
    }
    let defaults = DataSettings::default();
    if first.iter().any(|name| is_reserved(name, &defaults)) {
        return false;
    }
    // Numbers can be names: pandas' 0, 1, 2, a selection of those, or the edges of a histogram's bins.
    let number = |name: &str| name.parse::<f64>().ok().filter(|it| it.is_finite());
    let numbers: Vec<f64> = first.iter().filter_map(|name| number(name)).collect();
    let whole: HashSet<u64> = first.iter().filter_map(|name| name.parse().ok()).collect();
    if whole.len() < numbers.len() && !(numbers.len() >= 8 && numbers.is_sorted_by(|a, b| a < b)) {
        return true;
    }
    let counted = numbers.len() > 1 && numbers.is_sorted_by(|a, b| a + 1.0 == *b);
    let is_telling = |name: &str| number(name).is_none() || (expected(name) && !counted);
    names().any(|(column, name)| is_telling(name) && below.iter().any(|row| cell(row, column) == name))
}
