//! rustc: its passes on MIR, and then LLVM's.

mod functions;

use super::arguments::Arguments;
use super::command::has_extension;
use super::process::{at_once, read_lossy};
use super::*;
use crate::logs::{Stream, formats};
use std::sync::OnceLock;

/// The flags that take the next word.
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-o", "-L", "-l", "-A", "-W", "-D", "-F", "--out-dir", "--emit", "--crate-name", "--crate-type", "--edition", "--cfg",
    "--check-cfg", "--extern", "--target", "--sysroot", "--cap-lints", "--allow", "--warn", "--force-warn", "--deny",
    "--forbid", "--error-format", "--json", "--color", "--diagnostic-width", "--remap-path-prefix", "--remap-path-scope", "--print",
    "--explain", "--env-set", "-C", "-Z", "--codegen",
];

/// The flags that write files, that change how errors are printed, or that hide where the sources are.
#[rustfmt::skip]
const OUTPUTS: &[&str] = &[
    "--out-dir", "--emit", "--print", "--error-format", "--json", "--color", "--remap-path-*", "-Csave-temps",
    "-Cincremental", "-Cremark", "-Csplit-debuginfo", "-Zremark-dir", "-Zdump-*", "-Zself-profile*", "-Ztemps-dir",
    "-Zmetrics-dir", "-Zsplit-dwarf-out-dir", "-Znll-facts*", "-Zllvm-time-trace", "-Zprint-codegen-stats*",
];

/// Gives a library's small functions code of their own.
const NEVER_INLINE_ACROSS_CRATES: &str = "-Zcross-crate-inline-threshold=never";

pub(super) struct Rustc;

impl Compiler for Rustc {
    fn name(&self) -> &'static str {
        "rustc"
    }

    fn usual_command(&self, file: &str, _: Option<&str>) -> Option<Vec<String>> {
        if !has_extension(file, &["rs"]) {
            return None;
        }
        let source = read_lossy(file).unwrap_or_default();
        // The newest edition refuses this attribute, which small samples often have.
        let edition = if source.contains("#[no_mangle]") {
            "--edition=2021"
        } else {
            "--edition=2024"
        };
        let library = (!source.contains("fn main(")).then_some("--crate-type=lib");
        let words = ["rustc", "-O", edition]
            .into_iter()
            .chain(library)
            .chain([file]);
        Some(words.map(Into::into).collect())
    }

    fn units(
        &self,
        command: &Invocation,
        scratch: &Scratch,
        cancel: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        Ok(vec![Box::new(Crate::new(command, scratch, cancel)?)])
    }
}

#[derive(Clone)]
pub(super) struct Crate {
    command: Invocation,
    /// The user's arguments, with their outputs.
    arguments: Arguments,
    /// The executable that this library is built for.
    pub dependent: Option<Box<Crate>>,
    pub caveats: Vec<String>,
    /// Where the compiler runs, as it sees that.
    directory: String,
    /// The flags that give the crate's own files absolute names in debug information, unlike those of other crates.
    remapping: Vec<String>,
    /// These are known once the crate has been listed.
    spellings: OnceLock<llvm::Spellings>,
}

impl Crate {
    pub fn new(command: &Invocation, scratch: &Scratch, cancel: &AtomicBool) -> Result<Crate> {
        let mut words = Vec::new();
        for word in &command.arguments {
            // rustc's response files have an argument on each line, without quotes.
            match word.strip_prefix('@') {
                Some(file) => {
                    words.extend(read_lossy(command.path(file))?.lines().map(str::to_owned))
                }
                None => words.push(word.clone()),
            }
        }
        let mut arguments = Arguments::new(words, VALUED);
        arguments.refuse_standard_input()?;
        arguments.0.iter_mut().for_each(join_option);
        let mut kept = arguments.clone();
        kept.remove(OUTPUTS);
        kept.0.retain(|argument| !argument.word.starts_with("-o"));
        kept.remove_carried("-Cllvm-args", llvm::OUTPUT_OPTIONS, &[]);
        let directory = command.path(".").canonicalize()?.display().to_string();
        let help = bare(command).and(["--help", "-v"]).run(scratch, cancel)?;
        let can_remap = Options::of_help(&help.stdout_text()?).has("--remap-path-scope");
        let remapping = [
            "--remap-path-scope=debuginfo".to_owned(),
            format!("--remap-path-prefix=={directory}"),
            format!("--remap-path-prefix={directory}=."),
        ];
        Ok(Crate {
            remapping: if can_remap {
                remapping.into()
            } else {
                Vec::new()
            },
            directory,
            spellings: OnceLock::new(),
            // The first allows -Z flags on a stable release. That also turns on crash reports in the working directory.
            command: (command.with(kept.words()).env("RUSTC_BOOTSTRAP", "1")).env("RUSTC_ICE", "0"),
            arguments,
            dependent: None,
            caveats: Vec::new(),
        })
    }

