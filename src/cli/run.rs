//! `irstep run`

use super::shared::{Context, Step};
use super::subject::Subject;
use crate::ir::{RuleKind, print};
use crate::session::{Input, Session, require_valid};
use crate::timeline::{At, Timeline};
use anyhow::{Context as _, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use std::process::ExitCode;
use std::sync::atomic::AtomicBool;

/// Print the IR after the last step, in the compiler's own syntax
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// Print it after this step instead
    #[arg(long, value_name = "STEP")]
    at: Option<Step>,
}

impl Args {
    pub fn run(self, context: &Context) -> Result<ExitCode> {
        let mut timeline = match self.subject.input(context)? {
            Input::Ir(source) if self.subject.passes.pipeline.as_deref() == Some("none") => {
                let trace = self.subject.passes.request(context)?.read(&source)?;
                match require_valid(&source, &trace) {
                    Err(fault)
                        if trace
                            .dialect()
                            .verifier()
                            .is_some_and(|verifier| verifier.reads_ill_formed()) =>
                    {
                        context.warn(&fault.to_string())
                    }
                    verdict => verdict?,
                }
                Box::new(trace)
            }
            input => {
                let mut session = self.subject.session_of(input, context)?;
                if let Some(module) = self.module(&mut session, context)? {
                    context.print_code(&module)?;
                    return Ok(context.verdict(session.timeline()));
                }
                session.timeline
            }
        };
        let text = if timeline.is_one_trace() {
            let at = self.at.unwrap_or(Step::Last).find(&mut *timeline)?;
            self.print_at(&mut *timeline, at)?
        } else {
            self.print_functions(&mut *timeline, context)?
        };
        context.print_code(&text)?;
        let left = self.functions_left(&mut *timeline)?;
        left.iter().for_each(|line| context.warn(line));
        let verdict = context.verdict(&*timeline);
        Ok(if left.is_empty() {
            verdict
        } else {
            ExitCode::FAILURE
        })
    }

    /// A sentence for each function of the final program that a pass should have rewritten, and did not.
    fn functions_left(&self, timeline: &mut dyn Timeline) -> Result<Vec<String>> {
        let mut sentences = Vec::new();
        if !timeline.is_one_trace() || !matches!(self.at, None | Some(Step::Last)) {
            return Ok(sentences);
        }
        let end = Step::Last.find(timeline)?;
        let (trace, _) = timeline.locate(end);
        let (ir, journal) = (trace.ir(), trace.journal());
        let only = self.subject.passes.function_in(trace.dialect(), ir)?;
        for section in journal.sections() {
            for declined in &journal.declined()[section.declined.clone()] {
                if declined.rule.kind == RuleKind::Failure
                    && only.is_none_or(|it| it == section.function)
                {
                    let (pass, name) = (ir.str(section.pass), ir.str(section.name));
                    let reason = journal.refusal(ir, declined);
                    sentences.push(format!("{pass} left {name} as it was. {reason}"));
                }
            }
        }
        Ok(sentences)
    }

    /// What a real compiler prints of the whole module, at the step that is asked for or at its end.
    fn module(&self, session: &mut Session, context: &Context) -> Result<Option<String>> {
        let never = AtomicBool::new(false);
        let compiled = session.compiled().filter(|compiled| !compiled.has_crashed);
        let Some(compilation) = compiled.map(|compiled| compiled.compilation.clone()) else {
            return Ok(None);
        };
        let Some(step @ Step::Number(number)) = self.at else {
            let is_whole = self.subject.passes.function.is_none() && compilation.units().len() == 1;
            return is_whole
                .then(|| compilation.final_text(0, &never))
                .transpose();
        };
        let mut at = step.find(session.timeline())?;
        let (rewrites, log) = session.rewrites().context("the compile has no dumps")?;
        let is_real = rewrites.is_real(log, at);
        if !is_real {
            at.step = (log as &mut dyn Timeline).steps_in(at.pass_run);
        }
        let module = rewrites.module(log, at, &never);
        match &module {
            Err(error) => context.note(&format!("this is not the whole module: {error:#}")),
            Ok(_) if is_real => {}
            Ok(_) => context.warn(&format!(
                "step {number} is inferred, so the compiler never has its code; this is the module after all of {}",
                log.pass_run(at.pass_run).pass
            )),
        }
        Ok(module.ok())
    }

