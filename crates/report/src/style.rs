//! Colours, dashes and symbols.

use std::f64::consts::TAU;
use std::fmt;

/// A place: in the units of a chart's axes, or in pixels.
pub type Point = (f64, f64);

/// Red, green and blue. It is displayed as CSS.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour(pub [u8; 3]);

impl Colour {
    /// Mixed with white, down to white itself at a `strength` of 0.
    pub fn tint(self, strength: f64) -> Self {
        Self(self.0.map(|part| (255.0 - strength * f64::from(255 - part)).round() as u8))
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.0;
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

// Okabe and Ito's colours, which stay apart under every common colour blindness.
pub const BLUE: Colour = Colour([0, 114, 178]);
pub const VERMILION: Colour = Colour([213, 94, 0]);
pub const GREEN: Colour = Colour([0, 158, 115]);
pub const PURPLE: Colour = Colour([204, 121, 167]);
pub const SKY: Colour = Colour([86, 180, 233]);
pub const ORANGE: Colour = Colour([230, 159, 0]);
pub const INK: Colour = Colour([32, 37, 44]);
pub const GREY: Colour = Colour([98, 107, 118]);
pub const RULE: Colour = Colour([228, 231, 235]);
pub const WHITE: Colour = Colour([255; 3]);

/// Seven colours, six dashes and five symbols: any two of the three tell 30 lines apart.
const COLOURS: [Colour; 7] = [BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK];
pub const DASHES: [&[f64]; 6] = [&[], &[6.0, 3.0], &[1.5, 2.0], &[8.0, 2.5, 1.5, 2.5], &[12.0, 3.0], &[3.0, 4.5]];

/// How a line is drawn. Lengths are in pixels.
#[derive(Debug, Clone, Copy)]
pub struct Pen {
    pub colour: Colour,
    pub width: f64,
    /// Alternate lengths of ink and gap.
    pub dashes: &'static [f64],
}

impl Pen {
    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashes: &[] }
    }

    /// For one of several lines in a chart.
    pub fn nth(index: usize) -> Self {
        Self { colour: COLOURS[index % COLOURS.len()], width: 1.7, dashes: DASHES[index % DASHES.len()] }
    }

    /// As SVG's `stroke-dasharray`.
    pub fn dash_array(self) -> Option<String> {
        (!self.dashes.is_empty()).then(|| self.dashes.iter().map(f64::to_string).collect::<Vec<_>>().join(" "))
    }
}

/// How a point is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    Dot,
    Triangle,
    Square,
    Diamond,
    Cross,
    Plus,
    LargeDot,
    LargeRing,
}

impl Symbol {
    pub const ALL: [Self; 8] = [
        Self::Dot,
        Self::Triangle,
        Self::Square,
        Self::Diamond,
        Self::Cross,
        Self::Plus,
        Self::LargeDot,
        Self::LargeRing,
    ];

    /// For one of several lines in a chart.
    pub fn nth(index: usize) -> Self {
        Self::ALL[index % 5]
    }

    /// A polygon around (0, 0), in pixels, to be filled by the non-zero rule.
    pub fn outline(self) -> Vec<Point> {
        let turn = |(x, y): Point, turns: f64| {
            let (sin, cos) = (TAU * turns).sin_cos();
            (x * cos - y * sin, x * sin + y * cos)
        };
        let regular = |corners: u8, radius: f64, start: f64| -> Vec<Point> {
            (0..=corners).map(|corner| turn((0.0, -radius), start + f64::from(corner) / f64::from(corners))).collect()
        };
        let cross = |start: f64| {
            let arm = [(-0.7, -3.6), (0.7, -3.6), (0.7, -0.7)];
            (0..4).flat_map(|quarter| arm.map(|at| turn(at, start + f64::from(quarter) / 4.0))).collect()
        };
        match self {
            Self::Dot => regular(12, 2.7, 0.0),
            Self::Triangle => regular(3, 3.8, 0.0),
            Self::Square => regular(4, 3.4, 0.125),
            Self::Diamond => regular(4, 3.6, 0.0),
            Self::Cross => cross(0.125),
            Self::Plus => cross(0.0),
            Self::LargeDot => regular(24, 4.2, 0.0),
            Self::LargeRing => {
                regular(24, 5.6, 0.0).into_iter().chain(regular(24, 4.0, 0.0).into_iter().rev()).collect()
            }
        }
    }
}
