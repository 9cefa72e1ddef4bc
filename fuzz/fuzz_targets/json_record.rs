//! Any line gives an error or finite values.
#![no_main]

use kinless_features::{fold622, parse_json_record};

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    if let Ok(record) = parse_json_record(line) {
        assert!(fold622(&record.vector).iter().all(|value| value.is_finite()));
    }
});
