//! The typed view of a set of closures.

use super::term::{Kind, Nodes, first, last, next, parent};
use crate::ir::{NodeId, Store};

/// A set of closures.
#[derive(Clone, Copy, Debug)]
pub struct Set {
    /// The set itself.
    pub node: NodeId,
    /// Its functions.
    pub functions: Nodes,
    /// The table of what they capture.
    pub free_vars: NodeId,
    /// The table of parameters that always equal an outer variable.
    pub specialised_args: NodeId,
    /// The table of functions that stand in for others in direct calls.
    pub surrogates: NodeId,
}

impl Set {
    /// Reads a `Set`.
    pub fn of(ir: &Store, node: NodeId) -> Set {
        let before = |table| ir.prev(table).expect("a set has three tables");
        let surrogates = last(ir, node);
        let specialised_args = before(surrogates);
        let free_vars = before(specialised_args);
        Set {
            node,
            functions: Nodes::between(first(ir, node), free_vars),
            free_vars,
            specialised_args,
            surrogates,
        }
    }

    /// Its free variables, then its specialised arguments.
    pub fn entries(self, ir: &Store) -> impl Iterator<Item = Capture> + '_ {
        ir.children(self.free_vars)
            .chain(ir.children(self.specialised_args))
            .map(|entry| Capture::of(ir, entry))
    }

    /// Whether its functions need nothing from the code around them.
    pub fn is_closed(self, ir: &Store) -> bool {
        self.entries(ir).next().is_none()
    }

    /// Whether it is the definition of a symbol.
    pub fn is_constant(self, ir: &Store) -> bool {
        Kind::of(ir, parent(ir, self.node)) == Kind::Definition
    }

    /// Whether it is allocated in a region.
    pub fn is_local(self, ir: &Store) -> bool {
        ir.str(ir.extra(self.node)) == "Alloc_local"
    }
}

/// One function of a set.
#[derive(Clone, Copy, Debug)]
pub struct Function {
    /// The binder of its name.
    pub name: NodeId,
    /// The binders of its parameters.
    pub params: Nodes,
    /// Its body.
    pub body: NodeId,
}

impl Function {
    /// Reads a `Function`.
    pub fn of(ir: &Store, node: NodeId) -> Function {
        let (name, body) = (first(ir, node), last(ir, node));
        Function {
            name,
            params: Nodes::between(next(ir, name), body),
            body,
        }
    }
}

/// A free variable or a specialised argument.
#[derive(Clone, Copy, Debug)]
pub struct Capture {
    /// The entry itself.
    pub node: NodeId,
    /// The binder that the functions use: the inner variable, or the parameter.
    pub inner: NodeId,
    /// The use of the variable outside the set.
    pub outer: NodeId,
    /// The projection of another inner variable that it is known to equal.
    pub recorded: Option<NodeId>,
}

impl Capture {
    /// Reads a `FreeVar` or a `SpecialisedArg`.
    pub fn of(ir: &Store, node: NodeId) -> Capture {
        let inner = first(ir, node);
        let outer = next(ir, inner);
        let recorded = ir.next(outer).map(|recorded| first(ir, recorded));
        Capture {
            node,
            inner: ir.target(inner).unwrap_or(inner),
            outer,
            recorded,
        }
    }
}
