//! The rules for regions and closing calls.

use super::link::{Link, successor};
use super::rules::{
    BURIED_EXCLAVE, BURIED_TAIL_CALL, CLOSE_TAIL_REGION, LIFT_REGION, LIFT_REGION_REUSE,
    OPEN_TAIL_CALL,
};
use super::tails::Tails;
use super::{Lifter, Spine};
use crate::args;
use crate::dialects::flambda::build::{Construct, cut, join, prune};
use crate::dialects::flambda::term::{Binding, Kind, first};
use crate::dialects::parsing::recurse;
use crate::ir::{Arg, Build, ChangeKind, InsertPoint, NodeId, Role, Stop, Store, Subject, Sym};
use std::iter::successors;

/// How much of a region's spine a step looks at for binders to point out. Nested regions share their spines.
const POINTED: usize = 200;

/// The node whose name says best what a call calls: the function, or the object of a send.
fn called(ir: &Store, call: NodeId) -> NodeId {
    first(ir, call)
}

/// A sentence, and the same with the caveat that argument 1 is a call that was read as plain.
macro_rules! caveated {
    ($call:expr, $($sentence:literal),+) => {
        match $call {
            None => concat!($($sentence),+),
            Some(_) => concat!(
                $($sentence,)+
                " This rests on reading the call of {1} as plain: the dump does not say whether it closes its region."
            ),
        }
    };
}

impl Lifter<'_, '_> {
    /// Returns whether the call now stands in an exclave.
    pub(super) fn open_tail_call(&mut self, call: NodeId) -> Result<bool, Stop> {
        let called = called(self.rw, call);
        let subject = (call, self.rw.name(called));
        if !self.rw.allows(&OPEN_TAIL_CALL, subject) {
            return Ok(false);
        }
        let exclave = self.rw.wrap(Kind::Exclave, call);
        self.rw
            .state(ChangeKind::Inserted, exclave)
            .role(Role::Boundary);
        self.rw.set_extra(call, Sym::EMPTY);
        self.rw.state(ChangeKind::Replaced, call);
        let why = "The call of {0} closes its region before it starts. It becomes an exclave around a plain \
                   call, which means the same and lets the region be lifted.";
        self.rw
            .step(&OPEN_TAIL_CALL, subject, why, args![called])
            .map(|()| true)
    }

    /// Flattens a region that is bound, and lifts it if it may. Returns the code after the binding.
    pub(super) fn bound_region(&mut self, binding: NodeId) -> Result<NodeId, Stop> {
        let Binding {
            binder,
            value: region,
        } = Binding::of(self.rw, binding);
        let spine = self.flatten_body(region)?;
        let Some(tails) = self.liftable(spine, binder.into(), Some(binder)) else {
            return Ok(Binding::rest(self.rw, binding));
        };
        let reuses = spine.closed > 0;
        let rule = if reuses {
            &LIFT_REGION_REUSE
        } else {
            &LIFT_REGION
        };
        if !self.rw.allows(rule, binder) {
            return Ok(Binding::rest(self.rw, binding));
        }
        let (visible, are_all) = binders_of(self.rw, region, spine.tip);
        let after = self.lift(binding, spine);
        visible
            .iter()
            .for_each(|&binder| self.rw.point(Role::Visible, binder));

        let call = self.point_at_assumption(tails.assumed_plain(isize::from(!reuses)));
        let mut words: Vec<Arg> = vec![binder.into(), call.unwrap_or(binder).into()];
        words.push(Arg::Text(if visible.len() == 1 { "is" } else { "are" }));
        words.push(Arg::Text(if reuses {
            "The region already ends in an exclave, so this code goes there, and still runs outside the region."
        } else {
            "An exclave is inserted so that this code still runs outside the region."
        }));
        words.extend(visible.iter().map(|&binder| Arg::Name(binder)));
        let why = match visible.len() {
            0 => caveated!(
                call,
                "The region bound to {0} now encloses the code after it. {3}"
            ),
            _ if are_all => caveated!(
                call,
                "The region bound to {0} now encloses the code after it, so {4..} {2} visible there. {3}"
            ),
            _ => caveated!(
                call,
                "The region bound to {0} now encloses the code after it, so {4} and the bindings that follow it are ",
                "visible there. {3}"
            ),
        };
        self.rw.step(rule, binder, why, &words).map(|()| after)
    }

    /// Puts a binding's region around it and the code after it, which is returned.
    fn lift(&mut self, binding: NodeId, Spine { tip, closed }: Spine) -> NodeId {
        let rw = &mut *self.rw;
        let (region, rest) = (Binding::of(rw, binding).value, cut(rw, binding));
        rw.move_to(region, InsertPoint::Before(rest));
        let host = rw.let_around(tip);
        rw.move_to(binding, InsertPoint::Before(tip));
        rw.move_to(tip, InsertPoint::Last(binding));
        let rest = prune(rw, rest);
        if closed == 0 {
            let exclave = rw.exclave(rest);
            rw.insert(exclave, InsertPoint::Last(host))
                .role(Role::Boundary);
            return rest;
        }
        rw.put(rest, InsertPoint::Last(host));
        join(rw, rest)
            .into_iter()
            .for_each(|lowered| _ = rw.state(ChangeKind::Moved, lowered));
        Binding::rest(rw, binding)
    }

