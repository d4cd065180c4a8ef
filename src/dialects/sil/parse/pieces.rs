//! A tree is many times as large as its text, so a long module is parsed in pieces, a little ahead of its reader.

use super::{language, start};
use crate::dialects::parsing::parse_tree;
use crate::ir::ParseError;
use std::ops::Range;
use std::sync::mpsc;
use std::thread;
use tree_sitter::Tree;

/// About how many bytes a piece has.
const PIECE: usize = 32 << 10;
/// Parsing takes less than twice as long as reading the trees, so more threads would only wait.
const PARSERS: usize = 2;
/// How many trees of each parser may wait for the reader.
const AHEAD: usize = 2;

/// Gives `read` the offset and the tree of each piece, up to the first mistake.
pub(super) fn for_each(
    source: &str,
    mut read: impl FnMut(usize, &Tree) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let (pieces, mut done) = (&leading_pieces(source), 0);
    thread::scope(|scope| {
        let start = |first| {
            let (sender, receiver) = mpsc::sync_channel(AHEAD);
            let own = pieces.iter().skip(first).step_by(PARSERS);
            let mut trees =
                own.map_while(|piece| parse_tree(&language(), &source[piece.clone()]).ok());
            scope.spawn(move || trees.try_for_each(|tree| sender.send(tree)));
            receiver
        };
        let parsers: Vec<_> = (0..PARSERS.min(pieces.len())).map(start).collect();
        // A cut inside a comment makes a piece fail. So does a mistake, which only the whole text shows rightly.
        let trees = parsers
            .iter()
            .cycle()
            .map_while(|parser| parser.recv().ok());
        for (piece, tree) in pieces.iter().zip(trees) {
            read(piece.start, &tree)?;
            done = piece.end;
        }
        Ok(())
    })?;
    let rest = parse_tree(&language(), &source[done..]).map_err(|error| {
        let offset = done + error.offset;
        reword(source, ParseError { offset, ..error })
    })?;
    read(done, &rest)
}

/// All pieces but the last. Each ends above a function.
fn leading_pieces(source: &str) -> Vec<Range<usize>> {
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let Some(far) = source.as_bytes().get(start + PIECE..)
        && let Some(cut) = memchr::memmem::find(far, b"\nsil ")
    {
        let end = start + PIECE + cut + 1;
        pieces.push(start..end);
        start = end;
    }
    pieces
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
