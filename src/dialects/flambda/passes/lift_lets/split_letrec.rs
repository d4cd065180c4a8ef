//! The first part of `lift-lets`: one `letrec` for each cycle, and a `let` for every other binding.

use crate::dialects::flambda::Flambda;
use crate::dialects::flambda::build::{Construct, join, sole_definition, unwrap};
use crate::dialects::flambda::term::{Binding, Kind, Term, first, stamp};
use crate::ir::{Arg, Build, Dialect, NodeId, NodeMap, Rewriter, Rule, RuleKind, Shape, Spot, Stop, Store};

pub(super) static SPLIT_LETREC: Rule = Rule {
    name: "split-letrec",
    kind: RuleKind::Optional,
    summary: "Splits a letrec into one letrec for each cycle of bindings and one let for each other binding, with \
              dependencies outermost. It runs first, over the whole program, and may reorder the bindings.",
    before: "(letrec (a/1 (makeblock 0<> b/2) b/2 (makeblock 0<> b/2)) a/1)",
    after: "(letrec (b/2 (makeblock 0<> b/2)) (let (a/1 (makeblock 0<> b/2)) a/1))",
};

/// Bindings that stay together.
struct Group {
    bindings: Vec<NodeId>,
    is_cycle: bool,
}

pub(super) fn run(rw: &mut Rewriter) -> Result<(), Stop> {
    let letrecs: Vec<NodeId> = rw.subtree(rw.root()).filter(|&node| Kind::of(rw, node) == Kind::LetRec).collect();
    let mut functions = NodeMap::default();
    for &letrec in &letrecs {
        let is_function = |node| Flambda.shape(rw, node) == Shape::Function;
        let function =
            rw.ancestors(letrec).find_map(|node| functions.get(&node).copied().or(is_function(node).then_some(node)));
        functions.insert(letrec, function.unwrap_or(rw.root()));
    }
    letrecs.into_iter().try_for_each(|letrec| {
        rw.enter(functions[&letrec]);
        split(rw, letrec)
    })
}

fn split(rw: &mut Rewriter, letrec: NodeId) -> Result<(), Stop> {
    let Term::LetRec { bindings, body } = Term::of(rw, letrec) else { return Ok(()) };
    let bindings = bindings.to_vec(rw);
    let groups = groups(rw, bindings.clone());
    if matches!(&groups[..], [only] if only.is_cycle && only.bindings == bindings) {
        return Ok(());
    }
    let subject = first(rw, bindings[0]);
    if !rw.allows(&SPLIT_LETREC, subject) {
        return Ok(());
    }
    let mut rest = body;
    for Group { bindings, is_cycle } in &groups {
        let continues = !is_cycle && Kind::of(rw, rest) == Kind::Let;
        if !continues {
            rest = rw.wrap(if *is_cycle { Kind::LetRec } else { Kind::Let }, rest);
        }
        bindings.iter().rev().for_each(|&binding| _ = rw.move_to(binding, Spot::First(rest)));
        if !is_cycle {
            collapse(rw, bindings[0]);
        }
    }
    let rest = unwrap(rw, letrec);
    join(rw, rest);

    let plain = groups.iter().rev().filter(|group| !group.is_cycle);
    let plain: Vec<Arg> = plain.map(|group| first(rw, group.bindings[0]).into()).collect();
    let template = match plain.len() {
        0 if groups.len() == 1 => "All the bindings of this letrec form one cycle, so they are only put in order.",
        0 => "The bindings of this letrec form separate cycles, so each cycle gets its own letrec.",
        1 => "{0} is on no cycle, so it leaves the letrec and becomes a plain let, after what it depends on.",
        _ => "{0..} are on no cycle, so they leave the letrec and become plain lets, after what they depend on.",
    };
    rw.step(&SPLIT_LETREC, subject, template, &plain)
}

/// `x *(let (y N) y)` becomes `x N`.
fn collapse(rw: &mut Rewriter, binding: NodeId) {
    let chain = Binding::of(rw, binding).value;
    if let Some(only) = sole_definition(rw, chain) {
        rw.put(only.value, Spot::Before(chain));
        rw.remove(chain);
    }
}

/// The strongly connected components, innermost first, in the order in which the compiler's Kosaraju finds them.
fn groups(ir: &Store, mut bindings: Vec<NodeId>) -> Vec<Group> {
    bindings.sort_by_key(|&binding| stamp(ir.str(ir.text(first(ir, binding)))));
    let index: NodeMap<usize> = bindings.iter().enumerate().map(|(at, &binding)| (first(ir, binding), at)).collect();
    let (mut needs, mut needed_by) = (vec![Vec::new(); bindings.len()], vec![Vec::new(); bindings.len()]);
    for (user, &binding) in bindings.iter().enumerate() {
        for &used in ir.subtree(binding).filter_map(|node| index.get(&ir.target(node)?)) {
            needs[user].push(used);
            needed_by[used].push(user);
        }
        needs[user].sort_unstable();
    }
    let is_recursive: Vec<bool> = needs.iter().enumerate().map(|(at, needs)| needs.contains(&at)).collect();

    let mut seen = vec![false; bindings.len()];
    let finished: Vec<usize> = (0..bindings.len()).flat_map(|root| search(root, &mut needs, &mut seen)).collect();
    seen.fill(false);
    let components = finished.into_iter().rev().map(|root| search(root, &mut needed_by, &mut seen));
    let group = |mut members: Vec<usize>| {
        members.sort_unstable_by(|a, b| b.cmp(a));
        let is_cycle = members.len() > 1 || is_recursive[*members.first()?];
        Some(Group { bindings: members.into_iter().map(|member| bindings[member]).collect(), is_cycle })
    };
    components.filter_map(group).collect()
}

/// The unseen nodes that `root` reaches, in the order in which they finish. It uses the edges up, last first.
fn search(root: usize, edges: &mut [Vec<usize>], seen: &mut [bool]) -> Vec<usize> {
    let mut discover = |node: usize| (!std::mem::replace(&mut seen[node], true)).then_some(node);
    let (mut path, mut finished) = (Vec::from_iter(discover(root)), Vec::new());
    while let Some(&node) = path.last() {
        match edges[node].pop() {
            Some(next) => path.extend(discover(next)),
            None => finished.extend(path.pop()),
        }
    }
    finished
}
