//! CSV and TSV tables.

use std::borrow::Cow;
use std::path::Path;

use csv::ByteRecord;
use kinless_core::Result;

use super::Request;
use crate::columns::is_reserved;
use crate::layout::{Cells, Layout};
use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::rows::Rows;
use crate::text::lines::Chunk;
use crate::text::numbers::{Content, Mark};
use crate::text::{Sheet, read_cell};

struct Row<'a>(&'a ByteRecord, Mark);

impl Cells for Row<'_> {
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String> {
        // A row may end before the columns that have no name.
        read_cell(self.0.get(column).unwrap_or_default()).map(Cow::from)
    }

    #[inline]
    fn number(&self, column: usize) -> Result<f64, String> {
        self.1.parse(&self.0[column])
    }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let sheet = Sheet::open(path, |name| is_reserved(name, request.settings))?;
    let dialect = sheet.dialect.clone();
    let content = |column| Content::of(sheet.sample.iter().filter_map(|row| row.get(column)));
    let layout = Layout::new(path, dialect.header.clone(), content, request)?;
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
    ordered(CHUNKS_AHEAD, |push| sheet.chunks(push), parse, sink)
}
