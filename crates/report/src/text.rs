//! Numbers as text, and users' text made safe for each format.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Stands for an undefined figure.
pub const MISSING: &str = "–";

/// A whole number with its thousands apart.
pub fn count(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", count(thousands), number % 1000),
    }
}

/// A count with its noun, such as "1 draw" or "5 draws".
pub fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

/// A percentage, without its sign.
pub fn percent(value: Option<f64>) -> String {
    value.map_or(MISSING.into(), |value| format!("{value:.1}"))
}

/// A gap in points, with a typographic sign.
pub fn signed(value: f64) -> String {
    format!("{value:+.2}").replace("-0.00", "+0.00").replace("+0.00", "0.00").replace('-', "−")
}

/// A value of any size to about `digits` significant digits.
pub fn significant(value: f64, digits: usize) -> String {
    let text = if value == 0.0 {
        "0".into()
    } else if (1e-3..1e6).contains(&value.abs()) {
        let decimals = (digits as f64 - 1.0 - value.abs().log10().floor()).max(0.0) as usize;
        let text = format!("{value:.decimals$}");
        if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
    } else {
        format!("{value:.*e}", digits - 1)
    };
    text.replace('-', "−")
}

/// `text` on one line, without the characters that XML forbids.
pub fn one_line(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

/// `text` on one line of about `columns` letters at most. The middle gives way, since similar names differ at an end.
pub fn shorten(text: &str, columns: usize) -> String {
    let text = one_line(text);
    if text.width() <= columns {
        return text;
    }
    let half = |chars: &mut dyn Iterator<Item = char>| -> Vec<char> {
        let mut width = 0;
        chars
            .take_while(|c| {
                width += c.width().unwrap_or(0);
                width <= columns / 2
            })
            .collect()
    };
    let (head, tail) = (half(&mut text.chars()), half(&mut text.chars().rev()));
    head.into_iter().chain(['…']).chain(tail.into_iter().rev()).collect()
}

/// A part of a file name or of a LaTeX label.
pub fn slug(text: &str) -> String {
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(48).collect()
}

/// Stands for a letter that a font cannot show.
pub fn code_point(letter: char) -> String {
    format!("[U+{:04X}]", u32::from(letter))
}

/// Whether pdfLaTeX, with its default fonts, has no way to set `letter`.
pub fn is_spelled_in_latex(letter: char) -> bool {
    let accented = matches!(letter, 'À'..='ž') && !"ÐðÞþĐđĄąĘęĮįŲųŊŋĦħĸĿŀŉŦŧ".contains(letter);
    !(letter.is_ascii() || accented || "−±Δ·–—‘’“”µ…".contains(letter))
}

/// Shows a letter under XeLaTeX and LuaLaTeX, and its code point under pdfLaTeX, which would otherwise stop.
const LETTER: &str = "\\kinlessletter";

/// The definitions that `source`, made with [`latex`], needs in front of it.
pub fn latex_macros(source: &str) -> String {
    match source.contains(LETTER) {
        true => format!(
            "\\ifdefined\\Umathcode\\protected\\def{LETTER}#1#2{{#1}}\\else\\protected\\def{LETTER}#1#2{{#2\\allowbreak}}\\fi\n"
        ),
        false => String::new(),
    }
}

/// `text` as LaTeX that shows it literally, whatever the font encoding.
pub fn latex(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        // At the start of a row these would be read as arguments of the line break before it.
        '[' | ']' | '*' => format!("{{{c}}}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '`' => "\\textasciigrave{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '"' => "\\texttt{\\char34}".into(),
        '−' => "$-$".into(),
        '±' => "$\\pm$".into(),
        'Δ' => "$\\Delta$".into(),
        // As text these come from a bitmap font, which publishers refuse, unless cm-super is installed.
        '·' => "$\\cdot$".into(),
        'µ' => "$\\mu$".into(),
        // A letter that is passed through `\detokenize` is not looked up when the caption is written to a file.
        _ if is_spelled_in_latex(c) => format!("{LETTER}{{\\detokenize{{{c}}}}}{{{}}}", code_point(c)),
        _ => c.into(),
    };
    // Two hyphens would join into a dash, and two apostrophes into a quotation mark.
    one_line(text).chars().map(escape).collect::<String>().replace("--", "-{}-{}").replace("''", "'{}'{}")
}
