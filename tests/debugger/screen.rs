use super::{after, assert_shows, common, open, open_path, position, refusal};
use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use irstep::tui::Debugger;
use ratatui::style::{Color, Modifier};
use std::path::Path;

pub fn press(debugger: &mut Debugger, keys: &str) -> String {
    for key in keys.chars() {
        let code = match key {
            '\n' => KeyCode::Enter,
            '\t' => KeyCode::Tab,
            '\x1b' => KeyCode::Esc,
            '↑' => KeyCode::Up,
            '→' => KeyCode::Right,
            _ => KeyCode::Char(key),
        };
        debugger.handle(Event::Key(KeyEvent::from(code)));
    }
    debugger.screen()
}

/// The column and row at which text first stands.
fn find(screen: &str, text: &str) -> (u16, u16) {
    let place = |(row, line): (usize, &str)| {
        Some((line[..line.find(text)?].chars().count() as u16, row as u16))
    };
    screen
        .lines()
        .enumerate()
        .find_map(place)
        .unwrap_or_else(|| panic!("no `{text}` in\n{screen}"))
}

#[test]
fn a_lifted_region_at_80_by_24() {
    let mut debugger = open_path(
        Path::new("examples/inserted.flambda"),
        "lift-lets",
        (80, 24),
    );
    insta::assert_snapshot!(after(&mut debugger, "goto 5"));
}

#[test]
fn only_what_the_rule_touched_is_tinted() {
    let mut debugger = open("inserted.flambda", "lift-lets");
    let screen = after(&mut debugger, "panes; goto 5");
    let frame = debugger.frame();
    let tint = |text| frame[find(&screen, text)].bg;
    assert_ne!(tint("v/156 (field"), Color::Reset);
    assert_ne!(tint("exclave"), Color::Reset);
    assert_ne!(tint("exclave"), tint("v/156 (field"));
    for untouched in [
        "Paddint_arg/95 (field",
        "Paddint_arg/96 (field",
        "Paddint/97 (+",
    ] {
        assert_eq!(tint(untouched), Color::Reset, "{untouched}");
        let line = screen
            .lines()
            .find(|line| line.contains(untouched))
            .unwrap();
        assert!(line.starts_with("   "), "{line}");
    }
}

#[test]
fn every_jump_has_a_backward_twin() {
    let mut debugger = open("inserted.flambda", "lift-lets");
    let mut step = |keys| position(&press(&mut debugger, keys)).0;
    assert_eq!(
        [
            step("→→→"),
            step("h"),
            step("3l"),
            step("}"),
            step("{"),
            step("{")
        ],
        [3, 2, 5, 6, 3, 1]
    );
    assert_eq!(
        [
            step("G"),
            step("["),
            step("["),
            step("]"),
            step("12\n"),
            step(":4\n"),
            step("g")
        ],
        [20, 1, 0, 1, 12, 4, 0]
    );
    assert_eq!(step("fshow\n"), 6);
}

#[test]
fn the_layouts_show_both_sides_or_one() {
    let mut debugger = open("inserted.flambda", "lift-lets");
    let mut copies = |commands| {
        after(&mut debugger, commands)
            .matches("result/79 (mod_unsafe")
            .count()
    };
    assert_eq!(
        [
            copies("step"),
            copies("layout split"),
            copies("layout plain")
        ],
        [2, 2, 1]
    );
    assert!(!debugger.screen().contains("inserted.ml"));
    assert_shows(&after(&mut debugger, "details"), "inserted.ml:12");
}

#[test]
fn a_clicked_name_stays_selected_with_its_uses() {
    let mut debugger = open("inserted.flambda", "lift-lets");
    let (column, row) = find(&after(&mut debugger, "panes; goto 3"), "v/156 (field");
    let kind = MouseEventKind::Down(MouseButton::Left);
    debugger.handle(Event::Mouse(MouseEvent {
        kind,
        column,
        row,
        modifiers: KeyModifiers::NONE,
    }));
    let screen = after(&mut debugger, "step 2");
    let frame = debugger.frame();
    assert!(
        frame[find(&screen, "v/156 (field")]
            .modifier
            .contains(Modifier::REVERSED)
    );
    assert!(
        frame[find(&screen, "v/156 denominator/160")]
            .modifier
            .contains(Modifier::UNDERLINED)
    );
    assert_shows(&after(&mut debugger, "next-use 2"), "Use 2 of 2 of v/156");
}

#[test]
fn a_pane_that_gave_way_comes_back_with_the_focus() {
    let mut debugger = open_path(
        Path::new("examples/inserted.flambda"),
        "lift-lets",
        (80, 24),
    );
    let shows = |screen: String| [screen.contains("Steps"), screen.contains("Scope")];
    assert_eq!(shows(press(&mut debugger, "l")), [false, false]);
    assert_eq!(shows(press(&mut debugger, "\t")), [true, false]);
    assert_eq!(shows(press(&mut debugger, "\t")), [false, true]);
}

#[test]
fn the_prompt_completes_and_remembers() {
    let mut debugger = open("inserted.flambda", "lift-lets");
    assert_shows(&press(&mut debugger, ":lay\tsp\t"), ":layout split");
    assert_shows(&press(&mut debugger, "\n:step 2\n:↑↑"), ":layout split");
    assert_eq!(position(&press(&mut debugger, "\x1b:↑\n")).0, 4);
    assert_shows(&refusal(&mut debugger, "stpe"), "did you mean `step`?");
}

#[test]
fn declined_rewrites_are_listed_on_request() {
    let mut debugger = open("buried-exclave.flambda", "lift-lets");
    assert!(!debugger.screen().contains("· buried-exclave"));
    assert_shows(&after(&mut debugger, "declined"), "· buried-exclave");
}

#[test]
fn ascii_frames_hold_only_ascii() {
    for script in [
        "goto 5\ndominance\n",
        "goto 5\n",
        "help\n",
        "declined\nlayout split\nlast\n",
    ] {
        let output = common::irstep(
            &["examples/inserted.flambda", "--ascii", "--script", "-"],
            script,
        );
        assert!(
            output.code == 0 && output.out.is_ascii(),
            "{}{}",
            output.err,
            output.out
        );
    }
}

#[test]
fn a_mistake_in_a_script_is_placed() {
    let output = common::irstep(
        &["examples/inserted.flambda", "--script", "-"],
        "# start\r\nstep\r\ngoto 9999\r\n",
    );
    assert_eq!(output.code, 2);
    assert_shows(&output.err, ":3:1: there is no step 9999");
}

#[test]
fn a_long_prompt_of_wide_characters_shows_its_end() {
    let mut debugger = super::open_path("examples/classic.flambda".as_ref(), "", (40, 12));
    debugger.command("note").unwrap();
    let text = format!("{}end", "語".repeat(60));
    debugger.handle(crossterm::event::Event::Paste(text));
    assert_shows(&debugger.screen(), "語語end");
}
