//! The confusion matrix of the known families: a table on the page, and a drawing for a paper.

use std::collections::BTreeMap;

use maud::{Output, ToHtml, html};

use crate::caption::Caption;
use crate::sheet::{Anchor, COLUMN, Figure, Lettering, Medium, PAGE, Sheet, font};
use crate::study::tally::Tallies;
use crate::style::{BLUE, Colour, INK, Pen, RULE, VERMILION, WHITE};
use crate::text;

/// The most families whose cells hold their numbers across a paper's page.
pub const CLOSE: usize = 25;
/// The most families whose names stay legible.
pub const WHOLE: usize = 120;
/// The shares that the key to the colours shows, in percent.
const SCALE: [f64; 5] = [1.0, 10.0, 25.0, 50.0, 100.0];
/// The smallest cell that holds a number in a paper, in pixels.
const NUMBERED: f64 = 22.0;

pub struct Matrix {
    names: Vec<String>,
    /// By true family and then by the one named, in percent of the row.
    shares: Vec<Vec<f64>>,
    caption: Caption,
}

/// A cell's colour and that of its number. The root lets a confusion of a few percent show beside a full diagonal.
fn colours(right: bool, share: f64) -> (Colour, Colour) {
    let strength = (share / 100.0).sqrt();
    (if right { BLUE } else { VERMILION }.tint(strength), if strength > 0.75 { WHITE } else { INK })
}

/// A share in at most three digits. An error never rounds away.
fn number(share: f64) -> String {
    match share {
        ..0.05 => "<0.1".into(),
        ..100.0 => format!("{:.1}", share.min(99.9)),
        _ => "100".into(),
    }
}

impl Matrix {
    /// Past `limit` families, those that take part in the fewest errors share the last row and column, whose common
    /// cell counts only what was named rightly. `None` without known samples.
    pub fn of(tallies: &Tallies, limit: usize) -> Option<Self> {
        let mut errors = BTreeMap::<&str, usize>::new();
        for (name, tally) in tallies {
            for (other, count) in &tally.taken_for {
                for family in [name, other] {
                    *errors.entry(family).or_default() += if name == other { 0 } else { *count };
                }
            }
        }
        let mut shown: Vec<&str> = errors.keys().copied().collect();
        shown.sort_by_key(|name| std::cmp::Reverse(errors[name]));
        shown.truncate(limit);
        shown.sort_unstable();
        let rest =
            (errors.len() > limit).then(|| format!("({})", text::counted(errors.len() - limit, "other", "others")));
        let caption = Caption::new("The confusion matrix")
            .note("Each row is a true family and each column the family named, in percent of the row.")
            .note("Known test samples before any rejection, pooled over draws.")
            .note_if(rest.is_some(), "The families with the fewest errors share the last row and column.");
        let names: Vec<String> = shown.iter().map(|name| name.to_string()).chain(rest).collect();

        let side = names.len();
        let index = |name: &str| shown.binary_search(&name).unwrap_or(side - 1);
        let (mut cells, mut totals) = (vec![vec![0; side]; side], vec![0; side]);
        for (name, tally) in tallies {
            totals[index(name)] += tally.samples;
            for (other, count) in
                tally.taken_for.iter().filter(|(other, _)| *other == name || index(other) != index(name))
            {
                cells[index(name)][index(other)] += count;
            }
        }
        let row = |(counts, total): (Vec<usize>, usize)| {
            counts.iter().map(|&it| 100.0 * it as f64 / total.max(1) as f64).collect()
        };
        (side > 0).then(|| Self { names, shares: cells.into_iter().zip(totals).map(row).collect(), caption })
    }
}

