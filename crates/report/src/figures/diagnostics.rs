//! What a trained method shows of itself: its embedding, its losses and its pictures.

use std::collections::BTreeMap;
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GrayImage, ImageFormat};
use kinless_core::Truth;
use kinless_core::record::{Diagnostics, Picture};
use maud::html;
use plotters::style::text_anchor::HPos;
use plotters::style::{Color, WHITE};

use super::{HALF, WIDE};
use crate::plot::{
    Axis, BLUE, Figure, GREEN, GREY, INK, Mark, PURPLE, Point, SERIES, SKY, Symbol, TYPE, VERMILION, lettering,
    text_width,
};
use crate::study::Scored;
use crate::text;

const MAP_SIZE: Point = (HALF.0, 420.0);
/// The most points on one training curve. Longer ones are averaged in runs of epochs.
const CURVE_POINTS: usize = 300;
/// Pictures in a row, and the most pixels on a side of one.
const GALLERY: (usize, u32) = (12, 64);

/// The point nearest to the median of `points`, which lies in a cluster even when the family has several.
fn centre(points: &[Point]) -> Point {
    let median = |axis: fn(&Point) -> f64| {
        let mut values: Vec<f64> = points.iter().map(axis).collect();
        *values.select_nth_unstable_by(points.len() / 2, f64::total_cmp).1
    };
    let middle = (median(|at| at.0), median(|at| at.1));
    let distance = |at: &Point| (at.0 - middle.0).hypot(at.1 - middle.1);
    points.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(middle)
}

/// The trial's sample of the embedding, with as many family names as fit. `None` where it has none.
pub fn map(scored: &Scored) -> Option<Figure> {
    let predictions = scored.predictions();
    let mut families = BTreeMap::<(bool, &str), Vec<Point>>::new();
    for point in scored.trial.map.iter().filter(|point| point.at.iter().all(|value| value.is_finite())) {
        let truth = *predictions.truth.get(point.row)?;
        let (Truth::Known(family) | Truth::Unknown(family)) = truth;
        let key = (matches!(truth, Truth::Unknown(_)), predictions.families[family as usize].as_str());
        families.entry(key).or_default().push((point.at[0].into(), point.at[1].into()));
    }
    let has_unknown = families.last_key_value()?.0.0;
    let axis =
        |value: fn(&Point) -> f64| Axis::bare("", Axis::around("", families.values().flatten().map(value)).range);
    let mut figure = Figure::new(MAP_SIZE, axis(|at| at.0), axis(|at| at.1));
    figure.gutters = (4.0, 4.0);
    figure.legend.push(("Known, coloured by family".into(), Symbol::Dot, BLUE));
    figure.legend.extend(has_unknown.then(|| ("Unknown".into(), Symbol::Cross, VERMILION)));
    for (((unknown, _), points), colour) in families.iter().zip([BLUE, GREEN, PURPLE, SKY, GREY].into_iter().cycle()) {
        let (symbol, colour) = if *unknown { (Symbol::Cross, VERMILION) } else { (Symbol::Dot, colour) };
        figure.marks.extend(points.iter().map(|&at| Mark::Point { at, symbol, colour: colour.mix(0.6), radius: 2.2 }));
    }

    let (x, y) = (figure.x.range.clone(), figure.y.range.clone());
    let pixel = ((x.end - x.start) / (MAP_SIZE.0 - 22.0), (y.end - y.start) / (MAP_SIZE.1 - 14.0));
    let mut largest: Vec<_> = families.iter().collect();
    largest.sort_by_key(|(_, points)| std::cmp::Reverse(points.len()));
    let mut labels: Vec<(Point, Point)> = Vec::new();
    for ((unknown, name), points) in largest.into_iter().take(24) {
        let (text, at) = (text::shorten(name, 20), centre(points));
        let half = ((text_width(&text, TYPE - 1.0) / 2.0 + 2.0) * pixel.0, 7.0 * pixel.1);
        let at = (at.0.max(x.start + half.0).min(x.end - half.0), (at.1 + 2.0 * half.1).min(y.end - half.1));
        if labels
            .iter()
            .all(|(other, room)| (at.0 - other.0).abs() > half.0 + room.0 || (at.1 - other.1).abs() > half.1 + room.1)
        {
            labels.push((at, half));
            let corners = [(at.0 - half.0, at.1 + half.1), (at.0 + half.0, at.1 - half.1)];
            let style = lettering(TYPE - 1.0, if *unknown { VERMILION } else { INK }, HPos::Center);
            figure.marks.push(Mark::Rectangle { corners, colour: WHITE.mix(0.8) });
            figure.marks.push(Mark::Text { at, offset: (0.0, 0.0), text, style });
        }
    }
    Some(figure)
}

