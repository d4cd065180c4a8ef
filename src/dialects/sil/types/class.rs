//! Whether a type is trivial, loadable or address-only.

use super::super::lex;
use super::declarations::{Declarations, LONGEST_TYPE};
use super::generics::Generics;
use super::nominal::{DEPTH, Layout, Nominal, Sort};
use super::text;
use rustc_hash::FxHashMap;

/// How a value of some type is handled. An aggregate has the highest class of its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in super::super) enum Class {
    /// Its bits are all there is.
    Trivial,
    /// It fits in registers, and must be copied and destroyed.
    Loadable,
    /// It can only live in memory.
    AddressOnly,
}

/// How many types one may lead to. Substitution can make ever new ones.
const MOST_PARTS: usize = 1 << 18;

/// A class, or the name of the type that the text does not describe.
pub(super) type Found = Result<Class, String>;

/// Works out classes under one generic signature.
pub(super) struct Classifier<'a> {
    pub declarations: &'a Declarations,
    pub generics: &'a Generics,
    pub known: &'a mut FxHashMap<String, Found>,
}

impl Classifier<'_> {
    pub fn class(&mut self, ty: &str, depth: usize) -> Found {
        if let Some(found) = self.known.get(ty) {
            return found.clone();
        }
        // A type that holds itself, or ever larger instances of itself, has no class.
        self.known.insert(ty.to_owned(), Err(ty.to_owned()));
        if depth > DEPTH || depth > 0 && (ty.len() > LONGEST_TYPE || self.known.len() > MOST_PARTS)
        {
            return Err(lex::word(ty).0.to_owned());
        }
        let reduced = self.declarations.reduce(ty);
        let found = self
            .classify(&reduced, depth + 1)
            .or_else(|name| self.generics.shown(self.declarations, &reduced).ok_or(name));
        self.known.insert(ty.to_owned(), found.clone());
        found
    }

    fn classify(&mut self, ty: &str, depth: usize) -> Found {
        let (attributes, bare) = text::attributes(ty);
        let has = |attribute| attributes.contains(attribute);
        if lex::find(bare, "->").is_some() {
            let is_thin =
                has("@convention") && !has("@convention(block") && !has("@convention(thick")
                    || has("@noescape");
            return Ok(if is_thin {
                Class::Trivial
            } else {
                Class::Loadable
            });
        }
        if has("@sil_unmanaged") || text::is_metatype(bare) {
            return Ok(Class::Trivial);
        }
        let is_pack = ["repeat ", "each ", "Pack{"].map(|start| bare.starts_with(start));
        if has("@sil_weak") || is_pack.contains(&true) {
            return Ok(Class::AddressOnly);
        }
        let element = bare.strip_prefix("@pack_element");
        if let Some((_, pack)) = element.and_then(|it| lex::group(it, '(')) {
            // The `open_pack_element` may give the pack a name of its own.
            return match self.generics.has_bounds() {
                true => self.class(&text::without_each(pack), depth),
                false => Ok(Class::AddressOnly),
            };
        }
        if let Some(name) = text::opaque_result_name(bare) {
            return match self.declarations.class_bounds.get(&name) {
                Some(true) => Ok(Class::Loadable),
                None if !self.declarations.ignores_unknown_bounds => Err(bare.to_owned()),
                _ => Ok(Class::AddressOnly),
            };
        }
        // Where there is Objective-C, some unowned references are address-only, which only the code shows.
        if has("@sil_unowned") {
            let seen = self.generics.shown(self.declarations, ty);
            return Ok(seen.unwrap_or(Class::Loadable));
        }
        if bare.starts_with(['{', '<']) {
            return Ok(Class::Loadable);
        }
        if let Some(elements) = text::elements(bare) {
            return self.highest(elements.map(str::to_owned), depth);
        }
        if let Some(concrete) = self.generics.concrete(bare) {
            return self.class(&concrete, depth);
        }
        if text::is_existential(bare) || self.generics.is_archetype(bare) {
            let is_reference =
                is_boxed_error(bare) || self.generics.is_class_bound(self.declarations, bare)?;
            return Ok(if is_reference {
                Class::Loadable
            } else {
                Class::AddressOnly
            });
        }
        if let Some(class) = builtin(bare) {
            return Ok(class);
        }
        let Some((nominal, arguments)) = self.declarations.instance(bare) else {
            return Err(text::path(bare).0);
        };
        let class = self.classify_nominal(bare, nominal, &arguments, depth)?;
        // What cannot be copied or cannot escape has a lifetime, even if it is only bits.
        let has_lifetime = has("@moveOnly")
            || nominal
                .inherits
                .iter()
                .any(|it| it.starts_with('~') && !it.contains("Bitwise"));
        Ok(if has_lifetime {
            class.max(Class::Loadable)
        } else {
            class
        })
    }

    fn classify_nominal(
        &mut self,
        ty: &str,
        nominal: &Nominal,
        arguments: &[&str],
        depth: usize,
    ) -> Found {
        let instance = nominal.instance(arguments);
        match nominal.sort {
            Sort::Class => return Ok(Class::Loadable),
            Sort::Protocol => return self.class(&format!("any {ty}"), depth),
            Sort::Alias => {
                return self.class(&instance.apply(&nominal.inherits.join(" & ")), depth);
            }
            Sort::Associated => return Err(ty.to_owned()),
            _ if nominal.layout == Layout::Hidden => return Ok(Class::AddressOnly),
            Sort::Struct | Sort::Enum | Sort::Unknown => {}
        }
        let parts = nominal
            .members
            .iter()
            .filter_map(|member| member.ty.as_ref());
        let unknown = match self.highest(parts.map(|part| instance.apply(part)), depth) {
            Ok(class) if class < Class::AddressOnly && nominal.layout == Layout::Partial => {
                text::path(ty).0
            }
            Ok(class) => return Ok(class),
            Err(name) => name,
        };
        // What can be loaded whatever its arguments are can be loaded with these. What cannot may yet be.
        let is_opaque = |argument: &&str| {
            self.generics.is_archetype(argument)
                && self.generics.is_class_bound(self.declarations, argument) == Ok(false)
        };
        let applies =
            |&class: &Class| class < Class::AddressOnly || arguments.iter().all(is_opaque);
        nominal.general_class.filter(applies).ok_or(unknown)
    }

    /// One address-only part decides, whatever is unknown of the others.
    fn highest(&mut self, parts: impl Iterator<Item = String>, depth: usize) -> Found {
        let mut highest = Ok(Class::Trivial);
        for part in parts {
            match self.class(&part, depth) {
                Ok(Class::AddressOnly) => return Ok(Class::AddressOnly),
                found => highest = highest.and_then(|highest| Ok(found?.max(highest))),
            }
        }
        highest
    }
}

/// Whether a type is `any Error`, whose value is in a box. Marker protocols add nothing to it.
pub(super) fn is_boxed_error(ty: &str) -> bool {
    let protocols = lex::split(ty.trim_start_matches("any "), b'&');
    let names = protocols.map(|protocol| protocol.trim_start_matches("Swift."));
    names.filter(|&name| name != "Sendable").eq(["Error"])
}

/// The class of a type of the `Builtin` module.
pub(super) fn builtin(ty: &str) -> Option<Class> {
    Some(match ty.strip_prefix("Builtin.")? {
        "NativeObject" | "BridgeObject" | "AnyObject" | "UnknownObject" => Class::Loadable,
        "UnsafeValueBuffer" => Class::AddressOnly,
        _ => Class::Trivial,
    })
}
