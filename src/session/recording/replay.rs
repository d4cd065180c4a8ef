//! A transcript against today's irstep.

use super::recorded::Recorded;
use super::transcript::{Part, Visited};
use super::wire::Input;
use super::{Action, Sided, Transcript};
use crate::report::{RenderedStep, Wants};
use crate::session::recipe::Made;
use crate::session::{Comparison, Dumps, Note, Opened, Recipe, Registry, Session};
use crate::text::words::count;
use crate::timeline::{At, Timeline};
use crate::view::Sources;
use anyhow::{Error, Result};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// One part of a transcript, ready for the debugger.
pub struct Replay {
    /// Today's timeline, with the notes. Without its input, a part has only its recorded steps.
    pub opened: Opened,
    /// The commands that restore the debugger's state.
    pub setup: Vec<String>,
    /// The step at which it starts, if the setup may not find it.
    pub start: Option<At>,
    /// The commands that walk this timeline as it was walked.
    pub actions: Vec<Action>,
    /// That some of the recorded steps no longer happen.
    pub warning: Option<String>,
}

/// Whether today's irstep still gives a transcript's steps.
#[derive(Debug, Default)]
pub struct Agreement {
    /// How many steps the transcript holds.
    pub steps: usize,
    /// A sentence for each one that is now different or missing.
    pub differences: Vec<String>,
}

impl Transcript {
    /// A part, counted from 0, with all its notes.
    pub(crate) fn replay(
        &self,
        part: usize,
        registry: &'static Registry,
        cancelled: &Arc<AtomicBool>,
    ) -> Replay {
        let part = &self.parts[part];
        match self.remake(part, registry, cancelled) {
            Ok(opened) => part.on(opened),
            Err(why) => part.as_recorded(self.title(), &why, registry, cancelled),
        }
    }

    /// Runs each part's input again, and compares. It fails if a part's input is not in the transcript.
    pub(crate) fn check(&self, registry: &'static Registry) -> Result<Agreement> {
        let mut agreement = Agreement::default();
        for part in &self.parts {
            let steps = || part.steps.iter().filter(|((_, at), _)| at.step > 0);
            agreement.steps += steps().count();
            match self.remake(part, registry, &Arc::default()) {
                Ok(mut opened) => {
                    agreement
                        .differences
                        .extend(steps().filter_map(|(&(side, at), step)| {
                            step.difference(opened.sessions[side].timeline(), at)
                        }))
                }
                Err(why)
                    if matches!(
                        (&part.input, &part.dumps[0]),
                        (Input::Log { .. }, Dumps::Gone)
                    ) =>
                {
                    return Err(why);
                }
                Err(why) => agreement
                    .differences
                    .push(format!("the input no longer runs: {why:#}")),
            }
        }
        Ok(agreement)
    }

    fn remake(
        &self,
        part: &Part,
        registry: &'static Registry,
        cancelled: &Arc<AtomicBool>,
    ) -> Result<Opened> {
        let recipe =
            |input: &Input, side: usize| input.recipe(&self.files, &part.dumps[side], registry);
        if let Input::Review {
            sides,
            function,
            against_function,
        } = &part.input
        {
            let recipes = [recipe(&sides[0], 0)?, recipe(&sides[1], 1)?];
            let functions = function
                .as_deref()
                .map(|new| [against_function.as_deref().unwrap_or(new), new]);
            return Comparison::of(recipes, functions, registry, cancelled)?.open(cancelled);
        }
        let mut session = Session::open(recipe(&part.input, 0)?, registry, cancelled.clone())?;
        // A session may be about an ill-formed program, but then no pass has run.
        if matches!(&part.input, Input::Program { pipeline, .. } if pipeline == "none") {
            session.fault = None;
        }
        Ok(session.completed()?.into())
    }
}

impl Replay {
    /// Takes away the notes that the actions will write, so that they appear as they were written.
    pub fn rewind(&mut self) {
        let is_written = |note: &Note| {
            let command = format!("note {}", note.beside());
            self.actions.iter().any(|action| action.command == command)
        };
        for session in &mut self.opened.sessions {
            session.notes.retain(|note| !is_written(note));
        }
    }
}

