use crate::{after, assert_shows, open, position};

#[test]
fn an_option_changes_the_run_and_keeps_the_place() {
    let mut debugger = open("inserted.flambda", "lift-lets");
    assert_eq!(position(&after(&mut debugger, "goto 4; set regions=off")), (4, 19));
    assert_shows(&debugger.screen(), "lift-lets:regions=off gives 19 steps");
}
