//! Passes, options and rules in words, for `irstep explain`, the debugger and the docs.

use crate::ir::{Pass, Rule, RuleKind};
use crate::logs;
use crate::text::words::unknown;
use crate::view::{Class, Line};
use anyhow::{Result, bail};
use std::iter::{once, repeat};

/// Each pass once, with the names of the dialects that have it.
pub type Catalogue = [(&'static Pass, String)];

/// The topic of the rules that no pass has.
const INFERRED: &str = "inferred";
const ABOUT_INFERRED: &str = "These rules name the steps that irstep infers between two states of a program: \
                              two dumps of a compiler, or the two files of a diff.";

/// The names that [`explain`] knows.
pub fn explain_topics(passes: &Catalogue) -> Vec<&'static str> {
    let topics = |&(pass, _): &(&'static Pass, String)| {
        let options = pass.options.iter().map(|option| option.name);
        std::iter::once(pass.name)
            .chain(options)
            .chain(pass.rules.iter().map(|rule| rule.name))
    };
    passes
        .iter()
        .flat_map(topics)
        .chain([INFERRED])
        .chain(logs::rules().map(|rule| rule.name))
        .collect()
}

/// Paragraphs on a pass, an option or a rule or, for no name, on each pass. Leading blanks are an indent.
pub fn explain(name: &str, passes: &Catalogue) -> Result<Vec<Line>> {
    let mut parts = Vec::new();
    for (pass, dialects) in passes {
        let heading =
            Line::of(Class::Strong, pass.name).and(Class::Faint, &format!("  {dialects}"));
        if name.is_empty() {
            parts.push(
                [
                    vec![heading, indented(2, Class::Plain, pass.summary)],
                    options(pass, ""),
                ]
                .concat(),
            );
        } else if name == pass.name {
            parts.push(vec![
                heading,
                indented(2, Class::Plain, pass.summary),
                Line::default(),
                indented(2, Class::Faint, pass.origin),
            ]);
            parts.extend((!pass.options.is_empty()).then(|| options(pass, "")));
            parts.extend(pass.rules.iter().map(|rule| explain_rule(rule, pass.name)));
        } else {
            let is_option = pass.options.iter().any(|option| option.name == name);
            parts.extend(is_option.then(|| [vec![heading], options(pass, name)].concat()));
            parts.extend(
                pass.rules
                    .iter()
                    .filter(|rule| rule.name == name)
                    .map(|rule| explain_rule(rule, pass.name)),
            );
        }
    }
    if name.is_empty() || name == INFERRED {
        parts.push(vec![
            Line::of(Class::Strong, INFERRED),
            indented(2, Class::Plain, ABOUT_INFERRED),
        ]);
    }
    let inferred = logs::rules().filter(|rule| name == rule.name || name == INFERRED);
    parts.extend(inferred.map(|rule| explain_rule(rule, "")));
    if parts.is_empty() {
        bail!(unknown(
            "pass, option or rule",
            name,
            explain_topics(passes)
        ));
    }
    Ok(parts.join(&Line::default()))
}

/// Paragraphs on one rule of a pass.
pub fn explain_rule(rule: &Rule, pass: &str) -> Vec<Line> {
    let whose = match rule.kind {
        RuleKind::Inferred | RuleKind::Bookkeeping => String::new(),
        _ if pass.is_empty() => String::new(),
        _ => format!(" of {pass}"),
    };
    let heading =
        Line::of(Class::Strong, rule.name).and(Class::Faint, &format!("  {}{whose}", sort(rule)));
    let mut lines = vec![heading, indented(2, Class::Plain, rule.summary)];
    if let RuleKind::Required(why) = rule.kind {
        lines.push(indented(
            2,
            Class::Faint,
            &format!("It cannot be vetoed. {why}"),
        ));
    }
    let line =
        |(label, code)| indented(4, Class::Faint, &format!("{label:8}")).and(Class::Function, code);
    lines.extend(example(rule).map(line));
    lines
}

fn options(pass: &Pass, only: &str) -> Vec<Line> {
    let line = |(setting, default, meaning): (String, &str, &str)| {
        indented(2, Class::Function, &setting)
            .and(Class::Faint, default)
            .and(Class::Plain, &format!(": {meaning}"))
    };
    settings(pass, only).map(line).collect()
}

fn indented(columns: usize, class: Class, text: &str) -> Line {
    Line::of(Class::Plain, &" ".repeat(columns)).and(class, text)
}

fn sort(rule: &Rule) -> &'static str {
    match rule.kind {
        RuleKind::Optional => "an optional rewrite",
        RuleKind::Required(_) => "a required rewrite",
        RuleKind::Inferred => "an inferred rewrite",
        RuleKind::Bookkeeping => "bookkeeping",
        RuleKind::Analysis => "an analysis",
        RuleKind::Decline => "a reason for declining",
        RuleKind::Failure => "a reason for leaving a function as it is",
    }
}

/// The lines of a rule's example, each with the label that stands before it.
fn example(rule: &Rule) -> impl Iterator<Item = (&'static str, &'static str)> {
    let first = if rule.after.is_empty() {
        "example"
    } else {
        "before"
    };
    let labelled = |(label, code): (&'static str, &'static str)| {
        once(label).chain(repeat("")).zip(code.lines())
    };
    [(first, rule.before), ("after", rule.after)]
        .into_iter()
        .flat_map(labelled)
}

/// Each `option=value` of a pass, or of one option, with whether it is the default and what it means.
fn settings(pass: &Pass, only: &str) -> impl Iterator<Item = (String, &'static str, &'static str)> {
    let options = pass
        .options
        .iter()
        .filter(move |option| only.is_empty() || option.name == only);
    options.flat_map(|option| {
        let values = option
            .values
            .iter()
            .zip(once(" (default)").chain(repeat("")));
        values.map(|(&(value, meaning), default)| {
            (format!("{}={value}", option.name), default, meaning)
        })
    })
}

/// Every pass, option and rule, in Markdown.
#[cfg(test)]
fn rule_reference(passes: &Catalogue) -> String {
    let mut page =
        "# Passes and rules\n\n`irstep explain` prints the same text, and this page is generated from its source.\n"
            .to_owned();
    for (pass, dialects) in passes {
        page += &format!(
            "\n## {}\n\nFor {dialects}. {}\n\n{}\n",
            pass.name, pass.summary, pass.origin
        );
        if !pass.options.is_empty() {
            page += "\n| Option | Meaning |\n| --- | --- |\n";
        }
        for (setting, default, meaning) in settings(pass, "") {
            page += &format!("| `{setting}`{default} | {meaning} |\n");
        }
        page.extend(pass.rules.iter().map(|rule| rule_section(rule)));
    }
    page += &format!("\n## Inferred steps\n\n{ABOUT_INFERRED}\n");
    page.extend(logs::rules().map(rule_section));
    page
}

#[cfg(test)]
fn rule_section(rule: &Rule) -> String {
    let mut text = format!(
        "\n### {}\n\nThis is {}. {}\n",
        rule.name,
        sort(rule),
        rule.summary
    );
    if let RuleKind::Required(why) = rule.kind {
        text += &format!("It cannot be vetoed. {why}\n");
    }
    let code: String = example(rule)
        .map(|(label, line)| format!("{label:8}{line}\n"))
        .collect();
    if !code.is_empty() {
        text += &format!("\n```\n{code}```\n");
    }
    text
}

#[test]
fn the_rule_reference_is_current() {
    let passes = crate::session::Registry::built_in().catalogue();
    crate::testing::assert_current("docs/rules.md", &rule_reference(&passes));
}
