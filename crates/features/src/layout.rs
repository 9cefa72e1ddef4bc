//! The kinds of vector: their columns and groups, and the map from 2,381 values to 622.

use std::ops::Range;

use crate::vector::DIRECTORIES;

/// A set of features with a fixed order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum VectorKind {
    /// The 622 values: a fixed map of the EMBER v2 vector.
    Pe622,
    /// The 2,381 values of EMBER v2.
    Ember,
    /// The 622 values as far as an EMBER2024 (v3) record gives them. Some differ from those of the same file's
    /// [`Pe622`](Self::Pe622), so a model of one kind does not fit the other.
    Pe622V3,
}

impl VectorKind {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::Pe622, Self::Ember, Self::Pe622V3];

    /// The name that users write.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Pe622 => "pe622",
            Self::Ember => "ember",
            Self::Pe622V3 => "pe622-v3",
        }
    }

    /// The name with a number that goes up whenever any input's values change. Saved models and caches store it.
    pub const fn version(self) -> &'static str {
        match self {
            Self::Pe622 => "pe622/1",
            Self::Ember => "ember/1",
            Self::Pe622V3 => "pe622-v3/1",
        }
    }

    /// The number of values.
    #[expect(clippy::len_without_is_empty, reason = "no kind is empty")]
    pub const fn len(self) -> usize {
        match self {
            Self::Pe622 | Self::Pe622V3 => 622,
            Self::Ember => 2381,
        }
    }

    /// The column names, such as `pe622.file_size` and `ember.byte_255`. No two kinds share one.
    pub fn columns(self) -> Vec<String> {
        let kind = self.name();
        let columns = |&Block { name, len, .. }: &Block| {
            (0..len)
                .map(move |index| if len == 1 { format!("{kind}.{name}") } else { format!("{kind}.{name}_{index}") })
        };
        self.blocks().iter().flat_map(|(_, blocks)| blocks.iter().copied().flatten()).flat_map(columns).collect()
    }

    /// The named groups of columns, in order and without gaps.
    pub fn groups(self) -> Vec<(&'static str, Range<usize>)> {
        let mut end = 0;
        let group = |&(name, blocks): &Group| {
            let start = end;
            end += blocks.iter().copied().flatten().map(|block| block.len).sum::<usize>();
            (name, start..end)
        };
        self.blocks().iter().map(group).collect()
    }

    /// This kind's values, given a vector in the order of EMBER v2.
    ///
    /// # Panics
    /// As [`fold622`] does.
    pub fn from_ember(self, ember: Vec<f32>) -> Vec<f32> {
        match self {
            Self::Pe622 | Self::Pe622V3 => fold622(&ember),
            Self::Ember => ember,
        }
    }

    fn blocks(self) -> &'static [Group] {
        match self {
            Self::Pe622 | Self::Pe622V3 => PE622,
            Self::Ember => EMBER,
        }
    }
}

/// The 622 values of an EMBER v2 vector.
///
/// # Panics
/// If `ember` does not hold 2,381 values.
pub fn fold622(ember: &[f32]) -> Vec<f32> {
    assert_eq!(ember.len(), VectorKind::Ember.len(), "an EMBER v2 vector has 2,381 values");
    let mut out = Vec::with_capacity(VectorKind::Pe622.len());
    for block in PE622.iter().flat_map(|(_, blocks)| blocks.iter().copied().flatten()) {
        match &block.origin {
            &Origin::Copy(start) => out.extend_from_slice(&ember[start..][..block.len]),
            Origin::Fold(range) => out.extend(folded(&ember[range.clone()], block.len)),
            Origin::Runs(range) => {
                let runs = ember[range.clone()].chunks(range.len() / block.len);
                out.extend(runs.map(|run| run.iter().map(|&value| f64::from(value)).sum::<f64>() as f32));
            }
        }
    }
    out
}

