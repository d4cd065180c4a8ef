//! The compiler's own primitives on blocks, arrays and strings.

use super::heap::{Abort, Heap, Run, UNIT, Value, fault};
use crate::dialects::flambda::primitive::Primitive;
use std::mem::replace;
use std::ops::Range;

impl Heap<'_> {
    /// Gives nothing for a primitive that the interpreter does not know.
    pub fn primitive(&mut self, op: Primitive, args: &[Value]) -> Run<Option<Value>> {
        let families = [
            Self::block_operation,
            Self::integer_operation,
            Self::float_operation,
            Self::boxed_operation,
            Self::c_call,
        ];
        for family in families {
            if let Some(value) = family(self, op, args)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn block_operation(&mut self, op: Primitive, args: &[Value]) -> Run<Option<Value>> {
        Ok(Some(match (op.stem, args) {
            _ if op.makes() => {
                let fields = args
                    .iter()
                    .map(|&arg| self.unboxed(op.stem.contains("array"), arg));
                self.allocate(
                    op.number as u8,
                    &fields.collect::<Run<Vec<_>>>()?,
                    op.is_local,
                )?
            }
            (_, &[block]) if op.allocates() => self.duplicate(block)?,
            (_, &[exception]) if op.raises() => return Err(Abort::Raise(exception)),
            ("opaque" | "bytes_to_string" | "bytes_of_string", &[value]) => value,
            ("field_computed", &[block, index]) => *self.field(block, self.integer(index)?)?,
            ("floatfield" | "floatfieldlocal", &[block]) => {
                let field = *self.field(block, op.number)?;
                Value::Float(self.float(field)?, self.place(op.is_local))
            }
            ("setfield_imm" | "setfield_ptr" | "setfloatfield", &[block, value]) => {
                *self.field(block, op.number)? = self.unboxed(op.stem == "setfloatfield", value)?;
                UNIT
            }
            ("setfield_computed", &[block, index, value]) => {
                *self.field(block, self.integer(index)?)? = value;
                UNIT
            }
            ("+:=", &[reference]) => self.fetch_add(reference, op.number).map(|_| UNIT)?,
            ("atomic_load_imm" | "atomic_load_ptr", &[atomic]) => *self.field(atomic, 0)?,
            ("atomic_exchange", &[atomic, value]) => replace(self.field(atomic, 0)?, value),
            ("atomic_cas", &[atomic, seen, value]) => {
                let old = *self.field(atomic, 0)?;
                let is_seen = self.is_identical(old, seen)?;
                *self.field(atomic, 0)? = if is_seen { value } else { old };
                is_seen.into()
            }
            ("atomic_fetch_add", &[atomic, amount]) => {
                self.fetch_add(atomic, self.integer(amount)?)?
            }
            ("array.length", &[array]) => Value::Int(self.block(array)?.len() as i64),
            ("array.get" | "array.unsafe_get", &[array, index]) => {
                let at = self.element(op, self.block(array)?, index)?;
                self.fields[at]
            }
            ("array.set" | "array.unsafe_set", &[array, index, value]) => {
                let at = self.element(op, self.block(array)?, index)?;
                self.fields[at] = self.unboxed(true, value)?;
                UNIT
            }
            ("string.length" | "bytes.length", &[string]) => {
                Value::Int(self.string(string)?.len() as i64)
            }
            (
                "string.get" | "string.unsafe_get" | "bytes.get" | "bytes.unsafe_get",
                &[string, index],
            ) => {
                let at = self.element(op, self.string(string)?, index)?;
                Value::Int(self.bytes[at].into())
            }
            ("bytes.set" | "bytes.unsafe_set", &[string, index, byte]) => {
                let at = self.element(op, self.string(string)?, index)?;
                self.bytes[at] = self.integer(byte)? as u8;
                UNIT
            }
            _ => return Ok(None),
        }))
    }

    fn fetch_add(&mut self, reference: Value, amount: i64) -> Run {
        let old = *self.field(reference, 0)?;
        *self.field(reference, 0)? = Value::int(self.integer(old)?.wrapping_add(amount));
        Ok(old)
    }

    /// Arrays and float records hold a copy of a float, which outlives the box that it came in.
    pub fn unboxed(&self, is_flat: bool, value: Value) -> Run {
        if is_flat && matches!(value, Value::Float(..)) {
            Ok(Value::Float(self.float(value)?, 0))
        } else {
            Ok(value)
        }
    }

    pub fn duplicate(&mut self, block: Value) -> Run {
        if let Value::Opaque(opaque) = block {
            return Ok(Value::Opaque(opaque.part("copy")));
        }
        let fields = self.fields[self.block(block)?].to_vec();
        self.allocate(self.tag(block)?, &fields, false)
    }

    fn element(&mut self, op: Primitive, mut span: Range<usize>, index: Value) -> Run<usize> {
        match usize::try_from(self.integer(index)?)
            .ok()
            .and_then(|index| span.nth(index))
        {
            Some(at) => Ok(at),
            None if op.stem.contains("unsafe") => fault(format!("{} is out of bounds", op.stem)),
            None => self.raise("Invalid_argument", "index out of bounds"),
        }
    }
}
