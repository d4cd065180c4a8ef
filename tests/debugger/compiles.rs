//! Sessions on real compilers. Only those on rustc run without more being installed.

use super::terminal::Terminal;
use super::{Folder, assert_lacks, assert_shows, position};

const RUST: &str = "\
pub fn scale(a: u32, b: u32) -> u32 {
    a.wrapping_mul(b)
}

pub fn pick(values: &[u32], i: usize) -> u32 {
    values[i]
}
";

const LLVM: &str = "\
define i32 @f(i32 %s, i32 %d) {
  %a = add i32 %s, 0
  %q = sdiv i32 %d, 4
  %r = sub i32 %a, %q
  %m = mul i32 %r, 8
  ret i32 %m
}
";

const MLIR: &str = "\
func.func @f(%a: i32, %b: i32) -> i32 {
  %x = arith.addi %a, %b : i32
  %unused = arith.muli %a, %b : i32
  return %x : i32
}
";

#[test]
fn a_compile_opens_with_its_functions_and_leaves_no_file() {
    let project = Folder::with(&[("x.rs", RUST)]);
    let screen = project.debug("x.rs", "");
    assert_shows(&screen, "x::scale  x.rs:1");
    assert_shows(&screen, "x::pick   x.rs:5");
    assert_shows(&screen, "irstep adds -Ccodegen-units=1");
    assert_shows(&project.debug("x.rs", "why"), "pick a function first");
    let screen = project.debug("x.rs", "down; open; command");
    assert_shows(&screen, "fn pick(_1: &[u32]");
    assert_shows(&screen, "irstep ran");
    assert_shows(&project.debug("x.rs -f pick", ""), "RUSTC_ICE=0 rustc -O");
    assert_eq!(project.shell("ls -A"), "script\nx.rs\n");
}

#[test]
fn history_leads_from_assembly_to_mir_and_the_source() {
    let project = Folder::with(&[("x.rs", RUST)]);
    let screen = project.debug("x.rs -f scale", "last; search mul; history");
    let mut rest = screen.split_once("History of").expect(&screen).1;
    let link = "Only a shared source location";
    for text in ["a.wrapping_mul(b)", link, "mul i32", link, link, "asm "] {
        assert_shows(rest, text);
        rest = rest.split_once(text).unwrap().1;
    }
}

#[test]
fn assembly_finds_a_source_file_in_another_folder() {
    let (project, elsewhere) = (Folder::with(&[("x.rs", RUST)]), Folder::with(&[]));
    let arguments = format!("{} -f pick", project.path("x.rs").display());
    let screen = elsewhere.debug(&arguments, "last; search panic_bounds_check");
    assert_shows(&screen, "6      values[i]");
}

#[test]
fn why_on_a_source_line_answers_for_all_its_code() {
    let project = Folder::with(&[("x.rs", RUST)]);
    let screen = project.debug("x.rs -f pick", "last; line 6; why");
    assert_shows(&screen, "Why line 6 was not optimised");
    assert_shows(&screen, "panic_bounds_check is called if %i >= %values.1");
    assert_shows(&screen, "panic_bounds_check will not be inlined");
    // The answer comes from LLVM IR, and the user stays in the assembly.
    assert_shows(&screen, "assembly > x::pick");
    assert_shows(
        &project.debug("x.rs -f scale", "why"),
        "the compiler reports nothing that it declined",
    );
}

#[test]
fn a_compile_error_is_the_compilers_own() {
    let project = Folder::with(&[("x.rs", "pub fn f() -> u32 { missing }\n")]);
    let output = project.shell("$IRSTEP --script /dev/null x.rs; echo exit $?");
    assert_shows(&output, "exit 2");
    assert_shows(&output, "cannot find value `missing`");
}

#[test]
fn a_recording_of_a_compile_opens_whole_and_runs_nothing() {
    let wrapper = "#!/bin/sh\ntouch ran\nexec rustc \"$@\"\n";
    let project = Folder::with(&[("x.rs", RUST), ("rustc", wrapper)]);
    project.shell("chmod +x rustc");
    let compile = "--record s.irstep -f pick -- ./rustc -O --crate-type=lib x.rs";
    let live = project.debug(compile, "step; line 6; note the check");
    assert!(project.path("ran").exists(), "{live}");
    project.shell("rm ran x.rs");

    let screen = project.debug("s.irstep", "notes; open; line 6");
    assert_shows(&screen, "note: the check");
    assert_shows(&screen, "6      values[i]");
    let end = project.debug("s.irstep", "last");
    assert_shows(&end, "assembly > x::pick");
    assert_eq!(position(&end).1, position(&live).1);
    for command in ["reload", "step; skip", "function pick", "replay", "step 99"] {
        project.debug("s.irstep", command);
    }
    project.shell("$IRSTEP check s.irstep; $IRSTEP export s.irstep -o s.md");
    assert_shows(&project.shell("cat s.md"), "the check");
    assert!(!project.path("ran").exists());
}

