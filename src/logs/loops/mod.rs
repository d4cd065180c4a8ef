//! An LLVM loop pass dumps only its loop, so that is all that its pass run shows.
//!
//! The rest of the function is put out of sight, and comes back with the same ids at the next whole
//! dump. So an instruction keeps its history, and no state mixes a new loop with old code that the
//! pass may have changed as well.

mod cover;
pub(super) mod dump;
mod names;

use crate::diff;
use crate::ir::{
    Arg, Build, Dialect, InsertPoint, NodeId, NodeMap, NodeSet, Rewriter, Rule, RuleKind, Shape,
    Stop, Store, Sym,
};
use anyhow::Result;
use cover::Cover;
use dump::{CLOSING, LoopDump};
use names::{blocks_of, definitions, number, numbers, outer_numbers, spelling};
use rustc_hash::FxHashMap;

pub(super) static DUMP_SCOPE: Rule = Rule {
    name: "dump-scope",
    kind: RuleKind::Bookkeeping,
    summary: "The log goes from dumps of a whole function to dumps of one loop, or back. No code changes.",
    before: "",
    after: "",
};

pub(super) static AROUND_LOOP: Rule = Rule {
    name: "around-loop",
    kind: RuleKind::Inferred,
    summary: "A dump is the first to show what earlier loop passes changed outside their loops. That and any other \
              change in the dump are one step, since the log has no state between them.",
    before: "",
    after: "",
};

/// The part of a function that is out of sight, and how to put it back.
#[derive(Clone)]
pub(super) struct Excerpt {
    function: NodeId,
    /// The function's children when the loop came into sight, and those of them that are hidden.
    children: Vec<NodeId>,
    hidden: NodeSet,
    closing: Sym,
    /// The hidden uses of what the loop defines.
    uses_of_loop: Vec<(NodeId, NodeId)>,
    /// What the loop's names for hidden blocks and values stand for.
    outer_names: FxHashMap<String, NodeId>,
    guard: Option<NodeId>,
    other_exits: Vec<NodeId>,
    /// The blocks that passes seem to have changed unseen. They are not shown again as they are.
    /// The function itself stands for a change at an unknown place.
    stale: NodeSet,
    /// Whether the function has ever been dumped whole.
    has_been_whole: bool,
}

impl Excerpt {
    /// Records the steps to a loop's dump, from the whole function or from the last excerpt.
    pub fn show(
        last: &mut Option<Excerpt>,
        rw: &mut Rewriter,
        dialect: &dyn Dialect,
        text: &str,
    ) -> Result<()> {
        let (start, steps) = (rw.checkpoint(), rw.step_count());
        let Some(&function) = dialect.functions(rw).first() else {
            let dump = LoopDump::read(dialect, text, "0")?;
            import(rw, rw.root(), &dump.ir, [dump.function].into_iter());
            let function = dialect.functions(rw)[0];
            let mut excerpt = Excerpt::new(rw, function);
            excerpt.has_been_whole = false;
            *last = Some(excerpt);
            return Ok(announce(rw, function, dump.ir.str(dump.header))?);
        };
        let shown: Vec<NodeId> = rw.children(function).collect();
        let stale = last.as_ref().map(|last| last.restore(rw, dialect));
        let mut excerpt = Excerpt::new(rw, function);
        if let Some(last) = last {
            (excerpt.stale, excerpt.has_been_whole) =
                (stale.unwrap_or_default(), last.has_been_whole);
        }
        let mut numbers = numbers(dialect, rw, function);
        if !excerpt.has_been_whole {
            // With blocks missing, there is no counting from the top.
            numbers
                .iter_mut()
                .for_each(|(&node, own)| *own = number(rw, node).unwrap_or(0));
        }
        let entry = blocks_of(dialect, rw, function)
            .first()
            .map_or(Sym::EMPTY, |&entry| rw.text(entry));
        let dump = LoopDump::read(
            dialect,
            text,
            if entry == Sym::EMPTY {
                "0"
            } else {
                rw.str(entry)
            },
        )?;
        let dump = dump.arranged_like(dialect, rw, function);

        let Some(cover) = Cover::find(dialect, rw, function, &numbers, &dump) else {
            // The log has not shown this loop before, so there is nothing to compare it with.
            excerpt.hide_all_but(rw, dialect, &[]);
            excerpt.stale.insert(function);
            import(rw, function, &dump.ir, dump.ir.children(dump.function));
            *last = Some(excerpt);
            return Ok(announce(rw, function, dump.ir.str(dump.header))?);
        };
        let renamed = outer_numbers(dialect, rw, &cover, &numbers, &dump);
        let outer_uses = excerpt.hide_all_but(rw, dialect, &cover.blocks);
        let is_stale = cover
            .blocks
            .iter()
            .filter(|block| excerpt.stale.remove(block))
            .count()
            > 0;
        if cover.blocks != shown && !is_stale {
            let header = rw.str(rw.text(cover.header)).to_owned();
            announce(rw, function, &header)?;
        }
        for (user, definition) in outer_uses {
            if let Some(name) = renamed.get(&definition) {
                let name = rw.intern(name);
                rw.set_text(user, name);
            }
        }
        excerpt.outer_names.extend(
            renamed
                .into_iter()
                .map(|(definition, name)| (name, definition)),
        );
        (excerpt.guard, excerpt.other_exits) = (cover.guard, cover.other_exits);

        // A pass that adds or takes blocks, as rotation does, works on code out of sight too. The
        // states on its way would be wrong without that.
        let is_reshaped = excerpt.guard.is_some() || cover.blocks.len() != dump.blocks.len();
        let announced = rw.step_count();
        if is_stale {
            catch_up(rw, dialect, function, &dump.ir, dump.function)?;
        } else if is_reshaped {
            diff::infer_one(rw, dialect, function, &dump.ir, dump.function, None)?;
        } else {
            diff::infer(rw, dialect, function, &dump.ir, dump.function)?;
        }
        if rw.step_count() == announced {
            rw.rollback(start);
        }
        if rw.step_count() > steps {
            *last = Some(excerpt);
        }
        Ok(())
    }

