//! `together = true` in an experiment.

use std::collections::BTreeMap;

use kinless::core::record::InboxMix;
use kinless::core::{Truth, Verdict};

use crate::workdir::{DATA, TREES, Workdir, assert_says};

const INBOX: &str = "[inbox]\nunknown_share = [0.2, 0.75]\nper_family = [1]\nadadetect = true\n";

#[test]
fn inboxes_join_a_run_as_marked_rows_and_change_no_single_verdict() {
    let wood = TREES.replace("'trees'", "'wood'");
    let workdir = Workdir::new(&[DATA, "validation = 0.3\n", TREES, &wood]);
    let alone = workdir.run("out", &[]).unwrap();
    let together = "together = true\n";
    workdir.write("e.toml", [DATA, "validation = 0.3\n", TREES, together, &wood, together, INBOX].concat());
    let run = workdir.run("out", &[]).unwrap();
    assert_eq!(run.failures, [""; 0]);
    let [trees, wood] = [0, 1].map(|method| &run.trials[method].detections);
    assert_eq!(trees[0].predictions, alone.trials[0].detections[0].predictions);
    assert!(trees.iter().zip(wood).all(|(a, b)| a.predictions.ids == b.predictions.ids));

    // 48 test rows, and 60 of the unknown family.
    let counts = trees[1..].iter().step_by(2).map(|it| {
        let unknown = it.predictions.truth.iter().filter(|truth| matches!(truth, Truth::Unknown(_))).count();
        (it.predictions.truth.len() - unknown, unknown)
    });
    assert_eq!(Vec::from_iter(counts), [(48, 60), (48, 12), (20, 60), (48, 1)]);
    let whole = &trees[1];
    assert!(whole.together == Some(InboxMix::WHOLE) && whole.predictions.novelty != trees[0].predictions.novelty);
    let mut said = whole.predictions.truth.iter().zip(&whole.predictions.verdicts);
    assert!(said.all(|(truth, verdict)| matches!(truth, Truth::Known(_)) || *verdict == Verdict::Unknown));

    let rows = workdir.rows("out/results.csv");
    let cells = |row: usize| ["detector", "together", "unknown_share"].map(|column| rows[row][column].as_str());
    assert_eq!(cells(0), ["max-softmax", "false", ""]);
    assert_eq!(cells(1), ["max-softmax (together)", "true", ""]);
    assert_eq!(cells(4), ["adadetect (together: 20% unknown)", "true", "0.2"]);
    workdir.ok("run out/resolved.toml --out again");
    workdir.assert_same_runs("out", "again");
}

#[test]
fn an_inbox_is_judged_without_its_labels_or_roles() {
    let workdir = Workdir::new(&[DATA, "validation = 0.3\n", TREES, "together = true\n"]);
    let scores = |run: kinless::core::record::Run| -> BTreeMap<String, (f64, Verdict)> {
        let said = &run.trials[0].detections[1].predictions;
        said.ids.iter().cloned().zip(said.novelty.iter().copied().zip(said.verdicts.iter().copied())).collect()
    };
    let before = scores(workdir.run("before", &[]).unwrap());
    // The unknown rows become test rows of a known family.
    workdir.write("data.csv", workdir.read("data.csv").replace(",eel,", ",ant,"));
    workdir.write("splits.csv", workdir.read("before/splits.csv").replace("unknown", "test"));
    assert_eq!(before, scores(workdir.run("after", &["split={ file = 'splits.csv' }"]).unwrap()));
}

#[test]
fn what_cannot_be_judged_together_is_refused_before_training() {
    let workdir = Workdir::new(&[DATA, TREES, "together = true\n"]);
    for (overrides, words) in [
        (&["inbox.unknown_share=[10]"][..], "inbox.unknown_share: must be"),
        (&["inbox.adadetect=true", "method.trees.together=false"], "a method with `together = true`"),
        (&["split.unknown=0", "split.validation=0"], "the split has none"),
    ] {
        assert_says(&workdir.run("out", overrides).unwrap_err().to_string(), &[words]);
    }
}

#[test]
fn a_network_beside_a_forest_does_not_hide_the_columns_that_a_candidate_shares() {
    let method = "[[method]]\nname = 'both'\nkind = 'ensemble'\nmembers = [{ kind = 'forest', trees = 15, neighbours = 8 }, \
                  { kind = 'neural', epochs = 4, min_steps = 8, network = { kind = 'mlp', hidden = [16, 8] } }]\n\
                  detectors = [{ kind = 'fusion', parts = [{ member = 0, detector = 'forest-neighbours' }] }]\n";
    let workdir = Workdir::new(&[DATA, "validation = 0.3\n", method]);
    workdir.run("out", &[]).unwrap();
    assert_says(
        &workdir.ok("predict out/checkpoints/both-draw0 data.csv --group").err,
        &["new-1: ", "column \"x8\" is"],
    );
}
