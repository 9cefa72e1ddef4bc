//! Any text is refused, or read as a table, as predictions or as splits. A table can then be split, or says why not.
#![no_main]

use kinless_core::Seed;
use kinless_data::{Drift, Families, SplitSettings, draws, read_predictions, windows};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = kinless_fuzz::file(bytes);
    _ = read_predictions(file.path());
    let Some(dataset) = kinless_fuzz::load(if bytes.starts_with(b"{") { "jsonl" } else { "csv" }, &file) else {
        return;
    };
    let cutoff = serde_json::from_str("2019").unwrap();
    for settings in [
        SplitSettings::default(),
        SplitSettings { file: Some(file.path().into()), ..Default::default() },
        SplitSettings { folds: Some(3), unknown: Families::Count(0), ..Default::default() },
        SplitSettings { drift: Some(Drift::Month), cutoff, validation: 0.0, ..Default::default() },
    ] {
        for draw in draws(&dataset, &settings, Seed(0), &[]).unwrap_or_default().draws {
            assert!(windows(&dataset, &settings, &draw).is_sorted_by_key(|window| window.step));
        }
    }
});
