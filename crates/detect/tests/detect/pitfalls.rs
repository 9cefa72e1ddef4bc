//! Faults that users of similar tools have hit.

use kinless_core::{Family, Observed, Seed};
use ndarray::{Array2, array};
use rand::RngExt;

use crate::{assert_close, embedded, fit_with, logits, scores};

#[test]
fn sparse_features_with_a_singular_covariance_still_rank_rows() {
    // More columns than rows; every column stands twice, and the last ten never fire.
    let mut rng = Seed(0).rng();
    let flags = Array2::from_shape_fn((20, 30), |(_, column)| f32::from(column < 25 && rng.random_bool(0.1)));
    let train = embedded(Array2::from_shape_fn((20, 60), |(row, column)| flags[[row, column / 2]]));
    let mut rows = train.select(&[0, 0]);
    rows.embedding.as_mut().unwrap()[[1, 59]] = 1.0;
    let labels: Vec<Family> = (0..20).map(|row| row % 2).collect();
    for name in ["mahalanobis", "gmm"] {
        let got = scores(name, &train, &labels, &rows);
        assert!(got[1] > got[0] + 100.0, "{name}: {got:?}");
    }
    let relative = scores("relative-mahalanobis", &train, &labels, &rows);
    assert_close(&relative[..1], &relative[1..]);
}

#[test]
fn scores_keep_their_order_after_softmax_saturates() {
    // From the second row on, the top probability is exactly 1 in f32, and from the fourth in f64.
    let rows =
        logits(array![[10., 0., 0.], [20., 0., 0.], [21., 0., 0.], [60., 0., 0.], [61., 0., 0.], [300., 0., 0.]]);
    for name in ["max-softmax", "temperature-scaling", "max-logit", "energy", "entropy", "gen"] {
        let got = scores(name, &rows, &[0; 6], &rows);
        assert!(got.is_sorted_by(|a, b| a > b), "{name}: {got:?}");
    }
}

#[test]
fn a_family_with_no_rightly_classified_row_keeps_a_pattern() {
    let mut rows = embedded(array![[1., 0.], [0., 2.], [0., 4.]]);
    let train = rows.clone();
    rows.logits.column_mut(1).fill(1.0);
    assert_close(&scores("she", &train, &[0, 1, 1], &rows), &[0., -6., -12.]);
    // KL matching has no template for it, and measures against the other family's.
    let p = 1.0 / (1.0 + 1f64.exp());
    let divergence = p * (2.0 * p).ln() + (1.0 - p) * (2.0 * (1.0 - p)).ln();
    assert_close(&scores("kl-matching", &train, &[0, 1, 1], &rows), &[divergence; 3]);
}

#[test]
fn a_family_smaller_than_the_tail_or_k_has_a_fallback() {
    let train = embedded(array![[0., 0.], [3., 4.], [20., 0.]]);
    let score = |choice| scores(choice, &train, &[0, 0, 1], &embedded(array![[0., 0.]]));
    assert_close(&score("{ kind = 'knn', k = 50, normalise = false }"), &[20.]);
    assert_close(&score("{ kind = 'knn', k = 50, normalise = false, relative = true }"), &[5. / 20.]);

    // Family 1 has one row. Near it a sample is known, and far from it, however sure the classifier, unknown.
    let train = logits(array![[9., 0.], [10., 0.], [12., 1.], [0., 10.]]);
    let got = scores("openmax", &train, &[0, 0, 0, 1], &logits(array![[0., 10.1], [0., 30.]]));
    assert!(got[0] < 0.0 && got[1] > 0.0, "{got:?}");
}

#[test]
fn openmax_learns_nothing_from_a_misclassified_row() {
    let train = logits(array![[9., 0.], [10., 0.], [12., 1.], [0., 10.], [1., 12.], [0., 9.], [0., 30.]]);
    let (labels, rows) = ([0, 0, 0, 1, 1, 1, 0], logits(array![[10., 0.], [20., 3.], [0., 11.]]));
    let without = scores("openmax", &train.select(&[0, 1, 2, 3, 4, 5]), &labels[..6], &rows);
    assert_eq!(scores("openmax", &train, &labels, &rows), without);
}

#[test]
fn fusion_does_not_take_its_scale_from_rows_that_find_themselves() {
    let (train, tuning) = (embedded(array![[0.], [100.]]), embedded(array![[2.], [106.]]));
    let knn = "{ kind = 'knn', k = 1, normalise = false }";
    assert_eq!(scores(knn, &train, &[0, 1], &train), [0., 0.]);
    let observed = |outputs| Observed { outputs, labels: &[0, 1] };
    let fusion = fit_with(&format!("{{ kind = 'fusion', parts = [{knn}] }}"), observed(&train), observed(&tuning));
    assert_close(&fusion.novelty(&tuning).unwrap(), &[-1., 1.]);
}
