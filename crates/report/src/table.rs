//! A table, and its form in HTML, Markdown and LaTeX.

use maud::{Markup, Render, html};

use crate::text;

/// A small drawing beside a figure, shown on the page only. Places run from 0 to 1.
#[derive(Debug, Clone, Copy)]
pub enum Gauge {
    Bar(f64),
    Whisker { low: f64, value: f64, high: f64, zero: Option<f64> },
}

/// Plain text, which every format escapes.
#[derive(Debug, Clone, Default)]
pub struct Cell {
    pub text: String,
    /// Follows in smaller type: an interval or a spread.
    pub aside: String,
    pub bold: bool,
    pub gauge: Option<Gauge>,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

/// A heading and the cells under it.
pub struct Column {
    heading: String,
    numeric: bool,
    cells: Vec<Cell>,
}

/// Columns of equal length under a caption.
pub struct Table {
    caption: String,
    columns: Vec<Column>,
    /// The entry that each row stands for, where rows are entries. The page selects it on a click.
    entries: Vec<usize>,
}

impl Table {
    pub fn new(caption: impl Into<String>) -> Self {
        Self { caption: caption.into(), columns: Vec::new(), entries: Vec::new() }
    }

    pub fn of_entries(self, ids: impl Iterator<Item = usize>) -> Self {
        Self { entries: ids.collect(), ..self }
    }

    /// Adds a column, unless it has nothing to say.
    fn column(mut self, heading: &str, numeric: bool, cells: Vec<Cell>) -> Self {
        if cells.iter().any(|cell| !["", text::MISSING].contains(&cell.text.as_str())) {
            self.columns.push(Column { heading: heading.into(), numeric, cells });
        }
        self
    }

    pub fn words(self, heading: &str, cells: impl Iterator<Item = impl Into<Cell>>) -> Self {
        self.column(heading, false, cells.map(Into::into).collect())
    }

    pub fn numbers(self, heading: &str, cells: impl Iterator<Item = impl Into<Cell>>) -> Self {
        self.column(heading, true, cells.map(Into::into).collect())
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    fn line(&self, separator: &str, field: impl Fn(&Column) -> String) -> String {
        self.columns.iter().map(field).collect::<Vec<_>>().join(separator)
    }

    /// A pipe table under its caption.
    pub fn markdown(&self) -> String {
        let cell = |cell: &Cell| {
            let stars = if cell.bold { "**" } else { "" };
            format!("{stars}{}{stars} {}", text::markdown(&cell.text), text::markdown(&cell.aside))
                .trim_end()
                .to_owned()
        };
        let head = [
            self.line(" | ", |column| text::markdown(&column.heading)),
            self.line(" | ", |column| if column.numeric { "---:" } else { "---" }.into()),
        ];
        let body = (0..self.rows()).map(|row| self.line(" | ", |column| cell(&column.cells[row])));
        let lines: String = head.into_iter().chain(body).map(|line| format!("| {line} |\n")).collect();
        format!("{}\n\n{lines}", text::markdown(&self.caption))
    }

    /// A float in the style of booktabs.
    pub fn latex(&self) -> String {
        let cell = |cell: &Cell| {
            let main = text::latex(&cell.text);
            let main = if cell.bold { format!("\\textbf{{{main}}}") } else { main };
            if cell.aside.is_empty() { main } else { format!("{main} {{\\scriptsize {}}}", text::latex(&cell.aside)) }
        };
        let line = |row| format!("    {} \\\\\n", self.line(" & ", |column| cell(&column.cells[row])));
        format!(
            include_str!("../assets/table.tex"),
            caption = text::latex(&self.caption),
            alignment = self.line("", |column| if column.numeric { "r" } else { "l" }.into()),
            headings = self.line(" & ", |column| text::latex(&column.heading)),
            rows = (0..self.rows()).map(line).collect::<String>(),
        )
    }
}

impl Render for Gauge {
    fn render(&self) -> Markup {
        let span = |from: f64, to: f64| format!("left:{:.1}%;width:{:.1}%", 100.0 * from, 100.0 * (to - from));
        html! { span.gauge aria-hidden="true" {
            @match *self {
                Self::Bar(share) => { i.track {} i.bar style=(span(0.0, share)) {} }
                Self::Whisker { low, value, high, zero } => {
                    @if let Some(zero) = zero { i.zero style=(span(zero, zero)) {} }
                    i.whisker style=(span(low, high)) {}
                    i.dot style=(span(value, value)) {}
                }
            }
        } }
    }
}

impl Render for Table {
    fn render(&self) -> Markup {
        let gauged = |column: &Column| column.cells.iter().any(|cell| cell.gauge.is_some());
        html! { @if self.rows() > 0 { figure {
            div.scroll { table {
                thead { tr { @for column in &self.columns {
                    th.number[column.numeric] scope="col" { (column.heading) }
                    @if gauged(column) { td {} }
                } } }
                tbody { @for row in 0..self.rows() { tr data-entry=[self.entries.get(row)] {
                    @for column in &self.columns {
                        @let cell = &column.cells[row];
                        td.number[column.numeric] {
                            @if cell.bold { b { (cell.text) } } @else { (cell.text) }
                            @if !cell.aside.is_empty() { " " small { (cell.aside) } }
                        }
                        @if gauged(column) { td { @if let Some(gauge) = cell.gauge { (gauge) } } }
                    }
                } } }
            } }
            figcaption { (self.caption) }
        } } }
    }
}
