use super::{after, assert_shows, open, position, refusal};

/// The steps at which `continue` stops for a condition. Going backwards must stop at the same ones.
fn stops(example: &str, condition: &str) -> Vec<usize> {
    let mut debugger = open(example, "");
    after(&mut debugger, &format!("break {condition}"));
    let mut walk = |command| {
        let stop =
            |_| Some(after(&mut debugger, command)).filter(|screen| screen.contains("Stopped at"));
        (0..100)
            .map_while(stop)
            .map(|screen| position(&screen).0)
            .collect::<Vec<_>>()
    };
    let (forwards, mut backwards) = (walk("continue"), walk("reverse"));
    backwards.reverse();
    let last = position(&debugger.screen()).1;
    assert_eq!(
        forwards
            .iter()
            .filter(|&&step| step != last)
            .collect::<Vec<_>>(),
        backwards.iter().collect::<Vec<_>>()
    );
    forwards
}

#[test]
fn breakpoints_stop_at_rules_functions_and_names() {
    assert_eq!(stops("tidy-lets.ks", "inline-once"), [3, 7, 8]);
    assert_eq!(stops("tidy-lets.ks", "name vi"), [8]);
    assert_eq!(stops("while-break.sil", "rule patch-edge"), [8, 9, 10]);
    assert_eq!(stops("hoisted-field.flambda", "function g/51"), [16, 21]);
    assert_shows(
        &refusal(&mut open("tidy-lets.ks", ""), "break inline-onse"),
        "did you mean `inline-once`?",
    );
}

#[test]
fn breakpoints_stop_where_a_search_starts_or_ceases_to_match() {
    assert_eq!(stops("classic.flambda", "vanishes allocations"), [5]);
    assert_eq!(stops("classic.flambda", "appears exclaves"), [1]);
    assert_eq!(stops("tidy-lets.ks", "vanishes \"(log x)\""), [2]);
    assert_eq!(stops("while-break.sil", "appears undefs"), [0; 0]);
    assert!(!stops("repeat-sum.sil", "appears undefs").is_empty());
}

#[test]
fn breakpoints_stop_at_the_selection_and_at_a_failed_check() {
    let mut debugger = open("tidy-lets.ks", "");
    assert_eq!(
        position(&after(
            &mut debugger,
            "search (size v); break selection; continue"
        ))
        .0,
        3
    );
    let mut debugger = open("shared-projection.sil", "address-lowering:project=at-use");
    let screen = after(&mut debugger, "break failure; continue");
    assert_shows(&screen, "does not dominate");
    assert_shows(&after(&mut debugger, "back"), "verified");
}

#[test]
fn the_filter_keeps_the_arrows_to_its_steps() {
    for (example, condition, steps) in [
        ("tidy-lets.ks", "inline-once", [3, 7, 8]),
        ("while-break.sil", "patch-edge", [8, 9, 10]),
    ] {
        let mut debugger = open(example, "");
        let visited = [
            format!("filter {condition}"),
            "step".into(),
            "step 5".into(),
        ];
        assert_eq!(
            visited.map(|command| position(&after(&mut debugger, &command)).0),
            steps
        );
        assert_eq!(position(&after(&mut debugger, "close; first; step")).0, 1);
    }
}

#[test]
fn a_history_runs_from_the_input_to_the_end_and_enter_goes_there() {
    let mut debugger = open("classic.flambda", "");
    let screen = after(&mut debugger, "search pair/7 (makeblock; history");
    for text in ["line 13", "step 1     moved", "step 5     removed"] {
        assert_shows(&screen, text);
    }
    assert_eq!(position(&after(&mut debugger, "down 2; open")).0, 5);

    let mut debugger = open("sink-to-ancestor.sil", "address-lowering");
    let screen = after(&mut debugger, "last; search %item_addr =; history");
    assert!(
        screen.contains("made")
            && screen.contains("moved        address-lowering: sink-projection"),
        "{screen}"
    );

    let mut debugger = open("llvm-licm.log", "");
    assert_shows(
        &after(&mut debugger, "break moved; continue; history"),
        "LICM",
    );
}

