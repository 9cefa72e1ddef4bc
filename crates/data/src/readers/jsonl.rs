//! Tables with one flat JSON object a line.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;

use kinless_core::{Error, Result};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::Request;
use crate::layout::{Cells, Layout};
use crate::ordered::{CHUNKS_AHEAD, Sink, ordered};
use crate::rows::Rows;
use crate::text::lines::{Chunk, Text, whole_lines};
use crate::text::numbers::{Content, Mark};
use crate::text::quote;

/// An object's keys and values in their order, the values not yet parsed.
struct Object<'a>(Vec<(Key<'a>, &'a RawValue)>);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

fn object(line: &[u8]) -> Result<Object<'_>, String> {
    let text = str::from_utf8(line).map_err(|_| "the text is not UTF-8; save the file as UTF-8")?;
    serde_json::from_str(text).map_err(|why| {
        let why = why.to_string().replace(" at line 1 ", " at ");
        format!("each line must be one JSON object, as from pandas' to_json(orient=\"records\", lines=True): {why}")
    })
}

/// The JSON text of each column's value.
struct Row<'a>(Vec<&'a str>);

impl Row<'_> {
    /// A value as text, with `between` after each item of a list but the last.
    fn joined(&self, column: usize, between: &str) -> Result<Cow<'_, str>, String> {
        let raw = self.0[column];
        let text = match raw.as_bytes()[0] {
            b'"' => serde_json::from_str::<String>(raw),
            b'[' => serde_json::from_str::<Vec<String>>(raw).map(|words| words.join(between)),
            b'{' => return Err("an object is not text".into()),
            _ => return Ok(if raw == "null" { "" } else { raw }.into()),
        };
        text.map(|text| text.trim().to_owned().into()).map_err(|_| format!("{} is not text", quote(raw)))
    }
}

impl Cells for Row<'_> {
    fn text(&self, column: usize) -> Result<Cow<'_, str>, String> {
        self.joined(column, " ")
    }

    fn lines(&self, column: usize) -> Result<Cow<'_, str>, String> {
        self.joined(column, "\n")
    }

    fn number(&self, column: usize) -> Result<f64, String> {
        Mark::Unseen.parse(self.0[column].trim_matches('"').as_bytes())
    }
}

pub fn read(path: &Path, request: &Request, sink: Sink<Rows>) -> Result<()> {
    let mut text = Text::open(path)?;
    text.read_lines(2)?;
    // The first records name the columns. A later one may leave some out, but not add any.
    let (mut names, mut places) = (Vec::new(), foldhash::HashMap::default());
    let mut sample = Vec::new();
    for (number, line) in text.head.lines() {
        let found = match object(line) {
            Err(why) if names.is_empty() => return Err(Error::file(path, format!("line {number}: {why}"))),
            found => found.map_or(Vec::new(), |object| object.0),
        };
        for (Key(name), value) in found {
            if !places.contains_key(&*name) {
                places.insert(name.to_string(), names.len());
                names.push(name.to_string());
            }
            sample.push((places[&*name], value.get().trim_matches('"').as_bytes()));
        }
    }
    let content = |column| Content::of(sample.iter().filter(|cell| cell.0 == column).map(|cell| cell.1));
    let layout = Layout::new(path, names, content, request)?;
    let parse = |chunk: Chunk| {
        let mut batch = layout.builder();
        for (number, line) in chunk.lines() {
            let row = object(line).and_then(|object| {
                let mut row = Row(vec!["null"; layout.names.len()]);
                for (at, (Key(name), value)) in object.0.into_iter().enumerate() {
                    let in_place = layout.names.get(at).is_some_and(|expected| *expected == name);
                    let place = if in_place { Some(&at) } else { places.get(&*name) };
                    let place = place.ok_or_else(|| format!("the first records have no key {}", quote(&name)))?;
                    row.0[*place] = value.get();
                }
                Ok(row)
            });
            batch.push(row, || format!("line {number}"));
        }
        Ok(batch.finish())
    };
    ordered(CHUNKS_AHEAD, |push| text.chunks(whole_lines, push), parse, sink)
}
