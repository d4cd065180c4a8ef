//! What users must know about a log as a whole.

use super::index::{IndexUpdate, LeftOut};
use crate::text::words::{count, some_of};
use std::collections::BTreeSet;

/// How many of the indexer's warnings are kept.
const WARNINGS: usize = 4;

#[derive(Default)]
pub(super) struct Notices {
    pub dumps: usize,
    /// How many banners have no dump.
    pub undumped: usize,
    pub compilations: Vec<String>,
    pub warnings: Vec<String>,
    pub left_out: BTreeSet<LeftOut>,
    /// Whether a part of the log is missing, as when reading failed before the end.
    pub is_cut: bool,
    /// Why the log cannot be read on.
    pub failure: Option<String>,
}

impl Notices {
    pub fn take_from(&mut self, update: &mut IndexUpdate) {
        self.dumps += update.dumps;
        self.undumped += update.undumped;
        self.is_cut |= update.is_cut;
        self.compilations.append(&mut update.compilations);
        self.left_out.extend(update.left_out.drain(..));
        for warning in update.warnings.drain(..) {
            if self.warnings.len() < WARNINGS && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }

    pub fn is_incomplete(&self) -> bool {
        self.is_cut || self.failure.is_some() || !self.left_out.is_empty()
    }

    /// Each thing that is wrong, as a clause.
    pub fn clauses(&self) -> impl Iterator<Item = String> {
        let warnings = self.failure.iter().chain(&self.warnings).cloned();
        self.loss().into_iter().chain(warnings)
    }

    /// How many dumps are left out, of which functions, and why the first one is.
    fn loss(&self) -> Option<String> {
        let LeftOut { banner, why, .. } = self.left_out.first()?;
        let names = self.left_out.iter().map(|dump| &*dump.function);
        let names: BTreeSet<&str> = names.filter(|name| !name.is_empty()).collect();
        let of = if names.is_empty() {
            String::new()
        } else {
            format!(" of {}", some_of(&Vec::from_iter(names)))
        };
        Some(match self.left_out.len() {
            1 => format!("1 dump{of} is left out (dump {banner}: {why})"),
            many => format!(
                "{}{of} are left out (the first is dump {banner}: {why})",
                count(many, "dump")
            ),
        })
    }
}
