//! Seeded splits and split files.

use std::collections::{BTreeMap, BTreeSet};

use kinless_core::{Dataset, Draw, Result, Role, Seed, settings};
use kinless_data::{SplitSettings, Splits, draws, summarise, summarise_draw, write_splits};
use rand::RngExt;

use crate::files::{Folder, refused, table};

/// Distinct rows of the families a, b, c... with the given sizes.
pub fn rows(sizes: &[usize]) -> Vec<String> {
    let family =
        |(size, name): (&usize, char)| (0..*size).map(move |row| format!("{name}{row},{name},,{},{row}", name as u8));
    sizes.iter().zip('a'..).flat_map(family).collect()
}

pub fn dataset(rows: &[String]) -> Dataset {
    table(format!("id,family,group,x,y\n{}", rows.join("\n")), "benign = 'unknown'\nkeep_columns = ['x', 'y']").unwrap()
}

pub fn split(dataset: &Dataset, keys: &str) -> Result<Splits> {
    draws(dataset, &settings::read(keys.parse().unwrap())?, Seed(0), &[])
}

pub fn by_id(dataset: &Dataset, draw: &Draw) -> BTreeMap<String, Option<Role>> {
    dataset.ids.iter().cloned().zip(draw.roles.iter().copied()).collect()
}

#[test]
fn each_known_family_is_split_70_10_20() {
    let data = dataset(&rows(&[100, 10, 3, 40]));
    let draw = &split(&data, "unknown = ['d']").unwrap().draws[0];
    let count =
        |name| Role::ALL.map(|role| draw.rows(&[role]).iter().filter(|&&row| data.label_name(row) == name).count());
    assert_eq!(
        ["a", "b", "c", "d"].map(count),
        [[70, 10, 20, 0, 0], [7, 1, 2, 0, 0], [1, 1, 1, 0, 0], [0, 0, 0, 40, 0]]
    );
    let summary = summarise_draw(&data, draw);
    assert_eq!((summary.known.concat(), summary.unknown.concat()), ("abc".into(), "d".into()));
    assert_eq!(summary.rows, [78, 12, 23, 40, 0]);
}

#[test]
fn repeats_use_every_set_of_unknown_families_before_any_again() {
    let data = dataset(&rows(&[5; 6]));
    let splits = split(&data, "unknown = 2\noutliers = 1\nrepeats = 17").unwrap();
    let sets: Vec<_> = splits.draws.iter().map(|draw| summarise_draw(&data, draw).unknown).collect();
    assert_eq!(sets[..15].iter().collect::<BTreeSet<_>>().len(), 15);
    assert_eq!(sets[..3].concat().iter().collect::<BTreeSet<_>>().len(), 6);
    assert!(splits.draws.iter().all(|draw| draw.rows(&[Role::Outlier]).len() == 5));
    assert_eq!(split(&data, "unknown = 2\noutliers = 1\nrepeats = 2").unwrap().draws, splits.draws[..2]);
    assert!(split(&data, "unknown = 0").unwrap().draws[0].rows(&[Role::Unknown]).is_empty());
}

#[test]
fn linked_rows_never_straddle_and_row_order_does_not_matter() {
    for seed in 0..40 {
        let mut rng = Seed(seed).rng();
        let mut lines: Vec<String> = (0..300)
            .map(|row| {
                let group = if rng.random_bool(0.1) { rng.random_range(0..12).to_string() } else { String::new() };
                let family = ["a", "b", "c", "d", "e", "benign"][rng.random_range(0..6)];
                format!("r{row},{family},{group},{},{}", rng.random_range(0..900), rng.random_range(0..2))
            })
            .collect();
        let outcome = |lines: &[String]| {
            let data = dataset(lines);
            // A method that sees only the first column.
            let kinless_core::Values::Matrix(matrix) = data.inputs.values() else { unreachable!() };
            let view: Vec<u128> = matrix.rows().map(|row| row[0] as u128).collect();
            let settings = settings::read("unknown = 1\noutliers = 1".parse().unwrap()).unwrap();
            let draw = draws(&data, &settings, Seed(seed), std::slice::from_ref(&view)).unwrap().draws.remove(0);
            let side = |row: usize| draw.roles[row].map(|role| if role == Role::Unknown { Role::Test } else { role });
            for (a, b) in (0..300).flat_map(|a| (0..a).map(move |b| (a, b))) {
                let linked = view[a] == view[b] || (data.groups[a].is_some() && data.groups[a] == data.groups[b]);
                assert!(!linked || side(a).zip(side(b)).is_none_or(|(a, b)| a == b), "seed {seed}: rows {a} and {b}");
            }
            (by_id(&data, &draw), summarise(&data), summarise_draw(&data, &draw))
        };
        let forwards = outcome(&lines);
        lines.reverse();
        assert_eq!(outcome(&lines), forwards);
    }
}

