//! Any bytes give a finite vector, and the same one by way of their JSON record.
#![no_main]

use kinless_features::{byte_plot, extract, fold622, parse_json_record};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let record = extract(bytes).record;
    let vector = record.vector();
    assert!(fold622(&vector).iter().all(|value| value.is_finite()));
    assert_eq!(parse_json_record(&serde_json::to_vec(&record).unwrap()).unwrap().vector, vector);
    assert_eq!(byte_plot(bytes, 5).len(), 25);
});
