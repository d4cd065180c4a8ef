//! A reason under construction. It is written before its step is made, and names code as the step leaves it.

use crate::diff::apply::Editor;
use crate::diff::sides::{NEW, OLD, Side, Sides};
use crate::diff::tree::Ix;
use crate::ir::{Arg, Build, NodeId, Rule, Stop, Sym};
use std::fmt::Write;

/// How many things a sentence names before it counts the rest.
const LISTED: usize = 3;

#[derive(Clone, PartialEq)]
pub(super) enum Piece {
    Text(String),
    /// A binder or a block that exists before the step, with its name then.
    Old(NodeId, Sym),
    /// The name of a fresh one.
    Fresh(Ix),
}

/// Some code, in which names are left open.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Code(pub Vec<Piece>);

impl<T: Into<String>> From<T> for Code {
    fn from(text: T) -> Code {
        Code(vec![Piece::Text(text.into())])
    }
}

impl Code {
    pub fn push_str(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(last)) => last.push_str(text),
            _ if text.is_empty() => {}
            _ => self.0.push(Piece::Text(text.to_owned())),
        }
    }

    pub fn append(&mut self, other: Code) {
        for piece in other.0 {
            match piece {
                Piece::Text(text) => self.push_str(&text),
                name => self.0.push(name),
            }
        }
    }

    /// Spells each name as it is now.
    pub fn freeze(&self, sides: Sides) -> String {
        let spell = |piece| match piece {
            &Piece::Old(_, name) => sides.stores[OLD].str(name),
            &Piece::Fresh(at) => sides.text(NEW, at),
            Piece::Text(text) => text.as_str(),
        };
        self.0.iter().map(spell).collect()
    }

    /// About how many columns it takes.
    pub fn width(&self) -> usize {
        let width = |piece: &Piece| {
            if let Piece::Text(text) = piece {
                text.len()
            } else {
                4
            }
        };
        self.0.iter().map(width).sum()
    }

    fn spell(&self, editor: &Editor, as_before: bool) -> String {
        let (rw, ir) = (&editor.rw, editor.new_ir);
        let mut text = String::new();
        for piece in &self.0 {
            text.push_str(match *piece {
                Piece::Text(ref text) => text,
                Piece::Old(node, name) => rw.str(if as_before { name } else { rw.text(node) }),
                Piece::Fresh(at) => match editor.try_id(at) {
                    Some(node) => rw.str(rw.text(node)),
                    None => ir.str(ir.text(editor.trees[NEW][at].id)),
                },
            });
        }
        text.trim().to_owned()
    }
}

/// A step's rule, subject and reason.
pub(in crate::diff) struct Description {
    pub(super) rule: &'static Rule,
    pub subject: (Side, Ix),
    pub(super) label: Code,
    template: String,
    code: Vec<Code>,
}

impl Description {
    pub(super) fn new(rule: &'static Rule, subject: (Side, Ix), label: Code) -> Description {
        Description {
            rule,
            subject,
            label,
            template: String::new(),
            code: Vec::new(),
        }
    }

    /// Adds words, with `{}` for each piece of code.
    pub(super) fn say(mut self, words: &str, code: impl IntoIterator<Item = Code>) -> Description {
        let mut code = code.into_iter();
        for (index, text) in words.split("{}").enumerate() {
            if index > 0 {
                _ = write!(self.template, "{{{}}}", self.code.len());
                self.code.extend(code.next());
            }
            self.template.push_str(text);
        }
        self
    }

    /// Makes ready for another sentence. A rule has no full stop of its own.
    pub(super) fn end_sentence(self) -> Description {
        let stop = if self.template.ends_with('.') {
            " "
        } else {
            ". "
        };
        self.say(stop, [])
    }

    /// Adds a list: `a, b and c`, or `a, b and 5 more`.
    pub(super) fn list(self, items: impl ExactSizeIterator<Item = Code>) -> Description {
        let words = match items.len() {
            0 => String::new(),
            1 => "{}".to_owned(),
            2 => "{} and {}".to_owned(),
            LISTED => "{}, {} and {}".to_owned(),
            more => format!("{{}}, {{}} and {} more", more - 2),
        };
        self.say(&words, items)
    }

    /// Closes the step, under the first of the compiler's names for its rules if there are any.
    pub fn record(mut self, editor: &mut Editor, rules: &[String]) -> Result<(), Stop> {
        if let [_, others @ ..] = rules
            && !others.is_empty()
        {
            self = (self.end_sentence().say("This includes the work of ", []))
                .list(others.iter().map(Code::from))
                .say(".", []);
        }
        // A step may renumber values. What it removes has only its old number, so the rest must be told by theirs too.
        let pieces = || self.code.iter().flat_map(|code| &code.0);
        let as_before = !pieces().any(|piece| matches!(piece, Piece::Fresh(_)))
            && (self.subject.0 == OLD && editor.trees[OLD][self.subject.1].is_unmatched()
                || pieces().any(
                    |piece| matches!(*piece, Piece::Old(node, _) if !editor.rw.is_live(node)),
                ));
        let mut intern = |code: &Code| {
            let text = code.spell(editor, as_before);
            editor.rw.intern(&text)
        };
        let label = intern(&self.label);
        let args: Vec<Arg> = self
            .code
            .iter()
            .map(|code| Arg::Code(intern(code)))
            .collect();
        let subject = (editor.node(self.subject.0, self.subject.1), label);
        match rules.first() {
            Some(name) => editor.rw.step_named(name, subject, &self.template, &args),
            None => editor
                .rw
                .step_worded(self.rule, subject, &self.template, &args),
        }
    }
}

/// The verb for one thing, or that for several.
pub(super) fn agree(count: usize, one: &'static str, several: &'static str) -> &'static str {
    if count == 1 { one } else { several }
}
