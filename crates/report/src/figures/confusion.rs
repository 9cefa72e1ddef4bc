//! The confusion matrix of the known families.

use std::collections::BTreeMap;

use plotters::style::text_anchor::HPos;
use plotters::style::{Color, FontTransform, WHITE};

use super::WIDE;
use crate::plot::{Axis, BLUE, Figure, INK, Mark, RULE, Symbol, TYPE, VERMILION, lettering, text_width};
use crate::tally::Fates;
use crate::text;

/// The most families whose cells are large enough for numbers.
pub const CLOSE: usize = 25;
/// The most families whose names stay legible.
pub const WHOLE: usize = 120;

/// Each family's row in percent. Past `limit` families, those that take part in the fewest errors share the last row
/// and column, whose common cell counts as right only what was named rightly. `None` without known samples.
pub fn matrix(fates: &Fates, limit: usize) -> Option<Figure> {
    let mut errors = BTreeMap::<&str, usize>::new();
    for (name, fate) in fates {
        for (other, count) in &fate.taken_for {
            for family in [name, other] {
                *errors.entry(family).or_default() += if name == other { 0 } else { *count };
            }
        }
    }
    let mut shown: Vec<&str> = errors.keys().copied().collect();
    shown.sort_by_key(|name| std::cmp::Reverse(errors[name]));
    shown.truncate(limit);
    shown.sort_unstable();
    let mut names: Vec<String> = shown.iter().map(|name| text::shorten(name, 22)).collect();
    if errors.len() > limit {
        names.push(format!("({})", text::counted(errors.len() - limit, "other", "others")));
    }

    let side = names.len();
    let index = |name: &str| shown.binary_search(&name).unwrap_or(side - 1);
    let (mut cells, mut totals) = (vec![vec![0; side]; side], vec![0; side]);
    for (name, fate) in fates {
        totals[index(name)] += fate.samples;
        for (other, count) in fate.taken_for.iter().filter(|(other, _)| *other == name || index(other) != index(name)) {
            cells[index(name)][index(other)] += count;
        }
    }

    let cell = ((WIDE - 150.0) / side as f64).min(if side > 10 { 27.0 } else { 38.0 });
    let size = (0.95 * cell).min(TYPE - 1.0);
    let gutter = 34.0 + names.iter().map(|name| text_width(name, size)).reduce(f64::max)?;
    let (extent, pixels) = (side as f64, gutter + cell * side as f64);
    let mut figure = Figure::new(
        (pixels + 18.0, pixels + 10.0),
        Axis::bare("Named as", 0.0..extent),
        Axis::bare("True family", 0.0..extent),
    );
    figure.gutters = (gutter, gutter);
    figure.legend = vec![("Right".into(), Symbol::Dot, BLUE), ("Wrong".into(), Symbol::Dot, VERMILION)];
    for line in 0..=side {
        // In a large matrix, every fifth line is heavier to lead the eye.
        let (width, line) = (if side > CLOSE + 1 && line % 5 == 0 { 1.8 } else { 0.6 }, line as f64);
        for points in [vec![(0.0, extent - line), (extent, extent - line)], vec![(line, 0.0), (line, extent)]] {
            figure.marks.push(Mark::Line { points, colour: RULE, width });
        }
    }
    for (row, name) in names.into_iter().enumerate() {
        let (y, style) = (extent - row as f64 - 0.5, lettering(size, INK, HPos::Right));
        let upright = style.transform(FontTransform::Rotate270);
        figure.marks.push(Mark::Text { at: (0.0, y), offset: (-6.0, 0.0), text: name.clone(), style });
        figure.marks.push(Mark::Text { at: (row as f64 + 0.5, 0.0), offset: (0.0, 6.0), text: name, style: upright });
        for (column, &count) in cells[row].iter().enumerate().filter(|(_, count)| **count > 0) {
            let (x, share) = (column as f64 + 0.5, count as f64 / totals[row] as f64);
            // The root lets a confusion of a few percent show beside a full diagonal.
            let strength = (100.0 * share.sqrt()).ceil() / 100.0;
            let colour = if row == column { BLUE } else { VERMILION }.mix(strength);
            figure.marks.push(Mark::Rectangle { corners: [(x - 0.5, y + 0.5), (x + 0.5, y - 0.5)], colour });
            if side <= CLOSE + 1 && share >= 0.0005 {
                let text = format!("{:.*}", usize::from(share < 0.9995), 100.0 * share);
                let style = lettering((0.37 * cell).min(size), if strength > 0.7 { WHITE } else { INK }, HPos::Center);
                figure.marks.push(Mark::Text { at: (x, y), offset: (0.0, 0.0), text, style });
            }
        }
    }
    Some(figure)
}
