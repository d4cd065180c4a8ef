//! The passes whose remarks irstep asks for, and what those are about.

use super::Remark;
use crate::ir::{Rule, RuleKind};

macro_rules! rules {
    ($($id:ident $name:literal $summary:literal)+) => {
        $(static $id: Rule = Rule {
            name: $name,
            kind: RuleKind::Decline,
            summary: $summary,
            before: "",
            after: "",
        };)+

        /// The rules of the declined rewrites that remarks become.
        pub(crate) static RULES: &[&Rule] = &[$(&$id),+];
    };
}

rules! {
    NOT_INLINED "not-inlined" "The compiler says why it left a call as a call."
    NOT_VECTORIZED "not-vectorized" "The compiler says why a loop, or a run of similar instructions, stays scalar."
    NOT_HOISTED "not-hoisted" "The compiler says why an instruction stays in its loop."
    NOT_UNROLLED "not-unrolled" "The compiler says why it did not unroll a loop."
    NOT_ELIMINATED "not-eliminated" "The compiler says why a load stays, which is usually a store or a call that may write the same memory."
    SPILLED "spilled" "The register allocator counts the spills, reloads and copies that it needed."
    MISSED "missed" "The compiler says that it considered some other optimisation, and did not make it."
}

/// The kind of code that a pass's remarks are about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum About {
    Call,
    Loop,
    Load,
    Instruction,
}

pub(super) struct Topic {
    /// The pass, as its remarks name it.
    name: &'static str,
    /// What its name in a log has in it, one of these.
    in_log: &'static [&'static str],
    pub about: About,
    pub rule: &'static Rule,
}

const fn topic(
    name: &'static str,
    in_log: &'static [&'static str],
    about: About,
    rule: &'static Rule,
) -> Topic {
    Topic {
        name,
        in_log,
        about,
        rule,
    }
}

/// Those of LLVM and Swift. Asking for all would add accounting that takes longer than the compile.
#[rustfmt::skip]
static LLVM: &[Topic] = &[
    topic("inline",                  &["InlinerPass"],                          About::Call,        &NOT_INLINED),
    topic("tailcallelim",            &["TailCallElimPass"],                     About::Call,        &MISSED),
    topic("licm",                    &["LICMPass"],                             About::Load,        &NOT_HOISTED),
    topic("gvn",                     &["GVNPass"],                              About::Load,        &NOT_ELIMINATED),
    topic("loop-vectorize",          &["LoopVectorizePass"],                    About::Loop,        &NOT_VECTORIZED),
    topic("slp-vectorizer",          &["SLPVectorizerPass"],                    About::Instruction, &NOT_VECTORIZED),
    topic("loop-unroll",             &["LoopUnrollPass", "LoopFullUnrollPass"], About::Loop,        &NOT_UNROLLED),
    topic("TTI",                     &["LoopUnrollPass", "LoopFullUnrollPass"], About::Loop,        &NOT_UNROLLED),
    topic("loop-delete",             &["LoopDeletionPass"],                     About::Loop,        &MISSED),
    topic("loop-idiom",              &["LoopIdiomRecognizePass"],               About::Instruction, &MISSED),
    topic("loop-distribute",         &["LoopDistributePass"],                   About::Loop,        &MISSED),
    topic("loop-interchange",        &["LoopInterchangePass"],                  About::Loop,        &MISSED),
    topic("transform-warning",       &["WarnMissedTransformationsPass"],        About::Loop,        &MISSED),
    topic("regalloc",                &["Register Allocator"],                   About::Loop,        &SPILLED),
    topic("pipeliner",               &["Software Pipelining"],                  About::Loop,        &MISSED),
    topic("sil-inliner",             &["Inliner"],                              About::Call,        &NOT_INLINED),
    topic("sil-generic-specializer", &["GenericSpecializer", "Inliner"],        About::Call,        &MISSED),
];

pub(super) static FLAMBDA_INLINER: &str = "Inline_and_simplify";

static FLAMBDA: Topic = topic(FLAMBDA_INLINER, &[], About::Call, &NOT_INLINED);

static OTHER: Topic = topic("", &[], About::Instruction, &MISSED);

impl Topic {
    pub fn of(remark: &Remark) -> &'static Topic {
        let mut known = LLVM.iter().chain([&FLAMBDA]);
        known
            .find(|topic| topic.name == remark.pass)
            .unwrap_or(&OTHER)
    }
}

/// Whether a pass of a log is one that makes such remarks.
pub(super) fn is_author(pass: &str, remark: &Remark) -> bool {
    pass == remark.pass
        || Topic::of(remark)
            .in_log
            .iter()
            .any(|name| pass.contains(name))
}

/// The passes to ask for remarks.
pub(crate) fn llvm_passes() -> Vec<&'static str> {
    LLVM.iter().map(|topic| topic.name).collect()
}
