use kinless_core::{Family, Labelled, Need, Seed, Unattended};
use ndarray::{Array2, array};
use rand::RngExt;

use crate::{accuracy, build, fit, matrix, quadrants, share};

const ONE_PLAIN_TREE: &str = "kind = 'forest', trees = 1, bootstrap = false, encoding.scaling = 'none'";

#[test]
fn both_kinds_of_split_fit_their_rows_and_generalise() {
    // More distinct values than a column has levels.
    let (train, test) = (quadrants(9000, 0), quadrants(500, 1));
    for split in ["best", "random"] {
        let model = fit(&format!("kind = 'forest', trees = 10, split = '{split}'"), &train);
        assert!(accuracy(&*model, &test) > 0.97, "{split}");
        assert_eq!(accuracy(&*fit(&format!("{ONE_PLAIN_TREE}, split = '{split}'"), &train), &train), 1.0, "{split}");
    }
}

#[test]
fn the_first_cut_has_the_least_gini_impurity_and_lies_midway() {
    let mut rng = Seed(2).rng();
    for (rows, zeros) in [(12, 0.0), (200, 0.0), (200, 0.5)] {
        let values =
            Array2::from_shape_fn((rows, 3), |_| f32::from(!rng.random_bool(zeros)) * rng.random_range(0..150) as f32);
        let labels: Vec<Family> = (0..rows).map(|_| rng.random_range(0..3)).collect();
        // Leaves of over a third of the rows leave room for one cut only.
        let least = rows / 3 + 1;
        let impurity = |left: &dyn Fn(usize) -> bool| {
            let side = |side| {
                let of = |family| (0..rows).filter(|&row| left(row) == side && labels[row] == family).count() as f64;
                let size = of(0) + of(1) + of(2);
                if size < least as f64 {
                    f64::INFINITY
                } else {
                    size - (0..3).map(|f| of(f).powi(2)).sum::<f64>() / size
                }
            };
            side(true) + side(false)
        };
        let every_cut = values.indexed_iter().map(|((_, column), &cut)| impurity(&|row| values[[row, column]] <= cut));
        let best = every_cut.fold(f64::INFINITY, f64::min);
        let train = Labelled { inputs: matrix(values.clone()), labels: labels.clone() };
        let model = fit(&format!("{ONE_PLAIN_TREE}, features = 3, min_leaf = {least}"), &train);
        let leaves = model.outputs(&train.inputs, &[Need::Leaves]).unwrap().leaves.unwrap();
        assert!((impurity(&|row| leaves[[row, 0]] == 0) - best).abs() < 1e-9);
    }
    let model = fit(ONE_PLAIN_TREE, &Labelled { inputs: matrix(array![[0.], [10.]]), labels: vec![0, 1] });
    assert_eq!(model.outputs(&matrix(array![[4.9], [5.1]]), &[]).unwrap().predicted(), [0, 1]);
}

#[test]
fn a_sparse_column_gives_the_same_tree_as_its_dense_mirror_image() {
    let mut rng = Seed(3).rng();
    let values = Array2::from_shape_fn((400, 8), |_| f32::from(rng.random_bool(0.2)) * rng.random_range(1..50) as f32);
    let labels: Vec<Family> = (0..400).map(|_| rng.random_range(0..5)).collect();
    // Large leaves leave no two cuts equally good. Negated, the zeros are the greatest values and nothing is sparse.
    let logits = |values: Array2<f32>| {
        let train = Labelled { inputs: matrix(values), labels: labels.clone() };
        let model = fit(&format!("{ONE_PLAIN_TREE}, features = 8, min_leaf = 30"), &train);
        model.outputs(&train.inputs, &[]).unwrap().logits
    };
    assert_eq!(logits(-&values), logits(values));
}

#[test]
fn equal_rows_share_a_leaf_and_extreme_values_are_cut_apart() {
    let values = array![[0.], [-0.], [0.], [0.], [1.], [1f32.next_up()], [f32::MAX], [f32::MIN]];
    let train = Labelled { inputs: matrix(values), labels: vec![0, 1, 1, 1, 0, 1, 0, 0] };
    for split in ["best", "random"] {
        let outputs = fit(&format!("{ONE_PLAIN_TREE}, split = '{split}'"), &train).outputs(&train.inputs, &[]).unwrap();
        assert!((share(&outputs, 0, 1) - 0.75).abs() < 1e-5);
        assert_eq!(outputs.predicted()[4..], train.labels[4..]);
    }
}