    fn flatten_body(&mut self, region: NodeId) -> Result<Spine, Stop> {
        let body = successor(self.rw, region).expect("a region has a body");
        recurse(|| self.flatten(body))
    }

    /// Flattens a region at the tip of a chain, and returns the spine from the region on.
    pub(super) fn tail_region(&mut self, region: NodeId) -> Result<Spine, Stop> {
        let spine = self.flatten_body(region)?;
        if spine.closed > 0 {
            return Ok(Spine {
                closed: spine.closed - 1,
                ..spine
            });
        }
        let subject = (region, self.rw.intern("region"));
        let tails = self.liftable(spine, subject.into(), None);
        let is_allowed = tails.is_some() && self.rw.allows(&CLOSE_TAIL_REGION, subject);
        let (Some(tails), true) = (tails, is_allowed) else {
            // The region is the tip now. Its spine is flat and closes nothing, so no one need walk it again.
            let tails = Tails::of(self.rw, spine.tip, &mut self.tails).deeper(1);
            self.tails.insert(region, tails);
            return Ok(Spine {
                tip: region,
                closed: 0,
            });
        };
        let host = self.rw.let_around(spine.tip);
        let result = self.rw.fresh("lifted_let");
        let binding = self.rw.binding(result, spine.tip);
        self.rw.insert(binding, InsertPoint::Last(host));
        let tip = self.rw.var(result);
        let exclave = self.rw.exclave(tip);
        self.rw
            .insert(exclave, InsertPoint::Last(host))
            .role(Role::Boundary);
        let call = self.point_at_assumption(tails.assumed_plain(1));
        let why = caveated!(
            call,
            "This region ends its chain. Its result is named {0} and an exclave marks where it closes, so that code ",
            "can be put after it if an enclosing region is lifted."
        );
        self.rw.step(
            &CLOSE_TAIL_REGION,
            (region, self.rw.text(result)),
            why,
            args![result, call.unwrap_or(result)],
        )?;
        Ok(Spine { tip, closed: 0 })
    }

    /// Returns the name of what is called.
    fn point_at_assumption(&mut self, call: Option<NodeId>) -> Option<NodeId> {
        let call = call?;
        self.rw.point(Role::Use, call);
        Some(called(self.rw, call))
    }

    /// What the tip's tail positions hold, unless that rules a lift out.
    fn liftable(
        &mut self,
        spine: Spine,
        subject: Subject,
        bound_to: Option<NodeId>,
    ) -> Option<Tails> {
        let tails = Tails::of(self.rw, spine.tip, &mut self.tails);
        let Some(blocker) = tails.blocker() else {
            return Some(tails);
        };
        let region = bound_to.map_or(Arg::Text("that ends this chain"), Arg::Name);
        let bound = Arg::Text(if bound_to.is_some() { "bound to " } else { "" });
        let place = Arg::Text(match Kind::of(self.rw, spine.tip) {
            _ if blocker == spine.tip => "at its end",
            Kind::If => "under the if at its end",
            Kind::Switch | Kind::StringSwitch => "under the switch at its end",
            Kind::Catch => "under the catch at its end",
            Kind::Try => "under the try at its end",
            Kind::LetRec => "under the letrec at its end",
            _ => "in the region at its end",
        });
        if Kind::of(self.rw, blocker) == Kind::Exclave {
            let why = "The region {0}{1} stays: an exclave {2} closes it, so there is no one place at which it ends.";
            self.rw.decline(
                &BURIED_EXCLAVE,
                subject,
                Some(blocker),
                why,
                &[bound, region, place],
            );
        } else {
            let why = "The region {0}{1} stays: the call of {3} {2} closes a region, and could not do so once it is \
                       no longer a tail call.";
            let call = Arg::Name(called(self.rw, blocker));
            self.rw.decline(
                &BURIED_TAIL_CALL,
                subject,
                Some(blocker),
                why,
                &[bound, region, place, call],
            );
        }
        None
    }
}

/// The first binders on a flat region's spine, and whether they are all.
fn binders_of(ir: &Store, region: NodeId, tip: NodeId) -> (Vec<NodeId>, bool) {
    let mut spine = successors(Some(region), |&node| {
        if node == tip {
            None
        } else {
            successor(ir, node)
        }
    });
    let binder = |node| match Link::of(ir, node) {
        Link::Binding { binder, .. } | Link::LetMutable { binder, .. } => Some(binder),
        _ => None,
    };
    let binders = spine.by_ref().take(POINTED).filter_map(binder).collect();
    (binders, spine.next().is_none())
}
