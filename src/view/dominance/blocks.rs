//! The views of a function that is made of blocks.

use super::flow::Flow;
use super::structure::{Frontiers, LoopEdges, Structure};
use super::tags::{Tag, Tags, push_tags};
use super::tree::{BlockTree, NARROW, WIDE};
use super::values::Selection;
use super::{Focus, View, pad};
use crate::graph::{Dominators, Vertex};
use crate::ir::{OutlineLine, Role, summary};
use crate::text::words::count;
use crate::timeline::Span;
use crate::view::{Class, Line, Mark};
use std::sync::Arc;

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

pub fn titles(span: Span) -> Vec<&'static str> {
    let outlines = span.dialect.outlines().iter().map(|outline| outline.title);
    VIEWS.iter().map(|view| view.0).chain(outlines).collect()
}

pub fn view<'a>(flow: &'a Flow, span: Span<'a>, focus: Focus, index: usize) -> View<'a> {
    let page = Page::new(flow, span, focus);
    if let Some(index) = index.checked_sub(VIEWS.len())
        && let Some(outline) = span.dialect.outlines().get(index)
    {
        return page.outline(outline.title, flow.outline(span, index));
    }
    let (title, make) = VIEWS.get(index).unwrap_or(&VIEWS[0]);
    make(page, title)
}

pub fn side<'a>(flow: &'a Flow, span: Span<'a>, focus: Focus) -> View<'a> {
    Page::new(flow, span, focus).dominators(VIEWS[0].0, NARROW)
}

/// Dominators, or post-dominators.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

impl Direction {
    fn tree(self, structure: &Structure) -> &Dominators {
        if self == Direction::Forward {
            &structure.dominators
        } else {
            structure.post_dominators()
        }
    }
}

/// What every view draws from.
struct Page<'a> {
    flow: &'a Flow,
    span: Span<'a>,
    focus: Focus,
    selection: Arc<Selection>,
}

