//! The rules, the reasons for declining, and the counts behind them.

use super::{NEW, OLD, one_line, trace};
use crate::common::{self, assert_sound, result, steps};
use irstep::dialects;
use irstep::ir::RuleKind;
use irstep::timeline::Trace;

const SIGNATURE: &str =
    "(def g Float ((x : Float) (y : Float) (c : Bool) (n : Integer) (m : Integer))";

fn optimise(era: &str, body: &str, pipeline: &str) -> Trace {
    let mut trace = trace(era, &format!("{SIGNATURE} {body})"), pipeline);
    assert_sound(&mut trace);
    trace
}

fn body_at(trace: &mut Trace, step: usize) -> String {
    let text = one_line(&common::text_at(trace, step));
    text[text.find("Integer))").unwrap() + "Integer)) ".len()..text.len() - 1].to_owned()
}

fn gives(era: &str, body: &str, expected: &str) {
    let mut trace = optimise(era, body, "opt-lets");
    let last = trace.len();
    assert_eq!(body_at(&mut trace, last), expected);
}

/// The facts of the analysis, with each use under its binder.
fn counts(trace: &mut Trace) -> Vec<String> {
    trace.seek(1);
    let (ir, facts) = (trace.ir(), trace.journal().facts(0, 1));
    let line = |fact: irstep::ir::Fact| match fact.under {
        None => format!("{} {}", ir.str(ir.name(fact.node)), ir.str(fact.label)),
        Some(binder) => format!("{} > {}", ir.str(ir.name(binder)), ir.str(fact.label)),
    };
    facts.map(line).collect()
}

#[test]
fn each_rule_does_what_its_description_shows() {
    for rule in dialects::named(NEW).unwrap().passes()[0].rules {
        let mut trace = optimise(
            if rule.name == "used-in-size" {
                OLD
            } else {
                NEW
            },
            rule.before,
            "opt-lets",
        );
        if rule.kind == RuleKind::Decline {
            assert!(
                trace
                    .journal()
                    .declined()
                    .iter()
                    .any(|declined| declined.rule.name == rule.name),
                "{}",
                rule.name
            );
            continue;
        }
        let step = 1 + trace
            .journal()
            .steps()
            .iter()
            .position(|step| trace.journal().rule(step).unwrap().name == rule.name)
            .expect(rule.name);
        let expected = if rule.after.is_empty() {
            rule.before
        } else {
            rule.after
        };
        // A fresh name is numbered by the size of the scope.
        assert_eq!(body_at(&mut trace, step), expected.replace("x_1", "x_5"));
    }
}

#[test]
fn the_analysis_says_how_each_use_counts() {
    let body = "(let (a (exp x)) (let (d (neg a)) (let (b (if c a (neg a))) (let (k (exp y))
                (let (t (tuple b x)) (h t t (lam (i : Integer) k)))))))";
    let expected = [
        "a once",
        "a > counted",
        "a > in another branch",
        "d dead",
        "b many",
        "b > many: pinned by the tuple t",
        "k many",
        "k > many: under a lambda",
        "t many",
        "t > counted",
        "t > counted again",
        "a > not counted: in a dead binding",
    ];
    assert_eq!(counts(&mut optimise(NEW, body, "opt-lets")), expected);
    let sized = "(let (k (+ m 1)) (let (v (constVec k x)) (sum v)))";
    assert_eq!(
        counts(&mut optimise(OLD, sized, "opt-lets"))[..2],
        ["k many", "k > many: in the Vec size of v"]
    );
}

#[test]
fn counting_first_overlooks_later_parts() {
    let body = "(let (a (exp x)) (if (> a y) (* a a) y))";
    gives(OLD, body, body);
    let mut first = optimise(OLD, body, "opt-lets:counting=first");
    assert_eq!(
        counts(&mut first)[..3],
        ["a once", "a > counted", "a > overlooked by counting=first"]
    );
    assert_eq!(
        body_at(&mut first, 2),
        "(if (> (exp x) y) (* (exp x) (exp x)) y)"
    );
}

#[test]
fn a_tuple_that_is_used_once_pins_only_in_2019() {
    let body = "(let (a (exp x)) (let (t (tuple a y)) t))";
    gives(OLD, body, "(let (a (exp x)) (tuple a y))");
    gives(NEW, body, "(tuple (exp x) y)");
}

#[test]
fn effects_run_once_and_in_order() {
    gives(NEW, "(let (a (print x)) (neg a))", "(neg (print x))");
    gives(
        NEW,
        "(let (a (print x)) (let (b (print y)) (add b a)))",
        "(let (a (print x)) (add (print y) a))",
    );
    gives(
        NEW,
        "(let ((a b) (tuple (print x) (print y))) (add b a))",
        "(let (a (print x)) (add (print y) a))",
    );
    gives(
        NEW,
        "(let (a (print x)) (let (b (neg a)) (if c b 0)))",
        "(let (b (neg (print x))) (if c b 0))",
    );
    gives(
        NEW,
        "(let ((a b) (tuple (assert c x) y)) b)",
        "(let (a (assert c x)) y)",
    );
    let through_calls =
        "(def p Integer () (print 1)) (def q Integer () (p)) (def f Integer () (let (a (q)) 0))";
    assert_eq!(
        one_line(&result(&mut trace(NEW, through_calls, "opt-lets"))),
        through_calls
    );
}

#[test]
fn a_pattern_binds_its_fields_at_once_and_the_last_name_wins() {
    gives(NEW, "(let ((x y) (tuple y x)) (sub x y))", "(sub y x)");
    gives(NEW, "(let ((a a) (tuple c x)) a)", "x");
}

#[test]
fn dead_chains_go_before_anything_is_copied_into_them() {
    let trace = optimise(
        NEW,
        "(let (a (exp x)) (let (b (mul a a)) (let (d (let (t (neg b)) (add t t))) a)))",
        "opt-lets",
    );
    assert_eq!(
        steps(&trace),
        [
            "count-uses g",
            "drop-dead d",
            "drop-dead b",
            "inline-once a"
        ]
    );
}

#[test]
fn the_examples_show_what_they_claim() {
    let example = |name| {
        let example = dialects::examples()
            .find(|example| example.name == name)
            .unwrap();
        let mut trace = common::trace(example.text, example.pipeline);
        assert_sound(&mut trace);
        trace
    };
    assert_eq!(
        steps(&example("capture.ks"))[..3],
        ["count-uses scaled", "rename x", "inline-trivial scale"]
    );
    let pinned = example("pinned-tuple.ks");
    assert_eq!(
        steps(&pinned),
        ["count-uses newton_step", "inline-cheap-tuple pair"]
    );
    assert_eq!(
        pinned
            .journal()
            .declined()
            .iter()
            .map(|declined| declined.rule.name)
            .collect::<Vec<_>>(),
        ["pinned"; 2]
    );
    assert_eq!(
        steps(&example("undercount.ks")),
        ["count-uses weighted", "inline-once e"]
    );
    assert!(steps(&example("tidy-lets.ks")).contains(&"split-tuple (zero gain)".to_owned()));
}
