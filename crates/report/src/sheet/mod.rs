//! A figure for a paper, as shapes at fixed places. Lengths are in pixels, from the top left corner.

pub mod font;
mod pdf;
pub mod svg;

use crate::caption::Caption;
use crate::style::{Colour, Pen, Point, Symbol};
use crate::text;

/// Points of print to a pixel. Lettering of 12 pixels prints at 8 points.
const POINTS: f64 = 2.0 / 3.0;
/// The width of one column of a two-column paper: 240 points.
pub const COLUMN: f64 = 360.0;
/// The width of both: 504 points.
pub const PAGE: f64 = 756.0;
/// The middle of a digit lies this share of the lettering's size above the baseline.
const MIDDLE: f64 = 0.36;

/// What can be exported as SVG and PDF.
pub trait Figure {
    fn draw(&self, medium: Medium) -> Sheet;
}

/// The format that a sheet is drawn for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Medium {
    Svg,
    Pdf,
}

impl Medium {
    /// A user's text, shortened to `width`. In PDF, a letter that the font cannot show is spelled as its code point.
    pub fn fit(self, text: &str, size: f64, width: f64) -> String {
        let spell = |letter: char| match (self, font::glyph(letter)) {
            (Self::Pdf, None) => text::code_point(letter),
            _ => letter.into(),
        };
        let mut versions =
            (0..=120).rev().map(|letters| text::shorten(text, letters).chars().map(spell).collect::<String>());
        versions.find(|text| font::width(text, size) <= width + 0.01).unwrap_or_default()
    }
}

/// Which part of a text stands at its place.
#[derive(Debug, Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

#[derive(Debug, Clone, Copy)]
pub struct Lettering {
    size: f64,
    colour: Colour,
    anchor: Anchor,
    upright: bool,
}

impl Lettering {
    pub fn new(size: f64, colour: Colour, anchor: Anchor) -> Self {
        Self { size, colour, anchor, upright: false }
    }

    /// Turned to read from bottom to top.
    pub fn upright(self) -> Self {
        Self { upright: true, ..self }
    }
}

enum Shape {
    Line {
        points: Vec<Point>,
        pen: Pen,
    },
    Area {
        points: Vec<Point>,
        colour: Colour,
        opacity: f64,
    },
    /// `at` lies on the baseline.
    Text {
        at: Point,
        text: String,
        lettering: Lettering,
    },
    Picture {
        corner: Point,
        side: f64,
        image: image::GrayImage,
    },
}

pub struct Sheet {
    pub medium: Medium,
    pub caption: Caption,
    pub size: Point,
    shapes: Vec<Shape>,
}

impl Sheet {
    /// A sheet whose height is still to be set.
    pub fn new(medium: Medium, caption: Caption, width: f64) -> Self {
        Self { medium, caption, size: (width, 0.0), shapes: Vec::new() }
    }

    pub fn line(&mut self, points: Vec<Point>, pen: Pen) {
        if !points.is_empty() {
            self.shapes.push(Shape::Line { points, pen });
        }
    }

    pub fn area(&mut self, points: Vec<Point>, colour: Colour, opacity: f64) {
        if !points.is_empty() {
            self.shapes.push(Shape::Area { points, colour, opacity });
        }
    }

    pub fn rectangle(&mut self, (x, y): Point, (width, height): Point, colour: Colour, opacity: f64) {
        self.area(vec![(x, y), (x + width, y), (x + width, y + height), (x, y + height)], colour, opacity);
    }

    pub fn symbol(&mut self, at: Point, symbol: Symbol, colour: Colour, opacity: f64) {
        self.area(symbol.outline().into_iter().map(|(x, y)| (at.0 + x, at.1 + y)).collect(), colour, opacity);
    }

    /// Writes `text` with the middle of its height at `(x, y)`.
    pub fn text(&mut self, (x, y): Point, text: impl Into<String>, lettering: Lettering) {
        let (text, drop) = (text.into(), MIDDLE * lettering.size);
        if !text.is_empty() {
            let at = if lettering.upright { (x + drop, y) } else { (x, y + drop) };
            self.shapes.push(Shape::Text { at, text, lettering });
        }
    }

    pub fn picture(&mut self, corner: Point, side: f64, image: image::GrayImage) {
        self.shapes.push(Shape::Picture { corner, side, image });
    }

    /// The content of its file.
    pub fn bytes(&self) -> kinless_core::Result<Vec<u8>> {
        match self.medium {
            Medium::Svg => Ok(svg::write(self).into_bytes()),
            Medium::Pdf => pdf::write(self),
        }
    }
}
