use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use kinless_core::record::Run;
use kinless_core::{Predictions, Truth};
use kinless_eval::{Outcome, Sweep};
use serde_json::{Value, json};

use crate::generated::{AWKWARD, INBOXES, SMALL, Shape};

/// The widths of a phone, of half a screen and of a laptop.
const WIDTHS: [u32; 3] = [390, 640, 1280];

/// Opens `page` from a file in headless Chromium, and returns what browser.js saw at each of the [`WIDTHS`].
fn visit(page: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("report.html"), format!("{page}<script>{}</script>", include_str!("browser.js")))
        .unwrap();
    // A window cannot be made as narrow as a phone, but a frame can.
    let frames =
        WIDTHS.map(|width| format!("<iframe src=report.html width={width} height=200 frameborder=0></iframe>"));
    let collect =
        "const all = []; onmessage = ({ data }) => all.push(data) == 3 && console.log(`seen ${JSON.stringify(all)}`)";
    let path = folder.path().join("frames.html");
    std::fs::write(&path, format!("<script>{collect}</script>{}", frames.concat())).unwrap();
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
fn rates(run: &Run, method: &str, outcome: fn(&Predictions) -> Outcome) -> Value {
    let trials = run.trials.iter().filter(|trial| trial.method == method);
    let outcomes: Vec<_> = trials.map(|trial| outcome(&trial.detections[0].predictions)).collect();
    let mean = |rate: fn(Outcome) -> Option<f64>| {
        format!("{:.1}", outcomes.iter().map(|&outcome| rate(outcome).unwrap()).sum::<f64>() / outcomes.len() as f64)
    };
    json!([Outcome::known_acceptance, Outcome::unknown_rejection, Outcome::accepted_accuracy, Outcome::d_acc].map(mean))
}

#[test]
#[ignore = "needs chromium"]
fn the_page_works_and_can_be_read_at_every_width() {
    let shape = Shape { families: 90, unknown: &[45; 3], samples: 1800, detectors: 1, awkward: true, ..SMALL };
    let mut run = shape.with_inboxes(AWKWARD[1], &INBOXES);
    // The second method gets short names, as most have, and scores so poor that its oracle accepts few samples.
    for trial in &mut run.trials {
        (trial.detections[0].detector, trial.method) =
            ("max-softmax".into(), trial.method.replace(AWKWARD[1], "forest"));
    }
    for trial in run.trials.iter_mut().skip(1).step_by(2) {
        let predictions = &mut trial.detections[0].predictions;
        let easy = |row: usize| matches!(predictions.truth[row], Truth::Known(_)) && row < 360;
        predictions.novelty = (0..1800).map(|row| if easy(row) { 0.0 } else { 1.0 }).collect();
    }
    let oracle = |predictions: &Predictions| Sweep::of(predictions).oracle().unwrap().outcome;
    for seen in visit(&kinless_report::html(std::slice::from_ref(&run)).unwrap()) {
        assert_eq!(seen["errors"], json!([]));
        let width = seen["width"].as_u64().unwrap() as u32;
        assert!(WIDTHS.contains(&width));
        assert_eq!(seen["calibrated"], rates(&run, AWKWARD[0], Outcome::of));
        assert_eq!(seen["slid"], rates(&run, AWKWARD[0], |predictions| Sweep::of(predictions).accepting(80.0).outcome));
        assert_eq!(seen["moved"], 4);

        assert_eq!(seen["showing"], "forest · max-softmax");
        assert_eq!(seen["second"], rates(&run, "forest", Outcome::of));
        assert_eq!((&seen["menus"], &seen["recoloured"]), (&json!([1, 1, 1]), &json!([])));
        assert_eq!(seen["histogram"], "Novelty scores in draw1");
        assert_eq!(seen["oracle"], json!({ "rates": rates(&run, "forest", oracle), "slider": 20, "cursor": 20 }));
        assert_eq!(seen["oracle"]["rates"][0], "20.0");

        assert_eq!(seen["matrix"], json!({ "rows": 47, "scale": 10, "blank": 0 }));
        for name in &AWKWARD[..4] {
            assert!(seen["cells"].as_array().unwrap().contains(&json!(name)), "{name}");
        }
        assert_eq!(seen["images"], 0);
        let none = json!({ "overflow": false, "clippedText": 0, "wronglySigned": 0, "capped": 0, "badHeadings": [] });
        assert_eq!(seen["faults"], none, "at {width}");
        assert!(seen["smallestText"].as_f64().unwrap() >= 11.0, "at {width}");
        assert_eq!(seen["leaderboardFits"], width >= 640, "at {width}");
    }
}
