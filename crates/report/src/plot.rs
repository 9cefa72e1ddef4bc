//! A figure as axes and marks, and its drawing by plotters.

use std::error::Error;
use std::ops::Range;

use plotters::coord::ranged1d::{DefaultFormatting, KeyPointHint};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use unicode_width::UnicodeWidthStr;

use crate::text;

/// A place in the units of a figure's axes.
pub type Point = (f64, f64);

// Okabe and Ito's colours, which stay apart under every common colour blindness.
pub const BLUE: RGBColor = RGBColor(0, 114, 178);
pub const VERMILION: RGBColor = RGBColor(213, 94, 0);
pub const GREEN: RGBColor = RGBColor(0, 158, 115);
pub const PURPLE: RGBColor = RGBColor(204, 121, 167);
pub const SKY: RGBColor = RGBColor(86, 180, 233);
pub const ORANGE: RGBColor = RGBColor(230, 159, 0);
pub const INK: RGBColor = RGBColor(32, 37, 44);
pub const GREY: RGBColor = RGBColor(98, 107, 118);
pub const RULE: RGBColor = RGBColor(232, 235, 238);
/// For several lines in one figure.
pub const SERIES: [RGBColor; 7] = [BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, INK];

/// Plotters draws on whole units, so each pixel is this many of them.
const FINE: f64 = 10.0;
/// The size of lettering, in pixels.
pub const TYPE: f64 = 12.0;

fn fine(pixels: f64) -> i32 {
    (pixels * FINE).round() as i32
}

/// About how many pixels `text` takes. The viewer picks the font, so nothing can measure it.
pub fn text_width(text: &str, size: f64) -> f64 {
    0.56 * size * text.width() as f64
}

/// Lettering of `size` pixels. Plotters divides a font's size by 1.24.
pub fn lettering(size: f64, colour: RGBColor, anchor: HPos) -> TextStyle<'static> {
    ("Helvetica, Arial, sans-serif", size * FINE * 1.24).into_font().color(&colour).pos(Pos::new(anchor, VPos::Center))
}

/// A range with its title and labelled ticks.
#[derive(Debug, Clone)]
pub struct Axis {
    pub title: String,
    pub range: Range<f64>,
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// An axis without ticks.
    pub fn bare(title: &str, range: Range<f64>) -> Self {
        Self { title: title.into(), range, ticks: Vec::new() }
    }

    /// An axis with ticks at round numbers.
    pub fn new(title: &str, range: Range<f64>) -> Self {
        let values = RangedCoordf64::from(range.clone()).key_points(7);
        let step = values.get(1).map_or(1.0, |second| second - values[0]);
        let decimals = (-1e-6 - step.log10()).ceil().max(0.0) as usize;
        let label = |value: f64| match value.abs() {
            size if size < step / 2.0 => "0".into(),
            size if size >= 1e6 || decimals > 5 => text::significant(value, 2),
            _ => format!("{value:.decimals$}").replace('-', "−"),
        };
        Self { ticks: values.iter().map(|&value| (value, label(value))).collect(), ..Self::bare(title, range) }
    }

    /// An axis that holds the finite `values` with a little room.
    pub fn around(title: &str, values: impl Iterator<Item = f64>) -> Self {
        let ends = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let room = if high > low { 0.05 * (high - low) } else { 0.05 * low.abs().max(1.0) };
        Self::new(title, low - room..high + room)
    }
}

impl Ranged for Axis {
    type ValueType = f64;
    type FormatOption = DefaultFormatting;

    fn map(&self, value: &f64, limit: (i32, i32)) -> i32 {
        RangedCoordf64::from(self.range()).map(value, limit)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        self.ticks.iter().map(|tick| tick.0).filter(|_| !hint.weight().allow_light_points()).collect()
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

/// How a point, or an item of the legend, is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Symbol {
    Dot,
    Ring,
    Cross,
    Stroke,
}

/// Something drawn. Widths, radii and offsets are in pixels.
#[derive(Clone)]
pub enum Mark {
    Line { points: Vec<Point>, colour: RGBColor, width: f64 },
    Rectangle { corners: [Point; 2], colour: RGBAColor },
    Point { at: Point, symbol: Symbol, colour: RGBAColor, radius: f64 },
    Text { at: Point, offset: Point, text: String, style: TextStyle<'static> },
}

/// A chart with one pair of axes.
pub struct Figure {
    /// Width and height in pixels, without the legend.
    pub size: Point,
    /// Pixels for the labels left of and below the plot.
    pub gutters: Point,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    pub legend: Vec<(String, Symbol, RGBColor)>,
    /// Where the page's cursor stands at each stop of the slider. An infinite `y` makes it an upright line.
    pub cursor: Vec<Option<Point>>,
}

/// A drawn figure.
pub struct Drawing {
    pub svg: String,
    /// The cursor's left, top and height at each stop, in percent of the drawing.
    pub cursor: Vec<Option<[f64; 3]>>,
}

impl Figure {
    pub fn new(size: Point, x: Axis, y: Axis) -> Self {
        Self { size, gutters: (56.0, 44.0), x, y, marks: Vec::new(), legend: Vec::new(), cursor: Vec::new() }
    }

    /// Adds a line and its place in the legend.
    pub fn line(&mut self, name: &str, points: Vec<Point>, colour: RGBColor, width: f64) {
        if !points.is_empty() {
            self.legend.push((text::shorten(name, 48), Symbol::Stroke, colour));
            self.marks.push(Mark::Line { points, colour, width });
        }
    }

