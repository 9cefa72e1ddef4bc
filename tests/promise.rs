//! The share of known samples that a threshold accepts, and what is never accepted.

use kinless::core::{Clue, Seed, Unattended, Verdict};
use kinless::ndarray::{Array2, Axis};
use kinless::{Finding, KnownRows, Method, SavedModel};
use rand::RngExt;

use crate::samples;
use crate::workdir::{TREES, Workdir, assert_says, project, rows};

/// Quick, and fused as the default is.
const FUSED: &str = "kind = 'forest'\ntrees = 20\n\
    detectors = [{ kind = 'fusion', parts = ['max-logit', { kind = 'knn', k = 1, space = 'inputs', normalise = false }] }]\n";

/// Rows of four overlapping families, or with `distant` of a fifth.
fn cloud(rows: usize, distant: bool, seed: Seed) -> (Array2<f32>, Vec<String>) {
    let mut rng = seed.rng();
    let family = |row: usize| if distant { 4 } else { row % 4 };
    let centre =
        |row, column| if distant { 30.0 * f32::from(column > 3) } else { 2.0 * f32::from(column == family(row)) };
    let mut noise = || (0..4).map(|_| rng.random_range(-0.8..0.8f32)).sum::<f32>();
    let values = Array2::from_shape_fn((rows, 6), |(row, column)| centre(row, column) + noise());
    (values, (0..rows).map(|row| format!("family{}", family(row))).collect())
}

fn table(parts: &[(Array2<f32>, Vec<String>)]) -> String {
    let all = parts.iter().flat_map(|(values, labels)| values.axis_iter(Axis(0)).zip(labels));
    let line = |(values, label): (kinless::ndarray::ArrayView1<f32>, &String)| {
        format!("{label},{}\n", values.iter().map(f32::to_string).collect::<Vec<_>>().join(","))
    };
    "family,f0,f1,f2,f3,f4,f5\n".to_owned() + &all.map(line).collect::<String>()
}

fn accepted(findings: &[Finding]) -> f64 {
    100.0 * findings.iter().filter(|it| it.verdict == Verdict::Known).count() as f64 / findings.len() as f64
}

#[test]
fn a_run_on_few_rows_accepts_what_it_promises_and_catches_a_distant_family() {
    for known in [100, 200] {
        let workdir = Workdir::new(&["[data]\npath = 'data.csv'\n[split]\nunknown = ['family4']\n[[method]]\n", FUSED]);
        let (mut kept, mut caught) = (0.0, 0.0);
        for seed in (0..30).map(Seed) {
            workdir.write("data.csv", table(&[cloud(known, false, seed), cloud(20, true, seed)]));
            let out = format!("out{}", seed.0);
            assert_eq!(workdir.run(&out, &[]).unwrap().failures, [""; 0]);
            let model = SavedModel::load(workdir.path(&out).join("checkpoints/forest-draw0")).unwrap();
            let fresh = |distant| accepted(&model.judge(cloud(300, distant, seed.with("fresh")).0).unwrap());
            (kept, caught) = (kept + fresh(false) / 30.0, caught + (100.0 - fresh(true)) / 30.0);
        }
        assert!((kept - 95.0f64).abs() < 2.0 && caught > 90.0, "{known} rows: {kept} accepted, {caught} caught");
    }
}

#[test]
fn a_model_of_all_rows_accepts_what_it_promises() {
    let method = Method::parse(FUSED, &kinless::registry()).unwrap();
    let accepts = |seed: Seed| {
        let (values, labels) = cloud(100, false, seed);
        let recogniser = method.fit(&KnownRows::new(values, &labels).unwrap(), seed, &Unattended).unwrap();
        accepted(&recogniser.judge(cloud(300, false, seed.with("fresh")).0).unwrap())
    };
    let mean = (0..30).map(Seed).map(accepts).sum::<f64>() / 30.0;
    assert!((mean - 95.0).abs() < 2.0, "{mean}");
}

