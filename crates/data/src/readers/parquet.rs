//! Parquet tables with flat columns.

use std::borrow::Cow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use kinless_core::{Error, Result};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::Request;
use crate::layout::{Cells, Layout};
use crate::ordered::{Sink, ordered};
use crate::rows::Rows;
use crate::text::dates::from_unix;
use crate::text::numbers::{Content, Mark};
use crate::unpack;

/// Some rows of one column.
enum Column {
    Unread,
    /// NaN where there is none.
    Numbers(Vec<f64>),
    /// Of 64 bits, which a float does not hold exactly, and whether they have a sign.
    Integers(Vec<Option<i64>>, bool),
    Texts(Vec<String>),
}

struct Row<'a>(&'a [Column], usize);

impl Cells for Row<'_> {
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String> {
        let spelt = match &self.0[column] {
            Column::Texts(texts) => return Ok(texts[self.1].trim().into()),
            Column::Numbers(numbers) => Some(numbers[self.1]).filter(|it| !it.is_nan()).map(|it| it.to_string()),
            Column::Integers(all, true) => all[self.1].map(|it| it.to_string()),
            Column::Integers(all, false) => all[self.1].map(|bits| (bits as u64).to_string()),
            Column::Unread => unreachable!("the layout asks only for the columns that it uses"),
        };
        Ok(spelt.unwrap_or_default().into())
    }

    #[inline]
    fn number(&self, column: usize) -> Result<f64, String> {
        match &self.0[column] {
            Column::Numbers(numbers) => Ok(numbers[self.1]),
            Column::Integers(all, true) => Ok(all[self.1].map_or(f64::NAN, |it| it as f64)),
            Column::Integers(all, false) => Ok(all[self.1].map_or(f64::NAN, |bits| bits as u64 as f64)),
            _ => Mark::Unseen.parse(self.text(column)?.as_bytes()),
        }
    }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let (file, size) = unpack::open(path)?;
    let file = guarded(path, || SerializedFileReader::new(file))?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    let names = schema.columns().iter().map(|column| column.path().parts().join(".")).collect();
    let textual = |column| schema.column(column).physical_type() == Type::BYTE_ARRAY;
    let layout = Layout::new(path, names, |it| if textual(it) { Content::Text } else { Content::Numbers }, request)?;
    let used: Vec<usize> = layout.fields.iter().map(|it| it.1).chain(layout.numeric.iter().copied()).collect();
    let groups = file.metadata().row_groups();
    let rows = groups.iter().map(|group| group.num_rows() as u64).fold(0, u64::saturating_add);
    request.check_size(path, rows, layout.width())?;
    let bulk = |group: &parquet::file::metadata::RowGroupMetaData| {
        (group.num_rows() as u64).saturating_mul(used.len() as u64).max(group.total_byte_size() as u64)
    };
    unpack::check_expansion(size, groups.iter().map(bulk).fold(0, u64::saturating_add)).map_err(Error::io(path))?;

    let block_rows = ((1 << 20) / used.len().max(1)).clamp(1, 4096);
    let feed = |push: Sink<(usize, usize, Vec<Column>)>| {
        let mut before = 0;
        for (index, group) in groups.iter().enumerate() {
            let mut readers = guarded(path, || {
                let group = file.get_row_group(index)?;
                used.iter().map(|&column| group.get_column_reader(column)).collect::<Result<Vec<_>, _>>()
            })?;
            let rows = group.num_rows() as usize;
            for count in (0..rows).step_by(block_rows).map(|start| block_rows.min(rows - start)) {
                let mut block: Vec<Column> = schema.columns().iter().map(|_| Column::Unread).collect();
                for (reader, &column) in readers.iter_mut().zip(&used) {
                    block[column] = guarded(path, || values(reader, &schema.columns()[column], count))?;
                }
                push((before, count, block))?;
                before += count;
            }
        }
        Ok(())
    };
    let convert = |(before, count, block): (usize, usize, Vec<Column>)| {
        let mut batch = layout.builder();
        (0..count).for_each(|at| batch.push(Ok(Row(&block, at)), || format!("row {}", before + at + 1)));
        Ok(batch.finish())
    };
    ordered(2, feed, convert, sink)
}

