//! Two programs that irstep did not make.

use crate::compare;
use crate::input::Source;
use crate::inquiry::compare_programs;
use crate::ir::{Builder, Dialect, Stage, Store};
use crate::report::Report;
use crate::timeline::Trace;
use crate::view::{Class, Line};
use crate::words::count;
use anyhow::{Context, Result, bail};
use serde_json::json;
use std::io;
use std::sync::atomic::AtomicBool;

/// The most faults of one program that are spelled out.
const SHOWN_FAULTS: usize = 10;

/// Two programs of one dialect, which may be ill-formed.
pub struct Programs<'a> {
    sources: [&'a Source; 2],
    dialect: &'static dyn Dialect,
    stores: [Store; 2],
}

impl<'a> Programs<'a> {
    /// Reads both. One may be empty, as it is when git shows a file that was added or deleted.
    pub fn read(sources: [&'a Source; 2], dialect: Option<&'static dyn Dialect>) -> Result<Programs<'a>> {
        let nothing = |dialect: &dyn Dialect, other: &Store| {
            dialect.parse("").unwrap_or_else(|_| Builder::new(other.kind(other.root())).finish())
        };
        let [old, new] = sources;
        let (dialect, stores) = match sources.map(|source| source.text.trim().is_empty()) {
            [true, _] => new.parse(dialect).map(|(dialect, ir)| (dialect, [nothing(dialect, &ir), ir]))?,
            [_, true] => {
                let (dialect, ir) = old.parse(dialect)?;
                let empty = nothing(dialect, &ir);
                (dialect, [ir, empty])
            }
            _ => read_alike(sources, dialect)?,
        };
        Ok(Programs { sources, dialect, stores })
    }

    /// The edits from the first to the second.
    pub fn edits(&self) -> Result<Trace> {
        let [old, new] = &self.stores;
        compare::diff(self.dialect, old.clone(), new).context("cannot compare the two programs")
    }

    /// Edits among which are those of one function. [`Programs::edits`] may have filed them all under another.
    pub fn narrow(&self, edits: Trace, name: &str) -> Result<Trace> {
        let mut sections = edits.journal().sections().iter();
        if sections.any(|section| edits.ir().str(section.name) == name && !section.steps.is_empty()) {
            return Ok(edits);
        }
        let (dialect, [old, new]) = (self.dialect, &self.stores);
        let find = |ir| dialect.functions(ir).into_iter().find(|&function| dialect.function_name(ir, function) == name);
        let mut trace = Trace::new(dialect, old.clone());
        if let Some((before, after)) = find(old).zip(find(new)) {
            trace.record("diff", |rw| {
                rw.enter(before);
                compare::infer(rw, dialect, before, new, after)
            })?;
        }
        Ok(trace)
    }

    /// Verifies both and runs them on the same arguments, writes what that showed, and says whether all was well.
    pub fn check(&self, report: &mut Report, function: Option<&str>) -> io::Result<bool> {
        report.heading(2, &Line::of(Class::Plain, "Check"))?;
        let faults = [0, 1].map(|side| self.faults(side));
        for (source, faults) in
            self.sources.iter().zip(&faults).filter_map(|(source, faults)| Some((source, faults.as_ref()?)))
        {
            if !faults.is_empty() {
                let cause = format!(" is ill-formed, with {}:", count(faults.len(), "fault"));
                report.paragraph(&Line::of(Class::Function, &source.name).and(Class::Error, &cause))?;
                report.code(
                    &faults.iter().take(SHOWN_FAULTS).map(|fault| Line::of(Class::Plain, fault)).collect::<Vec<_>>(),
                )?;
                report.json(&json!({ "check": "ill-formed", "file": source.name, "faults": faults }))?;
            }
        }
        if faults.iter().flatten().any(|faults| !faults.is_empty()) {
            report.aside("Behaviour is not compared, since that needs two well-formed programs.")?;
            return Ok(false);
        }
        let [old, new] = [0, 1].map(|side| (self.dialect, &self.stores[side]));
        let comparison = compare_programs(old, new, function, &AtomicBool::new(false));
        for departure in &comparison.departures {
            report.paragraph(&Line::of(Class::Error, &format!("The two behave differently: {}.", departure.how)))?;
            report.code(&departure.lines("first", "second"))?;
            let [before, after] = [&departure.before, &departure.after]
                .map(|outcome| json!({ "end": outcome.end.to_string(), "output": outcome.output }));
            let (function, arguments) = (&departure.call.function, &departure.call.args);
            report.json(&json!({ "check": "differs", "function": function, "arguments": arguments, "before": before, "after": after }))?;
        }
        if comparison.departures.is_empty() {
            let form = match faults[0] {
                Some(_) => "Both are well-formed.".to_owned(),
                None => format!("irstep has no verifier for {}.", self.dialect.name()),
            };
            let behaviour = match comparison.compared {
                0 => "No run could be compared.".to_owned(),
                runs => format!("They behave alike in {}.", count(runs, "run")),
            };
            report.paragraph(&Line::of(Class::Plain, &format!("{form} {behaviour}")))?;
            let (verified, runs) = (faults[0].is_some(), comparison.compared);
            report.json(
                &json!({ "check": "passed", "verified": verified, "runs": runs, "unchecked": comparison.unchecked }),
            )?;
        }
        comparison.unchecked.iter().try_for_each(|sentence| report.aside(&format!("Not checked. {sentence}")))?;
        Ok(comparison.departures.is_empty())
    }

    /// A side's faults with their places, if the dialect has a verifier.
    fn faults(&self, side: usize) -> Option<Vec<String>> {
        let (source, ir) = (self.sources[side], &self.stores[side]);
        let faults = self.dialect.verify(ir, ir.root(), Stage::Input)?;
        let faults = faults.iter().enumerate().map(|(index, fault)| {
            // Finding a line costs the text above it.
            match Source::offset(ir, fault.node).filter(|_| index < SHOWN_FAULTS).map(|offset| source.position(offset))
            {
                Some((line, column)) => format!("{}:{line}:{column}: {}", source.name, fault.message),
                None => fault.message.clone(),
            }
        });
        Some(faults.collect())
    }
}

/// Reads both in one dialect. A short text may fit several, and then the other text decides.
fn read_alike(
    [old, new]: [&Source; 2],
    dialect: Option<&'static dyn Dialect>,
) -> Result<(&'static dyn Dialect, [Store; 2])> {
    let ((first, old_ir), (second, new_ir)) = (old.parse(dialect)?, new.parse(dialect)?);
    let reread = |source: &Source, dialect: &'static dyn Dialect| {
        dialect.recognise(&source.text).and_then(|_| source.parse(Some(dialect)).ok()).map(|(_, ir)| ir)
    };
    if first.name() == second.name() {
        Ok((first, [old_ir, new_ir]))
    } else if let Some(new_ir) = reread(new, first) {
        Ok((first, [old_ir, new_ir]))
    } else if let Some(old_ir) = reread(old, second) {
        Ok((second, [old_ir, new_ir]))
    } else {
        bail!("{} is {} and {} is {}, so they cannot be compared", old.name, first.name(), new.name, second.name())
    }
}
