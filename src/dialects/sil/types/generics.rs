//! The generic parameters of a function, and what its signature and the protocols require of them.

use super::super::lex;
use super::class::{Class, is_boxed_error};
use super::declarations::Declarations;
use super::nominal::{DEPTH, Sort};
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
                .map(|(left, right)| (left.to_owned(), right.to_owned()))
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

    /// The bounds that the signature itself puts on an archetype, or on one that it makes equal to it.
    pub fn stated_bounds<'a>(&'a self, ty: &'a str) -> impl Iterator<Item = &'a str> {
        let is_equal = move |other: &str| {
            let joins = |(a, b): &(String, String)| a == ty && b == other || a == other && b == ty;
            other == ty || self.equalities.iter().any(joins)
        };
        let bounds = self
            .bounds
            .iter()
            .filter(move |(subject, _)| is_equal(subject));
        bounds.map(|(_, bound)| bound.as_str())
    }

    /// Whether an existential or an archetype can only be a class.
    pub fn is_class_bound(&self, declarations: &Declarations, ty: &str) -> bool {
        let is_layout = |name: &str| {
            matches!(
                name,
                "AnyObject"
                    | "Swift.AnyObject"
                    | "Builtin.AnyObject"
                    | "class"
                    | "_Class"
                    | "_NativeClass"
            )
        };
        let is_seen =
            |ty| self.seen.get(ty).or(declarations.seen.get(ty)) == Some(&Class::Loadable);
        is_seen(ty)
            || opened(ty).is_some_and(|(existential, member)| {
                member.is_empty() && is_seen(existential) && !is_boxed_error(existential)
            })
            || (self.constraints(declarations, ty, 0).iter())
                .any(|it| is_layout(it) || declarations.is_class(it))
    }

    /// Whether an archetype must be a subclass of some class.
    pub fn has_superclass(&self, declarations: &Declarations, ty: &str) -> bool {
        (self.constraints(declarations, ty, 0).iter()).any(|it| declarations.is_class(it))
    }

    /// All that an existential or an archetype conforms to or inherits from, directly or not.
    fn constraints(&self, declarations: &Declarations, ty: &str, depth: usize) -> Vec<String> {
        let mut found: Vec<String> = self.stated_bounds(ty).map(str::to_owned).collect();
        match (lex::outermost(ty, b'.').last(), opened(ty)) {
            _ if !self.is_archetype(ty) => found.push(ty.to_owned()),
            (Some(dot), _) if depth < DEPTH => {
                // No associated type of the library is bound to a class, so only the module's protocols matter.
                for protocol in self.constraints(declarations, &ty[..dot], depth + 1) {
                    let name = text::path(&protocol).0 + &ty[dot..];
                    let associated = declarations.own.get(&name);
                    found.extend(associated.into_iter().flat_map(|it| it.inherits.clone()));
                }
            }
            (_, Some((existential, _))) => found.push(existential.to_owned()),
            _ => {}
        }
        let mut all = Vec::new();
        while let Some(composition) = found.pop() {
            for part in lex::split(composition.trim_start_matches("any "), b'&') {
                if all.len() < DEPTH * DEPTH && !all.iter().any(|known| known == part) {
                    all.push(part.to_owned());
                    let nominal = declarations.instance(part);
                    found.extend(nominal.into_iter().flat_map(|(it, _)| it.inherits.clone()));
                }
            }
        }
        all
    }
}

/// The existential that an archetype was opened from, and the `.Member` that follows its `Self`.
fn opened(ty: &str) -> Option<(&str, &str)> {
    let (inside, after) = lex::group(ty.strip_prefix("@opened")?, '(')?;
    Some(match lex::split(inside, b',').nth(1) {
        Some(existential) => (existential, after.trim_start_matches("Self")),
        // Older compilers print `@opened("..") P`.
        None => (after, ""),
    })
}

impl Declarations {
    fn is_class(&self, ty: &str) -> bool {
        self.instance(ty)
            .is_some_and(|(nominal, _)| nominal.sort == Sort::Class)
    }
}
