//! CSV and TSV tables.

use std::borrow::Cow;
use std::path::Path;

use csv::ByteRecord;
use kinless_core::Result;

use super::Request;
use crate::columns::{Cells, Field, Layout, canonical, is_index, is_reserved};
use crate::ordered::{Sink, ordered};
use crate::rows::Rows;
use crate::source::Chunk;
use crate::text::numbers::Mark;
use crate::text::{Sheet, read_cell};

struct Row<'a>(&'a ByteRecord, Mark);

impl Cells for Row<'_> {
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String> {
        read_cell(&self.0[column]).map(Cow::from)
    }

    #[inline]
    fn number(&self, column: usize) -> Result<f32, String> {
        self.1.parse(&self.0[column])
    }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let sheet = Sheet::open(path, |name| is_reserved(name, request.settings))?;
    let dialect = sheet.dialect.clone();
    let mut layout = Layout::new(path, dialect.header.clone(), request)?;
    // pandas writes its index first. One made of names, not of row numbers, holds the ids.
    let named = |row: &ByteRecord| Mark::Unseen.parse::<f64>(&row[0]).is_err();
    let has_ids = layout.fields.iter().any(|&(field, _)| field == Field::Id);
    if !has_ids && is_index(&canonical(&layout.names[0])) && sheet.sample.iter().any(named) {
        layout.fields.push((Field::Id, 0));
    }
    let numbers = sheet.sample.iter().flat_map(|row| layout.numeric.iter().filter_map(|&column| row.get(column)));
    let mark = request.settings.decimal.map_or_else(|| Mark::infer(numbers, dialect.delimiter), Mark::Certain);
    let parse = |chunk: Chunk| {
        let mut batch = layout.builder();
        dialect.rows(&chunk, |record, line| {
            batch.push(dialect.check_width(record).map(|()| Row(record, mark)), || format!("line {}", line()));
            Ok(())
        })?;
        Ok(batch.finish())
    };
    ordered(|push| sheet.chunks(push), parse, sink)
}
