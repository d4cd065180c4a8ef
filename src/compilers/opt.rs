//! LLVM's `opt`.

use super::arguments::Arguments;
use super::command::has_extension;
use super::*;
use crate::logs::Stream;

/// The flags that take the next word. LLVM's tools accept that for any option with a value, but these are the usual ones.
#[rustfmt::skip]
pub(super) const VALUED: &[&str] = &[
    "-o", "-p", "-passes", "-x", "-mtriple", "-march", "-mcpu", "-mattr", "-load", "-load-pass-plugin", "-filetype",
    "-run-pass", "-start-before", "-start-after", "-stop-before", "-stop-after", "-pass-remarks-output",
    "-ir-dump-directory", "-info-output-file", "-time-trace-file", "-split-dwarf-output", "-thin-link-bitcode-file",
];

pub(super) const REMARK_OPTIONS: [&str; 2] = ["-pass-remarks-output", "-pass-remarks-filter"];

pub(super) struct Opt;

impl Compiler for Opt {
    fn name(&self) -> &'static str {
        "opt"
    }

    fn usual_command(&self, file: &str, passes: Option<&str>) -> Option<Vec<String>> {
        let passes = match passes? {
            "" => "default<O2>",
            passes => passes,
        };
        let words = ["opt", "-S", &format!("-passes={passes}"), file];
        has_extension(file, &["ll", "bc"]).then(|| words.map(Into::into).into())
    }

    fn units(
        &self,
        command: &Invocation,
        _: &Scratch,
        _: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        let (mut arguments, file) = tool_arguments(command)?;
        let is_text = arguments.has(&["-S"]);
        arguments.remove(&["-S", "-disable-output"]);
        Ok(vec![Box::new(Module {
            command: command.with(arguments.words()),
            file,
            is_text,
        })])
    }
}

/// The arguments of one of LLVM's tools without those that write files, and its input.
pub(super) fn tool_arguments(command: &Invocation) -> Result<(Arguments, String)> {
    let mut arguments = Arguments::of(command, VALUED)?;
    arguments.refuse_standard_input()?;
    arguments.remove(&["-o"]);
    arguments.remove(llvm::OUTPUT_OPTIONS);
    let file = arguments.input_file(command);
    Ok((arguments, file))
}

struct Module {
    command: Invocation,
    file: String,
    is_text: bool,
}

impl Unit for Module {
    fn framework(&self) -> Framework {
        Framework::Llvm
    }

    fn command(&self) -> &Invocation {
        &self.command
    }

    fn list(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Listing> {
        let printed = self
            .command
            .with(["-S", &self.file])
            .succeed(scratch, cancel)?;
        let module = printed.stdout_text()?;
        Ok(Listing {
            functions: llvm::defined_functions(&module),
            sources: vec![self.file.clone()],
            caveats: Vec::new(),
            llvm_bytes: Some(module.len() as u64),
        })
    }

    fn help(&self) -> Option<Invocation> {
        Some(self.command.with([llvm::HELP]))
    }

    fn plan(&self, job: &Job, options: &Options, scratch: &Scratch) -> Plan {
        let mut compile = self.command.clone();
        if job
            .flags
            .passes
            .iter()
            .any(|flag| flag.contains("debug-counter="))
        {
            for argument in compile.arguments.iter_mut().filter(|it| **it != self.file) {
                *argument = without_fixpoint_check(argument);
            }
        }
        let is_text = self.is_text || job.product == Product::Text;
        let product = scratch.file(if is_text { "output.ll" } else { "output.bc" });
        let compile = compile
            .and(llvm::flags(job, options, scratch, false))
            .and(llvm::remark_flags(job, scratch, REMARK_OPTIONS))
            .and(&job.flags.driver)
            .and(is_text.then_some("-S"))
            .and(["-o", &product]);
        Plan::new(compile, product)
    }

    fn streams(&self, run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
        llvm::streams(run, dumps, functions, &Default::default())
    }
}

/// In opt, InstCombine aborts if a second look finds more to do, as it will when a counter has skipped a rewrite.
fn without_fixpoint_check(pipeline: &str) -> String {
    let passes = pipeline
        .split_inclusive([',', '(', ')', '=', '<'])
        .map(|part| match part.strip_prefix("instcombine") {
            Some("<") => "instcombine<no-verify-fixpoint;".to_owned(),
            Some(end @ ("" | "," | ")")) => format!("instcombine<no-verify-fixpoint>{end}"),
            _ => part.to_owned(),
        });
    passes.collect()
}
