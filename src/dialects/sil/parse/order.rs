//! The order of use lists and predecessor lists, on which the compiler's choices depend.
//!
//! Reading a text gives them newest first. A running compiler has them in the order in which it made its changes, and
//! shows that in `// users:` and `// Preds:` comments. A comment that no longer fits the code is ignored.

use super::super::node::{Kind, View};
use crate::ir::{Build, Builder, NodeId, Provenance, Store};
use rustc_hash::FxHashMap;

pub(super) fn follow_comments(out: &mut Builder, source: &str) {
    if !source.contains("// users: ") && !source.contains("// Preds: ") {
        return;
    }
    let (ir, mut lists) = (&**out, Vec::new());
    for block in ir
        .children(ir.root())
        .flat_map(|function| ir.children(function))
    {
        let name = |node| ir.str(ir.text(node));
        lists.extend(sorted(
            ir,
            block,
            comment(line(ir, source, block), "// Preds: "),
            |edge| Some(name(ir.block_of(edge))),
        ));

        // An instruction is known by its first result, or else by the number in its comment.
        let id = |operand| {
            let user = ir.instruction_of(operand)?;
            ir.result(user)
                .map(name)
                .or_else(|| comment(line(ir, source, user), "id: "))
        };
        // Each argument has a line of its own above the label: `// %0 "x"   // users: %2, %1`.
        let above = source[..offset(ir, block)]
            .lines()
            .rev()
            .take_while(|line| line.starts_with("// %"));
        let above: FxHashMap<&str, &str> = above
            .filter_map(|line| Some((line.split(' ').nth(1)?, line)))
            .collect();
        for value in ir.values(block) {
            if ir.uses(value).nth(1).is_some() {
                let line = if ir.is(value, Kind::Parameter) {
                    above.get(name(value)).copied()
                } else {
                    Some(line(ir, source, value))
                };
                lists.extend(sorted(
                    ir,
                    value,
                    line.and_then(|line| comment(line, "users: ")),
                    id,
                ));
            }
        }
    }
    for (target, uses) in lists {
        uses.into_iter()
            .rev()
            .for_each(|node| out.link(node, target));
    }
}

fn offset(ir: &Store, node: NodeId) -> usize {
    if let Provenance::Input(offset) = ir.origin(node) {
        offset as usize
    } else {
        0
    }
}

/// The rest of the line on which a node starts.
fn line<'a>(ir: &Store, source: &'a str, node: NodeId) -> &'a str {
    source[offset(ir, node)..]
        .lines()
        .next()
        .unwrap_or_default()
}

fn comment<'a>(line: &'a str, heading: &str) -> Option<&'a str> {
    line.rsplit_once(heading).map(|(_, rest)| rest.trim())
}

/// A node's uses in the order of a list of names, if that names them all.
fn sorted<'a>(
    ir: &Store,
    target: NodeId,
    list: Option<&str>,
    name: impl Fn(NodeId) -> Option<&'a str>,
) -> Option<(NodeId, Vec<NodeId>)> {
    let ranks: FxHashMap<&str, usize> = list?.split([' ', ',']).zip(0..).collect();
    let mut uses: Vec<(usize, NodeId)> = ir
        .uses(target)
        .map(|node| Some((*ranks.get(name(node)?)?, node)))
        .collect::<Option<_>>()?;
    uses.sort_by_key(|&(rank, _)| rank);
    Some((target, uses.into_iter().map(|(_, node)| node).collect()))
}
