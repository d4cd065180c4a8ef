//! Code in a reason: a name, a line, or the expressions that a step rewrites, as `before => after`.

use super::sentence::{Code, Piece};
use super::{Step, flow};
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, NONE};
use crate::ir::{Event, NodeId, Operation, Printer, Token};

/// How many columns one line of code may take in a reason, and one side of a rule.
const LINE: usize = 100;
const SIDE: usize = 160;
/// How many lines a rule may have on one side, nested or not.
pub(super) const LINES: usize = 12;
/// How much of a long line is searched for what differs.
const SEARCHED: usize = 4000;
/// How many users of a value are looked at.
const USERS: usize = 64;
/// How many levels up a step looks for where it is.
const NEAR: usize = 64;

/// What a line is printed with.
#[derive(Default)]
struct Rendering<'a> {
    width: usize,
    /// Whether something was too long for that width.
    is_cut: bool,
    /// The lines that are shown inside their users.
    nested: &'a [Ix],
    /// A type that goes without saying.
    silent_type: Option<&'a str>,
    /// The types that were printed, and whether each could be left out there.
    types: Vec<(String, bool)>,
}

impl Step<'_> {
    /// The name of a binder or a block.
    pub(super) fn name(&self, side: Side, at: Ix) -> Code {
        let trees = self.sides.trees;
        Code(vec![match (side, trees[side][at].partner) {
            (OLD, _) => self.old_name(trees[OLD][at].id),
            (_, NONE) => Piece::Fresh(at),
            (_, old) => self.old_name(trees[OLD][old].id),
        }])
    }

    fn old_name(&self, node: NodeId) -> Piece {
        Piece::Old(node, self.sides.stores[OLD].text(node))
    }

    /// A block's name. A bare number would read as one.
    pub(super) fn block(&self, side: Side, at: Ix) -> Code {
        let is_number = self
            .sides
            .text(side, at)
            .starts_with(|c: char| c.is_ascii_digit());
        let mut code = Code::from(if is_number { "block " } else { "" });
        code.append(self.name(side, at));
        code
    }

    /// What the program calls a function, a block or a statement's value.
    pub(super) fn own_name(&self, side: Side, at: Ix) -> Option<Code> {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let function = |at: Ix| {
            let (ir, node) = (sides.stores[side], tree[at].id);
            Some(match sides.semantics.title(ir, node) {
                Some(title) => title.into(),
                None => crate::text::demangle(&sides.dialect.function_name(ir, node)).into(),
            })
        };
        match tree[at].class {
            Class::Function => function(at),
            Class::Block => Some(self.block(side, at)),
            Class::Statement if self.is_header(side, at) => function(at - 1),
            Class::Statement => {
                let binder = tree
                    .binder(at)
                    .filter(|&binder| !sides.text(side, binder).is_empty())?;
                Some(self.name(side, binder))
            }
            _ => None,
        }
    }

    pub(super) fn is_header(&self, side: Side, at: Ix) -> bool {
        let tree = &self.sides.trees[side];
        at > 0 && tree[at].class == Class::Statement && tree[at - 1].class == Class::Function
    }

    /// A line's name, or else its code.
    pub(super) fn label(&self, side: Side, at: Ix) -> Code {
        self.own_name(side, at)
            .unwrap_or_else(|| self.quote(side, at))
    }

    /// The name of what holds a line: a block, a binding, a function or an operation with regions.
    pub(super) fn place(&self, side: Side, line: Ix) -> Code {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let name = |at: Ix| match tree[at].class {
            // A region's only block has no name worth telling.
            Class::Block
                if tree[tree[at].parent].class == Class::Scope
                    && tree.size(tree[at].parent) == tree.size(at) + 1 =>
            {
                None
            }
            Class::Statement if !sides.text(side, at).is_empty() => {
                Some(sides.text(side, at).into())
            }
            _ => self.own_name(side, at),
        };
        tree.ancestors(line)
            .skip(1)
            .take(NEAR)
            .find_map(name)
            .unwrap_or_else(|| "the program".into())
    }

    /// A node's code as the screen has it: with the names from before the step if it is old.
    pub(super) fn quote(&self, side: Side, at: Ix) -> Code {
        let code = self.plain(side, at, true, LINE);
        if side == OLD {
            code.freeze(self.sides).into()
        } else {
            code
        }
    }

    /// As much of a node's code as is worth comparing, with the names from before the step.
    pub(super) fn whole_text(&self, side: Side, at: Ix) -> String {
        self.plain(side, at, true, SEARCHED).freeze(self.sides)
    }

    fn plain(&self, side: Side, at: Ix, has_binder: bool, width: usize) -> Code {
        self.render(
            side,
            at,
            has_binder,
            &mut Rendering {
                width,
                ..Rendering::default()
            },
        )
    }

    /// Prints a node on one line, without the blocks and statements below it if it is in a block.
    fn render(&self, side: Side, top: Ix, has_binder: bool, rendering: &mut Rendering) -> Code {
        let (sides, tree, ir) = (self.sides, &self.sides.trees[side], self.sides.stores[side]);
        let (mut code, mut printer) = (Code::default(), Printer::new(false));
        // Earlier steps may have edited old code below the top, so nodes are looked for and not counted off.
        let (mut next, reach) = (top, rendering.width);
        let mut position = |node| {
            let at = (next..tree[top].end)
                .take(reach)
                .find(|&at| tree[at].id == node)?;
            next = at + 1;
            Some(at)
        };
        // One of several results cannot go without saying.
        let is_only =
            |&binder: &Ix| tree.is_last(binder) || tree[tree[binder].end].class != Class::Binder;
        let binder = if has_binder {
            None
        } else {
            tree.binder(top)
                .filter(is_only)
                .map(|binder| tree[binder].id)
        };
        let mut skips_assignment = false;
        for event in Event::all(ir, tree[top].id) {
            let at = if let Event::Open(node) = event {
                position(node)
            } else {
                None
            };
            let is_nested = at.is_some_and(|at| at != top && tree[at].is_item && tree[at].in_block);
            rendering.is_cut |= code.width() > rendering.width;
            if is_nested || rendering.is_cut {
                code.push_str(match tree[top].class {
                    Class::Block => "",
                    _ if is_nested => "...}",
                    _ => "...",
                });
                break;
            }
            if Some(event.node()) == binder && event != Event::Gap(event.node()) {
                skips_assignment = true;
                continue;
            }
            event.print(sides.dialect, ir, &mut printer);
            let mut name = at.and_then(|at| self.operand(side, at, rendering));
            let tokens = printer.tokens();
            for (index, token) in tokens.iter().enumerate() {
                let Token::Text(kind, range) = token else {
                    let is_spaced =
                        matches!(code.0.last(), Some(Piece::Text(text)) if text.ends_with(' '));
                    code.push_str(if is_spaced || code.0.is_empty() {
                        ""
                    } else {
                        " "
                    });
                    continue;
                };
                let mut text = &printer.text()[range.clone()];
                if *kind == "comment" {
                    continue;
                } else if code.width() > rendering.width {
                    break;
                }
                if skips_assignment {
                    text = text.trim_start_matches([' ', '=']);
                    skips_assignment = text.is_empty();
                }
                if let Some((before, after)) = name
                    .as_ref()
                    .and_then(|(spelling, _)| text.split_once(*spelling))
                {
                    code.push_str(before);
                    code.append(name.take().map(|(_, name)| name).unwrap_or_default());
                    text = after;
                } else if *kind == "type" {
                    let (before, after) = printer.text().split_at(range.start);
                    let is_last = index + 1 == tokens.len()
                        && event == Event::Close(tree[top].id)
                        && before.ends_with(" : ");
                    let is_optional = is_last
                        || text.ends_with(' ')
                            && !before.ends_with(" x ")
                            && !before.ends_with(": ")
                            && !after[text.len()..].starts_with("to ");
                    rendering.types.push((text.trim().to_owned(), is_optional));
                    if rendering.silent_type == Some(text.trim()) {
                        if is_last && let Some(Piece::Text(last)) = code.0.last_mut() {
                            last.truncate(last.trim_end_matches([' ', ':']).len());
                        }
                        continue;
                    }
                }
                code.push_str(&text[..text.floor_char_boundary(rendering.width + 1)]);
            }
        }
        if code.width() > rendering.width && !std::mem::replace(&mut rendering.is_cut, true) {
            code.push_str("...");
        }
        if let Some(Piece::Text(last)) = code.0.last_mut() {
            last.truncate(last.trim_end_matches([';', ' ']).len());
        }
        code
    }

    /// How a binder, a block or a use is spelled now, and what stands for it: its name, or the code that defines it.
    fn operand(&self, side: Side, at: Ix, rendering: &mut Rendering) -> Option<(&str, Code)> {
        let (tree, ir) = (&self.sides.trees[side], self.sides.stores[side]);
        let spelling = ir.str(ir.name(tree[at].id));
        if !tree[at].is_named() || spelling.is_empty() {
            return None;
        }
        let target = if tree[at].target == NONE {
            at
        } else {
            tree[at].target
        };
        let current = ir.target(tree[at].id).unwrap_or(tree[at].id);
        let code = if current != tree[target].id {
            // An earlier step has redirected it.
            Code(vec![self.old_name(current)])
        } else if tree[target].line < tree[at].line && rendering.nested.contains(&tree[target].line)
        {
            let mut code = Code::from("(");
            code.append(self.render(side, tree[target].line, false, rendering));
            code.push_str(")");
            code
        } else {
            self.name(side, target)
        };
        Some((spelling, code))
    }

    /// Of some changed lines, those that are shown inside their users.
    fn nested(&self, side: Side, lines: &[Ix]) -> Vec<Ix> {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let is_nested = |&line: &Ix| {
            let (operation, Some(binder)) = (sides.operation(side, line), tree.binder(line)) else {
                return false;
            };
            let mut users = tree
                .uses(binder)
                .map(|at| tree[at].line)
                .filter(|&user| !sides.is_bookkeeping(side, user));
            // A user that comes first, as a phi may, would nest without end.
            let is_shown = |user: Ix| user > line && lines.contains(&user);
            tree[line].in_block
                && sides.is_ssa()
                && operation.is_removable()
                && operation != Operation::Phi
                && match operation {
                    Operation::Constant => users.take(USERS).any(is_shown),
                    // A new value may have more users in later steps.
                    _ if side == NEW && tree[line].is_unmatched() => {
                        let mut shown = users.take(USERS).filter(|user| lines.contains(user));
                        shown.next().is_some_and(is_shown) && shown.next().is_none()
                    }
                    _ => users.next().is_some_and(is_shown) && users.next().is_none(),
                }
        };
        lines.iter().copied().filter(is_nested).collect()
    }

    /// The lines that are not shown inside others.
    pub(super) fn roots(&self, side: Side, lines: &[Ix]) -> Vec<Ix> {
        let nested = if lines.len() > LINES {
            Vec::new()
        } else {
            self.nested(side, lines)
        };
        lines
            .iter()
            .copied()
            .filter(|line| !nested.contains(line))
            .collect()
    }

    /// Some lines of each side as the two sides of a rule, unless that would be too long to read.
    pub(super) fn rule(&self, lines: [&[Ix]; 2]) -> Option<[Code; 2]> {
        if lines.iter().any(|lines| lines.len() > LINES) {
            return None;
        }
        let roots = [OLD, NEW].map(|side| self.roots(side, lines[side]));
        let print = |silent_type: Option<&str>| {
            let (mut types, mut is_cut) = (Vec::new(), false);
            let sides = [OLD, NEW].map(|side| {
                let mut nested = self.nested(side, lines[side]);
                nested.extend(self.constants(side, lines[side]));
                let mut rendering = Rendering {
                    width: SIDE,
                    nested: &nested,
                    silent_type,
                    ..Rendering::default()
                };
                let mut code = Code::default();
                for (index, &root) in roots[side].iter().enumerate() {
                    let has_binder =
                        roots.iter().any(|roots| roots.len() > 1) || !self.is_one_value(&roots);
                    code.push_str(if index > 0 { "; " } else { "" });
                    code.append(self.render(side, root, has_binder, &mut rendering));
                }
                types.append(&mut rendering.types);
                is_cut |= rendering.is_cut || code.width() > SIDE;
                code
            });
            (!is_cut).then_some((sides, types))
        };
        let (mut code, types) = print(None)?;
        if let Some((first, _)) = types.first()
            && types
                .iter()
                .all(|(other, is_optional)| other == first && *is_optional)
        {
            code = print(Some(first))?.0;
        }
        Some(code)
    }

    /// The constants that some lines use. Their names may say nothing, so they are spelled out.
    fn constants(&self, side: Side, lines: &[Ix]) -> Vec<Ix> {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let operands = lines
            .iter()
            .flat_map(|&line| tree.operands(line).take(LINES));
        let is_constant = |&at: &Ix| {
            tree[at].in_block
                && sides.operation(side, at) == Operation::Constant
                && tree.operands(tree[at].line).next().is_none()
                && sides
                    .text(side, at)
                    .trim_start_matches('%')
                    .starts_with(|c: char| c.is_ascii_digit())
        };
        operands
            .filter(is_constant)
            .map(|at| tree[at].line)
            .collect()
    }

    /// Whether the roots of a rule are the same value, whose name can then go without saying.
    fn is_one_value(&self, roots: &[Vec<Ix>; 2]) -> bool {
        let [olds, news] = self.sides.trees;
        self.sides.is_ssa()
            && match (&roots[OLD][..], &roots[NEW][..]) {
                (&[old], &[new]) => {
                    olds[old].in_block
                        && (olds[old].partner == new || self.replacement(old) == news.binder(new))
                }
                (&[old], []) => olds[old].in_block,
                _ => false,
            }
    }

    /// The text that a user has where it had the value of a dead statement, if that is all that changed in it.
    pub(super) fn substitute(&self, dead: Ix, user: Ix) -> Option<Code> {
        let [olds, news] = self.sides.trees;
        let plain = |side, at| self.plain(side, at, false, SEARCHED);
        let hole = self.old_name(olds[olds.binder(dead)?].id);
        let (before, after) = (plain(OLD, news[user].partner).0, plain(NEW, user).0);
        let at = before.iter().position(|piece| *piece == hole)?;
        let text = |pieces: &[Piece], at: usize| match pieces.get(at) {
            Some(Piece::Text(text)) => Some(text.clone()),
            Some(_) => None,
            None => Some(String::new()),
        };
        let (start, end) = (text(&before, at.checked_sub(1)?)?, text(&before, at + 1)?);
        let merged = text(&after, at - 1)?;
        let is_rest_same = before[..at - 1] == *after.get(..at - 1)?
            && before.get(at + 2..).unwrap_or(&[]) == after.get(at..)?;
        let constant = merged.strip_prefix(&start)?.strip_suffix(&end)?;
        (is_rest_same && !constant.is_empty()).then(|| constant.into())
    }

    /// The names of some blocks.
    pub(super) fn blocks<'s>(
        &'s self,
        side: Side,
        blocks: &'s [Ix],
    ) -> impl ExactSizeIterator<Item = Code> + 's {
        blocks.iter().map(move |&block| self.block(side, block))
    }

    /// The blocks that a block may branch to.
    pub(super) fn successors(&self, side: Side, block: Ix) -> Vec<Ix> {
        flow::successors(self.sides, side, block)
    }
}
