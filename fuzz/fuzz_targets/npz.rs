//! Any arrays are refused or read. They are parted by 0xff and zipped here, since a mutated archive would only fail
//! its checksum. Their number chooses their names: those of one matrix, of a sparse one, or of parts.
#![no_main]

use std::io::{Cursor, Write};

use kinless_data::DataSettings;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let arrays = bytes.split(|&byte| byte == 0xff);
    let names: &[&str] = match arrays.clone().count() {
        4 => &["X_train", "y_train", "X_test", "y_test"],
        6.. => &["format", "shape", "data", "indices", "indptr", "row", "col", "columns"],
        _ => &["X", "y", "id", "first_seen", "columns"],
    };
    for (name, array) in names.iter().zip(arrays) {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(format!("{name}.npy"), stored).unwrap();
        zip.write_all(array).unwrap();
    }
    let file = kinless_fuzz::file(&zip.finish().unwrap().into_inner());
    // With a label file, arrays need no labels of their own.
    let labels = kinless_fuzz::file(b"family\na\nb\nc");
    let labels = (names[0] == "format").then(|| labels.path().into());
    kinless_fuzz::load_with(DataSettings { format: Some("npz".into()), labels, ..DataSettings::at(file.path()) });
});
