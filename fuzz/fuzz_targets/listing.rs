//! Any text is refused, or read as an IDA listing, a hex dump or a list of mnemonics.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = kinless_fuzz::file(bytes);
    for format in ["big2015-asm", "big2015-bytes", "opcode-files"] {
        kinless_fuzz::load(format, &file);
    }
});
