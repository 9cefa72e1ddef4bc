//! The raw record: what EMBER v2 keeps of a file, before hashing. It serialises to EMBER's JSON field for field.

use std::{borrow::Cow, fmt, marker::PhantomData, ops::Deref};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The raw EMBER v2 features of one file. Names borrow from the file or the JSON line.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Record<'a> {
    /// How often each byte value occurs.
    pub histogram: Counts<256>,
    /// High nibbles (columns) counted by the entropy of the window around them (rows).
    pub byteentropy: Counts<256>,
    /// Printable strings.
    pub strings: Strings,
    /// Sizes, counts and which directories are present.
    pub general: General,
    /// The COFF and optional headers.
    pub header: Header<'a>,
    /// The section table.
    pub section: Sections<'a>,
    /// Imported functions by library.
    pub imports: Imports<'a>,
    /// Exported names, in the order of the address table.
    pub exports: Vec<Name<'a>>,
    /// The data directories, in header order.
    pub datadirectories: Vec<Directory>,
}

/// Statistics of the runs of five or more bytes in `0x20..=0x7f`, and of four markers anywhere in the file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Strings {
    /// The number of runs.
    pub numstrings: u64,
    /// Their mean length.
    pub avlength: f64,
    /// How often each character occurs in them.
    pub printabledist: Counts<96>,
    /// Their total length.
    pub printables: u64,
    /// The entropy of their characters, in bits.
    pub entropy: f64,
    /// Occurrences of `c:\`, in any case.
    pub paths: u64,
    /// Occurrences of `http://` or `https://`, in any case.
    pub urls: u64,
    /// Occurrences of `HKEY_`.
    pub registry: u64,
    /// Occurrences of `MZ`.
    #[serde(rename = "MZ")]
    pub mz: u64,
}

/// Facts about the whole file. Each `has_` field is 0 or 1.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct General {
    /// The file's size in bytes.
    pub size: u64,
    /// Where the last section ends in memory, rounded up to the section alignment.
    pub vsize: u64,
    /// The debug directory has an address.
    pub has_debug: u8,
    /// The number of exports.
    pub exports: u64,
    /// Imports and delay imports by name, plus the ordinals that the reference extractor can name.
    pub imports: u64,
    /// The relocation table lies in the file.
    pub has_relocations: u8,
    /// The resource directory lies in the file.
    pub has_resources: u8,
    /// The certificate table holds PKCS #7 signed data. The signature is not verified.
    pub has_signature: u8,
    /// The TLS directory lies in the file.
    pub has_tls: u8,
    /// COFF symbols, without their auxiliary records.
    pub symbols: u64,
}

/// The two headers of a PE file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Header<'a> {
    /// The COFF file header.
    pub coff: Coff<'a>,
    /// The optional header.
    pub optional: Optional<'a>,
}

/// The COFF file header, with constants under LIEF's names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Coff<'a> {
    /// The link time that the file claims, in seconds since 1970.
    pub timestamp: u64,
    /// The processor, such as `AMD64`.
    pub machine: Name<'a>,
    /// The file's flags, such as `DLL`.
    pub characteristics: Vec<Name<'a>>,
}

/// The optional header, with constants under LIEF's names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
#[expect(missing_docs, reason = "the fields are those of the PE specification")]
pub struct Optional<'a> {
    pub subsystem: Name<'a>,
    pub dll_characteristics: Vec<Name<'a>>,
    pub magic: Name<'a>,
    pub major_image_version: u64,
    pub minor_image_version: u64,
    pub major_linker_version: u64,
    pub minor_linker_version: u64,
    pub major_operating_system_version: u64,
    pub minor_operating_system_version: u64,
    pub major_subsystem_version: u64,
    pub minor_subsystem_version: u64,
    pub sizeof_code: u64,
    pub sizeof_headers: u64,
    pub sizeof_heap_commit: u64,
}

/// The section table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub struct Sections<'a> {
    /// The name of the section that holds the entry point, or else of the first executable one.
    pub entry: Name<'a>,
    /// The sections, in table order.
    pub sections: Vec<Section<'a>>,
}

/// One section.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Section<'a> {
    /// The name in the header, up to its first NUL.
    pub name: Name<'a>,
    /// The size in the file, as the header claims it.
    pub size: u64,
    /// The entropy of the bytes that the file really holds, in bits.
    pub entropy: f64,
    /// The size in memory.
    pub vsize: u64,
    /// The section's flags, such as `MEM_EXECUTE`.
    pub props: Vec<Name<'a>>,
}

/// One data directory.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Directory {
    /// Its size in bytes.
    pub size: u64,
    /// Its address relative to the image base.
    pub virtual_address: u64,
}

/// A name, copied only if it had to be escaped or unescaped.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name<'a>(#[serde(borrow)] pub Cow<'a, str>);

impl Deref for Name<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'a> From<&'a str> for Name<'a> {
    fn from(name: &'a str) -> Self {
        Self(Cow::Borrowed(name))
    }
}

impl From<String> for Name<'_> {
    fn from(name: String) -> Self {
        Self(Cow::Owned(name))
    }
}

/// A histogram of exactly `N` bins.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Counts<const N: usize>(pub [u32; N]);

impl<const N: usize> Default for Counts<N> {
    fn default() -> Self {
        Self([0; N])
    }
}

impl<const N: usize> Serialize for Counts<N> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

impl<'de, const N: usize> Deserialize<'de> for Counts<N> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<const N: usize>;

        impl<'de, const N: usize> de::Visitor<'de> for Visitor<N> {
            type Value = Counts<N>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "a list of {N} counts")
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
                let (mut counts, mut len) = ([0; N], 0);
                // For a file without strings, EMBER writes its counts as `0.0`.
                while let Some(count) = list.next_element::<f64>()? {
                    if f64::from(count as u32) != count {
                        return Err(de::Error::invalid_value(de::Unexpected::Float(count), &"a count"));
                    }
                    counts[len % N] = count as u32;
                    len += 1;
                }
                if len == N { Ok(Counts(counts)) } else { Err(de::Error::invalid_length(len, &self)) }
            }
        }

        deserializer.deserialize_seq(Visitor)
    }
}

/// Each library with its functions, in file order. An import by ordinal is spelt `ordinal12`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Imports<'a>(pub Vec<(Name<'a>, Vec<Name<'a>>)>);

impl Serialize for Imports<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(library, functions)| (library, functions)))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Imports<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<'a>(PhantomData<&'a str>);

        impl<'de: 'a, 'a> de::Visitor<'de> for Visitor<'a> {
            type Value = Imports<'a>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a map from libraries to lists of functions")
            }

            fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Imports)
            }
        }

        deserializer.deserialize_map(Visitor(PhantomData))
    }
}
