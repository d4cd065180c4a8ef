//! Binding projections outside their set. Neither rule touches the bodies.

use super::rules::{
    HAS_SURROGATE, HOIST_FREE_VAR, HOIST_SPECIALISED_ARG, TOO_MANY_ARGS, TOO_MANY_VARS,
};
use super::scan::Candidate;
use super::{Extractor, Scanned};
use crate::args;
use crate::dialects::flambda::build::Construct;
use crate::dialects::flambda::passes::projection::{Part, Projection};
use crate::dialects::flambda::term::{Binding, Capture, Function, Kind, first, parent};
use crate::ir::{Arg, Build, InsertPoint, NodeId, NodeMap, NodeSet, Role, Stop, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

/// On amd64, a call with more arguments than this cannot be a tail call.
const MAX_ARGS: usize = 73;

/// The `let` that grows around a set, with the variable that it binds for each projection of an outer variable.
struct Outside {
    set_binding: NodeId,
    bound: FxHashMap<Projection, NodeId>,
}

impl Extractor<'_, '_> {
    /// Returns whether anything was hoisted.
    pub(super) fn hoist_free_vars(
        &mut self,
        scanned: &Scanned,
        extracted: Vec<Candidate>,
    ) -> Result<bool, Stop> {
        let mut seen = FxHashSet::default();
        let distinct: Vec<&Candidate> = extracted
            .iter()
            .filter(|it| seen.insert(it.projection))
            .collect();
        let (binder, before) = (
            self.enter_maker(scanned),
            self.rw.children(scanned.set.free_vars).count(),
        );
        if distinct.len() > before {
            let why = "Nothing is hoisted from {0}: its free variables would go from {1} to {2}, which is more than double.";
            let counts = args![binder, before, before + distinct.len()];
            self.rw.decline(
                &TOO_MANY_VARS,
                binder,
                Some(scanned.set.free_vars),
                why,
                counts,
            );
            return Ok(false);
        }
        if distinct.is_empty() || !self.rw.allows(&HOIST_FREE_VAR, binder) {
            return Ok(false);
        }
        let mut outside = self.open(scanned, "unbox_free_vars_of_closures");
        for candidate in &distinct {
            let inner = self.rw.fresh_like(candidate.projection.source);
            self.record(scanned, &mut outside, candidate, inner)?;
        }
        extracted
            .iter()
            .for_each(|candidate| self.point_at(candidate));
        let why = match distinct.len() {
            1 => {
                "{1} is now read once, just before {0} is built, and the closure captures the result. The read in the \
                  body stays until simplify replaces it."
            }
            _ => {
                "{1..} are now read once, just before {0} is built, and the closure captures the results. The reads in \
                  the bodies stay until simplify replaces them."
            }
        };
        let words = self.words(binder, distinct);
        self.rw
            .step(&HOIST_FREE_VAR, binder, why, &words)
            .map(|()| true)
    }

    pub(super) fn hoist_specialised_args(
        &mut self,
        scanned: &Scanned,
        extracted: Vec<Candidate>,
    ) -> Result<(), Stop> {
        let binder = self.enter_maker(scanned);
        let plans = self.plan(scanned, self.spread(scanned, extracted));
        if plans.is_empty() || !self.rw.allows(&HOIST_SPECIALISED_ARG, binder) {
            return Ok(());
        }
        let mut outside = self.open(scanned, "set_of_closures");
        for (function, candidates) in &plans {
            let Function { params, body, .. } = Function::of(self.rw, *function);
            let params = params.to_vec(self.rw);
            for candidate in candidates {
                let param = self.parameter_like(candidate.projection.source);
                self.rw.insert(param, InsertPoint::Before(body));
                let label = self.rw.label(param);
                self.record(scanned, &mut outside, candidate, label)?;
                self.point_at(candidate);
            }
            let stub = self.stub(scanned, *function, &params, candidates)?;
            self.rw.insert(stub, InsertPoint::Before(plans[0].0));
        }
        let why = "The functions of {0} now take {1..} as specialised arguments of their own. A stub under each old name \
                   does the reading and calls the body, so callers need not change.";
        let words = self.words(binder, plans.iter().flat_map(|(_, candidates)| candidates));
        self.rw.step(&HOIST_SPECIALISED_ARG, binder, why, &words)
    }

    /// Returns the variable that the set is bound to.
    fn enter_maker(&mut self, scanned: &Scanned) -> NodeId {
        self.rw.enter(scanned.maker);
        Binding::of(self.rw, parent(self.rw, scanned.set.node)).binder
    }

    fn words<'c>(
        &mut self,
        binder: NodeId,
        hoisted: impl IntoIterator<Item = &'c Candidate>,
    ) -> Vec<Arg<'static>> {
        let projections = hoisted
            .into_iter()
            .map(|candidate| Arg::Code(self.text(candidate.projection)));
        [Arg::Name(binder)].into_iter().chain(projections).collect()
    }

    /// Gives each projection also to the specialised parameters whose values flow into its variable.
    fn spread(&self, scanned: &Scanned, mut wanted: Vec<Candidate>) -> Vec<Candidate> {
        let mut sources: NodeMap<Vec<NodeId>> = NodeMap::default();
        for scan in scanned
            .scans
            .iter()
            .filter(|scan| !self.is_stub(scan.function))
        {
            let is_specialised =
                |arg| scanned.entries.contains_key(&arg) && parent(self.rw, arg) == scan.function;
            for &(arg, param) in scan.flows.iter().filter(|&&(arg, _)| is_specialised(arg)) {
                sources.entry(param).or_default().push(arg);
            }
        }
        let mut seen = scanned.recorded.clone();
        seen.extend(wanted.iter().map(|candidate| candidate.projection));
        let mut done = 0;
        while let Some(Candidate { projection, sites }) = wanted.get(done).cloned() {
            for &source in sources.get(&projection.source).into_iter().flatten() {
                let projection = Projection {
                    source,
                    ..projection
                };
                if self.approximations.proves(self.rw, source, projection.part)
                    && seen.insert(projection)
                {
                    wanted.push(Candidate {
                        projection,
                        sites: vec![sites[0]],
                    });
                }
            }
            done += 1;
        }
        wanted
    }

    /// The projections that each function can take as parameters, if there are any.
    fn plan(&mut self, scanned: &Scanned, wanted: Vec<Candidate>) -> Vec<(NodeId, Vec<Candidate>)> {
        let mut by_source: NodeMap<Vec<Candidate>> = NodeMap::default();
        wanted.into_iter().for_each(|candidate| {
            by_source
                .entry(candidate.projection.source)
                .or_default()
                .push(candidate)
        });
        let surrogates = self.rw.children(scanned.set.surrogates);
        let replaced: NodeSet = surrogates
            .filter_map(|pair| self.rw.target(first(self.rw, pair)))
            .collect();
        let mut plans = Vec::new();
        for function in scanned.scans.iter().map(|scan| scan.function) {
            let Function { name, params, .. } = Function::of(self.rw, function);
            let (params, mut plan) = (params.to_vec(self.rw), Vec::new());
            for (param, candidates) in params
                .iter()
                .filter_map(|&param| Some((param, by_source.remove(&param)?)))
            {
                let arity = params.len() + plan.len() + candidates.len() + 1;
                if replaced.contains(&name) {
                    let why =
                        "The parts of {0} are not hoisted: direct calls of {1} go to a surrogate.";
                    self.rw.decline(
                        &HAS_SURROGATE,
                        param,
                        Some(scanned.set.surrogates),
                        why,
                        args![param, name],
                    );
                } else if arity > MAX_ARGS {
                    let why = "The parts of {0} are not hoisted: {1} would take {2} arguments with its closure, and the \
                               limit for a tail call is {3}.";
                    self.rw.decline(
                        &TOO_MANY_ARGS,
                        param,
                        Some(name),
                        why,
                        args![param, name, arity, MAX_ARGS],
                    );
                } else {
                    plan.extend(candidates);
                }
            }
            plans.extend((!plan.is_empty()).then_some((function, plan)));
        }
        plans
    }

    /// Turns `x set` into `x *(let (name set) name)`.
    fn open(&mut self, scanned: &Scanned, name: &str) -> Outside {
        let holder = parent(self.rw, scanned.set.node);
        let binder = self.rw.fresh(name);
        let (set_binding, result) = (
            self.rw.binding(binder, scanned.set.node),
            self.rw.var(binder),
        );
        let chain = self.rw.let_in([set_binding], result);
        self.rw.insert(chain, InsertPoint::Last(holder));
        Outside {
            set_binding,
            bound: FxHashMap::default(),
        }
    }

    /// A copy of the binding that reads a candidate, which reads another variable, has a new name and no location.
    fn reread(&mut self, candidate: &Candidate, source: NodeId) -> Result<NodeId, Stop> {
        let copy = self.rw.copy(parent(self.rw, candidate.sites[0]))?;
        let Binding { binder, value } = Binding::of(self.rw, copy);
        let name = self.rw.name_like(candidate.projection.source);
        self.rw.set_text(binder, name);
        self.rw.set_note(value, Sym::EMPTY);
        self.rw.link(Projection::operand(self.rw, value), source);
        Ok(copy)
    }

    /// Binds a projection outside the set, and adds the entry that gives it to the functions as `inner`.
    fn record(
        &mut self,
        scanned: &Scanned,
        outside: &mut Outside,
        candidate: &Candidate,
        inner: NodeId,
    ) -> Result<(), Stop> {
        let Projection { part, source } = candidate.projection;
        let Capture {
            node: model, outer, ..
        } = scanned.entries[&source];
        let outer = self
            .rw
            .target(outer)
            .expect("a variable with an approximation is bound");
        let hoisted = match outside.bound.get(&Projection {
            part,
            source: outer,
        }) {
            Some(&shared) => shared,
            None => {
                let binding = self.reread(candidate, outer)?;
                self.rw
                    .move_to(binding, InsertPoint::Before(outside.set_binding))
                    .role(Role::Projection);
                let binder = Binding::of(self.rw, binding).binder;
                outside.bound.insert(
                    Projection {
                        part,
                        source: outer,
                    },
                    binder,
                );
                binder
            }
        };
        let projection = match part {
            Part::Field(index) => {
                let (index, source) = (self.rw.intern(&index.to_string()), self.rw.label(source));
                self.rw.make_with(Kind::FieldOf, index, [source])
            }
            _ => {
                let copy = self.rw.copy(candidate.sites[0])?;
                self.rw.link(Projection::operand(self.rw, copy), source);
                self.rw
                    .set_kind(Projection::operand(self.rw, copy), Kind::Label);
                copy
            }
        };
        let recorded = self.rw.make_with(Kind::Recorded, Sym::EMPTY, [projection]);
        self.add_entry(model, inner, hoisted, Some(recorded));
        self.state_approximation(source);
        Ok(())
    }

    /// Adds an entry to the table that holds `model`, with its layout.
    fn add_entry(&mut self, model: NodeId, inner: NodeId, outer: NodeId, recorded: Option<NodeId>) {
        let (kind, layout, table) = (
            Kind::of(self.rw, model),
            self.rw.extra(model),
            parent(self.rw, model),
        );
        let outer = self.rw.var(outer);
        let entry = self
            .rw
            .make_with(kind, Sym::EMPTY, [inner, outer].into_iter().chain(recorded));
        self.rw.set_extra(entry, layout);
        self.rw.insert(entry, InsertPoint::Last(table));
    }

    fn parameter_like(&mut self, model: NodeId) -> NodeId {
        let param = self.rw.fresh_like(model);
        self.rw.set_extra(param, self.rw.extra(model));
        param
    }

    /// Gives a function a new name, and returns the stub that takes its old one.
    fn stub(
        &mut self,
        scanned: &Scanned,
        function: NodeId,
        params: &[NodeId],
        hoisted: &[Candidate],
    ) -> Result<NodeId, Stop> {
        let name = Function::of(self.rw, function).name;
        let new_name = self.rw.fresh_like(name);
        self.rw.insert(new_name, InsertPoint::First(function));

        let mut args: Vec<NodeId> = params
            .iter()
            .map(|&param| self.parameter_like(param))
            .collect();
        let stub = self.rw.make_with(
            Kind::Function,
            Sym::EMPTY,
            [name].into_iter().chain(args.iter().copied()),
        );
        let renamed: NodeMap<NodeId> = params.iter().copied().zip(args.iter().copied()).collect();
        for entry in params.iter().filter_map(|param| scanned.entries.get(param)) {
            let (label, outer) = (
                self.rw.label(renamed[&entry.inner]),
                self.rw.target(entry.outer),
            );
            outer
                .into_iter()
                .for_each(|outer| self.add_entry(entry.node, label, outer, None));
        }
        let mut bindings = Vec::new();
        for candidate in hoisted {
            let binding = self.reread(candidate, renamed[&candidate.projection.source])?;
            bindings.push(binding);
            args.push(Binding::of(self.rw, binding).binder);
        }

        let mut operands = vec![self.rw.label(new_name), self.rw.var(new_name)];
        operands.extend(args.into_iter().map(|arg| self.rw.var(arg)));
        let (layout, flags) = (self.result_layout(name), self.rw.intern("*stub*"));
        let call = self.rw.make_with(Kind::Apply, layout, operands);
        let body = self.rw.let_in(bindings, call);
        self.rw.put(body, InsertPoint::Last(stub));
        self.rw.set_extra(stub, flags);
        Ok(stub)
    }

    /// The layout of a function's result. Only its direct calls print that.
    fn result_layout(&mut self, name: NodeId) -> Sym {
        let is_direct_call = |&user: &NodeId| {
            Kind::of(self.rw, user) == Kind::Label
                && Kind::of(self.rw, parent(self.rw, user)) == Kind::Apply
        };
        let call = self
            .rw
            .uses(name)
            .find(is_direct_call)
            .map(|label| parent(self.rw, label));
        let layout = call
            .and_then(|call| self.rw.str(self.rw.text(call)).rsplit('>').next())
            .unwrap_or("")
            .to_owned();
        self.rw.intern(&layout)
    }
}
