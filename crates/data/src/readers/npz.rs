//! NumPy's `.npz`: a matrix, usually `X`, beside arrays with one entry a row such as `id`, `family` or `y`.
//!
//! The matrix may come in parts, such as `X_train` with `y_train` and `X_test` with `y_test`, or be a sparse one.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use kinless_core::{Error, FeatureSet, Result};
use zip::ZipArchive;

use super::Request;
use super::npy::{Array, Element, Header};
use super::sparse::{self, Sparse};
use crate::columns::{Field, canonical, is_reserved};
use crate::layout::{Cells, Layout};
use crate::limits::{MAX_COLUMNS, check_size};
use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::rows::Rows;
use crate::text::numbers::Content;
use crate::text::quote;
use crate::unpack;

/// The arrays that may name the matrix's columns.
const NAMES: [&str; 2] = ["columns", "feature_names"];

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
    fn number(&self, column: usize) -> Result<f64, String> {
        let (element, bytes) = self.cell(column);
        element.number(bytes)
    }
}

/// The same beside a sparse matrix, whose row is one more column: the names of the columns that it fills.
struct SparseRow<'a> {
    vectors: &'a [Array],
    row: usize,
    tokens: String,
}

impl Cells for SparseRow<'_> {
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String> {
        let entry = |vector: &Array| vector.header.element.text(vector.entry(self.row)).map(Cow::from);
        self.vectors.get(column).map_or(Ok(self.tokens.as_str().into()), entry)
    }

    fn number(&self, _: usize) -> Result<f64, String> {
        Err("a sparse matrix gives tokens, not numbers".into())
    }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let (file, size) = unpack::open(path)?;
    let mut archive = ZipArchive::new(BufReader::new(file)).map_err(|cause| damaged(path)(cause.into()))?;
    let mut arrays = list(&mut archive, size).map_err(|why| Error::file(path, why))?;
    let mut npz = Npz { path, archive, request };
    if ["format", "shape", "data"].iter().all(|name| arrays.iter().any(|it| it.name == *name)) {
        let (parts, mut vectors): (_, Vec<_>) = arrays.into_iter().partition(|it| sparse::PARTS.contains(&&*it.name));
        vectors.retain(is_vector);
        return npz.sparse(parts, vectors, sink);
    }
    arrays.retain(|array| !array.header.shape.is_empty());
    let (vectors, mut matrices): (Vec<_>, Vec<_>) = arrays.into_iter().partition(is_vector);
    if matrices.len() > 1 {
        let whole = matrices.iter().any(|it| part(&it.name) == Some(""));
        matrices.retain(|it| part(&it.name).is_some_and(|part| part.is_empty() == whole));
        if matrices.is_empty() {
            return Err(Error::file(
                path,
                "holds several matrices; name the one to read `X`, or parts `X_train` and so on",
            ));
        }
    }
    if matrices.is_empty() {
        return npz.dense(None, vectors, sink);
    }
    matrices.iter().try_for_each(|matrix| {
        let ending = part(&matrix.name).unwrap_or_default();
        let own = |vector: &Array| {
            let shared = NAMES.contains(&&*vector.name).then_some(&*vector.name);
            Some(Array { name: shared.or(vector.name.strip_suffix(ending))?.into(), ..vector.clone() })
        };
        npz.dense(Some(matrix), vectors.iter().filter_map(own).collect(), sink)
    })
}

/// What follows the `X` in a matrix's name, such as `_train`.
fn part(name: &str) -> Option<&str> {
    name.strip_prefix(['x', 'X']).filter(|rest| rest.is_empty() || rest.starts_with('_'))
}

/// Labels are often saved as a matrix of one column.
fn is_vector(array: &Array) -> bool {
    matches!(array.header.shape[..], [_]) || (matches!(array.header.shape[..], [_, 1]) && part(&array.name).is_none())
}

fn damaged(path: &Path) -> impl Fn(io::Error) -> Error + Copy {
    move |cause| Error::file(path, format!("cannot be read as an .npz file: {cause}"))
}

/// An archive that is being read.
struct Npz<'a> {
    path: &'a Path,
    archive: ZipArchive<BufReader<File>>,
    request: &'a Request<'a>,
}

