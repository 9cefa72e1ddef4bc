//! Samples that stay packed: zip archives, locked or not, and zlib and gzip streams.

use std::io::{Cursor, Write};

use flate2::{Compression, write::ZlibEncoder};
use kinless_core::{Dataset, Values};
use kinless_data::{ExtractOptions, LoadOptions, extract, load, read_files};
use zip::unstable::write::FileOptionsExt;
use zip::write::FileOptions;
use zip::{AesMode, ZipWriter};

use crate::files::*;

#[derive(Clone, Copy)]
pub enum Lock {
    Open,
    Aes(&'static str),
    ZipCrypto(&'static str),
}

const INFECTED: Lock = Lock::Aes("infected");

pub fn zip(lock: Lock, members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let open = FileOptions::<()>::default();
    let options = match lock {
        Lock::Open => open,
        Lock::Aes(password) => open.with_aes_encryption(AesMode::Aes256, password),
        Lock::ZipCrypto(password) => open.with_deprecated_encryption(password.as_bytes()).unwrap(),
    };
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(name, options).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn zlib(content: &[u8]) -> Vec<u8> {
    let mut packed = ZlibEncoder::new(Vec::new(), Compression::default());
    packed.write_all(content).unwrap();
    packed.finish().unwrap()
}

fn essence(data: &Dataset) -> (&[String], Vec<&str>, Vec<u128>, &[String]) {
    (&data.ids, labels(data), data.inputs.fingerprints(), &data.intake.failures)
}

#[test]
fn packed_samples_give_what_the_unpacked_ones_give() {
    let folder = Folder::new();
    let all = [("a/1", pe(1)), ("a/2", pe(2)), ("b/3", pe(3)), ("b/4", pe(4))];
    for (name, content) in &all {
        let one = [("x.exe", content.clone())];
        folder.write(&format!("plain/{name}"), content);
        folder.write(&format!("aes/{name}.zip"), zip(INFECTED, &one));
        folder.write(&format!("zipcrypto/{name}"), zip(Lock::ZipCrypto("infected"), &one));
        folder.write(&format!("zlib/{name}"), zlib(content));
        folder.write(&format!("gzip/{name}.gz"), gzip(content));
    }
    folder.write("whole.zip", zip(INFECTED, &all));
    folder.write("by-family/a.zip", zip(INFECTED, &[("1", pe(1)), ("2", pe(2))]));
    folder.write("by-family/b.zip", zip(Lock::Open, &[("3", zlib(&pe(3))), ("4", pe(4)), ("__MACOSX/._4", pe(5))]));
    let inner = |size| zip(INFECTED, &[("x.exe", pe(size))]);
    let nested = [("s/a/1.zip", inner(1)), ("s/a/2.zip", inner(2)), ("s/b/3.zip", inner(3)), ("s/b/4.zip", inner(4))];
    folder.write("nested.zip", zip(Lock::Open, &nested));

    for keys in ["", "features = 'files'"] {
        let plain = folder.load("plain", keys).unwrap();
        for name in ["aes", "zipcrypto", "zlib", "gzip", "whole.zip", "by-family", "nested.zip"] {
            let data = folder.load(name, keys).unwrap();
            assert_eq!(essence(&data), essence(&plain), "{name}");
            if let Values::Files(files) = data.inputs.values() {
                assert!(files.iter().map(|(file, _)| file.read().unwrap()).eq((1..=4).map(pe)), "{name}");
            }
        }
    }
    assert_eq!(folder.load("nested.zip", "").unwrap().paths[2], Some(folder.path("nested.zip/s/b/3.zip/x.exe")));
    extract(&[folder.path("whole.zip")], &folder.path("out.csv"), &ExtractOptions::default()).unwrap();
    assert_eq!(essence(&folder.load("out.csv", "").unwrap()), essence(&folder.load("plain", "").unwrap()));

    let options = LoadOptions { cache: Some(folder.path("cache")), ..LoadOptions::default() };
    for _ in 0..2 {
        assert_eq!(load(&folder.settings("whole.zip", ""), &options).unwrap(), folder.load("whole.zip", "").unwrap());
    }
}

#[test]
fn another_password_is_asked_for() {
    for lock in [Lock::Aes("virus"), Lock::ZipCrypto("virus")] {
        let folder = Folder::new();
        folder.write("set/a/one.zip", zip(lock, &[("one.exe", pe(1))]));
        refused(folder.load("set", ""), &["one.zip/one.exe", "another password"]);
        assert_eq!(labels(&folder.load("set", "password = 'virus'").unwrap()), ["a"]);
    }
}

#[test]
fn a_members_name_is_only_text() {
    let folder = Folder::new();
    let outside = folder.write("outside", pe(9));
    let archive = folder.write("set.zip", zip(INFECTED, &[("../outside", pe(1))]));
    let batch = read_files(std::slice::from_ref(&archive), &[], &LoadOptions::default()).unwrap();
    assert_eq!(batch.files[0].as_ref().unwrap().read().unwrap(), pe(1));
    folder.write("set.zip", zip(INFECTED, &[("/etc/sample", pe(2))]));
    let batch = read_files(std::slice::from_ref(&archive), &[], &LoadOptions::default()).unwrap();
    assert!(batch.paths[0].as_ref().unwrap().starts_with(&archive));
    assert_eq!(batch.files[0].as_ref().unwrap().read().unwrap(), pe(2));
    assert_eq!((std::fs::read(&outside).unwrap(), folder.path("").read_dir().unwrap().count()), (pe(9), 2));
}

#[test]
fn archives_past_a_limit_fail_in_their_place() {
    let folder = Folder::new();
    let wrap = |content| zip(Lock::Open, &[("in.zip", content)]);
    // The list of members claims 600 MiB.
    let mut bomb = zip(Lock::Open, &[("big", pe(1))]);
    let listing = bomb.windows(4).position(|it| it == b"PK\x01\x02").unwrap();
    bomb[listing + 24..][..4].copy_from_slice(&(600_u32 << 20).to_le_bytes());
    // Each inner archive is within the limit, but not all of them together.
    let mut part = bomb.clone();
    part[listing + 24..][..4].copy_from_slice(&(200_u32 << 20).to_le_bytes());
    let files = [
        (wrap(wrap(wrap(pe(1)))), None),
        (wrap(wrap(wrap(wrap(pe(1))))), Some("limit of 3 archives")),
        (bomb, Some("expands past")),
        (zip(Lock::Open, &[("1.zip", part), ("2.exe", pe(2))]), Some("expands past")),
        (zip(Lock::Open, &[("[Content_Types].xml", pe(1))]), Some("an Office document")),
        (wrap(pe(1))[..60].to_vec(), Some("cannot be read from its zip archive")),
        (zlib(&pe(900))[..40].to_vec(), Some("zlib data is cut short")),
    ];
    let paths: Vec<_> = (0..).zip(&files).map(|(at, (bytes, _))| folder.write(&format!("{at}"), bytes)).collect();
    let batch = read_files(&paths, &[], &LoadOptions::default()).unwrap();
    assert_eq!(batch.failures.iter().map(|it| it.row).collect::<Vec<_>>(), [1, 1, 1, 2, 2, 2]);
    for (failure, reason) in batch.failures.iter().zip(files.iter().filter_map(|file| file.1)) {
        assert!(failure.reason.contains(reason), "{failure}");
    }
}

#[test]
fn a_table_may_be_alone_in_an_archive() {
    let (folder, text) = (Folder::new(), "id,family,x\na,Zbot,1\n");
    folder.write("t.csv.zip", zip(Lock::Open, &[("t.csv", text.into())]));
    assert_eq!(folder.load("t.csv.zip", "").unwrap(), table(text, "").unwrap());
}
