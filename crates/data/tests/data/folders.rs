//! Folders in which a file is one sample, EMBER records, and the cache.

use std::sync::{Arc, Mutex};

use kinless_core::Values;
use kinless_data::{LoadOptions, load};
use kinless_features::{extract, fold622};
use sha2::{Digest, Sha256};

use crate::files::*;

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The EMBER record of `pe(size)`.
fn line(size: usize, labels: &str) -> String {
    let record = serde_json::to_string(&extract(&pe(size)).record).unwrap();
    format!("{{\"sha256\": \"{}\", \"appeared\": \"2018-03\", {labels}, {}\n", sha256(&pe(size)), &record[1..])
}

#[test]
fn pe_files_become_any_kind_of_input() {
    let folder = Folder::new();
    let paths = [folder.write("set/a/deep/one.exe", pe(1)), folder.write("set/b/two", pe(3))];
    let data = folder.load("set", "").unwrap();
    assert_eq!((labels(&data), &data.ids[..]), (vec!["a", "b"], &[sha256(&pe(1)), sha256(&pe(3))][..]));
    assert_eq!(values(&data)[622..], fold622(&extract(&pe(3)).record.vector()));
    assert_eq!(data.intake, Default::default());
    assert_eq!(values(&folder.load("set", "features = 'ember'").unwrap())[..2381], extract(&pe(1)).record.vector());
    assert_eq!(values(&folder.load("set", "features = 'byte-plot'\nside = 5").unwrap()).len(), 50);
    let sequences = folder.load("set", "features = 'opcodes'\nmax_opcodes = 3").unwrap();
    assert_eq!(opcodes(&sequences.inputs), ["push ret", "push push push"]);
    let Values::Files(files) = folder.load("set", "features = 'files'").unwrap().inputs.values().clone() else {
        panic!()
    };
    assert!(files.iter().map(|(file, _)| file.path()).eq(&paths));
}

#[test]
#[cfg(unix)]
fn bad_files_are_reported_and_the_batch_goes_on() {
    let folder = Folder::new();
    folder.write("set/a/good", pe(1));
    folder.write("set/a/headerless", &pe(2)[0x100..]);
    folder.write("set/a/empty", "");
    folder.write("set/a/notes", "plain words\n");
    folder.write("set/a/.DS_Store", "hidden");
    std::fs::File::create(folder.path("set/a/huge")).unwrap().set_len((1 << 30) + 1).unwrap();
    std::os::unix::fs::symlink(folder.path("set"), folder.path("set/a/loop")).unwrap();
    std::os::unix::fs::symlink("self", folder.path("set/a/self")).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(folder.path("set/a/fifo.csv")).status().unwrap().success());
    let data = folder.load("set", "").unwrap();
    assert_eq!((data.ids.len(), data.intake.flagged["not a PE file"]), (2, 1));
    assert_eq!(data.programs, [Some(true), Some(false)]);
    let reasons =
        ["empty: is empty", "not a regular file", "limit of 1 GiB", "loop: is a link", "it is text", "self: "];
    assert_eq!(data.intake.failures.len(), reasons.len());
    assert!(
        reasons.iter().all(|reason| data.intake.failures.iter().any(|it| it.contains(reason))),
        "{:?}",
        data.intake
    );
    refused(folder.load("set/a/fifo.csv", ""), &["not a regular file"]);
}

#[test]
fn a_label_file_finds_samples_by_hash_or_name() {
    let folder = Folder::new();
    ["x.exe", "named.bin", "unlisted"]
        .iter()
        .zip(1..)
        .for_each(|(name, size)| _ = folder.write(&format!("set/{name}"), pe(size)));
    let hash = sha256(&pe(1)).to_uppercase();
    folder.write("set/labels.csv", format!("# A dump\n# \"sha256_hash\",\"signature\",\"period\"\n\"{hash}\", \"Loki\", \"pre\"\n\"named\", \"Remcos\", \"post\"\n# 2 entries\n"));
    let data = folder.load("set", "labels = '{data}/labels.csv'\nperiod_column = 'period'").unwrap();
    assert_eq!((labels(&data), left_out(&data)), (vec!["Remcos", "Loki"], vec![("no family", 1)]));
    assert!(data.intake.failures.is_empty());
    assert_eq!(data.later, [Some(true), Some(false)]);
    folder.write("set/labels.csv", format!("digest,family\n{hash},Loki"));
    refused(folder.load("set", "labels = '{data}/labels.csv'"), &["labels.csv: has no `id`", "`id_column`"]);
}

