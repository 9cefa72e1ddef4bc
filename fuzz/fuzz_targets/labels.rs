//! Any text is refused, or read as a label file.
#![no_main]

use kinless_data::DataSettings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let table = kinless_fuzz::file(b"id,md5,x\na,24531f1a289b7b47ee0886a4d3a3ac32,1\nb,,2");
    let labels = kinless_fuzz::file(bytes);
    kinless_fuzz::load_with(DataSettings {
        labels: Some(labels.path().into()),
        family_pattern: Some("^(?<family>[^-]+)-(?<group>.*)".into()),
        ..DataSettings::at(table.path())
    });
});
