//! The dumps of loop passes, which show only a part of their function.

use super::formats::dump;
use super::{EXAMPLE, changed, edits, log, text_after};
use crate::common::irstep;
use irstep::ir::ChangeKind;
use std::collections::BTreeSet;
use std::process::Command;

#[test]
fn a_loop_is_shown_alone_and_a_hoist_is_a_move() {
    let mut log = log(EXAMPLE);
    let licm = (0..log.pass_run_count())
        .find(|&pass_run| log.pass_run(pass_run).pass == "LICMPass")
        .unwrap();
    let text = text_after(&mut *log, licm);
    assert!(
        text.starts_with("entry:") && !text.contains("define"),
        "{text}"
    );
    let edits = edits(&mut *log);
    let by_licm: Vec<_> = edits
        .iter()
        .filter(|edit| edit.pass == "LICMPass")
        .collect();
    assert!(
        matches!(by_licm[..], [edit] if edit.kind == ChangeKind::Moved && edit.text.contains("%mul")),
        "{by_licm:?}"
    );
}

#[test]
fn phis_whose_operands_are_reordered_stay_in_their_blocks() {
    let edits = edits(&mut *log(EXAMPLE));
    let last: Vec<_> = edits.iter().filter(|edit| edit.run == 20).collect();
    let is_phi_move =
        |edit: &&&super::Edit| edit.kind == ChangeKind::Moved && edit.text.contains("phi");
    assert_eq!(last.iter().find(is_phi_move), None);
    let removed = last.iter().filter(|edit| edit.kind == ChangeKind::Removed);
    let blocks: Vec<&str> = removed
        .filter_map(|edit| Some(edit.text.split_once(':')?.0))
        .collect();
    assert_eq!(blocks.len(), 2);
    assert!(
        blocks.contains(&"for.body.lr.ph") && blocks.contains(&"for.cond.for.end_crit_edge"),
        "{blocks:?}"
    );
}

#[test]
fn an_outer_loop_shares_the_blame_for_what_it_shows_around_an_inner_one() {
    let block = |name: &str, call: &str, targets: &str| {
        format!("{name}:\n  call void @{call}()\n  br {targets}\n\n")
    };
    let outer = |call| block("outer", call, "label %inner");
    let inner = |call| block("inner", call, "i1 %c, label %inner, label %latch");
    let (entry, latch) = (
        block("entry", "e", "label %outer"),
        block("latch", "l", "i1 %c, label %outer, label %exit"),
    );
    let exit = "exit:\n  ret void\n";
    let text = [
        dump(
            "After A on f",
            &format!(
                "define void @f(i1 %c) {{\n{entry}{}{}{latch}{exit}}}\n",
                outer("o"),
                inner("i")
            ),
        ),
        dump(
            "After LoopRotatePass on loop %inner in function f",
            &format!(
                "; Preheader:\n{}; Loop:\n{}; Exit blocks\n{latch}",
                outer("o"),
                inner("j")
            ),
        ),
        dump(
            "After B on loop %outer in function f",
            &format!(
                "; Preheader:\n{entry}; Loop:\n{}{}{latch}; Exit blocks\n{exit}",
                outer("p"),
                inner("j")
            ),
        ),
    ];
    assert_eq!(
        changed(&mut *log(&text.concat())),
        ["2 LoopRotatePass f", "3 LoopRotatePass or B f"]
    );
}

/// Two loops, one after the other. The block between them has a phi, which the last block returns.
struct Siblings {
    first: &'static str,
    between: &'static str,
    second: &'static str,
    result: &'static str,
}

impl Siblings {
    const INPUT: Siblings = Siblings {
        first: "a",
        between: "%5 = phi i32 [ %4, %3 ]",
        second: "b",
        result: "%5",
    };

    fn blocks(&self) -> [String; 5] {
        let Siblings {
            first,
            between,
            second,
            result,
        } = self;
        [
            "2:\n  br label %3\n".to_owned(),
            format!("3:\n  %4 = call i32 @{first}(i32 %0)\n  br i1 %1, label %3, label %6\n"),
            format!("6:\n  {between}\n  br label %7\n"),
            format!("7:\n  call void @{second}(i32 {result})\n  br i1 %1, label %7, label %8\n"),
            "8:\n  br label %9\n".to_owned(),
        ]
    }

    fn function(&self, pass: &str) -> String {
        let (blocks, result) = (self.blocks().join("\n"), self.result);
        let text =
            format!("define i32 @f(i32 %0, i1 %1) {{\n{blocks}\n9:\n  ret i32 {result}\n}}\n");
        dump(&format!("After {pass} on f"), &text)
    }

