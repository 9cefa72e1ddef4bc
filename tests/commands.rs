//! The smaller commands, the `command` detector, and names that try to be more than names.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::samples;
use crate::workdir::{DATA, Running, TREES, Workdir, assert_says, below, exits, rows, wait_until};

#[test]
fn init_writes_an_experiment_that_checks_out_and_overwrites_nothing() {
    let workdir = Workdir::new(&[]);
    assert_says(&workdir.ok("init 'my study'").out, &["kinless run 'my study/experiment.toml'"]);
    assert_says(&workdir.ok("run 'my study/experiment.toml' --dry-run").out, &["4 trials"]);
    assert_says(&workdir.ok("inspect 'my study/demo.csv.gz'").out, &["622 features", "13 families"]);
    workdir.write("my study/experiment.toml", "mine");
    assert_says(&workdir.exits(2, "init 'my study'").err, &["exists already"]);
    assert_eq!(workdir.read("my study/experiment.toml"), "mine");
}

#[test]
fn the_program_describes_itself() {
    let workdir = Workdir::new(&[]);
    let listed = workdir.ok("list").out;
    kinless::registry().entries().iter().for_each(|entry| assert_says(&listed, &[entry.name, entry.summary]));
    assert_says(&workdir.ok("doctor").out, &["2.11.0 in /", "not available: "]);
    workdir.write("kinless.bash", workdir.ok("completions bash").out);
    let complete =
        "source kinless.bash; COMP_WORDS=(kinless run --dr); COMP_CWORD=2; _kinless kinless --dr run; echo $COMPREPLY";
    assert_eq!(exits(0, workdir.tool("bash").args(["-c", complete])).out, "--dry-run\n");
}

#[test]
fn names_stay_names() {
    let families = ["=1+1", "<script>alert(1)</script>", "a,\"b\" \u{1b}[2J", "unknown", "../семья"];
    let method = |name: &str| TREES.replace("'trees'", name);
    let methods = ["'../../up'", "'=SUM(A1)'", "\"<img src=x>\\u001b[2J\"", "'A/b'", "'a_B'"].map(method).concat();
    let workdir = Workdir::new(&[
        "[data]\npath = 'data.csv'\nclasses.unknown = 'unknown'\n[split]\nunknown = ['../семья']\n",
        &methods,
    ]);
    workdir.write("data.csv", samples::table(&families));
    let run = workdir.ok("run e.toml --out deep/er/out");
    let outside =
        below(&workdir.path("deep")).into_iter().filter(|file| !file.starts_with(workdir.path("deep/er/out")));
    assert_eq!((outside.count(), workdir.files("deep/er/out/checkpoints").len()), (0, 5));

    let results = workdir.rows("deep/er/out/results.csv");
    assert!(results.iter().all(|row| row["c_acc"] == "100" && !row["method"].starts_with('=')), "{results:?}");
    let page = workdir.read("deep/er/out/report.html");
    assert!(!page.contains("<script>alert") && !page.contains("<img src=x"));

    let model = format!("deep/er/out/{}", results[0]["model"]);
    let table = workdir.ok(&format!("predict {model} data.csv"));
    assert!([run.out, run.err, table.out].iter().all(|text| !text.contains('\u{1b}')));
    let found = rows(&workdir.ok(&format!("predict {model} data.csv --format csv")).out);
    let named = |family: usize| &found[family * samples::ROWS];
    assert_eq!([0, 1, 2, 3].map(|family| &named(family)["predicted"]), ["'=1+1", families[1], families[2], "unknown"]);
    assert!(found.iter().any(|row| row["predicted"] == "unknown" && row["verdict"] == "known"));
}

/// A run whose second detector is the shell script `script`, with its temporary files in `tmp`.
fn run_with_script(script: &str) -> (Workdir, Command) {
    let workdir =
        Workdir::new(&[DATA, TREES, "detectors = ['margin', { kind = 'command', program = ['sh', 'script'] }]\n"]);
    workdir.write("script", script);
    fs::create_dir(workdir.path("tmp")).unwrap();
    let mut run = workdir.command("run e.toml --out out --set split.repeats=1");
    run.env("TMPDIR", workdir.path("tmp"));
    (workdir, run)
}

/// Waits until the process whose id the script wrote to `child` has ended, and `tmp` is empty.
fn wait_until_nothing_is_left(workdir: &Workdir) {
    let stat = format!("/proc/{}/stat", workdir.read("child").trim());
    wait_until(10, || !fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z ")));
    wait_until(10, || fs::read_dir(workdir.path("tmp")).unwrap().next().is_none());
}

#[test]
fn what_a_command_prints_takes_no_disk_and_its_scores_have_a_limit() {
    // 50 MB of output, and then scores that never end, short of the 100 MB that keep this test harmless.
    let script = r#"sleep 300 & echo $! > child
        yes | head -c 50000000; du -sk "$TMPDIR" > used; echo last words
        yes 1 | head -c 100000000 > "$2"; wait"#;
    let (workdir, mut run) = run_with_script(script);
    assert_says(&exits(1, &mut run).err, &["bytes of scores; one number for each row is needed", "last words"]);
    let kilobytes: u64 = workdir.read("used").split_whitespace().next().unwrap().parse().unwrap();
    assert!(kilobytes < 1000, "{kilobytes} kB were in use");
    assert!(workdir.rows("out/results.csv").iter().any(|row| row["detector"] == "margin" && row["c_acc"] == "100"));
    wait_until_nothing_is_left(&workdir);
}

#[test]
fn an_interrupted_or_killed_run_leaves_neither_the_children_of_a_command_nor_its_arrays() {
    for signal in [libc::SIGINT, libc::SIGKILL] {
        let (workdir, mut run) = run_with_script("sleep 300 & echo $! > started; mv started child; wait");
        let running = Running(run.process_group(0).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        wait_until(10, || workdir.path("child").exists());
        assert!(below(&workdir.path("tmp")).iter().any(|file| file.ends_with("arrays.npz")));
        // SAFETY: this only sends a signal, as a terminal does, to the group that this test started.
        assert_eq!(unsafe { libc::killpg(running.0.id() as i32, signal) }, 0);
        wait_until_nothing_is_left(&workdir);
    }
}
