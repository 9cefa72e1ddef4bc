//! Output as CSV, TSV or JSONL. Batches are spelt out and compressed on the worker threads.

use std::io::{self, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{Output, Writer, cell, numbers, text_fields};
use crate::columns::Field;
use crate::rows::Rows;
use crate::text::push_cell;

/// A format of text.
#[derive(Debug, Clone, Copy)]
pub struct Style {
    /// `None` for JSON.
    delimiter: Option<u8>,
    gzipped: bool,
}

impl Style {
    /// The style for a file called `name`, in lower case.
    pub fn of(name: &str) -> Option<Self> {
        let plain = name.strip_suffix(".gz").unwrap_or(name);
        let endings = [(".csv", Some(b',')), (".tsv", Some(b'\t')), (".jsonl", None)];
        let (_, delimiter) = endings.into_iter().find(|(ending, _)| plain.ends_with(ending))?;
        Some(Self { delimiter, gzipped: plain != name })
    }

    /// The text of `rows`, under a header if they are the `first`. Gzip members that follow each other are one file.
    pub fn format(self, rows: &Rows, fields: &[Field], first: bool) -> io::Result<Vec<u8>> {
        let (fields, (columns, values)) = (text_fields(fields, rows), numbers(rows));
        let names = || fields.iter().map(|field| field.name()).chain(columns.iter().map(String::as_str));
        let mut text = Vec::with_capacity(values.len() * 12);
        // What stands before each value.
        let leads: Vec<String> = match self.delimiter {
            Some(delimiter) => {
                let delimiter = char::from(delimiter).to_string();
                if first {
                    writeln!(text, "{}", names().collect::<Vec<_>>().join(&delimiter))?;
                }
                names().enumerate().map(|(at, _)| if at == 0 { String::new() } else { delimiter.clone() }).collect()
            }
            None => names()
                .enumerate()
                .map(|(at, name)| format!("{}\"{name}\":", if at == 0 { '{' } else { ',' }))
                .collect(),
        };
        let (mut whole, mut fraction) = (itoa::Buffer::new(), zmij::Buffer::new());
        for row in 0..rows.samples.len() {
            for (&field, lead) in fields.iter().zip(&leads) {
                text.extend_from_slice(lead.as_bytes());
                match self.delimiter {
                    Some(_) => push_cell(&mut text, &cell(rows, row, field)),
                    None => {
                        serde_json::to_writer(&mut text, &Some(cell(rows, row, field)).filter(|it| !it.is_empty()))?
                    }
                }
            }
            for (&value, lead) in values[row * columns.len()..].iter().zip(&leads[fields.len()..]) {
                let digits =
                    if value as i64 as f32 == value { whole.format(value as i64) } else { fraction.format(value) };
                text.extend_from_slice(lead.as_bytes());
                text.extend_from_slice(digits.as_bytes());
            }
            text.extend_from_slice(if self.delimiter.is_some() { b"\n" } else { b"}\n" });
        }
        if !self.gzipped {
            return Ok(text);
        }
        let mut member = GzEncoder::new(Vec::new(), Compression::new(2));
        member.write_all(&text)?;
        member.finish()
    }
}

impl Writer for Output<'_> {
    fn write(&mut self, _: &Rows, text: &[u8]) -> io::Result<()> {
        self.write_all(text)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        Ok(())
    }
}
