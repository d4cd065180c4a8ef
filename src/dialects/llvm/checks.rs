//! The run-time checks that a function still makes: branches to a call that never returns, such as a panic or a trap.
//!
//! No pass says why it kept one. What can be told from the code is when it fails, where the tested values come from,
//! and what the branches before it establish about them.

use super::semantics::Llvm;
use crate::dialects::lines::{Kind, opcode};
use crate::graph::{Cfg, Dominators, Loops, Vertex};
use crate::ir::{Dialect, Leftover, NodeId, Semantics, Store, summary};
use rustc_hash::FxHashSet;

/// How many levels of instructions are written out as one expression.
const DEPTH: usize = 3;

/// How many dominating blocks are searched for branches that test the same values.
const DOMINATORS: usize = 200;

/// How many of those branches are quoted.
const QUOTED: usize = 3;

/// Each predicate of `icmp` with its sign, and the sign of its negation.
#[rustfmt::skip]
const PREDICATES: [(&str, &str, &str); 10] = [
    ("eq", "==", "!="), ("ne", "!=", "=="),
    ("ult", "<", ">="), ("ule", "<=", ">"), ("ugt", ">", "<="), ("uge", ">=", "<"),
    ("slt", "<s", ">=s"), ("sle", "<=s", ">s"), ("sgt", ">s", "<=s"), ("sge", ">=s", "<s"),
];

#[rustfmt::skip]
const OPERATORS: [(&str, &str); 8] = [
    ("add", "+"), ("sub", "-"), ("mul", "*"), ("shl", "<<"), ("lshr", ">>"), ("and", "&"), ("or", "|"), ("xor", "^"),
];

pub(super) fn leftovers(dialect: &dyn Dialect, ir: &Store) -> Vec<Leftover> {
    let checks = |function| {
        let cfg = Cfg::of(dialect, ir, function);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let function = Function {
            dialect,
            ir,
            cfg,
            dominators,
            loops,
        };
        function.checks()
    };
    dialect.functions(ir).into_iter().flat_map(checks).collect()
}

struct Function<'a> {
    dialect: &'a dyn Dialect,
    ir: &'a Store,
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
}

/// A condition in words, and the definitions of the values that it names.
struct Condition {
    text: String,
    values: Vec<NodeId>,
}

