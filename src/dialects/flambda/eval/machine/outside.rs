//! The code outside the program, in a seeded run. It answers calls, and calls the closures that it is given.

use super::{Args, Machine, Pending};
use crate::dialects::flambda::eval::heap::{Abort, PARTIAL_TAG, Run, STRING_TAG, Value};
use crate::dialects::flambda::eval::literal::Pattern;
use crate::dialects::flambda::eval::opaque::Opaque;
use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::{Function, Kind, Nodes};
use std::mem::take;

/// How deep calls from outside may nest. A closure could otherwise hand itself out for ever.
const MOST_CALLBACKS: usize = 4;
/// How many parts of the values that escape are searched for closures.
const SEARCHED: usize = 200;

impl Machine<'_> {
    /// Stands in for an import, a method or a C function.
    pub(super) fn call_outside(&mut self, name: &str, args: &[Value]) -> Run {
        let call = format!("calls {name}({})", self.show_all(args)?);
        let answer = self.heap.world.answer(&call);
        self.heap.record(call)?;
        self.call_back(args)?;
        // It raises only where a handler waits, so that handlers run and other runs go on.
        let is_try = |pending: &Pending| matches!(*pending, Pending::Handle(node, _) if Kind::of(self.ir, node) == Kind::Try);
        if self.heap.world.is_recording()
            && answer.choose("raises", 4) == 0
            && self.pending.iter().any(is_try)
        {
            return Err(Abort::Raise(self.heap.exception("Not_found")?));
        }
        Ok(Value::Opaque(answer))
    }

    /// Records a primitive that changes memory which outside code can read.
    pub(super) fn record_write(&mut self, op: Primitive, args: &[Value]) -> Run<()> {
        if !self.heap.world.is_recording() {
            return Ok(());
        }
        let is_shared = match op.written_operand().and_then(|index| args.get(index)) {
            Some(Value::Opaque(_)) => true,
            Some(&Value::Object(address)) => address < self.heap.world.shared_below,
            _ => false,
        };
        if is_shared {
            let operands = self.show_all(args)?;
            self.heap
                .record(format!("writes {} {} ({operands})", op.stem, op.number))?;
            self.call_back(&args[1..])?;
        }
        Ok(())
    }

    /// Calls each closure in values that have escaped. Only this shows what an inner function does, with the
    /// variables that it really captures.
    pub(super) fn call_back(&mut self, escaped: &[Value]) -> Run<()> {
        if !self.heap.world.is_recording() || self.callbacks == MOST_CALLBACKS {
            return Ok(());
        }
        for (closure, arity) in self.closures_in(escaped)? {
            let moment = self.heap.world.events.len();
            let argument = |index| {
                Value::Opaque(
                    self.heap
                        .world
                        .answer(&format!("argument {index} at {moment}")),
                )
            };
            let args: Args = (0..arity).map(argument).collect();
            self.heap
                .record(format!("is called back on ({})", self.show_all(&args)?))?;

            let (pending, regions) = (take(&mut self.pending), self.heap.regions.len());
            self.callbacks += 1;
            let event = match self.apply(closure, args).and_then(|start| self.run(start)) {
                Ok(result) => {
                    self.call_back(&[result])?;
                    format!("returns {} from the callback", self.heap.show(result)?)
                }
                Err(Abort::Raise(exception)) => format!(
                    "raises {} from the callback",
                    self.heap.show_exception(exception)
                ),
                Err(end) => return Err(end),
            };
            self.callbacks -= 1;
            self.pending = pending;
            self.heap.regions.truncate(regions);
            self.heap.record(event)?;
        }
        Ok(())
    }

    /// Each closure that some values hold, with the number of arguments that it still takes.
    fn closures_in(&self, values: &[Value]) -> Run<Vec<(Value, usize)>> {
        let (ir, heap) = (self.ir, &self.heap);
        let arity = |function| Function::of(ir, function).params.iter(ir).count();
        let (mut queue, mut closures) = (values.to_vec(), Vec::new());
        for index in 0..SEARCHED {
            let Some(&value) = queue.get(index) else {
                break;
            };
            match heap.look(value)? {
                Value::Closure(_, function) => closures.push((value, arity(function))),
                Value::Object(address) if heap.tag(value)? != STRING_TAG => {
                    match (heap.tag(value)?, &heap.fields[heap.span(address)]) {
                        (PARTIAL_TAG, [Value::Closure(_, function), given @ ..]) => {
                            closures.push((value, arity(*function).saturating_sub(given.len())))
                        }
                        // What a set of closures captures is its own affair, and passes change it.
                        (_, [Value::Code(_), ..]) => {}
                        (_, fields) => queue.extend(fields.iter().take(SEARCHED)),
                    }
                }
                _ => {}
            }
        }
        Ok(closures)
    }

    fn show_all(&self, values: &[Value]) -> Run<String> {
        let shown = values.iter().map(|&value| self.heap.show(value));
        Ok(shown.collect::<Run<Vec<_>>>()?.join(", "))
    }

    /// A case of a switch that an opaque value could have. The switch tells which constructors its type has.
    pub(super) fn opaque_case(&mut self, opaque: Opaque, arms: Nodes) -> Run<Pattern> {
        let mut cases = self.cases(arms)?;
        let has_ints = cases.iter().any(|case| matches!(case, Pattern::Int(_)));
        let has_tags = cases.iter().any(|case| matches!(case, Pattern::Tag(_)));
        let is_int = if has_ints && has_tags {
            self.heap.world.is_int(opaque)?
        } else {
            has_ints
        };
        let own = Pattern::Int(opaque.integer());
        if is_int && (cases.contains(&own) || cases.contains(&Pattern::Default)) {
            return Ok(own);
        }
        cases.retain(|case| matches!(case, Pattern::Int(_)) == is_int);
        // The first constructor is most often the leaf, so zero ends a recursion here too.
        let index = if opaque.integer() == 0 || cases.is_empty() {
            0
        } else {
            opaque.choose("case", cases.len())
        };
        Ok(cases.into_iter().nth(index).unwrap_or(Pattern::Default))
    }

    /// Any case of a switch on strings, since a made-up string would always take the default.
    pub(super) fn opaque_string_case(&mut self, opaque: Opaque, arms: Nodes) -> Run<Pattern> {
        let cases = self.cases(arms)?;
        let index = opaque.choose("case", cases.len().max(1));
        Ok(cases.into_iter().nth(index).unwrap_or(Pattern::Default))
    }

    fn cases(&mut self, arms: Nodes) -> Run<Vec<Pattern>> {
        let ir = self.ir;
        let cases: Vec<Pattern> = arms
            .iter(ir)
            .filter_map(|arm| Pattern::read(ir.str(ir.text(arm))))
            .collect();
        self.heap.burn(cases.len()).map(|()| cases)
    }
}
