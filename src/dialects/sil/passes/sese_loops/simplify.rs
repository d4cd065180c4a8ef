//! The rules that only add or remove empty blocks: before a loop is rewritten, and after all have been.

use super::body::{Body, is_conditional, is_critical, target};
use super::edit::{passed, substitute};
use super::rules::{CONTRACT, PREHEADER, PRUNE, SINGLE_LATCH, SPLIT_EDGE, SPLIT_EXIT, TIDY};
use super::{Job, Undefs};
use crate::args;
use crate::dialects::sil::cfg;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::passes::remove_unreachable;
use crate::graph::{Cfg, Vertex};
use crate::ir::{Arg, Build, ChangeKind, InsertPoint, NodeId, Rewriter, Role, Rule, Stop, Store};

impl Job<'_, '_> {
    /// Removes the blocks that nothing reaches, whose edges and uses no rule could keep valid.
    pub(super) fn prune(&mut self, function: NodeId) -> Result<(), Stop> {
        let dead = remove_unreachable(self.rw, &self.nest.cfg, &self.nest.dominators);
        if dead.is_empty() {
            return Ok(());
        }
        let names: Vec<Arg> = dead.into_iter().map(Arg::from).collect();
        self.rw.step(
            &PRUNE,
            function,
            "No path from the entry reaches {0..}.",
            &names,
        )
    }

    /// Gives a loop one preheader, exit blocks of its own and one back edge.
    pub(super) fn simplify(&mut self, header: NodeId, exit_edges: &[NodeId]) -> Result<(), Stop> {
        let entering = self.nest.entering(self.rw, header);
        if !matches!(entering[..], [edge] if !is_conditional(self.rw, edge)) {
            let (preheader, edge) =
                self.funnel("preheader", header, &entering, InsertPoint::Before(header));
            self.nest.add_entering(edge);
            let template = match entering.len() {
                0 => {
                    "The loop at {0} starts the function. The new block {1} now comes first and branches to it."
                }
                1 => {
                    "The loop at {0} is entered by a conditional branch. The new block {1} now enters it by a br."
                }
                _ => {
                    "The loop at {0} is entered by {2} edges. They now meet in {1}, its only way in."
                }
            };
            self.rw.step(
                &PREHEADER,
                header,
                template,
                args![header, preheader, entering.len()],
            )?;
        }

        for &edge in exit_edges {
            if is_critical(self.rw, edge) {
                let template = "{0} leaves the loop for {1}, which has other predecessors too. The edge gets a \
                                block of its own, {2}.";
                self.split_step(&SPLIT_EXIT, edge, Some(header), template)?;
            }
        }

        let back_edges = self.nest.back_edges(self.rw, header);
        if let [last, _, ..] = back_edges[..] {
            let (latch, _) = self.funnel(
                "latch",
                header,
                &back_edges,
                InsertPoint::After(self.rw.block_of(last)),
            );
            let template = "{2} edges go back to {0}. They now meet in {1}, its only latch.";
            self.rw.step(
                &SINGLE_LATCH,
                header,
                template,
                args![header, latch, back_edges.len()],
            )?;
        }
        Ok(())
    }

    /// Gives the back edge, and each exit edge of a loop that is to be rewritten, a block that ends in `br`.
    pub(super) fn split_edges(&mut self, body: Body, is_canonical: bool) -> Result<Body, Stop> {
        let back = "{0} goes back to {1} by another terminator than br. The new block {2} becomes the latch.";
        let exit = "The exit from {0} to {1} gets a block of its own, {2}, in which to record which way the loop was left.";
        let exits = if is_canonical {
            &[][..]
        } else {
            &body.exit_edges
        };
        let exits = exits.iter().map(|&edge| (edge, exit));
        let mut blocks = Vec::new();
        for (edge, template) in body
            .back_edges
            .iter()
            .map(|&edge| (edge, back))
            .chain(exits)
        {
            if is_conditional(self.rw, edge) {
                blocks.push(self.split_step(&SPLIT_EDGE, edge, Some(body.header), template)?);
            }
        }
        Ok(body.with(self.rw, &self.nest.folds, blocks))
    }