    /// Shows the whole function again. If code outside the loop is out of date, that is one step to
    /// the `new` dump. Otherwise the steps to it are left to the caller.
    pub fn widen(self, rw: &mut Rewriter, dialect: &dyn Dialect, new: &Store) -> Result<(), Stop> {
        let (function, steps) = (self.function, rw.step_count());
        let is_stale = !self.restore(rw, dialect).is_empty();
        for (node, number) in numbers(dialect, rw, function) {
            let sigil = if dialect.shape(rw, node) == Shape::Block {
                ""
            } else {
                "%"
            };
            let name = rw.intern(&format!("{sigil}{number}"));
            if name != rw.text(node) {
                rw.set_text(node, name);
            }
        }
        if !self.has_been_whole {
            rw.discard(function);
            import(rw, rw.root(), new, new.children(new.root()));
        } else if is_stale {
            catch_up(rw, dialect, rw.root(), new, new.root())?;
        }
        if rw.step_count() > steps {
            return Ok(());
        }
        let subject = rw.first(rw.root()).unwrap_or(rw.root());
        rw.step(
            &DUMP_SCOPE,
            subject,
            "The log shows the whole function again.",
            &[],
        )
    }

    fn new(ir: &Store, function: NodeId) -> Excerpt {
        Excerpt {
            function,
            children: ir.children(function).collect(),
            hidden: NodeSet::default(),
            closing: ir.note(function),
            uses_of_loop: Vec::new(),
            outer_names: FxHashMap::default(),
            guard: None,
            other_exits: Vec::new(),
            stale: NodeSet::default(),
            has_been_whole: true,
        }
    }

    /// Hides the rest of the function, and gives the shown uses of hidden definitions.
    fn hide_all_but(
        &mut self,
        rw: &mut Rewriter,
        dialect: &dyn Dialect,
        shown: &[NodeId],
    ) -> Vec<(NodeId, NodeId)> {
        let inside: Vec<NodeId> = shown.iter().flat_map(|&block| rw.subtree(block)).collect();
        let is_inside: NodeSet = inside.iter().copied().collect();
        let mut outer_uses = Vec::new();
        for node in inside {
            let target = rw.target(node).filter(|target| !is_inside.contains(target));
            outer_uses.extend(target.map(|target| (node, target)));
            let users = rw.uses(node).filter(|user| !is_inside.contains(user));
            self.uses_of_loop.extend(users.map(|user| (user, node)));
        }
        let hidden: Vec<NodeId> = self
            .children
            .iter()
            .copied()
            .filter(|node| !is_inside.contains(node))
            .collect();
        let outer = definitions(dialect, rw, &hidden).map(|node| (spelling(rw, node), node));
        self.outer_names = outer.collect();
        for &(user, definition) in outer_uses.iter().chain(&self.uses_of_loop) {
            let name = rw.intern(&spelling(rw, definition));
            rw.unlink(user);
            rw.set_text(user, name);
        }
        hidden.iter().for_each(|&node| rw.hide(node));
        self.hidden = hidden.into_iter().collect();
        let closing = rw.intern(CLOSING);
        rw.set_note(self.function, closing);
        outer_uses
    }

