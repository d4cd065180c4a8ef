//! Which pass each change is laid to.

use super::AsLog;
use super::{EXAMPLE, changed, edits, log, open, text_after};
use crate::common::irstep;
use irstep::ir::ChangeKind;
use irstep::timeline::At;

/// A function that adds a constant.
pub fn function(name: &str, constant: u32) -> String {
    format!(
        "define i32 @{name}(i32 %x) {{\nentry:\n  %y = add i32 %x, {constant}\n  ret i32 %y\n}}\n"
    )
}

pub fn dump(words: &str, body: &str) -> String {
    format!("; *** IR Dump {words} ***\n{body}")
}

fn module(functions: &[String]) -> String {
    format!("; ModuleID = 'a.c'\n\n{}", functions.join("\n"))
}

#[test]
fn a_function_is_compared_with_its_own_last_dump() {
    let dumps = [
        ("A on f", "f", 1),
        ("A on g", "g", 2),
        ("B on f", "f", 1),
        ("B on g", "g", 3),
    ];
    let text = dumps
        .map(|(words, name, constant)| dump(&format!("After {words}"), &function(name, constant)));
    let mut log = log(&text.concat());
    assert_eq!(
        (log.pass_run(3).steps, log.pass_run(4).steps),
        (Some(0), None),
        "only hashes are compared at first"
    );
    assert_eq!(
        log.number(At {
            pass_run: 4,
            step: 1
        }),
        Some(1)
    );
    assert_eq!(changed(&mut *log), ["4 B g"]);
}

#[test]
fn with_dumps_only_before_passes_a_result_is_the_next_dump() {
    let text = [("A", 1), ("B", 1), ("C", 2)]
        .map(|(pass, n)| dump(&format!("Before {pass} on f"), &function("f", n)));
    assert_eq!(changed(&mut *log(&text.concat())), ["2 B f"]);
}

#[test]
fn a_change_between_two_passes_is_laid_to_neither() {
    let dumps = [
        ("Before A", 1),
        ("After A", 1),
        ("Before B", 2),
        ("After B", 2),
    ];
    let text =
        dumps.map(|(words, constant)| dump(&format!("{words} on f"), &function("f", constant)));
    assert_eq!(changed(&mut *log(&text.concat())), ["3 (unattributed) f"]);
}

#[test]
fn a_change_without_a_dump_shares_the_blame() {
    let text = dump("After A on f", &function("f", 1))
        + "*** IR Pass LoopDeletionPass invalidated ***\n"
        + &dump("After B on f", &function("f", 2));
    assert_eq!(changed(&mut *log(&text)), ["3 LoopDeletionPass or B f"]);
}

#[test]
fn functions_appear_and_vanish() {
    let [f, g, h] = ["f", "g", "h"].map(|name| function(name, 1));
    let text = [
        dump("After A on [module]", &module(&[f.clone(), g.clone()])),
        dump("After B on [module]", &module(&[f.clone(), h])),
        dump("After Inliner on (f)", &f),
        dump("After C on [module]", &module(&[f])),
    ];
    let mut log = log(&text.concat());
    assert_eq!(changed(&mut *log), ["2 B h", "2 B g", "4 (unattributed) h"]);
    let kinds: Vec<ChangeKind> = edits(&mut *log).iter().map(|edit| edit.kind).collect();
    assert_eq!(
        kinds,
        [
            ChangeKind::Inserted,
            ChangeKind::Removed,
            ChangeKind::Removed
        ]
    );
}

#[test]
fn the_functions_of_two_files_are_kept_apart() {
    let first = dump(
        "After A on [module]",
        &module(&[function("f", 1), function("g", 1)]),
    );
    let second = dump(
        "After A on [module]",
        &module(&[function("f", 2)]).replace("a.c", "b.c"),
    );
    assert_eq!(changed(&mut *log(&(first + &second))), [""; 0]);
}

