//! How one function uses the variables that its set gives it.

use crate::dialects::flambda::passes::projection::Projection;
use crate::dialects::flambda::term::{Capture, Function, Kind, Set, Term, function_named, parent};
use crate::ir::{NodeId, NodeMap, Store};
use rustc_hash::FxHashMap;

/// A projection, and the terms that spell it.
#[derive(Clone)]
pub(super) struct Candidate {
    pub projection: Projection,
    pub sites: Vec<NodeId>,
}

pub(super) struct Scan {
    pub function: NodeId,
    /// In text order.
    pub candidates: Vec<Candidate>,
    /// For each variable that is used whole, the first such use.
    pub boxed: NodeMap<NodeId>,
    /// Each variable that is passed unchanged to a function of the set, with the parameter that receives it.
    pub flows: Vec<(NodeId, NodeId)>,
}

/// What a scan needs beyond the function.
pub(super) struct Scanner<'a> {
    pub ir: &'a Store,
    /// The set's entries, by their inner variables.
    pub entries: &'a NodeMap<Capture>,
    /// The whole uses of the inner variables of nested sets.
    pub boxed_within: &'a NodeMap<NodeId>,
    /// Nodes from this index on were made by hoisting from nested sets. Each set is judged on the pass's input.
    pub first_new: usize,
}

impl Scanner<'_> {
    pub fn scan(&self, function: NodeId) -> Scan {
        let ir = self.ir;
        let mut scan = Scan {
            function,
            candidates: Vec::new(),
            boxed: NodeMap::default(),
            flows: Vec::new(),
        };
        let mut indices = FxHashMap::default();
        for node in own_nodes(ir, function).filter(|node| node.index() < self.first_new) {
            if Kind::of(ir, node) == Kind::Apply {
                self.note_flows(node, parent(ir, function), &mut scan.flows);
            }
            let inner = ir.target(node).filter(|inner| {
                Kind::of(ir, node) == Kind::Var && self.entries.contains_key(inner)
            });
            let Some(inner) = inner else { continue };
            let user = parent(ir, node);
            let whole = match Kind::of(ir, user) {
                Kind::Apply => None,
                Kind::FreeVar | Kind::SpecialisedArg => {
                    self.boxed_within.get(&Capture::of(ir, user).inner).copied()
                }
                _ if let Some(projection) = Projection::of(ir, user) => {
                    let index = *indices.entry(projection).or_insert_with(|| {
                        scan.candidates.push(Candidate {
                            projection,
                            sites: Vec::new(),
                        });
                        scan.candidates.len() - 1
                    });
                    scan.candidates[index].sites.push(user);
                    None
                }
                _ => Some(node),
            };
            whole
                .into_iter()
                .for_each(|whole| _ = scan.boxed.entry(inner).or_insert(whole));
        }
        scan
    }

    fn note_flows(&self, call: NodeId, set: NodeId, flows: &mut Vec<(NodeId, NodeId)>) {
        let ir = self.ir;
        let Term::Apply {
            direct,
            callee,
            args,
        } = Term::of(ir, call)
        else {
            return;
        };
        let function = ir
            .target(direct.unwrap_or(callee))
            .and_then(|name| function_named(ir, name));
        if let Some(function) = function.filter(|&function| parent(ir, function) == set) {
            let pairs = args
                .iter(ir)
                .zip(Function::of(ir, function).params.iter(ir));
            flows.extend(pairs.filter_map(|(arg, param)| Some((ir.target(arg)?, param))));
        }
    }
}

/// The nodes of a function or an item, without those of the functions in it.
pub(super) fn own_nodes(ir: &Store, top: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    std::iter::successors(ir.first(top), move |&node| match Kind::of(ir, node) {
        Kind::Set => Some(Set::of(ir, node).free_vars),
        _ => ir.following(node, top),
    })
}
