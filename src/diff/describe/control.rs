//! Steps that change the control-flow graph.

use super::sentence::{Description, agree};
use super::{Step, arrow};
use crate::diff::rules::{
    DELETE_LOOP, FOLD_BRANCH, INVERT_BRANCH, MERGE_BLOCKS, REDIRECT, REPLACED, ROTATE, SELECT,
    SPLIT_BLOCK, SPLIT_EDGE, UNREACHABLE, UNROLL, UNSWITCH, VECTORIZE,
};
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, some};
use crate::ir::{Operation, Rule};
use rustc_hash::{FxHashMap, FxHashSet};

/// A block that survives, and branches elsewhere than it did.
struct Exit {
    block: [Ix; 2],
    successors: [Vec<Ix>; 2],
}

fn is_jump_or_phi(operation: Operation) -> bool {
    matches!(operation, Operation::Branch | Operation::Phi)
}

impl Step<'_> {
    /// The old blocks in which something goes, changes or moves.
    fn touched_blocks(&self) -> Vec<Ix> {
        let [olds, news] = self.sides.trees;
        let moved = self.moved.iter().map(|&at| news[at].partner);
        let lines = self
            .lines(OLD)
            .into_iter()
            .chain(moved)
            .map(|line| olds[line].parent);
        let mut blocks: Vec<Ix> = lines
            .filter_map(some)
            .filter(|&at| olds[at].class == Class::Block)
            .collect();
        blocks.extend(&self.blocks[OLD]);
        blocks.sort_unstable();
        blocks.dedup();
        blocks
    }

    fn exits(&self) -> Vec<Exit> {
        let olds = &self.sides.trees[OLD];
        let exit = |old: Ix| {
            let block = [old, some(olds[old].partner)?];
            let successors = [OLD, NEW].map(|side| self.successors(side, block[side]));
            let is_same = successors[OLD]
                .iter()
                .map(|&at| olds[at].partner)
                .eq(successors[NEW].iter().copied());
            (!is_same).then_some(Exit { block, successors })
        };
        self.touched_blocks().into_iter().filter_map(exit).collect()
    }

    /// The changed lines that choose between blocks.
    fn conditionals(&self, side: Side) -> Vec<Ix> {
        let (sides, tree) = (self.sides, &self.sides.trees[side]);
        let mut lines = self.lines(side);
        lines.retain(|&line| {
            sides.operation(side, line) == Operation::Branch && tree.labels(line).nth(1).is_some()
        });
        lines
    }

    /// Whether the code that a step brings is more than jumps and phis.
    fn has_new_code(&self) -> bool {
        !self.all_free(NEW, is_jump_or_phi)
            || !self.conditionals(NEW).is_empty()
                && self.conditionals(NEW).len() > self.conditionals(OLD).len()
    }

    pub(super) fn loop_rewrite(&self) -> Option<Description> {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let is_named = ["rotat", "unroll", "unswitch", "vectori"]
            .iter()
            .any(|word| self.is_pass(word));
        let may_delete =
            !self.blocks[OLD].is_empty() && self.blocks[NEW].is_empty() && self.moved.is_empty();
        let is_branch = |&line: &Ix| sides.operation(OLD, line) == Operation::Branch;
        let is_rewired = !self.blocks[NEW].is_empty() || self.lines(OLD).iter().any(is_branch);
        if !(is_named && is_rewired || may_delete) {
            return None;
        }
        let touched = self.touched_blocks();
        let flow = self.flows.around(sides, OLD, *touched.first()?);
        let exits = self.exits();
        // A loop around the one that is rewritten may have its phis edited, so the innermost counts.
        let headers = touched
            .iter()
            .copied()
            .filter(|&block| flow.is_header(block));
        let is_rewired = |&header: &Ix| {
            olds[header].is_unmatched()
                || exits
                    .iter()
                    .any(|exit| exit.block[OLD] == header || exit.successors[OLD].contains(&header))
        };
        let headers: Vec<Ix> = headers
            .filter(|header| is_rewired(header) || self.is_pass("unroll") && self.has_new_code())
            .collect();
        let header = headers
            .iter()
            .copied()
            .min_by_key(|&header| std::cmp::Reverse(flow.loops(header).count()))?;
        let is_new_header = |&block: &Ix| self.flows.around(sides, NEW, block).is_header(block);
        let survives = some(olds[header].partner).is_some_and(|block| is_new_header(&block));
        let has_new_loop = self.blocks[NEW].iter().any(is_new_header);
        // Its header may be merged into another block, so it is the depth of its blocks that tells.
        let keeps_loop = || {
            let depth = flow.loops(header).count();
            let own = flow
                .body(header)
                .filter(|&block| flow.loops(block).next() == Some(header));
            let mut survivors = own.filter_map(|block| some(olds[block].partner));
            has_new_loop
                || survivors
                    .any(|block| self.flows.around(sides, NEW, block).loops(block).count() >= depth)
        };
        let grows_inside = || {
            let new = olds[header].partner;
            let flow = self.flows.around(sides, NEW, new);
            self.free[NEW].iter().any(|&at| {
                !is_jump_or_phi(sides.operation(NEW, at))
                    && flow.loops(news[at].parent).any(|other| other == new)
            })
        };
        let (rule, words): (&Rule, _) =
            if self.is_pass("vectori") && has_new_loop && self.vector_lines(NEW) > 0 {
                (&VECTORIZE, "vectorised")
            } else if self.is_pass("rotat")
                && (!self.conditionals(NEW).is_empty() || !self.moved.is_empty())
                && self.has_new_code() | !survives
            {
                (&ROTATE, "rotated")
            } else if self.is_pass("unswitch")
                && !self.conditionals(OLD).is_empty()
                && !self.conditionals(NEW).is_empty()
                && !self.blocks[NEW].is_empty()
            {
                (&UNSWITCH, "unswitched")
            } else if self.is_pass("unroll") && !keeps_loop() {
                (&UNROLL, "fully unrolled")
            } else if self.is_pass("unroll") && self.has_new_code() {
                (
                    &UNROLL,
                    if has_new_loop || !survives || grows_inside() {
                        "unrolled"
                    } else {
                        "peeled"
                    },
                )
            } else if may_delete
                && !keeps_loop()
                && !self.has_new_code()
                && flow.is_reachable(header)
                && self
                    .conditionals(OLD)
                    .iter()
                    .all(|&line| olds[olds[line].parent].is_unmatched())
            {
                (&DELETE_LOOP, "deleted")
            } else {
                return None;
            };
        Some(self.about(rule, OLD, header).say(
            &format!("The loop at {{}} is {words}."),
            [self.block(OLD, header)],
        ))
    }

    pub(super) fn control_flow(&self) -> Option<Description> {
        let olds = &self.sides.trees[OLD];
        let has_blocks = self.blocks.iter().any(|blocks| !blocks.is_empty());
        let is_branch = |&line: &Ix| olds[line].in_block && olds.labels(line).next().is_some();
        if !has_blocks && !self.lines(OLD).iter().any(is_branch) {
            return None;
        }
        let exits = self.exits();
        self.unreachable_blocks()
            .or_else(|| self.lowered_regions())
            .or_else(|| self.lost_conditional())
            .or_else(|| self.merged_blocks())
            .or_else(|| self.split(&exits))
            .or_else(|| self.redirection(&exits))
    }

    fn unreachable_blocks(&self) -> Option<Description> {
        let blocks = &self.blocks[OLD];
        let flow = self.flows.around(self.sides, OLD, *blocks.first()?);
        if blocks.iter().any(|&block| flow.is_reachable(block))
            || !self.free[NEW].is_empty()
            || !self.moved.is_empty()
        {
            return None;
        }
        let words = format!(
            " {0} unreachable, and {0} removed.",
            agree(blocks.len(), "is", "are")
        );
        Some(
            self.about(&UNREACHABLE, OLD, blocks[0])
                .list(self.blocks(OLD, blocks))
                .say(&words, []),
        )
    }

    /// An operation with regions becomes blocks.
    fn lowered_regions(&self) -> Option<Description> {
        let olds = &self.sides.trees[OLD];
        let has_regions = |&&at: &&Ix| {
            olds[at].in_block
                && olds
                    .children(at)
                    .any(|part| olds[part].class == Class::Scope)
        };
        let holders: Vec<Ix> = self.free[OLD].iter().filter(has_regions).copied().collect();
        let &first = holders.first()?;
        if self.conditionals(NEW).is_empty() {
            return None;
        }
        let names = holders.iter().map(|&at| self.sides.text(OLD, at).into());
        let words = format!(
            " {} replaced by blocks and branches.",
            agree(holders.len(), "is", "are")
        );
        Some(
            self.about(&REPLACED, OLD, first)
                .list(names)
                .say(&words, []),
        )
    }

    /// There are fewer conditional branches than before.
    fn lost_conditional(&self) -> Option<Description> {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let (before, after) = (self.conditionals(OLD), self.conditionals(NEW));
        if after.len() >= before.len() || !self.blocks[NEW].is_empty() {
            return None;
        }
        let is_lost = |&&line: &&Ix| after.binary_search(&olds[line].partner).is_err();
        let mut lost = before.iter().filter(is_lost);
        let &branch = lost
            .clone()
            .find(|&&line| !olds[olds[line].parent].is_unmatched())
            .or(lost.next())?;
        let (block, name) = (olds[branch].parent, self.block(OLD, olds[branch].parent));
        let targets = some(olds[block].partner).map(|block| self.successors(NEW, block));
        let is_old_target = |target: Ix| olds.labels(branch).any(|old| olds[old].partner == target);
        let selects = self.free[NEW]
            .iter()
            .filter(|&&at| sides.operation(NEW, at) == Operation::Select);
        let by_condition: FxHashMap<Ix, Ix> = selects
            .filter_map(|&at| Some((news.operands(at).next()?, at)))
            .collect();
        let becomes_select = |&line: &Ix| {
            let condition = olds[olds.operands(line).next()?].partner;
            let still_tests = some(olds[line].partner)
                .is_some_and(|new| news.operands(new).next() == Some(condition));
            let select = *by_condition.get(&condition)?;
            (!still_tests).then_some((line, select))
        };
        // The branch that stays may have handed its condition to the select, and taken over that of the lost one.
        let mut candidates = before.iter().filter(is_lost).chain(&before);
        let description = if sides.callee(OLD, branch).is_some() {
            return None;
        } else if let Some((branch, select)) = candidates.find_map(becomes_select) {
            let block = olds[branch].parent;
            let code = [self.block(OLD, block), self.quote(NEW, select)];
            let description = self
                .about(&SELECT, OLD, block)
                .say("The branch in {} becomes a select: {}.", code);
            let others = if before.len() > 1 {
                " Other branches change with it."
            } else {
                ""
            };
            return Some(description.say(others, []));
        } else if let Some(&[target]) = targets.as_deref()
            && is_old_target(target)
            && !self
                .moved
                .iter()
                .any(|&at| news[at].parent == olds[block].partner)
        {
            let description = self.about(&FOLD_BRANCH, OLD, block);
            description.say(
                "The branch in {} now always goes to {}.",
                [name, self.block(NEW, target)],
            )
        } else {
            let description = self.about(&FOLD_BRANCH, OLD, block);
            description.say("The conditional branch in {} is removed.", [name])
        };
        Some(description.say(&self.tally(), []))
    }

    fn merged_blocks(&self) -> Option<Description> {
        let [olds, news] = self.sides.trees;
        let blocks = &self.blocks[OLD];
        let &first = blocks.first()?;
        if !self.blocks[NEW].is_empty()
            || self.has_new_code()
            || !self.all_free(OLD, is_jump_or_phi)
        {
            return None;
        }
        let description = self
            .about(&MERGE_BLOCKS, OLD, first)
            .list(self.blocks(OLD, blocks));
        let is = agree(blocks.len(), "is", "are");
        let is_merged = |&&at: &&Ix| {
            news[at].is_item
                && !news[at].is_unmatched()
                && olds[olds[news[at].partner].parent].is_unmatched()
        };
        let mut homes: Vec<Ix> = self
            .batch
            .placed
            .iter()
            .filter(is_merged)
            .map(|&at| news[at].parent)
            .collect();
        homes.dedup();
        let mut targets: Vec<Ix> = blocks
            .iter()
            .flat_map(|&block| self.successors(OLD, block))
            .filter(|&at| !olds[at].is_unmatched())
            .collect();
        targets.dedup();
        let only_jumps = |&block: &Ix| self.successors(OLD, block).len() == 1;
        Some(if !homes.is_empty() {
            description
                .say(&format!(" {is} merged into "), [])
                .list(self.blocks(NEW, &homes))
                .say(".", [])
        } else if let (&[target], true) = (&targets[..], blocks.iter().all(only_jumps)) {
            let words = format!(
                " only {} on to {{}}, and {is} removed.",
                agree(blocks.len(), "jumps", "jump")
            );
            description.say(&words, [self.block(OLD, target)])
        } else {
            description.say(
                &format!(
                    " {} nothing but control flow, and {is} removed.",
                    agree(blocks.len(), "holds", "hold")
                ),
                [],
            )
        })
    }

    /// New blocks that only take over edges, or code from other blocks.
    fn split(&self, exits: &[Exit]) -> Option<Description> {
        let [olds, news] = self.sides.trees;
        let blocks = &self.blocks[NEW];
        let &first = blocks.first()?;
        let is_bare = !self.has_new_code() && self.all_free(OLD, is_jump_or_phi);
        let targets = self.successors(NEW, first);
        let is_on_edge = |exit: &Exit| {
            let now = |&at: &Ix| {
                if at == first {
                    targets.first().copied()
                } else {
                    Some(at)
                }
            };
            exit.successors[OLD]
                .iter()
                .map(|&at| Some(olds[at].partner))
                .eq(exit.successors[NEW].iter().map(now))
        };
        let is_one_edge = blocks.len() == 1 && !exits.is_empty() && exits.iter().all(is_on_edge);
        if !self.blocks[OLD].is_empty() || !is_bare && !is_one_edge {
            return None;
        }
        let is_end =
            |&&at: &&Ix| news[news[at].parent].is_unmatched() && olds.is_last(news[at].partner);
        if let Some(&moved) = self.moved.iter().find(is_end) {
            let source = olds[news[moved].partner].parent;
            let description = self.about(&SPLIT_BLOCK, OLD, source);
            let code = [self.block(OLD, source), self.block(NEW, news[moved].parent)];
            return (blocks.len() == 1)
                .then(|| description.say("{} is split, and its end becomes {}.", code));
        }
        let description = self.about(&SPLIT_EDGE, NEW, first);
        let sources: Vec<Ix> = exits
            .iter()
            .filter(|exit| exit.successors[NEW].contains(&first))
            .map(|exit| exit.block[NEW])
            .collect();
        let &[target] = &targets[..] else {
            return None;
        };
        let description = if blocks.len() > 1 || sources.is_empty() {
            let words = format!(
                "{} split by the new ",
                agree(blocks.len(), "An edge is", "Edges are")
            );
            description
                .say(&words, [])
                .list(self.blocks(NEW, blocks))
                .say(".", [])
        } else {
            let words = format!(
                " to {{}} {} split by the new {{}}.",
                agree(sources.len(), "is", "are")
            );
            description
                .say(
                    agree(sources.len(), "The edge from ", "The edges from "),
                    [],
                )
                .list(self.blocks(NEW, &sources))
                .say(&words, [self.block(NEW, target), self.block(NEW, first)])
        };
        let description = if is_bare {
            description
        } else {
            description.say(
                &self.tally_besides(|side, at| (side, at) == (NEW, first)),
                [],
            )
        };
        Some(self.also(description, &self.moved, "moved"))
    }

    /// Whether a phi stays, and has the same words in some order.
    fn is_reordered_phi(&self, side: Side, line: Ix) -> bool {
        let partner = some(self.sides.trees[side][line].partner);
        let words = |side, at| {
            let text = self.whole_text(side, at).replace(',', "");
            let mut words: Vec<String> = text.split(' ').map(str::to_owned).collect();
            words.sort_unstable();
            words
        };
        self.sides.operation(side, line) == Operation::Phi
            && partner.is_some_and(|partner| words(side, line) == words(1 - side, partner))
    }

    fn redirection(&self, exits: &[Exit]) -> Option<Description> {
        let [olds, news] = self.sides.trees;
        let Exit { block, successors } = exits.first()?;
        let name = self.block(NEW, block[NEW]);
        let [lost, gained] = [OLD, NEW].map(|side| {
            let others: FxHashSet<Ix> = successors[1 - side].iter().copied().collect();
            let only_here = successors[side]
                .iter()
                .filter(|&&at| !others.contains(&[olds, news][side][at].partner));
            only_here.copied().collect::<Vec<Ix>>()
        });
        let description = if lost.is_empty() && gained.is_empty() {
            let is_choice = successors[NEW].len() == 2
                && exits.len() == 1
                && self.blocks.iter().all(Vec::is_empty)
                && self.sides.is_ssa();
            // Phis that only list their edges in another order are no part of it.
            let lines = [OLD, NEW].map(|side| {
                let mut lines = self.lines(side);
                lines.retain(|&at| !self.is_reordered_phi(side, at));
                lines
            });
            if !is_choice {
                return None;
            }
            let code = self.rule([&lines[OLD], &lines[NEW]])?;
            let description = self.about(&INVERT_BRANCH, NEW, block[NEW]);
            return Some(description.say("The branch in {} is inverted: {}", [name, arrow(code)]));
        } else if gained.is_empty() {
            self.about(&REDIRECT, NEW, block[NEW])
                .say("{} no longer branches to ", [name])
                .list(self.blocks(OLD, &lost))
        } else {
            let description = self
                .about(&REDIRECT, NEW, block[NEW])
                .say("{} now branches to ", [name])
                .list(self.blocks(NEW, &gained));
            description
                .say(if lost.is_empty() { "" } else { " instead of " }, [])
                .list(self.blocks(OLD, &lost))
        };
        let others = match exits.len() - 1 {
            0 => ".".to_owned(),
            1 => ", and 1 more branch changes.".to_owned(),
            others => format!(", and {others} more branches change."),
        };
        Some(description.say(&others, []).say(&self.tally(), []))
    }
}