    pub(super) fn tidy(&mut self, function: NodeId) -> Result<(), Stop> {
        let edges = self
            .rw
            .children(function)
            .flat_map(|block| self.rw.edges(block));
        for edge in edges
            .filter(|&edge| is_critical(self.rw, edge))
            .collect::<Vec<_>>()
        {
            let template = "{0} has several successors and {1} several predecessors, so the edge between them gets a \
                            block of its own, {2}.";
            self.split_step(&TIDY, edge, None, template)?;
        }
        if self.undefs == Undefs::Peel {
            contract(self.rw, &cfg(self.rw, function))
        } else {
            Ok(())
        }
    }

    /// Sends edges to a header through one new block. Gives the block and its edge.
    fn funnel(
        &mut self,
        hint: &str,
        header: NodeId,
        edges: &[NodeId],
        point: InsertPoint,
    ) -> (NodeId, NodeId) {
        let (block, onward) = self.forwarder(hint, header, point);
        edges
            .iter()
            .for_each(|&edge| _ = self.rw.retarget(edge, block));
        self.rw.point(Role::Header, header);
        (block, onward)
    }

    /// The template gets the edge's source, its target and the new block.
    fn split_step(
        &mut self,
        rule: &'static Rule,
        edge: NodeId,
        header: Option<NodeId>,
        template: &'static str,
    ) -> Result<NodeId, Stop> {
        let (source, target) = (self.rw.block_of(edge), target(self.rw, edge));
        let block = self.split(edge);
        header.inspect(|&header| self.rw.point(Role::Header, header));
        self.rw
            .step(rule, source, template, args![source, target, block])?;
        Ok(block)
    }
}

/// Merges each block with the one that only it branches to. In program order, no instruction moves twice.
pub(super) fn contract(rw: &mut Rewriter, cfg: &Cfg) -> Result<(), Stop> {
    for block in cfg
        .program_order()
        .into_iter()
        .map(|block| cfg.block(block))
    {
        while let Some(br) = rw
            .terminator(block)
            .filter(|&last| rw.is_live(block) && rw.op(last) == Op::Br)
        {
            let Some(edge) = rw.edges(block).next() else {
                break;
            };
            let next = target(rw, edge);
            if next == cfg.block(Vertex::ENTRY)
                || rw.uses(next).nth(1).is_some()
                || !can_substitute(rw, edge)
                || !rw.allows(&CONTRACT, next)
            {
                break;
            }
            replace_parameters(rw, edge);
            rw.remove(br);
            let is_adjacent = rw.next(block) == Some(next);
            for instruction in rw.instructions(next).collect::<Vec<_>>() {
                rw.put(instruction, InsertPoint::Last(block));
                if !is_adjacent {
                    rw.state(ChangeKind::Moved, instruction);
                }
            }
            rw.remove(next);
            let template = "Only the br in {0} reaches {1}, so the two become one block.";
            rw.step(&CONTRACT, next, template, args![block, next])?;
        }
    }
    Ok(())
}

/// Whether an edge's operands can stand for its block's parameters, without a change of ownership or more `undef`s.
fn can_substitute(ir: &Store, edge: NodeId) -> bool {
    let mut pairs = ir.children(edge).zip(ir.parameters(target(ir, edge)));
    pairs.all(|(operand, parameter)| {
        ir.ownership(parameter).is_empty()
            && (ir.target(operand).is_some() || ir.uses(parameter).nth(1).is_none())
    })
}

/// Lets the users of a block's parameters read what the one edge into it passes.
fn replace_parameters(rw: &mut Rewriter, edge: NodeId) {
    for (parameter, value) in rw
        .parameters(target(rw, edge))
        .zip(passed(rw, edge))
        .collect::<Vec<_>>()
    {
        for operand in rw.uses(parameter).collect::<Vec<_>>() {
            match substitute(rw, operand, value) {
                same if same == operand => rw.state(ChangeKind::Replaced, operand),
                undef => rw.state_replaced(operand, undef),
            };
        }
    }
}