#[test]
fn the_label_lists_of_ma_et_al_are_read_under_their_own_headers() {
    let (folder, hash) = (Folder::new(), sha256(&pe(1)));
    folder.write("set/sample.exe", pe(1));
    folder.write("set/MalwareBazaar_Labels.csv", format!("Malware SHA-256,Family,Label\n{hash},Gozi,0\n"));
    assert_eq!(labels(&load_preset("malwarebazaar", &folder.path("set"))), ["Gozi"]);
    folder.write(
        "set/MalwareDrift_lables.csv",
        format!("Malware SHA-256,Family,Label,State\n{hash},zegost,7,post-drift\n"),
    );
    let data = load_preset("malwaredrift", &folder.path("set"));
    assert_eq!((labels(&data), &data.later[..]), (vec!["zegost"], &[Some(true)][..]));
}

#[test]
fn malimg_and_malicia_folders_are_detected() {
    let folder = Folder::new();
    for (family, pixels) in [("A", [0, 10, 20, 30]), ("B", [9; 4])] {
        let path = folder.write(&format!("images/{family}/1.png"), "");
        image::save_buffer(path, &pixels, 2, 2, image::ColorType::L8).unwrap();
    }
    folder.write("images/B/broken.png", "no image");
    let data = folder.load("images", "side = 1").unwrap();
    assert_eq!(
        (data.ids.join(" "), values(&data), data.intake.failures.len()),
        ("A/1.png B/1.png".into(), &[15.0, 9.0][..], 1)
    );
    assert_eq!(load_preset("malimg", &folder.path("images")).ids, data.ids);
    refused(folder.load("images", "format = 'images'\nfeatures = 'ember'"), &["features:", "`byte-plot`"]);

    let sha1 = "07784a1ccfe53304e7d59437101faf54e8b171f3";
    folder.write(&format!("opcodes/zbot/{sha1}.asm.txt"), "push\r\nmov\r\n\r\ncall\r\n");
    folder.write("opcodes/zbot/operands.asm.txt", "mov eax, 1\n");
    let data = folder.load("opcodes", "").unwrap();
    assert_eq!((data.ids.concat(), opcodes(&data.inputs)), (sha1.into(), vec!["push mov call".into()]));
    assert!(data.intake.failures[0].contains("`eax,` is no mnemonic"));
    assert_eq!(load_preset("malicia", &folder.path("opcodes")), data);
}

#[test]
fn big2015_gives_byte_plots_or_opcodes() {
    let folder = Folder::new();
    folder.write("trainLabels.csv", "\"Id\",\"Class\"\n\"01kcPWA9K2BOxQeS5Rju\",9\n");
    folder.write("train/01kcPWA9K2BOxQeS5Rju.bytes", "00401000 10 ?? 2a\r\n00401010 FE\r\n");
    let listing = b".text:00401000\t\t; \xa9 mov\r\n\
        .text:00401000\t\tassume cs:_text\r\n\
        .text:00401000\t\tsub_401000 proc near\r\n\
        .text:00401000 56\t\tpush    esi\r\n\
        .text:00401001 DD 05 DB 00 40 00\t\tfld     ds:dbl_4000DB\r\n\
        .text:00401007 C7 06 08 BB 42 00 00 00+\tmov     dword ptr [esi], offset off_42BB08\r\n\
        .text:00401011 0F AE 00\t\tfxsave  xmmword ptr [eax]\r\n\
        .text:00401014 C3\t\tretn ; db <x>\r\n\
        .text:00401015 CC CC\t\talign 10h\r\n\
        .data:00403000 68 69 00\t\tgreeting db 'hi',0\r\n\
        .data:00403004 01 00 00 00\t\tdd 1\r\n\
        .data:00403008 01 00\t\tpoint POINT <1, 0>\r\n";
    folder.write("train/01kcPWA9K2BOxQeS5Rju.asm", listing);
    let data = load_preset("big2015-asm", &folder.path("train"));
    assert_eq!((labels(&data), opcodes(&data.inputs)), (vec!["Gatak"], vec!["push fld mov fxsave retn".into()]));
    assert_eq!(labels(&load_preset("big2015-bytes", &folder.path("train"))), ["Gatak"]);
    // The mean of 16, 0, 42 and 254.
    assert_eq!(values(&folder.load("train", "labels = 'trainLabels.csv'\nside = 1").unwrap()), [78.0]);
    assert_eq!(folder.load("train", "labels = 'trainLabels.csv'\nfeatures = 'opcodes'").unwrap().inputs, data.inputs);
}

