//! Our scores beside pytorch-ood 0.4.0's, on the same network. `--nocapture` prints the table.

use std::fs::File;
use std::process::Command;

use kinless_core::{Family, Head, Observed};
use kinless_detect::contract::Network;
use ndarray::Array1;
use ndarray_npy::NpzReader;

use crate::{fit_with, python};

/// What must hold between the two sets of scores.
#[derive(Debug, Clone, Copy)]
enum Agreement {
    /// The least rank correlation.
    Ranks(f64),
    /// The AUROCs lie within 1 point.
    Auroc,
}

/// Our choice, the peer's array, and their agreement. docs/detectors.md explains each that is not `SAME`.
fn pairs() -> Vec<(&'static str, &'static str, Agreement)> {
    const SAME: Agreement = Agreement::Ranks(0.999);
    let same = "max-softmax max-logit energy entropy kl-matching odin mahalanobis relative-mahalanobis knn nnguide vim \
                react ash scale dice she nci gradnorm";
    let others = [
        ("{ kind = 'ash', variant = 'prune' }", "ash-p", SAME),
        ("{ kind = 'ash', variant = 'binarise' }", "ash-b", SAME),
        ("{ kind = 'gen', clamp = 1e-7 }", "gen", SAME),
        ("gen", "gen", Agreement::Auroc),
        ("temperature-scaling", "temperature-scaling", Agreement::Ranks(0.99)),
        ("{ kind = 'mc-dropout', samples = 1000 }", "mc-dropout", Agreement::Ranks(0.98)),
        ("openmax", "openmax", Agreement::Auroc),
        ("gmm", "gmm", Agreement::Auroc),
    ];
    same.split_whitespace().map(|name| (name, name, SAME)).chain(others).collect()
}

/// Ranks from 0; ties share their mean rank.
fn ranks(scores: &[f64]) -> Array1<f64> {
    let mut sorted = scores.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank =
        |&score| (sorted.partition_point(|&x| x < score) + sorted.partition_point(|&x| x <= score) - 1) as f64 / 2.0;
    scores.iter().map(rank).collect()
}

fn compare(table: &[String]) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("peer.npz");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/detect/agreement.py");
    assert!(Command::new(python()).arg(script).arg(&path).args(table).status().unwrap().success());
    let mut peer = NpzReader::new(File::open(path).unwrap()).unwrap();
    let [hidden, head] = [0, 3].map(|layer| Head {
        weight: peer.by_name(&format!("{layer}.weight")).unwrap(),
        bias: peer.by_name(&format!("{layer}.bias")).unwrap(),
    });
    let network = Network { hidden, head, dropout: 0.2 };
    let [train, tuning, scored] =
        ["train", "tuning", "scored"].map(|name| network.outputs(peer.by_name(name).unwrap()));
    let [train_labels, tuning_labels, truth]: [Array1<i64>; 3] =
        ["train_labels", "tuning_labels", "truth"].map(|name| peer.by_name(name).unwrap());
    let labels = [train_labels, tuning_labels].map(|all| all.mapv(|label| label as Family).to_vec());
    let (train, tuning) =
        (Observed { outputs: &train, labels: &labels[0] }, Observed { outputs: &tuning, labels: &labels[1] });
    let unknown = truth.mapv(|family| f64::from(family < 0));
    let (novel, all) = (unknown.sum(), unknown.len() as f64);
    let auroc =
        |ranks: &Array1<f64>| 100.0 * (ranks.dot(&unknown) - novel * (novel - 1.0) / 2.0) / (novel * (all - novel));

    let mut broken = Vec::new();
    println!("{:44} correlation  AUROC   peer's", table.first().map_or("generated", |_| "table"));
    for (choice, name, agreement) in pairs() {
        let theirs: Array1<f64> = peer.by_name(name).unwrap();
        let (ours, theirs) =
            (ranks(&fit_with(choice, train, tuning).checked_novelty(&scored).unwrap()), ranks(&theirs.to_vec()));
        let correlation =
            ((&ours * &theirs).sum() / all - ((all - 1.0) / 2.0).powi(2)) / (ours.std(0.0) * theirs.std(0.0));
        println!("{choice:44} {correlation:11.5} {:6.2} {:8.2}", auroc(&ours), auroc(&theirs));
        let holds = match agreement {
            Agreement::Ranks(least) => correlation >= least,
            Agreement::Auroc => (auroc(&ours) - auroc(&theirs)).abs() <= 1.0,
        };
        if !holds {
            broken.push((choice, agreement));
        }
    }
    assert!(broken.is_empty(), "{broken:?}");
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON"]
fn scores_agree_on_generated_families() {
    compare(&[]);
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON and KINLESS_TEST_DATA"]
fn scores_agree_on_big2015() {
    let data = std::env::var("KINLESS_TEST_DATA").expect("KINLESS_TEST_DATA names the data's folder");
    compare(&["features", "splits"].map(|name| format!("{data}/big2015/{name}.csv.gz")));
}
