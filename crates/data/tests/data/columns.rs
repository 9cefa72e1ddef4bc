//! Which columns are features, and what becomes of their numbers.

use kinless_core::{Dataset, Seed};
use kinless_data::{LoadOptions, load};
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::files::*;

/// 150 rows in the order of their five families, with a column of noise, and `cells` under `names`.
fn rows(names: &str, mut cells: impl FnMut(usize, usize, f64) -> String) -> Vec<String> {
    let mut rng = Seed(0).rng();
    let row = |row: usize| format!("f{},{:.4},{}", row / 30, rng.random::<f64>(), cells(row, row / 30, rng.random()));
    [format!("family,noise,{names}")].into_iter().chain((0..150).map(row)).collect()
}

fn loaded(rows: &[String], keys: &str) -> Dataset {
    table(rows.join("\n"), keys).unwrap()
}

fn shuffled(mut rows: Vec<String>) -> Vec<String> {
    rows[1..].shuffle(&mut Seed(1).rng());
    rows
}

#[test]
fn a_column_that_gives_the_family_away_is_set_aside() {
    let leaks = [
        rows("z", |_, family, _| family.to_string()),
        rows("z", |_, family, _| [0.5, -7.0, 3e9, 12.0, 0.0][family].to_string()),
        rows("z", |row, family, _| if row == 7 { 3 } else { family }.to_string()),
        rows("z", |_, family, _| (family / 2).to_string()),
        rows("a,b,c,z", |_, family, _| {
            (1..5).map(|it| u8::from(it == family).to_string()).collect::<Vec<_>>().join(",")
        }),
        rows("z", |row, _, _| row.to_string()),
        rows("z", |row, family, _| (1000 * family + 10 * (row + row / 9)).to_string()),
        rows("z", |row, _, _| (row / 2).to_string()),
    ];
    let thinned = rows("z", |row, _, noise| (9000 - 50 * row - (40.0 * noise) as usize).to_string());
    for rows in leaks.iter().cloned().chain(leaks.iter().cloned().map(shuffled)).chain([thinned]) {
        let data = loaded(&rows, "");
        assert_eq!((columns(&data), values(&data).len()), ("noise".into(), 150), "{:?}", &rows[..9]);
        let said = data.intake.remarks().last().unwrap();
        assert!(said.contains("`z`") && said.contains("`keep_columns`"), "{said}");
        assert_eq!(columns(&loaded(&rows, "keep_columns = ['Z']")), "noise z");
    }
    let two = rows("z", |_, family, _| family.to_string());
    assert_eq!(columns(&loaded(&two[..61], "")), "noise");
    refused(table(leaks[5].join("\n"), "ignore_columns = ['noise']"), &["every column", "`keep_columns`"]);
    refused(table(two.join("\n"), "keep_columns = ['nose']"), &["keep_columns:", "`noise`"]);
}

#[test]
fn a_feature_that_is_merely_very_good_stays() {
    let features = [
        rows("z", |_, family, noise| (family as f64 + noise / 100.0).to_string()),
        rows("z", |_, family, noise| (100_000 * family + (5_000.0 * noise) as usize).to_string()),
        rows("z", |_, family, noise| (3 * family + (3.0 * noise) as usize).to_string()),
        rows("z", |row, family, _| if row % 25 == 0 { 9 } else { family }.to_string()),
        rows("z", |_, family, _| u8::from(family == 2).to_string()),
        rows("z", |_, family, noise| (1_700_000_000 + 1200 * family + (50.0 * noise) as usize).to_string()),
        rows("z", |_, _, _| "7".into()),
    ];
    for rows in features {
        assert_eq!(columns(&loaded(&rows, "")), "noise z", "{:?}", &rows[..9]);
    }
    // Nor is anything wrong with a table that is sorted by a feature which says nothing.
    let mut sorted = shuffled(rows("z", |_, _, _| String::new()));
    sorted.iter_mut().enumerate().skip(1).for_each(|(at, row)| *row += &at.to_string());
    assert_eq!(columns(&loaded(&sorted, "")), "noise z");
}

#[test]
fn every_column_that_is_no_feature_is_listed_with_its_reason() {
    let folder = Folder::new();
    folder.write("t.csv", ",sha256,md5,opcodes,text,path,note,note,x,Family\n0,a,b,73,2,1,p,q,0x14c,Zbot");
    let data = load(&folder.settings("t.csv", "ignore_columns = ['note']"), &LoadOptions::default()).unwrap();
    assert_eq!((columns(&data), values(&data)), ("opcodes text path x".into(), &[73.0, 2.0, 1.0, 332.0][..]));
    let listed: Vec<_> = data.intake.set_aside.iter().map(|it| format!("{}: {}", it.column, it.reason)).collect();
    assert_eq!(
        listed.join("; "),
        ": it numbers the rows; sha256: it names the sample; md5: it names the sample; \
         note: it is in `ignore_columns`; Family: it is the label"
    );
    assert_eq!(data.intake.remarks().count(), 0);
    let both = table("family,opcodes,size\na,mov ret,5", "").unwrap();
    assert!(both.intake.remarks().any(|remark| remark.contains("`ignore_columns`")));
}

#[test]
fn values_that_become_equal_are_reported() {
    let reported = |cells: fn(usize, usize, f64) -> String| {
        loaded(&rows("z", cells), "").intake.remarks().any(|it| it.contains("became equal in `z`"))
    };
    assert!(reported(|row, _, _| (0x1_4000_0000 + 16 * row).to_string()));
    assert!(reported(|row, _, _| format!("{:#x}", 0xffff_f800_0000_0000 + row % 2)));
    assert!(reported(|row, _, _| format!("1.00000000{}", row % 7)));
    assert!(reported(|row, _, _| format!("{}e-60", row % 7)));
    assert!(!reported(|row, _, _| (0x1_4000_0001 + 0x1_0000 * (row % 7)).to_string()));
    assert!(!reported(|_, _, noise| noise.to_string()));

    let folder = Folder::new();
    let addresses: Vec<u8> = (0..2).flat_map(|row| (u64::MAX - row).to_le_bytes()).collect();
    folder.write("t.npz", npz(&[("X", "<u8", "2, 1", &addresses), ("y", "|u1", "2,", &[1, 2])]));
    assert!(folder.load("t.npz", "").unwrap().intake.notes[0].contains("`f0`"));
    for keys in ["", "missing = 'zero'"] {
        refused(table("family,x\na,1e39", keys), &["line 2", "1e39 is too large"]);
    }
}

#[test]
fn a_table_past_the_limit_is_refused_by_what_it_says_of_itself() {
    let folder = Folder::new();
    folder.write(
        "t.npz",
        npz(&[("y", "|u1", "5000001,", &vec![1; 5_000_001]), ("x", "|u1", "5000001,", &vec![1; 5_000_001])]),
    );
    refused(folder.load("t.npz", ""), &["limit of 5 million"]);
}

#[test]
fn other_formats_are_refused_by_name() {
    refused(table("% Weka\n@RELATION m\n@attribute x numeric\n@data\n1\n", ""), &["ARFF"]);
    refused(table("0 1:0.5 7:2\n1 2:1\n", ""), &["svmlight"]);
    refused(table(b"\x93NUMPY\x01\x00", ""), &[".npy", "savez"]);
    refused(table(b"\x80\x04\x95", ""), &["pickle"]);
}
