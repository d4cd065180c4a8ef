//! The flat tree of nodes that every dialect shares.

mod edit;

pub(super) use edit::Edit;

use super::symbols::{Sym, Symbols};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{iter::successors, num::NonZeroU32};

/// A node's identity. It survives moves, and is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(NonZeroU32);

/// A sparse side table.
pub type NodeMap<T> = FxHashMap<NodeId, T>;
/// A sparse set of nodes.
pub type NodeSet = FxHashSet<NodeId>;

impl NodeId {
    /// A number below [`Store::id_bound`], for dense side tables. Later nodes have larger ones.
    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize
    }
}

/// Where a node came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// It was read at this byte offset of the input.
    Input(u32),
    /// A pass copied it from another node.
    Cloned(NodeId),
    /// A pass made it.
    Made,
}

/// A position in the tree.
#[derive(Clone, Copy, Debug)]
pub enum InsertPoint {
    /// Just before this sibling.
    Before(NodeId),
    /// Just after this sibling.
    After(NodeId),
    /// As the first child of this parent.
    First(NodeId),
    /// As the last child of this parent.
    Last(NodeId),
}

type Link = Option<NodeId>;

/// How a node is erased: for good, or until a later step puts it back.
const REMOVED: u8 = 1;
const HIDDEN: u8 = 2;

#[derive(Clone, Copy, Default)]
struct Node {
    kind: u16,
    /// Zero, [`REMOVED`] or [`HIDDEN`].
    erased: u8,
    cloned: bool,
    /// Text, extra and note.
    texts: [Sym; 3],
    parent: Link,
    prev: Link,
    next: Link,
    first: Link,
    last: Link,
    target: Link,
    prev_use: Link,
    next_use: Link,
    first_use: Link,
    /// The original of a clone, else one more than the input offset, else zero.
    origin: u32,
}

/// One of a node's three strings.
#[derive(Clone, Copy)]
pub(super) enum Cell {
    Text,
    Extra,
    Note,
}

/// A program. A node has a kind, three strings, ordered children, and may refer to one other node.
#[derive(Clone)]
pub struct Store {
    nodes: Vec<Node>,
    symbols: Symbols,
    /// Nodes from this index on belong to steps that are undone.
    born: usize,
}

impl Store {
    pub(super) fn new(root_kind: u16) -> Store {
        let mut store = Store {
            nodes: vec![Node::default()],
            symbols: Symbols::default(),
            born: 1,
        };
        store.push(root_kind, Sym::EMPTY, Provenance::Input(0));
        store
    }

    /// The node that holds the whole program.
    #[inline]
    pub fn root(&self) -> NodeId {
        NodeId(NonZeroU32::MIN)
    }

    /// The length that a table indexed by [`NodeId::index`] needs.
    #[inline]
    pub fn id_bound(&self) -> usize {
        self.born
    }

    /// Whether the node has been made, and not removed.
    #[inline]
    pub fn is_live(&self, node: NodeId) -> bool {
        node.index() < self.born && self.node(node).erased == 0
    }

    /// Whether a node that is not live is only out of sight, while a log shows one loop.
    pub(crate) fn is_hidden(&self, node: NodeId) -> bool {
        self.node(node).erased == HIDDEN
    }

    /// The number of the dialect's kind. See [`kinds!`](crate::kinds).
    #[inline]
    pub fn kind(&self, node: NodeId) -> u16 {
        self.node(node).kind
    }

    /// The main spelling. For a binder or a block it is only a name; elsewhere it is part of the meaning.
    #[inline]
    pub fn text(&self, node: NodeId) -> Sym {
        self.node(node).texts[Cell::Text as usize]
    }

    /// A second string that is part of the meaning, such as a type or flags.
    #[inline]
    pub fn extra(&self, node: NodeId) -> Sym {
        self.node(node).texts[Cell::Extra as usize]
    }

    /// A string that comparisons ignore, such as a source location.
    #[inline]
    pub fn note(&self, node: NodeId) -> Sym {
        self.node(node).texts[Cell::Note as usize]
    }

    /// The text of the node's target, or its own if it refers to nothing.
    #[inline]
    pub fn name(&self, node: NodeId) -> Sym {
        self.text(self.target(node).unwrap_or(node))
    }

    /// The string behind a symbol.
    #[inline]
    pub fn str(&self, sym: Sym) -> &str {
        self.symbols.get(sym)
    }

    /// Every string that has been interned, by [`Sym::index`].
    pub(crate) fn strings(&self) -> impl Iterator<Item = &str> {
        self.symbols.iter()
    }

    /// The symbol of a string, if it has been interned.
    pub fn find(&self, text: &str) -> Option<Sym> {
        self.symbols.find(text)
    }

