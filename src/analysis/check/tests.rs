//! Passes with a deliberate fault, which the checker must name.

use super::Checker;
use crate::dialects::flambda::build::Construct;
use crate::dialects::flambda::term::{Capture, Kind, Set, first, last, parent};
use crate::ir::{Build, InsertPoint, NodeId, Options, Pass, Rewriter, Rule, RuleKind, Stop, Store};
use crate::testing::flambda::{example, program, program_with, set};
use crate::testing::trace;
use crate::timeline::{Pipeline, Planned};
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
        .target(Capture::of(rw, first(rw, set.free_vars)).outer)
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
    for example in crate::dialects::flambda::FAMILY.examples {
        let mut trace = trace(example.text, "lift-lets,extract-projections,simplify");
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

/// The binding of `victim/50`.
fn victim(ir: &Store) -> NodeId {
    let is_victim =
        |&node: &NodeId| Kind::of(ir, node) == Kind::Binder && ir.str(ir.text(node)) == "victim/50";
    parent(ir, ir.subtree(ir.root()).find(is_victim).unwrap())
}

static DROP: Pass = pass(|rw, _| {
    let (binding, chain) = (victim(rw), parent(rw, victim(rw)));
    rw.remove(binding);
    rw.step(&WRONG, chain, "", &[])
});

/// Moves a binding above the one before it.
static RAISE: Pass = pass(|rw, _| {
    let binding = victim(rw);
    rw.move_to(binding, InsertPoint::Before(rw.prev(binding).unwrap()));
    rw.step(&WRONG, binding, "", &[])
});

static SWAP_OPERANDS: Pass = pass(|rw, _| {
    let operation = last(rw, victim(rw));
    rw.move_to(first(rw, operation), InsertPoint::Last(operation));
    rw.step(&WRONG, operation, "", &[])
});

/// A program that never calls its function, which can use the import `lib/3`.
fn library(bindings: &str, result: &str) -> String {
    let body = format!("(let (lib/3 camlLib one/4 Const(1) {bindings}) {result})");
    format!("import_symbol camlLib\n{}", program_with(&body, ""))
}

#[test]
fn miscompiles_are_found_in_code_that_only_seeded_runs_reach() {
    let subtraction = "(let (victim/50 (-<> x/7 y/8)) victim/50)";
    let closure = set(
        &format!("(g/6 = fun x/7 -> {subtraction})"),
        "y/8 -rename-> a/2",
        "",
    );
    let closure = format!("s/11 {closure} g/12 (project_closure g/6 from s/11)");
    let handler = "(let (victim/50 (-<> a/2 one/4)) victim/50)";
    let result = "the result differs";
    let events = "its calls and writes to outside code differ";
    for (wrong, bindings, body, expected) in [
        (
            &SWAP_OPERANDS,
            "r/5 *(apply<> lib/3 a/2) victim/50 (-<> r/5 one/4)",
            "victim/50",
            result,
        ),
        (
            &SWAP_OPERANDS,
            "",
            &format!("(try (apply<> lib/3 a/2) with e/9 {handler})")[..],
            result,
        ),
        (
            &SWAP_OPERANDS,
            "",
            &format!("(switch(1,2) a/2 case int 0: a/2 case tag 0: a/2 case tag 1: {handler})"),
            result,
        ),
        (&SWAP_OPERANDS, &closure, "(apply<> lib/3 g/12)", events),
        (&SWAP_OPERANDS, &closure, "g/12", events),
        (&DROP, "victim/50 *(apply<> lib/3 a/2)", "a/2", events),
        (&DROP, "victim/50 (my_c_function<> a/2)", "a/2", events),
        (&DROP, "victim/50 *(sendpublic a/2 one/4)", "a/2", events),
        (
            &DROP,
            "victim/50 (setfield_imm 0<> a/2 one/4)",
            "one/4",
            events,
        ),
        (
            &RAISE,
            "r/5 *(apply<> lib/3 one/4) victim/50 *(apply<> lib/3 a/2)",
            "a/2",
            events,
        ),
        (
            &RAISE,
            "r/5 (setfield_imm 0<> a/2 one/4) victim/50 (field_mut 0<> a/2)",
            "victim/50",
            result,
        ),
    ] {
        assert_eq!(
            verdict(&library(bindings, body), "none", wrong).as_deref(),
            Some(expected),
            "{bindings} {body}"
        );
    }
}

#[test]
fn reads_of_opaque_values_may_move_and_go() {
    let reads = library(
        "x/5 (field 0<> a/2) victim/50 (field 1<> a/2)",
        "(apply<> lib/3 x/5)",
    );
    assert_eq!(verdict(&reads, "none", &RAISE), None);
    assert_eq!(verdict(&reads, "none", &DROP), None);
}

#[test]
fn a_read_of_an_argument_that_is_hoisted_above_its_test_is_found() {
    let guarded = "(if o/8 then begin (let (y/10 (field 0<> o/8)) y/10) end else begin x/7 end)";
    let closure = set(
        &format!("(g/6 = fun x/7 -> {guarded})"),
        "o/8 -rename-> a/2",
        "",
    );
    let text = library(
        &format!("s/11 {closure} g/12 (project_closure g/6 from s/11)"),
        "g/12",
    );
    assert_eq!(
        verdict(&text, "none", &BLIND_HOIST).as_deref(),
        Some("the result differs")
    );
}

#[test]
fn a_wrong_value_that_top_level_code_only_exports_is_found() {
    let text = "initialize_symbol (camlT 0 (let (a/1 Const(1) b/2 Const(2) victim/50 (-<> a/1 b/2)) victim/50))\nEnd camlT\n";
    assert!(verdict(text, "none", &SWAP_OPERANDS).is_some());
}
