//! The sections that follow the chosen method and detector.

use maud::{Html, html};

use super::parts::{any, switch};
use crate::figures::confusion::{self, Matrix};
use crate::figures::curves::Curve;
use crate::figures::gallery::Gallery;
use crate::figures::threshold::{RATES, Stop, trade_off};
use crate::figures::{diagnostics, scores};
use crate::study::{Board, Entry, STEPS, acceptance, tally};
use crate::tables::failures;
use crate::text;

/// The most draws that get a histogram.
const HISTOGRAMS: usize = 5;

/// The slider, its read-outs and the figures that follow it.
pub fn threshold(board: &Board, entry: &Entry) -> Html {
    let histograms =
        entry.scored().take(HISTOGRAMS).map(|scored| (scored.draw.name.clone(), any(scores::histogram(scored))));
    let curves =
        [("a linear axis", false), ("a logarithmic axis", true)].into_iter().filter_map(|(name, logarithmic)| {
            let [roc, oscr] = Curve::ALL.map(|curve| curve.chart(board, Some(entry), logarithmic));
            Some((name.into(), html! { div.pair { (roc?) (oscr?) } }))
        });
    html! {
        dl.tiles.rates {
            @for (name, rate, pen) in RATES {
                @let values: Vec<_> = Stop::all().map(|stop| text::percent(stop.mean(entry, rate))).collect();
                @if Stop::Calibrated.mean(entry, rate).or(Stop::Step(STEPS).mean(entry, rate)).is_some() {
                    div style={ "border-color:" (pen.colour) } {
                        dt { (name) }
                        dd data-values=(serde_json::json!(values)) { (text::percent(Stop::Calibrated.mean(entry, rate))) }
                    }
                }
            }
            div.stops {
                @for (index, stop) in Stop::all().enumerate().skip(STEPS + 1) {
                    @if let Some(place) = stop.place(entry) {
                        button type="button" data-stop=(index) data-step=((place / acceptance(1)).round()) { (format!("{stop:?}")) }
                    }
                }
            }
        }
        input.slider type="range" min="0" max=(STEPS) autocomplete="off" aria-label="Threshold: accept more known samples";
        (trade_off(entry))
        (switch("draw", "Scores in", histograms))
        (switch("axis", "Curves on", curves))
    }
}

pub fn unknown_families(_: &Board, entry: &Entry) -> Html {
    let table = failures::unknown_families(&tally::unknown(entry));
    html! { @if table.rows() > 0 { h3 { "Unknown families" } (table) } }
}

/// The confusion matrix: close up, and whole where there are many families.
pub fn known_families(entry: &Entry) -> Html {
    let tallies = tally::known(entry);
    let close = (format!("the {} most confused families", confusion::CLOSE), confusion::CLOSE);
    let whole = match tallies.len() > confusion::WHOLE {
        true => format!("the {} most confused families", confusion::WHOLE),
        false => "all families".into(),
    };
    let views = [(tallies.len() > confusion::CLOSE).then_some(close), Some((whole, confusion::WHOLE))];
    let views = views.into_iter().flatten().map(|(label, limit)| (label, any(Matrix::of(&tallies, limit))));
    html! {
        h3 { "Known families" }
        div.flow { div { (switch("confusion", "Matrix of", views)) } (failures::confusions(&tallies)) }
    }
}

pub fn diagnostics(entry: &Entry) -> Html {
    let first = &entry.draws[0];
    let (gallery, training) = (Gallery::of(&first.trial.diagnostics), diagnostics::training(first));
    let map = entry.scored().find_map(diagnostics::map);
    html! {
        @if gallery.is_none() && training.is_none() && map.is_none() {
            p.note { (entry.method) " has no pictures, embedding or training curves to show." }
        }
        (any(gallery))
        div.pair { (any(map)) (any(training)) }
    }
}
