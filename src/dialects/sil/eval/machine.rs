//! Control flow: branches, calls and returns. Calls have a stack of their own, so recursion may be deep.

use super::builtins::Builtin;
use super::data::Datum;
use super::is_direct;
use crate::dialects::sil::lex::{self, Lexeme};
use crate::dialects::sil::node::{Kind, View};
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::{Declarations, member_name};
use crate::ir::{End, NodeId, NodeMap, NodeSet, Store, Sym};
use crate::text::limits::RUN_DEPTH;
use rustc_hash::FxHashMap;
use std::mem::take;

/// An instruction with more operands or cases than this costs fuel for each further one.
const FREE_WIDTH: usize = 8;

pub struct Machine<'a> {
    pub ir: &'a Store,
    fuel: u64,
    /// The values of the running call.
    values: NodeMap<Datum<'a>>,
    /// Each waiting `apply`, with its function's values.
    callers: Vec<(NodeId, NodeMap<Datum<'a>>)>,
    pub cells: FxHashMap<u64, Datum<'a>>,
    pub cells_made: u64,
    pub known: Known<'a>,
    /// The functions that have started to run.
    pub entered: NodeSet,
}

/// What has been read from templates, so that a loop reads each only once.
#[derive(Default)]
pub struct Known<'a> {
    pub literals: FxHashMap<Sym, Datum<'a>>,
    pub builtins: FxHashMap<Sym, Builtin<'a>>,
    pub names: FxHashMap<Sym, &'a str>,
    pub indices: FxHashMap<Sym, usize>,
    pub declarations: Option<Declarations>,
    callees: FxHashMap<Sym, NodeId>,
    functions: Option<FxHashMap<&'a str, NodeId>>,
}

impl<'a> Machine<'a> {
    pub fn new(ir: &'a Store, fuel: u64) -> Machine<'a> {
        let (values, callers, cells, known, entered) = Default::default();
        Machine {
            ir,
            fuel,
            values,
            callers,
            cells,
            cells_made: 0,
            known,
            entered,
        }
    }

    pub fn run(&mut self, function: NodeId, arguments: Vec<Datum<'a>>) -> Result<Datum<'a>, End> {
        let ir = self.ir;
        let mut at = self.start(function, arguments)?;
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(End::OutOfFuel)?;
            let goes_on = |after| {
                ir.next(after)
                    .ok_or_else(|| End::Fault("a block has no terminator".into()))
            };
            at = match ir.op(at) {
                Op::Br => self.follow(self.edge(at, 0))?,
                Op::CondBr => self.follow(
                    self.edge(at, usize::from(self.operand(at, 0)?.integer()?.bits == 0)),
                )?,
                Op::SwitchEnum => self.switch_enum(at)?,
                Op::SwitchValue => self.switch_value(at)?,
                Op::Apply => self.call(at)?,
                Op::Return => {
                    let result = self.operand(at, 0)?;
                    let Some((call, values)) = self.callers.pop() else {
                        return Ok(result);
                    };
                    self.values = values;
                    self.define(call, [result]);
                    goes_on(call)?
                }
                Op::Unreachable => return Err(End::Fault("it reaches an unreachable".into())),
                _ => {
                    self.execute(at)?;
                    goes_on(at)?
                }
            };
        }
    }

    pub fn define(&mut self, instruction: NodeId, results: impl IntoIterator<Item = Datum<'a>>) {
        self.values
            .extend(self.ir.results(instruction).zip(results));
    }

    fn read(&self, operand: NodeId) -> Result<Datum<'a>, End> {
        if self.ir.is(operand, Kind::Undef) {
            return Ok(Datum::Undef);
        }
        let value = self
            .ir
            .target(operand)
            .and_then(|value| self.values.get(&value));
        value
            .cloned()
            .ok_or_else(|| End::Fault("a value is used before it is defined".into()))
    }

