use kinless_core::Seed;
use kinless_report::{MAP_ROWS, project};
use ndarray::Array2;

use crate::generated::clusters;

#[test]
fn clusters_stay_apart() {
    for (columns, count) in [(64, 9), (622, 50)] {
        let places = project(clusters(MAP_ROWS, columns, count).view(), Seed(0));
        let at_home = |&row: &usize| {
            let distance = |other: usize| (places[row][0] - places[other][0]).hypot(places[row][1] - places[other][1]);
            let nearest =
                (0..MAP_ROWS).filter(|&other| other != row).min_by(|&a, &b| distance(a).total_cmp(&distance(b)));
            nearest.unwrap() % count == row % count
        };
        let share = (0..MAP_ROWS).filter(at_home).count() as f64 / MAP_ROWS as f64;
        assert!(share > 0.98, "{count} clusters: {share}");
    }
}

#[test]
fn the_seed_decides_the_map() {
    let rows = clusters(100, 8, 3);
    assert_eq!(project(rows.view(), Seed(1)), project(rows.view(), Seed(1)));
    assert_ne!(project(rows.view(), Seed(1)), project(rows.view(), Seed(2)));
}

#[test]
fn any_input_gets_a_finite_place_for_each_row() {
    let extreme =
        Array2::from_shape_fn((30, 3), |(row, column)| [f32::NAN, f32::MAX, -f32::INFINITY, 1e-40][(row + column) % 4]);
    let flat = [(0, 4), (1, 4), (2, 1), (5, 0), (40, 4)].map(Array2::zeros);
    for rows in flat.into_iter().chain([extreme, clusters(20, 1, 2)]) {
        let places = project(rows.view(), Seed(0));
        assert_eq!(places.len(), rows.nrows());
        assert!(places.iter().flatten().all(|value| value.is_finite()), "{rows:?}");
    }
}
