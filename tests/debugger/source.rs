//! The source pane, on a log with locations.

use super::{Folder, after, assert_lacks, assert_shows, refusal};

const SOURCE: &str = "\
static int twice(int v) { return v * 2; }
int f(int a, int b) {
\tint sum = a + 0;

\treturn twice(sum) - b;
}
";

const LOG: &str = "\
*** IR Dump Before InstCombinePass on f ***
define i32 @f(i32 %a, i32 %b) {
entry:
  %sum = add i32 %a, 0, !dbg !7 ; x.c:3:14
  %mul = mul i32 %sum, 2, !dbg !8 ; x.c:1:36 @[ x.c:5:9 ]
  %sub = sub i32 %mul, %b, !dbg !9 ; x.c:5:20
  ret i32 %sub, !dbg !10 ; x.c:5:2
}
*** IR Dump After InstCombinePass on f ***
define i32 @f(i32 %a, i32 %b) {
entry:
  %mul = mul i32 %a, 2, !dbg !8 ; x.c:1:36 @[ x.c:5:9 ]
  %sub = sub i32 %mul, %b, !dbg !9 ; x.c:5:20
  ret i32 %sub, !dbg !10 ; x.c:5:2
}
";

fn project() -> Folder {
    Folder::with(&[("x.c", SOURCE), ("x.log", LOG)])
}

#[test]
fn the_pane_follows_the_selection_and_gives_the_inlining_stack() {
    let project = project();
    let mut debugger = project.open("x.log");
    let screen = after(&mut debugger, "search mul i32");
    assert_shows(&screen, "x.c:1:36  inlined into x.c:5");
    assert_shows(&screen, "1  static int twice(int v)");
    assert_shows(&after(&mut debugger, "search sub i32"), "─ x.c:5:20 ─");
    assert_lacks(&after(&mut debugger, "source"), "twice");
    assert_shows(&after(&mut debugger, "source"), "twice");
}

#[test]
fn a_step_on_a_block_shows_the_line_of_the_code_that_changed() {
    let dump = |when: &str, predicate: &str, targets: &str| {
        format!(
            "*** IR Dump {when} InstCombinePass on f ***
define i32 @f(i32 %a) {{
entry:
  %sum = add i32 %a, 1, !dbg !7 ; x.c:3:14
  %c = icmp {predicate} i32 %sum, 0, !dbg !8 ; x.c:5:9
  br i1 %c, {targets}, !dbg !8 ; x.c:5:9
yes:
  ret i32 1
no:
  ret i32 0
}}
"
        )
    };
    let log = dump("Before", "ne", "label %yes, label %no")
        + &dump("After", "eq", "label %no, label %yes");
    let project = Folder::with(&[("x.c", SOURCE), ("x.log", &log)]);
    let screen = project.debug("x.log", "step");
    assert_shows(&screen, "invert-branch");
    assert_shows(&screen, "─ x.c:5:9 ─");
}

#[test]
fn a_source_line_selects_its_code() {
    let project = project();
    let mut debugger = project.open("x.log");
    assert_shows(&after(&mut debugger, "line 5"), "Line 5: 3 pieces of code.");
    assert_shows(
        &after(&mut debugger, "line x.c:3; history"),
        "History of %sum = add",
    );
    assert_shows(
        &after(&mut debugger, "close; next-pane; down 2"),
        "Line 5: 3 pieces",
    );
}

#[test]
fn a_line_without_code_has_no_history() {
    let project = project();
    let mut debugger = project.open("x.log");
    assert_shows(
        &after(&mut debugger, "last; line 4"),
        "Line 4 has no code at this step.",
    );
    assert_shows(&refusal(&mut debugger, "history"), "line 4 has no code");
}

#[test]
fn a_missing_source_file_is_named() {
    let project = Folder::with(&[("x.log", LOG)]);
    let mut debugger = project.open("x.log");
    assert_lacks(&debugger.screen(), "missing");
    let screen = after(&mut debugger, "search sub i32; source");
    assert_shows(&screen, "The source file x.c is missing");
    assert_shows(&screen, "─ x.c:5:20 ─");
}

#[test]
fn blame_takes_a_source_line_and_a_pipe() {
    let project = project();
    let blamed = project.shell("$IRSTEP blame x.log x.c:3");
    assert_shows(&blamed, "Following 1 piece of code, through 1 step.");
    assert_shows(&blamed, "-    %sum = add i32 %a, 0");
    assert_eq!(project.shell("cat x.log | $IRSTEP blame x.c:3"), blamed);
    assert_lacks(&project.shell("$IRSTEP blame x.log x.c:4"), "InstCombine");
}

#[test]
fn each_command_takes_a_pipe_without_a_dash() {
    let project = project();
    let program = std::path::absolute("examples/tidy-lets.ks").unwrap();
    std::fs::copy(program, project.path("x.ks")).unwrap();
    for (command, file, text) in [
        ("", "x.log", "InstCombinePass"),
        ("log", "x.log", "InstCombinePass"),
        ("stats", "x.log", "InstCombinePass"),
        ("run", "x.log", "%mul = mul i32 %a, 2"),
        ("dom", "x.log", "entry"),
        ("check", "x.ks", "steps"),
    ] {
        let piped = project.shell(&format!("cat {file} | $IRSTEP {command} && echo done"));
        assert_shows(&piped, text);
        assert_shows(&piped, "done\n");
    }
}