impl<'a> Page<'a> {
    fn new(flow: &'a Flow, span: Span<'a>, focus: Focus) -> Page<'a> {
        Page {
            flow,
            span,
            focus,
            selection: flow.selection(span, focus),
        }
    }

    fn dominators(self, title: &'static str, levels: usize) -> View<'a> {
        let (flow, mut notes) = (self.flow, self.notes());
        if !flow.unreachable.is_empty() {
            notes.push(Line::of(
                Class::Faint,
                &format!("unreachable: {}", count(flow.unreachable.len(), "block")),
            ));
        }
        let listed = flow
            .unreachable
            .iter()
            .take(if levels == NARROW { 8 } else { 200 });
        notes.extend(listed.map(|&block| self.row(Line::of(Class::Faint, "  "), block, 0, &[])));
        let is_about_unreachable = self
            .first()
            .is_some_and(|block| !flow.dominators.contains(block));
        let view = self
            .tree(title, Direction::Forward, levels)
            .with_notes(notes);
        View {
            focus: if is_about_unreachable {
                view.len() - 1
            } else {
                view.focus
            },
            ..view
        }
    }

    fn post_dominators(self, title: &'static str) -> View<'a> {
        let notes = self.notes();
        self.tree(title, Direction::Backward, WIDE)
            .with_notes(notes)
    }

    fn tree(self, title: &'static str, direction: Direction, levels: usize) -> View<'a> {
        let (flow, ir) = (self.flow, self.span.after);
        let layout = match direction {
            Direction::Forward if levels == NARROW => &flow.layouts.side,
            Direction::Forward => &flow.layouts.dominators,
            Direction::Backward => &flow.layouts.post_dominators,
        };
        let tree = direction.tree(flow);
        let layout = layout.get_or_init(|| {
            BlockTree::new(
                flow.cfg.len(),
                tree.preorder(),
                |block| tree.parent(block),
                levels,
                |block| flow.name(ir, block),
            )
        });
        let moved = flow.new_parents[direction as usize].get_or_init(|| {
            let old = flow
                .before
                .as_ref()
                .map(|old| (&old.cfg, direction.tree(old)));
            old.map(|old| Tags::of_new_parents(ir, (&flow.cfg, tree), old))
                .unwrap_or_default()
        });
        let focus = self
            .first()
            .into_iter()
            .chain(moved.first)
            .find_map(|block| layout.rows[block]);
        let column = layout.tree.column(COLUMN);
        View::new(title, layout.blocks.len(), focus.unwrap_or(0), move |row| {
            let block = layout.blocks[row];
            let mut tags = moved.of(block).to_vec();
            let is_dominated = direction == Direction::Forward && self.is_dominated(block);
            if is_dominated && self.selection.tags.of(block).is_empty() {
                tags.push(Tag::plain(Class::Faint, "dominated"));
            }
            if levels == WIDE {
                tags.extend(
                    self.is_untold_header(block)
                        .then(|| Tag::plain(Class::Faint, "loop")),
                );
                let is_far = |&parent: &Vertex| {
                    layout.tree.is_on_rails() && layout.rows[parent] < row.checked_sub(FAR)
                };
                let far = tree.parent(block).filter(is_far);
                tags.extend(far.map(|parent| {
                    Tag::plain(Class::Faint, format!("under {}", flow.name(ir, parent)))
                }));
            }
            self.row(layout.tree.prefix(row, self.focus), block, column, &tags)
        })
    }

    fn frontiers(self, title: &'static str) -> View<'a> {
        let (flow, ir, notes) = (self.flow, self.span.after, self.notes());
        let Frontiers {
            blocks,
            width,
            starts,
            sizes,
        } = flow.frontiers(ir);
        let column = COLUMN.min(*width) + 2;
        let focus = self
            .first()
            .and_then(|block| blocks.binary_search(&block).ok())
            .unwrap_or(0);
        let view = View::new(title, blocks.len(), focus, move |row| {
            let (mut line, block) = (Line::default(), blocks[row]);
            self.push_name(&mut line, block);
            pad(&mut line, column);
            match sizes[block] {
                0 => _ = line.push(Class::Faint, "none"),
                size => flow.push_start(&mut line, ir, "", &starts[block], size),
            }
            self.push_tags(&mut line, block, column + 16, &[]);
            line
        });
        view.with_notes(notes)
    }

    fn loops(self, title: &'static str) -> View<'a> {
        let (flow, ir, loops) = (self.flow, self.span.after, self.flow.loops());
        let layout = flow.layouts.loops.get_or_init(|| {
            let outermost = loops
                .headers()
                .iter()
                .filter(|&&header| loops.parent(header).is_none());
            let preorder: Vec<Vertex> = outermost
                .flat_map(|&header| loops.blocks(header))
                .copied()
                .collect();
            BlockTree::new(
                flow.cfg.len(),
                &preorder,
                |block| loops.parent(block),
                WIDE,
                |block| flow.name(ir, block),
            )
        });
        // The nest, or a line to say that there is none, and then the irreducible cycles.
        let (nest, cycles) = (layout.blocks.len().max(1), loops.irreducible());
        let gap = usize::from(!layout.blocks.is_empty() && !cycles.is_empty());
        let focus = self
            .first()
            .and_then(|block| layout.rows[block])
            .unwrap_or(0);
        View::new(
            title,
            nest + gap + cycles.len(),
            focus,
            move |row| match layout.blocks.get(row) {
                Some(&block) => {
                    let (mut line, column) = (
                        layout.tree.prefix(row, self.focus),
                        layout.tree.column(COLUMN),
                    );
                    self.push_name(&mut line, block);
                    if loops.is_header(block) {
                        pad(&mut line, column);
                        self.describe_loop(&mut line, block);
                    }
                    self.push_tags(&mut line, block, column, &[]);
                    line
                }
                None if row < nest => Line::of(Class::Faint, "no natural loops"),
                None if row < nest + gap => Line::default(),
                None => {
                    let (mut line, cycle) = (
                        Line::of(Class::Strong, "irreducible cycle"),
                        &cycles[row - nest - gap],
                    );
                    flow.push_list(&mut line, ir, " of ", &cycle.blocks);
                    flow.push_list(&mut line, ir, ", entered at ", &cycle.entries);
                    line
                }
            },
        )
    }

    fn describe_loop(&self, line: &mut Line, header: Vertex) {
        let (flow, ir) = (self.flow, self.span.after);
        let LoopEdges { latches, exits } = flow.loop_edges(header);
        line.push(
            Class::Faint,
            &format!(
                "loop of {}",
                count(flow.loops().blocks(header).len(), "block")
            ),
        );
        flow.push_list(line, ir, ", back edge from ", latches);
        match exits.as_deref() {
            Some([]) => _ = line.push(Class::Faint, ", no exit"),
            Some(exits) => flow.push_list(line, ir, ", exits to ", exits),
            None => {}
        }
    }

    fn control_flow(self, title: &'static str) -> View<'a> {
        let (flow, ir, mut notes) = (self.flow, self.span.after, self.notes());
        let gutter = flow.gutter();
        if gutter.is_crowded() {
            let text = format!(
                "{} marks an edge for which there is no room",
                self.focus.glyph("┄", "~")
            );
            notes.push(Line::of(Class::Faint, &text));
        }
        let view = View::new(
            title,
            2 * flow.cfg.len(),
            2 * self.first().map_or(0, Vertex::index),
            move |row| {
                let (mut line, block) = (gutter.draw(row, self.focus), Vertex::from(row / 2));
                if row.is_multiple_of(2) {
                    let words = [
                        (self.is_untold_header(block), "loop"),
                        (!flow.dominators.contains(block), "unreachable"),
                    ];
                    let tags = words
                        .iter()
                        .filter(|word| word.0)
                        .map(|word| Tag::plain(Class::Faint, word.1));
                    line.push(Class::Plain, " ");
                    return self.row(line, block, 0, &tags.collect::<Vec<_>>());
                }
                if let Some(last) = ir.last(flow.cfg.block(block)) {
                    let text = summary(self.span.dialect, ir, last, 64)
                        .replace('…', self.focus.glyph("…", "..."));
                    line.push(Class::Plain, "   ");
                    line.push(Class::Faint, &text).node = Some(last);
                }
                line
            },
        );
        view.with_notes(notes)
    }

    fn outline(self, title: &'static str, lines: &'a [OutlineLine]) -> View<'a> {
        let first = self.first().map(|block| self.flow.cfg.block(block));
        let focus = first.and_then(|first| lines.iter().position(|line| line.1 == Some(first)));
        View::new(title, lines.len(), focus.unwrap_or(0), move |row| {
            let (text, node) = &lines[row];
            let mut line = Line::default();
            line.push(Class::Plain, text).node = *node;
            if let Some(block) = node.and_then(|node| self.flow.cfg.vertex(node)) {
                self.push_tags(&mut line, block, 0, &[]);
            }
            line
        })
    }
}

/// The parts of a row.
impl Page<'_> {
    /// The block that the eye should land on.
    fn first(&self) -> Option<Vertex> {
        self.selection.tags.first.or(self.flow.tags.first)
    }

    fn is_untold_header(&self, block: Vertex) -> bool {
        self.flow.is_header[block] && !self.flow.tags.of(block).contains(&Tag::role(Role::Header))
    }

    fn notes(&self) -> Vec<Line> {
        let (step, selection) = (&self.flow.tags.notes, &self.selection.tags.notes);
        if selection.is_empty() {
            step
        } else {
            selection
        }
        .clone()
    }

    fn tags(&self, block: Vertex) -> impl Iterator<Item = &Tag> {
        let (step, selection) = (self.flow.tags.of(block), self.selection.tags.of(block));
        step.iter()
            .chain(selection.iter().filter(|tag| !step.contains(tag)))
    }

    fn is_dominated(&self, block: Vertex) -> bool {
        self.selection
            .top
            .is_some_and(|top| top != block && self.flow.dominators.dominates(top, block))
    }

    fn row(&self, mut line: Line, block: Vertex, column: usize, more: &[Tag]) -> Line {
        self.push_name(&mut line, block);
        self.push_tags(&mut line, block, column, more);
        line
    }

    /// A block's name takes the colour of its first tag.
    fn push_name(&self, line: &mut Line, block: Vertex) {
        let (class, mark) = match self
            .tags(block)
            .find(|tag| tag.class == Class::Error)
            .or(self.tags(block).next())
        {
            Some(tag) if tag.class != Class::Accent => (tag.class, None),
            Some(tag) => (Class::Label, tag.mark),
            None => (
                Class::Label,
                self.is_dominated(block).then(|| Mark::noted(Role::Visible)),
            ),
        };
        self.flow.push(line, self.span.after, class, block).mark = mark;
    }

    fn push_tags(&self, line: &mut Line, block: Vertex, column: usize, more: &[Tag]) {
        push_tags(line, column, self.tags(block).chain(more));
    }
}