    /// Where the node came from.
    pub fn origin(&self, node: NodeId) -> Provenance {
        let node = self.node(node);
        match NonZeroU32::new(node.origin) {
            Some(original) if node.cloned => Provenance::Cloned(NodeId(original)),
            Some(offset) => Provenance::Input(offset.get() - 1),
            None => Provenance::Made,
        }
    }

    /// Each copy that a pass makes at any step, after its original.
    pub fn copies(&self) -> impl Iterator<Item = (NodeId, NodeId)> + '_ {
        let copies = self.nodes.iter().zip(0..).filter(|(node, _)| node.cloned);
        let id = |index: u32| NonZeroU32::new(index).map(NodeId);
        copies.filter_map(move |(node, index)| id(node.origin).zip(id(index)))
    }

    /// The node that holds this one.
    #[inline]
    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.node(node).parent
    }

    /// The sibling before.
    #[inline]
    pub fn prev(&self, node: NodeId) -> Option<NodeId> {
        self.node(node).prev
    }

    /// The sibling after.
    #[inline]
    pub fn next(&self, node: NodeId) -> Option<NodeId> {
        self.node(node).next
    }

    /// The first child.
    #[inline]
    pub fn first(&self, node: NodeId) -> Option<NodeId> {
        self.node(node).first
    }

    /// The last child.
    #[inline]
    pub fn last(&self, node: NodeId) -> Option<NodeId> {
        self.node(node).last
    }

    /// The binder or block that the node refers to.
    #[inline]
    pub fn target(&self, node: NodeId) -> Option<NodeId> {
        self.node(node).target
    }

    /// The children, in order.
    #[inline]
    pub fn children(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        successors(self.first(node), |&child| self.next(child))
    }

    /// The node itself, then its parent, and so on to the root.
    #[inline]
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        successors(Some(node), |&node| self.parent(node))
    }

    /// The node and all below it, in text order.
    #[inline]
    pub fn subtree(&self, top: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        successors(Some(top), move |&node| self.following(node, top))
    }

    /// The next node under `top` in text order.
    #[inline]
    pub fn following(&self, node: NodeId, top: NodeId) -> Option<NodeId> {
        self.first(node).or_else(|| self.skipping(node, top))
    }

    /// The next node under `top` in text order that is not below `node`.
    #[inline]
    pub fn skipping(&self, node: NodeId, top: NodeId) -> Option<NodeId> {
        self.ancestors(node)
            .take_while(|&node| node != top)
            .find_map(|node| self.next(node))
    }

    /// The nodes that refer to this one, newest first.
    #[inline]
    pub fn uses(&self, node: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
        successors(self.node(node).first_use, |&user| self.node(user).next_use)
    }

    #[inline]
    fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node.index()]
    }

    #[inline]
    fn node_mut(&mut self, node: NodeId) -> &mut Node {
        &mut self.nodes[node.index()]
    }
}

/// Changing a store is private to this module: others go through the builder, the rewriter or the journal.
impl Store {
    pub(super) fn reserve_for_text(&mut self, bytes: usize) {
        // About what a compiler's IR comes to.
        self.nodes.reserve(bytes / 12);
        self.symbols.reserve(bytes / 32, bytes);
    }

    pub(super) fn intern(&mut self, text: &str) -> Sym {
        self.symbols.intern(text)
    }

    #[inline]
    pub(super) fn push(&mut self, kind: u16, text: Sym, origin: Provenance) -> NodeId {
        let id = NonZeroU32::new(self.nodes.len() as u32).expect("index 0 is reserved");
        let (cloned, origin) = match origin {
            Provenance::Input(offset) => (false, offset + 1),
            Provenance::Cloned(original) => (true, original.0.get()),
            Provenance::Made => (false, 0),
        };
        self.nodes.push(Node {
            kind,
            cloned,
            origin,
            texts: [text, Sym::EMPTY, Sym::EMPTY],
            ..Node::default()
        });
        self.born = self.nodes.len();
        NodeId(id)
    }

    /// A childless twin that refers to nothing yet.
    #[inline]
    pub(super) fn push_twin(&mut self, original: NodeId) -> NodeId {
        let Node { kind, texts, .. } = *self.node(original);
        let twin = self.push(kind, Sym::EMPTY, Provenance::Cloned(original));
        self.node_mut(twin).texts = texts;
        twin
    }

    pub(super) fn set_born(&mut self, bound: usize) {
        self.born = bound;
    }

    /// Forgets the nodes of undone steps.
    pub(super) fn truncate(&mut self) {
        self.nodes.truncate(self.born);
    }
}