impl ToHtml for Matrix {
    fn append_html_to(&self, output: &mut Output) {
        let style = |right: bool, share: f64| {
            let (ground, ink) = colours(right, share);
            format!("background:{ground};color:{ink}")
        };
        output.push(html! { figure.table.matrix {
            div.legend { @for (name, right) in [("Right (%)", true), ("Wrong (%)", false)] {
                span.scale { (name) @for share in SCALE { i style=(style(right, share)) { (share) } } }
            } }
            div.scroll { table {
                thead { tr { td {} @for name in &self.names { th scope="col" { span { (text::shorten(name, 24)) } } } } }
                tbody { @for (row, (name, shares)) in self.names.iter().zip(&self.shares).enumerate() { tr {
                    th scope="row" { (text::shorten(name, 24)) }
                    @for (column, &share) in shares.iter().enumerate() {
                        @if share > 0.0 {
                            td style=(style(row == column, share)) title={ (name) ", named as " (self.names[column]) } { (number(share)) }
                        } @else { td {} }
                    }
                } } }
            } }
            figcaption { (self.caption.text("")) }
        } });
    }
}

impl Figure for Matrix {
    fn draw(&self, medium: Medium) -> Sheet {
        let side = self.names.len() as f64;
        let longest = |size: f64| {
            self.names.iter().map(|name| font::width(&medium.fit(name, size, 10.0 * size), size)).fold(0.0, f64::max)
        };
        let width = if longest(11.0) + 24.0 + NUMBERED * side <= COLUMN { COLUMN } else { PAGE };
        let size = (0.95 * (width - 100.0) / side).min(11.0);
        let gutter = longest(size) + 23.0;
        let cell = ((width - gutter - 1.0) / side).min(40.0);
        let (left, top, extent) = (gutter + (width - gutter - 1.0 - cell * side) / 2.0, 24.0, cell * side);
        let mut sheet = Sheet::new(medium, self.caption.clone(), width);
        sheet.size.1 = top + extent + gutter;

        let title = Lettering::new(11.0, INK, Anchor::Middle);
        for (name, right, start) in [("Right (%)", true, width / 2.0 - 119.0), ("Wrong (%)", false, width / 2.0 + 69.0)]
        {
            sheet.text((start - 4.0, 8.0), name, Lettering::new(10.0, INK, Anchor::End));
            for (share, x) in SCALE.into_iter().zip((0..).map(|step| start + 22.0 * f64::from(step))) {
                let (ground, ink) = colours(right, share);
                sheet.rectangle((x, 1.0), (22.0, 14.0), ground, 1.0);
                sheet.text((x + 11.0, 8.0), share.to_string(), Lettering::new(9.5, ink, Anchor::Middle));
            }
        }
        for line in 0..=self.names.len() {
            // In a large matrix, every fifth line is heavier to lead the eye.
            let (pen, along) =
                (Pen::solid(RULE, if cell < NUMBERED && line % 5 == 0 { 1.6 } else { 0.6 }), cell * line as f64);
            sheet.line(vec![(left, top + along), (left + extent, top + along)], pen);
            sheet.line(vec![(left + along, top), (left + along, top + extent)], pen);
        }
        for (row, (name, shares)) in self.names.iter().zip(&self.shares).enumerate() {
            let (name, lettering) = (medium.fit(name, size, 10.0 * size), Lettering::new(size, INK, Anchor::End));
            let middle = |index: usize| cell * (index as f64 + 0.5);
            sheet.text((left - 5.0, top + middle(row)), name.clone(), lettering);
            sheet.text((left + middle(row), top + extent + 5.0), name, lettering.upright());
            for (column, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
                let ((ground, ink), (x, y)) =
                    (colours(row == column, share), (left + middle(column), top + middle(row)));
                sheet.rectangle((x - cell / 2.0, y - cell / 2.0), (cell, cell), ground, 1.0);
                if cell >= NUMBERED {
                    sheet.text((x, y), number(share), Lettering::new((0.42 * cell).min(size), ink, Anchor::Middle));
                }
            }
        }
        sheet.text((left - gutter + 7.0, top + extent / 2.0), "True family", title.upright());
        sheet.text((left + extent / 2.0, sheet.size.1 - 8.0), "Named as", title);
        sheet
    }
}
