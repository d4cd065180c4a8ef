//! Whether a type is trivial, loadable or address-only.

use super::super::lex;
use super::declarations::{DEPTH, Declarations, Nominal, Sort, Source};
use super::text::{self, FunctionType, Substitution};
use rustc_hash::{FxHashMap, FxHashSet};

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

/// How long the type of a part may be, and how many there may be. Substitution can make both grow without end.
const LONGEST_PART: usize = 1 << 16;
const MOST_PARTS: usize = 1 << 18;

/// A class, or the name of the type that the text does not describe.
pub(super) type Found = Result<Class, String>;

/// The generic parameters of one function.
#[derive(Default)]
pub(super) struct Generics {
    names: FxHashSet<String>,
    bounds: Vec<(String, String)>,
    /// The types that the function takes or returns in registers. They show a bound that an imported type hides.
    direct: FxHashSet<String>,
    classes: FxHashMap<String, Found>,
}

impl Generics {
    pub fn of(signatures: &[&str], direct: &[&str]) -> Generics {
        let names = signatures
            .iter()
            .flat_map(|signature| FunctionType::names(signature))
            .map(str::to_owned);
        let bounds = signatures
            .iter()
            .flat_map(|signature| FunctionType::bounds(signature));
        let bounds = bounds.map(|(subject, bound)| (subject.to_owned(), bound.to_owned()));
        Generics {
            names: names.collect(),
            bounds: bounds.collect(),
            direct: direct.iter().map(|&ty| ty.to_owned()).collect(),
            classes: FxHashMap::default(),
        }
    }

    pub fn class(&mut self, declarations: &Declarations, ty: &str, depth: usize) -> Found {
        if let Some(found) = self.classes.get(ty) {
            return found.clone();
        }
        // A type that holds itself, or ever larger instances of itself, has no class.
        self.classes.insert(ty.to_owned(), Err(ty.to_owned()));
        if depth > DEPTH
            || depth > 0 && (ty.len() > LONGEST_PART || self.classes.len() > MOST_PARTS)
        {
            return Err(lex::word(ty).0.to_owned());
        }
        let found = self
            .classify(declarations, ty, depth + 1)
            .or_else(|name| declarations.seen.get(ty).copied().ok_or(name));
        self.classes.insert(ty.to_owned(), found.clone());
        found
    }

    fn classify(&mut self, declarations: &Declarations, ty: &str, depth: usize) -> Found {
        let (attributes, bare) = text::attributes(ty);
        let has = |attribute| attributes.contains(attribute);
        let reference_if = |is_reference| {
            Ok(if is_reference {
                Class::Loadable
            } else {
                Class::AddressOnly
            })
        };
        if lex::find(bare, "->").is_some() {
            let is_thin = has("@convention") && !has("@convention(block") || has("@noescape");
            return Ok(if is_thin {
                Class::Trivial
            } else {
                Class::Loadable
            });
        }
        if has("@sil_unmanaged") || bare.ends_with(".Type") || bare.ends_with(".Protocol") {
            return Ok(Class::Trivial);
        }
        if has("@sil_weak")
            || ["repeat ", "each ", "Pack{", "@pack_element", "@_opaque"]
                .iter()
                .any(|start| bare.starts_with(start))
        {
            return Ok(Class::AddressOnly);
        }
        if has("@sil_unowned") || bare.starts_with(['{', '<']) {
            return Ok(Class::Loadable);
        }
        if let Some(elements) = text::elements(bare) {
            return self.highest(declarations, elements.map(str::to_owned), depth);
        }
        if let Some((opened, member)) = bare
            .strip_prefix("@opened")
            .and_then(|rest| lex::group(rest, '('))
        {
            let existential = lex::split(opened, b',').nth(1).unwrap_or(member);
            return reference_if(!member.contains('.') && declarations.is_class_bound(existential));
        }
        if bare.starts_with("any ")
            || lex::find(bare, "&").is_some()
            || matches!(bare, "Any" | "AnyObject" | "Error")
        {
            return reference_if(
                matches!(bare, "any Error" | "Error")
                    || declarations.seen.contains_key(bare)
                    || declarations.is_class_bound(bare),
            );
        }
        if self.names.contains(lex::word(bare).0) {
            let mut bounds = self.bounds.iter().filter(|(subject, _)| subject == bare);
            return reference_if(
                self.direct.contains(bare)
                    || bounds.any(|(_, bound)| declarations.is_class_bound(bound)),
            );
        }
        let (name, arguments) = text::path(bare);
        let Some(nominal) = declarations.nominal(&name) else {
            return imported(&name).ok_or(name);
        };
        let class = match nominal.sort {
            Sort::Class => return Ok(Class::Loadable),
            Sort::Protocol => return reference_if(declarations.is_class_bound(&name)),
            Sort::Alias => self.class(
                declarations,
                &nominal
                    .instance(&arguments)
                    .apply(&nominal.inherits.join(" & ")),
                depth,
            ),
            Sort::Struct | Sort::Enum => {
                let parts = nominal
                    .members
                    .iter()
                    .filter_map(|member| member.ty.as_ref());
                let instance = nominal.instance(&arguments);
                let class =
                    self.highest(declarations, parts.map(|part| instance.apply(part)), depth);
                class.and_then(|class| {
                    if nominal.source == Source::SomeCode && class < Class::AddressOnly {
                        Err(name)
                    } else {
                        Ok(class)
                    }
                })
            }
        };
        let is_move_only = has("@moveOnly")
            || nominal
                .inherits
                .iter()
                .any(|inherited| inherited == "~Copyable");
        class.map(|class| {
            if is_move_only {
                class.max(Class::Loadable)
            } else {
                class
            }
        })
    }

