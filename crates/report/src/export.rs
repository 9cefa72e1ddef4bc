//! The tables and figures as files for a paper.

use kinless_core::Result;

use crate::figures::threshold::Curve;
use crate::figures::{confusion, diagnostics, overview, scores, threshold};
use crate::plot::Figure;
use crate::study::{Board, Study};
use crate::table::Table;
use crate::tables::{data, failures, ranking};
use crate::{figures, tables, tally, text};

/// A page-wide figure at a width where its lettering stays legible across a paper's two columns.
fn narrow(figure: Figure) -> Figure {
    Figure { size: (760.0, figure.size.1), ..figure }
}

/// Names and contents.
#[derive(Default)]
struct Files(Vec<(String, String)>);

impl Files {
    fn table(&mut self, name: String, table: impl Into<Option<Table>>) {
        if let Some(table) = table.into().filter(|table| table.rows() > 0) {
            self.0.extend([(format!("{name}.md"), table.markdown()), (format!("{name}.tex"), table.latex())]);
        }
    }

    fn figure(&mut self, name: String, figure: impl Into<Option<Figure>>) -> Result<()> {
        if let Some(figure) = figure.into() {
            self.0.push((format!("{name}.svg"), figure.draw()?.svg));
        }
        Ok(())
    }

    fn board(&mut self, board: &Board, suffix: &str) -> Result<()> {
        let name = |kind: &str| format!("{kind}{suffix}");
        self.table(name("leaderboard"), ranking::leaderboard(board));
        self.table(name("gaps"), ranking::gaps(board, board.leader()));
        self.table(name("open-set"), ranking::open_set(board));
        self.table(name("closed-set"), ranking::closed_set(board));
        self.table(name("costs"), ranking::costs(board));
        self.figure(name("leaderboard"), overview::leaderboard(board))?;
        self.figure(name("roc"), Curve::Roc.figure(board.leader(), board.principals()))?;
        self.figure(name("oscr"), Curve::Oscr.figure(board.leader(), board.principals()))?;
        self.figure(name("openness"), overview::openness(board))?;
        self.table(name("drift"), tables::drift::overview(board));
        self.figure(name("drift-f1"), figures::drift::f1(board))?;
        self.figure(name("drift-rejection"), figures::drift::rejection(board))?;

        // The number keeps apart names that differ only in case or in what a file name cannot hold.
        for entry in board.principals() {
            let name = |kind: &str| format!("{kind}-{}-{}", entry.id + 1, text::slug(&entry.label()));
            self.table(name("unknown-families"), failures::unknown_families(&tally::unknown(entry)));
            self.table(name("drift-windows"), tables::drift::windows(entry));
            self.figure(name("trade-off"), narrow(threshold::trade_off(entry)))?;
            self.figure(name("scores"), scores::histogram(&entry.draws[0]).map(narrow))?;
        }
        for entry in board.methods() {
            let name = |kind: &str| format!("{kind}-{}-{}", entry.id + 1, text::slug(&entry.method));
            let first = &entry.draws[0];
            self.figure(name("confusion"), confusion::matrix(&tally::known(entry), confusion::WHOLE))?;
            self.table(name("drift-families"), tables::drift::families(entry));
            self.figure(name("drift-families"), figures::drift::families(entry))?;
            self.figure(name("map"), entry.draws.iter().find_map(diagnostics::map))?;
            self.figure(name("training"), diagnostics::training(&first.trial.diagnostics))?;
            self.0.extend(diagnostics::gallery(&first.trial.diagnostics).map(|svg| (name("pictures") + ".svg", svg)));
        }
        Ok(())
    }
}

pub fn files(study: &Study) -> Result<Vec<(String, String)>> {
    let suffix = |index: usize, of: usize, name: &str| match of {
        1 => String::new(),
        _ => format!("-{}-{}", index + 1, text::slug(name)),
    };
    let mut files = Files::default();
    for (index, board) in study.boards.iter().enumerate() {
        files.board(board, &suffix(index, study.boards.len(), &board.name))?;
    }
    for (index, (name, run)) in study.runs.iter().enumerate() {
        let suffix = suffix(index, study.runs.len(), name);
        files.table(format!("families{suffix}"), data::families(run));
        files.table(format!("draws{suffix}"), data::draws(run));
    }
    Ok(files.0)
}
