//! Output as `.npz`: the matrix `X`, its `columns`, and an array of text for each reserved column.
//!
//! An array's header states its size, so everything waits in unnamed files beside the output until the end.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::Path;

use ndarray_npy::npy::header::{Header, Layout};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::{Output, Writer, cell, numbers, text_fields};
use crate::columns::Field;
use crate::rows::Rows;

pub struct Npz<'a> {
    file: Output<'a>,
    fields: Vec<Field>,
    columns: Vec<String>,
    rows: usize,
    values: BufWriter<File>,
    /// Each row's cells as a line of JSON.
    cells: BufWriter<File>,
    /// The characters in the longest cell of each field.
    longest: Vec<usize>,
}

impl<'a> Npz<'a> {
    pub fn new(file: Output<'a>, path: &Path, fields: &[Field]) -> io::Result<Self> {
        let path = std::path::absolute(path)?;
        let spool = || tempfile::tempfile_in(path.parent().unwrap_or(&path)).map(BufWriter::new);
        let (values, cells) = (spool()?, spool()?);
        Ok(Self { file, fields: fields.into(), columns: Vec::new(), rows: 0, values, cells, longest: Vec::new() })
    }
}

impl Writer for Npz<'_> {
    fn write(&mut self, rows: &Rows, _: &[u8]) -> io::Result<()> {
        let (columns, values) = numbers(rows);
        if self.rows == 0 {
            (self.fields, self.columns) = (text_fields(&self.fields, rows), columns.into());
            self.longest = vec![1; self.fields.len()];
        }
        self.rows += rows.samples.len();
        for row in 0..rows.samples.len() {
            let cells: Vec<_> = self.fields.iter().map(|&field| cell(rows, row, field)).collect();
            self.longest
                .iter_mut()
                .zip(&cells)
                .for_each(|(longest, cell)| *longest = cell.chars().count().max(*longest));
            writeln!(self.cells, "{}", serde_json::to_string(&cells)?)?;
        }
        self.values.write_all(values.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().as_flattened())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let mut zip = ZipWriter::new(self.file);
        let (mut cells, mut values) = (self.cells.into_inner()?, self.values.into_inner()?);
        for (place, (field, &longest)) in self.fields.iter().zip(&self.longest).enumerate() {
            start(&mut zip, field.name(), &format!("<U{longest}"), vec![self.rows])?;
            cells.rewind()?;
            for line in BufReader::new(&cells).lines() {
                zip.write_all(&padded(&serde_json::from_str::<Vec<String>>(&line?)?[place], longest))?;
            }
        }
        if let Some(longest) = self.columns.iter().map(String::len).max() {
            start(&mut zip, "columns", &format!("<U{longest}"), vec![self.columns.len()])?;
            self.columns.iter().try_for_each(|name| zip.write_all(&padded(name, longest)))?;
            start(&mut zip, "X", "<f4", vec![self.rows, self.columns.len()])?;
            values.rewind()?;
            io::copy(&mut BufReader::with_capacity(1 << 20, values), &mut zip)?;
        }
        zip.finish()?;
        Ok(())
    }
}

/// Begins an array.
fn start(zip: &mut ZipWriter<Output>, name: &str, element: &str, shape: Vec<usize>) -> io::Result<()> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored).large_file(true);
    zip.start_file(format!("{name}.npy"), options)?;
    let type_descriptor = format!("'{element}'").parse().map_err(io::Error::other)?;
    Header { type_descriptor, layout: Layout::Standard, shape }.write(zip).map_err(io::Error::other)
}

/// `text` as NumPy stores it: UTF-32, padded with zeros.
fn padded(text: &str, length: usize) -> Vec<u8> {
    text.chars().map(u32::from).chain(std::iter::repeat(0)).take(length).flat_map(u32::to_le_bytes).collect()
}
