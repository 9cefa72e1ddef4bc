//! Baum-Welch and Viterbi, against every path spelt out and against hmmlearn.

use std::fs::File;
use std::process::Command;

use kinless_core::Seed;
use kinless_sequences::hmm::Hmm;
use ndarray::{Array1, Array2, Axis, array};
use ndarray_npy::NpzReader;
use rand::RngExt;

fn log_probability(hmm: &Hmm, path: &[u8], symbols: &[u32]) -> f64 {
    let state = |step: usize| usize::from(path[step]);
    let arrival = |step| if step == 0 { hmm.start[state(0)] } else { hmm.transitions[[state(step - 1), state(step)]] };
    (0..path.len()).map(|step| (arrival(step) * hmm.emissions[[state(step), symbols[step] as usize]]).ln()).sum()
}

fn largest_gap(a: &Hmm, b: &Hmm) -> f64 {
    let all = |hmm: &Hmm| Array1::from_iter(hmm.start.iter().chain(&hmm.transitions).chain(&hmm.emissions).copied());
    (all(a) - all(b)).iter().map(|gap| gap.abs()).max_by(f64::total_cmp).unwrap()
}

#[test]
fn both_algorithms_agree_with_a_sum_over_every_path() {
    for states in [1usize, 3, 5] {
        let mut rng = Seed(states as u64).rng();
        // More than one batch, with copies and empty sequences.
        let rows: Vec<Vec<u32>> = (0..40).map(|row| (0..row % 6).map(|_| rng.random_range(0..3)).collect()).collect();
        let rows: Vec<&[u32]> = rows.iter().map(Vec::as_slice).collect();
        let mut hmm = Hmm::random(states, 4, Seed(1));
        let mut want = Hmm {
            start: Array1::from_elem(states, 0.5),
            transitions: Array2::from_elem((states, states), 0.5),
            emissions: Array2::from_elem((states, 4), 0.5),
        };
        let mut likelihood = 0.0;
        for (row, decoded) in rows.iter().zip(hmm.decoder().unwrap().paths(&rows)) {
            let steps = row.len() as u32;
            let digits = |number: usize| (0..steps).map(|step| (number / states.pow(step) % states) as u8).collect();
            let paths: Vec<Vec<u8>> = (0..states.pow(steps)).map(digits).collect();
            let odds: Vec<f64> = paths.iter().map(|path| log_probability(&hmm, path, row).exp()).collect();
            let (total, best) = (odds.iter().sum::<f64>(), odds.iter().copied().fold(0.0, f64::max));
            assert_eq!(decoded.len(), row.len());
            assert!((log_probability(&hmm, &decoded, row) - best.ln()).abs() < 1e-4);
            likelihood += total.ln();
            for (path, odds) in paths.iter().zip(odds) {
                for (step, &state) in path.iter().enumerate() {
                    match step {
                        0 => want.start[usize::from(state)] += odds / total,
                        _ => want.transitions[[path[step - 1].into(), state.into()]] += odds / total,
                    }
                    want.emissions[[state.into(), row[step] as usize]] += odds / total;
                }
            }
        }
        want.start /= want.start.sum();
        for table in [&mut want.transitions, &mut want.emissions] {
            *table /= &table.sum_axis(Axis(1)).insert_axis(Axis(1));
        }
        assert!((hmm.fit(&rows, 1, 0.5)[0] - likelihood).abs() < 1e-9);
        assert!(largest_gap(&hmm, &want) < 1e-12);
    }
}

#[test]
fn impossible_events_do_not_overflow_the_scores() {
    let hmm =
        Hmm { start: array![1.0, 0.0], transitions: Array2::eye(2), emissions: array![[1., 0., 0.], [0., 1., 0.]] };
    let row = [[0; 5000], [2; 5000], [1; 5000]].concat();
    let path = &hmm.decoder().unwrap().paths(&[&row])[0];
    assert!(path[..5000] == [0; 5000] && path[10_000..] == [1; 5000]);
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON"]
fn both_algorithms_agree_with_hmmlearn() {
    let python = std::env::var_os("KINLESS_TEST_PYTHON").expect("KINLESS_TEST_PYTHON names a Python with hmmlearn");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("peer.npz");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sequences/hmm_agreement.py");
    assert!(Command::new(python).arg(script).arg(&path).status().unwrap().success());
    let mut peer = NpzReader::new(File::open(path).unwrap()).unwrap();
    for states in [2, 7, 20, 64] {
        let [mut ours, theirs] = ["first", "fitted"].map(|stage| Hmm {
            start: peer.by_name(&format!("{states}.{stage}.start")).unwrap(),
            transitions: peer.by_name(&format!("{states}.{stage}.transitions")).unwrap(),
            emissions: peer.by_name(&format!("{states}.{stage}.emissions")).unwrap(),
        });
        let [symbols, lengths]: [Array1<u32>; 2] =
            ["symbols", "lengths"].map(|name| peer.by_name(&format!("{states}.{name}")).unwrap());
        let likelihoods: Array1<f64> = peer.by_name(&format!("{states}.likelihoods")).unwrap();
        let paths: Array1<u8> = peer.by_name(&format!("{states}.paths")).unwrap();
        let (mut symbols, mut paths) = (symbols.as_slice().unwrap(), paths.as_slice().unwrap());
        let rows: Vec<&[u32]> = lengths.iter().map(|&length| symbols.split_off(..length as usize).unwrap()).collect();

        let gaps = Array1::from(ours.fit(&rows, 12, 0.01)) / likelihoods - 1.0;
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-10), "{states}: {gaps}");
        assert!(largest_gap(&ours, &theirs) < 1e-9, "{states}");
        // Two paths can be equally likely, so it is their probabilities that must agree.
        for (row, path) in rows.iter().zip(ours.decoder().unwrap().paths(&rows)) {
            let want = log_probability(&theirs, paths.split_off(..row.len()).unwrap(), row);
            assert!((log_probability(&theirs, &path, row) - want).abs() < 1e-4, "{states}");
        }
    }
}
