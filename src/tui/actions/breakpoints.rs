//! Breakpoints and the filter: the same conditions, to stop at or to list.

use crate::analysis::{Condition, rules_of};
use crate::session::{Breakpoint, Hit};
use crate::text::words::count;
use crate::timeline::At;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::tui::state::Pane;
use crate::view::{Class, Line};
use anyhow::{Context, Result, anyhow, ensure};

use itertools::Itertools;

impl Debugger {
    fn condition(&mut self, text: &str) -> Result<Condition> {
        let pass_run = self.cursor().view().extent.pass_run;
        match text {
            "selection" => {
                let node = self.cursor().topic();
                let (step, name) = (self.cursor().step_with(node), self.cursor().name_of(node));
                let timeline = &mut *self.cursor().session.timeline;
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
                // Reading it may have the compiler stopped in every pass.
                let details = self.panes.style.details;
                let mut condition = Err(anyhow!("no condition"));
                self.cursor().follow(|session| {
                    let revision = session.revision();
                    condition = session.condition(text, pass_run, details);
                    session.revision() != revision
                });
                condition
            }
        }
    }

    /// The conditions that make sense here, the nearest first, each with what it means.
    pub(crate) fn conditions(&mut self) -> Vec<(String, String)> {
        let mut offered = Vec::new();
        let mut offer =
            |condition: String, about: &str| offered.push((condition, about.to_owned()));
        let cursor = self.cursor();
        if let Some(node) = cursor.selected() {
            offer(
                "selection".into(),
                &format!("a step touches {}", cursor.name_of(node)),
            );
        }
        let at = cursor.shown().at();
        if matches!(cursor.shown(), Shown::Step(at) if at.step > 0) {
            let (trace, step) = cursor.session.timeline.locate(at);
            offer(
                format!("rule {}", trace.rule_name(step)),
                "this step's rule applies",
            );
        }
        let pass_run = cursor.session.timeline.pass_run(at.pass_run);
        if !pass_run.function.is_empty() {
            offer(
                format!("function {}", pass_run.function),
                "a pass works on this function",
            );
        }
        if cursor.session.is_checked() {
            offer("failure".into(), "a step fails the check");
        }
        offer(
            "declined".into(),
            "a rewrite is declined; words after it must be in the reason",
        );
        for (rule, pass) in rules_of(&mut *cursor.session.timeline, at.pass_run) {
            if !rule.kind.declines() {
                offer(format!("rule {}", rule.name), &format!("of {pass}"));
            }
        }
        for search in cursor.span().dialect.searches() {
            offer(format!("appears {}", search.name), "a step adds one");
            offer(format!("vanishes {}", search.name), "a step takes one away");
        }
        let pass_runs = (1..cursor.session.timeline.pass_run_count().min(5000))
            .map(|pass_run| cursor.session.timeline.pass_run(pass_run));
        pass_runs
            .filter(|pass_run| pass_run.steps != Some(0))
            .for_each(|pass_run| offer(format!("pass {}", pass_run.pass), "the pass makes a step"));
        offered.into_iter().unique_by(|it| it.0.clone()).collect()
    }

