//! The generic parameters of a function, and what its signature requires of them.

use super::super::lex;
use super::class::Class;
use super::declarations::Declarations;
use super::text::{self, FunctionType};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub(super) struct Generics {
    names: FxHashSet<String>,
    /// Each `subject : bound`, and each `subject == type`.
    bounds: Vec<(String, String)>,
    equalities: Vec<(String, String)>,
    /// The classes that code shows for types with these parameters. They reveal bounds that no declaration states.
    pub seen: FxHashMap<String, Class>,
}

impl Generics {
    /// `direct` are the types that the function takes or returns in registers.
    pub fn of(signatures: &[&str], direct: &[&str]) -> Generics {
        let requirements = |relation| {
            let pairs = signatures
                .iter()
                .flat_map(|it| FunctionType::requirements(it, relation));
            pairs
                .map(|(left, right)| (text::without_each(left), right.to_owned()))
                .collect()
        };
        let names = signatures.iter().flat_map(|it| FunctionType::names(it));
        let mut generics = Generics {
            names: names.map(str::to_owned).collect(),
            bounds: requirements(":"),
            equalities: requirements("=="),
            seen: FxHashMap::default(),
        };
        for ty in direct.iter().map(|ty| text::without_optional(ty)) {
            if generics.is_archetype(ty) {
                generics.seen.insert(ty.to_owned(), Class::Loadable);
            }
        }
        generics
    }

    /// The class that code shows for a type, with these parameters or without any.
    pub fn shown(&self, declarations: &Declarations, ty: &str) -> Option<Class> {
        self.seen.get(ty).or(declarations.seen.get(ty)).copied()
    }

    pub fn has_bounds(&self) -> bool {
        !self.bounds.is_empty()
    }

    pub fn is_parameter(&self, ty: &str) -> bool {
        self.names.contains(ty)
    }

    /// Whether a type is a generic parameter, an opened existential, or an associated type of either.
    pub fn is_archetype(&self, ty: &str) -> bool {
        let (name, rest) = lex::word(ty);
        ty.starts_with("@opened") || self.is_parameter(name) && !rest.starts_with('<')
    }

    /// Whether a type has an archetype anywhere in it.
    pub fn occur_in(&self, ty: &str) -> bool {
        lex::tokens(ty).any(|(_, token)| self.is_parameter(token))
    }

    /// What a `where` clause says that an archetype is: `String.Index` for `S.Element.Index`, if `S.Element == String`.
    pub fn concrete(&self, ty: &str) -> Option<String> {
        self.equalities.iter().find_map(|(subject, other)| {
            let member = ty.strip_prefix(subject.as_str())?;
            let is_whole = member.is_empty() || member.starts_with('.');
            (is_whole && !self.is_archetype(other)).then(|| [other, member].concat())
        })
    }

    /// Whether a `where` clause gives a type, or a part of it, a second spelling.
    pub fn equates_part_of(&self, ty: &str) -> bool {
        let mut sides = self.equalities.iter().flat_map(|(a, b)| [a, b]);
        sides.any(|side| ty.contains(side.as_str()))
    }

    /// The bounds that the signature itself puts on an archetype.
    pub fn bounds_of<'a>(&'a self, ty: &'a str) -> impl Iterator<Item = &'a str> {
        let bounds = self.bounds.iter().filter(move |(subject, _)| subject == ty);
        bounds.map(|(_, bound)| bound.as_str())
    }

    /// The archetypes that the signature itself makes equal to one.
    pub fn equals<'a>(&'a self, ty: &'a str) -> impl Iterator<Item = String> {
        let pairs = self.equalities.iter().flat_map(|(a, b)| [(a, b), (b, a)]);
        pairs
            .filter(move |&(a, b)| a == ty && self.is_archetype(b))
            .map(|(_, b)| b.clone())
    }
}
