//! What the compilers that are built on LLVM share: the flags that dump, and the reading of what comes out.

mod dumps;
mod files;
mod functions;
mod module_scope;
mod stages;

pub(super) use dumps::first_banner;
pub(super) use files::Spellings;
pub(super) use functions::defined_functions;
pub(super) use module_scope::add_module_scope;
pub(super) use stages::dump_in_stages;

use super::process::{DUMP_FOLDER, read_lossy};
use super::{Dumps, Function, Job, Options, Run, Scratch, Stage, assembly};
use crate::dialects::llvm::{defined_name, unescape};
use crate::logs::remarks::{self, yaml};
use crate::logs::{Stream, formats};
use anyhow::Result;
use module_scope::MODULE_SCOPE;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, BufWriter};
use std::path::PathBuf;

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
const LATE_IR_PASSES: &str = "atomic-expand,loop-reduce,expand-memcmp,consthoist,partially-inline-libcalls,\
                              expand-reductions,codegenprepare";

/// The option that prints each instruction's place in the source.
pub(super) const LOCATIONS: &str = "-print-inst-debug-locs";

/// The option that came with counters that work in release builds. Earlier ones accept a counter and ignore it.
pub(super) const QUERIES: &str = "-print-debug-counter-queries";

/// The options for LLVM that a job needs, of those that the binary has.
pub(super) fn flags(
    job: &Job,
    options: &Options,
    scratch: &Scratch,
    generates_code: bool,
) -> Vec<String> {
    let mut flags = Vec::new();
    if let Some(stage) = job.stage {
        flags = stages::flags(stage, scratch);
    } else if job.dumps.is_any() {
        // This form also names the passes that change nothing, to which remarks belong.
        flags.push("-print-changed".to_owned());
        let better = [
            "-print-before-changed",
            "-print-loop-func-scope",
            LOCATIONS,
            "-print-inst-addrs",
        ];
        flags.extend(
            better
                .into_iter()
                .filter(|it| options.has(it))
                .map(Into::into),
        );
        if generates_code {
            // The optimiser has a pass of this name too. Its dumps can be told apart only since LLVM 18.
            let shared = if options.has("-print-before-pass-number") {
                ",loop-simplify"
            } else {
                ""
            };
            flags.push(format!("-print-before={LATE_IR_PASSES}{shared}"));
            flags.push(format!("-print-after={LATE_IR_PASSES}{shared}"));
            // Only the optimiser's dumps go to this folder. Nothing reads them, but on standard error LLVM would write
            // them a few bytes at a time.
            if can_dump_to_folder(options) {
                flags.push(format!("-ir-dump-directory={}", scratch.file(DUMP_FOLDER)));
            }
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

/// With a filter on functions, `-ir-dump-directory` crashes LLVM 19. It is known to work in the release that brought
/// [`QUERIES`]. rustc splits LLVM's options at blanks, so the folder's path must have none.
fn can_dump_to_folder(options: &Options) -> bool {
    let folder = std::env::temp_dir();
    options.has(QUERIES) && !folder.to_string_lossy().contains(char::is_whitespace)
}

/// The passes to ask for remarks.
pub(super) fn remarked_passes(job: &Job) -> Vec<&'static str> {
    match job.stage {
        Some(Stage::CodeGenerator) => vec!["regalloc", "pipeliner"],
        Some(Stage::Optimiser) | None => remarks::llvm_passes(),
    }
}

/// The same, as a regular expression.
pub(super) fn remark_filter(job: &Job) -> String {
    format!("^({})$", remarked_passes(job).join("|"))
}

/// The dumps on a run's standard error, its remarks, and then the assembly that it made.
pub(super) fn streams(
    run: &Run,
    dumps: Dumps,
    functions: &[&Function],
    spellings: &Spellings,
) -> Result<Vec<Stream>> {
    let target = run.scratch.path().join("llvm.log");
    let only = match dumps {
        Dumps::Of(function) => Some(function),
        Dumps::All | Dumps::None => None,
    };
    dumps::tidy(
        BufReader::new(File::open(&run.output.stderr)?),
        &mut BufWriter::with_capacity(1 << 16, File::create(&target)?),
        spellings,
        dumps::Context {
            only: only.map(|function| &*function.symbol),
            has_module_scope: run
                .invocation
                .arguments
                .iter()
                .any(|it| it.ends_with(MODULE_SCOPE)),
            left_as_ir: left_as_ir(run)?.as_ref(),
        },
    )?;
    let mut streams = vec![Stream::text(&formats::LLVM, File::open(target)?)];
    let is_wanted = |name: &str| only.is_none_or(|it| name == it.symbol || name == it.name);
    for file in remark_files(&run.scratch)? {
        let mut remarks = yaml::read(&read_lossy(file)?, is_wanted);
        for remark in &mut remarks {
            remark.message = spellings.text(&remark.message).into_owned();
            for frame in &mut remark.stack {
                frame.file = spellings.file(&frame.file).to_owned();
            }
        }
        streams.push(Stream::remarks(remarks));
    }
    streams.extend(assembly::streams(run, functions, spellings, 1)?);
    Ok(streams)
}

/// The functions that a run's product has as IR, if it shows what became of all of them.
fn left_as_ir(run: &Run) -> Result<Option<BTreeSet<String>>> {
    let is_ir = run.product.extension().is_some_and(|it| it == "ll");
    if !is_ir || !run.output.status.success() {
        return Ok(assembly::is_product(run).then(BTreeSet::new));
    }
    let module = read_lossy(&run.product)?;
    let names = module.lines().filter_map(defined_name);
    Ok(Some(names.map(|name| unescape(name).into()).collect()))
}

/// Where a compiler is to write its remarks. On standard error, they could land in the middle of a dump.
pub(super) fn remark_file(scratch: &Scratch) -> String {
    scratch.file("remarks.yaml")
}

/// The flags that a job needs for remarks, given the compiler's names for the options that set the file and the passes.
pub(super) fn remark_flags(job: &Job, scratch: &Scratch, [file, passes]: [&str; 2]) -> Vec<String> {
    if !job.dumps.is_any() {
        return Vec::new();
    }
    vec![
        format!("{file}={}", remark_file(scratch)),
        format!("{passes}={}", remark_filter(job)),
    ]
}

/// Some compilers choose the name themselves, and rustc writes one file for each stage.
fn remark_files(scratch: &Scratch) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in scratch.path().read_dir()? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|it| it == "yaml"));
    Ok(files)
}
