//! `--slurm`, against the Slurm that scripts/with_slurm.sh starts.

use std::fs;
use std::path::Path;

use crate::workdir::{DATA, NET, TREES, Workdir, assert_says, exits, stop_after_a_checkpoint, wait_until};

/// These tests submit jobs, so they must never meet a real cluster by accident.
fn workdir(experiment: &[&str]) -> Workdir {
    assert!(std::env::var_os("KINLESS_TEST_SLURM").is_some(), "run this test under scripts/with_slurm.sh");
    Workdir::new(experiment)
}

fn slurm(workdir: &Workdir, program: &str, arguments: &[&str]) -> String {
    exits(0, workdir.tool(program).args(arguments)).out
}

/// The ids of the array and of the merging job.
fn submit(workdir: &Workdir, out: &str) -> [String; 2] {
    let said = workdir.ok(&format!("run e.toml --slurm --out \"{out}\"")).out;
    let mut ids = said.split("job ").skip(1).map(|rest| rest.chars().take_while(char::is_ascii_digit).collect());
    [(); 2].map(|()| ids.next().unwrap())
}

/// Waits until `job` is over, and returns the state of each of its tasks.
fn ending(workdir: &Workdir, job: &str) -> String {
    let states = || slurm(workdir, "squeue", &["--noheader", "--states=all", "--format=%t", "--jobs", job]);
    wait_until(300, || states().lines().all(|state| !["PD", "R", "CG", "RQ"].contains(&state)));
    let mut states: Vec<String> = states().lines().map(String::from).collect();
    states.sort();
    states.join(" ")
}

#[test]
#[ignore = "needs scripts/with_slurm.sh"]
fn an_array_gives_the_results_of_a_local_run() {
    let settings = "[slurm]\npartition = 'test'\ntime = '10'\nmemory = '1G'\ntasks = 3\n";
    let workdir = workdir(&[DATA, "repeats = 2\n", NET, "detectors = ['knn', 'energy']\n", TREES, settings]);
    let out = "it's a $HOME 100%j";
    let [array, merge] = submit(&workdir, out);
    assert_says(&slurm(&workdir, "scontrol", &["show", "job", &array]), &["TimeLimit=00:10:00", "MinMemoryNode=1G"]);
    assert_eq!([ending(&workdir, &array), ending(&workdir, &merge)], ["CD CD CD", "CD"]);
    workdir.run("local", &[]).unwrap();
    workdir.assert_same_runs("local", out);
    assert_says(&workdir.read(&format!("{out}/slurm/merge.log")), &["C_Acc"]);

    let said = workdir.exits(1, "run e.toml --slurm --out refused --set slurm.partition=nowhere");
    assert_says(&said.err, &["Slurm refused", "partition"]);
}

#[test]
#[ignore = "needs scripts/with_slurm.sh"]
fn a_requeued_job_resumes_and_a_failed_one_is_reported() {
    let wild = NET.replace("'net'", "'wild'").replace("rate = 0.01", "rate = 1e30");
    let workdir = workdir(&[DATA, &NET.replace("epochs = 4", "epochs = 600"), &wild]);
    let [array, merge] = submit(&workdir, "out");
    let (task, out) = (format!("{array}_0"), workdir.path("out").canonicalize().unwrap());
    // Asking Slurm for the task's process can take longer than the training.
    let is_the_task = |process: &Path| {
        fs::read_link(process.join("cwd")).is_ok_and(|folder| folder == out)
            && fs::read_to_string(process.join("cmdline")).is_ok_and(|line| line.contains("\0--task\x000\0"))
    };
    let mut process = None;
    wait_until(20, || {
        process = fs::read_dir("/proc").unwrap().flatten().find(|entry| is_the_task(&entry.path()));
        process.is_some()
    });
    wait_until(1, || workdir.read("out/slurm/trials-0.log").contains("rows"));
    stop_after_a_checkpoint(process.unwrap().file_name().to_str().unwrap().parse().unwrap(), &out);

    slurm(&workdir, "scontrol", &["requeue", &task]);
    assert_eq!([ending(&workdir, &array), ending(&workdir, &merge)], ["CD F", "F"]);
    assert_says(&workdir.read("out/slurm/trials-0.log"), &["REQUEUE", "resumes from its checkpoint"]);
    assert_says(&workdir.read("out/slurm/merge.log"), &["error: wild on draw0"]);
    workdir.run("local", &[]).unwrap();
    workdir.assert_same_runs("local", "out");
}

#[test]
fn without_slurm_the_message_names_sbatch() {
    let workdir = Workdir::new(&[DATA, TREES]);
    assert_says(
        &exits(1, workdir.command("run e.toml --slurm").env("PATH", workdir.path("empty"))).err,
        &["sbatch", "PATH"],
    );
}

/// Stands in for the sbatch of a site whose partition `gpu` takes only jobs that ask for a GPU, and whose `cpu` has none.
const SBATCH: &str = r#"#!/bin/sh
case "$*" in
*--partition=gpu*--gres=gpu:* | *--partition=cpu*--cpus-per-task=1\ --dependency*) echo "$*" >>../submitted; echo "7$(wc -l <../submitted);site" ;;
*) echo "sbatch: error: you may not submit a job not requesting GPUs in a GPU partition" >&2; exit 1 ;;
esac"#;

#[test]
fn the_report_is_a_job_that_a_gpu_partition_takes() {
    let workdir = Workdir::new(&[DATA, TREES, "[slurm]\npartition = 'gpu'\ngpus = 1\ncpus = 4\n"]);
    // Written by another process: a file that this one has open for writing could not be run.
    exits(0, workdir.tool("sh").args(["-c", "printf %s \"$0\" >sbatch; chmod +x sbatch", SBATCH]));
    let path = format!("{}:/usr/bin:/bin", workdir.path(".").display());
    let submit = |status, more| {
        exits(status, workdir.command(&format!("run e.toml --slurm --out out {more}")).env("PATH", &path))
    };
    assert_says(&submit(0, "").out, &["trials as job 71", "report as job 72"]);
    submit(0, "--set slurm.report_partition=cpu");
    let submitted = workdir.read("submitted");
    assert_eq!(Vec::from_iter(submitted.lines().map(|job| job.contains("--gres=gpu:1"))), [true, true, true, false]);

    let refused = submit(1, "--set slurm.report_partition=gpu").err;
    assert_says(&refused, &["Slurm refused merge.sh", "go on as job 75", "kinless merge"]);
    assert_says(&submit(2, "--set slurm.memory=20M").err, &["needs about"]);
    assert_eq!(workdir.read("submitted").lines().count(), 5);
}
