//! MLIR's tokens, and where its operations and regions start.
//!
//! Each operation has a syntax of its own, and no token ends it. So these go by what all dialects have in common, and by
//! line breaks only where that does not decide. A wrong guess moves text from one operation to its neighbour, where it
//! still counts.

use crate::dialects::lines::cut::{
    Cut, digits_end, indentation, is_name_byte, is_word_byte, parenthesis_end, run_end, string_end,
    word_end,
};
use crate::dialects::lines::read::error;
use crate::ir::ParseError;

/// A token, with its sigil. It is empty at the end of the text.
#[derive(Clone, Copy)]
pub(super) struct Token<'t> {
    pub start: usize,
    pub text: &'t str,
}

impl<'t> Token<'t> {
    /// The first token from `from` on.
    #[inline(always)]
    pub fn after(cut: &Cut<'t>, from: usize) -> Token<'t> {
        let (text, start) = (cut.text, cut.next_token(from));
        let end = match &text.as_bytes()[start..] {
            [] => start,
            [b'"', ..] => string_end(text, start),
            [b'@', b'"', ..] => string_end(text, start + 1),
            [b'%' | b'^' | b'#', b'0'..=b'9', ..] => {
                run_end(text, digits_end(text, start + 1), |byte| byte == b'\'')
            }
            [b'{', b'-', b'#', ..] | [b'#', b'-', b'}', ..] => start + 3,
            [b'-', b'>', ..] | [b'<', b'=', ..] => start + 2,
            [b'%' | b'^', ..] => run_end(text, start + 1, is_name_byte),
            [b'#' | b'!' | b'@', ..] => word_end(text, start + 1),
            &[byte, ..] if is_word_byte(byte) => word_end(text, start),
            _ => start + 1,
        };
        Token {
            start,
            text: &text[start..end],
        }
    }

    #[inline]
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn next(self, cut: &Cut<'t>) -> Token<'t> {
        Token::after(cut, self.end())
    }

    /// Its first byte, or 0.
    #[inline]
    pub fn first(self) -> u8 {
        self.text.bytes().next().unwrap_or(0)
    }

    /// Refuses a string, or a quoted symbol, that does not end on its line.
    #[inline]
    pub fn ensure_closed(self) -> Result<(), ParseError> {
        let Some(rest) = self.text.trim_start_matches('@').strip_prefix('"') else {
            return Ok(());
        };
        let escapes = |text: &str| text.len() - text.trim_end_matches('\\').len();
        match rest.strip_suffix('"') {
            Some(inside) if !inside.contains('\n') && escapes(inside) % 2 == 0 => Ok(()),
            _ => Err(error(self.start, "this string is never closed")),
        }
    }

    fn starts_line(self, cut: &Cut) -> bool {
        indentation(cut.text, self.start).is_some()
    }

    /// The end of the `loc(...)` that starts with this token, if one does.
    #[inline(always)]
    pub fn location_end(self, cut: &Cut<'t>) -> Option<usize> {
        let open = (self.text == "loc")
            .then(|| self.next(cut))
            .filter(|open| open.text == "(")?;
        parenthesis_end(cut.text, open.start)
    }

    /// The next token that is not part of a location.
    fn next_code(self, cut: &Cut<'t>) -> Token<'t> {
        let next = self.next(cut);
        next.location_end(cut)
            .map_or(next, |end| Token::after(cut, end))
    }
}

/// Whether a word has the form `dialect.operation`.
pub(super) fn is_dotted(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && word.as_bytes()[..word.len() - 1].contains(&b'.')
}

/// Whether a word is one of the usual operations that are written without their dialect.
pub(super) fn is_undotted_operation(word: &str) -> bool {
    matches!(
        word,
        "return"
            | "call"
            | "call_indirect"
            | "constant"
            | "yield"
            | "module"
            | "func"
            | "br"
            | "cond_br"
            | "unrealized_conversion_cast"
    )
}

/// Whether a token cannot be the last of an operation.
#[inline]
fn needs_more(token: &str) -> bool {
    matches!(token, "," | "=" | ":" | "->" | "to" | "unwind")
}

/// Whether a token surely names an operation.
fn is_operation_name<'t>(cut: &Cut<'t>, token: Token<'t>) -> bool {
    match token.first() {
        b'"' => token.text.contains('.') && token.next(cut).text == "(",
        _ => is_dotted(token.text) || is_undotted_operation(token.text),
    }
}

/// The token after results such as `%a, %b:2 =`, if this one starts them.
pub(super) fn after_results<'t>(cut: &Cut<'t>, mut token: Token<'t>) -> Option<Token<'t>> {
    while token.first() == b'%' {
        token = token.next(cut);
        if token.text == ":" && token.next(cut).first().is_ascii_digit() {
            token = token.next(cut).next(cut);
        }
        match token.text {
            "=" => return Some(token.next(cut)),
            "," => token = token.next(cut),
            _ => break,
        }
    }
    None
}

/// Whether a token starts an operation that has results, and not something like `%i = 0`.
fn starts_results<'t>(cut: &Cut<'t>, token: Token<'t>) -> bool {
    after_results(cut, token).is_some_and(|name| {
        is_operation_name(cut, name)
            || token.starts_line(cut)
                && (name.first().is_ascii_alphabetic() || name.first() == b'"')
                && !matches!(name.text, "max" | "affine_map")
    })
}

/// Whether a token outside all brackets starts something new after `last`, in the operation that starts at `operation`.
#[inline]
pub(super) fn ends_operation<'t>(
    cut: &Cut<'t>,
    operation: usize,
    last: &str,
    token: Token<'t>,
) -> bool {
    match token.first() {
        b'}' => true,
        _ if needs_more(last) => false,
        b'{' => token.text == "{-#",
        b'%' => starts_results(cut, token),
        b'#' | b'!' => token.next(cut).text == "=",
        b'^' => is_label(cut, token),
        b'"' => {
            is_operation_name(cut, token)
                && (token.starts_line(cut)
                    || cut.text[operation..].starts_with('"')
                    || !last.contains('.'))
        }
        byte if !byte.is_ascii_alphabetic() && byte != b'_' => false,
        _ if is_dotted(token.text) || token.text == "return" => true,
        _ if last == "}" && is_undotted_operation(token.text) => true,
        _ => indentation(cut.text, token.start).is_some_and(|indent| {
            let goes_on = matches!(
                token.text,
                "attributes"
                    | "ins"
                    | "outs"
                    | "iter_args"
                    | "step"
                    | "to"
                    | "else"
                    | "do"
                    | "case"
                    | "default"
                    | "cond"
                    | "loc"
                    | "into"
                    | "init"
                    | "combiner"
                    | "atomic"
                    | "cleanup"
                    | "copy"
                    | "dealloc"
                    | "blocks"
                    | "threads"
            );
            let own = cut
                .indentation()
                .or_else(|| indentation(cut.text, operation));
            is_undotted_operation(token.text) || !goes_on && own.is_none_or(|own| indent <= own)
        }),
    }
}

