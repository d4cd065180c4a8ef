//! Passes with a deliberate fault, which the checker must name.

use super::support::{example, program, set};
use crate::common::trace;
use irstep::analysis::Checker;
use irstep::dialects::flambda::build::Construct;
use irstep::dialects::flambda::term::{Entry, Kind, Set, first, last, parent};
use irstep::ir::{
    Build, InsertPoint, NodeId, Options, Pass, Rewriter, Rule, RuleKind, Stop, Store,
};
use irstep::timeline::{Pipeline, Planned};
use std::sync::atomic::AtomicBool;

static WRONG: Rule = Rule {
    name: "wrong",
    kind: RuleKind::Optional,
    summary: "",
    before: "",
    after: "",
};

const fn pass(run: fn(&mut Rewriter, &Options) -> Result<(), Stop>) -> Pass {
    Pass {
        name: "wrong",
        summary: "",
        origin: "",
        options: &[],
        rules: &[],
        run,
    }
}

fn find(ir: &Store, kind: Kind) -> NodeId {
    ir.subtree(ir.root())
        .filter(|&node| Kind::of(ir, node) == kind)
        .last()
        .unwrap()
}

/// Leaves a lifted region without its exclave.
static OMIT_EXCLAVE: Pass = pass(|rw, _| {
    let exclave = find(rw, Kind::Exclave);
    let (chain, rest) = (parent(rw, exclave), last(rw, exclave));
    for child in rw.children(rest).collect::<Vec<_>>() {
        rw.put(child, InsertPoint::Last(chain));
    }
    rw.remove(exclave);
    rw.step(&WRONG, chain, "", &[])
});

/// Closes the region before anything in it has run.
static EARLY_EXCLAVE: Pass = pass(|rw, _| {
    let region = find(rw, Kind::Region);
    rw.wrap(Kind::Exclave, last(rw, region));
    rw.step(&WRONG, region, "", &[])
});

/// Reads a field of a captured variable before the closure is built, whatever the variable holds.
static BLIND_HOIST: Pass = pass(|rw, _| {
    let set = Set::of(rw, find(rw, Kind::Set));
    let outer = rw
        .target(Entry::of(rw, first(rw, set.free_vars)).outer)
        .unwrap();
    let (binder, name, block) = (rw.fresh("hoisted"), rw.intern("field 0"), rw.var(outer));
    let read = rw.make_with(Kind::Primitive, name, [block]);
    let binding = rw.binding(binder, read);
    let spot = InsertPoint::Before(parent(rw, set.node));
    rw.insert(binding, spot);
    rw.step(&WRONG, binder, "", &[])
});

/// What the checker says of a wrong pass that runs after the real ones.
fn verdict(text: &str, before: &str, wrong: &'static Pass) -> Option<String> {
    let mut trace = trace(text, before);
    let (step, cancelled) = (trace.len() + 1, AtomicBool::new(false));
    trace.run(&Pipeline(vec![Planned::new(wrong)]), &[], &cancelled);
    assert_eq!((trace.stopped(), trace.len()), (None, step));
    let verdict = Checker::default().check(&mut trace, &cancelled).unwrap();
    let failure = verdict.failures.first()?;
    assert_eq!(failure.step, step);
    Some(
        failure
            .headline()
            .split_once(": ")
            .map_or(failure.headline(), |(_, how)| how.to_owned()),
    )
}

#[test]
fn an_omitted_exclave_makes_a_region_live_longer() {
    let longer = |name| Some(format!("a region lives longer: it is still open at {name}"));
    assert_eq!(
        verdict(example("classic.flambda"), "lift-lets", &OMIT_EXCLAVE),
        longer("fst/8")
    );
    assert_eq!(
        verdict(example("inserted.flambda"), "lift-lets", &OMIT_EXCLAVE),
        longer("Paddint_arg/95")
    );
}

#[test]
fn an_early_exclave_is_found_even_if_nothing_is_freed_too_soon() {
    let sooner = Some("a region ends sooner: it is no longer open at cell/4".to_owned());
    assert_eq!(
        verdict(example("classic.flambda"), "none", &EARLY_EXCLAVE),
        sooner
    );
}

#[test]
fn a_blind_hoist_is_found_where_the_value_is_no_block() {
    let guarded = "(let (c/9 (isint<> o/8)) (if c/9 then begin x/7 end else begin (let (y/10 (field 0<> o/8)) y/10) end))";
    let closure = set(
        &format!("(g/6 = fun x/7 -> {guarded})"),
        "o/8 -rename-> o/5",
        "",
    );
    let with = |value| {
        program(&format!(
            "(let (o/5 {value} s/11 {closure} g/12 (project_closure g/6 from s/11)) (apply<> g/12 a/2))"
        ))
    };
    assert_eq!(
        verdict(&with("Const(0)"), "extract-projections", &BLIND_HOIST),
        Some("the result differs".into())
    );
    assert_eq!(
        verdict(&with("(makeblock 0<> a/2)"), "none", &BLIND_HOIST),
        None
    );
}

#[test]
fn the_real_passes_are_not_flagged() {
    for example in irstep::dialects::flambda::FAMILY.examples {
        let mut trace = trace(example.text, super::support::DEFAULT);
        let verdict = Checker::default()
            .check(&mut trace, &AtomicBool::new(false))
            .unwrap();
        assert!(
            verdict.failures.is_empty(),
            "{}: {}",
            example.name,
            verdict.failures[0].headline()
        );
    }
}
