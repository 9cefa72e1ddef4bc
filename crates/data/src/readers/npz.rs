//! NumPy's `.npz`: a matrix, usually `X`, beside arrays with one entry a row such as `id`, `family` or `y`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use kinless_core::{Error, FeatureSet, Result};
use zip::ZipArchive;

use super::Request;
use super::npy::{Element, Header};
use crate::columns::{canonical, is_reserved};
use crate::layout::{Cells, Layout, MAX_COLUMNS};
use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::rows::Rows;
use crate::text::quote;
use crate::unpack;

/// The arrays that may name the matrix's columns.
const NAMES: [&str; 2] = ["columns", "feature_names"];

type Archive = ZipArchive<BufReader<File>>;

struct Array {
    name: String,
    place: usize,
    header: Header,
    /// Empty for the matrix, which is read a block at a time.
    data: Vec<u8>,
}

impl Array {
    /// Its file, from the start of the data.
    fn open<'a>(&self, archive: &'a mut Archive) -> io::Result<impl Read + use<'a>> {
        let mut file = archive.by_index(self.place)?;
        Header::read(&mut file, u64::MAX).map_err(io::Error::other)?;
        Ok(file)
    }

    fn load(&mut self, archive: &mut Archive) -> io::Result<()> {
        self.data = exactly(&mut self.open(archive)?, self.header.shape[0] * self.header.element.size)?;
        Ok(())
    }

    fn entry(&self, row: usize) -> &[u8] {
        &self.data[row * self.header.element.size..][..self.header.element.size]
    }
}

/// One row: its entry in each vector, then its row of the matrix.
struct Row<'a> {
    vectors: &'a [Array],
    row: usize,
    element: Element,
    /// From the row's first value on, and the bytes from one value to the next.
    values: (&'a [u8], usize),
}

impl Row<'_> {
    #[inline]
    fn cell(&self, column: usize) -> (Element, &[u8]) {
        match self.vectors.get(column) {
            Some(vector) => (vector.header.element, vector.entry(self.row)),
            None => {
                (self.element, &self.values.0[(column - self.vectors.len()) * self.values.1..][..self.element.size])
            }
        }
    }
}

