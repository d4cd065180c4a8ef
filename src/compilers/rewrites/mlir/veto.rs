//! Vetoes in MLIR, which has no flag for any of them. Each is an edit of the passes on the command line.

use super::actions::{may_have_applied, short_name};
use super::{CANONICALIZE, Survey, pipeline};
use crate::compilers::rewrites::target::{Compile, Target};
use crate::compilers::rewrites::{PassManager, Veto};
use anyhow::{Result, ensure};
use std::sync::atomic::AtomicBool;

/// Makes the arguments of `mlir-opt` obey a veto.
pub fn apply(veto: &Veto, arguments: &mut Vec<String>) {
    let and = |options: &str, more: &str| format!("{options} {more}").trim_start().to_owned();
    let without = |options: &str, pattern: &str| match pattern.contains(',') {
        // The option is a list, so a name with commas needs braces of its own.
        true => and(options, &format!("disable-patterns={{{{{pattern}}}}}")),
        false => and(options, &format!("disable-patterns={{{pattern}}}")),
    };
    match veto {
        Veto::Pass {
            manager: PassManager::Mlir,
            name,
            ..
        } => pipeline::edit(arguments, name, &mut |_| Vec::new()),
        Veto::Pattern { name, .. } => pipeline::edit(arguments, CANONICALIZE, &mut |options| {
            vec![without(options, name)]
        }),
        Veto::Mention { name, index, .. } => edit_one(arguments, name, *index, |_| Vec::new()),
        Veto::PatternInRun {
            name, index, after, ..
        } => edit_one(arguments, CANONICALIZE, *index, |options| {
            let limit = after.map(|it| format!("max-iterations=1 max-num-rewrites={it}"));
            let first_part = limit.map(|limit| and(options, &limit));
            first_part
                .into_iter()
                .chain([without(options, name)])
                .collect()
        }),
        _ => {}
    }
}

fn edit_one(
    arguments: &mut Vec<String>,
    pass: &str,
    index: usize,
    edit: impl Fn(&str) -> Vec<String>,
) {
    let mut mentions = 0..;
    pipeline::edit(
        arguments,
        pass,
        &mut |options| match mentions.next() == Some(index) {
            true => edit(options),
            false => vec![options.to_owned()],
        },
    );
}

/// The options of each mention of a pass on the command line.
pub fn mentions(target: &Target, name: &str) -> Vec<String> {
    let compilation = target.compilation();
    let mut arguments = compilation.units()[target.unit].command().arguments.clone();
    compilation.vetoes().edit(&mut arguments);
    let mut mentions = Vec::new();
    pipeline::edit(&mut arguments, name, &mut |options| {
        mentions.push(options.to_owned());
        Vec::new()
    });
    mentions
}

/// The command-line name of a pass, which the command must have.
pub fn name(target: &Target, cancel: &AtomicBool) -> Result<String> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let name = survey.argument(&target.pass)?;
    ensure!(
        !mentions(target, name).is_empty(),
        "{name} is run by another pass or pipeline, so it cannot be left out of the command"
    );
    Ok(name.to_owned())
}

/// The same, if the command has the pass once for each of its runs on the function.
fn name_of_each_run(target: &Target, cancel: &AtomicBool) -> Result<String> {
    let name = name(target, cancel)?;
    ensure!(
        mentions(target, &name).len() == target.namesakes_in(&target.history),
        "this run of {} is not one item of the command line; X vetoes the step's pattern or pass everywhere",
        target.pass
    );
    Ok(name)
}

pub fn pass_run(target: &Target, cancel: &AtomicBool) -> Result<Veto> {
    Ok(Veto::Mention {
        label: target.run_label(),
        position: target.position,
        name: name_of_each_run(target, cancel)?,
        index: target.occurrence(),
    })
}

/// The C++ name of the pattern that takes a pass run to `count`.
fn pattern_at<'a>(target: &Target, survey: &'a Survey, count: usize) -> Result<&'a str> {
    ensure!(
        survey.argument(&target.pass)? == CANONICALIZE,
        "only {CANONICALIZE} can be told to leave out a pattern; x on the pass's own row vetoes this run of it"
    );
    let pattern = &survey.attempts(survey.execution(target)?)[count - 1].pattern;
    ensure!(
        !pattern.is_empty(),
        "this pattern has no name by which to switch it off; x on the pass's own row vetoes this run of it"
    );
    Ok(pattern)
}

/// The veto of every use of the pattern that takes a pass run to `count`.
pub fn pattern(target: &Target, count: usize, cancel: &AtomicBool) -> Result<Veto> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let pattern = pattern_at(target, &survey, count)?;
    Ok(Veto::Pattern {
        label: short_name(pattern),
        name: pattern.to_owned(),
    })
}

/// The narrowest veto of the real step `step`, which ends at `count`: the pass stops just before it, and goes on without
/// its pattern. MLIR's counter would be narrower, but it can only skip all attempts before or after some count.
pub fn rewrite(target: &Target, count: usize, step: usize, cancel: &AtomicBool) -> Result<Veto> {
    let survey = Survey::of(&target.compile, target.unit, cancel)?;
    let pattern = pattern_at(target, &survey, count)?;
    let mentions = mentions(target, &name_of_each_run(target, cancel)?).len();
    let (short, run) = (short_name(pattern), target.run_label());
    let veto = |label: &str, after| Veto::PatternInRun {
        label: label.to_owned(),
        position: target.position,
        name: pattern.to_owned(),
        index: target.occurrence(),
        after,
    };
    let from_here = format!(
        "rewrite {step} on {}, and any later use of {short} in {run}",
        target.title
    );
    let everywhere = veto(&format!("every use of {short} in {run}"), None);
    // A limit on rewrites would hold for each operation that a nested pass runs on.
    let executions = survey.actions.executions.iter();
    if executions.filter(|it| it.pass == target.pass).count() != mentions {
        return Ok(everywhere);
    }
    let attempts = survey.attempts(survey.execution(target)?);
    let mut earlier = may_have_applied(attempts);
    earlier.retain(|&attempt| attempt + 1 < count);
    if earlier.iter().all(|&it| attempts[it].pattern != pattern) {
        return Ok(veto(&from_here, None));
    }
    // The log does not say which attempts applied. But a limited pass ends with the attempt that reaches its limit.
    let (mut low, mut high) = (0, earlier.len() + 1);
    while low < high {
        let before = low.midpoint(high);
        let mut vetoes = target.compilation().vetoes().clone();
        vetoes.add(veto("", Some(before + 1)));
        let trial = Compile::new(&target.compilation().with_vetoes(vetoes), None);
        let limited = Survey::of(&trial, target.unit, cancel)?;
        match limited.execution(target)?.attempts.len().cmp(&count) {
            std::cmp::Ordering::Less => low = before + 1,
            std::cmp::Ordering::Equal => return Ok(veto(&from_here, Some(before))),
            std::cmp::Ordering::Greater => high = before,
        }
    }
    // The rewrite is in a later iteration, and the limit holds for each iteration by itself.
    Ok(everywhere)
}