/// Each loss term by epoch. `None` where there is none.
pub fn training(diagnostics: &Diagnostics) -> Option<Figure> {
    let line = |losses: &[f32]| -> Vec<Point> {
        let run = losses.len().div_ceil(CURVE_POINTS).max(1);
        let mean = |(index, losses): (usize, &[f32])| {
            (
                (index * run + losses.len()) as f64,
                losses.iter().copied().map(f64::from).sum::<f64>() / losses.len() as f64,
            )
        };
        losses.chunks(run).enumerate().map(mean).filter(|at| at.1.is_finite()).collect()
    };
    let lines: Vec<_> = diagnostics.curves.iter().map(|(name, losses)| (name, line(losses))).collect();
    let points = || lines.iter().flat_map(|line| &line.1);
    let mut x = Axis::new("Epoch", 0.0..points().map(|at| at.0).reduce(f64::max)?);
    x.ticks = x.ticks.iter().filter(|tick| tick.0.fract() == 0.0).map(|tick| (tick.0, tick.0.to_string())).collect();
    let mut figure = Figure::new(MAP_SIZE, x, Axis::around("Mean loss", points().map(|at| at.1)));
    for ((name, points), colour) in lines.into_iter().zip(SERIES.into_iter().cycle()) {
        figure.marks.extend(points.last().map(|&at| Mark::Point {
            at,
            symbol: Symbol::Dot,
            colour: colour.mix(1.0),
            radius: 2.5,
        }));
        figure.line(name, points, colour, 1.6);
    }
    Some(figure)
}

/// A picture as the address of a PNG. `None` if its pixels do not fill its square.
fn png(picture: &Picture) -> Option<String> {
    let side = u32::try_from(picture.side).ok()?;
    let mut image = GrayImage::from_raw(side, side, picture.pixels.clone())?;
    if side > GALLERY.1 {
        image = image::imageops::thumbnail(&image, GALLERY.1, GALLERY.1);
    }
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).ok()?;
    Some(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(bytes.into_inner())))
}

/// Real pictures above synthetic ones, as SVG. `None` where there are neither.
pub fn gallery(diagnostics: &Diagnostics) -> Option<String> {
    let rows = [
        ("Real: training rows as the network sees them", &diagnostics.real),
        ("Synthetic: named after the family that each most resembles", &diagnostics.synthetic),
    ];
    let rows: Vec<_> = rows.into_iter().filter(|(_, pictures)| !pictures.is_empty()).collect();
    let (pitch, row_height) = (WIDE as usize / GALLERY.0, 128);
    let height = rows.len() * row_height;
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(WIDE) height=(height) viewBox={ "0 0 " (WIDE) " " (height) }
            font-family="Helvetica, Arial, sans-serif" fill="#20252c" {
            @for (row, (title, pictures)) in rows.iter().enumerate() {
                text x="0" y=(row * row_height + 12) font-size="12" { (title) }
                @let shown = pictures.iter().step_by((pictures.len() / GALLERY.0).max(1)).take(GALLERY.0);
                @let shown = shown.filter_map(|picture| Some((picture, png(picture)?)));
                @for (column, (picture, address)) in shown.enumerate() {
                    image x=(column * pitch) y=(row * row_height + 20) width="75" height="75" href=(address)
                        image-rendering="optimizeSpeed" style="image-rendering:pixelated" {}
                    text x=(column * pitch) y=(row * row_height + 109) font-size="10" {
                        (text::shorten(&picture.caption, 14))
                    }
                }
            }
        }
    };
    (height > 0).then(|| svg.into_string())
}
