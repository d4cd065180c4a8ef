//! One side of a comparison: a subtree laid out in text order, with hashes that are blind to names.

use crate::ir::{Dialect, NodeId, NodeMap, Operation, Shape, Store, Sym};
use std::cell::Cell;
use std::iter::successors;
use std::ops::{Index, IndexMut, Range};
use xxhash_rust::xxh3::xxh3_64;

/// A node's position in a [`Tree`]. The top is 0.
pub(super) type Ix = u32;

/// No position.
pub(super) const NONE: Ix = Ix::MAX;

/// A position, unless it is [`NONE`].
#[inline]
pub(super) fn some(at: Ix) -> Option<Ix> {
    (at != NONE).then_some(at)
}

/// A [`Shape`] in one byte.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Function,
    Block,
    Statement,
    Binder,
    Use,
    Sequence,
    Scope,
    Other,
}

pub(super) struct Node {
    pub id: NodeId,
    pub parent: Ix,
    /// The position after its last descendant.
    pub end: Ix,
    /// What it refers to, if that is in the tree.
    pub target: Ix,
    /// The outermost function around it, or the top.
    pub scope: Ix,
    /// The innermost function that it is or is in, or the top.
    pub function: Ix,
    /// What reads as its line: the nearest item, arm or result of a sequence that it is or is in.
    pub line: Ix,
    /// The next in a list that starts at a definition and goes through its uses, in text order.
    next_use: Ix,
    /// Its counterpart in the other tree.
    pub partner: Ix,
    pub class: Class,
    /// Whether it is an item of a list, which can come and go alone. Any other node is a part that its parent needs.
    pub is_item: bool,
    pub in_block: bool,
    /// What a statement does, once that has been asked. The old store changes, and this does not.
    pub operation: Cell<Option<Operation>>,
    /// A hash of its text, unless that is a name.
    pub opcode: u32,
    /// The node alone.
    pub label: u64,
    /// The subtree, whatever its uses refer to.
    pub form: u64,
    /// The subtree, with the form of each definition that it uses.
    pub flow: u64,
    /// The kinds of code that use it.
    pub users: u32,
}

impl Node {
    #[inline]
    pub fn is_unmatched(&self) -> bool {
        self.partner == NONE
    }

    /// Whether its text is only a name.
    #[inline]
    pub fn is_named(&self) -> bool {
        matches!(self.class, Class::Binder | Class::Block) || self.target != NONE
    }
}

pub(super) struct Tree(Vec<Node>);

impl Index<Ix> for Tree {
    type Output = Node;

    #[inline]
    fn index(&self, at: Ix) -> &Node {
        &self.0[at as usize]
    }
}

impl IndexMut<Ix> for Tree {
    #[inline]
    fn index_mut(&mut self, at: Ix) -> &mut Node {
        &mut self.0[at as usize]
    }
}

