//! Output as Parquet.

use std::io;
use std::sync::Arc;

use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, FloatType};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use super::{Output, Writer, cell, numbers, text_fields};
use crate::columns::Field;
use crate::rows::Rows;

/// A row group is written once it holds this much.
const GROUP_BYTES: usize = 32 << 20;

pub struct Parquet<'a> {
    /// The file, until the first rows say what its columns are.
    file: Option<Output<'a>>,
    writer: Option<SerializedFileWriter<Output<'a>>>,
    fields: Vec<Field>,
    texts: Vec<Vec<ByteArray>>,
    values: Vec<Vec<f32>>,
    bytes: usize,
}

impl<'a> Parquet<'a> {
    pub fn new(file: Output<'a>, fields: &[Field]) -> Self {
        Self { file: Some(file), writer: None, fields: fields.into(), texts: Vec::new(), values: Vec::new(), bytes: 0 }
    }

    fn start(&mut self, file: Output<'a>, rows: &Rows) -> Result<()> {
        self.fields = text_fields(&self.fields, rows);
        let columns = numbers(rows).0;
        (self.texts, self.values) = (vec![Vec::new(); self.fields.len()], vec![Vec::new(); columns.len()]);
        let column = |name: &str, physical, logical| {
            let column = Type::primitive_type_builder(name, physical).with_logical_type(logical);
            column.with_repetition(Repetition::REQUIRED).build().map(Arc::new)
        };
        let texts =
            self.fields.iter().map(|field| column(field.name(), Physical::BYTE_ARRAY, Some(LogicalType::String)));
        let all = texts.chain(columns.iter().map(|name| column(name, Physical::FLOAT, None))).collect::<Result<_>>()?;
        let schema = Type::group_type_builder("samples").with_fields(all).build()?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::None);
        self.writer = Some(SerializedFileWriter::new(file, schema.into(), properties.build().into())?);
        Ok(())
    }

    fn write_group(&mut self) -> Result<()> {
        let Some(writer) = self.writer.as_mut().filter(|_| self.bytes > 0) else { return Ok(()) };
        let mut group = writer.next_row_group()?;
        let (mut texts, mut values) = (self.texts.iter_mut(), self.values.iter_mut());
        while let Some(mut column) = group.next_column()? {
            if let Some(texts) = texts.next() {
                column.typed::<ByteArrayType>().write_batch(&std::mem::take(texts), None, None)?;
            } else if let Some(values) = values.next() {
                column.typed::<FloatType>().write_batch(values, None, None)?;
                values.clear();
            }
            column.close()?;
        }
        self.bytes = 0;
        group.close().map(drop)
    }
}

impl Writer for Parquet<'_> {
    fn write(&mut self, rows: &Rows, _: &[u8]) -> io::Result<()> {
        if let Some(file) = self.file.take() {
            self.start(file, rows)?;
        }
        for (&field, texts) in self.fields.iter().zip(&mut self.texts) {
            for text in (0..rows.samples.len()).map(|row| cell(rows, row, field)) {
                self.bytes += text.len() + size_of::<ByteArray>();
                texts.push(text.as_ref().into());
            }
        }
        let (columns, values) = numbers(rows);
        for (place, column) in self.values.iter_mut().enumerate() {
            column.extend(values[place..].iter().step_by(columns.len()));
        }
        self.bytes += size_of_val(values);
        if self.bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.write_group()?;
        self.writer.map(SerializedFileWriter::close).transpose()?;
        Ok(())
    }
}
