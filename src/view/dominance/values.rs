//! A value's place in the dominator tree: its definition, its uses, and the uses that it fails to dominate.

use super::structure::{Structure, name};
use super::tags::{Tag, Tags};
use crate::graph::{Cfg, Dominators, Vertex};
use crate::ir::{ChangeKind, NodeId, NodeMap, Provenance, Role, Shape, Store};
use crate::timeline::Span;
use crate::view::{Class, Line};
use rustc_hash::FxHashSet;
use std::cell::RefCell;

/// The most violations that are spelled out with a path.
const EXPLAINED: usize = 3;
/// The most blocks of a path that are spelled out.
const PATH: usize = 12;

/// What a selection marks.
#[derive(Default)]
pub struct Selection {
    pub tags: Tags,
    /// The block whose subtree the selection dominates.
    pub top: Option<Vertex>,
}

impl Selection {
    /// None if the node is not in these blocks.
    pub fn new(
        span: Span,
        Structure {
            cfg, dominators, ..
        }: &Structure,
        selected: NodeId,
    ) -> Option<Selection> {
        let ir = span.after;
        let node = Some(selected).filter(|&node| ir.is_live(node))?;
        let is_binder = |&node: &NodeId| span.dialect.shape(ir, node) == Shape::Binder;
        let node = match span.dialect.shape(ir, node) {
            Shape::Statement => ir.children(node).find(is_binder).unwrap_or(node),
            _ => ir.target(node).unwrap_or(node),
        };
        let mut tags = Tags::default();
        let mut checker = Checker::new(span, cfg, dominators);
        let definition = checker.definition(node)?;
        if is_binder(&node) {
            tags.add(definition.block, Tag::role(Role::Definition));
            let uses: Vec<UseSite> = ir
                .uses(node)
                .filter_map(|user| checker.use_of(user))
                .collect();
            let tag = Tag::role(Role::Use);
            let blocks: FxHashSet<Vertex> = uses.iter().map(|place| place.block).collect();
            blocks
                .iter()
                .for_each(|&block| tags.add(block, tag.clone()));
            let reachable = blocks
                .iter()
                .copied()
                .filter(|&block| dominators.contains(block));
            if let Some(ancestor) = dominators.common_ancestor_of(reachable)
                && blocks.len() > 1
            {
                tags.add(ancestor, Tag::role(Role::Ancestor));
            }
            uses.into_iter()
                .for_each(|place| checker.check(node, definition, place));
            checker.report(&mut tags);
        } else {
            tags.add(definition.block, Tag::plain(Class::Strong, "selected"));
        }
        Some(Selection {
            tags,
            top: Some(definition.block),
        })
    }
}

/// Tags each use that its definition does not dominate. Past the budget, only the step's own code is examined.
pub fn tag_violations(span: Span, structure: &Structure, budget: usize, tags: &mut Tags) {
    let (
        ir,
        Structure {
            cfg, dominators, ..
        },
    ) = (span.after, structure);
    let is_binder = |&node: &NodeId| span.dialect.shape(ir, node) == Shape::Binder;
    let nodes = suspects(span, structure, budget);
    let mut checker = Checker::new(span, cfg, dominators);
    for user in nodes {
        let Some(value) = ir.target(user).filter(is_binder) else {
            continue;
        };
        let Some((definition, place)) = checker.definition(value).zip(checker.use_of(user)) else {
            continue;
        };
        // A block that a pass has made and not yet wired in is no fault of the program's.
        if dominators.contains(definition.block)
            || ir.origin(cfg.block(definition.block)) != Provenance::Made
        {
            checker.check(value, definition, place);
        }
    }
    checker.report(tags);
}

/// The nodes to examine. Where one name is defined twice, the code is not in SSA form, and there are none.
fn suspects(span: Span, structure: &Structure, budget: usize) -> Vec<NodeId> {
    let ir = span.after;
    if structure.is_large_ssa.get().is_none() {
        let everything = structure
            .cfg
            .blocks()
            .iter()
            .flat_map(|&block| ir.subtree(block));
        let nodes: Vec<NodeId> = everything.take(budget).collect();
        let mut binders = nodes
            .iter()
            .filter(|&&node| span.dialect.shape(ir, node) == Shape::Binder);
        let mut names = FxHashSet::default();
        let is_ssa = binders.all(|&node| names.insert(ir.text(node)));
        if nodes.len() < budget {
            return if is_ssa { nodes } else { Vec::new() };
        }
        structure.is_large_ssa.get_or_init(|| is_ssa);
    }
    if structure.is_large_ssa.get() == Some(&false) {
        return Vec::new();
    }
    let changed = span
        .changes
        .iter()
        .filter(|change| change.kind != ChangeKind::Noted && ir.is_live(change.node));
    let inside = changed.flat_map(|change| ir.subtree(change.node));
    inside
        .flat_map(|node| ir.uses(node).chain([node]))
        .take(budget)
        .collect()
}

/// Where a definition or a use takes effect.
#[derive(Clone, Copy)]
struct UseSite {
    block: Vertex,
    /// The child of the block, or none for a place whose order in the block cannot be wrong.
    item: Option<NodeId>,
}

