//! A first walk, in the order of evaluation: where each node stands, and what running it may do.

use crate::dialects::ks::callees::{Families, has_effect, is_loop, makes_linear_map};
use crate::dialects::ks::term::{Binding, Kind, body, defs};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::FxHashMap;
use std::ops::{BitOr, BitOrAssign};

/// What is known of a node, as a set.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// It may run an assert.
    pub const ASSERT: Flags = Flags(1);
    /// It may print or draw a random number.
    pub const EFFECT: Flags = Flags(2);
    /// Its value may hold a lambda with an effect, so that using the value is an effect too.
    const LATENT: Flags = Flags(4);
    /// The pass is done with it: it is not visited again, wherever it is moved or copied.
    pub const FINISHED: Flags = Flags(8);
    /// No binder that is still ahead can capture a name in it.
    pub const SAFE: Flags = Flags(16);
    /// It is a binder whose scope the walk is in.
    pub const IN_SCOPE: Flags = Flags(32);

    pub fn has(self, any: Flags) -> bool {
        self.0 & any.0 != 0
    }

    pub fn without(self, others: Flags) -> Flags {
        Flags(self.0 & !others.0)
    }

    /// The part that whatever holds the node inherits.
    pub fn behaviour(self) -> Flags {
        Flags(self.0 & (Flags::ASSERT | Flags::EFFECT).0)
    }
}

impl BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Flags) {
        *self = *self | other;
    }
}

/// A binder of a let or a lambda.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub binder: NodeId,
    /// The chain or lambda at whose end its scope ends.
    pub scope: NodeId,
    /// The same, after it has floated as far as it can.
    pub reach: NodeId,
}

pub(super) struct Survey {
    pub flags: Vec<Flags>,
    /// When each node of the input ends. For a binder, that is when its scope starts.
    ends: Vec<u32>,
    clock: u32,
    /// Where each effect and assert happens, in order.
    barriers: Vec<(u32, NodeId)>,
    /// The current def's binders, in the order in which their scopes start.
    pub sites: Vec<Site>,
    /// The current def's variables that name something outside it.
    pub free_variables: Vec<NodeId>,
    /// Whether the current def calls something that is a linear map by its name.
    pub calls_linear_map: bool,
    families: Families,
    /// What calling each of the file's functions may do.
    functions: FxHashMap<Sym, Flags>,
}

impl Survey {
    pub fn new(ir: &Store) -> Survey {
        let mut survey = Survey {
            flags: vec![Flags::NONE; ir.id_bound()],
            ends: vec![0; ir.id_bound()],
            clock: 0,
            barriers: Vec::new(),
            sites: Vec::new(),
            free_variables: Vec::new(),
            calls_linear_map: false,
            families: Families::default(),
            functions: FxHashMap::default(),
        };
        survey.follow_calls(ir);
        survey
    }

    pub fn of(&self, node: NodeId) -> Flags {
        self.flags[node.index()]
    }

    pub fn add(&mut self, node: NodeId, flags: Flags) {
        self.flags[node.index()] |= flags;
    }

    pub fn end(&self, node: NodeId) -> u32 {
        self.ends[node.index()]
    }

    /// The first effect or assert that runs after one node of the input and before another.
    pub fn barrier_between(&self, from: NodeId, to: NodeId) -> Option<NodeId> {
        let first = self
            .barriers
            .partition_point(|&(time, _)| time <= self.end(from));
        self.barriers
            .get(first)
            .filter(|&&(time, _)| time < self.end(to))
            .map(|&(_, node)| node)
    }

    /// Spreads effects and asserts from functions to their callers. Overloads count as one function.
    fn follow_calls(&mut self, ir: &Store) {
        self.functions = defs(ir)
            .map(|def| (self.families.of(ir, ir.text(def)), Flags::NONE))
            .collect();
        let mut callers = FxHashMap::<Sym, Vec<Sym>>::default();
        let mut worklist = Vec::new();
        for def in defs(ir) {
            let caller = self.families.of(ir, ir.text(def));
            for node in ir.subtree(body(ir, def)) {
                match Kind::of(ir, node) {
                    Kind::Assert => worklist.push((caller, Flags::ASSERT)),
                    Kind::Var if ir.target(node).is_some() => {}
                    Kind::Call | Kind::Apply | Kind::Var => {
                        let callee = self.families.of(ir, ir.text(node));
                        if self.functions.contains_key(&callee) {
                            callers.entry(callee).or_default().push(caller);
                        } else if has_effect(ir.str(callee)) {
                            worklist.push((caller, Flags::EFFECT));
                        }
                    }
                    _ => {}
                }
            }
        }
        while let Some((function, learnt)) = worklist.pop() {
            let known = self.functions.entry(function).or_default();
            if !known.has(learnt) {
                *known |= learnt;
                worklist.extend(
                    callers
                        .get(&function)
                        .into_iter()
                        .flatten()
                        .map(|&caller| (caller, learnt)),
                );
            }
        }
    }