#[test]
fn a_changed_global_is_a_step() {
    let text = ["global", "constant"].map(|kind| {
        dump(
            &format!("After {kind} on [module]"),
            &module(&[format!("@g = {kind} i32 1\n")]),
        )
    });
    assert_eq!(changed(&mut *log(&text.concat())), ["2 constant "]);
}

#[test]
fn reading_ahead_gives_the_same_steps() {
    let mut ahead = log(EXAMPLE);
    ahead.read_ahead();
    assert_eq!(edits(&mut *ahead), edits(&mut *log(EXAMPLE)));
}

#[test]
fn names_are_demangled_and_found_in_either_form() {
    let names = [
        "_ZN5GuardC1Ei",
        "_ZN5GuardC2Ei",
        "_ZN5total6weight17h5c35adde63ddd4c5E",
    ];
    let mut log = log(&names
        .map(|name| dump(&format!("After A on {name}"), &function(name, 1)))
        .concat());
    let titles: Vec<&str> = (1..4)
        .map(|pass_run| log.pass_run(pass_run).function)
        .collect();
    assert_eq!(
        titles,
        ["Guard::Guard(int)", "Guard::Guard(int) #2", "total::weight"]
    );
    for part in ["total::w", "5total6w"] {
        assert_eq!(log.pick_function(part).unwrap(), log.pass_run(3).function);
    }
    assert_eq!(log.pick_function("C2Ei").unwrap(), "Guard::Guard(int) #2");
}

#[test]
fn a_remark_goes_to_the_pass_whose_banner_follows() {
    let remark = "a.c:1:2: remark: hoisting add [-Rpass=licm]\n    1 | x + 1";
    let text = dump("After A on f", &function("f", 1))
        + remark
        + "\nRunning pass: B on f\n"
        + &dump("After B on f", &function("f", 2));
    let log = log(&text);
    assert_eq!(
        (log.pass_run(1).remarks, log.pass_run(2).remarks),
        ("", remark)
    );
}

#[test]
fn a_log_of_one_pass_says_that_it_may_show_others() {
    let text = [1, 2].map(|constant| dump("After GVNPass on f", &function("f", constant)));
    assert!(
        log(&text.concat())
            .warning()
            .unwrap()
            .starts_with("only GVNPass is dumped")
    );
}

#[test]
fn mlir_aliases_and_indentation_are_no_change() {
    let text = "\
// -----// IR Dump After A (a) //----- //
func.func @f(%arg0: index) {
  %0 = affine.apply affine_map<(d0) -> (d0)>(%arg0)
  return
}

// -----// IR Dump After B (b) //----- //
#map = affine_map<(d0) -> (d0)>
module {
  func.func @f(%arg0: index) {
    %0 = affine.apply #map(%arg0)
    return
  }
}
";
    let log = log(text);
    assert_eq!((log.pass_run_count(), log.pass_run(3).steps), (4, Some(0)));
}

#[test]
fn a_mir_folder_is_read_in_the_order_of_its_passes() {
    let folder = tempfile::tempdir().unwrap();
    for (number, moment, constant) in [
        ("3-2-009.GVN", "before", 1),
        ("3-2-009.GVN", "after", 2),
        ("-------.nll", "0", 7),
    ] {
        let text = format!(
            "// MIR for `f` {moment} GVN\n\nfn f() -> u8 {{\n    let mut _0: u8;\n\n    bb0: {{\n        \
             _0 = const {constant}_u8;\n        return;\n    }}\n}}\n"
        );
        std::fs::write(
            folder.path().join(format!("demo.f.{number}.{moment}.mir")),
            text,
        )
        .unwrap();
    }
    let mut log = open(folder.path());
    assert_eq!(changed(&mut *log), ["2 GVN f"]);
    assert!(text_after(&mut *log, 2).contains("const 2_u8"));

    std::fs::write(folder.path().join("demo.f.3-2-010.DSE.after.mir"), "").unwrap();
    let output = crate::common::irstep(&["log", folder.path().to_str().unwrap()], "");
    assert_eq!(output.code, 1);
    assert!(
        output.err.contains("DSE.after.mir is empty"),
        "{}",
        output.err
    );
}

