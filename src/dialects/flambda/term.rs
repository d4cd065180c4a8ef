//! The typed view through which code is read.

pub use super::closures::{Capture, Function, Set};
pub use super::kind::Kind;

use crate::ir::{NodeId, Store};
use std::iter::successors;

/// The `extra` of a call that closes its region first.
pub const CLOSING: &str = "tail";

/// How the symbols of the predefined exceptions start. No unit defines them.
pub(super) const PREDEFINED: &str = "caml_exn_";

/// A run of siblings. It does not borrow the store, so a pass can hold it while it rewrites other code.
#[derive(Clone, Copy, Debug)]
pub struct Nodes {
    first: Option<NodeId>,
    end: Option<NodeId>,
}

impl Nodes {
    fn from(first: Option<NodeId>) -> Nodes {
        Nodes { first, end: None }
    }

    pub(super) fn between(first: NodeId, end: NodeId) -> Nodes {
        Nodes {
            first: Some(first),
            end: Some(end),
        }
    }

    /// The nodes, in order.
    pub fn iter(self, ir: &Store) -> impl Iterator<Item = NodeId> + Clone + '_ {
        successors(self.first, |&node| ir.next(node))
            .take_while(move |&node| Some(node) != self.end)
    }

    /// The nodes as they are now.
    pub fn to_vec(self, ir: &Store) -> Vec<NodeId> {
        self.iter(ir).collect()
    }
}

/// An expression, or whatever else a variable or a symbol can be bound to.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Term {
    Var,
    Unreachable,
    Let {
        bindings: Nodes,
        body: NodeId,
    },
    LetRec {
        bindings: Nodes,
        body: NodeId,
    },
    LetMutable {
        binder: NodeId,
        initial: NodeId,
        body: NodeId,
    },
    Assign {
        variable: NodeId,
        value: NodeId,
    },
    Apply {
        direct: Option<NodeId>,
        callee: NodeId,
        args: Nodes,
    },
    Send {
        operands: Nodes,
    },
    If {
        condition: NodeId,
        arms: Nodes,
    },
    Switch {
        scrutinee: NodeId,
        arms: Nodes,
    },
    StringSwitch {
        scrutinee: NodeId,
        arms: Nodes,
    },
    Catch {
        body: NodeId,
        number: NodeId,
        params: Nodes,
        handler: NodeId,
    },
    Try {
        body: NodeId,
        exception: NodeId,
        handler: NodeId,
    },
    Exit {
        number: NodeId,
        args: Nodes,
    },
    While {
        condition: NodeId,
        body: NodeId,
    },
    For {
        counter: NodeId,
        from: NodeId,
        to: NodeId,
        body: NodeId,
    },
    Region {
        body: NodeId,
    },
    Exclave {
        body: NodeId,
    },
    Symbol,
    SymbolField {
        symbol: NodeId,
        index: usize,
    },
    Immediate,
    Allocated,
    ReadMutable {
        variable: NodeId,
    },
    Primitive {
        args: Nodes,
    },
    ProjectClosure {
        function: NodeId,
        set: NodeId,
    },
    ProjectVar {
        slot: NodeId,
        function: NodeId,
        closure: NodeId,
    },
    MoveWithin {
        to: NodeId,
        from: NodeId,
        closure: NodeId,
    },
    Set(Set),
    Block {
        fields: Nodes,
    },
}

/// The first child of a node whose kind always has one.
#[inline]
pub fn first(ir: &Store, node: NodeId) -> NodeId {
    ir.first(node).expect("this kind has a child")
}

/// The last child of a node whose kind always has one: the body of a let, a region, an arm or a function.
#[inline]
pub fn last(ir: &Store, node: NodeId) -> NodeId {
    ir.last(node).expect("this kind has a child")
}

/// The sibling after a node that always has one.
#[inline]
pub fn next(ir: &Store, node: NodeId) -> NodeId {
    ir.next(node).expect("this kind has another child")
}

