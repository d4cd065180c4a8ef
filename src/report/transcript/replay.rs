//! A transcript against today's irstep.

use super::recorded::Recorded;
use super::session::Part;
use super::{Action, Header, Origin, Transcript};
use crate::dialects;
use crate::ir::Pass;
use crate::report::review::Programs;
use crate::report::{Entry, Wants};
use crate::session::Input;
use crate::text::words::count;
use crate::timeline::{At, Request, Timeline};
use anyhow::{Context, Error, Result, bail};
use std::collections::BTreeMap;

/// One part of a transcript, ready for the debugger.
pub struct Replay {
    /// Today's timeline if it still has the recorded steps. If not, only those steps, with a warning that says why.
    pub timeline: Box<dyn Timeline>,
    /// Where the part starts.
    pub header: Header,
    /// The step at which it starts, if the setup may not find it.
    pub start: Option<At>,
    /// The commands that walk this timeline as it was walked.
    pub actions: Vec<Action>,
    /// The notes, at their places in this timeline.
    pub notes: Vec<(At, String)>,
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
    /// A part, counted from 0, ready for the debugger.
    pub fn replay(&self, part: usize, extra_passes: &'static [&'static Pass]) -> Replay {
        let part = &self.parts[part];
        part.on_rerun(extra_passes)
            .unwrap_or_else(|why| part.as_recorded(&why))
    }

    /// The timeline on which the session ended.
    pub fn timeline(&self, extra_passes: &'static [&'static Pass]) -> Box<dyn Timeline> {
        self.replay(self.parts.len() - 1, extra_passes).timeline
    }

    /// Runs each part's input again, and compares. It fails if a part's input is not in the transcript.
    pub fn check(&self, extra_passes: &'static [&'static Pass]) -> Result<Agreement> {
        let mut agreement = Agreement::default();
        for part in &self.parts {
            agreement.steps += part.steps.keys().filter(|at| at.step > 0).count();
            match part.rerun(extra_passes) {
                Ok(mut timeline) => {
                    let lost = part
                        .steps
                        .iter()
                        .filter_map(|(&at, entry)| find(&mut *timeline, at, entry).err());
                    agreement
                        .differences
                        .extend(lost.map(|why| why.to_string()));
                }
                Err(why)
                    if matches!(part.header.origin, Origin::Log { .. }) && part.log.is_none() =>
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
}

impl Part {
    fn rerun(&self, extra_passes: &'static [&'static Pass]) -> Result<Box<dyn Timeline>> {
        match &self.header.origin {
            Origin::Program {
                source,
                dialect,
                pipeline,
                skips,
            } => {
                let (dialect, pipeline) = (Some(dialects::named(dialect)?), Some(pipeline.clone()));
                let request = Request {
                    dialect,
                    pipeline,
                    skips: skips.clone(),
                    extra_passes,
                };
                // A session may be about an ill-formed program, but then no pass has run.
                let is_bare = request.pipeline.as_deref() == Some("none");
                Ok(Box::new(if is_bare {
                    request.read(source)?
                } else {
                    request.load(source)?
                }))
            }
            Origin::Diff {
                before,
                after,
                dialect,
                function,
            } => {
                let programs = Programs::read([before, after], Some(dialects::named(dialect)?))?;
                let edits = programs.edits()?;
                Ok(Box::new(match function {
                    Some(name) => programs.narrow(edits, name)?,
                    None => edits,
                }))
            }
            Origin::Log { name } => {
                let log = self.log.as_ref().with_context(|| {
                    format!("the transcript lacks the input of {name}, as that of a review or of a log over 8 MiB does")
                })?;
                let Input::Log(mut log) = Input::of_text(name, &log.text)? else {
                    bail!("{name} is no compiler's log")
                };
                log.finish()?;
                Ok(log)
            }
        }
    }

    /// The part on today's timeline, if that has each of its steps.
    fn on_rerun(&self, extra_passes: &'static [&'static Pass]) -> Result<Replay> {
        let mut timeline = self.rerun(extra_passes)?;
        let places = self
            .steps
            .iter()
            .map(|(&at, entry)| Ok((at, find(&mut *timeline, at, entry)?)));
        let places: BTreeMap<At, At> = places.collect::<Result<_>>()?;
        let today = |at: At| places[&at];
        let actions = self.actions.iter().map(|action| Action {
            led_to: action.led_to.map(today),
            ..action.clone()
        });
        let (header, start, notes) = (
            self.header.clone(),
            self.start.map(today),
            self.notes(today),
        );
        Ok(Replay {
            timeline,
            header,
            start,
            actions: actions.collect(),
            notes,
        })
    }

    /// The part on a timeline of its recorded steps alone.
    fn as_recorded(&self, why: &Error) -> Replay {
        let recorded = Recorded::new(
            &self.steps,
            format!("only the recorded steps are shown: {why:#}"),
        );
        let header = Header {
            setup: Vec::new(),
            ..self.header.clone()
        };
        let (actions, notes) = (self.tour(&recorded), self.notes(|at| recorded.place_of(at)));
        Replay {
            timeline: Box::new(recorded),
            header,
            start: None,
            actions,
            notes,
        }
    }

    fn notes(&self, place: impl Fn(At) -> At) -> Vec<(At, String)> {
        let notes = self
            .steps
            .iter()
            .flat_map(|(&at, entry)| entry.notes.iter().map(move |note| (at, note)));
        notes.map(|(at, note)| (place(at), note.clone())).collect()
    }

    /// Commands that make the same visits and notes among the recorded steps alone.
    fn tour(&self, recorded: &Recorded) -> Vec<Action> {
        let (mut actions, mut here) = (Vec::new(), 0);
        for moment in &self.moments {
            let there = recorded.place_of(moment.at).pass_run;
            let verb = if there > here { "step" } else { "back" };
            let motion = (there != here).then(|| format!("{verb} {}", there.abs_diff(here)));
            let note = moment.note.as_ref().map(|text| {
                if text.is_empty() {
                    "unnote".into()
                } else {
                    format!("note {text}")
                }
            });
            actions.extend(motion.into_iter().chain(note).map(|command| Action {
                time: moment.time,
                command,
                led_to: None,
            }));
            here = there;
        }
        actions
    }
}

