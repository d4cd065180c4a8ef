//! Arithmetic on integers, floats and boxed integers.

use super::heap::{Abort, Heap, Run, Value, fault};
use crate::dialects::flambda::primitive::Primitive;
use std::cmp::Ordering;

/// Whether an order satisfies a comparison operator.
pub(super) fn comparison(name: &str) -> Option<fn(Option<Ordering>) -> bool> {
    Some(match name {
        "==" => |order| order == Some(Ordering::Equal),
        "!=" => |order| order != Some(Ordering::Equal),
        "<" => |order| order.is_some_and(Ordering::is_lt),
        "<=" => |order| order.is_some_and(Ordering::is_le),
        ">" => |order| order.is_some_and(Ordering::is_gt),
        ">=" => |order| order.is_some_and(Ordering::is_ge),
        _ => return None,
    })
}

/// An operation on two integers of some width. None stands for a division by zero.
type Binary = fn(i64, i64, u32) -> Option<i64>;

fn binary(name: &str) -> Option<Binary> {
    Some(match name {
        "+" => |a, b, _| Some(a.wrapping_add(b)),
        "-" => |a, b, _| Some(a.wrapping_sub(b)),
        "*" => |a, b, _| Some(a.wrapping_mul(b)),
        "/" | "/u" => |a, b, _| (b != 0).then(|| a.wrapping_div(b)),
        "mod" | "mod_unsafe" => |a, b, _| (b != 0).then(|| a.wrapping_rem(b)),
        "and" | "&&" => |a, b, _| Some(a & b),
        "or" | "||" => |a, b, _| Some(a | b),
        "xor" => |a, b, _| Some(a ^ b),
        "lsl" => |a, b, _| Some(a.wrapping_shl(b as u32)),
        "asr" => |a, b, _| Some(a.wrapping_shr(b as u32)),
        "lsr" => |a, b, width| Some(unsigned(a, width).wrapping_shr(b as u32) as i64),
        _ => return None,
    })
}

/// The operator that a name stands for in the operations on boxed integers and in the C runtime.
pub(super) fn operator(name: &str) -> &str {
    match name {
        "add" => "+",
        "sub" => "-",
        "mul" => "*",
        "div" => "/",
        "div_unsafe" => "/u",
        "equal" => "==",
        "notequal" => "!=",
        "lessthan" => "<",
        "lessequal" => "<=",
        "greaterthan" => ">",
        "greaterequal" => ">=",
        _ => name,
    }
}

pub(super) fn unsigned(number: i64, width: u32) -> u64 {
    number as u64 & (u64::MAX >> (64 - width))
}

/// A float operator without its dot, or a C function by the name between `caml_` and `_float`.
fn float_function(name: &str) -> Option<fn(f64, f64) -> f64> {
    Some(match name {
        "~" => |a, _| -a,
        "abs" => |a, _| a.abs(),
        "+" => |a, b| a + b,
        "-" => |a, b| a - b,
        "*" => |a, b| a * b,
        "/" => |a, b| a / b,
        "fmod" => |a, b| a % b,
        "power" => f64::powf,
        "atan2" => f64::atan2,
        "hypot" => f64::hypot,
        "copysign" => f64::copysign,
        "sqrt" => |a, _| a.sqrt(),
        "exp" => |a, _| a.exp(),
        "log" => |a, _| a.ln(),
        "log10" => |a, _| a.log10(),
        "sin" => |a, _| a.sin(),
        "cos" => |a, _| a.cos(),
        "tan" => |a, _| a.tan(),
        "asin" => |a, _| a.asin(),
        "acos" => |a, _| a.acos(),
        "atan" => |a, _| a.atan(),
        "sinh" => |a, _| a.sinh(),
        "cosh" => |a, _| a.cosh(),
        "tanh" => |a, _| a.tanh(),
        "floor" => |a, _| a.floor(),
        "ceil" => |a, _| a.ceil(),
        "trunc" => |a, _| a.trunc(),
        "round" => |a, _| a.round(),
        _ => return None,
    })
}

/// The width of the boxed integers that a name starts with.
pub(super) fn boxed_width(name: &str) -> Option<u32> {
    match name {
        "Int32" | "int32" => Some(32),
        "Int64" | "int64" | "Nativeint" | "nativeint" => Some(64),
        _ => None,
    }
}

