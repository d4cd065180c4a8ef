//! The kinds of node of a .ks program, and the typed view through which code is read.

use crate::ir::{NodeId, Store, Sym};

crate::kinds! {
    /// What a node is. Each entry lists its text, if it has one, and then its children.
    pub enum Kind {
        /// Declarations.
        File2019,
        /// Declarations.
        File2021,
        /// Name; result type, parameters, body. The note is a name that tells overloads apart.
        Def,
        /// Name; result type, parameter types.
        Edef,
        /// Name, with the derivation as its extra.
        Gdef,
        /// Title; parameters, left side, right side.
        Rule,
        /// Constructor, with a tensor's rank as its extra; operands, of which a 2019 `Vec`'s first is its size.
        Type,
        /// Name; type.
        Param,
        /// Name. It is bound by a let, or is the first mention of a size in a 2019 signature.
        Binder,
        /// One or more bindings, then a body that is not itself a chain.
        Chain,
        /// Binder, value.
        Let,
        /// The binders of a tuple pattern, value.
        Unpack,
        /// Name. In 2019 it may be that of a function of the file, and is then also its note.
        Var,
        /// Its digits.
Integer,
/// Its shortest spelling.
Float,
/// Its quoted text.
String,
/// `true` or `false`.
Bool,
/// Type.
        Dummy,
        /// Condition, `Then`, `Else`.
        If,
        /// Expression.
        Then,
        /// Expression.
        Else,
        /// Condition, body.
        Assert,
        /// Parameter, body.
        Lam,
        /// Fields.
        Tuple,
        /// Function; operands. This is the call of 2019.
        Call,
        /// Function; its one argument. This is the call of 2021, where `(f a b)` passes a tuple.
        Apply,
    }
}

/// An expression, taken apart.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants are those of `Kind`")]
pub enum Expr {
    Integer(Sym),
    Float(Sym),
    String(Sym),
    Bool(Sym),
    /// A variable with its binder, which a name from outside lacks.
    Var(Option<NodeId>),
    Dummy {
        ty: NodeId,
    },
    /// See [`bindings`].
    Chain {
        body: NodeId,
    },
    If {
        condition: NodeId,
        then: NodeId,
        otherwise: NodeId,
    },
    Assert {
        condition: NodeId,
        body: NodeId,
    },
    Lam {
        param: NodeId,
        body: NodeId,
    },
    /// Its fields are its children.
    Tuple,
    /// See [`operands`].
    Call {
        function: Sym,
    },
}

impl Expr {
    /// Reads an expression.
    #[inline]
    pub fn of(ir: &Store, node: NodeId) -> Expr {
        match Kind::of(ir, node) {
            Kind::Integer => Expr::Integer(ir.text(node)),
            Kind::Float => Expr::Float(ir.text(node)),
            Kind::String => Expr::String(ir.text(node)),
            Kind::Bool => Expr::Bool(ir.text(node)),
            Kind::Var => Expr::Var(ir.target(node)),
            Kind::Dummy => Expr::Dummy {
                ty: first(ir, node),
            },
            Kind::Chain => Expr::Chain {
                body: last(ir, node),
            },
            Kind::If => {
                let otherwise = last(ir, node);
                let then = ir.prev(otherwise).expect("an if has two branches");
                Expr::If {
                    condition: first(ir, node),
                    then: first(ir, then),
                    otherwise: first(ir, otherwise),
                }
            }
            Kind::Assert => Expr::Assert {
                condition: first(ir, node),
                body: last(ir, node),
            },
            Kind::Lam => Expr::Lam {
                param: first(ir, node),
                body: last(ir, node),
            },
            Kind::Tuple => Expr::Tuple,
            Kind::Call | Kind::Apply => Expr::Call {
                function: ir.text(node),
            },
            other => unreachable!("a {other:?} is no expression"),
        }
    }
}

/// One binding of a chain.
#[derive(Clone, Copy)]
pub struct Binding(pub NodeId);

impl Binding {
    /// Reads a node, if it is a binding.
    #[inline]
    pub fn of(ir: &Store, node: NodeId) -> Option<Binding> {
        matches!(Kind::of(ir, node), Kind::Let | Kind::Unpack).then_some(Binding(node))
    }

    /// Its variable, unless it has a tuple pattern.
    #[inline]
    pub fn variable(self, ir: &Store) -> Option<NodeId> {
        (Kind::of(ir, self.0) == Kind::Let).then(|| first(ir, self.0))
    }

