//! A review of two runs as a document: the summary first, then a folded section for each function.

use super::finding::{Check, Finding, Review, Side};
use super::json;
use super::parts::*;
use crate::analysis::Size;
use crate::analysis::alignment::SIDES;
use crate::report::{Format, RenderedStep, Report, StepKind};
use crate::text::words::{count, some_of};
use crate::view::{Class, Line};
use itertools::Itertools;
use std::io;

/// How many rewrites are listed for one side of one function, and how many failures for one side.
const LISTED: usize = 12;

/// Writes the reviews of one input or more, which together are called `subject`.
pub fn write_review(report: &mut Report, subject: &str, reviews: &[Review]) -> io::Result<()> {
    let findings = reviews.iter().flat_map(|review| {
        review.findings.iter().map(move |finding| {
            let mut title = pair_title(&finding.sides[0].function, finding.function());
            if reviews.len() > 1 {
                title = title.and(Class::Faint, " in ").then(code(&review.name));
            }
            (review, title, finding)
        })
    });
    match report.format() {
        Format::Json => {
            for (review, _, finding) in findings {
                report.json(&json::finding(review, finding))?;
            }
        }
        Format::Oneline => {
            for (_, title, finding) in findings {
                report.paragraph(&join(title, ": ", gist(finding)))?;
            }
        }
        Format::Text | Format::Markdown | Format::Html => {
            introduce(report, subject, &reviews[0].sides)?;
            announce_failures(report, reviews)?;
            summarise(report, reviews)?;
            let rows = findings.clone().take(table_rows(report));
            tabulate(
                report,
                rows.map(|(_, title, finding)| (title, finding)).collect(),
            )?;
            table_end(report, findings.clone().count(), "function")?;
            show_failures(report, reviews)?;
            for (_, title, finding) in findings {
                report.fold(&title)?;
                detail(report, finding)?;
                report.unfold()?;
            }
        }
    }
    Ok(())
}

/// The reviews in which a side fails its check or ends early.
fn failing(reviews: &[Review], side: usize) -> impl Iterator<Item = &Review> {
    reviews
        .iter()
        .filter(move |it| fails(&it.checks[side]) || it.warnings[side].is_some())
}

/// The first of those for each side, each with its side and what to call that run.
fn failures(reviews: &[Review]) -> impl Iterator<Item = (&Review, usize, String)> {
    (0..2).flat_map(move |side| {
        failing(reviews, side)
            .take(LISTED)
            .map(move |review| match reviews.len() {
                1 => (review, side, format!("{} run", SIDES[side])),
                _ => (
                    review,
                    side,
                    format!("{} run of {}", SIDES[side], review.name),
                ),
            })
    })
}

fn announce_failures(report: &mut Report, reviews: &[Review]) -> io::Result<()> {
    for (number, (review, side, run)) in failures(reviews).enumerate() {
        let Some(Check::Failed {
            cause,
            evidence,
            step,
        }) = &review.checks[side]
        else {
            let warning = review.warnings[side].as_deref().unwrap_or_default();
            report.paragraph(&Line::of(
                Class::Error,
                &format!("The {run} is incomplete: {warning}."),
            ))?;
            continue;
        };
        let sentence = Line::of(
            Class::Error,
            &format!("The {run} fails its check: {cause}."),
        );
        match step {
            Some(_) => report.link(&sentence, &format!("failure-{number}"))?,
            None => report.paragraph(&sentence)?,
        }
        report.code(evidence)?;
    }
    for (side, name) in SIDES.iter().enumerate() {
        let rest = Vec::from_iter(failing(reviews, side).skip(LISTED).map(|it| &*it.name));
        if !rest.is_empty() {
            let sentence = format!(
                "The {name} run also fails on {}: {}.",
                count(rest.len(), "more file"),
                some_of(&rest)
            );
            report.paragraph(&Line::of(Class::Error, &sentence))?;
        }
    }
    Ok(())
}

/// The steps that [`announce_failures`] links to.
fn show_failures(report: &mut Report, reviews: &[Review]) -> io::Result<()> {
    for (number, (review, side, run)) in failures(reviews).enumerate() {
        if let Some(Check::Failed {
            step: Some(step), ..
        }) = &review.checks[side]
        {
            report.anchor(&format!("failure-{number}"))?;
            report.heading(2, &say(&format!("The step at which the {run} fails")))?;
            report.entry(&RenderedStep {
                tag: SIDES[side].to_owned(),
                ..RenderedStep::clone(step)
            })?;
        }
    }
    Ok(())
}

