//! The views, through `irstep dom` and as the side pane.

use crate::common::{irstep, read, trace};
use irstep::ir::NodeId;
use irstep::text::Source;
use irstep::timeline::{Request, Span};
use irstep::view::dominance::{Dominance, Focus, Memo};
use irstep::view::{Class, Line};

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

fn side_pane(span: Span, function: NodeId) -> (&'static str, Vec<Line>) {
    let dominance = Memo::default().dominance(0, span, function);
    let view = dominance.side(span, Focus::default(), 20);
    (view.title, view.window(20).collect())
}

fn example(name: &str) -> String {
    read(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR")))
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
fn a_use_that_is_not_dominated_shows_with_a_path() {
    let broken = COUNT.replace("ret i32 %i", "ret i32 %next");
    insta::assert_snapshot!(dom(&["-", "--view", "dom"], &broken));
    let mut trace = Request::default()
        .read(&Source::new("test", &broken))
        .unwrap();
    let span = trace.span(0, 0);
    let (_, lines) = side_pane(span, span.dialect.functions(span.after)[0]);
    let pieces = lines.iter().flat_map(|line| &line.pieces);
    assert!(
        pieces
            .filter(|piece| piece.class == Class::Error)
            .any(|piece| piece.text.ends_with("done"))
    );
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
fn the_scope_tree_shows_what_a_step_makes_visible() {
    let mut trace = trace(&example("classic.flambda"), "lift-lets");
    let function = trace.journal().sections()[trace.journal().section_of(1)].function;
    let (title, lines) = side_pane(trace.span(0, 1), function);
    insta::assert_snapshot!(
        lines
            .iter()
            .fold(title.to_owned(), |text, line| format!("{text}\n{line}"))
    );
}

#[test]
fn the_side_pane_of_a_long_chain_is_as_long_as_the_pane() {
    let lets: String = (1..3000)
        .map(|at| format!("(let (x{at} x{}) ", at - 1))
        .collect();
    let mut trace = trace(
        &format!(
            "(def f Float ((x0 : Float)) {lets}x2999{}",
            ")".repeat(3000)
        ),
        "none",
    );
    let span = trace.span(0, 0);
    let (ir, function) = (span.after, span.dialect.functions(span.after)[0]);
    let selected = ir
        .subtree(function)
        .find(|&node| ir.str(ir.text(node)) == "x1500");
    let dominance = Memo::default().dominance(0, span, function);
    let view = dominance.side(
        span,
        Focus {
            selected,
            ascii: true,
        },
        4,
    );
    assert!(view.len() <= 10);
    let lines: Vec<String> = view.window(4).map(|line| line.to_string()).collect();
    assert_eq!(
        lines,
        ["+ x1498", "+ x1499", "+ x1500  definition", "+ x1501  use"]
    );
}

#[test]
fn a_graph_that_is_kept_from_step_to_step_shows_what_a_fresh_one_does() {
    let mut random = fastrand::Rng::with_seed(4);
    for (name, pipeline) in [
        ("labelled-break.sil", "sese-loops"),
        ("sink-to-ancestor.sil", "address-lowering"),
    ] {
        let (mut trace, mut memo, mut step) = (trace(&example(name), pipeline), Memo::default(), 1);
        for _ in 0..150 {
            step = (step + random.usize(..4))
                .saturating_sub(1)
                .clamp(1, trace.len() + 1)
                % (trace.len() + 1);
            let span = trace.span(step.saturating_sub(random.usize(..3)), step);
            let function = *span.dialect.functions(span.after).last().unwrap();
            let lines = |dominance: Dominance| {
                let views = (0..dominance.titles(span).len())
                    .map(|index| dominance.view(span, Focus::default(), index));
                views
                    .flat_map(|view| view.lines(0..view.len()).collect::<Vec<_>>())
                    .collect::<Vec<_>>()
            };
            assert_eq!(
                lines(memo.dominance(0, span, function)),
                lines(Dominance::whole(span, function)),
                "{name} {step}"
            );
        }
    }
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
