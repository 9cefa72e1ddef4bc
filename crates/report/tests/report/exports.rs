use std::collections::BTreeSet;
use std::process::Command;

use kinless_core::record::Run;
use kinless_core::{Truth, Verdict};
use kinless_report::exports;

use crate::export;
use crate::generated::{AWKWARD, SMALL, Shape};

const SINGLE: Shape = Shape { methods: 1, detectors: 1, ..SMALL };

fn awkward() -> [Run; 2] {
    [0, 5].map(|name| Shape { awkward: true, methods: 6, detectors: 1, ..SMALL }.run(AWKWARD[name]))
}

fn names(runs: &[Run]) -> Vec<String> {
    exports(runs).unwrap().into_iter().map(|file| file.0).collect()
}

/// Every piece of lettering in a well-formed figure.
fn lettering(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap_or_default().trim().into()).collect()
}

#[test]
fn file_names_are_distinct_and_plain() {
    let names = names(&awkward());
    assert_eq!(names.iter().map(|name| name.to_lowercase()).collect::<BTreeSet<_>>().len(), names.len());
    for name in names {
        let (stem, extension) = name.split_once('.').unwrap();
        assert!(
            stem.chars().all(|c| c.is_alphanumeric() || c == '-') && ["svg", "md", "tex"].contains(&extension),
            "{name}"
        );
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let runs = awkward();
    for (name, svg) in exports(&runs).unwrap().iter().filter(|file| file.0.ends_with(".svg")) {
        assert!(!lettering(svg).is_empty() && !svg.contains("<img") && !svg.contains("<b>"), "{name}");
    }
    assert!(lettering(&export(&runs, "confusion", ".svg")).contains(&AWKWARD[2].into()));
    assert!(export(&runs, "families", ".md").contains(r"| a\|b\_c \*d\* \[e\](f) \`g\` |"));
    assert!(
        export(&runs, "families", ".tex").contains(r"50\% \$x\textasciicircum{}2\$ \textbackslash{}input\{x\} \#1 ")
    );
}

#[test]
#[ignore = "needs pdflatex"]
fn latex_tables_compile() {
    let folder = tempfile::tempdir().unwrap();
    let tables = exports(&awkward()).unwrap().into_iter().filter(|file| file.0.ends_with(".tex"));
    // pdfLaTeX has no glyphs for this name.
    let body: String = tables.map(|file| file.1.replace(AWKWARD[2], "") + "\\clearpage\n").collect();
    let document = format!(
        "\\documentclass{{article}}\\usepackage{{booktabs,graphicx}}\\begin{{document}}\n{body}\\end{{document}}"
    );
    std::fs::write(folder.path().join("paper.tex"), document).unwrap();
    let output = Command::new("pdflatex").args(["-halt-on-error", "paper.tex"]).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[test]
fn runs_are_paired_only_on_the_same_data_and_draws() {
    let mut other = SINGLE.run("b");
    let gaps = |other: &Run| export(&[SINGLE.run("a"), other.clone()], "gaps", ".md");
    assert!(gaps(&other).contains("| 0.00 \\[0.00, 0.00\\] | within noise |") && gaps(&other).ends_with("| 3 |\n"));

    other.draws[0].checksum = "other".into();
    assert!(gaps(&other).ends_with("| 2 |\n"));
    other.draws.iter_mut().for_each(|draw| draw.checksum = "other".into());
    assert!(gaps(&other).contains("no shared draw"));

    let mut elsewhere = SINGLE.run("b");
    elsewhere.data.checksum = "other".into();
    let names = names(&[SINGLE.run("a"), elsewhere]);
    assert!(names.contains(&"leaderboard-2-b.md".into()) && !names.iter().any(|name| name.starts_with("gaps")));
}

#[test]
fn a_method_that_lacks_a_draw_cannot_lead() {
    let mut run = Shape { detectors: 1, ..SMALL }.run("demo");
    run.trials.remove(0);
    let table = export(&[run], "leaderboard", ".md");
    let last = table.lines().last().unwrap();
    assert!(last.starts_with("| method0 |") && last.ends_with("| 2 of 3 |") && !last.contains("**"), "{table}");
}

#[test]
fn unknown_families_show_what_absorbs_them() {
    let mut run = Shape { unknown: &[1], ..SINGLE }.run("demo");
    let predictions = &mut run.trials[0].detections[0].predictions;
    // Of family0's 100 samples, 30 pass as family4 and 10 as family7; the rejected ones are nearest to family1.
    predictions.predicted = (0..900)
        .map(|row| {
            if row < 270 {
                4
            } else if row < 360 {
                7
            } else {
                1
            }
        })
        .collect();
    predictions.verdicts = (0..900).map(|row| if row < 360 { Verdict::Known } else { Verdict::Unknown }).collect();
    assert_eq!(predictions.truth[0], Truth::Unknown(0));
    assert!(
        export(&[run], "unknown-families", ".md")
            .ends_with("| family0 | 1 | 100 | 60.0 | family4 30.0% | family7 10.0% |\n")
    );
}

#[test]
fn openness_appears_only_where_it_varies() {
    let has = |runs: &[Run]| names(runs).contains(&"openness.svg".into());
    assert!(!has(&[SINGLE.run("a")]));
    assert!(has(&[Shape { unknown: &[1, 2, 4], ..SINGLE }.run("a")]));
    assert!(has(&[SINGLE.run("a"), Shape { unknown: &[4], ..SINGLE }.run("b")]));
}

#[test]
fn families_past_the_matrix_limit_share_a_row() {
    let run = Shape { families: 152, unknown: &[2], ..SINGLE }.run("many");
    assert!(lettering(&export(&[run], "confusion", ".svg")).contains(&"(30 others)".into()));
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
        let mut run = SINGLE.run("demo");
        run.trials[0].detections[0].predictions.novelty.iter_mut().for_each(|score| *score = scale(*score));
        let labels = lettering(&export(&[run], "scores", ".svg")).join(" ");
        assert!(!labels.contains("NaN") && !labels.contains("inf"), "{labels}");
        assert_eq!(labels.contains("tails compressed"), compressed, "{labels}");
    }
}
