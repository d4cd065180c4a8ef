//! What tells a step from the others, in any run on the same input.

use super::{At, Timeline};
use crate::ir::Origin;
use serde::{Deserialize, Serialize};

/// A step's identity. It holds no prose, so it outlives a reworded reason, and no step number, so
/// it outlives a veto of an earlier step.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StepKey {
    /// The pass.
    pub pass: String,
    /// The function, or nothing.
    pub function: String,
    /// The rule, or nothing for the start of a pass run.
    pub rule: String,
    /// The name of what the step is about.
    pub subject: String,
    /// Which run of the pass on the function it is in, and which step with this rule and subject
    /// there, both from 0. Recordings of version 1 do not say. Declined rewrites are all counted in run 0.
    pub occurrence: Option<[usize; 2]>,
}

impl StepKey {
    /// The key of the step that ends at a place, or of the start of a pass run. The input has none.
    pub(crate) fn of(timeline: &mut dyn Timeline, at: At) -> Option<StepKey> {
        if at == At::default() {
            return None;
        }
        let mut key = StepKey::in_pass_run(timeline, at.pass_run);
        if at.step > 0 {
            let (trace, number) = timeline.locate(at);
            key.rule = trace.rule_name(number).to_owned();
            key.subject = trace
                .ir()
                .str(trace.journal().steps()[number - 1].label)
                .to_owned();
        }
        let runs = key.runs(timeline);
        let run = runs.iter().position(|run| run.contains(&at.pass_run))?;
        let nth = key
            .matching_steps(timeline, &runs[run])
            .binary_search(&at)
            .ok()?;
        key.occurrence = Some([run, nth]);
        Some(key)
    }

    /// The key of a declined rewrite, given its index in the journal that holds a pass run.
    pub(crate) fn of_declined(
        timeline: &mut dyn Timeline,
        pass_run: usize,
        index: usize,
    ) -> StepKey {
        let key = StepKey::in_pass_run(timeline, pass_run);
        let (trace, section) = timeline.open(pass_run);
        let (ir, journal) = (trace.ir(), trace.journal());
        let (own, sections) = (&journal.declined()[index], &journal.sections()[..=section]);
        let (pass, function) = (sections[section].pass, sections[section].name);
        let alike = sections
            .iter()
            .filter(|it| (it.pass, it.name) == (pass, function));
        let earlier = alike.flat_map(|it| it.declined.start..it.declined.end.min(index));
        let namesakes = earlier
            .map(|index| &journal.declined()[index])
            .filter(|it| (it.rule.name, it.label) == (own.rule.name, own.label));
        StepKey {
            rule: own.rule.name.to_owned(),
            subject: ir.str(own.label).to_owned(),
            occurrence: Some([0, namesakes.count()]),
            ..key
        }
    }

    fn in_pass_run(timeline: &dyn Timeline, pass_run: usize) -> StepKey {
        let heading = timeline.pass_run(pass_run);
        StepKey {
            pass: heading.pass.to_owned(),
            function: heading.function.to_owned(),
            rule: String::new(),
            subject: String::new(),
            occurrence: None,
        }
    }

    /// The step itself or, as an error, the place that is most like it. `near` is where it was
    /// last seen, and breaks ties.
    pub(crate) fn find(&self, timeline: &mut dyn Timeline, near: At) -> Result<At, At> {
        let distance = |at: &At| {
            (
                at.pass_run.abs_diff(near.pass_run),
                at.step.abs_diff(near.step),
            )
        };
        let runs = self.runs(timeline);
        let own = self.occurrence.and_then(|[run, _]| runs.get(run));
        let gap = |run: &&Vec<usize>| run.iter().map(|index| index.abs_diff(near.pass_run)).min();
        let Some(run) = own.or_else(|| runs.iter().min_by_key(gap)) else {
            return Err(self.fallback(timeline, near));
        };
        let matching_steps = self.matching_steps(timeline, run);
        let nearest = matching_steps.iter().copied().min_by_key(distance);
        let found = match self.occurrence {
            Some([_, nth]) => own.and(matching_steps.get(nth).copied()),
            None => nearest,
        };
        found.ok_or_else(|| {
            let same_rule = steps_where(timeline, run, |rule, _| rule == self.rule);
            let any = steps_where(timeline, run, |_, _| true);
            let like = [matching_steps, same_rule, any]
                .into_iter()
                .find(|steps| !steps.is_empty());
            let like = like.and_then(|steps| steps.into_iter().min_by_key(distance));
            like.unwrap_or_else(|| step_before(timeline, run[0]))
        })
    }

    /// The pass runs of each run of the pass on the function. Nested functions split a run.
    fn runs(&self, timeline: &dyn Timeline) -> Vec<Vec<usize>> {
        let is_own = |&index: &usize| {
            let heading = timeline.pass_run(index);
            heading.pass == self.pass && heading.function == self.function
        };
        let own: Vec<usize> = (0..timeline.pass_run_count()).filter(is_own).collect();
        own.chunk_by(|&a, &b| timeline.pass_run(a).run == timeline.pass_run(b).run)
            .map(<[usize]>::to_vec)
            .collect()
    }

    fn matching_steps(&self, timeline: &mut dyn Timeline, run: &[usize]) -> Vec<At> {
        if self.rule.is_empty() {
            return run.iter().copied().map(At::start).collect();
        }
        let matching_steps = steps_where(timeline, run, |rule, subject| {
            rule == self.rule && subject == self.subject
        });
        // An inferred step's rule is irstep's own reading, which a later release may improve on.
        if matching_steps.is_empty() && timeline.pass_run(run[0]).origin == Origin::Inferred {
            return steps_where(timeline, run, |_, subject| subject == self.subject);
        }
        matching_steps
    }

    /// Where to stand when the pass no longer works on the function: in the pass if it still runs, and else just
    /// before where it ran.
    fn fallback(&self, timeline: &mut dyn Timeline, near: At) -> At {
        let count = timeline.pass_run_count();
        let of_pass = (0..count).filter(|&index| timeline.pass_run(index).pass == self.pass);
        let nearest = of_pass.min_by_key(|index| index.abs_diff(near.pass_run));
        let Some(pass_run) = nearest else {
            return step_before(timeline, near.pass_run.min(count - 1));
        };
        match timeline.steps_in(pass_run) {
            0 => step_before(timeline, pass_run),
            steps => At {
                pass_run,
                step: near.step.clamp(1, steps),
            },
        }
    }
}

fn step_before(timeline: &mut dyn Timeline, pass_run: usize) -> At {
    timeline.before(At::start(pass_run)).unwrap_or_default()
}

/// The steps of some pass runs whose rule and subject pass a test.
fn steps_where(
    timeline: &mut dyn Timeline,
    pass_runs: &[usize],
    is_wanted: impl Fn(&str, &str) -> bool,
) -> Vec<At> {
    let mut found = Vec::new();
    for &pass_run in pass_runs {
        let (trace, section) = timeline.open(pass_run);
        let (ir, journal) = (trace.ir(), trace.journal());
        let steps = &journal.steps()[journal.sections()[section].steps.clone()];
        let wanted = (1..)
            .zip(steps)
            .filter(|(_, it)| is_wanted(ir.str(it.rule), ir.str(it.label)));
        found.extend(wanted.map(|(step, _)| At { pass_run, step }));
    }
    found
}
