//! A chart as axes and marks. It is drawn to stretch with the page, or on a sheet of fixed size for a paper.

mod axis;
mod page;
mod paper;

pub use axis::Axis;
pub use page::symbols;

use crate::caption::Caption;
use crate::sheet::font;
use crate::style::{Colour, DASHES, Pen, Point, Symbol};

/// The size of a chart's ticks and labels, in pixels.
const TYPE: f64 = 11.0;

/// Something drawn, at places in the units of the axes.
#[derive(Clone)]
pub enum Mark {
    Line {
        points: Vec<Point>,
        pen: Pen,
    },
    Area {
        points: Vec<Point>,
        colour: Colour,
        opacity: f64,
    },
    /// The page shows `name` under the pointer.
    Points {
        points: Vec<Point>,
        symbol: Symbol,
        colour: Colour,
        opacity: f64,
        name: String,
    },
}

/// An item of a legend. With neither pen nor symbol it is a remark.
#[derive(Default)]
pub struct Key {
    pub name: String,
    pub pen: Option<Pen>,
    pub symbol: Option<(Symbol, Colour)>,
}

/// A name that stands just above a point, unless it would cover an earlier one.
pub struct Label {
    pub at: Point,
    pub text: String,
    pub colour: Colour,
}

/// A chart with one pair of axes.
pub struct Chart {
    pub caption: Caption,
    /// Of the plot on the page, in pixels.
    pub height: f64,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    pub labels: Vec<Label>,
    pub legend: Vec<Key>,
    /// Where the page's cursor stands at each stop of the slider. Without a height it is an upright line.
    pub cursor: Vec<Option<(f64, Option<f64>)>>,
}

impl Chart {
    pub fn new(caption: Caption, x: Axis, y: Axis) -> Self {
        Self { caption, height: 260.0, x, y, marks: vec![], labels: vec![], legend: vec![], cursor: vec![] }
    }

    /// Adds a line and its key.
    pub fn line(&mut self, name: &str, points: Vec<Point>, pen: Pen) {
        self.series(name, points, pen, Vec::new(), Symbol::Dot);
    }

    /// Adds the line numbered `index`, through a few measured points, with a symbol on each.
    pub fn dotted_line(&mut self, name: &str, points: Vec<Point>, index: usize) {
        let marked = points.iter().copied().step_by(points.len().div_ceil(24).max(1)).collect();
        self.series(name, points, Pen::nth(index), marked, Symbol::nth(index));
    }

    /// Adds the smooth line numbered `index`. Once the dashes are used up, it gets a few symbols.
    pub fn curve(&mut self, name: &str, points: Vec<Point>, index: usize, width: f64) {
        let every = (points.len() / 6).max(1);
        let marked =
            points.iter().copied().skip(index % every).step_by(every).filter(|_| index >= DASHES.len()).collect();
        self.series(name, points, Pen { width, ..Pen::nth(index) }, marked, Symbol::nth(index));
    }

    fn series(&mut self, name: &str, points: Vec<Point>, pen: Pen, marked: Vec<Point>, symbol: Symbol) {
        if !points.is_empty() {
            let key = (!marked.is_empty()).then_some((symbol, pen.colour));
            self.legend.push(Key { name: name.into(), pen: Some(pen), symbol: key });
            self.marks.push(Mark::Line { points, pen });
            self.marks.push(Mark::Points {
                points: marked,
                symbol,
                colour: pen.colour,
                opacity: 1.0,
                name: name.into(),
            });
        }
    }

    /// Adds points and their key.
    pub fn points(&mut self, name: &str, points: Vec<Point>, symbol: Symbol, colour: Colour) {
        self.legend.push(Key { name: name.into(), pen: None, symbol: Some((symbol, colour)) });
        self.marks.push(Mark::Points { points, symbol, colour, opacity: 1.0, name: name.into() });
    }

    /// Says in the legend that there is more than is drawn, since a figure may be shown without its caption.
    pub fn left_out(&mut self, count: usize, one: &str, many: &str) {
        if count > 0 {
            let name = format!("Not drawn: {}", crate::text::counted(count, one, many));
            self.legend.push(Key { name, ..Key::default() });
        }
    }

    /// Where `at` lies in a plot of `size`, from its top left corner.
    fn place(&self, at: Point, size: Point) -> Point {
        (size.0 * self.x.share(at.0), size.1 * (1.0 - self.y.share(at.1)))
    }

    /// The lines of the grid, from end to end.
    fn grid(&self) -> impl Iterator<Item = Vec<Point>> {
        let (x, y) = (&self.x.range, &self.y.range);
        let upright = self.x.ticks.iter().map(|tick| vec![(tick.0, y.start), (tick.0, y.end)]);
        upright.chain(self.y.ticks.iter().map(|tick| vec![(x.start, tick.0), (x.end, tick.0)]))
    }

    /// The labels that have room in a plot of `size`, each with its centre and its text after `fit`.
    fn placed_labels(&self, size: Point, fit: impl Fn(&str) -> String) -> Vec<(Point, String, Colour)> {
        let mut placed: Vec<(Point, String, Colour)> = Vec::new();
        let half = |text: &str| font::width(text, TYPE) / 2.0 + 2.0;
        for label in &self.labels {
            let ((x, y), text) = (self.place(label.at, size), fit(&label.text));
            let at = (x.max(half(&text)).min(size.0 - half(&text)), (y - TYPE - 3.0).max(TYPE / 2.0));
            let clear = |(other, name, _): &(Point, String, Colour)| {
                (at.0 - other.0).abs() > half(&text) + half(name) || (at.1 - other.1).abs() > TYPE + 3.0
            };
            if placed.iter().all(clear) {
                placed.push((at, text, label.colour));
            }
        }
        placed
    }
}