#[test]
fn the_passes_that_state_transform_runs_come_after_its_start() {
    let folder = tempfile::tempdir().unwrap();
    for (number, pass, moment, constant) in [
        (10, "StateTransform", "before", 1),
        (10, "AbortUnwindingCalls", "before", 2),
        (10, "AbortUnwindingCalls", "after", 2),
        (11, "StateTransform", "after", 2),
    ] {
        let text = format!(
            "// MIR for `f` {moment} {pass}\n\nfn f(_1: C) -> u8\nyields ()\n {{\n    let mut _0: u8;\n\n    bb0: {{\n        \
             _0 = const {constant}_u8;\n        return;\n    }}\n}}\n"
        );
        std::fs::write(
            folder
                .path()
                .join(format!("a.f.2-2-0{number}.{pass}.{moment}.mir")),
            text,
        )
        .unwrap();
    }
    assert_eq!(changed(&mut *open(folder.path())), ["1 StateTransform f"]);
}

#[test]
fn mir_items_with_one_path_are_kept_apart() {
    let folder = tempfile::tempdir().unwrap();
    for (item, moment) in [
        ("A", "before"),
        ("A", "after"),
        ("B", "before"),
        ("B", "after"),
    ] {
        let text = format!("// MIR for `drop` {moment} GVN\n\nfn drop(_1: {item}) -> () {{\n}}\n");
        std::fs::write(
            folder
                .path()
                .join(format!("core.drop.{item}.3-2-009.GVN.{moment}.mir")),
            text,
        )
        .unwrap();
    }
    let mut log = open(folder.path());
    assert_eq!(log.as_log().summary().functions, ["drop", "drop #2"]);
    assert_eq!(changed(&mut *log), [""; 0]);
}

fn mlir_module(pass: &str, operations: &str) -> String {
    format!("// -----// IR Dump After {pass} (a) //----- //\nmodule {{\n{operations}}}\n\n")
}

#[test]
fn mlir_globals_and_other_named_operations_have_steps_too() {
    let global = |value| format!("  memref.global @g : memref<i8> = dense<{value}>\n");
    let circuit = |port| {
        format!("  hw.module @top(in %a : i1, in %b : i1) {{\n    hw.output %{port} : i1\n  }}\n")
    };
    let text = [
        ("A", global(1), 'a'),
        ("B", global(2), 'a'),
        ("C", global(2), 'b'),
        ("D", String::new(), 'b'),
    ];
    let text = text.map(|(pass, global, port)| mlir_module(pass, &(global + &circuit(port))));
    assert_eq!(
        changed(&mut *log(&text.concat())),
        ["2 B ", "3 C top", "4 D "]
    );
}

#[test]
fn an_mlir_tree_is_read_in_the_order_of_its_counters() {
    let folder = tempfile::tempdir().unwrap();
    let module = folder.path().join("builtin_module_no-symbol-name");
    std::fs::create_dir_all(module.join("func_func_f")).unwrap();
    let files = [
        "func_func_f/0_9_cse",
        "func_func_f/0_10_cse",
        "1_inline",
        "func_func_f/1_11_cse",
        "2_symbol-dce",
    ];
    for (index, file) in files.into_iter().enumerate() {
        let function = format!(
            "func.func @f() -> i8 {{\n  %0 = arith.constant {index} : i8\n  return %0 : i8\n}}\n"
        );
        let text = match file.contains('/') {
            true => format!("// -----// IR Dump After P{index} (a) //----- //\n{function}"),
            false => mlir_module(&format!("P{index}"), &function),
        };
        std::fs::write(module.join(format!("{file}.mlir")), text).unwrap();
    }
    for path in [folder.path(), &module] {
        assert_eq!(
            changed(&mut *open(path)),
            ["2 P1 f", "3 P2 f", "4 P3 f", "5 P4 f"]
        );
    }
}

