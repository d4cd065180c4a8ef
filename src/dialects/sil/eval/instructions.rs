//! The instructions that go on to the next one.

use super::builtins;
use super::data::{Datum, Integer, PARTS, Scalar, too_many_parts};
use super::machine::Machine;
use crate::dialects::sil::lex::{self, Lexeme};
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::{Op, Yields};
use crate::dialects::sil::types::{Declarations, member_name};
use crate::ir::{End, NodeId, Store};
use crate::text::limits::RUN_DEPTH;
use std::rc::Rc;

impl<'a> Machine<'a> {
    pub fn execute(&mut self, at: NodeId) -> Result<(), End> {
        use Op::*;
        let ir = self.ir;
        match ir.op(at) {
            DebugValue | EndAccess | EndBorrow | DestroyValue | DestroyAddr | FixLifetime
            | RetainValue | ReleaseValue => {}
            CondFail if self.operand(at, 0)?.integer()?.bits == 0 => {}
            CondFail => {
                return Err(End::Trap(ir.quoted(at).unwrap_or("cond_fail").to_owned()));
            }
            Store => self.store(at, self.operand(at, 0)?)?,
            CopyAddr => self.store(at, self.load(at)?)?,
            DeallocStack => {
                let (cell, _) = self.address(at, 0)?;
                self.cells.remove(&cell).ok_or_else(freed)?;
            }
            DestructureStruct | DestructureTuple => {
                let whole = self.operand(at, 0)?;
                self.define(at, (0..).map(|index| whole.part(index)));
            }
            _ => {
                let result = self.compute(at)?;
                self.define(at, [result]);
            }
        }
        Ok(())
    }

    fn compute(&mut self, at: NodeId) -> Result<Datum<'a>, End> {
        use Op::*;
        let (ir, template) = (self.ir, self.ir.extra(at));
        Ok(match ir.op(at) {
            IntegerLiteral => self
                .known
                .literals
                .entry(template)
                .or_insert_with(|| literal(ir, at))
                .clone(),
            FunctionRef => Datum::Function(at),
            Builtin => {
                let name = || ir.quoted(at).unwrap_or_default();
                let builtin = *self
                    .known
                    .builtins
                    .entry(template)
                    .or_insert_with(|| builtins::Builtin::named(name()));
                builtin.apply(&self.read_all(ir.arguments(at))?)?
            }
            Tuple => Datum::aggregate("", self.read_all(ir.operands(at))?)?,
            Struct | Enum => {
                let name = *self
                    .known
                    .names
                    .entry(template)
                    .or_insert_with(|| aggregate_name(ir, at));
                Datum::aggregate(name, self.read_all(ir.operands(at))?)?
            }
            StructExtract | TupleExtract => self.operand(at, 0)?.part(self.index(at)?),
            UncheckedEnumData => self.operand(at, 0)?.part(0),
            StructElementAddr | TupleElementAddr => {
                let (cell, path) = self.address(at, 0)?;
                if path.len() == PARTS {
                    return Err(too_many_parts());
                }
                Datum::Address(
                    cell,
                    path.iter().copied().chain([self.index(at)?]).collect(),
                )
            }
            AllocStack if self.cells.len() == RUN_DEPTH => {
                return Err(End::Unsupported(format!(
                    "its live stack cells pass the interpreter's limit of {RUN_DEPTH}"
                )));
            }
            AllocStack => {
                self.cells_made += 1;
                self.cells.insert(self.cells_made, Datum::Uninitialised);
                Datum::Address(self.cells_made, Rc::new([]))
            }
            Load | LoadBorrow => self.load(at)?,
            BeginAccess | BeginBorrow | CopyValue | MoveValue | ThinToThickFunction => {
                self.operand(at, 0)?
            }
            op if op.yields() == Yields::Pure => Datum::Opaque(op.name()),
            _ => return Err(self.unsupported(at)),
        })
    }

    fn address(&self, at: NodeId, index: usize) -> Result<(u64, Rc<[usize]>), End> {
        match self.operand(at, index)? {
            Datum::Address(cell, path) => Ok((cell, path)),
            other => Err(other.unfit("a stack address")),
        }
    }

    /// Reads at an instruction's first operand.
    fn load(&self, at: NodeId) -> Result<Datum<'a>, End> {
        let (cell, path) = self.address(at, 0)?;
        Ok(path.iter().fold(
            self.cells.get(&cell).ok_or_else(freed)?.clone(),
            |whole, &index| whole.part(index),
        ))
    }

    /// Writes at an instruction's second operand.
    fn store(&mut self, at: NodeId, value: Datum<'a>) -> Result<(), End> {
        let (cell, path) = self.address(at, 1)?;
        let content = self.cells.get_mut(&cell).ok_or_else(freed)?;
        *content = content.with(&path, value)?;
        Ok(())
    }

    /// The position of the field or element that an instruction selects.
    fn index(&mut self, at: NodeId) -> Result<usize, End> {
        let ir = self.ir;
        if let Some(&index) = self.known.indices.get(&ir.extra(at)) {
            return Ok(index);
        }
        let selector = ir.selector(at);
        let index = match selector.trim_start_matches('#').rsplit_once('.') {
            None => selector.parse().ok(),
            Some((ty, "_value")) if Scalar::of(ty).is_some() => Some(0),
            Some((ty, _)) => {
                let declarations = self
                    .known
                    .declarations
                    .get_or_insert_with(|| Declarations::of(ir));
                declarations.field_index(ty, member_name(selector))
            }
        };
        let index = index.filter(|&index| index < PARTS);
        let index = index
            .ok_or_else(|| End::Unsupported(format!("the module does not declare {selector}")))?;
        self.known.indices.insert(ir.extra(at), index);
        Ok(index)
    }
}

fn freed() -> End {
    End::Fault("it uses a stack cell after its dealloc_stack".into())
}

/// A literal wider than 64 bits is not modelled.
fn literal<'a>(ir: &Store, at: NodeId) -> Datum<'a> {
    let width = match lex::types(ir.template(at))
        .next()
        .and_then(|ty| ty.strip_prefix("Builtin."))
    {
        Some("IntLiteral") => ir.selector(at).parse::<i64>().ok().map(|_| 64),
        ty => ty.and_then(Integer::width_of),
    };
    let digits = ir.selector(at);
    let number = digits
        .strip_prefix("0x")
        .map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16));
    width
        .zip(number.ok())
        .map_or(Datum::Opaque("integer_literal"), |(width, it)| {
            Datum::Integer(Integer::new(it, width))
        })
}

/// A struct's type, or an enum's case with the dot before it.
fn aggregate_name(ir: &Store, at: NodeId) -> &str {
    match ir
        .token(at, Lexeme::Member)
        .and_then(|case| case.split('!').next())
    {
        Some(case) => &case[case.rfind('.').unwrap_or(0)..],
        None => lex::types(ir.template(at)).next().unwrap_or_default(),
    }
}
