//! Two compilers' logs as a document: the outcome first, and then how each function came to it.

mod object;

use super::finding::{Depth, Edits};
use super::parts::*;
use crate::analysis::alignment::{
    Divergence, Ending, FunctionPair, Logs, Onset, SIDES, edits_by_function,
};
use crate::analysis::not_compared;
use crate::logs::NO_MATCH;
use crate::report::{Format, Narrator, RenderedStep, Report, Wants};
use crate::text::words::{count, some_of};
use crate::timeline::Timeline;
use crate::view::{Class, Line, Sources};
use anyhow::Result;
use itertools::Itertools;
use object::object;
use std::io;

/// How many of one side's rewrites, and of its remarks, are listed for one pass.
const LISTED: usize = 4;

/// What is known of two logs beside their dumps.
pub struct LogNotes {
    /// For each side, what its reader or its compiler warned of.
    pub warnings: [Option<String>; 2],
    /// Whether some of the input was lost.
    pub is_incomplete: bool,
    /// Sentences on what was not compared, and on how the compiles differ from the user's own.
    pub caveats: Vec<String>,
}

impl LogNotes {
    /// What two logs have to say, now that they have been compared.
    pub fn of(logs: &Logs) -> LogNotes {
        // Once the sides differ on the way, the verdict is about their final code.
        let unseen = if logs.differs() {
            &logs.unseen_at_end
        } else {
            &logs.unseen
        };
        let unseen = not_compared(unseen.iter().copied().collect());
        LogNotes {
            warnings: [0, 1].map(|side| logs.logs[side].warning().or(logs.unread[side].clone())),
            is_incomplete: logs.unread.iter().any(Option::is_some)
                || (logs.logs.iter()).any(|log| log.is_incomplete() || log.has_crashed()),
            caveats: logs.unmatched_irs().chain(unseen).collect(),
        }
    }

    /// Adds a caveat, unless the other side has had the same.
    pub fn add_caveat(&mut self, caveat: &str) {
        if !self.caveats.iter().any(|known| known == caveat) {
            self.caveats.push(caveat.to_owned());
        }
    }

    /// A sentence on each side that has a warning.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let sentence = |side: usize| {
            Some(format!(
                "On the {} side, {}",
                SIDES[side],
                self.warnings[side].as_ref()?
            ))
        };
        (0..2).filter_map(sentence)
    }
}

/// Writes the review of two logs.
pub fn write_logs(
    report: &mut Report,
    logs: &mut Logs,
    notes: &LogNotes,
    sources: [Sources; 2],
) -> Result<()> {
    let mut narrators = sources.map(Narrator::new);
    let functions = std::mem::take(&mut logs.functions);
    let differing = functions
        .iter()
        .filter(|function| function.first().is_some());
    match report.format() {
        Format::Json => {
            for function in differing {
                report.json(&object(logs, function, report.wants())?)?;
            }
        }
        Format::Oneline => {
            for function in differing {
                report.paragraph(&join(title(function), ": ", gist(logs, function)))?;
            }
        }
        Format::Text | Format::Markdown | Format::Html => {
            introduce(report, "", &logs.names)?;
            let ending = &functions[..functions.partition_point(FunctionPair::ends_differently)];
            summarise(report, logs, &functions, ending, notes)?;
            let depth = Depth::of(report.format(), report.wants());
            let explained = functions.iter().filter(|it| it.is_explained(&functions));
            for (position, function) in explained.take(table_rows(report)).enumerate() {
                report.fold(&title(function))?;
                let wants = depth.at(position);
                if function.ends_differently() {
                    show_ending(report, logs, function, wants)?;
                }
                for divergence in function.notable() {
                    explain(report, logs, divergence, &mut narrators, wants)?;
                }
                mention_the_rest(report, logs, function)?;
                report.unfold()?;
            }
        }
    }
    logs.functions = functions;
    Ok(())
}

fn title(function: &FunctionPair) -> Line {
    pair_title(&function.names[0], &function.names[1])
}

