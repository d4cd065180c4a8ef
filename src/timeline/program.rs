//! From an IR file and a request to its trace.

use super::{Pipeline, Trace};
use crate::ir::{Dialect, Pass, RuleKind, Stage, Store, VerifierError, Veto};
use crate::text::Source;
use crate::text::words::unknown;
use anyhow::{Context, Error, Result, anyhow, bail};
use std::sync::atomic::AtomicBool;

/// How to read a program, and what to run on it.
#[derive(Clone, Default)]
pub struct Request {
    /// The dialect, if it is not to come from the text.
    pub dialect: Option<&'static dyn Dialect>,
    /// The pipeline, if it is not the dialect's default.
    pub pipeline: Option<String>,
    /// Steps and rules to veto. A step's number counts after the vetoes before it in this list.
    pub skips: Vec<String>,
    /// Passes of another crate that the pipeline may name.
    pub extra_passes: &'static [&'static Pass],
}

impl Request {
    /// Reads a program, which may be ill-formed.
    pub fn read(&self, source: &Source) -> Result<Trace> {
        let (dialect, input) = source.parse(self.dialect)?;
        Ok(Trace::new(dialect, input))
    }

    /// Reads a program, refuses one that is ill-formed, and runs the pipeline.
    pub fn load(&self, source: &Source) -> Result<Trace> {
        let trace = self.read(source)?;
        require_valid(source, &trace)?;
        self.run(trace, &AtomicBool::new(false))
    }

    /// The passes to run on a program of this dialect.
    pub fn plan(&self, dialect: &dyn Dialect) -> Result<Pipeline> {
        let passes = [dialect.passes(), self.extra_passes].concat();
        self.pipeline.as_ref().map_or_else(
            || Ok(Pipeline::of(dialect)),
            |text| Pipeline::parse(text, &passes),
        )
    }

    /// Runs the pipeline on a trace that has no steps yet.
    pub fn run(&self, mut trace: Trace, cancelled: &AtomicBool) -> Result<Trace> {
        let pipeline = self.plan(trace.dialect())?;
        let mut vetoes = Vec::new();
        for skip in &self.skips {
            let veto = match skip.parse() {
                Ok(step) => {
                    let mut so_far = trace.restart();
                    so_far.run(&pipeline, &vetoes, cancelled);
                    veto_step(&so_far, step)?
                }
                Err(_) => veto_rule(&pipeline, skip)?,
            };
            vetoes.push(veto);
        }
        trace.run(&pipeline, &vetoes, cancelled);
        Ok(trace)
    }
}

/// The first fault of a trace's current program, as an error that points into its file.
pub fn require_valid(source: &Source, trace: &Trace) -> Result<()> {
    let ir = trace.ir();
    let faults = trace
        .dialect()
        .faults(ir, ir.root(), Stage::Input)
        .unwrap_or_default();
    faults
        .first()
        .map_or(Ok(()), |fault| Err(fault_error(source, ir, fault)))
}

/// A fault as an error that points into the program's file.
pub fn fault_error(source: &Source, ir: &Store, fault: &VerifierError) -> Error {
    source.error(Source::offset(ir, fault.node).unwrap_or(0), &fault.message)
}

/// The veto of one step, or why there can be none.
pub fn veto_step(trace: &Trace, number: usize) -> Result<Veto> {
    let journal = trace.journal();
    let step = number
        .checked_sub(1)
        .and_then(|index| journal.steps().get(index));
    let step = step.with_context(|| {
        format!(
            "there is no step {number} to skip: the last one is {}",
            trace.len()
        )
    })?;
    let rule = journal
        .rule(step)
        .context("only a step of irstep's own passes can be vetoed here")?;
    require_optional(rule.name, rule.kind)?;
    let run = journal.sections()[journal.section_of(number)].run;
    Ok(Veto {
        rule: rule.name,
        only: Some((run, step.subject)),
    })
}

/// The veto of every use of a rule, or why there can be none.
pub fn veto_rule(pipeline: &Pipeline, name: &str) -> Result<Veto> {
    let rules = pipeline.0.iter().flat_map(|planned| planned.pass.rules);
    let rule = rules.clone().find(|rule| rule.name == name);
    let rule = rule.ok_or_else(|| {
        anyhow!(unknown(
            "rule of this pipeline",
            name,
            rules.map(|rule| rule.name)
        ))
    })?;
    require_optional(rule.name, rule.kind)?;
    Ok(Veto {
        rule: rule.name,
        only: None,
    })
}

fn require_optional(name: &str, kind: RuleKind) -> Result<()> {
    match kind {
        RuleKind::Optional => Ok(()),
        RuleKind::Required(why) => bail!("{name} cannot be vetoed. {why}"),
        RuleKind::Inferred | RuleKind::Bookkeeping => {
            bail!("{name} cannot be vetoed. It is inferred from two programs.")
        }
        RuleKind::Analysis => {
            bail!("{name} cannot be vetoed. It only establishes facts that later rules need.")
        }
        RuleKind::Decline => {
            bail!("{name} cannot be vetoed. It is a reason for declining, and changes nothing.")
        }
    }
}
