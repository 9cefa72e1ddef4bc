//! Shannon entropy in bits, in the two precisions that the reference uses.

/// The entropy of a histogram, in double precision.
pub(crate) fn of_counts(counts: impl Iterator<Item = u32>, total: usize) -> f64 {
    let shares = counts.filter(|&count| count > 0).map(|count| f64::from(count) / total as f64);
    shares.fold(0.0, |sum, share| sum - share * share.log2())
}

/// One bin's part of the entropy, -p log2 p, in single precision.
pub(crate) fn term(count: u32, total: u32) -> f32 {
    let share = count as f32 / total as f32;
    -share * share.log2()
}

/// Adds up to 128 terms in NumPy's order: eight running sums, joined as a tree, then the rest one by one.
///
/// The order decides the last bit, and with it the row of a window whose entropy lies on a boundary.
pub(crate) fn numpy_sum(terms: &[f32]) -> f32 {
    let (eights, rest) = terms.as_chunks::<8>();
    let [a, b, c, d, e, f, g, h] =
        eights.iter().fold([0.0; 8], |sums, eight| std::array::from_fn(|i| sums[i] + eight[i]));
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |sum, term| sum + term)
}
