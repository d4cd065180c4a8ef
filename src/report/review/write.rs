//! A review as a document: the summary first, then a folded section for each function.

use super::finding::{Check, Finding, Review, Side};
use super::json;
use crate::analysis::Size;
use crate::report::{Entry, EntryKind, Format, Report};
use crate::text::words::count;
use crate::view::{Class, Line};
use std::io;

/// The most that a comment on a pull request may hold.
const COMMENT_BYTES: usize = 65_536;
/// The rows of the summary in a comment, so that some details fit too.
const COMMENT_ROWS: usize = 60;
/// The one-sided rewrites that are listed for one side of one function.
const LISTED: usize = 12;
const SIDES: [&str; 2] = ["old", "new"];

/// Writes the reviews of one input or more, which together are called `subject`.
pub fn write_review(report: &mut Report, subject: &str, reviews: &[Review]) -> io::Result<()> {
    let findings = || {
        reviews
            .iter()
            .flat_map(|review| review.findings.iter().map(move |finding| (review, finding)))
    };
    let title = |review: &Review, finding: &Finding| {
        let function = if finding.function.is_empty() {
            say("top level")
        } else {
            code(&finding.function)
        };
        if reviews.len() > 1 {
            function
                .and(Class::Faint, " in ")
                .and(Class::Function, &review.name)
        } else {
            function
        }
    };
    match report.format() {
        Format::Json => {
            return findings()
                .try_for_each(|(review, finding)| report.json(&json::finding(review, finding)));
        }
        Format::Oneline => {
            return findings().try_for_each(|(review, finding)| {
                report.paragraph(&join(title(review, finding), ": ", gist(finding)))
            });
        }
        Format::Markdown => report.limit(COMMENT_BYTES),
        Format::Text | Format::Html => {}
    }
    let [old, new] = &reviews[0].sides;
    let heading = code(new)
        .and(Class::Plain, " against ")
        .and(Class::Function, old);
    report.heading(
        1,
        &if subject.is_empty() {
            heading
        } else {
            heading
                .and(Class::Plain, " on ")
                .and(Class::Function, subject)
        },
    )?;
    summarise(report, reviews)?;
    let most = if report.format() == Format::Markdown {
        COMMENT_ROWS
    } else {
        usize::MAX
    };
    let rows: Vec<_> = findings()
        .take(most)
        .map(|(review, finding)| (title(review, finding), finding))
        .collect();
    tabulate(report, rows)?;
    if let Some(more) = findings()
        .count()
        .checked_sub(most)
        .filter(|&more| more > 0)
    {
        report.aside(&format!(
            "The table leaves out {}.",
            count(more, "more function")
        ))?;
    }
    for (review, finding) in findings() {
        report.fold(&title(review, finding))?;
        detail(report, finding)?;
        report.unfold()?;
    }
    Ok(())
}

fn summarise(report: &mut Report, reviews: &[Review]) -> io::Result<()> {
    let sum = |of: fn(&Review) -> usize| reviews.iter().map(of).sum::<usize>();
    let differing = sum(|review| {
        review
            .findings
            .iter()
            .filter(|finding| !finding.function.is_empty())
            .count()
    });
    let (all, detours) = (
        count(sum(|review| review.functions), "function"),
        sum(|review| review.detours),
    );
    let outside = if sum(|review| review.findings.len()) > differing {
        ", and at the top level"
    } else {
        ""
    };
    let mut line = match reviews.iter().any(Review::differs) {
        true => Line::of(
            Class::Strong,
            &format!("The two differ in {differing} of {all}{outside}."),
        ),
        false => Line::of(
            Class::Strong,
            &format!("No difference in {all}, up to naming."),
        ),
    };
    if detours > 0 {
        line.push(
            Class::Plain,
            &format!(
                " In {}, other steps lead to the same result.",
                count(detours, "function")
            ),
        );
    }
    report.paragraph(&line)?;
    let sizes: Vec<&[Size; 2]> = reviews
        .iter()
        .filter_map(|review| review.sizes.as_ref())
        .collect();
    if !sizes.is_empty() {
        let totals = [0, 1].map(|side| totals(sizes.iter().map(|sizes| &sizes[side])));
        let mut header = vec!["In all"];
        header.extend(totals[0].iter().map(|&(name, _)| name).chain(["check"]));
        let row = |side: usize| {
            let numbers = totals[side]
                .iter()
                .map(|(_, number)| say(&number.to_string()));
            let fails = reviews
                .iter()
                .any(|review| matches!(review.checks[side], Some(Check::Failed(..))));
            std::iter::once(say(SIDES[side]))
                .chain(numbers)
                .chain([verdict(fails)])
                .collect()
        };
        report.table(&header, &[row(0), row(1)])?;
    }
    for (side, name) in SIDES.into_iter().enumerate() {
        let failure = |review: &Review| match &review.checks[side] {
            Some(Check::Failed(cause, _)) => Some(format!("fails its check: {cause}")),
            _ => review.warnings[side]
                .as_ref()
                .map(|warning| format!("is incomplete: {warning}")),
        };
        for (review, trouble) in reviews
            .iter()
            .filter_map(|review| Some((review, failure(review)?)))
            .take(LISTED)
        {
            let place = if reviews.len() > 1 {
                format!(" of {}", review.name)
            } else {
                String::new()
            };
            report.paragraph(&Line::of(
                Class::Error,
                &format!("The {name} run{place} {trouble}."),
            ))?;
        }
    }
    if let [
        Review {
            checks: [_, Some(Check::Passed(unchecked))],
            ..
        },
    ] = reviews
    {
        unchecked
            .iter()
            .try_for_each(|sentence| report.aside(&format!("Not checked. {sentence}")))?;
    }
    Ok(())
}

