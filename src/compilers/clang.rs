//! clang and clang++.

use super::arguments::{Arguments, carried};
use super::command::has_extension;
use super::process::read_lossy;
use super::*;
use crate::logs::Stream;
use anyhow::{bail, ensure};

/// The flags that take the next word.
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-o", "--output", "-x", "-D", "-U", "-I", "-L", "-l", "-B", "-F", "-T", "-u", "-z", "-e", "-MF", "-MT", "-MQ", "-MJ",
    "-include", "-include-pch", "-imacros", "-isystem", "-iquote", "-idirafter", "-isysroot", "-iprefix", "-iframework",
    "-iwithprefix", "-ivfsoverlay", "-cxx-isystem", "--sysroot", "-target", "-arch", "-framework", "-rpath", "--param",
    "-mllvm", "-Xclang", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xanalyzer", "-resource-dir", "--config",
    "--serialize-diagnostics", "-dumpdir", "-gen-cdb-fragment-path", "-index-store-path", "-dependency-file",
    "-dependency-dot", "-working-directory", "-fdebug-compilation-dir",
];

/// The flags that write files, or that print among the dumps.
#[rustfmt::skip]
const OUTPUTS: &[&str] = &[
    "--output", "-MD", "-MMD", "-MP", "-MV", "-MF*", "-MT*", "-MQ*", "-MJ*", "--write-dependencies",
    "--write-user-dependencies", "-Wp,-MD*", "-Wp,-MMD*", "-save-temps", "-save-stats", "-ftime-trace*", "-ftime-report",
    "-fsave-optimization-record", "-foptimization-record-*", "-Rpass*", "--serialize-diagnostics", "-dumpdir",
    "-gen-cdb-fragment-path", "-index-store-path", "-dependency-file", "-dependency-dot", "-fproc-stat-report",
    "-fmodule-output", "-fthin-link-bitcode", "-fcrash-diagnostics*", "-gen-reproducer", "-fmodules-cache-path",
    "-fcolor-diagnostics", "-fdiagnostics-color", "-v", "-gsplit-dwarf",
];

/// The same among the flags that `-Xclang` hands on. They take the next word.
const FRONT_END_OUTPUTS: &[&str] = &[
    "-dependency-file",
    "-dependency-dot",
    "-header-include-file",
    "-opt-record-file",
    "-serialize-diagnostic-file",
    "-stats-file",
];

/// The same among the linker's flags.
const LINKER_OUTPUTS: &[&str] = &["-Map", "-map", "--dependency-file", "--out-implib"];

/// The flags that stop before anything is optimised.
const NO_CODE: &[&str] = &[
    "-E",
    "-M",
    "-MM",
    "-fsyntax-only",
    "--analyze",
    "--precompile",
    "-###",
];

/// The kinds of input that are not compiled, as `-ccc-print-phases` names them.
const NOT_COMPILED: &[&str] = &["object", "assembler", "assembler-with-cpp"];

pub(super) struct Clang;

