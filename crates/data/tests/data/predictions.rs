//! The predictions file, escaped cells and atomic writes.

use std::io::Write;

use kinless_core::{Error, Predictions, Truth, Verdict};
use kinless_data::{escape_cell, read_predictions, unescape_cell, write_predictions};
use kinless_store::write_atomically;

use crate::files::{Folder, refused};

#[test]
fn predictions_survive_a_round_trip() {
    let predictions = Predictions {
        families: ["'=quoted", "=cmd|' /C calc'!A0", "a,\"b\"\nc", "unknown", "木马"].map(String::from).into(),
        ids: ["-1", "@x", "'plain", " padded"].map(String::from).into(),
        truth: [Truth::Known(0), Truth::Known(3), Truth::Unknown(4), Truth::Unknown(2)].into(),
        predicted: [1, 3, 0, 1].into(),
        novelty: vec![0.1 + 0.2, -1e-300, 1.234, f64::MAX],
        verdicts: vec![Verdict::Known, Verdict::Unknown, Verdict::Unknown, Verdict::Known],
    };
    let folder = Folder::new();
    let path = folder.path("deep/predictions.csv");
    write_atomically(&path, |writer| write_predictions(writer, &predictions).map_err(Error::io(&path))).unwrap();
    assert_eq!(read_predictions(&path).unwrap(), predictions);
    for record in csv::Reader::from_path(&path).unwrap().records().map(Result::unwrap) {
        assert!([0, 2, 3].iter().all(|&column| !record[column].starts_with(['=', '+', '-', '@'])), "{record:?}");
    }
}

#[test]
fn escaping_is_reversible() {
    for text in ["", "'", "''", "=", "'=", "''=1", "\t=1", "-", "it's", "'a", "+1"] {
        assert_eq!(unescape_cell(&escape_cell(text)), text);
    }
}

#[test]
fn another_tools_predictions_are_read() {
    let text = "\u{feff}Scores\r\n;Verdict;ID;Role;Family;Predicted;Novelty;note\r\n0;KNOWN;a;Test;x;x;0,25;\r\n\r\n1;unknown;b;unknown;;x;1,5;z\r\n";
    let read = read_predictions(&Folder::new().write("p.csv", text)).unwrap();
    assert_eq!(*read.truth, [Truth::Known(1), Truth::Unknown(0)]);
    assert_eq!((read.novelty, read.verdicts), (vec![0.25, 1.5], vec![Verdict::Known, Verdict::Unknown]));
}

#[test]
fn a_class_number_is_the_same_with_a_point() {
    let text = "id,role,family,predicted,novelty,verdict\na,test,3.0,3,0,known\n";
    let read = read_predictions(&Folder::new().write("p.csv", text)).unwrap();
    assert_eq!(
        (&*read.families, &*read.truth, &*read.predicted),
        (&["3".into()][..], &[Truth::Known(0)][..], &[0][..])
    );
}

#[test]
fn wrong_predictions_are_refused_by_line() {
    let read = |rows: &str| {
        read_predictions(&Folder::new().write("p.csv", format!("id,role,family,predicted,novelty,verdict\n{rows}")))
    };
    refused(read(""), &["no rows"]);
    refused(read("a,train,x,x,1,known\n"), &["line 2", "`train`"]);
    refused(read("a,test,x,x,1,known\n\nb,test,x,x,nan,known\n"), &["line 4", "novelty"]);
    refused(read("a,test,x,x,1,known\na,test,x,x,1,known\n"), &["line 3", "twice"]);
    refused(read("a,test,x,x,1,known\nb,unknown,x,x,1,known\n"), &["line 3", "both"]);
    refused(read_predictions(&Folder::new().write("p.csv", "id,role\na,test\n")), &["no `family` column"]);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_no_other() {
    let folder = Folder::new();
    let path = folder.write("out.txt", "old");
    let usual = path.metadata().unwrap().permissions();
    let write =
        |outcome| write_atomically(&path, |writer| writer.write_all(b"new").map_err(Error::failed).and(outcome));
    refused(write(Err(Error::failed("stopped"))), &["stopped"]);
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    write(Ok(())).unwrap();
    assert_eq!((std::fs::read(&path).unwrap(), path.metadata().unwrap().permissions()), (b"new".to_vec(), usual));
}