/// Adds a value to a hash. The order of values counts.
#[inline]
pub(super) fn mix(hash: u64, value: u64) -> u64 {
    let product =
        u128::from(hash.rotate_left(23) ^ value ^ 0x2545_f491_4f6c_dd1d) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
pub(super) fn hash(ir: &Store, sym: Sym) -> u64 {
    if sym == Sym::EMPTY {
        0
    } else {
        xxh3_64(ir.str(sym).as_bytes())
    }
}

impl Tree {
    pub fn new(dialect: &dyn Dialect, ir: &Store, top: NodeId) -> Tree {
        let mut tree = Tree(Vec::with_capacity(if top == ir.root() {
            ir.id_bound().min(1 << 14)
        } else {
            0
        }));
        let mut positions = NodeMap::default();
        let (mut node, mut parent) = (top, NONE);
        'walk: loop {
            let mut at = tree.len();
            tree.push(dialect, ir, node, parent);
            if ir.uses(node).next().is_some() {
                positions.insert(node, at);
            }
            if let Some(child) = ir.first(node) {
                (node, parent) = (child, at);
                continue;
            }
            loop {
                tree[at].end = tree.len();
                if at == 0 {
                    break 'walk;
                }
                parent = tree[at].parent;
                match ir.next(tree[at].id) {
                    Some(next) => break node = next,
                    None => at = parent,
                }
            }
        }
        tree.hash_forms(ir, &positions);
        tree
    }

    #[inline]
    fn push(&mut self, dialect: &dyn Dialect, ir: &Store, id: NodeId, parent: Ix) {
        let class = match dialect.shape(ir, id) {
            Shape::Function => Class::Function,
            Shape::Block => Class::Block,
            Shape::Statement => Class::Statement,
            Shape::Binder => Class::Binder,
            Shape::Use => Class::Use,
            Shape::Sequence => Class::Sequence,
            Shape::Scope(_) => Class::Scope,
            Shape::Other => Class::Other,
        };
        let mut is_item = matches!(class, Class::Function | Class::Block | Class::Statement);
        let at = self.len();
        let (mut scope, mut function, mut line, mut in_block) = (0, 0, at, false);
        if let Some(above) = self.0.get(parent as usize) {
            is_item |= above.id == ir.root() && above.class != Class::Function;
            scope = if above.scope == 0 && above.class == Class::Function {
                parent
            } else {
                above.scope
            };
            in_block = above.in_block || above.class == Class::Block;
            function = above.function;
            let is_arm = class == Class::Scope && !in_block;
            if !(is_item || is_arm || above.class == Class::Sequence) {
                line = above.line;
            }
        }
        if class == Class::Function {
            function = at;
        }
        let label = mix(
            u64::from(ir.kind(id)) << 1 | u64::from(is_item),
            hash(ir, ir.extra(id)),
        );
        let (end, target, partner) = (NONE, NONE, NONE);
        let (opcode, form, flow, users) = (0, 0, 0, 0);
        self.0.push(Node {
            id,
            parent,
            end,
            target,
            scope,
            function,
            line,
            next_use: NONE,
            operation: Cell::new(None),
            partner,
            class,
            is_item,
            in_block,
            opcode,
            label,
            form,
            flow,
            users,
        });
    }

    /// Resolves uses, completes the labels, and sums them up from the leaves.
    fn hash_forms(&mut self, ir: &Store, positions: &NodeMap<Ix>) {
        for at in self.all().rev() {
            let node = &mut self[at];
            if let Some(&target) = ir.target(node.id).and_then(|target| positions.get(&target)) {
                node.target = target;
            }
            if !node.is_named() {
                let text = hash(ir, ir.name(node.id));
                (node.opcode, node.label) = (text as u32, mix(node.label, text));
            }
            node.form = mix(node.form, node.label);
            let (parent, form) = (node.parent, node.form);
            if parent != NONE {
                self[parent].form = mix(self[parent].form, form);
            }
        }
    }

    /// Fills in [`Node::flow`], [`Node::users`] and the lists of uses, which only matching needs.
    pub fn hash_flows(&mut self) {
        for at in (1..self.len()).rev() {
            let Node {
                parent,
                target,
                mut label,
                ..
            } = self[at];
            if target != NONE {
                self[at].next_use = std::mem::replace(&mut self[target].next_use, at);
                self[target].users = self[target].users.wrapping_add(self[parent].label as u32);
                if self[target].class == Class::Binder && target != 0 {
                    let owner = self[target].parent;
                    let origin = if self[owner].class == Class::Statement {
                        self[owner].form
                    } else {
                        0
                    };
                    label ^= origin.wrapping_add(u64::from(target - owner));
                }
            }
            self[at].flow = mix(self[at].flow, label);
            self[parent].flow = mix(self[parent].flow, self[at].flow);
        }
    }

    #[inline]
    pub fn len(&self) -> Ix {
        self.0.len() as Ix
    }

    #[inline]
    pub fn all(&self) -> Range<Ix> {
        0..self.len()
    }

    #[inline]
    pub fn size(&self, at: Ix) -> Ix {
        self[at].end - at
    }

    #[inline]
    pub fn children(&self, at: Ix) -> impl Iterator<Item = Ix> + Clone + '_ {
        let end = self[at].end;
        let within = move |child: Ix| (child < end).then_some(child);
        successors(within(at + 1), move |&child| within(self[child].end))
    }

    /// The node itself, then its parent, and so on to the top.
    pub fn ancestors(&self, at: Ix) -> impl Iterator<Item = Ix> + '_ {
        successors(Some(at), |&at| some(self[at].parent))
    }

    /// Whether a node is `top` or is below it.
    #[inline]
    pub fn contains(&self, top: Ix, at: Ix) -> bool {
        (top..self[top].end).contains(&at)
    }

    /// Whether a node is the last child of its parent.
    #[inline]
    pub fn is_last(&self, at: Ix) -> bool {
        self[at].end == self[self[at].parent].end
    }

    /// The first name that a statement defines.
    #[inline]
    pub fn binder(&self, statement: Ix) -> Option<Ix> {
        let first = self.children(statement).next()?;
        (self[first].class == Class::Binder).then_some(first)
    }

    /// The nodes that refer to a binder or a block.
    pub fn uses(&self, definition: Ix) -> impl Iterator<Item = Ix> + Clone + '_ {
        successors(some(self[definition].next_use), |&at| {
            some(self[at].next_use)
        })
    }

    /// The nodes of a line, without the lines that are nested in it.
    pub fn parts(&self, line: Ix) -> impl Iterator<Item = Ix> + Clone + '_ {
        successors(Some(line), move |&at| {
            let mut next = at + 1;
            while next < self[line].end && self[next].line != line {
                next = self[next].end;
            }
            (next < self[line].end).then_some(next)
        })
    }

    /// The values and blocks that a line refers to.
    pub fn targets(&self, line: Ix) -> impl Iterator<Item = Ix> + Clone + '_ {
        self.parts(line).filter_map(|at| some(self[at].target))
    }

    /// The values that a line uses.
    pub fn operands(&self, line: Ix) -> impl Iterator<Item = Ix> + Clone + '_ {
        self.targets(line)
            .filter(|&at| self[at].class != Class::Block)
    }

    /// The blocks that a line names.
    pub fn labels(&self, line: Ix) -> impl Iterator<Item = Ix> + Clone + '_ {
        self.targets(line)
            .filter(|&at| self[at].class == Class::Block)
    }

    /// The nodes that have no partner.
    pub fn free(&self) -> impl DoubleEndedIterator<Item = Ix> + '_ {
        self.all().filter(|&at| self[at].is_unmatched())
    }

    /// Whether two trees mean the same. This trusts no hash.
    pub fn equals(&self, ir: &Store, other: &Tree, other_ir: &Store) -> bool {
        let same = |(a, b): (&Node, &Node)| {
            (a.end, a.target) == (b.end, b.target) && same_label(ir, a, other_ir, b)
        };
        self[0].form == other[0].form && self.0.iter().zip(&other.0).all(same)
    }

    /// A hash of all that the tree means.
    pub fn fingerprint(&self) -> u64 {
        self.0
            .iter()
            .fold(self[0].form, |hash, node| mix(hash, node.target.into()))
    }
}

/// Whether two nodes say the same, apart from names, children and targets. This trusts no hash.
#[inline]
pub(super) fn same_label(old_ir: &Store, old: &Node, new_ir: &Store, new: &Node) -> bool {
    let same = |a: Sym, b: Sym| {
        if a == Sym::EMPTY {
            b == Sym::EMPTY
        } else {
            old_ir.str(a) == new_ir.str(b)
        }
    };
    old_ir.kind(old.id) == new_ir.kind(new.id)
        && old.is_named() == new.is_named()
        && same(old_ir.extra(old.id), new_ir.extra(new.id))
        && (old.is_named() || same(old_ir.name(old.id), new_ir.name(new.id)))
}
