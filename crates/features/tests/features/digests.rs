//! The digests, and the tokens that come from PE structure, against pefile and py-tlsh.

use std::{env, fs, path::PathBuf, process::Command};

use kinless_features::{Digests, evidence, extract, synthetic::PeBuilder};

use crate::program;

#[test]
fn the_import_hash_is_the_md5_of_the_list() {
    // Of `kernel32.exitprocess,kernel32.sleep,ws2_32.socket,ws2_32.ord100`.
    assert_eq!(Digests::of(&program().build()).import_hash.unwrap(), "a0c03a9a227f4d58605fc6118bbd251b");
}

#[test]
fn a_digest_that_a_file_does_not_have_is_left_out() {
    assert_eq!(Digests::of(&PeBuilder::new(b"\xc3").build()).import_hash, None);
    let tokens = Vec::from_iter(Digests::of(b"abc").tokens());
    assert_eq!(tokens, ["sha256 ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"]);
}

#[test]
#[ignore = "needs KINLESS_TEST_PYTHON and KINLESS_TEST_DATA"]
fn digests_and_traces_agree_with_pefile_and_py_tlsh() {
    let program = || PeBuilder::new(b"\xc3").import("KERNEL32.dll", &["Sleep"]);
    let by_ordinal = |library, ordinals: &mut dyn Iterator<Item = u16>| {
        let names: Vec<String> = ordinals.map(|ordinal| format!("#{ordinal}")).collect();
        program().import(library, &Vec::from_iter(names.iter().map(String::as_str)))
    };
    // Ordinals that change between versions of Windows are left out, as no linker imports by them.
    let generated = [
        by_ordinal(
            "OLEAUT32.dll",
            &mut (1..=443).filter(
                |it| !matches!(it, 144 | 145 | 151 | 300..=302 | 320 | 321 | 324 | 328 | 350..=359 | 380 | 381),
            ),
        ),
        by_ordinal("WS2_32.dll", &mut (1..=23).chain(51..=57).chain(101..=116).chain([151, 500])),
        by_ordinal("wsock32.dll", &mut (1..=23).chain(25..1000).chain(1100..1200)),
        program()
            .x86()
            .import("KERNEL32.dll", &["Again", "not a name", "#40000"])
            .import("a b.dll", &[&"long".repeat(200)]),
        program().import("driver.SYS", &["A"]).import("host.exe", &["B"]),
    ];
    let folder = tempfile::tempdir().unwrap();
    let real = PathBuf::from(env::var_os("KINLESS_TEST_DATA").unwrap()).join("ember-golden/files");
    let mut paths: Vec<PathBuf> = fs::read_dir(real).unwrap().map(|entry| entry.unwrap().path()).collect();
    for (index, file) in generated.into_iter().enumerate() {
        paths.push(folder.path().join(index.to_string()));
        fs::write(paths.last().unwrap(), file.build()).unwrap();
    }
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/features/digests.py");
    let output = Command::new(env::var_os("KINLESS_TEST_PYTHON").unwrap()).arg(script).args(&paths).output().unwrap();
    let expected: Vec<Vec<String>> = serde_json::from_slice(&output.stdout).expect("the script runs");
    assert_eq!(expected.len(), paths.len());
    for (path, expected) in paths.iter().zip(expected) {
        let bytes = fs::read(path).unwrap();
        let mut ours = evidence(&bytes, &extract(&bytes).record);
        ours.retain(|token| ["rich ", "pdb ", "resource "].iter().any(|sort| token.starts_with(sort)));
        ours.extend(Digests::of(&bytes).tokens());
        ours.sort();
        assert_eq!(ours, expected, "{path:?}");
    }
}
