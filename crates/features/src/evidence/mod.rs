//! The evidence of a file: the set of names and words that it holds.
//!
//! A word stands alone, as in `sklearn`. Any other token starts with its sort and a space, as in `import Sleep`.

mod choice;
mod words;

use std::borrow::Cow;

use self::choice::Choice;
use crate::{Record, pe::Pe};

/// A longer word or name is cut to this many bytes.
const LONGEST: usize = 64;
/// The most tokens of each sort. Together they bound a file's evidence, whatever its size.
const MOST_WORDS: usize = 2048;
const MOST_IMPORTS: usize = 1024;
const MOST_EXPORTS: usize = 256;
const MOST_OTHERS: usize = 64;

/// Which tokens a set can hold. A model of one kind does not fit another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum EvidenceKind {
    /// All of them, which takes the file itself.
    File,
    /// Those of an EMBER v2 record: sections, imports and exports.
    Record,
    /// Those of an EMBER2024 record, which has the Rich header too, and spells some names otherwise.
    RecordV3,
}

impl EvidenceKind {
    /// The name with a number that goes up whenever any input's tokens change. Saved models and caches store it.
    pub const fn version(self) -> &'static str {
        match self {
            Self::File => "evidence/1",
            Self::Record => "record-evidence/1",
            Self::RecordV3 => "record-evidence-v3/1",
        }
    }
}

/// The tokens of any bytes, whose raw record is `record`, in no particular order.
///
/// Words are taken from the headers, the sections and the signature. What is merely appended to a program gives none.
pub fn evidence(bytes: &[u8], record: &Record) -> Vec<String> {
    let mut tokens = record_evidence(record);
    let mut words = Choice::new(MOST_WORDS);
    let imported = record.imports.0.iter().flat_map(|(_, functions)| functions);
    imported.chain(&record.exports).for_each(|name| words.bar(cut(name)));
    let mut offer = |part: &[u8]| words::each(part, |word| words.offer(word));
    match Pe::parse(bytes, &mut Vec::new()) {
        Some(pe) => {
            offer(pe.image());
            offer(pe.certificates());
            tokens.extend(rich(pe.rich_ids()));
            tokens.extend(chosen("pdb", 1, pe.pdb_path()));
            tokens.extend(chosen("resource", MOST_OTHERS, pe.resources().into_iter().map(Cow::Owned)));
        }
        None => offer(bytes),
    }
    tokens.extend(words.finish());
    tokens
}

/// The tokens of the kind [`EvidenceKind::Record`].
pub fn record_evidence(record: &Record) -> Vec<String> {
    let (sections, libraries) = (&record.section.sections, &record.imports.0);
    let imports = libraries.iter().flat_map(|(library, functions)| {
        functions.iter().map(move |function| match function.strip_prefix("ordinal") {
            Some(ordinal) => Cow::Owned(format!("{}#{ordinal}", cut(library).to_ascii_lowercase())),
            None => Cow::Borrowed(&**function),
        })
    });
    let sizes = sections.iter().map(|section| format!("{} of {} bytes", cut(&section.name), section.vsize));
    let mut tokens = Vec::new();
    tokens.extend(chosen("section", MOST_OTHERS, sections.iter().map(|section| &*section.name)));
    tokens.extend(chosen("section", MOST_OTHERS, sizes));
    tokens.extend(chosen("library", MOST_OTHERS, libraries.iter().map(|(name, _)| cut(name).to_ascii_lowercase())));
    tokens.extend(chosen("import", MOST_IMPORTS, imports));
    tokens.extend(chosen("export", MOST_EXPORTS, record.exports.iter().map(|name| &**name)));
    tokens
}

/// The tools that built a file, from the ids in its Rich header: `rich PRODUCT.BUILD`.
pub(crate) fn rich(ids: impl Iterator<Item = u32>) -> impl Iterator<Item = String> {
    chosen("rich", MOST_OTHERS, ids.map(|id| format!("{}.{}", id >> 16, id & 0xffff)))
}

/// Up to `most` distinct names, as tokens of one sort.
fn chosen(sort: &str, most: usize, names: impl IntoIterator<Item = impl AsRef<str>>) -> impl Iterator<Item = String> {
    let mut choice = Choice::new(most);
    names.into_iter().for_each(|name| choice.offer(cut(name.as_ref())));
    choice.finish().map(move |name| [sort, " ", &name].concat())
}

fn cut(name: &str) -> &str {
    let end = (0..=name.len().min(LONGEST)).rfind(|&end| name.is_char_boundary(end));
    &name[..end.unwrap_or(0)]
}
