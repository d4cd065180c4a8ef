//! The rules of inferred steps.

use crate::ir::{Rule, RuleKind};

pub(super) static INLINE: Rule = Rule {
    name: "inline",
    kind: RuleKind::Inferred,
    summary: "A call is gone, and the callee's code stands in its place. It needs a pass that is named for \
        inlining or, between two files, a callee whose body the first file has.",
    before: "%r = call @twice(%x)",
    after: "%r = add %x, %x",
};

pub(super) static PROMOTE: Rule = Rule {
    name: "promote",
    kind: RuleKind::Inferred,
    summary: "A stack slot is gone with its loads and stores, and the stored values are used directly.",
    before: "%s = alloca\nstore %x, %s\n%v = load %s\nret %v",
    after: "ret %x",
};

pub(super) static FOLD: Rule = Rule {
    name: "fold",
    kind: RuleKind::Inferred,
    summary: "A value is computed in another way, or is replaced by a constant or by another value. The reason \
        reads `before => after`.",
    before: "mul %x, 2",
    after: "shl %x, 1",
};

pub(super) static CSE: Rule = Rule {
    name: "cse",
    kind: RuleKind::Inferred,
    summary: "A value is replaced by another that has the same code and the same operands.",
    before: "%a = add %x, 1\n%b = add %x, 1\nret %b",
    after: "%a = add %x, 1\nret %a",
};

pub(super) static DEAD: Rule = Rule {
    name: "dead",
    kind: RuleKind::Inferred,
    summary: "Code goes that has no side effect and whose value nothing uses, or a stack slot that is never read.",
    before: "%a = add %x, 1\nret %x",
    after: "ret %x",
};

pub(super) static HOIST: Rule = Rule {
    name: "hoist",
    kind: RuleKind::Inferred,
    summary: "Code moves out of a loop or a region, or up to a block that dominates its old one.",
    before: "loop:\n  %m = mul %a, %b",
    after: "  %m = mul %a, %b\nloop:",
};

pub(super) static SINK: Rule = Rule {
    name: "sink",
    kind: RuleKind::Inferred,
    summary: "Code moves into a loop or a region, out of a loop to a block after it, or down to a block that its \
        old one dominates.",
    before: "  %m = mul %a, %b\nthen:",
    after: "then:\n  %m = mul %a, %b",
};

pub(super) static LIFT: Rule = Rule {
    name: "lift",
    kind: RuleKind::Inferred,
    summary: "Bindings move out of the definition of another binding.",
    before: "(let (a (let (b 1) b)) a)",
    after: "(let (b 1 a b) a)",
};

pub(super) static MERGE_BLOCKS: Rule = Rule {
    name: "merge-blocks",
    kind: RuleKind::Inferred,
    summary: "A block becomes part of another, or a block that only jumps is bypassed.",
    before: "a:\n  br b\nb:\n  ret",
    after: "a:\n  ret",
};

pub(super) static SPLIT_BLOCK: Rule = Rule {
    name: "split-block",
    kind: RuleKind::Inferred,
    summary: "A block is cut in two, with a jump between the halves.",
    before: "a:\n  ret",
    after: "a:\n  br b\nb:\n  ret",
};

pub(super) static SPLIT_EDGE: Rule = Rule {
    name: "split-edge",
    kind: RuleKind::Inferred,
    summary: "One or more edges go through a new block that only jumps on.",
    before: "a:\n  br %c, b, d",
    after: "a:\n  br %c, e, d\ne:\n  br b",
};

pub(super) static FOLD_BRANCH: Rule = Rule {
    name: "fold-branch",
    kind: RuleKind::Inferred,
    summary: "A conditional branch is gone, with the blocks that only it reached.",
    before: "br true, a, b",
    after: "br a",
};

pub(super) static INVERT_BRANCH: Rule = Rule {
    name: "invert-branch",
    kind: RuleKind::Inferred,
    summary: "A branch swaps its targets, and its condition changes with them.",
    before: "br (icmp ne %x, 0), a, b",
    after: "br (icmp eq %x, 0), b, a",
};

pub(super) static SELECT: Rule = Rule {
    name: "select",
    kind: RuleKind::Inferred,
    summary: "A conditional branch is gone, and a select picks the value.",
    before: "br %c, a, b\n%v = phi [%x, a], [%y, b]",
    after: "%v = select %c, %x, %y",
};

pub(super) static UNREACHABLE: Rule = Rule {
    name: "unreachable",
    kind: RuleKind::Inferred,
    summary: "Blocks go that nothing branches to.",
    before: "  ret\nb:\n  ret",
    after: "  ret",
};

pub(super) static REDIRECT: Rule = Rule {
    name: "redirect",
    kind: RuleKind::Inferred,
    summary: "A branch goes to other blocks, in a way that no other rule describes.",
    before: "br %c, a, b",
    after: "br %c, a, d",
};

