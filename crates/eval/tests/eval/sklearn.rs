use kinless_eval::Metrics;

use crate::{generated, predictions};

#[test]
fn metrics_equal_scikit_learns() {
    let mut lines = include_str!("sklearn.csv").lines().map(|line| line.split(',').collect::<Vec<_>>());
    let header = lines.next().unwrap();
    let mut compared = 0;
    for line in lines {
        let [seed, rows, families, levels] = [0, 1, 2, 3].map(|column| line[column].parse::<u64>().unwrap());
        let threshold = (levels * 3 / 4) as f64 - 0.5;
        let values = Metrics::of(&predictions(&generated(seed, rows, families, levels), threshold)).values();
        for (name, expected) in header.iter().zip(&line).skip(4) {
            let actual = values[Metrics::COLUMNS.iter().position(|column| column == name).unwrap()].unwrap();
            assert!((actual - expected.parse::<f64>().unwrap()).abs() < 1e-9, "{name}, seed {seed}: {actual}");
            compared += 1;
        }
    }
    assert_eq!(compared, 6 * 13);
}
