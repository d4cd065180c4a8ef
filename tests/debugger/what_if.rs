use super::{after, assert_shows, common, open, open_path, position, refusal};

#[test]
fn an_option_changes_the_run_and_keeps_the_place() {
    let mut debugger = open("inserted.flambda", "lift-lets");
    assert_eq!(
        position(&after(&mut debugger, "goto 6; set regions=off")),
        (5, 19)
    );
    assert_shows(&debugger.screen(), "lift-lets:regions=off gives 19 steps");
    assert_shows(
        &refusal(&mut debugger, "set region=off"),
        "did you mean `regions`?",
    );

    let mut debugger = open("shared-projection.sil", "address-lowering");
    assert_shows(
        &after(&mut debugger, "set project=at-use; check"),
        "does not dominate",
    );
}

#[test]
fn a_vetoed_step_leaves_a_declined_rewrite_and_another_result() {
    let mut debugger = open("classic.flambda", "lift-lets,simplify");
    assert!(!after(&mut debugger, "last; layout plain").contains("makeblock"));
    assert_shows(
        &after(&mut debugger, "goto 1; skip"),
        "lift-region would apply here, but it is vetoed",
    );
    assert_shows(&after(&mut debugger, "last"), "makeblock");
    assert!(!after(&mut debugger, "unskip; last").contains("makeblock"));

    let mut debugger = open("tidy-lets.ks", "");
    assert_shows(&after(&mut debugger, "goto 3; skip-rule; last"), "(let (vi");
    assert_shows(
        &refusal(&mut debugger, "skip count-uses"),
        "count-uses cannot be vetoed",
    );
}

#[test]
fn a_rewrite_that_correctness_needs_says_why_it_stays() {
    let mut debugger = open("while-break.sil", "sese-loops");
    let reason = refusal(&mut debugger, "skip new-header");
    assert!(
        reason.starts_with("new-header cannot be vetoed. ") && reason.len() > 50,
        "{reason}"
    );
}

#[test]
fn vetoes_on_the_command_line_take_numbers_and_rules() {
    let run = |skip| common::irstep(&["run", "examples/tidy-lets.ks", "--skip", skip], "");
    let kept = |skip| {
        ["(let (unused", "(let (n ", "(let (vi"].map(|binding| run(skip).out.contains(binding))
    };
    assert_eq!(kept("2"), [true, false, false]);
    assert_eq!(kept("inline-once"), [false, true, true]);
    assert_eq!((run("99").code, run("no-such-rule").code), (2, 2));
}

#[test]
fn a_changed_file_is_read_again_and_a_broken_one_keeps_the_last_good_timeline() {
    for (example, old, new) in [
        ("tidy-lets.ks", "gain", "factor"),
        ("classic.flambda", "pair/", "couple/"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = common::read(format!("examples/{example}"));
        std::fs::write(&file, &text).unwrap();
        let mut debugger = open_path(file.path(), "", (160, 44));
        let place = position(&after(&mut debugger, "goto 3"));
        std::fs::write(&file, text.replace(old, new)).unwrap();
        let screen = after(&mut debugger, "reload");
        assert_eq!((position(&screen), screen.contains(new)), (place, true));
        std::fs::write(&file, &text[..text.len() / 2]).unwrap();
        let screen = after(&mut debugger, "reload; step");
        assert_shows(&screen, "The last good version is shown");
        assert_eq!(position(&screen).0, 4);
    }
}

#[test]
fn an_ill_formed_program_opens_with_its_fault() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        common::read("examples/classic.flambda").replace("<> x/3)", "<> z/99)"),
    )
    .unwrap();
    let screen = open_path(file.path(), "", (160, 44)).screen();
    assert!(
        screen.contains("1 fault")
            && screen
                .lines()
                .any(|line| line.contains('✗') && line.contains("z/99")),
        "{screen}"
    );
}

#[test]
fn marking_a_call_as_closing_changes_the_steps() {
    let mut debugger = open("closing-call.flambda", "lift-lets");
    let count = |debugger: &mut _| {
        after(debugger, "filter rule open-tail-call")
            .matches("open-tail-call apply")
            .count()
    };
    assert_eq!(count(&mut debugger), 2);
    assert_shows(
        &after(
            &mut debugger,
            "filter none; first; search applytail; toggle",
        ),
        "It is now",
    );
    assert_eq!(count(&mut debugger), 1);
}

#[test]
fn a_note_keeps_to_its_step_and_a_breakpoint_outlives_other_passes() {
    let mut debugger = open("inserted.flambda", "");
    let screen = after(
        &mut debugger,
        "goto 5; note mine; break lift-region; pipeline simplify; notes",
    );
    assert_shows(
        &screen,
        "(on lift-region *match*/91, which is no step here) mine",
    );
    assert_shows(
        &after(&mut debugger, "breakpoints"),
        "rule lift-region  does not apply to this run",
    );
    let screen = after(&mut debugger, "pipeline lift-lets; first; continue");
    assert_eq!(position(&screen).0, 5);
    assert_shows(&screen, "note: mine");
}

#[test]
fn a_new_run_starts_from_the_step_shown_and_not_from_the_mark() {
    let screen = after(
        &mut open("inserted.flambda", ""),
        "goto 10; mark; goto 3; pipeline lift-lets",
    );
    assert_eq!(position(&screen).0, 3);
}

#[test]
fn a_slot_that_moves_within_its_block_can_be_vetoed() {
    let mut debugger = open("shared-projection.sil", "");
    let screen = after(&mut debugger, "skip place-slot; check");
    assert_shows(&screen, "No step fails the check.");
    assert_shows(
        &super::refusal(&mut debugger, "filter place-slot"),
        "no step meets",
    );
}