impl<'a> Npz<'a> {
    /// An array's file, from the start of the data.
    fn open(&mut self, array: &Array) -> io::Result<impl Read + use<'_>> {
        let mut file = self.archive.by_index(array.place)?;
        Header::read(&mut file, u64::MAX).map_err(io::Error::other)?;
        Ok(file)
    }

    fn load(&mut self, array: &mut Array) -> Result<()> {
        let (length, damaged) = (array.len() * array.header.element.size, damaged(self.path));
        array.data = self.open(array).and_then(|mut file| exactly(&mut file, length)).map_err(damaged)?;
        Ok(())
    }

    /// The names of a matrix's `width` columns, if one of `vectors` gives them.
    fn names(&mut self, vectors: &mut [Array], width: usize) -> Result<Option<Vec<String>>> {
        let Some(names) = vectors.iter_mut().find(|it| NAMES.contains(&&*it.name) && it.len() == width) else {
            return Ok(None);
        };
        self.load(names)?;
        let texts = (0..width).map(|column| names.header.element.text(names.entry(column)));
        texts.collect::<Result<_, _>>().map(Some).map_err(|why| Error::file(self.path, why))
    }

    /// Loads the `vectors` that are columns, and lays them out before the matrix's `columns`, which hold `content`.
    fn layout(
        &mut self,
        vectors: &mut Vec<Array>,
        rows: usize,
        (columns, content): (Vec<String>, Content),
    ) -> Result<Layout<'a>> {
        let (path, settings) = (self.path, self.request.settings);
        if settings.family_column.is_none() && vectors.iter().all(|it| canonical(&it.name) != "family") {
            vectors.iter_mut().filter(|it| it.name.eq_ignore_ascii_case("y")).for_each(|it| it.name = "family".into());
        }
        // Beside a matrix, only reserved columns count. Without one, every vector is a column.
        vectors.retain(|it| columns.is_empty() || is_reserved(&it.name, settings));
        if let Some(odd) = vectors.iter().find(|vector| vector.len() != rows) {
            let (name, entries) = (quote(&odd.name), odd.len());
            return Err(Error::file(
                path,
                format!("the array {name} has {entries} entries, but there are {rows} rows"),
            ));
        }
        let names = vectors.iter().map(|it| it.name.clone()).chain(columns).collect();
        let content = |column: usize| vectors.get(column).map_or(content, |it| it.header.element.content());
        let layout = Layout::new(path, names, content, self.request)?;
        self.request.check_size(path, rows as u64, layout.width())?;
        vectors.iter_mut().try_for_each(|vector| self.load(vector))?;
        Ok(layout)
    }

    fn sparse(&mut self, mut parts: Vec<Array>, mut vectors: Vec<Array>, sink: Sink<Rows>) -> Result<()> {
        parts.iter_mut().try_for_each(|part| self.load(part))?;
        let matrix = Sparse::new(&parts).map_err(|why| Error::file(self.path, why))?;
        drop(parts);
        // Rows without values take no room in the file, so a stream needs the limit too.
        check_size(self.path, matrix.rows as u64, 0)?;
        if let Some(mut survey) = self.request.survey().filter(|_| matrix.weighted) {
            survey.note("a sparse matrix gives the set of columns that each row fills; their values are not used");
        }
        let names = self.names(&mut vectors, matrix.width)?;
        let name = |column: usize| names.as_ref().map_or_else(|| FeatureSet::unnamed(column), |it| it[column].clone());
        let layout = self.layout(&mut vectors, matrix.rows, (vec![Field::Tokens.name().into()], Content::Text))?;
        let convert = |start: usize| {
            let mut batch = layout.builder();
            for row in start..matrix.rows.min(start + 512) {
                let tokens = matrix.columns(row).map(|column| name(column) + "\n").collect();
                batch.push(Ok(SparseRow { vectors: &vectors, row, tokens }), || format!("row {}", row + 1));
            }
            Ok(batch.finish())
        };
        ordered(CHUNKS_AHEAD, |push| (0..matrix.rows).step_by(512).try_for_each(push), convert, sink)
    }

    fn dense(&mut self, matrix: Option<&Array>, mut vectors: Vec<Array>, sink: Sink<Rows>) -> Result<()> {
        let (path, damaged) = (self.path, damaged(self.path));
        let first = matrix.or(vectors.first()).ok_or_else(|| Error::file(path, "holds no array of one or two axes"))?;
        let Header { element, ref shape, fortran } = first.header;
        let (rows, width) = (shape[0], matrix.map_or(0, |_| shape[1]));
        if rows == 0 || width > MAX_COLUMNS {
            return Err(Error::file(path, format!("{rows} rows of {width} values are no table that kinless can read")));
        }
        let columns = self.names(&mut vectors, width)?.unwrap_or_else(|| (0..width).map(FeatureSet::unnamed).collect());
        let layout = self.layout(&mut vectors, rows, (columns, element.content()))?;

        let row_bytes = width * element.size;
        let block_rows = ((if fortran { 4 << 20 } else { 1 << 19 }) / row_bytes.max(512)).max(1);
        let feed = |push: Sink<(usize, usize, Vec<u8>)>| {
            let mut data: Box<dyn Read> = Box::new(io::empty());
            if let Some(matrix) = matrix {
                data = Box::new(self.open(matrix).map_err(damaged)?);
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
}

/// The arrays of at most two axes in an archive of `size` bytes.
fn list(archive: &mut ZipArchive<BufReader<File>>, size: u64) -> Result<Vec<Array>, String> {
    let (mut arrays, mut expanded) = (Vec::new(), 0_u64);
    for place in 0..archive.len() {
        let mut file = archive.by_index(place).map_err(|cause| cause.to_string())?;
        let (name, stored) = (file.name().map_err(|cause| cause.to_string())?.into_owned(), file.size());
        expanded = expanded.saturating_add(stored);
        unpack::check_expansion(size, expanded).map_err(|cause| cause.to_string())?;
        let Some(name) = name.strip_suffix(".npy") else { continue };
        let header = Header::read(&mut file, stored).map_err(|why| format!("the array {} {why}", quote(name)))?;
        if header.shape.len() <= 2 {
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
