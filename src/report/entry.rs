//! A step or a declined rewrite, put into words and lines. It no longer needs its timeline.

use crate::dominance::side_pane;
use crate::ir::{Change, ChangeKind, NodeId, Role, summary};
use crate::timeline::{At, Span, Timeline};
use crate::view::{self, Class, Facts, Hunk, Line, ViewOptions, change_text};

/// The rows of one step's diff. A step that moves a whole function would otherwise make a report quadratic.
const STEP_ROWS: usize = 60;
/// The unmarked rows above and below a change.
const CONTEXT: usize = 2;
/// The rows that show a place at which nothing happens, such as the input.
const OPENING_ROWS: usize = 16;
/// The rows of a pane beside a short diff.
const PANE_ROWS: usize = 12;
/// The rows of a pane of facts.
const FACT_ROWS: usize = 8;
/// Beyond this many facts about a function, gathering them again for each step would cost too much.
const MOST_FACTS: usize = 20_000;
/// The bytes of code that stand for what blocked a rewrite.
const BLOCKER_WIDTH: usize = 200;

/// The parts of a step to work out, and how.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wants {
    /// The lines around its changes.
    pub diff: bool,
    /// The list of its changes.
    pub changes: bool,
    /// The views beside the code.
    pub panes: bool,
    /// Whether code shows its locations, layouts and types.
    pub details: bool,
    /// Whether to draw with ASCII characters only.
    pub ascii: bool,
}

/// The lines around some changes, each with its gutter as its first piece.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// Runs of lines, in text order.
    pub hunks: Vec<Vec<Line>>,
    /// Whether more changed than is shown.
    pub is_cut: bool,
}

impl Diff {
    /// What stands below a diff that is cut.
    pub(super) const CUT: &str = "more lines changed than are shown here; the debugger has them all";

    pub(crate) fn of(span: Span, subject: Option<NodeId>, wants: Wants, rows: usize) -> Diff {
        Diff::with_context(span, subject, None, wants, CONTEXT, rows)
    }

    fn with_context(
        span: Span,
        subject: Option<NodeId>,
        facts: Option<&Facts>,
        wants: Wants,
        context: usize,
        rows: usize,
    ) -> Diff {
        if !wants.diff {
            return Diff::default();
        }
        let options = ViewOptions { details: wants.details, facts, ..ViewOptions::default() };
        let found = view::hunks(span, subject, options, context, rows);
        let lines = |hunk: &Hunk| {
            let is_blank = |line: &Line| line.pieces.iter().all(|piece| piece.text.trim_start().is_empty());
            let mut lines: Vec<Line> = hunk.lines(wants.ascii).skip_while(is_blank).collect();
            while lines.pop_if(|line| is_blank(line)).is_some() {}
            lines
        };
        Diff { hunks: found.hunks.iter().map(lines).collect(), is_cut: found.is_cut }
    }
}

/// A view beside the code, such as the dominator tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pane {
    /// Its heading.
    pub title: String,
    /// Its lines.
    pub lines: Vec<Line>,
}

/// What an [`Entry`] tells of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum EntryKind {
    /// A step that a pass stated.
    #[default]
    Stated,
    /// A step that was inferred from two texts.
    Inferred,
    /// A rewrite that was considered and did not apply.
    Declined,
    /// The program before any step, or before a chapter's first.
    Start,
}

/// A step or a declined rewrite, as every format shows it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// What it tells of.
    pub kind: EntryKind,
    /// The step's number, if it has one and that is known.
    pub number: Option<usize>,
    /// The pass.
    pub pass: String,
    /// The function, or nothing.
    pub function: String,
    /// The rule, or the reason for declining.
    pub rule: String,
    /// What it is about.
    pub subject: String,
    /// Why it happened, or did not.
    pub reason: Line,
    /// A few words from the report on why it lists this step, or nothing.
    pub tag: String,
    /// The code that stood in the way of a declined rewrite.
    pub blocker: Option<String>,
    /// Each change, with its code on one line.
    pub changes: Vec<(ChangeKind, String)>,
    /// The lines around the changes.
    pub diff: Diff,
    /// The views beside the code.
    pub panes: Vec<Pane>,
    /// What a reader wrote about it.
    pub notes: Vec<String>,
}

impl Entry {
    /// The step that ends at a place or, at the start of a chapter, the program there. Without a `number`, it has
    /// the one that the timeline knows.
    pub fn step(timeline: &mut dyn Timeline, at: At, number: Option<usize>, wants: Wants) -> Entry {
        let mut entry = Entry { number: number.or(timeline.number(at)), ..Entry::under(timeline, at.chapter) };
        let (trace, index) = timeline.locate(at);
        if at.step == 0 {
            let span = trace.span(index, index);
            let top = span.after.first(span.after.root());
            let diff = Diff::with_context(span, top, None, wants, OPENING_ROWS, STEP_ROWS);
            let reason = if at.chapter == 0 { "the program before any pass" } else { "the program before this pass" };
            let (rule, reason) = ("input".to_owned(), Line::of(Class::Plain, reason));
            return Entry { kind: EntryKind::Start, rule, reason, diff, ..entry };
        }
        let (ir, journal) = (trace.ir(), trace.journal());
        let step = &journal.steps()[index - 1];
        let subject = step.subject;
        entry.rule = step.rule.name.to_owned();
        entry.subject = ir.str(step.label).to_owned();
        entry.reason = Line::from(&journal.reason(ir, step));
        if wants.diff || wants.changes {
            let span = trace.span(index - 1, index);
            entry.show(span, subject, wants);
            // A step that only puts facts beside the code shows them there.
            if wants.diff
                && span.changes.is_empty()
                && span.journal.facts(index - 1, index).any(|fact| fact.topic.inline)
            {
                let mut facts = Facts::default();
                facts.seek(span.journal, index);
                entry.diff = Diff::with_context(span, Some(subject), Some(&facts), wants, OPENING_ROWS / 2, STEP_ROWS);
            }
            entry.panes.extend(wants.panes.then(|| facts(span, index, subject, wants.ascii)).into_iter().flatten());
        }
        if let Some(changes) = timeline.recorded_changes(at).filter(|_| wants.changes) {
            entry.changes = changes.to_vec();
        }
        entry
    }

