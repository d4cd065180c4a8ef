//! Control. What remains to be done is an explicit stack, so the program's depth costs no native stack.

mod entry_points;
mod outside;

use super::environment::{Environment, Frame};
use super::heap::{
    Abort, Address, Heap, PARTIAL_TAG, Region, Run, UNIT, Value, fault, unsupported,
};
use super::literal::Pattern;

use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::{
    Binding, Function, Kind, Nodes, Term, first, is_closing_call, last, next, parent,
};
use crate::ir::{End, NodeId, NodeMap, Store, Sym};
use crate::text::limits::STACK_ENTRIES;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

type Args = SmallVec<[Value; 4]>;

/// What to do with the value that is being computed.
enum Pending {
    Bind(NodeId),
    /// Fill the cell of a `letrec` binding.
    Tie(NodeId, Address),
    Return(Frame),
    /// Apply it to the arguments that were too many.
    Apply(Vec<Value>),
    CloseRegion(Region),
    /// A `catch` or a `try`, and how many regions were open at its start.
    Handle(NodeId, usize),
    Test(NodeId),
    Repeat(NodeId),
    /// A `for`, with its counter's current and last value.
    Count(NodeId, i64, i64),
}

enum Next {
    /// A term, or a binding and the rest of its chain.
    Evaluate(NodeId),
    Deliver(Value),
}

pub(super) struct Machine<'a> {
    ir: &'a Store,
    pub heap: Heap<'a>,
    pub env: Environment<'a>,
    pending: Vec<Pending>,
    primitives: FxHashMap<Sym, Primitive<'a>>,
    /// The body of each arm, for every switch that has been reached.
    switches: NodeMap<FxHashMap<Pattern, NodeId>>,
    /// The top-level items that have started.
    items: Vec<NodeId>,
    /// The set of closures at which top-level code stops.
    goal: Option<NodeId>,
    /// That set's value, once it is built.
    reached: Option<Address>,
    /// How many calls from outside code are under way.
    callbacks: usize,
}

