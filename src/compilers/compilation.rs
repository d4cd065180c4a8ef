//! A compile that can be run again and again, for the dumps of one function or with other flags.

use super::process::{at_once, read_lossy};
use super::rewrites::Vetoes;
use super::{
    CompileCommand, CompileError, Compiler, Flags, Function, Job, Listing, Options, Run, Scratch,
    Unit, is_users_file,
};
use crate::text::words::pick_function;
use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A compile whose functions are known. Clones share it, and any number of threads may run it at once.
#[derive(Clone)]
pub struct Compilation {
    shared: Arc<Shared>,
    vetoes: Vetoes,
    /// A library's function that can be picked as well as the user's own.
    included: Option<Arc<Function>>,
}

struct Shared {
    command: CompileCommand,
    units: Vec<Box<dyn Unit>>,
    /// A command's units have one compiler, and so the same options.
    options: Options,
    functions: Vec<Function>,
    sources: Vec<PathBuf>,
    caveats: Vec<String>,
    /// [`Listing::llvm_bytes`] of each unit.
    llvm_bytes: Vec<Option<u64>>,
    _scratch: Scratch,
}

impl Compilation {
    /// Lists the functions of a compile, with the first of `compilers` that knows the command.
    pub fn start(
        command: &CompileCommand,
        compilers: &[&dyn Compiler],
        cancel: &AtomicBool,
    ) -> Result<Compilation> {
        let (compiler, invocation) = command.resolve(compilers)?;
        let scratch = Scratch::new()?;
        let units = compiler.units(&invocation, &scratch, cancel)?;
        ensure!(!units.is_empty(), "`{command}` compiles nothing");
        let list = |unit: &dyn Unit| unit.list(&Scratch::new()?, cancel);
        let (options, listings): (_, Result<Vec<Listing>>) = at_once(
            || ask_for_options(&*units[0], cancel),
            || units.iter().map(|unit| list(&**unit)).collect(),
        );
        let (listings, options) = (listings?, options?);
        let mut shared = Shared {
            command: command.clone(),
            units,
            options,
            functions: Vec::new(),
            sources: Vec::new(),
            caveats: Vec::new(),
            llvm_bytes: Vec::new(),
            _scratch: scratch,
        };
        for (unit, listing) in listings.into_iter().enumerate() {
            shared.add(unit, listing);
        }
        number_namesakes(&mut shared.functions);
        Ok(Compilation {
            shared: Arc::new(shared),
            vetoes: Vetoes::default(),
            included: None,
        })
    }

    /// The same compile, with these vetoes in every run.
    pub fn with_vetoes(&self, vetoes: Vetoes) -> Compilation {
        Compilation {
            vetoes,
            ..self.clone()
        }
    }

    /// The same compile, in which this function can be picked by its name even if it is a library's.
    pub fn including(&self, function: &Function) -> Compilation {
        Compilation {
            included: Some(Arc::new(function.clone())),
            ..self.clone()
        }
    }

    /// What the compiler is told not to do.
    pub fn vetoes(&self) -> &Vetoes {
        &self.vetoes
    }

    /// The command as the user gave it.
    pub fn command(&self) -> &CompileCommand {
        &self.shared.command
    }

    /// The files, crates or modules that it compiles. There is at least one.
    pub fn units(&self) -> &[Box<dyn Unit>] {
        &self.shared.units
    }

    /// Whether the dumps of one function cost less than those of all. If not, ask for all at once.
    pub fn can_dump_one_function(&self) -> bool {
        self.units()[0].can_dump_one_function()
    }

    /// The user's own functions, in the order of the source.
    pub fn functions(&self) -> &[Function] {
        &self.shared.functions
    }

    /// The function that a user means by its symbol, or by any unambiguous part of its name.
    pub fn pick_function(&self, part: &str) -> Result<&Function> {
        if let Some(function) = self.included.as_deref().filter(|it| it.name == part) {
            return Ok(function);
        }
        let functions = || self.functions().iter();
        let is_symbol = |function: &&Function| !part.is_empty() && function.symbol == part;
        if let Some(function) = functions().find(is_symbol) {
            return Ok(function);
        }
        let name = pick_function(part, functions().map(|function| &*function.name))?;
        Ok(functions()
            .find(|function| function.name == name)
            .expect("the name is one of theirs"))
    }

