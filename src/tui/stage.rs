//! One timeline as the debugger shows it: the place in it, the selection, and what is worked out for that place.

use super::audit::{Audit, Findings};
use super::notes::Notes;
use super::panes::steps::StepList;
use super::panes::viewport::{Aim, CodeLayout, Viewport, Window};
use crate::analysis::{Validity, validity};
use crate::ir::{Change, Journal, NodeId, Role, Shape};
use crate::timeline::{At, Span, Timeline};
use crate::view::dominance::{Dominance, Memo};
use crate::view::{Facts, Line, Marks, Side, StepView, ViewOptions};
use anyhow::{Context, Result};
use ratatui::layout::Size;
use std::sync::atomic::AtomicBool;

/// What the panes are about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    /// A step, or the input.
    Step(At),
    /// The rewrite with this index in its journal, which was declined at this place.
    Declined(At, usize),
    /// All the steps of a pass run.
    Function(usize),
    /// All the steps of the pass that starts with this pass run.
    Pass(usize),
}

impl Shown {
    /// A declined rewrite of irstep's own passes, whose pass runs are the journal's sections.
    pub fn declined(journal: &Journal, index: usize) -> Shown {
        let pass_run = journal
            .sections()
            .partition_point(|section| section.declined.end <= index);
        let step =
            journal.declined()[index].after as usize - journal.sections()[pass_run].steps.start;
        Shown::Declined(At { pass_run, step }, index)
    }

    /// Where in the timeline it starts.
    pub fn at(self) -> At {
        match self {
            Shown::Step(at) | Shown::Declined(at, _) => at,
            Shown::Function(pass_run) | Shown::Pass(pass_run) => At { pass_run, step: 0 },
        }
    }
}

/// The steps that are shown, in the trace that holds a pass run.
#[derive(Clone, Copy)]
pub struct Extent {
    pub pass_run: usize,
    pub from: usize,
    pub to: usize,
}

/// What is worked out once for what is shown.
pub struct Scene {
    pub extent: Extent,
    pub validity: Validity,
    /// The node that it is all about.
    pub subject: NodeId,
    pub function: NodeId,
    pub why: Option<Vec<Line>>,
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

pub struct Stage {
    pub title: String,
    pub timeline: Box<dyn Timeline>,
    pub audit: Option<Audit>,
    pub list: StepList,
    pub viewport: Viewport,
    pub notes: Notes,
    shown: Shown,
    /// In a review, whether only the other side makes a step here.
    is_waiting: bool,
    /// The step from which the combined diff runs.
    mark: Option<At>,
    /// A node, and a pass run of the trace that it belongs to.
    selected: Option<(usize, NodeId)>,
    scene: Option<Scene>,
    facts: Facts,
    /// The last pass run of the trace that the facts are of.
    facts_trace: usize,
    memo: Memo,
}

impl Stage {
    pub fn new(title: &str, mut timeline: Box<dyn Timeline>) -> Stage {
        let audit = Audit::start(&mut *timeline);
        let (title, shown, (list, viewport, facts)) = (
            title.to_owned(),
            Shown::Step(At::default()),
            Default::default(),
        );
        let mut stage = Stage {
            title,
            timeline,
            audit,
            list,
            viewport,
            notes: Notes::default(),
            shown,
            is_waiting: false,
            mark: None,
            selected: None,
            scene: None,
            facts,
            facts_trace: 0,
            memo: Memo::default(),
        };
        stage.refresh();
        stage
    }

    /// Looks at the input again, as more of the timeline is known, and unfolds the way to the first step.
    pub fn refresh(&mut self) {
        let mut pass_runs = 1..self.timeline.pass_run_count();
        let first = pass_runs.find(|&pass_run| self.timeline.pass_run(pass_run).steps != Some(0));
        if let Some(first) = first.filter(|_| self.list.open_run.is_none()) {
            self.list.open(&*self.timeline, first);
            self.show(self.shown);
        }
        self.scene.iter_mut().for_each(|scene| scene.why = None);
    }

    /// The title without its folder.
    pub fn short_title(&self) -> &str {
        self.title.rsplit('/').next().unwrap_or_default()
    }

