//! Occurrence analysis. One walk goes backwards, so that it knows a binder's count when it reaches its value.
//!
//! No table of counts is passed up the tree. A binder is used once if each use is in another branch than the one
//! before it, so it is enough to know which construct parts two neighbouring uses.

use super::label;
use super::rules::{COUNT_USES, DROP_DEAD, USES};
use super::survey::{Flags, Survey};
use crate::args;
use crate::dialects::ks::era::Era;
use crate::dialects::ks::term::{Binding, Kind, body};
use crate::dialects::ks::types::{Head, Type, Types};
use crate::dialects::parsing::recurse;
use crate::ir::{Build, NodeId, NodeSet, Rewriter, Stop, Store, Sym};
use rustc_hash::FxHashSet;
use std::iter::successors;

/// How often a binder is used.
#[derive(Clone, Copy, Default)]
pub(super) enum Count {
    #[default]
    Dead,
    /// At most once on any path. `sure` is its use, if there is just one and that runs whenever the binding does.
    Once { sure: Option<NodeId> },
    /// The first use that makes it many.
    Many { at: NodeId, why: UseKind },
}

/// How a use counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum UseKind {
    First,
    OtherBranch,
    /// It can run after an earlier use.
    Again,
    /// It is under this lambda.
    Lambda(NodeId),
    /// It is in the tuple that this variable is bound to.
    Pinned(NodeId),
    /// It is in a size in this variable's type.
    Size(NodeId),
    /// `counting=first` overlooks it.
    Overlooked,
}

struct Use {
    node: NodeId,
    /// The index of the binder's next use.
    next: Option<u32>,
    /// The construct that has this use and the next in different parts, and whether those exclude each other.
    fork: Option<(NodeId, bool)>,
    why: UseKind,
    is_conditional: bool,
}

#[derive(Clone, Copy, Default)]
struct BinderUses {
    first_use: Option<u32>,
    count: Count,
}

/// An `if`, an `assert` or a `lam` that the walk is in.
struct OpenConstruct {
    node: NodeId,
    /// When the part that the walk is in ends.
    part_end: u32,
    is_then: bool,
}

/// The innermost constructs around a node that bear on its count.
#[derive(Clone, Copy, Default)]
struct Enclosing {
    /// A lambda or a pinning tuple, with the reason that it gives.
    multiplier: Option<(NodeId, UseKind)>,
    /// A branch or a lambda.
    guard: Option<NodeId>,
}

pub(super) struct Occurrences {
    first_only: bool,
    /// For a binder its index in `binders`, and for a counted use one more than its index in `uses`.
    slots: Vec<u32>,
    binders: Vec<BinderUses>,
    uses: Vec<Use>,
    open_constructs: Vec<OpenConstruct>,
    /// The dead bindings, from the last to the first.
    pub dead: Vec<Binding>,
}

impl Occurrences {
    pub fn new(ir: &Store, first_only: bool) -> Occurrences {
        let slots = vec![0; ir.id_bound()];
        Occurrences {
            first_only,
            slots,
            binders: vec![],
            uses: vec![],
            open_constructs: vec![],
            dead: vec![],
        }
    }

    pub fn count(&self, binder: NodeId) -> Count {
        self.binders[self.slots[binder.index()] as usize].count
    }

