//! Spreads the marks that were stated for a few nodes over the nodes below them, on one side of a step.

use super::table::Recent;
use super::{Mark, Marks, Side, precedes};
use crate::ir::{ChangeKind, NodeId, NodeMap, Provenance, Shape, Store};
use crate::timeline::Span;
use smallvec::SmallVec;

/// How many ancestors decide a node's indentation and marks. Beyond that, depth costs nothing more.
pub(super) const ANCESTORS: usize = 192;

/// What a node inherits from above.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The mark that covers it, and the node for which that was stated.
    cover: Option<(Mark, NodeId)>,
    /// The folded node that hides it.
    fold: Option<NodeId>,
}

pub(super) struct Marker<'a> {
    span: Span<'a>,
    side: Side,
    ir: &'a Store,
    other: &'a Store,
    marks: &'a Marks,
    folds_moves: bool,
    contexts: Recent<NodeId, Context>,
    /// The node that was last asked for, and its mark. A walk asks for most nodes several times in a row.
    latest: Option<(NodeId, Option<(Mark, NodeId)>)>,
    rose: NodeMap<bool>,
}

impl<'a> Marker<'a> {
    pub fn new(span: Span<'a>, side: Side, marks: &'a Marks, side_by_side: bool) -> Marker<'a> {
        let (ir, other) = (side.of(&span), side.other().of(&span));
        let folds_moves = side == Side::Before && !side_by_side;
        Marker {
            span,
            side,
            ir,
            other,
            marks,
            folds_moves,
            contexts: Recent::new(),
            latest: None,
            rose: NodeMap::default(),
        }
    }

    /// Moved code is read where it landed. At the place that it left, one line stands for it.
    #[inline]
    pub fn is_folded(&self, node: NodeId) -> bool {
        self.folds_moves
            && self
                .stated(node)
                .is_some_and(|mark| mark.kind == ChangeKind::Moved)
    }

    /// The node itself, or the folded one that hides it.
    pub fn in_sight(&mut self, node: NodeId) -> NodeId {
        self.context(node).fold.unwrap_or(node)
    }

    /// Whether a node stands where it stood: it is not new, gone, moved or hidden.
    pub fn is_still(&mut self, node: NodeId) -> bool {
        let Context { cover, fold } = self.context(node);
        // A pass wraps the end of a sequence by giving the wrapper the sequence itself, which then starts elsewhere.
        let is_rehung = || {
            self.has_new_parent(node) && self.span.dialect.shape(self.ir, node) == Shape::Sequence
        };
        self.ir.is_live(node)
            && fold.is_none()
            && !is_rehung()
            && cover.is_none_or(|(mark, _)| mark.kind == ChangeKind::Replaced)
    }

    /// Whether a statement is sure to have no mark, given its node and then those in it.
    pub fn is_untouched(&mut self, mut nodes: impl Iterator<Item = NodeId>) -> bool {
        let is_covered = nodes.next().is_some_and(|top| self.mark(top).is_some());
        !is_covered && nodes.all(|node| !self.marks.mentions(node) && self.renamed(node).is_none())
    }

    /// The mark on a node's own tokens, and the node that it was stated for.
    pub fn mark(&mut self, node: NodeId) -> Option<(Mark, NodeId)> {
        if let Some((_, mark)) = self.latest.filter(|&(latest, _)| latest == node) {
            return mark;
        }
        let own = |mark| (mark, node);
        let mark = self
            .stated(node)
            .map(own)
            .or_else(|| self.context(node).cover);
        let mark = mark.or_else(|| self.renamed(node).or_else(|| self.noted(node)).map(own));
        self.latest = Some((node, mark));
        mark
    }

    /// Whether moved code now starts before what used to follow it.
    pub fn rose(&mut self, node: NodeId) -> bool {
        let Span { before, after, .. } = self.span;
        *self.rose.entry(node).or_insert_with(|| {
            let old = match after.origin(node) {
                _ if before.is_live(node) => Some(node),
                Provenance::Cloned(original) => Some(original),
                _ => self.marks.twin(node),
            };
            let following = |&node: &NodeId| {
                before
                    .ancestors(node)
                    .take(ANCESTORS)
                    .find_map(|node| before.next(node))
            };
            let followers = std::iter::successors(old, following).skip(1);
            let is_still = |&follower: &NodeId| {
                self.marks
                    .stated(&self.span, Side::After, follower)
                    .is_none()
            };
            let follower = followers
                .take(ANCESTORS)
                .filter(|&follower| after.is_live(follower))
                .find(is_still);
            follower.is_none_or(|follower| !after.is_live(node) || precedes(after, node, follower))
        })
    }

    #[inline]
    fn stated(&self, node: NodeId) -> Option<Mark> {
        self.marks.stated(&self.span, self.side, node)
    }

    /// A use shares the mark of a definition that got another name.
    #[inline]
    fn renamed(&self, node: NodeId) -> Option<Mark> {
        let target = self.ir.target(node)?;
        let mark = self.stated(target)?;
        (mark.kind == ChangeKind::Replaced && self.ir.text(target) != self.other.text(target))
            .then_some(mark)
    }

    /// Pointing at a statement also points at the names that it defines.
    fn noted(&self, node: NodeId) -> Option<Mark> {
        if self.side == Side::Before {
            return None;
        }
        let is_binder = || self.span.dialect.shape(self.ir, node) == Shape::Binder;
        let of_parent = || {
            let role = self.marks.noted(self.ir.parent(node)?)?;
            is_binder().then_some(role)
        };
        self.marks.noted(node).or_else(of_parent).map(Mark::noted)
    }

    fn has_new_parent(&self, node: NodeId) -> bool {
        self.other.is_live(node) && self.other.parent(node) != self.ir.parent(node)
    }

    #[inline]
    fn context(&mut self, node: NodeId) -> Context {
        let known = |node: NodeId| self.contexts.get(node, node.index());
        match self.ir.parent(node).and_then(known) {
            Some(above) => self.below(above, node),
            None => self.context_from_far(node),
        }
    }

    /// Works out a node's context, and keeps those of its ancestors.
    fn context_from_far(&mut self, node: NodeId) -> Context {
        let mut path = SmallVec::<[NodeId; 16]>::new();
        let mut context = Context::default();
        for ancestor in self.ir.ancestors(node).take(ANCESTORS).skip(1) {
            if let Some(known) = self.contexts.get(ancestor, ancestor.index()) {
                context = known;
                break;
            }
            path.push(ancestor);
        }
        for &ancestor in path.iter().rev() {
            context = self.below(context, ancestor);
            self.contexts.set(ancestor, ancestor.index(), context);
        }
        self.below(context, node)
    }

    /// A node's context, given its parent's.
    #[inline]
    fn below(&self, above: Context, node: NodeId) -> Context {
        let stated = self.stated(node);
        let is_edit_in_place =
            |mark: &Mark| mark.kind == ChangeKind::Replaced && self.other.is_live(node);
        let own = stated
            .filter(|mark| !is_edit_in_place(mark))
            .map(|mark| (mark, node));
        let inherited = match above.cover {
            Some(_) if self.has_new_parent(node) => None,
            cover => cover,
        };
        let is_folded = stated.is_some() && self.is_folded(node);
        Context {
            cover: own.or(inherited),
            fold: above.fold.or(is_folded.then_some(node)),
        }
    }
}
