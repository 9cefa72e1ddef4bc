//! Columns, groups and the map to 622 values.

use std::collections::BTreeSet;

use kinless_features::{VectorKind, extract, fold622};

use crate::program;

#[test]
fn every_column_has_its_own_name_and_one_group() {
    let mut names = BTreeSet::new();
    for kind in VectorKind::ALL {
        assert_eq!(kind.columns().len(), kind.len());
        assert!(kind.columns().into_iter().all(|column| names.insert(column)));
        assert!(kind.groups().into_iter().flat_map(|(_, range)| range).eq(0..kind.len()));
        assert_eq!(kind.from_ember(vec![0.0; 2381]).len(), kind.len());
    }
    let sizes = |kind: VectorKind| kind.groups().iter().map(|(_, range)| range.len()).collect::<Vec<_>>();
    assert_eq!(sizes(VectorKind::Pe622), [26, 6, 32, 4, 22, 256, 256, 20]);
    assert_eq!(sizes(VectorKind::Ember), [256, 256, 104, 10, 62, 255, 1280, 128, 30]);
}

#[test]
fn each_ember_value_lands_where_the_layout_says() {
    let target = |index: usize| match index {
        0..512 => Some(90 + index),
        512..515 => Some(602 + index - 512),
        515..611 => Some(610 + (index - 515) / 8),
        611..616 => Some(605 + index - 611),
        616..626 => Some(index - 616),
        626 => Some(26),
        627..647 => Some(27 + (index - 627) % 5),
        647..677 => Some(21 + (index - 647) % 5),
        677..688 => Some(10 + index - 677),
        688..693 => Some(68 + index - 688),
        693..843 => Some(73 + (index - 693) / 50 * 5 + (index - 693) % 5),
        843..943 => Some(88 + (index - 843) % 2),
        943..1199 => Some(32 + (index - 943) % 16),
        1199..2223 => Some(48 + (index - 1199) % 16),
        2223..2351 => Some(64 + (index - 2223) % 4),
        _ => None,
    };
    let ember: Vec<f32> = (1..=2381).map(|value| value as f32).collect();
    let mut expected = [0.0; 622];
    for (index, value) in ember.iter().enumerate() {
        target(index).into_iter().for_each(|column| expected[column] += value);
    }
    assert_eq!(fold622(&ember), expected);
}

#[test]
fn named_columns_hold_what_their_names_say() {
    let file = program().build();
    for kind in [VectorKind::Pe622, VectorKind::Ember] {
        let vector = kind.from_ember(extract(&file).record.vector());
        let value = |name| {
            vector[kind.columns().iter().position(|column| *column == format!("{}.{name}", kind.name())).unwrap()]
        };
        assert_eq!(["file_size", "virtual_size", "timestamp"].map(value), [file.len() as f32, 24576.0, 1.7e9]);
        assert_eq!(
            ["imports", "exports", "paths", "urls", "registry_keys", "mz"].map(value),
            [4.0, 3.0, 1.0, 1.0, 1.0, 1.0]
        );
        assert_eq!(
            ["sections", "executable_sections", "writable_sections", "empty_sections"].map(value),
            [5.0, 1.0, 4.0, 0.0]
        );
        assert_eq!(["major_image_version", "minor_os_version", "heap_commit_size"].map(value), [2.0, 1.0, 8192.0]);
    }
}