impl Function<'_> {
    fn checks(&self) -> Vec<Leftover> {
        let mut checks = Vec::new();
        for failure in self.cfg.vertices() {
            let Some(call) = self.final_call(failure) else {
                continue;
            };
            // Checks that share a failure may each reach it through a block of their own.
            let (mut pending, mut seen) = (vec![failure], FxHashSet::from_iter([failure]));
            while let Some(target) = pending.pop() {
                for &block in self.cfg.predecessors(target) {
                    if self.cfg.successors(block).len() > 1 {
                        checks.extend(self.check(block, target, call));
                    } else if seen.insert(block) {
                        pending.push(block);
                    }
                }
            }
        }
        checks
    }

    fn terminator(&self, block: Vertex) -> Option<NodeId> {
        self.ir.last(self.cfg.block(block))
    }

    /// The call at the end of a block from which control does not return.
    fn final_call(&self, block: Vertex) -> Option<NodeId> {
        let (ir, last) = (self.ir, self.terminator(block)?);
        match opcode(ir, last) {
            "unreachable" => ir.prev(last).filter(|&call| opcode(ir, call) == "call"),
            "invoke" => {
                let normal = *self.dialect.successors(ir, self.cfg.block(block)).first()?;
                (opcode(ir, ir.first(normal)?) == "unreachable").then_some(last)
            }
            _ => None,
        }
    }

    fn check(&self, block: Vertex, failure: Vertex, call: NodeId) -> Option<Leftover> {
        let Condition { text, values } = self.condition(block, failure)?;
        let callee = Llvm.callee(self.ir, call)?;
        let mut sentences = vec![format!(
            "{callee} is called if {text}, and no pass has ruled that out."
        )];
        let origins = self.origins(&values);
        if !origins.is_empty() {
            sentences.push(format!("{}.", origins.join("; ")));
        }
        let known = self.established(block, &values);
        sentences.push(match known.len() {
            0 => "No branch before it tests these values directly.".to_owned(),
            1..=QUOTED => format!("The branches before it establish {}.", known.join(" and ")),
            _ => format!(
                "The nearest branches before it establish {}.",
                known[..QUOTED].join(" and ")
            ),
        });
        sentences.push(match self.loops.innermost(block) {
            None => "The check is not in a loop.".to_owned(),
            Some(header) => self.describe_loop(header),
        });
        Some(Leftover {
            kind: "check",
            node: call,
            cause: self.terminator(block)?,
            reason: sentences.join(" "),
        })
    }

    fn describe_loop(&self, header: Vertex) -> String {
        let mut latches = (self.cfg.predecessors(header).iter())
            .filter(|&&block| self.loops.contains(header, block));
        let goes_on = match (latches.next(), latches.next()) {
            (Some(&latch), None) => self.condition(latch, header),
            _ => None,
        };
        match goes_on {
            Some(Condition { text, .. }) => {
                format!("The check is inside a loop, which goes on while {text}.")
            }
            None => "The check is inside a loop.".to_owned(),
        }
    }

    /// The conditions on any of these values that hold whenever control reaches a block, the nearest first.
    fn established(&self, block: Vertex, values: &[NodeId]) -> Vec<String> {
        let on_entry = |block| {
            // A loop's header is also entered from within the loop, which the same condition dominates.
            let mut entries = (self.cfg.predecessors(block).iter())
                .filter(|&&other| !self.dominators.dominates(block, other));
            match (entries.next(), entries.next()) {
                (Some(&only), None) => self.condition(only, block),
                _ => None,
            }
        };
        (self.dominators.ancestors(block).take(DOMINATORS))
            .filter_map(on_entry)
            .filter(|condition| condition.values.iter().any(|it| values.contains(it)))
            .map(|condition| condition.text)
            .collect()
    }

    /// When a conditional branch or a switch goes from one block to another.
    fn condition(&self, from: Vertex, to: Vertex) -> Option<Condition> {
        let (ir, branch) = (self.ir, self.terminator(from)?);
        let targets = self.dialect.successors(ir, self.cfg.block(from));
        let tested = self.operands(branch).next()?;
        let mut values = Vec::new();
        let text = match (opcode(ir, branch), &targets[..]) {
            ("br", &[if_true, if_false]) if if_true != if_false => {
                let holds = if_true == self.cfg.block(to);
                self.comparison(tested, holds, 1, &mut values)
                    .unwrap_or_else(|| format!("{} is {holds}", self.value(tested, 0, &mut values)))
            }
            ("switch", _) => format!(
                "the switch on {} goes to {}",
                self.value(tested, 1, &mut values),
                ir.str(ir.name(self.cfg.block(to)))
            ),
            _ => return None,
        };
        Some(Condition { text, values })
    }

    /// The definitions of the values that an instruction uses.
    fn operands(&self, instruction: NodeId) -> impl Iterator<Item = NodeId> {
        let ir = self.ir;
        let targets = ir
            .children(instruction)
            .filter_map(|child| ir.target(child));
        targets.filter(|&target| Kind::of(ir, target) == Kind::Binder)
    }

    /// A value that `icmp` defines, or its negation.
    fn comparison(
        &self,
        value: NodeId,
        holds: bool,
        depth: usize,
        values: &mut Vec<NodeId>,
    ) -> Option<String> {
        let instruction = self.ir.parent(value)?;
        if opcode(self.ir, instruction) != "icmp" {
            return None;
        }
        let code = summary(self.dialect, self.ir, instruction, 400);
        let is_used = |(name, ..): &&(&str, &str, &str)| code.split(' ').any(|word| word == *name);
        let &(_, sign, negated) = PREDICATES.iter().find(is_used)?;
        self.infix(
            instruction,
            if holds { sign } else { negated },
            depth,
            values,
        )
    }

    /// A value as an expression, down to [`DEPTH`]. Those that are left as names are added to `values`.
    fn value(&self, value: NodeId, depth: usize, values: &mut Vec<NodeId>) -> String {
        let ir = self.ir;
        let mut expanded = || {
            let instruction = ir.parent(value)?;
            if opcode(ir, instruction) == "zext" {
                return Some(self.value(self.operands(instruction).next()?, depth + 1, values));
            }
            let text = match OPERATORS.iter().find(|it| it.0 == opcode(ir, instruction)) {
                Some((_, sign)) => self.infix(instruction, sign, depth + 1, values)?,
                None => self.comparison(value, true, depth + 1, values)?,
            };
            Some(format!("({text})"))
        };
        if depth < DEPTH
            && let Some(text) = expanded()
        {
            return text;
        }
        if !values.contains(&value) {
            values.push(value);
        }
        ir.str(ir.name(value)).to_owned()
    }

    /// An instruction with two operands, each of them a name or a simple constant.
    fn infix(
        &self,
        instruction: NodeId,
        sign: &str,
        depth: usize,
        values: &mut Vec<NodeId>,
    ) -> Option<String> {
        let code = summary(self.dialect, self.ir, instruction, 400);
        if code.contains(['(', '<', '"']) {
            return None;
        }
        let mut parts = code.split(", ");
        let words = [parts.next()?.rsplit(' ').next()?, parts.next()?];
        let mut operands = self.operands(instruction);
        let [left, right] = words.map(|word| match word.starts_with('%') {
            true => Some(self.value(operands.next()?, depth, values)),
            false => Some(word.to_owned()),
        });
        Some(match (left?, right?) {
            (left, right) if sign == "+" && right.starts_with('-') => {
                format!("{left} - {}", &right[1..])
            }
            (left, right) => format!("{left} {sign} {right}"),
        })
    }

    /// Clauses on where values come from.
    fn origins(&self, values: &[NodeId]) -> Vec<String> {
        let ir = self.ir;
        let is_parameter = |&value: &NodeId| {
            ir.parent(value)
                .is_some_and(|it| Kind::of(ir, it) == Kind::Header)
        };
        let (parameters, others): (Vec<NodeId>, Vec<NodeId>) =
            values.iter().partition(|it| is_parameter(it));
        let names: Vec<&str> = parameters.iter().map(|&it| ir.str(ir.name(it))).collect();
        let mut clauses = match &names[..] {
            [] => Vec::new(),
            [only] => vec![format!("{only} comes from the caller")],
            _ => vec![format!("{} come from the caller", names.join(" and "))],
        };
        clauses.extend(others.into_iter().filter_map(|it| self.origin(it)));
        clauses
    }

    /// Where an instruction's value comes from, if that says why little is known about it.
    fn origin(&self, value: NodeId) -> Option<String> {
        let (ir, definition) = (self.ir, self.ir.parent(value)?);
        let is_in_header =
            || (self.cfg.holding(ir, value)).is_some_and(|it| self.loops.is_header(it));
        let origin = match opcode(ir, definition) {
            "load" => "is loaded from memory".to_owned(),
            "phi" if is_in_header() => "changes from one iteration to the next".to_owned(),
            "phi" => "depends on the path taken".to_owned(),
            _ => format!("is the result of {}", Llvm.callee(ir, definition)?),
        };
        Some(format!("{} {origin}", ir.str(ir.name(value))))
    }
}