    /// What the check has found, if it is over.
    pub fn findings(&self) -> Option<&Findings> {
        self.audit.as_ref()?.findings()
    }

    /// Waits for the check.
    pub fn checked(&mut self, cancelled: &AtomicBool) -> Result<&Findings> {
        self.audit
            .iter_mut()
            .try_for_each(|audit| audit.wait(cancelled))?;
        self.findings()
            .context("only a whole run of irstep's own passes is checked")
    }

    pub fn shown(&self) -> Shown {
        self.shown
    }

    pub fn show(&mut self, shown: Shown) {
        let pass_run = shown.at().pass_run;
        if !self.shares_trace(self.shown.at().pass_run, pass_run) || matches!(shown, Shown::Pass(_))
        {
            self.viewport.reset();
        }
        match shown {
            Shown::Step(_) | Shown::Declined(..) if pass_run > 0 => {
                self.list.open(&*self.timeline, pass_run)
            }
            Shown::Function(_) => self.list.open_run = Some(self.timeline.pass_run(pass_run).run),
            _ => {}
        }
        self.list.with_declined |= matches!(shown, Shown::Declined(..));
        (self.shown, self.scene, self.is_waiting) = (shown, None, false);
        (self.viewport.aim, self.viewport.site, self.viewport.shift) = (Aim::Change, None, 0);
    }

    /// Shows the program as it stands at a place, while the other side of a review makes a step on `subject`.
    pub fn wait_at(&mut self, at: At, subject: Option<NodeId>) {
        self.show(Shown::Step(at));
        self.is_waiting = true;
        if let Some(subject) = subject.filter(|&subject| self.span().after.is_live(subject)) {
            let span = self.span();
            let function = span.dialect.function_of(span.after, subject);
            let scene = self.scene();
            (scene.subject, scene.function) = (subject, function.unwrap_or(scene.function));
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// Shows the declined rewrite with this index in the journal.
    pub fn show_declined(&mut self, index: usize) {
        let shown = Shown::declined(self.span().journal, index);
        self.show(shown);
    }

    pub fn mark(&self) -> Option<At> {
        self.mark
    }

    pub fn set_mark(&mut self, mark: Option<At>) {
        self.mark = mark;
        self.show(self.shown);
    }

    pub fn shares_trace(&self, a: usize, b: usize) -> bool {
        a == b || self.timeline.last_sibling(a) == self.timeline.last_sibling(b)
    }

    /// The selected node, if it belongs to the program on the screen.
    pub fn selected(&mut self) -> Option<NodeId> {
        let here = self.scene().extent.pass_run;
        let (_, node) = self
            .selected
            .filter(|&(pass_run, _)| self.shares_trace(pass_run, here))?;
        let span = self.span();
        (span.after.is_live(node) || span.before.is_live(node)).then_some(node)
    }

    pub fn select(&mut self, node: Option<NodeId>) {
        let pass_run = self.scene().extent.pass_run;
        self.selected = node.map(|node| (pass_run, node));
    }

    /// Selects a node and scrolls to it.
    pub fn go_to(&mut self, node: NodeId) {
        self.select(Some(node));
        let side = if self.span().after.is_live(node) {
            Side::After
        } else {
            Side::Before
        };
        self.viewport.aim = Aim::Node(side, node);
    }

    /// The node that a question is about: the selected one, or else the step's own.
    pub fn topic(&mut self) -> NodeId {
        self.selected().unwrap_or_else(|| self.scene().subject)
    }

    pub fn scene(&mut self) -> &mut Scene {
        if self.scene.is_none() {
            self.scene = Some(self.work_out());
        }
        self.scene.as_mut().expect("it was just worked out")
    }

    pub fn span(&mut self) -> Span<'_> {
        self.scene();
        let scene = self.scene.as_ref().expect("it was just worked out");
        span_of(&mut *self.timeline, scene.extent, &scene.pointers)
    }

    /// Where the changes are.
    pub fn sites(&mut self) -> &[(Side, NodeId)] {
        self.scene().marks.sites()
    }

    /// The one of them to which the window goes.
    pub fn main_site(&mut self) -> Option<(Side, NodeId)> {
        self.scene().marks.main_site()
    }

    /// The code window, for one side's area of this size.
    pub fn window(&mut self, style: CodeStyle, size: Size) -> Window<'_> {
        self.scene();
        let scene = self.scene.as_ref().expect("it was just worked out");
        let span = span_of(&mut *self.timeline, scene.extent, &scene.pointers);
        let CodeStyle {
            layout,
            details,
            ascii,
        } = style;
        let (side_by_side, widest) = (
            layout == CodeLayout::Split,
            Some(self.viewport.widest(size)),
        );
        let options = ViewOptions {
            details,
            side_by_side,
            widest,
            facts: Some(&self.facts),
        };
        let view = StepView::new(span, &scene.marks, options);
        Window {
            span,
            marks: &scene.marks,
            view,
            subject: scene.subject,
            viewport: &mut self.viewport,
            layout,
            size,
            ascii,
        }
    }

