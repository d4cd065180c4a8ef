//! Finding code: by its text, by one of its dialect's named searches, or by a tree-sitter query.

use super::squeezed::Squeezed;
use crate::dialects::parsing::parse_tree;
use crate::ir::{Dialect, NodeId, Search, Store, print_with_owners, tokens};
use crate::text::limits;
use crate::text::words::unknown;
use anyhow::{Context, Result, anyhow, ensure};
use memchr::memmem;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use tree_sitter::{Language, Query, QueryCursor, StreamingIterator, Tree};

/// Something to look for.
pub enum Pattern {
    /// Text, whatever its line breaks, and whatever its blanks as long as they part the same words.
    Text(String),
    /// One of the dialect's named searches.
    Named(&'static Search),
    /// A query of the user's own.
    Query(Language, Query),
}

/// The nodes that hold a pattern's matches, in text order.
#[derive(Default)]
pub struct Hits {
    /// The smallest node around each match.
    pub nodes: Vec<NodeId>,
    /// How many of them start before the node that the search was from.
    pub earlier: usize,
}

/// Printed text, and whose it is from each offset on.
struct Printed {
    text: String,
    owners: Vec<(usize, NodeId)>,
}

impl Printed {
    fn node_around(&self, ir: &Store, range: Range<usize>) -> NodeId {
        let owner = |offset| {
            self.owners[self
                .owners
                .partition_point(|&(start, _)| start <= offset)
                .saturating_sub(1)]
            .1
        };
        let first = owner(range.start);
        let last = owner(range.end.saturating_sub(1).max(range.start));
        let above_last: Vec<NodeId> = ir.ancestors(last).take(32).collect();
        ir.ancestors(first)
            .take(32)
            .find(|node| above_last.contains(node))
            .unwrap_or(first)
    }

    fn add(
        &self,
        hits: &mut Hits,
        ir: &Store,
        matches: impl Iterator<Item = Range<usize>>,
        from: Option<NodeId>,
    ) {
        let opens = |node| ir.subtree(node).take(4).collect::<Vec<NodeId>>();
        let from = from
            .map(opens)
            .and_then(|from| self.owners.iter().find(|(_, owner)| from.contains(owner)));
        hits.earlier = if from.is_some() {
            hits.nodes.len()
        } else {
            hits.earlier
        };
        for range in matches {
            let is_earlier = from.is_some_and(|&(from, _)| range.start < from);
            let node = self.node_around(ir, range);
            if hits.nodes.last() != Some(&node) {
                hits.nodes.push(node);
                hits.earlier += usize::from(is_earlier);
            }
        }
    }
}

impl Pattern {
    /// A search for text.
    pub fn text(text: &str) -> Result<Pattern> {
        let mut squeezed = Squeezed::default();
        squeezed.push(text);
        let text = squeezed.text;
        ensure!(!text.is_empty(), "there is no text to look for");
        Ok(Pattern::Text(text))
    }

    /// One of the dialect's named searches, or the query in a file whose name ends in `.scm`.
    pub fn structural(dialect: &dyn Dialect, name: &str) -> Result<Pattern> {
        let searches = dialect.searches();
        if let Some(search) = searches.iter().find(|search| search.name == name) {
            return Ok(Pattern::Named(search));
        }
        ensure!(
            name.ends_with(".scm") || searches.is_empty(),
            unknown("search", name, searches.iter().map(|search| search.name))
        );
        let language = dialect.grammar().with_context(|| {
            format!(
                "irstep has no grammar of {}, so only text can be searched",
                dialect.name()
            )
        })?;
        let source =
            std::fs::read_to_string(name).with_context(|| format!("cannot read {name}"))?;
        let query = Query::new(&language, &source).map_err(|error| {
            let (line, column, code) = (error.row + 1, error.column + 1, error.message.trim());
            anyhow!(
                "{name}:{line}:{column}: the query has a mistake ({:?}) at {code}",
                error.kind
            )
        })?;
        ensure!(
            !query.capture_names().is_empty(),
            "{name} captures nothing: put @match after what it is to find"
        );
        Ok(Pattern::Query(language, query))
    }

