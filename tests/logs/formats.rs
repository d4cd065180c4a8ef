//! Which pass each change is laid to.

use crate::{EXAMPLE, changed, edits, log, open, text_after};
use irstep::ir::ChangeKind;
use irstep::timeline::At;

/// A function that adds a constant.
pub fn function(name: &str, constant: u32) -> String {
    format!("define i32 @{name}(i32 %x) {{\nentry:\n  %y = add i32 %x, {constant}\n  ret i32 %y\n}}\n")
}

pub fn dump(words: &str, body: &str) -> String {
    format!("; *** IR Dump {words} ***\n{body}")
}

fn module(functions: &[String]) -> String {
    format!("; ModuleID = 'a.c'\n\n{}", functions.join("\n"))
}

#[test]
fn a_function_is_compared_with_its_own_last_dump() {
    let dumps = [("A on f", "f", 1), ("A on g", "g", 2), ("B on f", "f", 1), ("B on g", "g", 3)];
    let text = dumps.map(|(words, name, constant)| dump(&format!("After {words}"), &function(name, constant)));
    let mut log = log(&text.concat());
    assert_eq!((log.chapter(3).steps, log.chapter(4).steps), (Some(0), None), "only hashes are compared at first");
    assert_eq!(log.number(At { chapter: 4, step: 1 }), Some(1));
    assert_eq!(changed(&mut *log), ["4 B g"]);
}

#[test]
fn with_dumps_only_before_passes_a_result_is_the_next_dump() {
    let text = [("A", 1), ("B", 1), ("C", 2)].map(|(pass, n)| dump(&format!("Before {pass} on f"), &function("f", n)));
    assert_eq!(changed(&mut *log(&text.concat())), ["2 B f"]);
}

#[test]
fn a_change_between_two_passes_is_laid_to_neither() {
    let dumps = [("Before A", 1), ("After A", 1), ("Before B", 2), ("After B", 2)];
    let text = dumps.map(|(words, constant)| dump(&format!("{words} on f"), &function("f", constant)));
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
    assert_eq!(kinds, [ChangeKind::Inserted, ChangeKind::Removed, ChangeKind::Removed]);
}

#[test]
fn the_functions_of_two_files_are_kept_apart() {
    let first = dump("After A on [module]", &module(&[function("f", 1), function("g", 1)]));
    let second = dump("After A on [module]", &module(&[function("f", 2)]).replace("a.c", "b.c"));
    assert_eq!(changed(&mut *log(&(first + &second))), [""; 0]);
}

#[test]
fn a_changed_global_is_a_step() {
    let text = ["global", "constant"]
        .map(|kind| dump(&format!("After {kind} on [module]"), &module(&[format!("@g = {kind} i32 1\n")])));
    assert_eq!(changed(&mut *log(&text.concat())), ["2 constant "]);
}

#[test]
fn a_loop_is_placed_into_its_function() {
    let mut log = log(EXAMPLE);
    let licm = (0..log.chapter_count()).find(|&chapter| log.chapter(chapter).pass == "LICMPass").unwrap();
    let text = text_after(&mut *log, licm);
    assert!(text.contains("@dot(") && text.contains("  ret i32"), "{text}");
    let edits = edits(&mut *log);
    let by_licm: Vec<_> = edits.iter().filter(|edit| edit.pass == "LICMPass").collect();
    assert!(
        matches!(by_licm[..], [edit] if edit.kind == ChangeKind::Moved && edit.text.contains("%mul")),
        "{by_licm:?}"
    );
}

#[test]
fn stale_code_takes_a_rotated_loops_value_from_its_new_exit() {
    let mut log = log(EXAMPLE);
    let rotation = (0..log.chapter_count()).find(|&chapter| log.chapter(chapter).pass == "LoopRotatePass").unwrap();
    let text = text_after(&mut *log, rotation);
    assert!(text.contains("%sum.0.lcssa = phi i32 [ %split, %for.cond.for.end_crit_edge ]"), "{text}");
}

