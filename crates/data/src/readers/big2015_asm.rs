//! BIG 2015's IDA listings. They are not UTF-8, so they are read as bytes.
//!
//! ```text
//! .text:00401000 8D 44 24 08        lea     eax, [esp+8]   ; an instruction
//! .text:00401004 CC CC CC CC CC+    align 10h              ; a directive
//! .data:00403000 68 69 00           greeting db 'hi',0     ; data, perhaps with a label
//! ```

use super::each_file::{Described, Input};
use crate::target::Target;

const DIRECTIVES: [&[u8]; 10] = [b"db", b"dw", b"dd", b"dq", b"dt", b"df", b"xmmword", b"align", b"unicode", b"extrn"];

pub fn describe(text: &[u8], target: Target) -> Result<Described, String> {
    let Target::Opcodes(most) = target else { unreachable!("listings give only opcodes") };
    Ok(Input::opcodes(text.split(|&byte| byte == b'\n').filter_map(mnemonic).take(most))?.into())
}

fn mnemonic(line: &[u8]) -> Option<&str> {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).peekable();
    words.next().filter(|address| address.contains(&b':'))?;
    // IDA writes bytes in upper case, which tells the byte DD from the directive dd.
    let is_byte = |word: &&[u8]| {
        let digits = word.strip_suffix(b"+").unwrap_or(word);
        digits.len() == 2 && digits.iter().all(|digit| matches!(digit, b'0'..=b'9' | b'A'..=b'F'))
    };
    words.next_if(is_byte)?;
    let word = words.find(|word| !is_byte(word))?;
    // IDA glues the mnemonic to the `+` that marks bytes left out.
    let word = word.get(..3).filter(|start| is_byte(start)).map_or(word, |_| &word[3..]);
    let is_name =
        word.first()?.is_ascii_lowercase() && word.iter().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit());
    // `xmmword ptr` is an operand. A structure's values stand in angle brackets, after its label and its type.
    let rest: Vec<&[u8]> = words.take(2).take_while(|word| !word.starts_with(b";")).collect();
    let labels_data = rest.first().is_some_and(|next| DIRECTIVES.contains(next)) && rest.get(1) != Some(&&b"ptr"[..]);
    let is_data = DIRECTIVES.contains(&word) || labels_data || rest.iter().any(|word| word.starts_with(b"<"));
    str::from_utf8(word).ok().filter(|_| is_name && !is_data)
}
