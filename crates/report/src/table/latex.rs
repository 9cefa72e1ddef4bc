//! A table as LaTeX floats in the style of booktabs.
//!
//! Every table has the same font size, and none is scaled. One that is too wide for a column spans the page; one that
//! is too wide for the page wraps its names and is then cut into parts, as is one that is too long.

use std::ops::Range;

use super::{Cell, Column, Omit, Table};
use crate::text::{self, latex};

/// The widths of a column and of the text, in points, in the `article` class. Publishers' classes have more room.
const COLUMN: f64 = 229.0;
const PAGE: f64 = 469.0;
/// The least and the most room between two columns.
const GAP: f64 = 4.5;
const WIDEST_GAP: f64 = 12.0;
/// Names are not wrapped to less than this.
const NARROWEST_NAMES: f64 = 75.0;
/// The lines of one float.
const LINES: usize = 44;

/// About how many points `text` takes in Computer Modern at 8 points, which is wider than Times.
fn width(text: &str) -> f64 {
    let letter = |letter: char| match letter {
        'i' | 'l' | '.' | ',' | ':' | '·' | '\'' | '[' | ']' => 2.4,
        'f' | 'j' | ' ' | '-' => 2.8,
        'r' | 's' | 't' | '(' | ')' | '_' => 3.35,
        'c' | 'e' | 'z' => 3.8,
        'a' | 'g' | 'o' | '0'..='9' | '–' => 4.25,
        'm' | '%' => 7.1,
        'M' | 'W' | '…' => 8.7,
        'a'..='z' if letter != 'w' => 4.7,
        _ if text::is_spelled_in_latex(letter) => 40.0,
        _ => 6.6,
    };
    text.chars().map(letter).sum()
}

/// A column at its width in one float.
#[derive(Clone)]
struct Set<'a> {
    column: &'a Column,
    width: f64,
    /// The longest margin. Shorter ones are padded to it, so that the figures stand under each other.
    margin: &'a str,
}

impl<'a> Set<'a> {
    fn new(column: &'a Column) -> Self {
        let margin = column.cells.iter().map(|cell| cell.margin.as_str()).max_by_key(|it| it.len()).unwrap_or_default();
        let mut set = Self { column, width: 0.0, margin };
        let cells = column.cells.iter().map(|cell| set.width_of(cell));
        set.width = cells.chain(set.heading_words().iter().map(|word| width(word))).fold(0.0, f64::max);
        set
    }

    fn heading_words(&self) -> Vec<String> {
        self.column.heading.split(' ').map(|word| text::shorten(word, 24)).collect()
    }

    fn width_of(&self, cell: &Cell) -> f64 {
        let tail = match (self.margin, cell.aside.as_str()) {
            ("", "") => 0.0,
            ("", aside) => width(" ") + width(aside),
            (margin, _) => 9.3 + width(margin),
        };
        tail + width(&cell.text) * if cell.bold { 1.16 } else { 1.0 }
    }

    fn side(&self) -> char {
        if self.column.numeric { 'r' } else { 'l' }
    }

    fn heading(&self) -> String {
        let mut lines: Vec<String> = Vec::new();
        for word in self.heading_words() {
            match lines.last_mut() {
                Some(line) if width(line) + width(" ") + width(&word) <= self.width => *line += &format!(" {word}"),
                _ => lines.push(word),
            }
        }
        match &lines.iter().map(|line| latex(line)).collect::<Vec<_>>()[..] {
            [only] => only.clone(),
            lines => {
                format!("\\begin{{tabular}}[b]{{@{{}}{}@{{}}}}{}\\end{{tabular}}", self.side(), lines.join("\\\\"))
            }
        }
    }

    fn lines(&self, row: usize) -> usize {
        let lines = self.width_of(&self.column.cells[row]) / self.width;
        if lines > 1.0 { (1.25 * lines).ceil() as usize } else { 1 }
    }

    fn cell(&self, row: usize) -> String {
        let cell = &self.column.cells[row];
        if self.lines(row) > 1 {
            let text = breakable(format!("{} {}", cell.text, cell.aside).trim_end());
            return format!("\\parbox[t]{{{:.0}pt}}{{\\raggedright {text}\\strut}}", self.width.floor());
        }
        let main = if cell.bold { format!("\\textbf{{{}}}", latex(&cell.text)) } else { latex(&cell.text) };
        match (self.margin, cell.margin.as_str()) {
            ("", _) if cell.aside.is_empty() => main,
            ("", _) => format!("{main} {}", latex(&cell.aside)),
            (longest, "") => format!("{main}\\phantom{{\\,$\\pm$\\,{longest}}}"),
            (longest, margin) if margin.len() == longest.len() => format!("{main}\\,$\\pm$\\,{margin}"),
            (longest, margin) => {
                format!("{main}\\,$\\pm$\\,\\phantom{{{}}}{margin}", &longest[..longest.len() - margin.len()])
            }
        }
    }
}

