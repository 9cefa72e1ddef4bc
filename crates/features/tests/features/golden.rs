//! Against the outputs of the reference extractors, in `$KINLESS_TEST_DATA/ember-golden`.

use std::{collections::BTreeMap, env, fs, io, path::PathBuf};

use flate2::read::GzDecoder;
use kinless_features::{JsonFormat, JsonRecord, VectorKind, extract, fold622, parse_json_record};

use crate::hex;

/// Vectors by SHA-256.
type Vectors = BTreeMap<String, Vec<f32>>;

fn path(name: &str) -> PathBuf {
    PathBuf::from(env::var_os("KINLESS_TEST_DATA").expect("KINLESS_TEST_DATA is set")).join("ember-golden").join(name)
}

fn text(name: &str) -> String {
    io::read_to_string(GzDecoder::new(fs::File::open(path(name)).unwrap())).unwrap()
}

fn from_records(name: &str, expected: JsonFormat) -> Vectors {
    let parse = |line: &str| {
        let JsonRecord { format, vector, metadata } = parse_json_record(line.as_bytes()).unwrap();
        assert_eq!(format, expected);
        (metadata.sha256.unwrap(), vector)
    };
    text(name).lines().map(parse).collect()
}

fn from_files(folder: &str) -> Vectors {
    let files = fs::read_dir(path(folder)).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
    files.map(|file| (hex(&extract(&file).sha256), extract(&file).record.vector())).collect()
}

fn reference() -> Vectors {
    let parse = |row: &str| {
        let (id, values) = row.split_once(',').unwrap();
        (id.to_owned(), values.split(',').map(|value| value.parse().unwrap()).collect())
    };
    text("v2-vectors.csv.gz").lines().skip(1).map(parse).collect()
}

/// The columns, without the kind's name, in which the vectors are further apart than 1e-6.
fn differences(kind: VectorKind, ours: &[f32], theirs: &[f32]) -> Vec<String> {
    assert_eq!([ours.len(), theirs.len()], [kind.len(); 2]);
    let close = |index: usize| (ours[index] - theirs[index]).abs() <= 1e-6;
    let columns = kind.columns().into_iter().enumerate().filter(|&(index, _)| !close(index));
    columns.map(|(_, column)| column[kind.name().len() + 1..].to_owned()).collect()
}

fn assert_match(ours: &Vectors, theirs: &Vectors, at_least: usize) {
    assert!(ours.keys().eq(theirs.keys()) && ours.len() >= at_least, "{} vectors", ours.len());
    for (id, vector) in ours {
        assert_eq!(differences(VectorKind::Ember, vector, &theirs[id]), [""; 0], "{id}");
    }
}

#[test]
#[ignore = "needs KINLESS_TEST_DATA"]
fn records_give_the_reference_vectors() {
    assert_match(&from_records("v2-records.jsonl.gz", JsonFormat::Ember2018), &reference(), 17);
}

#[test]
#[ignore = "needs KINLESS_TEST_DATA"]
fn files_give_the_reference_vectors() {
    assert_match(&from_files("files"), &reference(), 17);
}

#[test]
#[ignore = "needs KINLESS_TEST_DATA"]
fn edited_files_give_the_vectors_of_their_reference_records() {
    assert_match(&from_files("edited"), &from_records("edited-v2-records.jsonl.gz", JsonFormat::Ember2018), 66);
}

#[test]
#[ignore = "needs KINLESS_TEST_DATA"]
fn ember2024_records_differ_only_where_the_docs_say() {
    const MAY_DIFFER: [&str; 9] =
        ["imports", "symbols", "export_", "section_", "entry_", "paths", "urls", "registry_keys", "mz"];
    let (v3, v2) = (from_records("v3-records.jsonl.gz", JsonFormat::Ember2024), reference());
    assert_eq!(v3.len(), 14);
    for (id, vector) in v3 {
        let mut columns = differences(VectorKind::Pe622, &fold622(&vector), &fold622(&v2[&id]));
        columns.retain(|column| !MAY_DIFFER.iter().any(|prefix| column.starts_with(prefix)));
        assert_eq!(columns, [""; 0], "{id}");
    }
}
