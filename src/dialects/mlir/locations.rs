//! Where an operation came from, by its `loc(...)`.

use super::syntax::Token;
use crate::dialects::lines::cut::{Cut, unescape};
use crate::dialects::lines::definitions::Definitions;
use crate::dialects::parsing::recurse;
use crate::ir::Frame;
use crate::text::limits::INLINING_DEPTH;

pub(super) fn locate(location: &str, definitions: &Definitions) -> Vec<Frame> {
    let mut parser = Parser {
        definitions,
        budget: 8 * INLINING_DEPTH,
    };
    parser.whole(location)
}

struct Parser<'d> {
    definitions: &'d Definitions<'d>,
    /// How many more locations it may read. Aliases can form a cycle, or double at each level.
    budget: usize,
}

impl Parser<'_> {
    fn whole(&mut self, text: &str) -> Vec<Frame> {
        let cut = Cut::new(text, "//");
        let keyword = Token::after(&cut, 0);
        if keyword.text != "loc" {
            return Vec::new();
        }
        self.location(&cut, keyword.next(&cut).next(&cut)).0
    }

    /// The stack of the location that starts with this token, and the token after it.
    fn location<'t>(&mut self, cut: &Cut<'t>, first: Token<'t>) -> (Vec<Frame>, Token<'t>) {
        let second = first.next(cut);
        let Some(budget) = self.budget.checked_sub(1) else {
            return (Vec::new(), second);
        };
        self.budget = budget;
        recurse(|| match (first.first(), first.text, second.text) {
            (b'#', alias, _) => {
                let text = self.definitions.text(alias);
                (
                    text.map(|text| self.whole(text)).unwrap_or_default(),
                    second,
                )
            }
            (b'"', _, ":") => position(cut, first),
            // A name, around another location.
            (b'"', _, "(") => {
                let (stack, close) = self.location(cut, second.next(cut));
                (stack, close.next(cut))
            }
            (_, "callsite", "(") => {
                let (callee, at) = self.location(cut, second.next(cut));
                let (caller, close) = self.location(cut, at.next(cut));
                ([callee, caller].concat(), close.next(cut))
            }
            (_, "fused", _) => self.fused(cut, second),
            _ => (Vec::new(), second),
        })
    }

    /// `<metadata>[a, b]`, of which the first that has a position serves.
    fn fused<'t>(&mut self, cut: &Cut<'t>, mut token: Token<'t>) -> (Vec<Frame>, Token<'t>) {
        let mut depth = 0;
        while !token.text.is_empty() && (depth > 0 || token.text != "[") {
            depth += i32::from(token.text == "<") - i32::from(token.text == ">");
            token = token.next(cut);
        }
        let mut stack = Vec::new();
        while matches!(token.text, "[" | ",") {
            let (part, next) = self.location(cut, token.next(cut));
            if stack.is_empty() {
                stack = part;
            }
            token = next;
        }
        (stack, token.next(cut))
    }
}

/// `"file":line:column`, of which the column may be missing, and which may go on with `to` and the end of a range.
fn position<'t>(cut: &Cut<'t>, file: Token<'t>) -> (Vec<Frame>, Token<'t>) {
    let (mut numbers, mut token) = (Vec::new(), file.next(cut));
    let mut is_start = true;
    while matches!(token.text, ":" | "to") || token.first().is_ascii_digit() {
        is_start &= token.text != "to";
        if is_start {
            numbers.extend(token.text.parse::<u32>());
        }
        token = token.next(cut);
    }
    let frame = numbers
        .first()
        .filter(|&&line| line > 0)
        .map(|&line| Frame {
            file: unescape(file.text).into_owned(),
            line,
            column: numbers.get(1).copied().unwrap_or(0),
        });
    (Vec::from_iter(frame), token)
}
