//! swiftc: its passes on SIL, and then LLVM's.

use super::arguments::{Arguments, carried};
use super::command::has_extension;
use super::process::at_once;
use super::*;
use crate::logs::{Stream, formats};
use std::fs::File;
use std::io::Read;

/// The flags that take the next word, besides those that end in `-path`.
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-o", "-I", "-L", "-F", "-D", "-j", "-l", "-Xcc", "-Xllvm", "-Xlinker", "-Xfrontend", "-Xclang-linker", "-sdk", "-target",
    "-target-cpu", "-module-name", "-package-name", "-swift-version", "-num-threads", "-output-file-map", "-framework",
    "-resource-dir", "-import-objc-header", "-enable-upcoming-feature", "-enable-experimental-feature",
    "-module-link-name", "-pch-output-dir", "-emit-symbol-graph-dir", "-save-optimization-record-passes",
];

/// The flags that write files, that say what to make, or that run several front ends at once.
#[rustfmt::skip]
const OUTPUTS: &[&str] = &[
    "-o", "-c", "-S", "-emit-*", "-output-file-map", "-incremental", "-save-temps", "-serialize-diagnostics*", "-index-*",
    "-save-optimization-record*", "-pch-output-dir", "-stats-output-dir", "-num-threads", "-j*", "-enable-batch-mode",
    "-parseable-output", "-color-diagnostics", "-v",
];

/// The flags that ask for something other than an executable, and that make one file.
const PRODUCTS: &[&str] = &[
    "-c",
    "-S",
    "-emit-object",
    "-emit-assembly",
    "-emit-library",
    "-emit-sil",
    "-emit-ir",
];

pub(super) struct Swiftc;

impl Compiler for Swiftc {
    fn name(&self) -> &'static str {
        "swiftc"
    }

    fn usual_command(&self, file: &str, _: Option<&str>) -> Option<Vec<String>> {
        has_extension(file, &["swift"]).then(|| ["swiftc", "-O", file].map(Into::into).into())
    }

    fn units(
        &self,
        command: &Invocation,
        scratch: &Scratch,
        cancel: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        let paths = command
            .arguments
            .iter()
            .filter(|word| word.ends_with("-path"));
        let valued: Vec<&str> = paths
            .map(String::as_str)
            .chain(VALUED.iter().copied())
            .collect();
        let given = Arguments::of(command, &valued)?;
        given.refuse_standard_input()?;
        let files: Vec<String> = given
            .inputs()
            .filter(|it| has_extension(it, &["swift", "sil"]))
            .map(Into::into)
            .collect();
        let product = PRODUCTS.iter().copied().find(|flag| given.has(&[flag]));
        let mut arguments = given.clone();
        arguments.remove(OUTPUTS);
        arguments.remove_carried("-Xllvm", llvm::OUTPUT_OPTIONS, &[]);
        arguments.remove_carried("-Xllvm", &["-sil-print-*"], &[]);

        // The module's name, which is in every symbol, depends on the outputs that were just removed.
        let outputs = given
            .value("-o")
            .into_iter()
            .flat_map(|output| ["-o", output])
            .chain(product);
        let jobs = command.with(["-###"]).and(arguments.words()).and(outputs);
        let jobs = jobs.succeed(scratch, cancel)?.stdout_text()?;
        let mut words = jobs.split_whitespace();
        let module = words.find(|&word| word == "-module-name").and(words.next());
        let is_split = files.len() > 1 && !given.has(&["-wmo", "-whole-module-optimization"]);
        let command = (command.with(arguments.words()))
            .and(["-module-name", module.unwrap_or("main")])
            .and(
                jobs.contains(" -parse-as-library")
                    .then_some("-parse-as-library"),
            )
            .and(is_split.then_some("-wmo"))
            .and((!given.has(&["-g"])).then_some("-gline-tables-only"));
        Ok(vec![Box::new(Module {
            command,
            files,
            product,
            is_split,
        })])
    }
}

struct Module {
    command: Invocation,
    files: Vec<String>,
    product: Option<&'static str>,
    /// Whether the user's command optimises each file by itself.
    is_split: bool,
}

