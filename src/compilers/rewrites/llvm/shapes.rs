//! Recognising a step in code that is being cut down, where names and positions do not last.
//!
//! A shape is an instruction with `%` for each local name, and without its result, attributes, metadata and comment.

use rustc_hash::{FxHashMap, FxHashSet};
use shell_words::quote;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// A local name, as an extended regular expression.
const NAME: &str = r#"%("[^"]*"|[-$._[:alnum:]]+)"#;

/// A number for each shape.
type Counts = BTreeMap<String, isize>;

struct Instruction<'t> {
    result: Option<&'t str>,
    shape: String,
    operands: Vec<&'t str>,
}

fn instructions(code: &str) -> impl Iterator<Item = Instruction<'_>> {
    let lines = code.lines().filter(|line| line.starts_with("  "));
    lines.filter_map(|line| {
        let line = [" ;", ", !", " #"]
            .iter()
            .fold(line, |line, end| line.split(end).next().unwrap_or(line));
        let (result, mut rest) = match line.trim().split_once(" = ") {
            Some((result, rest)) if result.starts_with('%') => (Some(result), rest),
            _ => (None, line.trim()),
        };
        let (mut shape, mut operands) = (String::new(), Vec::new());
        while let Some(at) = rest.find('%') {
            let end = crate::dialects::llvm::name_end(rest, at + 1);
            shape += &rest[..=at];
            operands.push(&rest[at..end]);
            rest = &rest[end..];
        }
        shape += rest;
        (!shape.is_empty()).then_some(Instruction {
            result,
            shape,
            operands,
        })
    })
}

/// How often each shape occurs.
pub(super) fn shapes(code: &str) -> Counts {
    let mut shapes = Counts::new();
    instructions(code).for_each(|it| *shapes.entry(it.shape).or_default() += 1);
    shapes
}

/// By how much each shape is more frequent in `new`.
pub(super) fn growth(old: &Counts, new: &Counts) -> Counts {
    let mut growth = new.clone();
    for (shape, count) in old {
        *growth.entry(shape.clone()).or_default() -= count;
    }
    growth
}

/// An instruction of one shape that has, as one of its operands, the result of an earlier one of another.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    definition: String,
    user: String,
    operand: usize,
}

fn edges(code: &str, is_wanted: impl Fn(&Instruction) -> bool) -> BTreeSet<Edge> {
    let (mut definitions, mut edges) = (FxHashMap::<&str, String>::default(), BTreeSet::new());
    for it in instructions(code) {
        if is_wanted(&it) {
            edges.extend(
                it.operands
                    .iter()
                    .enumerate()
                    .filter_map(|(operand, name)| {
                        Some(Edge {
                            definition: definitions.get(name)?.clone(),
                            user: it.shape.clone(),
                            operand,
                        })
                    }),
            );
        }
        definitions.extend(it.result.map(|result| (result, it.shape)));
    }
    edges
}

/// What shows that a pass still makes a step. It is displayed as shell commands, which exit unless the file `$1` and the
/// pass's result `$after` show them all.
pub(super) struct Signs {
    /// The shapes that both the step and the whole pass make more frequent or rarer.
    growth: Counts,
    /// Where the operands of the rewritten instructions come from. Without these, `(x + 1) < x` would be cut down to
    /// `x < x`, which folds for another reason.
    edges: BTreeSet<Edge>,
}

impl Signs {
    pub fn of([before, after]: &[String; 2], [input, output]: [&str; 2]) -> Signs {
        let by_pass = growth(&shapes(input), &shapes(output));
        let mut growth = growth(&shapes(before), &shapes(after));
        growth.retain(|shape, growth| by_pass.get(shape).is_some_and(|whole| whole * *growth > 0));
        let kept = FxHashSet::from_iter(instructions(after).map(|it| (it.shape, it.operands)));
        let is_rewritten = |it: &Instruction| {
            growth.get(&it.shape).is_some_and(|&growth| growth < 0)
                && !kept.contains(&(it.shape.clone(), it.operands.clone()))
        };
        let (mut of_step, of_input) = (edges(before, is_rewritten), edges(input, |_| true));
        of_step.retain(|edge| of_input.contains(edge));
        Signs {
            growth,
            edges: of_step,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.growth.is_empty()
    }
}

impl fmt::Display for Signs {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (shape, &growth) in &self.growth {
            let line = format!("^ +(%.* = )?{}($|, !| #| +;)", pattern(shape, None));
            let (count, order) = (
                format!("grep -cE -e {}", quote(&line)),
                if growth > 0 { "-gt" } else { "-lt" },
            );
            writeln!(
                f,
                "[ $(printf '%s\\n' \"$after\" | {count}) {order} $({count} \"$1\") ] || exit 1"
            )?;
        }
        for Edge {
            definition,
            user,
            operand,
        } in &self.edges
        {
            let (definition, user) = (pattern(definition, None), pattern(user, Some(*operand)));
            let lines = format!("({NAME}) = {definition}[~, ].* {user}[~, ]");
            writeln!(
                f,
                "tr '\\n' '~' <\"$1\" | grep -qE -e {} || exit 1",
                quote(&lines)
            )?;
        }
        Ok(())
    }
}

/// The extended regular expression for a shape. One of its operands may be what the first group has matched.
fn pattern(shape: &str, matched: Option<usize>) -> String {
    let mut operands = 0..;
    let part = |character| match character {
        '%' if operands.next() == matched => r"\1".to_owned(),
        '%' => NAME.to_owned(),
        _ if r".[\()*+?{|^$".contains(character) => format!("\\{character}"),
        _ => character.to_string(),
    };
    shape.chars().map(part).collect()
}
