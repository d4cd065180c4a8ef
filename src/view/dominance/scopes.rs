//! The scope tree of code that is not in blocks: its bindings, and the scopes that hold them.

use super::structure::name;
use super::tags::{Tag, Tags, push_tags};
use super::tree::{NARROW, Tree, WIDE};
use super::{Focus, View, pad};
use crate::ir::{ChangeKind, NodeId, NodeSet, Role, Shape, summary};
use crate::timeline::Span;
use crate::view::{Class, Line};
use std::borrow::Cow;
use std::cell::OnceCell;
use std::iter::successors;

pub const TITLE: &str = "Scope";

/// How many children of an item are searched for the names that it binds.
const BINDERS: usize = 24;
/// How many rows a function that is too large to walk shows on each side of the cursor.
const REACH: usize = 500;
/// Code that lies deeper than this within its binding does not mark that binding.
const DEEP: usize = 200;
/// How many uses of the selected name are marked.
const USES: usize = 2000;
/// A name wider than this does not push the other rows' words to the right.
const COLUMN: usize = 40;

pub struct Scopes {
    function: NodeId,
    budget: usize,
    /// By each item's node.
    tags: Tags<NodeId>,
    /// The code that the step is about.
    subject: Option<NodeId>,
    /// None if the function is over the budget.
    whole: OnceCell<Option<Items>>,
}

/// Functions, scopes and bindings, in text order.
#[derive(Clone, Default)]
pub struct Items {
    pub nodes: Vec<NodeId>,
    /// The row of each one's parent.
    pub parents: Vec<Option<usize>>,
    /// The row before which some items are left out.
    gap: Option<usize>,
}

impl Items {
    fn push(&mut self, node: NodeId, parent: Option<usize>) -> usize {
        self.nodes.push(node);
        self.parents.push(parent);
        self.nodes.len() - 1
    }
}

impl Scopes {
    pub fn new(span: Span, function: NodeId, budget: usize) -> Scopes {
        let mut tags = Tags::default();
        let live = || {
            span.changes
                .iter()
                .filter(|change| span.after.is_live(change.node))
                .take(budget / 20)
        };
        // That a binding has become visible says more than that it has moved.
        let (visible, others) = (
            live().filter(|c| c.role == Role::Visible),
            live().filter(|c| c.role != Role::Visible),
        );
        let now_visible = Tag::role(Role::Visible);
        for change in visible.chain(others) {
            let Some(item) = item_of(span, change.node) else {
                continue;
            };
            let is_whole =
                item == change.node || span.dialect.shape(span.after, change.node) == Shape::Binder;
            let tag = match change.kind {
                _ if change.role == Role::Visible => now_visible.clone(),
                _ if tags.of(item).contains(&now_visible) => continue,
                ChangeKind::Noted if change.role == Role::Plain => continue,
                ChangeKind::Noted => Tag::role(change.role),
                ChangeKind::Inserted if is_whole => Tag::marked("new", change.kind, change.role),
                ChangeKind::Moved if is_whole => Tag::marked("moved", change.kind, change.role),
                _ if item == function || !tags.of(item).is_empty() => continue,
                _ => Tag::marked("changed", ChangeKind::Replaced, change.role),
            };
            tags.add(item, tag);
        }
        let subject = live()
            .min_by_key(|change| change.kind == ChangeKind::Noted)
            .map(|change| change.node);
        // Code that is gone leaves the cursor at what stood next to it.
        let neighbour = || {
            let gone = span
                .changes
                .first()
                .map(|change| change.node)
                .filter(|&node| span.before.is_live(node))?;
            let near = [
                span.before.next(gone),
                span.before.prev(gone),
                span.before.parent(gone),
            ];
            near.into_iter()
                .flatten()
                .find(|&node| span.after.is_live(node))
        };
        Scopes {
            function,
            budget,
            tags,
            subject: subject.or_else(neighbour),
            whole: OnceCell::new(),
        }
    }

    /// Every item, unless the function is over the budget. The code of a nested function is that function's own.
    pub fn whole(&self, span: Span) -> Option<&Items> {
        self.whole.get_or_init(|| self.walk(span)).as_ref()
    }

    fn walk(&self, span: Span) -> Option<Items> {
        let ir = span.after;
        let mut items = Items::default();
        let top = items.push(self.function, None);
        let mut stack = Vec::from_iter(ir.first(self.function).map(|node| (node, top)));
        for _ in 0..self.budget {
            let Some((node, mut parent)) = stack.pop() else {
                return Some(self.without_empty_scopes(span, items));
            };
            stack.extend(ir.next(node).map(|next| (next, parent)));
            let shape = span.dialect.shape(ir, node);
            if is_item(shape) {
                parent = items.push(node, Some(parent));
            }
            if shape != Shape::Function {
                stack.extend(ir.first(node).map(|first| (first, parent)));
            }
        }
        None
    }