    /// The matches under `top`. Text is looked for as it is shown with `details` or without, and `from` says where the
    /// reader stands.
    pub fn find(
        &self,
        dialect: &dyn Dialect,
        ir: &Store,
        top: NodeId,
        details: bool,
        from: Option<NodeId>,
        cancelled: &AtomicBool,
    ) -> Result<Hits> {
        let mut hits = Hits::default();
        let (language, query) = match self {
            Pattern::Query(language, query) => (language, query),
            Pattern::Text(_) => {
                self.find_text(dialect, ir, (top, usize::MAX), details, from, &mut hits);
                return Ok(hits);
            }
            Pattern::Named(search) => {
                for node in ir.subtree(top) {
                    if Some(node) == from {
                        hits.earlier = hits.nodes.len();
                    }
                    if (search.is_hit)(ir, node) {
                        hits.nodes.push(node);
                    }
                }
                return Ok(hits);
            }
        };
        let capture = query.capture_index_for_name("match").unwrap_or(0);
        let items: Vec<NodeId> = if top == ir.root() {
            ir.children(top).collect()
        } else {
            vec![item_of(ir, top)]
        };
        for item in items {
            ensure!(
                !cancelled.load(Ordering::Relaxed),
                "the search was cancelled"
            );
            let mut owners = Vec::new();
            let text = print_with_owners(dialect, ir, item, |offset, event| {
                owners.push((offset, event.owner(ir)))
            });
            if owners.is_empty() {
                continue;
            }
            // Code in the middle of a rewrite may not read back, and then holds no match.
            let Ok(tree) = parse_tree(language, &text) else {
                continue;
            };
            ensure!(
                !is_deeper(&tree, limits::QUERY_DEPTH),
                "the code nests deeper than {}, the limit for queries",
                limits::QUERY_DEPTH
            );
            let (mut cursor, mut ranges) = (QueryCursor::new(), Vec::new());
            let mut matches = cursor.matches(query, tree.root_node(), text.as_bytes());
            while let Some(found) = matches.next() {
                ranges.extend(
                    found
                        .nodes_for_capture_index(capture)
                        .map(|node| node.byte_range()),
                );
            }
            ranges.sort_by_key(|range| (range.start, range.end));
            Printed { text, owners }.add(&mut hits, ir, ranges.into_iter(), from);
        }
        Ok(hits)
    }

    /// Adds the matches of text in the first so many tokens of a node.
    pub(super) fn find_text(
        &self,
        dialect: &dyn Dialect,
        ir: &Store,
        (top, most): (NodeId, usize),
        details: bool,
        from: Option<NodeId>,
        hits: &mut Hits,
    ) {
        let Pattern::Text(needle) = self else { return };
        let (mut code, mut owners) = (Squeezed::default(), Vec::new());
        tokens(dialect, ir, top, details, |owner, token| {
            if !token.trim_start().is_empty() {
                owners.push((code.text.len(), owner));
            }
            code.push(token);
            owners.len() < most
        });
        let printed = Printed {
            text: code.text,
            owners,
        };
        let matches = memmem::find_iter(printed.text.as_bytes(), needle)
            .map(|start| start..start + needle.len());
        printed.add(hits, ir, matches, from);
    }
}

/// The child of the root that holds a node: the smallest piece that a grammar reads on its own.
pub(super) fn item_of(ir: &Store, node: NodeId) -> NodeId {
    ir.ancestors(node)
        .find(|&node| ir.parent(node) == Some(ir.root()))
        .unwrap_or(node)
}

fn is_deeper(tree: &Tree, limit: usize) -> bool {
    let (mut cursor, mut depth) = (tree.walk(), 0);
    while depth <= limit {
        if cursor.node().descendant_count() + depth > limit && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
            depth -= 1;
        }
    }
    true
}