/// The table with a row for each function, and a column for each thing that is counted.
fn tabulate(report: &mut Report, rows: Vec<(Line, &Finding)>) -> io::Result<()> {
    let Some((_, first)) = rows.first() else {
        return Ok(());
    };
    let counted = totals(
        rows.iter()
            .flat_map(|(_, finding)| &finding.sides)
            .map(|side| &side.size),
    );
    let mut header = vec!["Function", "The runs part at"];
    header.extend(counted.iter().map(|&(name, _)| name));
    header.push(if first.converges.is_some() {
        "in the end"
    } else {
        "check"
    });
    let row = |(title, finding): (Line, &Finding)| {
        let [old, new] = finding
            .sides
            .each_ref()
            .map(|side| totals(std::iter::once(&side.size)));
        let cells = counted.iter().map(|(name, _)| {
            let [old, new] = [&old, &new].map(|counts| {
                counts
                    .iter()
                    .find(|known| known.0 == *name)
                    .map_or(0, |known| known.1)
            });
            say(&if old == new {
                old.to_string()
            } else {
                format!("{old} -> {new}")
            })
        });
        [title, gist(finding)]
            .into_iter()
            .chain(cells)
            .chain([outcome(finding)])
            .collect()
    };
    report.table(&header, &rows.into_iter().map(row).collect::<Vec<_>>())
}

fn totals<'a>(sizes: impl Iterator<Item = &'a Size> + Clone) -> Vec<(&'static str, u64)> {
    let size: Size = sizes.sum();
    [("statements", size.statements as u64)]
        .into_iter()
        .chain(size.measures)
        .collect()
}

fn outcome(finding: &Finding) -> Line {
    let fails = finding
        .sides
        .each_ref()
        .map(|side| matches!(side.check, Some(Check::Failed(..))));
    match (finding.converges, fails) {
        (Some(true), _) => say("the same"),
        (Some(false), _) => say("different"),
        (None, [false, false]) => say("both pass"),
        (None, [true, true]) => Line::of(Class::Error, "both fail"),
        (None, [old, _]) => Line::of(Class::Error, if old { "old fails" } else { "new fails" }),
    }
}

fn verdict(fails: bool) -> Line {
    if fails {
        Line::of(Class::Error, "fails")
    } else {
        say("passes")
    }
}

/// Where the two part, in a few words.
fn gist(finding: &Finding) -> Line {
    let [old, new] = &finding.sides;
    match (&old.pass, &new.pass) {
        (Some(old), Some(new)) if old == new => return say(&format!("{}, dump {}", new.0, new.1)),
        (None, None) => {}
        _ => {
            let passes = (0..2).filter_map(|side| {
                finding.sides[side]
                    .pass
                    .as_ref()
                    .map(|(pass, dump)| format!("{pass}, {} dump {dump}", SIDES[side]))
            });
            return say(&passes.collect::<Vec<_>>().join("; "));
        }
    }
    // The side whose step the other never takes says more about the change.
    let is_alone = |side: &Side| {
        side.first
            .as_ref()
            .zip(side.only.first())
            .is_some_and(|(first, only)| first.number == only.0.number)
    };
    let side = if new.first.is_none() || is_alone(old) && !is_alone(new) {
        0
    } else {
        1
    };
    match &finding.sides[side].first {
        Some(entry) => join(say(SIDES[side]), " ", brief(entry)),
        None => say("no step of its own"),
    }
}

