//! The training rows as trees read them: column by column, with each value replaced by an integer in the same order.

use kinless_core::Rng;

use super::node::{Cut, Node};

/// One feature's values, in the form that one way of cutting reads fastest.
pub(super) trait Feature: Send + Sync + Sized {
    /// What stands for a value.
    type Code: Copy + Ord + Default + Send + Sync;

    /// `values` are finite, and none is -0.0.
    fn new(values: Vec<f32>) -> Self;

    fn column(&self) -> &Column<Self::Code>;

    /// Its cut of `node`, which has just read the column, if that is purer than `to_beat`.
    fn cut(&self, node: &mut Node<Self::Code>, to_beat: f64, rng: &mut Rng) -> Option<Cut<Self::Code>>;
}

pub(super) struct Column<C> {
    /// By row.
    pub codes: Vec<C>,
    pub least: C,
    /// In a sparse column, the rows above the least code with their codes, in rising order.
    pub raised: Option<Vec<(u32, C)>>,
}

impl<C: Copy + Ord + Default> Column<C> {
    pub fn new(codes: Vec<C>) -> Self {
        let least = codes.iter().copied().min().unwrap_or_default();
        let mut raised: Vec<(u32, C)> = (0..).zip(codes.iter().copied()).filter(|&(_, code)| code > least).collect();
        let raised = (raised.len() <= codes.len() / 3).then(|| {
            raised.sort_by_key(|&(_, code)| code);
            raised
        });
        Self { codes, least, raised }
    }
}

/// The value that lies `share` of the way from `low` to `high`, and below `high`.
pub(super) fn between(low: f32, high: f32, share: f64) -> f32 {
    let value = (f64::from(low) + share * (f64::from(high) - f64::from(low))) as f32;
    if value < high { value } else { low }
}
