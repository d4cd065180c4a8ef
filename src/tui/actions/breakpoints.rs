//! Breakpoints and the filter: the same conditions, to stop at or to list.

use crate::analysis::{Condition, rules_of};
use crate::ir::RuleKind;
use crate::text::words::count;
use crate::timeline::At;
use crate::tui::debugger::{Debugger, Pane};
use crate::tui::panes::menu::{Entry, Menu};
use crate::tui::stage::Shown;
use crate::view::{Class, Line};
use anyhow::{Context, Result, ensure};

/// A condition to stop at. It outlives the timeline that it was set in.
pub struct Breakpoint {
    text: String,
    /// None while it means nothing in the timeline that is shown.
    condition: Option<Condition>,
    /// The side of a review on which it was set.
    side: usize,
}

impl Breakpoint {
    /// The command that sets it again. A selection cannot be put into words.
    pub fn command(&self) -> Option<String> {
        (!self.text.starts_with("selection")).then(|| format!("break {}", self.text))
    }

    fn on(&self, side: usize) -> Option<&Condition> {
        self.condition
            .as_ref()
            .filter(|condition| side == self.side || !condition.is_of_places())
    }
}

impl Debugger {
    fn condition(&mut self, text: &str) -> Result<Condition> {
        let pass_run = self.stage().scene().extent.pass_run;
        match text {
            "failure" => {
                let findings = self.stages[self.active].checked(&self.cancelled)?;
                let steps: Vec<usize> = findings
                    .verdict
                    .failures
                    .iter()
                    .map(|failure| failure.step)
                    .collect();
                Ok(Condition::at(
                    text,
                    steps
                        .into_iter()
                        .map(|step| self.stage().timeline.place(0, step))
                        .collect(),
                ))
            }
            "selection" => {
                let node = self.stage().topic();
                let (step, name) = (self.stage().step_with(node), self.stage().name_of(node));
                let timeline = &mut *self.stage().timeline;
                Ok(Condition::touching(
                    &format!("selection {name}"),
                    timeline,
                    pass_run,
                    &[(step, node)],
                ))
            }
            _ => {
                ensure!(
                    !self.is_replaying || !text.ends_with(".scm"),
                    "a replay does not read query files"
                );
                Condition::parse(
                    text,
                    &mut *self.stages[self.active].timeline,
                    pass_run,
                    self.style.details,
                )
            }
        }
    }

    /// The conditions that make sense here, the nearest first, each with what it means.
    pub(crate) fn conditions(&mut self) -> Vec<(String, String)> {
        let mut offered: Vec<(String, String)> = Vec::new();
        let mut offer = |condition: String, about: &str| {
            if !offered.iter().any(|(known, _)| *known == condition) {
                offered.push((condition, about.to_owned()));
            }
        };
        let (is_checked, stage) = (
            self.stages[self.active].audit.is_some(),
            &mut self.stages[self.active],
        );
        if let Some(node) = stage.selected() {
            offer(
                "selection".into(),
                &format!("a step touches {}", stage.name_of(node)),
            );
        }
        let at = stage.shown().at();
        if matches!(stage.shown(), Shown::Step(at) if at.step > 0) {
            let (trace, step) = stage.timeline.locate(at);
            offer(
                format!("rule {}", trace.rule_name(step)),
                "this step's rule applies",
            );
        }
        let pass_run = stage.timeline.pass_run(at.pass_run);
        if !pass_run.function.is_empty() {
            offer(
                format!("function {}", pass_run.function),
                "a pass works on this function",
            );
        }
        if is_checked {
            offer("failure".into(), "a step fails the check");
        }
        for (rule, pass) in rules_of(&mut *stage.timeline, at.pass_run) {
            if rule.kind != RuleKind::Decline {
                offer(format!("rule {}", rule.name), &format!("of {pass}"));
            }
        }
        for search in stage.span().dialect.searches() {
            offer(format!("appears {}", search.name), "a step adds one");
            offer(format!("vanishes {}", search.name), "a step takes one away");
        }
        let pass_runs = (1..stage.timeline.pass_run_count().min(5000))
            .map(|pass_run| stage.timeline.pass_run(pass_run));
        pass_runs
            .filter(|pass_run| pass_run.steps != Some(0))
            .for_each(|pass_run| offer(format!("pass {}", pass_run.pass), "the pass makes a step"));
        offered
    }

    fn offer_conditions(&mut self, title: &str, command: &str) {
        self.menu = Some(Menu::picker(
            title,
            Entry::table(command, self.conditions()),
        ));
    }

    /// The words that may follow `break` or `filter`.
    pub(crate) fn condition_words(&mut self) -> Vec<String> {
        let functions = self
            .function_names()
            .into_iter()
            .map(|name| format!("function {name}"));
        let conditions = self
            .conditions()
            .into_iter()
            .map(|(condition, _)| condition);
        conditions
            .chain(functions)
            .chain(["name ".to_owned()])
            .collect()
    }

