//! Numbers in any locale. A spelling with two readings is settled by the rest of the table, or refused.

use fast_float2::FastFloat;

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
            match (spelt::<f64>(text, Decimal::Point), spelt::<f64>(text, Decimal::Comma)) {
                (Some(_), None) => Some(Decimal::Point),
                (None, Some(_)) => Some(Decimal::Comma),
                _ => None,
            }
        });
        shown.map_or(if delimiter == b';' { Self::Doubtful } else { Self::Unseen }, Self::Certain)
    }

    /// The number in `cell`; NaN if it is marked as missing.
    #[inline]
    pub fn parse<F: FastFloat + From<f32> + PartialEq>(self, cell: &[u8]) -> Result<F, String> {
        if let [digit @ b'0'..=b'9'] = cell {
            return Ok(f32::from(digit - b'0').into());
        }
        let plain = matches!(self, Self::Certain(Decimal::Point) | Self::Unseen) || !cell.contains(&b'.');
        match fast_float2::parse(cell) {
            Ok(value) if plain => Ok(value),
            _ => self.parse_slowly(read_cell(cell)?),
        }
    }

    fn parse_slowly<F: FastFloat + From<f32> + PartialEq>(self, text: &str) -> Result<F, String> {
        if is_missing(text) {
            return Ok(f32::NAN.into());
        }
        if let Some(truth) = ["false", "true"].iter().position(|word| text.eq_ignore_ascii_case(word)) {
            return Ok((truth as f32).into());
        }
        match (self, spelt::<F>(text, Decimal::Point), spelt(text, Decimal::Comma)) {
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

/// Reads `text` with the given decimal mark. Other marks must part the digits in threes.
fn spelt<F: FastFloat>(text: &str, decimal: Decimal) -> Option<F> {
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
