//! Findings as a table, as CSV and as JSON Lines.

use kinless_core::Result;
use kinless_data::{Failure, escape_cell};
use serde_json::json;

use super::output::{Format, csv_line, print, table};
use crate::{Finding, InboxOptions};

/// A table is printed in pages of this many rows, so that memory stays flat.
const PAGE: usize = 2000;
/// The verdict of an input that could not be read.
const FAILED: &str = "failed";

/// What became of one input.
pub(super) enum Record {
    Found(Box<Finding>),
    Failed(Failure),
}

impl Record {
    pub(super) fn in_order(findings: Vec<Finding>, failures: Vec<Failure>) -> Vec<Self> {
        let failed = failures.into_iter().map(|failure| (failure.row, Self::Failed(failure)));
        let mut all: Vec<_> = failed.chain(findings.into_iter().map(Box::new).map(Self::Found).enumerate()).collect();
        all.sort_by_key(|&(row, _)| row);
        all.into_iter().map(|(_, record)| record).collect()
    }
}

/// A column's heading, and its cell for a finding.
type Column = (&'static str, fn(&Finding) -> String);

const CSV: &[Column] = &[
    ("id", |it| text(&it.id)),
    ("predicted", |it| text(&it.predicted)),
    ("novelty", |it| it.novelty.to_string()),
    ("verdict", |it| it.verdict.name().into()),
    ("confidence", |it| it.confidence.to_string()),
    ("threshold", |it| format!("{:?}", it.threshold)),
    ("path", |it| text(it.path.as_deref().unwrap_or_default())),
    ("nearest", |it| text(&listed(it.nearest.iter().map(|near| format!("{} ({})", near.name(), near.family))))),
    ("differs_in", |it| text(&differences(it))),
    ("flags", |it| text(&listed(&it.flags))),
    ("candidate", candidate),
    ("p_value", |it| it.p_value.map(|p| p.to_string()).unwrap_or_default()),
    ("evidence", |it| text(&listed(&it.evidence))),
    ("novelty_alone", |it| listed(it.alone.map(|alone| alone.novelty))),
    ("verdict_alone", verdict_alone),
    ("error", |_| String::new()),
];

const TABLE: &[Column] = &[
    ("sample", |it| it.path.clone().unwrap_or(it.id.clone())),
    ("verdict", |it| it.verdict.name().into()),
    ("verdict alone", verdict_alone),
    ("predicted", |it| it.predicted.clone()),
    ("confidence", |it| format!("{:5.1}%", 100.0 * it.confidence)),
    ("novelty", |it| format!("{:7.3}", it.novelty)),
    ("p-value", |it| it.p_value.map(|p| format!("{p:.3}")).unwrap_or_default()),
    ("candidate", candidate),
    ("nearest known", |it| listed(it.nearest.first().map(|near| format!("{:.24} ({})", near.name(), near.family)))),
    ("evidence", |it| it.evidence.first().map_or_else(|| differences(it), |clue| format!("{:.100}", clue.to_string()))),
    ("flags", |it| listed(&it.flags)),
];

fn text(text: &str) -> String {
    escape_cell(text).into_owned()
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join("; ")
}

pub(super) fn differences(finding: &Finding) -> String {
    listed(finding.differs_in.iter().map(|(group, multiple)| format!("{group} x{multiple:.1}")))
}

fn verdict_alone(finding: &Finding) -> String {
    listed(finding.alone.map(|alone| alone.verdict.name()))
}

fn candidate(finding: &Finding) -> String {
    listed(finding.candidate.map(super::candidates::name))
}

/// Prints records as they come, with one heading.
pub(super) struct Printer {
    format: Format,
    columns: Vec<Column>,
    /// The rows of a table that wait for the rest of their page.
    page: Vec<Vec<String>>,
    headed: bool,
}

impl Printer {
    pub(super) fn new(format: Format, whole: InboxOptions) -> Self {
        let all = if format == Format::Table { TABLE } else { CSV };
        let shown = |name: &str| match name {
            "candidate" => whole.group,
            _ => !name.ends_with("alone") || whole.together.is_some() || whole.fdr.is_some(),
        };
        let columns = all.iter().copied().filter(|(name, _)| shown(name)).collect();
        Self { format, columns, page: Vec::new(), headed: false }
    }

    pub(super) fn print(&mut self, records: Vec<Record>) -> Result<()> {
        let lines: Vec<String> = match self.format {
            _ if records.is_empty() => return Ok(()),
            Format::Jsonl => records.iter().map(json_line).collect(),
            Format::Csv => {
                let heading = (!std::mem::replace(&mut self.headed, true)).then(|| csv_line(self.headings()));
                heading.into_iter().chain(records.iter().map(|record| csv_line(self.cells(record)))).collect()
            }
            Format::Table => {
                // A failure has had its warning, on the same screen.
                let found = records.iter().filter(|record| matches!(record, Record::Found(_)));
                let rows: Vec<_> = found.map(|record| self.cells(record)).collect();
                self.page.extend(rows);
                return if self.page.len() >= PAGE { self.flush() } else { Ok(()) };
            }
        };
        print(lines.join("\n")).map(drop)
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        if self.page.is_empty() {
            return Ok(());
        }
        // A full page repeats the heading, and the answer to a single line does not.
        let repeated = std::mem::replace(&mut self.headed, true) && self.page.len() == 1;
        let page = table(&self.headings(), self.columns.len(), std::mem::take(&mut self.page));
        print(page.split_once('\n').filter(|_| repeated).map_or(&*page, |(_, rows)| rows)).map(drop)
    }

    fn headings(&self) -> Vec<&'static str> {
        self.columns.iter().map(|&(name, _)| name).collect()
    }

    fn cells(&self, record: &Record) -> Vec<String> {
        let cell = |&(name, cell): &Column| match (record, name) {
            (Record::Found(finding), _) => cell(finding),
            (Record::Failed(failure), "id") => text(&failure.id),
            (Record::Failed(failure), "path") => text(&listed(failure.path.as_ref().map(|path| path.display()))),
            (Record::Failed(failure), "error") => text(&failure.reason),
            (Record::Failed(_), "verdict") => FAILED.into(),
            (Record::Failed(_), _) => String::new(),
        };
        self.columns.iter().map(cell).collect()
    }
}

fn json_line(record: &Record) -> String {
    match record {
        Record::Found(finding) => serde_json::to_string(finding).expect("findings are plain data"),
        Record::Failed(Failure { id, path, reason, .. }) => {
            let path = path.as_ref().map(|path| path.display().to_string());
            json!({ "id": id, "verdict": FAILED, "path": path, "error": reason }).to_string()
        }
    }
}
