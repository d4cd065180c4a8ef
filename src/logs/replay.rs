//! Turning a unit's dumps into steps.

use super::archive::Archive;
use super::index::{Effect, IndexedRun, Snapshot};
use super::loops::Excerpt;
use super::{remarks, rewrites};
use crate::diff;
use crate::ir::{
    Build, Builder, Dialect, InsertPoint, NodeId, NodeMap, Origin, Rewriter, Rule, RuleKind, Shape,
    Store,
};
use crate::timeline::Trace;
use anyhow::{Error, Result, anyhow};

static LOST: Rule = Rule {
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
    /// Whether references in the store mean what definitions say.
    is_defined: bool,
    /// What is out of sight, while only a loop is shown.
    excerpt: Option<Excerpt>,
}

impl Snapshot<String> {
    fn parse(&self, dialect: &dyn Dialect, with_definitions: bool) -> Result<Store> {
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
                is_defined: dump.definitions.is_some(),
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
        remarks::record(rw, &run.remarks);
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
            Effect::Nothing | Effect::First(_) => return Ok(()),
            Effect::Defined(dump) => return read(dump).map(|dump| self.dump = dump),
            Effect::Loop(text) => return self.show_loop(rw, &archive.read(text)?),
            Effect::Becomes(dump) => read(dump)?,
            Effect::Vanishes => Snapshot::default(),
        };
        self.change_to(rw, dump, |rw, dialect, new| {
            diff::infer(rw, dialect, rw.root(), new, new.root())
        })
    }

    /// Goes to a whole dump, by the steps that `infer` records.
    fn change_to(
        &mut self,
        rw: &mut Rewriter,
        dump: Snapshot<String>,
        infer: impl FnOnce(&mut Rewriter, &dyn Dialect, &Store) -> Result<(), crate::ir::Stop>,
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
        if is_defined != self.is_defined {
            reread(
                rw,
                self.dialect,
                &self.dump.parse(self.dialect, is_defined)?,
            );
        }
        record(self, rw)?;
        if rw.step_count() > steps {
            self.is_defined = is_defined;
        }
        // Quiet edits that no step has taken along would otherwise pass for the next step's.
        rw.rollback(rw.checkpoint());
        Ok(())
    }
}

/// Quietly gives a program the meaning of another reading of the same function.
fn reread(rw: &mut Rewriter, dialect: &dyn Dialect, new: &Store) {
    let is_function = |ir: &Store, node| dialect.shape(ir, node) == Shape::Function;
    let old_function = rw.children(rw.root()).find(|&node| is_function(rw, node));
    let new_function = new
        .children(new.root())
        .find(|&node| is_function(new, node));
    let Some((old_function, new_function)) = old_function.zip(new_function) else {
        return;
    };
    let pairs: Vec<_> = rw
        .subtree(old_function)
        .zip(new.subtree(new_function))
        .collect();
    for (node, twin) in pairs {
        if rw.kind(node) == new.kind(twin) && rw.str(rw.extra(node)) != new.str(new.extra(twin)) {
            let meaning = rw.intern(new.str(new.extra(twin)));
            rw.set_extra(node, meaning);
        }
    }
    while let Some(definition) = rw.next(old_function) {
        rw.discard(definition);
    }
    let definitions = std::iter::successors(new.next(new_function), |&node| new.next(node));
    import(rw, rw.root(), new, definitions);
}

/// Quietly copies subtrees of another store to the end of a node.
pub(super) fn import(
    rw: &mut Rewriter,
    parent: NodeId,
    from: &Store,
    tops: impl Iterator<Item = NodeId>,
) {
    let (mut copies, mut uses) = (NodeMap::default(), Vec::new());
    for node in tops.flat_map(|top| from.subtree(top)) {
        let [text, extra, note] = [from.text(node), from.extra(node), from.note(node)]
            .map(|sym| rw.intern(from.str(sym)));
        let copy = rw.make(from.kind(node), text);
        rw.set_extra(copy, extra);
        rw.set_note(copy, note);
        let above = from
            .parent(node)
            .and_then(|above| copies.get(&above).copied());
        rw.put(copy, InsertPoint::Last(above.unwrap_or(parent)));
        copies.insert(node, copy);
        uses.extend(from.target(node).map(|target| (copy, target)));
    }
    for (user, target) in uses {
        if let Some(&target) = copies.get(&target) {
            rw.link(user, target);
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