fn detail(report: &mut Report, finding: &Finding) -> io::Result<()> {
    let [old, new] = &finding.sides;
    let opening = match (
        finding.converges,
        old.first.is_some() || new.first.is_some(),
    ) {
        (Some(_), _) => {
            join(say("It first differs after"), " ", gist(finding)).and(Class::Plain, ".")
        }
        (None, true) => say(&format!(
            "The old run takes {} here, and the new one {}.",
            count(old.steps, "step"),
            new.steps
        )),
        (None, false) => say("No step that is filed under it sets the runs apart."),
    };
    report.paragraph(&opening)?;
    if finding.sides.iter().any(|side| side.first.is_some()) {
        report.heading(3, &say("Where the runs part"))?;
        for (side, name) in finding.sides.iter().zip(SIDES) {
            match &side.first {
                Some(entry) => report.entry(&Entry {
                    tag: name.to_owned(),
                    ..entry.clone()
                })?,
                None => {
                    report.paragraph(&say(&format!("The {name} run has no further step here.")))?
                }
            }
        }
    }
    for side in [1, 0] {
        one_sided(
            report,
            side,
            &finding.sides[side].only,
            finding.converges.is_none(),
        )?;
    }
    if !finding.edits.diff.hunks.is_empty() {
        let when = if finding.converges.is_some() {
            ", after this pass"
        } else {
            ""
        };
        report.heading(3, &say(&format!("From the old result to the new{when}")))?;
        report.hunks(&finding.edits.diff)?;
    }
    for (side, name) in finding.sides.iter().zip(SIDES) {
        if let Some(Check::Failed(cause, evidence)) = &side.check {
            report.heading(3, &say(&format!("The {name} run fails its check")))?;
            report.paragraph(&Line::of(Class::Error, cause))?;
            report.code(evidence)?;
        }
    }
    Ok(())
}

fn one_sided(
    report: &mut Report,
    side: usize,
    only: &[(Entry, Option<Entry>)],
    has_reasons: bool,
) -> io::Result<()> {
    if only.is_empty() {
        return Ok(());
    }
    report.heading(
        3,
        &say(&format!(
            "{} that only the {} run makes",
            count(only.len(), "rewrite"),
            SIDES[side]
        )),
    )?;
    let other = SIDES[1 - side];
    let mut said = None;
    let item = |(entry, answer): &(Entry, Option<Entry>)| match answer {
        Some(answer) if said.replace(answer.reason.clone()).as_ref() == Some(&answer.reason) => {
            brief(entry).and(Class::Plain, ". Likewise.")
        }
        Some(answer) if answer.kind == EntryKind::Declined => join(
            brief(entry),
            &format!(". The {other} run declines ({}): ", answer.rule),
            answer.reason.clone(),
        ),
        Some(answer) => join(
            brief(entry),
            &format!(". The {other} run has "),
            brief(answer),
        )
        .and(Class::Plain, "."),
        None if has_reasons => {
            said = None;
            brief(entry)
        }
        None => join(brief(entry), ": ", entry.reason.clone()),
    };
    let mut items: Vec<Line> = only.iter().take(LISTED).map(item).collect();
    items.extend(
        (only.len() > LISTED)
            .then(|| Line::of(Class::Faint, &format!("and {} more", only.len() - LISTED))),
    );
    report.list(&items)
}

fn brief(entry: &Entry) -> Line {
    let label = entry
        .number
        .map(|number| format!("step {number}, "))
        .unwrap_or_default();
    let line = say(&label).and(Class::Plain, &entry.rule);
    if entry.subject.is_empty() {
        line
    } else {
        line.and(Class::Plain, " ")
            .and(Class::Function, &entry.subject)
    }
}

fn say(text: &str) -> Line {
    Line::of(Class::Plain, text)
}

fn code(text: &str) -> Line {
    Line::of(Class::Function, text)
}

fn join(first: Line, between: &str, second: Line) -> Line {
    first.and(Class::Plain, between).then(second)
}
