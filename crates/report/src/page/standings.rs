//! The leaderboard and the paired comparisons, each opening with its answer in words.

use maud::{Html, html};

use super::parts::{any, switch};
use crate::figures;
use crate::study::{Board, Entry, Headline};
use crate::tables::ranking::{self, REJECTING_ALL};
use crate::tables::{inbox, metrics};
use crate::text;

pub fn best(board: &Board) -> Html {
    let (leader, headline) = (board.leader(), board.headline);
    let mean = headline.mean(leader);
    let contested = board.entries.iter().any(|other| other.complete() && headline.separates(leader, other));
    let doubtful = contested && !headline.clearly_leads(leader, board);
    let stress = |text: String| html! { @if doubtful { (text) } @else { b { (text) } } };
    html! {
        p.verdict {
            (stress(leader.label()))
            (if board.entries.len() > 1 { " has the highest " } else { " is the only result. Its " })
            (headline.name()) (if board.entries.len() > 1 { ", " } else { " is " })
            (stress(text::percent(mean) + "%"))
            @if leader.complete() && !board.entries.iter().all(Entry::complete) { ", of those that finished every draw" }
            @if doubtful { ", but its lead is within noise" }
            "."
            @if headline == Headline::CAcc {
                " No family was held out as unknown."
            } @else if mean < Some(REJECTING_ALL) {
                " That is " b { "less than the 50%" } " that rejecting every sample would score."
            } @else {
                " Rejecting every sample would score 50%."
            }
            @if let twins @ Some(0.05..) = leader.mean(|scored| scored.trial.twins) {
                " " b { (text::percent(twins)) "%" } " of its test samples have a twin in training: one that it cannot tell them from."
            }
        }
        (ranking::leaderboard(board))
        details { summary { "Every other metric" } (any(metrics::open_set(board))) (metrics::closed_set(board)) }
    }
}

pub fn sure(board: &Board) -> Html {
    let (leader, baseline) = (board.leader(), board.baseline());
    let others: Vec<_> = board.entries.iter().filter(|other| board.headline.separates(leader, other)).collect();
    // By C_Acc, one detector speaks for its method.
    let others: Vec<_> =
        others.into_iter().filter(|other| board.headline != Headline::CAcc || other.id == other.main).collect();
    let gaps: Vec<_> = others.iter().filter_map(|entry| Some((entry, board.headline.gap(leader, entry)?))).collect();
    let references = [baseline].into_iter().chain(board.principals().filter(|entry| entry.id != baseline.id));
    let tables = references.map(|reference| (reference.label(), html! { (ranking::gaps(board, reference)) }));
    html! {
        p.verdict {
            @if let Some((entry, gap)) = gaps.first() {
                "The lead over " (entry.label()) " is "
                (format!("{:.2}", gap.estimate.value).replace('-', "−")) " points"
                @match gap.estimate.interval {
                    Some((low, high)) => {
                        " (95% interval " (text::signed(low)) " to " (text::signed(high)) "): "
                        b { (if gap.real() { "more than noise" } else { "within noise" }) }
                        @if gap.draws == 1 { " on this draw’s samples" } "."
                    }
                    None => ", with no interval.",
                }
                @if gaps.len() > 1 {
                    @let behind = gaps.iter().filter(|(_, gap)| gap.ahead()).count();
                    " The leader is clearly ahead of "
                    @match behind {
                        0 => "none of the ",
                        _ if behind == gaps.len() => "all ",
                        _ => { (behind) " of the " }
                    }
                    (gaps.len()) " others."
                }
                @if gap.draws == 1 {
                    " One draw cannot show how much the split and the training matter: raise " code { "split.repeats" } "."
                }
            } @else if others.is_empty() {
                "There is no other result on these draws to compare it with."
            } @else {
                "No other result finished a draw that the leader did, so its lead cannot be told from the luck of the split."
            }
        }
        @if !others.is_empty() { (switch(&format!("reference-{}", leader.id), "Compare with", tables)) }
    }
}

/// What judging an inbox together gained.
pub fn together(board: &Board) -> Html {
    html! { @if !board.together.is_empty() {
        (inbox::gains(board))
        div.pair { (any(figures::inbox::by_share(board))) (any(figures::inbox::by_family_size(board))) }
    } }
}
