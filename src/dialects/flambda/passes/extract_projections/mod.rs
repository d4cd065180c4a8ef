//! `extract-projections`: the analysis. What it accepts goes to [`hoist`].

mod approximations;
mod hoist;
mod rules;
mod scan;

pub(super) use rules::PASS;

use super::projection::Projection;
use crate::args;
use crate::dialects::flambda::term::{Capture, Function, Kind, Set, first, parent};
use crate::dialects::parsing::recurse;
use crate::ir::{Arg, Build, NodeId, NodeMap, NodeSet, Options, Rewriter, Role, Stop, Sym, Topic};
use approximations::Approximations;
use rules::{ALREADY_HOISTED, COLLECT, DROP_BOXED, DROP_INVALID, EXTRACT};
use rustc_hash::FxHashSet;
use scan::{Candidate, Scan, Scanner, own_nodes};

static KNOWN: Topic = Topic {
    title: "Approximations",
    inline: false,
};
static BOXED: Topic = Topic {
    title: "Boxed",
    inline: false,
};

fn run(rw: &mut Rewriter, _: &Options) -> Result<(), Stop> {
    let (approximations, first_new) = (Approximations::of(rw), rw.id_bound());
    let items: Vec<NodeId> = rw.children(rw.root()).collect();
    let mut extractor = Extractor {
        rw,
        approximations,
        boxed: NodeMap::default(),
        first_new,
    };
    items
        .into_iter()
        .try_for_each(|item| extractor.sets_in(item))
}

struct Extractor<'a, 'b> {
    rw: &'a mut Rewriter<'b>,
    approximations: Approximations,
    /// For each inner variable of a finished set, a place where one of its functions uses it whole.
    boxed: NodeMap<NodeId>,
    first_new: usize,
}

/// A set whose functions have been scanned.
struct Scanned {
    set: Set,
    /// The function or item that builds it.
    maker: NodeId,
    /// Its free variables and specialised arguments, by their inner variables.
    entries: NodeMap<Capture>,
    recorded: FxHashSet<Projection>,
    scans: Vec<Scan>,
}

impl Extractor<'_, '_> {
    fn sets_in(&mut self, maker: NodeId) -> Result<(), Stop> {
        let sets: Vec<NodeId> = own_nodes(self.rw, maker)
            .filter(|&node| Kind::of(self.rw, node) == Kind::Set)
            .collect();
        sets.into_iter()
            .try_for_each(|set| recurse(|| self.set(Set::of(self.rw, set), maker)))
    }

    fn set(&mut self, set: Set, maker: NodeId) -> Result<(), Stop> {
        let functions = set.functions.to_vec(self.rw);
        functions
            .iter()
            .try_for_each(|&function| self.sets_in(function))?;
        let entries: NodeMap<Capture> = set
            .entries(self.rw)
            .map(|entry| (entry.inner, entry))
            .collect();
        if entries.is_empty() || Kind::of(self.rw, parent(self.rw, set.node)) != Kind::Binding {
            return Ok(());
        }
        let scanner = Scanner {
            ir: self.rw,
            entries: &entries,
            boxed_within: &self.boxed,
            first_new: self.first_new,
        };
        let scans: Vec<Scan> = functions
            .iter()
            .map(|&function| scanner.scan(function))
            .collect();
        self.boxed.extend(scans.iter().flat_map(|scan| &scan.boxed));
        let recorded = entries
            .values()
            .filter_map(|entry| Projection::of(self.rw, entry.recorded?))
            .collect();
        let scanned = Scanned {
            set,
            maker,
            entries,
            recorded,
            scans,
        };

        let extracted = self.analyse(&scanned, Kind::FreeVar)?;
        if !self.hoist_free_vars(&scanned, extracted)? {
            let extracted = self.analyse(&scanned, Kind::SpecialisedArg)?;
            self.hoist_specialised_args(&scanned, extracted)?;
        }
        Ok(())
    }

    /// The new projections to hoist from one of the set's tables, for all its functions.
    fn analyse(&mut self, scanned: &Scanned, table: Kind) -> Result<Vec<Candidate>, Stop> {
        let mut extracted = Vec::new();
        for scan in &scanned.scans {
            let is_ours = |it: &&Candidate| {
                Kind::of(self.rw, scanned.entries[&it.projection.source].node) == table
            };
            let candidates: Vec<&Candidate> = scan.candidates.iter().filter(is_ours).collect();
            if candidates.is_empty() || self.is_stub(scan.function) {
                continue;
            }
            self.rw.enter(scan.function);
            self.collect(scanned, scan, &candidates, table)?;
            for candidate in candidates {
                if self.judge(scanned, scan, candidate)? {
                    extracted.push(candidate.clone());
                }
            }
        }
        Ok(extracted)
    }

    fn is_stub(&self, function: NodeId) -> bool {
        self.rw.str(self.rw.extra(function)).contains("*stub*")
    }

