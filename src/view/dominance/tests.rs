use super::{Dominance, Focus, Memo};
use crate::ir::NodeId;
use crate::session::Request;
use crate::testing::{read, trace};
use crate::text::Source;
use crate::timeline::Span;
use crate::view::{Class, Line};

fn example(name: &str) -> String {
    read(format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR")))
}

fn side_pane(span: Span, function: NodeId) -> (&'static str, Vec<Line>) {
    let dominance = Memo::default().dominance(0, span, function);
    let view = dominance.side(span, Focus::default(), 20);
    (view.title, view.window(20).collect())
}

#[test]
fn the_side_pane_marks_a_use_that_is_not_dominated() {
    let broken = "define i32 @f(i1 %c) {\nentry:\n  br i1 %c, label %body, label %done\n\
                  body:\n  %x = add i32 1, 1\n  br label %done\ndone:\n  ret i32 %x\n}\n";
    let mut trace = Request::default()
        .read(&Source::new("test", broken))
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
