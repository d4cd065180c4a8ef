//! Two versions of a file, or of all the files of a patch, as a document.

use super::finding::Edits;
use super::json;
use super::parts::*;
use crate::analysis::alignment::{SIDES, edits_by_function};
use crate::analysis::{Comparison, FileDiff, Mismatch, Programs, not_compared};
use crate::ir::Outcome;
use crate::report::{Format, Report, Selection, write_log};
use crate::text::paths::shorten_all;
use crate::text::words::{count, some_of};
use crate::view::{Class, Line};
use serde_json::json;
use std::io;

/// The most faults of one program that are spelled out.
const SHOWN_FAULTS: usize = 10;

/// Writes the edits between two versions of a file, a step at a time.
pub fn write_file_diff(report: &mut Report, diff: &mut FileDiff) -> io::Result<()> {
    if !diff.differs() {
        report.paragraph(&say("No difference, up to naming."))?;
    }
    let has_parts = diff.parts.len() > 1;
    for part in &mut diff.parts {
        if part.differs() && has_parts && report.format() != Format::Oneline {
            report.heading(1, &say(&part.title))?;
        }
        for function in part.selections() {
            let selection = Selection {
                function: function.as_deref(),
                ..Selection::default()
            };
            write_log(report, &mut part.edits, selection)?;
        }
    }
    diff.caveat()
        .map_or(Ok(()), |sentence| report.aside(&sentence))
}

/// A file of a patch.
pub struct ChangedFile {
    /// Its path, or its old and its new one.
    pub name: String,
    /// The side that alone has it, if it is added or deleted.
    pub only: Option<usize>,
    /// Its two versions compared, unless it is neither IR nor a test.
    pub diff: Option<FileDiff>,
}

/// Writes the review of a patch: the files that change, and then the net change of each function.
pub fn write_patch(
    report: &mut Report,
    range: &str,
    names: &[String; 2],
    files: &mut [ChangedFile],
    failures: &[String],
) -> io::Result<()> {
    let (mut changed, mut renumbered, mut others) = (Vec::new(), Vec::new(), Vec::new());
    let mut unseen = Vec::new();
    for ChangedFile { name, only, diff } in files {
        unseen.extend(diff.iter().flat_map(FileDiff::unseen));
        match diff {
            Some(diff) if diff.differs() => changed.push((&**name, *only, diff)),
            Some(_) => renumbered.push(&**name),
            None => others.push(&**name),
        }
    }
    let is_document = !matches!(report.format(), Format::Json | Format::Oneline);
    if is_document {
        introduce(report, range, names)?;
        let all = count(changed.len() + renumbered.len(), "IR or test file");
        let verdict = match changed.len() {
            0 => format!("No difference in {all}, up to naming."),
            some => format!("The code changes in {some} of {all}."),
        };
        report.paragraph(&Line::of(Class::Strong, &verdict))?;
        if !failures.is_empty() {
            let sentence = format!(
                "{} could not be read: {}.",
                count(failures.len(), "more file"),
                some_of(failures)
            );
            report.paragraph(&Line::of(Class::Error, &sentence))?;
        }
        if !changed.is_empty() {
            let rows = changed.iter().take(table_rows(report));
            let rows = Vec::from_iter(
                rows.map(|(name, only, diff)| vec![code(name), say(&gist(*only, diff))]),
            );
            report.table(&["File", "What changes"], &rows)?;
            table_end(report, changed.len(), "file")?;
        }
        for (files, words) in [
            (
                &renumbered,
                "only names, numbering, comments or layout change",
            ),
            (
                &others,
                "irstep finds neither IR nor a test, and compares nothing",
            ),
        ] {
            if !files.is_empty() {
                report.aside(&format!(
                    "In {}, {words}: {}.",
                    count(files.len(), "file"),
                    some_of(files)
                ))?;
            }
        }
        not_compared(unseen).map_or(Ok(()), |sentence| report.aside(&sentence))?;
    }
    for (name, only, diff) in changed {
        match report.format() {
            Format::Oneline => report.paragraph(&join(code(name), ": ", say(&gist(only, diff))))?,
            // The table has said all there is to say of a deleted file.
            _ if is_document && only == Some(0) => {}
            _ => net_changes(report, name, diff)?,
        }
    }
    for (files, status) in [(renumbered, "renumbered"), (others, "other")] {
        files
            .iter()
            .try_for_each(|name| report.json(&json!({ "file": name, "status": status })))?;
    }
    Ok(())
}

