//! The fuzz targets' own checks, on the samples and on the smallest input for each fault that fuzzing found.

use super::{PROGRAMS, TIMELINES, exercise};
use crate::common::irstep;
use irstep::dialects;

fn exercise(text: &str) {
    let names = Vec::from_iter(dialects::all().map(|dialect| dialect.name()));
    exercise::program(&names, text);
    exercise::debug(&names, text);
    exercise::remarks(text, true);
    exercise::actions(text);
    exercise::timeline(text, true);
    exercise::test(text);
}

#[test]
fn any_line_of_a_sample_may_be_missing() {
    for (_, text) in PROGRAMS.iter().chain(TIMELINES) {
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        (0..lines.len())
            .for_each(|gone| exercise(&[&lines[..gone], &lines[gone + 1..]].concat().concat()));
    }
}

#[test]
fn an_unclosed_declaration_does_not_swallow_the_functions_below() {
    let function = "sil @f : $() -> () {\nbb0:\n  unreachable\n}";
    for end in [" // f", "\n}\n"] {
        let text = format!("struct S {{\n{function}{end}");
        exercise(&text);
        assert!(
            irstep(&["run", "-"], text)
                .err
                .contains(":1:8: the brackets of this declaration do not match")
        );
    }
}

#[test]
fn a_loop_that_leaves_for_no_block_has_its_views() {
    let text = "sil @f : $(Builtin.Int1) -> () {\nbb0(%0 : $Builtin.Int1):\n  br bb1\nbb1:\n  cond_br %0, bb2, bb9\n\
                bb2:\n  cond_br %0, bb4, bb3\nbb4:\n  br bb1\nbb3:\n  unreachable\n}\n";
    exercise(text);
    assert!(
        irstep(&["dom", "-"], text)
            .out
            .contains("no region tree: there is no block bb9")
    );
}

#[test]
fn a_constant_without_a_keyword_is_a_function_of_its_own() {
    for name in ["f::{constant#0}", "promoted[0] in f"] {
        let text = format!(
            "{name}: u8 = {{\n    let mut _0: u8;\n\n    bb0: {{\n        return;\n    }}\n}}\n"
        );
        assert_eq!(irstep(&["run", "-", "-f", name], &text).out, text);
    }
}

/// It is what parts the text above an item from the item's own, in a note.
#[test]
fn a_zero_byte_in_a_declaration_is_refused() {
    let text = "sil_stage raw\nstruct S {\n  // a\0b\n}\n";
    exercise(text);
    assert!(
        irstep(&["run", "-"], text)
            .err
            .contains(":3:7: the character U+0000")
    );
}

#[test]
fn no_pass_runs_on_the_ill_formed_program_of_a_damaged_recording() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session.irstep");
    let args = [
        "examples/while-break.sil",
        "--script",
        "-",
        "--record",
        path.to_str().unwrap(),
    ];
    assert_eq!(irstep(&args, "step").code, 0);
    let damaged = std::fs::read_to_string(path)
        .unwrap()
        .replacen("br bb1", "br bb99", 1);
    let output = irstep(&["log", "-"], damaged);
    assert!(
        output.err.contains("bb99") && !output.err.contains("panicked"),
        "{}",
        output.err
    );
    assert!(output.out.contains("step 1 "), "{}", output.out);
}

#[test]
fn what_a_line_based_ir_prints_reads_back() {
    let texts = [
        "module {\n  }\n module {\n}",
        "module {\n  }\n attribute",
        "module{func(()){\n\rloc()}()}()",
        "module {\n#m = a<{\n}>\nmodule {\n#m = a<{\n}>\na.b #m\n}}",
        "define @f() {call mul}",
        "define @f() #0 {}\nattributes #0 = {\"a \n\"}",
        "--- |\n  !a = !{!0}\n  !0 = !{!\"a \n b\"}",
        "; ModuleID\n!a = !{!2}\n!2 = \0",
        "# Machine code for function f\nbb.0\n# End machine code for function f",
        "name: f\nregisters:\n  - { id: \n    0, class: gr32 }\nbody: |\n  bb.0\n",
    ];
    texts.into_iter().for_each(exercise);
}

#[test]
fn what_could_not_be_printed_back_is_refused() {
    let cases = [
        ("declare void @f()\n \nprose", ":3:1: this is not LLVM IR"),
        (
            "define @f() {\n  a !\"\n\"\n}",
            ":2:5: this string is never closed",
        ),
        ("module {\n}\n\"", ":3:1: this string is never closed"),
        ("{-# \" \n\" #-}", ":1:5: this string is never closed"),
        ("name: f\nbody: |\n  RET\n", ":3:3: expected a label"),
        (
            "name: f\nbody: |\n  bb.0:\n}\n",
            ":4:1: a line of the body must be indented",
        ),
        (
            "name: f\nstack:\n  - { id: 0,\nbody: |\n",
            ":3:1: this entry has no end",
        ),
    ];
    for (text, message) in cases {
        let error = irstep(&["run", "-"], text).err;
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn the_steps_of_a_damaged_recording_may_be_numbered_backwards() {
    let step = |at: usize, number: usize| {
        serde_json::json!({
            "type": "step", "at": [at, 1], "step": number, "pass": "p", "function": "f", "rule": "r", "subject": "s",
            "inferred": false, "reason": [], "changes": [], "diff": [], "cut": false, "panes": [],
        })
    };
    let start = serde_json::json!({
        "type": "start", "input": {"kind": "log", "name": "x"}, "setup": [],
        "screen": {"columns": 120, "rows": 32, "dark": true, "ascii": false},
    });
    let text = format!(
        "{{\"irstep_transcript\":1}}\n{start}\n{}\n{}\n",
        step(1, 3),
        step(2, 1)
    );
    exercise(&text);
    assert!(irstep(&["log", "-"], text).out.contains("step 3"));
}

#[test]
fn an_inlining_report_may_come_without_dumps() {
    let report = "\n** Application of f/8{a.ml:2,32-42}\n\n   This function was not inlined because it is large.\n";
    assert_eq!(irstep::logs::read_inlining_report(report, 0).len(), 1);
    exercise(report);
}
