//! Reading, comparing and address lowering, with the real compiler as the judge.

use super::{LOWER, assert_same_meaning, faults, meaning_below, parse, reprint, sil};
use crate::common::{self, irstep};
use irstep::ir::{Shape, Stage};
use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Output, Stdio};
use tempfile::NamedTempFile;

pub(super) const MODULES: [&str; 5] = ["algorithms", "models", "tasks", "imports", "interpreter"];

/// Compiles a file of `tests/sil/swift`, and gives the standard output and the standard error.
pub(crate) fn compile(module: &str, flags: &str) -> [String; 2] {
    let output = Command::new("swift-frontend")
        .args(["-frontend", "-parse-as-library", "-module-name", "M"])
        .args(flags.split(' '))
        .arg(format!("{module}.swift"))
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sil/swift"))
        .output()
        .expect("swift-frontend is on PATH");
    let Output { stdout, stderr, .. } = output;
    let texts = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{module} {flags}: {}", texts[1]);
    texts
}

fn saved(text: &str) -> NamedTempFile {
    let mut file = NamedTempFile::with_suffix(".sil").unwrap();
    file.write_all(text.as_bytes()).unwrap();
    file
}

/// What `sil-opt` prints for a module, without comments, if it accepts it.
pub(crate) fn sil_opt(text: &str, flags: &[&str]) -> Option<String> {
    let file = saved(text);
    // On some malformed declarations it prints errors for ever.
    let output = Command::new("timeout")
        .args(["10", "sil-opt", "-module-name", "M"])
        .args(flags)
        .arg(file.path())
        .stderr(Stdio::null())
        .output()
        .unwrap();
    assert_ne!(output.status.code(), Some(127), "sil-opt is not on PATH");
    let printed = String::from_utf8_lossy(&output.stdout);
    output.status.success().then(|| code_lines(&printed))
}

/// A text without its comments, its blank lines and its runs of blanks.
fn code_lines(text: &str) -> String {
    let without_comment = |line: &str| {
        let is_outside_strings = |&at: &usize| {
            let quotes = line[..at].replace("\\\\", "").replace("\\\"", "");
            quotes.matches('"').count().is_multiple_of(2)
        };
        let mut comments = line.match_indices("//").map(|(at, _)| at);
        let code = &line[..comments.find(is_outside_strings).unwrap_or(line.len())];
        code.split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .replace(" ,", ",")
    };
    let lines = text.lines().map(without_comment);
    let lines: Vec<String> = lines.filter(|line| !line.is_empty()).collect();
    lines.join("\n")
}

/// Each edge as its function and its two blocks, according to the compiler's `// Preds:` comments.
fn commented_edges(text: &str) -> BTreeSet<[&str; 3]> {
    let (mut edges, mut function) = (BTreeSet::new(), "");
    for line in text.lines() {
        if line.starts_with("sil ") {
            function = line
                .split(" : $")
                .next()
                .unwrap()
                .rsplit('@')
                .next()
                .unwrap();
        } else if let Some((_, predecessors)) = line.split_once("// Preds: ") {
            let block = line.split(['(', ':']).next().unwrap();
            edges.extend(predecessors.split(' ').map(|from| [function, from, block]));
        }
    }
    edges
}

