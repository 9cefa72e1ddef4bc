//! However a run is stopped, the same command finishes it with the results of an undisturbed one.

use crate::workdir::{
    DATA, NET, TREES, Workdir, assert_says, below, exits, program, stop_after_a_checkpoint, wait_until,
};

#[test]
fn a_run_survives_being_killed_at_any_stage() {
    let workdir = Workdir::new(&[DATA, "repeats = 8\n", NET, "detectors = ['knn', 'energy']\n", TREES]);
    workdir.ok("run e.toml --out calm");
    let files = workdir.files("calm").len();
    // With the lock alone, with a draft, between the opening files, within trials, and before the report.
    let mut killed = 0;
    for count in [1, 2, 4, 6, 14, 31, files - 2] {
        let mut running = workdir.start("run e.toml --out stormy");
        wait_until(1, || below(&workdir.path("stormy")).len() >= count || running.0.try_wait().unwrap().is_some());
        drop(running);
        killed += usize::from(!workdir.path("stormy/report.html").exists());
    }
    assert!(killed >= 2, "the run was too quick to be killed");
    assert_says(&workdir.ok("run e.toml --out stormy").err, &["were finished already"]);
    workdir.assert_same_runs("calm", "stormy");
}

#[test]
fn a_training_resumes_from_its_checkpoint_and_no_second_process_gets_in() {
    let workdir = Workdir::new(&[DATA, &NET.replace("epochs = 4", "epochs = 400")]);
    let running = workdir.start("run e.toml --out stormy");
    wait_until(1, || workdir.path("stormy/splits.csv").exists());
    stop_after_a_checkpoint(running.0.id(), &workdir.path("stormy"));

    let before = workdir.files("stormy");
    assert_says(&workdir.exits(1, "run e.toml --out stormy --fresh").err, &["another kinless process"]);
    assert!(workdir.files("stormy") == before);
    assert_says(&kinless::read_run(workdir.path("stormy")).unwrap().failures[0], &["net on draw0: not finished"]);

    drop(running);
    assert_says(&workdir.ok("run e.toml --out stormy").err, &["resumes from its checkpoint"]);
    workdir.run("calm", &[]).unwrap();
    workdir.assert_same_runs("calm", "stormy");
}

#[test]
fn a_run_survives_a_full_disk() {
    let workdir = Workdir::new(&[DATA, "repeats = 2\n", NET, TREES]);
    workdir.run("calm", &[]).unwrap();
    // A limit on the size of files cuts writes short as a full disk does, and needs no privileges.
    let sizes = workdir.files("calm");
    for stopped_by in ["run.json", "checkpoints/net-draw0", "report.html"] {
        let script =
            format!("trap '' XFSZ; ulimit -f {}; exec \"$0\" run e.toml --out full", sizes[stopped_by].len() / 1024);
        let said = exits(1, workdir.tool("sh").args(["-c", &script]).arg(program()));
        assert_says(&said.err, &["File too large"]);
        assert!(!workdir.path("full").join(stopped_by).exists());
    }
    workdir.ok("run e.toml --out full");
    workdir.assert_same_runs("calm", "full");
}

#[test]
fn a_failed_trial_or_detector_does_not_stop_the_others() {
    let wild = NET.replace("'net'", "'wild'").replace("rate = 0.01", "rate = 1e30");
    let broken = "detectors = ['max-softmax', { kind = 'command', program = ['false'] }, 'entropy']\n";
    let workdir = Workdir::new(&[DATA, &wild, TREES, broken, NET]);
    let said = workdir.exits(1, "run e.toml --out out");
    assert_says(&said.err, &["error: wild on draw0: ", "NaN", "error: trees on draw0, command: "]);
    let done: Vec<String> =
        workdir.rows("out/results.csv").iter().map(|row| format!("{} {}", row["method"], row["detector"])).collect();
    assert_eq!(done, ["trees max-softmax", "trees entropy", "net max-softmax"]);
    assert_says(&workdir.read("out/report.html"), &["wild on draw0"]);

    // Nobody reads the table this time, and the failures still count.
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_says(
        &exits(1, workdir.command("run e.toml --out out").stdout(writer)).err,
        &["1 of 3 trials were finished"],
    );
}

#[test]
fn a_trial_whose_files_are_lost_runs_again() {
    let workdir = Workdir::new(&[DATA, NET, TREES]);
    workdir.run("calm", &[]).unwrap();
    workdir.run("lossy", &[]).unwrap();
    std::fs::remove_file(workdir.path("lossy/checkpoints/net-draw0")).unwrap();
    workdir.write("lossy/trials/trees-draw0.json", "{");
    workdir.run("lossy", &[]).unwrap();
    workdir.assert_same_runs("calm", "lossy");
}
