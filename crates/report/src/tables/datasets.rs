//! Methods by dataset.

use super::ranking::{BOLD, headline_cell};
use super::terms;
use crate::caption::Caption;
use crate::study::{Board, Entry, Headline, Study, label};
use crate::table::{Omit, Table};
use crate::text::MISSING;

/// A method and detector, and its entry on each dataset where it finished every draw.
struct Row<'a> {
    method: &'a str,
    detector: &'a str,
    entries: Vec<Option<&'a Entry<'a>>>,
}

fn rows<'a>(boards: &[&'a Board<'a>]) -> Vec<Row<'a>> {
    let mut rows: Vec<Row> = Vec::new();
    for (column, board) in boards.iter().enumerate() {
        let bare = |entry: &Entry| label(&entry.bare_method, &entry.detector);
        for entry in board.entries.iter().filter(|entry| entry.complete()) {
            let ambiguous = board.entries.iter().any(|other| other.id != entry.id && bare(other) == bare(entry));
            let (method, detector) = (if ambiguous { &entry.method } else { &entry.bare_method }, &entry.detector);
            let index =
                rows.iter().position(|row| row.method == method && row.detector == detector).unwrap_or(rows.len());
            if index == rows.len() {
                rows.push(Row { method, detector, entries: vec![None; boards.len()] });
            }
            rows[index].entries[column] = Some(entry);
        }
    }
    rows
}

/// One metric of every method on each dataset, by mean rank. `None` unless several datasets have it.
pub fn table(study: &Study, headline: Headline) -> Option<Table> {
    // Where a dataset has several boards, the one that compares the most rows stands for it.
    let fullest = |dataset| study.boards_of(dataset).min_by_key(|board| std::cmp::Reverse(board.entries.len()));
    let boards = (0..study.datasets.len()).filter_map(fullest).filter(|board| headline.mean(board.leader()).is_some());
    let boards: Vec<&Board> = boards.collect();
    if boards.len() < 2 {
        return None;
    }
    let rows = rows(&boards);
    let figures = |row: &Row| row.entries.iter().map(|entry| headline.mean((*entry)?)).collect::<Option<Vec<f64>>>();
    let ranked: Vec<Vec<f64>> = rows.iter().filter_map(figures).collect();
    let mean_rank = |row: &Row| {
        let rank = |(column, own): (usize, f64)| {
            let count =
                |beats: fn(&f64, &f64) -> bool| ranked.iter().filter(|other| beats(&other[column], &own)).count();
            (count(f64::gt) + count(f64::ge) + 1) as f64 / 2.0
        };
        Some(figures(row)?.into_iter().enumerate().map(rank).sum::<f64>() / boards.len() as f64)
    };
    let mut rows: Vec<(Option<f64>, &Row)> = rows.iter().map(|row| (mean_rank(row), row)).collect();
    rows.sort_by(|a, b| a.0.unwrap_or(f64::MAX).total_cmp(&b.0.unwrap_or(f64::MAX)));

    let (name, meaning) = terms::headline(headline);
    let caption = Caption::new(format!("{name} in percent, by dataset"))
        .note("Means over each dataset’s draws, with 95% intervals.")
        .note(BOLD)
        .note_if(ranked.len() < rows.len(), "Only rows with a result on every draw of every dataset are ranked.");
    let partial = boards.iter().filter(|board| study.boards_of(board.dataset).count() > 1);
    let caption = partial.fold(caption, |caption, board| caption.note(format!("One column is of {}.", board.name)));
    let mut table = Table::new(caption).words(terms::METHOD, rows.iter().map(|(_, row)| row.method)).column(
        terms::DETECTOR,
        false,
        Omit::IfConstant,
        rows.iter().map(|(_, row)| row.detector),
    );
    for (column, board) in boards.iter().enumerate() {
        let cell =
            |row: &Row| row.entries[column].map_or(MISSING.into(), |entry| headline_cell(headline, entry, board));
        table = table.numbers(
            (&study.datasets[board.dataset], &format!("{name} on that dataset. {meaning}")),
            rows.iter().map(|(_, row)| cell(row)),
        );
    }
    let rank =
        ("Mean rank", "The row’s place on each dataset, averaged. 1 is best, and equal rows share their places.");
    Some(table.numbers(rank, rows.iter().map(|(rank, _)| rank.map_or(MISSING.into(), |rank| format!("{rank:.2}")))))
}
