//! Any bytes give an error, or at most one opcode for each of them.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(opcodes) = kinless_features::opcodes(bytes, usize::MAX) {
        assert!(opcodes.len() <= bytes.len());
    }
});
