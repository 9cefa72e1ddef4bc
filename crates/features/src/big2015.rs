//! The lines of BIG 2015's hex dumps and IDA listings. They are not UTF-8, so they are read as bytes.
//!
//! ```text
//! 00401000 8D 44 24 08 ?? ??                                  a dump: `??` where IDA could not read a byte
//!
//! .text:00401000                    sub_401000 proc near    ; a label
//! .text:00401000 8D 44 24 08        lea     eax, [esp+8]    ; an instruction
//! .text:00401004 CC CC CC CC CC+    align 10h               ; a directive
//! .data:00403000 68 69 00           greeting db 'hi',0      ; data, perhaps with a label
//! ```

const DIRECTIVES: [&[u8]; 10] = [b"db", b"dw", b"dd", b"dq", b"dt", b"df", b"xmmword", b"align", b"unicode", b"extrn"];

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> + Clone {
    line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The first `most` bytes that the `lines` of a dump spell. An unreadable byte is 0.
pub fn dump_bytes(lines: impl Iterator<Item = impl AsRef<[u8]>>, most: usize) -> crate::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for (index, line) in lines.enumerate() {
        for word in words(line.as_ref()).skip(1) {
            let digit = |digit: u8| char::from(digit).to_digit(16);
            let byte = match *word {
                [b'?', b'?'] => Some(0),
                [high, low] => digit(high).zip(digit(low)).map(|(high, low)| (high << 4 | low) as u8),
                _ => None,
            };
            bytes.push(byte.ok_or(crate::Error::Dump(index + 1))?);
        }
        if bytes.len() >= most {
            break;
        }
    }
    bytes.truncate(most);
    Ok(bytes)
}

/// The mnemonic of a listing's line, if it holds an instruction.
pub fn mnemonic(line: &[u8]) -> Option<&str> {
    instruction(line).map(|(mnemonic, _)| mnemonic)
}

/// A line's mnemonic and the words of its operands.
pub(crate) fn instruction(line: &[u8]) -> Option<(&str, impl Iterator<Item = &[u8]>)> {
    let mut words = words(line).peekable();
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
    let operands = words.take_while(|word| !word.starts_with(b";"));
    // `xmmword ptr` is an operand. A structure's values stand in angle brackets, after its label and its type.
    let rest: Vec<&[u8]> = operands.clone().take(2).collect();
    let labels_data = rest.first().is_some_and(|next| DIRECTIVES.contains(next)) && rest.get(1) != Some(&&b"ptr"[..]);
    let is_data = DIRECTIVES.contains(&word) || labels_data || rest.iter().any(|word| word.starts_with(b"<"));
    Some((str::from_utf8(word).ok().filter(|_| is_name && !is_data)?, operands))
}

/// The name that a line gives to the code at its address.
pub(crate) fn label(line: &[u8]) -> Option<&[u8]> {
    let mut words = words(line).skip(1);
    let name = words.next()?;
    name.strip_suffix(b":").or((words.next() == Some(b"proc")).then_some(name))
}

/// The address that a listing's line starts with.
pub(crate) fn address(line: &[u8]) -> Option<u64> {
    let digits = words(line).next()?.rsplit(|&byte| byte == b':').next()?;
    u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
