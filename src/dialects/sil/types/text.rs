//! Taking apart the text of a type.

use super::super::lex::{self, Lexeme};
use super::Convention;
use rustc_hash::FxHashMap;

/// A type's leading `@attributes`, and the rest. `@opened(..)` and its like name a type, and so belong to the rest.
pub(super) fn attributes(ty: &str) -> (&str, &str) {
    let mut rest = ty.trim_start();
    while let Some((name, after)) = rest.strip_prefix('@').map(lex::word) {
        if matches!(
            name,
            "opened" | "pack_element" | "_opaqueReturnTypeOf" | "substituted"
        ) {
            break;
        }
        let arguments = lex::group(after, '(').filter(|(_, after)| !after.starts_with("->"));
        rest = arguments.map_or(after.trim_start(), |(_, after)| after);
    }
    (ty[..ty.len() - rest.len()].trim(), rest)
}

/// The elements of a tuple type, without their labels.
pub(super) fn elements(ty: &str) -> Option<impl Iterator<Item = &str>> {
    let (inside, _) = lex::group(ty, '(').filter(|(_, after)| after.is_empty())?;
    Some(
        lex::split(inside, b',')
            .map(|element| lex::split_once(element, ":").map_or(element, |(_, ty)| ty)),
    )
}

pub(super) fn is_metatype(ty: &str) -> bool {
    ty.ends_with(".Type") || ty.ends_with(".Protocol")
}

/// Whether a type is an existential, going by its spelling alone.
pub(super) fn is_existential(ty: &str) -> bool {
    ty.starts_with("any ")
        || lex::find(ty, "&").is_some()
        || matches!(ty, "Any" | "AnyObject" | "Swift.AnyObject")
}

/// `T` of `Optional<T>`, and any other type as it is.
pub(super) fn without_optional(ty: &str) -> &str {
    match ty
        .strip_prefix("Optional")
        .and_then(|rest| lex::group(rest, '<'))
    {
        Some((wrapped, "")) => wrapped,
        _ => ty,
    }
}

/// `T.Item` for `repeat (each T).Item`. What holds of a pack's parameter holds of each element.
pub(super) fn without_each(ty: &str) -> String {
    let ty = ty.trim_start_matches("repeat ");
    let (parameter, member) = lex::group(ty, '(').unwrap_or((ty, ""));
    match parameter.strip_prefix("each ") {
        Some(parameter) => [parameter, member].concat(),
        None => ty.to_owned(),
    }
}

/// For a `some P` or one of its member types, a name that is the same whatever its generic arguments are.
pub(super) fn opaque_result_name(ty: &str) -> Option<String> {
    let (declaration, rest) = lex::group(ty.strip_prefix("@_opaqueReturnTypeOf")?, '(')?;
    Some([declaration, &path(rest).0].concat())
}

/// The dotted name of a nominal type, and the generic arguments of all its levels.
pub(super) fn path(ty: &str) -> (String, Vec<&str>) {
    let (mut names, mut arguments) = (Vec::new(), Vec::new());
    for level in lex::split(ty, b'.') {
        let (name, rest) = lex::word(level);
        names.push(name);
        arguments.extend(
            lex::group(rest, '<')
                .into_iter()
                .flat_map(|(inside, _)| lex::split(inside, b',')),
        );
    }
    (names.join("."), arguments)
}

/// The parts of a function type.
pub(in super::super) struct FunctionType<'a> {
    pub attributes: &'a str,
    /// What is inside each `<..>` of its generic signature.
    pub signatures: Vec<&'a str>,
    /// All that follows the signature.
    pub rest: &'a str,
    /// The parameters of `@substituted <..>`, and the types of `for <..>`.
    pub(super) pattern: (&'a str, &'a str),
    pub(super) parameters: &'a str,
    pub(super) results: &'a str,
}

