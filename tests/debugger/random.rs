use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use irstep::tui::{Debugger, Look};

fn event(random: &mut fastrand::Rng) -> Event {
    use KeyCode::*;
    let special =
        [Right, Right, Right, Left, Up, Down, Down, Enter, Esc, Esc, Tab, BackTab, PageDown, PageUp, End, Backspace];
    let mouse = [MouseEventKind::Down(MouseButton::Left), MouseEventKind::ScrollDown, MouseEventKind::ScrollUp];
    match random.u32(0..100) {
        0..2 => Event::Resize(random.u16(0..12), random.u16(0..8)),
        2..6 => Event::Resize(random.u16(0..220), random.u16(0..60)),
        6..14 => {
            let (kind, column, row) = (random.choice(mouse).unwrap(), random.u16(0..160), random.u16(0..40));
            Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
        }
        14 => Event::Paste("漢字\x1b[31m\u{202e}\ttext".into()),
        15..55 => Event::Key(KeyEvent::from(random.choice(special).unwrap())),
        _ => Event::Key(KeyEvent::from(Char(random.char('!'..='~')))),
    }
}

#[test]
fn random_keys_at_random_sizes_draw_only_text() {
    let rounds: u64 = std::env::var("ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for (index, example) in irstep::dialects::examples().enumerate() {
        for round in 0..rounds {
            let mut random = fastrand::Rng::with_seed(round * 1000 + index as u64);
            let mut debugger = Debugger::open_example(example.name, Look::default(), Default::default()).unwrap();
            for _ in 0..150 {
                debugger.handle(event(&mut random));
                let screen = debugger.screen();
                assert!(!screen.contains(|c: char| c.is_control() && c != '\n'), "{}: {screen:?}", example.name);
            }
        }
    }
}
