//! Generated programs with few names and much shadowing.

use super::{NEW, OLD, call, request, trace};
use crate::common::text_at;
use fastrand::Rng;
use irstep::ir::{End, RuleKind, Stage};
use irstep::text::Source;
use irstep::timeline::Trace;
use std::collections::BTreeSet;

const NAMES: [&str; 5] = ["x", "y", "a", "a_2", "x_3"];

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Float,
    Pair,
}

struct Generator {
    random: Rng,
    is_old: bool,
    has_effects: bool,
    scope: Vec<(&'static str, Type)>,
}

impl Generator {
    fn name(&mut self) -> &'static str {
        NAMES[self.random.usize(..NAMES.len())]
    }

    fn under(&mut self, binders: &[(&'static str, Type)], ty: Type, depth: u32) -> String {
        self.scope.extend(binders);
        let body = self.expr(ty, depth);
        self.scope.truncate(self.scope.len() - binders.len());
        body
    }

    fn leaf(&mut self, ty: Type) -> String {
        let is_visible = |name: &&str| {
            self.scope
                .iter()
                .rfind(|binder| binder.0 == *name)
                .is_some_and(|binder| binder.1 == ty)
        };
        let visible: Vec<&str> = NAMES.into_iter().filter(is_visible).collect();
        match self
            .random
            .choice(visible)
            .filter(|_| self.random.u8(..8) > 0)
        {
            Some(name) => name.to_owned(),
            None if ty == Type::Float => format!("{}.0", self.random.u8(..4)),
            None => format!(
                "(tuple {} {})",
                self.leaf(Type::Float),
                self.leaf(Type::Float)
            ),
        }
    }

    fn expr(&mut self, ty: Type, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return self.leaf(ty);
        };
        let [add, sub, less] = if self.is_old {
            ["+", "-", "<"]
        } else {
            ["add", "sub", "lt"]
        };
        let small = depth.saturating_sub(self.random.u32(..3));
        let float = |this: &mut Self| this.expr(Type::Float, small);
        match (self.random.u8(..16), ty) {
            (0..=2, _) if !self.is_old => {
                let binders = [(self.name(), Type::Float), (self.name(), Type::Float)];
                let value = self.expr(Type::Pair, small);
                format!(
                    "(let (({} {}) {value}) {})",
                    binders[0].0,
                    binders[1].0,
                    self.under(&binders, ty, depth)
                )
            }
            (0..=7, _) => {
                let binder = (
                    self.name(),
                    if self.random.u8(..4) == 0 {
                        Type::Pair
                    } else {
                        Type::Float
                    },
                );
                format!(
                    "(let ({} {}) {})",
                    binder.0,
                    self.expr(binder.1, small),
                    self.under(&[binder], ty, depth)
                )
            }
            (8, _) => format!(
                "(if ({less} {} 2.5) {} {})",
                float(self),
                self.expr(ty, small),
                self.expr(ty, small)
            ),
            (9, _) if self.has_effects => format!(
                "(assert ({less} {} 1e30) {})",
                float(self),
                self.expr(ty, depth)
            ),
            (_, Type::Pair) => format!("(tuple {} {})", float(self), float(self)),
            (10, _) => {
                let (name, body) = (self.name(), if self.is_old { "sumbuild 2" } else { "fold" });
                match self.is_old {
                    true => format!(
                        "({body} (lam (i : Integer) (let ({name} (to_float i)) {})))",
                        self.under(&[(name, ty)], ty, depth)
                    ),
                    false => format!(
                        "({body} (lam ({name} : Tuple Float Float) {}) {} (Vec_init 1.0 2.0))",
                        self.under(&[(name, Type::Pair)], ty, depth),
                        float(self)
                    ),
                }
            }
            (11, _) => format!(
                "(get${}$2 {})",
                self.random.u8(1..=2),
                self.expr(Type::Pair, depth)
            ),
            (12 | 13, _) if self.has_effects => format!("(noisy {})", float(self)),
            (choice, _) => {
                format!(
                    "({} {} {})",
                    if choice % 2 == 0 { add } else { sub },
                    float(self),
                    self.expr(ty, depth)
                )
            }
        }
    }
}

fn program(seed: u64) -> (&'static str, String) {
    let (is_old, has_effects) = (seed.is_multiple_of(3), seed % 4 == 1);
    let scope = vec![("x", Type::Float), ("y", Type::Float)];
    let body = Generator {
        random: Rng::with_seed(seed),
        is_old,
        has_effects,
        scope,
    }
    .expr(Type::Float, 6);
    let noisy = "(def noisy Float ((x : Float)) (get$2$2 (tuple (print x \" \") x)))";
    (
        if is_old { OLD } else { NEW },
        format!("{noisy}\n(def f Float ((x : Float) (y : Float)) {body})"),
    )
}

/// After every step, the printed program reads back as itself and does what the input does.
fn assert_faithful(era: &str, input: &str, steps: &mut Trace) {
    assert_eq!(steps.stopped(), None, "{input}");
    let behaviour = |trace: &Trace| {
        [["1.25", "7.0"], ["19.5", "-0.375"]].map(|args| {
            call(trace, "f", &args)
                .map(|run| (run.end, run.output))
                .unwrap()
        })
    };
    let expected = behaviour(&trace(era, input, "none"));
    assert!(
        matches!(expected[0].0, End::Value(_)),
        "{input} {}",
        expected[0].0
    );
    for step in 1..=steps.len() {
        let text = text_at(steps, step);
        let faults = steps.dialect().verifier_errors(
            steps.ir(),
            steps.ir().root(),
            Stage::During("opt-lets"),
        );
        assert_eq!(faults, Some(vec![]), "step {step} of {input}\n{text}");
        let mut reread = trace(era, &text, "none");
        assert_eq!(text_at(&mut reread, 0), text, "step {step} of {input}");
        assert_eq!(
            behaviour(&reread),
            expected,
            "step {step} of {input}\n{text}"
        );
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..if cfg!(debug_assertions) { 150 } else { 3000 }
}

#[test]
fn every_step_keeps_the_value_when_printed_and_read_back() {
    let mut rules = BTreeSet::new();
    for (era, input) in seeds().map(program) {
        let mut steps = trace(era, &input, "opt-lets,opt-lets");
        assert_faithful(era, &input, &mut steps);
        rules.extend(
            steps
                .journal()
                .steps()
                .iter()
                .map(|step| steps.journal().rule(step).unwrap().name),
        );
    }
    for rule in [
        "drop-dead",
        "float-let",
        "inline-once",
        "inline-trivial",
        "inline-cheap-tuple",
        "split-tuple",
        "rename",
    ] {
        assert!(rules.contains(rule), "no program needs {rule}");
    }
}

#[test]
fn any_vetoes_leave_a_correct_result() {
    for seed in seeds().step_by(2) {
        let (era, input) = program(seed + 1_000_001 + seed / 2 % 2);
        let (mut random, mut request) = (Rng::with_seed(seed), request(era, "opt-lets"));
        let source = Source::new("test", &input);
        let steps = request.load(&source).unwrap();
        let optional = steps
            .journal()
            .steps()
            .iter()
            .zip(1..)
            .filter(|(step, _)| steps.journal().rule(step).unwrap().kind == RuleKind::Optional);
        let optional: Vec<(&str, usize)> = optional
            .map(|(step, number)| (steps.journal().rule(step).unwrap().name, number))
            .collect();
        request.skips.extend(
            random
                .choice(&optional)
                .map(|(_, number)| number.to_string().into()),
        );
        request.skips.extend(
            random
                .choice(&optional)
                .filter(|_| random.bool())
                .map(|&(rule, _)| rule.into()),
        );
        assert_faithful(era, &input, &mut request.load(&source).unwrap());
    }
}