/// The parent of a node that is not the root.
#[inline]
pub fn parent(ir: &Store, node: NodeId) -> NodeId {
    ir.parent(node).expect("the node is in the tree")
}

/// The tag or index in a node's text. One that is out of range fits no block.
pub fn number(ir: &Store, node: NodeId) -> usize {
    ir.str(ir.text(node)).parse().unwrap_or(usize::MAX)
}

/// The digits that end a variable's name.
pub fn stamp(name: &str) -> u64 {
    name.rsplit_once('/')
        .and_then(|(_, digits)| digits.parse().ok())
        .unwrap_or(0)
}

impl Term {
    /// Reads a body, or the right side of a binding or a definition.
    #[inline]
    pub fn of(ir: &Store, node: NodeId) -> Term {
        let (head, tail) = (|| first(ir, node), || last(ir, node));
        let (second, rest) = (|| next(ir, head()), || Nodes::from(ir.next(head())));
        match Kind::of(ir, node) {
            Kind::Var => Term::Var,
            Kind::Unreachable => Term::Unreachable,
            Kind::Let => Term::Let {
                bindings: Nodes::between(head(), tail()),
                body: tail(),
            },
            Kind::LetRec => Term::LetRec {
                bindings: Nodes::between(head(), tail()),
                body: tail(),
            },
            Kind::LetMutable => Term::LetMutable {
                binder: head(),
                initial: second(),
                body: tail(),
            },
            Kind::Assign => Term::Assign {
                variable: head(),
                value: tail(),
            },
            Kind::Apply => {
                let direct = Some(head()).filter(|&label| Kind::of(ir, label) == Kind::Label);
                let callee = if direct.is_some() { second() } else { head() };
                Term::Apply {
                    direct,
                    callee,
                    args: Nodes::from(ir.next(callee)),
                }
            }
            Kind::Send => Term::Send {
                operands: Nodes::from(ir.first(node)),
            },
            Kind::If => Term::If {
                condition: head(),
                arms: rest(),
            },
            Kind::Switch => Term::Switch {
                scrutinee: head(),
                arms: rest(),
            },
            Kind::StringSwitch => Term::StringSwitch {
                scrutinee: head(),
                arms: rest(),
            },
            Kind::Catch => {
                let (number, handler) = (first(ir, tail()), last(ir, tail()));
                Term::Catch {
                    body: head(),
                    number,
                    params: Nodes::between(next(ir, number), handler),
                    handler,
                }
            }
            Kind::Try => Term::Try {
                body: head(),
                exception: first(ir, tail()),
                handler: last(ir, tail()),
            },
            Kind::Exit => Term::Exit {
                number: head(),
                args: rest(),
            },
            Kind::While => Term::While {
                condition: head(),
                body: tail(),
            },
            Kind::For => Term::For {
                counter: head(),
                from: second(),
                to: next(ir, second()),
                body: tail(),
            },
            Kind::Region => Term::Region { body: tail() },
            Kind::Exclave => Term::Exclave { body: tail() },
            Kind::Symbol => Term::Symbol,
            Kind::SymbolField => Term::SymbolField {
                symbol: head(),
                index: number(ir, node),
            },
            Kind::Immediate => Term::Immediate,
            Kind::Allocated => Term::Allocated,
            Kind::ReadMutable => Term::ReadMutable { variable: head() },
            Kind::Primitive => Term::Primitive {
                args: Nodes::from(ir.first(node)),
            },
            Kind::ProjectClosure => Term::ProjectClosure {
                function: head(),
                set: tail(),
            },
            Kind::ConstantClosure => Term::ProjectClosure {
                function: tail(),
                set: head(),
            },
            Kind::ProjectVar => Term::ProjectVar {
                slot: head(),
                function: second(),
                closure: tail(),
            },
            Kind::MoveWithin => Term::MoveWithin {
                to: head(),
                from: second(),
                closure: tail(),
            },
            Kind::Set => Term::Set(Set::of(ir, node)),
            Kind::Block => Term::Block {
                fields: Nodes::from(ir.first(node)),
            },
            kind => panic!("{kind:?} is no term"),
        }
    }