    /// The reason for inlining a binder `{0}` that is counted once and has several uses.
    pub fn why_several_are_once(&self) -> &'static str {
        if self.first_only {
            "{0} counts as used once, since only the first part that uses it is counted. Its value goes to every use."
        } else {
            "{0} is used once in each of several branches, of which only one runs, so each gets its value."
        }
    }

    fn uses_of(&mut self, binder: NodeId) -> &mut BinderUses {
        &mut self.binders[self.slots[binder.index()] as usize]
    }

    /// Counts the uses in a def, as one step.
    pub fn analyse(
        &mut self,
        rw: &mut Rewriter,
        def: NodeId,
        survey: &Survey,
        types: &Types,
    ) -> Result<(), Stop> {
        self.uses.clear();
        self.dead.clear();
        self.binders.clear();
        self.binders
            .resize(survey.sites.len() + 1, BinderUses::default());
        let lets = survey
            .sites
            .iter()
            .filter(|site| Kind::of(rw, site.binder) == Kind::Binder);
        lets.zip(1..)
            .for_each(|(site, slot)| self.slots[site.binder.index()] = slot);
        self.walk(rw, survey, body(rw, def), Enclosing::default());

        let binders = self.reached(rw, survey);
        if Era::of(rw) == Era::Ks2019 {
            self.count_sizes(rw, survey, types, &binders);
        }
        if binders.is_empty() {
            Ok(())
        } else {
            self.report(rw, def, &binders)
        }
    }

    /// The let binders in text order, without those within the value of a dead binding.
    fn reached(&mut self, ir: &Store, survey: &Survey) -> Vec<NodeId> {
        for node in self.dead.iter().flat_map(|dead| ir.subtree(dead.value(ir))) {
            self.slots[node.index()] = 0;
        }
        survey
            .sites
            .iter()
            .map(|site| site.binder)
            .filter(|binder| self.slots[binder.index()] != 0)
            .collect()
    }

    fn walk(&mut self, rw: &mut Rewriter, survey: &Survey, node: NodeId, enclosing: Enclosing) {
        let kind = Kind::of(rw, node);
        if kind == Kind::Var {
            return self.record(rw, survey, node, enclosing);
        }
        let is_choice = matches!(kind, Kind::If | Kind::Assert | Kind::Lam);
        let mut at = rw.last(node);
        while let Some(child) = at {
            at = rw.prev(child);
            let mut enclosing = enclosing;
            if matches!(kind, Kind::Lam | Kind::Then | Kind::Else) {
                enclosing.guard = Some(node);
            }
            if kind == Kind::Lam && at.is_some() {
                enclosing.multiplier = Some((node, UseKind::Lambda(node)));
            }
            if is_choice {
                let part_end = survey.end(child);
                self.open_constructs.push(OpenConstruct {
                    node,
                    part_end,
                    is_then: Kind::of(rw, child) == Kind::Then,
                });
            }
            match Binding::of(rw, child) {
                Some(binding) => recurse(|| self.binding(rw, survey, binding, enclosing)),
                None if rw.first(child).is_none() => self.walk(rw, survey, child, enclosing),
                None => recurse(|| self.walk(rw, survey, child, enclosing)),
            }
            if is_choice {
                self.open_constructs.pop();
            }
        }
    }

    fn binding(
        &mut self,
        rw: &mut Rewriter,
        survey: &Survey,
        binding: Binding,
        mut enclosing: Enclosing,
    ) {
        binding
            .binders(rw)
            .for_each(|binder| self.settle(survey, binder));
        let value = binding.value(rw);
        let is_dead = binding
            .binders(rw)
            .all(|binder| matches!(self.count(binder), Count::Dead));
        // The veto is asked for here, since a dead binding that stays keeps its uses alive.
        if is_dead && survey.of(value).behaviour() == Flags::NONE {
            let subject = label(rw, binding);
            if rw.allows(&DROP_DEAD, subject) {
                return self.dead.push(binding);
            }
        }
        if let Some(variable) = binding.variable(rw)
            && Kind::of(rw, value) == Kind::Tuple
        {
            let pins = match self.count(variable) {
                Count::Dead => false,
                Count::Once { .. } => Era::of(rw) == Era::Ks2019,
                Count::Many { .. } => true,
            };
            if pins {
                enclosing.multiplier = Some((value, UseKind::Pinned(variable)));
            }
        }
        self.walk(rw, survey, value, enclosing);
    }

    fn record(&mut self, ir: &Store, survey: &Survey, node: NodeId, enclosing: Enclosing) {
        let Some(binder) = ir
            .target(node)
            .filter(|binder| self.slots[binder.index()] != 0)
        else {
            return;
        };
        let is_in_scope = |construct| survey.end(construct) < scope_end(ir, survey, binder);
        let index = self.uses.len() as u32;
        let next = self.uses_of(binder).first_use.replace(index);
        let fork = next.and_then(|next| {
            let later = survey.end(self.uses[next as usize].node);
            let holding_both = self
                .open_constructs
                .partition_point(|open| survey.end(open.node) > later);
            let open = self.open_constructs[..holding_both]
                .last()
                .filter(|open| open.part_end < later)?;
            Some((open.node, open.is_then))
        });
        let why = enclosing
            .multiplier
            .filter(|&(construct, _)| is_in_scope(construct))
            .map_or(UseKind::First, |(_, why)| why);
        self.uses.push(Use {
            node,
            next,
            fork,
            why,
            is_conditional: enclosing.guard.is_some_and(is_in_scope),
        });
        self.slots[node.index()] = index + 1;
    }

    /// Goes through a binder's uses, which have all been seen, in text order.
    fn settle(&mut self, survey: &Survey, binder: NodeId) {
        let BinderUses {
            first_use: mut at,
            mut count,
        } = *self.uses_of(binder);
        let (mut overlooked_until, mut relation) = (0, UseKind::First);
        while let Some(index) = at {
            let this = &mut self.uses[index as usize];
            if survey.end(this.node) < overlooked_until {
                this.why = UseKind::Overlooked;
            } else if this.why == UseKind::First {
                this.why = relation;
            }
            count = match (count, this.why) {
                (Count::Many { .. }, _) | (_, UseKind::Overlooked) => count,
                (_, UseKind::First) => Count::Once {
                    sure: (!this.is_conditional).then_some(this.node),
                },
                (_, UseKind::OtherBranch) => Count::Once { sure: None },
                (_, why) => Count::Many { at: this.node, why },
            };
            relation = if matches!(this.fork, Some((_, true))) {
                UseKind::OtherBranch
            } else {
                UseKind::Again
            };
            if self.first_only
                && let Some((open, _)) = this.fork
            {
                overlooked_until = overlooked_until.max(survey.end(open));
            }
            at = this.next;
        }
        self.uses_of(binder).count = count;
    }

    /// A variable in the size of a live binder's type is also used in the text, so that makes it many.
    fn count_sizes(&mut self, ir: &Store, survey: &Survey, types: &Types, binders: &[NodeId]) {
        // Binders come in order, so what is out of scope at one visit is out of scope at any later one.
        let (mut seen_types, mut seen_nodes) = (FxHashSet::<Type>::default(), NodeSet::default());
        for &owner in binders {
            let is_live = !matches!(self.count(owner), Count::Dead);
            let mut work = Vec::from_iter(is_live.then(|| types.of_binder(owner)));
            while let Some(ty) = work.pop() {
                if !seen_types.insert(ty) {
                    continue;
                }
                work.extend(types.parts(ty));
                let Head::Size(size) = types.head(ty) else {
                    continue;
                };
                let mut at = Some(size);
                while let Some(node) = at {
                    at = if seen_nodes.insert(node) {
                        ir.following(node, size)
                    } else {
                        ir.skipping(node, size)
                    };
                    self.use_in_size(ir, survey, node, owner);
                }
            }
        }
    }

    fn use_in_size(&mut self, ir: &Store, survey: &Survey, node: NodeId, owner: NodeId) {
        let (Some(binder), Some(index)) =
            (ir.target(node), self.slots[node.index()].checked_sub(1))
        else {
            return;
        };
        let this = &mut self.uses[index as usize];
        if matches!(this.why, UseKind::First | UseKind::OtherBranch)
            && survey.end(owner) < scope_end(ir, survey, binder)
        {
            this.why = UseKind::Size(owner);
            let count = &mut self.uses_of(binder).count;
            if !matches!(count, Count::Many { .. }) {
                *count = Count::Many {
                    at: node,
                    why: UseKind::Size(owner),
                };
            }
        }
    }

    fn report(&self, rw: &mut Rewriter, def: NodeId, binders: &[NodeId]) -> Result<(), Stop> {
        let counts = ["dead", "once", "many"].map(|label| rw.intern(label));
        let [first, other_branch, again, lambda, overlooked, dead] = [
            "counted",
            "in another branch",
            "counted again",
            "many: under a lambda",
            "overlooked by counting=first",
            "not counted: in a dead binding",
        ]
        .map(|label| rw.intern(label));
        let naming = |rw: &mut Rewriter, words: &str, variable| -> Sym {
            let label = [words, rw.str(rw.text(variable))].concat();
            rw.intern(&label)
        };
        let mut totals = [0_usize; 3];
        for &binder in binders {
            let entry = self.binders[self.slots[binder.index()] as usize];
            let class = match entry.count {
                Count::Dead => 0,
                Count::Once { .. } => 1,
                Count::Many { .. } => 2,
            };
            totals[class] += 1;
            rw.fact(&USES, binder, None, counts[class]);
            let at = |index: Option<u32>| index.map(|index| &self.uses[index as usize]);
            for this in successors(at(entry.first_use), |this| at(this.next)) {
                let label = match this.why {
                    UseKind::First => first,
                    UseKind::OtherBranch => other_branch,
                    UseKind::Again => again,
                    UseKind::Lambda(_) => lambda,
                    UseKind::Pinned(tuple) => naming(rw, "many: pinned by the tuple ", tuple),
                    UseKind::Size(owner) => naming(rw, "many: in the Vec size of ", owner),
                    UseKind::Overlooked => overlooked,
                };
                rw.fact(&USES, this.node, Some(binder), label);
            }
        }
        let in_dead = self
            .dead
            .iter()
            .rev()
            .flat_map(|binding| rw.subtree(binding.value(rw)));
        let uncounted: Vec<_> = in_dead
            .filter_map(|node| Some((node, rw.target(node)?)))
            .collect();
        for (node, binder) in uncounted
            .into_iter()
            .filter(|(_, binder)| self.slots[binder.index()] != 0)
        {
            rw.fact(&USES, node, Some(binder), dead);
        }
        let template =
            "The let binders of {0} are counted: {1} dead, {2} used once, {3} used many times.";
        rw.step(
            &COUNT_USES,
            def,
            template,
            args![def, totals[0], totals[1], totals[2]],
        )
    }
}

/// When the scope of a let binder ends.
fn scope_end(ir: &Store, survey: &Survey, binder: NodeId) -> u32 {
    ir.ancestors(binder)
        .nth(2)
        .map_or(0, |chain| survey.end(chain))
}