#[test]
fn why_not_names_the_reason_and_goes_to_the_blocker() {
    let mut debugger = open("tidy-lets.ks", "");
    let screen = after(&mut debugger, "last; search (shift; next-name; why");
    assert!(
        screen.contains("under-lambda: shift stays") && !screen.contains("total stays"),
        "{screen}"
    );

    let mut debugger = open("buried-exclave.flambda", "");
    assert_shows(
        &after(&mut debugger, "search *match*/86; why"),
        "Why *match*/86 was not optimised",
    );
    let screen = after(&mut debugger, "open");
    assert!(
        screen
            .lines()
            .any(|line| line.contains('✗') && line.contains("(exclave")),
        "{screen}"
    );
}

#[test]
fn a_mark_or_a_pass_row_gives_the_combined_diff() {
    let mut debugger = open("tidy-lets.ks", "");
    let screen = after(&mut debugger, "goto 1; mark; goto 3");
    assert_shows(
        &screen,
        "The combined effect of 2 steps: 1 drop-dead, 1 inline-once.",
    );
    assert!(
        screen
            .lines()
            .any(|line| line.contains("│-  ") && line.contains("(log x)")),
        "{screen}"
    );
    assert!(
        screen
            .lines()
            .any(|line| line.contains("│↓  ") && line.contains("(size v)")),
        "{screen}"
    );

    let mut debugger = open("classic.flambda", "lift-lets");
    let screen = after(&mut debugger, "next-pane; down");
    assert!(
        screen.contains("lift-lets: The combined effect of 1 step") && screen.contains("+◇"),
        "{screen}"
    );
}

#[test]
fn searches_find_structure_by_name_or_by_a_query_file() {
    assert_shows(
        &after(
            &mut open("classic.flambda", ""),
            "find allocations; next-match",
        ),
        "allocations: 2 of 2",
    );
    assert_shows(
        &after(&mut open("tidy-lets.ks", ""), "find lambdas"),
        "lambdas: 1 of 1",
    );
    assert_shows(
        &refusal(&mut open("while-break.sil", ""), "find undefs"),
        "has no undefs",
    );

    let folder = tempfile::tempdir().unwrap();
    let query = folder.path().join("mine.scm");
    std::fs::write(&query, "\"region\" @match").unwrap();
    assert_shows(
        &after(
            &mut open("classic.flambda", ""),
            &format!("find {}", query.display()),
        ),
        "1 of 1",
    );
    std::fs::write(&query, "\n(no_such_node) @match").unwrap();
    assert_shows(
        &refusal(
            &mut open("tidy-lets.ks", ""),
            &format!("find {}", query.display()),
        ),
        "mine.scm:2:",
    );
}

#[test]
fn a_rule_is_explained_with_an_example() {
    for (example, rule) in [
        ("classic.flambda", "lift-region"),
        ("while-break.sil", "classes"),
    ] {
        let screen = after(&mut open(example, ""), "step; explain");
        assert!(screen.contains(&format!("{rule}  an ")), "{screen}");
    }
    assert_shows(
        &after(&mut open("classic.flambda", ""), "explain inline-once"),
        "before",
    );
}

#[test]
fn going_back_stops_at_the_nearest_breakpoint_whichever_was_set_first() {
    for breakpoints in [
        "break known-field; break pass simplify",
        "break pass simplify; break known-field",
    ] {
        let screen = after(
            &mut open("inserted.flambda", ""),
            &format!("{breakpoints}; goto 30; reverse"),
        );
        assert_shows(&screen, "breakpoint `rule known-field`");
    }
}

#[test]
fn conditions_read_what_users_see_and_refuse_what_cannot_be_meant() {
    let screen = after(
        &mut open("inserted.flambda", ""),
        "details; break vanishes \"inserted.ml:13\"; continue",
    );
    assert_shows(&screen, "Stopped at");
    let mut log = open("llvm-licm.log", "");
    assert_shows(&after(&mut log, "break pass licm; continue"), "LICMPass");
    assert_shows(&refusal(&mut log, "break appears allocations"), "only text");
    assert_shows(
        &refusal(&mut log, "break selection scale"),
        "takes nothing after it",
    );
}
