//! A sheet as PDF. Its lettering stays text, in an embedded font, as publishers require.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use flate2::Compression;
use flate2::read::ZlibEncoder;
use kinless_core::{Error, Result};
use pdf_writer::types::{CidFontType, FontFlags, LineJoinStyle, SystemInfo, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str};
use subsetter::GlyphRemapper;
use ttf_parser::GlyphId;

use super::font::{self, FACE};
use super::{POINTS, Shape, Sheet};
use crate::style::{Colour, Point};

const FONT: Name = Name(b"Sans");
const IDENTITY: SystemInfo = SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };

/// What a page's content refers to by name.
#[derive(Default)]
struct Resources<'a> {
    glyphs: GlyphRemapper,
    /// The letter that each of those glyphs stands for.
    letters: BTreeMap<u16, char>,
    /// In percent.
    opacities: BTreeSet<u8>,
    pictures: Vec<&'a image::GrayImage>,
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    ZlibEncoder::new(bytes, Compression::default()).read_to_end(&mut packed).expect("memory takes any bytes");
    packed
}

fn draw<'a>(sheet: &'a Sheet, resources: &mut Resources<'a>) -> Vec<u8> {
    let length = |pixels: f64| ((100.0 * pixels).round() / 100.0) as f32;
    // PDF measures from the bottom.
    let place = |(x, y): Point| (length(x), length(sheet.size.1 - y));
    let parts = |colour: Colour| colour.0.map(|part| (f32::from(part) / 0.255).round() / 1e3);
    let trace = |content: &mut Content, points: &[Point]| {
        for (index, (x, y)) in points.iter().copied().map(place).enumerate() {
            if index == 0 {
                content.move_to(x, y)
            } else {
                content.line_to(x, y)
            };
        }
    };
    let mut content = Content::new();
    content.transform([POINTS as f32, 0.0, 0.0, POINTS as f32, 0.0, 0.0]).set_line_join(LineJoinStyle::RoundJoin);
    for shape in &sheet.shapes {
        content.save_state();
        match shape {
            Shape::Line { points, pen } => {
                let [red, green, blue] = parts(pen.colour);
                content.set_stroke_rgb(red, green, blue).set_line_width(length(pen.width));
                content.set_dash_pattern(pen.dashes.iter().copied().map(length), 0.0);
                trace(&mut content, points);
                content.stroke();
            }
            Shape::Area { points, colour, opacity } => {
                let ([red, green, blue], opacity) = (parts(*colour), (100.0 * opacity).round() as u8);
                resources.opacities.insert(opacity);
                content.set_fill_rgb(red, green, blue).set_parameters(Name(format!("Opacity{opacity}").as_bytes()));
                trace(&mut content, points);
                content.fill_nonzero();
            }
            Shape::Text { at, text, lettering } => {
                let mut codes = Vec::new();
                for letter in text.chars() {
                    let code = resources.glyphs.remap(font::glyph(letter).unwrap_or_default().0);
                    resources.letters.insert(code, letter);
                    codes.extend(code.to_be_bytes());
                }
                let back = length(font::width(text, lettering.size) * f64::from(lettering.anchor as u8) / 2.0);
                let ([red, green, blue], (x, y)) = (parts(lettering.colour), place(*at));
                content.set_fill_rgb(red, green, blue).begin_text().set_font(FONT, length(lettering.size));
                content.set_text_matrix(match lettering.upright {
                    true => [0.0, 1.0, -1.0, 0.0, x, y - back],
                    false => [1.0, 0.0, 0.0, 1.0, x - back, y],
                });
                content.show(Str(&codes)).end_text();
            }
            Shape::Picture { corner, side, image } => {
                let (x, y) = place((corner.0, corner.1 + side));
                content.transform([length(*side), 0.0, 0.0, length(*side), x, y]);
                content.x_object(Name(format!("Picture{}", resources.pictures.len()).as_bytes()));
                resources.pictures.push(image);
            }
        }
        content.restore_state();
    }
    deflate(&content.finish())
}