    fn offer_conditions(&mut self, title: &str, command: &str) {
        self.menu = Some(Menu::picker(
            title,
            MenuItem::table(command, self.conditions()),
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
        let (details, text) = (self.panes.style.details, condition.text.clone());
        let mut own = Some(condition);
        // In a review it holds on both sides, unless it is a list of this side's steps.
        let is_shared = own
            .as_ref()
            .is_some_and(|condition| !condition.is_of_places());
        for (side, cursor) in self.cursors.iter_mut().enumerate() {
            let condition = match side == self.active {
                true => own.take(),
                false if is_shared => cursor
                    .session
                    .condition(&text, cursor.shown().at().pass_run, details)
                    .ok(),
                false => None,
            };
            cursor.session.add_breakpoint(&text, details, condition);
        }
        if text.starts_with("selection") {
            let cursor = self.cursor();
            let (pass_run, node) = (cursor.view().extent.pass_run, cursor.topic());
            cursor.session.watch(pass_run, node);
        }
        Ok(())
    }

    pub(crate) fn list_breakpoints(&mut self) -> Result<()> {
        let breakpoints = self.cursor().session.breakpoints();
        ensure!(
            !breakpoints.is_empty(),
            "there are no breakpoints; b sets one"
        );
        let item = |(number, breakpoint): (usize, &Breakpoint)| {
            let idle = if breakpoint.is_idle() {
                "  does not apply to this run"
            } else {
                ""
            };
            let line = Line::of(Class::Faint, &format!("{number} "))
                .and(Class::Function, &breakpoint.text);
            MenuItem::command(line.and(Class::Faint, idle), format!("delete {number}"))
        };
        let items = (1..).zip(breakpoints).map(item).collect();
        self.menu = Some(Menu::new("Breakpoints: Enter deletes one", items));
        Ok(())
    }

    pub(crate) fn delete_breakpoint(&mut self, number: &str) -> Result<()> {
        let listed = 1..=self.cursor().session.breakpoints().len();
        let index = number
            .parse()
            .ok()
            .filter(|number| listed.contains(number))
            .map(|number: usize| number - 1);
        ensure!(
            number.is_empty() || index.is_some(),
            "there is no breakpoint {number}"
        );
        self.cursors
            .iter_mut()
            .for_each(|cursor| cursor.session.delete_breakpoints(index));
        let left = count(self.cursor().session.breakpoints().len(), "breakpoint");
        self.say(&format!("{left} left."));
        Ok(())
    }

    /// Where a breakpoint stops next, among the compiler's own rewrites wherever it has those.
    fn next_stop(&mut self, forwards: bool) -> Result<Option<Hit>> {
        loop {
            let cursor = self.cursor();
            let from = cursor.shown().at();
            let hit = cursor.session.next_stop(from, forwards)?;
            // Code may exist only between two real rewrites, so inferred steps cannot show that nothing is met.
            let mut to_search = match &hit {
                Some(hit) => hit.at.pass_run..hit.at.pass_run + 1,
                None if cursor.session.breakpoints().is_empty() => 0..0,
                None if forwards => from.pass_run..cursor.session.timeline.pass_run_count(),
                None => 0..from.pass_run + 1,
            };
            if !to_search.any(|pass_run| self.zoom_into(pass_run, usize::MAX)) {
                return Ok(hit);
            }
        }
    }

    /// Goes on, or back, to the nearest breakpoint, so many times. With none on the way it goes to the end.
    pub(crate) fn resume(&mut self, times: isize) -> Result<()> {
        let forwards = times > 0;
        for _ in 0..times.unsigned_abs() {
            let Some(hit) = self.next_stop(forwards)? else {
                let cursor = self.cursor();
                let end = if forwards {
                    cursor.session.last()
                } else {
                    At::default()
                };
                let why = match cursor.session.breakpoints() {
                    [] => "There are no breakpoints; b sets one.",
                    _ => "No breakpoint was hit.",
                };
                let end = self.real(end, true);
                self.show_step(end);
                self.say(&format!(
                    "{why} This is the {}.",
                    if forwards { "last step" } else { "input" }
                ));
                break;
            };
            self.show_step(hit.at);
            if let Some(index) = hit.declined {
                self.show(Shown::Declined(hit.at, index));
            }
            self.say(&format!("Stopped at the breakpoint `{}`.", hit.condition));
        }
        Ok(())
    }

    pub(crate) fn filter(&mut self, text: &str) -> Result<()> {
        match text {
            "" => self.offer_conditions("List only the steps where", "filter"),
            "none" => self.cursor().list.filter = None,
            _ => {
                let condition = self.condition(text)?;
                let cursor = &mut self.cursors[self.active];
                let matches = cursor.session.matches(&condition)?;
                let here = cursor.shown().at();
                let nearest = matches
                    .iter()
                    .find(|&&at| at >= here)
                    .or(matches.last())
                    .copied();
                let at = nearest.with_context(|| format!("no step meets {}", condition.text))?;
                let text = format!(
                    "{} for {}. The arrows stop only at those, and Esc clears the filter.",
                    count(matches.len(), "step"),
                    condition.text
                );
                cursor.list.filter = Some((condition.text, matches));
                self.panes.focus = Pane::Code;
                self.show_step(at);
                self.say(&text);
            }
        }
        Ok(())
    }
}
