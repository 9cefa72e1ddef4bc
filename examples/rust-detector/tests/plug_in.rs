#[path = "../src/nearest_mean.rs"]
mod nearest_mean;

use std::process::{Command, Output};

use kinless::core::AnyDetector;

#[test]
fn it_keeps_the_contract() -> kinless::Result<()> {
    let registry = kinless::registry().with_detector::<nearest_mean::NearestMean>();
    kinless::detect::contract::check(&*registry.build::<dyn AnyDetector>(&mut "nearest-mean".into())?)
}

fn program(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_kinless-with-my-detector")).env_clear().args(arguments).output().unwrap()
}

#[test]
fn it_is_swept_saved_and_checked_like_any_other() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path().to_str().unwrap();
    let run = program(&["run", "experiment.toml", "--out", out, "--set=method.mlp.epochs=1", "--set=split.repeats=1"]);
    assert!(
        run.status.success() && String::from_utf8_lossy(&run.stdout).contains("nearest-mean(power=4.0)"),
        "{run:?}"
    );

    let model = format!("{out}/checkpoints/mlp-draw0");
    assert!(program(&["predict", &model, "../../demo/demo.csv.gz"]).status.success());
    let without = kinless::SavedModel::load(&model).err().unwrap().to_string();
    assert!(without.contains("plug-ins") && without.contains("nearest-mean"), "{without}");

    let typo = program(&["run", "experiment.toml", "--dry-run", "--set=method.mlp.detectors.nearest-mean.powr=1"]);
    assert!(String::from_utf8_lossy(&typo.stderr).contains("did you mean `power`"), "{typo:?}");
}
