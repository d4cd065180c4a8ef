//! Numbers as the C runtime formats them.

use super::numbers::unsigned;

#[derive(Clone, Copy)]
pub(super) enum Number {
    /// With its width in bits.
    Int(i64, u32),
    Float(f64),
}

impl Number {
    /// The format of `string_of_int` or `string_of_float`.
    pub fn usual_format(self) -> &'static str {
        match self {
            Number::Int(..) => "%d",
            Number::Float(_) => "%.12g",
        }
    }
}

/// C's `printf`, for a format with one conversion.
pub(super) fn printf(format: &str, number: Number) -> Option<String> {
    let (before, spec) = format.split_once('%')?;
    let end = spec.find(|c: char| c.is_ascii_alphabetic() && !"lLn".contains(c))?;
    let (conversion, after) = (spec.as_bytes()[end], &spec[end + 1..]);
    let spec = spec[..end].trim_end_matches(['l', 'L', 'n']);
    let sizes = spec.trim_start_matches(['-', '+', ' ', '0', '#']);
    let flags = Some(&spec[..spec.len() - sizes.len()]).filter(|flags| !flags.contains('#'))?;
    let size = |digits: &str| {
        if digits.is_empty() {
            Some(0)
        } else {
            digits.parse::<u8>().ok().map(usize::from)
        }
    };
    let (width, precision) = match sizes.split_once('.') {
        Some((width, precision)) => (size(width)?, Some(size(precision)?)),
        None => (size(sizes)?, None),
    };
    let least = precision.unwrap_or(1);
    let (is_negative, digits) = match (number, conversion.to_ascii_lowercase()) {
        (Number::Int(number, _), b'd' | b'i') => {
            (number < 0, format!("{:0least$}", number.unsigned_abs()))
        }
        (Number::Int(number, bits), b'u') => (false, format!("{:0least$}", unsigned(number, bits))),
        (Number::Int(number, bits), b'x') => {
            (false, format!("{:0least$x}", unsigned(number, bits)))
        }
        (Number::Int(number, bits), b'o') => {
            (false, format!("{:0least$o}", unsigned(number, bits)))
        }
        (Number::Float(number), style @ b'e'..=b'g') => (
            number.is_sign_negative() && !number.is_nan(),
            decimal(number.abs(), style, precision.unwrap_or(6)),
        ),
        _ => return None,
    };
    let digits = if conversion.is_ascii_uppercase() {
        digits.to_uppercase()
    } else {
        digits
    };
    let sign = if is_negative {
        "-"
    } else {
        ["+", " "]
            .into_iter()
            .find(|sign| flags.contains(sign))
            .unwrap_or("")
    };
    let room = width.saturating_sub(sign.len());
    Some(match (flags.contains('-'), flags.contains('0')) {
        (true, _) => format!("{before}{sign}{digits:<room$}{after}"),
        (_, true) => format!("{before}{sign}{digits:0>room$}{after}"),
        _ => format!("{before}{:>width$}{after}", [sign, &digits].concat()),
    })
}

/// The conversions `e`, `f` and `g` of a number without a sign.
fn decimal(number: f64, style: u8, precision: usize) -> String {
    let precision = if style == b'g' {
        precision.saturating_sub(1)
    } else {
        precision
    };
    let scientific = format!("{number:.precision$e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific.to_lowercase();
    };
    let exponent: isize = exponent.parse().unwrap_or(0);
    let trimmed = |digits: &str| {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.')
        } else {
            digits
        }
        .to_owned()
    };
    match style {
        b'f' => format!("{number:.precision$}"),
        b'e' => format!("{mantissa}e{exponent:+03}"),
        _ if exponent < -4 || exponent > precision as isize => {
            format!("{}e{exponent:+03}", trimmed(mantissa))
        }
        _ => trimmed(&format!(
            "{number:.*}",
            (precision as isize - exponent) as usize
        )),
    }
}
