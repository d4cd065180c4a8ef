//! Two programs that irstep did not make.

use crate::analysis::{Comparison, Mismatch, compare_programs};
use crate::diff;
use crate::ir::{Builder, Dialect, Outcome, Stage, Store};
use crate::report::Report;
use crate::text::Source;
use crate::text::words::count;
use crate::timeline::Trace;
use crate::view::{Class, Line};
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
    pub fn read(
        sources: [&'a Source; 2],
        dialect: Option<&'static dyn Dialect>,
    ) -> Result<Programs<'a>> {
        let nothing = |dialect: &dyn Dialect, other: &Store| {
            dialect
                .parse("")
                .unwrap_or_else(|_| Builder::new(other.kind(other.root())).finish())
        };
        let [old, new] = sources;
        let (dialect, stores) = match sources.map(|source| source.text.trim().is_empty()) {
            [true, _] => new
                .parse(dialect)
                .map(|(dialect, ir)| (dialect, [nothing(dialect, &ir), ir]))?,
            [_, true] => {
                let (dialect, ir) = old.parse(dialect)?;
                let empty = nothing(dialect, &ir);
                (dialect, [ir, empty])
            }
            _ => read_alike(sources, dialect)?,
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

    /// Verifies both and runs them on the same arguments, writes what that showed, and says whether all was well.
    pub fn check(&self, report: &mut Report, function: Option<&str>) -> io::Result<bool> {
        report.heading(2, &Line::of(Class::Plain, "Check"))?;
        let faults = [0, 1].map(|side| self.faults(side));
        if faults.iter().flatten().any(|faults| !faults.is_empty()) {
            for (source, faults) in self.sources.iter().zip(faults) {
                write_faults(report, &source.name, &faults.unwrap_or_default())?;
            }
            report
                .aside("Behaviour is not compared, since that needs two well-formed programs.")?;
            return Ok(false);
        }
        let [old, new] = [0, 1].map(|side| (self.dialect, &self.stores[side]));
        let Comparison {
            mismatches,
            compared,
            unchecked,
            ..
        } = compare_programs(old, new, function, &AtomicBool::new(false));
        mismatches
            .iter()
            .try_for_each(|mismatch| write_mismatch(report, mismatch))?;
        if mismatches.is_empty() {
            let is_verified = faults[0].is_some();
            let form = match is_verified {
                true => "Both are well-formed.".to_owned(),
                false => format!("irstep has no verifier for {}.", self.dialect.name()),
            };
            let behaviour = match compared {
                0 => "No run could be compared.".to_owned(),
                runs => format!("They behave alike in {}.", count(runs, "run")),
            };
            report.paragraph(&Line::of(Class::Plain, &format!("{form} {behaviour}")))?;
            report.json(
                &json!({ "check": "passed", "verified": is_verified, "runs": compared, "unchecked": unchecked }),
            )?;
        }
        unchecked
            .iter()
            .try_for_each(|sentence| report.aside(&format!("Not checked. {sentence}")))?;
        Ok(mismatches.is_empty())
    }

    /// A side's faults with their places, if the dialect has a verifier.
    fn faults(&self, side: usize) -> Option<Vec<String>> {
        let (source, ir) = (self.sources[side], &self.stores[side]);
        let faults = self.dialect.faults(ir, ir.root(), Stage::Input)?;
        let faults = faults.iter().enumerate().map(|(index, fault)| {
            // Finding a line costs the text above it.
            match Source::offset(ir, fault.node)
                .filter(|_| index < SHOWN_FAULTS)
                .map(|offset| source.position(offset))
            {
                Some((line, column)) => {
                    format!("{}:{line}:{column}: {}", source.name, fault.message)
                }
                None => fault.message.clone(),
            }
        });
        Some(faults.collect())
    }
}

fn write_faults(report: &mut Report, file: &str, faults: &[String]) -> io::Result<()> {
    if faults.is_empty() {
        return Ok(());
    }
    let cause = format!(" is ill-formed, with {}:", count(faults.len(), "fault"));
    report.paragraph(&Line::of(Class::Function, file).and(Class::Error, &cause))?;
    let lines: Vec<Line> = faults
        .iter()
        .take(SHOWN_FAULTS)
        .map(|fault| Line::of(Class::Plain, fault))
        .collect();
    report.code(&lines)?;
    report.json(&json!({ "check": "ill-formed", "file": file, "faults": faults }))
}

fn write_mismatch(report: &mut Report, mismatch: &Mismatch) -> io::Result<()> {
    report.paragraph(&Line::of(
        Class::Error,
        &format!("The two behave differently: {}.", mismatch.how),
    ))?;
    report.code(&mismatch.lines("first", "second"))?;
    let outcome =
        |outcome: &Outcome| json!({ "end": outcome.end.to_string(), "output": outcome.output });
    report.json(&json!({
        "check": "differs",
        "function": mismatch.call.function,
        "arguments": mismatch.call.args,
        "before": outcome(&mismatch.before),
        "after": outcome(&mismatch.after),
    }))
}

/// Reads both in one dialect. A short text may fit several, and then the other text decides.
fn read_alike(
    [old, new]: [&Source; 2],
    dialect: Option<&'static dyn Dialect>,
) -> Result<(&'static dyn Dialect, [Store; 2])> {
    let ((first, old_ir), (second, new_ir)) = (old.parse(dialect)?, new.parse(dialect)?);
    let reread = |source: &Source, dialect: &'static dyn Dialect| {
        dialect
            .recognise(&source.text)
            .and_then(|_| source.parse(Some(dialect)).ok())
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