#[test]
fn each_promise_gets_its_own_threshold_or_a_refusal() {
    let workdir = Workdir::new(&["[data]\npath = 'data.csv'\n[split]\nunknown = ['family4']\n[[method]]\n", FUSED]);
    workdir.write("data.csv", table(&[cloud(330, false, Seed(0)), cloud(20, true, Seed(0))]));
    let run = |accept: &str| workdir.run(accept, &[&format!("method.0.threshold.accept={accept}")]).unwrap();
    let cut_offs = ["0.9", "0.95", "0.99"].map(|accept| run(accept).trials[0].detections[0].threshold.global);
    assert!(cut_offs.is_sorted_by(|a, b| a < b), "{cut_offs:?}");
    assert_says(&run("0.999").failures[0], &["99.9%", "at least 999 distinct", "there are 26"]);

    // Copies back nothing.
    workdir.write("few.csv", table(&vec![cloud(16, false, Seed(0)); 10]));
    assert_says(&workdir.exits(1, "train few.csv --out model").err, &["95%", "at least 19 distinct", "there are 16"]);
    assert!(!workdir.path("model").exists());
}

#[test]
fn what_is_not_a_program_is_known_only_to_a_family_of_such_files() {
    let workdir =
        Workdir::new(&["[data]\npath = 'programs'\n[split]\nunknown = ['eel']\n", TREES, "threshold.accept = 0.98\n"]);
    samples::programs(&workdir.path("programs"), 20);
    let mut rng = Seed(0).rng();
    let mut junk = |folder: &str| {
        std::fs::create_dir(workdir.path(folder)).unwrap();
        (0..20).for_each(|at| {
            workdir.write(&format!("{folder}/{at}"), Vec::from_iter((0..5000).map(|_| rng.random::<u8>())))
        });
    };
    junk("incoming");
    let known = |model: &str| {
        let found = rows(&workdir.ok(&format!("predict {model} incoming --format csv")).out);
        let known = found.iter().filter(|row| row["verdict"] == "known").count();
        (known, found.iter().filter(|row| row["evidence"].starts_with("not a program")).count())
    };
    workdir.run("out", &[]).unwrap();
    workdir.ok("train e.toml --out model");
    assert_eq!([known("out/checkpoints/trees-draw0"), known("model")], [(0, 20); 2]);

    junk("programs/noise");
    workdir.ok("train e.toml --out model");
    assert!(matches!(known("model"), (15.., 0)));
}

#[test]
fn a_row_far_outside_all_ranges_is_never_known() {
    let settings = kinless::data::DataSettings { path: project().join("demo/demo.csv.gz"), ..Default::default() };
    let demo = kinless::data::load(&settings, &Default::default()).unwrap();
    let kinless::core::Values::Matrix(matrix) = demo.inputs.values() else { unreachable!("the demo is a table") };
    let (train, test): (Vec<usize>, Vec<usize>) = (0..matrix.len()).partition(|row| row % 4 != 0);
    let labels: Vec<&str> = train.iter().map(|&row| demo.label_name(row)).collect();
    let known = KnownRows::new(demo.inputs.select(&train), &labels).unwrap();
    let method = Method::parse("kind = 'forest'\ntrees = 5", &kinless::registry()).unwrap();
    let recogniser = method.fit(&known, Seed(0), &Unattended).unwrap();
    let barred = |rows: &Array2<f32>| {
        let findings = recogniser.judge(rows.clone()).unwrap();
        findings
            .iter()
            .filter(|it| it.verdict == Verdict::Unknown && it.evidence[..].starts_with(&[Clue::OutOfRange]))
            .count()
    };
    let (mut rows, mut rng) = (matrix.select(&test).array().into_owned(), Seed(0).rng());
    assert!(barred(&rows) <= 1);
    rows.iter_mut().filter(|_| rng.random_bool(0.05)).for_each(|value| *value = 1e9);
    assert_eq!(barred(&rows), test.len());
}
