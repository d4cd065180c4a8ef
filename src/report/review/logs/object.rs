//! A function of two logs in the JSON format.

use super::{Suspects, final_edits, remarks};
use crate::analysis::Size;
use crate::analysis::alignment::{Divergence, Ending, FunctionPair, Logs};
use crate::report::review::finding::Side;
use crate::report::review::json;
use crate::report::{RenderedStep, Wants};
use crate::text::paths::shorten_all;
use anyhow::Result;
use serde_json::{Value, json};

/// A function that differs, as an object of the JSON format.
pub(super) fn object(logs: &mut Logs, function: &FunctionPair, wants: Wants) -> Result<Value> {
    let first = function.first().expect("the function differs");
    let mut sides = sides_at(logs, first);
    if let Some((dialect, results)) = logs.results(function)? {
        for (side, ir) in results.iter().enumerate() {
            sides[side].size = Size::of(dialect, ir, ir.root());
        }
    }
    let [old, new] = [0, 1].map(|side| {
        sides[side].function.clone_from(&function.names[side]);
        sides[side].size.statements = function.statements[side];
        let bytes = function.bytes[side].map(|bytes| ("bytes", bytes));
        sides[side].size.measures.extend(bytes);
        json::side(&sides[side], &logs.names[side])
    });

    let divergence = |divergence: &Divergence| {
        let (suspects, sides) = (Suspects::of(logs, divergence), sides_at(logs, divergence));
        let row = logs.rows[suspects.0[0]];
        let [old, new] = [0, 1].map(|side| {
            let mut object = json::steps(&sides[side]);
            object["statements"] =
                json!([divergence.before.map(|it| it[side]), divergence.after[side]]);
            let remarks = row.pass_runs[side].map(|it| remarks(&mut *logs.logs[side], it));
            object["remarks"] = json!(remarks.unwrap_or_default());
            object
        });
        json!({ "growth": divergence.growth, "other_passes": suspects.others(logs), "old": old, "new": new })
    };
    let divergences = Vec::from_iter(function.notable().into_iter().map(divergence));

    Ok(json!({
        "file": shorten_all(&logs.names[1]),
        "function": function.names[1],
        "old": old,
        "new": new,
        "converges": !function.ends_differently(),
        "ending": match function.ending {
            Ending::Different => "different",
            Ending::Only(0) => "old-only",
            Ending::Only(_) => "new-only",
            Ending::Same => "same",
            Ending::Deleted | Ending::Transient => "deleted",
        },
        "divergences": divergences,
        "changes": json::changes(&final_edits(logs, function, wants)?.changes),
    }))
}

/// What each side does in the pass of a divergence.
fn sides_at(logs: &mut Logs, divergence: &Divergence) -> [Side; 2] {
    let row = Suspects::of(logs, divergence).0[0];
    let (rows, mut timelines) = logs.timelines();
    let alone = rows[row].one_sided(&mut timelines);
    [0, 1].map(|side| {
        let Some(pass_run) = rows[row].pass_runs[side] else {
            return Side::default();
        };
        let timeline = &mut *timelines[side];
        let only = Vec::from_iter(alone[side].iter().map(|&at| {
            (
                RenderedStep::step(timeline, at, None, Wants::default()),
                None,
            )
        }));
        let steps = timeline.steps_in(pass_run);
        let heading = timeline.pass_run(pass_run);
        Side {
            steps,
            first: only.first().map(|(entry, _)| entry.clone()),
            pass: Some((heading.pass.to_owned(), heading.run)),
            only,
            ..Side::default()
        }
    })
}
