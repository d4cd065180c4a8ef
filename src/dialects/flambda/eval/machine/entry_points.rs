//! Where a run starts: the items in order, or one function.

use super::{Args, Machine, Next};
use crate::dialects::flambda::eval::environment::Frame;
use crate::dialects::flambda::eval::heap::{Abort, Address, Run, Value, unsupported};
use crate::dialects::flambda::term::{Item, Kind, Set, function_named, parent};
use crate::ir::NodeId;

impl Machine<'_> {
    /// Runs the whole program.
    pub fn run_items(&mut self) -> Run<()> {
        let ir = self.ir;
        ir.children(ir.root())
            .try_for_each(|item| self.run_item(item))
    }

    fn run_item(&mut self, item: NodeId) -> Run<()> {
        let ir = self.ir;
        self.env.frame = Frame {
            base: 0,
            function: item,
            closures: None,
        };
        match Item::of(ir, item) {
            Item::Effect { body } => {
                self.items.push(item);
                self.run(Next::Evaluate(body))?;
            }
            Item::InitializeSymbol {
                binder,
                tag,
                fields,
            } => {
                self.items.push(item);
                let fields = fields.iter(ir).map(|field| self.run(Next::Evaluate(field)));
                let fields = fields.collect::<Run<Vec<_>>>()?;
                let block = self.heap.object(tag as u8, &fields, 0)?;
                self.env.constants.insert(binder, Value::Object(block));
            }
            // What top-level code computes shows only in the unit's block.
            Item::End { unit } if self.heap.world.is_recording() => {
                if let exports @ Value::Object(_) = self.env.constant(&mut self.heap, unit)? {
                    self.heap
                        .record(format!("exports {}", self.heap.show(exports)?))?;
                }
            }
            Item::Import | Item::LetSymbol { .. } | Item::End { .. } => {}
        }
        Ok(())
    }

    /// Calls a function, and observes only that call.
    pub fn call(&mut self, function: NodeId, args: Args) -> Run {
        self.heap.world.is_muted = true;
        let closures = self.build_closures(Set::of(self.ir, parent(self.ir, function)));
        self.pending.clear();
        self.items.clear();
        self.env.forget_visits();
        let heap = &mut self.heap;
        (heap.output, heap.heap_allocations, heap.local_allocations) = Default::default();
        (heap.world.is_muted, heap.world.shared_below) = (false, heap.next_address());
        let start = self.apply(Value::Closure(closures?, function), args)?;
        let result = self.run(start)?;
        self.call_back(&[result])?;
        Ok(result)
    }

    /// Runs as much top-level code as the functions of a set need.
    fn build_closures(&mut self, set: Set) -> Run<Address> {
        let ir = self.ir;
        let is_seeded = self.heap.world.is_seeded();
        if !is_seeded && set.is_closed(ir) {
            // The function may not need what top-level code failed to compute.
            _ = self.run_items();
            self.heap.regions.clear();
            return self.env.capture(&mut self.heap, set, 0);
        }
        let home = ir
            .ancestors(set.node)
            .find(|&node| ir.parent(node) == Some(ir.root()));
        self.goal = Some(set.node);
        for item in ir.children(ir.root()) {
            let is_home = Some(item) == home;
            // An effect defines nothing, and made-up answers could only make it fail or take long.
            if is_seeded && !is_home && Kind::of(ir, item) == Kind::Effect {
                continue;
            }
            match self.run_item(item) {
                _ if self.reached.is_some() => break,
                Err(end @ Abort::End(_)) => return Err(end),
                _ if is_home => break,
                _ => self.heap.regions.clear(),
            }
        }
        self.goal = None;
        match self.reached {
            Some(closures) => Ok(closures),
            None if set.is_constant(ir) => self.env.capture(&mut self.heap, set, 0),
            None => unsupported("top-level code does not build the function's closure"),
        }
    }

    /// The functions and the items whose code has run.
    pub fn entered(&self) -> Vec<NodeId> {
        let seen = self.env.visits().filter(|(_, visits)| visits.times > 0);
        let functions = seen.filter_map(|(binder, _)| function_named(self.ir, binder));
        functions.chain(self.items.iter().copied()).collect()
    }
}
