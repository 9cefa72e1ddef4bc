//! A chart on a sheet as wide as a paper's column.

use super::{Chart, Mark, TYPE};
use crate::sheet::{Anchor, COLUMN, Figure, Lettering, Medium, Sheet, font};
use crate::style::{GREY, INK, Pen, Point, RULE, WHITE};

/// A plot is this much lower in a paper than on the page.
const FLATTER: f64 = 0.8;
/// The height of a line of lettering.
const LINE: f64 = 15.0;

impl Chart {
    /// Runs the legend along the top, in as many rows as it needs, and returns their height.
    fn legend(&self, sheet: &mut Sheet) -> f64 {
        let (mut x, mut y) = (0.0, LINE / 2.0);
        for key in &self.legend {
            let sample = match (key.pen, key.symbol) {
                (Some(_), _) => 30.0,
                (None, Some(_)) => 15.0,
                (None, None) => 0.0,
            };
            let name = sheet.medium.fit(&key.name, TYPE, COLUMN - sample - 2.0);
            let width = sample + font::width(&name, TYPE);
            if x > 0.0 && x + width > COLUMN {
                (x, y) = (0.0, y + LINE);
            }
            if let Some(pen) = key.pen {
                sheet.line(vec![(x, y), (x + 26.0, y)], pen);
            }
            if let Some((symbol, colour)) = key.symbol {
                sheet.symbol((x + sample / 2.0 - 1.5, y), symbol, colour, 1.0);
            }
            sheet.text(
                (x + sample, y),
                name,
                Lettering::new(TYPE, if sample > 0.0 { INK } else { GREY }, Anchor::Start),
            );
            x += width + 12.0;
        }
        if self.legend.is_empty() { 0.0 } else { y + LINE / 2.0 }
    }
}

impl Figure for Chart {
    fn draw(&self, medium: Medium) -> Sheet {
        let mut sheet = Sheet::new(medium, self.caption.clone(), COLUMN);
        let top = self.legend(&mut sheet) + 8.0;
        let names: Vec<String> = self.y.ticks.iter().map(|tick| medium.fit(&tick.1, TYPE, 0.55 * COLUMN)).collect();
        let title = |title: &str| if title.is_empty() { 0.0 } else { LINE + 2.0 };
        let left = title(&self.y.title) + names.iter().map(|name| font::width(name, TYPE) + 6.0).fold(1.0, f64::max);
        let right = self.x.ticks.last().map_or(1.0, |tick| font::width(&tick.1, TYPE) / 2.0 + 1.0);
        let size = (COLUMN - left - right, FLATTER * self.height);
        let bottom = top + size.1;
        sheet.size.1 = bottom + title(&self.x.title) + if self.x.ticks.is_empty() { 2.0 } else { LINE + 4.0 };

        let shift = |(x, y): Point| (left + x, top + y);
        let place = |points: &[Point]| points.iter().map(|&at| shift(self.place(at, size))).collect::<Vec<_>>();
        self.grid().for_each(|line| sheet.line(place(&line), Pen::solid(RULE, 0.8)));
        let frame = [(0.0, 0.0), (size.0, 0.0), size, (0.0, size.1), (0.0, 0.0)];
        sheet.line(frame.map(shift).into(), Pen::solid(GREY.tint(0.6), 0.7));
        for mark in &self.marks {
            match mark {
                Mark::Line { points, pen } => sheet.line(place(points), *pen),
                Mark::Area { points, colour, opacity } => sheet.area(place(points), *colour, *opacity),
                Mark::Points { points, symbol, colour, opacity, .. } => {
                    place(points).into_iter().for_each(|at| sheet.symbol(at, *symbol, *colour, *opacity));
                }
            }
        }
        for (at, name, colour) in self.placed_labels(size, |name| medium.fit(name, TYPE, 110.0)) {
            let ((x, y), width) = (shift(at), font::width(&name, TYPE) + 3.0);
            sheet.rectangle((x - width / 2.0, y - 6.5), (width, 13.0), WHITE, 0.75);
            sheet.text((x, y), name, Lettering::new(TYPE, colour, Anchor::Middle));
        }

        let centred = Lettering::new(TYPE, INK, Anchor::Middle);
        for (value, label) in self.x.spaced_ticks(TYPE, size.0) {
            sheet.text((left + size.0 * self.x.share(*value), bottom + 10.0), medium.fit(label, TYPE, size.0), centred);
        }
        for (tick, name) in self.y.ticks.iter().zip(names) {
            let at = (left - 5.0, bottom - size.1 * self.y.share(tick.0));
            sheet.text(at, name, Lettering::new(TYPE, INK, Anchor::End));
        }
        let across = medium.fit(&self.x.title, TYPE, COLUMN);
        let centre = (left + size.0 / 2.0).min(COLUMN - font::width(&across, TYPE) / 2.0);
        sheet.text((centre, sheet.size.1 - LINE / 2.0 - 1.0), across, centred);
        sheet.text((LINE / 2.0 - 1.0, top + size.1 / 2.0), self.y.title.clone(), centred.upright());
        sheet
    }
}
