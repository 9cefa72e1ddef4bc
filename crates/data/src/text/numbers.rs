//! Numbers in any locale. A spelling with two readings is settled by the rest of the table, or refused.

use super::{is_missing, quote, read_cell};
use crate::Decimal;

/// What is known of a table's decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    /// The table shows it, or the user said it.
    Certain(Decimal),
    /// Nothing shows it. `1.234` is read as programs write it.
    Unseen,
    /// Nothing shows it, and semicolons hint at a locale in which `1.234` is over a thousand.
    Doubtful,
}

impl Mark {
    /// Judges by some of a table's numeric cells.
    pub fn infer<'a>(cells: impl Iterator<Item = &'a [u8]>, delimiter: u8) -> Self {
        let shown = cells.filter_map(|cell| read_cell(cell).ok()).find_map(|text| {
            match (spelt(text, Decimal::Point), spelt(text, Decimal::Comma)) {
                (Some(_), None) => Some(Decimal::Point),
                (None, Some(_)) => Some(Decimal::Comma),
                _ => None,
            }
        });
        shown.map_or(if delimiter == b';' { Self::Doubtful } else { Self::Unseen }, Self::Certain)
    }

    /// The number in `cell`; NaN if it is marked as missing.
    #[inline]
    pub fn parse(self, cell: &[u8]) -> Result<f64, String> {
        if let [digit @ b'0'..=b'9'] = cell {
            return Ok(f64::from(digit - b'0'));
        }
        let plain = matches!(self, Self::Certain(Decimal::Point) | Self::Unseen) || !cell.contains(&b'.');
        match fast_float2::parse(cell) {
            Ok(value) if plain => Ok(value),
            _ => self.parse_slowly(read_cell(cell)?),
        }
    }

    fn parse_slowly(self, text: &str) -> Result<f64, String> {
        if is_missing(text) {
            return Ok(f64::NAN);
        }
        if let Some(truth) = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word)) {
            return Ok(truth as f64);
        }
        let digits = text.strip_prefix("0x").or(text.strip_prefix("0X"));
        if let Some(whole) = digits.and_then(|digits| u128::from_str_radix(digits, 16).ok()) {
            return Ok(whole as f64);
        }
        match (self, spelt(text, Decimal::Point), spelt(text, Decimal::Comma)) {
            (Self::Certain(Decimal::Point), Some(value), _) | (Self::Certain(Decimal::Comma), _, Some(value)) => {
                Ok(value)
            }
            (_, None, None) => Err(format!("{} is not a number", quote(text))),
            (Self::Certain(_), ..) => {
                Err(format!("{} has another decimal mark than the rest of the table", quote(text)))
            }
            (Self::Unseen, Some(value), _) if !text.contains(',') => Ok(value),
            (_, Some(point), Some(comma)) if point != comma => Err(format!(
                "{} may hold a decimal mark or a thousands separator; set `decimal` to \".\" or \",\" \
                 (`--decimal` in predict), or save the table with plain numbers",
                quote(text)
            )),
            (_, Some(value), _) | (_, _, Some(value)) => Ok(value),
        }
    }
}

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Nothing,
    Numbers,
    Text,
}

impl Content {
    /// Judges by some of its cells. One that is no number makes it text.
    pub fn of<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let parse = |cell, decimal| Mark::Certain(decimal).parse(cell);
        let of = |cell| match parse(cell, Decimal::Point).or_else(|_| parse(cell, Decimal::Comma)) {
            Ok(number) if number.is_nan() => Self::Nothing,
            Ok(_) => Self::Numbers,
            Err(_) => Self::Text,
        };
        cells.map(of).max().unwrap_or(Self::Nothing)
    }
}

/// Reads `text` with the given decimal mark. Other marks must part the digits in threes.
fn spelt(text: &str, decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (sign, digits) = text.strip_prefix(['-', '\u{2212}']).map_or(("", text), |digits| ("-", digits));
    let (whole, fraction) = digits.split_once(mark).map_or((digits, None), |(whole, rest)| (whole, Some(rest)));
    let mut groups = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']);
    let first = groups.next()?;
    let mut plain = [sign, first].concat();
    for group in groups {
        let leads = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !leads || group.len() != 3 || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        plain.push_str(group);
    }
    plain.extend(fraction.into_iter().flat_map(|fraction| [".", fraction]));
    fast_float2::parse(plain).ok()
}
