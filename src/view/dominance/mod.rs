//! The dominance views of a function of any dialect, as lines that the debugger and every report draw.
//!
//! A function of blocks has a dominator tree, a post-dominator tree, frontiers, a loop nest, a control-flow graph and
//! its dialect's outlines. Any other function has a scope tree.

mod blocks;
mod flow;
mod gutter;
mod print;
mod scopes;
mod structure;
mod tags;
mod tree;
mod values;

use crate::graph::Cfg;
use crate::ir::{NodeId, Store};
use crate::timeline::Span;
use crate::view::{Class, Line};
use flow::Flow;
use scopes::Scopes;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use structure::{Structure, stale_blocks, touches_an_edge};

/// The most nodes of one function that a frame looks at.
const NODES: usize = 40_000;

/// What is costly about one function at one step. Keep it until either changes, and give its methods the same span.
pub struct Dominance(Body);

enum Body {
    Blocks(Box<Flow>),
    Scopes(Scopes),
}

/// What may change from one frame to the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct Focus {
    /// A definition, a use or a block.
    pub selected: Option<NodeId>,
    /// Whether to draw with ASCII characters only.
    pub ascii: bool,
}

/// A titled list of lines, each made when it is asked for.
pub struct View<'a> {
    /// The heading.
    pub title: &'static str,
    /// The row to scroll to.
    pub focus: usize,
    rows: usize,
    draw: Box<dyn Fn(usize) -> Line + 'a>,
    /// Lines after the rows.
    notes: Vec<Line>,
}

/// The graphs at the ends of the last span. A neighbouring step shares one of them. One that touches no edge needs no
/// other, and so costs only its own size.
#[derive(Default)]
pub struct Memo(Vec<CachedCfg>);

struct CachedCfg {
    pass_run: usize,
    function: NodeId,
    /// The steps at which the function is known to have this graph.
    steps: RangeInclusive<usize>,
    structure: Arc<Structure>,
}

impl Memo {
    /// Analyses a function, or the root, as it stands at the end of a span in this pass run of one timeline. Of a huge
    /// function, only the code around the step and the cursor is looked at, so that a frame stays quick.
    pub fn dominance(&mut self, pass_run: usize, span: Span, function: NodeId) -> Dominance {
        self.within(pass_run, span, function, NODES)
    }

    /// `budget` is the most nodes that a walk over the whole function may visit.
    fn within(
        &mut self,
        pass_run: usize,
        span: Span,
        function: NodeId,
        budget: usize,
    ) -> Dominance {
        if Cfg::entry_of(span.dialect, span.after, function).is_none() {
            return Dominance(Body::Scopes(Scopes::new(span, function, budget)));
        }
        self.0
            .retain(|known| (known.pass_run, known.function) == (pass_run, function));
        let ([from, to], is_touched) = (span.steps, touches_an_edge(span));
        let has_before = is_touched && span.before.is_live(function);
        let after_steps = if is_touched { to..=to } else { from..=to };
        let known = |steps: &RangeInclusive<usize>| {
            let holds = |known: &&CachedCfg| {
                known.steps.contains(steps.start()) || known.steps.contains(steps.end())
            };
            Some(self.0.iter().find(holds)?.structure.clone())
        };
        // The graph at one end of the span is mostly that at the other.
        let analyse = |ir: &Store, other: Option<Arc<Structure>>| {
            let cfg = match other.and_then(|other| Some((other, stale_blocks(span, function)?))) {
                Some((other, stale)) => other.cfg.updated(span.dialect, ir, function, &stale),
                None => Cfg::of(span.dialect, ir, function),
            };
            Arc::new(Structure::new(cfg))
        };
        let old = has_before.then(|| known(&(from..=from))).flatten();
        let after = known(&after_steps).unwrap_or_else(|| analyse(span.after, old.clone()));
        let before =
            has_before.then(|| old.unwrap_or_else(|| analyse(span.before, Some(after.clone()))));
        // Steps keep a function in SSA form, and finding that out for a huge one takes longer than its dominators.
        if self
            .0
            .iter()
            .any(|known| known.structure.is_large_ssa.get() == Some(&true))
        {
            after.is_large_ssa.get_or_init(|| true);
        }
        let flow = Flow::new(span, function, after.clone(), before.clone(), budget);
        let ends = [(from..=from, before), (after_steps, Some(after))];
        self.0 = Vec::from_iter(ends.into_iter().filter_map(|(steps, structure)| {
            Some(CachedCfg {
                pass_run,
                function,
                steps,
                structure: structure?,
            })
        }));
        Dominance(Body::Blocks(Box::new(flow)))
    }
}

