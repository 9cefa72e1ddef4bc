//! Scores worked out by hand. `agreement` covers the detectors that pytorch-ood has.

use kinless_core::{Observed, Outputs, Seed};
use ndarray::{Array2, array};
use rand::RngExt;

use crate::{assert_close, build, embedded, fit_with, logits, scores};

#[test]
fn logit_scores_of_three_to_one_odds() {
    let rows = logits(array![[3f32.ln(), 0.]]);
    for (name, want) in [
        ("max-softmax", -3f64.ln()),
        ("max-logit", -3f64.ln()),
        ("energy", -4f64.ln()),
        ("entropy", -0.75 * 0.75f64.ln() - 0.25 * 0.25f64.ln()),
        ("gen", 0.1875f64.powf(0.1)),
        ("kl-matching", 0.0),
    ] {
        assert_close(&scores(name, &rows, &[0], &rows), &[want]);
    }
}

#[test]
fn the_fitted_temperature_makes_confidence_equal_accuracy() {
    let rows = logits(array![[5., 0.], [5., 0.], [5., 0.], [5., 0.]]);
    assert_close(&scores("temperature-scaling", &rows, &[0, 0, 0, 1], &rows)[..1], &[-3f64.ln()]);
}

#[test]
fn distances_in_the_plane() {
    let train =
        embedded(array![[-1., -2.], [1., 2.], [-1., 2.], [1., -2.], [9., -2.], [11., 2.], [9., 2.], [11., -2.]]);
    let score = |choice| scores(choice, &train, &[0, 0, 0, 0, 1, 1, 1, 1], &embedded(array![[4., 6.]]));
    // Deviations are 1 and 2 within a family, and √26 and 2 overall.
    assert_close(&score("mahalanobis"), &[5.]);
    assert_close(&score("relative-mahalanobis"), &[25. - 9. - 1. / 26.]);
    assert_close(&score("gmm"), &[12.5 + (2. * 2. * std::f64::consts::TAU).ln() - (-10f64).exp().ln_1p()]);
    assert_close(&score("{ kind = 'knn', k = 1, normalise = false }"), &[5.]);
    assert_close(&score("{ kind = 'knn', k = 3, normalise = false }"), &[41f64.sqrt()]);
    assert_close(&score("{ kind = 'knn', k = 1, normalise = false, relative = true }"), &[5. / 41f64.sqrt()]);
}

#[test]
fn cade_counts_median_deviations() {
    // Family 0's distances to its mean are 1, 1, 2, 2, 4, 4: the median is 2, and the median deviation 1.
    let train = embedded(array![[-1.], [1.], [-2.], [2.], [-4.], [4.], [1000.]]);
    assert_close(&scores("cade", &train, &[0, 0, 0, 0, 0, 0, 1], &embedded(array![[7.]])), &[5. / 1.4826]);
}

#[test]
fn credibility_ranks_a_row_within_its_predicted_family() {
    let tuning = logits(array![[1., 0.], [2., 0.], [3., 0.], [0., 9.]]);
    let rows = logits(array![[4., 0.], [2., 0.], [0.5, 0.], [0., 2.5]]);
    // Family 1 has one row, so the last score is a rank among all four.
    let got = scores("{ kind = 'conformal-credibility', min_rows = 2 }", &tuning, &[0, 0, 0, 1], &rows);
    assert_close(&got, &[0., 1. / 4., 3. / 4., 2. / 5.]);
}

#[test]
fn one_sidedness_is_the_squared_length_of_the_mean_direction() {
    let rows = |inputs: Array2<f32>| Outputs { inputs: Some(inputs.clone()), ..logits(inputs) };
    let train = rows(array![[0., 2.], [0., -3.], [-1., 0.]]);
    // From (1, 0), the two nearest lie at right angles and √2 away. A copy adds no direction.
    let unit = 2f64.sqrt() / (2f64.sqrt() + 0.003);
    let got = scores("{ kind = 'one-sidedness', k = 2 }", &train, &[0, 1, 1], &rows(array![[5., 0.], [0., 1.]]));
    assert_close(&got, &[unit * unit / 2.0, unit * unit / 4.0]);
}

#[test]
fn a_broken_bound_counts_the_rows_that_stood_on_it() {
    let rows = |inputs: Array2<f32>| {
        let first_family = Array2::zeros((inputs.nrows(), 2));
        Outputs { inputs: Some(inputs), ..logits(first_family) }
    };
    let train = rows(array![[7., 0.], [7., 0.], [7., 0.], [7., 2.], [9., 9.]]);
    let scored = rows(array![[7., 1.], [7., 3.], [8., 2.], [6., -1.]]);
    assert_close(&scores("broken-bounds", &train, &[0, 0, 0, 0, 1], &scored), &[1f64, 2., 5., 6.].map(f64::ln));
}

#[test]
fn leaf_proximity_equals_comparing_every_pair() {
    let mut rng = Seed(0).rng();
    let mut forest = |rows, leaves| Outputs {
        leaves: Some(Array2::from_shape_fn((rows, 12), |_| rng.random_range(0..leaves))),
        ..logits(Array2::zeros((rows, 2)))
    };
    let (train, rows) = (forest(40, 3), forest(10, 4));
    let by_pairs = |row: ndarray::ArrayView1<u32>| {
        let shared = |other: ndarray::ArrayView1<u32>| row.iter().zip(other).filter(|(a, b)| a == b).count();
        let mut shared: Vec<usize> = train.leaves().unwrap().rows().into_iter().map(shared).collect();
        shared.sort_unstable();
        1.0 - shared[37..].iter().sum::<usize>() as f64 / 36.0
    };
    let want: Vec<f64> = rows.leaves().unwrap().rows().into_iter().map(by_pairs).collect();
    assert_close(&scores("{ kind = 'leaf-proximity', k = 3 }", &train, &[[0, 1]; 20].concat(), &rows), &want);
    let logs: Vec<f64> = want.iter().map(|novelty| -(1.01 - novelty).ln()).collect();
    assert_close(
        &scores("{ kind = 'leaf-proximity', k = 3, log = true }", &train, &[[0, 1]; 20].concat(), &rows),
        &logs,
    );
}

#[test]
fn another_width_or_a_cut_off_state_is_an_error() {
    let train = Observed { outputs: &embedded(array![[1., 0.], [0., 1.]]), labels: &[0, 1] };
    for name in ["knn", "mahalanobis", "gmm", "she", "cade", "nnguide"] {
        let scorer = fit_with(name, train, train);
        let error = scorer.novelty(&embedded(array![[1., 2., 3.]])).unwrap_err().to_string();
        assert_eq!(error, "the detector was fitted on 2 columns, but was given 3");
        let mut saved = scorer.save().unwrap();
        saved.entries.values_mut().for_each(|bytes| *bytes = bytes[..bytes.len() - 3].to_vec().into());
        assert!(build(name).unwrap().load(&saved).is_err());
    }
}
