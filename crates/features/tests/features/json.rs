//! Lines of the JSONL datasets.

use kinless_features::{
    JsonFormat, JsonRecord, Metadata, Result, VectorKind, extract, parse_json_record, synthetic::PeBuilder,
};
use serde_json::{Value, json};

use crate::program;

/// The v2 record of a file, with `labels` beside it.
fn line(file: &[u8], labels: Value) -> Value {
    let mut line = serde_json::to_value(extract(file).record).unwrap();
    line.as_object_mut().unwrap().extend(labels.as_object().unwrap().clone());
    line
}

fn parse(line: &Value) -> Result<JsonRecord> {
    parse_json_record(line.to_string().as_bytes())
}

#[test]
fn a_record_gives_the_vector_of_its_file() {
    // Names that JSON has to escape, and one that mimics the mark of an EMBER2024 line.
    let odd = PeBuilder::new(b"").import("string_counts", &["\"string_counts\": {", "é\n"]).build();
    for file in [program().build(), odd, b"no PE file".to_vec()] {
        let labels = json!({"sha256": "ab", "appeared": "2018-02", "label": -1, "avclass": "", "md5": "cd"});
        let metadata = Metadata {
            sha256: Some("ab".into()),
            appeared: Some("2018-02".into()),
            label: Some(-1),
            avclass: Some("".into()),
            ..Metadata::default()
        };
        let expected = JsonRecord { format: JsonFormat::Ember2018, vector: extract(&file).record.vector(), metadata };
        assert_eq!(parse(&line(&file, labels)).unwrap(), expected);
    }
}

#[test]
fn a_reported_family_marks_motif_even_if_it_is_null() {
    for family in [Some("zeus"), None] {
        let record = parse(&line(b"", json!({"label": 0, "reported_family": family}))).unwrap();
        assert_eq!((record.format, record.metadata.reported_family.as_deref()), (JsonFormat::Motif, family));
    }
}

#[test]
fn an_ember2024_record_is_translated_into_v2_terms() {
    let file = program().x86().build();
    let mut v3 = line(&file, json!({"family": "zeus", "first_submission_date": 1_700_604_800, "file_type": "Win32"}));
    v3["general"] = json!({"size": file.len(), "is_pe": 1});
    v3["strings"]["string_counts"] = json!({"file_path": 1, "url": 1, "registry_key": 1, "dos_msg": 1, "process": 7});
    v3["header"]["coff"]["machine"] = json!("IMAGE_FILE_MACHINE_I386");
    v3["header"]["coff"]["characteristics"] = json!(["EXECUTABLE_IMAGE", "32BIT_MACHINE"]);
    v3["header"]["optional"]["subsystem"] = json!("IMAGE_SUBSYSTEM_WINDOWS_CUI");
    v3["header"]["optional"]["magic"] = json!(267);
    v3["header"]["optional"]["sizeof_image"] = json!(0x6000);
    v3["imports"]["ws2_32.dll"] = json!(["ws2_32.dll:ordinal23", "ws2_32.dll:ordinal100"]);
    v3["datadirectories"].as_array_mut().unwrap().insert(0, json!({"has_relocs": 0, "has_dynamic_relocs": 0}));

    let record = parse(&v3).unwrap();
    assert_eq!(record.format, JsonFormat::Ember2024);
    assert_eq!(record.vector, extract(&file).record.vector());
    let Metadata { family, first_submission_date, file_type, .. } = record.metadata;
    assert_eq!(
        (family.as_deref(), first_submission_date, file_type.as_deref()),
        (Some("zeus"), Some(1_700_604_800), Some("Win32"))
    );
}

#[test]
fn an_ember2024_record_of_another_file_type_keeps_its_bytes_and_strings() {
    let file = b"%PDF-1.7 and some text";
    let mut v3 = line(file, json!({"family": null, "file_type": "PDF", "header": {}, "section": {}}));
    v3["strings"]["string_counts"] = json!({});
    let record = parse(&v3).unwrap();
    assert_eq!((record.metadata.family, record.vector), (None, extract(file).record.vector()));
}

#[test]
fn ember2024_never_passes_for_v2() {
    let kinds = |format: JsonFormat| VectorKind::ALL.map(|wanted| format.vector_kind(wanted));
    assert_eq!(kinds(JsonFormat::Ember2024), [Some(VectorKind::Pe622V3), None, Some(VectorKind::Pe622V3)]);
    assert_eq!(kinds(JsonFormat::Motif), [Some(VectorKind::Pe622), Some(VectorKind::Ember), None]);
}

#[test]
fn a_bad_line_is_refused_with_its_cause() {
    let sound = line(&program().build(), json!({}));
    let with = |pointer, value| {
        let mut line = sound.clone();
        *line.pointer_mut(pointer).unwrap() = value;
        line.to_string().into_bytes()
    };
    for (line, cause) in [
        (b"{}".to_vec(), "missing field `histogram` at column 2"),
        (b"id,family".to_vec(), "expected value"),
        (b"{\"avclass\": \"\xff\"}".to_vec(), "not UTF-8"),
        (sound.to_string().as_bytes()[..900].to_vec(), "EOF"),
        (with("/histogram", json!([1, 2, 3])), "invalid length 3, expected a list of 256 counts"),
        (with("/histogram", json!(vec![0; 257])), "invalid length 257, expected a list of 256 counts"),
        (with("/histogram/0", json!(-1)), "invalid value"),
        (with("/strings/avlength", json!(1e300)), "out of range"),
        (with("/imports", json!({"x".repeat(5000): ["f"]})), "longer than"),
    ] {
        let message = parse_json_record(&line).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
