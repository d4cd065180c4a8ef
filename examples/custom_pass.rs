//! A pass from outside irstep, in the debugger: it folds arithmetic on Flambda's integer constants.
//!
//! ```sh
//! cargo run --example custom_pass -- examples/constants.flambda -p fold-constants,simplify
//! ```

use irstep::args;
use irstep::dialects::flambda::Flambda;
use irstep::dialects::flambda::term::{Kind, Term};
use irstep::ir::{Build, Dialect, NodeId, Options, Pass, Rewriter, Rule, RuleKind, Stop, Store};
use std::process::ExitCode;

static FOLD_CONSTANTS: Pass = Pass {
    name: "fold-constants",
    summary: "Works out sums and products of integer constants.",
    origin: "An example of a pass in another crate.",
    options: &[],
    rules: &[&FOLD, &NOT_CONSTANT],
    run,
};

static FOLD: Rule = Rule {
    name: "fold",
    kind: RuleKind::Optional,
    summary: "Replaces a sum or a product by its value, if both operands are bound to constants.",
    before: "(let (a/1 Const(2) b/2 (+<> a/1 a/1)) b/2)",
    after: "(let (a/1 Const(2) b/2 Const(4)) b/2)",
};

static NOT_CONSTANT: Rule = Rule {
    name: "not-constant",
    kind: RuleKind::Decline,
    summary: "An operand is not bound to a constant.",
    before: "(let (b/2 (+<> x/1 x/1)) b/2)",
    after: "",
};

fn run(rw: &mut Rewriter, _: &Options) -> Result<(), Stop> {
    let terms: Vec<NodeId> = rw
        .subtree(rw.root())
        .filter(|&node| Kind::of(rw, node) == Kind::Primitive)
        .collect();
    for term in terms {
        let Term::Primitive { args } = Term::of(rw, term) else {
            continue;
        };
        let (operation, [left, right]): (fn(i64, i64) -> i64, _) =
            match (rw.str(rw.text(term)), &args.to_vec(rw)[..]) {
                ("+", &[left, right]) => (i64::wrapping_add, [left, right]),
                ("*", &[left, right]) => (i64::wrapping_mul, [left, right]),
                _ => continue,
            };
        let Some(name) = rw.prev(term) else { continue };
        rw.enter(Flambda.function_of(rw, term).unwrap_or(rw.root()));
        match (constant(rw, left), constant(rw, right)) {
            (Some(a), Some(b)) if rw.allows(&FOLD, name) => {
                // OCaml's integers have 63 bits.
                let value = rw.intern(&(operation(a, b) << 1 >> 1).to_string());
                let folded = rw.make(Kind::Immediate, value);
                rw.replace(term, folded);
                rw.step(
                    &FOLD,
                    name,
                    "{0} and {1} are constants, so {2} is {3}.",
                    args![left, right, name, value],
                )?;
            }
            (Some(_), Some(_)) => {}
            (a, _) => {
                let blocker = if a.is_none() { left } else { right };
                rw.decline(
                    &NOT_CONSTANT,
                    name,
                    Some(blocker),
                    "{0} stays: {1} is no constant.",
                    args![name, blocker],
                );
            }
        }
    }
    Ok(())
}

/// The integer that a variable is bound to.
fn constant(ir: &Store, variable: NodeId) -> Option<i64> {
    let binder = ir.target(variable).filter(|&binder| {
        ir.parent(binder)
            .is_some_and(|parent| Kind::of(ir, parent) == Kind::Binding)
    })?;
    let definition = ir
        .next(binder)
        .filter(|&term| Kind::of(ir, term) == Kind::Immediate)?;
    ir.str(ir.text(definition)).parse().ok()
}

fn main() -> ExitCode {
    static PASSES: [&Pass; 1] = [&FOLD_CONSTANTS];
    irstep::cli::main(&PASSES)
}