    /// An arm that binds nothing is only noise, unless the step touched it.
    fn without_empty_scopes(&self, span: Span, all: Items) -> Items {
        let mut is_kept = vec![false; all.nodes.len()];
        for (row, &node) in all.nodes.iter().enumerate().rev() {
            let is_scope = matches!(span.dialect.shape(span.after, node), Shape::Scope(_));
            is_kept[row] |=
                !is_scope || binders(span, node).next().is_some() || !self.tags.of(node).is_empty();
            if let Some(parent) = all.parents[row] {
                is_kept[parent] |= is_kept[row];
            }
        }
        let (mut items, mut rows) = (Items::default(), vec![0; all.nodes.len()]);
        for row in (0..all.nodes.len()).filter(|&row| is_kept[row]) {
            rows[row] = items.push(all.nodes[row], all.parents[row].map(|parent| rows[parent]));
        }
        items
    }

    fn is_inside(&self, span: Span, node: NodeId) -> bool {
        span.after.is_live(node) && span.after.ancestors(node).any(|node| node == self.function)
    }

    /// The items around a node and the bindings before them, from the node outwards, each with whether it is open.
    fn dominating<'a>(
        &self,
        span: Span<'a>,
        cursor: NodeId,
    ) -> impl Iterator<Item = (NodeId, bool)> + use<'a> {
        let (ir, function) = (span.after, self.function);
        ir.ancestors(cursor)
            .take_while(move |&node| node != function)
            .flat_map(move |node| {
                let before = successors(ir.prev(node), move |&node| ir.prev(node));
                let bindings = before
                    .take_while(move |&node| span.dialect.shape(ir, node) == Shape::Statement);
                let open = is_item(span.dialect.shape(ir, node)).then_some((node, true));
                open.into_iter()
                    .chain(bindings.map(|binding| (binding, false)))
            })
    }

    /// What dominates the cursor, and then the bindings that follow it in a straight line: `reach` of each at most.
    fn spine(&self, span: Span, cursor: NodeId, reach: usize) -> Items {
        let (ir, shape) = (span.after, |node| span.dialect.shape(span.after, node));
        let before: Vec<_> = self.dominating(span, cursor).take(reach + 1).collect();
        let mut items = Items {
            gap: (before.len() > reach).then_some(1),
            ..Items::default()
        };
        let mut open = items.push(self.function, None);
        for &(node, is_open) in before.iter().rev() {
            let row = items.push(node, Some(open));
            open = if is_open { row } else { open };
        }

        let code = |node| {
            ir.children(node)
                .find(|&child| matches!(shape(child), Shape::Sequence | Shape::Scope(_)))
        };
        let inside = |node| {
            ir.first(node)
                .filter(|&first| shape(first) == Shape::Statement)
                .or_else(|| code(node))
        };
        let innermost = items.nodes[open];
        let mut next = if cursor == innermost && shape(cursor) != Shape::Statement
            || shape(cursor) == Shape::Sequence
        {
            inside(cursor)
        } else if shape(innermost) == Shape::Statement {
            open = items.parents[open].unwrap_or(0);
            ir.next(innermost)
        } else {
            None
        };
        for _ in 0..reach {
            let Some(node) = next else { break };
            next = match shape(node) {
                Shape::Statement => {
                    items.push(node, Some(open));
                    ir.next(node)
                }
                Shape::Scope(_) => {
                    open = items.push(node, Some(open));
                    inside(node)
                }
                Shape::Sequence => inside(node),
                _ => None,
            };
        }
        items
    }

    pub fn side<'a>(&'a self, span: Span<'a>, focus: Focus, height: usize) -> View<'a> {
        let cursor = self.cursor(span, focus);
        let items = Some(self.spine(span, cursor, height))
            .filter(|items| items.nodes != [span.after.root()]);
        self.draw(
            span,
            focus,
            cursor,
            Cow::Owned(items.unwrap_or_default()),
            NARROW,
        )
    }

    pub fn view<'a>(&'a self, span: Span<'a>, focus: Focus) -> View<'a> {
        let cursor = self.cursor(span, focus);
        if let Some(items) = self.whole(span) {
            return self.draw(span, focus, cursor, Cow::Borrowed(items), WIDE);
        }
        let note = Line::of(
            Class::Faint,
            "The function is large, so only the bindings around the cursor are shown.",
        );
        self.draw(
            span,
            focus,
            cursor,
            Cow::Owned(self.spine(span, cursor, REACH)),
            WIDE,
        )
        .with_notes(vec![note])
    }

    fn cursor(&self, span: Span, focus: Focus) -> NodeId {
        let mut candidates = focus.selected.into_iter().chain(self.subject);
        candidates
            .find(|&node| self.is_inside(span, node))
            .unwrap_or(self.function)
    }

    fn draw<'a>(
        &'a self,
        span: Span<'a>,
        focus: Focus,
        cursor: NodeId,
        items: Cow<'a, Items>,
        levels: usize,
    ) -> View<'a> {
        let ir = span.after;
        let selection = selection_tags(span, focus.selected.filter(|&node| ir.is_live(node)));
        // With a selection, what is not in scope there is faint.
        let in_scope: Option<NodeSet> = (focus.selected == Some(cursor)).then(|| {
            self.dominating(span, cursor)
                .take(items.nodes.len())
                .map(|item| item.0)
                .chain([self.function])
                .collect()
        });
        let width = |row: usize| {
            binders(span, items.nodes[row])
                .next()
                .map_or(0, |binder| name(ir, binder).len())
        };
        let tree = Tree::new(&items.parents, levels, width);
        let column = tree.column(COLUMN);
        let mut around = ir
            .ancestors(cursor)
            .take(DEEP)
            .filter(|&node| is_item(span.dialect.shape(ir, node)))
            .take(8);
        let row = around
            .find_map(|item| items.nodes.iter().position(|&node| node == item))
            .unwrap_or(0);
        View::new(TITLE, items.nodes.len(), row, move |row| {
            let (mut line, node) = (tree.prefix(row, focus), items.nodes[row]);
            if items.gap == Some(row) {
                return line.and(Class::Faint, focus.glyph("⋮", ":"));
            }
            let tags = self.tags.of(node).iter().chain(selection.of(node));
            let start = line.pieces.len();
            push_label(&mut line, span, node);
            for piece in &mut line.pieces[start..] {
                piece.mark = tags.clone().next().and_then(|tag| tag.mark);
                if in_scope
                    .as_ref()
                    .is_some_and(|in_scope| !in_scope.contains(&node))
                {
                    piece.class = Class::Faint;
                }
            }
            let is_leaf_binding = span.dialect.shape(ir, node) == Shape::Statement
                && items.parents.get(row + 1) != Some(&Some(row));
            if levels == WIDE
                && is_leaf_binding
                && let Some(value) = ir.last(node)
            {
                pad(&mut line, column);
                line.push(Class::Faint, &summary(span.dialect, ir, value, 40));
            }
            push_tags(&mut line, column, tags);
            line
        })
    }
}

