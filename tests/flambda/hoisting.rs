//! Hoisted sets in a form that does not depend on fresh names or on the order of new variables.

use irstep::dialects::flambda::term::{Function, Kind, Set, first, last};
use irstep::ir::{NodeId, Store};
use std::collections::BTreeSet;

/// Each `let` around a hoisted set as the sorted lines of all that is new in it, with each fresh variable named after
/// what it stands for.
pub fn hoistings(ir: &Store, input: &str) -> BTreeSet<Vec<String>> {
    let is_fresh = |binder: NodeId| !input.contains(ir.str(ir.text(binder)));
    let is_hoisted = |&set: &NodeId| {
        let binding = ir
            .parent(set)
            .filter(|&binding| Kind::of(ir, binding) == Kind::Binding);
        Kind::of(ir, set) == Kind::Set
            && binding.is_some_and(|binding| is_fresh(first(ir, binding)))
    };
    let describe = |node: NodeId| {
        let (set, naming) = (
            Set::of(ir, node),
            Naming {
                ir,
                input,
                set: Set::of(ir, node),
            },
        );
        let outside = ir
            .children(ir.ancestors(node).nth(2).unwrap())
            .take_while(|&it| ir.last(it) != Some(node));
        let mut lines: Vec<String> = outside
            .chain(set.entries(ir).map(|it| it.node))
            .map(|it| naming.spell(it))
            .collect();
        for function in set.functions.iter(ir) {
            let Function { name, params, body } = Function::of(ir, function);
            let params = naming.in_order(params.iter(ir));
            let body = if ir.str(ir.extra(function)) == "*stub*" {
                naming.spell(body)
            } else {
                String::new()
            };
            lines.push(format!(
                "{} {} {params} {body}",
                naming.spell(name),
                ir.str(ir.extra(function))
            ));
        }
        lines.sort();
        lines
    };
    ir.subtree(ir.root())
        .filter(is_hoisted)
        .map(describe)
        .collect()
}

struct Naming<'a> {
    ir: &'a Store,
    input: &'a str,
    set: Set,
}

impl Naming<'_> {
    /// New parameters, arguments and bindings may come in any order.
    fn in_order(&self, nodes: impl Iterator<Item = NodeId>) -> String {
        let mut parts: Vec<String> = nodes.map(|node| self.spell(node)).collect();
        parts.sort_by_key(|part| part.contains("part ").then(|| part.clone()));
        parts.join(" ")
    }

    fn spell(&self, node: NodeId) -> String {
        let ir = self.ir;
        match Kind::of(ir, node) {
            Kind::Var | Kind::Label => self.name(ir.target(node).unwrap_or(node)),
            Kind::Binder => self.name(node) + ir.str(ir.extra(node)),
            kind => {
                let strings = [ir.text(node), ir.extra(node), ir.note(node)]
                    .map(|sym| ir.str(sym))
                    .concat();
                format!("({kind:?} {strings} {})", self.in_order(ir.children(node)))
            }
        }
    }

    fn name(&self, binder: NodeId) -> String {
        let (ir, name) = (self.ir, self.ir.str(self.ir.text(binder)));
        if self.input.contains(name) {
            return name.to_owned();
        }
        let holder = ir.parent(binder).unwrap();
        let recorded = self
            .set
            .entries(ir)
            .find(|entry| entry.inner == binder)
            .and_then(|entry| entry.recorded);
        let meaning = match recorded {
            Some(projection) => format!("part {}", self.spell(projection)),
            None if Kind::of(ir, holder) == Kind::Binding => {
                format!("part {}", self.spell(last(ir, holder)))
            }
            None => format!(
                "place {}",
                ir.children(holder)
                    .position(|child| child == binder)
                    .unwrap()
            ),
        };
        format!("{}/{{{meaning}}}", name.rsplit_once('/').unwrap().0)
    }
}
