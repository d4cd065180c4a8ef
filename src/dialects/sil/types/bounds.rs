//! Whether an archetype or an existential can only be a class, which makes it loadable.
//!
//! Any protocol may say so of `Self`, or of any member type. A protocol that nothing declares leaves that open, until
//! code shows it one way or the other.

use super::super::lex;
use super::class::{Class, is_boxed_error};
use super::declarations::Declarations;
use super::generics::Generics;
use super::library;
use super::nominal::{DEPTH, Nominal, Sort};
use super::text;

/// What a type conforms to or inherits from. With a `member` such as `.Item`, it is what the protocol `bound` requires
/// of that member type.
#[derive(Clone, PartialEq)]
pub(super) struct Constraint {
    bound: String,
    member: String,
}

impl Constraint {
    /// `P`, or `P.Item`.
    pub fn name(&self) -> String {
        text::path(&self.bound).0 + &self.member
    }

    fn declaration<'a>(&self, declarations: &'a Declarations) -> Option<&'a Nominal> {
        if self.member.is_empty() {
            return Some(declarations.instance(&self.bound)?.0);
        }
        // The table has the library's one associated type that is bound to classes.
        let name = self.name();
        declarations.own.get(&name).or(library::common(&name))
    }

    fn is_superclass(&self, declarations: &Declarations) -> bool {
        (self.declaration(declarations)).is_some_and(|it| it.sort == Sort::Class)
    }

    /// Whether it admits only classes, if that is known.
    fn requires_class(&self, declarations: &Declarations) -> Option<bool> {
        let bound = self.bound.trim_start_matches("Swift.");
        let is_layout = matches!(
            bound.trim_start_matches("Builtin."),
            "AnyObject" | "class" | "_Class" | "_NativeClass"
        );
        if is_layout && self.member.is_empty() || self.is_superclass(declarations) {
            return Some(true);
        }
        let is_built_in = is_layout || bound == "Any" || bound.starts_with(['~', '(']);
        let is_declared = || {
            let nominal = declarations.instance(&self.bound);
            nominal.is_some_and(|(it, _)| it.is_declared() || it.sort == Sort::Class)
        };
        if is_built_in || bound.starts_with("_Trivial") || is_declared() {
            return Some(false);
        }
        declarations.class_bounds.get(&self.name()).copied()
    }
}

impl Generics {
    /// Whether an existential or an archetype can only be a class, or else the protocol that leaves it open.
    pub fn is_class_bound(&self, declarations: &Declarations, ty: &str) -> Result<bool, String> {
        let seen = |ty| self.shown(declarations, ty);
        let shown = seen(ty).or_else(|| match opened(ty)? {
            (existential, "") if !is_boxed_error(existential) => seen(existential),
            _ => None,
        });
        match (self.open_constraints(declarations, ty), shown) {
            (None, _) | (_, Some(Class::Loadable)) => Ok(true),
            (Some(open), None) if !declarations.ignores_unknown_bounds => open
                .first()
                .map_or(Ok(false), |it| Err(text::path(&it.bound).0)),
            _ => Ok(false),
        }
    }

    /// The constraints that may or may not make a type a class. There is no such list if one surely does.
    pub(super) fn open_constraints(
        &self,
        declarations: &Declarations,
        ty: &str,
    ) -> Option<Vec<Constraint>> {
        let mut open = Vec::new();
        for constraint in self.constraints(declarations, ty) {
            match constraint.requires_class(declarations) {
                Some(true) => return None,
                Some(false) => {}
                None => open.push(constraint),
            }
        }
        Some(open)
    }

    /// Whether an archetype must be a subclass of some class.
    pub fn has_superclass(&self, declarations: &Declarations, ty: &str) -> bool {
        let constraints = self.constraints(declarations, ty);
        constraints.iter().any(|it| it.is_superclass(declarations))
    }

    fn constraints(&self, declarations: &Declarations, ty: &str) -> Vec<Constraint> {
        let mut search = Search {
            generics: self,
            declarations,
            active: Vec::new(),
            fuel: DEPTH * DEPTH,
        };
        search.constraints(ty)
    }
}

/// Follows inheritance, associated types and same-type requirements.
struct Search<'a> {
    generics: &'a Generics,
    declarations: &'a Declarations,
    /// The types whose constraints are being sought. Same-type requirements lead back to them.
    active: Vec<String>,
    /// Protocols can make ever longer member types equal.
    fuel: usize,
}

impl Search<'_> {
    fn constraints(&mut self, ty: &str) -> Vec<Constraint> {
        if self.active.len() == DEPTH || self.fuel == 0 || self.active.iter().any(|it| it == ty) {
            return Vec::new();
        }
        self.fuel -= 1;
        self.active.push(ty.to_owned());
        let mut waiting: Vec<Constraint> = self.generics.bounds_of(ty).flat_map(parts).collect();
        let mut equals: Vec<String> = self.generics.equals(ty).collect();
        match (lex::outermost(ty, b'.').last(), opened(ty)) {
            _ if !self.generics.is_archetype(ty) => waiting.extend(parts(ty)),
            (Some(dot), _) => {
                let of_base = self.constraints(&ty[..dot]).into_iter();
                waiting.extend(of_base.map(|Constraint { bound, member }| Constraint {
                    bound,
                    member: member + &ty[dot..],
                }));
            }
            (_, Some((existential, _))) => waiting.extend(parts(existential)),
            _ => {}
        }
        let mut found = Vec::new();
        while let Some(constraint) = waiting.pop() {
            if found.len() == DEPTH * DEPTH || found.contains(&constraint) {
                continue;
            }
            let declaration = constraint.declaration(self.declarations);
            for inherited in declaration.into_iter().flat_map(|it| &it.inherits) {
                match (
                    inherited.strip_prefix("Self."),
                    ty.strip_suffix(&constraint.member),
                ) {
                    (Some(member), Some(base)) => equals.push(format!("{base}.{member}")),
                    (Some(_), None) => {}
                    (None, _) => waiting.extend(parts(inherited)),
                }
            }
            found.push(constraint);
        }
        for equal in equals {
            let more = self.constraints(&equal).into_iter();
            let new: Vec<Constraint> = more.filter(|it| !found.contains(it)).collect();
            found.extend(new);
        }
        self.active.pop();
        found
    }
}

/// The constraints of a composition such as `any P & Q`.
fn parts(composition: &str) -> impl Iterator<Item = Constraint> {
    lex::split(composition.trim_start_matches("any "), b'&').map(|bound| Constraint {
        bound: bound.to_owned(),
        member: String::new(),
    })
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
