//! `opt-lets`: ksc's let optimiser. Each def is surveyed and counted, and then rewritten in one top-down walk.

mod cheap;
mod decide;
mod names;
mod occurrences;
mod rules;
mod survey;

pub(super) use rules::OPT_LETS;

use super::build::Construct;
use super::era::Era;
use super::term::{Binding, Kind, bindings, body, chain_start, defs, is_spread};
use super::types::Types;
use crate::args;
use crate::dialects::parsing::recurse;
use crate::ir::{Arg, Build, ChangeKind, InsertPoint, NodeId, Options, Rewriter, Role, Stop, Sym};
use names::Names;
use occurrences::Occurrences;
use rules::{FLOAT_LET, NO_FLOAT, NOT_A_TUPLE, SPLIT_TUPLE};
use smallvec::SmallVec;
use survey::{Flags, Survey};

/// A chain with more bindings than this floats in one step. One at a time, deep nesting would take quadratic time.
const LONG_CHAIN: usize = 32;

/// A pattern is called by no more of its names than this. Each step within its value may mention it.
const PATTERN_NAMES: usize = 24;

fn run(rw: &mut Rewriter, options: &Options) -> Result<(), Stop> {
    let (types, survey) = (Types::new(rw), Survey::new(rw));
    let counts = Occurrences::new(rw, options.is("counting", "first"));
    let defs: Vec<NodeId> = defs(rw).collect();
    let mut pass = OptLets {
        rw,
        types,
        survey,
        counts,
        names: Names::default(),
    };
    defs.into_iter().try_for_each(|def| pass.def(def))
}

struct OptLets<'a, 'r> {
    rw: &'a mut Rewriter<'r>,
    types: Types,
    survey: Survey,
    counts: Occurrences,
    names: Names,
}

/// The node that steps about a binding name, and what they call it.
fn label(rw: &mut Rewriter, binding: Binding) -> (NodeId, Sym) {
    if let Some(variable) = binding.variable(rw) {
        return (variable, rw.text(variable));
    }
    let mut names = binding.binders(rw).map(|binder| rw.str(rw.text(binder)));
    let shown: Vec<&str> = names.by_ref().take(PATTERN_NAMES).collect();
    let text = format!(
        "({}{})",
        shown.join(" "),
        if names.next().is_some() { " ..." } else { "" }
    );
    drop(names);
    (binding.0, rw.intern(&text))
}

impl OptLets<'_, '_> {
    fn def(&mut self, def: NodeId) -> Result<(), Stop> {
        self.rw.enter(def);
        self.survey.walk_def(self.rw, def);
        // Types matter only for sizes and linear maps.
        if Era::of(self.rw) == Era::Ks2019
            || self.survey.calls_linear_map
            || self.rw.find("LM").is_some()
        {
            self.types.infer_def(self.rw, def);
        }
        self.counts
            .analyse(self.rw, def, &self.survey, &self.types)?;
        self.names.enter(self.rw, &mut self.survey, def);
        for binding in std::mem::take(&mut self.counts.dead) {
            self.drop_dead(binding)?;
        }
        self.visit(body(self.rw, def), None).map(drop)
    }

    /// Rewrites within a node, which is part of the value of `within`, and says what the result may do when it runs.
    fn visit(&mut self, node: NodeId, within: Option<Binding>) -> Result<Flags, Stop> {
        if self.survey.of(node).has(Flags::FINISHED) || self.rw.first(node).is_none() {
            return Ok(self.survey.of(node).behaviour());
        }
        let depth = self.names.depth();
        let flags = recurse(|| match Kind::of(self.rw, node) {
            Kind::Chain => {
                let (flags, kept) = self.chain(node, within)?;
                if let Some((inner, outer)) = kept.zip(within) {
                    self.decline_float(inner, outer);
                }
                Ok(flags)
            }
            kind => self.parts(node, kind, within),
        })?;
        self.names.leave(self.rw, &mut self.survey, depth);
        Ok(flags)
    }

    fn parts(&mut self, node: NodeId, kind: Kind, within: Option<Binding>) -> Result<Flags, Stop> {
        let mut at = self.rw.first(node);
        while let Some(part) = at {
            at = self.rw.next(part);
            let flags = self.visit(part, within)?;
            self.survey.add(node, flags);
            if kind == Kind::Lam && at.is_some() {
                // The visit has only finished the parameter's type.
                self.survey.flags[part.index()] = Flags::NONE;
                self.names.keep(self.rw, &mut self.survey, part)?;
            }
        }
        self.survey.add(node, Flags::FINISHED);
        Ok(self.survey.of(node).behaviour())
    }