#[test]
fn a_flambda_log_is_narrowed_to_a_closure_whatever_its_stamp() {
    let program = |banner: &str, stamp: u32, constant: u32| {
        let closure = |name: &str, first: u32| {
            let (own, parameter, value) = (first + stamp, first + stamp + 1, first + stamp + 2);
            format!(
                "let_symbol (camlA__{name} (Set_of_closures ((set_of_closures id=A.{own} ({name}/{own} *inline* =\n  \
                 fun x/{parameter} -> (let ({name}_value/{value} Const({constant})) {name}_value/{value})) \
                 free_vars={{ }} specialised_args={{}}) direct_call_surrogates={{ }} set_of_closures_origin=A.1])))\n"
            )
        };
        format!(
            "{banner}\n{}{}End camlA\n\n",
            closure("first", 10),
            closure("second", 20)
        )
    };
    let text = program("PASS: one", 0, 1) + &program("End of middle end:", 100, 2);
    assert_eq!(log(&text).as_log().summary().functions, ["first", "second"]);
    let steps = |args: &[&str]| irstep(&[args, &["--format", "json"]].concat(), &text).out;
    assert_eq!(steps(&["log", "-"]).lines().count(), 2);
    for args in [
        &["log", "-", "-f", "sec"][..],
        &["log", "-", "-f", "second/20"],
        &["blame", "-", "Const(", "-f", "sec"],
    ] {
        let narrowed = steps(args);
        assert!(
            narrowed.lines().count() == 1 && narrowed.contains("second_value"),
            "{args:?}: {narrowed}"
        );
    }
}

#[test]
fn a_review_counts_each_function_once_and_needs_one_ir() {
    let (ir, machine) = (
        include_str!("../input/samples/llvm.log"),
        include_str!("../input/samples/twice.machine"),
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    let gone = dump("After A on g", &function("g", 1)) + "*** IR Deleted After B on g ***\n";
    std::fs::write(
        &file,
        format!(
            "{}# *** IR Dump After ISel ***:\n{machine}{gone}",
            dump("After A on twice", &function("twice", 1))
        ),
    )
    .unwrap();
    let review =
        |old: &str| crate::common::irstep(&["review", "-", file.path().to_str().unwrap()], old);
    let table = review(&dump("After A on twice", &function("twice", 2))).out;
    assert!(
        table.contains("differs in 1 of 2 functions")
            && table.contains("On one side only, and deleted there: g"),
        "{table}"
    );
    assert_ne!(review(ir).code, 2);
    assert!(
        review(include_str!("../input/samples/mlir.log"))
            .err
            .contains("is a log of mlir")
    );
}

#[test]
fn a_test_of_rustcs_is_the_pass_that_it_shows() {
    let mut log = log(include_str!("samples/mir-opt.diff"));
    assert_eq!(changed(&mut *log), ["2 GVN f"]);
    assert!(text_after(&mut *log, 2).contains("_5 = copy _3;"));
}

#[test]
fn a_function_from_diffs_says_that_its_header_may_be_old() {
    let text = irstep(
        &["run", "-", "-f", "g"],
        include_str!("samples/stale-signature.log"),
    )
    .out;
    assert!(
        text.starts_with("; A diff does not show the `define` line."),
        "{text}"
    );
}

#[test]
fn a_declaration_that_a_function_pass_added_is_not_laid_to_the_next_module_pass() {
    let f = function("f", 1);
    let text = dump("After A on [module]", &module(&[function("f", 1)]))
        + &dump("After B on f", &f)
        + &dump(
            "After C on [module]",
            &module(&[f, "declare void @g()\n".into()]),
        );
    assert_eq!(changed(&mut *log(&text)), ["3 (unattributed) "]);
}
