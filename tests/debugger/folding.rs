//! Which steps the debugger stops at: without bookkeeping, and in one function.

use super::{Folder, after, assert_lacks, assert_shows, position};

/// Step 1 only adds a flag. Steps 2 and 3 each remove an instruction, of `f` and then of `g`.
fn project() -> Folder {
    let dump = |when: &str, pass: &str, name: &str, body: &str| {
        format!(
            "*** IR Dump {when} {pass} on {name} ***\n\
             define i32 @{name}(i32 %a) {{\nentry:\n{body}  ret i32 %x\n}}\n"
        )
    };
    let (plain, flagged) = ("  %x = add i32 %a, 1\n", "  %x = add nsw i32 %a, 1\n");
    let unused = |body: &str| format!("  %unused = mul i32 %a, 3\n{body}");
    let log = [
        dump("Before", "SCCPPass", "f", &unused(plain)),
        dump("After", "SCCPPass", "f", &unused(flagged)),
        dump("After", "DCEPass", "f", flagged),
        dump("Before", "ADCEPass", "g", &unused(plain)),
        dump("After", "ADCEPass", "g", plain),
    ];
    Folder::with(&[("x.log", &log.concat())])
}

#[test]
fn stepping_passes_over_bookkeeping_until_it_is_unfolded() {
    let project = project();
    let mut debugger = project.open("x.log");
    let screen = after(&mut debugger, "step");
    assert_eq!(position(&screen), (2, 3));
    assert_shows(&screen, "1 pass hidden");
    assert_lacks(&screen, "SCCPPass");

    let screen = after(&mut debugger, "bookkeeping; back");
    assert_eq!(position(&screen), (1, 3));
    assert_shows(&screen, "%x gains nsw");
    assert_shows(&screen, "L fold");
}

#[test]
fn a_breakpoint_stops_at_a_folded_step() {
    let screen = project().debug("x.log", "break rule flags; continue");
    assert_eq!(position(&screen), (1, 3));
}

#[test]
fn a_report_lists_bookkeeping_on_request() {
    let project = project();
    let folded = project.shell("$IRSTEP log x.log");
    assert_shows(&folded, "step 2");
    assert_lacks(&folded, "gains nsw");
    assert_shows(
        &project.shell("$IRSTEP log x.log --bookkeeping"),
        "gains nsw",
    );
}

#[test]
fn a_function_narrows_steps_breakpoints_and_the_last_step() {
    let project = project();
    let step = |arguments, commands| position(&project.debug(arguments, commands)).0;
    assert_eq!(step("x.log", "step 9"), 3);
    assert_eq!(step("x.log -f f", "step 9"), 2);
    assert_eq!(step("x.log -f f --at last", ""), 2);
    assert_eq!(step("x.log -f f", "only; step 9"), 3);
    assert_eq!(step("x.log", "break rule dead; continue"), 2);
    assert_eq!(step("x.log -f g", "first; break rule dead; continue"), 3);
}
