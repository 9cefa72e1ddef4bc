//! A table as Markdown.

use super::{Cell, Column, Table};
use crate::text::one_line;

/// `text` as Markdown that shows it literally.
fn escape(text: &str) -> String {
    let escape = |c: char| "\\`*_[]<>|~&$:@".contains(c).then_some('\\').into_iter().chain([c]);
    one_line(text).chars().flat_map(escape).collect::<String>().replace("www.", "www\\.")
}

fn cell(cell: &Cell) -> String {
    let stars = if cell.bold { "**" } else { "" };
    format!("{stars}{}{stars} {}", escape(&cell.text), escape(&cell.tail())).trim_end().to_owned()
}

impl Table {
    /// The caption, a pipe table and what its columns mean.
    pub fn markdown(&self, subject: &str) -> String {
        let line = |field: &dyn Fn(&Column) -> String| {
            format!("| {} |\n", self.columns.iter().map(field).collect::<Vec<_>>().join(" | "))
        };
        let mut text = escape(&self.caption.text(subject)) + "\n\n";
        text += &line(&|column| escape(&column.heading));
        text += &line(&|column| if column.numeric { "---:" } else { "---" }.into());
        text.extend((0..self.rows()).map(|row| line(&|column| cell(&column.cells[row]))));
        text += "\n";
        text.extend(
            self.glossary().map(|(headings, meaning)| format!("- *{}*: {}\n", escape(&headings), escape(meaning))),
        );
        text
    }
}
