//! What users must know about a log as a whole.

use super::index::{IndexUpdate, LeftOut};
use crate::text::words::{count, some_of};
use itertools::Itertools;
use std::collections::BTreeSet;

/// How many of the indexer's warnings are spelled out.
const WARNINGS: usize = 4;

#[derive(Default)]
pub(super) struct Notices {
    pub dumps: usize,
    /// How many banners have no dump.
    pub undumped: usize,
    pub compilations: Vec<String>,
    pub warnings: Vec<String>,
    /// The headline of the compiler's crash.
    pub crash: Option<String>,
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
        self.crash = self.crash.take().or(update.crash.take());
        self.warnings.append(&mut update.warnings);
    }

    pub fn is_incomplete(&self) -> bool {
        self.is_cut || self.failure.is_some() || !self.left_out.is_empty()
    }

    /// Each thing that is wrong, as a clause.
    pub fn clauses(&self) -> impl Iterator<Item = String> {
        let crash = self.crash.iter();
        let crash = crash.map(|headline| format!("the compiler stopped: {headline}"));
        let mut warnings = self.warnings.iter().unique().cloned();
        let first = Vec::from_iter(warnings.by_ref().take(WARNINGS));
        let rest = match warnings.count() {
            0 => None,
            more => Some(format!("and {}", count(more, "more warning"))),
        };
        let losses = self.loss().into_iter().chain(self.failure.clone());
        losses.chain(crash).chain(first).chain(rest)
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
