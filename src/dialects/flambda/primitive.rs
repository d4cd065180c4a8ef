//! What a primitive's printed name says about it.

use super::term::Kind;
use crate::ir::{NodeId, Store};

/// A primitive's name, taken apart.
#[derive(Clone, Copy, Debug)]
pub struct Primitive<'a> {
    /// The name without its number and its bracketed parts: `field`, `array.get`, and `n+` for `-48+`.
    pub stem: &'a str,
    /// Its tag, index or constant, or zero.
    pub number: i64,
    /// Whether its result is allocated in a region.
    pub is_local: bool,
}

impl<'a> Primitive<'a> {
    /// Reads the name of a node, if that is a primitive.
    pub fn of(ir: &'a Store, node: NodeId) -> Option<Primitive<'a>> {
        (Kind::of(ir, node) == Kind::Primitive).then(|| Primitive::named(ir.str(ir.text(node))))
    }

    /// Takes a name apart.
    pub fn named(name: &'a str) -> Primitive<'a> {
        let numbered = |stem, digits: Option<&str>| Some((stem, digits?.parse().ok()?));
        let offset = numbered("n+", name.strip_suffix('+'))
            .or_else(|| numbered("+:=", name.strip_prefix("+:=")));
        if let Some((stem, number)) = offset {
            return Primitive {
                stem,
                number,
                is_local: false,
            };
        }
        let stem = match name.split([' ', '[', '(']).next().unwrap_or(name) {
            _ if name.starts_with("setfield") && name.ends_with("_computed") => "setfield_computed",
            stem => stem,
        };
        let number = name
            .rsplit_once(' ')
            .and_then(|(_, digits)| digits.parse().ok())
            .unwrap_or(0);
        let is_local =
            name.ends_with("[L]") || (name.contains("local") && !name.starts_with("caml_"));
        Primitive {
            stem,
            number,
            is_local,
        }
    }

    /// The index that it reads, if it is a plain field read.
    pub fn field(self) -> Option<usize> {
        let reads = matches!(self.stem, "field" | "field_imm" | "field_mut" | "field_int");
        if reads {
            usize::try_from(self.number).ok()
        } else {
            None
        }
    }

    /// Whether it builds a block whose fields never change.
    pub fn makes_immutable_block(self) -> bool {
        matches!(self.stem, "makeblock" | "makelocalblock")
    }

    /// Whether it builds a block or an array from its operands.
    pub fn makes(self) -> bool {
        let made = self
            .stem
            .strip_prefix("make")
            .map(|rest| rest.trim_start_matches("local").trim_end_matches("local"));
        let made = made.map(|made| made.trim_end_matches("_unique").trim_end_matches("_imm"));
        matches!(
            made,
            Some("block" | "mutable" | "floatblock" | "array" | "_immarray" | "_uniquearray")
        )
    }

    /// Whether it builds or copies a block or an array.
    pub fn allocates(self) -> bool {
        self.makes()
            || matches!(
                self.stem,
                "duparray" | "duparray_imm" | "duparray_unique" | "duprecord"
            )
    }

    /// The position of the operand whose contents it changes, if there is one.
    pub fn written_operand(self) -> Option<usize> {
        match self.stem {
            "caml_blit_string" | "caml_blit_bytes" | "caml_array_blit" => Some(2),
            "+:=" | "atomic_exchange" | "atomic_cas" | "atomic_fetch_add" | "caml_fill_bytes"
            | "caml_array_fill" => Some(0),
            stem if stem.starts_with("setf") || stem.ends_with("set") => Some(0),
            _ => None,
        }
    }

    /// Whether it always raises its operand.
    pub fn raises(self) -> bool {
        matches!(self.stem, "raise" | "reraise" | "raise_notrace")
    }
}
