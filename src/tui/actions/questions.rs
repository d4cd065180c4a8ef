//! Questions whose answer is a list: why not, what does it mean, is it right.

use crate::analysis::{Question, Refusal, Relation, explain, explain_rule, why_not};
use crate::ir::{NodeId, Origin, Shape, summary};
use crate::tui::cursor::{Cursor, Extent, Shown};
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Choice, Menu, MenuItem};
use crate::tui::panes::why::titled;
use crate::view::{Class, Line};
use anyhow::{Context, Result, bail, ensure};

impl Cursor {
    /// What `w` asks about, in words, and the answer.
    fn why_not(&mut self) -> (Option<String>, Option<(Relation, Vec<Refusal>)>) {
        let (Extent { pass_run, from, to }, selected) = (self.view().extent, self.selected());
        let (subject, node, line) = match (self.line.clone(), selected) {
            (Some(line), _) => (Some(format!("line {}", line.line)), None, Some(line)),
            (None, Some(node)) => (Some(self.name_of(node)), Some(node), self.source_line()),
            // A compiler's remarks are few, and seldom about the step that happens to be shown.
            (None, None) if self.origin() != Origin::Pass => (None, None, None),
            (None, None) => (None, Some(self.topic()), None),
        };
        let span = self.span();
        let around =
            selected.and_then(|it| span.dialect.function_of(span.holding(it), it).zip(Some(it)));
        let around =
            around.map(|(function, it)| span.dialect.function_name(span.holding(it), function));
        let named = self.session.timeline.pass_run(pass_run).function;
        let function = match around {
            _ if !named.is_empty() => named.to_owned(),
            Some(name) => name,
            None => (self
                .session
                .dumped()
                .or(self.session.function())
                .unwrap_or_default())
            .to_owned(),
        };
        let question = Question {
            pass_run,
            steps: from..to,
            node,
            line,
            function: &function,
        };
        (subject, why_not(self.session.timeline(), &question))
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

fn refusal_item(refusal: Refusal) -> MenuItem {
    let mut line = titled(refusal.rule, refusal.reason);
    let shown = match refusal.declined {
        Some(index) => Shown::Declined(refusal.at, index),
        None => {
            line.push(
                Class::Faint,
                " (irstep reads this from the optimised code.)",
            );
            Shown::of(refusal.at)
        }
    };
    MenuItem {
        line,
        choice: Some(Choice::Show(shown, Some(refusal.node))),
        hang: 2,
    }
}

impl Debugger {
    /// Some compilers tell what they tried only while they are stopped in a pass. This stops the next pass that can be.
    fn ask_for_attempts(&mut self) {
        let cursor = self.cursor();
        let here = cursor.view().extent.pass_run;
        let timeline = cursor.session.timeline();
        let last = timeline.last_of_trace(here);
        let mut own: Vec<usize> = (here.max(1)..=last).collect();
        own.retain(|&other| timeline.last_of_trace(other) == last);
        own.into_iter()
            .find(|&pass_run| self.zoom_into(pass_run, usize::MAX));
    }

    pub(crate) fn show_why_not(&mut self) -> Result<()> {
        ensure!(
            !self.cursor().session.is_undecided(),
            "pick a function first: f lists them"
        );
        let (mut subject, mut answer) = self.cursor().why_not();
        if answer.is_none() {
            self.ask_for_attempts();
            (subject, answer) = self.cursor().why_not();
        }
        let cursor = self.cursor();
        let Some((relation, refusals)) = answer else {
            bail!(match cursor.origin() {
                _ if cursor.session.compiled().is_some() =>
                    "the compiler reports nothing that it declined to do here; H shows the steps that made this code",
                Origin::Pass =>
                    "these passes declined no rewrite here; H shows the steps that made this code, and o the options that would make other code",
                _ =>
                    "there is no remark on this function; `irstep -- COMPILE` asks the compiler for its remarks, and Z runs irstep's own pass where there is one",
            })
        };
        let title = match (subject, relation) {
            (Some(code), Relation::Own) => format!("Why {code} was not optimised"),
            (Some(code), Relation::Loop) => format!("Why the loop around {code} was not optimised"),
            (Some(code), Relation::Near | Relation::Call) => {
                format!("Nothing was declined for {code}; near it")
            }
            (Some(code), Relation::Function) => {
                format!("Nothing was declined for {code}; elsewhere in its function")
            }
            (Some(code), Relation::Elsewhere) => {
                format!("Nothing was declined for {code}; elsewhere")
            }
            (None, Relation::Own) => {
                let node = cursor.topic();
                format!("Why {} was not optimised", cursor.name_of(node))
            }
            (None, Relation::Function) => "Not optimised in this function".to_owned(),
            (None, Relation::Elsewhere) if cursor.session.dumped().is_some() => {
                "Nothing was declined in this function; elsewhere".to_owned()
            }
            (None, Relation::Elsewhere) => "Declined in this program".to_owned(),
            (None, _) => "Declined near here".to_owned(),
        };
        self.menu = Some(Menu::new(
            &title,
            refusals.into_iter().map(refusal_item).collect(),
        ));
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
