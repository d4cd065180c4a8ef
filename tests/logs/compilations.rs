//! A function is known by its compilation, the modules around it and its unescaped name.

use super::AsLog;
use super::formats::{dump, function};
use super::{changed, edits, log};
use crate::common::irstep;
use irstep::ir::ChangeKind;

const NOTHING: [&str; 0] = [];

fn module(name: &str, functions: &str) -> String {
    format!("; ModuleID = '{name}'\n\n{functions}")
}

fn mlir(banner: &str, operation: &str) -> String {
    format!("// -----// IR Dump {banner} (x) //----- //\n{operation}\n")
}

fn mlir_function(name: &str, operation: &str) -> String {
    format!(
        "func.func @{name}(%a: i32) -> i32 {{\n  %0 = {operation} %a, %a : i32\n  return %0 : i32\n}}\n"
    )
}

fn mlir_module(functions: &str) -> String {
    format!("module {{\n{functions}}}\n")
}

#[test]
fn the_files_of_a_build_are_listed_and_each_has_its_own_functions() {
    let file = |name, constant| {
        dump(
            "After A on [module]",
            &module(name, &function("f", constant)),
        ) + &dump("After B on f", &function("f", constant + 1))
    };
    let text = file("a.c", 1) + &file("b.c", 5);
    assert_eq!(changed(&mut *log(&text)), ["2 B f", "4 B f (b.c)"]);
    assert!(
        irstep(&["stats", "-"], &text)
            .out
            .contains("2 compilations: a.c, b.c")
    );
    assert!(
        irstep(&["run", "-", "-f", "b.c"], &text)
            .out
            .contains("%x, 6")
    );
}

#[test]
fn a_file_that_is_compiled_twice_is_two_compilations() {
    let run = |constant| {
        dump(
            "After Annotation2MetadataPass on [module]",
            &module("a.c", &function("f", constant)),
        )
    };
    assert_eq!(changed(&mut *log(&(run(1) + &run(2)))), NOTHING);
}

#[test]
fn an_escaped_name_is_the_one_in_the_banner() {
    let escaped = |constant| function("\"gr\\C3\\B6\\C3\\9Fe\"", constant);
    let text = dump("After A on größe", &escaped(1)) + &dump("After B on größe", &escaped(2));
    assert_eq!(changed(&mut *log(&text)), ["2 B größe"]);
}

#[test]
fn a_named_module_is_a_whole_module() {
    assert_eq!(
        changed(&mut *log(include_str!("samples/named-module.log"))),
        ["2 SymbolDCE unused"]
    );
}

#[test]
fn kernels_of_one_name_are_told_apart_by_their_modules() {
    let mut log = log(include_str!("samples/same-name.log"));
    assert_eq!(
        changed(&mut *log),
        [
            "2 CSE run_kernel::run_kernel",
            "2 CSE run_kernel_0::run_kernel"
        ]
    );
    assert!(
        edits(&mut *log)
            .iter()
            .all(|edit| edit.kind == ChangeKind::Removed)
    );
}

#[test]
fn an_inner_module_is_not_the_whole_program() {
    let text = include_str!("samples/inner-module.log");
    assert_eq!(changed(&mut *log(text)), NOTHING);
    let from_inner = &text[text.find("// -----// IR Dump After Canon").unwrap()..];
    assert_eq!(changed(&mut *log(from_inner)), NOTHING);
}

#[test]
fn a_split_input_file_is_several_compilations() {
    let mut split = log(include_str!("samples/second-run.log"));
    assert_eq!(changed(&mut *split), NOTHING);
    assert_eq!(split.as_log().summary().compilations.len(), 2);

    // A pipeline on functions, whose second input has other names.
    let run = |name| {
        let function = mlir_function(name, "arith.addi");
        mlir("After CSE", &function) + &mlir("After SymbolDCE", &mlir_module(&function))
    };
    assert_eq!(changed(&mut *log(&(run("f") + &run("g")))), NOTHING);

    // Kernels of one name, each lowered to another dialect.
    let run = |operation| {
        let [high, low] =
            [operation, "llvm.add"].map(|name| mlir_module(&mlir_function("k", name)));
        mlir("After Inliner", &high) + &mlir("After Lower", &low)
    };
    assert_eq!(
        changed(&mut *log(&(run("tt.add") + &run("tt.mul")))),
        ["2 Lower k", "4 Lower k (compilation 2)"]
    );
}

#[test]
fn a_pass_that_comes_again_in_one_pipeline_starts_nothing() {
    let dumps = [
        ("Canonicalizer", "arith.muli"),
        ("CSE", "arith.muli"),
        ("Canonicalizer", "arith.shli"),
    ];
    let text = dumps.map(|(pass, name)| {
        mlir(
            &format!("After {pass}"),
            &mlir_module(&mlir_function("f", name)),
        )
    });
    assert_eq!(changed(&mut *log(&text.concat())), ["3 Canonicalizer f"]);
}

#[test]
fn the_inliner_answers_for_what_happens_between_its_nested_passes() {
    let edits = edits(&mut *log(include_str!("samples/before-only.log")));
    assert!(edits.iter().any(|edit| edit.function == "main"));
    assert!(edits.iter().all(|edit| edit.pass == "Inliner"), "{edits:?}");
}

#[test]
fn a_log_may_have_mlir_and_then_llvm() {
    let [add, mul] = ["arith.addi", "arith.muli"].map(|name| mlir_function("f", name));
    let text = mlir("After A", &add)
        + &mlir("After B", &mul)
        + &dump("After C on f", &function("f", 1))
        + &dump("After D on f", &function("f", 2));
    assert_eq!(changed(&mut *log(&text)), ["2 B f", "4 D f"]);
}

#[test]
fn each_ocaml_unit_is_a_compilation() {
    let unit = |name: &str, first: u32| {
        let program =
            |constant| format!("effect (let (x/1 Const({constant})) x/1)\nEnd caml{name}\n");
        format!(
            "PASS: one\n{}End of middle end:\n{}",
            program(first),
            program(first + 1)
        )
    };
    let mut log = log(&(unit("A", 1) + &unit("B", 7)));
    assert_eq!(changed(&mut *log), ["1 one ", "3 one camlB"]);
    assert_eq!(log.as_log().summary().compilations, ["camlA", "camlB"]);
}

#[test]
fn a_sil_function_is_named_after_its_attributes() {
    let function = |name: &str| {
        format!(
            "sil [_specialize exported: false, kind: full, where @_noMetadata T : _Trivial] @{name} : \
             $@convention(thin) () -> () {{\nbb0:\n  unreachable\n}}\n"
        )
    };
    let banner =
        |number| format!("*** SIL function after  #{number}, stage High, pass 1: CSE (cse)\n");
    let text = banner(1) + &function("one") + &banner(2) + &function("two");
    assert_eq!(log(&text).as_log().summary().functions, ["one", "two"]);
}

#[test]
fn run_prints_every_function_or_says_which() {
    let dumps = [("f", 1), ("g", 2), ("f", 3)];
    let text = dumps
        .map(|(name, n)| dump(&format!("After P{n} on {name}"), &function(name, n)))
        .concat();
    assert_eq!(
        irstep(&["run", "-"], &text).out,
        function("f", 3) + "\n" + &function("g", 2)
    );
    let one = irstep(&["run", "-", "--at", "1"], &text);
    assert_eq!(one.out, function("f", 3));
    assert!(one.err.contains("only f;"), "{}", one.err);
}