impl Compiler for Clang {
    fn name(&self) -> &'static str {
        "clang"
    }

    fn recognises(&self, program: &str, _: &[String]) -> bool {
        // A cross compiler has its target in front.
        matches!(
            program.rsplit('-').next(),
            Some("clang" | "clang++" | "cc" | "c++")
        )
    }

    fn usual_command(&self, file: &str, passes: Option<&str>) -> Option<Vec<String>> {
        let program = if has_extension(file, &["cpp", "cc", "cxx", "c++", "C"]) {
            "clang++"
        } else if has_extension(file, &["c"])
            || (has_extension(file, &["ll", "bc"]) && passes == Some(""))
        {
            "clang"
        } else {
            return None;
        };
        Some([program, "-O2", "-c", file].map(Into::into).into())
    }

    fn units(
        &self,
        command: &Invocation,
        scratch: &Scratch,
        cancel: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        let mut arguments = Arguments::of(command, VALUED)?;
        arguments.refuse_standard_input()?;
        if let Some(flag) = arguments.0.iter().find(|flag| flag.is_any(NO_CODE)) {
            bail!("with {}, clang optimises nothing; leave it out", flag.word);
        }
        remove_outputs(&mut arguments);
        let phases = command.with(arguments.words()).and(["-ccc-print-phases"]);
        let phases = phases.run(scratch, cancel)?;
        let said = phases.stderr_text()?;
        ensure!(
            phases.status.success() || !said.contains("-ccc-print-phases"),
            "`{}` is not clang, and irstep cannot run other C compilers; give clang the same flags",
            command.program
        );
        ensure!(phases.status.success(), CompileError::of(command, &phases)?);
        let sources: Vec<(&str, &str)> = said.lines().filter_map(compiled_input).collect();
        let unit = |&(file, language): &(&str, &str)| -> Box<dyn Unit> {
            let mut own = arguments.clone();
            own.0
                .retain(|it| !it.is_input() && !it.is_any(&["-x*", "-c", "-S"]));
            Box::new(SourceFile {
                command: command.with(own.words()).and(["-x", language, file]),
                file: file.to_owned(),
                is_ir: language == "ir",
                is_alone: sources.len() == 1,
                arguments: arguments.clone(),
                module_cache: scratch.file("modules"),
            })
        };
        Ok(sources.iter().map(unit).collect())
    }
}

fn remove_outputs(arguments: &mut Arguments) {
    arguments.remove(OUTPUTS);
    arguments.remove_carried("-mllvm", llvm::OUTPUT_OPTIONS, &[]);
    arguments.remove_carried("-Xclang", FRONT_END_OUTPUTS, FRONT_END_OUTPUTS);
    arguments.remove_carried("-Xlinker", LINKER_OUTPUTS, LINKER_OUTPUTS);
    // Locations must name the real files, but `__FILE__` must stay as the user has it.
    arguments.remove(&["-fdebug-prefix-map"]);
    arguments.0.retain_mut(|argument| {
        if let Some(map) = argument.value_as("-ffile-prefix-map") {
            argument.word = format!("-fmacro-prefix-map={map}");
        }
        if let Some(list) = argument.word.strip_prefix("-Wl,") {
            let mut words = Arguments::new(list.split(',').map(Into::into), LINKER_OUTPUTS);
            words.remove(LINKER_OUTPUTS);
            argument.word = words
                .words()
                .fold("-Wl".into(), |list, word| list + "," + word);
        }
        let is_output = argument.word.starts_with("-o") && !argument.word.starts_with("-obj");
        !is_output && argument.word != "-Wl"
    });
}

/// Reads `+- 0: input, "x.c", c` as a file and its language.
fn compiled_input(phase: &str) -> Option<(&str, &str)> {
    let (file, language) = phase.split_once(": input, \"")?.1.rsplit_once("\", ")?;
    (!NOT_COMPILED.contains(&language)).then_some((file, language))
}

struct SourceFile {
    /// The user's flags with this one input.
    command: Invocation,
    file: String,
    is_ir: bool,
    /// Whether the user's command compiles no other file.
    is_alone: bool,
    /// The user's flags with all inputs.
    arguments: Arguments,
    module_cache: String,
}

impl SourceFile {
    /// The flags that every run has, so that all optimise the same code.
    fn common_flags(&self) -> Vec<String> {
        let mut flags = vec![
            "-fno-discard-value-names".to_owned(),
            // Otherwise clang spells a file from the folder that it shares with the working directory.
            "-fdebug-compilation-dir=.".to_owned(),
            "-fno-crash-diagnostics".to_owned(),
            "-Qunused-arguments".to_owned(),
        ];
        let mut levels = self.arguments.values("-g*");
        let is_full = |level: &str| matches!(level, "" | "2" | "3") || level.starts_with("gdb");
        if !levels.any(is_full) || self.arguments.has(&["-g0"]) {
            flags.push("-gline-tables-only".to_owned());
        }
        if self.arguments.has(&["-fmodules"]) {
            flags.push(format!("-fmodules-cache-path={}", self.module_cache));
        }
        flags
    }

    fn stops_at_ir(&self) -> bool {
        self.arguments.has(&["-emit-llvm"]) || self.has_lto()
    }

