//! A session on a real compiler, which dumps a function only when it is asked for.

use super::listing::Listing;
use super::notes::DetachedNotes;
use super::recipe::Made;
use super::vetoes::FinalCode;
use super::{Recipe, Registry, Session};
use crate::compilers::rewrites::{Rewrites, Veto, Vetoes};
use crate::compilers::{Compilation, CompileCommand, Dumped, Function};
use crate::logs::Log;
use crate::timeline::Timeline;
use anyhow::Result;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A compiler's command line, and what to ask of it.
#[derive(Clone)]
pub struct Compile {
    /// The command as the user gave it.
    pub command: CompileCommand,
    /// The functions to dump.
    pub scope: Scope,
    /// What the compiler is told not to do.
    pub vetoes: Vetoes,
    /// More to veto, as `--skip` takes it. These turn into vetoes when the compiler has run.
    pub skips: Vec<String>,
    /// Whether to get the compiler's own rewrites at once, wherever it can be stopped.
    pub zoom: bool,
    /// Whether to stop at the list of functions even if one is asked for. A debugger then dumps it in the background.
    pub defers: bool,
}

/// The functions of a compile that are dumped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// None until the user picks one, unless there is no choice.
    Undecided,
    /// One, by any unambiguous part of its name.
    One(String),
    /// All of them.
    All,
}

/// What is known of a compile that has run, beside its timeline.
pub struct Compiled {
    pub compilation: Compilation,
    /// The exact command lines that gave the dumps.
    pub commands: Vec<String>,
    /// The ways in which their code can differ from that of the user's own command.
    pub caveats: Vec<String>,
    pub has_crashed: bool,
    deferred: Option<String>,
    pub(super) rewrites: Rewrites,
    /// The pass run from which the last search ahead of the user started.
    pub(super) ahead_of: Option<usize>,
    /// The final code without any veto, once there is one.
    pub(super) unvetoed: Option<Arc<FinalCode>>,
}

/// The functions that the user has left, by name.
#[derive(Default)]
pub(super) struct FunctionCache {
    pub made: FxHashMap<String, Made>,
    pub notes: FxHashMap<String, DetachedNotes>,
}

impl FunctionCache {
    /// Drops the dumps, which another compile has outdated. The notes will look for their steps.
    pub fn outdate(&mut self) {
        self.made.clear();
    }
}

impl Compile {
    /// A compile without vetoes, whose steps are inferred until they are asked for.
    pub fn new(command: CompileCommand, scope: Scope) -> Compile {
        Compile {
            command,
            scope,
            vetoes: Vetoes::default(),
            skips: Vec::new(),
            zoom: false,
            defers: false,
        }
    }

    /// Runs the compiler. `known` saves listing the functions again.
    pub(super) fn make(
        &mut self,
        known: Option<Compilation>,
        registry: &Registry,
        cancelled: &AtomicBool,
    ) -> Result<Made> {
        let listed = match known {
            Some(compilation) => compilation,
            None => Compilation::start(&self.command, &registry.compilers, cancelled)?,
        };
        let function: Option<&Function> = match (&self.scope, listed.functions()) {
            (Scope::One(part), _) => Some(listed.pick_function(part)?),
            (Scope::Undecided, [only]) => Some(only),
            (Scope::Undecided | Scope::All, _) => None,
        };
        let has_choice = listed.functions().len() > 1 && listed.can_dump_one_function();
        let may_wait = std::mem::take(&mut self.defers) || self.scope == Scope::Undecided;
        if has_choice && may_wait && self.skips.is_empty() {
            self.scope = Scope::Undecided;
            let compiled = Compiled {
                deferred: function.map(|function| function.name.clone()),
                ..Compiled::of(listed.with_vetoes(self.vetoes.clone()), None)
            };
            return Ok(Made {
                compiled: Some(compiled),
                ..Made::of(Box::new(Listing::new(listed.functions())))
            });
        }
        self.scope = function.map_or(Scope::All, |function| Scope::One(function.name.clone()));
        let (mut log, mut compiled) = self.dump(&listed, function, cancelled)?;
        let unvetoed = (!self.skips.is_empty()).then(|| Arc::new(FinalCode::of(&mut log)));
        for skip in std::mem::take(&mut self.skips) {
            self.vetoes
                .add(compiled.rewrites.veto_named(&mut log, &skip, cancelled)?);
            (log, compiled) = self.dump(&listed, function, cancelled)?;
        }
        compiled.unvetoed = unvetoed;
        Ok(Made {
            compiled: Some(compiled),
            ..Made::of(Box::new(log))
        })
    }

    fn dump(
        &self,
        listed: &Compilation,
        function: Option<&Function>,
        cancelled: &AtomicBool,
    ) -> Result<(Log, Compiled)> {
        let compilation = listed.with_vetoes(self.vetoes.clone());
        let Dumped {
            mut log,
            commands,
            caveats,
            crash,
        } = compilation.dump(function, cancelled)?;
        let mut compiled = Compiled {
            commands: commands.iter().map(ToString::to_string).collect(),
            has_crashed: crash.is_some(),
            ..Compiled::of(compilation, function)
        };
        compiled.caveats.extend(caveats);
        if self.zoom {
            for pass_run in 1..log.pass_run_count() {
                compiled.rewrites.finish(&mut log, pass_run, cancelled)?;
            }
        }
        Ok((log, compiled))
    }
}

impl Compiled {
    fn of(compilation: Compilation, function: Option<&Function>) -> Compiled {
        Compiled {
            commands: Vec::new(),
            caveats: compilation
                .caveats()
                .iter()
                .cloned()
                .chain(
                    compilation
                        .vetoes()
                        .as_slice()
                        .iter()
                        .filter_map(Veto::caveat),
                )
                .collect(),
            has_crashed: false,
            deferred: None,
            rewrites: Rewrites::new(&compilation, function),
            ahead_of: None,
            unvetoed: None,
            compilation,
        }
    }
}

impl Session {
    /// What is known of the compile, if a compiler has run.
    pub(crate) fn compiled(&self) -> Option<&Compiled> {
        self.compiled.as_ref()
    }

    /// The functions that a compiler will dump on demand. The timeline holds at most one of them.
    pub(crate) fn offered(&self) -> &[Function] {
        match (&self.recipe, &self.compiled) {
            (Recipe::Compile(Compile { scope, .. }), Some(compiled)) if *scope != Scope::All => {
                compiled.compilation.functions()
            }
            _ => &[],
        }
    }

    /// The one of those that the timeline holds.
    pub(crate) fn dumped(&self) -> Option<&str> {
        match &self.recipe {
            Recipe::Compile(Compile {
                scope: Scope::One(name),
                ..
            }) => Some(name),
            _ => None,
        }
    }

    /// Whether the user has yet to pick a function.
    pub(crate) fn is_undecided(&self) -> bool {
        !self.offered().is_empty() && self.dumped().is_none()
    }

    /// The function that was asked for at the start, if it was left to be dumped in the background.
    pub(crate) fn take_deferred(&mut self) -> Option<String> {
        self.compiled.as_mut()?.deferred.take()
    }
}
