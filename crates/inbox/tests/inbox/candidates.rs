//! Candidate families and their summaries.

use kinless_core::{Family, Matrix, Seed, Unattended};
use kinless_inbox::{Candidate, Learned, Looks, candidates};
use ndarray::{Array2, Axis, concatenate, s};
use rand::RngExt;

use crate::{WIDTH, families};

const LIFT: f32 = 100.0;

/// Families 0 to 3 are known, and the classifier takes every rejected row for family 1.
fn grouped(rejected: &Matrix) -> Vec<Candidate> {
    let (rows, labels) = families(&[(0, 50), (1, 50), (2, 50), (3, 50)], LIFT, &mut Seed(0).rng());
    candidates(Learned { rows: &rows, labels: &labels }, rejected, &vec![1; rejected.len()], Seed(0), &Unattended)
        .unwrap()
}

fn rejected(sizes: &[(Family, usize)]) -> Matrix {
    families(sizes, LIFT, &mut Seed(1).rng()).0
}

#[test]
fn each_family_is_one_candidate_with_what_sets_it_apart() {
    let found = grouped(&rejected(&[(4, 30), (5, 40), (1, 20), (6, 25), (7, 2)]));
    let members: Vec<_> = found.iter().map(|it| it.members.clone()).collect();
    assert_eq!(members, [30..70, 0..30, 90..115, 70..90].map(Vec::from_iter));
    let summary = |it: &Candidate| (it.shared[0].column, it.nearest, it.looks);
    let (new, wave) = (Looks::NewFamily, Looks::NewWave);
    let expected = [(5, 1, new), (4, 1, new), (6, 1, new), (1, 1, wave)];
    assert_eq!(found.iter().map(summary).collect::<Vec<_>>(), expected);
    let first = &found[0].shared[0];
    assert!(LIFT < first.low && first.low < first.high && first.high < LIFT + 1.0 && first.known_share == 0.0);
    assert!(found.iter().all(|it| it.members.contains(&it.typical)));
}

#[test]
fn a_chain_of_samples_does_not_join_two_families() {
    // Steps from family 4 to family 5, even on the log scale.
    let link = |(row, column): (usize, usize)| match column {
        4 => LIFT.powf(row as f32 / 20.0),
        5 => LIFT.powf(1.0 - row as f32 / 20.0),
        _ => 0.5,
    };
    let rows = concatenate![Axis(0), rejected(&[(4, 60), (5, 60)]).array(), Array2::from_shape_fn((21, WIDTH), link)];
    let found = grouped(&rows.into());
    let candidate = |row| found.iter().position(|it| it.members.contains(&row)).unwrap();
    assert_ne!(candidate(0), candidate(60));
}

#[test]
fn more_rows_than_one_batch_are_grouped_alike() {
    let sizes: Vec<_> = grouped(&rejected(&[(4, 2500), (5, 1500)])).iter().map(|it| it.members.len()).collect();
    assert!(sizes[0] > 2400 && sizes[0] <= 2500 && sizes[1] > 1400 && sizes[1] <= 1500, "{sizes:?}");
}

#[test]
fn families_stay_whole_in_many_noisy_columns() {
    let mut rng = Seed(0).rng();
    let centres = Array2::from_shape_simple_fn((12, 600), || rng.random_range(-0.6..0.6));
    let rows =
        Array2::from_shape_fn((240, 600), |(row, column)| centres[[row / 20, column]] + rng.random_range(-1f32..1.0));
    let [known, new] = [s![..200, ..], s![200.., ..]].map(|part| Matrix::from(rows.slice(part).to_owned()));
    let learned = Learned { rows: &known, labels: &Vec::from_iter((0..200).map(|row| row / 20)) };
    let found = candidates(learned, &new, &[0; 40], Seed(0), &Unattended).unwrap();
    let mut members: Vec<_> = found.into_iter().map(|it| it.members).collect();
    members.sort();
    assert_eq!(members, [0..20, 20..40].map(Vec::from_iter));
}

#[test]
fn too_few_rows_make_no_candidate_and_one_training_row_is_enough() {
    assert_eq!([grouped(&rejected(&[])), grouped(&rejected(&[(4, 2)]))], [[], []]);
    let rows = rejected(&[(4, 3)]);
    let learned = Learned { rows: &rows.select(&[2]), labels: &[0] };
    let found = candidates(learned, &rows.select(&[0, 1, 0, 0]), &[0, 0, 9, 9], Seed(0), &Unattended).unwrap();
    assert_eq!((found.len(), &found[0].members[..], found[0].nearest), (1, &[0, 2, 3][..], 9));
}
