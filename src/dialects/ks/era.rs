//! The two eras of the syntax, and telling from a text whether it is .ks and of which.

use super::term::Kind;
use crate::ir::Store;
use std::iter::from_fn;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Era {
    /// Vector types have sizes, and calls have any number of arguments.
    Ks2019,
    /// No sizes, one argument a call, tuple patterns and overloading.
    Ks2021,
}

impl Era {
    #[inline]
    pub fn of(ir: &Store) -> Era {
        if Kind::of(ir, ir.root()) == Kind::File2019 {
            Era::Ks2019
        } else {
            Era::Ks2021
        }
    }

    pub fn dialect_name(self) -> &'static str {
        match self {
            Era::Ks2019 => "ks-2019",
            Era::Ks2021 => "ks-2021",
        }
    }

    /// The first construct that only one era has decides. Failing that, the operators and the edefs of 2019 do.
    pub fn of_text(text: &str) -> Era {
        let (mut rest, mut previous, mut guess) = (text, "", Era::Ks2021);
        while let Some(token) = next_token(&mut rest) {
            match (previous, token) {
                (_, "[") | ("(", "gdef" | "$dummy") | ("(" | ":", "Tensor") => return Era::Ks2021,
                (_, "Vec") => {
                    return if starts_type(rest) {
                        Era::Ks2021
                    } else {
                        Era::Ks2019
                    };
                }
                ("(", "edef") => match era_of_edef(rest) {
                    Some(Era::Ks2021) => return Era::Ks2021,
                    // Files from between the eras have such lists too, with vectors that have no size.
                    Some(Era::Ks2019) => guess = Era::Ks2019,
                    None => {}
                },
                ("(", _) if is_constant(token) => return Era::Ks2019,
                ("(", "+" | "-" | "*" | "/" | "==" | "!=" | "<" | ">" | "pr" | "$rand") => {
                    guess = Era::Ks2019
                }
                _ => {}
            }
            previous = token;
        }
        guess
    }
}

/// Where the declarations start. A file of comments alone has them at its end.
pub(super) fn start(text: &str) -> Option<usize> {
    // A form above the first declaration is a mistyped one, which the parser must see. `(venv) $` is a prompt.
    let mut first_form = None;
    let mut rest = skip_blanks(text);
    if rest.is_empty() && text.trim_start().starts_with(';') {
        return Some(text.len());
    }
    let top = text.len() - rest.len();
    while !rest.is_empty() {
        let offset = text.len() - rest.len();
        if let Some(mut form) = rest.strip_prefix('(') {
            if matches!(
                next_token(&mut form),
                Some("def" | "edef" | "gdef" | "rule")
            ) {
                let start = first_form.unwrap_or(offset);
                return Some(if start == top { 0 } else { start });
            }
            first_form = first_form.or((!form.starts_with(')')).then_some(offset));
        }
        rest = skip_blanks(rest.split_once('\n')?.1);
    }
    None
}

/// A 2019 edef has a list of parameter types, and a 2021 one has one type. `(Float)` is both.
fn era_of_edef(mut text: &str) -> Option<Era> {
    let (name, _result) = (next_form(&mut text)?, next_form(&mut text)?);
    if name == "[" || next_token(&mut text)? != "(" {
        return Some(Era::Ks2021);
    }
    match next_form(&mut text)? {
        "Tuple" | "Vec" | "Tensor" | "Lam" | "LM" => Some(Era::Ks2021),
        ")" => Some(Era::Ks2019),
        _ => (next_token(&mut text)? != ")").then_some(Era::Ks2019),
    }
}

/// Takes a token and all up to its closing parenthesis, and gives that token.
fn next_form<'a>(text: &mut &'a str) -> Option<&'a str> {
    let first = next_token(text)?;
    let mut depth = usize::from(first == "(");
    while depth > 0 {
        match next_token(text)? {
            "(" => depth += 1,
            ")" => depth -= 1,
            // An edef that is not closed must not cost the rest of the file.
            "edef" => return None,
            _ => {}
        }
    }
    Some(first)
}

fn is_constant(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit() || first == '"')
        || matches!(token, "true" | "false")
}

fn starts_type(mut text: &str) -> bool {
    let head = from_fn(|| next_token(&mut text)).find(|&token| token != "(");
    matches!(
        head,
        Some("Integer" | "Float" | "String" | "Bool" | "Tuple" | "Vec" | "Tensor" | "Lam" | "LM")
    )
}

/// Takes a bracket, a string or a word. It is rough, since it must also read text with mistakes.
fn next_token<'a>(text: &mut &'a str) -> Option<&'a str> {
    let rest = skip_blanks(text);
    let length = match rest.bytes().next()? {
        b'(' | b')' | b'[' | b']' => 1,
        b'"' => {
            let mut escaped = true;
            let closes = |byte| {
                let plain = !std::mem::replace(&mut escaped, false);
                escaped = plain && byte == b'\\';
                plain && byte == b'"'
            };
            rest.bytes()
                .position(closes)
                .map_or(rest.len(), |end| end + 1)
        }
        _ => rest
            .bytes()
            .position(|byte| byte.is_ascii_whitespace() || b"()[];\"".contains(&byte))
            .unwrap_or(rest.len()),
    };
    *text = &rest[length..];
    Some(&rest[..length])
}

/// Skips white space and comments.
fn skip_blanks(mut text: &str) -> &str {
    let mut depth = 0_usize;
    loop {
        text = text.trim_ascii_start();
        text = match text.as_bytes() {
            [b'#', b'|', ..] => {
                depth += 1;
                &text[2..]
            }
            [b'|', b'#', ..] if depth > 0 => {
                depth -= 1;
                &text[2..]
            }
            [_, ..] if depth > 0 => &text[text.ceil_char_boundary(1)..],
            [b';', ..] => text.split_once('\n').map_or("", |(_, rest)| rest),
            _ => return text,
        }
    }
}
