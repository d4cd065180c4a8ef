//! Running irstep's own passes on a program.

use super::Registry;
use crate::ir::{Dialect, Stage, Store, VerifierError};
use crate::text::Source;
use crate::timeline::{At, Pipeline, StepKey, Timeline, Trace, veto_rule, veto_step};
use anyhow::{Error, Result, anyhow};
use itertools::Itertools;
use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

/// A step or a rule to veto.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    /// A rule's name, or a step's number after the vetoes before this one.
    pub text: String,
    /// The step, once it has been found. It then stays vetoed when its number changes.
    pub key: Option<StepKey>,
}

impl<Text: Into<String>> From<Text> for Skip {
    fn from(text: Text) -> Skip {
        Skip {
            text: text.into(),
            key: None,
        }
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// How to read a program, and what to run on it.
#[derive(Clone)]
pub struct Request {
    /// The dialect, if it is not to come from the text.
    pub dialect: Option<&'static dyn Dialect>,
    /// The pipeline, if it is not the dialect's default.
    pub pipeline: Option<String>,
    /// What to veto.
    pub skips: Vec<Skip>,
    /// The dialects and passes to choose from.
    pub registry: &'static Registry,
}

impl Default for Request {
    fn default() -> Request {
        Request {
            dialect: None,
            pipeline: None,
            skips: Vec::new(),
            registry: Registry::built_in(),
        }
    }
}

impl Request {
    /// Reads a program, which may be ill-formed.
    pub fn read(&self, source: &Source) -> Result<Trace> {
        let (dialect, input) = source.parse_among(&self.registry.dialects, self.dialect)?;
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
        let Some(text) = &self.pipeline else {
            return Ok(Pipeline::of(dialect));
        };
        let own = self.registry.passes_for(dialect);
        Pipeline::parse(text, &own).map_err(|error| {
            let unknown = Pipeline::names(text).find(|&name| own.iter().all(|it| it.name != name));
            let has_it =
                |other: &&&dyn Dialect| other.passes().iter().any(|it| Some(it.name) == unknown);
            match unknown.zip(self.registry.dialects.iter().find(has_it)) {
                Some((name, other)) => {
                    anyhow!(
                        "`{name}` is a pass for {}, and not for this dialect",
                        other.name()
                    )
                }
                None => error,
            }
        })
    }

    /// Runs the pipeline on a trace that has no steps yet.
    pub fn run(&self, trace: Trace, cancelled: &AtomicBool) -> Result<Trace> {
        self.clone().run_and_pin(trace, cancelled)
    }

    /// As [`Request::run`]. Each vetoed step gets its key, and the veto of a step that no longer
    /// happens is lifted.
    pub(super) fn run_and_pin(
        &mut self,
        mut trace: Trace,
        cancelled: &AtomicBool,
    ) -> Result<Trace> {
        let pipeline = self.plan(trace.dialect())?;
        let mut vetoes = Vec::new();
        for skip in std::mem::take(&mut self.skips) {
            let Ok(mut number) = skip.text.parse() else {
                vetoes.push(veto_rule(&pipeline, &skip.text)?);
                self.skips.push(skip);
                continue;
            };
            let mut so_far = trace.restart();
            so_far.run(&pipeline, &vetoes, cancelled);
            // A run that was cut short does not show whether the step still happens.
            if cancelled.load(Ordering::Relaxed) {
                self.skips.push(skip);
                continue;
            }
            let timeline: &mut dyn Timeline = &mut so_far;
            if let Some(key) = &skip.key {
                let Ok(at) = key.find(timeline, At::default()) else {
                    continue;
                };
                number = timeline.count_to(at);
            }
            let key = timeline
                .nth(number)
                .ok()
                .and_then(|at| StepKey::of(timeline, at));
            vetoes.push(veto_step(&so_far, number)?);
            self.skips.push(Skip {
                text: number.to_string(),
                key,
            });
        }
        trace.run(&pipeline, &vetoes, cancelled);
        Ok(trace)
    }

    /// The vetoes as `--skip` takes them.
    pub(crate) fn skipped(&self) -> String {
        self.skips.iter().join(",")
    }
}

/// The first fault of a trace's current program, as an error that points into its file.
pub fn require_valid(source: &Source, trace: &Trace) -> Result<()> {
    let ir = trace.ir();
    let faults = trace
        .dialect()
        .verifier_errors(ir, ir.root(), Stage::Input)
        .unwrap_or_default();
    faults
        .first()
        .map_or(Ok(()), |fault| Err(fault_error(source, ir, fault)))
}

/// A fault as an error that points into the program's file.
pub(crate) fn fault_error(source: &Source, ir: &Store, fault: &VerifierError) -> Error {
    source.error(Source::offset(ir, fault.node).unwrap_or(0), &fault.message)
}

#[test]
fn a_cancelled_run_keeps_its_vetoes() {
    let source = Source::new("test", &crate::testing::read("examples/inserted.flambda"));
    let mut request = Request {
        skips: vec!["5".into()],
        ..Request::default()
    };
    for is_cancelled in [false, true] {
        let input = request.read(&source).unwrap();
        request.run_and_pin(input, &is_cancelled.into()).unwrap();
        assert_eq!(request.skipped(), "5");
    }
}
