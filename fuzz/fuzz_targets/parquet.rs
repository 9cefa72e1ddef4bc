//! Any bytes are refused or read as a Parquet table.
#![no_main]

libfuzzer_sys::fuzz_target!(
    // The reader turns the Parquet library's panics into errors. A panic that escapes it still ends the run.
    init: std::panic::set_hook(Box::new(|_| {})),
    |bytes: &[u8]| {
        kinless_fuzz::load("parquet", &kinless_fuzz::file(bytes));
    }
);
