//! All that irstep can read and run.

use crate::analysis::Catalogue;
use crate::compilers::{COMPILERS, Compiler};
use crate::dialects::{self, Example};
use crate::ir::{Dialect, Pass};
use crate::logs::{Format, formats};
use crate::text::words::unknown;
use crate::timeline::Pipeline;
use anyhow::{Result, anyhow};
use std::sync::LazyLock;

/// Dialects, passes, log formats and compilers. Another crate adds its own to the default, and
/// hands that to [`cli::main`](crate::cli::main).
#[derive(Clone)]
pub struct Registry {
    /// Each dialect brings the passes of its default pipeline. Where two recognise the same text,
    /// the first wins.
    pub dialects: Vec<&'static dyn Dialect>,
    /// Further passes that a pipeline may name.
    pub passes: Vec<&'static Pass>,
    /// The formats of compilers' logs.
    pub formats: Vec<&'static Format>,
    /// The first that knows a command runs it.
    pub compilers: Vec<&'static dyn Compiler>,
    /// What `irstep` offers when it is given no input.
    pub examples: Vec<&'static Example>,
}

impl Default for Registry {
    fn default() -> Registry {
        Registry {
            dialects: dialects::all().collect(),
            passes: Vec::new(),
            formats: formats::ALL.to_vec(),
            compilers: COMPILERS.to_vec(),
            examples: dialects::examples()
                .chain([&crate::compilers::EXAMPLE])
                .collect(),
        }
    }
}

/// The default with some more passes.
impl<Passes: AsRef<[&'static Pass]> + ?Sized> From<&Passes> for Registry {
    fn from(passes: &Passes) -> Registry {
        Registry {
            passes: passes.as_ref().to_vec(),
            ..Registry::default()
        }
    }
}

impl Registry {
    /// Whether a pipeline names only irstep's own passes, and none of a real compiler's.
    pub(crate) fn is_own_pipeline(&self, pipeline: &str) -> bool {
        let catalogue = self.catalogue();
        Pipeline::names(pipeline).all(|name| catalogue.iter().any(|(pass, _)| pass.name == name))
    }

    /// The default, made once.
    pub fn built_in() -> &'static Registry {
        static BUILT_IN: LazyLock<Registry> = LazyLock::new(Registry::default);
        &BUILT_IN
    }

    /// The dialect of this name.
    pub fn dialect(&self, name: &str) -> Result<&'static dyn Dialect> {
        let names = self.dialects.iter().map(|dialect| dialect.name());
        let found = self.dialects.iter().find(|dialect| dialect.name() == name);
        found
            .copied()
            .ok_or_else(|| anyhow!(unknown("dialect", name, names)))
    }

    /// The passes that a pipeline for a dialect may name.
    pub(crate) fn passes_for(&self, dialect: &dyn Dialect) -> Vec<&'static Pass> {
        [dialect.passes(), &self.passes].concat()
    }

    pub(crate) fn catalogue(&self) -> Box<Catalogue> {
        let mut passes: Vec<(&'static Pass, String)> = Vec::new();
        for dialect in &self.dialects {
            for &pass in dialect.passes() {
                match passes.iter_mut().find(|(known, _)| known.name == pass.name) {
                    Some((_, names)) => *names += &format!(", {}", dialect.name()),
                    None => passes.push((pass, dialect.name().to_owned())),
                }
            }
        }
        passes.extend(self.passes.iter().map(|&pass| (pass, "custom".to_owned())));
        passes.into()
    }
}
