//! Which of a draw's test and unknown rows make up an inbox. Every method gets the same ones.

use std::collections::BTreeMap;

use kinless_core::record::{Detection, InboxMix};
use kinless_core::{Predictions, Seed, Threshold, Truth};
use kinless_inbox::Way;
use kinless_method::Method;
use rand::seq::SliceRandom;

/// The result for an inbox, before anything is known of it but its name.
pub(super) fn unjudged(method: &Method, mix: InboxMix, way: Way) -> Detection {
    let detector = if way == Way::AdaDetect { "adadetect" } else { &method.detectors[0].name };
    let (threshold, predictions) = (Threshold::NONE, Predictions::default());
    Detection { detector: detector.into(), threshold, detect_s: 0.0, together: Some(mix), predictions }
}

/// The inbox's places among `truth`, in order. With one seed, a smaller inbox lies within a larger one.
pub(super) fn rows(truth: &[Truth], mix: InboxMix, seed: Seed) -> Vec<usize> {
    let mut order = Vec::from_iter(0..truth.len());
    order.shuffle(&mut seed.with("inbox").rng());
    let (mut known, mut unknown, mut taken) = (Vec::new(), Vec::new(), BTreeMap::new());
    for row in order {
        match truth[row] {
            Truth::Known(_) => known.push(row),
            Truth::Unknown(family) => {
                let count = taken.entry(family).and_modify(|count| *count += 1).or_insert(1);
                unknown.extend(mix.per_family.is_none_or(|most| *count <= most).then_some(row));
            }
        }
    }
    if let Some(share) = mix.unknown_share {
        // Only the side that has too many loses any.
        let (odds, rows) = (share / (1.0 - share), |count: f64| (count.round() as usize).max(1));
        match rows(known.len() as f64 * odds) {
            wanted if wanted <= unknown.len() => unknown.truncate(wanted),
            _ => known.truncate(rows(unknown.len() as f64 / odds)),
        }
    }
    known.append(&mut unknown);
    known.sort_unstable();
    known
}
