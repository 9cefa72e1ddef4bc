//! Any arrays are refused or read. They are parted by 0xff and zipped here, since a mutated archive would only fail
//! its checksum.
#![no_main]

use std::io::{Cursor, Write};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in ["X", "y", "id", "first_seen", "columns"].iter().zip(bytes.split(|&byte| byte == 0xff)) {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        zip.start_file(format!("{name}.npy"), stored).unwrap();
        zip.write_all(array).unwrap();
    }
    kinless_fuzz::load("npz", &kinless_fuzz::file(&zip.finish().unwrap().into_inner()));
});
