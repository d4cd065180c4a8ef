//! Where an instruction came from, by its `!dbg` or by the comment that `-print-inst-debug-locs` adds.

use crate::dialects::lines::cut::{find, name_end, parenthesis_end, unescape};
use crate::dialects::lines::definitions::Definitions;
use crate::dialects::lines::locations::commented_stack;
use crate::ir::Frame;
use crate::text::limits::INLINING_DEPTH;

pub(in crate::dialects) fn locate(location: &str, definitions: &Definitions) -> Vec<Frame> {
    if location.trim_ascii_start().starts_with(';') {
        return commented_stack(location);
    }
    let node = |text| definitions.text(text).unwrap_or(text);
    let number = |text, name| field(text, name).and_then(|value| value.parse().ok());
    let start = location.find("!DILocation").or(location.rfind('!'));
    let innermost = start.map(|start| node(&location[start..]));
    let frame = |location| {
        // A function's own node names its file, and a location leaves that to its scope.
        let file =
            field(location, "file").or_else(|| field(node(field(location, "scope")?), "file"))?;
        Some(Frame {
            file: unescape(field(node(file), "filename")?).into_owned(),
            line: number(location, "line").filter(|&line| line > 0)?,
            column: number(location, "column").unwrap_or(0),
        })
    };
    std::iter::successors(innermost, |location| field(location, "inlinedAt").map(node))
        .take(INLINING_DEPTH)
        .filter_map(frame)
        .collect()
}

/// The value of a field of a node such as `!DILocation(line: 6, scope: !4)`.
fn field<'t>(node: &'t str, name: &str) -> Option<&'t str> {
    let mut from = node.find('(')? + 1;
    loop {
        let (colon, _) = find(node, from, |byte| byte == b':')?;
        let value = node[colon + 1..].trim_ascii_start();
        let mut length = name_end(value, usize::from(value.starts_with('!')));
        if value[length..].starts_with('(') {
            length = parenthesis_end(value, length)?;
        }
        if node[from..colon].rsplit([' ', ',', '\n']).next() == Some(name) {
            return Some(&value[..length]);
        }
        from = node.len() - value.len() + length;
    }
}
