use std::collections::BTreeSet;

use kinless_core::record::Run;
use kinless_core::{Truth, Verdict};
use kinless_report::Options;

use crate::generated::{AWKWARD, SINGLE, SMALL, Shape};
use crate::{Files, cell};

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

#[test]
fn names_stay_text_in_every_format_and_files_get_plain_names() {
    let files =
        Files::of(&[0, 5].map(|name| Shape { awkward: true, methods: 6, detectors: 1, ..SMALL }.run(AWKWARD[name])));
    assert_eq!(files.names().map(str::to_lowercase).collect::<BTreeSet<_>>().len(), files.0.len());
    for name in files.names() {
        let (stem, extension) = name.split_once('.').unwrap();
        assert!(stem.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'), "{name}");
        assert!(["html", "svg", "pdf", "md", "tex"].contains(&extension), "{name}");
        if extension == "svg" {
            let svg = files.text(name, "");
            assert!(!files.lettering(name).is_empty() && !svg.contains("<img") && !svg.contains("<b>"), "{name}");
            assert!(files.has(&format!("{stem}.pdf")));
        }
    }
    assert!(files.lettering("confusion").contains(&AWKWARD[2].into()));
    assert!(files.text("families", ".md").contains(r"| a\|b\_c \*d\* \[e\](f) \`g\` |"));
    assert!(files.text("families", ".tex").contains(r"50\% \$x\textasciicircum{}2\$ \textbackslash{}input\{x\} \#1 "));
}

#[test]
fn a_method_that_lacks_a_draw_cannot_lead() {
    let mut run = Shape { detectors: 1, ..SMALL }.run("demo");
    run.trials.remove(0);
    let files = Files::of(&[run]);
    let last = files.rows("leaderboard")[1];
    assert!(last.starts_with("| method0 |") && last.ends_with("| 2 of 3 |") && !last.contains("**"), "{last}");
}

#[test]
fn only_a_lead_that_is_more_than_noise_is_bold() {
    let mut run = Shape { detectors: 1, ..SMALL }.run("demo");
    assert!(cell(Files::of(std::slice::from_ref(&run)).rows("leaderboard")[0], 2).starts_with("**"));
    // The better method now loses one draw of three, and still has the higher mean.
    (run.trials[0].method, run.trials[1].method) = ("method1".into(), "method0".into());
    let files = Files::of(&[run]);
    assert!(!files.text("leaderboard", ".md").contains("**") && !files.text("leaderboard", ".tex").contains("textbf"));
    assert!(files.text("report", "html").contains("but its lead is within noise"));
}

#[test]
fn a_short_table_fits_a_column_and_has_a_label_its_dataset_and_one_font_size() {
    let mut run = Shape { detectors: 1, ..SMALL }.run("study");
    run.experiment = "[data]\npath = '/tables/mlran.csv.gz'".into();
    let files = Files::of(&[run]);
    let table = files.text("leaderboard", ".tex");
    for part in
        ["\\begin{table}", "\\label{tab:leaderboard}", "Results in percent on mlran.", "Detector: detector0. Draws: 3."]
    {
        assert!(table.contains(part), "{part} is not in {table}");
    }
    for name in files.names().filter(|name| name.ends_with(".tex") && *name != "overview.tex") {
        let table = files.text(name, "");
        assert!(table.contains("mlran") && table.contains("\\footnotesize"), "{table}");
        assert!(["resizebox", "scriptsize", "\\small"].iter().all(|size| !table.contains(size)), "{table}");
    }
}

#[test]
fn curves_differ_in_dashes_have_bands_and_own_up_to_what_is_left_out() {
    let files = Files::of(&[Shape { methods: 3, ..SMALL }.run("demo")]);
    let (lettering, rows) = (files.lettering("roc."), files.rows("leaderboard"));
    for row in &rows[..2] {
        assert!(lettering.contains(&format!("{} · {}", cell(row, 0), cell(row, 1))), "{lettering:?}");
    }
    assert!(lettering.contains(&"method2 · detector0".into()) && lettering.contains(&"Not drawn: 3 more rows".into()));
    let figure = roxmltree::Document::parse(files.text("roc.", "svg")).unwrap();
    let long = || figure.descendants().filter(|node| node.attribute("d").is_some_and(|path| path.len() > 1000));
    let dashes = long().filter(|node| node.has_attribute("stroke")).map(|node| node.attribute("stroke-dasharray"));
    assert_eq!(dashes.collect::<BTreeSet<_>>().len(), 6);
    assert_eq!(long().filter(|node| node.has_attribute("fill-opacity")).count(), 6);
    assert!(["0.1", "1", "10"].iter().all(|tick| files.lettering("roc-log").contains(&tick.to_string())));
}

#[test]
fn the_author_chooses_rows_curves_baseline_and_names() {
    let runs = [SMALL.run("demo")];
    let names = [("method1", "Ours"), ("detector2", "kNN"), ("family3", "Zeus"), ("demo", "BIG 2015")];
    let options = Options {
        rows: strings(&["method1", "demo:method0/detector2"]),
        curves: strings(&["method1/detector2", "method0"]),
        baseline: Some("method1".into()),
        names: names.map(|(old, new)| (old.into(), new.into())).into(),
    };
    let files = Files::with(&runs, &options);
    let shown: BTreeSet<_> =
        files.rows("leaderboard").iter().map(|row| format!("{}/{}", cell(row, 0), cell(row, 1))).collect();
    assert_eq!(Vec::from_iter(shown), ["Ours/detector0", "Ours/detector1", "Ours/kNN", "Reject all/", "method0/kNN"]);
    assert_eq!(files.lettering("roc.")[..3], ["Ours · kNN", "method0 · kNN", "Not drawn: 2 more rows"]);
    assert!(files.text("gaps", "md").starts_with("Each row minus Ours · detector0 on BIG 2015."));
    assert!(files.lettering("confusion").contains(&"Zeus".into()));

    let refusal = |options: Options| kinless_report::files(&runs, &options).unwrap_err().to_string();
    assert!(refusal(Options { rows: strings(&["methd1"]), ..Options::default() }).contains("the nearest is `method1`"));
    assert!(refusal(Options { baseline: Some("method0/detector0".into()), ..options }).starts_with("baseline: "));
    let twice = [("family1".into(), "family2".into())].into();
    assert!(refusal(Options { names: twice, ..Options::default() }).contains("two families would be called `family2`"));
}

#[test]
fn unknown_families_show_what_absorbs_them() {
    let mut run = Shape { unknown: &[1], ..SINGLE }.run("demo");
    let predictions = &mut run.trials[0].detections[0].predictions;
    // Of family0's 100 samples, 30 pass as family4 and 10 as family7; the rejected ones are nearest to family1.
    predictions.predicted = [vec![4; 270], vec![7; 90], vec![1; 540]].concat().into();
    predictions.verdicts = (0..900).map(|row| if row < 360 { Verdict::Known } else { Verdict::Unknown }).collect();
    assert_eq!(predictions.truth[0], Truth::Unknown(0));
    assert_eq!(
        Files::of(&[run]).rows("unknown-families"),
        ["| family0 | 1 | 100 | 60.0 | family4 (30.0%) | family7 (10.0%) |"]
    );
}

#[test]
fn openness_appears_only_where_it_varies() {
    let has = |runs: &[Run]| Files::of(runs).has("openness.svg");
    assert!(!has(&[SINGLE.run("a")]));
    assert!(has(&[Shape { unknown: &[1, 2, 4], ..SINGLE }.run("a")]));
    assert!(has(&[SINGLE.run("a"), Shape { unknown: &[4], ..SINGLE }.run("b")]));
}

#[test]
fn families_past_the_matrix_limit_share_a_row() {
    let files = Files::of(&[Shape { families: 152, unknown: &[2], ..SINGLE }.run("many")]);
    assert!(files.lettering("confusion-1").contains(&"(125 others)".into()));
    assert!(files.lettering("confusion-all").contains(&"(30 others)".into()));
}

#[test]
fn each_unknown_family_has_its_own_mark_on_the_map() {
    let files = Files::of(&[Shape { unknown: &[4], ..SINGLE }.run("demo")]);
    let figure = roxmltree::Document::parse(files.text("map", "svg")).unwrap();
    let keys = figure
        .descendants()
        .filter(|node| node.is_element() && node.text().is_some_and(|it| it.ends_with("(unknown)")));
    let colours: BTreeSet<_> = keys.map(|key| key.prev_sibling().unwrap().attribute("fill")).collect();
    assert_eq!(colours.len(), 4);
}

#[test]
fn scores_of_any_scale_get_a_histogram() {
    type Scale = fn(f64) -> f64;
    let scales: [(Scale, bool); 6] = [
        (|score| score, false),
        (|score| (5.0 * score).exp(), true),
        (|_| 7.0, false),
        (|score| 1e300 * score, false),
        (|score| 1e-300 * score, false),
        (|score| 1e14 + score / 50.0, false),
    ];
    for (scale, compressed) in scales {
        let mut run = Shape { unknown: &[2], ..SINGLE }.run("demo");
        run.trials[0].detections[0].predictions.novelty.iter_mut().for_each(|score| *score = scale(*score));
        let files = Files::of(&[run]);
        let svg = files.text("scores", ".svg");
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
        assert_eq!(svg.contains("tails compressed"), compressed, "{svg}");
    }
}
