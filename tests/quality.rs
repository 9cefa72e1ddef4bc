//! The least that the main presets must reach on the demo.
//!
//! Each floor lies a few points under what several seeds reach, so that another processor's rounding stays above it.

use crate::workdir::{Workdir, project};

/// Trains `preset` without three of the demo's packages, one of which resembles known ones.
fn assert_reaches(preset: &str, floors: [(&str, f64); 3]) {
    let demo = project().join("demo/demo.csv.gz");
    let split = "[split]\nunknown = ['nsis', 'pygame', 'scikit-image']\n";
    let workdir = Workdir::new(&[&format!("[data]\npath = {demo:?}\n{split}[[method]]\npreset = '{preset}'\n")]);
    workdir.run("out", &[]).unwrap();
    let results = workdir.rows("out/results.csv");
    for (metric, floor) in floors {
        let reached: f64 = results[0][metric].parse().unwrap();
        assert!(reached >= floor, "{preset} has a {metric} of {reached}, under its floor of {floor}");
    }
}

#[test]
fn the_default_names_the_demos_packages_and_rejects_new_ones() {
    assert_reaches("default", [("c_acc", 97.0), ("d_acc", 85.0), ("auroc", 95.0)]);
}

#[test]
fn cns_net_names_the_demos_packages_and_rejects_new_ones() {
    assert_reaches("cns-net", [("c_acc", 94.0), ("d_acc", 70.0), ("auroc", 86.0)]);
}
