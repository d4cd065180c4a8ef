//! Commands that move through time.

use crate::text::words::count;
use crate::timeline::{At, Timeline};
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Entry, Menu};
use crate::tui::stage::Shown;
use crate::view::{Class, Line};
use anyhow::{Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::atomic::Ordering;

/// What a jump passes over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Pass,
    Function,
}

impl Debugger {
    /// Goes forwards, or back, by steps.
    pub(crate) fn step(&mut self, by: isize) {
        if let Some(review) = self
            .review
            .as_ref()
            .filter(|_| self.stages[self.active].list.filter.is_none())
        {
            let (index, last) = (
                review.index.saturating_add_signed(by),
                review.pairs.len().saturating_sub(1),
            );
            if index.min(last) == review.index {
                self.arrive(by);
            }
            return self.show_pair(index);
        }
        let mut shown = self.stage().shown();
        for _ in 0..by.unsigned_abs() {
            let Some(at) = self
                .neighbour(shown, by > 0)
                .filter(|_| !self.cancelled.load(Ordering::Relaxed))
            else {
                self.arrive(by);
                break;
            };
            shown = Shown::Step(at);
        }
        if shown != self.stage().shown() {
            self.show_step(shown.at());
        }
    }

    fn arrive(&mut self, by: isize) {
        self.playing = None;
        self.say(
            match (by > 0, self.stages[self.active].list.filter.is_some()) {
                (true, _) if self.progress.is_some() => "That is the last step read so far.",
                (_, true) => "No more steps pass the filter. Esc clears it.",
                (true, false) => "That is the last step.",
                (false, false) => "That is the input.",
            },
        );
    }

    fn neighbour(&mut self, shown: Shown, forwards: bool) -> Option<At> {
        let (stage, at) = (self.stage(), shown.at());
        match (&stage.list.filter, shown) {
            (Some((_, matches)), _) if forwards => matches
                .get(matches.partition_point(|&other| other <= at))
                .copied(),
            (Some((_, matches)), _) => matches[..matches.partition_point(|&other| other < at)]
                .last()
                .copied(),
            _ if forwards => stage.timeline.after(at),
            (_, Shown::Declined(..)) if at.step > 0 => Some(at),
            _ => stage.timeline.before(at),
        }
    }

    pub(crate) fn show_pair(&mut self, index: usize) {
        let Some(review) = &mut self.review else {
            return;
        };
        review.index = index.min(review.pairs.len().saturating_sub(1));
        let Some(&pair) = review.pairs.get(review.index) else {
            return;
        };
        let earlier = review.index.checked_sub(1).map(|index| review.pairs[index]);
        self.stages
            .iter_mut()
            .zip(pair)
            .for_each(|(stage, at)| stage.show(Shown::Step(at)));
        if let Some(side) =
            earlier.and_then(|earlier| (0..2).find(|&side| earlier[side] == pair[side]))
        {
            // The nodes of one input have the same ids in both runs on it.
            let other = &mut self.stages[1 - side];
            let subject = other.scene().subject;
            let is_shared =
                !other.timeline.is_inferred() && other.span().journal.birth(subject) == 0;
            self.stages[side].wait_at(pair[side], is_shared.then_some(subject));
        }
    }

    /// Shows a step. In a review, the other side follows.
    pub(crate) fn show_step(&mut self, at: At) {
        let pair = self
            .review
            .as_ref()
            .and_then(|review| review.pairs.iter().position(|pair| pair[self.active] == at));
        pair.inspect(|&index| self.show_pair(index));
        self.show(Shown::Step(at));
    }

    /// Goes to a step by its number.
    pub fn goto(&mut self, number: usize) -> Result<()> {
        if number > 0 {
            self.stage().timeline.finish()?;
        }
        let at = self.stage().timeline.nth(number)?;
        self.show_step(at);
        Ok(())
    }

    pub(crate) fn go_to_place(&mut self, at: At) -> Result<()> {
        let timeline = &mut self.stage().timeline;
        ensure!(
            at.pass_run < timeline.pass_run_count() && at.step <= timeline.steps_in(at.pass_run),
            "there is no such place"
        );
        self.show_step(at);
        Ok(())
    }

    pub(crate) fn go_to_last(&mut self) {
        let stage = self.stage();
        let filtered = stage
            .list
            .filter
            .as_ref()
            .and_then(|(_, matches)| matches.last().copied());
        let at = filtered.unwrap_or_else(|| stage.timeline.last());
        self.show_step(at);
        self.show_pair(usize::MAX);
    }

