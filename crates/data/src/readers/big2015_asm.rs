//! BIG 2015's IDA listings.

use kinless_features::big2015::mnemonic;

use super::each_file::{Described, Input};
use crate::target::Target;

pub fn describe(text: &[u8], target: Target) -> Result<Described, String> {
    let mnemonics = |most| Input::opcodes(text.split(|&byte| byte == b'\n').filter_map(mnemonic).take(most));
    match target {
        Target::Opcodes(most) => Ok(mnemonics(most)?.into()),
        Target::Files => Ok(Described { flags: Vec::from_iter(mnemonics(1).err()), ..Input::file(text).into() }),
        _ => unreachable!("listings give only opcodes and files"),
    }
}
