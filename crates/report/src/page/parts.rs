//! The page's building blocks, which its script brings to life.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use kinless_core::{Error, Result};
use maud::{Markup, PreEscaped, html};

use crate::plot::Figure;

/// One thing that a slot can show, and the choices that lead to it.
pub struct Variant {
    pub keys: Vec<usize>,
    pub content: Markup,
}

/// A place that shows the first variant until the [`select`] of the same name picks another.
/// Variants wait gzipped, so the browser parses only what is looked at, however many there are.
pub fn slot(name: &str, variants: impl Iterator<Item = Result<Variant>>) -> Result<Markup> {
    let pack = |content: &Markup| -> std::io::Result<String> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(content.0.as_bytes())?;
        Ok(BASE64_STANDARD.encode(encoder.finish()?))
    };
    Ok(html! { div data-slot=(name) {
        @for (index, variant) in variants.enumerate() {
            @let Variant { keys, content } = variant?;
            @if index == 0 { div { (content) } }
            script type="application/gzip" data-keys={ @for key in keys { (key) " " } } {
                (pack(&content).map_err(Error::failed)?)
            }
        }
    } })
}

/// A menu of keys and labels for the slots named `name`.
pub fn select(name: &str, label: &str, options: impl Iterator<Item = (usize, String)>) -> Markup {
    html! { label.menu {
        (label)
        select data-switch=(name) autocomplete="off" { @for (key, label) in options { option value=(key) { (label) } } }
    } }
}

/// A menu with its own slot. A single option needs neither.
pub fn switch(name: &str, label: &str, mut options: Vec<(String, Markup)>) -> Result<Markup> {
    if options.len() <= 1 {
        return Ok(options.pop().unwrap_or_default().1);
    }
    let (labels, contents): (Vec<_>, Vec<_>) = options.into_iter().unzip();
    let variants = contents.into_iter().enumerate().map(|(key, content)| Ok(Variant { keys: vec![key], content }));
    Ok(html! { (select(name, label, labels.into_iter().enumerate())) (slot(name, variants)?) })
}

/// A figure with its caption and its cursor, or nothing.
pub fn figure(figure: impl Into<Option<Figure>>, caption: &str) -> Result<Markup> {
    let Some(figure) = figure.into() else { return Ok(Markup::default()) };
    let drawing = figure.draw()?;
    Ok(html! { figure {
        div.plot role="img" aria-label=(caption) {
            (PreEscaped(drawing.svg))
            @if !drawing.cursor.is_empty() { i.cursor hidden data-places=(serde_json::json!(drawing.cursor)) {} }
        }
        figcaption { (caption) }
    } })
}
