//! Every metric of one set of predictions.

use kinless_core::Predictions;

use crate::closed_set::ClosedSet;
use crate::outcome::percent;
use crate::{Outcome, Sweep};

/// Declares the fields, the column names and the values from one list, so that their orders cannot drift apart.
macro_rules! metrics {
    ($($(#[$doc:meta])+ $name:ident,)+) => {
        /// The metrics of one method and detector on one draw, in percent. An undefined one is `None`.
        #[derive(Debug, Clone, Copy, Default, PartialEq)]
        pub struct Metrics {
            $($(#[$doc])+ pub $name: Option<f64>,)+
        }

        impl Metrics {
            /// The column names, in the order of results.csv.
            pub const COLUMNS: [&str; [$(stringify!($name)),+].len()] = [$(stringify!($name)),+];

            /// The values, in the order of [`Self::COLUMNS`].
            pub fn values(&self) -> [Option<f64>; Self::COLUMNS.len()] {
                [$(self.$name),+]
            }
        }
    };
}

metrics! {
    /// Known test samples whose best known family is right, before any rejection.
    c_acc,
    /// The mean of two shares: known test samples accepted and named rightly; unknown samples rejected.
    d_acc,
    /// As `d_acc`, but a known sample only has to be accepted.
    d_acc_binary,
    /// Area under the ROC curve, unknown being positive. Ties count half.
    auroc,
    /// Average precision, unknown being positive.
    aupr_unknown,
    /// The `aupr_unknown` of a constant score: the share of unknown samples.
    aupr_unknown_chance,
    /// Average precision, known being positive.
    aupr_known,
    /// The `aupr_known` of a constant score: the share of known samples.
    aupr_known_chance,
    /// Unknown samples accepted at the lowest cut-off that accepts 95% of known test samples.
    fpr95,
    /// Area under correct classification rate against unknown acceptance rate.
    oscr,
    /// Known test samples that are accepted.
    known_acceptance,
    /// Unknown samples that are rejected.
    unknown_rejection,
    /// Accepted samples, known or not, that are named rightly.
    accepted_accuracy,
    /// `d_acc` at the one cut-off that is best for these very samples.
    oracle_d_acc,
    /// `c_acc` under its closed-set name.
    accuracy,
    /// The mean of the per-family precision.
    macro_precision,
    /// The mean of the per-family recall.
    macro_recall,
    /// The mean of the per-family F1.
    macro_f1,
    /// The harmonic mean of `macro_precision` and `macro_recall`.
    macro_f1_harmonic,
    /// The per-family F1, weighted by support.
    weighted_f1,
}

impl Metrics {
    /// Measures `predictions`.
    pub fn of(predictions: &Predictions) -> Self {
        Self::with_sweep(predictions, &Sweep::of(predictions))
    }

    /// The same, for a caller that already has the sweep of `predictions`.
    pub fn with_sweep(predictions: &Predictions, sweep: &Sweep) -> Self {
        let outcome = Outcome::of(predictions);
        let closed = ClosedSet::of(predictions);
        let total = outcome.total;
        let accuracy = percent(total.correct as f64, total.known);
        let open = total.pairs() > 0;
        let chance = |positives: usize| percent(positives as f64, total.known + total.unknown).filter(|_| open);
        Self {
            c_acc: accuracy,
            d_acc: outcome.d_acc(),
            d_acc_binary: outcome.d_acc_binary(),
            auroc: sweep.auroc(),
            aupr_unknown: sweep.aupr_unknown(),
            aupr_unknown_chance: chance(total.unknown),
            aupr_known: sweep.aupr_known(),
            aupr_known_chance: chance(total.known),
            fpr95: sweep.accepting(95.0).outcome.unknown_acceptance().filter(|_| open),
            oscr: sweep.oscr(),
            known_acceptance: outcome.known_acceptance(),
            unknown_rejection: outcome.unknown_rejection(),
            accepted_accuracy: outcome.accepted_accuracy(),
            oracle_d_acc: sweep.oracle().and_then(|cut| cut.outcome.d_acc()),
            accuracy,
            macro_precision: closed.macro_precision(),
            macro_recall: closed.macro_recall(),
            macro_f1: closed.macro_f1(),
            macro_f1_harmonic: closed.macro_f1_harmonic(),
            weighted_f1: closed.weighted_f1(),
        }
    }
}
