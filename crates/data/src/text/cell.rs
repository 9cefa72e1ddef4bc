//! Text cells: safe in a spreadsheet, and the same when read back.

use std::borrow::Cow;

/// Whether `text`, after any apostrophes, starts as a formula may.
fn is_risky(text: &str) -> bool {
    text.trim_start_matches('\'')
        .starts_with(|first: char| matches!(first, '=' | '+' | '-' | '@') || first.is_whitespace())
}

/// Puts an apostrophe before text that a spreadsheet could run as a formula. [`unescape_cell`] undoes it exactly.
///
/// ```
/// use kinless_data::{escape_cell, unescape_cell};
/// assert_eq!(escape_cell("=1+1"), "'=1+1");
/// assert_eq!(unescape_cell(&escape_cell("'=1+1")), "'=1+1");
/// ```
pub fn escape_cell(text: &str) -> Cow<'_, str> {
    if is_risky(text) { format!("'{text}").into() } else { text.into() }
}

/// The text that [`escape_cell`] was given.
pub fn unescape_cell(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| is_risky(text)).unwrap_or(cell)
}

/// Appends `text` as an escaped cell, in quotes if it holds anything that could be taken for a separator.
pub fn push_cell(line: &mut Vec<u8>, text: &str) {
    let cell = escape_cell(text);
    if cell.bytes().any(|byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r')) {
        line.push(b'"');
        line.extend_from_slice(cell.replace('"', "\"\"").as_bytes());
        line.push(b'"');
    } else {
        line.extend_from_slice(cell.as_bytes());
    }
}

/// The text of a cell, without padding or escape.
pub fn read_cell(cell: &[u8]) -> Result<&str, String> {
    let text = str::from_utf8(cell)
        .map_err(|_| format!("{} is not UTF-8 text; save the file as UTF-8", quote(&String::from_utf8_lossy(cell))))?;
    Ok(unescape_cell(text.trim()))
}

/// Whether `text` is how some tool spells "no value".
pub fn is_missing(text: &str) -> bool {
    ["", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n", "?"]
        .iter()
        .any(|mark| text.eq_ignore_ascii_case(mark))
}

/// A label as it was meant: pandas writes the class 3 as 3.0 when its column has a gap.
pub fn class_name(label: &str) -> &str {
    label.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(label)
}

/// A user's text for a message: short, on one line and in backquotes.
pub fn quote(text: &str) -> String {
    let mut shown: String = text.chars().take(70).map(|it| if it.is_control() { '\u{fffd}' } else { it }).collect();
    if text.chars().nth(70).is_some() {
        shown.push('…');
    }
    format!("`{shown}`")
}
