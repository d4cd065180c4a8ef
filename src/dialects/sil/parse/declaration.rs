//! What comparisons see of the text outside functions.
//!
//! All of it counts but names of values, locations, layout, and what the compiler adds when it prints a declaration
//! that a person wrote.

use super::super::lex::{self, Lexeme};
use super::super::types::FunctionType;
use super::super::types::swift::{Statement, statements, without_comments};
use crate::dialects::parsing::recurse;
use rustc_hash::FxHashMap;
use std::fmt::Write;

/// What the compiler prints at the top of every module, written or not.
const IMPLICIT: [&str; 4] = [
    "sil_stage raw",
    "import Builtin",
    "import Swift",
    "import SwiftShims",
];
/// The modifiers that only repeat what the rest of a declaration says.
const IMPLIED: [&str; 5] = [
    "@_hasStorage",
    "@_hasInitialValue",
    "@_hasMissingDesignatedInitializers",
    "@_inheritsConvenienceInitializers",
    "internal",
];
/// Types that nest deeper than this are compared as plain text.
const DEEPEST: usize = 16;

/// The name and the meaning of a declaration. One that is implicit, or only a location, has neither.
pub(super) fn meaning(text: &str) -> Option<(String, String)> {
    let (keyword, rest) = lex::word(text);
    // A precedence group only matters to Swift expressions, and the compiler does not print it.
    if matches!(keyword, "sil_scope" | "precedencegroup")
        || IMPLICIT.contains(&lex::squeeze(text).as_str())
    {
        return None;
    }
    if keyword.starts_with("sil_") {
        return Some((keyword.to_owned(), without_names(&lex::squeeze(rest))));
    }
    let code = without_comments(text);
    let (statements, mut meaning) = (statements(&code), String::new());
    describe_all(&statements, None, 0, &mut meaning);
    let first = statements.first()?;
    let name = [first.signature()[0], first.keyword, keyword]
        .into_iter()
        .find(|name| !name.is_empty());
    Some((name.unwrap_or_default().to_owned(), meaning))
}

/// A table or a global, with the values of its initialiser numbered in order, and without their locations.
fn without_names(mut text: &str) -> String {
    let (mut meaning, mut numbers) = (String::with_capacity(text.len()), FxHashMap::default());
    let is_digit_or_colon = |c: char| c.is_ascii_digit() || c == ':';
    while let Some((_, token)) = lex::tokens(text).next() {
        text = &text[token.len()..];
        match token {
            "%" => {
                let (name, next) = (lex::word(text).0, numbers.len());
                _ = write!(meaning, "%{}", numbers.entry(name).or_insert(next));
                text = &text[name.len()..];
            }
            "," if let Some(rest) = text.strip_prefix(" scope ") => {
                text = rest.trim_start_matches(is_digit_or_colon);
            }
            "," if let Some(rest) = text.strip_prefix(" loc ")
                && let rest = rest.trim_start_matches(['*', ' '])
                && let Some((Lexeme::String, file)) = lex::tokens(rest).next() =>
            {
                text = rest[file.len()..].trim_start_matches(is_digit_or_colon);
            }
            _ => meaning.push_str(token),
        }
    }
    meaning
}

/// Describes the members of `owner`, or the statements of the top level.
fn describe_all(members: &[Statement], owner: Option<Statement>, depth: usize, out: &mut String) {
    let fields: Vec<String> = members
        .iter()
        .filter(|member| member.is_field())
        .flat_map(|field| lex::split(field.head, b',').map(without_default))
        .collect();
    for &member in members {
        if owner.is_none_or(|owner| !could_be_synthesised(member, owner, &fields)) {
            describe(member, owner, depth, out);
        }
    }
}

