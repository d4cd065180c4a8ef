//! What LLVM's instructions mean to the matcher.

use super::{ATTRIBUTES, name_end};
use crate::dialects::lines::{self, cut::find, is_sized, template::HOLE};
use crate::dialects::words::{find_flags, group_end, is_among, words};
use crate::ir::{FindLeftovers, Naming, NodeId, Operation, Semantics, Store};
use crate::text::demangle;
use std::ops::Range;

/// The families of intrinsics that only compute a value.
const PURE_INTRINSICS: &str = "abs bitreverse bswap ceil copysign cos ctlz ctpop cttz exp expect fabs floor fma \
    fmuladd fshl fshr is log maximum maxnum minimum minnum objectsize pow ptrmask round sadd scmp sin smax smin smul \
    sqrt ssub threadlocal trunc uadd ucmp umax umin umul usub vector vscale";

pub(super) struct Llvm;

/// What an instruction with this opcode does, unless it is volatile, atomic or calls an intrinsic.
pub(in crate::dialects) fn operation_of(opcode: &str) -> Operation {
    match opcode {
        "declare" | "type" => Operation::Declaration,
        "phi" | "landingpad" => Operation::Phi,
        "select" => Operation::Select,
        "alloca" => Operation::Slot,
        "load" => Operation::Load,
        "call" => Operation::Call,
        "br" | "switch" | "ret" | "unreachable" | "invoke" | "resume" | "indirectbr" | "callbr"
        | "catchswitch" | "catchret" | "cleanupret" => Operation::Branch,
        "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr"
        | "and" | "or" | "xor" | "fneg" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" | "icmp"
        | "fcmp" | "getelementptr" | "freeze" | "extractvalue" | "insertvalue"
        | "extractelement" | "insertelement" | "shufflevector" => Operation::Pure,
        _ if is_cast(opcode) => Operation::Pure,
        _ if opcode.starts_with("#dbg") => Operation::Debug,
        _ => Operation::Effect,
    }
}

fn is_cast(opcode: &str) -> bool {
    const CASTS: &str = "trunc zext sext bitcast ptrtoint ptrtoaddr inttoptr fptrunc fpext fptoui fptosi uitofp sitofp \
        addrspacecast";
    is_among(opcode, CASTS)
}

/// The symbol that a call names just before its arguments.
fn called_symbol(code: &str) -> Option<&str> {
    let at = code.find('@')?;
    let end = name_end(code, at + 1);
    code[end..]
        .starts_with('(')
        .then(|| code[at + 1..end].trim_matches('"'))
}

/// The first type in some code, and what follows it.
fn first_type(code: &str) -> Option<(&str, &str)> {
    let mut at = 0;
    while at < code.len() {
        let rest = &code[at..];
        let end = match rest.as_bytes()[0] {
            b'<' | b'[' | b'{' => group_end(rest, 0),
            // An attribute's argument, as in `range(i32 0, 9)`.
            b'(' => {
                at += group_end(rest, 0);
                continue;
            }
            _ => rest.find([' ', ',', '(']).unwrap_or(rest.len()),
        };
        let word = &rest[..end];
        if word.starts_with(['<', '[', '{', '%'])
            || is_sized(word, &["i"])
            || matches!(word, "ptr" | "void" | "float" | "double" | "half")
        {
            return Some((word, &rest[end..]));
        }
        at += end.max(1);
    }
    None
}

/// The end of the operand, attachment or list of attributes that `at` is in.
fn operand_end(code: &str, mut at: usize) -> usize {
    while let Some((next, byte)) = find(code, at, |byte| b",([{<)]}>".contains(&byte)) {
        at = group_end(code, next);
        // A header ends in a brace, and a call may end in its operand bundles.
        if at == next || next + 1 == code.len() || byte == b'[' {
            return code[..next].trim_end().len();
        }
    }
    code.len()
}

/// The first word after the arguments of a call or the parameters of a function, where its attributes start.
fn function_attributes(code: &str, from: usize) -> Range<usize> {
    let callee_end = find(code, from, |byte| byte == b'@').map(|(at, _)| name_end(code, at + 1));
    let list = callee_end.filter(|&end| code[end..].starts_with('('));
    let start = list
        .or_else(|| Some(code.find(&format!("{HOLE}("))? + 1))
        .map_or(code.len(), |list| group_end(code, list));
    let is_more = [
        " personality ",
        " section ",
        " prefix ",
        " prologue ",
        " gc ",
    ]
    .iter()
    .any(|key| code[start..].contains(key));
    if is_more { 0..0 } else { start..start + 2 }
}

