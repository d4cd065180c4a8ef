//! The outline that `ocamlopt -inlining-report` writes for each round.

use super::Remark;
use super::topics::FLAMBDA_INLINER;
use crate::dialects::flambda::inlining_stack;

/// Reads the decision on each call.
pub fn read(text: &str, round: usize) -> Vec<Remark> {
    let mut remarks = Vec::<Remark>::new();
    // The depth of the last call, and of one that was not inlined. What is below that was only tried.
    let (mut call_depth, mut declined_depth) = (0, usize::MAX);
    for section in format!("\n{text}").split("\n*").skip(1) {
        let (heading, body) = section.split_once('\n').unwrap_or((section, ""));
        let title = heading.trim_start_matches('*');
        let depth = heading.len() - title.len();
        if depth <= declined_depth {
            declined_depth = usize::MAX;
        }
        let call = title
            .strip_prefix(" Application of ")
            .and_then(|it| it.strip_suffix('}')?.split_once('{'));
        match (call, remarks.last_mut()) {
            (Some((callee, place)), _) if depth < declined_depth => {
                let name = crate::text::words::without_stamp(callee);
                // Nearly every call has this sentence.
                let sentences =
                    paragraphs(body).filter(|it| !it.ends_with("because it is not recursive."));
                let message =
                    sentences
                        .collect::<Vec<_>>()
                        .join(" ")
                        .replacen("This function", name, 1);
                let is_passed =
                    message.contains(" was inlined") || message.contains(" was specialised");
                (call_depth, declined_depth) = (depth, if is_passed { usize::MAX } else { depth });
                remarks.push(Remark {
                    pass: FLAMBDA_INLINER.to_owned(),
                    run: Some(round),
                    is_passed,
                    stack: inlining_stack(place),
                    callee: Some(name.to_owned()),
                    message,
                    ..Remark::default()
                });
            }
            (None, Some(last)) if declined_depth == call_depth && depth == call_depth + 1 => {
                for sums in
                    paragraphs(body).filter(|it| it.starts_with("This gives a total benefit"))
                {
                    last.message.extend([" ", &sums]);
                }
            }
            _ => {}
        }
    }
    remarks
}

/// Each paragraph on one line.
fn paragraphs(body: &str) -> impl Iterator<Item = String> {
    let lines: Vec<&str> = body.lines().map(str::trim).collect();
    let paragraphs = lines
        .split(|line| line.is_empty())
        .filter(|lines| !lines.is_empty());
    let paragraphs: Vec<String> = paragraphs
        .map(|lines| lines.join(" ").replace("  ", " "))
        .collect();
    paragraphs.into_iter()
}
