//! The `:` prompt: line editing, history and completion.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

/// A command being typed.
pub struct Prompt {
    /// What stands before the text on screen.
    pub label: &'static str,
    /// What stands before it in the command.
    prefix: &'static str,
    pub input: Input,
    /// How many commands back in the history it is.
    recalled: usize,
    /// The lines that Tab cycles through, and the one shown.
    cycle: Option<(Vec<String>, usize)>,
}

/// How typing ended.
pub enum Typed {
    Command(String),
    Nothing,
}

impl Prompt {
    pub fn new(label: &'static str, prefix: &'static str, text: &str) -> Prompt {
        Prompt {
            label,
            prefix,
            input: Input::new(text.to_owned()),
            recalled: 0,
            cycle: None,
        }
    }

    /// The command so far.
    pub fn command(&self) -> String {
        format!("{}{}", self.prefix, self.input.value())
    }

    pub fn paste(&mut self, text: &str) {
        for c in text.trim_end_matches(['\r', '\n']).chars() {
            self.input
                .handle(InputRequest::InsertChar(if c.is_control() {
                    ' '
                } else {
                    c
                }));
        }
    }

    /// Takes a key. `completions` are the whole commands that the text so far may become.
    pub fn key(
        &mut self,
        key: KeyEvent,
        history: &[String],
        completions: &[String],
    ) -> Option<Typed> {
        let cycle = self.cycle.take();
        let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Enter if !self.input.value().trim().is_empty() => {
                return Some(Typed::Command(self.command()));
            }
            KeyCode::Enter | KeyCode::Esc => return Some(Typed::Nothing),
            KeyCode::Char('c') if is_control => return Some(Typed::Nothing),
            KeyCode::Backspace if self.input.value().is_empty() => return Some(Typed::Nothing),
            KeyCode::Up => self.recall(history, self.recalled + 1),
            KeyCode::Char('p') if is_control => self.recall(history, self.recalled + 1),
            KeyCode::Down => self.recall(history, self.recalled.saturating_sub(1)),
            KeyCode::Char('n') if is_control => {
                self.recall(history, self.recalled.saturating_sub(1))
            }
            KeyCode::Tab | KeyCode::BackTab => {
                self.complete(cycle, completions, key.code == KeyCode::Tab)
            }
            _ => drop(self.input.handle_event(&Event::Key(key))),
        }
        None
    }

    /// The completions to list, and the one in the prompt.
    pub fn choices<'a>(&'a self, completions: &'a [String]) -> (&'a [String], Option<usize>) {
        self.cycle
            .as_ref()
            .map_or((completions, None), |(lines, index)| (lines, Some(*index)))
    }

    fn recall(&mut self, history: &[String], back: usize) {
        let earlier = history
            .iter()
            .rev()
            .filter_map(|command| command.strip_prefix(self.prefix));
        if let Some(text) = std::iter::once("").chain(earlier).nth(back) {
            (self.input, self.recalled) = (Input::new(text.to_owned()), back);
        }
    }

    fn complete(
        &mut self,
        cycle: Option<(Vec<String>, usize)>,
        completions: &[String],
        forwards: bool,
    ) {
        let (lines, index) = match cycle {
            Some((lines, index)) => {
                let index = (index + if forwards { 1 } else { lines.len() - 1 }) % lines.len();
                (lines, index)
            }
            None => (
                completions.to_vec(),
                if forwards {
                    0
                } else {
                    completions.len().saturating_sub(1)
                },
            ),
        };
        if let Some(text) = lines
            .get(index)
            .and_then(|line| line.strip_prefix(self.prefix))
        {
            self.input = Input::new(text.to_owned());
            // A sole completion is settled, so the next Tab goes on to its argument.
            self.cycle = (lines.len() > 1).then_some((lines, index));
        }
    }
}
