//! A finding as an object of the JSON format.

use super::finding::{Check, Finding, Review, Side};
use crate::ir::ChangeKind;
use crate::report::{RenderedStep, StepKind};
use crate::text::paths::shorten_all;
use serde_json::{Map, Value, json};

pub(super) fn finding(review: &Review, finding: &Finding) -> Value {
    json!({
        "file": shorten_all(&review.name),
        "function": finding.function(),
        "old": side(&finding.sides[0], &review.sides[0]),
        "new": side(&finding.sides[1], &review.sides[1]),
        "converges": null,
        "changes": changes(&finding.edits.changes),
    })
}

/// What one side does in a function, or in one pass on it.
pub(super) fn steps(side: &Side) -> Value {
    let only = side.only.iter().map(|(entry, answer)| {
        let mut object = step(entry);
        object["other"] = json!(answer.as_ref().map(step));
        object
    });
    json!({
        "steps": side.steps,
        "pass": side.pass.as_ref().map(|(pass, _)| pass),
        "dump": side.pass.as_ref().map(|(_, dump)| dump),
        "first": side.first.as_ref().map(step),
        "only": only.collect::<Vec<_>>(),
    })
}

pub(super) fn side(side: &Side, name: &str) -> Value {
    let mut size = Map::from_iter([
        ("nodes".into(), json!(side.size.nodes)),
        ("statements".into(), json!(side.size.statements)),
    ]);
    size.extend(
        side.size
            .measures
            .iter()
            .map(|&(name, number)| (name.to_owned(), json!(number))),
    );
    let check = side.check.as_ref().map(|check| match check {
        Check::Passed(unchecked) => json!({ "passed": true, "unchecked": unchecked }),
        Check::Failed { cause, step, .. } => {
            json!({ "passed": false, "cause": cause, "step": step.as_ref().map_or(Some(0), |it| it.number) })
        }
    });
    let mut object = steps(side);
    object["name"] = json!(shorten_all(name));
    object["function"] = json!(side.function);
    object["size"] = json!(size);
    object["check"] = json!(check);
    if !side.declined.is_empty() {
        object["declined"] = side.declined.iter().map(step).collect();
    }
    object
}

fn step(entry: &RenderedStep) -> Value {
    json!({
        "step": entry.number,
        "pass": entry.pass,
        "rule": entry.rule,
        "origin": entry.origin.name(),
        "subject": entry.subject,
        "reason": entry.reason.to_string(),
        "declined": entry.kind == StepKind::Declined,
    })
}

pub(super) fn changes(changes: &[(ChangeKind, String)]) -> Vec<Value> {
    changes
        .iter()
        .map(|(kind, text)| json!({ "kind": kind.name(), "text": text }))
        .collect()
}