    /// One address-only part decides, whatever is unknown of the others.
    fn highest(
        &mut self,
        declarations: &Declarations,
        parts: impl Iterator<Item = String>,
        depth: usize,
    ) -> Found {
        let mut highest = Ok(Class::Trivial);
        for part in parts {
            match self.class(declarations, &part, depth) {
                Ok(Class::AddressOnly) => return Ok(Class::AddressOnly),
                found => highest = highest.and_then(|highest| Ok(found?.max(highest))),
            }
        }
        highest
    }
}

/// The class of a type of the standard library whose fields no code names.
pub(super) fn imported(name: &str) -> Option<Class> {
    const LOADABLE: &str = "Builtin.NativeObject Builtin.BridgeObject Builtin.AnyObject Builtin.UnknownObject String \
                            Substring Character Array ContiguousArray ArraySlice Dictionary Set Task KeyPath \
                            WritableKeyPath ReferenceWritableKeyPath AnyKeyPath PartialKeyPath \
                            DefaultStringInterpolation";
    const ADDRESS_ONLY: &str = "AnyHashable Mirror Builtin.UnsafeValueBuffer";
    const TRIVIAL: &str = "Hasher StaticString OpaquePointer ObjectIdentifier Unmanaged Float16 Float80 Int128 UInt128 Unicode.Scalar Void";
    let name = name.trim_start_matches("Swift.");
    let is_among = |names: &str| names.split(' ').any(|known| known == name);
    let is_plain =
        name.starts_with("Builtin.") || name.starts_with("Unsafe") && name.ends_with("Pointer");
    if is_among(LOADABLE) {
        Some(Class::Loadable)
    } else if is_among(ADDRESS_ONLY) {
        Some(Class::AddressOnly)
    } else {
        (is_plain || is_among(TRIVIAL)).then_some(Class::Trivial)
    }
}

impl Nominal {
    /// What makes the types in this declaration those of the instance that has some generic arguments.
    pub(super) fn instance<'a>(&'a self, arguments: &[&'a str]) -> Substitution<'a> {
        Substitution::new(
            self.parameters.iter().map(String::as_str),
            arguments.iter().copied(),
        )
    }
}

impl Declarations {
    pub(super) fn nominal(&self, name: &str) -> Option<&Nominal> {
        self.nominals
            .get(name)
            .or_else(|| self.nominals.get(name.strip_prefix("Swift.")?))
    }

    /// Whether only classes meet a constraint.
    fn is_class_bound(&self, constraint: &str) -> bool {
        let (mut waiting, mut budget) = (vec![constraint], DEPTH * DEPTH);
        while let Some(constraint) = waiting.pop().filter(|_| budget > 0) {
            budget -= 1;
            for part in lex::split(constraint.trim_start_matches("any "), b'&') {
                match self.nominal(&text::path(part).0) {
                    _ if matches!(
                        part,
                        "AnyObject" | "Builtin.AnyObject" | "class" | "_NativeClass" | "Actor"
                    ) =>
                    {
                        return true;
                    }
                    Some(nominal) if nominal.sort == Sort::Class => return true,
                    Some(nominal) => waiting.extend(nominal.inherits.iter().map(String::as_str)),
                    None => {}
                }
            }
        }
        false
    }
}