/// The compiler prints no dominators. It prints its graph, from which they follow.
#[test]
#[ignore = "needs swiftc"]
fn what_swiftc_prints_opens_prints_back_and_has_its_control_flow() {
    let debug = "-g -Xllvm -sil-print-debuginfo";
    for module in MODULES {
        for flags in [
            "-emit-silgen".to_owned(),
            "-emit-sil -Onone".to_owned(),
            "-emit-sil -O".to_owned(),
            format!("-emit-sil -Onone {debug}"),
            format!("-emit-sil -O {debug}"),
        ] {
            let [text, _] = compile(module, &flags);
            let ir = parse(&text);
            assert_eq!(faults(&ir, Stage::Input), [""; 0], "{module} {flags}");
            let (printed, written) = (code_lines(&reprint(&text)), code_lines(&text));
            let mut lines = printed.lines().zip(written.lines());
            assert_eq!(lines.find(|(a, b)| a != b), None, "{module} {flags}");
            assert_eq!(printed.len(), written.len(), "{module} {flags}");

            let name = |node| ir.str(ir.text(node));
            let mut edges = BTreeSet::new();
            for function in sil().functions(&ir) {
                for block in ir.children(function) {
                    assert_eq!(sil().shape(&ir, block), Shape::Block);
                    let targets = sil().successors(&ir, block).into_iter();
                    edges.extend(targets.map(|to| [function, block, to].map(name)));
                }
            }
            let expected = commented_edges(&text);
            let odd = edges.symmetric_difference(&expected).next();
            assert_eq!(odd, None, "{module} {flags}");
        }
    }
}

const MUTATED: &str = include_str!("mutated.sil");

/// Each word may become another of its row.
const ALTERNATIVES: &[&str] = &[
    "Int32 Int64 Bool",
    "0 1 7",
    "0x3FC00000 0x40000000",
    "one two",
    "let var",
    "hidden public shared",
    "canonical raw",
    "lexical dynamic_lifetime",
    "noinline always_inline readonly readnone",
    "read write",
    "static dynamic unsafe",
    "v0 v1",
    "v6 v8",
    "bb2 bb3",
    "utf8 bytes",
    "Equatable Hashable",
    "_Concurrency _StringProcessing",
    "step scale times",
    "sadd_with_overflow_Int32 ssub_with_overflow_Int32",
];

/// The module with one word changed, or without one bracketed flag or one line that has no brace.
fn mutant(random: &mut fastrand::Rng) -> String {
    let mut lines: Vec<String> = MUTATED.lines().map(str::to_owned).collect();
    let at = random.usize(..lines.len());
    let line = &mut lines[at];
    let whole = if line.contains(['{', '}']) {
        0
    } else {
        line.len()
    };
    let mut edits = vec![(0..whole, "")];
    let flag = |(start, _)| Some((start..start + line[start..].find(']')? + 1, ""));
    edits.extend(line.match_indices('[').filter_map(flag));
    let mut start = 0;
    for word in line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
        let rows = ALTERNATIVES.iter().map(|row| row.split(' '));
        let others = rows.filter(|row| row.clone().any(|known| known == word));
        let others = others.flatten().filter(|&other| other != word);
        edits.extend(others.map(|other| (start..start + word.len(), other)));
        start += word.len() + 1;
    }
    let (range, replacement) = random.choice(edits).unwrap();
    line.replace_range(range, replacement);
    lines.join("\n") + "\n"
}

#[test]
#[ignore = "needs sil-opt"]
fn a_mutant_that_sil_opt_prints_differently_differs() {
    let (original, printed) = (saved(MUTATED), sil_opt(MUTATED, &[]).unwrap());
    let mut random = fastrand::Rng::with_seed(15);
    let mutants: BTreeSet<String> = (0..200).map(|_| mutant(&mut random)).collect();
    let mut judged = 0;
    for mutant in mutants {
        if sil_opt(&mutant, &[]).is_some_and(|other| other != printed) {
            let diff = irstep(&["diff", original.path().to_str().unwrap(), "-"], &mutant);
            let change = MUTATED.lines().zip(mutant.lines()).find(|(a, b)| a != b);
            assert_eq!(diff.code, 1, "{change:?}: {}{}", diff.out, diff.err);
            judged += 1;
        }
    }
    assert!(judged >= 40, "sil-opt accepted only {judged}");
}

