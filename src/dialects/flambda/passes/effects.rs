//! What running code may do besides giving its value.

use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::Kind;
use crate::ir::{NodeId, Store};

/// From the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effects {
    None,
    /// It can be left out, but may see what other code writes.
    Reads,
    /// It may write, print, raise or never end.
    Any,
}

impl Effects {
    /// Those of the node itself, whatever its children have.
    pub fn of(ir: &Store, node: NodeId) -> Effects {
        use Kind::*;
        match Kind::of(ir, node) {
            Apply | Send | Assign | Exit | Unreachable | While | For => Effects::Any,
            ReadMutable => Effects::Reads,
            _ => self::Primitive::of(ir, node).map_or(Effects::None, Effects::of_primitive),
        }
    }

    fn of_primitive(op: Primitive) -> Effects {
        const ARITHMETIC: &str = "+ - * /u mod_unsafe ~ n+ and or xor lsl lsr asr not && || == != < <= > >= isint isout \
                                  compare_ints compare_floats compare_bints int_of_float float_of_int +. -. *. /. ~. \
                                  abs. ==. !=. <. <=. >. >=. !<. !<=. !>. !>=. string.length bytes.length array.length \
                                  bytes_to_string bytes_of_string";
        const READS: &str = "floatfield floatfieldlocal field_computed string.unsafe_get bytes.unsafe_get \
                             array.unsafe_get";
        let is_among = |stems: &str| stems.split(' ').any(|stem| stem == op.stem);
        if op.makes() {
            Effects::None
        } else if op.field().is_some() || op.allocates() || is_among(READS) {
            Effects::Reads
        } else if is_among(ARITHMETIC) {
            Effects::None
        } else {
            Effects::Any
        }
    }
}