/// What changes in a file, in a few words.
fn gist(only: Option<usize>, diff: &FileDiff) -> String {
    if let Some(side) = only {
        return ["deleted", "added"][side].to_owned();
    }
    let parts = diff.parts.iter().filter(|part| part.differs()).map(|part| {
        let mut names = Vec::from_iter(
            edits_by_function(&part.edits)
                .into_iter()
                .map(|(name, _)| function_title(&name).to_string()),
        );
        names.sort_unstable();
        names.dedup();
        let what = match &names[..] {
            [only] => only.clone(),
            _ => count(names.len(), "function"),
        };
        match &*part.title {
            "" => what,
            title => format!("{title}: {what}"),
        }
    });
    Vec::from_iter(parts).join("; ")
}

fn net_changes(report: &mut Report, file: &str, diff: &mut FileDiff) -> io::Result<()> {
    report.fold(&code(file))?;
    for part in &mut diff.parts {
        for (function, steps) in edits_by_function(&part.edits) {
            let mut edits = Edits::default();
            edits.add(&mut part.edits, steps, report.wants());
            let heading = match &*part.title {
                "" => function_title(&function),
                title => join(say(title), ": ", function_title(&function)),
            };
            report.heading(3, &heading)?;
            report.hunks(&edits.diff)?;
            let changes = json::changes(&edits.changes);
            report.json(&json!({ "file": file, "status": "changed", "part": part.title, "function": function, "changes": changes }))?;
        }
    }
    report.unfold()
}

/// Verifies two programs and runs them on the same arguments, writes what that showed, and says
/// whether all was well.
pub fn write_check(
    report: &mut Report,
    programs: &Programs,
    function: Option<&str>,
) -> io::Result<bool> {
    report.heading(2, &say("Check"))?;
    let faults = [0, 1].map(|side| programs.faults(side, SHOWN_FAULTS));
    if faults.iter().flatten().any(|faults| !faults.is_empty()) {
        for (source, faults) in programs.sources.iter().zip(faults) {
            write_faults(report, &source.name, &faults.unwrap_or_default())?;
        }
        report.aside("Behaviour is not compared, since that needs two well-formed programs.")?;
        return Ok(false);
    }
    let Comparison {
        mismatches,
        compared,
        unchecked,
        ..
    } = programs.run_both(function);
    mismatches
        .iter()
        .try_for_each(|mismatch| write_mismatch(report, mismatch))?;
    if mismatches.is_empty() {
        let is_verified = faults[0].is_some();
        let form = match is_verified {
            true => "Both are well-formed.".to_owned(),
            false => format!("irstep has no verifier for {}.", programs.dialect.name()),
        };
        let behaviour = match compared {
            0 => "No run could be compared.".to_owned(),
            runs => format!("They behave alike in {}.", count(runs, "run")),
        };
        report.paragraph(&say(&format!("{form} {behaviour}")))?;
        report.json(&json!({ "check": "passed", "verified": is_verified, "runs": compared, "unchecked": unchecked }))?;
    }
    unchecked
        .iter()
        .try_for_each(|sentence| report.aside(&format!("Not checked. {sentence}")))?;
    Ok(mismatches.is_empty())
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
    report.json(&json!({ "check": "ill-formed", "file": shorten_all(file), "faults": Vec::from_iter(faults.iter().map(|it| shorten_all(it))) }))
}

fn write_mismatch(report: &mut Report, mismatch: &Mismatch) -> io::Result<()> {
    report.paragraph(&Line::of(
        Class::Error,
        &format!("The two behave differently: {}.", mismatch.how),
    ))?;
    report.code(&mismatch.lines(SIDES[0], SIDES[1]))?;
    let outcome = |outcome: &Outcome| json!({ "end": outcome.end.to_string(), "output": outcome.output, "events": outcome.events });
    report.json(&json!({
        "check": "differs",
        "function": mismatch.call.function,
        "arguments": mismatch.call.args,
        "before": outcome(&mismatch.before),
        "after": outcome(&mismatch.after),
    }))
}
