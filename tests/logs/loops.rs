//! The dumps of loop passes, which show only a part of their function.

use super::formats::dump;
use super::{EXAMPLE, changed, edits, log, text_after};
use irstep::ir::ChangeKind;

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