impl Cells for Row<'_> {
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String> {
        let (element, bytes) = self.cell(column);
        element.text(bytes).map(Cow::from)
    }

    #[inline]
    fn number(&self, column: usize) -> Result<f32, String> {
        let (element, bytes) = self.cell(column);
        element.number(bytes)
    }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let damaged = |cause: io::Error| Error::file(path, format!("cannot be read as an .npz file: {cause}"));
    let (file, size) = unpack::open(path)?;
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|cause| damaged(cause.into()))?;
    let arrays = list(&mut archive, size).map_err(|why| Error::file(path, why))?;
    let (mut vectors, mut matrices): (Vec<_>, Vec<_>) = arrays.into_iter().partition(|it| it.header.shape.len() == 1);
    if matrices.len() > 1 {
        matrices.retain(|array| array.name.eq_ignore_ascii_case("x"));
        if matrices.len() != 1 {
            return Err(Error::file(path, "holds several matrices; the one to read must be named `X`"));
        }
    }
    let matrix = matrices.pop();
    let first =
        matrix.as_ref().or(vectors.first()).ok_or_else(|| Error::file(path, "holds no array of one or two axes"))?;
    let Header { element, ref shape, fortran } = first.header.clone();
    let (rows, width) = (shape[0], shape.get(1).copied().unwrap_or(0));
    if rows == 0 || width > MAX_COLUMNS {
        return Err(Error::file(path, format!("{rows} rows of {width} values are no table that kinless can read")));
    }

    let mut columns: Vec<String> = (0..width).map(FeatureSet::unnamed).collect();
    if let Some(names) = vectors.iter_mut().find(|it| NAMES.contains(&&*it.name) && it.header.shape[0] == width) {
        names.load(&mut archive).map_err(damaged)?;
        let texts = (0..width).map(|column| names.header.element.text(names.entry(column)));
        columns = texts.collect::<Result<_, _>>().map_err(|why| Error::file(path, why))?;
    }
    if request.settings.family_column.is_none() && vectors.iter().all(|it| canonical(&it.name) != "family") {
        vectors.iter_mut().filter(|it| it.name.eq_ignore_ascii_case("y")).for_each(|it| it.name = "family".into());
    }
    // Beside a matrix, only reserved columns count. Without one, every vector is a column.
    vectors.retain(|it| matrix.is_none() || is_reserved(&it.name, request.settings));
    for vector in &mut vectors {
        if vector.header.shape[0] != rows {
            let (name, entries) = (quote(&vector.name), vector.header.shape[0]);
            return Err(Error::file(
                path,
                format!("the array {name} has {entries} entries, but there are {rows} rows"),
            ));
        }
        vector.load(&mut archive).map_err(damaged)?;
    }
    let layout = Layout::new(path, vectors.iter().map(|it| it.name.clone()).chain(columns).collect(), request)?;

    let row_bytes = width * element.size;
    let block_rows = ((if fortran { 4 << 20 } else { 1 << 19 }) / row_bytes.max(512)).max(1);
    let feed = |push: Sink<(usize, usize, Vec<u8>)>| {
        let mut data: Box<dyn Read> = Box::new(io::empty());
        if let Some(matrix) = &matrix {
            data = Box::new(matrix.open(&mut archive).map_err(damaged)?);
        }
        // pandas' matrices are stored column by column. Taking rows from one means seeking, which zip data does not allow.
        let mut spool = (fortran && width > 0).then(|| spooled(&mut data)).transpose().map_err(damaged)?;
        for start in (0..rows).step_by(block_rows) {
            let count = block_rows.min(rows - start);
            let block = match &mut spool {
                None => exactly(&mut data, count * row_bytes),
                Some(file) => (0..width).try_fold(Vec::with_capacity(count * row_bytes), |mut block, column| {
                    file.seek(SeekFrom::Start(((column * rows + start) * element.size) as u64))?;
                    block.extend(exactly(file, count * element.size)?);
                    Ok(block)
                }),
            };
            push((start, count, block.map_err(damaged)?))?;
        }
        // The checksum is tested at the end of the data.
        io::copy(&mut data.take(1), &mut io::sink()).map(drop).map_err(damaged)
    };
    let convert = |(start, count, block): (usize, usize, Vec<u8>)| {
        let (down, across) =
            if fortran && width > 0 { (element.size, count * element.size) } else { (row_bytes, element.size) };
        let mut batch = layout.builder();
        for at in 0..count {
            let row = Row { vectors: &vectors, row: start + at, element, values: (&block[at * down..], across) };
            batch.push(Ok(row), || format!("row {}", start + at + 1));
        }
        Ok(batch.finish())
    };
    ordered(CHUNKS_AHEAD, feed, convert, sink)
}

/// The arrays of one or two axes in an archive of `size` bytes.
fn list(archive: &mut Archive, size: u64) -> Result<Vec<Array>, String> {
    let (mut arrays, mut expanded) = (Vec::new(), 0_u64);
    for place in 0..archive.len() {
        let mut file = archive.by_index(place).map_err(|cause| cause.to_string())?;
        let (name, stored) = (file.name().map_err(|cause| cause.to_string())?.into_owned(), file.size());
        expanded = expanded.saturating_add(stored);
        unpack::check_expansion(size, expanded).map_err(|cause| cause.to_string())?;
        let Some(name) = name.strip_suffix(".npy") else { continue };
        let header = Header::read(&mut file, stored).map_err(|why| format!("the array {} {why}", quote(name)))?;
        if name == "indptr" {
            return Err("holds a sparse matrix; save it dense, with toarray()".into());
        }
        if matches!(header.shape.len(), 1 | 2) {
            arrays.push(Array { name: name.into(), place, header, data: Vec::new() });
        }
    }
    Ok(arrays)
}

/// Reads `length` bytes. Memory grows only as they arrive, whatever a header claims.
fn exactly(reader: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length.min(8 << 20));
    let read = reader.take(length as u64).read_to_end(&mut bytes)?;
    if read == length { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

fn spooled(data: &mut impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    io::copy(data, &mut file).map(|_| file)
}
