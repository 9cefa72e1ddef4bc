//! `kinless train`, and what its models answer.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::samples::{self, FAMILIES, ROWS};
use crate::workdir::{DATA, Row, Running, TREES, Workdir, assert_says, rows};

const PROGRAMS: &str = "[data]\npath = 'programs'\n";

fn predict(workdir: &Workdir, arguments: &str) -> Vec<Row> {
    rows(&workdir.ok(&format!("predict model {arguments} --format csv")).out)
}

/// `labelled.csv` holds every other row of the known families, and `known.csv` and `new.csv` the rest.
fn parted(workdir: &Workdir) {
    let table = workdir.read("data.csv");
    let part = |name: &str, keeps: &dyn Fn(usize, bool) -> bool| {
        let lines = table.lines().enumerate().filter(|&(at, line)| at == 0 || keeps(at, line.contains("eel")));
        workdir.write(name, lines.map(|(_, line)| format!("{line}\n")).collect::<String>());
    };
    part("labelled.csv", &|at, new| !new && at % 2 == 0);
    part("known.csv", &|at, new| !new && at % 2 == 1);
    part("new.csv", &|_, new| new);
}

#[test]
fn every_labelled_file_gets_its_label_back_even_a_lone_or_odd_one() {
    let workdir = Workdir::new(&[PROGRAMS, TREES]);
    samples::programs(&workdir.path("programs"), 12);
    fs::create_dir(workdir.path("programs/lone")).unwrap();
    fs::rename(workdir.path("programs/ant/0.exe"), workdir.path("programs/lone/only.exe")).unwrap();
    fs::rename(workdir.path("programs/ant/1.exe"), workdir.path("programs/bee/odd.exe")).unwrap();
    let said = workdir.ok("train e.toml --out model");
    assert_says(&said.err, &["60 samples in 6 families"]);
    assert_says(&said.out, &["95% intervals", "named rightly", "accepted", "new family"]);

    let found = predict(&workdir, "programs");
    assert_eq!(found.len(), 60);
    for row in &found {
        assert!(row["path"].starts_with(&format!("programs/{}/", row["predicted"])), "{row:?}");
        assert!(row["verdict"] == "known" && row["evidence"].starts_with("trained on this sample"), "{row:?}");
    }
    let (ticket, id) = (workdir.ok("explain model programs/lone").out, &predict(&workdir, "programs/lone")[0]["id"]);
    assert_says(&ticket, &[&format!("SHA-256      {id}\nTLSH         T1"), "Import hash", "known: lone", "trained on"]);
    assert_says(&predict(&workdir, "programs/lone")[0]["nearest"], &["only.exe (lone)"]);
    assert_says(
        &workdir.ok("inspect model").out,
        &["lone", "6 families", "622 features", "accept 95%", "format 2", &said.out],
    );

    // The same files under other names give the same verdicts, and a model may replace the earlier one.
    fs::rename(workdir.path("programs/cat/0.exe"), workdir.path("programs/cat/z.exe")).unwrap();
    workdir.ok("train e.toml --out model");
    let novelty = |found: &[Row]| found.iter().map(|it| (it["id"].clone(), it["novelty"].clone())).collect::<Row>();
    assert_eq!(novelty(&predict(&workdir, "programs")), novelty(&found));
}

#[test]
fn it_replaces_only_its_own_models_and_asks_which_method() {
    let workdir = Workdir::new(&[DATA, TREES, &TREES.replace("'trees'", "'more'")]);
    assert_says(&workdir.exits(2, "train e.toml --out model").err, &["--method", "trees, more"]);
    let table = workdir.read("data.csv");
    workdir.exits(2, "train e.toml --method more --out data.csv");
    assert_eq!(workdir.read("data.csv"), table);
    workdir.ok("train e.toml --method more --out model");
    assert_eq!(kinless::SavedModel::load(workdir.path("model")).unwrap().families(), FAMILIES);
    assert_says(&workdir.exits(2, "train data.csv --method frest --out model").err, &["did you mean `forest`"]);
}

