//! The interpreter: strict, lexically scoped, and from left to right.

mod arithmetic;
mod primitives;
mod test_inputs;
mod value;

pub(super) use test_inputs::test_inputs;

use super::callees::untyped;
use super::era::Era;
use super::literal::unquote;
use super::parse::parse;
use super::term::{
    Binding, Constructor, Expr, Kind, bindings, body, declared_type, defs, operands, param_types,
    params, tensor_parts,
};
use super::verify::verify;
use super::{Ks, function_name};
use crate::dialects::parsing::recurse;
use crate::ir::{Call, End, NodeId, NodeMap, NodeSet, Outcome, Store, Sym, summary};
use crate::text::limits;
use crate::text::words::count;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::borrow::Cow;
use std::rc::Rc;
use value::{Form, Heap, Run, Value, all_conform};

type Values = SmallVec<[Value; 3]>;

/// The defs that each name may mean.
type Overloads<'a> = FxHashMap<Cow<'a, str>, SmallVec<[NodeId; 2]>>;

pub(super) fn eval(ir: &Store, call: &Call, fuel: u64) -> Result<Outcome, String> {
    let def = entry_point(ir, call.function.as_deref())?;
    let (name, expected) = (function_name(ir, def), params(ir, def).count());
    if expected != call.args.len() {
        return Err(format!(
            "{name} takes {}, not {}",
            count(expected, "argument"),
            call.args.len()
        ));
    }
    let arguments = call
        .args
        .iter()
        .zip(params(ir, def))
        .map(|(text, param)| argument(ir, text, param));
    let arguments = arguments.collect::<Result<Values, String>>()?;
    let mut machine = Machine::new(ir, fuel);
    let mut shown = String::new();
    let ended = machine
        .enter(def, &arguments)
        .and_then(|value| machine.heap.show(ir, &value, &mut shown));
    let counts = vec![
        ("calls", machine.calls),
        ("vector allocations", machine.heap.tensors),
    ];
    Ok(Outcome {
        output: machine.output,
        counts,
        entered: machine.entered.into_iter().collect(),
        ..Outcome::new(ended.err().unwrap_or(End::Value(shown)))
    })
}

/// The pass may drop or delay an operation that fails, so it promises nothing about a run that does not return.
pub(super) fn mismatch(before: &Outcome, after: &Outcome) -> Option<String> {
    matches!(before.end, End::Value(_)).then(|| before.difference(after))?
}

fn entry_point(ir: &Store, name: Option<&str>) -> Result<NodeId, String> {
    let named = |name| defs(ir).find(|&def| function_name(ir, def) == name);
    match name {
        Some(name) => named(name).ok_or_else(|| format!("there is no def named {name}")),
        None if let (Some(only), None) = (defs(ir).next(), defs(ir).nth(1)) => Ok(only),
        None => named("main")
            .ok_or_else(|| "there is no `main`, so name the function to run with -f".to_owned()),
    }
}

/// Evaluates an argument as a program of its own.
fn argument(ir: &Store, text: &str, param: NodeId) -> Result<Value, String> {
    let wrong = |cause: &str| {
        format!(
            "the argument `{text}` for {} {cause}",
            ir.str(ir.text(param))
        )
    };
    let program = parse(Era::of(ir), &format!("(def argument Float () {text}\n)"));
    let program =
        program.map_err(|error| wrong(&format!("is not one expression: {}", error.message)))?;
    let (Some(def), []) = (defs(&program).last(), &verify(&program, program.root())[..]) else {
        return Err(wrong("uses a name that it does not bind"));
    };
    let mut machine = Machine::new(&program, limits::FUEL);
    let value = machine
        .eval(body(&program, def))
        .map_err(|end| wrong(&end.to_string()))?;
    // Code refers to the store that it came from.
    if machine.heap.holds_code(&value).unwrap_or(true) {
        return Err(wrong("holds a lambda, which cannot be passed in"));
    }
    let ty = declared_type(ir, param);
    if !value.conforms(ir, ty) {
        return Err(wrong(&format!(
            "is not of type {}",
            summary(&Ks(Era::of(ir)), ir, ty, 80)
        )));
    }
    Ok(value)
}

struct Machine<'a> {
    ir: &'a Store,
    heap: Heap,
    output: String,
    random: fastrand::Rng,
    calls: u64,
    /// The defs that have been called.
    entered: NodeSet,
    depth: usize,
    /// The current value of each binder.
    variables: NodeMap<Value>,
    /// The values that the binders in scope had before, in an outer call of the same function.
    trail: Vec<(NodeId, Option<Value>)>,
    /// The free variables of each lambda that has been reached.
    captures: NodeMap<Rc<[NodeId]>>,
    /// It is filled by the first call.
    overloads: Option<Overloads<'a>>,
}