#[test]
#[ignore = "needs sil-opt"]
fn other_names_and_the_compilers_own_spelling_do_not_differ() {
    let renamed = MUTATED.replace("%v", "%other").replace("bb", "block");
    let printed = sil_opt(MUTATED, &[]).unwrap();
    assert_eq!(sil_opt(&renamed, &[]).as_ref(), Some(&printed));
    let original = saved(MUTATED);
    for twin in [renamed, printed] {
        assert_same_meaning("twin", &twin, MUTATED);
        let diff = irstep(&["diff", original.path().to_str().unwrap(), "-"], &twin);
        assert_eq!(diff.code, 0, "{}{}", diff.out, diff.err);
    }
}

#[test]
#[ignore = "needs sil-opt"]
fn the_members_that_the_compiler_adds_do_not_differ() {
    let written = "import Swift
        protocol P {}
        class A {}
        class Two { init(); init(x: Int) }
        class Heir : Two { var y: Int? }
        class Overrider : A { override init() }
        class Conformer : P { weak var w: A? }
        class Unset { let x: Int }
        struct Empty {}
        struct Fields { weak var w: A?; let o: Int?; var f: () -> Int; static var z: Int }
        struct Defaults { var o: Int?; var u: A! }
        struct Written { var o: Int?; init() }
        struct Unique : ~Copyable { var x: Int; deinit }\n";
    assert_same_meaning("members", written, &sil_opt(written, &[]).unwrap());
}

/// The functions that irstep does not lower as the compiler did, and how many there are in all.
fn lowered_otherwise(input: &str, expected: &str) -> (Vec<String>, usize) {
    let mut trace = common::trace(input, LOWER);
    let ir = parse(&common::result(&mut trace));
    assert_eq!(faults(&ir, Stage::Input), [""; 0]);
    let expected = parse(expected);
    let pairs = sil()
        .named_functions(&ir)
        .into_iter()
        .zip(sil().functions(&expected));
    let differs = |&((ours, _), theirs): &((_, String), _)| {
        meaning_below(&ir, ours) != meaning_below(&expected, theirs)
    };
    let names = pairs.filter(differs).map(|((_, name), _)| name).collect();
    (names, sil().functions(&expected).len())
}

#[test]
#[ignore = "needs swiftc"]
fn everyday_swift_is_lowered_as_the_compiler_lowers_it() {
    let opaque = "-enable-sil-opaque-values -D OPAQUE";
    let (mut missed, mut total) = (Vec::new(), 0);
    for module in MODULES.into_iter().chain(["bounds", "shop"]) {
        let around = "-emit-sil -o /dev/null -Xllvm -sil-print-around=address-lowering";
        let [_, log] = compile(module, &format!("{opaque} {around}"));
        let dumps = log.split("*** SIL module").skip(1);
        let dumps: Vec<&str> = dumps.map(|dump| dump.split_once('\n').unwrap().1).collect();

        // A dump declares no types, but SILGen's output starts with them.
        let [silgen, _] = compile(module, &format!("{opaque} -emit-silgen"));
        let starts = ["\nsil ", "\nsil_global "].map(|item| silgen.find(item));
        let declarations = &silgen[..=starts.into_iter().flatten().min().unwrap()];
        let declared =
            |dump: &str| [declarations, dump.split_once("SwiftShims").unwrap().1].concat();
        let (names, count) = lowered_otherwise(&declared(dumps[0]), &declared(dumps[1]));
        assert_eq!(names, [""; 0], "{module}");

        // Without them, a function may be declined, but never comes out otherwise.
        let trace = common::trace(dumps[0], LOWER);
        let (ir, journal) = (trace.ir(), trace.journal());
        let is_left = |name: &String| {
            let mut sections = journal.sections().iter();
            sections
                .any(|it| ir.str(it.name) == name && it.steps.is_empty() && !it.declined.is_empty())
        };
        let (names, _) = lowered_otherwise(dumps[0], dumps[1]);
        assert!(names.iter().all(is_left), "{module}: {names:?}");
        missed.extend(names);
        total += count;
    }
    assert!(
        total > 500 && missed.len() * 25 <= total,
        "of {total}: {missed:?}"
    );
}