    fn collect(
        &mut self,
        scanned: &Scanned,
        scan: &Scan,
        candidates: &[&Candidate],
        table: Kind,
    ) -> Result<(), Stop> {
        let name = Function::of(self.rw, scan.function).name;
        let (mut seen, mut sources) = (NodeSet::default(), Vec::new());
        for candidate in candidates {
            self.point_at(candidate);
            sources.extend(Some(candidate.projection.source).filter(|&source| seen.insert(source)));
        }
        for &source in &sources {
            self.state_approximation(source);
            if let Some(&whole) = scan.boxed.get(&source) {
                let label = self
                    .rw
                    .intern(how_used(Kind::of(self.rw, parent(self.rw, whole))));
                self.rw.fact(&BOXED, source, None, label);
                self.rw.point(Role::Obstruction, whole);
            }
            self.rw.point(
                Role::Definition,
                first(self.rw, scanned.entries[&source].node),
            );
        }
        let noun = if table == Kind::FreeVar {
            "free variable"
        } else {
            "specialised argument"
        };
        let mut words = vec![
            Arg::Name(name),
            Arg::Text(noun),
            Arg::Text(if sources.len() == 1 { "" } else { "s" }),
        ];
        words.extend(sources.into_iter().map(Arg::Name));
        self.rw.step(
            &COLLECT,
            name,
            "{0} reads parts of its {1}{2} {3..}. Each such read is a candidate for hoisting.",
            &words,
        )
    }

    fn point_at(&mut self, candidate: &Candidate) {
        let nodes: Vec<NodeId> = candidate
            .sites
            .iter()
            .flat_map(|&site| self.rw.subtree(site))
            .collect();
        nodes
            .into_iter()
            .for_each(|node| self.rw.point(Role::Projection, node));
    }

    fn state_approximation(&mut self, inner: NodeId) {
        let label = self
            .rw
            .intern(&self.approximations.describe(self.rw, inner));
        self.rw.fact(&KNOWN, inner, None, label);
    }

    fn text(&mut self, projection: Projection) -> Sym {
        self.rw.intern(&projection.text(self.rw))
    }

    /// Gives the verdict on one candidate, and returns whether it is to be hoisted.
    fn judge(
        &mut self,
        scanned: &Scanned,
        scan: &Scan,
        candidate: &Candidate,
    ) -> Result<bool, Stop> {
        let (projection @ Projection { part, source }, sites) =
            (candidate.projection, &candidate.sites);
        let (text, name, outer) = (
            self.text(projection),
            Function::of(self.rw, scan.function).name,
            scanned.entries[&source].outer,
        );
        let (about, known) = (
            (sites[0], text),
            self.approximations.describe(self.rw, source),
        );
        if !self.approximations.proves(self.rw, source, part) {
            let why = match known.as_str() {
                "unknown" => {
                    "{0} stays in {1}: nothing is known about {2}, so reading it early could go wrong."
                }
                _ => {
                    "{0} stays in {1}: {2} is known as \"{3}\", which does not prove that the read is safe."
                }
            };
            self.rw.decline(
                &DROP_INVALID,
                about,
                self.rw.target(outer),
                why,
                args![text, name, outer, &*known],
            );
            return Ok(false);
        }
        if let Some(&whole) = scan.boxed.get(&source) {
            let how = how_used(Kind::of(self.rw, parent(self.rw, whole)));
            let why = match self.rw.target(whole) == Some(source) {
                true => {
                    "{0} stays in {1}: {2} is also used whole {3}, so the function needs all of it anyway."
                }
                false => {
                    "{0} stays in {1}: a nested closure has {2} as {4}, which is used whole {3}, so all of it is needed anyway."
                }
            };
            self.rw.decline(
                &DROP_BOXED,
                about,
                Some(whole),
                why,
                args![text, name, source, how, whole],
            );
            return Ok(false);
        }
        self.point_at(candidate);
        self.rw
            .target(outer)
            .into_iter()
            .for_each(|definition| self.rw.point(Role::Definition, definition));
        let why = "{0} can be read outside {1}: {2} stands for {3}, which is known as \"{4}\", and {1} never uses it whole.";
        self.rw.step(
            &EXTRACT,
            about,
            why,
            args![text, name, source, outer, &*known],
        )?;
        let is_new = !scanned.recorded.contains(&projection);
        if !is_new {
            let why = "{0} is not hoisted again: the set already has a variable for it.";
            self.rw
                .decline(&ALREADY_HOISTED, about, None, why, args![text]);
        }
        Ok(is_new)
    }
}

/// How a node of this kind uses a variable whole.
fn how_used(user: Kind) -> &'static str {
    match user {
        Kind::Primitive => "by a primitive",
        Kind::Binding => "by an alias",
        Kind::If | Kind::Switch | Kind::StringSwitch => "by a branch",
        Kind::Exit => "by an exit",
        Kind::Send => "by a method call",
        Kind::Assign | Kind::LetMutable | Kind::For => "as a value",
        _ => "as a result",
    }
}