impl Module {
    /// The size of the IR that LLVM is given. A crash on the way there is left for the dumps to show.
    fn measure_module(&self, cancel: &AtomicBool) -> Result<u64> {
        let scratch = Scratch::new()?;
        let output = self
            .command
            .clone()
            .and(["-emit-irgen"])
            .run(&scratch, cancel)?;
        Ok(output.stdout.metadata()?.len())
    }
}

impl Unit for Module {
    fn framework(&self) -> Framework {
        Framework::Swift
    }

    fn command(&self) -> &Invocation {
        &self.command
    }

    fn list(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Listing> {
        let silgen = self
            .command
            .clone()
            .and(["-emit-silgen", "-Xllvm", "-sil-print-debuginfo"]);
        let (llvm_bytes, sil) = at_once(
            || self.measure_module(cancel),
            || silgen.succeed(scratch, cancel),
        );
        let mut functions = defined_functions(&sil?.stdout_text()?);
        functions.retain(|function| function.symbol == "main" || is_users_file(&function.file));
        let caveat = "irstep adds -wmo, since the dumps of several files would mix. That can change the code.";
        Ok(Listing {
            functions,
            sources: self.files.clone(),
            caveats: Vec::from_iter(self.is_split.then(|| caveat.to_owned())),
            llvm_bytes: Some(llvm_bytes?),
        })
    }

    fn help(&self) -> Option<Invocation> {
        Some(
            self.command
                .with(["-frontend", "-Xllvm", llvm::HELP, "-typecheck", "/dev/null"]),
        )
    }

    fn plan(&self, job: &Job, options: &Options, scratch: &Scratch) -> Plan {
        let mut flags = match job.dumps {
            Dumps::None => Vec::new(),
            Dumps::Of(function) => vec![format!("-sil-print-function={}", function.symbol)],
            Dumps::All => vec!["-sil-print-all".to_owned()],
        };
        let mut compile = self.command.clone();
        if job.dumps.is_any() {
            flags.push("-sil-print-debuginfo".to_owned());
            compile = compile
                .and([
                    "-save-optimization-record-path",
                    &llvm::remark_file(scratch),
                ])
                .and([
                    "-save-optimization-record-passes",
                    &llvm::remark_filter(job),
                ]);
        }
        flags.extend(llvm::flags(job, options, scratch, true));
        let (kind, product) = match job.product {
            Product::Text => (Some("-S"), scratch.file("output.s")),
            Product::Requested => (self.product, scratch.file("output")),
        };
        let compile = compile.and(carried("-Xllvm", flags)).and(&job.flags.driver);
        Plan::new(compile.and(kind).and(["-o", &product]), product)
    }

    fn streams(&self, run: &Run, dumps: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
        let sil = File::open(&run.output.stderr)?.take(llvm::first_banner(&run.output.stderr)?);
        let mut streams = vec![Stream::text(&formats::SWIFT, sil)];
        streams.extend(llvm::streams(run, dumps, functions, &Default::default())?);
        Ok(streams)
    }
}

/// Reads each `// f(_:), loc "x.swift":1:6, scope 2` and the header below it.
fn defined_functions(sil: &str) -> Vec<Function> {
    let (mut functions, mut comment) = (Vec::new(), None);
    for line in sil.lines() {
        if let Some(text) = line.strip_prefix("// ") {
            comment = comment.or(Some(text));
            continue;
        }
        let comment = comment.take().unwrap_or_default();
        if !line.starts_with("sil ") || !line.ends_with('{') {
            continue;
        }
        let header = line.split_once(" : ");
        let Some((_, symbol)) = header.and_then(|(start, _)| start.rsplit_once(" @")) else {
            continue;
        };
        let comment = comment
            .rsplit_once(", scope ")
            .map_or(comment, |(start, _)| start);
        let (name, location) = comment.split_once(", loc ").unwrap_or((comment, ""));
        let (file, position) = location.rsplit_once("\":").unwrap_or_default();
        functions.push(Function {
            name: if name.is_empty() { symbol } else { name }.to_owned(),
            symbol: symbol.to_owned(),
            file: file.split_once('"').unwrap_or_default().1.to_owned(),
            line: position
                .split(':')
                .next()
                .map_or(0, |line| line.parse().unwrap_or(0)),
            ..Function::default()
        });
    }
    functions
}
