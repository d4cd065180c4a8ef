//! The views of a function that is made of blocks.

use super::flow::Flow;
use super::gutter::Gutter;
use super::tags::{Tag, Tags, push_tags};
use super::tree::{BlockTree, NARROW, WIDE};
use super::values::Selection;
use super::{Focus, View, pad};
use crate::graph::{Dominators, Graph};
use crate::ir::{Outline, Role, summary};
use crate::timeline::Span;
use crate::view::{Class, Line, Mark};
use crate::words::count;
use std::cell::OnceCell;
use unicode_width::UnicodeWidthStr;

type Maker = for<'a> fn(Page<'a>, &'static str) -> View<'a>;

const VIEWS: [(&str, Maker); 5] = [
    ("Dominators", |page, title| page.dominators(title, WIDE)),
    ("Post-dominators", |page, title| page.post_dominators(title)),
    ("Frontiers", |page, title| page.frontiers(title)),
    ("Loops", |page, title| page.loops(title)),
    ("Control flow", |page, title| page.control_flow(title)),
];

/// The place of the control-flow graph among the views.
pub const GRAPH: usize = VIEWS.len() - 1;
/// A name wider than this does not push the other rows' words to the right.
const COLUMN: usize = 56;
/// How many rows up a parent on a rail must be for its child to name it.
const FAR: usize = 8;
/// The largest loop whose exits are listed, since finding them takes a walk over it.
const LOOP_BLOCKS: usize = 1000;

pub fn titles(flow: &Flow, span: Span) -> Vec<&'static str> {
    VIEWS.iter().map(|view| view.0).chain(flow.outlines(span).iter().map(|outline| outline.title)).collect()
}

pub fn view<'a>(flow: &'a Flow, span: Span<'a>, focus: Focus, index: usize) -> View<'a> {
    let page = Page::new(flow, span, focus);
    if let Some(outline) = index.checked_sub(VIEWS.len()).and_then(|index| flow.outlines(span).get(index)) {
        return page.outline(outline);
    }
    let (title, make) = VIEWS.get(index).unwrap_or(&VIEWS[0]);
    make(page, title)
}

pub fn side<'a>(flow: &'a Flow, span: Span<'a>, focus: Focus) -> View<'a> {
    Page::new(flow, span, focus).dominators(VIEWS[0].0, NARROW)
}

/// What every view draws from.
struct Page<'a> {
    flow: &'a Flow,
    span: Span<'a>,
    focus: Focus,
    selection: Selection,
}

