//! The page: which method is best, how sure that is, what each threshold costs, and where it fails.

mod details;
mod drift;
mod parts;
mod standings;

use kinless_core::Result;
use kinless_core::record::Run;
use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::parts::{Variant, slot};
use crate::study::{Board, Entry, Study};
use crate::tables::{data, ranking};
use crate::text;

/// Nothing may be fetched: the page is complete as it stands.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
/// The most unreadable files that are listed by name.
const LISTED_FILES: usize = 200;

pub fn render(study: &Study) -> Result<String> {
    let title = study.runs.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
    let failures = study.runs.iter().flat_map(|(name, run)| run.failures.iter().map(move |failure| (name, failure)));
    let failures: Vec<_> = failures.collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                title { (title) " · kinless" }
                style { (PreEscaped(include_str!("../../assets/report.css"))) }
            }
            body { main {
                header {
                    p.brand { "kinless · open-set report" }
                    h1 { (title) }
                    @if let [(_, run)] = &study.runs[..] { p.note { (synopsis(run)) } }
                }
                @if !failures.is_empty() {
                    details.warning open[failures.len() <= 5] {
                        summary {
                            (text::counted(failures.len(), "trial or detector", "trials or detectors")) " failed"
                        }
                        ul {
                            @for (name, failure) in failures { li { @if study.runs.len() > 1 { (name) ": " } (failure) } }
                        }
                    }
                }
                @if study.boards.is_empty() {
                    p.verdict { "No trial finished, so there is nothing to rank." }
                } @else {
                    (results(study)?)
                }
                section #data {
                    h2 { "The data" }
                    @for (name, run) in &study.runs {
                        @if study.runs.len() > 1 { h3 { (name) } p.note { (synopsis(run)) } }
                        (intake(run))
                    }
                }
                footer { "Made by kinless " (env!("CARGO_PKG_VERSION")) "." }
            } script { (PreEscaped(include_str!("../../assets/report.js"))) } }
        }
    };
    Ok(page.into_string())
}

fn results(study: &Study) -> Result<Markup> {
    let per_board = |content: &dyn Fn(&Board) -> Result<Markup>| -> Result<Markup> {
        Ok(html! { @for board in &study.boards {
            @if study.boards.len() > 1 { h3 { (board.name) } }
            (content(board)?)
        } })
    };
    let per_entry = |content: fn(&Board, &Entry) -> Result<Markup>| {
        slot(
            "entry",
            study.entries().map(|(board, entry)| Ok(Variant { keys: vec![entry.id], content: content(board, entry)? })),
        )
    };
    let per_method = |content: fn(&Entry) -> Result<Markup>| {
        let mut methods: Vec<_> =
            study.entries().map(|(_, entry)| entry).filter(|entry| entry.id == entry.main).collect();
        methods.sort_by_key(|method| method.id != study.boards[0].leader().main);
        let keys = |main| study.entries().filter(|(_, entry)| entry.main == main).map(|(_, entry)| entry.id).collect();
        slot(
            "entry",
            methods.into_iter().map(|method| Ok(Variant { keys: keys(method.id), content: content(method)? })),
        )
    };
    let timed = study.entries().any(|(_, entry)| entry.is_timed());
    Ok(html! {
        section #best {
            h2 { "Which method is best?" }
            @if study.boards.len() > 1 {
                p.note { "These runs read different data, so each dataset is ranked on its own." }
            }
            (per_board(&standings::best)?)
        }
        section #sure { h2 { "How sure is that?" } (per_board(&standings::sure)?) }
        @if timed { section #drift { h2 { "How does it age?" } (per_board(&drift::overview)?) } }
        div {
            div.chooser {
                (parts::select("entry", "Showing", study.entries().map(|(_, entry)| (entry.id, entry.label()))))
            }
            section #threshold { h2 { "What does each threshold cost?" } (per_entry(details::threshold)?) }
            section #failures {
                h2 { "Where does it fail?" }
                @if timed { (per_entry(drift::details)?) }
                (per_entry(|_, entry| Ok(details::unknown_families(entry)))?)
                (per_method(details::known_families)?)
            }
            section #inside { h2 { "What did it learn?" } (per_method(details::diagnostics)?) }
        }
        section #costs {
            h2 { "What did each method cost?" }
            (per_board(&|board| Ok(html! { (ranking::costs(board)) }))?)
        }
    })
}

fn synopsis(run: &Run) -> String {
    let families = text::counted(run.data.families.len(), "family", "families");
    let (rows, draws) =
        (text::counted(run.data.rows, "sample", "samples"), text::counted(run.draws.len(), "draw", "draws"));
    format!("{rows} · {families} · {} · {draws}", run.data.input)
}

/// What the run read, left out and split.
fn intake(run: &Run) -> Markup {
    let (data, intake) = (&run.data, &run.data.intake);
    let facts = [
        ("Rows taken", data.rows),
        ("Copies of an earlier row", data.copies),
        ("Rows with conflicting labels", data.conflicting),
        ("Repeated ids merged", intake.merged_ids),
        ("Unreadable files", intake.failures.len()),
    ];
    html! {
        dl.tiles {
            @for (name, count) in facts { div { dt { (name) } dd { (text::count(count)) } } }
            @for (reason, count) in &intake.left_out {
                div { dt { "Left out: " (reason) } dd { (text::count(*count)) } }
            }
        }
        (data::draws(run))
        details { summary { "Families" } (data::families(run)) }
        @if !intake.failures.is_empty() {
            details {
                summary {
                    "Unreadable files" @if intake.failures.len() > LISTED_FILES { ": the first " (LISTED_FILES) }
                }
                ul { @for failure in intake.failures.iter().take(LISTED_FILES) { li { (failure) } } }
            }
        }
        details {
            summary { "The resolved experiment" }
            pre { (run.experiment) }
            p.note { "Data checksum: " (data.checksum) }
        }
    }
}
