//! What well-formed means:
//!
//! - every variable and symbol is bound once, and used only in its scope;
//! - a function sees only its parameters, its set's inner variables and function names, and symbols;
//! - only `assign` and `Read_mut` touch a mutable variable, and they touch no other;
//! - a specialised argument is a parameter of its set, and a recorded projection is of an inner variable of it;
//! - an `exit` is inside its `catch`, and passes as many values as the handler takes;
//! - an exclave or a closing call is in tail position of an open region;
//! - no `exit` follows an exclave of a region that was open at its `catch`.

use super::term::{
    Binding, Capture, Function, Kind, Nodes, PREDEFINED, Set, Term, first, is_closing_call, last,
    parent,
};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, NodeMap, NodeSet, Store, Sym, VerifierError};
use crate::text::words::count;
use rustc_hash::{FxHashMap, FxHashSet};

/// The errors of one function or item, or of the whole program.
pub(super) fn verify(ir: &Store, scope: NodeId) -> Vec<VerifierError> {
    let mut verifier = Verifier {
        ir,
        errors: Vec::new(),
        names: FxHashMap::default(),
        symbols: None,
        frame: Frame::default(),
    };
    match Kind::of(ir, scope) {
        Kind::Program => {
            verifier.symbols = Some(FxHashSet::default());
            ir.children(scope).for_each(|item| verifier.item(item));
        }
        Kind::Function => verifier.function(scope),
        _ => verifier.item(scope),
    }
    verifier.errors
}

struct Verifier<'a> {
    ir: &'a Store,
    errors: Vec<VerifierError>,
    names: FxHashMap<Sym, NodeId>,
    /// The symbols so far. Only a walk of the whole program knows them.
    symbols: Option<FxHashSet<Sym>>,
    frame: Frame,
}

/// What is in scope in one function.
#[derive(Default)]
struct Frame {
    set: Option<NodeId>,
    variables: NodeSet,
    regions: Vec<NodeId>,
    /// By their numbers.
    handlers: NodeMap<Handler>,
}

#[derive(Clone, Copy)]
struct Handler {
    arity: usize,
    /// The innermost region that was open at its `catch`, with its index among the open ones.
    region: Option<(usize, NodeId)>,
}

/// The set in all of whose functions a binder is in scope, if there is one.
fn set_of(ir: &Store, binder: NodeId) -> Option<NodeId> {
    let holder = ir.parent(binder)?;
    match Kind::of(ir, holder) {
        Kind::Function if ir.prev(binder).is_none() => ir.parent(holder),
        Kind::FreeVar => ir.ancestors(holder).nth(2),
        _ => None,
    }
}

fn is_parameter_of(ir: &Store, binder: NodeId, set: NodeId) -> bool {
    let is_ours = |holder| Kind::of(ir, holder) == Kind::Function && ir.parent(holder) == Some(set);
    ir.prev(binder).is_some() && ir.parent(binder).is_some_and(is_ours)
}

