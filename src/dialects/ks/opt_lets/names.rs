//! The names in scope, and renaming. Uses are linked to their binders, so the store itself cannot suffer a capture,
//! but its text must mean the same after every step.

use super::rules::RENAME;
use super::survey::{Flags, Site, Survey};
use crate::args;
use crate::dialects::ks::term::{Kind, signature_binders};
use crate::ir::{Build, NodeId, Rewriter, Role, Stop, Store, Sym};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A value with more nodes than this is made safe for good, so that moving it again does not cost its size again.
const SMALL: usize = 48;

#[derive(Clone, Copy, Default)]
struct Name {
    /// The def that this entry is about. A name that the current def does not use has an older one.
    def: Option<NodeId>,
    /// What has this name in the current scope, and the end of the code that it could ever be visible in.
    holder: Option<(NodeId, u32)>,
    /// The first site of this name that the walk may not have reached.
    ahead: Option<u32>,
}

#[derive(Default)]
pub(super) struct Names {
    def: Option<NodeId>,
    names: Vec<Name>,
    /// For each site, the next one of the same name.
    namesakes: Vec<Option<u32>>,
    scope: Vec<NodeId>,
    /// The first suffix of each stem that may be free.
    suffixes: FxHashMap<String, usize>,
}

impl Names {
    /// Starts with the parameters, the sizes that they bind, and the functions that are used as values.
    pub fn enter(&mut self, ir: &Store, survey: &mut Survey, def: NodeId) {
        self.leave(ir, survey, 0);
        self.def = Some(def);
        self.suffixes = FxHashMap::default();
        self.namesakes.resize(survey.sites.len(), None);
        for (index, site) in survey.sites.iter().enumerate().rev() {
            self.namesakes[index] = self.name(ir.text(site.binder)).ahead.replace(index as u32);
        }
        for outer in signature_binders(ir, def).chain(std::mem::take(&mut survey.free_variables)) {
            if self.name(ir.text(outer)).holder.is_none() {
                self.hold(ir, survey, outer, u32::MAX);
            }
            survey.add(outer, Flags::IN_SCOPE);
        }
    }

    fn name(&mut self, name: Sym) -> &mut Name {
        if name.index() >= self.names.len() {
            self.names.resize(name.index() + 1, Name::default());
        }
        let entry = &mut self.names[name.index()];
        if entry.def != self.def {
            *entry = Name {
                def: self.def,
                ..Name::default()
            };
        }
        entry
    }

    fn hold(&mut self, ir: &Store, survey: &mut Survey, binder: NodeId, reach: u32) {
        self.name(ir.text(binder)).holder = Some((binder, reach));
        self.scope.push(binder);
        survey.add(binder, Flags::IN_SCOPE);
    }

    pub fn depth(&self) -> usize {
        self.scope.len()
    }

    /// Closes scopes until this many names are left.
    pub fn leave(&mut self, ir: &Store, survey: &mut Survey, depth: usize) {
        while self.scope.len() > depth
            && let Some(binder) = self.scope.pop()
        {
            self.name(ir.text(binder)).holder = None;
            survey.flags[binder.index()] = survey.of(binder).without(Flags::IN_SCOPE);
        }
    }

    /// Brings a binder that stays into scope, under a name of its own.
    pub fn keep(
        &mut self,
        rw: &mut Rewriter,
        survey: &mut Survey,
        binder: NodeId,
    ) -> Result<(), Stop> {
        let name = rw.text(binder);
        let mut reach = u32::MAX;
        if survey.of(binder).has(Flags::FINISHED) {
            // It came here in an inlined value, and may now float over code that was made safe without it.
            if let Some(later) = self.ahead(rw, survey, name)
                && self.name(name).holder.is_none()
            {
                let template = "{0} came here with inlined code and a later binder has its name, so it becomes {1}.";
                self.rename(rw, binder, later.binder, template, None)?;
            }
        } else {
            let index = survey
                .sites
                .partition_point(|site| survey.end(site.binder) < survey.end(binder));
            reach = survey.end(survey.sites[index].reach);
        }
        self.avoid_clash(rw, binder)?;
        survey.add(binder, Flags::FINISHED);
        self.hold(rw, survey, binder, reach);
        Ok(())
    }

