//! Tables, rows and log lines. Users' text is shown, never obeyed.

use std::fmt::{self, Display};
use std::io::{self, Write};
use std::sync::Mutex;

use clap::ValueEnum;
use comfy_table::{CellAlignment, Table, presets};
use indicatif::ProgressBar;
use kinless_core::{Error, Result, printable};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use super::Complete;

/// What I/O errors call standard output.
pub(super) const STDOUT: &str = "standard output";

/// The spinner of the read in progress, which any other output must clear first.
static SPINNER: Mutex<Option<ProgressBar>> = Mutex::new(None);

/// How results are printed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Table,
    Csv,
    Jsonl,
}

/// Aligned columns. The first `words` are text and stand to the left; the others stand to the right.
pub(super) fn table(header: &[&str], words: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if index < words {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

pub(super) fn print(text: impl Display) -> Result<Complete> {
    clear_progress();
    writeln!(io::stdout(), "{text}").map(|()| true).map_err(Error::io(STDOUT))
}

/// One line of CSV, from cells whose text is escaped already.
pub(super) fn csv_line(cells: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut line = csv::WriterBuilder::new().buffer_capacity(1024).from_writer(Vec::new());
    line.write_record(cells).expect("memory takes any bytes");
    let line = line.into_inner().expect("memory takes any bytes");
    String::from_utf8_lossy(&line[..line.len() - 1]).into()
}

pub(super) fn show_progress(bar: &ProgressBar, done: u64) {
    let mut spinner = SPINNER.lock().expect("no holder panics");
    if spinner.replace(bar.clone()).is_none() {
        bar.reset();
    }
    bar.set_position(done);
}

fn clear_progress() {
    SPINNER.lock().expect("no holder panics").take().iter().for_each(ProgressBar::finish_and_clear);
}

pub(super) fn start_log() {
    // A program that embeds kinless may have a subscriber already.
    let _ = tracing_subscriber::fmt().with_writer(io::stderr).log_internal_errors(false).event_format(Plain).try_init();
}

/// `warning: message`, as compilers write.
struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Plain {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        clear_progress();
        let mut message = String::new();
        context.format_fields(Writer::new(&mut message), event)?;
        let prefix = match *event.metadata().level() {
            Level::ERROR => "error: ",
            Level::WARN => "warning: ",
            _ => "",
        };
        writeln!(writer, "{prefix}{}", message.lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}
