//! What a SIL value holds at run time.

use crate::ir::{End, NodeId};
use std::rc::Rc;

/// The most parts that one value may have. Only ill-typed code can build larger ones in a loop.
pub const PARTS: usize = 1024;

#[derive(Clone, Debug)]
pub enum Datum<'a> {
    Integer(Integer),
    Aggregate(Rc<Aggregate<'a>>),
    /// A stack cell, and the indices of a part of it.
    Address(u64, Rc<[usize]>),
    /// A `function_ref` instruction.
    Function(NodeId),
    /// The result of this instruction, which is not modelled but has no effect.
    Opaque(&'a str),
    Undef,
    /// Memory that nothing has been stored to.
    Uninitialised,
}

/// A builtin integer, without a sign.
#[derive(Clone, Copy, Debug)]
pub struct Integer {
    pub bits: u64,
    /// From 1 to 64.
    pub width: u32,
}

/// A tuple, a struct, or an enum's case with its payload.
#[derive(Debug)]
pub struct Aggregate<'a> {
    /// The struct's type, the case after a dot, or nothing for a tuple.
    pub name: &'a str,
    pub parts: Vec<Datum<'a>>,
    size: usize,
}

impl Integer {
    /// A number, wrapped to a width.
    pub fn new(number: i128, width: u32) -> Integer {
        Integer {
            bits: number as u64 & (u64::MAX >> (64 - width)),
            width,
        }
    }

    /// The width of a builtin type such as `Int32`.
    pub fn width_of(name: &str) -> Option<u32> {
        let width = if name == "Word" {
            64
        } else {
            name.strip_prefix("Int")?.parse().ok()?
        };
        (1..=64).contains(&width).then_some(width)
    }

    pub fn signed(self) -> i128 {
        i128::from((self.bits << (64 - self.width)) as i64 >> (64 - self.width))
    }

    pub fn unsigned(self) -> i128 {
        self.bits.into()
    }
}

impl<'a> Datum<'a> {
    pub fn flag(is_set: bool) -> Datum<'a> {
        Datum::Integer(Integer::new(is_set.into(), 1))
    }

    pub fn aggregate(name: &'a str, parts: Vec<Datum<'a>>) -> Result<Datum<'a>, End> {
        let size = 1 + parts
            .iter()
            .map(|part| {
                if let Datum::Aggregate(it) = part {
                    it.size
                } else {
                    1
                }
            })
            .sum::<usize>();
        if size > PARTS {
            return Err(too_many_parts());
        }
        Ok(Datum::Aggregate(Rc::new(Aggregate { name, parts, size })))
    }

    /// How a run ends that needs this datum to be something else.
    pub fn unfit(&self, wanted: &str) -> End {
        match self {
            Datum::Undef => End::Fault(format!("it needs {wanted}, and has undef")),
            Datum::Uninitialised => {
                End::Fault(format!("it needs {wanted}, and has uninitialised memory"))
            }
            Datum::Opaque(opcode) => {
                End::Unsupported(format!("the interpreter does not model this {opcode}"))
            }
            _ => End::Unsupported(format!(
                "the interpreter needs {wanted}, and has another kind of value"
            )),
        }
    }

    pub fn integer(&self) -> Result<Integer, End> {
        if let Datum::Integer(integer) = self {
            Ok(*integer)
        } else {
            Err(self.unfit("an integer"))
        }
    }

    /// A field, an element or a payload.
    pub fn part(&self, index: usize) -> Datum<'a> {
        match self {
            Datum::Aggregate(whole) => whole
                .parts
                .get(index)
                .cloned()
                .unwrap_or(Datum::Uninitialised),
            Datum::Undef | Datum::Uninitialised | Datum::Opaque(_) => self.clone(),
            _ => Datum::Opaque("projection"),
        }
    }

    /// This datum with another in the place at the end of a path.
    pub fn with(&self, path: &[usize], new: Datum<'a>) -> Result<Datum<'a>, End> {
        let Some((&index, rest)) = path.split_first() else {
            return Ok(new);
        };
        let (name, mut parts) = match self {
            Datum::Aggregate(whole) => (whole.name, whole.parts.clone()),
            Datum::Undef | Datum::Uninitialised => ("", Vec::new()),
            _ => return Err(self.unfit("a struct or a tuple")),
        };
        parts.resize(parts.len().max(index + 1), Datum::Uninitialised);
        parts[index] = parts[index].with(rest, new)?;
        Datum::aggregate(name, parts)
    }

    /// A result as Swift would print it.
    pub fn show(&self) -> Result<String, End> {
        let whole = match self {
            Datum::Integer(integer) if integer.width == 1 => return Ok(integer.bits.to_string()),
            Datum::Integer(integer) => return Ok(integer.signed().to_string()),
            Datum::Aggregate(whole) => whole,
            _ => return Err(self.unfit("a result to print")),
        };
        match (Scalar::of(whole.name), &whole.parts[..]) {
            (Some(scalar), [part]) => Ok(match part.integer()? {
                flag if scalar.width == 1 => (flag.bits == 1).to_string(),
                integer if scalar.is_signed => integer.signed().to_string(),
                integer => integer.unsigned().to_string(),
            }),
            (_, []) => Ok(whole.name.to_owned()),
            (_, [part]) if whole.name.is_empty() => part.show(),
            (_, parts) => {
                let parts: Result<Vec<String>, End> = parts.iter().map(Datum::show).collect();
                Ok(format!("{}({})", whole.name, parts?.join(", ")))
            }
        }
    }
}

pub fn too_many_parts() -> End {
    End::Unsupported(format!("a value has more than {PARTS} parts"))
}

/// A type that a user can pass: a builtin integer, or one of the standard library's structs around one.
#[derive(Clone, Copy)]
pub struct Scalar<'a> {
    name: &'a str,
    width: u32,
    is_signed: bool,
}

impl<'a> Scalar<'a> {
    pub fn of(ty: &'a str) -> Option<Scalar<'a>> {
        let name = ty.trim_start_matches("Swift.");
        let width = match name.trim_start_matches("Builtin.").trim_start_matches('U') {
            "Bool" => 1,
            "Int" => 64,
            builtin => Integer::width_of(builtin)?,
        };
        Some(Scalar {
            name,
            width,
            is_signed: !name.starts_with('U') && width > 1,
        })
    }

    fn bounds(self) -> (i128, i128) {
        let size = 1 << self.width;
        if self.is_signed {
            (-size / 2, size / 2 - 1)
        } else {
            (0, size - 1)
        }
    }

    /// A value of the type that is like a number.
    pub fn nearest(self, number: i128) -> i128 {
        if self.width == 1 {
            number & 1
        } else {
            number.clamp(self.bounds().0, self.bounds().1)
        }
    }

    pub fn parse(self, text: &str) -> Result<Datum<'a>, String> {
        let (least, most) = self.bounds();
        let number = match text {
            "true" | "-1" if self.width == 1 => Some(1),
            "false" if self.width == 1 => Some(0),
            _ => text
                .parse()
                .ok()
                .filter(|number| (least..=most).contains(number)),
        };
        let number = number.ok_or_else(|| match self.width {
            1 => format!("`{text}` is no {}; write true or false", self.name),
            _ => format!(
                "`{text}` is no {}; write an integer from {least} to {most}",
                self.name
            ),
        })?;
        let integer = Datum::Integer(Integer::new(number, self.width));
        if self.name.starts_with("Builtin.") {
            return Ok(integer);
        }
        Ok(Datum::Aggregate(Rc::new(Aggregate {
            name: self.name,
            parts: vec![integer],
            size: 2,
        })))
    }
}