#[test]
fn equal_rows_under_two_families_are_reported_and_only_scored() {
    let mut lines = rows(&[10, 10, 10]);
    lines.extend(["twin,a,,99,0".into(), "copy,b,,98,0".into(), "fine,benign,,1,1".into()]);
    let data = dataset(&lines);
    let summary = summarise(&data);
    assert_eq!((summary.copies, summary.conflicting, summary.families[1].distinct), (2, 2, 10));
    let splits = split(&data, "unknown = 'c'\nrepeats = 20").unwrap();
    for roles in splits.draws.iter().map(|draw| by_id(&data, draw)) {
        assert_eq!(
            (roles["twin"], roles["c0"], roles["fine"]),
            (Some(Role::Test), Some(Role::Unknown), Some(Role::Unknown))
        );
        assert_eq!(roles["copy"], roles["b0"]);
    }
    assert!(splits.notes[0].contains("1 known rows equal an unknown row"));
    let apart = split(&data, "unknown = 'c'\nrepeats = 20\ncopies = 'random'").unwrap();
    assert!(apart.draws.iter().map(|draw| by_id(&data, draw)).any(|roles| roles["copy"] != roles["b0"]));
}

#[test]
fn a_family_too_small_to_split_gets_a_note_and_can_still_be_unknown() {
    let data = dataset(&rows(&[9, 9, 2, 1]));
    let splits = split(&data, "unknown = ['d']").unwrap();
    assert!(
        splits.notes[0].contains("at least 3") && splits.notes[0].ends_with("2 rows in all: `c`"),
        "{:?}",
        splits.notes
    );
    assert_eq!(splits.draws[0].roles[18..], [None, None, Some(Role::Unknown)]);
    refused(split(&dataset(&rows(&[9, 2])), ""), &["2 families with at least 3"]);
}

#[test]
fn wrong_settings_are_refused_by_key() {
    let data = table("family,x\nGatak,1\nGatak,2\nGatak,3\nVundo,4\nVundo,5\nVundo,6", "").unwrap();
    for (keys, message) in [
        ("unknown = ['gatack']", "unknown: unknown family `gatack`; did you mean `Gatak`?"),
        ("unknown = 1", "unknown: leaves 1 of the 2"),
        ("unknown = -1", "unknown: invalid value"),
        ("unknown = 1.0", "unknown: must be a share"),
        ("outliers = nan", "outliers: must be a share"),
        ("unknown = 'Gatak'\noutliers = 'Gatak'", "outliers: `Gatak` is among the unknown"),
        ("repeats = 0", "repeats: must be"),
        ("validation = 0.5\ntest = 0.5", "test: must be"),
        ("copies = 'togther'", "did you mean `together`"),
        ("draws = ['draw0']", "draws: must be used with `file`"),
        ("file = '/nowhere/splits.csv'", "file: /nowhere/splits.csv"),
    ] {
        refused(split(&data, keys), &[message]);
    }
}

#[test]
fn written_splits_read_back() {
    let mut lines = rows(&[10, 10, 10, 10, 1]);
    lines.push("\"=a,b\",a,,0,0".into());
    let data = dataset(&lines);
    let made = split(&data, "repeats = 3\noutliers = 1").unwrap().draws;
    let (folder, mut text) = (Folder::new(), Vec::new());
    write_splits(&mut text, &data, &made).unwrap();
    let mut settings = SplitSettings { file: Some(folder.write("splits.csv", text)), ..SplitSettings::default() };
    let read = draws(&data, &settings, Seed(9), &[]).unwrap();
    assert_eq!(read.draws, made);
    assert!(read.notes[0].starts_with("1 rows of the data"));
    settings.draws = vec!["draw2".into()];
    assert_eq!(draws(&data, &settings, Seed(9), &[]).unwrap().draws, made[2..]);
    settings.draws = vec!["drw1".into()];
    refused(draws(&data, &settings, Seed(9), &[]), &["draws:", "`draw1`"]);
}

#[test]
fn an_unsound_split_file_is_refused() {
    let data = dataset(&rows(&[3, 3, 3]));
    for (rows, message) in [
        ("a0,train\nb0,train\na1,test\nc0,unknown", "no `validation` rows"),
        ("a0,train\nb0,train\na1,validation", "no `test` rows"),
        ("a0,train\nb0,train\nc0,test", "`c` has test or validation rows but no training row"),
        ("a0,train\nb0,train\na1,unknown", "`a` has training rows"),
        ("c0,outlier\nc1,unknown", "`c` has both"),
        ("a0,train\na1,test\na2,validation", "fewer than 2"),
        ("a0,train\na0,test", "line 3"),
        ("a0,learn", "`learn` is none of"),
        ("z,train", "none of the data's ids"),
    ] {
        let folder = Folder::new();
        let file = Some(folder.write("splits.csv", format!("id,one\n{rows}")));
        refused(draws(&data, &SplitSettings { file, ..SplitSettings::default() }, Seed(0), &[]), &[message]);
    }
}
