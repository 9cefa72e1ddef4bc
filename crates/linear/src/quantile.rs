//! Quantiles.

/// The value below which `share` of `values` lie, interpolated as NumPy does; 0 if there are none. Reorders them.
pub fn quantile<T: Copy + Into<f64>>(values: &mut [T], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let place = share * last as f64;
    let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, |&a, &b| a.into().total_cmp(&b.into()));
    let low: f64 = low.into();
    let high = above.iter().map(|&value| value.into()).reduce(f64::min).unwrap_or(low);
    low + (high - low) * place.fract()
}

#[test]
fn quantiles_interpolate() {
    assert_eq!([0.0, 0.5, 0.75, 1.0].map(|share| quantile(&mut [8f32, 0., 4., 2.], share)), [0., 3., 5., 8.]);
}
