//! What `--log-actions-to` writes: each run of a pass, and each pattern that it tries.

use std::ops::Range;

/// One pattern, tried on one operation. The log does not say whether it applied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attempt {
    /// The pattern's C++ name, which is what `disable-patterns` takes.
    pub pattern: String,
    /// The operation, with `{...}` for its regions.
    pub operation: String,
    /// Whether the greedy driver tried it. A conversion cannot be stopped part-way.
    pub is_greedy: bool,
}

/// One run of a pass, on one operation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Execution {
    /// The pass's C++ name.
    pub pass: String,
    /// How many runs began before it, which is how the `pass-execution` counter counts.
    pub number: usize,
    /// Its attempts, and those of the passes that it runs in turn.
    pub attempts: Range<usize>,
    /// Whether it runs the greedy driver, which may only fold.
    pub is_greedy: bool,
}

#[derive(Debug, Default)]
pub struct Actions {
    /// In the order in which the `apply-pattern` counter counts them.
    pub attempts: Vec<Attempt>,
    /// In the order in which they end, which is that of their dumps.
    pub executions: Vec<Execution>,
}

impl Actions {
    pub fn read(log: &str) -> Actions {
        let mut actions = Actions::default();
        let (mut open, mut greedy_depth) = (Vec::new(), 0usize);
        for line in log.lines() {
            if let Some((_, action)) = line.split_once(" Action ") {
                if let Some(rest) = action.strip_prefix("`pass-execution` running `") {
                    let pass = rest.split('`').next().unwrap_or(rest);
                    let number = actions.executions.len() + open.len();
                    let first = actions.attempts.len();
                    open.push(Execution {
                        pass: pass.to_owned(),
                        number,
                        attempts: first..first,
                        is_greedy: false,
                    });
                } else if action.starts_with("GreedyPatternRewriteIteration") {
                    greedy_depth += 1;
                    open.iter_mut()
                        .for_each(|it: &mut Execution| it.is_greedy = true);
                } else if let Some(rest) = action.strip_prefix("`apply-pattern pattern: ") {
                    let (pattern, operation) = split_attempt(rest);
                    actions.attempts.push(Attempt {
                        pattern: pattern.to_owned(),
                        operation: operation.to_owned(),
                        is_greedy: greedy_depth > 0,
                    });
                    open.iter_mut().for_each(|it| it.attempts.end += 1);
                }
            } else if line.ends_with("] completed `GreedyPatternRewriteIteration`") {
                greedy_depth = greedy_depth.saturating_sub(1);
            } else if line.ends_with("] completed `pass-execution`") {
                actions.executions.extend(open.pop());
            }
        }
        // A crash leaves its passes unfinished.
        actions.executions.extend(open.into_iter().rev());
        actions
    }
}

/// The indices of the attempts that may have applied.
///
/// The driver tries an operation's patterns in turn, and leaves it when one applies. So an attempt has failed if the
/// next one is a new pattern on the same operation. If the same operation is visited again, its first pattern repeats.
pub fn may_have_applied(attempts: &[Attempt]) -> Vec<usize> {
    let mut applied = Vec::new();
    let mut start = 0;
    for visit in attempts.chunk_by(|a, b| a.operation == b.operation) {
        let repeats = (1..visit.len()).filter(|&next| visit[next].pattern == visit[0].pattern);
        applied.extend(repeats.chain([visit.len()]).map(|next| start + next - 1));
        start += visit.len();
    }
    applied
}

/// Splits `NAME (OPERATION)` and its closing quote. A name has brackets of its own, and may be empty.
fn split_attempt(text: &str) -> (&str, &str) {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '<' | '(' => depth += 1,
            '>' | ')' => depth -= 1,
            ' ' if depth == 0 && text[at..].starts_with(" (") => {
                let operation = &text[at + 2..];
                return (
                    &text[..at],
                    operation.strip_suffix(")`").unwrap_or(operation),
                );
            }
            _ => {}
        }
    }
    (text, "")
}

/// A pattern's name without namespaces, also in its template arguments.
pub fn short_name(pattern: &str) -> String {
    let pattern = pattern
        .replace("(anonymous namespace)::", "")
        .replace("{anonymous}::", "");
    let parts = pattern.split_inclusive(['<', ',', ' ', '(']);
    parts
        .map(|part| part.rsplit("::").next().unwrap_or(part))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\
[thread t] begins (no breakpoint) Action `pass-execution` running `InlinerPass` on Operation `builtin.module` (module {...})`
[thread t] begins (no breakpoint) Action `pass-execution` running `Canonicalizer` on Operation `func.func` (func.func @f() {...})`
[thread t] begins (no breakpoint) Action GreedyPatternRewriteIteration(1) (Region #0 for op func.func @f() {...})`
[thread t] begins (no breakpoint) Action `apply-pattern pattern: (anonymous namespace)::A (%0 = a.b (%x))`
[thread t] completed `apply-pattern`
[thread t] begins (no breakpoint) Action `apply-pattern pattern: mlir::B<mlir::a::BOp, (mlir::Kind)1> (%0 = a.b (%x))`
[thread t] completed `apply-pattern`
[thread t] begins (no breakpoint) Action `apply-pattern pattern: (anonymous namespace)::A (%0 = a.b (%x))`
[thread t] completed `apply-pattern`
[thread t] completed `GreedyPatternRewriteIteration`
[thread t] completed `pass-execution`
[thread t] begins (no breakpoint) Action `apply-pattern pattern:  (a.c)`
[thread t] completed `apply-pattern`
[thread t] completed `pass-execution`
";

    #[test]
    fn attempts_are_read_with_their_passes() {
        let actions = Actions::read(LOG);
        let attempts: Vec<_> = (actions.attempts.iter())
            .map(|tried| {
                (
                    short_name(&tried.pattern),
                    &*tried.operation,
                    tried.is_greedy,
                )
            })
            .collect();
        assert_eq!(
            attempts,
            [
                ("A".to_owned(), "%0 = a.b (%x)", true),
                ("B<BOp, (Kind)1>".to_owned(), "%0 = a.b (%x)", true),
                ("A".to_owned(), "%0 = a.b (%x)", true),
                (String::new(), "a.c", false),
            ]
        );
        let executions: Vec<_> = (actions.executions.iter())
            .map(|execution| (&*execution.pass, execution.attempts.clone()))
            .collect();
        assert_eq!(executions, [("Canonicalizer", 0..3), ("InlinerPass", 0..4)]);
    }

    #[test]
    fn only_the_last_pattern_of_a_visit_may_have_applied() {
        assert_eq!(may_have_applied(&Actions::read(LOG).attempts), [1, 2, 3]);
    }
}