fn summarise(report: &mut Report, reviews: &[Review]) -> io::Result<()> {
    let sum = |of: fn(&Review) -> usize| reviews.iter().map(of).sum::<usize>();
    let differing = sum(|review| {
        review
            .findings
            .iter()
            .filter(|it| !it.function().is_empty())
            .count()
    });
    let all = count(sum(|review| review.functions), "function");
    let verdict = match sum(|review| review.findings.len()) {
        0 if reviews[0].has_two_functions => "The two functions end the same, up to naming.".into(),
        _ if reviews[0].has_two_functions => "The two functions end differently.".into(),
        0 => format!("No difference in {all}, up to naming."),
        findings if findings > differing => {
            format!("The two differ in {differing} of {all}, and at the top level.")
        }
        _ => format!("The two differ in {differing} of {all}."),
    };
    let mut line = Line::of(Class::Strong, &verdict);
    if let same @ 1.. = sum(|review| review.same_by_other_steps) {
        let functions = count(same, "function");
        line.push(
            Class::Plain,
            &format!(" In {functions}, other steps lead to the same result."),
        );
    }
    report.paragraph(&line)?;
    let totals = [0, 1].map(|side| totals(reviews.iter().map(|review| &review.sizes[side])));
    let mut header = vec!["Total"];
    header.extend(totals[0].iter().map(|&(name, _)| name).chain(["check"]));
    let row = |side: usize| {
        let numbers = totals[side]
            .iter()
            .map(|(_, number)| say(&number.to_string()));
        let checks = || reviews.iter().map(|review| &review.checks[side]);
        let verdict = match checks().any(fails) {
            true => Line::of(Class::Error, "fails"),
            false if checks().all(Option::is_none) => say("none"),
            false => say("passes"),
        };
        [say(SIDES[side])]
            .into_iter()
            .chain(numbers)
            .chain([verdict])
            .collect()
    };
    // The whole program's totals say nothing about two of its functions.
    if !reviews[0].has_two_functions {
        report.table(&header, &[row(0), row(1)])?;
    }
    let checks = reviews.iter().flat_map(|review| &review.checks);
    for sentence in checks.flat_map(unchecked).unique() {
        report.aside(&format!("Not checked. {sentence}"))?;
    }
    Ok(())
}

/// The table with a row for each function, and a column for each thing that is counted.
fn tabulate(report: &mut Report, rows: Vec<(Line, &Finding)>) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let counted = totals(
        rows.iter()
            .flat_map(|(_, finding)| &finding.sides)
            .map(|side| &side.size),
    );
    let mut header = vec!["Function", "The runs diverge at"];
    header.extend(counted.iter().map(|&(name, _)| name).chain(["check"]));
    let row = |(title, finding): (Line, &Finding)| {
        let sides = finding
            .sides
            .each_ref()
            .map(|side| totals(std::iter::once(&side.size)));
        let cells = counted.iter().map(|(name, _)| {
            let number = |counts: &Vec<(&str, u64)>| {
                counts.iter().find(|it| it.0 == *name).map_or(0, |it| it.1)
            };
            say(&change(sides.each_ref().map(number)))
        });
        let check = match finding.sides.each_ref().map(|side| fails(&side.check)) {
            [false, false] if finding.sides[0].check.is_none() => say("none"),
            [false, false]
                if finding
                    .sides
                    .iter()
                    .any(|it| !unchecked(&it.check).is_empty()) =>
            {
                say("not run")
            }
            [false, false] => say("both pass"),
            [true, true] => Line::of(Class::Error, "both fail"),
            [true, false] => Line::of(Class::Error, "old fails"),
            [false, true] => Line::of(Class::Error, "new fails"),
        };
        [title, gist(finding)]
            .into_iter()
            .chain(cells)
            .chain([check])
            .collect()
    };
    report.table(&header, &rows.into_iter().map(row).collect::<Vec<_>>())
}

fn totals<'a>(sizes: impl Iterator<Item = &'a Size>) -> Vec<(&'static str, u64)> {
    let size: Size = sizes.sum();
    [("statements", size.statements as u64)]
        .into_iter()
        .chain(size.measures)
        .collect()
}