    pub fn name(&self) -> String {
        let file = self.arguments.inputs().last().unwrap_or_default();
        let stem = file
            .rsplit('/')
            .next()
            .unwrap_or(file)
            .trim_end_matches(".rs");
        self.arguments
            .value("--crate-name")
            .unwrap_or(stem)
            .replace('-', "_")
    }

    pub fn is_library(&self) -> bool {
        let mut types = self
            .arguments
            .values("--crate-type")
            .flat_map(|types| types.split(','));
        types.any(|kind| matches!(kind, "lib" | "rlib" | "dylib"))
    }

    /// The compiler with the flags that every run has, so that all optimise the same code.
    fn common(&self, scratch: &Scratch) -> Invocation {
        let level = self.arguments.value("-Cdebuginfo");
        let has_lines = self.arguments.has(&["-g"]) || !matches!(level, None | Some("0" | "none"));
        // An incremental build inlines less, so it must stay one.
        let incremental = format!("-Cincremental={}", scratch.file("incremental"));
        (self.command.clone())
            .and([
                "-Ccodegen-units=1",
                "-Zfewer-names=no",
                "-Ztrim-diagnostic-paths=no",
            ])
            .and((!has_lines).then_some("-Cdebuginfo=line-tables-only"))
            .and(
                self.arguments
                    .has(&["-Cincremental"])
                    .then_some(incremental),
            )
            .and(&self.remapping)
            .and(["--out-dir", &scratch.file("")])
    }

    /// The module that rustc hands to LLVM.
    fn module(&self, flags: &[&str], scratch: &Scratch, cancel: &AtomicBool) -> Result<String> {
        let module = scratch.file("module.ll");
        self.common(scratch)
            .and([
                "-Cno-prepopulate-passes",
                &format!("--emit=llvm-ir={module}"),
            ])
            .and(self.arguments.has(&["-Clto"]).then_some("-Clto=off"))
            .and(flags.iter().copied())
            .succeed(scratch, cancel)?;
        read_lossy(module)
    }

    fn own_functions(&self, module: &str) -> Vec<Function> {
        let mut functions = llvm::defined_functions(module);
        functions.retain(|function| is_users_file(&function.file));
        for function in &mut functions {
            if let Some(file) = function.file.strip_prefix(&format!("{}/", self.directory)) {
                function.file = file.to_owned();
            }
        }
        functions
    }

    /// Makes what the user's command does, and then the executable that needs it.
    fn requested(&self, compile: Invocation, scratch: &Scratch) -> Plan {
        let kinds = self
            .arguments
            .values("--emit")
            .flat_map(|kinds| kinds.split(','));
        let kinds: Vec<&str> = kinds.filter_map(|kind| kind.split('=').next()).collect();
        let kind = ["link", "obj", "asm", "llvm-ir", "llvm-bc"].into_iter();
        let kind = kind
            .into_iter()
            .find(|kind| kinds.contains(kind))
            .unwrap_or("link");
        let product = match kind {
            "link" if self.is_library() => scratch.file(&format!("lib{}.rlib", self.name())),
            _ => scratch.file("output"),
        };
        let mut plan = Plan::new(compile.and([format!("--emit={kind}={product}")]), &product);
        if let Some(dependent) = &self.dependent {
            let mut link = dependent.requested(dependent.common(scratch), scratch);
            let library = format!("{}=", self.name());
            for argument in link
                .compile
                .arguments
                .iter_mut()
                .filter(|it| it.starts_with(&library))
            {
                *argument = format!("{library}{product}");
            }
            (plan.after, plan.product) = (vec![link.compile], link.product);
        }
        plan
    }
}

/// The same rustc without the user's flags.
fn bare(command: &Invocation) -> Invocation {
    command.with(
        command
            .arguments
            .first()
            .filter(|first| first.starts_with('+')),
    )
}

