//! What the real tools print opens, prints back to the same program, and has their control flow.

use super::{differ, graphs, printed};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::process::Command;

pub const C: &str = include_str!("programs/table.c");
pub const CPP: &str = include_str!("programs/throwing.cpp");
pub const RUST: &str = include_str!("programs/state.rs");
pub const MLIR: &str = include_str!("programs/kernels.mlir");

/// What a command prints on both streams for an input, if it accepts that.
pub fn accepted(command: &str, input: &str) -> Option<[String; 2]> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_bytes()).unwrap();
    file.rewind().unwrap();
    let mut words = command.split_whitespace();
    let mut tool = Command::new(words.next().unwrap());
    let output = tool
        .args(words)
        .env("RUSTC_BOOTSTRAP", "1")
        .stdin(file)
        .output()
        .expect(command);
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    output.status.success().then_some(texts)
}

pub fn output(command: &str, input: &str) -> String {
    let [out, _] =
        accepted(command, input).unwrap_or_else(|| panic!("`{command}` refuses\n{input}"));
    out
}

fn assert_prints_back(tool: &str, text: &str) {
    let back = printed(text);
    assert_eq!(output(tool, &back), output(tool, text));
    assert!(!differ(text, &back));
}

/// For each tree that LLVM prints, each block's parent.
fn dominator_trees(command: &str, text: &str) -> Vec<Value> {
    let [_, printed] = accepted(command, text).expect(command);
    let tree = |text: &str| {
        let (mut parents, mut path) = (BTreeMap::new(), Vec::new());
        for (depth, rest) in text
            .lines()
            .filter_map(|line| line.trim().strip_prefix('[')?.split_once("] %"))
        {
            path.truncate(depth.parse::<usize>().unwrap() - 1);
            let name = rest.split(" {").next().unwrap().to_owned();
            parents.insert(name.clone(), path.last().cloned());
            path.push(name);
        }
        json!(parents)
    };
    let trees: Vec<Value> = printed
        .split("Inorder Dominator Tree")
        .skip(1)
        .map(tree)
        .collect();
    assert!(!trees.is_empty(), "{printed}{text}");
    trees
}

#[test]
#[ignore = "needs clang, opt and rustc"]
fn llvm_ir() {
    let mut commands = Vec::new();
    for flags in ["-O0", "-O0 -g", "-O2", "-O2 -g -fno-discard-value-names"] {
        commands.push((format!("clang-22 -x c {flags} -S -emit-llvm -o - -"), C));
        commands.push((format!("clang-19 -x c++ {flags} -S -emit-llvm -o - -"), CPP));
    }
    commands.push((
        "clang-22 -x c++ --target=x86_64-windows-msvc -O2 -S -emit-llvm -o - -".into(),
        CPP,
    ));
    commands.push((
        "rustc --edition 2021 --crate-type lib -O -g -Clink-dead-code --emit llvm-ir=- -".into(),
        RUST,
    ));
    for (command, source) in commands {
        let text = output(&command, source);
        assert_prints_back("opt-22 -S", &text);
        let trees = dominator_trees(
            "opt-22 -passes=print<domtree> -disable-output",
            &text.replace(" optnone", ""),
        );
        assert_eq!(graphs(&text, "idom"), trees, "{command}");
    }
}

#[test]
#[ignore = "needs clang and llc"]
fn machine_ir() {
    let targets = "x86_64 aarch64 armv7 thumbv7m riscv64 riscv32 s390x mips64 i686 loongarch64 hexagon wasm32 msp430";
    // LLVM's trees name a block by its number alone.
    let numbered = |text: &str| {
        let number = |name: &str| Vec::from_iter(name.split('.').take(2)).join(".");
        let tree = |tree: Value| {
            let parents = tree.as_object().unwrap().iter();
            json!(BTreeMap::from_iter(parents.map(|(block, parent)| (
                number(block),
                parent.as_str().map(number)
            ))))
        };
        Vec::from_iter(graphs(text, "idom").into_iter().map(tree))
    };
    for (target, flags) in targets
        .split(' ')
        .zip(["-O2 -g", "-O0", "-O2", "-O0 -g"].iter().cycle())
    {
        let clang = format!(
            "clang-22 -x c --target={target} {flags} -DPORTABLE -fno-discard-value-names -S -emit-llvm -o - -"
        );
        let module = output(&clang, C).replace(" optnone", "");
        let llc = format!(
            "llc-22 {} -stop-after=finalize-isel -print-before=finalize-isel -print-after=finalize-isel -o -",
            &flags[..3]
        );
        let [yaml, log] = accepted(&llc, &module).expect(target);
        assert_prints_back("llc-22 -x mir -run-pass=none -o -", &yaml);
        // llc numbers the blocks afresh when it reads them.
        let reread = output("llc-22 -x mir -run-pass=none -o -", &yaml);
        let trees = dominator_trees(
            "llc-22 -x mir -passes=print<machine-dom-tree> -o -",
            &reread,
        );
        assert_eq!(numbered(&reread), trees, "{target}");

        let dumps = log
            .split("# *** IR Dump ")
            .filter_map(|dump| dump.strip_prefix("After ")?.split_once('\n'));
        let dumps: String = dumps.map(|(_, function)| function).collect();
        assert_eq!(numbered(&dumps), numbered(&yaml), "{target}");
        assert!(
            printed(&dumps)
                .split_whitespace()
                .eq(dumps.split_whitespace()),
            "{target}"
        );
    }
}

