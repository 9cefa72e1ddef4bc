//! Published datasets, and files that pandas and NumPy wrote or read.

use std::collections::HashMap;
use std::io::Read;
use std::path::PathBuf;

use kinless_core::{Dataset, Seed};
use kinless_data::{DataSettings, ExtractOptions, LoadOptions, SplitSettings, draws, extract, load, summarise};

use crate::files::*;

fn published(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("KINLESS_TEST_DATA").expect("KINLESS_TEST_DATA")).join(name)
}

fn load_published(name: &str) -> Dataset {
    load(&DataSettings::at(published(name)), &LoadOptions::default()).unwrap()
}

#[test]
#[ignore = "needs KINLESS_TEST_DATA"]
fn big2015_as_published_equals_the_single_table_gzipped_or_not() {
    let plain = Folder::new();
    for file in published("big2015/as-published").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let mut text = Vec::new();
        if flate2::read::GzDecoder::new(std::fs::File::open(&file).unwrap()).read_to_end(&mut text).is_ok() {
            plain.write(file.file_stem().unwrap().to_str().unwrap(), text);
        }
    }
    let single = load_published("big2015/features.csv.gz");
    for folder in [published("big2015/as-published"), plain.path("")] {
        let joined = load_preset("big2015", &folder);
        assert_eq!(summarise(&joined).checksum, summarise(&single).checksum);
        assert_eq!((&joined.families, joined.inputs.features()), (&single.families, single.inputs.features()));
    }
    assert_eq!((summarise(&single).rows, summarise(&single).input), (10_868, "279 features".into()));
}

#[test]
#[ignore = "needs KINLESS_TEST_DATA"]
fn published_tables_load_with_their_frozen_splits() {
    for (name, table, rows) in [
        ("big2015", "features", 10_868),
        ("big2015-opcodes", "opcodes", 10_817),
        ("malicia", "opcodes", 8_283),
        ("apigraph", "features", 30_412),
    ] {
        let data = load_published(&format!("{name}/{table}.csv.gz"));
        assert_eq!(
            data.ids.len() + data.intake.merged_ids + data.intake.left_out.values().sum::<usize>(),
            rows,
            "{name}"
        );
        let frozen = SplitSettings { file: Some(published(&format!("{name}/splits.csv.gz"))), ..Default::default() };
        assert_eq!(draws(&data, &frozen, Seed(0), &[]).unwrap().draws.len(), 5);
        assert_eq!(draws(&data, &SplitSettings::default(), Seed(0), &[]).unwrap().draws.len(), 1);
    }
    assert_eq!(load_published("malapi/calls.jsonl.gz").ids.len(), 808);
}

#[test]
#[ignore = "needs KINLESS_TEST_DATA"]
fn reference_records_give_the_vectors_of_their_files() {
    let folder = Folder::new();
    extract(&[published("ember-golden/files")], &folder.path("files.csv"), &ExtractOptions::default()).unwrap();
    let files = std::fs::read_to_string(folder.path("files.csv")).unwrap();
    let by_id: HashMap<_, _> = files.lines().filter_map(|line| line.split_once(',')).collect();
    let records = load_published("ember-golden/v2-records.jsonl.gz");
    for (id, row) in records.ids.iter().zip(values(&records).chunks(622)) {
        let from_file = by_id[id.as_str()].rsplit(',').map(|value| value.parse::<f32>().unwrap());
        assert!(row.iter().rev().zip(from_file).all(|(a, b)| (a - b).abs() <= 1e-5 * a.abs().max(1.0)), "{id}");
    }
    assert_eq!(summarise(&load_published("ember-golden/v3-records.jsonl.gz")).input, "622 features (pe622-v3/1)");
}

const PYTHON: &str = r#"
import numpy as np, pandas as pd
frame = pd.DataFrame({"id": ["a", "b", "c"], "family": ["Zbot", None, "Émotet"],
    "first_seen": pd.to_datetime(["2020-01-31", None, "2021-02-01"]),
    "x": [0.5, 1.0, -1.25], "y": [1234, 2, 0], "z": [True, False, False]})
frame.to_csv("clean.csv", index=False)
frame.to_csv("german.csv", sep=";", decimal=",", encoding="utf-8-sig")
frame.to_json("pandas.jsonl", orient="records", lines=True, date_format="iso")
frame.astype({"family": "category"}).to_parquet("snappy.parquet")
frame.set_index("id").rename_axis(None).to_parquet("zstd.parquet", compression="zstd", row_group_size=2)
frame.assign(first_seen=frame.first_seen.dt.date).to_parquet("gzip.parquet", compression="gzip")
X = frame[["x", "y", "z"]].to_numpy(float)
rest = dict(id=frame.id.to_numpy("S"), family=frame.family.fillna("").to_numpy("U"),
    first_seen=frame.first_seen.to_numpy(), columns=["x", "y", "z"])
np.savez("columns.npz", X=np.asfortranarray(X), **rest)
np.savez_compressed("rows.npz", X=np.ascontiguousarray(X, ">f4"), **rest)

ours, arrays = pd.read_csv("ours.csv.gz"), np.load("ours.npz")
assert list(ours.columns[3:]) == list(arrays["columns"]) and list(ours.family) == list(arrays["family"])
for other in [pd.read_parquet("ours.parquet").iloc[:, 3:], pd.read_json("ours.jsonl", lines=True).iloc[:, 3:], ours.iloc[:, 3:]]:
    np.testing.assert_allclose(other.to_numpy(float), arrays["X"], rtol=1e-6)
"#;

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON with pandas and pyarrow"]
fn pandas_and_numpy_read_our_files_and_we_read_theirs() {
    let folder = Folder::new();
    (0..600).for_each(|at| _ = folder.write(&format!("set/木马{}/{at}", at % 2), pe(at)));
    for name in ["ours.csv.gz", "ours.jsonl", "ours.npz", "ours.parquet"] {
        extract(&[folder.path("set")], &folder.path(name), &ExtractOptions::default()).unwrap();
    }
    let mut python = std::process::Command::new(std::env::var_os("KINLESS_TEST_PYTHON").expect("KINLESS_TEST_PYTHON"));
    assert!(python.args(["-c", PYTHON]).current_dir(folder.path("")).status().unwrap().success());
    let clean = folder.load("clean.csv", "").unwrap();
    assert_eq!(values(&clean), [0.5, 1234.0, 1.0, -1.25, 0.0, 0.0]);
    for name in
        ["german.csv", "pandas.jsonl", "snappy.parquet", "zstd.parquet", "gzip.parquet", "columns.npz", "rows.npz"]
    {
        assert_eq!(folder.load(name, "").unwrap(), clean, "{name}");
    }
}
