//! Turning a unit's dumps into steps.

use super::archive::Archive;
use super::index::{Effect, IndexedRun, Snapshot};
use super::loops::Excerpt;
use super::{remarks, rewrites};
use crate::diff;
use crate::ir::{Build, Builder, Dialect, NodeMap, Origin, Rewriter, Rule, RuleKind, Stop, Store};
use crate::timeline::Trace;
use anyhow::{Error, Result, anyhow};

pub(super) static LOST: Rule = Rule {
    name: "lost",
    kind: RuleKind::Analysis,
    summary: "It stands for a step whose dump the log's file no longer holds.",
    before: "",
    after: "",
};

/// How the recording of a pass run went.
pub(super) enum Outcome {
    Read,
    LeftOut(Error),
    /// It starts from a text that is out of date, since an earlier dump is left out.
    AfterGap,
}

/// A unit's trace, with a section for each of its pass runs so far.
pub(super) struct Replay {
    pub trace: Trace,
    state: State,
    has_gap: bool,
}

/// What the trace's last step shows.
struct State {
    dialect: &'static dyn Dialect,
    /// The last whole dump that could be read.
    dump: Snapshot<String>,
    /// Whether references in the store mean what definitions say, unless that is out of date.
    is_defined: Option<bool>,
    /// What is out of sight, while only a loop is shown.
    excerpt: Option<Excerpt>,
}

impl Snapshot<String> {
    pub fn parse(&self, dialect: &dyn Dialect, with_definitions: bool) -> Result<Store> {
        match &self.definitions {
            Some(definitions) if with_definitions => {
                parse(dialect, &[&self.code, "\n", definitions].concat())
            }
            _ => parse(dialect, &self.code),
        }
    }
}

impl Replay {
    /// Starts from a dump. One that cannot be read leaves the unit empty, and gives the reason.
    pub fn new(
        dialect: &'static dyn Dialect,
        dump: Option<Snapshot>,
        archive: &Archive,
    ) -> (Replay, Option<Error>) {
        let read = || {
            let dump = dump.map(|dump| dump.try_map(|text| archive.read(text)));
            let dump = dump.transpose()?.unwrap_or_default();
            anyhow::Ok((dump.parse(dialect, true)?, dump))
        };
        let ((input, dump), error) = match read() {
            Ok(start) => (start, None),
            Err(error) => ((empty(dialect), Snapshot::default()), Some(error)),
        };
        let replay = Replay {
            trace: Trace::new(dialect, input),
            state: State {
                dialect,
                is_defined: Some(dump.definitions.is_some()),
                dump,
                excerpt: None,
            },
            has_gap: error.is_some(),
        };
        (replay, error)
    }

    /// How many pass runs have been recorded.
    pub fn len(&self) -> usize {
        self.trace.journal().sections().len() - 1
    }

    /// Roughly the memory that it holds, with the trace's second cursor.
    pub fn bytes(&self) -> usize {
        self.trace.journal().bytes() + self.trace.ir().id_bound() * 160 + self.state.dump.code.len()
    }

    /// Records one more pass run, which has its section even if it is left out.
    ///
    /// Others may hold places in a pass run whose steps have been `counted` before, so it keeps as
    /// many if a dump has been lost since.
    pub fn extend(&mut self, run: &IndexedRun, archive: &Archive, counted: usize) -> Outcome {
        if let (Effect::First(_), Some(start)) = (run.effect, run.rewrites.first())
            && let Ok(input) = parse(self.state.dialect, &start.text)
        {
            // The pass that makes the unit has steps too, which start from what it makes without any rewrite.
            self.trace = Trace::new(self.state.dialect, input);
            (self.state.dump.code, self.state.dump.definitions) = (start.text.clone(), None);
            self.state.is_defined = Some(false);
        }
        let (end, had_gap, mut result) = (self.trace.len() + counted, self.has_gap, Ok(()));
        let recorded = self.trace.record(&run.pass, |rw| {
            result = self.state.record(rw, run, archive);
            if result.is_ok() && !had_gap {
                return Ok(());
            }
            rw.rollback(rw.checkpoint());
            let why = "The file has changed, so this step can no longer be shown.";
            (rw.step_count()..end).try_for_each(|_| rw.step(&LOST, rw.root(), why, &[]))
        });
        if let Err(error) = result.and(recorded.map_err(Error::from)) {
            self.has_gap = true;
            return Outcome::LeftOut(error);
        }
        self.has_gap &= !matches!(run.effect, Effect::Becomes(_) | Effect::Vanishes);
        if had_gap {
            Outcome::AfterGap
        } else {
            Outcome::Read
        }
    }
}

impl State {
    fn record(&mut self, rw: &mut Rewriter, run: &IndexedRun, archive: &Archive) -> Result<()> {
        let remarks = remarks::Pending::start(rw, self.dialect, &run.remarks);
        self.record_steps(rw, run, archive)?;
        remarks.finish(rw);
        Ok(())
    }

