//! All that is known of a function's blocks at one step.

use super::Focus;
use super::gutter::Gutter;
use super::structure::{LISTED, Structure};
use super::tags::Tags;
use super::values::{self, Selection};
use crate::graph::Vertex;
use crate::ir::{NodeId, OutlineLine, Store};
use crate::timeline::Span;
use crate::view::{Class, Line, Piece};
use std::cell::{OnceCell, RefCell};
use std::ops::Deref;
use std::sync::Arc;

pub struct Flow {
    structure: Arc<Structure>,
    function: NodeId,
    /// The graph before the step, if the step may have changed it.
    pub before: Option<Arc<Structure>>,
    /// What the step did, and the function's faults.
    pub tags: Tags,
    /// The blocks whose dominator the step changed, and those whose post-dominator it did.
    pub new_parents: [OnceCell<Tags>; 2],
    gutter: OnceCell<Gutter>,
    /// The lines of each of the dialect's outlines.
    outlines: Vec<OnceCell<Vec<OutlineLine>>>,
    /// The latest selection, and what it marks.
    selection: RefCell<(Option<NodeId>, Arc<Selection>)>,
}

impl Deref for Flow {
    type Target = Structure;

    fn deref(&self) -> &Structure {
        &self.structure
    }
}

impl Flow {
    pub fn new(
        span: Span,
        function: NodeId,
        structure: Arc<Structure>,
        before: Option<Arc<Structure>>,
        budget: usize,
    ) -> Flow {
        let mut tags = Tags::of_step(
            span,
            &structure.cfg,
            before.as_ref().map(|before| &before.cfg),
        );
        values::tag_violations(span, &structure, budget, &mut tags);
        let (new_parents, gutter, selection) = Default::default();
        Flow {
            structure,
            function,
            before,
            tags,
            new_parents,
            gutter,
            outlines: vec![OnceCell::new(); span.dialect.outlines().len()],
            selection,
        }
    }

    pub fn outline(&self, span: Span, index: usize) -> &[OutlineLine] {
        let outline = &span.dialect.outlines()[index];
        self.outlines[index].get_or_init(|| (outline.lines)(span.after, self.function))
    }

    /// The edges, with those that the step made in a colour of their own.
    pub fn gutter(&self) -> &Gutter {
        match &self.before {
            Some(before) => self
                .gutter
                .get_or_init(|| Gutter::new(self, Some(&before.cfg))),
            None => self.layouts.gutter.get_or_init(|| Gutter::new(self, None)),
        }
    }

    pub fn selection(&self, span: Span, Focus { selected, .. }: Focus) -> Arc<Selection> {
        let mut known = self.selection.borrow_mut();
        if known.0 != selected {
            *known = (
                selected,
                selected
                    .and_then(|node| Selection::new(span, self, node))
                    .unwrap_or_default()
                    .into(),
            );
        }
        known.1.clone()
    }

    /// Adds a block's name, which selects it.
    pub fn push<'l>(
        &self,
        line: &'l mut Line,
        ir: &Store,
        class: Class,
        block: Vertex,
    ) -> &'l mut Piece {
        let piece = line.push(class, self.name(ir, block));
        piece.node = Some(self.cfg.block(block));
        piece
    }

    /// Adds some words and the blocks that they speak of, if there are any.
    pub fn push_list(&self, line: &mut Line, ir: &Store, words: &str, blocks: &[Vertex]) {
        self.push_start(line, ir, words, blocks, blocks.len());
    }

    /// As [`Flow::push_list`], given only the start of a list of `total` blocks.
    pub fn push_start(
        &self,
        line: &mut Line,
        ir: &Store,
        words: &str,
        blocks: &[Vertex],
        total: usize,
    ) {
        for (index, &block) in blocks.iter().take(LISTED).enumerate() {
            line.push(Class::Faint, if index == 0 { words } else { " " });
            self.push(line, ir, Class::Label, block);
        }
        if total > LISTED {
            line.push(Class::Faint, &format!(" and {} more", total - LISTED));
        }
    }
}
