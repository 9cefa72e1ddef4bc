//! The report and its exports, on generated runs.

mod browser;
mod comparing;
mod drift;
mod exports;
mod generated;
mod inbox;
mod map;
mod page;
mod paper;

use kinless_core::record::Run;
use kinless_report::Options;

/// What `kinless report` would write.
struct Files(Vec<(String, Vec<u8>)>);

impl Files {
    fn of(runs: &[Run]) -> Self {
        Self::with(runs, &Options::default())
    }

    fn with(runs: &[Run], options: &Options) -> Self {
        Self(kinless_report::files(runs, options).unwrap())
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|file| file.0.as_str())
    }

    fn has(&self, start: &str) -> bool {
        self.names().any(|name| name.starts_with(start))
    }

    /// The content of the first file whose name starts with `start` and ends with `end`.
    #[track_caller]
    fn text(&self, start: &str, end: &str) -> &str {
        let found = self.0.iter().find(|(name, _)| name.starts_with(start) && name.ends_with(end));
        let Some((_, bytes)) = found else { panic!("no {start}*{end} in {:?}", self.names().collect::<Vec<_>>()) };
        str::from_utf8(bytes).unwrap()
    }

    /// The rows of a Markdown table, below its headings.
    #[track_caller]
    fn rows(&self, start: &str) -> Vec<&str> {
        self.text(start, ".md").lines().filter(|line| line.starts_with('|')).skip(2).collect()
    }

    /// Every piece of lettering in a well-formed figure.
    #[track_caller]
    fn lettering(&self, start: &str) -> Vec<String> {
        let document = roxmltree::Document::parse(self.text(start, ".svg")).unwrap();
        let texts = document.descendants().filter(|node| node.has_tag_name("text"));
        texts.map(|node| node.text().unwrap_or_default().trim().into()).collect()
    }
}

/// One cell of a Markdown row, counted from 0.
fn cell(row: &str, column: usize) -> &str {
    row.split('|').nth(column + 1).unwrap().trim()
}
