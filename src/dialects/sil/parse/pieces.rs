//! A tree is many times as large as its text, so a long module is parsed in pieces, a little ahead of its reader.

use super::{language, start};
use crate::dialects::parsing::parse_tree;
use crate::ir::ParseError;
use std::sync::mpsc;
use std::{iter, thread};
use tree_sitter::Tree;

/// About how many bytes a piece has.
const PIECE: usize = 32 << 10;
/// How many trees may wait for the reader.
const AHEAD: usize = 2;

/// Gives `read` the offset and the tree of each piece, up to the first mistake.
pub(super) fn for_each(
    source: &str,
    mut read: impl FnMut(usize, &Tree) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let take =
        |piece: Result<(usize, Tree), ParseError>| piece.and_then(|(base, tree)| read(base, &tree));
    if source.len() <= PIECE {
        return pieces(source).try_for_each(take);
    }
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::sync_channel(AHEAD);
        scope.spawn(move || pieces(source).all(|piece| sender.send(piece).is_ok()));
        receiver.into_iter().try_for_each(take)
    })
}

fn pieces(source: &str) -> impl Iterator<Item = Result<(usize, Tree), ParseError>> {
    let (language, mut next) = (language(), 0);
    iter::from_fn(move || {
        let (base, rest) = (next, Some(&source[next..]).filter(|rest| !rest.is_empty())?);
        let cut = rest
            .as_bytes()
            .get(PIECE..)
            .and_then(|far| memchr::memmem::find(far, b"\nsil "));
        // A cut inside a comment makes a piece fail. So does a mistake, which only the whole text shows rightly.
        if let Some(piece) = cut.map(|cut| &rest[..=PIECE + cut])
            && let Ok(tree) = parse_tree(&language, piece)
        {
            next += piece.len();
            return Some(Ok((base, tree)));
        }
        next = source.len();
        let located = |error: ParseError| {
            reword(
                source,
                ParseError {
                    offset: base + error.offset,
                    ..error
                },
            )
        };
        Some(
            parse_tree(&language, rest)
                .map(|tree| (base, tree))
                .map_err(located),
        )
    })
}

/// The rest of a declaration is one token, so a parse can only fail right after its keyword.
fn reword(source: &str, error: ParseError) -> ParseError {
    let keyword = source[..error.offset]
        .rsplit('\n')
        .next()
        .unwrap_or_default()
        .trim();
    if !start::opens_declaration(keyword) {
        return error;
    }
    ParseError {
        message: "the brackets of this declaration do not match".into(),
        ..error
    }
}
