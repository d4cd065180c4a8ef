//! The passes to run, as users write them: `pass[:option=value]...`, joined by commas.

use crate::ir::{Dialect, Options, Pass};
use crate::text::words::unknown;
use anyhow::{Context, Result, anyhow};
use itertools::Itertools;
use std::fmt;

/// A pass with a value for each of its options.
#[derive(Clone)]
pub struct Planned {
    /// The pass.
    pub pass: &'static Pass,
    /// Its options.
    pub options: Options,
}

impl Planned {
    /// The pass with its default options.
    pub fn new(pass: &'static Pass) -> Planned {
        Planned {
            pass,
            options: Options(
                pass.options
                    .iter()
                    .map(|option| (option.name, option.values[0].0))
                    .collect(),
            ),
        }
    }

    /// Applies a setting of the form `option=value`.
    pub fn set(&mut self, setting: &str) -> Result<()> {
        let (pass, options) = (self.pass.name, self.pass.options);
        let (name, value) = setting
            .split_once('=')
            .with_context(|| format!("write `{setting}` as option=value"))?;
        let index = options.iter().position(|option| option.name == name);
        let index = index.ok_or_else(|| {
            anyhow!(unknown(
                &format!("option of {pass}"),
                name,
                options.iter().map(|o| o.name)
            ))
        })?;
        let values = options[index].values.iter().map(|&(value, _)| value);
        let known = values.clone().find(|&known| known == value);
        self.options.0[index].1 =
            known.ok_or_else(|| anyhow!(unknown(&format!("value of {name}"), value, values)))?;
        Ok(())
    }
}

impl fmt::Display for Planned {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let settings = self.options.0.iter().zip(self.pass.options);
        let mut changed = settings.filter(|((_, value), option)| *value != option.values[0].0);
        f.write_str(self.pass.name)?;
        changed.try_for_each(|((name, value), _)| write!(f, ":{name}={value}"))
    }
}

/// Passes in order.
#[derive(Clone, Default)]
pub struct Pipeline(pub Vec<Planned>);

impl Pipeline {
    /// A dialect's default pipeline.
    pub fn of(dialect: &dyn Dialect) -> Pipeline {
        Pipeline(
            dialect
                .passes()
                .iter()
                .map(|pass| Planned::new(pass))
                .collect(),
        )
    }

    /// The names of the passes in a pipeline's text, known or not.
    pub(crate) fn names(text: &str) -> impl Iterator<Item = &str> {
        let names = text.split(',').filter_map(|item| item.split(':').next());
        names.map(str::trim).filter(|&name| name != "none")
    }

    /// Reads a pipeline of these passes.
    pub fn parse(text: &str, passes: &[&'static Pass]) -> Result<Pipeline> {
        let planned = |item: &str| {
            let mut parts = item.split(':').map(str::trim);
            let name = parts.next().unwrap_or_default();
            let pass = passes.iter().find(|pass| pass.name == name);
            let pass = pass.ok_or_else(|| {
                anyhow!(unknown(
                    "pass of this dialect",
                    name,
                    passes.iter().map(|pass| pass.name)
                ))
            })?;
            let mut planned = Planned::new(pass);
            parts.try_for_each(|setting| planned.set(setting))?;
            Ok(planned)
        };
        text.split(',')
            .filter(|item| item.trim() != "none")
            .map(planned)
            .collect::<Result<_>>()
            .map(Pipeline)
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0[..] {
            [] => f.write_str("none"),
            _ => write!(f, "{}", self.0.iter().format(",")),
        }
    }
}
