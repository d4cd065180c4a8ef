//! The debug counters that let one of LLVM's passes make only its first so many rewrites.
//!
//! Those that belong to an analysis or a utility (`assume-queries-counter`, `predicateinfo-rename`), that force a
//! change (`si-insert-waitcnts-*`), or that count inside another's count (`instcombine-negator`, `newgvn-phi`) are left out.

/// A counter, and the pass that asks it before each rewrite that it considers.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::compilers::rewrites) struct Counter {
    /// Its name in `-debug-counter`.
    pub name: &'static str,
    /// The pass's name on the command line.
    pub pass: &'static str,
    /// The pass's name in the new pass manager's banners. The legacy manager's banners end in `(pass)`.
    class: &'static str,
    /// The pipelines that may do the pass's work on one function alone, the likeliest first.
    pub alone: &'static [&'static str],
}

const fn counter(
    name: &'static str,
    pass: &'static str,
    class: &'static str,
    alone: &'static [&'static str],
) -> Counter {
    Counter {
        name,
        pass,
        class,
        alone,
    }
}

#[rustfmt::skip]
static COUNTERS: [Counter; 22] = [
    counter("instcombine-visit", "instcombine", "InstCombinePass", &["instcombine<no-verify-fixpoint>"]),
    counter("early-cse", "early-cse", "EarlyCSEPass", &["early-cse<memssa>", "early-cse"]),
    counter("dse-memoryssa", "dse", "DSEPass", &["dse"]),
    counter("dce-transform", "dce", "DCEPass", &["dce"]),
    counter("conds-eliminated", "constraint-elimination", "ConstraintEliminationPass", &["constraint-elimination"]),
    counter("div-rem-pairs-transform", "div-rem-pairs", "DivRemPairsPass", &["div-rem-pairs"]),
    counter("slp-vectorized", "slp-vectorizer", "SLPVectorizerPass", &["slp-vectorizer"]),
    counter("slsr-counter", "slsr", "StraightLineStrengthReducePass", &["slsr"]),
    counter("newgvn-vn", "newgvn", "NewGVNPass", &["newgvn"]),
    counter("partially-inline-libcalls-transform", "partially-inline-libcalls", "PartiallyInlineLibCallsPass", &["partially-inline-libcalls"]),
    counter("assume-builder-counter", "assume-builder", "AssumeBuilderPass", &["assume-builder"]),
    // These work on more than one function at a time.
    counter("attributor-manifest", "attributor", "AttributorPass", &[]),
    counter("attributor-manifest", "attributor-cgscc", "AttributorCGSCCPass", &[]),
    counter("attributor-manifest", "attributor-light", "AttributorLightPass", &[]),
    counter("attributor-manifest", "attributor-light-cgscc", "AttributorLightCGSCCPass", &[]),
    counter("calls-to-devirt", "wholeprogramdevirt", "WholeProgramDevirtPass", &[]),
    counter("msan-instrument-instruction", "msan", "MemorySanitizerPass", &[]),
    // These work on machine code.
    counter("machine-cp-fwd", "machine-cp", "MachineCopyPropagationPass", &[]),
    counter("aarch64-ldst-opt-reg-renaming", "aarch64-ldst-opt", LEGACY, &[]),
    counter("falkor-hwpf", "aarch64-falkor-hwpf-fix-late", LEGACY, &[]),
    counter("ppc-per-op-peephole", "ppc-mi-peepholes", LEGACY, &[]),
    counter("dagcombine", INSTRUCTION_SELECTION, LEGACY, &[]),
];

/// The class of a pass that only the legacy manager runs.
const LEGACY: &str = "(legacy)";

/// Each target has a pass of its own for this: `x86-isel`, `riscv-isel` and so on.
const INSTRUCTION_SELECTION: &str = "isel";

impl Counter {
    /// The counter of the pass that has this name in a banner or on the command line.
    pub fn of_pass(name: &str) -> Option<&'static Counter> {
        let name = legacy_name(name).unwrap_or(name);
        let is_selection = name.ends_with("-isel") && name != "finalize-isel";
        let name = if is_selection {
            INSTRUCTION_SELECTION
        } else {
            name
        };
        let is_named = |counter: &&Counter| counter.pass == name || counter.class == name;
        COUNTERS.iter().find(is_named)
    }
}

/// The command-line name in a banner of the legacy pass manager, as in `Early CSE (early-cse)`.
pub(super) fn legacy_name(banner_name: &str) -> Option<&str> {
    Some(banner_name.strip_suffix(')')?.rsplit_once(" (")?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_is_known_under_either_pass_manager() {
        let name = |pass| Counter::of_pass(pass).map(|counter| counter.name);
        assert_eq!(name("EarlyCSEPass"), Some("early-cse"));
        assert_eq!(name("Early CSE (early-cse)"), Some("early-cse"));
        assert_eq!(
            name("X86 DAG->DAG Instruction Selection (x86-isel)"),
            Some("dagcombine")
        );
        assert_eq!(
            name("Finalize ISel and expand pseudo-instructions (finalize-isel)"),
            None
        );
        assert_eq!(name("GVNPass"), None);
        assert_eq!(name(""), None);
    }
}