#[rustfmt::skip]
fn is_flag(word: &str) -> bool {
    matches!(
        word,
        "nsw" | "nuw" | "nusw" | "exact" | "inbounds" | "nneg" | "disjoint" | "samesign" | "tail" | "notail"
        | "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc"
        | "noundef" | "nonnull" | "noalias" | "nocapture" | "captures" | "nofree" | "readonly" | "readnone"
        | "writeonly" | "writable" | "returned" | "dereferenceable" | "dereferenceable_or_null" | "range"
        | "nofpclass" | "initializes" | "dead_on_unwind" | "dead_on_return"
        | "dso_local" | "unnamed_addr" | "local_unnamed_addr" | "fastcc"
    )
}

impl Semantics for Llvm {
    fn naming(&self) -> Naming {
        Naming::AscendingSsa
    }

    fn operation(&self, ir: &Store, statement: NodeId) -> Operation {
        let code = ir.str(ir.extra(statement));
        match operation_of(ir.str(ir.text(statement))) {
            Operation::Load if code.contains("load volatile") || code.contains("load atomic") => {
                Operation::Effect
            }
            Operation::Effect if code.starts_with('$') => Operation::Declaration,
            Operation::Call => {
                let intrinsic = called_symbol(code).and_then(|name| name.strip_prefix("llvm."));
                match intrinsic.and_then(|name| name.split('.').next()) {
                    None => Operation::Call,
                    Some("lifetime") => Operation::Liveness,
                    Some("dbg") => Operation::Debug,
                    Some(family) if is_among(family, PURE_INTRINSICS) => Operation::Pure,
                    Some(_) => Operation::Effect,
                }
            }
            operation => operation,
        }
    }

    fn callee(&self, ir: &Store, node: NodeId) -> Option<String> {
        if !matches!(ir.str(ir.text(node)), "call" | "invoke") {
            return None;
        }
        called_symbol(ir.str(ir.extra(node))).map(demangle)
    }

    fn result_type<'a>(&self, ir: &'a Store, statement: NodeId) -> Option<&'a str> {
        let (opcode, code) = (ir.str(ir.text(statement)), ir.str(ir.extra(statement)));
        let (first, rest) = first_type(code.split_once(" = ")?.1)?;
        match opcode {
            "alloca" | "getelementptr" => Some("ptr"),
            "icmp" | "fcmp" if !self.is_vector(first) => Some("i1"),
            "icmp" | "fcmp" | "extractvalue" | "extractelement" | "shufflevector" | "atomicrmw"
            | "cmpxchg" | "va_arg" => None,
            "select" => Some(first_type(rest.split_once(',')?.1)?.0),
            _ if is_cast(opcode) => Some(first_type(rest.rsplit_once(" to ")?.1)?.0),
            _ => Some(first),
        }
    }

    fn is_vector(&self, ty: &str) -> bool {
        ty.starts_with('<') && !ty.starts_with("<{")
    }

    fn flags(&self, extra: &str) -> Vec<Range<usize>> {
        let attributes_end = if extra.starts_with(ATTRIBUTES) {
            extra.find('\n').unwrap_or(0)
        } else {
            0
        };
        let attributes = function_attributes(extra, attributes_end);
        find_flags(extra, |word| {
            let (text, rest) = (&extra[word.clone()], &extra[word.end..]);
            if text == "align" {
                Some(word.end + words(rest).next()?.end)
            } else if text.starts_with('!') && extra[..word.start].ends_with(' ')
                || attributes.contains(&word.start)
            {
                Some(operand_end(extra, word.end))
            } else if word.start < attributes_end || text.starts_with(['!', '#']) || is_flag(text) {
                Some(group_end(extra, word.end))
            } else {
                None
            }
        })
    }

    fn leftovers(&self) -> Option<FindLeftovers> {
        Some(super::checks::leftovers)
    }

    fn obscures_loops(&self, pass: &str) -> bool {
        ["LoopVectorizePass", "LoopUnrollPass", "(loop-reduce)"]
            .iter()
            .any(|name| pass.contains(name))
    }

    fn address(&self, ir: &Store, statement: NodeId) -> Option<u64> {
        lines::address(ir, statement)
    }

    fn is_stable(&self, name: &str) -> bool {
        !name
            .trim_start_matches('%')
            .starts_with(|c: char| c.is_ascii_digit())
    }
}