/// Whether `^name` starts a block, and is not a successor.
fn is_label<'t>(cut: &Cut<'t>, name: Token<'t>) -> bool {
    let mut colon = name.next(cut);
    if colon.text == "(" {
        colon = Token::after(
            cut,
            parenthesis_end(cut.text, colon.start).unwrap_or(cut.text.len()),
        );
    }
    let next = colon.next(cut);
    colon.text == ":"
        && (name.starts_line(cut) || is_operation_name(cut, next) || next.first() == b'%')
}

/// Whether a brace that follows `last` opens a region, and not a dictionary or a list.
pub(super) fn opens_region<'t>(cut: &Cut<'t>, last: &str, brace: Token<'t>) -> bool {
    let (first, is_generic) = (brace.next(cut), last == "(");
    let second = first.next(cut).text;
    match first.first() {
        _ if last == "attributes" => false,
        b'}' | b'^' => true,
        b'%' => {
            starts_results(cut, first)
                || after_results(cut, first).is_some_and(|name| name.first().is_ascii_alphabetic())
        }
        b'"' => second == "(",
        byte if !byte.is_ascii_alphabetic() && byte != b'_' || matches!(second, "=" | ",") => false,
        _ if is_generic || first.starts_line(cut) || is_undotted_operation(first.text) => true,
        // A lone word is a unit attribute, unless it ends a block.
        _ if second == "}" => [".yield", ".return", "terminator", ".unreachable", ".output"]
            .iter()
            .any(|end| first.text.ends_with(end)),
        _ => is_dotted(first.text),
    }
}

/// Whether custom syntax could bind this name for a region: `%i = %lb`, `%a: i32` or `%x -> %arg`.
///
/// Where a use may come before its definition, `%a : i32` with a blank is taken for a use, as in `ins(%a : i32)`.
pub(super) fn may_bind<'t>(
    cut: &Cut<'t>,
    last: &str,
    name: Token<'t>,
    may_use_later: bool,
) -> bool {
    let next = name.next_code(cut);
    matches!(last, "->" | "as")
        || matches!(next.text, "=" | "in")
        || next.text == ":" && (!may_use_later || next.start == name.end())
}

/// Whether the names in these parentheses are bound for a region: `(%i, %j) = (` or `(%i) in (`.
pub(super) fn binds_list<'t>(cut: &Cut<'t>, open: Token<'t>) -> bool {
    let mut token = open.next(cut);
    while token.first() == b'%' || token.text == "," {
        token = token.next_code(cut);
    }
    token.text == ")" && matches!(token.next(cut).text, "=" | "in")
}
