//! Which functions the passes changed, and which of those the runs reach.

use super::Check;
use crate::analysis::behaviour::TestRun;
use crate::ir::{ChangeKind, NodeId, NodeSet, Shape};
use crate::text::words::{count, some_of};
use rustc_hash::FxHashMap;

impl Check<'_> {
    /// The functions of the input that the checked steps change.
    pub(super) fn changed_functions(&mut self) -> NodeSet {
        self.trace.seek(0);
        let (dialect, ir, journal) = (self.trace.dialect(), self.trace.ir(), self.trace.journal());
        let is_function = |&node: &NodeId| dialect.shape(ir, node) == Shape::Function;
        let (mut changed, mut seen) = (NodeSet::default(), NodeSet::default());
        for &step in &self.steps {
            // New code is not in the input, and belongs to the function in which the pass was at work.
            let own = journal.sections()[journal.section_of(step)].function;
            let changes = journal.changes(step - 1, step).iter();
            let nodes = changes
                .filter(|change| change.kind != ChangeKind::Noted)
                .map(|change| change.node);
            for node in nodes.chain([own]).filter(|&node| ir.is_live(node)) {
                // A walk up ends where another has been, so that deep code costs its depth only once.
                changed.extend(
                    ir.ancestors(node)
                        .take_while(|&node| seen.insert(node))
                        .find(is_function),
                );
            }
        }
        changed
    }

    /// Counts the changed functions that the runs reach, names the others, and returns the runs that reach any.
    pub(super) fn cover<'r>(
        &mut self,
        changed: &NodeSet,
        runs: &[&'r TestRun],
    ) -> Vec<&'r TestRun> {
        if changed.is_empty() {
            return runs.to_vec();
        }
        let mut functions = self.trace.dialect().named_functions(self.trace.seek(0));
        functions.retain(|(function, _)| changed.contains(function));
        let by_name: FxHashMap<&String, NodeId> = functions
            .iter()
            .map(|(function, name)| (name, *function))
            .collect();
        let (mut reached, mut counted) = (NodeSet::default(), Vec::new());
        for &run in runs {
            let called = run
                .call
                .function
                .as_ref()
                .and_then(|name| by_name.get(name));
            let mut entered = run
                .outcome
                .entered
                .iter()
                .chain(called)
                .filter(|function| changed.contains(function))
                .peekable();
            if entered.peek().is_some() {
                counted.push(run);
                reached.extend(entered);
            }
        }
        self.verdict.functions_run = reached.len();
        if !reached.is_empty() {
            self.verdict.checked.push(format!(
                "The runs reach {} of {}.",
                reached.len(),
                count(changed.len(), "changed function")
            ));
        }
        let mut missed = Vec::new();
        for (function, name) in functions {
            match reached.contains(&function) {
                true => self.verdict.reached.push(name),
                false => missed.push(name),
            }
        }
        if !missed.is_empty() {
            self.verdict.unchecked.push(format!(
                "Behaviour of {} that no run reaches: {}.",
                count(missed.len(), "changed function"),
                some_of(&missed)
            ));
        }
        counted
    }
}
