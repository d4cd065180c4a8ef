//! ocamlopt with Flambda, alone or through ocamlfind.

use super::arguments::Arguments;
use super::command::has_extension;
use super::process::read_lossy;
use super::*;
use crate::logs::remarks::inlining_report;
use crate::logs::{Stream, formats};
use anyhow::ensure;
use std::fs::File;

/// The flags that take the next word.
#[rustfmt::skip]
const VALUED: &[&str] = &[
    "-o", "-I", "-H", "-w", "-warn-error", "-alert", "-open", "-pp", "-ppx", "-cc", "-cclib", "-ccopt", "-cmi-file", "-color",
    "-error-style", "-for-pack", "-stop-after", "-save-ir-after", "-dump-dir", "-dump-pass", "-intf-suffix", "-keywords",
    "-runtime-variant", "-rounds", "-unbox-closures-factor", "-match-context-rows", "-inline", "-inline-toplevel",
    "-inline-branch-factor", "-inline-alloc-cost", "-inline-branch-cost", "-inline-call-cost", "-inline-prim-cost",
    "-inline-indirect-cost", "-inline-lifting-benefit", "-inline-max-depth", "-inline-max-unroll", "-package",
    "-predicates", "-syntax",
];

/// The flags that write files, that link, or that print among the dumps.
#[rustfmt::skip]
const OUTPUTS: &[&str] = &[
    "-o", "-c", "-S", "-a", "-shared", "-pack", "-output-*", "-linkpkg", "-stop-after", "-save-ir-after", "-color",
    "-inlining-report", "-dump-*", "-dflambda*", "-draw*", "-dlambda", "-dclambda", "-dcmm", "-dlinear",
];

/// OCaml counts columns from 0.
const FIRST_COLUMN: u32 = 0;

pub(super) struct Ocamlopt;

impl Compiler for Ocamlopt {
    fn name(&self) -> &'static str {
        "ocamlopt"
    }

    fn recognises(&self, program: &str, arguments: &[String]) -> bool {
        let is_native = arguments
            .first()
            .is_some_and(|tool| tool == "ocamlopt" || tool == "opt");
        program.split('.').next() == Some("ocamlopt") || (program == "ocamlfind" && is_native)
    }

    fn usual_command(&self, file: &str, _: Option<&str>) -> Option<Vec<String>> {
        has_extension(file, &["ml"])
            .then(|| ["ocamlopt", "-O3", "-g", "-c", file].map(Into::into).into())
    }

    fn units(
        &self,
        command: &Invocation,
        scratch: &Scratch,
        cancel: &AtomicBool,
    ) -> Result<Vec<Box<dyn Unit>>> {
        let is_ocamlfind = command.program.ends_with("ocamlfind");
        let compiler = command.with(&command.arguments[..usize::from(is_ocamlfind)]);
        let ask = |flag| {
            compiler
                .clone()
                .and([flag])
                .succeed(scratch, cancel)?
                .stdout_text()
        };
        ensure!(
            ask("-config")?.lines().any(|line| line == "flambda: true"),
            "this ocamlopt was built without Flambda, whose passes irstep shows. To get one, run \
             `opam switch create flambda ocaml-variants.5.3.0+options ocaml-option-flambda`"
        );
        let given = Arguments::of(command, VALUED)?;
        let mut flags = given.clone();
        flags.remove(OUTPUTS);
        flags
            .0
            .retain(|flag| !flag.is_input() && !flag.is_any(&["-impl", "-intf"]));
        // What is compiled here must be found before what an earlier build left in the working directory.
        let reorders = !given.has(&["-nocwd"]) && Options::of_help(&ask("-help")?).has("-nocwd");
        let command = (compiler.clone().and(["-I", &scratch.file("")]))
            .and(
                ["-nocwd", "-I", "."]
                    .into_iter()
                    .take(if reorders { 3 } else { 0 }),
            )
            .and(flags.words())
            .and((!given.has(&["-g"])).then_some("-g"))
            .and(["-c"]);
        let mut units = Vec::<Box<dyn Unit>>::new();
        for file in given
            .inputs()
            .filter(|file| has_extension(file, &["ml", "mli"]))
        {
            let module = Module {
                command: command.clone(),
                file: file.to_owned(),
                assembly: scratch.file(&format!("{}.s", stem(file))),
                adds_debug_information: !given.has(&["-g"]),
            };
            // Each module needs the ones before it. Its assembly lists its functions.
            if let Some(interface) = module.interface() {
                let compiled = scratch.file(&format!("{}.cmi", stem(file)));
                command
                    .clone()
                    .and(["-o", &compiled, &interface])
                    .succeed(scratch, cancel)?;
            }
            if has_extension(file, &["ml"]) {
                module.compile(&[], scratch).succeed(scratch, cancel)?;
                units.push(Box::new(module));
            }
        }
        Ok(units)
    }
}