    fn has_lto(&self) -> bool {
        let last = self
            .arguments
            .0
            .iter()
            .rfind(|it| it.is_any(&["-flto", "-fno-lto"]));
        last.is_some_and(|flag| flag.is_any(&["-flto"]))
    }

    /// Makes what the user's command does. Only this file gets the job's flags.
    fn requested(&self, flags: Vec<String>, scratch: &Scratch) -> Plan {
        let stage = ["-S", "-c"]
            .into_iter()
            .find(|stage| self.arguments.has(&[stage]));
        let product = scratch.file(if stage.is_some() { "output.o" } else { "a.out" });
        if let Some(stage) = stage {
            return Plan::new(
                self.command.clone().and(flags).and([stage, "-o", &product]),
                product,
            );
        }
        let link =
            |arguments: &Arguments| self.command.with(arguments.words()).and(["-o", &product]);
        if self.is_alone {
            return Plan::new(link(&self.arguments).and(flags), &product);
        }
        let (object, mut others) = (scratch.file("output.o"), self.arguments.clone());
        others.0.retain(|argument| argument.word != self.file);
        others
            .0
            .splice(..0, Arguments::new([object.clone()], &[]).0);
        Plan {
            after: vec![link(&others).and(self.common_flags())],
            ..Plan::new(
                self.command.clone().and(flags).and(["-c", "-o", &object]),
                &product,
            )
        }
    }
}

impl Unit for SourceFile {
    fn framework(&self) -> Framework {
        Framework::Llvm
    }

    fn command(&self) -> &Invocation {
        &self.command
    }

    fn has_stages(&self) -> bool {
        !self.stops_at_ir()
    }

    fn list(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Listing> {
        let (module, rules) = (scratch.file("module.ll"), scratch.file("module.d"));
        let front_end = self.command.clone().and(self.common_flags());
        front_end
            .and([
                "-S",
                "-emit-llvm",
                "-Xclang",
                "-disable-llvm-passes",
                "-o",
                &module,
            ])
            .and(["-MMD", "-MF", &rules])
            .succeed(scratch, cancel)?;
        let module = read_lossy(module)?;
        let mut functions = llvm::defined_functions(&module);
        functions.retain(|function| {
            self.is_ir || function.file == self.file || is_users_file(&function.file)
        });
        // Input that needs no preprocessing has no dependency file.
        let mut sources = sources::prerequisites(&read_lossy(rules).unwrap_or_default());
        sources.push(self.file.clone());
        let lto = "With -flto the linker goes on optimising, and that is not shown.";
        Ok(Listing {
            functions,
            sources,
            caveats: Vec::from_iter(self.has_lto().then(|| lto.to_owned())),
            llvm_bytes: Some(module.len() as u64),
        })
    }

    fn help(&self) -> Option<Invocation> {
        Some(
            self.command
                .with(["-fsyntax-only", "-xc", "/dev/null", "-mllvm", llvm::HELP]),
        )
    }

    fn plan(&self, job: &Job, options: &Options, scratch: &Scratch) -> Plan {
        let mut flags = self.common_flags();
        let passes = llvm::flags(job, options, scratch, !self.stops_at_ir());
        flags.extend(carried("-mllvm", passes));
        let remarks = ["-foptimization-record-file", "-foptimization-record-passes"];
        flags.extend(llvm::remark_flags(job, scratch, remarks));
        flags.extend(job.flags.driver.iter().cloned());
        if job.product == Product::Requested {
            return self.requested(flags, scratch);
        }
        let (kind, product): (&[&str], _) = match job.stage {
            Some(Stage::Optimiser) => (&["-emit-llvm", "-c"], scratch.file("output.bc")),
            _ if self.stops_at_ir() => (&["-S"], scratch.file("output.ll")),
            _ => (&["-S"], scratch.file("output.s")),
        };
        let compile = self.command.clone().and(flags).and(kind.iter().copied());
        Plan::new(compile.and(["-o", &product]), product)
    }

    fn streams(&self, run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
        llvm::streams(run, dumps, functions, &Default::default())
    }
}
