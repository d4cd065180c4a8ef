//! Commands that move through time.

use crate::ir::Origin;
use crate::session::Stride;
use crate::text::words::count;
use crate::timeline::At;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::view::{Class, Line};
use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::sync::atomic::Ordering;

impl Debugger {
    /// Goes forwards, or back, by steps.
    pub(crate) fn step(&mut self, by: isize) {
        if self.review.is_some() && self.cursor().list.filter.is_none() {
            if !self.step_both(by) {
                self.stop_at_end(by);
            }
            return;
        }
        // Inferred steps that the user has jumped into give way as soon as they step.
        let here = self.cursor().shown().at();
        if here.step > 0 && self.cursor().origin() == Origin::Inferred {
            self.zoom_into(here.pass_run, here.step);
        }
        let mut shown = self.cursor().shown();
        for _ in 0..by.unsigned_abs() {
            if self.cancelled().load(Ordering::Relaxed) {
                break;
            }
            let Some(at) = self.neighbour(shown, by > 0) else {
                self.stop_at_end(by);
                break;
            };
            let is_from_behind = at.pass_run < shown.at().pass_run;
            shown = Shown::Step(self.real(at, is_from_behind));
        }
        if shown != self.cursor().shown() {
            self.show_step(shown.at());
        }
    }

    fn stop_at_end(&mut self, by: isize) {
        self.clock.playing = None;
        self.say(
            match (by > 0, self.cursors[self.active].list.filter.is_some()) {
                (true, _) if self.cursors[self.active].session.progress().is_some() => {
                    "That is the last step read so far."
                }
                (_, true) => "No more steps pass the filter. Esc clears it.",
                (true, false) => "That is the last step.",
                (false, false) => "That is the input.",
            },
        );
    }

    fn neighbour(&mut self, shown: Shown, forwards: bool) -> Option<At> {
        let (cursor, at) = (self.cursor(), shown.at());
        match (&cursor.list.filter, shown) {
            (Some((_, matches)), _) if forwards => matches
                .get(matches.partition_point(|&other| other <= at))
                .copied(),
            (Some((_, matches)), _) => matches[..matches.partition_point(|&other| other < at)]
                .last()
                .copied(),
            _ if forwards => cursor.session.after(at),
            (_, Shown::Declined(..)) if at.step > 0 => Some(at),
            _ => cursor.session.before(at),
        }
    }

    /// Shows a step. In a review, the other side follows.
    pub(crate) fn show_step(&mut self, at: At) {
        self.show(Shown::of(at));
    }

    /// Goes to a step by its number.
    pub(crate) fn goto(&mut self, number: usize) -> Result<()> {
        if number > 0 {
            self.cursor().session.timeline.finish()?;
        }
        let at = self.cursor().session.timeline.nth(number)?;
        self.show_step(at);
        Ok(())
    }

    pub(crate) fn go_to_place(&mut self, at: At) -> Result<()> {
        let timeline = &mut self.cursor().session.timeline;
        ensure!(
            at.pass_run < timeline.pass_run_count() && at.step <= timeline.steps_in(at.pass_run),
            "there is no such place"
        );
        self.show_step(at);
        Ok(())
    }

    pub(crate) fn go_to_last(&mut self) {
        let cursor = self.cursor();
        let filtered = cursor
            .list
            .filter
            .as_ref()
            .and_then(|(_, matches)| matches.last().copied());
        let at = filtered.unwrap_or_else(|| cursor.session.last());
        let at = self.real(at, true);
        self.show_step(at);
        self.go_to_end_of_review();
    }

    pub(crate) fn next_function(&mut self, by: isize) -> Result<()> {
        if !self.turn_by(by)? {
            self.jump(Stride::Function, by);
        }
        Ok(())
    }

    /// Goes to the start of a later pass or function, or of this one and then earlier ones.
    pub(crate) fn jump(&mut self, stride: Stride, by: isize) {
        let mut at = self.cursor().shown().at();
        for _ in 0..by.unsigned_abs() {
            let Some(next) = self.cursor().session.jump(at, stride, by > 0) else {
                let unit = if stride == Stride::Pass {
                    "pass"
                } else {
                    "function"
                };
                self.say(&format!(
                    "No {} {unit} has steps.",
                    if by > 0 { "later" } else { "earlier" }
                ));
                break;
            };
            at = next;
        }
        let at = self.real(at, false);
        self.show_step(at);
    }