fn summarise(
    report: &mut Report,
    logs: &mut Logs,
    functions: &[FunctionPair],
    ending: &[FunctionPair],
    notes: &LogNotes,
) -> io::Result<()> {
    let named = |functions: &[FunctionPair]| {
        functions
            .iter()
            .filter(|it| !it.names[1].is_empty())
            .count()
    };
    let (differing, all) = (named(ending), count(named(functions), "function"));
    let verdict = match (differing, ending.len() - differing) {
        (0, 0) if notes.is_incomplete => {
            format!("The input is incomplete. What could be read of {all} ends the same.")
        }
        (0, 0) if functions.iter().all(|it| it.first().is_none()) => {
            format!("No difference in {all}, up to naming.")
        }
        (0, 0) => {
            format!("The final code is the same in {all}, but not all passes leave the same code.")
        }
        (0, _) => format!("The final code is the same in {all}, and differs at the top level."),
        (_, 0) => format!("The final code differs in {differing} of {all}."),
        _ => format!("The final code differs in {differing} of {all}, and at the top level."),
    };
    report.paragraph(&Line::of(Class::Strong, &verdict))?;
    for warning in notes.warnings() {
        report.paragraph(&Line::of(Class::Error, &warning))?;
    }
    if !ending.is_empty() {
        let has_bytes = ending.iter().any(|it| it.bytes != [None; 2]);
        let row = |function| {
            let mut cells = vec![title(function), say(&statements(function))];
            cells.extend(has_bytes.then(|| say(&sizes(function.bytes))));
            cells.push(gist(logs, function));
            cells
        };
        let rows = Vec::from_iter(ending.iter().take(table_rows(report)).map(row));
        let mut header = vec!["Function", "Statements, old -> new"];
        header.extend(has_bytes.then_some("Bytes"));
        header.push("Diverges most at");
        report.table(&header, &rows)?;
        table_end(report, ending.len(), "function")?;
    }
    let endings = [
        (
            Ending::Same,
            "Different after some passes, and the same in the end",
        ),
        (
            Ending::Deleted,
            "Different after some passes, and deleted in both",
        ),
        (Ending::Transient, "On one side only, and deleted there"),
    ];
    for (ending, words) in endings {
        let own = functions
            .iter()
            .filter(|it| it.ending == ending && it.first().is_some());
        let names = Vec::from_iter(own.map(|it| title(it).to_string()));
        if !names.is_empty() {
            report.aside(&format!("{words}: {}.", some_of(&names)))?;
        }
    }
    notes
        .caveats
        .iter()
        .try_for_each(|caveat| report.aside(caveat))
}

fn statements(function: &FunctionPair) -> String {
    let mut numbers = function.statements.map(|it| Some(it as u64));
    if let Ending::Only(side) = function.ending {
        numbers[1 - side] = None;
    }
    sizes(numbers)
}

fn sizes(sides: [Option<u64>; 2]) -> String {
    match sides {
        [None, None] => String::new(),
        [Some(old), None] => format!("{old} -> none"),
        [None, Some(new)] => format!("none -> {new}"),
        [Some(old), Some(new)] if old == new => old.to_string(),
        [Some(old), Some(new)] => format!("{old} -> {new} ({:+})", new as i64 - old as i64),
    }
}

/// Where most of a function's difference comes from, in a few words.
fn gist(logs: &mut Logs, function: &FunctionPair) -> Line {
    let Some(first) = function.first() else {
        return Line::default();
    };
    let mut passes = |divergence: &Divergence| match divergence.onset {
        Onset::Start => "the first dump".to_owned(),
        _ => Suspects::of(logs, divergence).title(logs),
    };
    let start = function
        .lasting
        .first()
        .filter(|it| it.onset == Onset::Start);
    let largest = function
        .largest()
        .filter(|it| start.is_none_or(|start| start.growth <= it.growth));
    say(&match function.ending {
        Ending::Same => format!("{}, and the same in the end", passes(first)),
        Ending::Deleted => format!("{}, and deleted in both", passes(first)),
        Ending::Transient => "on one side only, and deleted there".to_owned(),
        _ => passes(largest.or(start).unwrap_or(first)),
    })
}