    /// Renames a binder if its name is in scope.
    pub fn avoid_clash(&mut self, rw: &mut Rewriter, binder: NodeId) -> Result<(), Stop> {
        let Some((holder, _)) = self.name(rw.text(binder)).holder else {
            return Ok(());
        };
        self.rename(
            rw,
            binder,
            holder,
            "Another {0} is already in scope, so this one becomes {1}.",
            None,
        )
    }

    /// Renames the binders that `value` would have to pass on its way to `uses`, if it mentions their names.
    pub fn clear_way(
        &mut self,
        rw: &mut Rewriter,
        survey: &mut Survey,
        (variable, value): (NodeId, NodeId),
        uses: &[NodeId],
    ) -> Result<(), Stop> {
        let (mut threatened, mut size) = (SmallVec::<[NodeId; 4]>::new(), 0);
        let mut at = Some(value);
        while let Some(node) = at {
            let is_safe = survey.of(node).has(Flags::SAFE);
            let is_free = || {
                rw.target(node)
                    .is_none_or(|binder| survey.of(binder).has(Flags::IN_SCOPE))
            };
            if !is_safe
                && Kind::of(rw, node) == Kind::Var
                && is_free()
                && self.name(rw.name(node)).ahead.is_some()
            {
                threatened.push(node);
            }
            size += 1;
            at = if is_safe {
                rw.skipping(node, value)
            } else {
                rw.following(node, value)
            };
        }
        let last_use = uses.last().map_or(0, |&last| survey.end(last));
        for mention in threatened {
            let name = rw.name(mention);
            let Some((_, reach)) = self.name(name).holder else {
                continue;
            };
            let limit = if size > SMALL {
                reach.max(last_use)
            } else {
                last_use
            };
            while let Some(site) = self
                .ahead(rw, survey, name)
                .filter(|site| survey.end(site.binder) < limit)
            {
                let first_inside =
                    uses.partition_point(|&node| survey.end(node) < survey.end(site.binder));
                if uses
                    .get(first_inside)
                    .is_some_and(|&node| survey.end(node) < survey.end(site.scope))
                {
                    let template = "The value of {2} mentions the outer {0} and is about to be inlined under this \
                                    binder, which would capture it. So this {0} becomes {1}.";
                    self.rename(rw, site.binder, mention, template, Some(variable))?;
                } else {
                    self.avoid_clash(rw, site.binder)?;
                }
            }
        }
        if size > SMALL {
            survey.add(value, Flags::SAFE);
        }
        Ok(())
    }

    /// The first binder of a name that the walk has not decided on.
    fn ahead(&mut self, ir: &Store, survey: &Survey, name: Sym) -> Option<Site> {
        loop {
            let index = self.name(name).ahead? as usize;
            let site @ Site { binder, .. } = survey.sites[index];
            if ir.is_live(binder)
                && ir.text(binder) == name
                && !survey.of(binder).has(Flags::FINISHED)
            {
                return Some(site);
            }
            self.name(name).ahead = self.namesakes[index];
        }
    }

    fn rename(
        &mut self,
        rw: &mut Rewriter,
        binder: NodeId,
        cause: NodeId,
        template: &'static str,
        inlined: Option<NodeId>,
    ) -> Result<(), Stop> {
        let old = rw.text(binder);
        let fresh = self.fresh(rw, old);
        rw.rename(binder, fresh);
        if rw.is_live(cause) {
            rw.point(Role::Obstruction, cause);
        }
        rw.step(
            &RENAME,
            (binder, old),
            template,
            args![old, fresh, inlined.unwrap_or(binder)],
        )
    }

    /// ksc's scheme: the stem, numbered from the size of the scope. It also avoids every other name of the def.
    fn fresh(&mut self, rw: &mut Rewriter, old: Sym) -> Sym {
        let old = rw.str(old);
        let is_number =
            |suffix: &str| !suffix.is_empty() && suffix.bytes().all(|byte| byte.is_ascii_digit());
        let stem = old
            .rsplit_once('_')
            .filter(|(_, suffix)| is_number(suffix))
            .map_or(old, |(stem, _)| stem)
            .to_owned();
        let mut suffix = self
            .suffixes
            .get(&stem)
            .copied()
            .unwrap_or(0)
            .max(self.scope.len());
        loop {
            let name = rw.intern(&format!("{stem}_{suffix}"));
            suffix += 1;
            if self
                .names
                .get(name.index())
                .is_none_or(|entry| entry.def != self.def)
            {
                self.name(name);
                self.suffixes.insert(stem, suffix);
                return name;
            }
        }
    }
}