/// A file's name without its folder and extension.
fn stem(file: &str) -> &str {
    let name = file.rsplit('/').next().unwrap_or(file);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

struct Module {
    command: Invocation,
    file: String,
    /// The assembly of a plain compile.
    assembly: String,
    adds_debug_information: bool,
}

impl Module {
    fn interface(&self) -> Option<String> {
        let interface = format!("{}i", self.file.trim_end_matches('i'));
        self.command.path(&interface).exists().then_some(interface)
    }

    /// All that it writes goes beside its `-o`.
    fn compile(&self, flags: &[String], scratch: &Scratch) -> Invocation {
        let compiled = scratch.file(&format!("{}.cmx", stem(&self.file)));
        self.command
            .clone()
            .and(flags)
            .and(["-S", "-o", &compiled, &self.file])
    }
}

/// `f` for the label `camlModule.f_12`, whose separator differs between releases. Data has such labels too.
fn function_name(label: &str) -> Option<&str> {
    let (path, stamp) = label.strip_prefix("caml")?.rsplit_once('_')?;
    let (_, name) = path
        .split_once(['.', '$'])
        .or_else(|| path.rsplit_once("__"))?;
    stamp.parse::<u32>().is_ok().then_some(name)
}

impl Unit for Module {
    fn framework(&self) -> Framework {
        Framework::Flambda
    }

    fn command(&self) -> &Invocation {
        &self.command
    }

    fn can_dump_one_function(&self) -> bool {
        false
    }

    fn list(&self, _: &Scratch, _: &AtomicBool) -> Result<Listing> {
        let is_function = |label: &str| function_name(label).map(|_| label.to_owned());
        let bodies = assembly::bodies(&read_lossy(&self.assembly)?, FIRST_COLUMN, is_function);
        let function = |body: assembly::Body| {
            let (file, line) = body.start?;
            Some(Function {
                name: function_name(&body.symbol)?.to_owned(),
                symbol: body.symbol,
                file,
                line,
                ..Function::default()
            })
        };
        let caveat =
            "irstep adds -g, for source lines. Raising an exception then records a backtrace.";
        Ok(Listing {
            functions: bodies.into_iter().filter_map(function).collect(),
            sources: self
                .interface()
                .into_iter()
                .chain([self.file.clone()])
                .collect(),
            caveats: Vec::from_iter(self.adds_debug_information.then(|| caveat.to_owned())),
            llvm_bytes: None,
        })
    }

    fn plan(&self, job: &Job, _: &Options, scratch: &Scratch) -> Plan {
        let mut flags = [&job.flags.passes[..], &job.flags.driver].concat();
        if job.dumps.is_any() {
            flags.extend(["-dflambda-verbose", "-inlining-report"].map(Into::into));
        }
        let extension = if job.product == Product::Text {
            "s"
        } else {
            "o"
        };
        let product = scratch.file(&format!("{}.{extension}", stem(&self.file)));
        Plan::new(self.compile(&flags, scratch), product)
    }

    fn streams(&self, run: &Run, _: Dumps, functions: &[&Function]) -> Result<Vec<Stream>> {
        let mut streams = vec![Stream::text(
            &formats::OCAML,
            File::open(&run.output.stderr)?,
        )];
        let report = |round| {
            let file = run
                .scratch
                .file(&format!("{}.{round}.inlining.org", stem(&self.file)));
            Some(inlining_report::read(&read_lossy(file).ok()?, round))
        };
        streams.push(Stream::remarks((0..).map_while(report).flatten().collect()));
        streams.extend(assembly::streams(
            run,
            functions,
            &Default::default(),
            FIRST_COLUMN,
        )?);
        Ok(streams)
    }
}
