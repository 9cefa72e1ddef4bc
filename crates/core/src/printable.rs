//! Users' text on its way to a terminal.

/// Spells out control characters, so that a file or family name cannot steer a terminal.
pub fn printable(text: &str) -> String {
    let hidden =
        |letter: char| letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .flat_map(|letter| if hidden(letter) { letter.escape_default().collect() } else { vec![letter] })
        .collect()
}
