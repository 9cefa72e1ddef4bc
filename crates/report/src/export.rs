//! The tables and figures as files for a paper.

use kinless_core::Result;

use crate::figures::confusion::{self, Matrix};
use crate::figures::curves::Curve;
use crate::figures::gallery::Gallery;
use crate::figures::{self, diagnostics, overview, scores, threshold};
use crate::sheet::{COLUMN, Figure, Medium};
use crate::study::{Board, Headline, Study, dataset_name, tally};
use crate::table::Table;
use crate::tables::{self, data, datasets, failures, metrics, ranking};
use crate::{Options, text};

#[derive(Default)]
struct Exports {
    /// Names and contents.
    files: Vec<(String, Vec<u8>)>,
    /// The body of overview.tex.
    overview: String,
}

/// What some exports are about: the end of their names, and of their captions' titles.
struct Subject {
    suffix: String,
    words: String,
}

impl Subject {
    /// The one numbered `index` of `count`. The number keeps apart names that a file name cannot.
    fn new(index: usize, count: usize, name: &str, words: String) -> Self {
        let suffix = if count > 1 { format!("{} {name}", index + 1) } else { String::new() };
        Self { suffix, words }
    }

    fn name(&self, kind: &str) -> String {
        [kind, &text::slug(&self.suffix)].join("-").trim_end_matches('-').into()
    }
}

impl Exports {
    fn table(&mut self, kind: &str, subject: &Subject, table: impl Into<Option<Table>>) {
        if let Some(table) = table.into().filter(|table| table.rows() > 0) {
            let name = subject.name(kind);
            self.files.push((format!("{name}.md"), table.markdown(&subject.words).into()));
            self.files.push((format!("{name}.tex"), table.latex(&name, &subject.words).into()));
            self.overview += &format!("\\input{{{name}.tex}}\n");
        }
    }

    fn figure(&mut self, kind: &str, subject: &Subject, figure: Option<impl Figure>) -> Result<()> {
        let Some(figure) = figure else { return Ok(()) };
        let (name, sheet) = (subject.name(kind), figure.draw(Medium::Pdf));
        self.files.push((format!("{name}.svg"), figure.draw(Medium::Svg).bytes()?));
        self.files.push((format!("{name}.pdf"), sheet.bytes()?));
        self.overview += &format!(
            include_str!("../assets/figure.tex"),
            float = if sheet.size.0 > COLUMN { "figure*" } else { "figure" },
            name = name,
            caption = text::latex(&sheet.caption.text(&subject.words)),
        );
        Ok(())
    }

    /// Makes LaTeX set what it has held back.
    fn flush(&mut self) {
        self.overview += "\\clearpage\n";
    }

    fn board(&mut self, board: &Board, subject: &Subject) -> Result<()> {
        self.table("leaderboard", subject, ranking::leaderboard(board));
        self.table("gaps", subject, ranking::gaps(board, board.baseline()));
        self.table("open-set", subject, metrics::open_set(board));
        self.table("closed-set", subject, metrics::closed_set(board));
        self.table("costs", subject, metrics::costs(board));
        self.table("together", subject, tables::inbox::gains(board));
        self.table("drift", subject, tables::drift::overview(board));
        self.figure("leaderboard", subject, overview::leaderboard(board))?;
        for curve in Curve::ALL {
            let kind = curve.name().to_lowercase();
            self.figure(&kind, subject, curve.chart(board, None, false))?;
            self.figure(&format!("{kind}-log"), subject, curve.chart(board, None, true))?;
        }
        self.figure("together-share", subject, figures::inbox::by_share(board))?;
        self.figure("together-family-size", subject, figures::inbox::by_family_size(board))?;
        self.figure("drift-f1", subject, figures::drift::f1(board))?;
        self.figure("drift-rejection", subject, figures::drift::rejection(board))?;
        self.flush();

        for entry in board.principals() {
            let about = |name: &str| Subject {
                suffix: format!("{} {name} {}", entry.id + 1, if subject.suffix.is_empty() { "" } else { &board.name }),
                words: format!(" for {name}{}", subject.words),
            };
            let (row, method, first) = (about(&entry.label()), about(&entry.method), &entry.draws[0]);
            self.table("unknown-families", &row, failures::unknown_families(&tally::unknown(entry)));
            self.table("drift-windows", &row, tables::drift::windows(entry));
            self.figure("trade-off", &row, Some(threshold::trade_off(entry)))?;
            self.figure("scores", &row, scores::histogram(first))?;
            if entry.id == entry.main {
                let known = tally::known(entry);
                self.figure("confusion", &method, Matrix::of(&known, confusion::CLOSE))?;
                if known.len() > confusion::CLOSE {
                    self.figure("confusion-all", &method, Matrix::of(&known, confusion::WHOLE))?;
                }
                self.table("drift-families", &method, tables::drift::families(entry));
                self.figure("drift-families", &method, figures::drift::families(entry))?;
                self.figure("map", &method, entry.scored().find_map(diagnostics::map))?;
                self.figure("training", &method, diagnostics::training(first))?;
                self.figure("pictures", &method, Gallery::of(&first.trial.diagnostics))?;
            }
            self.flush();
        }
        Ok(())
    }
}

pub fn files(study: &Study, options: &Options) -> Result<Vec<(String, Vec<u8>)>> {
    let mut exports = Exports::default();
    let on = |index: usize, count: usize, name: &str| Subject::new(index, count, name, format!(" on {name}"));
    for headline in Headline::ALL {
        let kind = format!("datasets-{}", text::slug(headline.name()).to_lowercase());
        exports.table(&kind, &Subject::new(0, 1, "", String::new()), datasets::table(study, headline));
    }
    for (index, name) in study.datasets.iter().enumerate() {
        exports.figure("openness", &on(index, study.datasets.len(), name), overview::openness(study, index))?;
    }
    for (index, board) in study.boards.iter().enumerate() {
        exports.board(board, &on(index, study.boards.len(), &board.name))?;
    }
    for (index, (name, run)) in study.runs.iter().enumerate() {
        let subject = Subject::new(index, study.runs.len(), name, format!(" of {}", options.shown(&dataset_name(run))));
        exports.table("draws", &subject, data::draws(run));
        exports.table("families", &subject, data::families(run));
        exports.flush();
    }
    let Exports { mut files, overview: body } = exports;
    let overview = format!(include_str!("../assets/overview.tex"), macros = text::latex_macros(&body), body = body);
    files.push(("overview.tex".into(), overview.into()));
    Ok(files)
}
