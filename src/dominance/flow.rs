//! All that is known of a function's blocks at one step. What only some views need is worked out on first use.

use super::gutter::Gutter;
use super::tags::Tags;
use super::tree::BlockTree;
use super::values;
use crate::graph::{Cfg, Dominators, Lists, Loops};
use crate::ir::{ChangeKind, NodeId, Outline, Shape, Store};
use crate::timeline::Span;
use crate::view::{Class, Line, Piece};
use std::cell::OnceCell;

/// The most blocks that a line lists.
const LISTED: usize = 12;

pub struct Flow {
    pub function: NodeId,
    pub cfg: Cfg,
    pub dominators: Dominators,
    /// The graph before the step, if the step may have changed it.
    pub before: Option<Cfg>,
    /// What the step did, and the function's faults.
    pub tags: Tags,
    pub layouts: Layouts,
    post_dominators: OnceCell<Dominators>,
    frontiers: OnceCell<Lists>,
    loops: OnceCell<Loops>,
    outlines: OnceCell<Vec<Outline>>,
}

/// Each view's layout, with the blocks whose parent the step changed.
#[derive(Default)]
pub struct Layouts {
    pub side: OnceCell<(BlockTree, Tags)>,
    pub dominators: OnceCell<(BlockTree, Tags)>,
    pub post_dominators: OnceCell<(BlockTree, Tags)>,
    pub loops: OnceCell<BlockTree>,
    pub gutter: OnceCell<Gutter>,
}

impl Flow {
    pub fn new(span: Span, function: NodeId, cfg: Cfg, budget: usize) -> Flow {
        let dominators = Dominators::new(&cfg);
        let may_differ = span.before.is_live(function) && touches_an_edge(span);
        let before = may_differ.then(|| Cfg::of(span.dialect, span.before, function));
        let mut tags = Tags::of_step(span, &cfg, before.as_ref());
        values::tag_faults(span, &cfg, &dominators, budget, &mut tags);
        let (post_dominators, frontiers, loops, outlines, layouts) = Default::default();
        Flow { function, cfg, dominators, before, tags, layouts, post_dominators, frontiers, loops, outlines }
    }

    pub fn post_dominators(&self) -> &Dominators {
        self.post_dominators.get_or_init(|| Dominators::post(&self.cfg))
    }

    pub fn frontiers(&self) -> &Lists {
        self.frontiers.get_or_init(|| self.dominators.frontiers(&self.cfg))
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.cfg, &self.dominators))
    }

    pub fn outlines(&self, span: Span) -> &[Outline] {
        self.outlines.get_or_init(|| span.dialect.outlines(span.after, self.function))
    }

    pub fn is_back_edge(&self, source: usize, target: usize) -> bool {
        self.dominators.dominates(target, source)
    }

    /// Whether the step made this edge, or pointed it here.
    pub fn is_new_edge(&self, source: usize, target: usize) -> bool {
        self.before.as_ref().is_some_and(|before| {
            let ends = before.number(self.cfg.block(source)).zip(before.number(self.cfg.block(target)));
            ends.is_none_or(|(source, target)| !before.successors(source).contains(&target))
        })
    }

    pub fn name<'a>(&self, ir: &'a Store, block: usize) -> &'a str {
        name(ir, self.cfg.block(block))
    }

    /// Adds a block's name, which selects it.
    pub fn push<'l>(&self, line: &'l mut Line, ir: &Store, class: Class, block: usize) -> &'l mut Piece {
        let piece = line.push(class, self.name(ir, block));
        piece.node = Some(self.cfg.block(block));
        piece
    }

    /// Adds some words and the blocks that they speak of, if there are any.
    pub fn push_list(&self, line: &mut Line, ir: &Store, words: &str, blocks: &[usize]) {
        for (index, &block) in blocks.iter().take(LISTED).enumerate() {
            line.push(Class::Faint, if index == 0 { words } else { " " });
            self.push(line, ir, Class::Label, block);
        }
        if blocks.len() > LISTED {
            line.push(Class::Faint, &format!(" and {} more", blocks.len() - LISTED));
        }
    }
}

/// The name of a block or a value.
pub fn name(ir: &Store, node: NodeId) -> &str {
    ir.str(ir.name(node))
}

/// Whether a change is to a block or to a terminator. Most are not, and then one graph serves for both ends of a span.
fn touches_an_edge(span: Span) -> bool {
    let touches = |ir: &Store, node: NodeId| {
        let is_block = |node| span.dialect.shape(ir, node) == Shape::Block;
        let ends_block = |node| ir.next(node).is_none() && ir.parent(node).is_some_and(is_block);
        ir.is_live(node) && (is_block(node) || ir.ancestors(node).any(ends_block))
    };
    let mut changes = span.changes.iter().filter(|change| change.kind != ChangeKind::Noted);
    changes.any(|change| touches(span.after, change.node) || touches(span.before, change.old.unwrap_or(change.node)))
}