impl<'a> Page<'a> {
    fn new(flow: &'a Flow, span: Span<'a>, focus: Focus) -> Page<'a> {
        Page { flow, span, focus, selection: Selection::new(span, &flow.cfg, &flow.dominators, focus) }
    }

    fn dominators(self, title: &'static str, levels: usize) -> View<'a> {
        let flow = self.flow;
        let cell = if levels == NARROW { &flow.layouts.side } else { &flow.layouts.dominators };
        let mut notes = self.notes();
        let unreachable: Vec<usize> = (0..flow.cfg.len()).filter(|&block| !flow.dominators.contains(block)).collect();
        for (index, &block) in unreachable.iter().enumerate().take(if levels == NARROW { 8 } else { 200 }) {
            if index == 0 {
                notes.push(Line::of(Class::Faint, &format!("unreachable: {}", count(unreachable.len(), "block"))));
            }
            notes.push(self.row(Line::of(Class::Faint, "  "), block, 0, &[]));
        }
        let is_about_unreachable = self.first().is_some_and(|block| !flow.dominators.contains(block));
        let view = self.tree(title, cell, &flow.dominators, Dominators::new, levels).with_notes(notes);
        View { focus: if is_about_unreachable { view.len() - 1 } else { view.focus }, ..view }
    }

    fn post_dominators(self, title: &'static str) -> View<'a> {
        let (flow, notes) = (self.flow, self.notes());
        self.tree(title, &flow.layouts.post_dominators, flow.post_dominators(), Dominators::post, WIDE)
            .with_notes(notes)
    }

    fn tree(
        self,
        title: &'static str,
        cell: &'a OnceCell<(BlockTree, Tags)>,
        tree: &'a Dominators,
        analyse: fn(&Graph) -> Dominators,
        levels: usize,
    ) -> View<'a> {
        let (flow, ir) = (self.flow, self.span.after);
        let (layout, moved) = cell.get_or_init(|| {
            let moved =
                flow.before.as_ref().map(|old| Tags::of_new_parents(ir, (&flow.cfg, tree), (old, &analyse(old))));
            let name = |block| flow.name(ir, block);
            let layout = BlockTree::new(flow.cfg.len(), tree.preorder(), |block| tree.parent(block), levels, name);
            (layout, moved.unwrap_or_default())
        });
        let focus = self.first().into_iter().chain(moved.first).find_map(|block| layout.rows[block]);
        let column = layout.tree.column(COLUMN);
        View::new(title, layout.blocks.len(), focus.unwrap_or(0), move |row| {
            let block = layout.blocks[row];
            let mut tags = moved.of(block).to_vec();
            let is_dominated = std::ptr::eq(tree, &flow.dominators) && self.is_dominated(block);
            if is_dominated && self.selection.tags.of(block).is_empty() {
                tags.push(Tag::plain(Class::Faint, "dominated"));
            }
            if levels == WIDE {
                tags.extend(self.is_untold_header(block).then(|| Tag::plain(Class::Faint, "loop")));

                let is_far = |&parent: &usize| layout.tree.is_on_rails() && layout.rows[parent] < row.checked_sub(FAR);
                let far = tree.parent(block).filter(is_far);
                tags.extend(far.map(|parent| Tag::plain(Class::Faint, format!("under {}", flow.name(ir, parent)))));
            }
            self.row(layout.tree.prefix(row, self.focus), block, column, &tags)
        })
    }

    fn frontiers(self, title: &'static str) -> View<'a> {
        let (flow, ir, notes) = (self.flow, self.span.after, self.notes());
        let blocks: Vec<usize> = (0..flow.cfg.len()).filter(|&block| flow.dominators.contains(block)).collect();
        let column = blocks.iter().map(|&block| flow.name(ir, block).width()).max().unwrap_or(0).min(COLUMN) + 2;
        let focus = self.first().and_then(|block| blocks.binary_search(&block).ok()).unwrap_or(0);
        let view = View::new(title, blocks.len(), focus, move |row| {
            let (mut line, block) = (Line::default(), blocks[row]);
            self.push_name(&mut line, block);
            pad(&mut line, column);
            match &flow.frontiers()[block] {
                [] => _ = line.push(Class::Faint, "none"),
                frontier => flow.push_list(&mut line, ir, "", frontier),
            }
            self.push_tags(&mut line, block, column + 16, &[]);
            line
        });
        view.with_notes(notes)
    }

    fn loops(self, title: &'static str) -> View<'a> {
        let (flow, ir, loops) = (self.flow, self.span.after, self.flow.loops());
        let layout = flow.layouts.loops.get_or_init(|| {
            let outermost = loops.headers().iter().filter(|&&header| loops.parent(header).is_none());
            let preorder: Vec<usize> = outermost.flat_map(|&header| loops.blocks(header)).copied().collect();
            BlockTree::new(flow.cfg.len(), &preorder, |block| loops.parent(block), WIDE, |block| flow.name(ir, block))
        });
        let mut notes = Vec::from_iter(layout.blocks.is_empty().then(|| Line::of(Class::Faint, "no natural loops")));
        for cycle in loops.irreducible() {
            let mut note = Line::of(Class::Strong, "irreducible cycle");
            flow.push_list(&mut note, ir, " of ", &cycle.blocks);
            flow.push_list(&mut note, ir, ", entered at ", &cycle.entries);
            notes.push(note);
        }
        let focus = self.first().into_iter().find_map(|block| layout.rows[block]).unwrap_or(0);
        let view = View::new(title, layout.blocks.len(), focus, move |row| {
            let (mut line, block) = (layout.tree.prefix(row, self.focus), layout.blocks[row]);
            let column = layout.tree.column(COLUMN);
            self.push_name(&mut line, block);
            if loops.is_header(block) {
                pad(&mut line, column);
                self.describe_loop(&mut line, block);
            }
            self.push_tags(&mut line, block, column, &[]);
            line
        });
        view.with_notes(notes)
    }

    fn describe_loop(&self, line: &mut Line, header: usize) {
        let (flow, ir, loops) = (self.flow, self.span.after, self.flow.loops());
        let blocks = loops.blocks(header);
        line.push(Class::Faint, &format!("loop of {}", count(blocks.len(), "block")));
        let mut latches = flow.cfg.predecessors(header).to_vec();
        latches.retain(|&latch| loops.contains(header, latch));
        latches.dedup();
        flow.push_list(line, ir, ", back from ", &latches);
        if blocks.len() <= LOOP_BLOCKS {
            let targets = blocks.iter().flat_map(|&block| flow.cfg.successors(block)).copied();
            let mut exits: Vec<usize> = targets.filter(|&target| !loops.contains(header, target)).collect();
            exits.sort_unstable();
            exits.dedup();
            flow.push_list(line, ir, ", exits to ", &exits);
            if exits.is_empty() {
                line.push(Class::Faint, ", no exit");
            }
        }
    }

    fn control_flow(self, title: &'static str) -> View<'a> {
        let (flow, ir, mut notes) = (self.flow, self.span.after, self.notes());
        let gutter = flow.layouts.gutter.get_or_init(|| Gutter::new(flow));
        if gutter.is_crowded() {
            let text = format!("{} marks an edge for which there is no room", self.focus.glyph("┄", "~"));
            notes.push(Line::of(Class::Faint, &text));
        }
        let view = View::new(title, 2 * flow.cfg.len(), 2 * self.first().unwrap_or(0), move |row| {
            let (mut line, block) = (gutter.draw(row, self.focus), row / 2);
            if row.is_multiple_of(2) {
                let words = [(self.is_untold_header(block), "loop"), (!flow.dominators.contains(block), "unreachable")];
                let tags = words.iter().filter(|word| word.0).map(|word| Tag::plain(Class::Faint, word.1));
                line.push(Class::Plain, " ");
                return self.row(line, block, 0, &tags.collect::<Vec<_>>());
            }
            if let Some(last) = ir.last(flow.cfg.block(block)) {
                let text = summary(self.span.dialect, ir, last, 64).replace('…', self.focus.glyph("…", "..."));
                line.push(Class::Plain, "   ");
                line.push(Class::Faint, &text).node = Some(last);
            }
            line
        });
        view.with_notes(notes)
    }

    fn outline(self, outline: &'a Outline) -> View<'a> {
        let block = |row: usize| outline.lines[row].1.and_then(|node| self.flow.cfg.number(node));
        let focus = self.first().and_then(|first| (0..outline.lines.len()).find(|&row| block(row) == Some(first)));
        View::new(outline.title, outline.lines.len(), focus.unwrap_or(0), move |row| {
            let (text, node) = &outline.lines[row];
            let mut line = Line::default();
            line.push(Class::Plain, text).node = *node;
            if let Some(block) = node.and_then(|node| self.flow.cfg.number(node)) {
                self.push_tags(&mut line, block, 0, &[]);
            }
            line
        })
    }
}

/// The parts of a row.
impl Page<'_> {
    /// The block that the eye should land on.
    fn first(&self) -> Option<usize> {
        self.selection.tags.first.or(self.flow.tags.first)
    }

    fn is_untold_header(&self, block: usize) -> bool {
        let is_header = self.flow.cfg.predecessors(block).iter().any(|&source| self.flow.is_back_edge(source, block));
        is_header && !self.flow.tags.of(block).contains(&Tag::role(Role::Header))
    }

    fn notes(&self) -> Vec<Line> {
        let (step, selection) = (&self.flow.tags.notes, &self.selection.tags.notes);
        if selection.is_empty() { step } else { selection }.clone()
    }

    fn tags(&self, block: usize) -> impl Iterator<Item = &Tag> {
        let (step, selection) = (self.flow.tags.of(block), self.selection.tags.of(block));
        step.iter().chain(selection.iter().filter(|tag| !step.contains(tag)))
    }

    fn is_dominated(&self, block: usize) -> bool {
        self.selection.top.is_some_and(|top| top != block && self.flow.dominators.dominates(top, block))
    }

    fn row(&self, mut line: Line, block: usize, column: usize, more: &[Tag]) -> Line {
        self.push_name(&mut line, block);
        self.push_tags(&mut line, block, column, more);
        line
    }

    /// A block's name takes the colour of its first tag.
    fn push_name(&self, line: &mut Line, block: usize) {
        let (class, mark) = match self.tags(block).find(|tag| tag.class == Class::Error).or(self.tags(block).next()) {
            Some(tag) if tag.class != Class::Accent => (tag.class, None),
            Some(tag) => (Class::Label, tag.mark),
            None => (Class::Label, self.is_dominated(block).then(|| Mark::noted(Role::Visible))),
        };
        self.flow.push(line, self.span.after, class, block).mark = mark;
    }

    fn push_tags(&self, line: &mut Line, block: usize, column: usize, more: &[Tag]) {
        push_tags(line, column, self.tags(block).chain(more));
    }
}
