//! Whether two spellings are sure to be different types.
//!
//! One type has many spellings: aliases, sugar, member types, and names that a `where` clause makes equal. So two types
//! differ only where both have a part that is fully understood, and those parts disagree.

use super::super::lex;
use super::class::builtin;
use super::nominal::{DEPTH, Sort};
use super::swift::desugar;
use super::text::{self, FunctionType};
use super::{Convention, Types};

/// The outermost constructor of a type.
enum Head<'a> {
    /// A struct, an enum, a class, a builtin or a generic parameter, with its generic arguments.
    Named(String, Vec<&'a str>),
    Tuple(Vec<&'a str>),
    Function(FunctionType<'a>),
    Metatype(&'a str),
    Existential,
    /// A box with the type of its field, which is empty if the box is generic.
    Box(&'a str),
}

impl Types {
    /// Compares two object types. `generics` are the generic parameters in scope that equal no other type.
    pub fn surely_differ(&self, a: &str, b: &str, generics: &[&str]) -> bool {
        self.differ(a, b, generics, 0)
    }

    fn differ(&self, a: &str, b: &str, generics: &[&str], depth: usize) -> bool {
        if a == b || depth > DEPTH {
            return false;
        }
        let (a, b) = (desugar(a, 0), desugar(b, 0));
        let (Some(a), Some(b)) = (self.head(&a, generics), self.head(&b, generics)) else {
            return false;
        };
        let differ = |(a, b): (&&str, &&str)| self.differ(a, b, generics, depth + 1);
        match (a, b) {
            (Head::Named(a, these), Head::Named(b, those)) => {
                a != b || these.iter().zip(&those).any(differ)
            }
            (Head::Tuple(these), Head::Tuple(those)) => {
                these.len() != those.len() || these.iter().zip(&those).any(differ)
            }
            (Head::Metatype(a), Head::Metatype(b)) | (Head::Box(a), Head::Box(b)) => {
                differ((&a, &b))
            }
            (Head::Function(a), Head::Function(b)) => {
                let (Some(these), Some(those)) = (lowered_slots(&a), lowered_slots(&b)) else {
                    return false;
                };
                // A generic function type may give its parameters any names.
                let is_plain =
                    |ty: &FunctionType| ty.signatures.is_empty() && ty.pattern.0.is_empty();
                let are_plain = is_plain(&a) && is_plain(&b);
                these.len() != those.len()
                    || (these.iter().zip(&those)).any(|(a, b)| {
                        a.0 != b.0 && !hides_convention(a.1) && !hides_convention(b.1)
                            || are_plain && differ((&a.1, &b.1))
                    })
            }
            (Head::Existential, Head::Existential) => false,
            _ => true,
        }
    }

    fn head<'a>(&self, ty: &'a str, generics: &[&str]) -> Option<Head<'a>> {
        let (attributes, bare) = text::attributes(ty);
        if lex::find(bare, "->").is_some() {
            // Substitution is textual, so this may also be a function's metatype.
            return if bare.ends_with(".Type") {
                None
            } else {
                FunctionType::parse(ty).map(Head::Function)
            };
        }
        if let Some(instance) = bare.strip_suffix(".Type") {
            return Some(Head::Metatype(instance));
        }
        if let Some(elements) = text::elements(bare) {
            let elements: Vec<&str> = elements.collect();
            return (elements.len() != 1 && !bare.contains("repeat "))
                .then_some(Head::Tuple(elements));
        }
        if bare.starts_with(['{', '<']) {
            let field =
                lex::group(bare, '{').map_or("", |(field, _)| lex::word(field.trim()).1.trim());
            return Some(Head::Box(field));
        }
        if attributes.contains("@thi") || bare.ends_with(".Protocol") {
            return None;
        }
        if let Some(protocol) = bare.strip_prefix("any ") {
            // A generic parameter that shadows a protocol leaves `any` in front of its argument.
            let is_protocol = protocol.starts_with("any ")
                || matches!(
                    self.head(protocol, generics),
                    None | Some(Head::Existential)
                );
            return is_protocol.then_some(Head::Existential);
        }
        if matches!(bare, "Any" | "AnyObject" | "Builtin.AnyObject") {
            return Some(Head::Existential);
        }
        if generics.contains(&bare) {
            return Some(Head::Named(bare.to_owned(), Vec::new()));
        }
        let (name, arguments) = text::path(bare);
        let is_nominal = match self.declarations.nominal(&name, arguments.len()) {
            Some(nominal) => matches!(nominal.sort, Sort::Struct | Sort::Enum | Sort::Class),
            None => builtin(bare).is_some(),
        };
        let name = name.trim_start_matches("Swift.").to_owned();
        (is_nominal && lex::find(bare, " ").is_none()).then_some(Head::Named(name, arguments))
    }

    /// Whether a value of some type is known to take up memory.
    pub fn has_bits(&self, ty: &str) -> bool {
        let mut waiting = vec![ty.to_owned()];
        for _ in 0..DEPTH {
            let Some(ty) = waiting.pop() else { break };
            let members = self.members(&ty).unwrap_or_default();
            if ty.starts_with("Builtin.") || members.len() > 1 && members[0].0.ends_with("!enumelt")
            {
                return true;
            }
            waiting.extend(members.into_iter().map(|(_, ty)| ty));
        }
        false
    }
}

/// People also write a convention after the attributes of a function type, as in `@noescape @guaranteed`.
fn hides_convention(ty: &str) -> bool {
    let attributes = text::attributes(ty).0;
    ["@owned", "@guaranteed", "@in"]
        .iter()
        .any(|convention| attributes.contains(convention))
}

/// The parameters and results of a function type, unless it may be spelt as in Swift source, without conventions.
fn lowered_slots<'a>(ty: &FunctionType<'a>) -> Option<Vec<(Convention, &'a str)>> {
    let marks = ["@callee_", "(thin", "(method", "(witness_method"];
    let slots = lex::split(ty.parameters, b',').chain(lex::split(ty.results, b','));
    let slots = slots.filter(|&slot| slot != "Void").map(Convention::split);
    marks
        .iter()
        .any(|mark| ty.attributes.contains(mark))
        .then(|| slots.collect())
}
