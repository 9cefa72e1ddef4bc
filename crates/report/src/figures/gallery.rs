//! The pictures that a network was trained on.

use image::GrayImage;
use kinless_core::record::{Diagnostics, Picture};
use maud::{Output, ToHtml, html};

use crate::caption::Caption;
use crate::sheet::svg::png_address;
use crate::sheet::{Anchor, Figure, Lettering, Medium, PAGE, Sheet};
use crate::style::INK;

/// Pictures in a row.
const ROW: usize = 12;
/// The most pixels on a side of one.
const SIDE: u32 = 64;

/// Real pictures above synthetic ones: each row's title, and its pictures with their families.
pub struct Gallery<'a>(Vec<(&'static str, Vec<(&'a str, GrayImage)>)>);

/// `None` if its pixels do not fill its square.
fn image(picture: &Picture) -> Option<GrayImage> {
    let side = u32::try_from(picture.side).ok().filter(|&side| side > 0)?;
    let image = GrayImage::from_raw(side, side, picture.pixels.get(..picture.side * picture.side)?.into())?;
    Some(if side > SIDE { image::imageops::thumbnail(&image, SIDE, SIDE) } else { image })
}

impl<'a> Gallery<'a> {
    /// `None` where there are no pictures.
    pub fn of(diagnostics: &'a Diagnostics) -> Option<Self> {
        let rows = [
            ("Real: training samples as the network sees them", &diagnostics.real),
            ("Synthetic: named after the family that each most resembles", &diagnostics.synthetic),
        ];
        let rows = rows.into_iter().filter(|(_, pictures)| !pictures.is_empty()).map(|(title, pictures)| {
            let shown = pictures.iter().step_by((pictures.len() / ROW).max(1)).take(ROW);
            (title, shown.filter_map(|picture| Some((picture.caption.as_str(), image(picture)?))).collect())
        });
        Some(Self(rows.collect())).filter(|gallery| !gallery.0.is_empty())
    }
}

impl ToHtml for Gallery<'_> {
    fn append_html_to(&self, output: &mut Output) {
        output.push(html! { @for (title, pictures) in &self.0 {
            p.note { (title) }
            div.gallery { @for (family, image) in pictures { span { img src=(png_address(image)) alt=""; (family) } } }
        } });
    }
}

impl Figure for Gallery<'_> {
    fn draw(&self, medium: Medium) -> Sheet {
        let mut sheet = Sheet::new(medium, Caption::new("Training pictures"), PAGE);
        let (pitch, side) = (PAGE / ROW as f64, PAGE / ROW as f64 - 4.0);
        for (title, pictures) in &self.0 {
            let top = sheet.size.1;
            sheet.text((0.0, top + 8.0), *title, Lettering::new(11.0, INK, Anchor::Start));
            for ((family, image), left) in pictures.iter().zip((0..).map(|column| f64::from(column) * pitch)) {
                sheet.picture((left, top + 18.0), side, image.clone());
                sheet.text(
                    (left, top + side + 26.0),
                    medium.fit(family, 9.0, side),
                    Lettering::new(9.0, INK, Anchor::Start),
                );
            }
            sheet.size.1 += side + 38.0;
        }
        sheet
    }
}