#[test]
fn p_values_agree_with_the_verdicts_at_any_share() {
    let workdir = Workdir::new(&[DATA, TREES, "detectors = [{ kind = 'knn', k = 1, space = 'inputs' }]\n"]);
    parted(&workdir);
    workdir.ok("train e.toml --set data.path=labelled.csv --out model");
    let rejected = |option: &str, share: f64| {
        let found = predict(&workdir, &format!("known.csv {option}"));
        let agrees = |row: &Row| (row["p_value"].parse::<f64>().unwrap() <= share) == (row["verdict"] == "unknown");
        assert!(found.iter().all(agrees), "{option}");
        found.iter().filter(|row| row["verdict"] == "unknown").count()
    };
    let counts = [rejected("--accept 0.99", 0.01), rejected("", 0.05), rejected("--accept 0.7", 0.3)];
    assert!(counts[0] <= counts[1] && counts[1] < ROWS / 4 && counts[2] > ROWS / 3, "{counts:?}");
    assert_says(&workdir.exits(2, "predict model known.csv --accept 0.999").err, &["999 held-out rows", "120"]);
    assert_says(&workdir.exits(2, "predict model known.csv --accept 95").err, &["between 0 and 1"]);

    assert_says(&workdir.ok("predict model known.csv").err, &["against 5% promised", "Chance can explain"]);
    assert_says(&workdir.ok("predict model data.csv").err, &["of the 180 not trained on", "more than chance"]);
    let ticket = workdir.ok("explain model new.csv").out;
    assert_says(&ticket, &["unknown; the nearest family is", "What sets it apart", "column \"x8\" is", "(family "]);
    assert_says(&workdir.ok("explain model known.csv").out, &["known: ant", "What ties it to ant:\n  column \"x"]);
}

#[test]
fn each_line_of_standard_input_is_answered_before_the_next_comes() {
    let workdir = Workdir::new(&[PROGRAMS, TREES]);
    samples::programs(&workdir.path("programs"), 8);
    workdir.ok("train e.toml --out model");
    let mut command = workdir.command("predict model - --format jsonl");
    let mut running =
        Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let (mut ask, mut answers) =
        (running.0.stdin.take().unwrap(), BufReader::new(running.0.stdout.take().unwrap()).lines());
    for (line, answer) in [
        ("programs/ant/0.exe\n", r#""predicted":"ant""#),
        ("\ngone.exe\n", r#""verdict":"failed""#),
        ("data.csv\n", r#""verdict":"failed""#),
        ("programs/bee/0.exe\r\n", r#""evidence":["trained on this sample""#),
    ] {
        ask.write_all(line.as_bytes()).unwrap();
        assert_says(&answers.next().unwrap().unwrap(), &[answer]);
    }
    drop(ask);
    assert_eq!(running.0.wait().unwrap().code(), Some(1));

    let found =
        rows(&workdir.exits(1, "predict model programs/ant/0.exe gone.exe programs/bee/0.exe --format csv").out);
    assert!(found.iter().map(|row| &row["verdict"]).eq(["known", "failed", "known"]));
    assert!(found[1]["path"] == "gone.exe" && !found[1]["error"].is_empty(), "{found:?}");
}

#[test]
fn an_inbox_is_judged_together_beside_each_verdict_alone_and_its_candidates_can_be_trained_on() {
    let workdir = Workdir::new(&[DATA, TREES]);
    parted(&workdir);
    workdir.ok("train e.toml --set data.path=labelled.csv --out model");
    let (alone, together) = (predict(&workdir, "known.csv new.csv"), predict(&workdir, "known.csv new.csv --together"));
    let own = |row: &Row, suffix: &str| ["novelty", "verdict"].map(|it| row[&format!("{it}{suffix}")].clone());
    assert!(alone.iter().map(|row| own(row, "")).eq(together.iter().map(|row| own(row, "_alone"))));
    assert!(alone.iter().zip(&together).any(|(one, other)| one["novelty"] != other["novelty"]));
    let rejected = |found: &[Row], new: bool| {
        found.iter().filter(|row| row["verdict"] == "unknown" && row["id"].starts_with("4-") == new).count()
    };
    assert!(rejected(&together, true) == ROWS && rejected(&together, false) < ROWS / 3);
    let bounded = predict(&workdir, "known.csv new.csv --together --fdr 0.1");
    assert!(rejected(&bounded, true) > ROWS / 2 && rejected(&bounded, false) < ROWS / 4);

    workdir
        .write("few.csv", workdir.read("new.csv").lines().take(4).map(|line| format!("{line}\n")).collect::<String>());
    assert!(predict(&workdir, "few.csv --together").iter().all(|row| own(row, "") == own(row, "_alone")));

    let said = workdir.ok("predict model known.csv new.csv --together --candidates found.csv");
    assert_says(&said.err, &["new-1: 6", "typical: 4-", "a new family", "column \"x8\" is", "judged together"]);
    workdir.exits(2, "predict model new.csv --candidates known.csv");
    let known = workdir.rows("labelled.csv").into_iter().map(|row| format!("{},{}\n", row["id"], row["family"]));
    workdir.write("labels.csv", workdir.read("found.csv").replace("new-1", "fish") + &known.collect::<String>());
    let unlabelled = |line: &str| {
        line.split(',').enumerate().filter(|it| it.0 != 1).map(|it| it.1).collect::<Vec<_>>().join(",") + "\n"
    };
    workdir.write("all.csv", workdir.read("data.csv").lines().map(unlabelled).collect::<String>());
    workdir.ok("train e.toml --set data.path=all.csv --set data.labels=labels.csv --out model");
    assert!(predict(&workdir, "new.csv").iter().all(|row| row["predicted"] == "fish"));
}