/// Makes `-C opt_level=3` and `--codegen=opt-level=3` into `-Copt-level=3`.
fn join_option(argument: &mut arguments::Argument) {
    for (name, short) in [("--codegen", "-C"), ("-C*", "-C"), ("-Z*", "-Z")] {
        if let Some(option) = argument.value_as(name) {
            let (key, value) = option.split_at(option.find('=').unwrap_or(option.len()));
            argument.word = format!("{short}{}{value}", key.replace('_', "-"));
            argument.value = None;
            return;
        }
    }
}

impl Unit for Crate {
    fn framework(&self) -> Framework {
        Framework::Rustc
    }

    fn command(&self) -> &Invocation {
        &self.command
    }

    fn has_stages(&self) -> bool {
        // LTO runs further pipelines.
        !self.arguments.has(&["-Clto", "-Clinker-plugin-lto"])
    }

    fn list(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Listing> {
        let (mir, rules) = (scratch.file("module.mir"), scratch.file("module.d"));
        let emit = format!("--emit=mir={mir},dep-info={rules}");
        let (forced, usual) = at_once(
            || match self.is_library() {
                true => self.module(&[NEVER_INLINE_ACROSS_CRATES], &Scratch::new()?, cancel),
                false => Ok(String::new()),
            },
            || self.module(&[&emit, "-Zmir-include-spans=yes"], scratch, cancel),
        );
        let (usual, forced) = (usual?, forced?);
        let llvm_bytes = Some(usual.len() as u64);
        let mut functions = self.own_functions(&usual);
        functions::add_forced(
            &mut functions,
            self.own_functions(&forced),
            NEVER_INLINE_ACROSS_CRATES,
        );
        self.spellings
            .get_or_init(|| llvm::Spellings::new(&self.directory, &(usual + &forced)));
        functions::add_mir_items(&mut functions, &read_lossy(mir)?, &self.name());
        let mut caveats = self.caveats.clone();
        if self.arguments.value("-Ccodegen-units") != Some("1") {
            caveats.push(
                "irstep adds -Ccodegen-units=1, since the dumps of several units would mix. That can change the code."
                    .to_owned(),
            );
        }
        if self.arguments.has(&["-Clinker-plugin-lto"]) {
            caveats.push(
                "With LTO this crate is optimised again when it is linked, and that is not shown."
                    .to_owned(),
            );
        }
        Ok(Listing {
            functions,
            sources: sources::prerequisites(&read_lossy(rules)?),
            caveats,
            llvm_bytes,
        })
    }

    fn help(&self) -> Option<Invocation> {
        Some(bare(&self.command).and([&format!("-Cllvm-args={}", llvm::HELP), "-"]))
    }

    fn plan(&self, job: &Job, options: &Options, scratch: &Scratch) -> Plan {
        let passes = llvm::flags(job, options, scratch, true).into_iter();
        let mut compile = self
            .common(scratch)
            .and(passes.map(|flag| format!("-Cllvm-args={flag}")));
        let items = match job.dumps {
            Dumps::None => None,
            _ if job.stage == Some(Stage::CodeGenerator) => None,
            Dumps::Of(function) => function.front_end_name.as_deref(),
            Dumps::All => Some("all"),
        };
        if let Some(items) = items {
            compile = compile.and([
                format!("-Zdump-mir={items}"),
                format!("-Zdump-mir-dir={}", scratch.file("mir")),
                "-Zmir-include-spans=yes".to_owned(),
            ]);
        }
        if job.dumps.is_any() {
            compile = compile.and([
                format!("-Cremark={}", llvm::remarked_passes(job).join(" ")),
                format!("-Zremark-dir={}", scratch.file("")),
            ]);
        }
        let compile = compile.and(&job.flags.driver);
        if job.product == Product::Requested {
            return self.requested(compile, scratch);
        }
        let (kind, product) = match job.stage {
            // For bitcode, rustc would add passes.
            Some(Stage::Optimiser) => ("llvm-ir", scratch.file("output.ll")),
            Some(Stage::CodeGenerator) | None => ("asm", scratch.file("output.s")),
        };
        let emit = format!("--emit={kind}={product}");
        Plan::new(compile.and(["-Zverbose-asm", &emit]), product)
    }

    fn streams(&self, run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
        let (mut streams, folder) = (Vec::new(), run.scratch.path().join("mir"));
        if folder.exists() {
            streams.push(Stream::folder(&formats::RUSTC, &folder)?);
        }
        let spellings = self.spellings.get_or_init(Default::default);
        streams.extend(llvm::streams(run, dumps, functions, spellings)?);
        Ok(streams)
    }
}
