//! LLVM's `llc`.

use super::command::has_extension;
use super::opt::{REMARK_OPTIONS, tool_arguments};
use super::*;
use crate::logs::Stream;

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
            is_machine_ir: has_extension(&file, &["mir"]),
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
    is_machine_ir: bool,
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
        let print = if self.is_machine_ir {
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
        let module = printed.stdout_text()?;
        Ok(Listing {
            functions: llvm::defined_functions(&module),
            sources: vec![self.file.clone()],
            caveats: Vec::new(),
            // Dumps of machine IR have their locations in any case.
            llvm_bytes: (!self.is_machine_ir).then_some(module.len() as u64),
        })
    }

    fn help(&self) -> Option<Invocation> {
        Some(self.command.with([llvm::HELP]))
    }

    fn plan(&self, job: &Job, options: &Options, scratch: &Scratch) -> Plan {
        let (file_type, name) = match (job.product, &*self.file_type) {
            _ if self.stops_early => ("asm", "output.mir"),
            (Product::Requested, "obj") => ("obj", "output.o"),
            _ => ("asm", "output.s"),
        };
        let product = scratch.file(name);
        // `-print-changed` does not show the state in which a file of machine IR starts.
        let needs_start = job.dumps.is_any() && self.is_machine_ir;
        let compile = (self.command.clone())
            .and(needs_start.then_some("-print-before-all"))
            .and(llvm::flags(job, options, scratch, true))
            .and(llvm::remark_flags(job, scratch, REMARK_OPTIONS))
            .and(&job.flags.driver)
            .and([&format!("-filetype={file_type}"), "-o", &product]);
        Plan::new(compile, product)
    }

    fn streams(&self, run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
        llvm::streams(run, dumps, functions, &Default::default())
    }
}
