//! The commands that answer questions, through the real binary.

use crate::common;
use common::irstep;
use serde_json::{Value, json};

fn objects(args: &[&str]) -> Vec<Value> {
    let output = irstep(args, "");
    assert_eq!(output.code, 0, "{}", output.err);
    output
        .out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_example_passes_the_check_and_says_what_was_checked() {
    for example in irstep::dialects::examples().filter(|example| !example.name.ends_with(".log")) {
        let output = irstep(&["check", "-"], example.text);
        assert!(
            output.code == 0 && output.out.contains("Well-formedness: the input"),
            "{}: {}",
            example.name,
            output.out
        );
    }
}

#[test]
fn check_shows_the_first_bad_step_and_both_results() {
    let dice = "(def f Float ((x : Float)) (let (r ($rand 1.0)) (if (> r -1.0) (- r r) x)))";
    assert_eq!(irstep(&["check", "-"], dice).code, 0);
    let output = irstep(&["check", "-", "-p", "opt-lets:counting=first"], dice);
    assert_eq!(
        (output.code, output.out.matches("returns").count()),
        (1, 2),
        "{}",
        output.out
    );

    let output = irstep(
        &[
            "check",
            "examples/shared-projection.sil",
            "-p",
            "address-lowering:project=at-use",
        ],
        "",
    );
    assert_eq!(output.code, 1);
    for text in [
        "failed: step",
        "does not dominate its use",
        "project-at-use",
        "Not checked",
    ] {
        assert!(output.out.contains(text), "{}", output.out);
    }
}

#[test]
fn eval_prints_the_result_or_trap() {
    let eval = |args: &[&str], text| {
        let output = irstep(&[&["eval", "-"], args].concat(), text);
        (output.code, output.out)
    };
    let half = "(def half Float ((x : Float)) (assert (gt x -1.0) (div x 2.0)))";
    assert_eq!(
        eval(&["-f", "half", "--", "-0.5"], half),
        (0, "-0.25\n".into())
    );
    assert_eq!(eval(&["--", "-3.0"], half), (1, "trap\n".into()));
    assert_eq!(eval(&[], half).0, 2);
    assert_eq!(
        eval(
            &["-p", "lift-lets,simplify"],
            &common::read("examples/classic.flambda")
        ),
        (0, "49\n".into())
    );
}

#[test]
fn stats_has_the_fixed_fields() {
    let stats = &objects(&[
        "stats",
        "examples/classic.flambda",
        "-p",
        "lift-lets,simplify",
        "--format",
        "json",
    ])[0];
    assert_eq!(
        (&stats["dialect"], &stats["steps"]),
        (&json!("flambda"), &json!(5))
    );
    assert_eq!(stats["functions"], json!(["f/1", "camlClassic"]));
    assert!(stats["seconds"]["load"].is_f64() && stats["seconds"]["passes"].is_f64());
    let allocations: Vec<&Value> = stats["passes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|pass| &pass["allocations"])
        .collect();
    assert_eq!(allocations, [2, 2, 1]);
    assert!(
        objects(&["stats", "examples/llvm-licm.log", "--format", "json"])[0]["dumps"]
            .as_u64()
            .unwrap()
            > 1
    );
}

#[test]
fn blame_follows_code_that_exists_only_midway() {
    let blame = |file, text| {
        let steps = objects(&["blame", file, text, "--format", "json"]);
        steps
            .iter()
            .map(|step| {
                format!(
                    "{} {}",
                    step["rule"].as_str().unwrap(),
                    step["tag"].as_str().unwrap()
                )
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(
        blame("examples/classic.flambda", "makeblock 0  y/6"),
        ["lift-region moved along", "drop-binding removed"]
    );
    assert_eq!(
        blame("examples/tidy-lets.ks", "(log x)"),
        ["drop-dead removed"]
    );
    assert_eq!(
        blame(
            "examples/sink-to-ancestor.sil",
            "%outer_value = load_borrow"
        ),
        ["lower-argument made", "delete-old removed"]
    );
    assert_eq!(
        irstep(&["blame", "examples/tidy-lets.ks", "nowhere"], "").code,
        1
    );
}

#[test]
fn every_rule_is_described_and_the_reference_is_current() {
    for rule in irstep::dialects::all()
        .flat_map(|dialect| dialect.passes())
        .flat_map(|pass| pass.rules)
    {
        assert!(
            rule.summary.ends_with('.') && !rule.before.is_empty(),
            "{} lacks a sentence or an example",
            rule.name
        );
    }
    assert!(
        irstep(&["explain", "lift-regoin"], "")
            .err
            .contains("did you mean `lift-region`?")
    );
}

#[test]
fn a_mistyped_pass_gets_a_suggestion() {
    let output = irstep(&["run", "examples/classic.flambda", "-p", "lift-let"], "");
    assert!(
        output.code == 2 && output.err.contains("did you mean `lift-lets`?"),
        "{}",
        output.err
    );
}

#[test]
fn an_option_before_its_command_is_refused_and_not_dropped() {
    let output = irstep(&["-p", "none", "run", "examples/classic.flambda"], "");
    assert!(
        output.code == 2 && output.err.contains("must come after `run`"),
        "{}",
        output.err
    );
    assert_eq!(
        irstep(&["--color", "never", "run", "examples/classic.flambda"], "").code,
        0
    );
}

#[test]
fn completions_and_the_manual_name_passes_and_commands() {
    for shell in ["bash", "zsh", "fish"] {
        let script = irstep(&["completions", shell], "").out;
        assert!(
            script.contains("address-lowering") && script.contains("markdown"),
            "{shell}"
        );
    }
    assert!(irstep(&["man"], "").out.contains(".SH \"IRSTEP REVIEW\""));
}

#[test]
fn without_a_terminal_the_debugger_prints_the_log() {
    assert_eq!(
        irstep(&["examples/classic.flambda"], "").out,
        irstep(&["log", "examples/classic.flambda"], "").out
    );
}

#[test]
fn passes_cannot_be_chosen_for_what_has_already_run() {
    for file in [
        "examples/llvm-licm.log",
        "tests/reports/version-1/run.irstep",
    ] {
        for option in [["-p", "simplify"], ["--skip", "1"]] {
            let output = irstep(&[&["log", file], &option[..]].concat(), "");
            assert!(
                output.code == 2 && output.err.contains("-p and --skip do not apply"),
                "{}",
                output.err
            );
        }
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_does_not_hide_a_failure() {
    let failing = [
        "examples/shared-projection.sil",
        "-p",
        "address-lowering:project=at-use",
    ];
    let (_, both) = std::io::pipe().unwrap();
    let mut blame = std::process::Command::new(env!("CARGO_BIN_EXE_irstep"));
    blame
        .args(["blame", failing[0], "nowhere"])
        .stdout(both.try_clone().unwrap())
        .stderr(both);
    assert_eq!(blame.status().unwrap().code(), Some(1));
    let differing = [
        "diff",
        "examples/classic.flambda",
        "examples/inserted.flambda",
    ];
    for (args, code) in [
        ([&["check"], &failing[..]].concat(), 1),
        (differing.to_vec(), 1),
        ([&["log"], &failing[..]].concat(), 0),
    ] {
        let (_, writer) = std::io::pipe().unwrap();
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_irstep"))
            .args(&args)
            .stdout(writer)
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), output.stderr),
            (Some(code), vec![]),
            "{args:?}"
        );
    }
}

#[test]
fn a_change_far_along_a_very_wide_form_is_in_sight() {
    let (before, after) = ("i32 %x, ".repeat(3000), ", i32 %x".repeat(3000));
    let dump = |pass, middle| {
        format!(
            "; *** IR Dump After {pass} on f ***\ndefine void @f(i32 %x, i32 %y) {{\n  call void @g({before}i32 {middle}{after})\n  ret void\n}}\n"
        )
    };
    let output = irstep(&["log", "-"], dump("A", "%x") + &dump("B", "%y"));
    assert!(
        output
            .out
            .lines()
            .any(|line| line.starts_with("  ~") && line.contains("%y")),
        "{}",
        output.out
    );
}

#[test]
fn a_long_change_has_no_gap_between_neighbouring_lines() {
    let copies: String = (1..=100)
        .map(|i| format!("%v{i} = copy_value %v0 : $T\ndestroy_value %v{i} : $T\n"))
        .collect();
    let text = format!(
        "sil [ossa] @f : $@convention(thin) <T> (@in T) -> @out T {{\nbb0(%v0 : @owned $T):\n{copies}return %v0 : $T\n}}\n"
    );
    let log = irstep(&["log", "-"], text).out;
    let first = &log[..log.find("step 2 ").unwrap()];
    assert!(
        first.contains("%v99 = copy_value %v0_value") && !first.contains("⋮\n"),
        "{first}"
    );
}

#[test]
fn a_function_that_is_defined_twice_is_a_fault() {
    let def = "(def f Float ((x : Float)) x)\n";
    let function = "sil @f : $@convention(thin) () -> () {\nbb0:\n  unreachable\n}\n";
    for text in [def, function] {
        assert_eq!(irstep(&["check", "-"], text).code, 0);
        let output = irstep(&["check", "-"], text.repeat(2));
        assert!(
            output.code == 1 && output.out.contains("is defined twice"),
            "{}",
            output.out
        );
    }
}

#[test]
fn at_holds_without_a_terminal_and_takes_last() {
    let out = irstep(&["examples/classic.flambda", "--at", "4"], "").out;
    assert!(out.contains("step 4 ") && !out.contains("step 3 "), "{out}");
    assert_eq!(
        irstep(&["examples/classic.flambda", "--at", "999"], "").code,
        2
    );
    let run =
        |args: &[&str]| irstep(&[&["run", "examples/classic.flambda"], args].concat(), "").out;
    assert_eq!(run(&["--at", "last"]), run(&[]));
}

#[test]
fn any_function_of_a_log_can_be_printed_and_counted() {
    let dump = |name, value| {
        format!(
            "; *** IR Dump After P on {name} ***\ndefine i32 @{name}() {{\n  ret i32 {value}\n}}\n"
        )
    };
    let log = [dump("f", 1), dump("f", 2), dump("g", 3), dump("g", 4)].concat();
    assert!(
        irstep(&["run", "-", "-f", "f"], &log)
            .out
            .contains("ret i32 2")
    );
    assert!(
        irstep(&["stats", "-", "-f", "f"], &log)
            .out
            .contains("1 function,")
    );
}

#[test]
fn a_slip_is_told_from_a_missing_file_and_from_another_dialects_pass() {
    assert!(
        irstep(&["chek", "examples/classic.flambda"], "")
            .err
            .contains("did you mean `check`?")
    );
    assert!(
        irstep(&["run", "examples/classic.flambda", "-p", "opt-lets"], "")
            .err
            .contains("is a pass for ks-2019")
    );
}

#[test]
fn in_a_review_places_and_filters_keep_to_their_side() {
    let review = |file, pass, against, script| {
        let output = irstep(
            &[
                "review",
                file,
                "-p",
                pass,
                "--against",
                against,
                "--script",
                "-",
            ],
            script,
        );
        assert_eq!(output.err, "");
        output.out
    };
    let screen = review(
        "examples/while-break.sil",
        "sese-loops",
        "none",
        "next-pane\nbreak selection\nnext-pane\ncontinue",
    );
    assert!(screen.contains("No breakpoint was hit"), "{screen}");
    let script = "next-pane\nfilter lift-region\nstep\nstep";
    let screen = review(
        "examples/inserted.flambda",
        "lift-lets",
        "lift-lets:regions=off",
        script,
    );
    assert!(screen.contains("lift-region: "), "{screen}");
}

#[test]
fn blame_sees_code_go_even_where_it_cannot_watch_all_that_is_around_it() {
    let depth = 1500;
    let opening: String = (1..=depth).map(|i| format!("(let (x/{i} *")).collect();
    let closing: String = (1..=depth).rev().map(|i| format!(") x/{i})")).collect();
    let text = format!(
        "initialize_symbol (camlM 0 {opening}(let (dead/9999 Const(77) c/0 Const(1)) c/0){closing})\nEnd camlM\n"
    );
    let output = irstep(&["blame", "-", "Const(77)", "--format", "oneline"], text);
    assert!(
        output.err.contains("may be missing") && output.out.contains("(removed)"),
        "{}",
        output.err
    );
}
