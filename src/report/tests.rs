//! The blocks of a document, in each format.

use crate::report::{Format, Look, RenderedStep, Report};
use crate::view::{Class, Line};
use std::io;

fn written(format: Format, describe: impl FnOnce(&mut Report) -> io::Result<()>) -> String {
    let mut out = Vec::new();
    let mut report = Report::new(&mut out, format, Look::default(), "title").unwrap();
    describe(&mut report).unwrap();
    report.finish().unwrap();
    String::from_utf8(out).unwrap()
}

fn say(text: &str) -> Line {
    Line::of(Class::Plain, text)
}

fn sample(report: &mut Report) -> io::Result<()> {
    report.heading(1, &say("Review of ").and(Class::Function, "a|b"))?;
    report.table(
        &["Function", "Size"],
        &[vec![Line::of(Class::Function, "漢|`"), say("3 <b>")]],
    )?;
    report.fold(&say("More on ").and(Class::Function, "<f>"))?;
    report.paragraph(&say("1. *not* a list"))?;
    report.remarks("```\nfenced")?;
    report.unfold()?;
    report.json(&[1, 2])
}

#[test]
fn text_aligns_tables_by_columns() {
    let expected = "══ Review of a|b ══\n\nFunction  Size\n漢|`      3 <b>\n\n── More on <f> ──\n\n\
                    1. *not* a list\n\n  ```\n  fenced\n";
    assert_eq!(written(Format::Text, sample), expected);
}

#[test]
fn markdown_escapes_what_would_be_markup() {
    let expected = "## Review of `a|b`\n\n| Function | Size |\n| --- | --- |\n| `` 漢\\|` `` | 3 &lt;b&gt; |\n\n\
                    <details><summary>More on <code>&lt;f&gt;</code></summary>\n\n1\\. \\*not\\* a list\n\n\
                    ````text\n```\nfenced\n````\n\n</details>\n\n";
    assert_eq!(written(Format::Markdown, sample), expected);
}

#[test]
fn json_has_only_objects() {
    assert_eq!(written(Format::Json, sample), "[1,2]\n");
}

#[test]
fn a_limited_report_fits_closes_its_folds_and_counts_what_it_left_out() {
    for limit in [500, 1000, 3000] {
        let page = written(Format::Markdown, |report| {
            report.limit(limit);
            for _ in 0..40 {
                report.fold(&say("function"))?;
                report.entry(&RenderedStep {
                    rule: "some-rule".into(),
                    reason: say("Because."),
                    ..RenderedStep::default()
                })?;
                report.unfold()?;
            }
            Ok(())
        });
        let folds = page.matches("<details>").count();
        let steps = page.matches("some-rule").count();
        assert!(page.len() <= limit && folds == page.matches("</details>").count());
        let lost = format!(
            "Left out for length: {} sections and {} steps.",
            40 - folds,
            40 - steps
        );
        assert!(page.contains(&lost), "{page}");
    }
}
