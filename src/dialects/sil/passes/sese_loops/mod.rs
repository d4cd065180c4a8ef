//! `sese-loops` rewrites each loop to `while stayInLoop { ... }`, which has one entry and one exit.

mod body;
mod classes;
mod edit;
mod folds;
mod header;
mod nest;
mod obstacles;
mod peel;
mod postconditions;
mod regions;
mod rules;
mod simplify;
mod slots;
mod standings;
mod tail;

pub(in crate::dialects::sil) use postconditions::postconditions;
pub(in crate::dialects::sil) use regions::outlines;
pub(in crate::dialects::sil) use rules::PASS;

use crate::args;
use crate::dialects::sil::names::Names;
use crate::dialects::sil::node::View;
use crate::ir::{Build, NodeId, NodeMap, Options, Rewriter, Stop, Sym, Topic};
use body::Body;
use classes::Search;
use nest::Nest;
use standings::Standings;

/// How hard the pass tries to avoid an `undef` as a slot's first value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Undefs {
    Keep,
    Classes,
    Peel,
}

/// What came of an attempt on a loop.
enum Attempt {
    /// It is in the wanted form, and says whether it needed a new header for that.
    Finished(bool),
    /// The loops with these headers, which lie on its ways out, must be finished first.
    WaitsFor(Vec<NodeId>),
    /// It cannot be rewritten.
    Stuck,
}

/// The tables that are as large as the module, and so serve one function after another.
#[derive(Default)]
struct Tables {
    names: Names,
    standings: Standings,
    search: Search,
}

/// The work on one function that has loops.
struct Job<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    undefs: Undefs,
    names: &'r mut Names,
    standings: &'r mut Standings,
    search: &'r mut Search,
    nest: Nest,
    /// The facts on show, which are about the current loop.
    filed: Vec<(&'static Topic, NodeId)>,
    /// The place of each value in its block, for the blocks in which members of a class have had to be compared.
    places: NodeMap<usize>,
}

fn run(rw: &mut Rewriter, options: &Options) -> Result<(), Stop> {
    let modes = [("keep", Undefs::Keep), ("classes", Undefs::Classes)];
    let undefs = modes
        .into_iter()
        .find(|mode| options.is("undefs", mode.0))
        .map_or(Undefs::Peel, |mode| mode.1);
    let (functions, mut tables) = (Vec::from_iter(rw.functions()), Tables::default());
    functions
        .into_iter()
        .try_for_each(|function| canonicalise(rw, &mut tables, function, undefs))
}

fn canonicalise(
    rw: &mut Rewriter,
    tables: &mut Tables,
    function: NodeId,
    undefs: Undefs,
) -> Result<(), Stop> {
    rw.enter(function);
    let nest = match obstacles::admit(rw, function) {
        Ok(nest) => nest,
        Err(refusal) => {
            refusal.record(rw, function);
            return Ok(());
        }
    };
    if let [first, second, ..] = nest.ends()[..] {
        let template = "Both {0} and {1} end the function, so it has no region tree. Its loops are rewritten all the same.";
        rw.decline(
            &rules::SEVERAL_ENDS,
            function,
            Some(second),
            template,
            args![first, second],
        );
    }
    if !nest.schedule().is_empty() {
        let Tables {
            names,
            standings,
            search,
        } = tables;
        names.enter(rw, function);
        Job {
            rw,
            undefs,
            names,
            standings,
            search,
            nest,
            filed: Vec::new(),
            places: NodeMap::default(),
        }
        .function(function)
    } else if undefs == Undefs::Peel {
        simplify::contract(rw, &nest.cfg)
    } else {
        Ok(())
    }
}

