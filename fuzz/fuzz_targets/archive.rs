//! Any zip archive, or zlib or gzip stream, is refused or read. What was read can be read again.
#![no_main]

use kinless_core::Values;
use kinless_data::{DataSettings, Features};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = kinless_fuzz::file(bytes);
    let (format, features) = (Some("pe".into()), Some(Features::Files));
    let dataset = kinless_fuzz::load_with(DataSettings { format, features, ..DataSettings::at(file.path()) });
    if let Some(Values::Files(files)) = dataset.as_ref().map(|dataset| dataset.inputs.values()) {
        assert!(files.iter().all(|(sample, _)| sample.path().starts_with(file.path()) && sample.read().is_ok()));
    }
});
