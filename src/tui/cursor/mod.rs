//! One timeline as the debugger shows it: the place in it, and the selection.

mod notes;
mod view;

pub use view::{CachedView, CodeStyle, Extent};

use super::panes::steps::StepList;
use super::panes::viewport::{Aim, Viewport};
use crate::analysis::SourceLine;
use crate::ir::{NodeId, Origin};
use crate::session::{Anchor, Session};
use crate::timeline::{At, Timeline};
use crate::view::dominance::Memo;
use crate::view::{Class, Facts, Line, Side};
use anyhow::Result;
use std::ops::Range;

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
    /// The step that ends at a place or, at the start of a pass run, all of that.
    pub fn of(at: At) -> Shown {
        if at.step == 0 && at.pass_run > 0 {
            Shown::Function(at.pass_run)
        } else {
            Shown::Step(at)
        }
    }

    /// Where in the timeline it starts.
    pub fn at(self) -> At {
        match self {
            Shown::Step(at) | Shown::Declined(at, _) => at,
            Shown::Function(pass_run) | Shown::Pass(pass_run) => At::start(pass_run),
        }
    }
}

/// Where the user is in a session.
pub struct Cursor {
    pub title: String,
    pub session: Session,
    /// The timeline's warning, as the user was last told it.
    warning: Option<String>,
    pub list: StepList,
    pub viewport: Viewport,
    /// Whether the user has switched the folding of bookkeeping from how the session starts.
    pub is_unfolded: bool,
    /// The source line that the user has gone to, which need not have any code.
    pub line: Option<SourceLine>,
    shown: Shown,
    /// In a review, whether only the other side makes a step here.
    is_waiting: bool,
    /// The step from which the combined diff runs.
    mark: Option<At>,
    /// A node, and a pass run of the trace that it belongs to.
    selected: Option<(usize, NodeId)>,
    cached: Option<CachedView>,
    facts: Facts,
    /// The last pass run of the trace that the facts are of.
    facts_trace: usize,
    memo: Memo,
}

impl Cursor {
    pub fn new(mut session: Session) -> Cursor {
        session.start_background();
        let mut cursor = Cursor {
            title: session.recipe().title(),
            warning: session.timeline.warning(),
            session,
            list: StepList::default(),
            viewport: Viewport::default(),
            shown: Shown::Step(At::default()),
            is_unfolded: false,
            line: None,
            is_waiting: false,
            mark: None,
            selected: None,
            cached: None,
            facts: Facts::default(),
            facts_trace: 0,
            memo: Memo::default(),
        };
        cursor.refresh();
        cursor
    }

    /// Forgets all nodes and places, since the session has made its timeline again, and goes to one.
    pub fn restart(&mut self, at: At) {
        self.list = StepList {
            with_declined: self.list.with_declined,
            ..StepList::default()
        };
        (self.mark, self.selected, self.warning) = (None, None, self.session.timeline.warning());
        (self.viewport, self.facts, self.memo) = Default::default();
        self.shown = Shown::Step(At::default());
        self.refresh();
        self.show(Shown::of(at));
    }

    /// Lets the session give a pass run other steps, which it says it has, and keeps the place,
    /// the selection and the mark as well as they can be kept.
    pub fn follow(&mut self, change: impl FnOnce(&mut Session) -> bool) -> bool {
        let timeline = self.session.timeline();
        let anchor = self
            .selected
            .and_then(|(pass_run, node)| Anchor::of(timeline, pass_run, node));
        // A declined rewrite keeps its position in its pass run, while those before may grow in number.
        let declined = match self.shown {
            Shown::Declined(at, index) => Some((
                at.pass_run,
                index - declined_in(timeline, at.pass_run).start,
            )),
            _ => None,
        };
        if !change(&mut self.session) {
            return false;
        }
        let timeline = self.session.timeline();
        self.selected = anchor
            .and_then(|it| it.find(timeline))
            .map(|(pass_run, _, node)| (pass_run, node));
        let mut within = |at: At| At {
            step: at.step.min(timeline.steps_in(at.pass_run)),
            ..at
        };
        self.mark = self.mark.map(&mut within);
        if let Shown::Step(at) | Shown::Declined(at, _) = self.shown {
            self.shown = Shown::of(within(at));
        }
        (self.cached, self.facts, self.memo) = Default::default();
        if let Some((pass_run, position)) = declined
            && let Some(index) = declined_in(self.session.timeline(), pass_run).nth(position)
        {
            (self.shown, self.cached) = (self.declined(index), None);
        }
        self.viewport.reset();
        true
    }

    /// Takes in the work in the background, and says whether there is more to show.
    pub fn poll(&mut self) -> bool {
        let has_news = self.session.poll();
        if has_news && self.shown == Shown::Step(At::default()) {
            self.refresh();
        }
        has_news
    }

