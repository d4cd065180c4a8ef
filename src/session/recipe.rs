//! What makes a timeline.

use super::compile::{Compile, Compiled};
use super::{Input, Registry, Request, require_valid};
use crate::analysis::Programs;
use crate::compilers::Compilation;
use crate::ir::{Dialect, print};
use crate::logs::Log;
use crate::text::Source;
use crate::timeline::{Pipeline, Timeline, Trace};
use crate::view::Sources;
use anyhow::{Error, Result, bail};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// What makes a timeline, and can make it again with a change.
#[derive(Clone)]
pub enum Recipe {
    /// irstep's own passes on a program.
    Passes {
        /// The program.
        source: Arc<Source>,
        /// The file from which it can be read again.
        path: Option<PathBuf>,
        /// What to run on it.
        request: Request,
    },
    /// A real compiler, run now.
    Compile(Compile),
    /// What a compiler has printed.
    Log {
        /// What to call it.
        name: String,
        /// Where it is.
        dumps: Dumps,
    },
    /// The edits between two programs.
    Diff {
        /// The old program and the new one.
        sources: [Arc<Source>; 2],
        /// Their dialect, if it is not to come from the texts.
        dialect: Option<&'static dyn Dialect>,
        /// Any unambiguous part of the name of the one function to compare.
        function: Option<String>,
    },
}

/// Where a log is.
#[derive(Clone)]
pub enum Dumps {
    /// In a file or a folder, or on standard input for `-`.
    Path(PathBuf),
    /// In a recording of version 1, as the compiler printed it.
    Text(Arc<Source>),
    /// In a recording, as [`Log::pack`] made it.
    Packed(Arc<[u8]>),
    /// Nowhere: a recording has only the steps that were shown.
    Gone,
}

/// What a recipe has made.
pub(super) struct Made {
    pub timeline: Box<dyn Timeline>,
    /// Why the input is ill-formed. No pass has then run on it.
    pub fault: Option<Error>,
    pub compiled: Option<Compiled>,
}

/// Work that was done for an earlier recipe, and holds for this one too.
pub(super) enum Known {
    Nothing,
    /// The program, parsed.
    Input(Box<Trace>),
    /// The compile, with its functions listed.
    Compilation(Compilation),
}

impl Made {
    pub fn of(timeline: Box<dyn Timeline>) -> Made {
        Made {
            timeline,
            fault: None,
            compiled: None,
        }
    }
}

impl Recipe {
    /// The recipe of a run whose input is no file of its own.
    pub(super) fn of_trace(name: &str, trace: &Trace, request: Request) -> Recipe {
        let input = trace.restart();
        let text = print(trace.dialect(), input.ir(), input.ir().root());
        let pipeline = Pipeline(trace.runs().iter().map(|run| run.planned.clone()).collect());
        let (dialect, pipeline) = (Some(trace.dialect()), Some(pipeline.to_string()));
        Recipe::Passes {
            source: Source::new(name, &text).into(),
            path: None,
            request: Request {
                dialect,
                pipeline,
                ..request
            },
        }
    }

    /// The recipe of the log at a path, which is not opened yet.
    pub(crate) fn of_log(path: &Path) -> Recipe {
        Recipe::Log {
            name: path.display().to_string(),
            dumps: Dumps::Path(path.to_owned()),
        }
    }

    /// What to call it.
    pub fn title(&self) -> String {
        match self {
            Recipe::Passes { source, .. } => source.name.clone(),
            Recipe::Compile(compile) => compile.command.to_string(),
            Recipe::Log { name, .. } => name.clone(),
            Recipe::Diff {
                sources: [old, new],
                ..
            } => format!("{} and {}", old.name, new.name),
        }
    }

    /// The files that make another timeline when they are saved.
    pub(super) fn watched(&self, made: &Made) -> Vec<PathBuf> {
        match (self, &made.compiled) {
            (Recipe::Passes { path, .. }, _) => path.iter().cloned().collect(),
            (_, Some(compiled)) => compiled.compilation.sources().to_vec(),
            _ => Vec::new(),
        }
    }

    /// The source files that its locations name.
    pub(super) fn sources(&self, made: &Made) -> Sources {
        if let Some(Compiled { compilation, .. }) = &made.compiled {
            let folders = compilation
                .units()
                .iter()
                .map(|unit| unit.command().path("."));
            return Sources::on_disk(folders.collect(), None);
        }
        let path = match self {
            Recipe::Passes { path, .. } => path.as_ref(),
            Recipe::Log {
                dumps: Dumps::Path(path),
                ..
            } => Some(path),
            _ => None,
        };
        let file = path.filter(|path| path.is_file());
        let folders = [Some(Path::new(".")), file.and_then(|file| file.parent())];
        let written = file.and_then(|file| file.metadata().ok()?.modified().ok());
        Sources::on_disk(
            folders.into_iter().flatten().map(Path::to_owned).collect(),
            written,
        )
    }

    /// Makes the timeline, which may go on growing in the background.
    pub(super) fn make(
        &mut self,
        known: Known,
        registry: &Registry,
        cancelled: &AtomicBool,
    ) -> Result<Made> {
        match self {
            Recipe::Passes {
                source, request, ..
            } => {
                let input = if let Known::Input(input) = known {
                    *input
                } else {
                    request.read(source)?
                };
                request.plan(input.dialect())?;
                let fault = require_valid(source, &input).err();
                let trace = if fault.is_some() {
                    input
                } else {
                    request.run_and_pin(input, cancelled)?
                };
                Ok(Made {
                    fault,
                    ..Made::of(Box::new(trace))
                })
            }
            Recipe::Compile(compile) => match known {
                Known::Compilation(compilation) => {
                    compile.make(Some(compilation), registry, cancelled)
                }
                _ => compile.make(None, registry, cancelled),
            },
            Recipe::Log { name, dumps } => {
                let input = match dumps {
                    Dumps::Path(path) => registry.open(path)?,
                    Dumps::Text(log) => registry.open_text(name, &log.text)?,
                    Dumps::Packed(bytes) => {
                        Input::Log(Log::unpack(name, bytes, &registry.dialects)?.into())
                    }
                    Dumps::Gone => bail!("the recording does not hold the input of {name}"),
                };
                let Input::Log(log) = input else {
                    bail!("{name} is not a compiler's log; `irstep diff` compares two programs")
                };
                Ok(Made::of(log))
            }
            Recipe::Diff {
                sources,
                dialect,
                function,
            } => {
                let programs = Programs::read(sources.clone(), &registry.dialects, *dialect)?;
                let mut edits = programs.edits()?;
                if let Some(name) = function {
                    *name = edits.pick_function(name)?;
                    edits = programs.narrow(edits, name)?;
                }
                Ok(Made::of(Box::new(edits)))
            }
        }
    }
}
