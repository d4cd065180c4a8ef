//! What the panes draw from, worked out once for each place of the cursor.

use super::{Cursor, Shown};
use crate::analysis::{Validity, stack_of, stack_of_step, validity};
use crate::ir::{Change, Frame, NodeId, Role, Shape};
use crate::timeline::{At, Span, Timeline};
use crate::tui::panes::viewport::{CodeLayout, Window};
use crate::view::dominance::Dominance;
use crate::view::{Facts, Line, Marks, Side, StepView, ViewOptions};
use ratatui::layout::Size;

/// How many nodes of a function are asked for a location before it is taken to have none.
const SEARCHED_FOR_LOCATIONS: usize = 400;

/// The steps that are shown, in the trace that holds a pass run.
#[derive(Clone, Copy)]
pub struct Extent {
    pub pass_run: usize,
    pub from: usize,
    pub to: usize,
}

/// What is worked out once for what is shown.
pub struct CachedView {
    pub extent: Extent,
    pub validity: Validity,
    /// The node that it is all about.
    pub subject: NodeId,
    pub function: NodeId,
    pub why: Option<Vec<Line>>,
    /// The first location in the function, if it has any.
    first_frame: Option<Frame>,
    marks: Marks,
    /// A declined rewrite changes nothing, so it points at its nodes with these.
    pointers: Vec<Change>,
    dominance: Option<(NodeId, Dominance)>,
}

/// How code is drawn.
#[derive(Clone, Copy, Default)]
pub struct CodeStyle {
    pub layout: CodeLayout,
    pub details: bool,
    pub ascii: bool,
}

impl Cursor {
    pub fn view(&mut self) -> &mut CachedView {
        if self.cached.is_none() {
            self.cached = Some(self.make_view());
        }
        self.cached.as_mut().expect("it was just worked out")
    }

