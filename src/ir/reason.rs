//! Why a step happened: a template and arguments, put into words only when shown.

use super::{NodeId, Store, Sym};
use std::fmt;

/// The longest list that a reason spells out.
const LISTED: usize = 6;

/// An argument of a reason. Write a list of them with [`args!`](crate::args).
#[derive(Clone, Copy, Debug)]
pub enum Arg<'a> {
    /// A node, which stands for its name at this moment.
    Name(NodeId),
    /// A piece of code, such as a type.
    Code(Sym),
    /// Plain words.
    Text(&'a str),
    /// A count or an index.
    Number(usize),
}

impl From<NodeId> for Arg<'_> {
    fn from(node: NodeId) -> Self {
        Arg::Name(node)
    }
}

impl From<Sym> for Arg<'_> {
    fn from(sym: Sym) -> Self {
        Arg::Code(sym)
    }
}

impl<'a> From<&'a str> for Arg<'a> {
    fn from(text: &'a str) -> Self {
        Arg::Text(text)
    }
}

impl From<usize> for Arg<'_> {
    fn from(number: usize) -> Self {
        Arg::Number(number)
    }
}

/// The arguments of a reason: nodes, symbols, strings and numbers.
#[macro_export]
macro_rules! args {
    ($($arg:expr),* $(,)?) => { &[$($crate::ir::Arg::from($arg)),*] };
}

/// What a step is about: a node, under its own name or with a label.
#[derive(Clone, Copy, Debug)]
pub struct Subject {
    pub(super) node: NodeId,
    pub(super) label: Option<Sym>,
}

impl From<NodeId> for Subject {
    fn from(node: NodeId) -> Self {
        Subject { node, label: None }
    }
}

impl From<(NodeId, Sym)> for Subject {
    fn from((node, label): (NodeId, Sym)) -> Self {
        Subject {
            node,
            label: Some(label),
        }
    }
}

/// An argument as the journal keeps it.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Code(Sym),
    Text(Sym),
    Number(u32),
}

/// A run of a reason's text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Phrase {
    /// The words.
    pub text: String,
    /// Whether they come from the program.
    pub is_code: bool,
}

/// A reason in words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reason(pub Vec<Phrase>);

impl Reason {
    /// Fills a template, where `{1}` is the second argument and `{1..}` lists that one and all after it.
    pub(super) fn fill(ir: &Store, template: &str, words: &[Word]) -> Reason {
        let mut reason = Reason::default();
        let mut rest = template;
        while let Some(open) = rest.find('{') {
            reason.say(&rest[..open]);
            rest = &rest[open + 1..];
            let hole = rest.split_once('}').and_then(|(hole, after)| {
                let index: usize = hole.trim_end_matches("..").parse().ok()?;
                let end = if hole.ends_with("..") {
                    words.len()
                } else {
                    index + 1
                };
                Some((words.get(index..end)?, after))
            });
            match hole {
                Some((words, after)) => {
                    reason.list(ir, words);
                    rest = after;
                }
                None => reason.say("{"),
            }
        }
        reason.say(rest);
        reason
    }

    fn list(&mut self, ir: &Store, words: &[Word]) {
        let shown = if words.len() > LISTED {
            LISTED - 1
        } else {
            words.len()
        };
        for (index, word) in words[..shown].iter().enumerate() {
            if index > 0 {
                self.say(if index + 1 == words.len() {
                    " and "
                } else {
                    ", "
                });
            }
            match *word {
                Word::Code(sym) => self.0.push(Phrase {
                    text: ir.str(sym).to_owned(),
                    is_code: true,
                }),
                Word::Text(sym) => self.say(ir.str(sym)),
                Word::Number(number) => self.say(&number.to_string()),
            }
        }
        if shown < words.len() {
            self.say(&format!(" and {} more", words.len() - shown));
        }
    }

    fn say(&mut self, text: &str) {
        match self.0.last_mut() {
            Some(last) if !last.is_code => last.text.push_str(text),
            _ => self.0.push(Phrase {
                text: text.to_owned(),
                is_code: false,
            }),
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|phrase| f.write_str(&phrase.text))
    }
}
