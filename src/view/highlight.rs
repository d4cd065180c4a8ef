//! The colours of tokens, from a dialect's `highlights.scm`.
//!
//! Running the query would need a syntax tree of the text on screen, and a fragment of a function has none. The
//! printer already knows each token's kind, so the query is read as a table from kinds to captures.

use super::Class;
use super::table::Recent;
use crate::ir::Syntax;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

pub(super) struct Highlights {
    classes: FxHashMap<String, Class>,
    /// The printer's kinds are constants, so their addresses stand for them.
    by_address: RefCell<Recent<*const str, Class>>,
}

impl Highlights {
    pub fn of(syntax: &dyn Syntax) -> Rc<Highlights> {
        thread_local! {
            static READ: RefCell<Vec<(&'static str, Rc<Highlights>)>> = RefCell::default();
        }
        let query = syntax.highlights();
        READ.with_borrow_mut(|read| {
            match read.iter().find(|(known, _)| std::ptr::eq(*known, query)) {
                Some((_, highlights)) => highlights.clone(),
                None => read
                    .push_mut((query, Rc::new(Highlights::read(query))))
                    .1
                    .clone(),
            }
        })
    }

    #[inline]
    pub fn class(&self, kind: &'static str) -> Class {
        let (mut recent, hash) = (self.by_address.borrow_mut(), kind.as_ptr().addr());
        recent.get(kind, hash).unwrap_or_else(|| {
            let class = self.classes.get(kind).copied().unwrap_or_default();
            recent.set(kind, hash, class)
        })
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
        Highlights {
            classes: table,
            by_address: RefCell::new(Recent::new()),
        }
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
