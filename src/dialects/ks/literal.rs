//! One spelling for each number and string, so that equal constants have equal text.

use std::borrow::Cow;
use std::fmt::Write;

/// Changing the base takes quadratic time.
const MAX_RADIX_DIGITS: usize = 1000;

/// Haskell's names for the control characters, in order.
const CONTROLS: [&str; 32] = [
    "NUL", "SOH", "STX", "ETX", "EOT", "ENQ", "ACK", "BEL", "BS", "HT", "LF", "VT", "FF", "CR",
    "SO", "SI", "DLE", "DC1", "DC2", "DC3", "DC4", "NAK", "SYN", "ETB", "CAN", "EM", "SUB", "ESC",
    "FS", "GS", "RS", "US",
];

/// The letters that stand for the characters 7 to 13.
const LETTERS: &str = "abtnvfr";

fn split_sign(text: &str) -> (&str, &str) {
    (
        if text.starts_with('-') { "-" } else { "" },
        text.trim_start_matches(['-', '+']).trim_start(),
    )
}

/// An integer of any length, in decimal.
pub(super) fn integer(text: &str) -> Result<String, String> {
    let (sign, digits) = split_sign(text);
    let decimal = match digits.as_bytes().get(1) {
        Some(b'x' | b'X') => Cow::Owned(to_decimal(&digits[2..], 16)?),
        Some(b'o' | b'O') => Cow::Owned(to_decimal(&digits[2..], 8)?),
        _ => Cow::Borrowed(digits),
    };
    Ok(match decimal.trim_start_matches('0') {
        "" => "0".to_owned(),
        digits => [sign, digits].concat(),
    })
}

fn to_decimal(digits: &str, radix: u32) -> Result<String, String> {
    if digits.len() > MAX_RADIX_DIGITS {
        return Err(format!(
            "this number is over the limit of {MAX_RADIX_DIGITS} hexadecimal or octal digits"
        ));
    }
    let mut lowest_first: Vec<u32> = Vec::new();
    for mut carry in digits.chars().filter_map(|digit| digit.to_digit(radix)) {
        for digit in &mut lowest_first {
            carry += *digit * radix;
            (*digit, carry) = (carry % 10, carry / 10);
        }
        while carry > 0 {
            lowest_first.push(carry % 10);
            carry /= 10;
        }
    }
    Ok(lowest_first
        .iter()
        .rev()
        .filter_map(|&digit| char::from_digit(digit, 10))
        .collect())
}

/// The shortest spelling that gives the same double.
pub(super) fn float(text: &str) -> String {
    let (sign, digits) = split_sign(text);
    match digits.parse::<f64>() {
        Ok(value) if value.is_finite() => format!("{sign}{value:?}"),
        _ => format!("{sign}1e999"),
    }
}

/// The characters of a string literal.
pub(super) fn unquote(literal: &str) -> Result<String, String> {
    let mut rest = &literal[1..literal.len() - 1];
    let mut value = String::new();
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let unknown = || {
            format!(
                "`\\{}` is not an escape",
                escaped.chars().next().unwrap_or(' ')
            )
        };
        let (character, length) = escape(escaped).ok_or_else(unknown)?;
        value.push_str(plain);
        value.extend(character);
        rest = &escaped[length..];
    }
    Ok(value + rest)
}

/// What the text after a backslash stands for, if anything, and how long the escape is.
fn escape(text: &str) -> Option<(Option<char>, usize)> {
    let code = |code: usize, length| Some((Some(char::from_u32(code.try_into().ok()?)?), length));
    let number = |skip: usize, radix| {
        let end = text[skip..]
            .find(|c: char| !c.is_digit(radix))
            .map_or(text.len(), |length| skip + length);
        code(usize::from_str_radix(&text[skip..end], radix).ok()?, end)
    };
    match text.chars().next()? {
        quoted @ ('"' | '\'' | '\\') => Some((Some(quoted), 1)),
        '&' => Some((None, 1)),
        '0'..='9' => number(0, 10),
        'x' => number(1, 16),
        'o' => number(1, 8),
        '^' => code(
            usize::from(
                text.as_bytes()
                    .get(1)
                    .filter(|byte| matches!(byte, b'@'..=b'_'))?
                    - b'@',
            ),
            2,
        ),
        gap if gap.is_whitespace() => Some((None, text.find('\\')? + 1)),
        letter if letter.is_lowercase() => code(7 + LETTERS.find(letter)?, 1),
        // `SOH` comes before `SO`, so the longer name wins.
        _ => (CONTROLS
            .into_iter()
            .enumerate()
            .chain([(32, "SP"), (127, "DEL")]))
        .find(|(_, name)| text.starts_with(name))
        .and_then(|(value, name)| code(value, name.len())),
    }
}

/// A string as ksc writes it.
pub(super) fn quote(value: &str) -> String {
    let mut literal = String::from('"');
    let mut characters = value.chars().peekable();
    while let Some(character) = characters.next() {
        let (code, next) = (character as usize, characters.peek());
        let _infallible = match character {
            '"' | '\\' => write!(literal, "\\{character}"),
            ' '..='~' => write!(literal, "{character}"),
            '\x07'..='\r' => write!(literal, "\\{}", &LETTERS[code - 7..code - 6]),
            '\x0e' if next == Some(&'H') => write!(literal, "\\SO\\&"),
            '\0'..='\x1f' => write!(literal, "\\{}", CONTROLS[code]),
            '\x7f' => write!(literal, "\\DEL"),
            _ if next.is_some_and(char::is_ascii_digit) => write!(literal, "\\{code}\\&"),
            _ => write!(literal, "\\{code}"),
        };
    }
    literal + "\""
}
