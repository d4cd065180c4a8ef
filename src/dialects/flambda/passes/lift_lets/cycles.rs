//! What the bindings of each `letrec` need of each other, and the cycles that they form.

use crate::dialects::flambda::passes::effects::Effects;
use crate::dialects::flambda::term::{Binding, Kind, Term, stamp};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, NodeMap, Store};
use std::cmp::Reverse;

pub(super) struct Letrec {
    pub node: NodeId,
    /// The function or item that holds it.
    pub function: NodeId,
    /// By rising stamp, which is how the compiler numbers them.
    members: Vec<Member>,
}

struct Member {
    binding: NodeId,
    /// Its position in the text.
    position: usize,
    /// The members that its definition mentions.
    needs: Vec<usize>,
    effects: Effects,
}

/// Bindings that stay together.
pub(super) struct Group {
    pub bindings: Vec<NodeId>,
    pub is_cycle: bool,
}

/// Every `letrec`, in text order. One walk serves them all, however they nest.
pub(super) fn letrecs(ir: &Store) -> Vec<Letrec> {
    let mut survey = Survey {
        ir,
        letrecs: Vec::new(),
        binders: NodeMap::default(),
        defining: NodeMap::default(),
    };
    if ir
        .subtree(ir.root())
        .any(|node| Kind::of(ir, node) == Kind::LetRec)
    {
        survey.walk(ir.root(), ir.root());
    }
    survey.letrecs
}

struct Survey<'a> {
    ir: &'a Store,
    letrecs: Vec<Letrec>,
    /// The `letrec` and the member that each binder belongs to.
    binders: NodeMap<(usize, usize)>,
    /// For each `letrec` in whose bindings the walk is, the member that it is in.
    defining: NodeMap<usize>,
}

impl Survey<'_> {
    fn walk(&mut self, node: NodeId, function: NodeId) -> Effects {
        let ir = self.ir;
        if let Some(&(letrec, used)) = ir.target(node).and_then(|binder| self.binders.get(&binder))
            && let Some(&user) = self.defining.get(&self.letrecs[letrec].node)
        {
            self.letrecs[letrec].members[user].needs.push(used);
        }
        recurse(|| match Kind::of(ir, node) {
            Kind::LetRec => self.letrec(node, function),
            Kind::Function | Kind::InitializeSymbol | Kind::Effect => {
                ir.children(node)
                    .for_each(|child| _ = self.walk(child, node));
                Effects::None
            }
            _ => ir
                .children(node)
                .map(|child| self.walk(child, function))
                .fold(Effects::of(ir, node), Effects::max),
        })
    }

    fn letrec(&mut self, node: NodeId, function: NodeId) -> Effects {
        let (ir, letrec) = (self.ir, self.letrecs.len());
        let Term::LetRec { bindings, body } = Term::of(ir, node) else {
            unreachable!("the node is a letrec")
        };
        let member = |(position, binding)| Member {
            binding,
            position,
            needs: Vec::new(),
            effects: Effects::None,
        };
        let mut members: Vec<Member> = bindings.iter(ir).enumerate().map(member).collect();
        members
            .sort_by_key(|member| stamp(ir.str(ir.text(Binding::of(ir, member.binding).binder))));
        self.binders.extend(
            members
                .iter()
                .enumerate()
                .map(|(at, it)| (Binding::of(ir, it.binding).binder, (letrec, at))),
        );
        self.letrecs.push(Letrec {
            node,
            function,
            members,
        });

        let mut all = Effects::None;
        for binding in bindings.iter(ir) {
            let (_, at) = self.binders[&Binding::of(ir, binding).binder];
            self.defining.insert(node, at);
            let effects = self.walk(binding, function);
            self.letrecs[letrec].members[at].effects = effects;
            all = all.max(effects);
        }
        self.defining.remove(&node);
        all.max(self.walk(body, function))
    }
}

impl Letrec {
    /// The compiler's groups, innermost first.
    pub fn groups(&self) -> Vec<Group> {
        self.components(self.needs(), Reverse)
    }

    /// Groups under which all that has effects, or may see them, runs in the order of the text.
    pub fn ordered_groups(&self) -> Vec<Group> {
        let position = |at: usize| self.members[at].position;
        let mut tied: Vec<usize> = (0..self.members.len()).collect();
        tied.retain(|&at| self.members[at].effects != Effects::None);
        tied.sort_unstable_by_key(|&at| position(at));
        let mut needs = self.needs();
        tied.windows(2)
            .for_each(|pair| needs[pair[1]].push(pair[0]));
        self.components(needs, position)
    }

    /// Two bindings, in text order, that these groups run the other way round although that can be seen.
    pub fn swapped_by(&self, groups: &[Group]) -> Option<[NodeId; 2]> {
        let members: NodeMap<&Member> = self
            .members
            .iter()
            .map(|member| (member.binding, member))
            .collect();
        // Of those that have run, the last in the text that reads or acts, and the last that acts.
        let (mut seeing, mut acting) = (None, None);
        for binding in groups.iter().rev().flat_map(|group| &group.bindings) {
            let Member {
                position, effects, ..
            } = *members[binding];
            let (rival, this) = (
                if effects == Effects::Any {
                    seeing
                } else {
                    acting
                },
                Some((position, *binding)),
            );
            match rival {
                _ if effects == Effects::None => continue,
                Some((later, other)) if later > position => return Some([*binding, other]),
                _ if effects == Effects::Any => acting = this,
                _ => {}
            }
            seeing = seeing.max(this);
        }
        None
    }

    fn needs(&self) -> Vec<Vec<usize>> {
        self.members
            .iter()
            .map(|member| member.needs.clone())
            .collect()
    }

    /// The strongly connected components, in the order in which the compiler's Kosaraju finds them, each sorted by `key`.
    fn components<K: Ord>(
        &self,
        mut needs: Vec<Vec<usize>>,
        key: impl Fn(usize) -> K,
    ) -> Vec<Group> {
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (user, needs) in needs.iter_mut().enumerate() {
            needs.iter().for_each(|&used| needed_by[used].push(user));
            needs.sort_unstable();
        }
        let mut seen = vec![false; needs.len()];
        let finished: Vec<usize> = (0..needs.len())
            .flat_map(|root| search(root, &mut needs, &mut seen))
            .collect();
        seen.fill(false);
        let components = finished
            .into_iter()
            .rev()
            .map(|root| search(root, &mut needed_by, &mut seen));
        let group = |mut members: Vec<usize>| {
            members.sort_unstable_by_key(|&at| key(at));
            let &one = members.first()?;
            let is_cycle = members.len() > 1 || self.members[one].needs.contains(&one);
            Some(Group {
                bindings: members
                    .into_iter()
                    .map(|at| self.members[at].binding)
                    .collect(),
                is_cycle,
            })
        };
        components.filter_map(group).collect()
    }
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
