//! From a place in a timeline to its [`RenderedStep`].

use super::entry::{CONTEXT, function_about};
use super::{Diff, Pane, RenderedStep, StepKind, Wants};
use crate::analysis::stack_of_step;
use crate::ir::{NodeId, summary};
use crate::text::paths;
use crate::timeline::{At, Span, Timeline};
use crate::view::dominance::{Focus, Memo};
use crate::view::{Class, Facts, Line, Sources, Statements, ViewOptions};

/// The rows of one step's diff. A step that moves a whole function would otherwise make a report quadratic.
const STEP_ROWS: usize = 60;
/// The rows that show a place at which nothing happens, such as the input.
const OPENING_ROWS: usize = 16;
/// The rows of a pane beside a short diff.
const PANE_ROWS: usize = 12;
/// The rows of a pane of facts.
const FACT_ROWS: usize = 8;
/// The bytes of code that stand for what blocked a rewrite.
const BLOCKER_WIDTH: usize = 200;
/// The characters of a source line that are quoted.
const SOURCE_WIDTH: usize = 200;

/// Puts the steps of one timeline into words. It keeps what the steps of a pass run share.
#[derive(Default)]
pub struct Narrator {
    pass_run: usize,
    facts: Facts,
    memo: Memo,
    statements: Option<Statements>,
    sources: Sources,
}

impl Narrator {
    /// One that also quotes the source line of each step.
    pub fn new(sources: Sources) -> Narrator {
        Narrator {
            sources,
            ..Narrator::default()
        }
    }

    /// A quicker one for many steps in a row. Their timeline must not change meanwhile, nor what is wanted of them.
    pub(super) fn in_order(sources: Sources) -> Narrator {
        Narrator {
            statements: Some(Statements::default()),
            ..Narrator::new(sources)
        }
    }

    /// The step that ends at a place or, at the start of a pass run, the program there. Without a `number`, it has
    /// the one that the timeline knows.
    pub fn step(
        &mut self,
        timeline: &mut dyn Timeline,
        at: At,
        number: Option<usize>,
        wants: Wants,
    ) -> RenderedStep {
        let mut entry = RenderedStep {
            number: number.or(timeline.number(at)),
            ..self.enter(timeline, at.pass_run)
        };
        let recorded = match timeline.recorded_changes(at) {
            Some(changes) if wants.changes => Some(changes.to_vec()),
            _ => None,
        };
        let (trace, index) = timeline.locate(at);
        if at.step == 0 {
            let span = trace.span(index, index);
            let top = span.after.first(span.after.root());
            let diff = Diff::with_context(
                span,
                top,
                ViewOptions::default(),
                wants,
                OPENING_ROWS,
                STEP_ROWS,
            );
            let reason = if at.pass_run == 0 {
                "the program before any pass"
            } else {
                "the program before this pass"
            };
            let (rule, reason) = ("input".to_owned(), Line::of(Class::Plain, reason));
            return RenderedStep {
                kind: StepKind::Start,
                rule,
                reason,
                diff,
                ..entry
            };
        }
        let (ir, journal) = (trace.ir(), trace.journal());
        let step = &journal.steps()[index - 1];
        let subject = step.subject;
        entry.origin = step.origin;
        entry.is_bookkeeping = journal.is_bookkeeping(step);
        entry.rule = trace.ir().str(step.rule).to_owned();
        entry.subject = ir.str(step.label).to_owned();
        entry.reason = Line::from(&journal.reason(ir, step));
        if !wants.diff && !wants.changes {
            return entry;
        }
        let span = trace.span(index - 1, index);
        self.locate(&mut entry, &span, subject);
        if wants.changes {
            entry.changes = recorded.unwrap_or_else(|| RenderedStep::changes_of(&span));
        }
        // A step that only puts facts beside the code shows them there.
        let is_annotation = span.changes.is_empty()
            && span
                .journal
                .facts(index - 1, index)
                .any(|fact| fact.topic.inline);
        entry.diff = if is_annotation && wants.diff {
            self.facts.seek(span.journal, index);
            Diff::with_context(
                span,
                Some(subject),
                ViewOptions {
                    facts: Some(&self.facts),
                    ..ViewOptions::default()
                },
                wants,
                OPENING_ROWS / 2,
                STEP_ROWS,
            )
        } else {
            let options = ViewOptions {
                statements: self.statements.as_ref(),
                ..ViewOptions::default()
            };
            Diff::with_context(span, Some(subject), options, wants, CONTEXT, STEP_ROWS)
        };
        if wants.panes {
            entry
                .panes
                .extend(self.side_pane(span, subject, &entry.diff, wants.ascii));
            self.facts.seek(span.journal, index);
            let topics =
                self.facts
                    .panes(span.dialect, span.after, &[subject], FACT_ROWS, wants.ascii);
            entry
                .panes
                .extend(topics.into_iter().map(|(title, lines)| Pane {
                    title: title.to_owned(),
                    lines,
                }));
        }
        entry
    }