#[test]
fn a_check_is_explained_by_its_condition_and_the_branches_before_it() {
    let code = "
define void @f(ptr %a, i64 %len, i64 %n) {
start:
  %empty = icmp eq i64 %n, 0
  br i1 %empty, label %done, label %guard
guard:
  %last = add i64 %n, -1
  %fits = icmp ugt i64 %len, %last
  br i1 %fits, label %loop, label %panic
loop:
  %i = phi i64 [ 0, %guard ], [ %next, %body ]
  %k = load i64, ptr %a
  %below = icmp slt i64 %k, %i
  br i1 %below, label %detour, label %body
detour:
  br label %panic
body:
  %next = add nuw i64 %i, 1
  %end = icmp eq i64 %next, %n
  br i1 %end, label %done, label %loop
panic:
  call void @fail()
  unreachable
done:
  ret void
}";
    let ir = super::LLVM.parse(code).unwrap();
    let reasons = Vec::from_iter(leftovers(&super::LLVM, &ir).into_iter().map(|it| it.reason));
    let expected = [
        "fail is called if %len <= (%n - 1), and no pass has ruled that out. %len and %n come from the caller. \
         The branches before it establish %n != 0. The check is not in a loop.",
        "fail is called if %k <s %i, and no pass has ruled that out. %k is loaded from memory; %i changes from one \
         iteration to the next. No branch before it tests these values directly. The check is inside a loop, which \
         goes on while (%i + 1) != %n.",
    ];
    assert_eq!(reasons, expected);
}
