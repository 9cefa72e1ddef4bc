use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use kinless_core::record::Run;
use kinless_eval::{Outcome, Sweep};
use serde_json::{Value, json};

use crate::generated::{AWKWARD, SMALL, Shape};

/// Opens `page` from a file in headless Chromium and returns what browser.js saw.
fn visit(page: &str) -> Value {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.html");
    std::fs::write(&path, format!("{page}<script>{}</script>", include_str!("browser.js"))).unwrap();
    let root = path.metadata().unwrap().uid() == 0;
    // `timeout` ends a page that never reports, and passes a request to stop on to the browser.
    let mut browser = Command::new("timeout")
        .args(["120", "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--enable-logging=stderr", "--remote-debugging-port=0", "--window-size=1280,800"])
        .args(root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path().join("profile").display()))
        .arg(format!("file://{}", path.display()))
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut log = BufReader::new(browser.stderr.take().unwrap()).lines().map_while(Result::ok);
    let line = log.find(|line| line.contains(":CONSOLE"));
    Command::new("kill").arg(browser.id().to_string()).status().unwrap();
    browser.wait().unwrap();
    let line = line.expect("the page reported nothing; is chromium on PATH?");
    let (_, seen) = line.split_once("seen ").unwrap_or_else(|| panic!("{line}"));
    serde_json::Deserializer::from_str(seen).into_iter().next().unwrap().unwrap()
}

/// The slider's four read-outs for a method's main detector, straight from its predictions.
fn rates(run: &Run, method: &str, outcome: fn(&kinless_core::Predictions) -> Outcome) -> Value {
    let trials = run.trials.iter().filter(|trial| trial.method == method);
    let outcomes: Vec<_> = trials.map(|trial| outcome(&trial.detections[0].predictions)).collect();
    let mean = |rate: fn(Outcome) -> Option<f64>| {
        format!("{:.1}", outcomes.iter().map(|&outcome| rate(outcome).unwrap()).sum::<f64>() / outcomes.len() as f64)
    };
    json!([Outcome::known_acceptance, Outcome::unknown_rejection, Outcome::accepted_accuracy, Outcome::d_acc].map(mean))
}

#[test]
#[ignore = "needs chromium"]
fn the_slider_and_menus_work_and_names_stay_text() {
    let runs = [Shape { awkward: true, detectors: 1, ..SMALL }.run(AWKWARD[1])];
    let seen = visit(&kinless_report::html(&runs).unwrap());
    let (run, best) = (&runs[0], AWKWARD[0]);
    assert_eq!(seen["errors"], json!([]));
    assert_eq!(seen["calibrated"], rates(run, best, Outcome::of));
    assert_eq!(seen["slid"], rates(run, best, |predictions| Sweep::of(predictions).accepting(80.0).outcome));
    assert_eq!(seen["moved"], 4);
    assert_eq!(seen["oracle"], rates(run, best, |predictions| Sweep::of(predictions).oracle().unwrap().outcome));
    assert_eq!(seen["last"], rates(run, AWKWARD[1], Outcome::of));
    assert_eq!(seen["showing"], format!("{} · {}", AWKWARD[1], AWKWARD[0]));
    assert!(seen["histogram"].as_str().unwrap().contains("Novelty score in draw1"));
    assert_eq!(seen["pointed"], format!("{0}, named as {0}", AWKWARD[2]));
    for name in &AWKWARD[..4] {
        assert!(seen["cells"].as_array().unwrap().contains(&json!(name)), "{name}");
    }
    assert_eq!((&seen["images"], &seen["overflow"]), (&json!(0), &json!(false)));
}
