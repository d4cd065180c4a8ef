//! Two programs that irstep did not make.

use super::{Comparison, compare_programs};
use crate::ir::{Builder, Dialect, Stage, Store};
use crate::text::Source;
use crate::timeline::Trace;
use crate::{dialects, diff};
use anyhow::{Context, Result, bail};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Two programs of one dialect, which may be ill-formed.
pub struct Programs {
    /// The old text and the new one.
    pub sources: [Arc<Source>; 2],
    /// Their dialect.
    pub dialect: &'static dyn Dialect,
    stores: [Store; 2],
}

impl Programs {
    /// Reads both, in the named dialect or the one `among` these that they are in. One may be empty, as it is when git shows a file that was added or deleted.
    pub fn read(
        sources: [Arc<Source>; 2],
        among: &[&'static dyn Dialect],
        dialect: Option<&'static dyn Dialect>,
    ) -> Result<Programs> {
        let nothing = |dialect: &dyn Dialect, other: &Store| {
            dialect
                .parse("")
                .unwrap_or_else(|_| Builder::new(other.kind(other.root())).finish())
        };
        let [old, new] = sources.each_ref().map(|source| &**source);
        if let Some(dialect) = dialect
            && dialects::is_for_tests(dialect)
        {
            let stores = dialects::read_tests(dialect, [old, new])?;
            return Ok(Programs {
                sources,
                dialect,
                stores,
            });
        }
        let (dialect, stores) = match [old, new].map(|source| source.text.trim().is_empty()) {
            [true, _] => new
                .parse_among(among, dialect)
                .map(|(dialect, ir)| (dialect, [nothing(dialect, &ir), ir]))?,
            [_, true] => {
                let (dialect, ir) = old.parse_among(among, dialect)?;
                let empty = nothing(dialect, &ir);
                (dialect, [ir, empty])
            }
            _ => read_alike([old, new], among, dialect)?,
        };
        Ok(Programs {
            sources,
            dialect,
            stores,
        })
    }

    /// The edits from the first to the second.
    pub fn edits(&self) -> Result<Trace> {
        let [old, new] = &self.stores;
        diff::diff(self.dialect, old.clone(), new).context("cannot compare the two programs")
    }

    /// Edits among which are those of one function. [`Programs::edits`] may have filed them all under another.
    pub fn narrow(&self, mut edits: Trace, name: &str) -> Result<Trace> {
        let mut sections = edits.journal().sections().iter();
        if edits.is_empty()
            || sections
                .any(|section| edits.ir().str(section.name) == name && !section.steps.is_empty())
        {
            return Ok(edits);
        }
        let (dialect, stores) = (self.dialect, self.stores.each_ref());
        let find = |ir| {
            dialect
                .named_functions(ir)
                .into_iter()
                .find(|(_, known)| known == name)
        };
        let pair = find(stores[0])
            .zip(find(stores[1]))
            .map(|((old, _), (new, _))| [old, new]);
        Ok(diff::diff_within(
            dialect,
            stores,
            edits.seek(edits.len()),
            pair.as_slice(),
        )?)
    }

    /// The kinds of thing that either refers to and does not define, in one function or in all.
    pub fn unseen(&self, function: Option<&str>) -> Vec<&'static str> {
        let unseen = |ir: &Store| {
            let mut functions = self.dialect.named_functions(ir).into_iter();
            let top = match function {
                Some(function) => functions
                    .find(|(_, name)| name == function)
                    .map(|(top, _)| top),
                None => Some(ir.root()),
            };
            top.map(|top| self.dialect.unseen(ir, top))
                .unwrap_or_default()
        };
        self.stores.iter().flat_map(unseen).collect()
    }

    /// A sentence on each side's lines that are no part of its program.
    pub fn skipped_lines(&self) -> impl Iterator<Item = String> {
        let is_read_whole = dialects::is_for_tests(self.dialect);
        let sources = if is_read_whole {
            &[][..]
        } else {
            &self.sources
        };
        sources
            .iter()
            .filter_map(|source| source.skipped_lines(&[], Some(self.dialect)))
    }

    /// The names of the functions of both.
    pub fn function_names(&self) -> impl Iterator<Item = String> {
        let functions = self
            .stores
            .iter()
            .flat_map(|ir| self.dialect.named_functions(ir));
        functions.map(|(_, name)| name)
    }

    /// Runs both on the same arguments.
    pub fn run_both(&self, function: Option<&str>) -> Comparison {
        let [old, new] = self.stores.each_ref().map(|ir| (self.dialect, ir));
        compare_programs(old, new, function, &AtomicBool::new(false))
    }

    /// A side's faults, the first so many with their places, if the dialect has a verifier.
    pub fn faults(&self, side: usize, placed: usize) -> Option<Vec<String>> {
        let (source, ir) = (&self.sources[side], &self.stores[side]);
        let faults = self.dialect.verifier_errors(ir, ir.root(), Stage::Input)?;
        let faults = faults.iter().enumerate().map(|(index, fault)| {
            // Finding a line costs the text above it.
            match Source::offset(ir, fault.node) {
                Some(offset) if index < placed => {
                    let (line, column) = source.position(offset);
                    format!("{}:{line}:{column}: {}", source.name, fault.message)
                }
                _ => fault.message.clone(),
            }
        });
        Some(faults.collect())
    }
}

/// The sentence on the kinds of thing that a comparison could not see, if there are any.
pub fn not_compared(mut kinds: Vec<&str>) -> Option<String> {
    kinds.sort_unstable();
    kinds.dedup();
    let list = kinds.join(", ");
    (!kinds.is_empty()).then(|| {
        format!("Not compared, since the input refers to them without defining them: {list}.")
    })
}

/// Reads both in one dialect. A short text may fit several, and then the other text decides.
fn read_alike(
    [old, new]: [&Source; 2],
    among: &[&'static dyn Dialect],
    dialect: Option<&'static dyn Dialect>,
) -> Result<(&'static dyn Dialect, [Store; 2])> {
    let ((first, old_ir), (second, new_ir)) = (
        old.parse_among(among, dialect)?,
        new.parse_among(among, dialect)?,
    );
    let reread = |source: &Source, dialect: &'static dyn Dialect| {
        dialect
            .recognise(&source.text)
            .and_then(|_| source.parse_among(among, Some(dialect)).ok())
            .map(|(_, ir)| ir)
    };
    if first.name() == second.name() {
        Ok((first, [old_ir, new_ir]))
    } else if let Some(new_ir) = reread(new, first) {
        Ok((first, [old_ir, new_ir]))
    } else if let Some(old_ir) = reread(old, second) {
        Ok((second, [old_ir, new_ir]))
    } else {
        bail!(
            "{} is {} and {} is {}, so they cannot be compared",
            old.name,
            first.name(),
            new.name,
            second.name()
        )
    }
}