/// `text` as LaTeX that may break after punctuation, and wherever a word would not fit the narrowest column.
fn breakable(text: &str) -> String {
    let (mut pieces, mut piece) = (Vec::new(), String::new());
    for letter in text.chars() {
        piece.push(letter);
        if " ,=/_".contains(letter) || width(&piece) > NARROWEST_NAMES - 15.0 || text::is_spelled_in_latex(letter) {
            let hint = if letter == ' ' { "" } else { "\\allowbreak{}" };
            pieces.push(latex(&std::mem::take(&mut piece)) + hint);
        }
    }
    pieces.concat() + &latex(&piece)
}

fn total(sets: &[Set]) -> f64 {
    sets.iter().map(|set| set.width + GAP).sum::<f64>() - GAP
}

/// Narrows the widest columns of words until `sets` fit the page, or can be narrowed no more.
fn wrap(sets: &mut [Set]) {
    while total(sets) > PAGE {
        let words = sets.iter_mut().filter(|set| !set.column.numeric && set.width > NARROWEST_NAMES);
        let Some(widest) = words.max_by(|a, b| a.width.total_cmp(&b.width)) else { return };
        widest.width = (0.97 * widest.width).max(NARROWEST_NAMES);
    }
}

/// The columns of each part. Every part repeats the names that the rows start with.
fn parts(mut sets: Vec<Set>) -> Vec<Vec<Set>> {
    let needed: Vec<Set> = sets.iter().filter(|set| set.column.omit != Omit::ToFit).cloned().collect();
    if total(&sets) > COLUMN && total(&needed) <= COLUMN {
        return vec![needed];
    }
    wrap(&mut sets);
    let (names, rest) = sets.split_at(sets.iter().take_while(|set| !set.column.numeric).count());
    let mut parts = vec![names.to_vec()];
    for set in rest {
        if parts.last().is_some_and(|part| part.len() > names.len() && total(part) + GAP + set.width > PAGE + 0.01) {
            parts.push(names.to_vec());
        }
        parts.last_mut().expect("there is a first part").push(set.clone());
    }
    parts
}

impl Table {
    /// One or more floats. The first has the label `tab:{name}`, and further ones `tab:{name}:2` and so on.
    pub fn latex(&self, name: &str, subject: &str) -> String {
        let constant = |column: &&Column| {
            let cells = &column.cells[..self.results()];
            column.omit == Omit::IfConstant && cells.iter().all(|cell| cell.text == cells[0].text)
        };
        let (folded, kept): (Vec<_>, Vec<_>) = self.columns.iter().partition(constant);
        let mut caption = self.caption.text(subject);
        caption.extend(folded.iter().map(|column| format!(" {}: {}.", column.heading, column.cells[0].text)));

        let mut floats = Vec::new();
        for sets in parts(kept.into_iter().map(Set::new).collect()) {
            for rows in self.pages(&sets) {
                floats.push(match floats.len() {
                    0 => self.float(&sets, rows, &caption, name),
                    part => {
                        let caption = self.caption.title(&format!("{subject}, continued"));
                        self.float(&sets, rows, &caption, &format!("{name}:{}", part + 1))
                    }
                });
            }
        }
        let glossary =
            self.glossary().map(|(headings, meaning)| format!("% {}: {meaning}\n", text::one_line(&headings)));
        // LaTeX holds back only so many floats.
        let body = floats.chunks(12).map(<[String]>::concat).collect::<Vec<_>>().join("\\clearpage\n");
        format!(
            "% Needs \\usepackage{{booktabs}}.\n{}{}{body}",
            glossary.collect::<String>(),
            text::latex_macros(&body)
        )
    }

    /// The rows of each float.
    fn pages(&self, sets: &[Set]) -> Vec<Range<usize>> {
        let (mut pages, mut start, mut used) = (Vec::new(), 0, 0);
        for row in 0..self.rows() {
            let lines = sets.iter().map(|set| set.lines(row)).max().unwrap_or(1);
            if used > 0 && used + lines > LINES && row < self.results() {
                pages.push(start..row);
                (start, used) = (row, 0);
            }
            used += lines;
        }
        pages.push(start..self.rows());
        pages
    }

    fn float(&self, sets: &[Set], rows: Range<usize>, caption: &str, label: &str) -> String {
        let line = |field: &dyn Fn(&Set) -> String| sets.iter().map(field).collect::<Vec<_>>().join(" & ");
        let row = |row: usize| {
            let rule = if row == self.results() { "    \\midrule\n" } else { "" };
            format!("{rule}    {} \\\\\n", line(&|set| set.cell(row)))
        };
        // A table with room to spare is set more loosely, though not up to the edge, since its width is an estimate.
        let (float, room) = if total(sets) <= COLUMN { ("table", COLUMN) } else { ("table*", PAGE) };
        let spare = (0.97 * room - total(sets)).max(0.0) / sets.len() as f64;
        format!(
            include_str!("../../assets/table.tex"),
            float = float,
            caption = latex(caption),
            label = label,
            padding = format_args!("{:.1}", (GAP + spare).min(WIDEST_GAP) / 2.0),
            alignment = sets.iter().map(Set::side).collect::<String>(),
            headings = line(&|set| set.heading()),
            rows = rows.map(row).collect::<String>(),
        )
    }
}