    /// The user's files that it reads. When one changes, start a new compilation.
    pub fn sources(&self) -> &[PathBuf] {
        &self.shared.sources
    }

    /// Where a file is that a location in the dumps names, if it is on this machine.
    pub fn source_path(&self, file: &str) -> Option<PathBuf> {
        let mut paths = self.units().iter().map(|unit| unit.command().path(file));
        paths.find(|path| path.is_file())
    }

    /// A sentence for each way in which irstep's compile can give other code than the user's.
    pub fn caveats(&self) -> &[String] {
        &self.shared.caveats
    }

    pub(super) fn options(&self) -> &Options {
        &self.shared.options
    }

    pub(super) fn llvm_bytes(&self, unit: usize) -> Option<u64> {
        self.shared.llvm_bytes[unit]
    }

    /// Whether the binary lists an option of its [`Framework`](super::Framework), such as `-opt-disable`.
    pub fn supports(&self, option: &str) -> bool {
        self.shared.options.has(option)
    }

    /// Compiles one unit into a scratch folder. A compiler that fails is no error: see [`Run::output`].
    pub fn run(&self, unit: usize, job: &Job, cancel: &AtomicBool) -> Result<Run> {
        let scratch = Scratch::new()?;
        let job = Job {
            flags: joined(&self.vetoes.flags(unit), &job.flags),
            ..*job
        };
        let mut plan = self.units()[unit].plan(&job, &self.shared.options, &scratch);
        self.vetoes.edit(&mut plan.compile.arguments);
        let output = plan.compile.run(&scratch, cancel)?;
        if output.status.success() {
            for invocation in &plan.after {
                // A folder of its own keeps what the compile printed.
                invocation.succeed(&Scratch::new()?, cancel)?;
            }
        }
        Ok(Run {
            invocation: plan.compile,
            output,
            product: plan.product,
            scratch,
        })
    }

    /// All that a unit is compiled to, as text: assembly, or IR from a tool that stops there.
    pub fn final_text(&self, unit: usize, cancel: &AtomicBool) -> Result<String> {
        let run = self.run(unit, &Job::default(), cancel)?;
        ensure!(
            run.output.status.success(),
            CompileError::of(&run.invocation, &run.output)?
        );
        read_lossy(&run.product)
    }
}

impl Shared {
    fn add(&mut self, unit: usize, mut listing: Listing) {
        listing
            .functions
            .sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
        let functions = listing.functions.into_iter();
        self.functions
            .extend(functions.map(|function| Function { unit, ..function }));
        let command = self.units[unit].command();
        let sources = listing.sources.iter().filter(|file| is_users_file(file));
        self.sources.extend(sources.map(|file| command.path(file)));
        self.sources.sort();
        self.sources.dedup();
        self.llvm_bytes.push(listing.llvm_bytes);
        for caveat in listing.caveats {
            if !self.caveats.contains(&caveat) {
                self.caveats.push(caveat);
            }
        }
    }
}

fn ask_for_options(unit: &dyn Unit, cancel: &AtomicBool) -> Result<Options> {
    let Some(help) = unit.help() else {
        return Ok(Options::default());
    };
    let scratch = Scratch::new()?;
    Ok(Options::of_help(
        &help.run(&scratch, cancel)?.stdout_text()?,
    ))
}

fn joined(first: &Flags, second: &Flags) -> Flags {
    Flags {
        passes: [&first.passes[..], &second.passes].concat(),
        driver: [&first.driver[..], &second.driver].concat(),
    }
}

/// Static functions of different files may share a name, and so may the instances of a generic function.
fn number_namesakes(functions: &mut [Function]) {
    let mut counts = FxHashMap::<String, usize>::default();
    for function in functions {
        let count = counts.entry(function.name.clone()).or_default();
        *count += 1;
        if *count > 1 {
            function.name = format!("{} #{count}", function.name);
        }
    }
}
