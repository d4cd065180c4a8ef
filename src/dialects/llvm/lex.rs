//! LLVM's tokens and keywords.

use crate::dialects::lines::cut::{is_name_byte, run_end};

/// The token at `at`, or nothing at the end of the text. A name has its sigil.
#[inline(always)]
pub(super) fn token(text: &str, at: usize) -> &str {
    let end = match text.as_bytes()[at..] {
        [] => at,
        [b'"', ..] | [b'!', ..] | [b'%' | b'@' | b'$', b'"', ..] => quoted_end(text, at),
        [byte, ..] if is_name_byte(byte) || matches!(byte, b'%' | b'@' | b'#' | b'^') => {
            run_end(text, at + 1, is_name_byte)
        }
        _ => at + 1,
    };
    &text[at..end]
}

/// The end of a token that may have quotes or escapes. A backslash does not escape a quote: that is written `\22`.
fn quoted_end(text: &str, at: usize) -> usize {
    let bytes = text.as_bytes();
    let quote = at + usize::from(bytes[at] != b'"');
    if bytes.get(quote) != Some(&b'"') {
        return run_end(text, quote, |byte| is_name_byte(byte) || byte == b'\\');
    }
    memchr::memchr(b'"', &bytes[quote + 1..]).map_or(text.len(), |length| quote + length + 2)
}

#[inline(always)]
pub(super) fn is_type(word: &str) -> bool {
    match word.as_bytes() {
        [b'i' | b'b', b'0'..=b'9', width @ ..] => width.iter().all(u8::is_ascii_digit),
        b"ptr" | b"void" | b"label" | b"float" | b"double" | b"half" | b"bfloat" | b"fp128"
        | b"x86_fp80" | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"token" | b"target" => true,
        _ => false,
    }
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
