//! The integer builtins, which mean what LLVM's instructions of the same names do.

use super::data::{Datum, Integer};
use crate::ir::End;

/// A builtin's name, taken apart.
#[derive(Clone, Copy)]
pub struct Builtin<'a> {
    name: &'a str,
    operation: &'a str,
    /// The width of the last type in the name, which for a conversion is that of the result.
    width: Option<u32>,
}

impl<'a> Builtin<'a> {
    pub fn named(name: &'a str) -> Builtin<'a> {
        let width_in = |name: &'a str| {
            name.rsplit_once('_')
                .and_then(|(rest, ty)| Some((rest, Integer::width_of(ty)?)))
        };
        let Some((rest, width)) = width_in(name) else {
            return Builtin {
                name,
                operation: name,
                width: None,
            };
        };
        let operation = width_in(rest)
            .map_or(rest.trim_end_matches("_IntLiteral"), |(operation, _)| {
                operation
            });
        Builtin {
            name,
            operation,
            width: Some(width),
        }
    }

    pub fn apply(self, operands: &[Datum<'a>]) -> Result<Datum<'a>, End> {
        let unknown = || {
            End::Unsupported(format!(
                "the interpreter does not know builtin \"{}\"",
                self.name
            ))
        };
        match (self.operation, self.width, operands) {
            ("int_trap", ..) => Err(End::Trap("int_trap".into())),
            ("int_expect" | "assumeNonNegative", _, [first, ..]) => Ok(first.clone()),
            (_, Some(width), [only]) => {
                convert(self.operation, only.integer()?, width).ok_or_else(unknown)?
            }
            (_, Some(_), [left, right, flag @ ..]) => binary(
                self.operation,
                left.integer()?,
                right.integer()?,
                !flag.is_empty(),
            )
            .ok_or_else(unknown)?,
            _ => Err(unknown()),
        }
    }
}

type Answer<'a> = Option<Result<Datum<'a>, End>>;

fn convert<'a>(operation: &str, value: Integer, width: u32) -> Answer<'a> {
    let checked = |exact: i128, read: fn(Integer) -> i128| Some(with_overflow(exact, width, read));
    let number = match operation {
        "sext" | "sextOrBitCast" => value.signed(),
        "zext" | "zextOrBitCast" | "trunc" | "truncOrBitCast" | "bitcast" => value.unsigned(),
        "s_to_u_checked_trunc" => return checked(value.signed(), Integer::unsigned),
        "s_to_s_checked_trunc" => return checked(value.signed(), Integer::signed),
        "u_to_s_checked_trunc" => return checked(value.unsigned(), Integer::signed),
        "u_to_u_checked_trunc" => return checked(value.unsigned(), Integer::unsigned),
        _ => return None,
    };
    Some(Ok(Datum::Integer(Integer::new(number, width))))
}

fn binary<'a>(operation: &str, left: Integer, right: Integer, has_flag: bool) -> Answer<'a> {
    let width = left.width;
    let predicate = operation.strip_prefix("cmp_");
    let is_signed = operation == "ashr"
        || predicate.unwrap_or(operation).starts_with('s') && !matches!(operation, "sub" | "shl");
    let read = if is_signed {
        Integer::signed
    } else {
        Integer::unsigned
    };
    let (a, b) = (read(left), read(right));

    if let Some(predicate) = predicate {
        let holds = match predicate.trim_start_matches(['s', 'u']) {
            "eq" => a == b,
            "ne" => a != b,
            "lt" => a < b,
            "le" => a <= b,
            "gt" => a > b,
            "ge" => a >= b,
            _ => return None,
        };
        return Some(Ok(Datum::flag(holds)));
    }
    let number = match operation {
        "add" | "sadd_with_overflow" | "uadd_with_overflow" => a + b,
        "sub" | "ssub_with_overflow" | "usub_with_overflow" => a - b,
        "mul" | "smul_with_overflow" | "umul_with_overflow" => a.wrapping_mul(b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "sdiv" | "udiv" | "srem" | "urem"
            if b == 0 || read(Integer::new(a / b, width)) != a / b =>
        {
            return Some(Err(End::Fault(format!("{operation} divides {a} by {b}"))));
        }
        "sdiv" | "udiv" => a / b,
        "srem" | "urem" => a % b,
        "shl" | "lshr" | "ashr" if right.unsigned() >= width.into() => {
            return Some(Ok(Datum::Undef));
        }
        "shl" => a << right.bits,
        "lshr" | "ashr" => a >> right.bits,
        _ => return None,
    };
    // In 2018, tests wrote these with two operands, and got only the wrapped number.
    if has_flag && operation.ends_with("_with_overflow") {
        return Some(with_overflow(number, width, read));
    }
    Some(Ok(Datum::Integer(Integer::new(number, width))))
}

/// A wrapped number, and whether it differs from the exact one.
fn with_overflow<'a>(exact: i128, width: u32, read: fn(Integer) -> i128) -> Result<Datum<'a>, End> {
    let wrapped = Integer::new(exact, width);
    Datum::aggregate(
        "",
        vec![Datum::Integer(wrapped), Datum::flag(read(wrapped) != exact)],
    )
}