    pub fn span(&mut self) -> Span<'_> {
        self.view();
        let cached = self.cached.as_ref().expect("it was just worked out");
        span_of(&mut *self.session.timeline, cached.extent, &cached.pointers)
    }

    /// The first location in the function on the screen, if it has any.
    pub fn first_frame(&mut self) -> Option<Frame> {
        self.view().first_frame.clone()
    }

    /// The inlining stack of the selected code, or else of the step.
    pub fn stack(&mut self) -> Vec<Frame> {
        let (selected, subject, span) = (self.selected(), self.view().subject, self.span());
        match selected {
            Some(node) => stack_of(span.dialect, span.holding(node), node),
            None => stack_of_step(&span, subject),
        }
    }

    /// Where the changes are.
    pub fn sites(&mut self) -> &[(Side, NodeId)] {
        self.view().marks.sites()
    }

    /// The one of them to which the window goes.
    pub fn main_site(&mut self) -> Option<(Side, NodeId)> {
        self.view().marks.main_site()
    }

    /// The code window, for one side's area of this size.
    pub fn window(&mut self, style: CodeStyle, size: Size) -> Window<'_> {
        self.view();
        let cached = self.cached.as_ref().expect("it was just worked out");
        let span = span_of(&mut *self.session.timeline, cached.extent, &cached.pointers);
        let CodeStyle {
            layout,
            details,
            ascii,
        } = style;
        let side_by_side = layout == CodeLayout::Split;
        let widest = Some(self.viewport.widest(size));
        let options = ViewOptions {
            details,
            side_by_side,
            widest,
            facts: Some(&self.facts),
            ..ViewOptions::default()
        };
        let view = StepView::new(span, &cached.marks, options);
        Window {
            span,
            marks: &cached.marks,
            view,
            subject: cached.subject,
            viewport: &mut self.viewport,
            layout,
            size,
            ascii,
        }
    }

    /// The dominance views of the function that holds the selection or the step, and the pass's facts.
    pub fn analyses(&mut self) -> (Span<'_>, &Dominance, &Facts) {
        let selected = self.selected();
        let cached = self.cached.as_mut().expect("selecting works the view out");
        let span = span_of(&mut *self.session.timeline, cached.extent, &cached.pointers);
        let of_selected = selected.and_then(|node| span.dialect.function_of(span.after, node));
        let function = of_selected.unwrap_or(cached.function);
        cached.dominance.take_if(|(known, _)| *known != function);
        let (_, dominance) = cached.dominance.get_or_insert_with(|| {
            (
                function,
                self.memo.dominance(cached.extent.pass_run, span, function),
            )
        });
        (span, dominance, &self.facts)
    }

    fn make_view(&mut self) -> CachedView {
        let extent = self.extent();
        let last = self.session.timeline.last_of_trace(extent.pass_run);
        if std::mem::replace(&mut self.facts_trace, last) != last {
            self.facts = Facts::default();
        }
        let only = self.session.function().map(str::to_owned);
        let (trace, section) = self.session.timeline.open(extent.pass_run);
        let validity = validity(trace, extent.to);
        let journal = trace.journal();
        self.facts.seek(journal, extent.to);
        let mut pointers = Vec::new();
        let mut function = journal.sections()[section].function;
        // The input is shown at the function that the session keeps to, or else where the first step will happen.
        if extent.to == 0 && extent.pass_run == 0 {
            let named = only.and_then(|only| {
                let functions = trace.dialect().named_functions(trace.ir());
                functions.into_iter().find(|(_, name)| *name == only)
            });
            let mut sections = journal.sections().iter();
            let busy = sections.find(|it| !it.steps.is_empty() || !it.declined.is_empty());
            function = named
                .map(|(node, _)| node)
                .or(busy.map(|it| it.function))
                .unwrap_or(function);
        }
        let subject = match (self.shown, &validity) {
            (Shown::Declined(_, index), _) => {
                let declined = &journal.declined()[index];
                pointers = declined.pointers();
                declined.subject
            }
            (Shown::Step(at), _) if at.step > 0 => {
                journal.steps()[journal.sections()[section].steps.start + at.step - 1].subject
            }
            (Shown::Step(_), Validity::Faulty(faults)) => {
                pointers.extend(
                    faults
                        .iter()
                        .map(|fault| Change::noted(fault.node, Role::Obstruction)),
                );
                function = trace.ir().root();
                faults[0].node
            }
            _ => function,
        };
        let span = span_of(&mut *self.session.timeline, extent, &pointers);
        let (dialect, ir) = (span.dialect, span.after);
        let marks = Marks::new(&span);
        // Several steps may lie in several functions, and the window goes to one of them.
        if extent.to - extent.from > 1
            && let Some((side, site)) = marks.main_site()
        {
            function = dialect
                .function_of(side.of(&span), site)
                .unwrap_or(function);
        }
        if function == ir.root() || !ir.is_live(function) {
            let around = ir
                .is_live(subject)
                .then(|| dialect.function_of(ir, subject))
                .flatten();
            let first = || {
                ir.subtree(ir.root())
                    .take(10_000)
                    .find(|&node| dialect.shape(ir, node) == Shape::Function)
            };
            function = around.or_else(first).unwrap_or(ir.root());
        }

        let first_frame = dialect.locations().and_then(|locations| {
            ir.subtree(function)
                .take(SEARCHED_FOR_LOCATIONS)
                .find_map(|node| {
                    locations
                        .stack(ir, node)
                        .pop()
                        .filter(|frame| frame.line > 0)
                })
        });
        CachedView {
            extent,
            validity,
            subject,
            function,
            why: None,
            first_frame,
            marks,
            pointers,
            dominance: None,
        }
    }

    fn extent(&mut self) -> Extent {
        let mut pass_run = self.shown.at().pass_run;
        let (mut start, mut end) = (self.shown.at(), self.shown.at());
        match self.shown {
            Shown::Step(_) if self.is_waiting => {}
            Shown::Step(at) => {
                start.step = at.step.saturating_sub(1);
                if let Some(mark) = self
                    .mark
                    .filter(|mark| *mark != at && self.shares_trace(mark.pass_run, pass_run))
                {
                    (start, end) = (mark.min(at), mark.max(at));
                }
            }
            Shown::Declined(..) => {}
            Shown::Function(_) => end.step = self.session.timeline.steps_in(pass_run),
            Shown::Pass(_) => {
                let run = self.session.timeline.run_of(pass_run);
                let mut last = run.end - 1;
                // In a log each function is a program of its own, so the first one that changed stands for the pass.
                if !self.shares_trace(pass_run, last) {
                    pass_run = run
                        .clone()
                        .find(|&pass_run| self.session.timeline.steps_in(pass_run) > 0)
                        .unwrap_or(pass_run);
                    last = pass_run;
                }
                (start, end) = (At::start(pass_run), self.session.timeline.end_of(last));
            }
        }
        let to = self.session.timeline.locate(end).1;
        Extent {
            pass_run,
            from: self.session.timeline.locate(start).1,
            to,
        }
    }
}

fn span_of<'a>(timeline: &'a mut dyn Timeline, extent: Extent, pointers: &'a [Change]) -> Span<'a> {
    // A log's trace grows on demand, and a marked step may lie beyond the pass run that is shown.
    if timeline.open(extent.pass_run).0.len() < extent.to {
        timeline.open(timeline.last_of_trace(extent.pass_run));
    }
    let span = timeline
        .open(extent.pass_run)
        .0
        .span(extent.from, extent.to);
    if pointers.is_empty() {
        span
    } else {
        Span {
            changes: pointers,
            ..span
        }
    }
}
