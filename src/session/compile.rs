//! A session on a real compiler, which dumps a function only when it is asked for.

use super::listing::Listing;
use super::notes::{Loose, Notes};
use super::recipe::Made;
use super::{Recipe, Registry, Session};
use crate::compilers::{Compilation, CompileCommand, Function};
use crate::timeline::{At, Timeline};
use anyhow::{Result, bail};
use rustc_hash::FxHashMap;
use std::sync::atomic::AtomicBool;

/// A compiler's command line, and what to ask of it.
#[derive(Clone)]
pub struct Compile {
    /// The command as the user gave it.
    pub command: CompileCommand,
    /// The functions to dump.
    pub scope: Scope,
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
#[derive(Clone)]
pub struct Compiled {
    pub compilation: Compilation,
    /// The exact command lines that gave the dumps.
    pub commands: Vec<String>,
    /// The ways in which their code can differ from that of the user's own command.
    pub caveats: Vec<String>,
    pub has_crashed: bool,
}

/// The functions that the user has left, by name.
#[derive(Default)]
pub(super) struct Shelf {
    made: FxHashMap<String, Made>,
    notes: FxHashMap<String, Loose>,
}

impl Shelf {
    /// Drops the dumps, which another compile has outdated. The notes will look for their steps.
    pub fn outdate(&mut self) {
        self.made.clear();
    }
}

impl Compile {
    /// Runs the compiler. `known` saves listing the functions again.
    pub(super) fn make(
        &mut self,
        known: Option<Compilation>,
        registry: &Registry,
        cancelled: &AtomicBool,
    ) -> Result<Made> {
        let compilation = match known {
            Some(compilation) => compilation,
            None => Compilation::start(&self.command, &registry.compilers, cancelled)?,
        };
        let function: Option<&Function> = match (&self.scope, compilation.functions()) {
            (Scope::One(part), _) => Some(compilation.pick_function(part)?),
            (Scope::Undecided, [only]) => Some(only),
            (Scope::Undecided, [_, _, ..]) if compilation.can_dump_one_function() => {
                let timeline = Box::new(Listing::new(compilation.functions()));
                let caveats = compilation.caveats().to_vec();
                let compiled = Compiled {
                    compilation,
                    commands: Vec::new(),
                    caveats,
                    has_crashed: false,
                };
                return Ok(Made {
                    compiled: Some(compiled),
                    ..Made::of(timeline)
                });
            }
            (Scope::Undecided | Scope::All, _) => None,
        };
        let dumped = compilation.dump(function, cancelled)?;
        self.scope = function.map_or(Scope::All, |function| Scope::One(function.name.clone()));
        let own_caveat = function.and_then(|function| function.caveat.as_ref());
        let compiled = Compiled {
            commands: dumped.commands.iter().map(ToString::to_string).collect(),
            caveats: compilation
                .caveats()
                .iter()
                .chain(own_caveat)
                .cloned()
                .collect(),
            has_crashed: dumped.crash.is_some(),
            compilation,
        };
        Ok(Made {
            compiled: Some(compiled),
            ..Made::of(Box::new(dumped.log))
        })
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

    /// Turns to another of the functions on offer. It is dumped, unless it has been before.
    pub(crate) fn turn_to(&mut self, part: &str) -> Result<At> {
        let (Recipe::Compile(compile), Some(compiled)) = (&self.recipe, &self.compiled) else {
            bail!("no compiler runs here")
        };
        let name = compiled.compilation.pick_function(part)?.name.clone();
        if self.dumped() == Some(&name) {
            return Ok(At::default());
        }
        let mut compile = Compile {
            scope: Scope::One(name.clone()),
            ..compile.clone()
        };
        let made = match self.shelf.made.remove(&name) {
            Some(made) => made,
            None => compile.make(
                Some(compiled.compilation.clone()),
                self.registry,
                &self.cancelled,
            )?,
        };
        let left = self.dumped().map(str::to_owned);
        let notes = std::mem::take(&mut self.notes).loosen(&mut *self.timeline);
        let mut old = Made {
            timeline: made.timeline,
            fault: None,
            compiled: std::mem::replace(&mut self.compiled, made.compiled),
        };
        self.recipe = Recipe::Compile(compile);
        let swap = |timeline: &mut Box<dyn Timeline>| std::mem::swap(timeline, &mut old.timeline);
        let start = self.change_steps(At::default(), swap);
        let own = self.shelf.notes.remove(&name);
        self.notes = own.map_or_else(Notes::default, |notes| notes.attach(&mut *self.timeline));
        if let Some(left) = left {
            self.shelf.notes.insert(left.clone(), notes);
            self.shelf.made.insert(left, old);
        }
        Ok(start)
    }
}
