//! The debug counters that let one of LLVM's passes make only its first so many rewrites.
//!
//! A test lists the rest of LLVM's counters, each with the reason why it does not mark a pass's rewrites.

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
static COUNTERS: [Counter; 23] = [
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
    counter("ppc-xtoi-peephole", "ppc-mi-peepholes", LEGACY, &[]),
    counter("ppc-per-op-peephole", "ppc-mi-peepholes", LEGACY, &[]),
    counter("dagcombine", INSTRUCTION_SELECTION, LEGACY, &[]),
];

/// The class of a pass that only the legacy manager runs.
const LEGACY: &str = "(legacy)";

/// Each target has a pass of its own for this: `x86-isel`, `riscv-isel` and so on.
const INSTRUCTION_SELECTION: &str = "isel";

impl Counter {
    /// Whether one run of `opt` can stop the pass at many counts. That takes a trick that only InstCombine allows.
    pub fn can_batch(&self) -> bool {
        self.pass == "instcombine"
    }

    /// The first of a pass's counters.
    pub fn of_pass(name: &str) -> Option<&'static Counter> {
        Counter::all_of(name).next()
    }

    /// The counters of the pass that has this name in a banner or on the command line.
    pub fn all_of(name: &str) -> impl Iterator<Item = &'static Counter> {
        let name = legacy_name(name).unwrap_or(name);
        let is_selection = name.ends_with("-isel") && name != "finalize-isel";
        let name = if is_selection {
            INSTRUCTION_SELECTION
        } else {
            name
        };
        let is_named = move |counter: &&Counter| counter.pass == name || counter.class == name;
        COUNTERS.iter().filter(is_named)
    }
}

/// The command-line name in a banner of the legacy pass manager, as in `Early CSE (early-cse)`.
pub(super) fn legacy_name(banner_name: &str) -> Option<&str> {
    Some(banner_name.strip_suffix(')')?.rsplit_once(" (")?.1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    #[ignore = "needs LLVM 22"]
    fn each_of_llvms_counters_is_in_the_table_or_left_out_for_a_reason() {
        let of_analyses = [
            "assume-queries-counter",
            "num-abstract-attributes",
            "predicateinfo-rename",
        ];
        // Stopping there would give another rewrite than the pass makes, and not a part of it.
        let inside_one_rewrite = ["instcombine-negator", "msan-insert-check", "newgvn-phi"];
        let forcing_a_change = [
            "si-insert-waitcnts-forceexp",
            "si-insert-waitcnts-forcelgkm",
            "si-insert-waitcnts-forcevm",
        ];
        let once_a_function = ["globalisel"];
        let known: BTreeSet<&str> = (COUNTERS.iter().map(|counter| counter.name))
            .chain(of_analyses)
            .chain(inside_one_rewrite)
            .chain(forcing_a_change)
            .chain(once_a_function)
            .collect();
        let mut llc = std::process::Command::new("llc-22");
        let output = llc.arg("-print-debug-counter").output().unwrap();
        let output = String::from_utf8(output.stderr).unwrap();
        let names = output
            .lines()
            .filter_map(|line| Some(line.split_once(": {")?.0.trim()));
        assert_eq!(BTreeSet::from_iter(names), known);
    }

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
