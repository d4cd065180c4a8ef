//! The strings that the pass derives from others. A module has few types and selectors, so each is made only once.

use crate::dialects::sil::lex;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::member_name;
use crate::ir::{Build, Sym};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Phrase {
    /// The template of an `alloc_stack`, from its type.
    Allocation(Sym),
    /// The template of an instruction that selects a part of its operand, from the selector.
    Selection(Sym),
    /// The selector of an instruction, from its template. An existential's is its concrete type.
    Selector(Sym),
    /// The selector of a tuple's element.
    Element(usize),
    /// A part in a few words for the side pane, from its selector.
    Part(Sym),
}

#[derive(Default)]
pub(super) struct Phrases {
    known: FxHashMap<Phrase, Sym>,
    opcodes: FxHashMap<Op, Sym>,
}

impl Phrases {
    pub fn get(&mut self, build: &mut impl Build, phrase: Phrase) -> Sym {
        *self.known.entry(phrase).or_insert_with(|| {
            let text = match phrase {
                Phrase::Allocation(ty) => ["$", build.str(ty)].concat(),
                Phrase::Selection(selector) => ["%, ", build.str(selector)].concat(),
                Phrase::Selector(template) => lex::split(build.str(template), b',')
                    .nth(1)
                    .unwrap_or("")
                    .to_owned(),
                Phrase::Element(index) => index.to_string(),
                Phrase::Part(selector) => describe(build.str(selector)),
            };
            build.intern(&text)
        })
    }

    pub fn opcode(&mut self, build: &mut impl Build, op: Op) -> Sym {
        *self
            .opcodes
            .entry(op)
            .or_insert_with(|| build.intern(op.name()))
    }
}

/// A string in any of the forms in which the pass has one.
pub(super) trait Text {
    fn sym(self, build: &mut impl Build, phrases: &mut Phrases) -> Sym;
}

impl Text for &str {
    fn sym(self, build: &mut impl Build, _: &mut Phrases) -> Sym {
        build.intern(self)
    }
}

impl Text for String {
    fn sym(self, build: &mut impl Build, _: &mut Phrases) -> Sym {
        build.intern(&self)
    }
}

impl Text for Phrase {
    fn sym(self, build: &mut impl Build, phrases: &mut Phrases) -> Sym {
        phrases.get(build, self)
    }
}

fn describe(selector: &str) -> String {
    match selector.as_bytes().first() {
        Some(b'#') if selector.contains('!') => ["payload of .", member_name(selector)].concat(),
        Some(b'#') => ["field ", member_name(selector)].concat(),
        Some(b'$') => "value in the existential".into(),
        _ => ["element ", selector].concat(),
    }
}