/// The edges of all functions, sorted.
fn edges(text: &str) -> Vec<(String, String)> {
    let mut edges = Vec::new();
    for graph in graphs(text, "successors") {
        for (block, targets) in graph.as_object().unwrap() {
            let targets =
                BTreeSet::from_iter(targets.as_array().unwrap().iter().filter_map(Value::as_str));
            edges.extend(
                targets
                    .into_iter()
                    .map(|target| (block.clone(), target.to_owned())),
            );
        }
    }
    edges.sort();
    edges
}

#[test]
#[ignore = "needs mlir-opt"]
fn mlir() {
    assert_prints_back("mlir-opt-22", MLIR);
    for passes in ["", "-lower-affine -convert-scf-to-cf -canonicalize"] {
        let plain = output(&format!("mlir-opt-22 {passes}"), MLIR);
        for form in ["", "-mlir-print-op-generic"] {
            let [text, located] = ["", "-mlir-print-debuginfo"]
                .map(|more| output(&format!("mlir-opt-22 {passes} {form} {more}"), MLIR));
            assert_eq!(output("mlir-opt-22", &printed(&located)), plain);
            assert!(!differ(&text, &located));

            // mlir-opt lists each block's predecessors in a comment.
            let mut listed = Vec::new();
            for (label, comment) in text
                .lines()
                .filter_map(|line| line.trim().strip_prefix('^')?.split_once("// "))
            {
                let block = label.split([':', '(']).next().unwrap();
                let sources = BTreeSet::from_iter(
                    comment
                        .split('^')
                        .skip(1)
                        .map(|name| name.trim_end_matches([',', ' '])),
                );
                listed.extend(
                    sources
                        .into_iter()
                        .map(|source| (source.to_owned(), block.to_owned())),
                );
            }
            listed.sort();
            assert_eq!(edges(&text), listed);
        }
    }
}

#[test]
fn mir() {
    for flags in ["", "-O -g"] {
        let rustc = format!("rustc --edition 2021 --crate-type lib {flags} -");
        let [text, located] = ["no", "yes"].map(|spans| {
            output(
                &format!("{rustc} --emit mir=- -Zmir-include-spans={spans}"),
                RUST,
            )
        });
        assert!(!differ(&text, &located));
        let back = printed(&text);
        assert!(
            back.split_whitespace()
                .eq(text.replace("nop\n", "nop\\n").split_whitespace()),
            "{back}"
        );
        assert!(!differ(&text, &back));
    }
    let source = &RUST[RUST.find("pub fn pick").unwrap()..];
    let rustc = "rustc --edition 2021 --crate-type lib -O -";
    let graph = output(&format!("{rustc} -Zunpretty=mir-cfg"), source);
    let drawn = graph
        .lines()
        .filter_map(|line| line.trim().split_once(" [label")?.0.split_once(" -> "));
    let block = |name: &str| name.split('_').next().unwrap().to_owned();
    let drawn = Vec::from_iter(
        BTreeSet::from_iter(drawn)
            .into_iter()
            .map(|(from, to)| (block(from), block(to))),
    );
    let found = edges(&output(&format!("{rustc} -Zunpretty=mir"), source));
    assert!(
        found.len() > 3
            && found.len() == drawn.len()
            && drawn.iter().all(|edge| found.contains(edge)),
        "{found:?} {drawn:?}"
    );
}