    pub(crate) fn play(&mut self, command: &'static str) {
        self.clock.playing = if self.clock.playing.is_some() {
            None
        } else {
            Some((command, self.clock.now))
        };
    }

    /// Goes to the next step in a function, or lists the functions.
    pub(crate) fn go_to_function(&mut self, part: &str) -> Result<()> {
        if self.review.is_none() && !self.cursor().session.offered().is_empty() {
            if part.is_empty() {
                self.offer_functions();
                return Ok(());
            }
            return self.turn_to(part);
        }
        if part.is_empty() {
            self.menu = Some(Menu::picker("Go to a function", self.function_items()));
            return Ok(());
        }
        let cursor = self.cursor();
        if cursor.session.function().is_some() {
            cursor.session.narrow(Some(part))?;
        }
        let (here, timeline) = (cursor.shown().at().pass_run, &mut *cursor.session.timeline);
        let name = timeline.pick_function(part)?;
        let mut own: Vec<usize> = (0..timeline.pass_run_count()).collect();
        own.retain(|&pass_run| timeline.is_about(At::start(pass_run), &name));
        let (so_far, later) = own.split_at(own.partition_point(|&pass_run| pass_run <= here));
        let first_step = |&pass_run: &usize| {
            (1..=timeline.steps_in(pass_run))
                .map(|step| At { pass_run, step })
                .find(|&at| timeline.is_about(at, &name))
        };
        if let Some(at) = later.iter().chain(so_far).find_map(first_step) {
            let at = self.real(at, false);
            self.show_step(at);
            return Ok(());
        }
        let is_one_trace = timeline.is_one_trace();
        let span = cursor.span();
        let functions = if is_one_trace {
            span.dialect.named_functions(span.after)
        } else {
            Vec::new()
        };
        match (
            functions.iter().find(|(_, other)| *other == name),
            own.first(),
        ) {
            (Some(&(node, _)), _) => cursor.go_to(node),
            (None, Some(&pass_run)) => self.show(Shown::Function(pass_run)),
            (None, None) => bail!("{name} is not in the program at this step"),
        }
        self.say(&format!("No step changes {name}."));
        Ok(())
    }

    /// Keeps to one function, or to none.
    pub(crate) fn only(&mut self, part: &str) -> Result<()> {
        if part.is_empty() {
            self.widen();
            return Ok(());
        }
        // A compile that dumps one function at a time keeps to it anyway.
        if self.cursor().session.offered().is_empty() {
            self.cursor().session.narrow(Some(part))?;
        }
        self.go_to_function(part)
    }

    /// Steps through all functions again.
    pub(crate) fn widen(&mut self) {
        let session = &mut self.cursors[self.active].session;
        if self.review.is_none() && session.function().is_some() && session.narrow(None).is_ok() {
            self.say("Stepping now goes through all functions.");
        }
    }

    /// Each function's name once, in order of appearance.
    pub(crate) fn function_names(&mut self) -> Vec<String> {
        if let offered @ [_, ..] = self.cursor().session.offered() {
            return offered
                .iter()
                .map(|function| function.name.clone())
                .collect();
        }
        let names = self.cursor().session.timeline.function_names();
        let named = names.into_iter().filter(|name| !name.is_empty());
        named.unique().map(str::to_owned).collect()
    }

    fn function_items(&mut self) -> Vec<MenuItem> {
        let (names, timeline) = (self.function_names(), &self.cursor().session.timeline);
        let mut totals: FxHashMap<&str, Option<usize>> = FxHashMap::default();
        for pass_run in (0..timeline.pass_run_count()).map(|pass_run| timeline.pass_run(pass_run)) {
            let total = totals.entry(pass_run.function).or_insert(Some(0));
            *total = total
                .zip(pass_run.steps)
                .map(|(so_far, steps)| so_far + steps);
        }
        // A log's steps on the whole program may be in any of its functions.
        let is_unknown =
            !timeline.is_one_trace() && totals.get("").is_some_and(|&it| it != Some(0));
        let entry = |name: &String| {
            let steps = totals.get(name.as_str()).copied().unwrap_or(Some(0));
            let steps = steps
                .filter(|&steps| steps > 0 || !is_unknown)
                .map(|steps| format!("  {}", count(steps, "step")))
                .unwrap_or_default();
            MenuItem::command(
                Line::of(Class::Plain, name).and(Class::Faint, &steps),
                format!("function {name}"),
            )
        };
        names.iter().map(entry).collect()
    }
}