/// Whether a member is a `deinit`, `init()` or memberwise initialiser, such as the compiler prints for every type.
fn could_be_synthesised(member: Statement, owner: Statement, fields: &[String]) -> bool {
    let takes_fields = |(parameters, rest): (&str, &str)| {
        let mut fields = fields.iter();
        rest.is_empty()
            && lex::split(parameters, b',')
                .map(without_default)
                .all(|parameter| fields.any(|field| *field == parameter))
    };
    let is_plain = lex::tokens(member.modifiers).all(|(lexeme, modifier)| {
        lexeme == Lexeme::Blank
            || ["@objc", "override", "private", "fileprivate"].contains(&modifier)
    });
    matches!(owner.keyword, "struct" | "class" | "actor")
        && is_plain
        && member.body.is_none()
        && match member.keyword {
            "deinit" => true,
            "init" => lex::group(member.head, '(').is_some_and(takes_fields),
            _ => false,
        }
}

/// `x: Int` of `x: Int = 0`, without its layout.
fn without_default(binding: &str) -> String {
    compact(lex::split_once(binding, "=").map_or(binding, |(binding, _)| binding))
}

fn describe(statement: Statement, owner: Option<Statement>, depth: usize, out: &mut String) {
    let is_final = statement.keyword == "let" || owner.is_some_and(|owner| owner.has("final"));
    let modifiers = compact(statement.modifiers);
    let mut modifiers: Vec<&str> = lex::split(&modifiers, b' ')
        .filter(|&word| !(IMPLIED.contains(&word) || word == "final" && is_final))
        .collect();
    modifiers.sort_unstable();

    // `<T : P>` is printed as `<T> where T : P`, and a result of `()` is not printed.
    let [name, parameters, rest, requirements] = statement.signature();
    let bounds = lex::split(parameters, b',').filter(|parameter| parameter.contains(':'));
    let mut requirements: Vec<String> = bounds
        .chain(lex::split(requirements, b','))
        .map(compact)
        .collect();
    requirements.sort_unstable();
    let names = lex::split(parameters, b',').zip(FunctionType::names(parameters));
    let parameters: Vec<String> = names
        .map(|(whole, name)| compact(if whole.contains(':') { name } else { whole }))
        .collect();
    let rest = compact(rest);
    let rest = match statement.keyword {
        "func" => rest.trim_end_matches("->()").trim_end_matches("->Void"),
        _ => &rest,
    };
    _ = write!(
        out,
        "{} {} {name}<{}>{rest} where {} {{",
        modifiers.join(" "),
        statement.keyword,
        parameters.join(","),
        requirements.join(",")
    );

    let is_type = matches!(
        statement.keyword,
        "struct" | "enum" | "class" | "actor" | "protocol" | "extension"
    );
    let body = statement.body.unwrap_or_default();
    if is_type && depth < DEEPEST {
        recurse(|| describe_all(&statements(body), Some(statement), depth + 1, out));
    } else {
        match compact(body).as_str() {
            "" | "get" | "get set" if statement.has_storage() => out.push_str("stored"),
            // The compiler neither compiles nor prints the Swift body of a function in a SIL file.
            _ if statement.keyword == "func" => {}
            body => out.push_str(body),
        }
    }
    out.push('}');
}

/// Swift text with blanks only between words, and with one spelling for an existential and for a class bound.
fn compact(text: &str) -> String {
    let mut compact = String::with_capacity(text.len());
    for (lexeme, token) in lex::tokens(&text.replace("Builtin.AnyObject", "AnyObject")) {
        let token = match token {
            _ if lexeme == Lexeme::Blank => continue,
            "any" | "@sil_weak" | "@sil_unowned" | "@sil_unmanaged" => continue,
            "class" if compact.ends_with([':', ',']) => "AnyObject",
            token => token,
        };
        let ends_word = |byte| lex::is_letter(byte) || byte == b')';
        if lexeme != Lexeme::Mark && compact.bytes().next_back().is_some_and(ends_word) {
            compact.push(' ');
        }
        compact.push_str(token);
    }
    compact
}