    /// The dominance views of the function that holds the selection or the step, and the pass's facts.
    pub fn analyses(&mut self) -> (Span<'_>, &Dominance, &Facts) {
        let selected = self.selected();
        let scene = self.scene.as_mut().expect("selecting works the scene out");
        let span = span_of(&mut *self.timeline, scene.extent, &scene.pointers);
        let of_selected = selected.and_then(|node| span.dialect.function_of(span.after, node));
        let function = of_selected.unwrap_or(scene.function);
        scene.dominance.take_if(|(known, _)| *known != function);
        let (_, dominance) = scene.dominance.get_or_insert_with(|| {
            (
                function,
                self.memo.dominance(scene.extent.pass_run, span, function),
            )
        });
        (span, dominance, &self.facts)
    }

    fn work_out(&mut self) -> Scene {
        let extent = self.extent();
        let last = self.timeline.last_sibling(extent.pass_run);
        if std::mem::replace(&mut self.facts_trace, last) != last {
            self.facts = Facts::default();
        }
        let (trace, section) = self.timeline.open(extent.pass_run);
        let validity = validity(trace, extent.to);
        let journal = trace.journal();
        self.facts.seek(journal, extent.to);
        let mut pointers = Vec::new();
        // The input is shown where the first step will happen.
        let first_busy = || {
            journal
                .sections()
                .iter()
                .position(|section| !section.steps.is_empty() || !section.declined.is_empty())
        };
        let section = if extent.to == 0 && extent.pass_run == 0 {
            first_busy().unwrap_or(section)
        } else {
            section
        };
        let mut function = journal.sections()[section].function;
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
        let span = span_of(&mut *self.timeline, extent, &pointers);
        let (dialect, ir) = (span.dialect, span.after);
        let marks = Marks::new(&span);
        // Several steps may lie in several functions, and the window goes to one of them.
        if let Some((side, site)) = marks.main_site().filter(|_| extent.to - extent.from > 1) {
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
        Scene {
            extent,
            validity,
            subject,
            function,
            why: None,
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
            Shown::Function(_) => end.step = self.timeline.steps_in(pass_run),
            Shown::Pass(_) => {
                let run = self.timeline.run_of(pass_run);
                let mut last = run.end - 1;
                // In a log each function is a program of its own, so the first one that changed stands for the pass.
                if !self.shares_trace(pass_run, last) {
                    pass_run = run
                        .clone()
                        .find(|&pass_run| self.timeline.steps_in(pass_run) > 0)
                        .unwrap_or(pass_run);
                    last = pass_run;
                }
                (start, end) = (
                    At { pass_run, step: 0 },
                    At {
                        pass_run: last,
                        step: self.timeline.steps_in(last),
                    },
                );
            }
        }
        let to = self.timeline.locate(end).1;
        Extent {
            pass_run,
            from: self.timeline.locate(start).1,
            to,
        }
    }
}

fn span_of<'a>(timeline: &'a mut dyn Timeline, extent: Extent, pointers: &'a [Change]) -> Span<'a> {
    // A log's trace grows on demand, and a marked step may lie beyond the pass run that is shown.
    if timeline.open(extent.pass_run).0.len() < extent.to {
        timeline.open(timeline.last_sibling(extent.pass_run));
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
