//! From keys, pasted text and the mouse to commands.

use super::commands::{self, Action};
use super::debugger::Debugger;
use super::panes::menu::Menu;
use super::prompt::{Prompt, Typed};
use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

/// A key as the table of commands spells it.
fn spell(key: KeyEvent) -> String {
    let name = match key.code {
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::BackTab => "Shift-Tab".to_owned(),
        KeyCode::Left | KeyCode::Right if key.modifiers.contains(KeyModifiers::SHIFT) => {
            format!("Shift-{:?}", key.code)
        }
        code => format!("{code:?}"),
    };
    match key.modifiers {
        modifiers if modifiers.contains(KeyModifiers::CONTROL) => {
            format!("Ctrl-{}", name.to_uppercase())
        }
        modifiers if modifiers.contains(KeyModifiers::ALT) => format!("Alt-{name}"),
        _ => name,
    }
}

impl Debugger {
    /// Takes an event from the terminal. All that it does, beyond typing, is done by a command.
    pub fn handle(&mut self, event: Event) {
        let command = match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.translate(key),
            Event::Mouse(mouse) => point(mouse),
            Event::Resize(width, height) => Some(format!("resize {width} {height}")),
            Event::Paste(text) => match (self.query(), &mut self.typing.prompt) {
                (_, Some(prompt)) => {
                    prompt.paste(&text);
                    None
                }
                (query, None) => query.map(|query| {
                    format!("narrow {query}{}", text.lines().next().unwrap_or_default())
                }),
            },
            _ => None,
        };
        if let Some(Err(error)) = command.map(|command| self.command(&command)) {
            self.complain(&error);
        }
    }

    fn query(&self) -> Option<String> {
        self.menu.as_ref()?.query.clone()
    }

    fn translate(&mut self, key: KeyEvent) -> Option<String> {
        let name = spell(key);
        if self.typing.prompt.is_some() && name != "Ctrl-Z" {
            return self.type_into_prompt(key);
        }
        if let Some(mut query) = self.query() {
            match (key.code, name.as_str()) {
                (_, "Ctrl-N") => return Some("down".into()),
                (_, "Ctrl-P") => return Some("up".into()),
                (_, "Ctrl-U" | "Ctrl-W") => return Some("narrow".into()),
                (KeyCode::Backspace, _) => return query.pop().map(|_| format!("narrow {query}")),
                (KeyCode::Char(c), _) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => {
                    return Some(format!("narrow {query}{c}"));
                }
                _ => {}
            }
        }
        if let Ok(digit) = name.parse::<usize>() {
            self.typing.count = Some(
                self.typing
                    .count
                    .unwrap_or(0)
                    .saturating_mul(10)
                    .saturating_add(digit)
                    .min(999_999_999),
            );
            return None;
        }
        let count = self.typing.count.take();
        if name == ":" {
            self.menu = None;
            self.clock.playing = None;
            self.typing.prompt = Some(Prompt::new(":", "", ""));
            return None;
        }
        let command = commands::all().find(|command| command.keys.contains(&name.as_str()))?;
        // A letter that is typed at a list of choices must not act on what lies behind it.
        if !command.keeps_menu && self.menu.as_ref().is_some_and(Menu::has_choices) {
            return None;
        }
        Some(match (count, command.name) {
            (Some(_), "close") => return None,
            (Some(number), "first" | "last" | "open") => format!("goto {number}"),
            (Some(number), name)
                if matches!(command.action, Action::Repeat(_) | Action::TryRepeat(_)) =>
            {
                format!("{name} {number}")
            }
            (_, "quit") if name == "q" && self.menu.is_some() => "close".to_owned(),
            (_, name) => name.to_owned(),
        })
    }

    fn type_into_prompt(&mut self, key: KeyEvent) -> Option<String> {
        let completions = self.completions();
        let typed = self
            .typing
            .prompt
            .as_mut()?
            .key(key, &self.typing.history, &completions)?;
        self.typing.prompt = None;
        let Typed::Command(command) = typed else {
            return None;
        };
        self.typing.history.retain(|earlier| *earlier != command);
        self.typing.history.push(command.clone());
        Some(command)
    }
}

fn point(mouse: MouseEvent) -> Option<String> {
    let MouseEvent { column, row, .. } = mouse;
    match mouse.kind {
        MouseEventKind::Down(MouseButton::Left) => Some(format!("click {column} {row}")),
        MouseEventKind::ScrollDown => Some(format!("wheel {column} {row} 3")),
        MouseEventKind::ScrollUp => Some(format!("wheel {column} {row} -3")),
        _ => None,
    }
}
