//! Candidate new families, as text and as a label table.

use kinless_data::escape_cell;

use super::output::csv_line;
use crate::{Candidate, InboxFindings, Looks};

/// What the candidate with this number is called.
pub(super) fn name(number: usize) -> String {
    format!("new-{number}")
}

/// A few lines on each.
pub(super) fn summary(found: &InboxFindings) -> Vec<String> {
    let describe = |(Candidate { members, typical, shares, nearest, looks }, number): (&Candidate, usize)| {
        let looks = match looks {
            Looks::NewFamily => format!("a new family; the nearest known one is {nearest}"),
            Looks::NewWave => format!("a new wave of {nearest}"),
        };
        let typical = &found.findings[*typical];
        let head = format!("{}: {} samples, which look like {looks}", name(number), members.len());
        let typical = format!("typical: {}", typical.path.as_ref().unwrap_or(&typical.id));
        let lines = [head, typical].into_iter().chain(shares.iter().cloned());
        lines.map(|line| kinless_core::printable(&line)).collect::<Vec<_>>().join("\n  ")
    };
    found.candidates.iter().zip(1..).map(describe).collect()
}

/// CSV with a row for each member. It has a column of paths if the samples are files.
pub(super) fn label_table(found: &InboxFindings) -> String {
    let files = found.findings.iter().any(|finding| finding.path.is_some());
    let mut lines = vec![csv_line(&["id", "family", "path"][..2 + usize::from(files)])];
    for (candidate, number) in found.candidates.iter().zip(1..) {
        lines.extend(candidate.members.iter().map(|&row| &found.findings[row]).map(|member| {
            let path = files.then(|| member.path.clone().unwrap_or_default());
            csv_line([member.id.clone(), name(number)].iter().chain(&path).map(|cell| escape_cell(cell).into_owned()))
        }));
    }
    lines.join("\n") + "\n"
}