    /// Goes to the first step of a later pass or function, or of this one and then earlier ones.
    pub(crate) fn jump(&mut self, unit: Unit, by: isize) {
        let mut at = self.stage().shown().at();
        for _ in 0..by.unsigned_abs() {
            let timeline = &mut *self.stages[self.active].timeline;
            let Some(next) = (if by > 0 {
                start_after(timeline, at, unit)
            } else {
                start_before(timeline, at, unit)
            }) else {
                let unit = if unit == Unit::Pass {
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
        self.show_step(at);
    }

    pub(crate) fn play(&mut self, command: &'static str) {
        self.playing = if self.playing.is_some() {
            None
        } else {
            Some((command, self.now))
        };
    }

    /// Goes to the next step in a function, or lists the functions.
    pub fn go_to_function(&mut self, part: &str) -> Result<()> {
        if part.is_empty() {
            self.menu = Some(Menu::picker("Go to a function", self.function_entries()));
            return Ok(());
        }
        let stage = self.stage();
        let (here, timeline) = (stage.shown().at().pass_run, &mut *stage.timeline);
        let name = timeline.pick_function(part)?;
        let mut own: Vec<usize> = (0..timeline.pass_run_count()).collect();
        own.retain(|&pass_run| timeline.is_about(At { pass_run, step: 0 }, &name));
        let (so_far, later) = own.split_at(own.partition_point(|&pass_run| pass_run <= here));
        let first_step = |&pass_run: &usize| {
            (1..=timeline.steps_in(pass_run))
                .map(|step| At { pass_run, step })
                .find(|&at| timeline.is_about(at, &name))
        };
        if let Some(at) = later.iter().chain(so_far).find_map(first_step) {
            self.show_step(at);
            return Ok(());
        }
        let is_one_trace = timeline.is_one_trace();
        let span = stage.span();
        let functions = if is_one_trace {
            span.dialect.named_functions(span.after)
        } else {
            Vec::new()
        };
        match (
            functions.iter().find(|(_, other)| *other == name),
            own.first(),
        ) {
            (Some(&(node, _)), _) => stage.go_to(node),
            (None, Some(&pass_run)) => self.show(Shown::Function(pass_run)),
            (None, None) => bail!("{name} is not in the program at this step"),
        }
        self.say(&format!("No step changes {name}."));
        Ok(())
    }

    /// Each function's name once, in order of appearance.
    pub(crate) fn function_names(&mut self) -> Vec<String> {
        let mut seen = FxHashSet::default();
        let names = self.stage().timeline.function_names().into_iter();
        names
            .filter(|name| !name.is_empty() && seen.insert(*name))
            .map(str::to_owned)
            .collect()
    }

    fn function_entries(&mut self) -> Vec<Entry> {
        let (names, timeline) = (self.function_names(), &self.stage().timeline);
        let mut totals: FxHashMap<&str, Option<usize>> = FxHashMap::default();
        for pass_run in (0..timeline.pass_run_count()).map(|pass_run| timeline.pass_run(pass_run)) {
            let total = totals.entry(pass_run.function).or_insert(Some(0));
            *total = total
                .zip(pass_run.steps)
                .map(|(so_far, steps)| so_far + steps);
        }
        let entry = |name: &String| {
            let steps = totals.get(name.as_str()).copied().unwrap_or(Some(0));
            let steps = steps
                .map(|steps| format!("  {}", count(steps, "step")))
                .unwrap_or_default();
            Entry::command(
                Line::of(Class::Plain, name).and(Class::Faint, &steps),
                format!("function {name}"),
            )
        };
        names.iter().map(entry).collect()
    }
}

fn start_after(timeline: &mut dyn Timeline, at: At, unit: Unit) -> Option<At> {
    let end = if unit == Unit::Pass {
        timeline.run_of(at.pass_run).end
    } else {
        at.pass_run + 1
    };
    let pass_run =
        (end..timeline.pass_run_count()).find(|&pass_run| timeline.steps_in(pass_run) > 0)?;
    Some(At { pass_run, step: 1 })
}

fn start_before(timeline: &mut dyn Timeline, at: At, unit: Unit) -> Option<At> {
    let last = timeline.before(at)?;
    let first = if unit == Unit::Pass {
        timeline.run_of(last.pass_run).start
    } else {
        last.pass_run
    };
    let pass_run = (first..=last.pass_run).find(|&pass_run| timeline.steps_in(pass_run) > 0);
    Some(pass_run.map_or(At::default(), |pass_run| At { pass_run, step: 1 }))
}