impl Part {
    /// The part on today's timeline.
    fn on(&self, mut opened: Opened) -> Replay {
        // The files at hand need not be those that were compiled.
        opened
            .sessions
            .iter_mut()
            .for_each(|session| session.sources = Sources::recorded(&self.sources));
        let mut places: BTreeMap<Sided, Result<At, At>> = BTreeMap::new();
        let mut lost = Vec::new();
        for (&(side, at), step) in &self.steps {
            let session = &mut opened.sessions[side];
            let today = step.find(session.timeline(), at);
            let recorded = Arc::new(step.entry.clone());
            for note in step.notes.iter().cloned() {
                match today {
                    Ok(at) => session.add_note(at, note),
                    Err(near) => {
                        session.add_note(near, note.orphaned(step.key.clone(), recorded.clone()))
                    }
                }
            }
            lost.extend(today.is_err().then(|| step.name()));
            places.insert((side, at), today);
        }
        let today = |at: At| places[&(0, at)].unwrap_or_else(|near| near);
        // A note on a step that is gone must not be written on the step that stands in for it.
        let is_misplaced = |action: &&Action| {
            let is_note = action.command.starts_with("note ") || action.command == "unnote";
            is_note && action.led_to.is_some_and(|at| places[&(0, at)].is_err())
        };
        let actions = self.actions.iter().filter(|action| !is_misplaced(action));
        let warning = lost.first().map(|first| match lost.len() - 1 {
            0 => format!("the recorded {first} no longer happens"),
            more => format!("the recorded {first} and {more} more no longer happen"),
        });
        Replay {
            opened,
            setup: self.setup.clone(),
            start: self.start.map(today),
            actions: actions
                .map(|action| Action {
                    led_to: action.led_to.map(today),
                    ..action.clone()
                })
                .collect(),
            warning,
        }
    }

    /// The part on a timeline of its recorded steps alone.
    fn as_recorded(
        &self,
        name: String,
        why: &Error,
        registry: &'static Registry,
        cancelled: &Arc<AtomicBool>,
    ) -> Replay {
        let recorded = Recorded::new(self, format!("only the recorded steps are shown: {why:#}"));
        let actions = self.tour(&recorded);
        let places: Vec<At> = self
            .steps
            .keys()
            .map(|&place| recorded.place_of(place))
            .collect();
        let recipe = Recipe::Log {
            name,
            dumps: Dumps::Gone,
        };
        let mut session = Session::new(
            recipe,
            Made::of(Box::new(recorded)),
            registry,
            cancelled.clone(),
        );
        for (at, step) in places.into_iter().zip(self.steps.values()) {
            // No declined rewrite is shown here, so a note on one names it.
            for note in &step.notes {
                session.add_note(at, Note::new(&note.to_string(), None));
            }
        }
        Replay {
            opened: session.into(),
            setup: Vec::new(),
            start: None,
            actions,
            warning: None,
        }
    }

    /// Commands that make the same visits and notes among the recorded steps alone.
    fn tour(&self, recorded: &Recorded) -> Vec<Action> {
        let (mut actions, mut here) = (Vec::new(), 0);
        for moment in &self.moments {
            let there = recorded.place_of(moment.place).pass_run;
            let verb = if there > here { "step" } else { "back" };
            let motion = (there != here).then(|| format!("{verb} {}", there.abs_diff(here)));
            let note = moment.note.as_deref().map(|text| match text {
                "" => "unnote".to_owned(),
                text => format!("note {text}"),
            });
            let action = |command| Action {
                time: moment.time,
                command,
                led_to: None,
            };
            actions.extend(motion.into_iter().chain(note).map(action));
            here = there;
        }
        actions
    }
}

impl Visited {
    fn name(&self) -> String {
        let gist = format!("{} {}", self.key.rule, self.key.subject);
        format!("{} ({})", self.entry.label(), gist.trim_end())
    }

    /// Where it is today or, as an error, what stands in for it. It was recorded at `at`.
    fn find(&self, timeline: &mut dyn Timeline, at: At) -> Result<At, At> {
        if at.step > 0 {
            return self.key.find(timeline, at);
        }
        let is_there = at.pass_run < timeline.pass_run_count();
        Ok(
            if is_there && timeline.pass_run(at.pass_run).pass == self.key.pass {
                at
            } else {
                At::default()
            },
        )
    }

    /// How today's step differs in what it changes. Its words and its layout do not count.
    fn difference(&self, timeline: &mut dyn Timeline, at: At) -> Option<String> {
        let Ok(place) = self.find(timeline, at) else {
            return Some(format!("{} no longer happens", self.name()));
        };
        let today = RenderedStep::step(
            timeline,
            place,
            None,
            Wants {
                changes: true,
                ..Wants::default()
            },
        );
        let aspects = |entry: &RenderedStep| {
            let changes = entry
                .changes
                .iter()
                .map(|(kind, text)| format!("{} {text}", kind.name()));
            std::iter::once(count(entry.changes.len(), "change"))
                .chain(changes)
                .collect::<Vec<_>>()
        };
        let mut pairs = aspects(&self.entry).into_iter().zip(aspects(&today));
        let (then, now) = pairs.find(|(then, now)| then != now)?;
        Some(format!(
            "{} differs: it was `{then}`, and is now `{now}`",
            self.name()
        ))
    }
}
