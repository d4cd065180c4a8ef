//! Source positions. A call or a primitive prints its inlining stack, outermost frame first:
//! `<{main.ml:3,2-43;stdlib.ml:492,2-24}>`.

use super::Flambda;
use super::term::{Binding, Kind};
use crate::ir::{Frame, Locations, NodeId, Store};

impl Locations for Flambda {
    fn stack(&self, ir: &Store, node: NodeId) -> Vec<Frame> {
        let located = match Kind::of(ir, node) {
            Kind::Apply | Kind::Primitive => node,
            // A binding is the line on which its operation is printed.
            Kind::Binding => Binding::of(ir, node).value,
            _ => return Vec::new(),
        };
        let note = ir.str(ir.note(located));
        let frames = note
            .strip_prefix("<{")
            .and_then(|note| note.strip_suffix("}>"));
        inlining_stack(frames.unwrap_or_default())
    }
}

/// Reads frames that are joined by semicolons, and gives the innermost first.
pub(crate) fn inlining_stack(frames: &str) -> Vec<Frame> {
    frames.rsplit(';').filter_map(frame).collect()
}

/// Reads `FILE:LINE` or `FILE:LINE,START-END`, where the characters count from 0.
fn frame(text: &str) -> Option<Frame> {
    let (file, position) = text.rsplit_once(':')?;
    let (line, characters) = position.split_once(',').unwrap_or((position, ""));
    let start = characters.split('-').next()?.parse::<u32>();
    Some(Frame {
        file: file.to_owned(),
        line: line.parse().ok().filter(|&line| line > 0)?,
        column: start.map_or(0, |start| start.saturating_add(1)),
    })
}
