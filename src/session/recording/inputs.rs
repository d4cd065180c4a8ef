//! Between recipes and what a recording says of them.

use super::wire::Input;
use crate::compilers::is_users_file;
use crate::session::{Dumps, Recipe, Registry, Request, Session, Skip};
use crate::text::{Source, paths};
use crate::timeline::Pipeline;
use crate::view::{Class, Line};
use anyhow::{Context, Result, bail};
use std::borrow::Cow;
use std::sync::Arc;

impl Input {
    /// What made a session's timeline. `store` records a file, and gives its index.
    pub fn of(session: &mut Session, store: &mut impl FnMut(&Source) -> usize) -> Result<Input> {
        let trace = session.timeline.open(0).0;
        let dialect = trace.dialect().name().to_owned();
        Ok(match &session.recipe {
            Recipe::Passes {
                source, request, ..
            } => {
                let (pipeline, skips) = match session.fault {
                    Some(_) => (Pipeline::default(), &[][..]),
                    None => (request.plan(trace.dialect())?, &request.skips[..]),
                };
                Input::Program {
                    file: store(source),
                    dialect,
                    pipeline: pipeline.to_string(),
                    skips: skips.iter().map(Skip::to_string).collect(),
                    vetoed: skips.iter().map(|skip| skip.key.clone()).collect(),
                }
            }
            Recipe::Diff {
                sources: [before, after],
                function,
                ..
            } => Input::Diff {
                before: store(before),
                after: store(after),
                dialect,
                function: function.clone(),
            },
            recipe => Input::Log {
                name: paths::shorten_all(&recipe.title()).into_owned(),
            },
        })
    }

    /// The indices of the files that it names.
    pub fn files(&self) -> Vec<usize> {
        match self {
            Input::Program { file, .. } => vec![*file],
            Input::Diff { before, after, .. } => vec![*before, *after],
            Input::Log { .. } => Vec::new(),
            Input::Review { sides, .. } => sides.iter().flat_map(Input::files).collect(),
        }
    }

    /// The recipe of one side. It reads only what the recording holds.
    pub fn recipe(
        &self,
        files: &[Arc<Source>],
        dumps: &Dumps,
        registry: &'static Registry,
    ) -> Result<Recipe> {
        Ok(match self {
            Input::Program {
                file,
                dialect,
                pipeline,
                skips,
                vetoed,
            } => {
                let skip = |(index, text): (usize, &String)| Skip {
                    text: text.clone(),
                    key: vetoed.get(index).cloned().flatten(),
                };
                let request = Request {
                    dialect: Some(registry.dialect(dialect)?),
                    pipeline: Some(pipeline.clone()),
                    skips: skips.iter().enumerate().map(skip).collect(),
                    registry,
                };
                Recipe::Passes {
                    source: files[*file].clone(),
                    path: None,
                    request,
                }
            }
            Input::Diff {
                before,
                after,
                dialect,
                function,
            } => Recipe::Diff {
                sources: [before, after].map(|&file| files[file].clone()),
                dialect: Some(registry.dialect(dialect)?),
                function: function.clone(),
            },
            Input::Log { name } => Recipe::Log {
                name: name.clone(),
                dumps: dumps.clone(),
            },
            Input::Review { .. } => bail!("a side of a review is itself a review"),
        })
    }

    /// What to call it.
    pub fn title(&self, files: &[Arc<Source>]) -> String {
        match self {
            Input::Program { file, .. } => files[*file].name.clone(),
            Input::Diff { before, after, .. } => {
                format!("{} and {}", files[*before].name, files[*after].name)
            }
            Input::Log { name } => name.clone(),
            Input::Review { sides, .. } => sides[1].title(files),
        }
    }

    /// The heading of its part of a page.
    pub fn heading(&self, files: &[Arc<Source>]) -> Line {
        let say = |words| Line::of(Class::Plain, words);
        let code = |text: &str| Line::of(Class::Function, text);
        match self {
            Input::Program {
                file,
                pipeline,
                skips,
                ..
            } => {
                let line = code(pipeline)
                    .then(say(" on "))
                    .then(code(&files[*file].name));
                match skips.is_empty() {
                    true => line,
                    false => line.then(say(", skipping ")).then(code(&skips.join(","))),
                }
            }
            Input::Diff { before, after, .. } => {
                let [before, after] = [before, after].map(|&file| code(&files[file].name));
                say("From ").then(before).then(say(" to ")).then(after)
            }
            Input::Log { name } => say("Steps in ").then(code(name)),
            Input::Review { sides, .. } => {
                let [old, new] = sides.each_ref().map(|side| side.heading(files));
                say("Old: ").then(old).then(say("; new: ")).then(new)
            }
        }
    }
}

/// A file that an earlier line of the recording holds.
pub fn file(files: &[Arc<Source>], index: usize) -> Result<Arc<Source>> {
    files
        .get(index)
        .cloned()
        .with_context(|| format!("no line before this one holds file {index}"))
}

/// The path in a location, without the user's folders. A library's keeps those that tell it is one.
pub fn shared_path(path: &str) -> Cow<'_, str> {
    if is_users_file(path) {
        paths::shorten(path).into()
    } else {
        paths::from_home(path)
    }
}

/// A dump in which each location has its [`shared_path`].
pub fn shared_locations(dump: &str) -> Cow<'_, str> {
    paths::map_locations(dump, shared_path)
}
