//! Two versions of a file, which may hold more than one thing to compare.

use super::alignment::edits_by_function;
use super::{Programs, not_compared};
use crate::dialects;
use crate::ir::Dialect;
use crate::logs::Log;
use crate::text::Source;
use crate::text::words::pick_function;
use crate::timeline::{Timeline, Trace};
use anyhow::Result;
use std::sync::Arc;

/// One version of a file.
pub enum Version {
    /// A program or a test. It is empty if the file does not exist in this version.
    Text(Source),
    /// The dumps around one pass, as some compilers' tests hold them.
    Step {
        /// Their dialect.
        dialect: &'static dyn Dialect,
        /// The pass.
        pass: String,
        /// The code before it, and after it.
        sources: [Source; 2],
    },
}

impl Version {
    /// The one pass run of a log, if it has just one, with a dump on either side of it.
    pub fn of_log(log: &mut Log) -> Option<Version> {
        log.finish().ok()?;
        let mut pass_runs = (1..log.pass_run_count()).filter(|&it| !log.pass_run(it).is_input());
        let (Some(pass_run), None, false) =
            (pass_runs.next(), pass_runs.next(), log.is_incomplete())
        else {
            return None;
        };
        let texts = log
            .texts(pass_run)
            .ok()
            .filter(|[before, _]| !before.is_empty())?;
        Some(Version::Step {
            pass: log.pass_run(pass_run).pass.to_owned(),
            sources: texts.map(|text| Source::new(log.name(), &text)),
            dialect: log.open(pass_run).0.dialect(),
        })
    }
}

/// One thing that both versions hold, compared.
pub struct Part {
    /// What it is, or nothing if it is all of the file.
    pub title: String,
    /// Its two versions.
    pub programs: Programs,
    /// The edits from the old one to the new.
    pub edits: Trace,
    /// The functions to look at, if not all.
    pub functions: Option<Vec<String>>,
}

impl Part {
    fn new(title: &str, programs: Programs) -> Result<Part> {
        Ok(Part {
            title: title.to_owned(),
            edits: programs.edits()?,
            programs,
            functions: None,
        })
    }

    /// Each function to look at that has edits, or else one `None` for all, if there are any.
    pub fn selections(&self) -> Vec<Option<String>> {
        let Some(functions) = &self.functions else {
            return Vec::from_iter((!self.edits.is_empty()).then_some(None));
        };
        let edited = edits_by_function(&self.edits);
        let is_edited = |name: &&String| edited.iter().any(|(edited, _)| edited == *name);
        functions
            .iter()
            .filter(is_edited)
            .cloned()
            .map(Some)
            .collect()
    }

    /// Whether its versions differ in the functions to look at.
    pub fn differs(&self) -> bool {
        !self.selections().is_empty()
    }
}

/// What differs between two versions of a file.
pub struct FileDiff {
    /// There is at least one. The last is the file's own program, if it has one.
    pub parts: Vec<Part>,
}

