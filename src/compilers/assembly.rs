//! The final code of each function, cut out of an assembly file.

use super::llvm::Spellings;
use super::process::read_lossy;
use super::{Function, Run};
use crate::dialects::asm::ASM;
use crate::logs::Stream;
use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

/// Whether a run got as far as assembly.
pub(super) fn is_product(run: &Run) -> bool {
    run.output.status.success() && run.product.extension().is_some_and(|it| it == "s")
}

/// The last states of these functions.
pub(super) fn streams(
    run: &Run,
    functions: &[&Function],
    spellings: &Spellings,
    first_column: u32,
) -> Result<Vec<Stream>> {
    if !is_product(run) {
        return Ok(Vec::new());
    }
    let symbols: FxHashSet<&str> = functions.iter().map(|it| &*it.symbol).collect();
    let bodies = bodies(&read_lossy(&run.product)?, first_column, |label| {
        // Mach-O puts an underscore before each symbol.
        let symbol = symbols
            .get(label)
            .or_else(|| symbols.get(label.strip_prefix('_')?));
        symbol.map(|&symbol| symbol.to_owned())
    });
    if let ([function], []) = (functions, &bodies[..])
        && !function.symbol.is_empty()
    {
        let name = &function.name;
        return Ok(vec![Stream::warning(format!(
            "{name} has no assembly: it is inlined into its callers, merged with another function or unused"
        ))]);
    }
    let state = |body: Body| {
        Stream::state(
            "assembly",
            &body.symbol,
            &ASM,
            spellings.text(&body.text).into_owned(),
        )
    };
    Ok(bodies.into_iter().map(state).collect())
}

/// A function's labels and instructions.
pub(super) struct Body {
    pub symbol: String,
    /// Each instruction has its location in a comment, as in LLVM's dumps.
    pub text: String,
    /// The file and line of its first location.
    pub start: Option<(String, u32)>,
}

/// Cuts out each function for whose label `symbol` gives a name.
/// `first_column` is the number that the compiler gives to the start of a source line.
pub(super) fn bodies(
    assembly: &str,
    first_column: u32,
    symbol: impl Fn(&str) -> Option<String>,
) -> Vec<Body> {
    let (mut bodies, mut open) = (Vec::new(), None::<Body>);
    let (mut files, mut location) = (FxHashMap::default(), String::new());
    for line in assembly.lines() {
        let (code, comment) = split_comment(line.trim_ascii());
        let mut words = code.split_ascii_whitespace();
        let (first, label) = (words.next().unwrap_or_default(), code.strip_suffix(':'));
        if first == ".file" {
            files.extend(words.next().zip(path_of(code)));
        }
        if let Some(symbol) = label.and_then(|label| symbol(label.trim_matches('"'))) {
            let (text, start) = (format!("{symbol}:\n"), None);
            bodies.extend(open.replace(Body {
                symbol,
                text,
                start,
            }));
            location.clear();
            continue;
        }
        let Some(body) = &mut open else { continue };
        match (first, label) {
            (".size" | ".cfi_endproc", _) => bodies.extend(open.take()),
            (_, Some(label)) if label.contains("func_end") => bodies.extend(open.take()),
            (_, Some(label)) if is_for_debuggers(label) => {}
            (_, Some(label)) => body.text.extend([label, ":\n"]),
            (".loc", _) => {
                let file = words.next().and_then(|number| files.get(number));
                let mut number = || words.next().map_or(0, |it| it.parse().unwrap_or(0));
                location = match (file, number(), number()) {
                    (None, ..) | (_, 0, _) => String::new(),
                    (Some(file), line, column) => {
                        body.start.get_or_insert((String::clone(file), line));
                        let column = column.saturating_add(1 - first_column);
                        // Only the comment has the inlining stack.
                        let callers = comment.find(" @[").map_or("", |at| &comment[at..]);
                        format!(" ; {file}:{line}:{column}{callers}")
                    }
                };
            }
            _ if first.is_empty() || first.starts_with('.') => {}
            _ => {
                let instruction = code.replace('\t', " ");
                body.text.extend(["  ", &instruction, &location, "\n"]);
            }
        }
    }
    bodies
}

/// The path in `.file 1 "folder" "name"`, whose folder may be left out.
fn path_of(directive: &str) -> Option<String> {
    let mut strings = directive.split('"').skip(1).step_by(2);
    let first = strings.next()?;
    let path = Path::new(first).join(strings.next().unwrap_or_default());
    let path = path.strip_prefix(".").unwrap_or(&path);
    Some(path.components().as_path().display().to_string())
}

/// Targets differ in how comments start. On Arm, `#` starts a number, but no blank follows it there.
fn split_comment(line: &str) -> (&str, &str) {
    let starts = ["# ", "//", "; ", "@ "].into_iter();
    let is_outside_string = |&at: &usize| line[..at].matches('"').count().is_multiple_of(2);
    let start = starts
        .filter_map(|start| line.find(start))
        .filter(is_outside_string)
        .min();
    let start = if line.starts_with('#') {
        Some(0)
    } else {
        start
    };
    let (code, comment) = line.split_at(start.unwrap_or(line.len()));
    (code.trim_end_matches('#').trim_ascii_end(), comment)
}

/// Whether a label only marks a place for debug information or unwinding.
fn is_for_debuggers(label: &str) -> bool {
    let name = label.trim_start_matches('.');
    name.starts_with("Ltmp") || name.starts_with("Lfunc_begin")
}

#[test]
fn a_function_is_cut_out_with_its_locations() {
    let assembly = r#"
	.file	1 "/src" "x.c" md5 0x08
f:                                      # @f
.Lfunc_begin0:
	.loc	1 5 24 prologue_end             # x.c:5:24 @[ x.c:9:3 ]
	testq	%rdx, %rdx                      # a comment
# %bb.1:
.Ltmp0:
	.loc	1 0 3 is_stmt 0
.LBB0_2:                                // %loop
	add	x0, x0, #4
.Lfunc_end0:
g:
	ret
	.size	g, .-g
"#;
    let [body] = &bodies(assembly, 1, |label| {
        (label == "f").then(|| label.to_owned())
    })[..] else {
        panic!("there should be one");
    };
    let expected =
        "f:\n  testq %rdx, %rdx ; /src/x.c:5:24 @[ x.c:9:3 ]\n.LBB0_2:\n  add x0, x0, #4\n";
    assert_eq!(body.text, expected);
}