    fn record_steps(
        &mut self,
        rw: &mut Rewriter,
        run: &IndexedRun,
        archive: &Archive,
    ) -> Result<()> {
        rw.set_origin(Origin::Compiler);
        for rewrite in &run.rewrites {
            rewrites::decline(rw, self.dialect, &rewrite.declined);
            let dump = Snapshot {
                code: rewrite.text.clone(),
                definitions: None,
            };
            self.change_to(rw, dump, |rw, dialect, new| {
                diff::infer_one(
                    rw,
                    dialect,
                    rw.root(),
                    new,
                    new.root(),
                    rewrite.rule.as_deref(),
                )
            })?;
        }
        rw.set_origin(Origin::Inferred);
        let read = |dump: Snapshot| dump.try_map(|text| archive.read(text));
        let dump = match run.effect {
            Effect::First(dump) if !run.rewrites.is_empty() => read(dump)?,
            Effect::Nothing | Effect::First(_) => return Ok(()),
            Effect::Restated(dump) => {
                self.dump = read(dump)?;
                self.is_defined.take_if(|is_defined| *is_defined);
                return Ok(());
            }
            Effect::Loop(text) => return self.show_loop(rw, &archive.read(text)?),
            Effect::Becomes(dump) => read(dump)?,
            Effect::Vanishes => Snapshot::default(),
        };
        self.change_to(rw, dump, |rw, dialect, new| {
            let patterns: NodeMap<&str> = rewrites::locate(rw, dialect, &run.patterns)
                .filter_map(|(node, pattern)| Some((node?, pattern)))
                .collect();
            let mut names = |_: &Store, node| patterns.get(&node).map(|&name| name.to_owned());
            diff::infer_named(rw, dialect, rw.root(), new, new.root(), &mut names)
        })?;
        if !run.rewrites.is_empty() {
            // They come from other runs of the compiler, whose names need not be the dump's.
            self.is_defined = None;
        }
        Ok(())
    }

    /// Goes to a whole dump, by the steps that `infer` records.
    fn change_to(
        &mut self,
        rw: &mut Rewriter,
        dump: Snapshot<String>,
        infer: impl FnOnce(&mut Rewriter, &dyn Dialect, &Store) -> Result<(), Stop>,
    ) -> Result<()> {
        if self.excerpt.is_none() && dump == self.dump {
            return Ok(());
        }
        let is_defined = self.dump.definitions.is_some() && dump.definitions.is_some();
        let new = dump.parse(self.dialect, is_defined)?;
        self.with_meaning(rw, is_defined, |state, rw| {
            if let Some(excerpt) = state.excerpt.take() {
                excerpt.widen(rw, state.dialect, &new)?;
            }
            Ok(infer(rw, state.dialect, &new)?)
        })?;
        self.dump = dump;
        Ok(())
    }

    fn show_loop(&mut self, rw: &mut Rewriter, text: &str) -> Result<()> {
        self.with_meaning(rw, false, |state, rw| {
            Excerpt::show(&mut state.excerpt, rw, state.dialect, text)
        })?;
        self.dump.definitions = None;
        Ok(())
    }

    /// Records steps from the last dump as it reads with its definitions, or without them. Two
    /// dumps must be read alike, or each reference would seem to change.
    fn with_meaning(
        &mut self,
        rw: &mut Rewriter,
        is_defined: bool,
        record: impl FnOnce(&mut State, &mut Rewriter) -> Result<()>,
    ) -> Result<()> {
        let steps = rw.step_count();
        if self.is_defined != Some(is_defined) {
            reread(rw, &self.dump.parse(self.dialect, is_defined)?);
        }
        record(self, rw)?;
        if rw.step_count() > steps {
            self.is_defined = Some(is_defined);
        }
        // Quiet edits that no step has taken along would otherwise pass for the next step's.
        rw.rollback(rw.checkpoint());
        Ok(())
    }
}

/// Quietly gives a program the names and the meaning of another reading of the same code.
fn reread(rw: &mut Rewriter, new: &Store) {
    let pairs: Vec<_> = rw.subtree(rw.root()).zip(new.subtree(new.root())).collect();
    for (node, twin) in pairs {
        if rw.kind(node) != new.kind(twin) {
            return;
        }
        let [text, extra, note] =
            [new.text(twin), new.extra(twin), new.note(twin)].map(|sym| rw.intern(new.str(sym)));
        if [text, extra, note] != [rw.text(node), rw.extra(node), rw.note(node)] {
            rw.set_text(node, text);
            rw.set_extra(node, extra);
            rw.set_note(node, note);
        }
    }
}

pub(super) fn parse(dialect: &dyn Dialect, text: &str) -> Result<Store> {
    if text.is_empty() {
        return Ok(empty(dialect));
    }
    dialect.parse(text).map_err(|error| {
        let line = text[..text.floor_char_boundary(error.offset)]
            .matches('\n')
            .count()
            + 1;
        anyhow!("{}, on line {line} of the function", error.message)
    })
}

/// A program with nothing in it. Not every dialect has a text for that.
fn empty(dialect: &dyn Dialect) -> Store {
    dialect
        .parse("")
        .unwrap_or_else(|_| Builder::new(0u16).finish())
}