/// The rows that may have caused a divergence, the likeliest first.
struct Suspects(Vec<usize>);

impl Suspects {
    fn of(logs: &mut Logs, divergence: &Divergence) -> Suspects {
        let (rows, mut timelines) = logs.timelines();
        Suspects(divergence.suspects(rows, &mut timelines))
    }

    fn title(&self, logs: &Logs) -> String {
        match self.others(logs).len() {
            0 => pass_name(logs, self.0[0]),
            others => format!(
                "{}, with {}",
                pass_name(logs, self.0[0]),
                count(others, "other pass")
            ),
        }
    }

    fn others(&self, logs: &Logs) -> Vec<String> {
        let names = self.0.iter().map(|&row| pass_name(logs, row));
        names.unique().skip(1).collect()
    }
}

fn pass_name(logs: &Logs, row: usize) -> String {
    let name = |side: usize| {
        Some(
            logs.logs[side]
                .pass_run(logs.rows[row].pass_runs[side]?)
                .pass,
        )
    };
    match [0, 1].map(name) {
        [Some(old), Some(new)] if !old.eq_ignore_ascii_case(new) => {
            format!("{old} (old) and {new} (new)")
        }
        [Some(old), None] => format!("{old} (old only)"),
        [None, Some(new)] => format!("{new} (new only)"),
        [_, new] => new.unwrap_or_default().to_owned(),
    }
}

fn show_ending(
    report: &mut Report,
    logs: &mut Logs,
    function: &FunctionPair,
    wants: Wants,
) -> Result<()> {
    if let Ending::Only(side) = function.ending {
        report.paragraph(&say(&format!(
            "Only the {} side has it in the end.",
            SIDES[side]
        )))?;
    } else {
        report.heading(
            3,
            &say(&format!(
                "The final code ({}), from old to new",
                function.ir
            )),
        )?;
        report.hunks(&final_edits(logs, function, wants)?.diff)?;
    }
    Ok(())
}

/// The one line on the differences that are not explained.
fn mention_the_rest(report: &mut Report, logs: &Logs, function: &FunctionPair) -> io::Result<()> {
    let notable = function.notable();
    let rest = function
        .lasting
        .iter()
        .filter(|it| notable.iter().all(|other| other.rows != it.rows));
    let (smaller, first): (Vec<&Divergence>, _) = rest.partition(|it| it.onset == Onset::Growth);
    let mut folded = Vec::from_iter(first.iter().map(|it| match it.onset {
        Onset::Start => it.describe(),
        _ => format!("at {}, {}", last_passes(logs, it), it.describe()),
    }));
    let passes = |divergences: &[&Divergence]| {
        let names = divergences.iter().map(|it| last_passes(logs, it));
        some_of(&names.unique().collect_vec())
    };
    if !smaller.is_empty() {
        folded.push(format!("smaller differences arise at {}", passes(&smaller)));
    }
    if !function.undone.is_empty() {
        folded.push(format!(
            "differences that later passes remove arise at {}",
            passes(&Vec::from_iter(&function.undone))
        ));
    }
    if !folded.is_empty() {
        report.aside(&format!("Not shown: {}.", folded.join("; ")))?;
    }
    Ok(())
}

/// Names a divergence without inferring its steps.
fn last_passes(logs: &Logs, divergence: &Divergence) -> String {
    match (divergence.onset, divergence.rows.len()) {
        (Onset::Start, _) => "the first dump".into(),
        (_, 1) => pass_name(logs, divergence.rows.start),
        _ => format!(
            "the passes up to {}",
            pass_name(logs, divergence.rows.end - 1)
        ),
    }
}

fn final_edits(logs: &Logs, function: &FunctionPair, wants: Wants) -> Result<Edits> {
    let mut edits = Edits::default();
    if function.ending == Ending::Different
        && let Some(mut trace) = logs.final_edits(function)?
    {
        for (_, steps) in edits_by_function(&trace) {
            edits.add(&mut trace, steps, wants);
        }
    }
    Ok(edits)
}

