//! The score of a row among the others.
//!
//! With `own = -ln(1 - rank)` of a row's own novelty in the pool,
//!
//! `novelty = 0.3 · own + ln(spread(own) / spread(1)) + steady · (1.5 ln spread(1) + 0.75 ln(contrast + 0.1))`.
//!
//! The second term is high among rows that look novel, and the last where the pool outnumbers the training rows.
//! `steady` falls from 1 to 0 as the known families drift, since a new wave of one outnumbers its training rows too.

use kinless_core::{Context, Error, Family, Matrix, Result, Seed};
use serde::{Deserialize, Serialize};

use crate::contrast::contrast;
use crate::graph::Graph;
use crate::pool::Pool;
use crate::{Learned, Scored, p_values};

/// An inbox of fewer samples gets the single-row verdicts.
pub const SMALLEST_INBOX: usize = 20;
/// With less [`Graph::clumping`] there is nothing to gain, and a lone sample of a new family would only lose.
const CLUMPED: f64 = 3.0;
/// `steady` is 1 up to the first [`Graph::drift`], and 0 from the second.
const STEADY: f64 = 0.15;
const DRIFTED: f64 = 0.35;

/// How an inbox is judged.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Way {
    /// Each row's own novelty, spread over its neighbours and joined with the contrast.
    #[default]
    Full,
    /// The baseline: a forest that tells the pool from the training rows. It reads no family and no novelty.
    AdaDetect,
}

/// The scores of rows that were judged together, higher for more novel rows. They compare only with each other.
#[derive(Debug, Clone, PartialEq)]
pub struct Together {
    /// Of each calibration row.
    pub calibration: Vec<f64>,
    /// Of each row of the inbox.
    pub novelty: Vec<f64>,
    /// Of each row of the inbox; see [`p_values`].
    pub p_values: Vec<f64>,
}

/// Judges `inbox` as a whole. `calibration` holds rows of known families, none of which is among the `learned`.
///
/// `None` says that the single-row verdicts stand: the inbox is smaller than [`SMALLEST_INBOX`], or under
/// [`Way::Full`] its novel rows do not resemble each other.
pub fn judge(
    learned: Learned,
    calibration: Scored,
    inbox: Scored,
    way: Way,
    seed: Seed,
    context: &dyn Context,
) -> Result<Option<Together>> {
    let (rows, labels) = learned.sample(seed.with("learned"))?;
    for scored in [calibration, inbox] {
        learned.matches(scored.rows, scored.novelty.len())?;
        if let Some(score) = scored.novelty.iter().find(|score| !score.is_finite()) {
            return Err(Error::failed(format!("a row has the novelty {score}; every one must be finite")));
        }
    }
    if calibration.rows.is_empty() {
        return Err(Error::failed(
            "judging an inbox together needs held-out rows of known families, and there are none",
        ));
    }
    if inbox.rows.len() < SMALLEST_INBOX {
        return Ok(None);
    }
    let (pool, seed) = (Pool::new([calibration, inbox], seed.with("pool")), seed.with("contrast"));
    let scores = match way {
        Way::Full => full(&rows, &labels, &pool, seed, context)?,
        Way::AdaDetect => {
            let votes = contrast(&rows, &vec![0; rows.len()], &pool, seed, context)?;
            Some(pool.given.iter().map(|&(row, _)| votes[row]).collect())
        }
    };
    Ok(scores.map(|mut scores: Vec<f64>| {
        let novelty = scores.split_off(calibration.rows.len());
        Together { p_values: p_values(&scores, &novelty), calibration: scores, novelty }
    }))
}

fn full(
    learned: &Matrix,
    labels: &[Family],
    pool: &Pool,
    seed: Seed,
    context: &dyn Context,
) -> Result<Option<Vec<f64>>> {
    let graph = Graph::new(learned, labels, pool, context)?;
    if graph.clumping() < CLUMPED {
        return Ok(None);
    }
    let own = |rank: f64| -(1.0 - rank).ln();
    let novel = graph.spread(&pool.ranks.iter().map(|&rank| own(rank)).collect::<Vec<_>>());
    let apart = graph.spread(&vec![1.0; pool.rows.len()]);
    let votes = contrast(learned, labels, pool, seed, context)?;
    let steady = ((DRIFTED - graph.drift()) / (DRIFTED - STEADY)).clamp(0.0, 1.0);
    let score = |&(row, rank): &(usize, f64)| {
        let outnumbering = 1.5 * apart[row].ln() + 0.75 * (votes[row] + 0.1).ln();
        0.3 * own(rank) + (novel[row] / apart[row]).ln() + steady * outnumbering
    };
    Ok(Some(pool.given.iter().map(score).collect()))
}
