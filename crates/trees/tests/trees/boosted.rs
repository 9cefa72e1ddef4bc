use kinless_core::{Family, Labelled, Seed, Unattended};
use ndarray::{Array2, array};
use rand::RngExt;

use crate::{accuracy, build, fit, matrix, quadrants};

#[test]
fn one_round_takes_the_newton_step_of_each_leaf() {
    let train = Labelled { inputs: matrix(array![[0.], [0.], [10.], [10.]]), labels: vec![0, 0, 1, 1] };
    let model = fit("kind = 'boosted-trees', rounds = 1, rate = 0.5, l2 = 1.5, encoding.scaling = 'none'", &train);
    // The odds start even, so each side has G = ±1 and H = 0.5. The step is 0.5 · 1 / (0.5 + 1.5).
    let logits = model.outputs(&matrix(array![[4.9], [5.1]]), &[]).unwrap().logits;
    assert_eq!(logits, array![[0.25, -0.25], [-0.25, 0.25]]);
}

#[test]
fn they_generalise_from_a_sample_of_the_rows() {
    let model = fit("kind = 'boosted-trees', rounds = 30, features = 0.5, sample = 0.1", &quadrants(3000, 0));
    assert!(accuracy(&*model, &quadrants(500, 1)) > 0.97);
}

#[test]
fn families_of_one_row_are_learnt_and_a_stranger_is_like_none() {
    // Each family raises four columns of its own. Families 0 to 2 have 100 rows, and 3 to 5 have one.
    let mut rng = Seed(0).rng();
    let mut rows = |labels: Vec<Family>| {
        let value =
            |(row, column): (usize, usize)| f32::from(column / 4 == labels[row] as usize || rng.random_bool(0.05));
        Labelled { inputs: matrix(Array2::from_shape_fn((labels.len(), 28), value)), labels }
    };
    let train = rows((0..300).map(|row| row % 3).chain(3..6).collect());
    let model = fit("kind = 'boosted-trees'", &train);
    assert_eq!(accuracy(&*model, &train), 1.0);
    let strangers = model.outputs(&rows(vec![6; 20]).inputs, &[]).unwrap().logits;
    assert!(strangers.iter().all(|&log_odds| log_odds < 0.0), "{strangers}");
}

#[test]
fn one_family_or_constant_columns_give_finite_logits() {
    for (values, labels) in [(array![[1.], [2.]], vec![0, 0]), (array![[1.], [1.]], vec![0, 1])] {
        let train = Labelled { inputs: matrix(values), labels };
        let model = fit("kind = 'boosted-trees', rate = 1, l2 = 0.001", &train);
        assert!(model.outputs(&train.inputs, &[]).unwrap().logits.iter().all(|logit| logit.is_finite()));
    }
}

#[test]
fn damaged_boosted_trees_are_an_error_or_still_trees() {
    let (settings, train) = ("kind = 'boosted-trees', rounds = 2, leaves = 3, bins = 3", quadrants(40, 0));
    let (classifier, saved) = (build(settings).unwrap(), fit(settings, &train).save().unwrap());
    let mut refused = 0;
    for entry in ["trees.msgpack", "bins.msgpack"] {
        let bytes = saved.bytes(entry).unwrap();
        for (at, byte) in (0..bytes.len()).flat_map(|at| [(at, 0), (at, 0x7f), (at, 0xff)]) {
            let damaged = saved.clone().with_bytes(entry, [&bytes[..at], &[byte], &bytes[at + 1..]].concat());
            match classifier.load(&damaged, &Unattended) {
                Ok(model) => assert!(model.outputs(&train.inputs, &[]).unwrap().logits.iter().all(|it| it.is_finite())),
                Err(_) => refused += 1,
            }
        }
    }
    assert!(refused > 0);
}
