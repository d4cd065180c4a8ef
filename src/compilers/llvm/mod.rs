//! What the compilers that are built on LLVM share: the flags that dump, and the reading of what comes out.

mod dumps;
mod functions;

pub(super) use dumps::first_banner;
pub(super) use functions::defined_functions;

use super::{Dumps, Function, Job, Options, Run, assembly};
use crate::logs::{Stream, formats};
use anyhow::Result;
use std::fs::File;

/// Makes any LLVM tool list its options and exit.
pub(super) const HELP: &str = "--help-list-hidden";

/// Options of the user's that would mix other dumps with irstep's, or write files.
pub(super) const OUTPUT_OPTIONS: &[&str] = &[
    "-print-after*",
    "-print-before*",
    "-print-changed*",
    "-print-module-scope",
    "-print-on-crash*",
    "-filter-print-funcs",
    "-filter-passes",
    "-ir-dump-directory",
    "-info-output-file",
    "-pass-remarks*",
    "-stats*",
    "-time-trace*",
    "-split-dwarf-output",
    "-thin-link-bitcode-file",
];

/// The passes on IR that code generation runs first and that often change it. `-print-changed` does not see them.
const LATE_IR_PASSES: &str =
    "atomic-expand,loop-reduce,expand-memcmp,consthoist,expand-reductions,codegenprepare";

/// The options for LLVM that a job needs, of those that the binary has.
pub(super) fn flags(job: &Job, options: &Options, generates_code: bool) -> Vec<String> {
    let mut flags = Vec::new();
    if job.dumps.is_any() {
        // This form also names the passes that change nothing, to which remarks belong.
        flags.push("-print-changed".to_owned());
        let better = [
            "-print-before-changed",
            "-print-loop-func-scope",
            "-print-inst-debug-locs",
            "-print-inst-addrs",
        ];
        flags.extend(
            better
                .into_iter()
                .filter(|it| options.has(it))
                .map(Into::into),
        );
        if generates_code {
            flags.push(format!("-print-before={LATE_IR_PASSES}"));
            flags.push(format!("-print-after={LATE_IR_PASSES}"));
        }
    }
    if let Dumps::Of(function) = job.dumps {
        // An empty filter would let all functions through.
        let symbol = Some(&*function.symbol).filter(|symbol| !symbol.is_empty());
        flags.push(format!("-filter-print-funcs={}", symbol.unwrap_or("-")));
    }
    flags.extend(job.flags.passes.iter().cloned());
    flags
}

/// The dumps on a run's standard error, and then the assembly that it made.
pub(super) fn streams(run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
    let (source, target) = (&run.output.stderr, run.scratch.path().join("llvm.log"));
    dumps::tidy(source, &target, dumps)?;
    let mut streams = vec![Stream::text(&formats::LLVM, File::open(target)?)];
    streams.extend(assembly::streams(run, functions)?);
    Ok(streams)
}