    /// Waits for the work in the background.
    pub fn settle(&mut self) -> Result<()> {
        self.session.settle()?;
        if self.shown == Shown::Step(At::default()) {
            self.refresh();
        }
        Ok(())
    }

    /// A warning that has come up since the timeline was opened, such as that its file has changed.
    pub fn fresh_warning(&mut self) -> Option<Line> {
        let warning = self.session.timeline.warning();
        if std::mem::replace(&mut self.warning, warning) == self.warning {
            return None;
        }
        self.forget_reason();
        Some(Line::of(Class::Error, self.warning.as_ref()?))
    }

    /// The last of the steps that are shown.
    pub fn place(&mut self) -> At {
        let extent = self.view().extent;
        match self.shown {
            Shown::Step(at) => at,
            _ => self.session.timeline.place(extent.pass_run, extent.to),
        }
    }

    /// Looks at the input again, as more of the timeline is known, and unfolds the way to the first step.
    pub fn refresh(&mut self) {
        let mut pass_runs = 1..self.session.timeline.pass_run_count();
        let first =
            pass_runs.find(|&pass_run| self.session.timeline.pass_run(pass_run).steps != Some(0));
        if self.list.open_run.is_none()
            && let Some(first) = first
        {
            self.list.open(&*self.session.timeline, first);
            self.show(self.shown);
        }
        self.forget_reason();
    }

    fn forget_reason(&mut self) {
        if let Some(cached) = &mut self.cached {
            cached.why = None;
        }
    }

    /// The title without its folder.
    pub fn short_title(&self) -> &str {
        match self.session.recipe() {
            // A command line is known by its start.
            crate::session::Recipe::Compile(_) => &self.title,
            _ => self.title.rsplit('/').next().unwrap_or_default(),
        }
    }

    /// How the step on the screen is known, or else the steps of its pass run.
    pub fn origin(&mut self) -> Origin {
        match self.shown {
            Shown::Step(at) if at.step > 0 => {
                let (trace, step) = self.session.timeline.locate(at);
                trace.journal().steps()[step - 1].origin
            }
            shown => self.session.timeline.pass_run(shown.at().pass_run).origin,
        }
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
                self.list.open(&*self.session.timeline, pass_run)
            }
            Shown::Function(_) => {
                self.list.open_run = Some(self.session.timeline.pass_run(pass_run).run)
            }
            _ => {}
        }
        self.list.with_declined |= matches!(shown, Shown::Declined(..));
        self.line = None;
        (self.shown, self.cached, self.is_waiting) = (shown, None, false);
        (self.viewport.aim, self.viewport.site, self.viewport.shift) = (Aim::Change, None, 0);
    }

    /// Shows the program as it stands at a place, while the other side of a review makes a step on `subject`.
    pub fn wait_at(&mut self, at: At, subject: Option<NodeId>) {
        self.show(Shown::Step(at));
        self.is_waiting = true;
        if let Some(subject) = subject.filter(|&subject| self.span().after.is_live(subject)) {
            let span = self.span();
            let function = span.dialect.function_of(span.after, subject);
            let cached = self.view();
            (cached.subject, cached.function) = (subject, function.unwrap_or(cached.function));
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    /// The declined rewrite with this index in the journal of the code on the screen.
    pub fn declined(&mut self, index: usize) -> Shown {
        let here = self.view().extent.pass_run;
        self.declined_in_trace_of(here, index)
    }

    fn declined_in_trace_of(&mut self, here: usize, index: usize) -> Shown {
        let journal = self.session.timeline.open(here).0.journal();
        let section = journal
            .sections()
            .partition_point(|section| section.declined.end <= index);
        let step =
            journal.declined()[index].after as usize - journal.sections()[section].steps.start;
        let pass_run = self.session.timeline.pass_run_of_section(here, section);
        Shown::Declined(At { pass_run, step }, index)
    }

    pub fn show_declined(&mut self, index: usize) {
        let shown = self.declined(index);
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
        a == b || self.session.timeline.last_of_trace(a) == self.session.timeline.last_of_trace(b)
    }

    /// The selected node, if it belongs to the program on the screen.
    pub fn selected(&mut self) -> Option<NodeId> {
        let here = self.view().extent.pass_run;
        let (_, node) = self
            .selected
            .filter(|&(pass_run, _)| self.shares_trace(pass_run, here))?;
        let span = self.span();
        (span.after.is_live(node) || span.before.is_live(node)).then_some(node)
    }

    pub fn select(&mut self, node: Option<NodeId>) {
        let pass_run = self.view().extent.pass_run;
        (self.selected, self.line) = (node.map(|node| (pass_run, node)), None);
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
        self.selected().unwrap_or_else(|| self.view().subject)
    }
}

/// The indices in its journal of the rewrites that a pass run declined.
fn declined_in(timeline: &mut dyn Timeline, pass_run: usize) -> Range<usize> {
    let (trace, section) = timeline.open(pass_run);
    trace.journal().sections()[section].declined.clone()
}