/// What each side does in the pass of a divergence, and what it says there.
fn explain(
    report: &mut Report,
    logs: &mut Logs,
    divergence: &Divergence,
    narrators: &mut [Narrator; 2],
    wants: Wants,
) -> io::Result<()> {
    let suspects = Suspects::of(logs, divergence);
    let heading = format!(
        "{}: {}",
        pass_name(logs, suspects.0[0]),
        divergence.describe()
    );
    report.heading(3, &say(&heading))?;
    let others = suspects.others(logs);
    if !others.is_empty() {
        let others = some_of(&others);
        report.aside(&format!(
            "The logs have no whole dumps around this pass alone, so the numbers include {others}."
        ))?;
    }
    let (rows, mut timelines) = logs.timelines();
    let row = rows[suspects.0[0]];
    let said = [0, 1].map(|side| {
        row.pass_runs[side]
            .map(|it| remarks(timelines[side], it))
            .unwrap_or_default()
    });
    let shared = Vec::from_iter(said[0].iter().filter(|it| said[1].contains(it)));
    for (side, alone) in row.one_sided(&mut timelines).into_iter().enumerate() {
        let timeline = &mut *timelines[side];
        let does = match row.pass_runs[side]
            .map(|it| (timeline.pass_run(it).run, timeline.steps_in(it)))
        {
            None => "does not run this pass".to_owned(),
            Some((dump, 0)) if divergence.before.is_none() => {
                format!("starts a new IR (dump {dump})")
            }
            Some((dump, 0)) => format!("takes no step (dump {dump})"),
            Some((dump, steps)) => {
                let own = match alone.len() {
                    0 => String::new(),
                    own if own == steps => format!(" that the {} side does not", SIDES[1 - side]),
                    own => format!(", {own} of which the {} side does not", SIDES[1 - side]),
                };
                format!("takes {}{own} (dump {dump})", count(steps, "step"))
            }
        };
        let statements = change([
            divergence.before.unwrap_or(divergence.after)[side],
            divergence.after[side],
        ]);
        let name = Line::of(Class::Strong, &format!("The {} side", SIDES[side]));
        report.paragraph(&name.then(say(&format!(" {does}. Statements: {statements}."))))?;
        list_remarks(
            report,
            "remark",
            said[side]
                .iter()
                .filter(|it| !shared.contains(it))
                .collect(),
        )?;
        let Some((&first, rest)) = alone.split_first() else {
            continue;
        };
        // A step's number depends on which other passes have been searched, so it would mislead.
        let tag = format!("{} only", SIDES[side]);
        report.entry(&RenderedStep {
            tag,
            number: None,
            ..narrators[side].step(timeline, first, None, wants)
        })?;
        if !rest.is_empty() {
            let entries = rest
                .iter()
                .map(|&at| RenderedStep::step(timeline, at, None, Wants::default()));
            let items = entries.map(|entry| join(say(&entry.rule), ": ", entry.reason));
            short_list(report, items, rest.len(), LISTED)?;
        }
    }
    list_remarks(report, "remark on both sides", shared)
}

fn list_remarks(report: &mut Report, label: &str, remarks: Vec<&String>) -> io::Result<()> {
    if remarks.is_empty() {
        return Ok(());
    }
    let items = remarks
        .iter()
        .map(|remark| Line::of(Class::Fact, &format!("{label}: {remark}")));
    short_list(report, items, remarks.len(), LISTED)
}

/// What the compiler says in a pass run, each thing once.
fn remarks(timeline: &mut dyn Timeline, pass_run: usize) -> Vec<String> {
    let heading = timeline.pass_run(pass_run);
    let mut remarks = Vec::from_iter(heading.remarks.lines().map(str::to_owned));
    if heading.has_declined {
        let (trace, section) = timeline.open(pass_run);
        for index in trace.journal().sections()[section].declined.clone() {
            let entry = RenderedStep::declined(timeline, pass_run, index, Wants::default());
            // The patterns that did not match are many, and say nothing.
            if entry.rule != NO_MATCH.name {
                remarks.push(entry.reason.to_string());
            }
        }
    }
    remarks.into_iter().unique().collect()
}
