//! A function as the compiler printed it, without any steps.

use super::Log;
use super::index::{Effect, Snapshot};
use crate::ir::{Dialect, Store};
use anyhow::Result;

/// A function as one dump has it.
pub(crate) struct WholeDump {
    pub dialect: &'static dyn Dialect,
    texts: Snapshot<String>,
}

impl PartialEq for WholeDump {
    fn eq(&self, other: &WholeDump) -> bool {
        self.texts == other.texts
    }
}

impl WholeDump {
    /// Whether there is no such function at that time.
    pub fn is_empty(&self) -> bool {
        self.texts.code.is_empty()
    }

    /// Whether the dump says what the function's references stand for, as some dumps do not.
    pub fn has_definitions(&self) -> bool {
        self.texts.definitions.is_some()
    }

    /// Reads it. Compare two dumps by their definitions only if both have them.
    pub fn parse(&self, with_definitions: bool) -> Result<Store> {
        self.texts.parse(self.dialect, with_definitions)
    }
}

impl Log {
    /// The function as it was last dumped by the end of a pass run, unless that dump was only a loop.
    pub(crate) fn whole_dump(&self, pass_run: usize) -> Result<Option<WholeDump>> {
        let unit = self.runs[pass_run].unit as usize;
        let mut effects = self.units[unit]
            .pass_runs_before(pass_run + 1)
            .map(|run| self.runs[run].effect);
        if let Some(Effect::Loop(_)) = effects.find(|effect| !matches!(effect, Effect::Nothing)) {
            return Ok(None);
        }
        let texts = self.dump_before(unit, pass_run + 1)?;
        Ok(Some(WholeDump {
            dialect: self.units[unit].dialect,
            texts,
        }))
    }
}
