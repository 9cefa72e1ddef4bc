//! A sheet as SVG.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{GrayImage, ImageFormat};
use maud::html;

use super::{POINTS, Shape, Sheet};
use crate::style::Point;

fn length(pixels: f64) -> f64 {
    (100.0 * pixels).round() / 100.0 + 0.0
}

/// The path data of straight lines through `points`.
pub fn polyline(points: &[Point]) -> String {
    let places: Vec<String> = points.iter().map(|at| format!("{} {}", length(at.0), length(at.1))).collect();
    format!("M{}", places.join(" "))
}

/// An image as the address of a PNG.
pub fn png_address(image: &GrayImage) -> String {
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).expect("memory takes any image that has pixels");
    format!("data:image/png;base64,{}", BASE64_STANDARD.encode(bytes.into_inner()))
}

pub fn write(sheet: &Sheet) -> String {
    let (width, height) = (length(sheet.size.0), length(sheet.size.1));
    let svg = html! {
        svg xmlns="http://www.w3.org/2000/svg" width={ (length(POINTS * width)) "pt" } height={ (length(POINTS * height)) "pt" }
            viewBox={ "0 0 " (width) " " (height) } font-family="DejaVu Sans, Helvetica, Arial, sans-serif"
            stroke-linejoin="round" {
            rect width="100%" height="100%" fill="#fff" {}
            @for shape in &sheet.shapes { @match shape {
                Shape::Line { points, pen } => {
                    path d=(polyline(points)) fill="none" stroke=(pen.colour) stroke-width=(pen.width)
                        stroke-dasharray=[pen.dash_array()] {}
                }
                Shape::Area { points, colour, opacity } => {
                    path d=(polyline(points)) fill=(colour) fill-opacity=[(*opacity < 1.0).then_some(opacity)] {}
                }
                Shape::Text { at, text, lettering } => {
                    @let (x, y) = (length(at.0), length(at.1));
                    text x=(x) y=(y) font-size=(length(lettering.size)) fill=(lettering.colour)
                        text-anchor=(["start", "middle", "end"][lettering.anchor as usize])
                        transform=[lettering.upright.then(|| format!("rotate(-90 {x} {y})"))] { (text) }
                }
                Shape::Picture { corner, side, image } => {
                    image x=(length(corner.0)) y=(length(corner.1)) width=(length(*side)) height=(length(*side))
                        href=(png_address(image)) image-rendering="optimizeSpeed" style="image-rendering:pixelated" {}
                }
            } }
        }
    };
    svg.into_string()
}
