use std::process::Command;

use kinless::core::Verdict;
use kinless::{Experiment, RunOptions};

const DEMO: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../demo/demo.csv.gz");

#[test]
fn it_repeats_the_verdicts_of_the_run() -> kinless::Result<()> {
    let out = tempfile::tempdir().unwrap();
    let text = format!("data.path = '{DEMO}'\n[[method]]\nkind = 'forest'\ntrees = 20");
    let experiment = Experiment::parse(&text, "demo.toml", &[], &kinless::registry())?;
    let run = kinless::run(&experiment, &RunOptions { out: Some(out.path().into()), ..RunOptions::default() })?.run;

    let model = out.path().join("checkpoints/forest-draw0");
    let output = Command::new(env!("CARGO_BIN_EXE_sort-samples")).env_clear().arg(model).arg(DEMO).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let printed = String::from_utf8(output.stdout).unwrap();
    let said = &run.trials[0].detections[0].predictions;
    assert!(said.verdicts.contains(&Verdict::Known) && said.verdicts.contains(&Verdict::Unknown));
    for (row, id) in said.ids.iter().enumerate() {
        let known = said.verdicts[row] == Verdict::Known;
        let line = format!("{id} {}\n", if known { &said.families[said.predicted[row] as usize] } else { "is new" });
        assert!(printed.contains(&line), "{line}");
    }
    Ok(())
}
