//! The signed logarithm, `sign(x) · ln(1 + |x|)`, with no branch or library call, so that it takes whole vectors.

use std::f64::consts::{LN_2, SQRT_2};

use fearless_simd::{Level, dispatch};

/// Replaces each finite value by its signed logarithm.
pub(crate) fn signed_logs(values: &mut [f32]) {
    dispatch!(Level::new(), _simd => each(values));
}

#[inline(always)]
fn each(values: &mut [f32]) {
    values.iter_mut().for_each(|value| *value = signed_log(*value));
}

/// With `1 + |x| = 2^e · m` and `m` near 1, that is `e · ln 2 + 2 · artanh((m - 1) / (m + 1))`.
#[inline(always)]
pub(crate) fn signed_log(value: f32) -> f32 {
    const EXPONENT: u32 = 0xff << 23;
    // One less than the exponent, so that the power of two is finite for the largest value too.
    let half = (0.5 + 0.5 * value.abs()) * SQRT_2 as f32;
    let (power, exponent) = (f32::from_bits(half.to_bits() & EXPONENT), (half.to_bits() >> 23) as i32 - 126);
    let (size, power) = (f64::from(value.abs()), 2.0 * f64::from(power));
    let ratio = (size + (1.0 - power)) / (size + (1.0 + power));
    let square = ratio * ratio;
    let series = [11.0, 9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(2.0 / 13.0, |sum, odd| sum * square + 2.0 / odd);
    ((f64::from(exponent) * LN_2 + ratio * series) as f32).copysign(value)
}

#[test]
fn it_is_the_exact_logarithm_rounded_but_for_rare_ties() {
    let mut values = Vec::from_iter((0..f32::MAX.to_bits()).step_by(9973).map(f32::from_bits).chain([f32::MAX, -3.0]));
    let exact = Vec::from_iter(values.iter().map(|&it| (f64::from(it.abs()).ln_1p() as f32).copysign(it)));
    signed_logs(&mut values);
    let apart = Vec::from_iter(values.iter().zip(exact).map(|(a, b)| a.to_bits().abs_diff(b.to_bits())));
    assert!(apart.iter().all(|&steps| steps <= 1) && apart.iter().sum::<u32>() < 20);
}
