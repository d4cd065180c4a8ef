use super::{ViewOptions, hunks};
use crate::ir::{ChangeKind, Role, summary};
use crate::testing::{flambda::example, steps, trace};

#[test]
fn lift_region_leaves_the_code_after_it_unmarked() {
    let mut trace = trace(example("inserted.flambda"), "lift-lets");
    let step = 1 + steps(&trace)
        .iter()
        .position(|step| step == "lift-region *match*/91")
        .unwrap();
    let span = trace.span(step - 1, step);
    let inserted = span
        .changes
        .iter()
        .filter(|change| change.kind == ChangeKind::Inserted);
    let inserted: Vec<_> = inserted
        .map(|it| (summary(span.dialect, span.after, it.node, 8), it.role))
        .collect();
    assert_eq!(inserted, [("(exclave...".to_owned(), Role::Boundary)]);

    let view = hunks(span, None, ViewOptions::default(), 20, 1000);
    let lines: Vec<String> = view
        .hunks
        .into_iter()
        .flat_map(|hunk| hunk.into_lines(true))
        .map(|line| line.to_string())
        .collect();
    let is_marked = |code: &str| {
        let line = lines
            .iter()
            .find(|line| line.contains(code) && !line.contains("..."))
            .unwrap();
        !line[..4].trim().is_empty()
    };
    assert!(
        [
            "r/155 *(apply",
            "Pmakeblock/163 (makeblock",
            "*match*/91 *Pmakeblock/163",
            "(exclave"
        ]
        .map(is_marked)
            == [true; 4]
    );
    assert!(
        [
            "Paddint_arg/95 (field",
            "Paddint_arg/96 (field",
            "Paddint/97 (+"
        ]
        .map(is_marked)
            == [false; 3]
    );
}
