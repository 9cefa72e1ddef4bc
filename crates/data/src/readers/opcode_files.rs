//! Text files of mnemonics, one a line or parted by spaces, as Malicia is passed around.

use super::each_file::{Described, Input};
use crate::target::Target;
use crate::text::quote;

pub fn describe(text: &[u8], target: Target) -> Result<Described, String> {
    let Target::Opcodes(most) = target else { unreachable!("opcode files give only opcodes") };
    let text = String::from_utf8_lossy(text);
    let words = || text.split_whitespace().take(most);
    // objdump writes `(bad)` and `.byte` where it finds no instruction, and hints such as `jne,pt`.
    let is_operand = |word: &&str| word.ends_with(',') || word.contains(['[', '%', '$', '\u{fffd}', '\0']);
    match words().find(is_operand) {
        Some(word) => {
            Err(format!("{} is no mnemonic; the file must hold mnemonics only, without operands", quote(word)))
        }
        None => Ok(Input::opcodes(words())?.into()),
    }
}