/// Runs a call of the Parquet library, which panics on some damaged files.
fn guarded<T>(path: &Path, call: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let outcome =
        catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| Err(ParquetError::General("it is damaged".into())));
    outcome.map_err(|cause| Error::file(path, format!("cannot be read as a Parquet table: {cause}")))
}

/// The next `count` values of a column.
fn values(reader: &mut ColumnReader, column: &ColumnDescriptor, count: usize) -> Result<Column, ParquetError> {
    let unsupported = |what| {
        ParquetError::General(format!(
            "the column `{}` holds {what}; convert it, or list it in `ignore_columns`",
            column.path().string()
        ))
    };
    if column.max_rep_level() > 0 {
        return Err(unsupported("lists"));
    }
    if column.converted_type() == ConvertedType::DECIMAL {
        return Err(unsupported("decimals"));
    }
    let day = |seconds: i64| from_unix(seconds).map(|day| day.to_string()).unwrap_or_default();
    let per_second = match column.logical_type_ref() {
        Some(LogicalType::Timestamp(time)) => Some(match time.unit {
            TimeUnit::MILLIS => 1_000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        }),
        _ => None,
    };
    let next = Next { count, present: column.max_def_level() };
    match (reader, column.converted_type(), per_second) {
        (ColumnReader::Int32ColumnReader(it), ConvertedType::DATE, _) => {
            next.texts(it, |&days| Ok(day(i64::from(days) * 86_400)))
        }
        (ColumnReader::Int64ColumnReader(it), _, Some(unit)) => next.texts(it, |&ticks| Ok(day(ticks / unit))),
        (ColumnReader::Int96ColumnReader(it), ..) => next.texts(it, |time| Ok(day(time.to_seconds()))),
        (ColumnReader::ByteArrayColumnReader(it), ..) => next.texts(it, |text| text.as_utf8().map(String::from)),
        (ColumnReader::BoolColumnReader(it), ..) => next.numbers(it, |&truth| f64::from(truth)),
        (ColumnReader::Int32ColumnReader(it), ConvertedType::UINT_32, _) => {
            next.numbers(it, |&bits| f64::from(bits as u32))
        }
        (ColumnReader::Int32ColumnReader(it), ..) => next.numbers(it, |&number| f64::from(number)),
        (ColumnReader::Int64ColumnReader(it), converted, _) => {
            let all = next.read(it, None, |&number| Ok(Some(number)))?;
            Ok(Column::Integers(all, converted != ConvertedType::UINT_64))
        }
        (ColumnReader::FloatColumnReader(it), ..) => next.numbers(it, |&number| f64::from(number)),
        (ColumnReader::DoubleColumnReader(it), ..) => next.numbers(it, |&number| number),
        (ColumnReader::FixedLenByteArrayColumnReader(_), ..) => Err(unsupported("half floats or fixed-length bytes")),
    }
}

/// Which values to read next.
struct Next {
    count: usize,
    /// The definition level of a value that is not null.
    present: i16,
}

impl Next {
    fn read<T: DataType, U: Clone>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        null: U,
        convert: impl Fn(&T::T) -> Result<U, ParquetError>,
    ) -> Result<Vec<U>, ParquetError> {
        let (mut levels, mut stored) = (Vec::new(), Vec::with_capacity(self.count));
        if reader.read_records(self.count, Some(&mut levels), None, &mut stored)?.0 != self.count {
            return Err(ParquetError::General("a column is cut short".into()));
        }
        let (mut stored, mut all) = (stored.iter(), Vec::with_capacity(self.count));
        for row in 0..self.count {
            let value = if levels.get(row).is_none_or(|&level| level == self.present) { stored.next() } else { None };
            all.push(value.map_or_else(|| Ok(null.clone()), &convert)?);
        }
        Ok(all)
    }

    fn texts<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> Result<String, ParquetError>,
    ) -> Result<Column, ParquetError> {
        self.read(reader, String::new(), convert).map(Column::Texts)
    }

    fn numbers<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> f64,
    ) -> Result<Column, ParquetError> {
        self.read(reader, f64::NAN, |value| Ok(convert(value))).map(Column::Numbers)
    }
}