impl Dominance {
    /// As [`Memo::dominance`], but leaves nothing out, whatever the size.
    pub fn whole(span: Span, function: NodeId) -> Dominance {
        Memo::default().within(0, span, function, usize::MAX)
    }

    /// Whether the function is made of blocks.
    fn has_blocks(&self) -> bool {
        matches!(self.0, Body::Blocks(_))
    }

    /// The index of the control-flow graph among the views, if there is one.
    pub fn graph(&self) -> Option<usize> {
        self.has_blocks().then_some(blocks::GRAPH)
    }

    /// The title of each view. There is at least one.
    pub fn titles(&self, span: Span) -> Vec<&'static str> {
        match &self.0 {
            Body::Blocks(_) => blocks::titles(span),
            Body::Scopes(_) => vec![scopes::TITLE],
        }
    }

    /// One view at full size, by its index in [`Dominance::titles`]. An index past the end gives the first.
    pub fn view<'a>(&'a self, span: Span<'a>, focus: Focus, index: usize) -> View<'a> {
        match &self.0 {
            Body::Blocks(flow) => blocks::view(flow, span, focus, index),
            Body::Scopes(scopes) => scopes.view(span, focus),
        }
    }

    /// The one view for a pane of about 30 columns and this many rows. It may still be longer than the pane.
    pub fn side<'a>(&'a self, span: Span<'a>, focus: Focus, height: usize) -> View<'a> {
        match &self.0 {
            Body::Blocks(flow) => blocks::side(flow, span, focus),
            Body::Scopes(scopes) => scopes.side(span, focus, height),
        }
    }
}

impl<'a> View<'a> {
    fn new(
        title: &'static str,
        rows: usize,
        focus: usize,
        draw: impl Fn(usize) -> Line + 'a,
    ) -> View<'a> {
        View {
            title,
            focus,
            rows,
            draw: Box::new(draw),
            notes: Vec::new(),
        }
    }

    fn with_notes(mut self, notes: Vec<Line>) -> View<'a> {
        if self.rows > 0 && !notes.is_empty() {
            self.notes.push(Line::default());
        }
        self.notes.extend(notes);
        self
    }

    /// The number of lines.
    pub fn len(&self) -> usize {
        self.rows + self.notes.len()
    }

    /// Whether there are no lines.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The lines of a range, as far as there are any.
    pub fn lines(&self, range: Range<usize>) -> impl Iterator<Item = Line> + '_ {
        (range.start..range.end.min(self.len())).map(|row| match row.checked_sub(self.rows) {
            Some(note) => self.notes[note].clone(),
            None => (self.draw)(row),
        })
    }

    /// The lines that fill a pane of this height, with the focus in sight.
    pub fn window(&self, height: usize) -> impl Iterator<Item = Line> + '_ {
        let top = self
            .focus
            .saturating_sub(height / 2)
            .min(self.len().saturating_sub(height));
        self.lines(top..top + height)
    }
}

impl Focus {
    /// One of two spellings.
    fn glyph(self, unicode: &'static str, ascii: &'static str) -> &'static str {
        if self.ascii { ascii } else { unicode }
    }
}

/// Fills a line with blanks up to a column, and with at least two.
fn pad(line: &mut Line, column: usize) {
    line.push(
        Class::Plain,
        &" ".repeat(column.saturating_sub(line.width()).max(2)),
    );
}

#[cfg(test)]
mod tests;
