//! BIG 2015's hex dumps: on each line an address, then up to 16 bytes, `??` where IDA could not read one.

use kinless_core::packed::Floats;
use kinless_features::big2015::dump_bytes;
use kinless_features::{byte_plot, extract};

use super::each_file::{Described, Input};
use crate::target::Target;

pub fn describe(text: &[u8], target: Target) -> Result<Described, String> {
    let bytes = dump_bytes(text.split(|&byte| byte == b'\n'), usize::MAX).map_err(|why| why.to_string())?;
    if bytes.is_empty() {
        return Err("holds no bytes".into());
    }
    // The dumps have no PE header, so a vector has only its size and its byte and string blocks.
    Ok(match target {
        Target::BytePlot(side) => Input::pixels(byte_plot(&bytes, side)),
        Target::Vector(kind) => Input::Values(Floats(kind.from_ember(extract(&bytes).record.vector()))),
        Target::Files => Input::file(text),
        _ => unreachable!("dumps give only byte plots, vectors and files"),
    }
    .into())
}