fn is_item(shape: Shape) -> bool {
    matches!(shape, Shape::Function | Shape::Scope(_) | Shape::Statement)
}

/// The innermost item that is or holds a node.
fn item_of(span: Span, node: NodeId) -> Option<NodeId> {
    span.after
        .ancestors(node)
        .take(DEEP)
        .find(|&node| is_item(span.dialect.shape(span.after, node)))
}

/// The names that an item binds.
fn binders(span: Span<'_>, item: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    span.after
        .children(item)
        .take(BINDERS)
        .filter(move |&node| span.dialect.shape(span.after, node) == Shape::Binder)
}

/// An item's own name, if it has one, and the names that it binds.
pub fn push_label(line: &mut Line, span: Span, item: NodeId) {
    let ir = span.after;
    let (class, title) = match span.dialect.shape(ir, item) {
        _ if item == ir.root() => (Class::Strong, "top level".into()),
        Shape::Function => (Class::Function, span.dialect.function_name(ir, item)),
        Shape::Scope(label) => (Class::Keyword, label.into()),
        _ => (Class::Plain, String::new()),
    };
    let mut is_first = title.is_empty();
    line.push(class, &title).node = Some(item);
    for binder in binders(span, item).filter(|&binder| name(ir, binder) != title) {
        if !std::mem::take(&mut is_first) {
            line.push(Class::Plain, " ");
        }
        line.push(Class::Plain, name(ir, binder)).node = Some(binder);
    }
}

/// The item that binds the selected name, and those that use it.
fn selection_tags(span: Span, selected: Option<NodeId>) -> Tags<NodeId> {
    let (ir, mut tags) = (span.after, Tags::default());
    let binder = selected.map(|node| ir.target(node).unwrap_or(node));
    if let Some(binder) = binder.filter(|&node| span.dialect.shape(ir, node) == Shape::Binder) {
        let uses = ir.uses(binder).take(USES).map(|user| (user, Role::Use));
        for (node, role) in [(binder, Role::Definition)].into_iter().chain(uses) {
            item_of(span, node).inspect(|&item| tags.add(item, Tag::role(role)));
        }
    }
    tags
}
