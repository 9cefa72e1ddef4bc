//! Folds, closed-set hold-outs and splits by time.

use std::collections::BTreeSet;

use kinless_core::{Dataset, Draw, Role, Seed, settings};
use kinless_data::windows;
use rand::RngExt;

use crate::files::{Folder, refused, table};
use crate::splits::{by_id, dataset, rows, split};

/// A family's rows by role.
fn counts(data: &Dataset, draw: &Draw, family: &str) -> [usize; 5] {
    Role::ALL.map(|role| draw.rows(&[role]).iter().filter(|&&row| data.label_name(row) == family).count())
}

/// Asserts that each row is tested in exactly one of `draws`.
fn each_is_tested_once(data: &Dataset, draws: &[Draw]) {
    let mut tested: Vec<usize> = draws.iter().flat_map(|draw| draw.rows(&[Role::Test])).collect();
    tested.sort_unstable();
    assert_eq!(tested, (0..data.ids.len()).collect::<Vec<_>>());
}

#[test]
fn folds_are_stratified_and_even() {
    let data = dataset(&rows(&[100, 25, 5]));
    let draws = split(&data, "folds = 10\nunknown = 0").unwrap().draws;
    assert_eq!((draws.len(), draws[9].name.as_str()), (10, "fold9"));
    each_is_tested_once(&data, &draws);
    for draw in &draws {
        assert_eq!((counts(&data, draw, "a"), draw.rows(&[Role::Test]).len()), ([80, 10, 10, 0, 0], 13));
        assert!((2..=3).contains(&counts(&data, draw, "b")[2]));
    }
    let whole = split(&data, "folds = 10\nunknown = 0\nvalidation = 0").unwrap().draws;
    assert_eq!(counts(&data, &whole[0], "a"), [90, 0, 10, 0, 0]);
    assert!(whole.iter().zip(&draws).all(|(a, b)| a.rows(&[Role::Test]) == b.rows(&[Role::Test])));
}

#[test]
fn repeated_folds_differ_and_keep_their_unknown_families() {
    let data = dataset(&rows(&[12; 4]));
    let draws = split(&data, "folds = 3\nrepeats = 2\nunknown = 1").unwrap().draws;
    assert_eq!(draws[4].name, "draw1-fold1");
    let unknown: Vec<_> = draws.iter().map(|draw| draw.rows(&[Role::Unknown])).collect();
    assert!(unknown[0] == unknown[2] && unknown[2] != unknown[3]);
    let closed = split(&data, "folds = 3\nrepeats = 2\nunknown = 0").unwrap().draws;
    assert_eq!(closed.iter().map(|draw| draw.rows(&[Role::Test])).collect::<BTreeSet<_>>().len(), 6);
}

#[test]
fn copies_share_a_fold_unless_the_split_is_random() {
    let mut rng = Seed(0).rng();
    let line = |row| format!("r{row},{},,{},0", ["a", "b", "c"][rng.random_range(0..3)], rng.random_range(0..150));
    let mut lines: Vec<String> = (0..300).map(line).collect();
    let data = dataset(&lines);
    let prints = data.inputs.fingerprints();
    let leaks = |draw: &Draw| {
        let trained: BTreeSet<u128> = draw.rows(&[Role::Train]).iter().map(|&row| prints[row]).collect();
        draw.rows(&[Role::Test, Role::Validation]).iter().any(|&row| trained.contains(&prints[row]))
    };
    let together = split(&data, "folds = 5\nunknown = 0").unwrap().draws;
    each_is_tested_once(&data, &together);
    assert!(!together.iter().any(leaks));
    assert!(split(&data, "folds = 5\nunknown = 0\ncopies = 'random'").unwrap().draws.iter().all(leaks));
    lines.reverse();
    let backwards = dataset(&lines);
    let again = split(&backwards, "folds = 5\nunknown = 0").unwrap().draws;
    assert_eq!(by_id(&backwards, &again[3]), by_id(&data, &together[3]));
}

#[test]
fn a_papers_hold_out_trains_on_the_full_80_percent() {
    let data = dataset(&rows(&[100, 10, 2]));
    let draw = &split(&data, "unknown = 0\nvalidation = 0\ntest = 0.2\ncopies = 'random'").unwrap().draws[0];
    assert_eq!(
        ["a", "b", "c"].map(|it| counts(&data, draw, it)),
        [[80, 0, 20, 0, 0], [8, 0, 2, 0, 0], [1, 0, 1, 0, 0]]
    );
}

/// Ten distinct rows each of a and b and three of `rare`, all in 2012, and then `later`.
fn dated(later: &str) -> Dataset {
    let line = |row: usize| format!("e{row},{},2012-12-{},pre,{row}\n", ["a", "b", "rare"][row / 10], row + 9);
    let early: String = (0..23).map(line).collect();
    table(format!("id,family,first_seen,period,x\n{early}{later}"), "period_column = 'period'\nkeep_columns = ['x']")
        .unwrap()
}