impl Verifier<'_> {
    fn report(
        &mut self,
        node: NodeId,
        related: Option<NodeId>,
        message: impl FnOnce(&str) -> String,
    ) {
        self.errors.push(VerifierError {
            node,
            related,
            message: message(self.ir.str(self.ir.name(node))),
        });
    }

    fn item(&mut self, item: NodeId) {
        let ir = self.ir;
        match Kind::of(ir, item) {
            Kind::Import => self
                .symbols
                .iter_mut()
                .for_each(|symbols| _ = symbols.insert(ir.text(item))),
            Kind::LetSymbol => {
                let definitions = ir
                    .children(item)
                    .map(|definition| Binding::of(ir, definition));
                let is_recursive = ir.str(ir.text(item)) == "let_rec_symbol";
                if is_recursive {
                    definitions
                        .clone()
                        .for_each(|definition| self.define(definition.binder));
                }
                for Binding { binder, value } in definitions {
                    self.term(value, 0);
                    if !is_recursive {
                        self.define(binder);
                    }
                }
            }
            Kind::InitializeSymbol => {
                ir.children(item)
                    .skip(1)
                    .for_each(|field| self.term(field, 0));
                self.define(first(ir, item));
            }
            // Another unit may follow, whose stamps start again.
            Kind::End => self.names.clear(),
            _ => self.term(last(ir, item), 0),
        }
    }

    fn define(&mut self, symbol: NodeId) {
        self.declare(symbol);
        self.symbols
            .iter_mut()
            .for_each(|symbols| _ = symbols.insert(self.ir.text(symbol)));
    }

    fn declare(&mut self, binder: NodeId) {
        if let Some(other) = self.names.insert(self.ir.text(binder), binder) {
            self.report(binder, Some(other), |name| format!("{name} is bound twice"));
        }
    }

    fn bind(&mut self, binder: NodeId) {
        self.declare(binder);
        self.frame.variables.insert(binder);
    }

    fn unbind(&mut self, bindings: Nodes) {
        bindings
            .iter(self.ir)
            .for_each(|binding| _ = self.frame.variables.remove(&first(self.ir, binding)));
    }

    /// Checks a body with more variables in scope.
    fn under(&mut self, binders: impl Iterator<Item = NodeId> + Clone, body: NodeId, depth: usize) {
        binders.clone().for_each(|binder| self.bind(binder));
        self.term(body, depth);
        binders.for_each(|binder| _ = self.frame.variables.remove(&binder));
    }

    fn function(&mut self, function: NodeId) {
        let Function { name, params, body } = Function::of(self.ir, function);
        self.declare(name);
        let outer = std::mem::replace(
            &mut self.frame,
            Frame {
                set: self.ir.parent(function),
                ..Frame::default()
            },
        );
        self.under(params.iter(self.ir), body, 0);
        self.frame = outer;
    }

    fn set(&mut self, set: Set) {
        let ir = self.ir;
        set.functions
            .iter(ir)
            .for_each(|function| self.function(function));
        for Capture {
            node,
            inner,
            outer,
            recorded,
        } in set.entries(ir)
        {
            if Kind::of(ir, node) == Kind::FreeVar {
                self.declare(inner);
            } else if !is_parameter_of(ir, inner, set.node) {
                self.report(first(ir, node), None, |name| {
                    format!("{name} is not a parameter of a function of this set")
                });
            }
            self.variable(outer, false);
            let is_inner = |binder| {
                set_of(ir, binder) == Some(set.node) || is_parameter_of(ir, binder, set.node)
            };
            if let Some(source) = recorded.map(|projection| last(ir, projection))
                && !ir.target(source).is_some_and(is_inner)
            {
                self.report(source, None, |name| {
                    format!("{name} is not an inner variable of this set")
                });
            }
        }
    }

    fn variable(&mut self, node: NodeId, wants_mutable: bool) {
        let ir = self.ir;
        let Some(binder) = ir.target(node).filter(|&binder| ir.is_live(binder)) else {
            return self.report(node, None, |name| format!("unbound variable {name}"));
        };
        let Frame { set, variables, .. } = &self.frame;
        if !(variables.contains(&binder) || set.is_some() && set_of(ir, binder) == *set) {
            return self.report(node, Some(binder), |name| {
                format!("{name} is used outside its scope")
            });
        }
        if (Kind::of(ir, parent(ir, binder)) == Kind::LetMutable) != wants_mutable {
            let cause = if wants_mutable {
                "is not mutable"
            } else {
                "is mutable, so only Read_mut may read it"
            };
            self.report(node, Some(binder), |name| format!("{name} {cause}"));
        }
    }

    fn symbol(&mut self, node: NodeId) {
        let name = self.ir.name(node);
        let is_unknown = self
            .symbols
            .as_ref()
            .is_some_and(|symbols| !symbols.contains(&name));
        if is_unknown && !self.ir.str(name).starts_with(PREDEFINED) {
            self.report(node, self.ir.target(node), |name| {
                format!("{name} is neither imported nor defined above")
            });
        }
    }

    fn variables(&mut self, nodes: Nodes) {
        nodes
            .iter(self.ir)
            .for_each(|node| self.variable(node, false));
    }

    /// `depth` counts the open regions of which the term is in tail position.
    fn term(&mut self, node: NodeId, depth: usize) {
        recurse(|| self.check(node, depth));
    }

    fn check(&mut self, node: NodeId, depth: usize) {
        let ir = self.ir;
        if depth == 0 && is_closing_call(ir, node) {
            self.report(node, None, |_| {
                "this call closes a region, but is in tail position of none".into()
            });
        }
        match Term::of(ir, node) {
            Term::Unreachable | Term::Immediate | Term::Allocated => {}
            Term::Var => self.variable(node, false),
            Term::Symbol => self.symbol(node),
            Term::Let { bindings, body } => {
                for Binding { binder, value } in
                    bindings.iter(ir).map(|binding| Binding::of(ir, binding))
                {
                    self.term(value, 0);
                    self.bind(binder);
                }
                self.term(body, depth);
                self.unbind(bindings);
            }
            Term::LetRec { bindings, body } => {
                bindings
                    .iter(ir)
                    .for_each(|binding| self.bind(first(ir, binding)));
                bindings
                    .iter(ir)
                    .for_each(|binding| self.term(last(ir, binding), 0));
                self.term(body, depth);
                self.unbind(bindings);
            }
            Term::LetMutable {
                binder,
                initial,
                body,
            } => {
                self.variable(initial, false);
                self.under([binder].into_iter(), body, depth);
            }
            Term::Assign { variable, value } => {
                self.variable(variable, true);
                self.variable(value, false);
            }
            Term::ReadMutable { variable } => self.variable(variable, true),
            Term::Apply { callee, args, .. } => {
                self.variable(callee, false);
                self.variables(args);
            }
            Term::Send { operands: args } | Term::Primitive { args } => self.variables(args),
            term @ (Term::If {
                condition: tested, ..
            }
            | Term::Switch {
                scrutinee: tested, ..
            }
            | Term::StringSwitch {
                scrutinee: tested, ..
            }) => {
                self.variable(tested, false);
                term.tails(ir, |arm| self.term(arm, depth));
            }
            Term::Catch {
                body,
                number,
                params,
                handler,
            } => {
                let region = self.frame.regions.iter().copied().enumerate().next_back();
                self.frame.handlers.insert(
                    number,
                    Handler {
                        arity: params.iter(ir).count(),
                        region,
                    },
                );
                self.term(body, depth);
                self.frame.handlers.remove(&number);
                self.under(params.iter(ir), handler, depth);
            }
            Term::Exit { number, args } => self.exit(number, args),
            Term::Try {
                body,
                exception,
                handler,
            } => {
                self.term(body, 0);
                self.under([exception].into_iter(), handler, depth);
            }
            Term::While { condition, body } => {
                self.term(condition, 0);
                self.term(body, 0);
            }
            Term::For {
                counter,
                from,
                to,
                body,
            } => {
                self.variable(from, false);
                self.variable(to, false);
                self.under([counter].into_iter(), body, 0);
            }
            Term::Region { body } => {
                self.frame.regions.push(node);
                self.term(body, depth + 1);
                self.frame.regions.pop();
            }
            Term::Exclave { body } if depth == 0 => {
                self.report(node, None, |_| {
                    "this exclave is in tail position of no open region".into()
                });
                self.term(body, 0);
            }
            Term::Exclave { body } => {
                let closed = self.frame.regions.pop();
                self.term(body, depth - 1);
                self.frame.regions.extend(closed);
            }
            Term::SymbolField { symbol: source, .. }
            | Term::ProjectClosure { set: source, .. }
            | Term::ProjectVar {
                closure: source, ..
            }
            | Term::MoveWithin {
                closure: source, ..
            } => self.check(source, 0),
            Term::Block { fields } => fields.iter(ir).for_each(|field| self.check(field, 0)),
            Term::Set(set) => self.set(set),
        }
    }

    fn exit(&mut self, number: NodeId, args: Nodes) {
        self.variables(args);
        let handler = self.ir.target(number);
        let Some(&Handler { arity, region }) =
            handler.and_then(|handler| self.frame.handlers.get(&handler))
        else {
            return self.report(number, handler, |number| {
                format!("exit {number} is inside no catch of that number")
            });
        };
        let given = args.iter(self.ir).count();
        if given != arity {
            let given = count(given, "value");
            self.report(number, handler, |number| {
                format!("exit {number} passes {given}, but its handler takes {arity}")
            });
        }
        if let Some((index, region)) = region
            && self.frame.regions.get(index) != Some(&region)
        {
            let cause = "follows an exclave of a region that was open at its catch";
            self.report(number, Some(region), |number| {
                format!("exit {number} {cause}")
            });
        }
    }
}
