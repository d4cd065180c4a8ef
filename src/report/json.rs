//! One object a line. The fields are a contract, so they have structs of their own.

use super::document::{Block, Writer};
use super::{RenderedStep, StepKind};
use crate::ir::{Frame, Origin};
use crate::text::words::write_json;
use serde::Serialize;
use std::io;

#[derive(Serialize)]
struct Step<'a> {
    step: Option<usize>,
    pass: &'a str,
    function: &'a str,
    rule: &'a str,
    subject: &'a str,
    reason: String,
    changes: Vec<Change<'a>>,
    declined: bool,
    inferred: bool,
    origin: Origin,
    source: Option<&'a Frame>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    bookkeeping: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocker: Option<&'a str>,
    #[serde(skip_serializing_if = "str::is_empty")]
    tag: &'a str,
}

#[derive(Serialize)]
struct Change<'a> {
    kind: &'static str,
    text: &'a str,
}

impl<'a> From<&'a RenderedStep> for Step<'a> {
    fn from(entry: &'a RenderedStep) -> Step<'a> {
        Step {
            step: entry.number,
            pass: &entry.pass,
            function: &entry.function,
            rule: &entry.rule,
            subject: &entry.subject,
            reason: entry.reason.to_string(),
            changes: entry
                .changes
                .iter()
                .map(|(kind, text)| Change {
                    kind: kind.name(),
                    text,
                })
                .collect(),
            declined: entry.kind == StepKind::Declined,
            inferred: entry.kind == StepKind::Step && entry.origin == Origin::Inferred,
            origin: entry.origin,
            source: entry.source.as_ref(),
            bookkeeping: entry.is_bookkeeping,
            blocker: entry.blocker.as_deref(),
            tag: &entry.tag,
        }
    }
}

/// A step's object, followed by the fields of another.
pub(super) fn extended(entry: &RenderedStep, more: impl Serialize) -> impl Serialize {
    #[derive(Serialize)]
    struct Extended<'a, More> {
        #[serde(flatten)]
        step: Step<'a>,
        #[serde(flatten)]
        more: More,
    }
    let step = entry.into();
    Extended { step, more }
}

pub(super) struct Json;

impl Writer for Json {
    fn write(&mut self, out: &mut Vec<u8>, block: Block) -> io::Result<()> {
        match block {
            Block::Step(entry, _) => write_json(out, &Step::from(entry)),
            _ => Ok(()),
        }
    }
}
