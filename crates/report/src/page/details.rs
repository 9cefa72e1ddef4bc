//! The sections that follow the chosen method and detector.

use kinless_core::Result;
use maud::{Markup, PreEscaped, html};

use super::parts::{figure, switch};
use crate::figures::threshold::{Curve, RATES, Stop, trade_off};
use crate::figures::{confusion, diagnostics, scores};
use crate::study::{Board, Entry, STEPS, Scored, acceptance};
use crate::tables::failures;
use crate::{tally, text};

/// The most draws that get a histogram.
const HISTOGRAMS: usize = 5;

/// The slider, its read-outs and the figures that follow it.
pub fn threshold(board: &Board, entry: &Entry) -> Result<Markup> {
    let mut trade = String::from(
        "One cut-off for all families, found in each draw for the chosen share, with rates averaged over draws. The \
         calibrated threshold saw only known validation samples.",
    );
    if Stop::Oracle.place(entry).is_some() {
        trade += " The oracle is each draw’s best cut-off for the test labels, so it is not a result. Accuracy on \
                  accepted samples counts an accepted unknown as wrong.";
    }
    if entry.draws.iter().any(Scored::per_family) {
        trade += " This method calibrates a threshold per family, so its calibrated point need not lie on the curves.";
    }
    let spread = "Scores have their own scale in each draw. Samples right of the dashed line are rejected. The end bins hold \
                  what lies beyond them.";
    let histograms = entry.draws.iter().take(HISTOGRAMS);
    let histograms =
        histograms.map(|scored| Ok((scored.draw.name.clone(), figure(scores::histogram(scored), spread)?)));
    let area = |name: &str, value: fn(&Scored) -> Option<f64>| {
        format!("{name}, averaged over draws. Its area is {}%.", text::percent(entry.mean(value)))
    };

    Ok(html! {
        dl.tiles.rates {
            @for (name, rate, colour) in RATES {
                @let values: Vec<_> = Stop::all().map(|stop| text::percent(stop.mean(entry, rate))).collect();
                @if Stop::Calibrated.mean(entry, rate).or(Stop::Step(STEPS).mean(entry, rate)).is_some() {
                    div style={ "border-color:rgb(" (colour.0) "," (colour.1) "," (colour.2) ")" } {
                        dt { (name) }
                        dd data-values=(serde_json::json!(values)) {
                            (text::percent(Stop::Calibrated.mean(entry, rate)))
                        }
                    }
                }
            }
            div.stops {
                @for (index, stop) in Stop::all().enumerate().skip(STEPS + 1) {
                    @if let Some(place) = stop.place(entry) {
                        @let step = (place - acceptance(0)) / (acceptance(1) - acceptance(0));
                        button type="button" data-stop=(index) data-step=(step.round()) { (format!("{stop:?}")) }
                    }
                }
            }
        }
        input.slider type="range" min="0" max=(STEPS) autocomplete="off"
            aria-label="Threshold: accept more known samples";
        (figure(trade_off(entry), &trade)?)
        (switch("draw", "Scores in", histograms.collect::<Result<_>>()?)?)
        div.pair {
            (figure(Curve::Roc.figure(entry, board.principals()), &area("ROC", |scored| scored.metrics.auroc))?)
            (figure(Curve::Oscr.figure(entry, board.principals()), &area("OSCR", |scored| scored.metrics.oscr))?)
        }
    })
}

pub fn unknown_families(entry: &Entry) -> Markup {
    let table = failures::unknown_families(&tally::unknown(entry));
    html! { @if table.rows() > 0 { h3 { "Unknown families" } (table) } }
}

/// The confusion matrix: close up, and whole where there are many families.
pub fn known_families(entry: &Entry) -> Result<Markup> {
    let fates = tally::known(entry);
    let caption = "Known test samples before any rejection, pooled over draws, in percent of each row.";
    let view = |limit: usize| -> Result<_> {
        let label = match fates.len() > limit {
            true => format!("the {limit} most confused families"),
            false => format!("all {} families", fates.len()),
        };
        Ok((label, figure(confusion::matrix(&fates, limit), caption)?))
    };
    let mut views = vec![view(confusion::CLOSE)?];
    if fates.len() > confusion::CLOSE {
        views.push(view(confusion::WHOLE)?);
    }
    Ok(html! {
        h3 { "Known families" }
        div.flow { div.matrix { (switch("confusion", "Matrix of", views)?) } (failures::confusions(&fates)) }
    })
}

pub fn diagnostics(entry: &Entry) -> Result<Markup> {
    let first = &entry.draws[0];
    let (gallery, training) =
        (diagnostics::gallery(&first.trial.diagnostics), diagnostics::training(&first.trial.diagnostics));
    let map = entry.draws.iter().find_map(|scored| Some((diagnostics::map(scored)?, &scored.draw.name)));
    Ok(html! {
        @if gallery.is_none() && training.is_none() && map.is_none() {
            p.note { (entry.method) " has no pictures, embedding or training curves to show." }
        }
        @if let Some(svg) = gallery { figure { div.plot { (PreEscaped(svg)) } } }
        div.pair {
            @if let Some((map, draw)) = map {
                (figure(map, &format!("A sample of the embedding in {draw}. Only short distances mean much."))?)
            }
            (figure(training, &format!("Training in {}.", first.draw.name))?)
        }
    })
}