struct Checker<'a> {
    span: Span<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// The position of each child of the blocks that have been asked about.
    positions: NodeMap<usize>,
    /// The place of the nodes that have been climbed through, so that nested regions are climbed once.
    sites: RefCell<NodeMap<UseSite>>,
    /// A value, the block that defines it, and one that uses it wrongly.
    violations: Vec<(NodeId, Vertex, Vertex)>,
}

impl<'a> Checker<'a> {
    fn new(span: Span<'a>, cfg: &'a Cfg, dominators: &'a Dominators) -> Checker<'a> {
        Checker {
            span,
            cfg,
            dominators,
            positions: NodeMap::default(),
            sites: RefCell::default(),
            violations: Vec::new(),
        }
    }

    fn site(&self, node: NodeId) -> Option<UseSite> {
        let (ir, mut sites) = (self.span.after, self.sites.borrow_mut());
        let own = |item| {
            Some(UseSite {
                block: self.cfg.vertex(ir.parent(item)?)?,
                item: Some(item),
            })
        };
        let mut climb = ir.ancestors(node).enumerate();
        let (height, place) = climb
            .find_map(|(height, item)| Some((height, own(item).or(sites.get(&item).copied())?)))?;
        sites.extend(
            ir.ancestors(node)
                .take(height)
                .skip(1)
                .map(|item| (item, place)),
        );
        Some(place)
    }

    /// A function's parameters count as defined at its entry.
    fn definition(&self, node: NodeId) -> Option<UseSite> {
        let Span {
            dialect, after: ir, ..
        } = self.span;
        let is_parameter = || {
            let function = dialect.function_of(ir, self.cfg.block(Vertex::ENTRY));
            dialect.shape(ir, node) == Shape::Binder && dialect.function_of(ir, node) == function
        };
        let whole = |block| UseSite { block, item: None };
        self.site(node)
            .or_else(|| self.cfg.vertex(node).map(whole))
            .or_else(|| is_parameter().then(|| whole(Vertex::ENTRY)))
    }

    /// A phi names a block after each of its operands, and reads the operand at the end of that block.
    fn use_of(&self, user: NodeId) -> Option<UseSite> {
        let ir = self.span.after;
        let place = self.site(user)?;
        let is_terminator = place.item.is_some_and(|item| ir.next(item).is_none());
        let mut later = std::iter::successors(ir.next(user), |&node| ir.next(node)).take(3);
        let source = later
            .find_map(|node| ir.target(node))
            .and_then(|target| self.cfg.vertex(target));
        Some(match source {
            Some(block) if !is_terminator => UseSite { block, item: None },
            _ => place,
        })
    }

    fn check(&mut self, value: NodeId, definition: UseSite, place: UseSite) {
        let is_dominated = if definition.block == place.block {
            definition
                .item
                .zip(place.item)
                .is_none_or(|(first, second)| self.position(first) <= self.position(second))
        } else {
            self.dominators.dominates(definition.block, place.block)
        };
        if !is_dominated && self.dominators.contains(place.block) {
            self.violations.push((value, definition.block, place.block));
        }
    }

    fn position(&mut self, item: NodeId) -> usize {
        let ir = self.span.after;
        if !self.positions.contains_key(&item) {
            self.positions.extend(
                ir.parent(item)
                    .into_iter()
                    .flat_map(|block| ir.children(block))
                    .zip(0..),
            );
        }
        self.positions[&item]
    }

    fn report(mut self, tags: &mut Tags) {
        let ir = self.span.after;
        self.violations
            .sort_unstable_by_key(|&(value, _, used)| (used, value));
        self.violations.dedup();
        for (index, &(value, defined, used)) in self.violations.iter().enumerate() {
            tags.add(
                used,
                Tag::plain(Class::Error, format!("bad use of {}", name(ir, value))),
            );
            if index < EXPLAINED {
                tags.add(defined, Tag::role(Role::Definition));
                self.explain(ir, value, defined, used, tags);
            }
        }
        if self.violations.len() > EXPLAINED {
            tags.notes.push(Line::of(
                Class::Error,
                &format!("and {} more such uses", self.violations.len() - EXPLAINED),
            ));
        }
        tags.first = self
            .violations
            .first()
            .map(|&(_, _, used)| used)
            .or(tags.first);
    }

    /// Short lines, since they must fit the side pane.
    fn explain(&self, ir: &Store, value: NodeId, defined: Vertex, used: Vertex, tags: &mut Tags) {
        let block = |block| name(ir, self.cfg.block(block));
        let (value, place) = (name(ir, value), block(defined));
        let mut say = |text: String| tags.notes.push(Line::of(Class::Error, &text));
        if defined == used {
            return [
                format!("{value} is used in {place}"),
                "before its definition".into(),
            ]
            .into_iter()
            .for_each(say);
        }
        say(format!("{value} is used in {},", block(used)));
        say(format!("but this path avoids {place}:"));
        let path = self.cfg.path_avoiding(used, defined).unwrap_or_default();
        let mut names: Vec<&str> = path.iter().map(|&on| block(on)).collect();
        if names.len() > PATH {
            names.splice(PATH / 2..names.len() + 1 - PATH / 2, ["..."]);
        }
        for (index, names) in names.chunks(4).enumerate() {
            say(format!(
                "{}{}",
                if index == 0 { "  " } else { "> " },
                names.join(" > ")
            ));
        }
        for &on in path.iter().filter(|&&on| on != used) {
            tags.add(on, Tag::plain(Class::Error, "on the path"));
        }
    }
}