/// Each of these gives nothing for a primitive that is not its own.
impl Heap<'_> {
    pub fn integer_operation(&mut self, op: Primitive, args: &[Value]) -> Run<Option<Value>> {
        Ok(Some(match (op.stem, args) {
            ("n+", &[a]) => Value::int(self.integer(a)?.wrapping_add(op.number)),
            ("~", &[a]) => Value::int(self.integer(a)?.wrapping_neg()),
            ("not", &[a]) => (self.integer(a)? == 0).into(),
            ("bswap16", &[a]) => Value::Int((self.integer(a)? as u16).swap_bytes().into()),
            ("isint", &[a]) => self.is_int(a)?.into(),
            ("isout", &[high, a]) => {
                ((self.integer(high)? as u64) < self.integer(a)? as u64).into()
            }
            ("==" | "!=", &[a, b]) => (self.is_identical(a, b)? == (op.stem == "==")).into(),
            (name, &[a, b]) if let Some(apply) = binary(name) => {
                let result = apply(self.integer(a)?, self.integer(b)?, 63);
                Value::int(self.divided(name, result)?)
            }
            (name, &[a, b]) if let Some(holds) = comparison(name) => {
                holds(Some(self.integer(a)?.cmp(&self.integer(b)?))).into()
            }
            _ => return Ok(None),
        }))
    }

    fn divided(&mut self, name: &str, result: Option<i64>) -> Run<i64> {
        match result {
            Some(result) => Ok(result),
            None if name == "/u" || name.ends_with("unsafe") => {
                fault("it divides by zero without a check")
            }
            None => Err(Abort::Raise(self.exception("Division_by_zero")?)),
        }
    }

    pub fn float_operation(&mut self, op: Primitive, args: &[Value]) -> Run<Option<Value>> {
        let float = |number| Value::Float(number, self.place(op.is_local));
        let c_name = op
            .stem
            .strip_prefix("caml_")
            .and_then(|name| name.strip_suffix("_float"));
        let operator = op.stem.strip_suffix('.').unwrap_or_default();
        Ok(Some(match (op.stem, args) {
            ("float_of_int", &[a]) => float(self.integer(a)? as f64),
            ("int_of_float", &[a]) => Value::int(self.float(a)? as i64),
            (_, &[a, ..]) if let Some(apply) = float_function(c_name.unwrap_or(operator)) => {
                float(apply(self.float(a)?, self.float(args[args.len() - 1])?))
            }
            (_, &[a, b]) if let Some(holds) = comparison(operator) => {
                holds(self.float(a)?.partial_cmp(&self.float(b)?)).into()
            }
            (_, &[a, b]) if let Some(holds) = operator.strip_prefix('!').and_then(comparison) => {
                (!holds(self.float(a)?.partial_cmp(&self.float(b)?))).into()
            }
            _ => return Ok(None),
        }))
    }

    pub fn boxed_operation(&mut self, op: Primitive, args: &[Value]) -> Run<Option<Value>> {
        let parts = op.stem.trim_start_matches("caml_").split_once(['.', '_']);
        let Some((width, name)) = parts.and_then(|(kind, name)| Some((boxed_width(kind)?, name)))
        else {
            return Ok(None);
        };
        let number = match (name, args) {
            ("to_int", &[a]) => return Ok(Some(Value::int(self.boxed(a)?))),
            ("to_float", &[a]) => return Ok(Some(Value::Float(self.boxed(a)? as f64, 0))),
            ("float_of_bits", &[a]) if width == 64 => {
                return Ok(Some(Value::Float(f64::from_bits(self.boxed(a)? as u64), 0)));
            }
            ("bits_of_float", &[a]) if width == 64 => self.float(a)?.to_bits() as i64,
            ("of_int", &[a]) => self.integer(a)?,
            ("of_float", &[a]) => self.float(a)? as i64,
            ("of_int32" | "of_int64" | "of_nativeint", &[a]) => self.boxed(a)?,
            ("neg", &[a]) => self.boxed(a)?.wrapping_neg(),
            ("bswap", &[a]) => self.boxed(a)?.swap_bytes() >> (64 - width),
            (_, &[a, b]) if let Some(apply) = binary(operator(name)) => {
                let b = if matches!(name, "lsl" | "lsr" | "asr") {
                    self.integer(b)?
                } else {
                    self.boxed(b)?
                };
                self.divided(name, apply(self.boxed(a)?, b, width))?
            }
            (_, &[a, b]) if let Some(holds) = comparison(name) => {
                return Ok(Some(
                    holds(Some(self.boxed(a)?.cmp(&self.boxed(b)?))).into(),
                ));
            }
            _ => return Ok(None),
        };
        Ok(Some(Value::Boxed(
            number << (64 - width) >> (64 - width),
            width as u8,
            self.place(op.is_local),
        )))
    }
}