    /// Gives each part that is in tail position, in text order.
    pub fn tails(self, ir: &Store, mut each: impl FnMut(NodeId)) {
        match self {
            Term::Let { body, .. }
            | Term::LetRec { body, .. }
            | Term::LetMutable { body, .. }
            | Term::Region { body }
            | Term::Exclave { body } => each(body),
            Term::If { arms, .. } | Term::Switch { arms, .. } | Term::StringSwitch { arms, .. } => {
                arms.iter(ir).for_each(|arm| each(last(ir, arm)));
            }
            Term::Catch { body, handler, .. } | Term::Try { body, handler, .. } => {
                each(body);
                each(handler);
            }
            _ => {}
        }
    }
}

/// A child of the root.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Item {
    Import,
    LetSymbol {
        definitions: Nodes,
    },
    InitializeSymbol {
        binder: NodeId,
        tag: usize,
        fields: Nodes,
    },
    Effect {
        body: NodeId,
    },
    End {
        unit: NodeId,
    },
}

impl Item {
    /// Reads a child of the root.
    pub fn of(ir: &Store, node: NodeId) -> Item {
        match Kind::of(ir, node) {
            Kind::Import => Item::Import,
            Kind::LetSymbol => Item::LetSymbol {
                definitions: Nodes::from(ir.first(node)),
            },
            Kind::InitializeSymbol => {
                let binder = first(ir, node);
                Item::InitializeSymbol {
                    binder,
                    tag: number(ir, node),
                    fields: Nodes::from(ir.next(binder)),
                }
            }
            Kind::Effect => Item::Effect {
                body: last(ir, node),
            },
            Kind::End => Item::End {
                unit: first(ir, node),
            },
            kind => panic!("{kind:?} is no item"),
        }
    }
}

/// One binding of a `let` or `letrec`, or the definition of a symbol.
#[derive(Clone, Copy, Debug)]
pub struct Binding {
    /// What it defines.
    pub binder: NodeId,
    /// The term that it is bound to.
    pub value: NodeId,
}

impl Binding {
    /// Reads a `Binding` or a `Definition`.
    #[inline]
    pub fn of(ir: &Store, node: NodeId) -> Binding {
        Binding {
            binder: first(ir, node),
            value: last(ir, node),
        }
    }

    /// The code after a binding: the next binding, or the body.
    #[inline]
    pub fn rest(ir: &Store, node: NodeId) -> NodeId {
        next(ir, node)
    }
}

/// The function that a binder names, if it names one.
#[inline]
pub(super) fn function_named(ir: &Store, binder: NodeId) -> Option<NodeId> {
    ir.parent(binder)
        .filter(|&holder| Kind::of(ir, holder) == Kind::Function && ir.prev(binder).is_none())
}

/// Whether the node is a call that closes its region first.
#[inline]
pub fn is_closing_call(ir: &Store, node: NodeId) -> bool {
    matches!(Kind::of(ir, node), Kind::Apply | Kind::Send) && ir.str(ir.extra(node)) == CLOSING
}

/// Whether a region is open that an exclave at this expression would close.
pub fn may_close_region(ir: &Store, node: NodeId) -> bool {
    let mut closed = 0;
    for (child, holder) in ir.ancestors(node).zip(ir.ancestors(node).skip(1)) {
        match Kind::of(ir, holder) {
            Kind::Region if closed == 0 => return true,
            Kind::Region => closed -= 1,
            Kind::Exclave => closed += 1,
            Kind::Try if ir.next(child).is_some() => break,
            Kind::Binding | Kind::While | Kind::For | Kind::Function => break,
            _ => {}
        }
    }
    false
}
