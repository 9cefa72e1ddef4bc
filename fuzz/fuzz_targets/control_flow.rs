//! Any bytes, as a PE file or as a listing, give an error or a graph within the limit whose edges stay inside it.
#![no_main]

use kinless_features::{big2015::dump_bytes, control_flow, listing_control_flow};

const MOST: usize = 64;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = || bytes.split(|&byte| byte == b'\n');
    for graph in [control_flow(bytes, MOST).unwrap_or_default(), listing_control_flow(lines(), MOST)] {
        assert!(graph.len() <= MOST);
        assert!(graph.iter().flat_map(|block| block.successors).flatten().all(|successor| successor < graph.len()));
    }
    assert!(dump_bytes(lines(), MOST).unwrap_or_default().len() <= MOST);
});
