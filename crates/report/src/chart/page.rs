//! A chart on the page. Only its lines and areas stretch with the window, so lettering and symbols keep their size.

use std::fmt::Write;

use maud::{Html, Output, ToHtml, html};

use super::{Chart, Key, Mark, TYPE};
use crate::sheet::svg::polyline;
use crate::style::{Pen, Point, RULE, Symbol};
use crate::text;

/// The side of the square that is stretched over the plot.
const UNITS: f64 = 2000.0;
/// A plot's width on a phone, in pixels. What has room there has room anywhere.
const NARROWEST: f64 = 280.0;

/// The symbols that charts refer to. The page holds them once.
pub fn symbols() -> Html {
    html! { svg.symbols aria-hidden="true" { defs {
        @for symbol in Symbol::ALL { path id={ "symbol" (symbol as u8) } d=(polyline(&symbol.outline())) {} }
    } } }
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn stroke(path: &str, pen: Pen) -> Html {
    html! { path d=(path) fill="none" stroke=(pen.colour) stroke-width=(pen.width) stroke-dasharray=[pen.dash_array()] {} }
}

impl ToHtml for Key {
    fn append_html_to(&self, output: &mut Output) {
        let width = if self.pen.is_some() { 28 } else { 12 };
        output.push(html! { span {
            @if self.pen.is_some() || self.symbol.is_some() { svg width=(width) height="12" {
                @if let Some(pen) = self.pen { (stroke("M0 6H28", pen)) }
                @if let Some((symbol, colour)) = self.symbol {
                    use href={ "#symbol" (symbol as u8) } x="50%" y="6" fill=(colour) {}
                }
            } }
            (self.name)
        } });
    }
}

impl Chart {
    /// Whole steps from point to point, which compress well.
    fn path(&self, points: &[Point]) -> String {
        let mut places: Vec<_> = points.iter().map(|&at| self.place(at, (UNITS, UNITS))).collect();
        places.iter_mut().for_each(|at| *at = (at.0.round(), at.1.round()));
        places.dedup();
        let (mut path, mut last) = (String::from("m"), (0.0, 0.0));
        for at in places {
            write!(path, "{} {} ", at.0 - last.0, at.1 - last.1).expect("a string takes any text");
            last = at;
        }
        path
    }

    /// The cursor's distances from the left and the top at each stop, in percent of the plot.
    fn cursor_places(&self) -> serde_json::Value {
        let round = |share: f64| (1e3 * share).round() / 10.0;
        let place = |(x, y): (f64, Option<f64>)| (round(self.x.share(x)), y.map(|y| round(1.0 - self.y.share(y))));
        serde_json::json!(self.cursor.iter().map(|at| at.map(place)).collect::<Vec<_>>())
    }
}

impl ToHtml for Chart {
    fn append_html_to(&self, output: &mut Output) {
        let (caption, size) = (self.caption.text(""), (1.0, self.height));
        output.push(html! { figure.chart.bare[self.y.ticks.is_empty()] {
            div.legend { @for key in &self.legend { (key) } }
            div.plot role="img" aria-label=(self.caption.title("")) style={ "height:" (self.height) "px" } {
                span.y-title { (self.y.title) }
                svg.stretched viewBox={ "0 0 " (UNITS) " " (UNITS) } preserveAspectRatio="none" {
                    @for line in self.grid() { (stroke(&self.path(&line), Pen::solid(RULE, 1.0))) }
                    @for mark in &self.marks { @match mark {
                        Mark::Line { points, pen } => { (stroke(&self.path(points), *pen)) }
                        Mark::Area { points, colour, opacity } => {
                            path d=(self.path(points)) fill=(colour) fill-opacity=(opacity) {}
                        }
                        Mark::Points { .. } => {}
                    } }
                }
                svg font-size=(TYPE) {
                    @for (value, label) in self.x.spaced_ticks(TYPE, NARROWEST) {
                        text x=(percent(self.x.share(*value))) y=(self.height + 12.0) text-anchor="middle" { (label) }
                    }
                    @for (value, label) in &self.y.ticks {
                        text x="-6" y=(percent(1.0 - self.y.share(*value))) text-anchor="end" { (label) }
                    }
                    @for mark in &self.marks {
                        @if let Mark::Points { points, symbol, colour, opacity, name } = mark {
                            @if !points.is_empty() { g fill=(colour) fill-opacity=(opacity) {
                                title { (name) }
                                @for (x, y) in points.iter().map(|&at| self.place(at, size)) {
                                    use href={ "#symbol" (*symbol as u8) } x=(percent(x)) y=(format!("{y:.1}")) {}
                                }
                            } }
                        }
                    }
                    @let width = NARROWEST + 60.0;
                    @for ((x, y), name, colour) in self.placed_labels((width, self.height), |name| text::shorten(name, 18)) {
                        text.label x=(percent(x / width)) y=(y.round()) style={ "fill:" (colour) } { (name) }
                    }
                }
                @if !self.cursor.is_empty() { i.cursor hidden data-places=(self.cursor_places()) {} }
            }
            div.x-title { (self.x.title) }
            figcaption { (caption) }
        } });
    }
}
