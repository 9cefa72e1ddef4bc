//! A mistake gets one clear message, before anything is trained or written.

use crate::workdir::{DATA, NET, TREES, Workdir, assert_says};

#[track_caller]
fn assert_refused(workdir: &Workdir, status: i32, arguments: &str, parts: &[&str]) {
    let said = workdir.exits(status, arguments);
    assert_eq!(said.err.matches("error: ").count(), 1, "{said:?}");
    assert_says(said.err.lines().last().unwrap(), parts);
    assert!(said.out.is_empty() && !workdir.path("runs").exists() && !workdir.path("checkpoints").exists());
}

#[test]
fn the_program_says_what_is_wrong_and_where() {
    let workdir = Workdir::new(&[DATA, NET, TREES]);
    workdir.write("typo.toml", [DATA, TREES, "min_laef = 2\n"].concat());
    assert_refused(&workdir, 2, "run typo.toml", &["typo.toml, line 9", "`min_laef`", "did you mean `min_leaf`"]);
    assert_refused(&workdir, 2, "run e.toml --set data.path=gone.csv", &["gone.csv", "No such file"]);
    assert_refused(&workdir, 2, "run e.toml --set split.unknown=eal", &["`eal`", "`eel`"]);
    assert_refused(&workdir, 2, "run e.toml --set method.trees.detectors=['\"odin\"']", &["odin", "needs"]);
    assert_refused(&workdir, 1, "run e.toml --device cuda", &["CUDA was asked for, but "]);
    workdir.write("data.csv", workdir.read("data.csv").replacen("1-7,bee,", "1-7,bee,x", 1));
    assert_refused(&workdir, 1, "run e.toml", &["data.csv", "69", "x0"]);
}

#[test]
fn every_part_of_an_experiment_is_checked() {
    let workdir = Workdir::new(&[]);
    let sweep = |lines: &str| format!("{DATA}{NET}[sweep]\n{lines}");
    let cases: &[(String, &[&str])] = &[
        (String::new(), &["data"]),
        ("[data\n".into(), &["line 1"]),
        (format!("sede = 1\n{DATA}"), &["line 1", "did you mean `seed`"]),
        (format!("seed = -1\n{DATA}"), &["line 1", "seed"]),
        ("[data]\npth = 'data.csv'".into(), &["line 2", "did you mean `path`"]),
        ("[data]\npath = 'data.csv'\npreset = 'big2051'".into(), &["line 3", "`big2015`"]),
        (format!("{DATA}repeats = 0"), &["line 5", "split.repeats"]),
        (format!("{DATA}[method]\npreset = 'mlp'"), &["line 5", "[[method]]"]),
        (format!("{DATA}[[method]]\npreset = 'cnsnet'"), &["line 6", "`cns-net`"]),
        (format!("{DATA}{TREES}detector = ['knn']"), &["line 9", "did you mean `detectors`"]),
        (format!("{DATA}{TREES}detectors = []"), &["line 9", "at least one"]),
        (format!("{DATA}{TREES}threshold = {{ accept = 95 }}"), &["line 9", "threshold.accept"]),
        (format!("{DATA}{TREES}{TREES}"), &["line 10", "another method has that name"]),
        (format!("{DATA}{NET}detectors = [\n'energy',\n'mahalanobiss']"), &["line 15", "`mahalanobis`"]),
        (format!("{DATA}{NET}detectors = [{{ kind = 'knn', k = 'one' }}]"), &["line 13", "detectors.k"]),
        (format!("{DATA}{NET}detectors = ['knn', 'knn']"), &["line 13", "listed twice"]),
        (format!("{DATA}{NET}detectors = ['leaf-proximity']"), &["line 13", "a forest's leaves"]),
        (format!("{DATA}{NET}objective = 'outlier-exposure'"), &["line 13", "`outliers`"]),
        (format!("{DATA}[slurm]\ngpu = 1"), &["line 6", "`gpus`"]),
        (sweep("method.nett.rate = [1]"), &["line 14", "`net`"]),
        (sweep("method.net.rat = [1]"), &["line 14", "`rate`"]),
        (sweep("method.net.rate = [0.1, -1]"), &["line 14", "rate", "above 0"]),
        (sweep("'split.repeats' = [1, 0]"), &["line 14", "repeats"]),
        (sweep("method.net.rate = 0.1"), &["line 14", "a list"]),
        (sweep("seed = [1, 1]"), &["line 14", "listed twice"]),
        (sweep("choose = 'test'\nmethod.net.rate = [1, 2]"), &["line 14", "unknown value `test`"]),
        (sweep("choose = 'validation'\nseed = [1, 2]"), &["line 14", "a method's setting"]),
        (sweep("choose = 'validation'\nmethod.net.detectors.0 = ['knn', 'vim']"), &["line 14", "hidden-families"]),
        (sweep(&format!("seed = {0:?}\nmethod.net.epochs = {0:?}", Vec::from_iter(1..200))), &["10000"]),
    ];
    let mut unclear = Vec::new();
    for (experiment, parts) in cases {
        workdir.write("e.toml", experiment);
        let error = workdir.run("out", &[]).expect_err(experiment);
        assert!(matches!(error, kinless::Error::Settings { .. }) && !workdir.path("out").exists(), "{error}");
        if !parts.iter().all(|part| error.to_string().contains(part)) {
            unclear.push(format!("{error} lacks {parts:?}"));
        }
    }
    assert!(unclear.is_empty(), "{unclear:#?}");
}

#[test]
fn a_wrong_override_is_quoted() {
    let workdir = Workdir::new(&[DATA, NET]);
    for (typed, part) in [
        ("seed", "KEY=VALUE"),
        ("device=gpu", "use auto, cpu"),
        ("method.nit.epochs=1", "`net`"),
        ("method.net.epoch=1", "`epochs`"),
        ("method.net.epochs=many", "epochs"),
        ("method.net.epochs.more=1", "plain value"),
        ("method.net.network.hidden=[0]", "network.hidden"),
    ] {
        assert_says(&workdir.run("out", &[typed]).unwrap_err().to_string(), &[&format!("--set {typed}: "), part]);
    }
}
