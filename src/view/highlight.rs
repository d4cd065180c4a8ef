//! The colours of tokens, from a dialect's `highlights.scm`.
//!
//! Running the query would need a syntax tree of the text on screen, and a fragment of a function has none. The
//! printer already knows each token's kind, so the query is read as a table from kinds to captures.

use super::Class;
use crate::ir::Syntax;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex};

pub(super) struct Highlights(FxHashMap<String, Class>);

impl Highlights {
    pub fn of(syntax: &dyn Syntax) -> Arc<Highlights> {
        static READ: Mutex<Vec<(&str, Arc<Highlights>)>> = Mutex::new(Vec::new());
        let query = syntax.highlights();
        let mut read = READ.lock().expect("reading a query does not panic");
        match read.iter().find(|(known, _)| std::ptr::eq(*known, query)) {
            Some((_, highlights)) => highlights.clone(),
            None => read
                .push_mut((query, Arc::new(Highlights::read(query))))
                .1
                .clone(),
        }
    }

    pub fn class(&self, kind: &str) -> Class {
        self.0.get(kind).copied().unwrap_or_default()
    }

    fn read(query: &str) -> Highlights {
        let mut table = FxHashMap::default();
        let mut kinds: Vec<String> = Vec::new();
        let mut chars = query.chars();
        while let Some(c) = chars.next() {
            let mut until = |ends: fn(char) -> bool| {
                chars.by_ref().take_while(|&c| !ends(c)).collect::<String>()
            };
            match c {
                ';' => drop(until(|c| c == '\n')),
                '(' => kinds.push(until(|c| c == ')')),
                '@' => {
                    let class = capture(&until(char::is_whitespace));
                    table.extend(kinds.drain(..).map(|kind| (kind, class)));
                }
                '"' => {
                    let literal = kinds.push_mut(String::new());
                    while let Some(c) = chars.next().filter(|&c| c != '"') {
                        literal.extend(if c == '\\' { chars.next() } else { Some(c) });
                    }
                }
                _ => {}
            }
        }
        Highlights(table)
    }
}

fn capture(name: &str) -> Class {
    match name.split('.').next().unwrap_or_default() {
        "keyword" => Class::Keyword,
        "function" | "operator" => Class::Function,
        "constant" | "number" | "boolean" => Class::Constant,
        "string" | "character" => Class::String,
        "type" => Class::Type,
        "label" => Class::Label,
        "comment" | "attribute" | "punctuation" => Class::Faint,
        _ => Class::Plain,
    }
}