impl FileDiff {
    /// Compares two versions. Naming a dialect compares only the code in that dialect.
    pub fn of(
        versions: [Version; 2],
        among: &[&'static dyn Dialect],
        dialect: Option<&'static dyn Dialect>,
    ) -> Result<FileDiff> {
        let of_step = |title: &str, sources: [Source; 2], dialect| {
            Part::new(
                title,
                Programs::read(sources.map(Arc::new), among, Some(dialect))?,
            )
        };
        let is_empty = |source: &Source| source.text.trim().is_empty();
        let parts = match versions {
            [Version::Text(old), Version::Text(new)] => {
                return FileDiff::of_texts([old, new].map(Arc::new), among, dialect);
            }
            [
                Version::Step {
                    sources: [old_before, old_after],
                    ..
                },
                Version::Step {
                    dialect,
                    pass,
                    sources: [before, after],
                },
            ] => vec![
                of_step(&format!("Before {pass}"), [old_before, before], dialect)?,
                of_step(&format!("After {pass}"), [old_after, after], dialect)?,
            ],
            [
                Version::Text(old),
                Version::Step {
                    dialect,
                    pass,
                    sources,
                },
            ] if is_empty(&old) => {
                let step = of_step(&format!("What {pass} does"), sources.clone(), dialect)?;
                let [_, after] = sources;
                // A test that shows no change is still new.
                vec![if step.differs() {
                    step
                } else {
                    of_step(&format!("After {pass}"), [old, after], dialect)?
                }]
            }
            [
                Version::Step {
                    dialect,
                    pass,
                    sources: [_, old],
                },
                Version::Text(new),
            ]
            | [
                Version::Text(old),
                Version::Step {
                    dialect,
                    pass,
                    sources: [_, new],
                },
            ] => vec![of_step(&format!("After {pass}"), [old, new], dialect)?],
        };
        Ok(FileDiff { parts })
    }

    fn of_texts(
        sources: [Arc<Source>; 2],
        among: &[&'static dyn Dialect],
        dialect: Option<&'static dyn Dialect>,
    ) -> Result<FileDiff> {
        let read = |dialect| Programs::read(sources.clone(), among, dialect);
        let texts = sources.each_ref().map(|source| &*source.text);
        let (None, Some([expected, other_lines])) = (dialect, dialects::test_dialects(texts))
        else {
            return Ok(FileDiff {
                parts: vec![Part::new("", read(dialect)?)?],
            });
        };
        // A test's input may be C, or IR that is wrong on purpose. It is then compared line by line.
        let is_whole = |programs: &Programs| programs.skipped_lines().next().is_none();
        let input = read(None)
            .ok()
            .filter(is_whole)
            .map_or_else(|| read(Some(other_lines)), Ok)?;
        let parts = vec![
            Part::new("Expected output", read(Some(expected))?)?,
            Part::new("Input", input)?,
        ];
        Ok(FileDiff { parts })
    }

    /// Keeps to one function, by any unambiguous part of its name, and gives its whole name.
    pub fn narrow(&mut self, part_of_name: &str) -> Result<String> {
        let names = Vec::from_iter(
            self.parts
                .iter()
                .map(|part| Vec::from_iter(part.programs.function_names())),
        );
        let stem = |part: &Part, name| dialects::tested_function(part.programs.dialect, name);
        let stems = self
            .parts
            .iter()
            .zip(&names)
            .flat_map(|(part, names)| names.iter().map(|name| stem(part, name)));
        let picked = pick_function(part_of_name, stems)?;
        for (part, names) in std::mem::take(&mut self.parts).into_iter().zip(&names) {
            let mut functions = Vec::from_iter(
                names
                    .iter()
                    .filter(|name| stem(&part, name) == picked)
                    .cloned(),
            );
            functions.sort_unstable();
            functions.dedup();
            let edits = match &functions[..] {
                [only] => part.programs.narrow(part.edits, only)?,
                _ => part.edits,
            };
            self.parts.push(Part {
                edits,
                functions: Some(functions),
                ..part
            });
        }
        Ok(picked.to_owned())
    }

    /// Whether the two versions differ.
    pub fn differs(&self) -> bool {
        self.parts.iter().any(Part::differs)
    }

    /// A sentence on each version's lines that are no part of its program.
    pub fn skipped_lines(&self) -> impl Iterator<Item = String> {
        self.parts
            .iter()
            .flat_map(|part| part.programs.skipped_lines())
    }

    /// The sentence on what could not be compared, if anything.
    pub fn caveat(&self) -> Option<String> {
        not_compared(self.unseen())
    }

    /// The kinds of thing that the code refers to and the file does not define.
    pub fn unseen(&self) -> Vec<&'static str> {
        let unseen = |part: &Part| match &part.functions {
            Some(functions) => functions
                .iter()
                .flat_map(|it| part.programs.unseen(Some(it)))
                .collect(),
            None => part.programs.unseen(None),
        };
        self.parts.iter().flat_map(unseen).collect()
    }
}
