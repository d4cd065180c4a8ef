//! A read of one part of a variable, wherever it is written.

use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::{Kind, first, last, next, number};
use crate::ir::{NodeId, Store, Sym};

/// Which part. Functions and slots go by name, since another unit may define them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Field(usize),
    Closure { function: Sym },
    Var { slot: Sym, function: Sym },
    Sibling { to: Sym, from: Sym },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Projection {
    pub part: Part,
    /// The variable's binder.
    pub source: NodeId,
}

impl Projection {
    /// Reads a term, or the projection that an entry of a set records.
    pub fn of(ir: &Store, node: NodeId) -> Option<Projection> {
        let labels = || (ir.name(first(ir, node)), ir.name(next(ir, first(ir, node))));
        let part = match Kind::of(ir, node) {
            Kind::Primitive if ir.first(node).is_some() && ir.first(node) == ir.last(node) => {
                Part::Field(Primitive::of(ir, node)?.field()?)
            }
            Kind::FieldOf => Part::Field(number(ir, node)),
            Kind::ProjectClosure => Part::Closure {
                function: labels().0,
            },
            Kind::ProjectVar => Part::Var {
                slot: labels().0,
                function: labels().1,
            },
            Kind::MoveWithin => Part::Sibling {
                to: labels().0,
                from: labels().1,
            },
            _ => return None,
        };
        Some(Projection {
            part,
            source: ir.target(Projection::operand(ir, node))?,
        })
    }

    /// The use of the variable that a projection reads from.
    pub fn operand(ir: &Store, node: NodeId) -> NodeId {
        last(ir, node)
    }

    /// As the compiler prints it.
    pub fn text(self, ir: &Store) -> String {
        let source = ir.str(ir.text(self.source));
        match self.part {
            Part::Field(index) => format!("Field {index} of {source}"),
            Part::Closure { function } => {
                format!("(project_closure {} from {source})", ir.str(function))
            }
            Part::Var { slot, function } => {
                format!(
                    "(project_var {} from {}={source})",
                    ir.str(slot),
                    ir.str(function)
                )
            }
            Part::Sibling { to, from } => {
                format!(
                    "(move_within_set_of_closures {} <-- {} (closure = {source}))",
                    ir.str(to),
                    ir.str(from)
                )
            }
        }
    }
}
