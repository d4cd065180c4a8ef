use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use irstep::tui::Debugger;

fn event(random: &mut fastrand::Rng) -> Event {
    use KeyCode::*;
    let special = [
        Right, Right, Right, Left, Up, Down, Down, Enter, Esc, Esc, Tab, BackTab, PageDown, PageUp,
        End, Backspace,
    ];
    let mouse = [
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::ScrollDown,
        MouseEventKind::ScrollUp,
    ];
    match random.u32(0..100) {
        0..2 => Event::Resize(random.u16(0..12), random.u16(0..8)),
        2..6 => Event::Resize(random.u16(0..220), random.u16(0..60)),
        6..14 => {
            let (kind, column, row) = (
                random.choice(mouse).unwrap(),
                random.u16(0..160),
                random.u16(0..40),
            );
            Event::Mouse(MouseEvent {
                kind,
                column,
                row,
                modifiers: KeyModifiers::NONE,
            })
        }
        14 => Event::Paste("漢字\x1b[31m\u{202e}\ttext".into()),
        15..55 => Event::Key(KeyEvent::from(random.choice(special).unwrap())),
        _ => Event::Key(KeyEvent::from(Char(random.char('!'..='~')))),
    }
}

/// `ROUNDS` asks for more than one round.
fn press_random_keys(name: &str, open: impl Fn() -> Debugger) {
    let rounds: u64 = std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for round in 0..rounds {
        let mut random =
            fastrand::Rng::with_seed(round * 10_000 + name.bytes().map(u64::from).sum::<u64>());
        let mut debugger = open();
        for _ in 0..150 {
            debugger.handle(event(&mut random));
            let screen = debugger.screen();
            assert!(
                !screen.contains(|c: char| c.is_control() && c != '\n'),
                "{name}, round {round}: {screen:?}"
            );
        }
    }
}

#[test]
fn random_keys_at_random_sizes_draw_only_text() {
    for example in irstep::dialects::examples() {
        let open = || super::open(example.name, example.pipeline);
        press_random_keys(example.name, open);
    }
}

#[test]
fn so_do_they_in_each_kind_of_recording() {
    for path in std::fs::read_dir("tests/reports/version-1")
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        press_random_keys(&path.display().to_string(), || {
            super::open_path(&path, "", (120, 32))
        });
    }
}