impl<'a> Machine<'a> {
    pub fn new(ir: &'a Store, fuel: u64) -> Machine<'a> {
        let (heap, env) = (Heap::new(ir, fuel), Environment::new(ir));
        Machine {
            ir,
            heap,
            env,
            pending: Vec::new(),
            primitives: FxHashMap::default(),
            switches: NodeMap::default(),
            items: Vec::new(),
            goal: None,
            reached: None,
            callbacks: 0,
        }
    }

    fn run(&mut self, mut state: Next) -> Run {
        loop {
            self.heap.burn(1)?;
            let (at, step) = match state {
                Next::Evaluate(node) => (Some(node), self.evaluate(node)),
                Next::Deliver(value) => match self.pending.pop() {
                    Some(pending) => (None, self.resume(pending, value)),
                    None => return Ok(value),
                },
            };
            state = match step {
                Ok(next) => next,
                Err(Abort::Raise(exception)) => self.raise(exception)?,
                Err(Abort::End(end)) => return Err(self.located(*end, at).into()),
            };
        }
    }

    /// Says where a program went wrong.
    fn located(&self, end: End, at: Option<NodeId>) -> End {
        let (ir, End::Fault(cause)) = (self.ir, &end) else {
            return end;
        };
        let named = |&node: &NodeId| matches!(Kind::of(ir, node), Kind::Binding | Kind::Function);
        let place = at.and_then(|at| ir.ancestors(at).find(named));
        place.map_or(end.clone(), |place| {
            End::Fault(format!("in {}, {cause}", ir.str(ir.text(first(ir, place)))))
        })
    }

    #[inline]
    fn get(&mut self, variable: NodeId) -> Run {
        self.env.get(&self.heap, variable)
    }

    fn integer(&mut self, variable: NodeId) -> Run<i64> {
        self.get(variable)
            .and_then(|value| self.heap.integer(value))
    }

    fn values(&mut self, variables: Nodes) -> Run<Args> {
        let values = variables
            .iter(self.ir)
            .map(|variable| self.get(variable))
            .collect::<Run<Args>>()?;
        self.heap.burn(values.len() / 8).map(|()| values)
    }

    fn then(&mut self, pending: Pending, node: NodeId) -> Run<Next> {
        self.pending.push(pending);
        Ok(Next::Evaluate(node))
    }

    fn evaluate(&mut self, node: NodeId) -> Run<Next> {
        let ir = self.ir;
        if Kind::of(ir, node) == Kind::Binding {
            return self.start_binding(node);
        }
        let value = match Term::of(ir, node) {
            Term::Var => self.get(node)?,
            Term::Unreachable => fault("it reaches code that is marked unreachable")?,
            Term::Let { .. } => return Ok(Next::Evaluate(first(ir, node))),
            Term::LetRec { bindings, .. } => {
                for binding in bindings.iter(ir) {
                    let cell = self.heap.object(0, &[Value::Undefined], 0)?;
                    self.env.bind(first(ir, binding), Value::Recursive(cell));
                }
                return Ok(Next::Evaluate(first(ir, node)));
            }
            Term::LetMutable {
                binder,
                initial,
                body,
            } => {
                self.get(initial)
                    .map(|value| self.env.bind(binder, value))?;
                return Ok(Next::Evaluate(body));
            }
            Term::Assign { variable, value } => {
                self.get(value).map(|value| {
                    self.env
                        .bind(ir.target(variable).unwrap_or(variable), value)
                })?;
                UNIT
            }
            Term::ReadMutable { variable } => self.get(variable)?,
            Term::Apply { callee, args, .. } => {
                let (callee, args) = (self.get(callee)?, self.values(args)?);
                if is_closing_call(ir, node) {
                    self.close_region()?;
                }
                return self.apply(callee, args);
            }
            Term::Send { operands } if self.heap.world.is_seeded() => {
                let operands = self.values(operands)?;
                if is_closing_call(ir, node) {
                    self.close_region()?;
                }
                self.call_outside(ir.str(ir.text(node)), &operands)?
            }
            Term::Send { .. } => unsupported("it calls a method")?,
            Term::If { condition, .. } => {
                let is_zero = self
                    .get(condition)
                    .and_then(|value| self.heap.is_zero(value))?;
                return Ok(Next::Evaluate(last(
                    ir,
                    if is_zero {
                        last(ir, node)
                    } else {
                        next(ir, condition)
                    },
                )));
            }
            Term::Switch { scrutinee, arms } => {
                let key = match self
                    .get(scrutinee)
                    .and_then(|value| self.heap.identity(value))?
                {
                    Value::Int(number) => Pattern::Int(number),
                    Value::Opaque(opaque) => self.opaque_case(opaque, arms)?,
                    block => Pattern::Tag(self.heap.tag(block)?),
                };
                return self.choose(node, arms, &key);
            }
            Term::StringSwitch { scrutinee, arms } => {
                let key = match self.get(scrutinee)? {
                    Value::Opaque(opaque) => self.opaque_string_case(opaque, arms)?,
                    string => Pattern::String(self.heap.read_bytes(string)?),
                };
                return self.choose(node, arms, &key);
            }
            Term::Catch { body, .. } | Term::Try { body, .. } => {
                return self.then(Pending::Handle(node, self.heap.regions.len()), body);
            }
            Term::Exit { number, args } => return self.exit(number, args),
            Term::While { condition, .. } => return self.then(Pending::Test(node), condition),
            Term::For { from, to, .. } => {
                let (from, to) = (self.integer(from)?, self.integer(to)?);
                return self.count(node, from, to);
            }
            Term::Region { body } => {
                let region = self.heap.open_region();
                return self.then(Pending::CloseRegion(region), body);
            }
            Term::Exclave { body } => return self.close_region().map(|()| Next::Evaluate(body)),
            Term::Symbol | Term::Immediate | Term::Allocated | Term::Block { .. } => {
                self.env.constant(&mut self.heap, node)?
            }
            Term::SymbolField { symbol, index } => {
                let block = self.env.constant(&mut self.heap, symbol)?;
                self.read_field(block, index)?
            }
            Term::Primitive { args } => {
                let args = self.values(args)?;
                let name = ir.text(node);
                let op = *self
                    .primitives
                    .entry(name)
                    .or_insert_with(|| Primitive::named(ir.str(name)));
                self.primitive(op, &args)?
            }
            Term::ProjectClosure {
                function,
                set: source,
            }
            | Term::MoveWithin {
                to: function,
                closure: source,
                ..
            } => self
                .get(source)
                .and_then(|source| self.heap.project_closure(source, function))?,
            Term::ProjectVar { slot, closure, .. } => {
                let closure = self.get(closure)?;
                let captured = match (self.heap.look(closure)?, ir.target(slot)) {
                    (Value::Closure(closures, _), Some(inner)) => {
                        self.env.captured(&self.heap, closures, inner)
                    }
                    (Value::Opaque(closure), _) => {
                        Some(Value::Opaque(closure.part(ir.str(ir.name(slot)))))
                    }
                    _ => None,
                };
                let wanted = || format!("a closure that captures {}", ir.str(ir.name(slot)));
                captured.map_or_else(|| self.heap.mismatch(closure, &wanted()), Ok)?
            }
            Term::Set(set) => {
                let region = self.heap.count(set.is_local(ir));
                let closures = self.env.capture(&mut self.heap, set, region)?;
                if self.goal == Some(node) {
                    self.reached = Some(closures);
                    return Err(End::Value(String::new()).into());
                }
                Value::Object(closures)
            }
        };
        Ok(Next::Deliver(value))
    }

    fn primitive(&mut self, op: Primitive, args: &[Value]) -> Run {
        if let (Some(index), &[block]) = (op.field(), args) {
            return self.read_field(block, index);
        }
        match self.heap.primitive(op, args)? {
            Some(value) => self.record_write(op, args).map(|()| value),
            None if self.heap.world.is_seeded() => self.call_outside(op.stem, args),
            None => unsupported(format!(
                "it calls {}, which the interpreter does not know",
                op.stem
            )),
        }
    }

    /// A field of an import stays unknown, which stops the run only when the value is needed.
    fn read_field(&mut self, block: Value, index: usize) -> Run {
        if let Some(known) = self.heap.stdlib_field(block, index)? {
            return Ok(known);
        }
        Ok(match block {
            Value::Foreign(symbol) | Value::ForeignPart(symbol) => Value::ForeignPart(symbol),
            _ => *self.heap.field(block, index as i64)?,
        })
    }

    fn start_binding(&mut self, binding: NodeId) -> Run<Next> {
        let ir = self.ir;
        let Binding { binder, value } = Binding::of(ir, binding);
        // A lift changes where a compound definition starts, but not where any operation runs.
        if !matches!(
            Kind::of(ir, value),
            Kind::Let | Kind::LetMutable | Kind::LetRec | Kind::Region
        ) {
            self.env.visit(binder, self.heap.regions.len());
        }
        match self.env.local(binder) {
            Some(Value::Recursive(cell)) if Kind::of(ir, parent(ir, binding)) == Kind::LetRec => {
                self.then(Pending::Tie(binding, cell), value)
            }
            _ => self.then(Pending::Bind(binding), value),
        }
    }

    fn resume(&mut self, pending: Pending, value: Value) -> Run<Next> {
        let ir = self.ir;
        match pending {
            Pending::Bind(binding) => {
                self.env.bind(first(ir, binding), value);
                return Ok(Next::Evaluate(next(ir, binding)));
            }
            Pending::Tie(binding, cell) => {
                *self.heap.field(Value::Object(cell), 0)? = self.heap.identity(value)?;
                return self.resume(Pending::Bind(binding), value);
            }
            Pending::Return(frame) => self.env.frame = frame,
            Pending::Apply(args) => return self.apply(value, args.into()),
            Pending::CloseRegion(region) => _ = self.heap.regions.pop_if(|top| *top == region),
            Pending::Handle(..) => {}
            Pending::Test(_) if self.heap.is_zero(value)? => {}
            Pending::Test(node) => return self.then(Pending::Repeat(node), last(ir, node)),
            Pending::Repeat(node) => return Ok(Next::Evaluate(node)),
            Pending::Count(node, at, end) => return self.count(node, at + self.stride(node), end),
        }
        Ok(Next::Deliver(value))
    }

    fn stride(&self, node: NodeId) -> i64 {
        if self.ir.str(self.ir.text(node)) == "to" {
            1
        } else {
            -1
        }
    }

    fn count(&mut self, node: NodeId, at: i64, end: i64) -> Run<Next> {
        if (end - at).signum() == -self.stride(node) {
            return Ok(Next::Deliver(UNIT));
        }
        self.env.bind(first(self.ir, node), Value::Int(at));
        self.then(Pending::Count(node, at, end), last(self.ir, node))
    }

    fn choose(&mut self, switch: NodeId, arms: Nodes, key: &Pattern) -> Run<Next> {
        let ir = self.ir;
        let bodies = self.switches.entry(switch).or_insert_with(|| {
            // Backwards, so that the first of two equal cases wins.
            let arms = arms.to_vec(ir).into_iter().rev();
            arms.filter_map(|arm| Some((Pattern::read(ir.str(ir.text(arm)))?, last(ir, arm))))
                .collect()
        });
        let body = bodies.get(key).or(bodies.get(&Pattern::Default));
        body.map_or_else(
            || fault("no case of a switch fits"),
            |&body| Ok(Next::Evaluate(body)),
        )
    }

    fn close_region(&mut self) -> Run<()> {
        let Some(closed) = self.heap.regions.pop() else {
            return fault("it closes a region, but none is open");
        };
        // So that a call which follows is a tail call.
        self.pending
            .pop_if(|pending| matches!(pending, Pending::CloseRegion(region) if *region == closed));
        Ok(())
    }

    fn apply(&mut self, callee: Value, mut args: Args) -> Run<Next> {
        let ir = self.ir;
        let (closures, function) = match self.heap.look(callee)? {
            Value::Closure(closures, function) => (closures, function),
            Value::Object(partial)
                if self.heap.tag(callee)? == PARTIAL_TAG
                    && let [callee @ Value::Closure(..), ref given @ ..] =
                        self.heap.fields[self.heap.span(partial)] =>
            {
                args.insert_from_slice(0, given);
                return self.apply(callee, args);
            }
            Value::Builtin(builtin) => {
                return self.heap.call_builtin(builtin, &args).map(Next::Deliver);
            }
            Value::Opaque(opaque) => {
                return self
                    .call_outside(&self.heap.world.name(opaque), &args)
                    .map(Next::Deliver);
            }
            _ => return self.heap.mismatch(callee, "a function"),
        };
        let Function { name, params, body } = Function::of(ir, function);
        let arity = params.iter(ir).count();
        self.heap.burn(arity / 8)?;
        if args.len() < arity {
            args.insert(0, Value::Closure(closures, function));
            return self
                .heap
                .allocate(PARTIAL_TAG, &args, false)
                .map(Next::Deliver);
        }
        if args.len() > arity {
            self.pending
                .push(Pending::Apply(args.drain(arity..).collect()));
        }
        let base = if matches!(self.pending.last(), Some(Pending::Return(_))) {
            self.env.frame.base
        } else {
            self.pending.push(Pending::Return(self.env.frame));
            self.env.top()
        };
        if self.pending.len() + base > STACK_ENTRIES {
            return unsupported(format!(
                "its stack passes the interpreter's limit of {STACK_ENTRIES} entries"
            ));
        }
        self.env.frame = Frame {
            base,
            function,
            closures: Some(closures),
        };
        self.env.visit(name, self.heap.regions.len());
        params
            .iter(ir)
            .zip(args)
            .for_each(|(param, arg)| self.env.bind(param, arg));
        Ok(Next::Evaluate(body))
    }

    /// Drops pending work up to the `catch` or `try` that `select` answers for, and closes the regions opened since.
    fn unwind<T>(&mut self, select: impl Fn(Term) -> Option<T>) -> Option<T> {
        loop {
            match self.pending.pop()? {
                Pending::Return(frame) => self.env.frame = frame,
                Pending::Handle(node, regions)
                    if let Some(found) = select(Term::of(self.ir, node)) =>
                {
                    self.heap.regions.truncate(regions);
                    return Some(found);
                }
                _ => {}
            }
        }
    }

    fn raise(&mut self, value: Value) -> Run<Next> {
        let found = self.unwind(|term| match term {
            Term::Try {
                exception, handler, ..
            } => Some((exception, handler)),
            _ => None,
        });
        let (exception, handler) = found.ok_or(Abort::Raise(value))?;
        self.env.bind(exception, value);
        Ok(Next::Evaluate(handler))
    }

    fn exit(&mut self, wanted: NodeId, args: Nodes) -> Run<Next> {
        let (ir, args) = (self.ir, self.values(args)?);
        let found = self.unwind(|term| match term {
            Term::Catch {
                number,
                params,
                handler,
                ..
            } if ir.target(wanted) == Some(number) => Some((params, handler)),
            _ => None,
        });
        let Some((params, handler)) = found else {
            return fault("an exit finds no catch");
        };
        params
            .iter(ir)
            .zip(args)
            .for_each(|(param, arg)| self.env.bind(param, arg));
        Ok(Next::Evaluate(handler))
    }
}