impl Job<'_, '_> {
    fn function(&mut self, function: NodeId) -> Result<(), Stop> {
        self.prune(function)?;
        if self.undefs == Undefs::Peel {
            simplify::contract(self.rw, &self.nest.cfg)?;
        }
        self.nest = Nest::new(self.rw, function);
        let loops = self
            .nest
            .schedule()
            .iter()
            .map(|&header| (header, self.nest.outer_exit_edges(self.rw, header)));
        for (header, exit_edges) in loops.collect::<Vec<_>>() {
            self.simplify(header, &exit_edges)?;
        }

        self.nest = Nest::new(self.rw, function);
        self.standings.enter(&self.nest.cfg);
        let mut pending: Vec<NodeId> = self.nest.schedule().iter().rev().copied().collect();
        let mut has_new_header = false;
        while let Some(&header) = pending.last() {
            if !self.nest.is_unfinished(header) {
                pending.pop();
                continue;
            }
            match self.attempt(header)? {
                Attempt::Finished(is_rewritten) => {
                    has_new_header |= is_rewritten;
                    self.nest.finish(header);
                }
                Attempt::WaitsFor(headers) => pending.extend(headers.into_iter().rev()),
                Attempt::Stuck => break,
            }
        }
        self.retract_facts();
        if has_new_header {
            self.tidy(function)
        } else {
            Ok(())
        }
    }

    fn attempt(&mut self, header: NodeId) -> Result<Attempt, Stop> {
        // Rewriting an inner loop may have given this one a second back edge, or a critical exit.
        self.simplify(header, &self.nest.body(self.rw, header).exit_edges)?;
        let mut body = self.nest.body(self.rw, header);
        let tail = (self.undefs == Undefs::Peel).then(|| self.tail(&body));
        if let Some(Some(tail)) = &tail {
            let unfinished = self.nest.unfinished_among(&tail.blocks);
            if !unfinished.is_empty() {
                return Ok(Attempt::WaitsFor(unfinished));
            }
        }

        self.show_classes(&body)?;
        let mut twins = NodeMap::default();
        match tail {
            Some(Some(tail)) => body = self.absorb(body, tail, &mut twins)?,
            Some(None) => self.decline_join(&body),
            None => {}
        }
        let header_exit = body.exit_from_header(self.rw);
        let is_canonical = body.is_canonical(self.rw);
        body = self.split_edges(body, is_canonical)?;
        if is_canonical {
            // An opened archetype must stay in sight, since it keeps the loops around it from being copied.
            if obstacles::opening_in(self.rw, &body.blocks).is_none() {
                self.nest.folds.fold(header, body.blocks[1..].to_vec());
            }
            return Ok(Attempt::Finished(false));
        }

        let exits = body.numbered_exits(self.rw, header_exit);
        let Some(slots) = self.slots(&body, &exits, &twins)? else {
            return Ok(Attempt::Stuck);
        };
        let rewritten = self.rewrite(&body, &exits, &slots)?;
        let peeled = if self.undefs == Undefs::Peel {
            self.peel(&body, &rewritten, &slots)?
        } else {
            Vec::new()
        };
        let number = self.number(&body);
        self.standings
            .enclose(number, &body, peeled.into_iter().chain([rewritten.header]));
        self.nest.folds.fold(
            rewritten.header,
            [&body.blocks[..], &[rewritten.latch]].concat(),
        );
        Ok(Attempt::Finished(true))
    }

    /// The number of an unfinished loop's header in the graph.
    fn number(&self, body: &Body) -> usize {
        self.nest
            .cfg
            .number(body.header)
            .expect("an unfinished loop is as old as the graph")
    }

    /// The block that branches into a loop, once there is only one.
    fn preheader(&self, body: &Body) -> NodeId {
        self.rw
            .block_of(self.nest.entering(self.rw, body.header)[0])
    }

    fn file(&mut self, topic: &'static Topic, node: NodeId, under: Option<NodeId>, label: &str) {
        let label = self.rw.intern(label);
        self.rw.fact(topic, node, under, label);
        self.filed.push((topic, node));
    }

    fn retract_facts(&mut self) {
        self.filed
            .drain(..)
            .for_each(|(topic, node)| self.rw.fact(topic, node, None, Sym::EMPTY));
    }

    fn name(&self, node: NodeId) -> &str {
        self.rw.str(self.rw.name(node))
    }
}