/// Where a recorded step is today, or how it differs. How its diff was laid out does not count.
fn find(timeline: &mut dyn Timeline, at: At, then: &Entry) -> Result<At> {
    let name = format!(
        "{} ({})",
        then.label(),
        [&*then.rule, &then.subject].join(" ").trim_end()
    );
    // A run's pass runs also come and go with declined rewrites, so there a step is known by its number.
    let place = match then
        .number
        .filter(|_| at.step > 0 && !timeline.is_inferred())
    {
        Some(number) => timeline.nth(number).ok(),
        None => Some(at).filter(|at| {
            at.pass_run < timeline.pass_run_count() && at.step <= timeline.steps_in(at.pass_run)
        }),
    };
    let place = place.with_context(|| format!("{name} no longer happens"))?;
    let now = Entry::step(
        timeline,
        place,
        then.number,
        Wants {
            changes: true,
            ..Wants::default()
        },
    );
    match aspects(then)
        .zip(aspects(&now))
        .find(|(then, now)| then != now)
        .filter(|_| at.step > 0)
    {
        Some((then, now)) => bail!("{name} differs: it was `{then}`, and is now `{now}`"),
        None => Ok(place),
    }
}

/// What must agree, from the most telling to the least.
fn aspects(entry: &Entry) -> impl Iterator<Item = String> {
    let headline = [&*entry.pass, &entry.function, &entry.rule, &entry.subject].join(" ");
    let changes = entry
        .changes
        .iter()
        .map(|(kind, text)| format!("{} {text}", kind.name()));
    [headline, count(entry.changes.len(), "change")]
        .into_iter()
        .chain(changes)
        .chain([entry.reason.to_string()])
}
