//! A compile that can be run again and again, for the dumps of one function or with other flags.

use super::rewrites::Vetoes;
use super::{
    Cancelled, CompileCommand, Compiler, Dumps, Flags, Function, Invocation, Job, Listing, Options,
    Output, Product, Scratch, Unit, is_users_file,
};
use crate::logs::{self, Log, Stream};
use crate::text::words::pick_function;
use crate::timeline::Timeline;
use anyhow::{Result, bail, ensure};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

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
    _scratch: Scratch,
}

/// A compiler that has ended. Its files go when this is dropped.
pub struct Run {
    /// The command that optimised the unit.
    pub invocation: Invocation,
    /// How that command ended, and what it printed.
    pub output: Output,
    /// What was made, if it succeeded.
    pub product: PathBuf,
    /// The folder with all that it wrote.
    pub scratch: Scratch,
}

impl Run {
    /// Whether the compiler died, as opposed to succeeding or refusing its input.
    pub fn has_crashed(&self) -> Result<bool> {
        Ok(match self.output.status.code() {
            Some(0) => false,
            Some(1 | 2) => self.crash_report()?.is_some(),
            _ => true,
        })
    }

    /// What the compiler said as it died, if that can be told from the rest.
    pub fn crash_report(&self) -> Result<Option<String>> {
        Ok(logs::crash::report(&self.output.message()?).map(str::to_owned))
    }
}

/// The dumps of a compile.
pub struct Dumped {
    /// Its passes. All dumps have been indexed.
    pub log: Log,
    /// The exact commands that ran, one for each unit.
    pub commands: Vec<Invocation>,
    /// What the compiler said as it died, if it did. The log then ends at its last dump.
    pub crash: Option<String>,
}

/// A compiler's refusal of its input or its flags. It displays as the compiler gave it.
#[derive(Debug)]
pub struct CompileError(pub String);

impl CompileError {
    /// What a compiler said as it failed.
    pub fn of(invocation: &Invocation, output: &Output) -> Result<CompileError> {
        let (program, status) = (&invocation.program, output.status);
        Ok(CompileError(match output.message()?.trim_end() {
            "" => format!("{program} failed without a message ({status})"),
            said => format!("{program} failed:\n{said}"),
        }))
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for CompileError {}

impl Invocation {
    /// Runs a compiler, whose failure is a [`CompileError`].
    pub fn succeed(&self, scratch: &Scratch, cancel: &AtomicBool) -> Result<Output> {
        let output = self.run(scratch, cancel)?;
        if !output.status.success() {
            bail!(CompileError::of(self, &output)?);
        }
        Ok(output)
    }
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
        let (options, listings) = std::thread::scope(|scope| {
            let options = scope.spawn(|| ask_for_options(&*units[0], cancel));
            let listings = units.iter().map(|unit| unit.list(&Scratch::new()?, cancel));
            let listings = listings.collect::<Result<Vec<Listing>>>();
            (options.join().expect("asking does not panic"), listings)
        });
        let (listings, options) = (listings?, options?);
        let mut shared = Shared {
            command: command.clone(),
            units,
            options,
            functions: Vec::new(),
            sources: Vec::new(),
            caveats: Vec::new(),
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
        let last_segment = format!("::{part}");
        let mut ending = functions().filter(|function| function.name.ends_with(&last_segment));
        let only_ending = ending.next().xor(ending.next());
        if let Some(function) = functions().find(is_symbol).or(only_ending) {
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

    /// A sentence for each way in which irstep's compile can give other code than the user's, or its dumps fall short.
    pub fn caveats(&self) -> &[String] {
        &self.shared.caveats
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
        super::process::read_lossy(&run.product)
    }

    /// Compiles with dumps of one function, or of all. A compiler that cannot choose gives all in either case.
    pub fn dump(&self, function: Option<&Function>, cancel: &AtomicBool) -> Result<Dumped> {
        let job = Job {
            dumps: function.map_or(Dumps::All, Dumps::Of),
            flags: function.map(|it| it.flags.clone()).unwrap_or_default(),
            product: Product::Text,
        };
        let units = function.map_or(0..self.units().len(), |it| it.unit..it.unit + 1);
        let (mut runs, mut streams, mut crash) = (Vec::new(), Vec::new(), None);
        for unit in units {
            let run = self.run(unit, &job, cancel)?;
            if !run.output.status.success() {
                crash = Some(self.explain_failure(unit, &run, cancel)?);
            }
            let functions: Vec<&Function> = match function {
                Some(function) => vec![function],
                None => Vec::from_iter(self.functions().iter().filter(|it| it.unit == unit)),
            };
            streams.extend(self.units()[unit].streams(&run, job.dumps, &functions)?);
            runs.push(run);
            if crash.is_some() {
                break;
            }
        }
        streams.extend(crash.as_deref().map(Stream::warning));
        let streams = streams.into_iter().map(Ok);
        let mut log = Log::new(
            &self.command().to_string(),
            streams,
            self.log_options(function),
        );
        // The index reads the scratch files.
        while log.poll().is_some() {
            ensure!(!cancel.load(Ordering::Relaxed), Cancelled);
            std::thread::sleep(Duration::from_millis(1));
        }
        log.finish()?;
        Ok(Dumped {
            log,
            commands: runs.into_iter().map(|run| run.invocation).collect(),
            crash,
        })
    }

    /// Gives each function one title in all its IRs, and leaves out the others if one was asked for.
    fn log_options(&self, only: Option<&Function>) -> logs::Options {
        let functions = only.map_or(self.functions(), std::slice::from_ref);
        let (mut symbols, mut bodies) = (FxHashMap::default(), FxHashMap::default());
        // The instances of a generic function share one body in the front end, which goes with the first.
        for function in functions.iter().rev() {
            symbols.insert(function.symbol.clone(), function.name.clone());
            bodies.extend(
                function
                    .front_end_name
                    .clone()
                    .zip(Some(function.name.clone())),
            );
        }
        symbols.remove("");
        let kept: FxHashSet<String> = symbols.keys().chain(bodies.keys()).cloned().collect();
        let keep = move |name: &str| name.is_empty() || kept.contains(name);
        // A body is named once, since a later symbol may be spelled the same: Rust's `main` is not C's.
        let bodies = RefCell::new(bodies);
        let title = move |name: &str| {
            bodies
                .borrow_mut()
                .remove(name)
                .or_else(|| symbols.get(name).cloned())
        };
        logs::Options {
            keep: only.and(Some(Box::new(keep))),
            title: Some(Box::new(title)),
            // The patterns that MLIR tried in vain belong to such a run.
            lists_unchanged: self.units()[0].framework() == super::Framework::Mlir,
        }
    }

    /// What a compiler said as it crashed. If it only refused its input, that is the error.
    fn explain_failure(&self, unit: usize, dumping: &Run, cancel: &AtomicBool) -> Result<String> {
        // Its words are lost among the dumps, so it is asked again without them.
        let plain = self.run(unit, &Job::default(), cancel)?;
        let (status, program) = (plain.output.status, &plain.invocation.program);
        if status.success() {
            let status = dumping.output.status;
            return Ok(format!("{program} fails only when it dumps ({status})"));
        }
        let error = CompileError::of(&plain.invocation, &plain.output)?;
        ensure!(plain.has_crashed()?, error);
        Ok(error.0)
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
        self.sources.dedup_by(|a, b| Path::eq(a, b));
        let on_dumps = self.units[unit].dump_caveat(&self.options);
        for caveat in listing.caveats.into_iter().chain(on_dumps) {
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
