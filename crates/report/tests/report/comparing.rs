//! Which results are ranked together.

use kinless_core::record::Run;

use crate::generated::{SINGLE, SMALL, Shape};
use crate::{Files, cell};

/// The methods of each leaderboard, with their numbers of draws.
fn boards(runs: &[Run]) -> Vec<Vec<String>> {
    let files = Files::of(runs);
    let board = |name: &str| {
        let rows = files.rows(name).into_iter().filter(|row| !row.contains("Reject all"));
        rows.map(|row| format!("{} on {}", cell(row, 0).replace('\\', ""), cell(row, 7))).collect()
    };
    files.names().filter(|name| name.starts_with("leaderboard") && name.ends_with(".md")).map(board).collect()
}

#[test]
fn only_results_on_the_same_draws_share_a_leaderboard() {
    let (one, mut other) = (SINGLE.run("a"), SINGLE.run("b"));
    other.draws.reverse();
    assert_eq!(boards(&[one.clone(), other.clone()]), [["a: method0 on 3", "b: method0 on 3"]]);
    assert!(
        Files::of(&[one.clone(), other.clone()]).rows("gaps")[0].contains("| 0.00 \\[0.00, 0.00\\] | within noise |")
    );

    other.draws[0].checksum = "other".into();
    let expected = [vec!["a: method0 on 2", "b: method0 on 2"], vec!["method0 on 3"], vec!["method0 on 3"]];
    assert_eq!(boards(&[one.clone(), other.clone()]), expected);

    other.draws.iter_mut().for_each(|draw| draw.checksum = "other".into());
    assert_eq!(boards(&[one.clone(), other.clone()]), [["method0 on 3"], ["method0 on 3"]]);
    assert!(kinless_report::html(&[one.clone(), other]).unwrap().contains("do not all come from the same draws"));

    let mut elsewhere = SINGLE.run("b");
    elsewhere.data.checksum = "other".into();
    assert_eq!(boards(&[one, elsewhere]), [["method0 on 3"], ["method0 on 3"]]);
}

#[test]
fn a_swept_split_gets_a_leaderboard_for_each_setting() {
    let mut run = SINGLE.run("swept");
    for (index, condition) in
        ["(split.copies=random)", "(split.copies=apart)", "(split.copies=apart)"].into_iter().enumerate()
    {
        run.draws[index].condition = condition.into();
        run.trials[index].method += condition;
    }
    assert_eq!(boards(&[run]), [["method0(split.copies=random) on 1"], ["method0(split.copies=apart) on 2"]]);
}

#[test]
fn several_datasets_give_one_table_with_mean_ranks() {
    let shape = |samples: usize, methods: usize| Shape { samples, methods, detectors: 1, ..SMALL };
    let mut runs = [shape(900, 3).run("x"), shape(909, 2).run("y"), shape(918, 2).run("z")];
    // method0 wins on x and y and loses on z; method2 is only on x.
    runs[2]
        .trials
        .iter_mut()
        .for_each(|it| it.method = if it.method == "method0" { "method1" } else { "method0" }.into());
    let files = Files::of(&runs);
    assert!(files.text("datasets-d-acc", "md").contains("| Method | Detector | x | y | z | Mean rank |"));
    let rows = files.rows("datasets-d-acc");
    let ranks: Vec<_> = rows.iter().map(|row| (cell(row, 0), cell(row, 5))).collect();
    assert_eq!(ranks, [("method0", "1.33"), ("method1", "1.67"), ("method2", "–")]);
    assert_eq!(cell(rows[0], 3), cell(files.rows("leaderboard-2-y")[0], 2));
    let first_key = |figure: &str| files.text(figure, "svg").split("stroke=").nth(1).unwrap()[1..8].to_owned();
    // The winner's key comes first, and a method keeps its colour from dataset to dataset.
    assert_eq!(["roc-1", "roc-2", "roc-3"].map(first_key), ["#0072b2", "#0072b2", "#d55e00"]);
    assert!(!Files::of(&runs[..1]).has("datasets"));
}