    /// Rewrites a chain and leaves its binders in scope. It also gives the first binding that is left.
    fn chain(
        &mut self,
        chain: NodeId,
        within: Option<Binding>,
    ) -> Result<(Flags, Option<Binding>), Stop> {
        let mut flags = Flags::NONE;
        let mut at = chain_start(self.rw, chain);
        while let Some(binding) = Binding::of(self.rw, at) {
            at = if self.survey.of(at).has(Flags::FINISHED) {
                flags |= self.survey.of(binding.value(self.rw)).behaviour();
                self.keep(binding)?
            } else {
                flags |= self.value(binding)?;
                if binding.variable(self.rw).is_some() {
                    self.decide(binding, None)?
                } else {
                    self.pattern(binding)?
                }
            };
        }
        flags |= self.visit(at, within)?;
        let chain = self
            .rw
            .parent(at)
            .filter(|&parent| Kind::of(self.rw, parent) == Kind::Chain);
        chain.inspect(|&chain| self.survey.add(chain, flags | Flags::FINISHED));
        Ok((
            flags,
            chain.and_then(|chain| bindings(self.rw, chain).next()),
        ))
    }

    /// Finishes a binding's value, and floats the lets at its top.
    fn value(&mut self, binding: Binding) -> Result<Flags, Stop> {
        let value = binding.value(self.rw);
        if Kind::of(self.rw, value) != Kind::Chain {
            return self.visit(value, Some(binding));
        }
        let (flags, _) = recurse(|| self.chain(value, Some(binding)))?;
        let mut is_first = true;
        while let Some(inner) = { bindings(self.rw, binding.value(self.rw)).next() } {
            let (subject, outer) = (label(self.rw, inner), label(self.rw, binding).1);
            let chain = inner.chain(self.rw);
            if !self.rw.allows(&FLOAT_LET, subject) {
                let unfloated: usize = bindings(self.rw, chain)
                    .map(|inner| inner.binders(self.rw).count())
                    .sum();
                self.names
                    .leave(self.rw, &mut self.survey, self.names.depth() - unfloated);
                break;
            }
            if std::mem::take(&mut is_first) && self.is_long(chain, binding.chain(self.rw)) {
                self.float_all(chain, binding);
                let template = "The long chain of lets from {0} on was the value of {1}, and now stands in front of it.";
                self.rw
                    .step(&FLOAT_LET, subject, template, args![subject.1, outer])?;
            } else {
                self.rw.move_to(inner.0, InsertPoint::Before(binding.0));
                self.dissolve(chain);
                let template = "{0} was bound inside the value of {1}. It floats out in front, so that the rest \
                                of that value can be optimised.";
                self.rw
                    .step(&FLOAT_LET, subject, template, args![subject.1, outer])?;
            }
        }
        Ok(flags)
    }

    /// Whether a chain is long, and no shorter than the one that it floats into.
    fn is_long(&self, inner: NodeId, outer: NodeId) -> bool {
        let mut inner_parts = self.rw.children(inner);
        self.rw
            .children(outer)
            .all(|_| inner_parts.next().is_some())
            && bindings(self.rw, inner).nth(LONG_CHAIN).is_some()
    }

    /// Floats a whole chain by moving the shorter one around it.
    fn float_all(&mut self, inner: NodeId, binding: Binding) {
        let rw = &mut *self.rw;
        let outer = binding.chain(rw);
        let (start, result) = (rw.first(inner), rw.last(inner));
        let (Some(start), Some(result)) = (start, result) else {
            return;
        };
        rw.put(inner, InsertPoint::Before(outer));
        rw.put(result, InsertPoint::Last(binding.0));
        let mut point = InsertPoint::Before(start);
        while let Some(part) = rw.first(outer) {
            if part == binding.0 {
                point = InsertPoint::Last(inner);
            }
            rw.put(part, point);
        }
        rw.discard(outer);
        rw.state(ChangeKind::Moved, binding.0);
    }

