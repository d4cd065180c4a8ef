//! What comparisons see of the text outside functions.
//!
//! All of it counts but names of values, locations, layout, and what the compiler adds when it prints a declaration
//! that a person wrote.

use super::super::lex::{self, Lexeme};
use super::super::types::FunctionType;
use super::super::types::swift::{Statement, compact, statements, without_comments};
use super::implicit::Classes;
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
pub(super) fn meaning(text: &str, classes: &mut Classes) -> Option<(String, String)> {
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
    for &statement in &statements {
        describe(statement, None, 0, classes, &mut meaning);
    }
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

fn describe(
    statement: Statement,
    owner: Option<Statement>,
    depth: usize,
    classes: &mut Classes,
    out: &mut String,
) {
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
        let mut members = statements(body);
        classes.remove_implicit(statement, &mut members);
        for member in members {
            recurse(|| describe(member, Some(statement), depth + 1, classes, out));
        }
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