#[test]
fn phis_whose_operands_are_reordered_stay_in_their_blocks() {
    let edits = edits(&mut *log(EXAMPLE));
    let last: Vec<_> = edits.iter().filter(|edit| edit.run == 20).collect();
    let is_phi_move = |edit: &&&crate::Edit| edit.kind == ChangeKind::Moved && edit.text.contains("phi");
    assert_eq!(last.iter().find(is_phi_move), None);
    let removed = last.iter().filter(|edit| edit.kind == ChangeKind::Removed);
    let blocks: Vec<&str> = removed.filter_map(|edit| Some(edit.text.split_once(':')?.0)).collect();
    assert_eq!(blocks.len(), 2);
    assert!(blocks.contains(&"for.body.lr.ph") && blocks.contains(&"for.cond.for.end_crit_edge"), "{blocks:?}");
}

#[test]
fn an_outer_loop_shares_the_blame_for_what_it_shows_around_an_inner_one() {
    let block = |name: &str, call: &str, targets: &str| format!("{name}:\n  call void @{call}()\n  br {targets}\n\n");
    let outer = |call| block("outer", call, "label %inner");
    let inner = |call| block("inner", call, "i1 %c, label %inner, label %latch");
    let (entry, latch) = (block("entry", "e", "label %outer"), block("latch", "l", "i1 %c, label %outer, label %exit"));
    let exit = "exit:\n  ret void\n";
    let text = [
        dump(
            "After A on f",
            &format!("define void @f(i1 %c) {{\n{entry}{}{}{latch}{exit}}}\n", outer("o"), inner("i")),
        ),
        dump(
            "After LoopRotatePass on loop %inner in function f",
            &format!("; Preheader:\n{}; Loop:\n{}; Exit blocks\n{latch}", outer("o"), inner("j")),
        ),
        dump(
            "After B on loop %outer in function f",
            &format!("; Preheader:\n{entry}; Loop:\n{}{}{latch}; Exit blocks\n{exit}", outer("p"), inner("j")),
        ),
    ];
    assert_eq!(changed(&mut *log(&text.concat())), ["2 LoopRotatePass f", "3 LoopRotatePass or B f"]);
}

#[test]
fn reading_ahead_gives_the_same_steps() {
    let mut ahead = log(EXAMPLE);
    ahead.read_ahead();
    assert_eq!(edits(&mut *ahead), edits(&mut *log(EXAMPLE)));
}

#[test]
fn names_are_demangled_and_found_in_either_form() {
    let names = ["_ZN5GuardC1Ei", "_ZN5GuardC2Ei", "_ZN5total6weight17h5c35adde63ddd4c5E"];
    let mut log = log(&names.map(|name| dump(&format!("After A on {name}"), &function(name, 1))).concat());
    let titles: Vec<&str> = (1..4).map(|chapter| log.chapter(chapter).function).collect();
    assert_eq!(titles, ["Guard::Guard(int)", "Guard::Guard(int) #2", "total::weight"]);
    for part in ["total::w", "5total6w"] {
        assert_eq!(log.pick_function(part).unwrap(), log.chapter(3).function);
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
    assert_eq!((log.chapter(1).remarks, log.chapter(2).remarks), ("", remark));
}

#[test]
fn a_log_of_one_pass_says_that_it_may_show_others() {
    let text = [1, 2].map(|constant| dump("After GVNPass on f", &function("f", constant)));
    assert!(log(&text.concat()).warning().unwrap().starts_with("only GVNPass is dumped"));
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
    assert_eq!((log.chapter_count(), log.chapter(2).steps), (3, Some(0)));
}

#[test]
fn a_mir_folder_is_read_in_the_order_of_its_passes() {
    let folder = tempfile::tempdir().unwrap();
    for (number, moment, constant) in
        [("3-2-009.GVN", "before", 1), ("3-2-009.GVN", "after", 2), ("-------.nll", "0", 7)]
    {
        let text = format!(
            "// MIR for `f` {moment} GVN\n\nfn f() -> u8 {{\n    let mut _0: u8;\n\n    bb0: {{\n        \
             _0 = const {constant}_u8;\n        return;\n    }}\n}}\n"
        );
        std::fs::write(folder.path().join(format!("demo.f.{number}.{moment}.mir")), text).unwrap();
    }
    let mut log = open(folder.path());
    assert_eq!(changed(&mut *log), ["2 GVN f"]);
    assert!(text_after(&mut *log, 2).contains("const 2_u8"));
}
