//! LLVM's `llc`.

use super::command::has_extension;
use super::opt::{REMARK_OPTIONS, tool_arguments};
use super::process::read_lossy;
use super::*;
use crate::logs::Stream;
use std::sync::OnceLock;

pub(super) struct Llc;

impl Compiler for Llc {
    fn name(&self) -> &'static str {
        "llc"
    }

    fn usual_command(&self, file: &str, passes: Option<&str>) -> Option<Vec<String>> {
        let words = match passes? {
            "" if has_extension(file, &["ll", "bc", "mir"]) => ["llc", "-O2", file],
            passes if has_extension(file, &["mir"]) => {
                ["llc", &format!("-run-pass={passes}"), file]
            }
            _ => return None,
        };
        Some(words.map(Into::into).into())
    }

    fn units(
        &self,
        command: &Invocation,
        _: &Scratch,
        _: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        let (mut arguments, file) = tool_arguments(command)?;
        let file_type = arguments.value("-filetype").unwrap_or("asm").to_owned();
        arguments.remove(&["-filetype"]);
        Ok(vec![Box::new(Module {
            command: command.with(arguments.words()),
            module_bytes: OnceLock::new(),
            stops_early: arguments.has(&["-run-pass", "-stop-before", "-stop-after"]),
            file,
            file_type,
        })])
    }
}

struct Module {
    command: Invocation,
    file: String,
    file_type: String,
    /// Whether it writes machine IR and not assembly.
    stops_early: bool,
    /// The size of its IR as text, once it has been listed.
    module_bytes: OnceLock<u64>,
}

impl Unit for Module {
    fn framework(&self) -> Framework {
        Framework::Llvm
    }

    fn command(&self) -> &Invocation {
        &self.command
    }

    fn list(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Listing> {
        // A file of machine IR starts with its module of IR, so stopping early prints that, even from bitcode.
        let print = if has_extension(&self.file, &["mir"]) {
            self.command.clone()
        } else {
            let target = self
                .command
                .arguments
                .iter()
                .filter(|it| it.contains("-mtriple="));
            let stop = ["-O0", "-stop-after=unreachableblockelim", &self.file];
            self.command.with(target).and(stop)
        };
        let printed = print.and(["-o", "-"]).succeed(scratch, cancel)?;
        let module = read_lossy(printed.stdout)?;
        // Dumps of machine IR have their locations in any case.
        if !has_extension(&self.file, &["mir"]) {
            self.module_bytes.get_or_init(|| module.len() as u64);
        }
        Ok(Listing {
            functions: llvm::defined_functions(&module),
            sources: vec![self.file.clone()],
            caveats: Vec::new(),
        })
    }

    fn help(&self) -> Option<Invocation> {
        Some(self.command.with([llvm::HELP]))
    }

    fn dump_caveat(&self, options: &Options) -> Option<String> {
        llvm::dump_caveat(options, &self.file, *self.module_bytes.get()?)
    }

    fn plan(&self, job: &Job, options: &Options, scratch: &Scratch) -> Plan {
        let (file_type, name) = match (job.product, &*self.file_type) {
            _ if self.stops_early => ("asm", "output.mir"),
            (Product::Requested, "obj") => ("obj", "output.o"),
            _ => ("asm", "output.s"),
        };
        let product = scratch.file(name);
        // `-print-changed` does not show the state in which a file of machine IR starts.
        let needs_start = job.dumps.is_any() && has_extension(&self.file, &["mir"]);
        let compile = (self.command.clone())
            .and(needs_start.then_some("-print-before-all"))
            .and(llvm::flags(job, options, scratch, true))
            .and(
                self.module_bytes
                    .get()
                    .and_then(|&bytes| llvm::module_scope(job, options, bytes)),
            )
            .and(llvm::remark_flags(job, scratch, REMARK_OPTIONS))
            .and(&job.flags.driver)
            .and([&format!("-filetype={file_type}"), "-o", &product]);
        Plan::new(compile, product)
    }

    fn streams(&self, run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
        llvm::streams(run, dumps, functions, &Default::default())
    }
}