#[test]
#[ignore = "needs opt 22"]
fn stepping_into_a_pass_gives_the_compilers_own_rewrites() {
    let project = Folder::with(&[("x.ll", LLVM)]);
    let screen = project.debug("x.ll -p instcombine", "step 2");
    assert_shows(&screen, "step 2/3  compiler");
    assert_shows(&screen, "sub %s, (sdiv %d, 4) => add (sdiv %d, -4), %s");
}

#[test]
#[ignore = "needs opt 19"]
fn a_compiler_that_ignores_counters_says_what_would_give_more() {
    let project = Folder::with(&[("x.ll", LLVM)]);
    let screen = project.debug("x.ll -p instcombine --compiler opt-19", "step");
    assert_shows(screen.lines().next().unwrap(), "inferred");
    assert_shows(&screen, "one built on LLVM 22 or later");
}

#[test]
#[ignore = "needs opt 22"]
fn a_veto_shows_what_changes_in_the_final_code_and_can_be_lifted() {
    let project = Folder::with(&[("x.ll", LLVM)]);
    let debug = |commands| project.debug("x.ll -p instcombine", commands);
    let screen = debug("step 3; skip");
    assert_shows(&screen, "The final code changes");
    assert_shows(&screen, "Without rewrite 3 of InstCombinePass on f");
    assert_lacks(&debug("step 3; skip; last"), "shl");
    assert_shows(&debug("step 3; skip; unskip; last"), "shl");
    assert_eq!(position(&debug("step; skip-rule")), (0, 0));
}

#[test]
#[ignore = "needs mlir-opt"]
fn why_lists_the_patterns_before_their_pass_is_stepped_into() {
    let project = Folder::with(&[("x.mlir", MLIR)]);
    assert_shows(
        &project.debug("x.mlir -p canonicalize", "search arith.addi; why"),
        "AddIAddConstant was tried, and did not match",
    );
}

#[test]
#[ignore = "needs ocamlopt with Flambda"]
fn a_function_of_a_whole_program_ends_in_its_own_assembly() {
    let source = "let first a b = a * b\nlet second x = (x, x)\nlet third x = x + 1\n";
    let project = Folder::with(&[("x.ml", source)]);
    let screen = project.debug("x.ml", "function");
    assert_lacks(&screen, "▾ input");
    assert_lacks(&screen, "0 steps");
    assert_shows(
        &project.debug("x.ml -f second", "last"),
        "assembly > second",
    );
    assert_shows(&project.debug("x.ml -f third", ""), "lift third/");
    let screen = project.debug("x.ml -f first", "last; search mul; history");
    assert_shows(&screen, "Only a shared source location");
}

#[test]
#[ignore = "needs opt 22"]
fn a_remark_stays_on_the_screen_while_another_pass_gets_its_rewrites() {
    let calling = LLVM.replace("  ret", "  call void @g()\n  ret") + "declare void @g()\n";
    let project = Folder::with(&[("x.ll", &calling)]);
    let mut terminal = Terminal::run(&format!(
        "cd {}; exec $IRSTEP --theme dark x.ll -p 'cgscc(inline),function(instcombine)'",
        project.path("").display()
    ));
    terminal.expect("", "step 0/");
    terminal.expect(":break declined\rc", "declined, not-inlined");
    // The search ahead of the user ends.
    terminal.expect("", "step 0/3");
    terminal.expect("m", "Marked.");
    terminal.expect("", "declined, not-inlined");
    terminal.expect("q", "");
    terminal.assert_ends(0);
}

#[test]
fn log_can_list_only_what_was_declined() {
    let project = Folder::with(&[("x.rs", include_str!("../../examples/rust/bounds.rs"))]);
    let log = project.shell("$IRSTEP log --only-declined -f mean x.rs");
    assert_shows(&log, "cannot prove it is safe to reorder");
    assert_lacks(&log, "\nstep ");
    assert!(log.lines().count() < 60, "{log}");
}