    /// Puts the hidden code back around the loop as it is now, and gives the blocks that are stale.
    fn restore(&self, rw: &mut Rewriter, dialect: &dyn Dialect) -> NodeSet {
        let (function, mut stale) = (self.function, self.stale.clone());
        let shown: Vec<NodeId> = rw.children(function).collect();
        let is_reshaped = !shown.iter().eq(self
            .children
            .iter()
            .filter(|node| !self.hidden.contains(node)));
        let mut at = InsertPoint::First(function);
        for &node in &self.children {
            if self.hidden.contains(&node) {
                rw.unhide(node, at);
            }
            if rw.is_live(node) {
                at = InsertPoint::After(node);
            }
        }
        rw.set_note(function, self.closing);

        let block_of = |ir: &Store, node| {
            ir.ancestors(node)
                .find(|&above| ir.parent(above) == Some(function))
        };
        // A new preheader is the one block that the loop's dump does not lead to.
        let has_predecessor: NodeSet = shown
            .iter()
            .flat_map(|&block| dialect.successors(rw, block))
            .collect();
        let preheader = shown
            .iter()
            .copied()
            .find(|block| !has_predecessor.contains(block));
        for &(user, definition) in &self.uses_of_loop {
            let block = block_of(rw, user);
            let enters_loop = block == self.guard && dialect.shape(rw, definition) == Shape::Block;
            match preheader {
                Some(preheader) if enters_loop => rw.link(user, preheader),
                _ if rw.is_live(definition) => rw.link(user, definition),
                _ => stale.extend(block),
            }
        }
        let is_free =
            |&node: &NodeId| dialect.shape(rw, node) == Shape::Use && rw.target(node).is_none();
        let free: Vec<NodeId> = shown
            .iter()
            .flat_map(|&block| rw.subtree(block))
            .filter(is_free)
            .collect();
        let mut other_exits = self.other_exits.iter();
        for user in free {
            // A new edge block leads to an old exit, whose number the dump is the first to show.
            let is_jump = rw
                .parent(user)
                .is_some_and(|line| rw.next(line).is_none() && rw.children(line).count() == 1);
            let is_numbered = number(rw, user).is_some();
            let named = self.outer_names.get(rw.str(rw.text(user)));
            let is_edge = is_jump
                && is_numbered
                && named.is_none_or(|&node| dialect.shape(rw, node) != Shape::Block);
            match is_edge.then(|| other_exits.next()).flatten().or(named) {
                Some(&definition) => rw.link(user, definition),
                // Any other name may be a type's.
                None if is_numbered => _ = stale.insert(function),
                None => {}
            }
        }
        stale.extend(self.guard.iter().chain(&self.other_exits));
        if is_reshaped {
            let entering = self
                .uses_of_loop
                .iter()
                .filter_map(|&(user, _)| block_of(rw, user));
            let left = shown
                .iter()
                .flat_map(|&block| dialect.successors(rw, block));
            stale.extend(
                entering
                    .chain(left)
                    .filter(|block| self.hidden.contains(block)),
            );
            stale.insert(function);
        }
        stale
    }
}

/// Quietly copies subtrees of another store to the end of a node.
fn import(rw: &mut Rewriter, parent: NodeId, from: &Store, tops: impl Iterator<Item = NodeId>) {
    let (mut copies, mut uses) = (NodeMap::default(), Vec::new());
    for node in tops.flat_map(|top| from.subtree(top)) {
        let [text, extra, note] = [from.text(node), from.extra(node), from.note(node)]
            .map(|sym| rw.intern(from.str(sym)));
        let copy = rw.make(from.kind(node), text);
        rw.set_extra(copy, extra);
        rw.set_note(copy, note);
        let above = from
            .parent(node)
            .and_then(|above| copies.get(&above).copied());
        rw.put(copy, InsertPoint::Last(above.unwrap_or(parent)));
        copies.insert(node, copy);
        uses.extend(from.target(node).map(|target| (copy, target)));
    }
    for (user, target) in uses {
        if let Some(&target) = copies.get(&target) {
            rw.link(user, target);
        }
    }
}

fn announce(rw: &mut Rewriter, function: NodeId, header: &str) -> Result<(), Stop> {
    let header = rw.intern(header);
    let why = "From here the log shows only the loop at block {0}.";
    rw.step(&DUMP_SCOPE, function, why, &[Arg::Code(header)])
}

/// Goes from stale code to a dump in one step, so that no state has any of that code.
fn catch_up(
    rw: &mut Rewriter,
    dialect: &dyn Dialect,
    old: NodeId,
    new_ir: &Store,
    new: NodeId,
) -> Result<(), Stop> {
    let steps = rw.step_count();
    diff::infer_one(rw, dialect, old, new_ir, new, None)?;
    if rw.step_count() > steps {
        let why = "Earlier loop passes also changed code outside their loops, which they did not dump. All those \
                   changes are shown here as one step.";
        let function = dialect.functions(rw).first().copied();
        rw.reword(&AROUND_LOOP, function.unwrap_or(old), why);
    }
    Ok(())
}
