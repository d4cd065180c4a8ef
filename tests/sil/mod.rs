//! The SIL dialect, and address lowering.

mod corpus;
mod generated;
mod lowering;
mod mutants;
mod reading;
mod simulator;
pub(crate) mod swiftc;
mod types;
mod verifier;
mod wide;

use crate::common;
use irstep::dialects;
use irstep::ir::{Dialect, Stage, Store, print};
use irstep::timeline::Trace;

const LOWER: &str = "address-lowering";
const AT_USE: &str = "address-lowering:project=at-use";

/// The declarations that the tests' functions share.
const PRELUDE: &str = "sil_stage raw
class Klass {}
protocol P {}
protocol Bound : AnyObject {}
struct Box<T> { var value: T }
struct Tagged<T> { var tag: Int; var owner: Klass; var value: T }
";

fn sil() -> &'static dyn Dialect {
    dialects::named("sil").unwrap()
}

fn parse(text: &str) -> Store {
    sil()
        .parse(text)
        .unwrap_or_else(|error| panic!("{error:?} in\n{text}"))
}

fn reprint(text: &str) -> String {
    let ir = parse(text);
    print(sil(), &ir, ir.root())
}

/// A module with one function. Calls of `%get`, `%take`, `%peek` and `%pass` need not spell their callee.
fn module(ty: &str, body: &str) -> String {
    let callees = [
        ("%get<", "() -> @out X"),
        ("%take<", "(@in X) -> ()"),
        ("%peek<", "(@in_guaranteed X) -> ()"),
        ("%pass<", "(@in X) -> @out X"),
    ];
    let line = |line: &str| match callees.iter().find(|(name, _)| line.contains(name)) {
        Some((name, ty)) => format!(
            "{} : $@convention(thin) <X> {ty}\n",
            line.trim().replace(name, "undef<")
        ),
        None => format!("{}\n", line.trim()),
    };
    format!(
        "{PRELUDE}sil [ossa] @f : $@convention(thin) <T> {ty} {{\n{}}}\n",
        body.lines().map(line).collect::<String>()
    )
}

fn faults(ir: &Store, stage: Stage) -> Vec<String> {
    sil()
        .verifier_errors(ir, ir.root(), stage)
        .unwrap()
        .into_iter()
        .map(|fault| fault.message)
        .collect()
}

/// The first step after which the program is ill-formed, with the faults. The last step must be valid as input too.
fn first_broken_step(trace: &mut Trace) -> Option<(usize, Vec<String>)> {
    assert_eq!(trace.stopped(), None);
    let last = trace.len();
    let stages = (1..=last)
        .map(|step| (step, Stage::During(LOWER)))
        .chain([(last, Stage::Input)]);
    stages
        .map(|(step, stage)| (step, faults(trace.seek(step), stage)))
        .find(|(_, faults)| !faults.is_empty())
}

/// Each declined rewrite as `rule subject`.
fn declined(trace: &Trace) -> Vec<String> {
    let all = trace.journal().declined().iter();
    all.map(|declined| format!("{} {}", declined.rule.name, trace.ir().str(declined.label)))
        .collect()
}

/// What comparisons see of each node: all but names and notes.
fn meaning(ir: &Store) -> Vec<String> {
    meaning_below(ir, ir.root())
}

fn meaning_below(ir: &Store, top: irstep::ir::NodeId) -> Vec<String> {
    let numbers: std::collections::HashMap<_, _> = ir.subtree(top).zip(0..).collect();
    let describe = |node| {
        let is_named = matches!(
            sil().shape(ir, node),
            irstep::ir::Shape::Binder | irstep::ir::Shape::Block
        );
        let text = if is_named || ir.target(node).is_some() {
            ""
        } else {
            ir.str(ir.text(node))
        };
        format!(
            "{} {text} {} {:?}",
            ir.kind(node),
            ir.str(ir.extra(node)),
            ir.target(node).map(|target| numbers[&target])
        )
    };
    ir.subtree(top).map(describe).collect()
}

fn assert_same_meaning(name: &str, actual: &str, expected: &str) {
    let (actual, expected) = (meaning(&parse(actual)), meaning(&parse(expected)));
    assert_eq!(
        actual.iter().zip(&expected).find(|(a, b)| a != b),
        None,
        "{name}"
    );
    assert_eq!(actual.len(), expected.len(), "{name}");
}