    /// A declined rewrite, by its index in the journal that holds the pass run.
    pub fn declined(
        &mut self,
        timeline: &mut dyn Timeline,
        pass_run: usize,
        index: usize,
        wants: Wants,
    ) -> RenderedStep {
        let mut entry = RenderedStep {
            kind: StepKind::Declined,
            ..self.enter(timeline, pass_run)
        };
        let trace = timeline.open(pass_run).0;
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
        let points = declined.pointers();
        let span = Span {
            changes: &points,
            ..span
        };
        self.locate(&mut entry, &span, declined.subject);
        entry.diff = Diff::of(span, Some(declined.subject), wants, STEP_ROWS);
        if wants.panes {
            entry
                .panes
                .extend(self.side_pane(span, declined.subject, &entry.diff, wants.ascii));
        }
        entry
    }

    fn locate(&self, entry: &mut RenderedStep, span: &Span, subject: NodeId) {
        let mut stack = stack_of_step(span, subject);
        let own = self.sources.own_frame(&stack);
        entry.source = own.map(|index| stack.swap_remove(index));
        let current = entry
            .source
            .iter()
            .filter(|frame| !self.sources.is_newer(&frame.file));
        let text = current
            .filter_map(|frame| self.sources.line(&frame.file, frame.line))
            .next();
        entry.source_text = text
            .map(|text| {
                text.trim()
                    .replace('\t', " ")
                    .chars()
                    .take(SOURCE_WIDTH)
                    .collect()
            })
            .unwrap_or_default();
        if let Some(frame) = &mut entry.source {
            frame.file = paths::shorten(&frame.file).to_owned();
        }
    }

    /// An entry that says only where it is.
    fn enter(&mut self, timeline: &dyn Timeline, pass_run: usize) -> RenderedStep {
        if self.pass_run != pass_run {
            *self = Narrator {
                pass_run,
                statements: self.statements.take().map(|_| Statements::default()),
                ..Narrator::new(self.sources.clone())
            };
        }
        let pass_run = timeline.pass_run(pass_run);
        RenderedStep {
            origin: pass_run.origin,
            pass: pass_run.pass.to_owned(),
            function: pass_run.function.to_owned(),
            ..RenderedStep::default()
        }
    }

    /// The dominator tree or the scope tree, as tall as the diff that it stands beside.
    fn side_pane(&mut self, span: Span, subject: NodeId, diff: &Diff, ascii: bool) -> Option<Pane> {
        let height = diff
            .hunks
            .iter()
            .map(Vec::len)
            .sum::<usize>()
            .max(PANE_ROWS);
        let dominance = self
            .memo
            .dominance(self.pass_run, span, function_about(&span, subject)?);
        let view = dominance.side(
            span,
            Focus {
                selected: None,
                ascii,
            },
            height,
        );
        (!view.is_empty()).then(|| Pane {
            title: view.title.to_owned(),
            lines: view.window(height).collect(),
        })
    }
}