    pub fn walk_def(&mut self, ir: &Store, def: NodeId) {
        self.barriers.clear();
        self.sites.clear();
        self.free_variables.clear();
        self.calls_linear_map = false;
        self.walk(ir, body(ir, def), None);
    }

    /// `reach` is the chain into which a let here could float.
    fn walk(&mut self, ir: &Store, node: NodeId, reach: Option<NodeId>) -> Flags {
        let kind = Kind::of(ir, node);
        let mut flags = Flags::NONE;
        if ir.first(node).is_some() {
            flags = recurse(|| self.walk_children(ir, node, kind, reach));
        }
        let own = match kind {
            Kind::Var => self.variable(ir, node),
            Kind::Call | Kind::Apply => self.call(ir, node),
            _ => Flags::NONE,
        };
        match kind {
            Kind::Lam if flags.has(Flags::EFFECT) => flags |= Flags::LATENT,
            Kind::Call | Kind::Apply
                if flags.has(Flags::LATENT) && is_loop(ir.str(ir.text(node))) =>
            {
                flags = flags.without(Flags::LATENT);
            }
            _ => {}
        }
        self.tick(node);
        if own != Flags::NONE {
            self.barriers.push((self.clock, node));
        }
        self.add(node, flags | own);
        flags | own
    }

    fn walk_children(
        &mut self,
        ir: &Store,
        node: NodeId,
        kind: Kind,
        reach: Option<NodeId>,
    ) -> Flags {
        let mut flags = Flags::NONE;
        for child in ir.children(node) {
            if let Some(binding) = Binding::of(ir, child) {
                let reach = reach.unwrap_or(node);
                let value = self.walk(ir, binding.value(ir), Some(reach));
                for binder in binding.binders(ir) {
                    self.bind(Site {
                        binder,
                        scope: node,
                        reach,
                    });
                    self.add(
                        binder,
                        if value.has(Flags::LATENT) {
                            Flags::LATENT
                        } else {
                            Flags::NONE
                        },
                    );
                }
                flags |= value.behaviour();
                continue;
            }
            flags |= self.walk(ir, child, None);
            match kind {
                Kind::Lam if ir.prev(child).is_none() => self.bind(Site {
                    binder: child,
                    scope: node,
                    reach: node,
                }),
                Kind::Assert if ir.prev(child).is_none() => {
                    self.barriers.push((self.clock, node));
                    flags |= Flags::ASSERT;
                }
                _ => {}
            }
        }
        flags
    }

    fn tick(&mut self, node: NodeId) {
        self.clock += 1;
        self.ends[node.index()] = self.clock;
    }

    fn bind(&mut self, site: Site) {
        self.tick(site.binder);
        self.sites.push(site);
    }

    fn variable(&mut self, ir: &Store, var: NodeId) -> Flags {
        let is_latent = match ir.target(var) {
            Some(binder) => self.of(binder).has(Flags::LATENT),
            None => {
                self.free_variables.push(var);
                self.call(ir, var).has(Flags::EFFECT)
            }
        };
        if is_latent {
            Flags::EFFECT | Flags::LATENT
        } else {
            Flags::NONE
        }
    }

    fn call(&mut self, ir: &Store, call: NodeId) -> Flags {
        let callee = self.families.of(ir, ir.text(call));
        self.calls_linear_map |= makes_linear_map(ir.str(callee));
        let primitive = || {
            if has_effect(ir.str(callee)) {
                Flags::EFFECT
            } else {
                Flags::NONE
            }
        };
        self.functions
            .get(&callee)
            .copied()
            .unwrap_or_else(primitive)
    }
}