    fn decline_float(&mut self, inner: Binding, outer: Binding) {
        let Some(holder) = self.rw.parent(inner.chain(self.rw)) else {
            return;
        };
        let holder = match self.rw.parent(holder) {
            Some(call) if is_spread(self.rw, holder) => call,
            _ => holder,
        };
        let place = match Kind::of(self.rw, holder) {
            Kind::Call | Kind::Apply => "a call",
            Kind::Then | Kind::Else => "a branch",
            Kind::If => "a condition",
            Kind::Lam => "a lambda",
            Kind::Assert => "an assert",
            Kind::Tuple => "a tuple",
            _ => "a type",
        };
        let (subject, outer) = (label(self.rw, inner), label(self.rw, outer).1);
        let template = "{0} does not float out of the value of {1}, because it is inside {2}.";
        self.rw.decline(
            &NO_FLOAT,
            subject,
            Some(holder),
            template,
            args![subject.1, outer, place],
        );
    }

    /// Splits or keeps a tuple pattern, and gives what comes after it.
    fn pattern(&mut self, binding: Binding) -> Result<NodeId, Stop> {
        let (subject, value) = (label(self.rw, binding), binding.value(self.rw));
        let binders: Vec<NodeId> = binding.binders(self.rw).collect();
        let fields: Vec<NodeId> = self.rw.children(value).collect();
        if Kind::of(self.rw, value) != Kind::Tuple || fields.len() != binders.len() {
            if binders.iter().all(|&binder| self.is_dead(binder)) {
                self.decline_drop(binding);
            } else {
                let template =
                    "The pattern {0} stays whole, because its value is not a literal tuple.";
                self.rw.decline(
                    &NOT_A_TUPLE,
                    subject,
                    Some(value),
                    template,
                    args![subject.1],
                );
            }
            return self.keep(binding);
        }
        if !self.rw.allows(&SPLIT_TUPLE, subject) {
            return self.keep(binding);
        }
        // The fields were bound at once, so a later one may mean an outer variable of an earlier binder's name.
        binders
            .iter()
            .rev()
            .try_for_each(|&binder| self.names.avoid_clash(self.rw, binder))?;
        let mut parts = Vec::new();
        for (&binder, &field) in binders.iter().zip(&fields) {
            let part = self.rw.binding(binder, field);
            self.rw
                .insert(part.0, InsertPoint::Before(binding.0))
                .state(ChangeKind::Moved, field)
                .role(Role::Projection);
            parts.push(part);
        }
        self.survey.flags.resize(self.rw.id_bound(), Flags::NONE);
        let mut rest = self.remove(binding);
        let names: Vec<Arg> = binders.iter().map(|&binder| binder.into()).collect();
        let template = match names.len() {
            0 => "The empty pattern meets an empty tuple, and binds nothing.",
            _ => {
                "The pattern is bound to a literal tuple, so each field gets a binding of its own: {0..}."
            }
        };
        self.rw.step(&SPLIT_TUPLE, subject, template, &names)?;

        let last_barrier = fields
            .iter()
            .rposition(|&field| self.survey.of(field).behaviour() != Flags::NONE);
        for (index, part) in parts.into_iter().enumerate() {
            rest = self.decide(
                part,
                last_barrier
                    .filter(|&last| last > index)
                    .map(|last| fields[last]),
            )?;
        }
        Ok(rest)
    }

    /// Leaves a binding where it is, and gives what comes after it.
    fn keep(&mut self, binding: Binding) -> Result<NodeId, Stop> {
        let binders: SmallVec<[NodeId; 4]> = binding.binders(self.rw).collect();
        binders
            .into_iter()
            .try_for_each(|binder| self.names.keep(self.rw, &mut self.survey, binder))?;
        self.survey.add(binding.0, Flags::FINISHED);
        Ok(binding.rest(self.rw))
    }

    /// Removes a binding, and gives what came after it.
    fn remove(&mut self, binding: Binding) -> NodeId {
        let (chain, rest) = (binding.chain(self.rw), binding.rest(self.rw));
        self.rw.remove(binding.0);
        self.dissolve(chain);
        rest
    }

    /// Puts the body of a chain that has no binding left in its place.
    fn dissolve(&mut self, chain: NodeId) {
        let body = chain_start(self.rw, chain);
        if Binding::of(self.rw, body).is_none() {
            self.rw.put(body, InsertPoint::Before(chain));
            self.rw.discard(chain);
        }
    }
}