/// Embeds the glyphs that were used as a composite TrueType font whose codes are the glyphs' numbers.
fn embed_font(pdf: &mut Pdf, next: &mut Ref, resources: &Resources) -> Result<Ref> {
    let [composite, glyphs, descriptor, file, letters] = [(); 5].map(|()| next.bump());
    let subset = subsetter::subset(font::file(), 0, &resources.glyphs).map_err(Error::failed)?;
    // Different subsets in one paper need different tags of six capitals.
    let mut checksum = flate2::Crc::new();
    checksum.update(&subset);
    let tag: String = (0..6).map(|digit| char::from(b'A' + (checksum.sum() / 26_u32.pow(digit) % 26) as u8)).collect();
    let name = format!("{tag}+DejaVuSans");
    let name = Name(name.as_bytes());
    let thousandths = |units: i16| (1e3 * font::ems(units)) as f32;

    pdf.type0_font(composite)
        .base_font(name)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(glyphs)
        .to_unicode(letters);
    let widths = resources.glyphs.remapped_gids().map(|glyph| (1e3 * font::advance(GlyphId(glyph))) as f32);
    pdf.cid_font(glyphs)
        .subtype(CidFontType::Type2)
        .base_font(name)
        .system_info(IDENTITY)
        .font_descriptor(descriptor)
        .cid_to_gid_map_predefined(Name(b"Identity"))
        .widths()
        .consecutive(0, widths);
    let bounds = FACE.global_bounding_box();
    let [left, bottom, right, top] = [bounds.x_min, bounds.y_min, bounds.x_max, bounds.y_max].map(thousandths);
    pdf.font_descriptor(descriptor)
        .name(name)
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(left, bottom, right, top))
        .italic_angle(0.0)
        .ascent(thousandths(FACE.ascender()))
        .descent(thousandths(FACE.descender()))
        .cap_height(thousandths(FACE.ascender()))
        .stem_v(80.0)
        .font_file2(file);
    pdf.stream(file, &deflate(&subset)).filter(Filter::FlateDecode).pair(Name(b"Length1"), subset.len() as i32);
    let mut map = UnicodeCmap::<u16>::new(Name(b"Letters"), IDENTITY);
    resources.letters.iter().for_each(|(&code, &letter)| map.pair(code, letter));
    pdf.cmap(letters, &map.finish());
    Ok(composite)
}

pub fn write(sheet: &Sheet) -> Result<Vec<u8>> {
    let (mut pdf, mut next, mut resources) = (Pdf::new(), Ref::new(1), Resources::default());
    // pdfLaTeX warns of figures that are newer than its own output.
    pdf.set_version(1, 4);
    let [catalog, pages, page, content] = [(); 4].map(|()| next.bump());
    pdf.catalog(catalog).pages(pages);
    pdf.pages(pages).kids([page]).count(1);
    pdf.stream(content, &draw(sheet, &mut resources)).filter(Filter::FlateDecode);
    let font = embed_font(&mut pdf, &mut next, &resources)?;

    let (mut opacities, mut pictures) = (Vec::new(), Vec::new());
    for &opacity in &resources.opacities {
        let id = next.bump();
        pdf.ext_graphics(id).non_stroking_alpha(f32::from(opacity) / 100.0);
        opacities.push((format!("Opacity{opacity}"), id));
    }
    for (index, image) in resources.pictures.iter().enumerate() {
        let (id, pixels) = (next.bump(), deflate(image.as_raw()));
        let mut picture = pdf.image_xobject(id, &pixels);
        picture.filter(Filter::FlateDecode);
        picture.width(image.width() as i32).height(image.height() as i32).bits_per_component(8);
        picture.color_space().device_gray();
        pictures.push((format!("Picture{index}"), id));
    }

    let bounds = Rect::new(0.0, 0.0, (POINTS * sheet.size.0) as f32, (POINTS * sheet.size.1) as f32);
    let mut page = pdf.page(page);
    let mut named = page.parent(pages).media_box(bounds).contents(content).resources();
    named.fonts().pair(FONT, font);
    named.ext_g_states().pairs(opacities.iter().map(|(name, id)| (Name(name.as_bytes()), *id)));
    named.x_objects().pairs(pictures.iter().map(|(name, id)| (Name(name.as_bytes()), *id)));
    named.finish();
    page.finish();
    Ok(pdf.finish())
}
