//! `mlir-opt`, and the tools that are built like it.

use super::arguments::Arguments;
use super::command::has_extension;
use super::process::read_lossy;
use super::*;
use crate::dialects::mlir::function_name;
use crate::logs::{Stream, formats};
use std::fs::File;

/// The flags that write the file that the next word names.
#[rustfmt::skip]
const FILES: &[&str] = &[
    "-o", "--log-actions-to", "--profile-actions-to", "--mlir-print-ir-tree-dir", "--mlir-pass-pipeline-crash-reproducer",
    "--mlir-generate-reproducer", "--remarks-output-file",
];

/// The other flags that say what to write, or that print among the dumps.
#[rustfmt::skip]
const OUTPUTS: &[&str] = &[
    "--mlir-print-ir-*", "--mlir-pass-statistics*", "--mlir-timing*", "--mlir-pass-pipeline-local-reproducer",
    "--emit-bytecode*", "--remark-format",
];

pub(super) struct MlirOpt;

impl Compiler for MlirOpt {
    fn name(&self) -> &'static str {
        "mlir-opt"
    }

    fn recognises(&self, program: &str, arguments: &[String]) -> bool {
        let has_mlir = arguments
            .iter()
            .any(|word| has_extension(word, &["mlir", "mlirbc"]));
        program == self.name() || (program.contains("opt") && has_mlir)
    }

    fn usual_command(&self, file: &str, passes: Option<&str>) -> Option<Vec<String>> {
        if !has_extension(file, &["mlir", "mlirbc"]) {
            return None;
        }
        let passes = match passes? {
            "" => vec!["--canonicalize".to_owned()],
            nested if nested.starts_with("builtin.module(") => {
                vec![format!("--pass-pipeline={nested}")]
            }
            nested if nested.contains(['(', '{']) => {
                vec![format!("--pass-pipeline=builtin.module({nested})")]
            }
            // As flags, passes find the operations that they run on by themselves.
            names => names
                .split(',')
                .map(|pass| format!("--{}", pass.trim()))
                .collect(),
        };
        Some([vec![self.name().to_owned()], passes, vec![file.to_owned()]].concat())
    }

    fn units(
        &self,
        command: &Invocation,
        _: &Scratch,
        _: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        let mut arguments = Arguments::of(command, FILES)?;
        arguments.refuse_standard_input()?;
        arguments.remove(FILES);
        arguments.remove(OUTPUTS);
        Ok(vec![Box::new(Module {
            command: command.with(arguments.words()),
            file: arguments.input_file(command),
        })])
    }
}

struct Module {
    command: Invocation,
    file: String,
}

impl Unit for Module {
    fn framework(&self) -> Framework {
        Framework::Mlir
    }

    fn command(&self) -> &Invocation {
        &self.command
    }

    fn can_dump_one_function(&self) -> bool {
        false
    }

    fn list(&self, _: &Scratch, _: &AtomicBool) -> Result<Listing> {
        let text = read_lossy(self.command.path(&self.file))?;
        let function = |(line, number): (&str, u32)| {
            let name = function_name(line.trim())?;
            Some(Function {
                name: name.to_owned(),
                symbol: name.to_owned(),
                file: self.file.clone(),
                line: number,
                ..Function::default()
            })
        };
        Ok(Listing {
            functions: text.lines().zip(1..).filter_map(function).collect(),
            sources: vec![self.file.clone()],
            ..Listing::default()
        })
    }

    fn help(&self) -> Option<Invocation> {
        Some(self.command.with([llvm::HELP]))
    }

    fn plan(&self, job: &Job, _: &Options, scratch: &Scratch) -> Plan {
        let mut compile = self.command.clone().and(["--mlir-disable-threading"]);
        if job.dumps.is_any() {
            compile = compile.and([
                "--mlir-print-ir-before-all",
                "--mlir-print-ir-after-all",
                "--mlir-print-debuginfo",
                "--mlir-print-local-scope",
            ]);
        }
        let product = scratch.file("output.mlir");
        let compile = compile.and(&job.flags.passes).and(&job.flags.driver);
        Plan::new(compile.and(["-o", &product]), product)
    }

    fn streams(&self, run: &Run, _: Dumps, _: &[&Function]) -> Result<Vec<Stream>> {
        Ok(vec![Stream::text(
            &formats::MLIR,
            File::open(&run.output.stderr)?,
        )])
    }
}
