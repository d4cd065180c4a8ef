//! The views, through `irstep dom` and as the side pane.

use crate::common::irstep;

const COUNT: &str = "define i32 @count(i32 %n, i1 %c) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %body, label %done
body:
  %next = add i32 %i, 1
  br i1 %c, label %latch, label %done
latch:
  br label %head
done:
  ret i32 %i
}
";

fn dom(args: &[&str], input: &str) -> String {
    let output = irstep(&[&["dom"], args].concat(), input);
    assert_eq!((output.code, output.err.as_str()), (0, ""));
    output.out
}

#[test]
fn every_view_of_a_loop() {
    insta::assert_snapshot!(dom(&["-"], COUNT));
    assert!(dom(&["-", "--ascii"], COUNT).is_ascii());
}

#[test]
fn json_and_dot() {
    insta::assert_snapshot!(
        dom(&["-", "--format", "json"], COUNT) + &dom(&["-", "--format", "dot"], COUNT)
    );
}

#[test]
fn a_selected_value_marks_its_definition_its_uses_and_what_it_dominates() {
    insta::assert_snapshot!(dom(&["-", "--view", "dom", "--select", "i"], COUNT));
}

#[test]
fn the_views_follow_the_steps() {
    let at = |step| {
        dom(
            &[
                "examples/while-break.sil",
                "-p",
                "sese-loops",
                "--at",
                step,
                "--view",
                "dom,control",
            ],
            "",
        )
    };
    insta::assert_snapshot!([at("4"), at("8"), at("12")].join("\n"));
}

#[test]
fn a_log_shows_any_step() {
    let parents = |args: &[&str]| {
        dom(
            &[&["examples/llvm-licm.log", "--format", "json"], args].concat(),
            "",
        )
    };
    assert!(parents(&[]).contains("\"idom\":{\""));
    assert!(parents(&["--at", "last"]).contains("\"loops\":{\""));
}

/// A chain of blocks, each of which may also leave through a block of its own.
fn ladder(rungs: usize) -> String {
    let rung = |at| {
        format!(
            "b{at}:\n  br i1 %c, label %b{}, label %out{at}\nout{at}:\n  br label %b{rungs}\n",
            at + 1
        )
    };
    format!(
        "define void @ladder(i1 %c) {{\n{}b{rungs}:\n  ret void\n}}\n",
        (0..rungs).map(rung).collect::<String>()
    )
}

#[test]
fn five_hundred_blocks_fit_the_screen() {
    let text = dom(&["-"], &ladder(250));
    assert!(text.lines().count() > 2000 && text.lines().all(|line| line.chars().count() < 80));
    insta::assert_snapshot!(text.lines().take(12).collect::<Vec<_>>().join("\n"));
}

#[test]
fn frontiers_of_quadratic_size_are_shown_by_their_starts() {
    let rungs = 5000;
    let cases: String = (0..rungs)
        .map(|at| format!("i32 {at}, label %j{at}\n"))
        .collect();
    let rung = |at| {
        format!(
            "b{at}:\n  br i1 %c, label %b{}, label %j{at}\nj{at}:\n  ret void\n",
            at + 1
        )
    };
    let rungs: String = (0..rungs).map(rung).collect();
    let program = format!(
        "define void @f(i32 %a, i1 %c) {{\nentry:\n  switch i32 %a, label %b0 [\n{cases}  ]\n{rungs}b5000:\n  ret void\n}}\n"
    );
    assert!(dom(&["-", "--view", "frontiers"], &program).contains("j10 j11 and 4988 more"));
    let json = irstep(&["dom", "-", "--format", "json"], &program);
    assert!(
        json.code == 2 && json.err.contains("the limit of 10000000"),
        "{}",
        json.err
    );
}

#[test]
fn json_lists_every_name_that_a_scope_binds() {
    let parameters: String = (0..40).map(|at| format!("(x{at} : Float) ")).collect();
    assert!(
        dom(
            &["-", "--format", "json"],
            &format!("(def f Float ({parameters}) x0)")
        )
        .contains(r#""x39"]"#)
    );
}

#[test]
fn the_transcript_of_a_log_shows_what_the_log_does() {
    let folder = tempfile::tempdir().unwrap();
    let session = folder.path().join("s.irstep");
    irstep(
        &[
            "examples/llvm-licm.log",
            "--script",
            "-",
            "--record",
            session.to_str().unwrap(),
        ],
        "step\n",
    );
    assert_eq!(
        dom(&[session.to_str().unwrap()], ""),
        dom(&["examples/llvm-licm.log"], "")
    );
}

#[test]
fn a_use_that_is_not_dominated_shows_with_a_path() {
    let broken = COUNT.replace("ret i32 %i", "ret i32 %next");
    insta::assert_snapshot!(dom(&["-", "--view", "dom"], &broken));
}