#[test]
fn results_survive_threads_batches_and_saving() {
    let (train, test) = (quadrants(300, 0), quadrants(600, 1));
    for settings in ["kind = 'forest', trees = 9", "kind = 'forest', trees = 4, split = 'random', blends = 0.5"] {
        let fit_on = |threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| fit(settings, &train))
        };
        let saved = fit_on(1).save().unwrap();
        let model = fit_on(3);
        assert_eq!(model.save().unwrap(), saved);
        let loaded = build(settings).unwrap().load(&saved, &Unattended).unwrap();
        let all = model.outputs(&test.inputs, &[Need::Leaves, Need::Inputs]).unwrap().select(&[599, 3]);
        let two = loaded.outputs(&test.inputs.select(&[599, 3]), &[Need::Leaves, Need::Inputs]).unwrap();
        assert_eq!((all.logits, all.leaves, all.inputs), (two.logits, two.leaves, two.inputs));
        assert_eq!(loaded.outputs(&test.inputs.select(&[]), &[]).unwrap().rows(), 0);
    }
}

#[test]
fn a_damaged_forest_is_an_error_or_still_a_forest() {
    let train = quadrants(60, 0);
    let (forest, saved) = (build(ONE_PLAIN_TREE).unwrap(), fit(ONE_PLAIN_TREE, &train).save().unwrap());
    let load = |bytes: Vec<u8>| forest.load(&saved.clone().with_bytes("trees/0", bytes), &Unattended);
    let bytes = saved.bytes("trees/0").unwrap();
    for at in 0..bytes.len() {
        assert!(load(bytes[..at].to_vec()).err().unwrap().to_string().contains("damaged"));
        for byte in [0, 1, 0x7f, 0xff] {
            if let Ok(model) = load([&bytes[..at], &[byte], &bytes[at + 1..]].concat()) {
                assert!(model.outputs(&train.inputs, &[]).unwrap().logits.iter().all(|logit| logit.is_finite()));
            }
        }
    }
    assert!(forest.load(&saved.clone().with("families", &u64::MAX).unwrap(), &Unattended).is_err());
}

#[test]
fn a_share_of_the_features_grows_the_trees_of_that_count() {
    let train = quadrants(40, 0);
    let width = fit("kind = 'forest'", &train).outputs(&train.inputs, &[Need::Inputs]).unwrap().inputs.unwrap().ncols();
    let saved =
        |features: f64| fit(&format!("kind = 'forest', trees = 5, features = {features}"), &train).save().unwrap();
    let capped = fit("kind = 'forest', trees = 5, features = 0.99, features_cap = 1", &train).save().unwrap();
    assert!(capped == saved(1.0));
    assert!(saved(0.99) == saved(width as f64) && saved(0.01) == saved(1.0) && saved(0.01) != saved(0.99));
}

#[test]
fn cuts_that_a_few_rows_choose_still_part_every_row_from_other_families() {
    let mut train = quadrants(2000, 0);
    // A family of one row is missed by nearly every choice of rows.
    train.labels[7] = 4;
    let settings = "split = 'random', node_rows = 16";
    let model = fit(&format!("{ONE_PLAIN_TREE}, {settings}"), &train);
    assert_eq!(accuracy(&*model, &train), 1.0);
    assert!(model.save().unwrap() != fit(&format!("{ONE_PLAIN_TREE}, split = 'random'"), &train).save().unwrap());
    assert!(accuracy(&*fit(&format!("kind = 'forest', trees = 20, {settings}"), &train), &quadrants(500, 1)) > 0.95);
}

