//! The pass runs of a compile in order, with the numbers by which LLVM's options know them.

use super::counters::legacy_name;
use crate::compilers::rewrites::target::Target;
use anyhow::{Context, Result};
use compact_str::CompactString;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::sync::Arc;

/// One run of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::compilers::rewrites) struct ScheduledRun {
    /// Its class under the new pass manager, and otherwise the same as `gate_name`.
    pub name: CompactString,
    /// What `-opt-disable` calls it. A required pass cannot be skipped, and has no such name.
    pub gate_name: Option<CompactString>,
    pub scope: Scope,
    /// Its number for `-opt-bisect`.
    pub bisect_number: Option<usize>,
    /// Whether an option has kept it from running.
    pub is_skipped: bool,
    /// Its number for `-print-before-pass-number`, under the new pass manager.
    pub print_number: Option<usize>,
}

/// What a pass runs on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::compilers::rewrites) enum Scope {
    Module,
    /// A function or a loop of it, or several that call each other, joined by commas.
    Functions(Arc<str>),
}

impl Scope {
    pub fn holds(&self, symbol: &str) -> bool {
        match self {
            Scope::Module => true,
            Scope::Functions(symbols) => symbols.split(", ").any(|it| it == symbol),
        }
    }
}

pub(in crate::compilers::rewrites) struct Schedule(pub Vec<ScheduledRun>);

impl Schedule {
    /// Reads the lines of `-opt-bisect-limit` or `-opt-disable`, and of `-print-pass-numbers`.
    pub fn read(output: &str) -> Schedule {
        let mut runs: Vec<ScheduledRun> = Vec::new();
        let mut scope = Scope::Module;
        // An optional pass of the new manager has a line of each kind, one after the other.
        let mut is_announced = false;
        // `-opt-disable` is asked about the same runs as `-opt-bisect`, but does not number them.
        let mut optional = 0;
        for line in output.lines() {
            if let Some((number, rest)) = gate_line(line)
                && let Some((name, unit)) = rest.split_once(" on ")
            {
                scope = next_scope(scope, unit);
                is_announced = !line.contains(": NOT running pass ");
                optional += 1;
                runs.push(ScheduledRun {
                    name: name.into(),
                    gate_name: Some(name.into()),
                    scope: scope.clone(),
                    bisect_number: number.or(Some(optional)),
                    is_skipped: !is_announced,
                    print_number: None,
                });
            } else if let Some(rest) = line.strip_prefix(" Running pass ")
                && let Some((number, rest)) = rest.split_once(' ')
                && let Some((name, unit)) = rest.split_once(" on ")
            {
                scope = next_scope(scope, unit);
                let is_same = |run: &mut ScheduledRun| is_announced && run.scope == scope;
                let gate = runs.pop_if(is_same);
                is_announced = false;
                runs.push(ScheduledRun {
                    name: name.into(),
                    bisect_number: gate.as_ref().and_then(|run| run.bisect_number),
                    gate_name: gate.and_then(|run| run.gate_name),
                    is_skipped: false,
                    scope: scope.clone(),
                    print_number: number.parse().ok(),
                });
            }
        }
        Schedule(runs)
    }

    /// The position here of a log's pass run.
    ///
    /// Each list has runs that the other lacks: a log shows nothing of a pass that deletes its loop, and a required
    /// machine pass is not announced. So the two are aligned as a diff aligns lines.
    pub fn position(&self, target: &Target) -> Result<usize> {
        let own: Vec<usize> = (0..self.0.len())
            .filter(|&at| self.0[at].scope.holds(&target.symbol))
            .collect();
        let scheduled: Vec<&str> = own.iter().map(|&at| &*self.0[at].name).collect();
        let logged = target.history.iter().map(|pass| {
            let found = scheduled.iter().find(|name| is_same_pass(pass, name));
            found.copied().unwrap_or(pass)
        });
        let alignment = capture_diff_slices(Algorithm::Myers, &Vec::from_iter(logged), &scheduled);
        let matched = alignment.iter().find_map(|operation| {
            let offset = target.position.checked_sub(operation.old_range().start)?;
            let is_equal = matches!(operation, DiffOp::Equal { len, .. } if offset < *len);
            is_equal.then(|| own[operation.new_range().start + offset])
        });
        matched.with_context(|| format!("LLVM has no option that stops or skips {}", target.pass))
    }