const LATER: &str = "copy,a,2013-01-01,post,0\nold,b,2013-03-31,post,50\nnew,Aaa,2013-03-01,post,1\n\
                     few,rare,2013-05-01,post,51\nfar,a,2015-07-04,post,52\nundated,a,,,53";

#[test]
fn later_rows_are_only_scored_and_sway_nothing_earlier() {
    let (data, keys) = (dated(LATER), "drift = 'year'\ncutoff = 2012\nmin_early_size = 4\nrepeats = 5");
    let splits = split(&data, keys).unwrap();
    let other = dated("lone,b,2013-01-01,post,99");
    for (draw, without) in splits.draws.iter().zip(split(&other, keys).unwrap().draws) {
        let (test, unknown) = (Some(Role::Test), Some(Role::Unknown));
        assert_eq!(draw.roles[20..], [None, None, None, test, test, unknown, None, test, None]);
        assert_eq!(counts(&data, draw, "a"), [7, 1, 4, 0, 0]);
        assert_eq!(draw.roles[..23], without.roles[..23]);
    }
    assert!(splits.notes[0].starts_with("1 rows are left out because they have no date"), "{:?}", splits.notes);
    assert!(splits.notes[1].starts_with("4 rows") && splits.notes[1].ends_with("`rare`"));
    let closed = split(&data, &format!("{keys}\nvalidation = 0")).unwrap();
    assert!(closed.draws[0].rows(&[Role::Unknown, Role::Validation]).is_empty() && closed.notes[2].ends_with("`Aaa`"));
}

#[test]
fn windows_are_months_years_or_the_post_period() {
    let data = dated(LATER);
    let of = |keys: &str| {
        let keys = format!("{keys}\nmin_early_size = 4");
        let draw = &split(&data, &keys).unwrap().draws[0];
        let windows = windows(&data, &settings::read(keys.parse().unwrap()).unwrap(), draw);
        windows.iter().map(|it| format!("{} {} {:?}", it.name, it.step, it.rows)).collect::<Vec<_>>().join("; ")
    };
    let monthly = "before 0 [0, 1, 2, 3]; 2013-01 1 [4]; 2013-03 3 [5, 6]; 2015-07 31 [7]";
    for cutoff in ["2012", "'2012'", "'2012-12'", "2012-12-31"] {
        assert_eq!(of(&format!("drift = 'month'\ncutoff = {cutoff}")), monthly);
    }
    assert_eq!(of("drift = 'year'\ncutoff = 2012"), "before 0 [0, 1, 2, 3]; 2013 1 [4, 5, 6]; 2015 3 [7]");
    assert_eq!(of("drift = 'pre-post'"), "pre 0 [0, 1, 2, 3]; post 1 [4, 5, 6, 7]");
    assert!(of("drift = 'month'\ncutoff = 2013-03-15").contains("; 2013-03 1 ["));
}

#[test]
fn a_split_file_may_not_train_on_the_future() {
    let (data, folder) = (dated(LATER), Folder::new());
    let with = |last: &str| {
        let file = folder.write("splits.csv", format!("id,one\ne0,train\ne10,train\ne1,validation\nfar,test\n{last}"));
        split(&data, &format!("drift = 'year'\ncutoff = 2012\nfile = {file:?}"))
    };
    assert_eq!(with("old,test").unwrap().draws.len(), 1);
    refused(with("old,validation"), &["file:", "`old`", "after the cut-off"]);
}

#[test]
fn protocols_that_cannot_work_are_refused_by_key() {
    let data = dated(LATER);
    for (keys, message) in [
        ("folds = 1", "folds: must be at least 2"),
        ("folds = 5\ntest = 0.3", "test: must be left out"),
        ("folds = 2\nvalidation = 0.5", "folds: must be"),
        ("folds = 100\nunknown = 0", "too few distinct rows for so many folds"),
        ("validation = 0", "set `unknown = 0`"),
        ("drift = 'year'", "cutoff: must be given"),
        ("cutoff = 2012", "cutoff: must be used with"),
        ("drift = 'year'\ncutoff = '12/2012'", "cutoff: must be a year, a month or a day"),
        ("drift = 'year'\ncutoff = 2015", "from 2012-12-09 to 2015-07-04"),
        ("drift = 'yearly'", "did you mean `year`"),
        ("drift = 'pre-post'\nunknown = 2", "unknown: must be left out"),
        ("drift = 'pre-post'\nfolds = 2", "folds: must be left out"),
        ("min_early_size = 5", "used with `drift`"),
    ] {
        refused(split(&data, keys), &[message]);
    }
    let undated = dataset(&rows(&[5, 5]));
    refused(split(&undated, "drift = 'month'\ncutoff = 2012"), &["drift:", "`first_seen`"]);
    refused(split(&undated, "drift = 'pre-post'"), &["drift:", "period_column"]);
}