impl<'a> Machine<'a> {
    fn new(ir: &'a Store, fuel: u64) -> Machine<'a> {
        Machine {
            ir,
            heap: Heap {
                fuel,
                tensors: 0,
                is_single: Era::of(ir) == Era::Ks2021,
            },
            output: String::new(),
            random: fastrand::Rng::with_seed(42),
            calls: 0,
            entered: NodeSet::default(),
            depth: 0,
            variables: NodeMap::default(),
            trail: Vec::new(),
            captures: NodeMap::default(),
            overloads: None,
        }
    }

    fn bind(&mut self, binder: NodeId, value: Value) -> Run<()> {
        self.trail
            .push((binder, self.variables.insert(binder, value)));
        self.heap.spend(2)
    }

    /// Undoes the bindings that `work` makes.
    fn scoped(&mut self, work: impl FnOnce(&mut Self) -> Run<Value>) -> Run<Value> {
        let outer = self.trail.len();
        let value = work(self)?;
        for (binder, old) in self.trail.drain(outer..).rev() {
            match old {
                Some(old) => self.variables.insert(binder, old),
                None => self.variables.remove(&binder),
            };
        }
        Ok(value)
    }

    fn variable(&self, binder: NodeId) -> Run<Value> {
        self.variables
            .get(&binder)
            .cloned()
            .ok_or_else(|| self.unbound(binder))
    }

    fn unbound(&self, node: NodeId) -> End {
        End::Fault(format!(
            "`{}` is not bound",
            self.ir.str(self.ir.text(node))
        ))
    }

    fn eval(&mut self, node: NodeId) -> Run<Value> {
        self.heap.spend(1)?;
        if self.depth == limits::RUN_DEPTH {
            return Err(End::Unsupported(format!(
                "it nests deeper than the interpreter's limit of {}",
                self.depth
            )));
        }
        self.depth += 1;
        let value = recurse(|| self.expression(node));
        self.depth -= 1;
        value
    }

    fn expression(&mut self, node: NodeId) -> Run<Value> {
        let ir = self.ir;
        match Expr::of(ir, node) {
            Expr::Integer(text) => {
                let too_large =
                    |_| End::Unsupported(format!("{} does not fit a 32-bit Integer", ir.str(text)));
                ir.str(text).parse().map(Value::Integer).map_err(too_large)
            }
            Expr::Float(text) => Ok(self.heap.float(ir.str(text).parse().unwrap_or(f64::NAN))),
            Expr::String(text) => {
                self.heap.spend(ir.str(text).len() as u64)?;
                Ok(Value::String(
                    unquote(ir.str(text)).map_err(End::Fault)?.into(),
                ))
            }
            Expr::Bool(text) => Ok(Value::Bool(ir.str(text) == "true")),
            Expr::Var(Some(binder)) => self.variable(binder),
            Expr::Var(None) if Era::of(ir) == Era::Ks2019 => Ok(Value::Function(ir.text(node))),
            Expr::Var(None) => Err(self.unbound(node)),
            Expr::Dummy { ty } => self.heap.zero_of(ir, ty),
            Expr::Chain { body } => self.scoped(|this| {
                bindings(ir, node).try_for_each(|binding| this.binding(binding))?;
                this.eval(body)
            }),
            Expr::If {
                condition,
                then,
                otherwise,
            } => {
                let taken = if self.test(condition)? {
                    then
                } else {
                    otherwise
                };
                self.eval(taken)
            }
            Expr::Assert { condition, body } => match self.test(condition)? {
                true => self.eval(body),
                false => Err(End::Trap(format!(
                    "the assert {} fails",
                    summary(&Ks(Era::of(ir)), ir, condition, 60)
                ))),
            },
            Expr::Lam { .. } => {
                let captured = self
                    .captures(node)?
                    .iter()
                    .map(|&binder| self.variable(binder))
                    .collect::<Run<Values>>()?;
                self.heap.make(Form::Closure(node), &captured)
            }
            Expr::Tuple => {
                let fields = ir
                    .children(node)
                    .map(|field| self.eval(field))
                    .collect::<Run<Values>>()?;
                self.heap.make(Form::Tuple, &fields)
            }
            Expr::Call { function } => {
                let values = operands(ir, node)
                    .map(|operand| self.eval(operand))
                    .collect::<Run<Values>>()?;
                match values.as_slice() {
                    [only] if Kind::of(ir, node) == Kind::Apply => {
                        self.call(function, spread(only))
                    }
                    values => self.call(function, values),
                }
            }
        }
    }

    fn test(&mut self, condition: NodeId) -> Run<bool> {
        arithmetic::truth(&self.eval(condition)?)
            .map_err(|_| End::Fault("a condition is not a Bool".into()))
    }

    fn binding(&mut self, binding: Binding) -> Run<()> {
        let value = self.eval(binding.value(self.ir))?;
        if let Some(variable) = binding.variable(self.ir) {
            return self.bind(variable, value);
        }
        let fields = value
            .fields()
            .filter(|fields| fields.len() == binding.binders(self.ir).count());
        let fields =
            fields.ok_or_else(|| End::Fault("a value does not fit its tuple pattern".into()))?;
        binding
            .binders(self.ir)
            .zip(fields)
            .try_for_each(|(binder, field)| self.bind(binder, field.clone()))
    }

    fn captures(&mut self, lambda: NodeId) -> Run<Rc<[NodeId]>> {
        if let Some(known) = self.captures.get(&lambda) {
            return Ok(known.clone());
        }
        let (mut seen, mut free) = (NodeSet::default(), Vec::new());
        let Expr::Lam { param, body } = Expr::of(self.ir, lambda) else {
            unreachable!("only a lambda captures")
        };
        seen.insert(param);
        for node in self.ir.subtree(body) {
            self.heap.spend(1)?;
            match self.ir.target(node) {
                Some(binder) if seen.insert(binder) => free.push(binder),
                None if matches!(Kind::of(self.ir, node), Kind::Binder | Kind::Param) => {
                    seen.insert(node);
                }
                _ => {}
            }
        }
        Ok(self.captures.entry(lambda).or_insert(free.into()).clone())
    }

    /// Runs a lambda, or a function that was passed as a value.
    fn apply(&mut self, function: &Value, argument: Value) -> Run<Value> {
        if let Value::Function(name) = function {
            return self.call(*name, &[argument]);
        }
        let Some((&Form::Closure(lambda), captured)) = function.compound() else {
            return Err(arithmetic::misfit());
        };
        let Expr::Lam { param, body } = Expr::of(self.ir, lambda) else {
            unreachable!("a closure is of a lambda")
        };
        self.scoped(|this| {
            this.captures(lambda)?
                .iter()
                .zip(captured)
                .try_for_each(|(&binder, value)| this.bind(binder, value.clone()))?;
            this.bind(param, argument)?;
            this.eval(body)
        })
    }

    /// Runs the def that fits the operands, or else the primitive of that name.
    fn call(&mut self, name: Sym, operands: &[Value]) -> Run<Value> {
        let ir = self.ir;
        self.calls += 1;
        let family = untyped(ir.str(name));
        let overloads = self.overloads.get_or_insert_with(|| {
            let mut overloads = Overloads::default();
            defs(ir).for_each(|def| {
                overloads
                    .entry(untyped(ir.str(ir.text(def))))
                    .or_default()
                    .push(def)
            });
            overloads
        });
        let fits = |&&def: &&NodeId| match param_types(ir, def).next() {
            Some(ty) if takes_packed(ir, def, operands) => {
                Constructor::of(ir, ty) == Constructor::Tuple
                    && all_conform(ir, operands, ir.children(ty))
            }
            _ => all_conform(ir, operands, param_types(ir, def)),
        };
        let candidates = overloads.get(&family).map_or(&[][..], SmallVec::as_slice);
        self.heap.spend(candidates.len() as u64 / 4)?;
        let mut fitting = candidates.iter().filter(fits).copied();
        match (fitting.next(), fitting.next()) {
            (None, _) => self.primitive(&family, operands),
            (Some(def), None) if takes_packed(ir, def, operands) => {
                let argument = self.heap.pack(operands)?;
                self.enter(def, &[argument])
            }
            (Some(def), None) => self.enter(def, operands),
            (Some(_), Some(_)) => Err(End::Unsupported(format!(
                "several defs of `{}` fit these operands",
                ir.str(name)
            ))),
        }
    }

    fn enter(&mut self, def: NodeId, arguments: &[Value]) -> Run<Value> {
        let ir = self.ir;
        self.entered.insert(def);
        let result = self.scoped(|this| {
            for (param, argument) in params(ir, def).zip(arguments) {
                this.bind(param, argument.clone())?;
                if Era::of(ir) == Era::Ks2019 {
                    this.bind_sizes(declared_type(ir, param), Some(argument))?;
                }
            }
            this.eval(body(ir, def))
        })?;
        if let Value::Zero = result {
            self.heap.zero_of(ir, declared_type(ir, def))
        } else {
            Ok(result)
        }
    }

    /// Gives each size variable of a type the length of its vector, which is zero within an empty one.
    fn bind_sizes(&mut self, ty: NodeId, value: Option<&Value>) -> Run<()> {
        let ir = self.ir;
        let items = value
            .and_then(Value::compound)
            .map_or(&[][..], |(_, items)| items);
        recurse(|| match Constructor::of(ir, ty) {
            Constructor::Tensor(_) => {
                let (size, element) = tensor_parts(ir, ty);
                if let Some(size) = size.filter(|&size| Kind::of(ir, size) == Kind::Binder) {
                    self.bind(size, Value::Integer(items.len() as i32))?;
                }
                self.bind_sizes(element, items.first())
            }
            Constructor::Tuple => ir
                .children(ty)
                .enumerate()
                .try_for_each(|(at, field)| self.bind_sizes(field, items.get(at))),
            _ => ir
                .children(ty)
                .try_for_each(|part| self.bind_sizes(part, None)),
        })
    }
}

/// In 2021 a tuple argument is the operands, unless it has one field.
fn spread(argument: &Value) -> &[Value] {
    argument
        .fields()
        .filter(|fields| fields.len() != 1)
        .unwrap_or(std::slice::from_ref(argument))
}

/// Whether a 2021 def would get the operands as the one tuple that they are.
fn takes_packed(ir: &Store, def: NodeId, operands: &[Value]) -> bool {
    Era::of(ir) == Era::Ks2021 && operands.len() != 1 && params(ir, def).count() == 1
}
