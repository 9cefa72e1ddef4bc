//! However a run is stopped, the same command finishes it with the results of an undisturbed one.

use crate::desk::{DATA, Desk, NET, TREES, assert_says, below, exits, program, stop_after_a_checkpoint, wait_until};

#[test]
fn a_run_survives_being_killed_at_any_stage() {
    let desk = Desk::new(&[DATA, "repeats = 8\n", NET, "detectors = ['knn', 'energy']\n", TREES]);
    desk.ok("run e.toml --out calm");
    let files = desk.files("calm").len();
    // With the lock alone, with a draft, between the opening files, within trials, and before the report.
    let mut killed = 0;
    for count in [1, 2, 4, 6, 14, 31, files - 2] {
        let mut running = desk.start("run e.toml --out stormy");
        wait_until(1, || below(&desk.path("stormy")).len() >= count || running.0.try_wait().unwrap().is_some());
        drop(running);
        killed += usize::from(!desk.path("stormy/report.html").exists());
    }
    assert!(killed >= 2, "the run was too quick to be killed");
    assert_says(&desk.ok("run e.toml --out stormy").err, &["were finished already"]);
    desk.assert_same_runs("calm", "stormy");
}

#[test]
fn a_training_resumes_from_its_checkpoint_and_no_second_process_gets_in() {
    let desk = Desk::new(&[DATA, &NET.replace("epochs = 4", "epochs = 400")]);
    let running = desk.start("run e.toml --out stormy");
    wait_until(1, || desk.path("stormy/splits.csv").exists());
    stop_after_a_checkpoint(running.0.id(), &desk.path("stormy"));

    let before = desk.files("stormy");
    assert_says(&desk.exits(1, "run e.toml --out stormy --fresh").err, &["another kinless process"]);
    assert!(desk.files("stormy") == before);
    assert_says(&kinless::read_run(desk.path("stormy")).unwrap().failures[0], &["net on draw0: not finished"]);

    drop(running);
    assert_says(&desk.ok("run e.toml --out stormy").err, &["resumes from its checkpoint"]);
    desk.run("calm", &[]).unwrap();
    desk.assert_same_runs("calm", "stormy");
}

#[test]
fn a_run_survives_a_full_disk() {
    let desk = Desk::new(&[DATA, "repeats = 2\n", NET, TREES]);
    desk.run("calm", &[]).unwrap();
    // A limit on the size of files cuts writes short as a full disk does, and needs no privileges.
    let sizes = desk.files("calm");
    for stopped_by in ["run.json", "checkpoints/net-draw0", "report.html"] {
        let script =
            format!("trap '' XFSZ; ulimit -f {}; exec \"$0\" run e.toml --out full", sizes[stopped_by].len() / 1024);
        let said = exits(1, desk.tool("sh").args(["-c", &script]).arg(program()));
        assert_says(&said.err, &["File too large"]);
        assert!(!desk.path("full").join(stopped_by).exists());
    }
    desk.ok("run e.toml --out full");
    desk.assert_same_runs("calm", "full");
}

#[test]
fn a_failed_trial_or_detector_does_not_stop_the_others() {
    let wild = NET.replace("'net'", "'wild'").replace("rate = 0.01", "rate = 1e30");
    let broken = "detectors = ['max-softmax', { kind = 'command', program = ['false'] }, 'entropy']\n";
    let desk = Desk::new(&[DATA, &wild, TREES, broken, NET]);
    let said = desk.exits(1, "run e.toml --out out");
    assert_says(&said.err, &["error: wild on draw0: ", "NaN", "error: trees on draw0, command: "]);
    let done: Vec<String> =
        desk.rows("out/results.csv").iter().map(|row| format!("{} {}", row["method"], row["detector"])).collect();
    assert_eq!(done, ["trees max-softmax", "trees entropy", "net max-softmax"]);
    assert_says(&desk.read("out/report.html"), &["wild on draw0"]);

    // Nobody reads the table this time, and the failures still count.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_says(&exits(1, desk.command("run e.toml --out out").stdout(writer)).err, &["1 of 3 trials were finished"]);
}

#[test]
fn a_trial_whose_files_are_lost_runs_again() {
    let desk = Desk::new(&[DATA, NET, TREES]);
    desk.run("calm", &[]).unwrap();
    desk.run("lossy", &[]).unwrap();
    std::fs::remove_file(desk.path("lossy/checkpoints/net-draw0")).unwrap();
    desk.write("lossy/trials/trees-draw0.json", "{");
    desk.run("lossy", &[]).unwrap();
    desk.assert_same_runs("calm", "lossy");
}
