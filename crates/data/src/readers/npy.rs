//! One array of an `.npz` file: its header, and the meaning of its bytes.
//!
//! The format is described at <https://numpy.org/doc/stable/reference/generated/numpy.lib.format.html>.

use std::io::Read;

use crate::text::dates::from_unix;
use crate::text::numbers::{Content, Mark};
use crate::text::quote;

/// The type of an array's elements.
#[derive(Debug, Clone, Copy)]
pub struct Element {
    /// NumPy's letter: `f`, `i`, `u`, `b`, `U`, `S`, or `M` for a time.
    kind: u8,
    /// Bytes per element.
    pub size: usize,
    big_endian: bool,
    /// For a time, seconds per unit as a fraction.
    seconds: (i64, i64),
}

/// What an array's header says.
#[derive(Debug, Clone)]
pub struct Header {
    pub element: Element,
    pub shape: Vec<usize>,
    /// Whether it is stored column by column.
    pub fortran: bool,
}

/// An array of an archive.
#[derive(Clone)]
pub struct Array {
    pub name: String,
    /// Among the archive's members.
    pub place: usize,
    pub header: Header,
    /// Empty until it is loaded. A dense matrix never is: it is read a block at a time.
    pub data: Vec<u8>,
}

impl Array {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.header.shape.iter().product()
    }

    /// The bytes of one element.
    pub fn entry(&self, at: usize) -> &[u8] {
        &self.data[at * self.header.element.size..][..self.header.element.size]
    }
}

impl Header {
    /// Reads up to the start of the data. `stored` is the size of the array's file, which must hold all of it.
    pub fn read(file: &mut impl Read, stored: u64) -> Result<Self, String> {
        let damaged = || "is damaged, or is no NumPy array".to_owned();
        let mut take = |length: usize| {
            let mut bytes = vec![0; length];
            file.read_exact(&mut bytes).map(|()| bytes).map_err(|_| damaged())
        };
        let [0x93, b'N', b'U', b'M', b'P', b'Y', version, _] = take(8)?[..] else { return Err(damaged()) };
        let length =
            take(if version == 1 { 2 } else { 4 })?.iter().rev().fold(0, |sum, &byte| sum << 8 | byte as usize);
        let text = String::from_utf8(take(length.min(1 << 16))?).map_err(|_| damaged())?;
        let after =
            |key: &str| text.split_once(&format!("'{key}':")).map(|(_, rest)| rest.trim_start()).ok_or_else(damaged);

        let descr = after("descr")?.strip_prefix('\'').and_then(|rest| rest.split('\'').next());
        let element = Element::new(descr.ok_or("has named fields; save each field as an array of its own")?)?;
        let sizes = after("shape")?.strip_prefix('(').and_then(|rest| rest.split(')').next()).ok_or_else(damaged)?;
        let sizes = sizes.split(',').map(|size| size.trim().trim_end_matches('L')).filter(|size| !size.is_empty());
        let shape: Vec<usize> = sizes.map(str::parse).collect::<Result<_, _>>().map_err(|_| damaged())?;
        let bytes = shape.iter().try_fold(element.size, |bytes, &size| bytes.checked_mul(size.max(1)));
        if length > 1 << 16
            || (!shape.contains(&0) && bytes.is_none_or(|bytes| bytes as u64 > stored))
            || bytes.is_none()
        {
            return Err(damaged());
        }
        Ok(Self { element, shape, fortran: after("fortran_order")?.starts_with("True") })
    }
}

impl Element {
    fn new(descr: &str) -> Result<Self, String> {
        let unsupported = || format!("has the type {}, which is not supported; convert it with astype", quote(descr));
        let (kind, rest) = descr.get(1..).and_then(|it| it.split_at_checked(1)).ok_or_else(unsupported)?;
        let (count, unit) = rest.split_once('[').unwrap_or((rest, "s]"));
        let size = match (kind, count.parse::<u32>().map(|count| count as usize)) {
            ("O", _) => {
                return Err("holds pickled Python objects, which kinless never loads because a pickle can run code. \
                            Save text with astype(str); for Malimg, use the folders of PNG files"
                    .into());
            }
            ("f", Ok(size @ (4 | 8))) | ("i" | "u", Ok(size @ (1 | 2 | 4 | 8))) | ("b", Ok(size @ 1)) => size,
            ("M", Ok(size @ 8)) | ("S", Ok(size @ 1..)) => size,
            ("U", Ok(characters @ 1..)) => 4 * characters,
            _ => return Err(unsupported()),
        };
        let seconds = match unit {
            "D]" => (86_400, 1),
            "s]" => (1, 1),
            "ms]" => (1, 1_000),
            "us]" => (1, 1_000_000),
            "ns]" => (1, 1_000_000_000),
            _ => return Err(unsupported()),
        };
        Ok(Self { kind: kind.as_bytes()[0], size, big_endian: descr.starts_with('>'), seconds })
    }

    /// What a column of these holds.
    pub fn content(self) -> Content {
        if b"US".contains(&self.kind) { Content::Text } else { Content::Numbers }
    }

    /// The bits of a number of up to 8 bytes.
    fn bits(self, bytes: &[u8]) -> u64 {
        let push = |sum: u64, &byte: &u8| sum << 8 | u64::from(byte);
        if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
    }

    fn signed(self, bytes: &[u8]) -> i64 {
        let unused = 64 - 8 * bytes.len();
        (self.bits(bytes) << unused) as i64 >> unused
    }

    /// The element that `bytes` hold, as a number.
    #[inline]
    pub fn number(self, bytes: &[u8]) -> Result<f64, String> {
        Ok(match (self.kind, bytes) {
            (b'f', &[a, b, c, d]) if !self.big_endian => f32::from_le_bytes([a, b, c, d]).into(),
            (b'f', [_, _, _, _]) => f32::from_bits(self.bits(bytes) as u32).into(),
            (b'f', _) => f64::from_bits(self.bits(bytes)),
            (b'i', _) => self.signed(bytes) as f64,
            (b'u' | b'b', _) => self.bits(bytes) as f64,
            _ => Mark::Unseen.parse(self.text(bytes)?.as_bytes())?,
        })
    }

    /// The element that `bytes` hold, as text.
    pub fn text(self, bytes: &[u8]) -> Result<String, String> {
        let text = match self.kind {
            b'U' => bytes.chunks(4).map(|unit| char::from_u32(self.bits(unit) as u32)).collect(),
            b'S' => String::from_utf8(bytes.into()).ok(),
            b'i' => Some(self.signed(bytes).to_string()),
            b'u' | b'b' => Some(self.bits(bytes).to_string()),
            b'f' if bytes.len() == 8 => Some(f64::from_bits(self.bits(bytes)).to_string()),
            b'f' => Some((self.number(bytes)? as f32).to_string()),
            _ => {
                // The least number means "not a time".
                let ticks = Some(self.signed(bytes)).filter(|&ticks| ticks != i64::MIN);
                let day = ticks.and_then(|ticks| from_unix(ticks.checked_mul(self.seconds.0)? / self.seconds.1));
                Some(day.map(|day| day.to_string()).unwrap_or_default())
            }
        };
        Ok(text.ok_or("the text is not valid Unicode")?.trim_end_matches('\0').trim().into())
    }
}