/// The sums of the entries i with i mod `len` equal to 0, 1, 2 and so on.
fn folded(values: &[f32], len: usize) -> impl Iterator<Item = f32> {
    // Folding first to a fixed multiple of `len` gives the same sums, with vector instructions.
    let mut wide = [0.0; FOLD_WIDTH];
    for values in values.chunks(FOLD_WIDTH) {
        wide.iter_mut().zip(values).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    (0..len).map(move |bucket| wide[bucket..].iter().step_by(len).sum::<f64>() as f32)
}

/// A multiple of the length of every folded block.
const FOLD_WIDTH: usize = 80;

/// A name and its blocks, which come in runs so that the kinds can share them.
type Group = (&'static str, &'static [&'static [Block]]);

/// Neighbouring columns that share a name.
struct Block {
    name: &'static str,
    len: usize,
    origin: Origin,
}

/// Where a block's values lie in the EMBER v2 vector.
enum Origin {
    /// Unchanged, from this index on.
    Copy(usize),
    /// Entry i is added into bucket i mod the block's length.
    Fold(Range<usize>),
    /// Summed in equal runs of neighbours.
    Runs(Range<usize>),
}

const fn one(name: &'static str, index: usize) -> Block {
    copy(name, index..index + 1)
}

const fn copy(name: &'static str, range: Range<usize>) -> Block {
    Block { name, len: range.end - range.start, origin: Origin::Copy(range.start) }
}

const fn fold(name: &'static str, range: Range<usize>, len: usize) -> Block {
    assert!(FOLD_WIDTH.is_multiple_of(len));
    Block { name, len, origin: Origin::Fold(range) }
}

const BYTES: Group = ("byte histogram", &[&[copy("byte", 0..256)]]);
const BYTE_ENTROPY: Group = ("byte-entropy histogram", &[&[copy("byte_entropy", 256..512)]]);
const STRING_TOTALS: &[Block] = &[one("strings", 512), one("string_mean_length", 513), one("string_bytes", 514)];
const STRING_MARKERS: &[Block] =
    &[one("string_entropy", 611), one("paths", 612), one("urls", 613), one("registry_keys", 614), one("mz", 615)];
const GENERAL: &[Block] = &[
    one("file_size", 616),
    one("virtual_size", 617),
    one("has_debug", 618),
    one("exports", 619),
    one("imports", 620),
    one("has_relocations", 621),
    one("has_resources", 622),
    one("has_signature", 623),
    one("has_tls", 624),
    one("symbols", 625),
];
const OPTIONAL_NUMBERS: &[Block] = &[
    one("major_image_version", 677),
    one("minor_image_version", 678),
    one("major_linker_version", 679),
    one("minor_linker_version", 680),
    one("major_os_version", 681),
    one("minor_os_version", 682),
    one("major_subsystem_version", 683),
    one("minor_subsystem_version", 684),
    one("code_size", 685),
    one("headers_size", 686),
    one("heap_commit_size", 687),
];
const SECTION_COUNTS: &[Block] = &[
    one("sections", 688),
    one("empty_sections", 689),
    one("unnamed_sections", 690),
    one("executable_sections", 691),
    one("writable_sections", 692),
];

const EMBER: &[Group] = &[
    BYTES,
    BYTE_ENTROPY,
    ("printable strings", &[STRING_TOTALS, &[copy("characters", 515..611)], STRING_MARKERS]),
    ("general", &[GENERAL]),
    (
        "headers",
        &[
            &[one("timestamp", 626), copy("machine", 627..637), copy("coff_flags", 637..647)],
            &[copy("subsystem", 647..657), copy("dll_flags", 657..667), copy("magic", 667..677)],
            OPTIONAL_NUMBERS,
        ],
    ),
    (
        "sections",
        &[
            SECTION_COUNTS,
            &[copy("section_size", 693..743), copy("section_entropy", 743..793), copy("section_vsize", 793..843)],
            &[copy("entry_name", 843..893), copy("entry_flags", 893..943)],
        ],
    ),
    ("imported functions", &[&[copy("library", 943..1199), copy("import", 1199..2223)]]),
    ("exported functions", &[&[copy("export", 2223..2351)]]),
    ("data directories", &[&[copy("directory", 2351..2351 + 2 * DIRECTORIES)]]),
];

/// The groups and the total are those of the CNS-Net paper. The size of each group is our own choice.
const PE622: &[Group] = &[
    ("PE header", &[GENERAL, OPTIONAL_NUMBERS, &[fold("optional_flags", 647..677, 5)]]),
    ("COFF header", &[&[one("timestamp", 626), fold("coff_flags", 627..647, 5)]]),
    ("imported functions", &[&[fold("library", 943..1199, 16), fold("import", 1199..2223, 16)]]),
    ("exported functions", &[&[fold("export", 2223..2351, 4)]]),
    (
        "sections",
        &[
            SECTION_COUNTS,
            &[fold("section_size", 693..743, 5), fold("section_entropy", 743..793, 5)],
            &[fold("section_vsize", 793..843, 5), fold("entry", 843..943, 2)],
        ],
    ),
    BYTES,
    BYTE_ENTROPY,
    (
        "printable strings",
        &[STRING_TOTALS, STRING_MARKERS, &[Block { name: "characters", len: 12, origin: Origin::Runs(515..611) }]],
    ),
];