#[test]
#[ignore = "needs ocamlopt with Flambda"]
fn why_says_where_a_pair_escapes() {
    let source = "\
let[@inline never] both a = (a, a + 1)
let use a = fst (both a)
let pick c a = let p = if c then (a, 1) else (2, a) in fst p + snd p
";
    let project = Folder::with(&[("x.ml", source)]);
    let screen = project.debug("x.ml -f both", "line 1; why");
    assert_shows(&screen, "is still allocated, because it escapes: both/");
    assert_shows(&screen, "both was not inlined because of an annotation");
    let screen = project.debug("x.ml -f pick", "last; why");
    assert_shows(&screen, "because a branch returns it as p/");
    assert_lacks(&screen, "both was not inlined");
}

#[test]
#[ignore = "needs swiftc"]
fn history_leads_from_swifts_assembly_to_sil() {
    // The second function brings in much code from the standard library.
    let source = "public func scale(_ x: Int, _ k: Int) -> Int { x &* k }\n\
                  public func keys(_ d: [String: Int]) -> [String] { d.keys.sorted() }\n";
    let project = Folder::with(&[("x.swift", source)]);
    let screen = project.debug("x.swift -f scale", "last; search imul; history");
    for dialect in ["sil, which", "` in llvm.", "` in llvm-machine"] {
        assert_shows(&screen, dialect);
    }
    assert_shows(&screen, "smul_with_overflow");
}

/// With `-opt-bisect-limit` among the user's flags, one compile has to give all dumps.
fn assert_stages_change_no_step(project: &Folder, arguments: &str, limit: &str) {
    let steps = |flags: &str| {
        let log = project.shell(&format!("$IRSTEP log --bookkeeping {arguments} {flags}"));
        let lines = log
            .lines()
            .filter(|line| line.starts_with("step ") || line.starts_with("── "));
        Vec::from_iter(lines.map(str::to_owned))
    };
    let staged = steps("");
    assert!(staged.len() > 50, "{staged:?}");
    assert_eq!(staged, steps(limit));
}

#[test]
fn rustc_gives_the_same_steps_in_two_stages_as_in_one_compile() {
    let project = Folder::with(&[("x.rs", include_str!("../../examples/rust/bounds.rs"))]);
    let arguments = "-f mean -- rustc -O --edition=2024 --crate-type=lib x.rs";
    assert_stages_change_no_step(&project, arguments, "-Cllvm-args=-opt-bisect-limit=-1");
}

#[test]
#[ignore = "needs clang 22"]
fn so_does_clang() {
    let source = "\
int f(int *a, int n) {
  int s = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 2; j++) s += j * a[3 * i];
  return s;
}
";
    let project = Folder::with(&[("x.c", source)]);
    let arguments = "-f f -- clang-22 -O2 -c x.c";
    assert_stages_change_no_step(&project, arguments, "-mllvm -opt-bisect-limit=-1");
    assert_shows(&project.debug(arguments, "command"), "-emit-llvm");
}

#[test]
fn a_check_is_explained_as_it_was_before_its_loop_was_lowered() {
    let source = "\
pub fn spread(from: &[u8], n: usize, to: &mut [u8]) {
    for x in 1..n {
        to[x] = from[x - 1] / 3;
    }
}
";
    let screen = Folder::with(&[("x.rs", source)]).debug("x.rs", "last; line 3; why");
    assert_eq!(screen.matches("check: x.rs:3:").count(), 2, "{screen}");
    assert_lacks(&screen, "%lsr.iv");
}

#[test]
fn history_names_the_call_at_which_code_was_inlined() {
    let source =
        "fn times(a: u32, b: u32) -> u32 { a * b }\npub fn f(a: u32) -> u32 { times(a, a) }\n";
    let screen =
        Folder::with(&[("x.rs", source)]).debug("x.rs -f x::f", "last; search mul; history");
    assert_shows(&screen, "x.rs:1:35");
    assert_shows(&screen, "inlined at   x.rs:2:27");
}

#[test]
fn a_method_is_picked_as_its_author_would_write_it() {
    let source = "pub struct Grid(u32);\nimpl Grid {\n  pub fn up(&self) -> u32 { self.0 }\n  pub fn upper(&self) {}\n}\n";
    let project = Folder::with(&[("x.rs", source)]);
    let arguments = "-f Grid::up -- rustc -O --crate-type=lib -Csymbol-mangling-version=v0 x.rs";
    assert_shows(
        &project.debug(arguments, "last"),
        "assembly > <x::Grid>::up ",
    );
}