    pub(crate) fn add_breakpoint(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            self.offer_conditions("Break when", "break");
            return Ok(());
        }
        let condition = self.condition(text)?;
        self.say(&format!(
            "Breakpoint on {}. c continues to it, C goes backwards, and B lists the breakpoints.",
            condition.text
        ));
        self.breakpoints
            .retain(|known| known.text != condition.text);
        self.breakpoints.push(Breakpoint {
            text: condition.text.clone(),
            condition: Some(condition),
            side: self.active,
        });
        Ok(())
    }

    pub(crate) fn list_breakpoints(&mut self) -> Result<()> {
        ensure!(
            !self.breakpoints.is_empty(),
            "there are no breakpoints; b sets one"
        );
        let entry = |(index, breakpoint): (usize, &Breakpoint)| {
            let idle = if breakpoint.on(self.active).is_none() {
                "  means nothing here"
            } else {
                ""
            };
            let line = Line::of(Class::Faint, &format!("{} ", index + 1))
                .and(Class::Function, &breakpoint.text);
            Entry::command(
                line.and(Class::Faint, idle),
                format!("delete {}", index + 1),
            )
        };
        self.menu = Some(Menu::new(
            "Breakpoints: Enter deletes one",
            self.breakpoints.iter().enumerate().map(entry).collect(),
        ));
        Ok(())
    }

    pub(crate) fn delete_breakpoint(&mut self, number: &str) -> Result<()> {
        if number.is_empty() {
            self.breakpoints.clear();
        } else {
            let listed = number
                .parse::<usize>()
                .ok()
                .filter(|number| (1..=self.breakpoints.len()).contains(number));
            self.breakpoints
                .remove(listed.with_context(|| format!("there is no breakpoint {number}"))? - 1);
        }
        self.say(&format!(
            "{} left.",
            count(self.breakpoints.len(), "breakpoint")
        ));
        Ok(())
    }

    /// Reads the breakpoints again for another timeline.
    pub(crate) fn renew_breakpoints(&mut self) {
        let earlier = std::mem::take(&mut self.breakpoints);
        let renew = |Breakpoint { text, .. }| Breakpoint {
            condition: self.condition(&text).ok(),
            text,
            side: 0,
        };
        self.breakpoints = earlier.into_iter().map(renew).collect();
    }

    /// Goes on, or back, to the nearest breakpoint, so many times. With none on the way it goes to the end.
    pub(crate) fn resume(&mut self, times: isize) -> Result<()> {
        let forwards = times > 0;
        for _ in 0..times.unsigned_abs() {
            let stage = &mut self.stages[self.active];
            let (from, timeline) = (stage.shown().at(), &mut *stage.timeline);
            let mut nearest: Option<(At, &str)> = None;
            for condition in self
                .breakpoints
                .iter()
                .filter_map(|breakpoint| breakpoint.on(self.active))
            {
                let found = condition.stop(
                    timeline,
                    from,
                    nearest.map(|(at, _)| at),
                    forwards,
                    &self.cancelled,
                )?;
                nearest = found.map(|at| (at, condition.text.as_str())).or(nearest);
            }
            let Some((at, text)) =
                nearest.map(|(at, text)| (at, format!("Stopped at the breakpoint on {text}.")))
            else {
                let end = if forwards {
                    timeline.last()
                } else {
                    At::default()
                };
                self.show_step(end);
                let why = if self.breakpoints.is_empty() {
                    "There are no breakpoints; b sets one."
                } else {
                    "No breakpoint was met."
                };
                self.say(&format!(
                    "{why} This is the {}.",
                    if forwards { "last step" } else { "input" }
                ));
                break;
            };
            self.show_step(at);
            self.say(&text);
        }
        Ok(())
    }

    pub(crate) fn filter(&mut self, text: &str) -> Result<()> {
        match text {
            "" => self.offer_conditions("List only the steps where", "filter"),
            "none" => self.stage().list.filter = None,
            _ => {
                let condition = self.condition(text)?;
                let stage = &mut self.stages[self.active];
                let matches = condition.all(&mut *stage.timeline, &self.cancelled)?;
                let here = stage.shown().at();
                let nearest = matches
                    .iter()
                    .find(|&&at| at >= here)
                    .or(matches.last())
                    .copied();
                let at = nearest.with_context(|| format!("no step meets {}", condition.text))?;
                let text = format!(
                    "{} for {}. The arrows keep to them, and Esc clears the filter.",
                    count(matches.len(), "step"),
                    condition.text
                );
                (stage.list.filter, self.focus) = (Some((condition.text, matches)), Pane::Code);
                self.show_step(at);
                self.say(&text);
            }
        }
        Ok(())
    }
}