impl<'a> FunctionType<'a> {
    pub fn parse(ty: &'a str) -> Option<FunctionType<'a>> {
        let (attributes, mut rest) = attributes(ty);
        let mut signatures = Vec::new();
        while let Some((signature, after)) = lex::group(rest, '<') {
            signatures.push(signature);
            rest = after;
        }
        let substituted = rest
            .strip_prefix("@substituted")
            .and_then(|rest| lex::group(rest.trim_start(), '<'));
        let (pattern, core) = substituted.unwrap_or(("", rest));
        let (parameters, after) = lex::group(core, '(')?;
        let mut results = lex::split_once(after, "->")?.1;
        for dependence in ["_scope", "_inherit", "@lifetime"] {
            let sources = results.strip_prefix(dependence);
            results = sources
                .and_then(|it| lex::group(it, '('))
                .map_or(results, |(_, after)| after);
        }
        let mut arguments = "";
        if substituted.is_some() {
            // A result that is itself a substituted function has its own list first.
            let at = lex::outermost(results, b'<')
                .filter(|&at| results[..at].ends_with("for "))
                .last()?;
            (arguments, results) = (
                lex::group(&results[at..], '<')?.0,
                results[..at - "for ".len()].trim_end(),
            );
        }
        let results = lex::group(results, '(')
            .filter(|(_, after)| after.is_empty())
            .map_or(results, |(list, _)| list);
        Some(FunctionType {
            attributes,
            signatures,
            rest,
            pattern: (pattern, arguments),
            parameters,
            results,
        })
    }

    /// The types of the parameters and results that travel in registers.
    pub(super) fn direct(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let slots = lex::split(self.parameters, b',')
            .chain(lex::split(self.results, b','))
            .map(Convention::split);
        slots.filter(|slot| slot.0.is_direct()).map(|(_, ty)| ty)
    }

    /// Its generic parameters, of all depths.
    pub fn generics(&self) -> impl Iterator<Item = &'a str> {
        self.signatures
            .iter()
            .flat_map(|signature| FunctionType::names(signature))
    }

    /// The parameters that a generic signature declares.
    pub fn names(signature: &str) -> impl Iterator<Item = &str> {
        let declared =
            lex::split_once(signature, " where ").map_or(signature, |(declared, _)| declared);
        lex::split(declared, b',')
            .map(|parameter| lex::word(parameter.trim_start_matches("each ")).0)
    }

    /// The two sides of each `subject : bound`, or each `subject == type`, of a generic signature.
    pub(super) fn requirements<'s>(
        signature: &'s str,
        relation: &'s str,
    ) -> impl Iterator<Item = (&'s str, &'s str)> {
        let (declared, required) = lex::split_once(signature, " where ").unwrap_or((signature, ""));
        lex::split(declared, b',')
            .chain(lex::split(required, b','))
            .filter_map(move |clause| lex::split_once(clause, relation))
    }
}

/// Types for generic parameters.
pub(in super::super) struct Substitution<'a> {
    types: FxHashMap<&'a str, &'a str>,
    /// The names that are member types, such as `T.Item`.
    members: Vec<&'a str>,
}

impl<'a> Substitution<'a> {
    /// A parameter that has no argument stays.
    pub fn new(
        names: impl IntoIterator<Item = &'a str>,
        arguments: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let mut types = FxHashMap::default();
        for (name, argument) in names.into_iter().zip(arguments) {
            types.entry(name).or_insert(argument);
        }
        let members = types
            .keys()
            .copied()
            .filter(|name| name.contains('.'))
            .collect();
        Substitution { types, members }
    }

    /// The pattern of a substituted function and the layout of a box have parameters of their own, and stay as
    /// they are.
    pub fn apply(&self, ty: &str) -> String {
        let (mut result, mut rest) = (String::with_capacity(ty.len()), ty);
        let has_box = ty.contains('{');
        while let Some((lexeme, token)) = lex::tokens(rest).next() {
            let closed = match token {
                "@substituted" => lex::find(rest, " for <"),
                "<" if has_box => lex::group(rest, '<')
                    .and_then(|(_, after)| lex::group(after, '{'))
                    .map(|(_, after)| rest.len() - after.len()),
                _ => {
                    let is_next = |name: &&&str| {
                        rest.strip_prefix(**name)
                            .is_some_and(|after| lex::word(after).0.is_empty())
                    };
                    self.members.iter().find(is_next).map(|name| name.len())
                }
            };
            let (piece, after) = rest.split_at(closed.unwrap_or(token.len()));
            let is_parameter =
                lexeme == Lexeme::Word && !result.ends_with('.') && !after.starts_with(':');
            result.push_str(
                is_parameter
                    .then(|| self.types.get(piece))
                    .flatten()
                    .unwrap_or(&piece),
            );
            rest = after;
        }
        result
    }
}
