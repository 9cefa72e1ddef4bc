//! Finds a positive number by halving its range on a log scale.

/// The point from `low` to `high`, both above 0, at which `too_high` turns true; the nearer end if it never turns.
pub(crate) fn bisect(mut low: f64, mut high: f64, too_high: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..30 {
        let middle = (low * high).sqrt();
        *(if too_high(middle) { &mut high } else { &mut low }) = middle;
    }
    low
}
