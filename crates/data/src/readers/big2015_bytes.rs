//! BIG 2015's hex dumps: on each line an address, then up to 16 bytes, `??` where IDA could not read one.

use kinless_features::{byte_plot, extract};

use super::each_file::{Described, Input};
use crate::target::Target;

pub fn describe(text: &[u8], target: Target) -> Result<Described, String> {
    let mut bytes = Vec::with_capacity(text.len() / 3);
    for (index, line) in text.split(|&byte| byte == b'\n').enumerate() {
        for word in line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).skip(1) {
            let digit = |digit: u8| char::from(digit).to_digit(16);
            let byte = match *word {
                [b'?', b'?'] => Some(0),
                [high, low] => digit(high).zip(digit(low)).map(|(high, low)| (high << 4 | low) as u8),
                _ => None,
            };
            bytes.push(byte.ok_or_else(|| format!("line {} is not an address followed by hex bytes", index + 1))?);
        }
    }
    if bytes.is_empty() {
        return Err("holds no bytes".into());
    }
    // The dumps have no PE header, so a vector has only its size and its byte and string blocks.
    Ok(match target {
        Target::BytePlot(side) => Input::pixels(byte_plot(&bytes, side)),
        Target::Vector(kind) => Input::Values(kind.from_ember(extract(&bytes).record.vector())),
        Target::Opcodes(_) | Target::Files => unreachable!("dumps give only byte plots and vectors"),
    }
    .into())
}
