//! The `command` detector, with shell scripts as the user's program.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use kinless_core::{Archive, Observed, Result};
use ndarray::{Array2, array};
use ndarray_npy::NpzReader;

use crate::{build, embedded, fit_with, python};

/// Scores 30 rows, whose embedding is their index, with `script`. It finds its two paths in `$1` and `$2`.
fn run(script: &str, folder: &Path, settings: &str) -> Result<Vec<f64>> {
    fs::write(folder.join("script"), script).unwrap();
    score(&format!("program = ['sh', 'script'], directory = '{}', {settings}", folder.display()))
}

fn score(settings: &str) -> Result<Vec<f64>> {
    let train = Observed { outputs: &embedded(array![[0.], [1.]]), labels: &[0, 1] };
    let rows = embedded(Array2::from_shape_fn((30, 1), |(row, _)| row as f32));
    fit_with(&format!("{{ kind = 'command', {settings} }}"), train, train).checked_novelty(&rows)
}

#[test]
fn the_program_gets_shuffled_rows_without_labels_and_its_scores_are_put_back() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"cp "$1" seen.npz; echo chatter; seq 0 29 > "$2""#;
    let seen = || NpzReader::new(fs::File::open(folder.path().join("seen.npz")).unwrap()).unwrap();
    let places = run(script, folder.path(), "needs = ['embedding']").unwrap();
    let embedding: Array2<f32> = seen().by_name("embedding").unwrap();
    assert!(!places.is_sorted());
    assert!(places.iter().enumerate().all(|(row, &place)| embedding[[place as usize, 0]] == row as f32));
    run(script, folder.path(), "needs = []").unwrap();
    assert_eq!(seen().names().unwrap(), ["train_logits", "logits", "train_labels", "seed"]);
}

#[test]
fn every_way_of_failing_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (script, message) in [
        ("echo out of cheese >&2; exit 3", "failed (exit status: 3). Its last output:\nout of cheese"),
        ("kill -KILL $$", "failed (signal: 9"),
        ("true", "left no text at its last argument"),
        (r#"seq 29 > "$2""#, "wrote 29 scores for 30 rows"),
        (r#"(seq 29; echo nan) > "$2""#, "wrote `nan` on line 30"),
    ] {
        let error = run(script, folder.path(), "needs = []").unwrap_err().to_string();
        assert!(error.starts_with(&format!("the command `sh script` {message}")), "{error}");
    }
    // No shell reads the program's name.
    let error = score("program = ['true; true']").unwrap_err().to_string();
    assert!(error.contains("could not be started"), "{error}");
    assert!(build("command").err().unwrap().to_string().starts_with("program: must be"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_time_out_kills_the_program_and_what_it_started() {
    let (folder, start) = (tempfile::tempdir().unwrap(), Instant::now());
    let error = run("sleep 60 & echo $! > pid; wait", folder.path(), "timeout = 1").unwrap_err().to_string();
    assert!(error.contains("was killed after 1 seconds"), "{error}");
    let pid = fs::read_to_string(folder.path().join("pid")).unwrap();
    while fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z ")) {
        assert!(start.elapsed() < Duration::from_secs(30), "the program's child lives on");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_command_is_never_saved_or_loaded_even_inside_a_fusion() {
    let command = "{ kind = 'command', program = ['true'] }";
    for choice in [command, &format!("{{ kind = 'fusion', parts = [{command}, 'energy'] }}")] {
        let detector = build(choice).unwrap();
        assert!(!detector.can_be_saved());
        assert!(detector.load(&Archive::default()).err().unwrap().to_string().contains("never runs a command"));
    }
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON"]
fn the_python_example_finds_far_away_rows() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/python-detector");
    let settings = format!("program = ['{}', 'detector.py'], needs = ['embedding'], directory = '{folder}'", python());
    let train = embedded(array![[2., 0.], [0., 3.]]);
    let rows = embedded(array![[5., 0.], [3., 4.], [-1., 0.]]);
    let got = crate::scores(&format!("{{ kind = 'command', {settings} }}"), &train, &[0, 1], &rows);
    // At unit length, (0.6, 0.8) and (-1, 0) are both nearest to (0, 1).
    crate::assert_close(&got, &[0., 0.6f64.hypot(0.2), 1f64.hypot(1.)]);
}