    /// Its variable, or the names of its pattern.
    #[inline]
    pub fn binders(self, ir: &Store) -> impl Iterator<Item = NodeId> + Clone + '_ {
        ir.children(self.0)
            .take_while(|&child| ir.next(child).is_some())
    }

    /// The expression that it binds.
    #[inline]
    pub fn value(self, ir: &Store) -> NodeId {
        last(ir, self.0)
    }

    /// The chain that holds it.
    #[inline]
    pub fn chain(self, ir: &Store) -> NodeId {
        ir.parent(self.0).expect("a binding is in a chain")
    }

    /// The next binding, or the chain's body.
    #[inline]
    pub fn rest(self, ir: &Store) -> NodeId {
        ir.next(self.0).expect("a chain ends in a body")
    }
}

/// The bindings of a chain, in order.
#[inline]
pub fn bindings(ir: &Store, chain: NodeId) -> impl Iterator<Item = Binding> + '_ {
    ir.children(chain).map_while(|child| Binding::of(ir, child))
}

/// The first binding of a chain, or its body if a pass has just taken the last binding.
#[inline]
pub fn chain_start(ir: &Store, chain: NodeId) -> NodeId {
    first(ir, chain)
}

/// Whether a node is the tuple that a 2021 call writes as its operands.
#[inline]
pub fn is_spread(ir: &Store, node: NodeId) -> bool {
    Kind::of(ir, node) == Kind::Tuple
        && ir
            .parent(node)
            .is_some_and(|parent| Kind::of(ir, parent) == Kind::Apply)
        && (ir.first(node).is_none() || ir.first(node) != ir.last(node))
}

/// The operands of a call, as they are written.
#[inline]
pub fn operands(ir: &Store, call: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
    ir.children(
        ir.first(call)
            .filter(|&argument| is_spread(ir, argument))
            .unwrap_or(call),
    )
}

/// The parameters of a def, a rule or a lambda.
pub fn params(ir: &Store, owner: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
    ir.children(owner)
        .filter(|&child| Kind::of(ir, child) == Kind::Param)
}

/// The declared type of a parameter, or the result type of a def or an edef.
pub fn declared_type(ir: &Store, node: NodeId) -> NodeId {
    first(ir, node)
}

/// The types of the parameters of a def or an edef.
pub fn param_types(ir: &Store, function: NodeId) -> impl Iterator<Item = NodeId> + Clone + '_ {
    let after_result = ir.children(function).skip(1);
    after_result.filter_map(|child| match Kind::of(ir, child) {
        Kind::Param => Some(declared_type(ir, child)),
        Kind::Type => Some(child),
        _ => None,
    })
}

/// The binders of a declaration's signature: its parameters, and the sizes that their types introduce.
pub fn signature_binders(ir: &Store, declaration: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    let signature = ir
        .children(declaration)
        .filter(|&part| matches!(Kind::of(ir, part), Kind::Param | Kind::Type));
    signature
        .flat_map(|part| ir.subtree(part))
        .filter(move |&node| match Kind::of(ir, node) {
            Kind::Param => ir.parent(node) == Some(declaration),
            Kind::Binder => ir
                .parent(node)
                .is_some_and(|parent| Kind::of(ir, parent) == Kind::Type),
            _ => false,
        })
}

/// The body of a def.
pub fn body(ir: &Store, def: NodeId) -> NodeId {
    last(ir, def)
}

/// Every def, in order.
pub fn defs(ir: &Store) -> impl Iterator<Item = NodeId> + '_ {
    ir.children(ir.root())
        .filter(|&declaration| Kind::of(ir, declaration) == Kind::Def)
}

/// The head of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants are the types' own names")]
pub enum Constructor {
    Integer,
    Float,
    String,
    Bool,
    Tuple,
    /// A `Vec` has rank 1.
    Tensor(u32),
    Lam,
    LinearMap,
}

impl Constructor {
    /// Reads the head of a type.
    pub fn of(ir: &Store, ty: NodeId) -> Constructor {
        match ir.str(ir.text(ty)) {
            "Integer" => Constructor::Integer,
            "Float" => Constructor::Float,
            "String" => Constructor::String,
            "Bool" => Constructor::Bool,
            "Tuple" => Constructor::Tuple,
            "Lam" => Constructor::Lam,
            "LM" => Constructor::LinearMap,
            _ => Constructor::Tensor(ir.str(ir.extra(ty)).parse().unwrap_or(1)),
        }
    }
}

/// The size, which only 2019 has, and the element type of a tensor type.
pub fn tensor_parts(ir: &Store, ty: NodeId) -> (Option<NodeId>, NodeId) {
    let element = last(ir, ty);
    (ir.prev(element), element)
}

#[inline]
fn first(ir: &Store, node: NodeId) -> NodeId {
    ir.first(node).expect("this kind of node has children")
}

#[inline]
fn last(ir: &Store, node: NodeId) -> NodeId {
    ir.last(node).expect("this kind of node has children")
}