    fn nth_loop(&self, index: usize, pass: &str) -> String {
        let [above, body, exit] = &self.blocks()[2 * index..][..3] else {
            unreachable!()
        };
        let text = format!("; Preheader:\n{above}\n; Loop:\n{body}\n; Exit blocks\n{exit}");
        dump(
            &format!("After {pass} on loop %<unnamed loop> in function f"),
            &text,
        )
    }
}

#[test]
fn the_first_dump_of_a_sibling_loop_shares_the_blame_and_later_ones_do_not() {
    let rotated = Siblings {
        first: "c",
        ..Siblings::INPUT
    };
    let (seen, hoisted) = (
        Siblings {
            second: "d",
            ..rotated
        },
        Siblings {
            second: "e",
            ..rotated
        },
    );
    let text = [
        Siblings::INPUT.function("LCSSAPass"),
        Siblings::INPUT.nth_loop(0, "A"),
        rotated.nth_loop(0, "LoopRotatePass"),
        seen.nth_loop(1, "A"),
        hoisted.nth_loop(1, "B"),
    ];
    assert_eq!(
        changed(&mut *log(&text.concat())),
        ["3 LoopRotatePass f", "4 LoopRotatePass or A f", "5 B f"]
    );
}

#[test]
fn code_outside_a_loop_keeps_its_history() {
    let after = Siblings {
        first: "c",
        ..Siblings::INPUT
    };
    let last = Siblings {
        second: "d",
        ..after
    };
    let text = Siblings::INPUT.function("A") + &after.nth_loop(0, "LICMPass") + &last.function("B");
    let story = irstep(
        &["blame", "-", "call void @b", "--format", "oneline"],
        &text,
    )
    .out;
    assert!(
        story.lines().count() == 1 && story.contains(" B f "),
        "{story}"
    );
    assert_eq!(changed(&mut *log(&text)), ["2 LICMPass f", "3 B f"]);
}

#[test]
fn a_log_of_loops_alone_invents_no_change() {
    let after = Siblings {
        second: "d",
        ..Siblings::INPUT
    };
    let dumps = [(&Siblings::INPUT, 0), (&Siblings::INPUT, 1), (&after, 1)];
    let text = dumps
        .map(|(code, index)| code.nth_loop(index, "LICMPass"))
        .concat();
    assert_eq!(
        changed(&mut *log(&(text + &after.function("B")))),
        ["3 LICMPass f"]
    );
}

/// The blocks of a function or a loop, without what is only a comment or a number of metadata.
fn blocks(text: &str) -> BTreeSet<String> {
    let mut blocks = Vec::new();
    for line in text
        .lines()
        .map(|line| line.split([';', '!', '#']).next().unwrap().trim_end())
    {
        match blocks.last_mut() {
            Some(block) if line.starts_with("  ") => *block += line,
            _ if line.ends_with(':') => blocks.push(line.to_owned()),
            _ => {}
        }
    }
    blocks.into_iter().collect()
}

/// The judge is the log itself: after each pass, irstep shows all the blocks of one dump and no others.
#[test]
#[ignore = "needs clang-22"]
fn every_state_after_a_pass_is_one_that_clang_printed() {
    let source = "int g(int); void guard(int n) { for (int i = 0; i < n; i++) g(i); }\n\
        void nest(int *p, int n, int a, int b) {\n\
          for (int i = 0; i < n; i++) { for (int j = 0; j < i; j++) p[j] += g(a * b); if (a) g(b / 3); }\n\
          for (int k = 0; k < n; k++) p[k] = g(k + a * a);\n}\n";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), source).unwrap();
    let flags = [
        "-O2",
        "-S",
        "-emit-llvm",
        "-fno-discard-value-names",
        "-mllvm",
        "-print-after-all",
        "a.c",
    ];
    let output = Command::new("clang-22")
        .args(flags)
        .current_dir(&folder)
        .output()
        .unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    let dumps: Vec<&str> = text.split("; *** IR Dump").collect();
    let (mut log, mut loops) = (log(&text), 0);
    for pass_run in 1..log.pass_run_count() {
        let dump = dumps[log.pass_run(pass_run).run];
        if log.steps_in(pass_run) > 0 && !dump.contains("; ModuleID") {
            let shown = text_after(&mut *log, pass_run);
            assert_eq!(blocks(&shown), blocks(dump), "{dump}");
            assert_eq!(
                shown.contains("define "),
                dump.contains("define "),
                "{shown}"
            );
            loops += usize::from(!dump.contains("define "));
        }
    }
    assert!(loops > 6, "{loops}");
    let edits = edits(&mut *log);
    for hoisted in ["%b, %a", "%a, %a"] {
        let is_hoist =
            |edit: &&super::Edit| edit.kind == ChangeKind::Moved && edit.text.contains(hoisted);
        assert_eq!(edits.iter().find(is_hoist).unwrap().pass, "LICMPass");
    }
}
