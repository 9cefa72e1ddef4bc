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
use crate::text::numbers::Mark;
use crate::unpack;

/// Some rows of one column.
enum Values {
    Unread,
    /// NaN where there is none.
    Numbers(Vec<f32>),
    Texts(Vec<String>),
}

struct Row<'a>(&'a [Values], usize);

impl Cells for Row<'_> {
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String> {
        let Values::Texts(texts) = &self.0[column] else { unreachable!("reserved columns are read as text") };
        Ok(texts[self.1].trim().into())
    }

    #[inline]
    fn number(&self, column: usize) -> Result<f32, String> {
        match &self.0[column] {
            Values::Numbers(numbers) => Ok(numbers[self.1]),
            _ => Mark::Unseen.parse(self.text(column)?.as_bytes()),
        }
    }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let (file, size) = unpack::open(path)?;
    let file = guarded(path, || SerializedFileReader::new(file))?;
    let schema = file.metadata().file_metadata().schema_descr_ptr();
    let names = schema.columns().iter().map(|column| column.path().parts().join(".")).collect();
    let mut layout = Layout::new(path, names, request)?;
    let textual = |&column: &usize| schema.column(column).physical_type() == Type::BYTE_ARRAY;
    layout.ids_from_index(textual);
    let mut used: Vec<(usize, bool)> = layout.fields.iter().map(|&(_, column)| (column, true)).collect();
    used.extend(layout.numeric.iter().map(|&column| (column, false)));
    let groups = file.metadata().row_groups();
    let bulk = |group: &parquet::file::metadata::RowGroupMetaData| {
        (group.num_rows() as u64).saturating_mul(used.len() as u64).max(group.total_byte_size() as u64)
    };
    unpack::check_expansion(size, groups.iter().map(bulk).fold(0, u64::saturating_add)).map_err(Error::io(path))?;

    let block_rows = ((1 << 20) / used.len().max(1)).clamp(1, 4096);
    let feed = |push: Sink<(usize, usize, Vec<Values>)>| {
        let mut before = 0;
        for (index, group) in groups.iter().enumerate() {
            let mut readers = guarded(path, || {
                let group = file.get_row_group(index)?;
                used.iter().map(|&(column, _)| group.get_column_reader(column)).collect::<Result<Vec<_>, _>>()
            })?;
            let rows = group.num_rows() as usize;
            for count in (0..rows).step_by(block_rows).map(|start| block_rows.min(rows - start)) {
                let mut block: Vec<Values> = schema.columns().iter().map(|_| Values::Unread).collect();
                for (reader, &(column, as_text)) in readers.iter_mut().zip(&used) {
                    block[column] = guarded(path, || values(reader, &schema.columns()[column], count, as_text))?;
                }
                push((before, count, block))?;
                before += count;
            }
        }
        Ok(())
    };
    let convert = |(before, count, block): (usize, usize, Vec<Values>)| {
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
fn values(
    reader: &mut ColumnReader,
    column: &ColumnDescriptor,
    count: usize,
    as_text: bool,
) -> Result<Values, ParquetError> {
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
    let next = Next { count, present: column.max_def_level(), as_text };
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
        // An id of 64 bits does not survive as a float.
        (ColumnReader::Int64ColumnReader(it), ConvertedType::UINT_64, _) if as_text => {
            next.texts(it, |&bits| Ok((bits as u64).to_string()))
        }
        (ColumnReader::Int64ColumnReader(it), ..) if as_text => next.texts(it, |number| Ok(number.to_string())),
        (ColumnReader::Int64ColumnReader(it), ConvertedType::UINT_64, _) => {
            next.numbers(it, |&bits| bits as u64 as f64)
        }
        (ColumnReader::Int64ColumnReader(it), ..) => next.numbers(it, |&number| number as f64),
        (ColumnReader::FloatColumnReader(it), ..) => next.numbers(it, |&number| f64::from(number)),
        (ColumnReader::DoubleColumnReader(it), ..) => next.numbers(it, |&number| number),
        (ColumnReader::FixedLenByteArrayColumnReader(_), ..) => Err(unsupported("half floats or fixed-length bytes")),
    }
}

/// Which values to read next, and how.
struct Next {
    count: usize,
    /// The definition level of a value that is not null.
    present: i16,
    as_text: bool,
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
    ) -> Result<Values, ParquetError> {
        self.read(reader, String::new(), convert).map(Values::Texts)
    }

    fn numbers<T: DataType>(
        &self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(&T::T) -> f64,
    ) -> Result<Values, ParquetError> {
        if self.as_text {
            return self.texts(reader, |value| Ok(convert(value).to_string()));
        }
        self.read(reader, f32::NAN, |value| Ok(convert(value) as f32)).map(Values::Numbers)
    }
}
