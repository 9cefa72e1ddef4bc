//! Generated files in the shapes in which datasets are published.

use kinless_core::{Dataset, Values};
use kinless_features::extract;

use crate::files::*;
use crate::labels::hashes;

fn bytes(numbers: &[i32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn tokens(data: &Dataset) -> Vec<String> {
    let Values::Tokens(sets) = data.inputs.values() else { panic!("{} are no tokens", data.inputs.kind()) };
    sets.rows.iter().map(|set| set.iter().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn malwarebazaars_export_labels_and_dates_files() {
    let folder = Folder::new();
    let mut text =
        "#####\n# A dump\n#\n# \"first_seen_utc\",\"sha256_hash\",\"md5_hash\",\"file_name\",\"signature\"\n"
            .to_owned();
    for (size, (name, family)) in
        [("order 17, final.exe", "Loki"), ("a\"\"b\n.exe", "n/a"), ("c", "Remcos")].iter().enumerate()
    {
        let [md5, _, sha256] = hashes(size);
        folder.write(&format!("set/{size}"), pe(size));
        text += &format!("\"202{size}-03-10 10:00:00\", \"{sha256}\", \"{md5}\", \"{name}\", \"{family}\"\n");
    }
    folder.write("full.csv", text + "# Number of entries: 3\n");
    let data = folder.load("set", "labels = 'full.csv'").unwrap();
    assert_eq!((labels(&data), dates(&data).join(" ")), (vec!["Loki", "Remcos"], "2020-03-10 2022-03-10".into()));
    assert_eq!(left_out(&data), [("no family", 1)]);
}

#[test]
fn a_presets_file_is_found_in_any_case() {
    let folder = Folder::new();
    folder.write("set/sample", pe(1));
    folder.write(
        "set/MalwareDrift_Lables.csv",
        format!("Malware SHA-256,Family,Label,State\n{},a,1,pre-drift", hashes(1)[2]),
    );
    let data = load_preset("malwaredrift", &folder.path("set"));
    assert_eq!((labels(&data), data.intake.failures.len()), (vec!["a"], 0));
}

#[test]
fn malmem_gives_families_and_keeps_a_samples_dumps_together() {
    let row = |at: usize| format!("Spyware-F{}-{}-{at}.raw,{},Malware\n", at / 10, hashes(at / 5)[2], at % 7);
    let text = format!("Category,pslist.nproc,Class\nBenign,1,Benign\n{}", (0..20).map(row).collect::<String>());
    let folder = Folder::new();
    let data = load_preset("malmem", &folder.write("t.csv", &text));
    assert_eq!((data.families.join(" "), left_out(&data)), ("Spyware-F0 Spyware-F1".into(), vec![("benign", 1)]));
    assert!((0..20).all(|at| data.groups[at].as_ref() == Some(&hashes(at / 5)[2])));
    let plain = "family_column = 'Category'\nignore_columns = ['Class']";
    assert!(table(&text, plain).unwrap().intake.notes[0].contains("`family_pattern`"));
    refused(table(&text, &format!("{plain}\nfamily_pattern = '(.*)-'")), &["family_pattern:", "(?<family>"]);
}

#[test]
fn mlran_stacks_its_two_tables_without_their_label_columns() {
    let folder = Folder::new();
    let header = "sample_id,sample_type,family_label,type_label,5,8\n";
    folder.write("set/MLRan_X_train_RFE.csv", format!("{header}10001,1,3,2,1,0\n20001,0,0,0,0,0\n"));
    folder.write("set/MLRan_X_test_RFE.csv", format!("{header}10002,1,12,2,0,1\n"));
    folder.write("set/type_test_sampleids.csv", "sample_id\n10002\n");
    let rows = "10001,aa,cryptolocker,2014-10-12\n10002,bb,cryptowall,2015-04-09\n20001,cc,goodware,2020-01-01\n";
    let header = "sample_id,sha256,ransomware_family,first_submission_date_converted";
    folder.write("set/mlran_dataset_metadata.csv", format!("{header}\n{rows}"));
    let data = load_preset("mlran", &folder.path("set"));
    assert_eq!((labels(&data), values(&data)), (vec!["cryptolocker", "cryptowall"], &[1.0, 0.0, 0.0, 1.0][..]));
    assert_eq!((dates(&data).join(" "), left_out(&data)), ("2014-10-12 2015-04-09".into(), vec![("benign", 1)]));
}

#[test]
fn an_npz_may_come_in_parts_and_hold_its_labels_as_a_column() {
    let folder = Folder::new();
    let train = [("X_train", "|u1", "2, 2", &[1, 2, 3, 4][..]), ("y_train", "|u1", "2,", &[0, 1])];
    let test = [("X_test", "|u1", "1, 2", &[5, 6][..]), ("y_test", "|u1", "1, 1", &[7])];
    folder.write("cade.npz", npz(&[train, test].concat()));
    folder.write("whole.npz", npz(&[("X", "|u1", "3, 2", &[1, 2, 3, 4, 5, 6]), ("y", "|u1", "3, 1", &[0, 1, 7])]));
    let data = folder.load("cade.npz", "").unwrap();
    assert_eq!((labels(&data), values(&data)), (vec!["0", "1", "7"], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0][..]));
    assert_eq!(folder.load("whole.npz", "").unwrap(), data);
}

#[test]
fn a_sparse_matrix_gives_sets_of_tokens_however_wide_it_is() {
    let folder = Folder::new();
    folder.write("y.csv", "family\na\nb\nc");
    let load = |format: &str, width: i32, first: (&str, &[i32]), second: (&str, &[i32])| {
        let lengths = [first, second].map(|(_, numbers)| format!("{},", numbers.len()));
        let arrays = [
            ("format", "|S3", "", format.as_bytes()),
            ("shape", "<i4", "2,", &bytes(&[3, width])),
            ("data", "|u1", "4,", &[1, 1, 0, 1]),
            (first.0, "<i4", &lengths[0], &bytes(first.1)),
            (second.0, "<i4", &lengths[1], &bytes(second.1)),
        ];
        folder.write("x.npz", npz(&arrays));
        folder.load("x.npz", "labels = 'y.csv'")
    };
    for data in [
        load("csr", 2_000_000_000, ("indptr", &[0, 2, 3, 4]), ("indices", &[0, 1, 1, 2])),
        load("csc", 3, ("indptr", &[0, 1, 3, 4]), ("indices", &[0, 0, 1, 2])),
        load("coo", 3, ("row", &[2, 0, 1, 0]), ("col", &[2, 1, 1, 0])),
    ] {
        assert_eq!(tokens(&data.unwrap()), ["f0 f1", "", "f2"]);
    }
    refused(load("csr", 2, ("indptr", &[0, 2, 3, 4]), ("indices", &[0, 1, 1, 2])), &["damaged"]);
    refused(load("csr", 3, ("indptr", &[0, 4, 0, 4]), ("indices", &[0, 1, 1, 2])), &["damaged"]);

    folder.write("t.jsonl", r#"{"family": "a", "token_set": ["two words", "b", "b"]}"#);
    assert_eq!(folder.load("t.jsonl", "").unwrap(), table("family,token_set\na,\"b\ntwo words\"", "").unwrap());
}

#[test]
fn ember_vectors_load_from_a_csv_with_numbered_columns() {
    let vector = extract(&pe(1)).record.vector();
    let row: String = vector.iter().map(|value| format!(",{value}")).collect();
    for (stem, first) in [("", 0), ("V", 1)] {
        let header: String = (first..first + 2381).map(|at| format!(",{stem}{at}")).collect();
        let data = table(format!("family{header}\na{row}"), "features = 'pe622'").unwrap();
        assert_eq!(values(&data), kinless_features::fold622(&vector));
    }
}

#[test]
fn an_ember_record_without_strings_loads() {
    let mut record = serde_json::to_value(extract(&pe(1)).record).unwrap();
    record["avclass"] = "a".into();
    let folder = Folder::new();
    let mut load = |count: serde_json::Value| {
        record["strings"]["printabledist"] = vec![count; 96].into();
        folder.write("train.jsonl", record.to_string());
        folder.load("train.jsonl", "")
    };
    assert_eq!(load(0.0.into()).unwrap(), load(0.into()).unwrap());
    refused(load(0.5.into()), &["line 1", "a count"]);
}
