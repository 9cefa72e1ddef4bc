//! What released versions stored still opens, and still gives the same answers. `stored/make.py` wrote the archives.

use std::collections::BTreeSet;
use std::fs::{self, File};

use kinless::SavedModel;
use kinless::core::{AnyDetector, Classifier};
use kinless::eval::Metrics;

use crate::workdir::{Workdir, below, project};

/// Other processors round a network's sums differently, and some detectors magnify that.
const TOLERANCE: f64 = 2e-3;

pub fn format_1() -> Workdir {
    let workdir = Workdir::new(&[]);
    let archive = File::open(project().join("tests/stored/format-1.zip")).unwrap();
    zip::ZipArchive::new(archive).unwrap().extract(workdir.path(".")).unwrap();
    workdir
}

#[test]
fn models_of_format_1_give_the_verdicts_and_scores_that_they_gave() {
    let (workdir, endpoint) = (format_1(), crate::language_models::endpoint());
    kinless::llm::set_endpoint(None, &endpoint.url(), None);
    let mut manifests = String::new();
    for path in below(&workdir.path("checkpoints")) {
        let name = path.strip_prefix(workdir.path("checkpoints")).unwrap().display().to_string();
        let input = match name.split('/').next().unwrap() {
            table @ ("table" | "text") => format!("{table}.csv"),
            _ => "programs".into(),
        };
        let found = SavedModel::load(&path).and_then(|model| model.predict(&[workdir.path(&input)])).expect(&name);
        let expected = workdir.rows(&format!("findings/{name}.csv"));
        assert_eq!(found.len(), expected.len(), "{name}");
        for (found, expected) in found.iter().zip(&expected) {
            let number = |column: &str| expected[column].parse::<f64>().unwrap();
            let near = |ours: f64, theirs: f64| (ours - theirs).abs() <= TOLERANCE * (1.0 + theirs.abs());
            // This detector ranks a row among ten. One of those ten ties with itself, and rounding breaks the tie.
            let rank = if name.contains("conformal") { 1.0 / 11.0 } else { 0.0 };
            // This one has a part that never varied, whose rounding errors it multiplies by 1e8.
            let noise = name == "table/fusion-draw0";
            let as_novel = |theirs: f64| noise || [-rank, 0.0, rank].iter().any(|it| near(found.novelty + it, theirs));
            let same = found.id == expected["id"]
                && as_novel(number("novelty"))
                && near(found.confidence, number("confidence"))
                && found.threshold == number("threshold")
                && (found.predicted == expected["predicted"] || found.confidence < 0.5 + TOLERANCE)
                && (found.verdict.name() == expected["verdict"] || as_novel(found.threshold));
            assert!(same, "{name}: {found:?}, but it was {expected:?}");
            assert_eq!(found.nearest.is_empty(), expected["nearest"].is_empty(), "{name}");
        }
        let mut model = zip::ZipArchive::new(File::open(&path).unwrap()).unwrap();
        manifests += &std::io::read_to_string(model.by_name("manifest.json").unwrap()).unwrap();
    }
    // A kind that is renamed or removed must go on loading, so count those that the archive guards.
    let registry = kinless::registry();
    let kinds = registry.names::<dyn Classifier>().chain(registry.names::<dyn AnyDetector>());
    let guarded: BTreeSet<_> = kinds.filter(|kind| manifests.contains(&format!("\"kind\": \"{kind}\""))).collect();
    assert_eq!(guarded.len(), 8 + 30);
}

#[test]
fn runs_of_format_1_open_whole() {
    let workdir = format_1();
    for folder in fs::read_dir(workdir.path("runs")).unwrap().map(|entry| entry.unwrap().file_name()) {
        let folder = format!("runs/{}", folder.display());
        let run = kinless::read_run(workdir.path(&folder)).unwrap();
        assert_eq!(run.failures, [""; 0]);
        let detections = run.trials.iter().flat_map(|trial| trial.detections.iter().map(move |it| (trial, it)));
        let expected = workdir.rows(&format!("{folder}/results.csv"));
        assert_eq!(detections.clone().count(), expected.len());
        for ((trial, detection), expected) in detections.zip(expected) {
            assert_eq!([&trial.method, &detection.detector], [&expected["method"], &expected["detector"]]);
            let metrics = Metrics::of(&detection.predictions);
            let figures = [metrics.c_acc, metrics.d_acc, metrics.auroc, Some(detection.threshold.global)];
            assert_eq!(figures, ["c_acc", "d_acc", "auroc", "threshold"].map(|it| expected[it].parse().ok()));
        }
    }
    workdir.ok("report runs/table --out paper");
    assert!(workdir.read("paper/report.html").contains("conformal-credibility"));
}
