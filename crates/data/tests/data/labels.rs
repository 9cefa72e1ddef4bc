//! Labels and ids: placeholders, hashes, missing headers, and names in any Unicode form.

use kinless_core::{Seed, settings};
use kinless_data::draws;
use sha2::Digest;

use crate::files::*;

/// The MD5, SHA-1 and SHA-256 of `pe(size)`.
pub fn hashes(size: usize) -> [String; 3] {
    let file = pe(size);
    [
        hex::encode(md5::Md5::digest(&file)),
        hex::encode(sha1::Sha1::digest(&file)),
        hex::encode(sha2::Sha256::digest(&file)),
    ]
}

#[test]
fn placeholders_are_no_family_in_a_table_or_a_folder() {
    let names = ["Zbot", "unknown", "Unlabelled", "_unlabeled_", "-1", "-1.0", "SINGLETON:00ff", "-", "None", "?"];
    let folder = Folder::new();
    (0..).zip(names).for_each(|(at, name)| _ = folder.write(&format!("set/{name}/file"), pe(at)));
    folder.write("t.csv", format!("x,family\n1,{}", names.join("\n1,")));
    let [files, rows] = ["set", "t.csv"].map(|name| folder.load(name, "").unwrap());
    assert_eq!((labels(&files), left_out(&files)), (vec!["Zbot"], left_out(&rows)));
    assert_eq!((labels(&rows), rows.intake.left_out.values().sum::<usize>()), (vec!["Zbot"], 9));
    assert_eq!(rows.intake.left_out["`unknown` is no family; `classes` can make it one"], 1);
    for name in ["set", "t.csv"] {
        let kept = folder.load(name, "classes = { unknown = 'unknown', None = 'None' }").unwrap();
        assert_eq!(kept.families, ["None", "Zbot", "unknown"]);
    }
    assert_eq!(table("x,family\n1,木马\n2,unknownwin\n3,1", "").unwrap().families.len(), 3);
}

#[test]
fn files_are_found_by_any_hash_in_any_case() {
    let folder = Folder::new();
    folder.write("set/one.exe", pe(1));
    folder.write("set/two.exe", pe(2));
    // A sample that was disarmed goes by the hash that it had before.
    folder.write(&format!("set/VirusShare_{}", hashes(9)[0]), pe(3));
    for kind in 0..3 {
        let [one, two] = [1, 2].map(|size| hashes(size)[kind].clone());
        let rows = format!("{},a\nVirusShare_{two},b\n{},c\n", one.to_uppercase(), hashes(9)[0]);
        for text in [format!("hash,family\n{rows}"), rows.replace(',', "\t"), rows.replace('\n', ",\n")] {
            folder.write("labels.csv", &text);
            assert_eq!(labels(&folder.load("set", "labels = 'labels.csv'").unwrap()), ["c", "a", "b"], "{text}");
        }
    }
}

#[test]
fn tables_and_split_files_match_by_any_hash_in_any_case() {
    let folder = Folder::new();
    let lines = |line: &dyn Fn(usize, [String; 3]) -> String| (0..6).map(|at| line(at, hashes(at))).collect::<String>();
    folder.write("one.csv", format!("sha256,md5,x\n{}", lines(&|at, [md5, _, sha]| format!("{sha},{md5},{at}\n"))));
    folder.write("two.csv", format!("MD5,y\n{}", lines(&|at, [md5, ..]| format!("{},{at}\n", md5.to_uppercase()))));
    let rows = lines(&|at, [md5, sha1, _]| format!("{sha1},{md5},f{}\n", at % 2));
    folder.write("labels.csv", format!("sha1,md5,family\n{rows}"));
    let data = folder.load("one.csv", "join = ['two.csv']\nlabels = 'labels.csv'").unwrap();
    assert_eq!((labels(&data).concat(), &values(&data)[8..]), ("f0f1".repeat(3), &[4.0, 4.0, 5.0, 5.0][..]));

    let rows = lines(&|at, [md5, ..]| format!("{},{}\n", md5.to_uppercase(), ["train", "test"][at / 4]));
    let keys = format!("file = {:?}", folder.write("splits.csv", format!("id,draw\n{rows}")));
    let splits = draws(&data, &settings::read(keys.parse().unwrap()).unwrap(), Seed(0), &[]).unwrap();
    assert!(splits.draws[0].roles.iter().all(Option::is_some));

    let [md5, ..] = hashes(1);
    let twice = table(format!("md5,family,x\n{md5},a,1\n{},a,1", md5.to_uppercase()), "").unwrap();
    assert_eq!((twice.ids.len(), twice.intake.merged_ids), (1, 1));
}

#[test]
fn a_table_without_a_header_never_loses_its_first_row() {
    let [md5, sha1, _] = hashes(1);
    for (text, keys) in [
        ("0.5,1.5,a\n0.1,0.2,b", ""),
        ("3,7,a\n5,6,b\n1,2,a", "family_column = 'a'"),
        ("3,7,1\n5,6,0\n1,2,1", "family_column = '1'"),
        (&format!("{md5},3,a\n{sha1},4,b"), "family_column = 'a'"),
    ] {
        refused(table(text, keys), &["header is missing"]);
    }
    assert_eq!(table("17,3,250,Class\n17,0,0,a\n1,3,0,b", "family_column = 'class'").unwrap().ids.len(), 2);

    let folder = Folder::new();
    folder.write("t.csv", "x\n1\n2\n3");
    folder.write("y.csv", "a\nb\na");
    assert_eq!(labels(&folder.load("t.csv", "labels = 'y.csv'").unwrap()), ["a", "b", "a"]);
    folder.write("y.csv", "1.exe,a\n2.exe,b\n3.exe,a");
    refused(folder.load("t.csv", "labels = 'y.csv'\nfamily_column = 'a'"), &["header is missing"]);
}

#[test]
#[cfg(target_os = "linux")]
fn folder_names_are_one_family_only_if_they_are_one_name() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::new();
    for (size, name) in (0..).zip([&b"caf\xe8"[..], b"caf\xe9", "caf\u{e9}".as_bytes(), "cafe\u{301}".as_bytes()]) {
        let path = folder.path("set").join(std::ffi::OsStr::from_bytes(name));
        std::fs::create_dir_all(&path).and_then(|()| std::fs::write(path.join("file"), pe(size))).unwrap();
    }
    assert_eq!(folder.load("set", "").unwrap().families, ["caf%E8", "caf%E9", "caf\u{e9}"]);
    assert_eq!(folder.load("set", "families = ['cafe\u{301}']").unwrap().ids.len(), 2);
}
