//! A transcript against today's irstep.

use super::recorded::Recorded;
use super::session::Part;
use super::{Action, Header, Origin, Transcript};
use crate::dialects;
use crate::input::Input;
use crate::ir::Pass;
use crate::report::{Entry, Wants};
use crate::review::Programs;
use crate::timeline::{At, Request, Timeline};
use crate::words::count;
use anyhow::{Context, Result, bail};
use std::sync::atomic::AtomicBool;

/// One part of a transcript, ready for the debugger.
pub struct Replay {
    /// Today's timeline if it still has the recorded steps. If not, only those steps, with a warning that says why.
    pub timeline: Box<dyn Timeline>,
    /// Where the part starts.
    pub header: Header,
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
        let today = part.rerun(extra_passes).and_then(|mut timeline| {
            let places = part.steps.iter().map(|(&at, entry)| find(&mut *timeline, at, entry));
            Ok((places.collect::<Result<Vec<At>>>()?, timeline))
        });
        let mut header = part.header.clone();
        let (places, timeline, actions): (_, Box<dyn Timeline>, _) = match today {
            Ok((places, timeline)) => (places, timeline, part.actions.clone()),
            Err(why) => {
                let recorded = Recorded::new(&part.steps, format!("only the recorded steps are shown: {why:#}"));
                header.setup.clear();
                let actions = part.tour(&recorded);
                (part.steps.keys().map(|&at| recorded.place_of(at)).collect(), Box::new(recorded), actions)
            }
        };
        let noted = places.into_iter().zip(part.steps.values());
        let notes = noted.flat_map(|(at, entry)| entry.notes.iter().map(move |note| (at, note.clone()))).collect();
        Replay { timeline, header, actions, notes }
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
                    let lost = part.steps.iter().filter_map(|(&at, entry)| find(&mut *timeline, at, entry).err());
                    agreement.differences.extend(lost.map(|why| why.to_string()));
                }
                Err(why) if matches!(part.header.origin, Origin::Log { .. }) && part.log.is_none() => return Err(why),
                Err(why) => agreement.differences.push(format!("the input no longer runs: {why:#}")),
            }
        }
        Ok(agreement)
    }
}

impl Part {
    fn rerun(&self, extra_passes: &'static [&'static Pass]) -> Result<Box<dyn Timeline>> {
        match &self.header.origin {
            Origin::Program { source, dialect, pipeline, skips } => {
                let (dialect, pipeline) = (Some(dialects::named(dialect)?), Some(pipeline.clone()));
                let request = Request { dialect, pipeline, skips: skips.clone(), extra_passes };
                Ok(Box::new(request.run(request.read(source)?, &AtomicBool::new(false))?))
            }
            Origin::Diff { before, after, dialect } => {
                Ok(Box::new(Programs::read([before, after], Some(dialects::named(dialect)?))?.edits()?))
            }
            Origin::Log { name } => {
                let log = self
                    .log
                    .as_ref()
                    .with_context(|| format!("the transcript holds steps from {name}, but not its input"))?;
                let Input::Log(mut log) = Input::of_text(name, &log.text)? else {
                    bail!("{name} is no compiler's log")
                };
                log.finish()?;
                Ok(log)
            }
        }
    }

    /// Commands that make the same visits and notes among the recorded steps alone.
    fn tour(&self, recorded: &Recorded) -> Vec<Action> {
        let (mut actions, mut here) = (Vec::new(), 0);
        for moment in &self.moments {
            let there = recorded.place_of(moment.at).chapter;
            let verb = if there > here { "step" } else { "back" };
            let motion = (there != here).then(|| format!("{verb} {}", there.abs_diff(here)));
            let note =
                moment.note.as_ref().map(|text| if text.is_empty() { "unnote".into() } else { format!("note {text}") });
            actions.extend(motion.into_iter().chain(note).map(|command| Action { time: moment.time, command }));
            here = there;
        }
        actions
    }
}

/// Where a recorded step is today, or how it differs. How its diff was laid out does not count.
fn find(timeline: &mut dyn Timeline, at: At, then: &Entry) -> Result<At> {
    let name = format!("{} ({})", then.label(), [&*then.rule, &then.subject].join(" ").trim_end());
    // A run's chapters also come and go with declined rewrites, so there a step is known by its number.
    let place = match then.number.filter(|_| at.step > 0 && !timeline.is_inferred()) {
        Some(number) => timeline.nth(number).ok(),
        None => Some(at).filter(|at| at.chapter < timeline.chapter_count() && at.step <= timeline.steps_in(at.chapter)),
    };
    let place = place.with_context(|| format!("{name} no longer happens"))?;
    let now = Entry::step(timeline, place, then.number, Wants { changes: true, ..Wants::default() });
    match aspects(then).zip(aspects(&now)).find(|(then, now)| then != now).filter(|_| at.step > 0) {
        Some((then, now)) => bail!("{name} differs: it was `{then}`, and is now `{now}`"),
        None => Ok(place),
    }
}

/// What must agree, from the most telling to the least.
fn aspects(entry: &Entry) -> impl Iterator<Item = String> {
    let headline = [&*entry.pass, &entry.function, &entry.rule, &entry.subject].join(" ");
    let changes = entry.changes.iter().map(|(kind, text)| format!("{} {text}", kind.name()));
    [headline, count(entry.changes.len(), "change")].into_iter().chain(changes).chain([entry.reason.to_string()])
}
