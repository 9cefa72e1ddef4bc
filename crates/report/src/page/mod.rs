//! The page: which method is best, how sure that is, what each threshold costs, and where it fails.

mod data;
mod details;
mod drift;
mod parts;
mod standings;

use maud::{DOCTYPE, Html, ToHtml, html};

use self::parts::{Variant, any, menu, slot, switch};
use crate::figures::overview;
use crate::study::{Board, Entry, Headline, Study};
use crate::tables::{datasets, metrics, terms};
use crate::{chart, text};

/// Nothing may be fetched: the page is complete as it stands.
const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub fn render(study: &Study) -> String {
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
                style { (Html::from_already_escaped_const(include_str!("../../assets/report.css"))) }
            }
            body { (chart::symbols()) main {
                header {
                    p.brand { "kinless · open-set report" }
                    h1 { (title) }
                    @if let [(_, run)] = &study.runs[..] { p.synopsis { (data::synopsis(run)) } }
                    p.note { (terms::DRAW) }
                }
                @if !failures.is_empty() {
                    details.warning open[failures.len() <= 5] {
                        summary { (text::counted(failures.len(), "trial or detector", "trials or detectors")) " failed" }
                        ul { @for (name, failure) in failures { li { @if study.runs.len() > 1 { (name) ": " } (failure) } } }
                    }
                }
                @if study.boards.is_empty() {
                    p.verdict { "No trial finished, so there is nothing to rank." }
                } @else {
                    (comparison(study))
                    (chosen(study))
                    section #costs { h2 { "What did each method cost?" } (per_board(study, |board| metrics::costs(board).to_html())) }
                }
                section #data {
                    h2 { "The data" }
                    @for (name, run) in &study.runs {
                        @if study.runs.len() > 1 { h3 { (name) } p.synopsis { (data::synopsis(run)) } }
                        (data::section(run))
                    }
                }
                footer { "Made by kinless " (env!("CARGO_PKG_VERSION")) "." }
            } script { (Html::from_already_escaped_const(include_str!("../../assets/report.js"))) } }
        }
    };
    page.into_string()
}

/// Each board's `content`, under its name if there are several.
fn per_board(study: &Study, content: fn(&Board) -> Html) -> Html {
    html! { @for board in &study.boards {
        @let content = content(board);
        @if study.boards.len() > 1 && !content.clone().into_string().is_empty() { h3 { (board.name) } }
        (content)
    } }
}

/// The sections that compare all rows.
fn comparison(study: &Study) -> Html {
    let by_dataset =
        Headline::ALL.map(|headline| Some((headline.name().into(), datasets::table(study, headline)?.to_html())));
    html! {
        section #best {
            h2 { "Which method is best?" }
            (switch("datasets", "Across the datasets, by", by_dataset.into_iter().flatten()))
            @if study.boards.len() > study.datasets.len() {
                p.warning {
                    "These results do not all come from the same draws. Some draws are easier than others, so each \
                     leaderboard holds only results on the same ones, and figures cannot be compared between them."
                }
            }
            (per_board(study, standings::best))
            @for (dataset, name) in study.datasets.iter().enumerate() {
                @let chart = overview::openness(study, dataset);
                @if chart.is_some() && study.boards.len() > 1 { h3 { (name) ", all draws" } }
                (any(chart))
            }
        }
        section #sure { h2 { "How sure is that?" } (per_board(study, standings::sure)) }
        @if study.boards.iter().any(|board| !board.together.is_empty()) {
            section #together { h2 { "What does judging an inbox together gain?" } (per_board(study, standings::together)) }
        }
        @if study.entries().any(|(_, entry)| entry.is_timed()) {
            section #drift { h2 { "How does it age?" } (per_board(study, drift::overview)) }
        }
    }
}

/// The sections that show the row which the reader has chosen.
fn chosen(study: &Study) -> Html {
    let per_entry = |content: fn(&Board, &Entry) -> Html| {
        slot(
            "entry",
            study.entries().map(|(board, entry)| Variant { keys: vec![entry.id], content: content(board, entry) }),
        )
    };
    let per_method = |content: fn(&Entry) -> Html| {
        let mut methods: Vec<_> = study.boards.iter().flat_map(Board::methods).collect();
        methods.sort_by_key(|method| method.id != study.boards[0].leader().main);
        let keys = |main| study.entries().filter(|(_, entry)| entry.main == main).map(|(_, entry)| entry.id).collect();
        slot("entry", methods.into_iter().map(|method| Variant { keys: keys(method.id), content: content(method) }))
    };
    let options = html! { @for (board, entry) in study.entries() {
        option value=(entry.id) { (entry.label()) @if study.boards.len() > 1 { " on " (board.name) } }
    } };
    html! { div {
        div.chooser { (menu("entry", "Showing", options)) }
        section #threshold { h2 { "What does each threshold cost?" } (per_entry(details::threshold)) }
        section #failures {
            h2 { "Where does it fail?" }
            @if study.entries().any(|(_, entry)| entry.is_timed()) { (per_entry(drift::details)) }
            (per_entry(details::unknown_families))
            (per_method(details::known_families))
        }
        section #inside { h2 { "What did it learn?" } (per_method(details::diagnostics)) }
    } }
}