#[test]
fn ember_and_motif_records_give_what_their_files_give() {
    let folder = Folder::new();
    folder.write(
        "ember/train_0.jsonl",
        line(1, r#""label": 1, "avclass": "xtrat""#) + &line(2, r#""label": 0, "avclass": null"#),
    );
    folder.write(
        "ember/train_1.jsonl",
        line(3, r#""label": -1, "avclass": "zbot""#) + &line(4, r#""label": 1, "avclass": """#),
    );
    folder.write("ember/model.txt", "tree");
    let data = folder.load("ember", "").unwrap();
    assert_eq!((labels(&data), dates(&data)), (vec!["xtrat"], vec!["2018-03-01".into()]));
    assert_eq!(left_out(&data), [("benign", 1), ("no family", 2)]);
    assert_eq!(values(&data), fold622(&extract(&pe(1)).record.vector()));
    let motif = folder.write("motif.jsonl", line(1, r#""label": 0, "reported_family": "icedid""#));
    assert_eq!(labels(&load_preset("motif", &motif)), ["icedid"]);
    let many = folder
        .write("many.jsonl", (1..=21).map(|size| line(size, r#""label": 1, "avclass": "a""#)).collect::<String>());
    assert_eq!(["ember2018", "ember2024"].map(|name| load_preset(name, &many).ids.len()), [21, 21]);
    folder.write("cut.jsonl", line(1, r#""label": 1, "avclass": "a""#) + &line(2, r#""label": 1"#)[..900]);
    refused(folder.load("cut.jsonl", ""), &["cut.jsonl: line 2"]);
}

#[test]
fn the_cache_goes_by_content_and_mends_itself() {
    let folder = Folder::new();
    folder.write("set/a/one", pe(1));
    let seen = Arc::new(Mutex::new(None));
    let record = seen.clone();
    let progress = Arc::new(move |done, total| *record.lock().unwrap() = Some((done, total)));
    let options = LoadOptions { cache: Some(folder.path("cache")), progress: Some(progress), stop: None };
    let cached = |keys| load(&folder.settings("set", keys), &options).unwrap();
    let first = cached("");
    assert_eq!((&first, *seen.lock().unwrap()), (&folder.load("set", "").unwrap(), Some((1, Some(1)))));

    let entries = walkdir::WalkDir::new(folder.path("cache")).into_iter().map(|entry| entry.unwrap().into_path());
    let entry = entries.filter(|path| path.ends_with(sha256(&pe(1)))).last().unwrap();
    let (whole, made) = (std::fs::read(&entry).unwrap(), entry.metadata().unwrap().modified().unwrap());
    std::fs::rename(folder.path("set/a/one"), folder.path("set/a/moved")).unwrap();
    let first = kinless_core::Dataset { paths: vec![Some(folder.path("set/a/moved"))], ..first };
    assert_eq!((cached(""), entry.metadata().unwrap().modified().unwrap()), (first.clone(), made));
    let mut damaged = whole.clone();
    damaged[500] ^= 1;
    std::fs::write(&entry, damaged).unwrap();
    assert_eq!((cached(""), std::fs::read(&entry).unwrap()), (first, whole));

    assert_eq!(values(&cached("features = 'ember'")).len(), 2381);
    folder.write("set/a/moved", pe(2));
    assert_eq!(cached("").ids, [sha256(&pe(2))]);
}

#[test]
#[cfg(unix)]
fn ember_records_come_from_the_cache_and_a_lost_part_is_made_again() {
    let folder = Folder::new();
    let records =
        |family: &str| (0..700).map(|size| line(size, &format!(r#""avclass": "{family}""#))).collect::<String>();
    folder.write("a.jsonl", records("one"));
    // Only a file that has rested is trusted by its times.
    std::thread::sleep(std::time::Duration::from_millis(3100));
    let options = LoadOptions { cache: Some(folder.path("cache")), ..LoadOptions::default() };
    let cached = || load(&folder.settings("a.jsonl", ""), &options).unwrap();
    let entries = || -> Vec<_> {
        let all = walkdir::WalkDir::new(folder.path("cache")).sort_by_file_name().into_iter().flatten();
        all.filter(|it| it.file_type().is_file())
            .map(|it| (it.metadata().unwrap().modified().unwrap(), it.into_path()))
            .collect()
    };
    let expected = folder.load("a.jsonl", "").unwrap();
    assert!(cached() == expected);
    let made = entries();
    assert!(made.len() > 3 && cached() == expected && entries() == made);
    for (_, entry) in &made {
        std::fs::remove_file(entry).unwrap();
        assert!(cached() == expected && entry.exists());
    }
    folder.write("a.jsonl", records("two"));
    assert_eq!(cached().families, ["two"]);
}

#[test]
#[cfg(unix)]
fn folders_that_all_link_to_each_other_are_walked_quickly() {
    let folder = Folder::new();
    (0..14).for_each(|at| _ = folder.write(&format!("set/a/{at}/file"), pe(at)));
    for (from, to) in (0..14).flat_map(|from| (0..14).map(move |to| (from, to))) {
        std::os::unix::fs::symlink(format!("../{to}"), folder.path(&format!("set/a/{from}/link{to}"))).unwrap();
    }
    let data = folder.load("set", "").unwrap();
    assert_eq!(data.ids.len(), 14);
    assert!(data.intake.failures.iter().any(|failure| failure.contains("a second link")));
}
