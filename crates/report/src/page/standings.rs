//! The leaderboard and the paired comparisons, each opening with its answer in words.

use kinless_core::Result;
use maud::{Markup, html};

use super::parts::{figure, switch};
use crate::compare::{Gap, Headline};
use crate::figures::overview;
use crate::study::{Board, Entry};
use crate::tables::ranking;
use crate::text;

pub fn best(board: &Board) -> Result<Markup> {
    let (leader, headline) = (board.leader(), board.headline);
    let unpaired =
        board.entries.iter().any(|entry| headline.gap(entry, leader).is_none_or(|gap| gap.draws < entry.draws.len()));
    let openness = "Mean D_Acc at each openness: 1 − √(2K / (2K + U)), for K known and U unknown families.";
    Ok(html! {
        p.verdict {
            b { (leader.label()) }
            (if board.entries.len() > 1 { " has the highest " } else { " is the only result. Its " })
            (headline.name()) (if board.entries.len() > 1 { ", " } else { " is " })
            b { (text::percent(headline.mean(leader))) "%" }
            @if leader.complete() && !board.entries.iter().all(Entry::complete) {
                ", of those that finished every draw"
            }
            "."
            @if headline == Headline::CAcc { " No family was held out as unknown." }
            @if let twins @ Some(0.05..) = leader.mean(|scored| scored.trial.twins) {
                " " b { (text::percent(twins)) "%" } " of its test rows have a twin in training."
            }
            @if unpaired { " Not all rows cover the same draws, so trust the paired gaps below over this order." }
        }
        (ranking::leaderboard(board))
        p.note {
            "C_Acc: known samples named rightly, before any rejection. "
            @if headline == Headline::DAcc {
                "D_Acc: the mean of known samples accepted and named rightly, and unknown samples rejected."
            }
        }
        details {
            summary { "Every other metric" }
            @if let Some(table) = ranking::open_set(board) { (table) }
            (ranking::closed_set(board))
        }
        (figure(overview::openness(board), openness)?)
    })
}

pub fn sure(board: &Board) -> Result<Markup> {
    let leader = board.leader();
    // Detectors of one method share its C_Acc, so by that figure they are no rivals.
    let rival = |entry: &&Entry| board.headline != Headline::CAcc || entry.id == entry.main;
    let others: Vec<_> = board.entries[1..].iter().filter(rival).collect();
    let gaps: Vec<_> = others.iter().filter_map(|entry| Some((entry, board.headline.gap(leader, entry)?))).collect();
    let clear = |gap: &Gap| gap.real() && gap.estimate.value > 0.0;
    let tables = board.principals().map(|reference| (reference.label(), html! { (ranking::gaps(board, reference)) }));
    Ok(html! {
        p.verdict {
            @if let Some((entry, gap)) = gaps.first() {
                "The lead over " b { (entry.label()) } " is "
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
                    @let behind = gaps.iter().filter(|(_, gap)| clear(gap)).count();
                    " The leader is clearly ahead of "
                    @match behind {
                        0 => "none of the ",
                        _ if behind == gaps.len() => "all ",
                        _ => { (behind) " of the " }
                    }
                    (gaps.len()) " others."
                }
                @if gap.draws == 1 {
                    " One draw cannot show how much the split and the training matter: raise "
                    code { "split.repeats" } "."
                }
            } @else if others.is_empty() {
                "There is no other result to compare it with."
            } @else {
                "No other result shares a draw with the leader, so its lead cannot be told from the luck of the split."
            }
        }
        @if !others.is_empty() { (switch(&format!("reference-{}", leader.id), "Compare with", tables.collect())?) }
    })
}
