//! The tree-sitter parse, as flat lists of forms. A large file is parsed in pieces, on several threads.

use crate::dialects::parsing::parse_tree;
use crate::ir::ParseError;
use std::num::NonZero;
use std::sync::mpsc::sync_channel;
use std::thread;
use tree_sitter::Language;
use tree_sitter_language::LanguageFn;

/// The least length of a piece. Small trees stay in the cache.
const PIECE: usize = 64 << 10;
const MAX_THREADS: usize = 4;

pub(super) fn language() -> Language {
    unsafe extern "C" {
        fn tree_sitter_ks() -> *const ();
    }
    // SAFETY: this is the function that tree-sitter generates for the grammar.
    unsafe { LanguageFn::from_raw(tree_sitter_ks) }.into()
}

/// A named node of the grammar, in a list in text order.
pub(super) struct FlatNode<'t> {
    kind: &'t str,
    start: u32,
    end: u32,
    /// How many entries it takes up, with all below it.
    size: u32,
}

/// A node of the grammar, with all below it.
#[derive(Clone, Copy)]
pub(super) struct Form<'t>(&'t [FlatNode<'t>]);

impl<'t> Form<'t> {
    pub fn kind(self) -> &'t str {
        self.0[0].kind
    }

    /// Its bytes in the whole text.
    pub fn range(self) -> std::ops::Range<usize> {
        self.0[0].start as usize..self.0[0].end as usize
    }

    /// Its children, without punctuation and comments.
    pub fn parts(self) -> impl Iterator<Item = Form<'t>> {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || rest.split_off(..rest.first()?.size as usize).map(Form))
    }
}

/// Gives `take` each declaration, in order.
pub(super) fn declarations(
    text: &str,
    mut take: impl FnMut(Form) -> Result<(), ParseError>,
) -> Result<(), ParseError> {
    let language = language();
    let kind = |id| {
        language
            .node_kind_for_id(id)
            .filter(|name| language.node_kind_is_named(id) && !name.ends_with("comment"))
    };
    let kinds: Vec<Option<&str>> = (0..language.node_kind_count() as u16).map(kind).collect();
    let read = |start: usize, end: usize| flatten(&language, &kinds, &text[start..end], start);
    let mut take_all = |entries: Vec<FlatNode>| Form(&entries).parts().try_for_each(&mut take);

    // A piece that parses ends between declarations. From the first one that does not, the rest is parsed whole.
    let next_cut = |&start: &usize| {
        let after = text.as_bytes().get(start + PIECE..)?;
        memchr::memmem::find(after, b"\n(def").map(|offset| start + PIECE + offset)
    };
    let mut cuts: Vec<usize> = std::iter::successors(Some(0), next_cut).collect();
    let mut done = 0;
    if cuts.len() > 1 {
        cuts.push(text.len());
        let threads = thread::available_parallelism()
            .map_or(1, NonZero::get)
            .min(MAX_THREADS);
        thread::scope(|scope| {
            let start_worker = |first| {
                let (sender, receiver) = sync_channel(2);
                let mut pieces = cuts.windows(2).skip(first).step_by(threads);
                scope.spawn(move || {
                    pieces.all(|piece| sender.send(read(piece[0], piece[1])).is_ok())
                });
                receiver
            };
            let workers: Vec<_> = (0..threads).map(start_worker).collect();
            for (&end, worker) in cuts[1..].iter().zip(workers.iter().cycle()) {
                let Ok(Ok(entries)) = worker.recv() else {
                    break;
                };
                take_all(entries)?;
                done = end;
            }
            Ok(())
        })?;
    }
    take_all(read(done, text.len())?)
}

fn flatten<'t>(
    language: &Language,
    kinds: &[Option<&'t str>],
    piece: &str,
    base: usize,
) -> Result<Vec<FlatNode<'t>>, ParseError> {
    let tree = parse_tree(language, piece).map_err(|error| ParseError {
        offset: base + error.offset,
        ..error
    })?;
    let mut cursor = tree.walk();
    let mut entries: Vec<FlatNode> = Vec::new();
    let mut open = Vec::new();
    loop {
        let node = cursor.node();
        if let Some(kind) = kinds[usize::from(node.kind_id())] {
            let (start, end) = (
                (base + node.start_byte()) as u32,
                (base + node.end_byte()) as u32,
            );
            entries.push(FlatNode {
                kind,
                start,
                end,
                size: 1,
            });
            if cursor.goto_first_child() {
                open.push(entries.len() - 1);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(parent) = open.pop() else {
                return Ok(entries);
            };
            entries[parent].size = (entries.len() - parent) as u32;
            cursor.goto_parent();
        }
    }
}
