//! Any bytes give a bounded number of bounded tokens, and their digests.
#![no_main]

use kinless_features::{Digests, evidence, extract};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let tokens = evidence(bytes, &extract(bytes).record);
    assert!(tokens.len() <= 3649 && tokens.iter().all(|token| token.len() <= 73));
    assert!(Digests::of(bytes).tokens().count() >= 1);
});
