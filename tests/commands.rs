//! The smaller commands, and names that try to be more than names.

use crate::desk::{Desk, TREES, assert_says, below, exits, rows};
use crate::samples;

#[test]
fn init_writes_an_experiment_that_checks_out_and_overwrites_nothing() {
    let desk = Desk::new(&[]);
    assert_says(&desk.ok("init 'my study'").out, &["kinless run 'my study/experiment.toml'"]);
    assert_says(&desk.ok("run 'my study/experiment.toml' --dry-run").out, &["4 trials"]);
    assert_says(&desk.ok("inspect 'my study/demo.csv.gz'").out, &["622 features", "13 families"]);
    desk.write("my study/experiment.toml", "mine");
    assert_says(&desk.exits(2, "init 'my study'").err, &["exists already"]);
    assert_eq!(desk.read("my study/experiment.toml"), "mine");
}

#[test]
fn the_program_describes_itself() {
    let desk = Desk::new(&[]);
    let listed = desk.ok("list").out;
    kinless::registry().entries().iter().for_each(|entry| assert_says(&listed, &[entry.name, entry.summary]));
    assert_says(&desk.ok("doctor").out, &["2.11.0 in /", "not available: "]);
    desk.write("kinless.bash", desk.ok("completions bash").out);
    let complete =
        "source kinless.bash; COMP_WORDS=(kinless run --dr); COMP_CWORD=2; _kinless kinless --dr run; echo $COMPREPLY";
    assert_eq!(exits(0, desk.tool("bash").args(["-c", complete])).out, "--dry-run\n");
}

#[test]
fn names_stay_names() {
    let families = ["=1+1", "<script>alert(1)</script>", "a,\"b\" \u{1b}[2J", "unknown", "../семья"];
    let method = |name: &str| TREES.replace("'trees'", name);
    let methods = ["'../../up'", "'=SUM(A1)'", "\"<img src=x>\\u001b[2J\"", "'A/b'", "'a_B'"].map(method).concat();
    let desk = Desk::new(&["[data]\npath = 'data.csv'\n[split]\nunknown = ['../семья']\n", &methods]);
    desk.write("data.csv", samples::table(&families));
    let run = desk.ok("run e.toml --out deep/er/out");
    let outside = below(&desk.path("deep")).into_iter().filter(|file| !file.starts_with(desk.path("deep/er/out")));
    assert_eq!((outside.count(), desk.files("deep/er/out/checkpoints").len()), (0, 5));

    let results = desk.rows("deep/er/out/results.csv");
    assert!(results.iter().all(|row| row["c_acc"] == "100" && !row["method"].starts_with('=')), "{results:?}");
    let page = desk.read("deep/er/out/report.html");
    assert!(!page.contains("<script>alert") && !page.contains("<img src=x"));

    let model = format!("deep/er/out/{}", results[0]["model"]);
    let table = desk.ok(&format!("predict {model} data.csv"));
    assert!([run.out, run.err, table.out].iter().all(|text| !text.contains('\u{1b}')));
    let found = rows(&desk.ok(&format!("predict {model} data.csv --format csv")).out);
    let named = |family: usize| &found[family * samples::ROWS];
    assert_eq!([0, 1, 2, 3].map(|family| &named(family)["predicted"]), ["'=1+1", families[1], families[2], "unknown"]);
    assert!(found.iter().any(|row| row["predicted"] == "unknown" && row["verdict"] == "known"));
}
