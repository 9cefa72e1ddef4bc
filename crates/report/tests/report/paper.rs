//! The exports in a real two-column paper.

use std::process::Command;

use kinless_report::Options;

use crate::drift::ageing;
use crate::generated::{AWKWARD, INBOXES, SMALL, Shape};

/// Runs a program in `folder` and returns what it printed.
fn output(folder: &std::path::Path, command: &[&str]) -> String {
    let output = Command::new(command[0]).args(&command[1..]).current_dir(folder).output().expect(command[0]);
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    printed
}

#[test]
#[ignore = "needs pdflatex and poppler-utils"]
fn everything_compiles_and_fits_and_names_stay_text() {
    let mut runs = [
        Shape { awkward: true, methods: 6, detectors: 1, ..SMALL }.with_inboxes(AWKWARD[4], &INBOXES),
        Shape { families: 130, samples: 1300, methods: 1, detectors: 50, unknown: &[40], ..SMALL }.run(AWKWARD[2]),
        ageing(),
    ];
    runs[2].data.checksum = "other".into();
    let letters: String = ('\u{a0}'..='\u{24f}').collect();
    runs[1].draws[0].unknown[0] = letters;
    let folder = tempfile::tempdir().unwrap();
    kinless_report::write(&runs, &Options::default(), folder.path()).unwrap();

    let log = output(folder.path(), &["pdflatex", "-halt-on-error", "overview.tex"]);
    for fault in ["Overfull", "Float too large", "multiply defined", "pdfTeX warning"] {
        assert!(!log.contains(fault), "{fault}:\n{log}");
    }
    let figure = output(folder.path(), &["pdftotext", "roc-1-50-x-2-input-x-1.pdf", "-"]);
    assert!(figure.contains(AWKWARD[3]) && figure.contains("[U+52D2]") && figure.contains("Вирус"), "{figure}");
    assert!(
        output(folder.path(), &["pdffonts", "roc-1-50-x-2-input-x-1.pdf"]).contains("yes yes yes"),
        "embedded, subset, Unicode"
    );
}
