//! What holds after every step: blocks end in one terminator, edges fit their blocks, and definitions dominate uses.

use super::super::node::{Kind, View};
use super::super::op::Op;
use super::super::{lex, opened_by};
use super::{Function, describe, error};
use crate::graph::{Cfg, Dominators, Vertex};
use crate::ir::{NodeId, NodeMap, Store, Sym, VerifierError};
use crate::text::words::count;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(super) fn errors(function: &Function) -> Vec<VerifierError> {
    let Function {
        ir,
        cfg,
        dominators,
        ..
    } = function;
    let size = cfg
        .blocks()
        .iter()
        .map(|&block| 1 + ir.children(block).count())
        .sum();
    let positions = NodeMap::with_capacity_and_hasher(size, FxBuildHasher);
    let mut check = Check {
        ir,
        cfg,
        dominators,
        positions,
        openings: FxHashMap::default(),
        errors: Vec::new(),
    };
    check.definitions();
    for (vertex, block) in cfg.iter() {
        check.ending(block);
        for (index, instruction) in ir.instructions(block).enumerate() {
            check.uses(instruction, (vertex, index + 1));
        }
    }
    check.errors
}

/// A block's number, and a position in it. Its parameters stand at 0.
type Position = (Vertex, usize);

struct Check<'a> {
    ir: &'a Store,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    positions: NodeMap<Position>,
    /// The results that open each archetype. While one replaces another, there are two.
    openings: FxHashMap<&'a str, Vec<NodeId>>,
    errors: Vec<VerifierError>,
}

impl<'a> Check<'a> {
    fn report(&mut self, node: NodeId, related: Option<NodeId>, message: String) {
        self.errors.push(error(node, related, message));
    }

    fn name(&self, node: NodeId) -> &'a str {
        self.ir.str(self.ir.name(node))
    }

    fn definitions(&mut self) {
        let (ir, mut names) = (
            self.ir,
            FxHashMap::with_capacity_and_hasher(self.positions.capacity(), FxBuildHasher),
        );
        for (vertex, block) in self.cfg.iter() {
            let results = ir
                .instructions(block)
                .zip(1..)
                .flat_map(|(inst, at)| ir.results(inst).map(move |result| (result, at)));
            for (node, at) in ir
                .parameters(block)
                .chain([block])
                .map(|node| (node, 0))
                .chain(results)
            {
                self.positions.insert(node, (vertex, at));
                if ir.text(node) != Sym::EMPTY
                    && let Some(first) = names.insert(ir.text(node), node)
                {
                    self.report(
                        node,
                        Some(first),
                        format!("{} is defined twice", self.name(node)),
                    );
                }
                if let Some(archetype) = ir
                    .instruction_of(node)
                    .and_then(|instruction| opened_by(ir, instruction))
                {
                    self.openings.entry(archetype).or_default().push(node);
                }
            }
        }
    }

    fn ending(&mut self, block: NodeId) {
        let ir = self.ir;
        let last = ir.terminator(block);
        if !last.is_some_and(|last| ir.op(last).is_terminator() || ir.op(last) == Op::Unknown) {
            self.report(
                last.unwrap_or(block),
                None,
                format!("{} does not end in a terminator", self.name(block)),
            );
        }
        for early in ir
            .instructions(block)
            .filter(|&inst| Some(inst) != last && ir.op(inst).is_terminator())
        {
            self.report(
                early,
                None,
                format!(
                    "{} goes on after its {}",
                    self.name(block),
                    self.name(early)
                ),
            );
        }
        for edge in ir.edges(block) {
            match ir
                .target(edge)
                .filter(|target| self.positions.contains_key(target))
            {
                None => self.report(edge, None, format!("there is no block {}", self.name(edge))),
                Some(target) if last.is_some_and(|last| ir.op(last).passes_arguments()) => {
                    self.arguments(edge, target)
                }
                Some(_) => {}
            }
        }
    }

    fn arguments(&mut self, edge: NodeId, target: NodeId) {
        let (ir, label) = (self.ir, self.name(edge));
        let (passed, taken) = (ir.children(edge).count(), ir.parameters(target).count());
        if passed != taken {
            let message = format!(
                "the branch passes {} to {label}, which takes {taken}",
                count(passed, "value")
            );
            self.report(edge, Some(target), message);
        }
    }

    /// Code that cannot be reached is dominated by everything.
    fn dominates(&self, definition: NodeId, (block, at): Position) -> bool {
        let (home, position) = self.positions[&definition];
        !self.dominators.contains(block)
            || if home == block {
                position < at
            } else {
                self.dominators.dominates(home, block)
            }
    }

    fn uses(&mut self, instruction: NodeId, point: Position) {
        let ir = self.ir;
        let user = || describe(ir, instruction);
        for operand in ir
            .operands(instruction)
            .filter(|&operand| ir.is(operand, Kind::Operand))
        {
            let name = self.name(operand);
            match ir
                .target(operand)
                .filter(|definition| self.positions.contains_key(definition))
            {
                None => self.report(
                    operand,
                    None,
                    format!("{name} is used by {}, but is not defined", user()),
                ),
                Some(definition) if !self.dominates(definition, point) => {
                    let by = ir
                        .instruction_of(definition)
                        .map_or(String::new(), |by| format!(" = {}", self.name(by)));
                    let home = self.name(ir.block_of(definition));
                    let message = format!(
                        "{name}{by} in {home} does not dominate its use by {}",
                        user()
                    );
                    self.report(operand, Some(definition), message);
                }
                Some(_) => {}
            }
        }
        let own = opened_by(ir, instruction);
        for archetype in
            lex::archetypes(ir.template(instruction)).filter(|&archetype| Some(archetype) != own)
        {
            let openings = self.openings.get(archetype).map_or(&[][..], Vec::as_slice);
            if let Some(&first) = openings.first()
                && !openings
                    .iter()
                    .any(|&opening| self.dominates(opening, point))
            {
                let name = self.name(first);
                let message = format!(
                    "{name} opens an archetype, but does not dominate its use by {}",
                    user()
                );
                return self.report(instruction, Some(first), message);
            }
        }
    }
}
