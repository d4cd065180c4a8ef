//! The single rewrites of a pass run, which a compiler shows when it is stopped after each.

use super::Log;
use super::index::{Effect, Snapshot};
use crate::ir::{Dialect, NodeId, Rewriter, Rule, RuleKind, Shape, Store, print};
use anyhow::{Result, bail};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub(crate) static NO_MATCH: Rule = Rule {
    name: "no-match",
    kind: RuleKind::Decline,
    summary: "The compiler tried one of its patterns on an operation, and changed nothing.",
    before: "",
    after: "",
};

/// One rewrite that the compiler made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rewrite {
    /// The function after it. If that means the same as before, there is no step.
    pub text: String,
    /// The compiler's own name for it, such as a pattern's.
    pub rule: Option<String>,
    /// What the compiler tried in vain just before it.
    pub declined: Vec<Attempt>,
}

/// A pattern that was tried, and did not match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    /// The pattern's name.
    pub pattern: String,
    /// The operation that it was tried on, as the function prints it. Its first line is enough.
    pub operation: String,
}

/// What tells a pass run from all others, in the compiler's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity<'a> {
    /// The pass, as the log names it.
    pub pass: &'a str,
    /// The function, as the log names it, or nothing for the rest of a module.
    pub symbol: &'a str,
    /// The name of the function's IR.
    pub dialect: &'static str,
    /// How many earlier runs of this pass on this function the log shows.
    pub occurrence: usize,
}

impl Log {
    /// Which run of which pass on which function this is.
    pub fn identity(&self, pass_run: usize) -> Identity<'_> {
        let run = &self.runs[pass_run];
        let unit = &self.units[run.unit as usize];
        let earlier = unit.pass_runs_before(pass_run);
        Identity {
            pass: &run.pass,
            symbol: &unit.name,
            dialect: unit.dialect.name(),
            occurrence: earlier
                .filter(|&other| self.runs[other].pass == run.pass)
                .count(),
        }
    }

    /// The IR that a pass run works on.
    pub fn dialect_of(&self, pass_run: usize) -> &'static dyn Dialect {
        self.units[self.runs[pass_run].unit as usize].dialect
    }

    /// The function as it was dumped before a pass run, and after it. A text is empty where there
    /// is no function, or none has been dumped yet.
    pub fn texts(&self, pass_run: usize) -> Result<[String; 2]> {
        let unit = self.runs[pass_run].unit as usize;
        let code = |time| anyhow::Ok(self.dump_before(unit, time)?.code);
        Ok([code(pass_run)?, code(pass_run + 1)?])
    }

    /// Makes each rewrite one step of a pass run, in place of those given earlier. What is left
    /// between the last one and the pass's dump is inferred.
    pub fn set_rewrites(&mut self, pass_run: usize, rewrites: Vec<Rewrite>) {
        self.runs[pass_run].rewrites = rewrites;
        self.invalidate(pass_run);
    }

    /// Names the inferred steps of a pass run after the patterns that converted their operations.
    pub fn set_patterns(&mut self, pass_run: usize, patterns: Vec<Attempt>) {
        self.runs[pass_run].patterns = patterns;
        self.invalidate(pass_run);
    }

    /// The rewrites that a pass run has been given.
    pub fn rewrites(&self, pass_run: usize) -> &[Rewrite] {
        &self.runs[pass_run].rewrites
    }

    /// A unit as it stands before a pass run, which may be one of another unit.
    pub(super) fn dump_before(&self, unit: usize, pass_run: usize) -> Result<Snapshot<String>> {
        for earlier in self.units[unit].pass_runs_before(pass_run) {
            match self.runs[earlier].effect {
                Effect::Nothing => {}
                Effect::Vanishes => break,
                Effect::Loop(_) => bail!("the log shows only a loop of the function here"),
                Effect::First(dump) | Effect::Restated(dump) | Effect::Becomes(dump) => {
                    return dump.try_map(|text| self.archive.read(text));
                }
            }
        }
        Ok(Snapshot::default())
    }
}

/// The statement that each attempt is about, if it can be found, and the attempt's pattern.
pub(super) fn locate<'a>(
    ir: &Store,
    dialect: &dyn Dialect,
    attempts: &'a [Attempt],
) -> impl Iterator<Item = (Option<NodeId>, &'a str)> + use<'a> {
    let first_line = |text: &str| text.trim().lines().next().unwrap_or_default().to_owned();
    let mut lines = FxHashMap::default();
    if !attempts.is_empty() {
        let is_statement = |&node: &NodeId| dialect.shape(ir, node) == Shape::Statement;
        for node in ir.subtree(ir.root()).filter(is_statement) {
            lines
                .entry(first_line(&print(dialect, ir, node)))
                .or_insert(node);
        }
    }
    attempts.iter().map(move |attempt| {
        (
            lines.get(&first_line(&attempt.operation)).copied(),
            &*attempt.pattern,
        )
    })
}

/// Records each attempt as a declined rewrite of its operation.
pub(super) fn decline(rw: &mut Rewriter, dialect: &dyn Dialect, attempts: &[Attempt]) {
    for (node, pattern) in locate(rw, dialect, attempts) {
        let why = match node {
            Some(_) => "{0} was tried, and did not match {1}.",
            None => "{0} was tried, and did not match.",
        };
        let node = node.unwrap_or(rw.root());
        rw.decline(&NO_MATCH, node, None, why, &[pattern.into(), node.into()]);
    }
}
