//! Questions whose answer is a list: why not, what does it mean, is it right.

use crate::analysis::{
    SourceLine, counterpart, explain, explain_rule, stack_of, statement_of, why_not,
};
use crate::ir::{NodeId, Origin, Shape, summary};
use crate::timeline::At;

use crate::tui::cursor::{Cursor, Shown};
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Choice, Menu, MenuItem};
use crate::tui::panes::why::titled;
use crate::view::{Class, Line};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;

/// The most entries of an answer.
const LISTED: usize = 2000;

/// How many pieces of code from one source line are asked about.
const ASKED: usize = 200;

impl Cursor {
    /// Leaves an IR on which the compiler has no remarks, such as assembly, for the function's first IR that has some.
    /// The code with the same source location is selected there.
    fn go_to_remarks(&mut self) {
        let (here, node) = (self.view().extent.pass_run, self.topic());
        let span = self.span();
        let stack = stack_of(span.dialect, span.holding(node), node);
        let ir = span.holding(node);
        let opcode = ir.str(ir.text(statement_of(span.dialect, ir, node)));
        let opcode = opcode.to_owned();
        let stack = if self.selected().is_some() {
            stack
        } else {
            Vec::new()
        };
        let timeline = self.session.timeline();
        let own = timeline.last_of_trace(here);
        let remarked: Vec<usize> = (0..timeline.pass_run_count())
            .filter(|&other| timeline.pass_run(other).has_declined)
            .filter(|&other| timeline.pass_run(other).function == timeline.pass_run(own).function)
            .map(|other| timeline.last_of_trace(other))
            .collect();
        if remarked.is_empty() || remarked.contains(&own) {
            return;
        }
        let pass_run = remarked[0];
        let at = At {
            pass_run,
            step: timeline.steps_in(pass_run),
        };
        let code = counterpart(timeline, at, &stack, &opcode);
        self.show(Shown::Step(at));
        match code {
            Some(code) => self.go_to(code.node),
            None => self.select(None),
        }
    }

    /// The indices of the rewrites that were declined for any code from a source line.
    fn declined_on(&mut self, line: &SourceLine) -> Vec<usize> {
        let (function, span) = (self.view().function, self.span());
        let nodes = line.nodes(span.dialect, span.after, function);
        let answers = nodes.take(ASKED).map(|node| why_not(span, node));
        let own = answers.filter_map(|(indices, is_own)| is_own.then_some(indices));
        let indices: BTreeSet<usize> = own.flatten().collect();
        indices.into_iter().collect()
    }

    /// A step among those shown at which a node is live.
    pub fn step_with(&mut self, node: NodeId) -> usize {
        let extent = self.view().extent;
        if self.span().after.is_live(node) {
            extent.to
        } else {
            extent.from
        }
    }

    /// What to call a node in a sentence.
    pub fn name_of(&mut self, node: NodeId) -> String {
        let span = self.span();
        let ir = span.holding(node);
        match span.dialect.shape(ir, node) {
            Shape::Binder | Shape::Use | Shape::Block => ir.str(ir.name(node)).to_owned(),
            Shape::Function => span.dialect.function_name(ir, node),
            _ => summary(span.dialect, ir, node, 40),
        }
    }
}

fn paragraphs(lines: Vec<Line>) -> Vec<MenuItem> {
    lines
        .into_iter()
        .map(|line| MenuItem {
            hang: line.indent(),
            ..MenuItem::text(line)
        })
        .collect()
}

impl Debugger {
    /// Some compilers tell what they tried only while they are stopped in a pass. So if nothing is
    /// known to be declined, this stops the next pass that can be.
    fn ask_for_attempts(&mut self) {
        let cursor = self.cursor();
        let here = cursor.view().extent.pass_run;
        let timeline = cursor.session.timeline();
        let last = timeline.last_of_trace(here);
        let mut own: Vec<usize> = (1..=last).collect();
        own.retain(|&other| timeline.last_of_trace(other) == last);
        if own
            .iter()
            .any(|&other| timeline.pass_run(other).has_declined)
        {
            return;
        }
        for pass_run in own.into_iter().filter(|&other| other >= here) {
            if self.zoom_into(pass_run, usize::MAX) {
                return;
            }
        }
    }

