//! Typed constructors for .ks code.

use super::era::Era;
use super::term::{Binding, Kind};
use crate::ir::{Build, NodeId, Sym};

/// Constructors for the nodes whose children have fixed roles.
pub trait Construct: Build + Sized {
    /// `(let (variable value) ...)`, to be put in a chain.
    fn binding(&mut self, variable: NodeId, value: NodeId) -> Binding {
        Binding(self.make_with(Kind::Let, Sym::EMPTY, [variable, value]))
    }

    /// A binding with a tuple pattern, to be put in a chain.
    fn unpacking(&mut self, binders: impl IntoIterator<Item = NodeId>, value: NodeId) -> Binding {
        Binding(self.make_with(Kind::Unpack, Sym::EMPTY, binders.into_iter().chain([value])))
    }

    /// `(if condition then otherwise)`
    fn conditional(&mut self, condition: NodeId, then: NodeId, otherwise: NodeId) -> NodeId {
        let then = self.make_with(Kind::Then, Sym::EMPTY, [then]);
        let otherwise = self.make_with(Kind::Else, Sym::EMPTY, [otherwise]);
        self.make_with(Kind::If, Sym::EMPTY, [condition, then, otherwise])
    }

    /// `(assert condition body)`
    fn assertion(&mut self, condition: NodeId, body: NodeId) -> NodeId {
        self.make_with(Kind::Assert, Sym::EMPTY, [condition, body])
    }

    /// `(lam param body)`
    fn lambda(&mut self, param: NodeId, body: NodeId) -> NodeId {
        self.make_with(Kind::Lam, Sym::EMPTY, [param, body])
    }

    /// `(tuple fields...)`
    fn tuple(&mut self, fields: &[NodeId]) -> NodeId {
        self.make_with(Kind::Tuple, Sym::EMPTY, fields.iter().copied())
    }

    /// A call, in the form of the program's era.
    fn call(&mut self, function: Sym, operands: &[NodeId]) -> NodeId {
        match (Era::of(self), operands) {
            (Era::Ks2019, _) => self.make_with(Kind::Call, function, operands.iter().copied()),
            (Era::Ks2021, &[only]) => self.make_with(Kind::Apply, function, [only]),
            (Era::Ks2021, _) => {
                let argument = self.tuple(operands);
                self.make_with(Kind::Apply, function, [argument])
            }
        }
    }
}

impl<B: Build> Construct for B {}