pub(super) static ROTATE: Rule = Rule {
    name: "rotate",
    kind: RuleKind::Inferred,
    summary: "A loop's test moves from its top to its bottom. It needs a pass that is named for rotation.",
    before: "while (c) { body }",
    after: "if (c) do { body } while (c)",
};

pub(super) static UNROLL: Rule = Rule {
    name: "unroll",
    kind: RuleKind::Inferred,
    summary: "A loop's body is repeated, or its first iterations are peeled. It needs a pass that is named for \
        unrolling.",
    before: "for (i = 0; i < 2; i++) f(i)",
    after: "f(0); f(1)",
};

pub(super) static UNSWITCH: Rule = Rule {
    name: "unswitch",
    kind: RuleKind::Inferred,
    summary: "A condition leaves a loop. It needs a pass that is named for unswitching.",
    before: "while (c) { if (k) f() }",
    after: "if (k) while (c) f(); else while (c) {}",
};

pub(super) static VECTORIZE: Rule = Rule {
    name: "vectorize",
    kind: RuleKind::Inferred,
    summary: "A loop gets a copy that works on vectors, or scalar operations become vector operations.",
    before: "add i32 %a0, %b0\nadd i32 %a1, %b1",
    after: "add <2 x i32> %a, %b",
};

pub(super) static DELETE_LOOP: Rule = Rule {
    name: "delete-loop",
    kind: RuleKind::Inferred,
    summary: "A loop is gone, and no code stands in its place.",
    before: "while (i < n) i++;\nreturn",
    after: "return",
};

pub(super) static MOVED: Rule = Rule {
    name: "moved",
    kind: RuleKind::Inferred,
    summary: "The same code stands elsewhere.",
    before: "a; b",
    after: "b; a",
};

pub(super) static INSERTED: Rule = Rule {
    name: "inserted",
    kind: RuleKind::Inferred,
    summary: "Only the second program has this code.",
    before: "a",
    after: "a; b",
};

pub(super) static REMOVED: Rule = Rule {
    name: "removed",
    kind: RuleKind::Inferred,
    summary: "Only the first program has this code.",
    before: "a; b",
    after: "a",
};

pub(super) static REPLACED: Rule = Rule {
    name: "replaced",
    kind: RuleKind::Inferred,
    summary: "Code differs in a way that no other rule describes. The reason gives the code before and after, or \
        counts it.",
    before: "store %x, %p",
    after: "call @memset(%p, 0, 4)",
};

pub(super) static FLAGS: Rule = Rule {
    name: "flags",
    kind: RuleKind::Bookkeeping,
    summary: "Only flags, attributes or metadata change, such as `nsw`, `noundef`, `!tbaa` or `killed`.",
    before: "add %a, %b",
    after: "add nsw %a, %b",
};

pub(super) static LCSSA: Rule = Rule {
    name: "lcssa",
    kind: RuleKind::Bookkeeping,
    summary: "A phi comes or goes that has the same value on every edge, as loop-closed SSA form puts at the exits \
        of loops.",
    before: "ret %x",
    after: "%x.lcssa = phi [%x, loop]\nret %x.lcssa",
};

pub(super) static DEBUG_INFO: Rule = Rule {
    name: "debug-info",
    kind: RuleKind::Bookkeeping,
    summary: "Only statements change that inform a debugger.",
    before: "#dbg_value(%x)",
    after: "#dbg_value(poison)",
};

pub(super) static LIVENESS: Rule = Rule {
    name: "liveness",
    kind: RuleKind::Bookkeeping,
    summary: "Only marks change that say where a variable or a register is live.",
    before: "StorageLive(_2); f()",
    after: "f()",
};

pub(super) static DECLARATIONS: Rule = Rule {
    name: "declarations",
    kind: RuleKind::Bookkeeping,
    summary: "Only declarations change: of variables, of scopes, or of the parts of a stack frame.",
    before: "let _2: u32; f()",
    after: "f()",
};

/// The rules of inferred steps.
pub static RULES: [&Rule; 30] = [
    &INLINE,
    &PROMOTE,
    &FOLD,
    &CSE,
    &DEAD,
    &HOIST,
    &SINK,
    &LIFT,
    &MERGE_BLOCKS,
    &SPLIT_BLOCK,
    &SPLIT_EDGE,
    &FOLD_BRANCH,
    &INVERT_BRANCH,
    &SELECT,
    &UNREACHABLE,
    &REDIRECT,
    &ROTATE,
    &UNROLL,
    &UNSWITCH,
    &VECTORIZE,
    &DELETE_LOOP,
    &MOVED,
    &INSERTED,
    &REMOVED,
    &REPLACED,
    &FLAGS,
    &LCSSA,
    &DEBUG_INFO,
    &LIVENESS,
    &DECLARATIONS,
];
