//! LLVM's tokens and keywords.

use crate::dialects::lines::cut::{is_name_byte, run_end};
use crate::dialects::lines::is_sized;

/// The token at `at`, or nothing at the end of the text. A name has its sigil.
#[inline]
pub(super) fn token(text: &str, at: usize) -> &str {
    let bytes = text.as_bytes();
    // A backslash does not escape a quote: that is written `\22`.
    let string_end = |quote: usize| {
        memchr::memchr(b'"', &bytes[quote + 1..]).map_or(text.len(), |length| quote + length + 2)
    };
    let end = match bytes.get(at) {
        None => at,
        Some(b'"') => string_end(at),
        Some(b'%' | b'@' | b'$' | b'!') if bytes.get(at + 1) == Some(&b'"') => string_end(at + 1),
        Some(b'!') => run_end(text, at + 1, |byte| is_name_byte(byte) || byte == b'\\'),
        Some(&byte) if is_name_byte(byte) || matches!(byte, b'%' | b'@' | b'#' | b'^') => {
            run_end(text, at + 1, is_name_byte)
        }
        Some(_) => at + 1,
    };
    &text[at..end]
}

#[inline]
pub(super) fn is_type(word: &str) -> bool {
    matches!(
        word,
        "ptr"
            | "void"
            | "label"
            | "float"
            | "double"
            | "half"
            | "bfloat"
            | "fp128"
            | "x86_fp80"
            | "ppc_fp128"
            | "x86_mmx"
            | "x86_amx"
            | "token"
            | "target"
    ) || is_sized(word, &["i", "b"])
}

/// What the reader must know of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Opcode {
    /// It has a result, and each operand has its type before it.
    Value,
    /// It has a result, and one type serves all its operands.
    Binary,
    Phi,
    LandingPad,
    /// It has a result unless it returns `void`.
    Call,
    /// A call that ends its block.
    Invoke,
    /// It ends its block, and has a result.
    CatchSwitch,
    Switch,
    /// It ends its block, and has no result.
    Terminator,
    /// It has no result.
    Effect,
    /// A record such as `#dbg_value(...)`.
    DebugRecord,
    /// It is no instruction, and belongs to no block.
    Directive,
}

impl Opcode {
    #[inline]
    pub fn of(word: &str) -> Option<Opcode> {
        Some(match word {
            "load" | "getelementptr" | "alloca" | "select" | "zext" | "sext" | "trunc"
            | "bitcast" | "ptrtoint" | "ptrtoaddr" | "inttoptr" | "addrspacecast" | "fptrunc"
            | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" | "fneg" | "freeze"
            | "extractvalue" | "insertvalue" | "extractelement" | "insertelement"
            | "shufflevector" | "cmpxchg" | "atomicrmw" | "va_arg" | "catchpad" | "cleanuppad" => {
                Opcode::Value
            }
            "icmp" | "fcmp" | "add" | "sub" | "mul" | "and" | "or" | "xor" | "shl" | "lshr"
            | "ashr" | "udiv" | "sdiv" | "urem" | "srem" | "fadd" | "fsub" | "fmul" | "fdiv"
            | "frem" => Opcode::Binary,
            "phi" => Opcode::Phi,
            "landingpad" => Opcode::LandingPad,
            "call" | "tail" | "musttail" | "notail" => Opcode::Call,
            "invoke" | "callbr" => Opcode::Invoke,
            "catchswitch" => Opcode::CatchSwitch,
            "switch" => Opcode::Switch,
            "br" | "ret" | "unreachable" | "indirectbr" | "resume" | "catchret" | "cleanupret" => {
                Opcode::Terminator
            }
            "store" | "fence" => Opcode::Effect,
            "uselistorder" | "uselistorder_bb" => Opcode::Directive,
            _ if word.starts_with("#dbg_") => Opcode::DebugRecord,
            _ => return None,
        })
    }

    pub fn ends_block(self) -> bool {
        matches!(
            self,
            Opcode::Invoke | Opcode::CatchSwitch | Opcode::Switch | Opcode::Terminator
        )
    }

    /// Whether this word starts a part of the instruction that LLVM prints on a line of its own.
    #[inline]
    pub fn continues_with(self, word: &str) -> bool {
        match self {
            Opcode::Invoke => word == "to",
            Opcode::LandingPad => matches!(word, "cleanup" | "catch" | "filter"),
            _ => false,
        }
    }
}
