//! The members that the compiler adds to a type, and then prints as if a person had written them.

use super::super::lex::{self, Lexeme};
use super::super::types::swift::{Statement, compact};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// A type's designated initialisers, each as its parameters.
type Initialisers = BTreeSet<Vec<String>>;

/// The initialisers of the classes that have been read, which their subclasses inherit.
#[derive(Default)]
pub(super) struct Classes(FxHashMap<String, Initialisers>);

impl Classes {
    /// Removes the members that a type would have even if it did not declare them. One initialiser that is written
    /// suppresses all the compiler's, so those go together or not at all.
    pub fn remove_implicit(&mut self, owner: Statement, members: &mut Vec<Statement>) {
        let is_class = matches!(owner.keyword, "class" | "actor");
        if !is_class && owner.keyword != "struct" {
            return;
        }
        let is_designated = |it: &Statement| it.keyword == "init" && !it.has("convenience");
        let designated = || members.iter().copied().filter(is_designated);
        let written: Initialisers = designated().map(parameters).collect();
        let implicit = self.implicit(owner, members);
        // A superclass may be another module's. The compiler then says whether all its initialisers are inherited.
        let inherits_all = owner.has("@_inheritsConvenienceInitializers")
            && !self.0.contains_key(superclass(owner))
            && designated().all(|it| it.has("override"));
        let are_implicit = designated().all(is_plain) && (written == implicit || inherits_all);
        members.retain(|&member| match member.keyword {
            "deinit" => !(is_class && is_plain(member)),
            _ => !(are_implicit && is_designated(&member)),
        });
        if is_class {
            let own = if written.is_empty() {
                implicit
            } else {
                written
            };
            self.0.insert(owner.signature()[0].to_owned(), own);
        }
    }

    /// The initialisers that a type gets if it declares none.
    fn implicit(&self, owner: Statement, members: &[Statement]) -> Initialisers {
        let (mut memberwise, mut all_have_values) = (Vec::new(), true);
        for field in members.iter().filter(|member| member.is_field()) {
            for binding in lex::split(field.head, b',') {
                let has_value = field.has("@_hasInitialValue")
                    || lex::split_once(binding, "=").is_some()
                    || field.keyword == "var" && binding.ends_with(['?', '!']);
                all_have_values &= has_value;
                if field.keyword == "var" || !has_value {
                    memberwise.push(parameter(binding));
                }
            }
        }
        let mut implicit = Initialisers::new();
        if all_have_values {
            let inherited = self.0.get(superclass(owner)).cloned();
            implicit = inherited.unwrap_or([Vec::new()].into());
        }
        if owner.keyword == "struct" {
            implicit.insert(memberwise);
        }
        implicit
    }
}

/// The first type that a declaration inherits, which may also be a protocol.
fn superclass(owner: Statement<'_>) -> &str {
    lex::word(owner.signature()[2].trim_start_matches([':', ' '])).0
}

/// Whether a `deinit` or an initialiser has nothing that the compiler's own would lack.
fn is_plain(member: Statement) -> bool {
    let is_usual = |(lexeme, modifier): (Lexeme, &str)| {
        lexeme == Lexeme::Blank
            || ["@objc", "override", "private", "fileprivate"].contains(&modifier)
    };
    lex::tokens(member.modifiers).all(is_usual)
        && member.body.is_none()
        && lex::group(member.head, '(')
            .map_or(member.head, |(_, rest)| rest)
            .is_empty()
}

fn parameters(initialiser: Statement) -> Vec<String> {
    let list = lex::group(initialiser.head, '(').map_or(initialiser.head, |(list, _)| list);
    lex::split(list, b',').map(parameter).collect()
}

/// `x:Int` of `x: Int = 0`, spelt the same for a field and for the parameter that fills it.
fn parameter(binding: &str) -> String {
    let declared = lex::split_once(binding, "=").map_or(binding, |(declared, _)| declared);
    compact(&declared.replace("@escaping", "").replace('!', "?"))
}