#[test]
#[ignore = "needs opt 22"]
fn a_note_keeps_to_its_remark_while_the_steps_before_it_give_way() {
    let calling = LLVM.replace("  ret", "  call void @g()\n  ret") + "declare void @g()\n";
    let project = Folder::with(&[("x.ll", &calling)]);
    let compile = "x.ll -p 'function(instcombine),cgscc(inline)'";
    let noted = "break declined; continue; note why not";
    let debug = |commands: &str| project.debug(compile, &format!("{noted}; {commands}"));
    assert_shows(&debug(""), "note: why not");
    assert_lacks(&debug("first; step 3"), "note: why not");
    assert_shows(&debug("first; step 3; continue"), "note: why not");
    assert_shows(
        &debug("notes"),
        "of InlinerPass in f, which was declined) why not",
    );
    assert_shows(
        &debug("first; step 3; note last; continue; unnote; back"),
        "note: last",
    );

    let recorded =
        format!("{noted}; first; step 3; note last; continue; note gone; unnote; note again");
    project.debug(&format!("{compile} --record s.irstep"), &recorded);
    let screen = project.debug("s.irstep", "notes; down; open");
    assert_shows(&screen, "declined, not-inlined");
    assert_shows(&screen, "note: again");
    assert_lacks(&project.shell("cat s.irstep"), "gone");
}

#[test]
#[ignore = "needs opt 22"]
fn notes_history_and_breakpoints_cross_passes_of_both_origins() {
    let stored = LLVM
        .replace(
            "  %a = add i32 %s, 0",
            "  %p = alloca i32\n  store i32 %s, ptr %p\n  %a = load i32, ptr %p",
        )
        .replace(
            "  ret i32 %m",
            "  %n = add i32 %m, %m\n  %o = add i32 %n, %m\n  ret i32 %o",
        );
    let project = Folder::with(&[("x.ll", &stored)]);
    let debug = |commands| project.debug("x.ll -p sroa,instcombine,reassociate", commands);
    let screen = debug("step; note inferred one; next-pass; step; note real one; last; notes");
    assert_shows(&screen, "inferred one");
    assert_shows(&screen, "real one");
    assert_lacks(&screen, "no step here");

    let screen = debug("search sub; history");
    assert_shows(&screen, "SROAPass");
    assert_shows(&screen, "InstCombinePass");
    let screen = debug("search sdiv; break; open; continue");
    assert_shows(screen.lines().next().unwrap(), "compiler");
    assert_shows(&screen, "(sdiv %d, -4)");
    // No dump has a shift.
    assert_shows(
        &debug("break appears \"shl\"; continue"),
        "Stopped at the breakpoint",
    );
}

#[test]
#[ignore = "needs clang 22"]
fn the_inliner_is_not_blamed_for_what_a_pass_on_the_callee_did() {
    let source = "__attribute__((noinline)) static int load(const int *p) { return *p * 3; }\n\
                  static int twice(int x) { return x + x; }\n\
                  int f(int *p) { return twice(load(p + 1)); }\n";
    let project = Folder::with(&[("x.c", source)]);
    for arguments in ["-f f", ""] {
        let log = project.shell(&format!("$IRSTEP log {arguments} -- clang-22 -O3 -c x.c"));
        let run = log.split("── (unattributed) › f ──").nth(1).expect(&log);
        assert_shows(run.split("\n── ").next().unwrap(), ".val");
    }
}

#[test]
#[ignore = "needs clang 22"]
fn zooming_stops_the_dag_combiner_in_a_whole_compile() {
    let project = Folder::with(&[("x.c", "unsigned f(unsigned a) { return a / 7; }\n")]);
    let compile = "-f f -- clang-22 --target=x86_64-linux-gnu -O2 -c x.c";
    let screen = project.debug(compile, "step 2; zoom");
    assert_shows(screen.lines().next().unwrap(), "compiler");
    assert_shows(&screen, "613566757");
}

#[test]
#[ignore = "needs opt 22"]
fn the_veto_of_a_pass_leaves_the_user_just_before_where_it_ran() {
    let project = Folder::with(&[("x.ll", LLVM)]);
    let screen = project.debug("x.ll -p instcombine,instsimplify", "step 2; skip-rule");
    assert_shows(screen.lines().next().unwrap(), "step 0/");
}
