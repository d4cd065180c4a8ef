//! What a check found, and what it did not look at.

use crate::analysis::{Counts, Mismatch};
use crate::ir::{Outcome, VerifierError};
use crate::text::words::count;
use crate::view::{Class, Line};

/// The most faults of one step that are spelled out.
const SHOWN: usize = 10;

/// Why a step fails the check.
#[derive(Clone, Debug)]
pub enum Cause {
    /// The program is ill-formed.
    IllFormed(Vec<VerifierError>),
    /// This pass has ended, and what it promises does not hold.
    Postcondition(&'static str, Vec<VerifierError>),
    /// The input itself does what no valid program does.
    GoesWrong(Outcome),
    /// The program behaves unlike the input.
    Differs(Box<Mismatch>),
    /// A pass ended early, as this sentence says.
    Stopped(String),
}

/// A step that breaks the program.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The step, or 0 for the input.
    pub step: usize,
    /// The name of the function to blame, then of those around it.
    pub functions: Vec<String>,
    /// What is wrong.
    pub cause: Cause,
}

impl Failure {
    /// The verifier's faults, whose nodes are those of [`Failure::step`].
    pub fn faults(&self) -> &[VerifierError] {
        match &self.cause {
            Cause::IllFormed(faults) | Cause::Postcondition(_, faults) => faults,
            Cause::GoesWrong(_) | Cause::Differs(_) | Cause::Stopped(_) => &[],
        }
    }

    /// What is wrong, on one line that starts in lower case and has no full stop.
    pub fn headline(&self) -> String {
        let step = self.step;
        match &self.cause {
            Cause::IllFormed(_) if step == 0 => "the input is ill-formed".into(),
            Cause::IllFormed(_) => format!("step {step} leaves the program ill-formed"),
            Cause::Postcondition(pass, _) => {
                format!("the program is ill-formed when {pass} ends, after step {step}")
            }
            Cause::GoesWrong(outcome) => format!("the input {}", outcome.end),
            Cause::Differs(mismatch) => {
                format!("step {step} changes the behaviour: {}", mismatch.how)
            }
            Cause::Stopped(sentence) => sentence.clone(),
        }
    }

    /// The evidence: each fault, or the arguments and the two results.
    pub fn details(&self) -> Vec<Line> {
        if let Cause::Differs(mismatch) = &self.cause {
            return mismatch.lines("input", &format!("step {}", self.step));
        }
        let line = |fault: &VerifierError| {
            let mut line = Line::of(Class::Plain, "  ");
            line.push(Class::Error, &fault.message).node = Some(fault.node);
            line
        };
        let mut lines: Vec<Line> = self.faults().iter().take(SHOWN).map(line).collect();
        if self.faults().len() > SHOWN {
            lines.push(Line::of(
                Class::Faint,
                &format!("  and {}", count(self.faults().len() - SHOWN, "more fault")),
            ));
        }
        lines
    }
}

/// The result of a check.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// The first bad step, or each function's first, in order. The check passed if there is none.
    pub failures: Vec<Failure>,
    /// A sentence on each thing that was checked.
    pub checked: Vec<String>,
    /// A sentence on each thing that was not.
    pub unchecked: Vec<String>,
    /// How many functions of the input the checked steps change.
    pub functions_changed: usize,
    /// How many of those a run reaches that is compared.
    pub functions_run: usize,
    /// Their names.
    pub reached: Vec<String>,
    /// What the runs cost in all: on the input, then after each pass, for as long as all of them agree with the input.
    pub counts: Vec<Counts>,
}

impl Verdict {
    /// What was and was not checked, under two headings.
    pub fn coverage(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for (heading, sentences) in [("Checked", &self.checked), ("Not checked", &self.unchecked)] {
            if !sentences.is_empty() {
                lines.push(Line::of(Class::Strong, heading));
                lines.extend(
                    sentences
                        .iter()
                        .map(|sentence| Line::of(Class::Plain, &format!("  {sentence}"))),
                );
            }
        }
        lines
    }
}
