//! The strings that the pass derives from others. A module has few types and selectors, so each is made only once.

use crate::dialects::sil::lex;
use crate::dialects::sil::op::Op;
use crate::dialects::sil::types::member_name;
use crate::ir::{Build, Sym};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Derived {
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
pub(super) struct Strings {
    known: FxHashMap<Derived, Sym>,
    opcodes: FxHashMap<Op, Sym>,
}

impl Strings {
    pub fn get(&mut self, build: &mut impl Build, phrase: Derived) -> Sym {
        *self.known.entry(phrase).or_insert_with(|| {
            let text = match phrase {
                Derived::Allocation(ty) => ["$", build.str(ty)].concat(),
                Derived::Selection(selector) => ["%, ", build.str(selector)].concat(),
                Derived::Selector(template) => lex::split(build.str(template), b',')
                    .nth(1)
                    .unwrap_or("")
                    .to_owned(),
                Derived::Element(index) => index.to_string(),
                Derived::Part(selector) => describe(build.str(selector)),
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
    fn sym(self, build: &mut impl Build, strings: &mut Strings) -> Sym;
}

impl Text for &str {
    fn sym(self, build: &mut impl Build, _: &mut Strings) -> Sym {
        build.intern(self)
    }
}

impl Text for String {
    fn sym(self, build: &mut impl Build, _: &mut Strings) -> Sym {
        build.intern(&self)
    }
}

impl Text for Derived {
    fn sym(self, build: &mut impl Build, strings: &mut Strings) -> Sym {
        strings.get(build, self)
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