    /// A declined rewrite, by its index in the journal that holds the chapter.
    pub fn declined(timeline: &mut dyn Timeline, chapter: usize, index: usize, wants: Wants) -> Entry {
        let mut entry = Entry { kind: EntryKind::Declined, ..Entry::under(timeline, chapter) };
        let trace = timeline.open(chapter).0;
        let declined = &trace.journal().declined()[index];
        entry.rule = declined.rule.name.to_owned();
        entry.subject = trace.ir().str(declined.label).to_owned();
        entry.reason = Line::from(&trace.journal().refusal(trace.ir(), declined));
        if !wants.diff && !wants.changes {
            return entry;
        }
        let step = declined.after as usize;
        let span = trace.span(step, step);
        let (ir, declined) = (span.after, &span.journal.declined()[index]);
        let blocker = declined.blocker.filter(|&node| ir.is_live(node));
        entry.blocker = blocker.map(|node| summary(span.dialect, ir, node, BLOCKER_WIDTH));
        let mut points = vec![Change::noted(declined.subject, Role::Plain)];
        points.extend(blocker.map(|node| Change::noted(node, Role::Obstruction)));
        entry.show(Span { changes: &points, ..span }, declined.subject, wants);
        entry
    }

    fn under(timeline: &dyn Timeline, chapter: usize) -> Entry {
        let kind = if timeline.is_inferred() { EntryKind::Inferred } else { EntryKind::Stated };
        let chapter = timeline.chapter(chapter);
        Entry { kind, pass: chapter.pass.to_owned(), function: chapter.function.to_owned(), ..Entry::default() }
    }

    fn show(&mut self, span: Span, subject: NodeId, wants: Wants) {
        self.diff = Diff::of(span, Some(subject), wants, STEP_ROWS);
        if wants.panes
            && let Some(function) = function_about(&span, subject)
        {
            let height = self.diff.hunks.iter().map(Vec::len).sum::<usize>().max(PANE_ROWS);
            let (title, lines) = side_pane(span, function, wants.ascii, height);
            self.panes.extend((!lines.is_empty()).then(|| Pane { title: title.to_owned(), lines }));
        }
        if wants.changes {
            self.changes = Entry::changes_of(&span);
        }
    }

    pub(crate) fn changes_of(span: &Span) -> Vec<(ChangeKind, String)> {
        let changes = span.changes.iter().filter(|change| change.kind != ChangeKind::Noted);
        changes.map(|change| (change.kind, change_text(span, change))).collect()
    }

    /// "step 7", or what stands for a number where there is none.
    pub(crate) fn label(&self) -> String {
        match (self.kind, self.number) {
            (EntryKind::Declined, _) => "declined".to_owned(),
            (_, Some(number)) => format!("step {number}"),
            (_, None) => "step".to_owned(),
        }
    }

    /// The words that qualify the step: that it is inferred, and the report's tag.
    pub(super) fn badges(&self) -> impl Iterator<Item = &str> {
        let inferred = (self.kind == EntryKind::Inferred).then_some("inferred");
        inferred.into_iter().chain(Some(self.tag.as_str()).filter(|tag| !tag.is_empty()))
    }
}

/// What the pass knows at a step, starting with what is about its subject.
fn facts(span: Span, step: usize, subject: NodeId, ascii: bool) -> Vec<Pane> {
    let (journal, mut facts) = (span.journal, Facts::default());
    if journal.facts(journal.sections()[journal.section_of(step)].steps.start, step).len() <= MOST_FACTS {
        facts.seek(journal, step);
    }
    let panes = facts.panes(span.dialect, span.after, &[subject], FACT_ROWS, ascii);
    panes.into_iter().map(|(title, lines)| Pane { title: title.to_owned(), lines }).collect()
}

/// The function in which a step happens, if it is still there afterwards.
fn function_about(span: &Span, subject: NodeId) -> Option<NodeId> {
    let Span { dialect, before, after, .. } = *span;
    let nodes = std::iter::once(subject).chain(span.changes.first().map(|change| change.node));
    let mut live = nodes.filter_map(|node| Some((node, [after, before].into_iter().find(|ir| ir.is_live(node))?)));
    live.find_map(|(node, ir)| dialect.function_of(ir, node)).filter(|&function| after.is_live(function))
}

/// A pass and the function that it works on.
pub(super) fn place(pass: &str, function: &str, ascii: bool) -> Line {
    let line = Line::of(Class::Strong, pass);
    let arrow = if ascii { " > " } else { " › " };
    if function.is_empty() { line } else { line.and(Class::Faint, arrow).and(Class::Function, function) }
}
