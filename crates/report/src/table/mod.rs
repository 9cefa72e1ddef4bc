//! A table, which becomes HTML, Markdown or LaTeX.

mod html;
mod latex;
mod markdown;

use crate::caption::Caption;
use crate::text::MISSING;

/// A column's heading, and its meaning as a sentence.
pub type Term<'a> = (&'a str, &'a str);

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
    /// Follows the text: an interval or a share.
    pub aside: String,
    /// Follows it after "±": in place of the aside in a paper, and elsewhere if there is no aside.
    pub margin: String,
    pub bold: bool,
    pub gauge: Option<Gauge>,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Cell {
    /// What follows the text outside a paper.
    fn tail(&self) -> String {
        if self.aside.is_empty() && !self.margin.is_empty() {
            format!("± {}", self.margin)
        } else {
            self.aside.clone()
        }
    }
}

/// When a paper's table goes without a column.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Omit {
    Never,
    /// If all its cells are the same. The caption then gives the value.
    IfConstant,
    /// If the table then fits one column of the paper. Another table or column has to say the same.
    ToFit,
}

#[derive(Clone)]
struct Column {
    heading: String,
    meaning: String,
    numeric: bool,
    omit: Omit,
    cells: Vec<Cell>,
}

/// Columns of equal length under a caption.
pub struct Table {
    caption: Caption,
    columns: Vec<Column>,
    /// The entry that each row stands for, where rows are entries. The page selects it on a click.
    entries: Vec<usize>,
    /// Whether the last row is no result but a point of reference.
    reference: bool,
}

impl Table {
    pub fn new(caption: Caption) -> Self {
        Self { caption, columns: Vec::new(), entries: Vec::new(), reference: false }
    }

    pub fn of_entries(self, ids: impl Iterator<Item = usize>) -> Self {
        Self { entries: ids.collect(), ..self }
    }

    /// Adds a column, unless it has nothing to say.
    pub fn column(
        mut self,
        (heading, meaning): Term,
        numeric: bool,
        omit: Omit,
        cells: impl Iterator<Item = impl Into<Cell>>,
    ) -> Self {
        let cells: Vec<Cell> = cells.map(Into::into).collect();
        if cells.iter().any(|cell| !["", MISSING].contains(&cell.text.as_str())) {
            self.columns.push(Column { heading: heading.into(), meaning: meaning.into(), numeric, omit, cells });
        }
        self
    }

    pub fn words(self, term: Term, cells: impl Iterator<Item = impl Into<Cell>>) -> Self {
        self.column(term, false, Omit::Never, cells)
    }

    pub fn numbers(self, term: Term, cells: impl Iterator<Item = impl Into<Cell>>) -> Self {
        self.column(term, true, Omit::Never, cells)
    }

    /// Ends the table with a point of reference, which has `cells` under some of the headings.
    pub fn with_reference(mut self, cells: &[(&str, &str)]) -> Self {
        for column in &mut self.columns {
            let text = cells.iter().find(|cell| cell.0 == column.heading).map_or("", |cell| cell.1);
            // The line through a column of whiskers is the point of reference.
            let gauge = match column.cells[0].gauge {
                Some(Gauge::Whisker { zero: zero @ Some(at), .. }) => {
                    Some(Gauge::Whisker { low: at, value: at, high: at, zero })
                }
                _ => None,
            };
            column.cells.push(Cell { gauge, ..text.into() });
        }
        Self { reference: true, ..self }
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The rows without the point of reference.
    fn results(&self) -> usize {
        self.rows() - usize::from(self.reference)
    }

    /// Each meaning, after the headings that have it.
    fn glossary(&self) -> impl Iterator<Item = (String, &str)> {
        self.columns.chunk_by(|a, b| a.meaning == b.meaning).map(|columns| {
            let headings: Vec<&str> = columns.iter().map(|column| column.heading.as_str()).collect();
            (headings.join(", "), columns[0].meaning.as_str())
        })
    }
}