    pub(crate) fn show_why_not(&mut self) -> Result<()> {
        let cursor = self.cursor();
        ensure!(
            !cursor.session.is_undecided(),
            "pick a function first: f lists them"
        );
        let line = cursor.line.clone();
        cursor.go_to_remarks();
        self.ask_for_attempts();
        let cursor = self.cursor();
        let is_compile = cursor.session.compiled().is_some();
        let (has_selection, node) = (cursor.selected().is_some(), cursor.topic());
        let (name, origin) = (cursor.name_of(node), cursor.origin());
        // A later pass may be the one that declines.
        let whole = cursor
            .session
            .timeline
            .last_of_trace(cursor.shown().at().pass_run);
        cursor.session.timeline.open(whole);
        let of_line = line.map(|line| (line.line, cursor.declined_on(&line)));
        let span = cursor.span();
        let all = span.journal.declined();
        ensure!(
            !all.is_empty() || !is_compile,
            "the compiler reports nothing that it declined to do here; H shows the steps that made this code"
        );
        ensure!(
            !all.is_empty() || origin == Origin::Pass,
            "there is no remark on this function; `irstep -- COMPILE` asks the compiler for its remarks, and Z runs irstep's own pass where there is one"
        );
        ensure!(
            !all.is_empty(),
            "these passes declined no rewrite here; H shows the steps that made this code, and o the options that would make other code"
        );
        let (title, mut indices) = match why_not(span, node) {
            _ if let Some((line, indices)) = of_line.filter(|(_, own)| !own.is_empty()) => {
                (format!("Why line {line} was not optimised"), indices)
            }
            (indices, true) => (format!("Why {name} was not optimised"), indices),
            (indices, _) if !indices.is_empty() && has_selection => {
                (format!("Nothing was declined for {name}; near it"), indices)
            }
            (indices, _) if !indices.is_empty() => ("Declined near here".to_owned(), indices),
            _ if has_selection => (
                format!("Nothing was declined for {name}; elsewhere"),
                (0..all.len()).collect(),
            ),
            _ => (
                "Declined in this program".to_owned(),
                (0..all.len()).collect(),
            ),
        };
        indices.truncate(LISTED);
        let item = |index: usize| {
            let (shown, span) = (cursor.declined(index), cursor.span());
            let declined = &span.journal.declined()[index];
            let line = titled(
                declined.rule.name,
                Line::from(&span.journal.refusal(span.after, declined)),
            );
            let choice = Choice::Show(shown, declined.blocker.or(Some(declined.subject)));
            MenuItem {
                line,
                choice: Some(choice),
                hang: 2,
            }
        };
        self.menu = Some(Menu::new(&title, indices.into_iter().map(item).collect()));
        Ok(())
    }

    /// Explains what is named, or else the rule or the pass that is shown.
    pub(crate) fn show_explanation(&mut self, name: &str) -> Result<()> {
        let passes = &self.cursor().session.registry().catalogue();
        let cursor = self.cursor();
        let (shown, pass_run) = (cursor.shown(), cursor.view().extent.pass_run);
        let pass = cursor.session.timeline.pass_run(pass_run).pass.to_owned();
        let (trace, step) = cursor.session.timeline.locate(shown.at());
        let lines = match shown {
            _ if !name.is_empty() => explain(name, passes)?,
            Shown::Step(at) if at.step > 0 => {
                let step = &trace.journal().steps()[step - 1];
                match trace.journal().rule(step) {
                    Some(rule) => explain_rule(rule, &pass),
                    None => vec![
                        Line::of(Class::Strong, trace.ir().str(step.rule)),
                        Line::of(
                            Class::Plain,
                            "  The compiler or the recording gives this name, and irstep has no description of it.",
                        ),
                    ],
                }
            }
            Shown::Declined(_, index) => {
                explain_rule(trace.journal().declined()[index].rule, &pass)
            }
            Shown::Step(_) => explain("", passes)?,
            _ => explain(&pass, passes)
                .ok()
                .with_context(|| format!("{pass} is not one of irstep's passes"))?,
        };
        self.menu = Some(Menu::new("Explanation", paragraphs(lines)));
        Ok(())
    }

    /// Goes to the first step that fails the check, and says what was checked.
    pub(crate) fn show_check(&mut self) -> Result<()> {
        // In a review, it is the side that fails that matters.
        let fails = |cursor: &mut Cursor| {
            cursor
                .session
                .checked()
                .is_ok_and(|found| !found.verdict.failures.is_empty())
        };
        if !fails(&mut self.cursors[self.active]) {
            self.active = self
                .cursors
                .iter_mut()
                .position(fails)
                .unwrap_or(self.active);
        }
        let findings = self.cursors[self.active].session.checked()?;
        let (failure, mut lines) = (
            findings.verdict.failures.first().cloned(),
            findings.verdict.coverage(),
        );
        let Some(failure) = failure else {
            lines.splice(
                0..0,
                [
                    Line::of(Class::Plain, "No step fails the check."),
                    Line::default(),
                ],
            );
            self.menu = Some(Menu::new("Check", paragraphs(lines)));
            return Ok(());
        };
        let at = self.cursor().session.timeline.place(0, failure.step);
        self.show_step(at);
        failure
            .faults()
            .first()
            .inspect(|fault| self.cursor().go_to(fault.node));
        self.message = Some(Line::of(
            Class::Error,
            &format!("The check fails: {}.", failure.headline()),
        ));
        Ok(())
    }
}
