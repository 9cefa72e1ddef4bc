//! The font that PDF figures embed. It is wider than the common ones, so text that fits in it also fits in an SVG viewer's.

use std::sync::LazyLock;

use ttf_parser::{Face, GlyphId};

pub fn file() -> &'static [u8] {
    dejavu::sans::regular()
}

pub static FACE: LazyLock<Face> = LazyLock::new(|| Face::parse(file(), 0).expect("the built-in font is sound"));

/// `None` if the font lacks `letter`, or if its script runs from right to left or joins its letters.
pub fn glyph(letter: char) -> Option<GlyphId> {
    FACE.glyph_index(letter).filter(|_| !matches!(letter, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{feff}'))
}

/// A length in the font's units, as a share of the lettering's size.
pub fn ems(units: impl Into<f64>) -> f64 {
    units.into() / f64::from(FACE.units_per_em())
}

pub fn advance(glyph: GlyphId) -> f64 {
    ems(FACE.glyph_hor_advance(glyph).unwrap_or(0))
}

/// The width of `text` in lettering of `size`. A letter without a glyph counts as square.
pub fn width(text: &str, size: f64) -> f64 {
    size * text.chars().map(|letter| glyph(letter).map_or(1.0, advance)).sum::<f64>()
}