    /// The program at a place, or the function in it that `-f` names.
    fn print_at(&self, timeline: &mut dyn Timeline, at: At) -> Result<String> {
        let is_one_function = !timeline.is_one_trace();
        let (dialect, ir) = timeline.program_at(at);
        let function = match self.subject.passes.function_in(dialect, ir) {
            // The timeline knew it by its demangled name, and it is all that this trace holds.
            Err(_) if is_one_function => None,
            function => function?,
        };
        Ok(print(dialect, ir, function.unwrap_or(ir.root())))
    }

    /// For a timeline that keeps each function apart: the one that `-f` names, or else the step's,
    /// or else all of them.
    fn print_functions(&self, timeline: &mut dyn Timeline, context: &Context) -> Result<String> {
        timeline.finish()?;
        let count = timeline.pass_run_count();
        let at = match self.at {
            None | Some(Step::Last) => None,
            Some(step) => Some(step.find(timeline)?),
        };
        let places = match (self.subject.passes.function_of(timeline)?, at) {
            (Some(function), at) => {
                let at = at.unwrap_or_else(|| timeline.end_of(count - 1));
                let mut nearest = (0..=at.pass_run).rev().chain(at.pass_run + 1..count);
                vec![match nearest
                    .find(|&pass_run| timeline.is_about(At::start(pass_run), &function))
                {
                    Some(pass_run) if pass_run < at.pass_run => timeline.end_of(pass_run),
                    Some(pass_run) if pass_run > at.pass_run => At::start(pass_run),
                    _ => at,
                }]
            }
            (None, Some(at)) => {
                let function = timeline
                    .pass_run(timeline.last_of_trace(at.pass_run))
                    .function
                    .to_owned();
                if timeline
                    .function_names()
                    .iter()
                    .any(|name| !name.is_empty() && *name != function)
                    && !function.is_empty()
                {
                    context.note(&format!(
                        "this is only {function}; -f prints another function"
                    ));
                }
                vec![at]
            }
            (None, None) => last_runs(timeline)
                .into_iter()
                .map(|pass_run| timeline.end_of(pass_run))
                .collect(),
        };
        let mut texts = places
            .into_iter()
            .map(|at| self.print_at(timeline, at))
            .collect::<Result<Vec<_>>>()?;
        texts.retain(|text| !text.trim().is_empty());
        Ok(texts.join("\n"))
    }
}

/// The last pass run of each function, in the order in which they first appear. One that has gone
/// through several IRs is taken in the last of them.
fn last_runs(timeline: &mut dyn Timeline) -> Vec<usize> {
    let (mut runs, mut places) = (Vec::new(), FxHashMap::default());
    for pass_run in 1..timeline.pass_run_count() {
        // What is outside functions has no name, and is told apart by its trace.
        let key = match timeline.pass_run(pass_run).function {
            "" => (String::new(), timeline.last_of_trace(pass_run)),
            function => (function.to_owned(), 0),
        };
        let place = *places.entry(key).or_insert(runs.len());
        runs.resize(runs.len().max(place + 1), pass_run);
        runs[place] = pass_run;
    }
    // What is outside functions does not go with them into another IR.
    let mut dialects = FxHashSet::default();
    for &pass_run in &runs {
        if !timeline.pass_run(pass_run).function.is_empty() {
            dialects.insert(timeline.open(pass_run).0.dialect().name());
        }
    }
    runs.retain(|&pass_run| {
        dialects.is_empty() || dialects.contains(timeline.open(pass_run).0.dialect().name())
    });
    runs
}