    pub fn read_all(
        &mut self,
        operands: impl Iterator<Item = NodeId>,
    ) -> Result<Vec<Datum<'a>>, End> {
        let data: Vec<Datum> = operands
            .map(|operand| self.read(operand))
            .collect::<Result<_, _>>()?;
        self.pay_for(data.len());
        Ok(data)
    }

    fn pay_for(&mut self, width: usize) {
        self.fuel = self
            .fuel
            .saturating_sub(width.saturating_sub(FREE_WIDTH) as u64);
    }

    pub fn operand(&self, instruction: NodeId, index: usize) -> Result<Datum<'a>, End> {
        self.read(
            self.ir
                .operands(instruction)
                .nth(index)
                .ok_or_else(|| self.unsupported(instruction))?,
        )
    }

    pub fn unsupported(&self, instruction: NodeId) -> End {
        End::Unsupported(format!(
            "the interpreter cannot run this {}",
            self.ir.str(self.ir.text(instruction))
        ))
    }

    fn edge(&self, terminator: NodeId, index: usize) -> Option<NodeId> {
        self.ir.edges(self.ir.parent(terminator)?).nth(index)
    }

    fn follow(&mut self, edge: Option<NodeId>) -> Result<NodeId, End> {
        let ir = self.ir;
        let arguments = self.read_all(edge.into_iter().flat_map(|edge| ir.children(edge)))?;
        self.enter(edge.and_then(|edge| ir.target(edge)), arguments)
    }

    /// Assigns a block's arguments all at once, and gives its first instruction.
    fn enter(&mut self, block: Option<NodeId>, arguments: Vec<Datum<'a>>) -> Result<NodeId, End> {
        let ir = self.ir;
        let block = block.filter(|&block| ir.parameters(block).count() == arguments.len());
        let first = block.and_then(|block| {
            self.values.extend(ir.parameters(block).zip(arguments));
            ir.instructions(block).next()
        });
        first.ok_or_else(|| {
            End::Fault("a branch or a call has no block that takes its arguments".into())
        })
    }

    fn switch_enum(&mut self, at: NodeId) -> Result<NodeId, End> {
        let ir = self.ir;
        let value = self.operand(at, 0)?;
        let Datum::Aggregate(case) = &value else {
            return Err(value.unfit("an enum"));
        };
        let cases = lex::members(ir.template(at));
        let found = cases
            .clone()
            .position(|known| member_name(known) == member_name(case.name));
        let index = found.unwrap_or_else(|| cases.count());
        self.pay_for(index);
        let block = self.edge(at, index).and_then(|edge| ir.target(edge));
        let passed = if found.is_some() {
            value.part(0)
        } else {
            value.clone()
        };
        let takes_it = block.is_some_and(|block| ir.parameters(block).next().is_some());
        self.enter(block, Vec::from_iter(takes_it.then_some(passed)))
    }

    fn switch_value(&mut self, at: NodeId) -> Result<NodeId, End> {
        let operands = self.read_all(self.ir.operands(at))?;
        let numbers: Vec<u64> = operands
            .iter()
            .map(|it| Ok(it.integer()?.bits))
            .collect::<Result<_, End>>()?;
        let (wanted, cases) = numbers.split_first().ok_or_else(|| self.unsupported(at))?;
        self.follow(
            self.edge(
                at,
                cases
                    .iter()
                    .position(|case| case == wanted)
                    .unwrap_or(cases.len()),
            ),
        )
    }

    fn call(&mut self, at: NodeId) -> Result<NodeId, End> {
        let callee = match self.operand(at, 0)? {
            Datum::Function(reference) => self.callee(reference)?,
            other => return Err(other.unfit("a function")),
        };
        if self.callers.len() == RUN_DEPTH {
            return Err(End::Unsupported(format!(
                "calls nest deeper than the interpreter's limit of {RUN_DEPTH}"
            )));
        }
        let arguments = self.read_all(self.ir.arguments(at))?;
        self.callers.push((at, take(&mut self.values)));
        self.start(callee, arguments)
    }

    fn start(&mut self, function: NodeId, arguments: Vec<Datum<'a>>) -> Result<NodeId, End> {
        self.entered.insert(function);
        self.enter(self.ir.entry_block(function), arguments)
    }

    /// The function that a `function_ref` names. One from elsewhere that never returns is taken to trap.
    fn callee(&mut self, reference: NodeId) -> Result<NodeId, End> {
        let ir = self.ir;
        if let Some(&callee) = self.known.callees.get(&ir.extra(reference)) {
            return Ok(callee);
        }
        let name = ir
            .token(reference, Lexeme::Symbol)
            .unwrap_or_default()
            .trim_start_matches('@');
        let named = |function| (ir.str(ir.text(function)), function);
        let functions = self
            .known
            .functions
            .get_or_insert_with(|| ir.functions().map(named).collect());
        let callee = match functions.get(name).copied() {
            Some(callee) if is_direct(ir.function_type(callee)) => callee,
            Some(_) => {
                return Err(End::Unsupported(format!(
                    "{name} takes or gives a value indirectly"
                )));
            }
            None if ir.template(reference).ends_with("-> Never") => {
                return Err(End::Trap(format!("it calls {name}")));
            }
            None => return Err(End::Unsupported(format!("{name} has no body here"))),
        };
        self.known.callees.insert(ir.extra(reference), callee);
        Ok(callee)
    }
}
