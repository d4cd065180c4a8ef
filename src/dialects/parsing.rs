//! What every tree-sitter dialect needs: a tree or a precise error, and room to recurse.

use crate::ir::ParseError;
use crate::text::limits::NESTING;
use std::cell::Cell;
use std::ops::ControlFlow;
use std::sync::mpsc;
use tree_sitter::{Language, ParseOptions, ParseState, Parser, Tree};

/// How far before the first sign of trouble the search for a mistake starts.
const LEAD: usize = 64 << 10;

/// Runs `work` with enough stack for one more level of a recursion over the program.
#[inline]
pub fn recurse<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 8 << 20, work)
}

/// Whether a word is a keyword, or a slip for it. A mistyped first line must reach the parser, and not pass for prose.
pub(crate) fn resembles(word: &str, keyword: &str) -> bool {
    let slips = keyword.len() / 5;
    word.len().abs_diff(keyword.len()) <= slips && strsim::osa_distance(word, keyword) <= slips
}

impl ParseError {
    pub(crate) fn too_deep(offset: usize) -> ParseError {
        ParseError {
            offset,
            message: format!("this is over the nesting limit of {NESTING} levels"),
        }
    }
}

/// Parses text, and stops at its first mistake.
pub fn parse_tree(language: &Language, text: &str) -> Result<Tree, ParseError> {
    // A tree takes kilobytes a level, so a text that is too deep must not get one.
    if let Some(offset) = too_deep(text) {
        return Err(ParseError::too_deep(offset));
    }
    // Error recovery is slow on long texts, and its result is of no use here.
    let trouble = Cell::new(0);
    let tree = parse_until(&mut parser(language), text, |state| {
        trouble.set(state.current_byte_offset());
        state.has_error()
    });
    match tree {
        Some(tree) if !tree.root_node().has_error() => Ok(tree),
        Some(tree) => Err(first_mistake(language, text, first_error_node(&tree))),
        None => Err(first_mistake(language, text, trouble.get())),
    }
}

/// The first bracket that is past the nesting limit.
fn too_deep(text: &str) -> Option<usize> {
    if text.len() <= NESTING {
        return None;
    }
    let mut depth = 0_usize;
    text.bytes().position(|byte| {
        depth = (depth + usize::from(matches!(byte, b'(' | b'{')))
            .saturating_sub(matches!(byte, b')' | b'}').into());
        depth > NESTING
    })
}

fn parser(language: &Language) -> Parser {
    let mut parser = Parser::new();
    parser
        .set_language(language)
        .expect("the committed parsers suit this tree-sitter");
    parser
}

/// Starts or resumes a parse.
fn parse_until(
    parser: &mut Parser,
    text: &str,
    stop: impl Fn(&ParseState) -> bool,
) -> Option<Tree> {
    let mut progress = |state: &ParseState| {
        if stop(state) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(
        &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(options),
    )
}

fn first_error_node(tree: &Tree) -> usize {
    let mut cursor = tree.walk();
    while cursor.goto_first_child() {
        while !cursor.node().has_error() && cursor.goto_next_sibling() {}
    }
    cursor.node().start_byte()
}

/// An error node can span a whole file. Only the parser's log tells the state and place in which it got stuck.
fn first_mistake(language: &Language, text: &str, near: usize) -> ParseError {
    let mut parser = parser(language);
    if near > LEAD {
        parse_until(&mut parser, text, |state| {
            state.current_byte_offset() + LEAD >= near
        });
    }
    let (sender, receiver) = mpsc::channel();
    let (mut current, mut stuck) = (String::new(), String::new());
    parser.set_logger(Some(Box::new(move |_, line| {
        match line.split([' ', ':']).next() {
            Some("process") => line.clone_into(&mut current),
            Some("detect_error") => stuck.clone_from(&current),
            Some("resume") => drop(sender.send(stuck.clone())),
            _ => {}
        }
    })));
    parse_until(&mut parser, text, ParseState::has_error);
    let stuck = receiver.try_recv().unwrap_or_default();
    let field = |name: &str| {
        stuck
            .split(", ")
            .find_map(|field| field.strip_prefix(name)?.parse::<usize>().ok())
    };

    let line_start = |row| {
        text.split_inclusive('\n')
            .take(row)
            .map(str::len)
            .sum::<usize>()
    };
    let offset = field("row:")
        .zip(field("col:"))
        .map_or(near, |(row, column)| line_start(row) + column);
    let rest = text[text.floor_char_boundary(offset)..].trim_ascii_start();
    let (offset, found) = match rest.split_ascii_whitespace().next() {
        // It may be invisible, or look like another.
        _ if let Some(odd) = rest.chars().next().filter(|c| !c.is_ascii_graphic()) => (
            text.len() - rest.len(),
            format!("the character U+{:04X}", u32::from(odd)),
        ),
        Some(word) => (
            text.len() - rest.len(),
            format!("`{}`", &word[..word.floor_char_boundary(24)]),
        ),
        None => (text.trim_end().len(), "the end of the input".to_owned()),
    };
    let expected = field("state:")
        .map(|state| expected(language, state as u16))
        .unwrap_or_default();
    let message = match expected.as_slice() {
        [only] => format!("expected {only}, found {found}"),
        [some @ .., last] if some.len() < 5 => {
            format!("expected {} or {last}, found {found}", some.join(", "))
        }
        _ if rest.is_empty() => "the input ends too early".to_owned(),
        _ => format!("{found} does not belong here"),
    };
    ParseError { offset, message }
}

/// The tokens that a parse state accepts, in words.
fn expected(language: &Language, state: u16) -> Vec<String> {
    let is_comment = |name: &str| name.ends_with("comment") || name == "#|";
    let symbols = language.lookahead_iterator(state).into_iter().flatten();
    let mut names: Vec<String> = symbols
        .filter(|&symbol| language.node_kind_is_visible(symbol))
        .filter_map(|symbol| {
            let name = language
                .node_kind_for_id(symbol)
                .filter(|name| !is_comment(name))?;
            Some(if language.node_kind_is_named(symbol) {
                name.replace('_', " ")
            } else {
                format!("`{name}`")
            })
        })
        .collect();
    names.sort();
    names.dedup();
    names
}
