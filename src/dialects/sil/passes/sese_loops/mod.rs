//! `sese-loops` rewrites each loop to `while stayInLoop { ... }`, which has one entry and one exit.

mod body;
mod classes;
mod edit;
mod extend;
mod folds;
mod header;
mod memory;
mod nest;
mod obstacles;
mod owned;
mod peel;
mod postconditions;
mod ranks;
mod raw;
mod reborrows;
mod regions;
mod reopen;
mod rules;
mod simplify;
mod slots;
mod tail;
mod traps;
mod values;

pub(in crate::dialects::sil) use postconditions::postconditions;
pub(in crate::dialects::sil) use regions::REGIONS;
pub(in crate::dialects::sil) use rules::PASS;

use crate::args;
use crate::dialects::sil::names::Names;
use crate::dialects::sil::node::View;
use crate::dialects::sil::verify::Callees;
use crate::graph::Vertex;
use crate::ir::{Build, NodeId, NodeMap, Options, Rewriter, Stop, Sym, Topic};
use body::Body;
use classes::Search;
use nest::Nest;
use ranks::Ranks;
use values::Values;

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
    ranks: Ranks,
    search: Search,
    callees: Callees,
    /// It is made for the first function that has a loop.
    values: Option<Values>,
}

/// The work on one function that has loops.
struct Job<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    function: NodeId,
    undefs: Undefs,
    callees: &'r mut Callees,
    values: &'r mut Values,
    names: &'r mut Names,
    ranks: &'r mut Ranks,
    search: &'r mut Search,
    nest: Nest,
    /// The facts on show, which are about the current loop.
    facts: Vec<(&'static Topic, NodeId)>,
    /// The position of each value in its block, for the blocks in which members of a class have had to be compared.
    positions: NodeMap<usize>,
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
    if !obstacles::is_candidate(rw, function) {
        return Ok(());
    }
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
            ranks,
            search,
            callees,
            values,
        } = tables;
        let values = values.get_or_insert_with(|| Values::of(rw));
        values.enter(rw, function);
        names.enter(rw, function);
        Job {
            rw,
            function,
            undefs,
            callees,
            values,
            names,
            ranks,
            search,
            nest,
            facts: Vec::new(),
            positions: NodeMap::default(),
        }
        .run()
    } else if undefs == Undefs::Peel && !rw.is_ossa(function) {
        simplify::contract(rw, &nest.cfg)
    } else {
        Ok(())
    }
}

impl Job<'_, '_> {
    fn run(&mut self) -> Result<(), Stop> {
        let function = self.function;
        if self.fold_literals()? {
            self.nest = match obstacles::admit(self.rw, function) {
                Ok(nest) => nest,
                Err(refusal) => {
                    refusal.record(self.rw, function);
                    return Ok(());
                }
            };
        }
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
        self.ranks.enter(&self.nest.cfg);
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
        let is_canonical = body.is_canonical(self.rw);
        let mut extension = if is_canonical {
            Ok(Default::default())
        } else {
            self.plan_extension(&body)?
        };
        let tail = (self.undefs == Undefs::Peel).then(|| self.tail(&body));
        let taken_in = tail
            .iter()
            .flatten()
            .map(|tail| &tail.blocks)
            .chain(extension.iter().map(|it| &it.blocks));
        let unfinished = self
            .nest
            .unfinished_among(&taken_in.flatten().copied().collect::<Vec<_>>());
        if !unfinished.is_empty() {
            return Ok(Attempt::WaitsFor(unfinished));
        }

        self.show_classes(&body)?;
        if is_canonical {
            body = self.split_edges(body, true)?;
            self.nest.folds.fold(header, body.blocks[1..].to_vec());
            return Ok(Attempt::Finished(false));
        }
        let mut twins = NodeMap::default();
        match tail {
            Some(Some(tail)) if extension.is_ok() && !tail.blocks.is_empty() => {
                body = self.absorb(body, tail, &mut twins)?;
                extension = self.plan_extension(&body)?;
            }
            Some(None) => self.decline_join(&body),
            _ => {}
        }
        let mut extension = match extension {
            Ok(extension) => extension,
            Err(refusal) => {
                refusal.record(self.rw, header);
                return Ok(Attempt::Stuck);
            }
        };
        let assignment = extension.first_assignment.take();
        body = self.extend(body, extension)?;
        body = self.absorb_traps(body)?;
        let header_exit = body.exit_from_header(self.rw);
        body = self.split_edges(body, false)?;
        self.pass_out_values(&body, assignment.is_some())?;
        body = self.clean_up(body)?;
        self.relax_memory(&body)?;
        if let Some(assignment) = &assignment {
            self.peel_assignment(&body, assignment)?;
        }

        let exits = body.numbered_exits(self.rw, header_exit);
        let mut slots = self.slots(&body, &exits, &twins)?;
        let rewritten = self.rewrite(&body, &exits, &mut slots)?;
        let mut dominating = if self.undefs == Undefs::Peel {
            self.peel(&body, &rewritten, &mut slots)?
        } else {
            Vec::new()
        };
        dominating.push(rewritten.header);
        // An iteration that was peeled for its assignment has exits of its own, which go round the loop.
        if assignment.is_some() {
            dominating.clear();
        }
        self.ranks
            .enclose(self.header_vertex(&body), &body, dominating.into_iter());
        self.nest.folds.fold(
            rewritten.header,
            [&body.blocks[..], &[rewritten.latch]].concat(),
        );
        Ok(Attempt::Finished(true))
    }

    /// The vertex of an unfinished loop's header in the graph.
    fn header_vertex(&self, body: &Body) -> Vertex {
        self.nest
            .cfg
            .vertex(body.header)
            .expect("an unfinished loop is as old as the graph")
    }

    /// The block that branches into a loop, once there is only one.
    fn preheader(&self, body: &Body) -> NodeId {
        self.rw
            .block_of(self.nest.entering(self.rw, body.header)[0])
    }

    fn show_fact(
        &mut self,
        topic: &'static Topic,
        node: NodeId,
        under: Option<NodeId>,
        label: &str,
    ) {
        let label = self.rw.intern(label);
        self.rw.fact(topic, node, under, label);
        self.facts.push((topic, node));
    }

    fn retract_facts(&mut self) {
        self.facts
            .drain(..)
            .for_each(|(topic, node)| self.rw.fact(topic, node, None, Sym::EMPTY));
    }

    fn name(&self, node: NodeId) -> &str {
        self.rw.str(self.rw.name(node))
    }
}