#[test]
fn wrong_settings_are_named() {
    for (settings, message) in [
        ("kind = 'forest', trees = 0", "trees: must be from 1"),
        ("kind = 'forest', features = 1.5", "features: must be a whole number"),
        ("kind = 'forest', node_rows = 100", "node_rows: must be left out"),
        ("kind = 'forest', encoding.ngram = 9", "encoding.ngram: must be"),
    ] {
        let error = build(settings).err().unwrap().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn extra_trees_find_the_one_column_that_matters_among_many_bundles() {
    let mut rng = Seed(4).rng();
    let mut rows = |count| {
        let labels: Vec<Family> = (0..count).map(|_| rng.random_range(0..2)).collect();
        let value = |(row, column): (usize, usize)| match column {
            41 => labels[row] as f32,
            _ if column % 3 == 0 => rng.random(),
            _ => 0.0,
        };
        Labelled { inputs: matrix(Array2::from_shape_fn((count, 70), value)), labels }
    };
    let (train, test) = (rows(200), rows(100));
    // With every column drawn, the first cut is pure. The last trees are grown after a second deal.
    let model = fit("kind = 'forest', split = 'random', trees = 25, features = 70", &train);
    let leaves = model.outputs(&test.inputs, &[Need::Leaves]).unwrap().leaves.unwrap();
    assert!(leaves.rows().into_iter().zip(&test.labels).all(|(row, label)| row.iter().all(|leaf| leaf == label)));
    // With one drawn, constant columns never end a branch early.
    assert_eq!(accuracy(&*fit(&format!("{ONE_PLAIN_TREE}, split = 'random', features = 1"), &train), &train), 1.0);
}

const WITH_NEIGHBOURS: &str = "kind = 'forest', split = 'random', trees = 20, crossovers = 0.4, neighbours = 8";

#[test]
fn a_training_row_is_its_own_nearest_neighbour_and_a_stranger_is_far() {
    let train = quadrants(700, 0);
    let saved = fit(WITH_NEIGHBOURS, &train).save().unwrap();
    let model = build(WITH_NEIGHBOURS).unwrap().load(&saved, &Unattended).unwrap();
    let nearest = model.nearest(&train.inputs, 3).unwrap().unwrap();
    // Only where a leaf is larger than `neighbours` in every tree can a row miss itself.
    assert!(nearest.iter().enumerate().filter(|&(row, found)| found[0] == (row, 0.0)).count() > 650);
    assert!(nearest.iter().all(|found| found.len() <= 3 && found.is_sorted_by_key(|it| it.1)));
    let distances = |rows| model.outputs(rows, &[Need::Distances]).unwrap().distances.unwrap();
    let (known, stranger) = (quadrants(100, 1).inputs, matrix(array![[0.5, 0.5, 0., 0., 0., 900.]]));
    let stranger = distances(&stranger).remove(0);
    assert!(distances(&train.inputs).into_iter().map(|it| it.closest).eq(nearest));
    assert!(distances(&known).iter().all(|it| it.nearest < stranger.nearest && it.patchwork < stranger.patchwork));
    assert_eq!(fit("kind = 'forest', trees = 1", &train).nearest(&train.inputs, 3).unwrap(), None);
}

#[test]
fn damaged_neighbours_are_an_error_or_still_neighbours() {
    let train = quadrants(12, 0);
    let (forest, saved) = (build(WITH_NEIGHBOURS).unwrap(), fit(WITH_NEIGHBOURS, &train).save().unwrap());
    for (entry, bytes) in saved.entries.iter().filter(|(entry, _)| entry.starts_with("neighbours/")) {
        let load = |bytes: Vec<u8>| forest.load(&saved.clone().with_bytes(entry, bytes), &Unattended);
        assert!(load(bytes[..bytes.len() / 2].to_vec()).is_err(), "{entry}");
        for (at, byte) in (0..bytes.len()).flat_map(|at| [(at, 0), (at, 0x7f)]) {
            if let Ok(model) = load([&bytes[..at], &[byte], &bytes[at + 1..]].concat()) {
                let distances = model.outputs(&train.inputs, &[Need::Distances]).unwrap().distances.unwrap();
                assert!(distances.iter().all(|it| it.nearest.is_finite() && it.patchwork.is_finite()), "{entry}");
            }
        }
    }
}