    /// How many runs of the same pass on a function come before a position.
    pub fn occurrence(&self, position: usize, symbol: &str) -> usize {
        let name = &self.0[position].name;
        let is_namesake = |run: &&ScheduledRun| run.name == name && run.scope.holds(symbol);
        self.0[..position].iter().filter(is_namesake).count()
    }
}

/// Whether a banner's name is that of a scheduled pass. Of `Early CSE (early-cse)`, LLVM 19 announces the first part,
/// and later versions the second.
pub(in crate::compilers::rewrites) fn is_same_pass(banner_name: &str, scheduled: &str) -> bool {
    match legacy_name(banner_name) {
        Some(short) => {
            let rest = banner_name.strip_prefix(scheduled);
            short == scheduled || rest.is_some_and(|rest| rest.len() == short.len() + 3)
        }
        None => banner_name == scheduled,
    }
}

/// The number, if any, and the rest of `BISECT: running pass (7) sroa on f` and the like.
pub(in crate::compilers::rewrites) fn gate_line(line: &str) -> Option<(Option<usize>, &str)> {
    let (gate, rest) = line.split_once("running pass ")?;
    if gate.starts_with("BISECT: ") {
        let (number, rest) = rest.strip_prefix('(')?.split_once(") ")?;
        Some((Some(number.parse().ok()?), rest))
    } else {
        gate.starts_with("OptDisable: ").then_some((None, rest))
    }
}

/// The scope that a line gives. The legacy manager does not say which function a loop is in.
fn next_scope(previous: Scope, unit: &str) -> Scope {
    let symbols = match unit.rsplit_once(" in function ") {
        Some((_, function)) => function,
        None if unit == "loop" => return previous,
        None if unit == "[module]" || unit.starts_with("module (") => return Scope::Module,
        None => unit.strip_prefix("function ").unwrap_or(unit),
    };
    let bare = symbols
        .strip_prefix('(')
        .and_then(|it| it.strip_suffix(')'));
    match (previous, bare.unwrap_or(symbols)) {
        (Scope::Functions(same), symbols) if *same == *symbols => Scope::Functions(same),
        (_, symbols) => Scope::Functions(symbols.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_of_line_make_one_list() {
        let schedule = Schedule::read(
            "BISECT: running pass (1) inferattrs on [module]
 Running pass 1 InferFunctionAttrsPass on [module]
 Running pass 2 CoroEarlyPass on [module]
x.c:1:1: warning: something
BISECT: NOT running pass (2) licm on loop %h in function f
 Running pass 3 LCSSAPass on f
BISECT: running pass (3) inline on (f, g)
 Running pass 4 InlinerPass on (f, g)
BISECT: running pass (4) mergeicmps on function (g)
BISECT: running pass (5) Loop Strength Reduction on loop
",
        );
        let runs = schedule.0.iter().map(|run| {
            let holds = ["f", "g"].map(|symbol| run.scope.holds(symbol));
            (&*run.name, run.bisect_number, run.print_number, holds)
        });
        assert_eq!(
            Vec::from_iter(runs),
            [
                ("InferFunctionAttrsPass", Some(1), Some(1), [true, true]),
                ("CoroEarlyPass", None, Some(2), [true, true]),
                ("licm", Some(2), None, [true, false]),
                ("LCSSAPass", None, Some(3), [true, false]),
                ("InlinerPass", Some(3), Some(4), [true, true]),
                ("mergeicmps", Some(4), None, [false, true]),
                ("Loop Strength Reduction", Some(5), None, [false, true]),
            ]
        );
    }
}
