//! Extra trees' cut: a uniform draw within the node's range.

use std::hint::select_unpredictable;

use kinless_core::Rng;
use rand::RngExt;

use super::columns::{Column, Feature, between};
use super::node::{Cut, Node, Side};

/// Values by their bits, rearranged to sort as integers. Nothing is lost, and a cut needs no look-up.
pub(super) struct Exact(Column<i32>);

/// Negative floats sort backwards. Flipping them twice gives the bits back.
fn flipped(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

fn code_of(value: f32) -> i32 {
    flipped(value.to_bits().cast_signed())
}

fn value_of(code: i32) -> f32 {
    f32::from_bits(flipped(code).cast_unsigned())
}

impl Feature for Exact {
    type Code = i32;

    fn new(values: Vec<f32>) -> Self {
        Self(Column::new(values.into_iter().map(code_of).collect()))
    }

    fn column(&self) -> &Column<i32> {
        &self.0
    }

    fn cut(&self, node: &mut Node<i32>, to_beat: f64, rng: &mut Rng) -> Option<Cut<i32>> {
        let (low, high) = (value_of(node.range.0), value_of(node.range.1));
        // A draw just below 0 may round to -0.0. It is 0 to a comparison of floats, so it must be in the codes too.
        let value = between(low, high, rng.random()) + 0.0;
        let level = code_of(value);
        let (mut left, mut right) = (node.whole, Side::default());
        if let Some(count) = node.listed {
            for index in node.entries[..count].partition_point(|entry| entry.code <= level)..count {
                node.move_right(node.entries[index], &mut left, &mut right);
            }
            node.move_back();
        } else {
            // Running totals, because a loop for each family would end where no processor could predict.
            let mut total = 0;
            for (code, &weight) in node.codes.iter_mut().zip(&node.weights) {
                total += select_unpredictable(*code > level, i32::from(weight), 0);
                *code = total;
            }
            let mut before = 0;
            for (&(_, weight), &end) in node.votes.iter().zip(&node.ends) {
                let moved = i64::from(node.codes[end - 1] - std::mem::replace(&mut before, node.codes[end - 1]));
                left.add(weight.into(), -moved);
                right.add(0, moved);
            }
        }
        node.beats(left, right, to_beat).then(|| Cut { level, value, purity: left.purity() + right.purity() })
    }
}

#[test]
fn codes_keep_the_order_and_the_value() {
    let values = [f32::MIN, -1.5, -1e-45, 0.0, 1e-45, 2.0, f32::MAX];
    assert!(values.map(code_of).is_sorted_by(|a, b| a < b));
    assert_eq!(values.map(code_of).map(value_of), values);
}
