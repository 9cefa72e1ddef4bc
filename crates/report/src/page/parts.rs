//! The page's building blocks, which its script brings to life.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{Html, ToHtml, html};

/// One thing that a slot can show, and the choices that lead to it.
pub struct Variant {
    pub keys: Vec<usize>,
    pub content: Html,
}

fn pack(content: &Html) -> String {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let packed = encoder.write_all(content.clone().into_string().as_bytes()).and_then(|()| encoder.finish());
    BASE64_STANDARD.encode(packed.expect("memory takes any bytes"))
}

/// A place that shows the first variant until the [`menu`] of the same name picks another.
/// Variants wait gzipped, so the browser parses only what is looked at, however many there are.
pub fn slot(name: &str, variants: impl Iterator<Item = Variant>) -> Html {
    html! { div data-slot=(name) {
        @for (index, Variant { keys, content }) in variants.enumerate() {
            @if index == 0 { div { (content) } }
            script type="application/gzip" data-keys={ @for key in keys { (key) " " } } { (pack(&content)) }
        }
    } }
}

/// A menu for the slots named `name`. The values of its `options` are their variants' keys.
pub fn menu(name: &str, label: &str, options: Html) -> Html {
    html! { label.menu { (label) select data-switch=(name) autocomplete="off" { (options) } } }
}

/// A menu with its own slot. A single option needs neither.
pub fn switch(name: &str, label: &str, options: impl IntoIterator<Item = (String, Html)>) -> Html {
    let (labels, mut contents): (Vec<_>, Vec<_>) = options.into_iter().unzip();
    if labels.len() <= 1 {
        return contents.pop().unwrap_or_default();
    }
    let options = html! { @for (key, label) in labels.iter().enumerate() { option value=(key) { (label) } } };
    let variants = contents.into_iter().enumerate().map(|(key, content)| Variant { keys: vec![key], content });
    html! { (menu(name, label, options)) (slot(name, variants)) }
}

/// A table or figure that may have nothing to show.
pub fn any(part: Option<impl ToHtml>) -> Html {
    part.map(|part| part.to_html()).unwrap_or_default()
}