/// What a check that passed has left out.
fn unchecked(check: &Option<Check>) -> &[String] {
    match check {
        Some(Check::Passed(unchecked)) => unchecked,
        _ => &[],
    }
}

fn fails(check: &Option<Check>) -> bool {
    matches!(check, Some(Check::Failed { .. }))
}

/// Where the two diverge, in a few words.
fn gist(finding: &Finding) -> Line {
    let [old, new] = &finding.sides;
    // The side whose step the other never takes says more about the change.
    let is_alone = |side: &Side| {
        let firsts = side.first.as_ref().zip(side.only.first());
        firsts.is_some_and(|(first, (only, _))| first.number == only.number)
    };
    let side = usize::from(new.first.is_some() && (is_alone(new) || !is_alone(old)));
    match &finding.sides[side].first {
        Some(entry) => join(say(SIDES[side]), " ", brief(entry)),
        None => say("no step in this function"),
    }
}

fn detail(report: &mut Report, finding: &Finding) -> io::Result<()> {
    let [old, new] = &finding.sides;
    for (side, name) in finding.sides.iter().zip(SIDES) {
        if let Some(Check::Failed {
            cause, evidence, ..
        }) = &side.check
        {
            report.paragraph(&Line::of(
                Class::Error,
                &format!("The {name} run fails its check here: {cause}."),
            ))?;
            report.code(evidence)?;
        }
    }
    if old.first.is_none() && new.first.is_none() {
        report.paragraph(&say(if old.function == new.function {
            "The runs take the same steps in this function. Steps elsewhere change it."
        } else {
            "The passes take the same steps in both functions."
        }))?;
    } else {
        let steps = count(old.steps, "step");
        report.paragraph(&say(&format!(
            "The old run takes {steps} here, and the new one {}.",
            new.steps
        )))?;
        report.heading(3, &say("Where the runs diverge"))?;
        for (side, name) in finding.sides.iter().zip(SIDES) {
            match &side.first {
                Some(entry) => report.entry(&RenderedStep {
                    tag: name.to_owned(),
                    ..entry.clone()
                })?,
                None => {
                    report.paragraph(&say(&format!("The {name} run has no further step here.")))?
                }
            }
        }
    }
    for side in [0, 1] {
        one_sided(report, side, &finding.sides[side].only)?;
        let Side {
            function, declined, ..
        } = &finding.sides[side];
        if !declined.is_empty() {
            report.heading(3, &say("Declined only in ").then(code(function)))?;
            let item = |it: &RenderedStep| join(brief(it), ": ", it.reason.clone());
            short_list(report, declined.iter().map(item), declined.len(), LISTED)?;
        }
    }
    if !finding.edits.diff.hunks.is_empty() {
        report.heading(3, &say("From the old result to the new"))?;
        report.hunks(&finding.edits.diff)?;
    }
    Ok(())
}

/// A step in a few words.
fn brief(entry: &RenderedStep) -> Line {
    let number = entry.number.map(|number| format!("step {number}, "));
    let line = say(&(number.unwrap_or_default() + &entry.rule));
    match &*entry.subject {
        "" => line,
        subject => join(line, " ", code(subject)),
    }
}

fn one_sided(
    report: &mut Report,
    side: usize,
    only: &[(RenderedStep, Option<RenderedStep>)],
) -> io::Result<()> {
    if only.is_empty() {
        return Ok(());
    }
    let (own, other) = (SIDES[side], SIDES[1 - side]);
    report.heading(
        3,
        &say(&format!(
            "{} that only the {own} run makes",
            count(only.len(), "rewrite")
        )),
    )?;
    let mut said = None;
    let item = |(entry, answer): &(RenderedStep, Option<RenderedStep>)| {
        let earlier = std::mem::replace(&mut said, answer.as_ref().map(|it| it.reason.clone()));
        match answer {
            None => brief(entry),
            Some(_) if earlier == said => brief(entry).then(say(". The other side does as above.")),
            Some(answer) if answer.kind == StepKind::Declined => {
                let declines = format!(". The {other} run declines ({}): ", answer.rule);
                join(brief(entry), &declines, answer.reason.clone())
            }
            Some(answer) => join(
                brief(entry),
                &format!(". The {other} run has "),
                brief(answer),
            )
            .then(say(".")),
        }
    };
    short_list(report, only.iter().map(item), only.len(), LISTED)
}