    pub fn draw(&self) -> kinless_core::Result<Drawing> {
        self.paint().map_err(|cause| kinless_core::Error::failed(format!("cannot draw a figure: {cause}")))
    }

    /// Where each item of the legend starts. They run above the plot, in as many rows as they need.
    fn legend_places(&self) -> Vec<Point> {
        let (mut x, mut y) = (self.gutters.0, 10.0);
        let place = |(name, ..): &(String, Symbol, RGBColor)| {
            let width = 22.0 + text_width(name, TYPE);
            if x > self.gutters.0 && x + width > self.size.0 {
                (x, y) = (self.gutters.0, y + 17.0);
            }
            x += width + 10.0;
            (x - width - 10.0, y)
        };
        self.legend.iter().map(place).collect()
    }

    fn paint(&self) -> Result<Drawing, Box<dyn Error>> {
        let places = self.legend_places();
        let top = places.last().map_or(0.0, |last| last.1 + 8.0);
        let (width, height) = (self.size.0.round(), (self.size.1 + top).round());
        let units = (fine(width) as u32, fine(height) as u32);
        let mut svg = String::new();
        let cursor = {
            let root = SVGBackend::with_string(&mut svg, units).into_drawing_area();
            root.fill(&WHITE)?;
            let mut chart = ChartBuilder::on(&root)
                .margin_top(fine(top + 10.0))
                .margin_right(fine(18.0))
                .margin_bottom(fine(2.0))
                .y_label_area_size(fine(self.gutters.0))
                .x_label_area_size(fine(self.gutters.1))
                .build_cartesian_2d(self.x.clone(), self.y.clone())?;
            let label = |axis: &Axis, value: f64| {
                axis.ticks.iter().find(|tick| tick.0 == value).map(|tick| tick.1.clone()).unwrap_or_default()
            };
            chart
                .configure_mesh()
                .bold_line_style(RULE.stroke_width(FINE as u32))
                .axis_style(TRANSPARENT)
                .set_all_tick_mark_size(fine(3.5))
                .label_style(lettering(TYPE - 1.0, GREY, HPos::Center))
                .axis_desc_style(lettering(TYPE, INK, HPos::Center))
                .x_desc(&self.x.title)
                .y_desc(&self.y.title)
                .x_label_formatter(&|value| label(&self.x, *value))
                .y_label_formatter(&|value| label(&self.y, *value))
                .draw()?;

            let within = |value: f64, axis: &Axis| value.clamp(axis.range.start, axis.range.end);
            let place = |at: &Point| chart.backend_coord(&(within(at.0, &self.x), within(at.1, &self.y)));
            for mark in &self.marks {
                paint_mark(&root, mark, place)?;
            }
            for ((name, symbol, colour), &at) in self.legend.iter().zip(&places) {
                let key = Mark::Point { at: (at.0 + 8.0, at.1), symbol: *symbol, colour: colour.mix(1.0), radius: 4.0 };
                let name =
                    Mark::Text { at, offset: (20.0, 0.0), text: name.clone(), style: lettering(TYPE, INK, HPos::Left) };
                [key, name].iter().try_for_each(|mark| paint_mark(&root, mark, |at| (fine(at.0), fine(at.1))))?;
            }
            root.present()?;

            let share = |part: i32, whole: u32| (1e4 * f64::from(part) / f64::from(whole)).round() / 100.0;
            let stand = |at: Point| {
                let ((left, top), (_, bottom)) =
                    (place(&at), place(&(at.0, if at.1.is_finite() { at.1 } else { -at.1 })));
                [share(left, units.0), share(top, units.1), share(bottom - top, units.1)]
            };
            self.cursor.iter().map(|at| at.map(stand)).collect()
        };
        let natural = format!(r#"width="{width}" height="{height}" stroke-linejoin="round""#);
        Ok(Drawing { svg: svg.replacen(&format!(r#"width="{}" height="{}""#, units.0, units.1), &natural, 1), cursor })
    }
}

fn paint_mark(
    root: &DrawingArea<SVGBackend, plotters::coord::Shift>,
    mark: &Mark,
    place: impl Fn(&Point) -> (i32, i32),
) -> Result<(), Box<dyn Error>> {
    match mark {
        Mark::Line { points, colour, width } => {
            let mut points: Vec<_> = points.iter().map(place).collect();
            points.dedup();
            root.draw(&PathElement::new(points, colour.stroke_width(fine(*width) as u32)))
        }
        Mark::Rectangle { corners, colour } => {
            root.draw(&Rectangle::new([place(&corners[0]), place(&corners[1])], colour.filled()))
        }
        Mark::Point { at, symbol, colour, radius } => {
            let ((x, y), radius) = (place(at), fine(*radius));
            let outline = colour.stroke_width(radius as u32 * 2 / 5);
            match symbol {
                Symbol::Dot => root.draw(&Circle::new((x, y), radius, colour.filled())),
                Symbol::Ring => root.draw(&Circle::new((x, y), radius, outline)),
                Symbol::Cross => root.draw(&Cross::new((x, y), radius, outline)),
                Symbol::Stroke => root.draw(&Rectangle::new(
                    [(x - 2 * radius, y - radius / 3), (x + 2 * radius, y + radius / 3)],
                    colour.filled(),
                )),
            }
        }
        Mark::Text { at, offset, text, style } => {
            let (x, y) = place(at);
            root.draw_text(text, style, (x + fine(offset.0), y + fine(offset.1)))
        }
    }?;
    Ok(())
}
