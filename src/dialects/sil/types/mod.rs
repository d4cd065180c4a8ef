//! What the text of a module tells about its types. A type is its text, and every answer is remembered.

mod bounds;
mod class;
mod compare;
mod declarations;
mod fields;
mod generics;
mod infer;
mod learn;
mod library;
mod lowered;
mod mangling;
mod nominal;
pub(super) mod swift;
mod text;

pub(super) use class::Class;
pub(super) use declarations::Declarations;
pub(super) use infer::{infer_result_types, tuple_type, written};
pub(super) use lowered::adopt_classes;
pub(super) use text::{FunctionType, Substitution};

use super::lex;
use super::node::View;
use crate::ir::{Build, NodeId, Store, Sym};
use class::{Classifier, Found};
use generics::Generics;
use nominal::Sort;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// How a value crosses a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    /// In registers, without ownership.
    Unowned,
    Owned,
    Guaranteed,
    /// In memory, which the receiver takes over.
    In,
    InGuaranteed,
    /// In memory that is an address on both sides even before lowering: `@inout`, and packs.
    Inout,
    /// In memory that the caller provides and the callee fills.
    Out,
}

impl Convention {
    /// A parameter's or result's convention, and its type.
    pub(super) fn split(entry: &str) -> (Convention, &str) {
        let (mut convention, mut rest) = (Convention::Unowned, entry);
        while let Some((attribute, after)) = rest.strip_prefix('@').map(lex::word) {
            convention = match attribute {
                "yields"
                | "unowned"
                | "autoreleased"
                | "unowned_inner_pointer"
                | "noDerivative"
                | "sil_isolated"
                | "sil_sending"
                | "sil_transferring"
                | "sil_implicit_leading_param" => convention,
                _ if let Some(named) = Convention::named(attribute) => named,
                _ => {
                    // People also write it after the type's own attributes, as in `@noescape @guaranteed`.
                    let mut later = text::attributes(rest).0.split('@');
                    let named = later.find_map(|it| Convention::named(it.trim()));
                    return (named.unwrap_or(convention), rest);
                }
            };
            rest = after.trim_start();
        }
        (convention, rest)
    }

    fn named(attribute: &str) -> Option<Convention> {
        Some(match attribute {
            "owned" | "error" => Convention::Owned,
            "guaranteed" => Convention::Guaranteed,
            "in" | "in_constant" | "in_cxx" => Convention::In,
            "in_guaranteed" => Convention::InGuaranteed,
            "inout" | "inout_aliasable" | "pack_owned" | "pack_guaranteed" | "pack_inout"
            | "pack_out" => Convention::Inout,
            "out" | "error_indirect" => Convention::Out,
            _ => return None,
        })
    }

    /// Whether the value travels in registers.
    pub(super) fn is_direct(self) -> bool {
        matches!(
            self,
            Convention::Unowned | Convention::Owned | Convention::Guaranteed
        )
    }

    /// Whether lowering turns the value into an address.
    pub(super) fn is_indirect(self) -> bool {
        matches!(
            self,
            Convention::In | Convention::InGuaranteed | Convention::Out
        )
    }
}

/// A parameter, result or yield of a function.
#[derive(Clone, Copy, Debug)]
pub(super) struct Slot<T = Sym> {
    pub convention: Convention,
    pub ty: T,
}

/// A function's type with its generic arguments filled in.
#[derive(Debug, Default)]
pub(super) struct Signature<T = Sym> {
    pub parameters: Vec<Slot<T>>,
    pub results: Vec<Slot<T>>,
    pub yields: Vec<Slot<T>>,
    pub error: Option<Slot<T>>,
}

impl<T> Signature<T> {
    /// How many results are returned in memory.
    pub fn indirect_results(&self) -> usize {
        self.results
            .iter()
            .filter(|result| result.convention == Convention::Out)
            .count()
    }
}

/// A tuple's element, a stored field, or an enum's case.
#[derive(Clone, Copy, Debug)]
pub(super) struct Part {
    /// How instructions select it: `1`, `#S.f` or `#E.c!enumelt`.
    pub selector: Sym,
    /// Its type. It is empty for a case without a payload.
    pub ty: Sym,
}

/// The generic parameters of some functions, with the classes found under them.
#[derive(Default)]
struct Environment {
    generics: Generics,
    by_text: FxHashMap<String, Found>,
    by_symbol: FxHashMap<Sym, Found>,
}

/// The types of one module.
#[derive(Default)]
pub(super) struct Types {
    declarations: Declarations,
    /// One for each generic signature that was met.
    environments: Vec<Environment>,
    by_signature: FxHashMap<String, usize>,
    current: usize,
    addresses: FxHashMap<Sym, Sym>,
    parts: FxHashMap<Sym, Option<Rc<[Part]>>>,
    /// By type, the type of each part that has a name.
    part_types: FxHashMap<Sym, FxHashMap<String, Sym>>,
    calls: FxHashMap<Sym, Option<Rc<Signature>>>,
}

impl Types {
    pub fn of(ir: &Store) -> Types {
        Types::new(Declarations::of(ir))
    }

    /// The same, for those who only ask what is trivial. Neither a class nor an address-only type is.
    pub fn ignoring_class_bounds(ir: &Store) -> Types {
        let mut types = Types::of(ir);
        types.declarations.ignores_unknown_bounds = true;
        types
    }

    fn new(declarations: Declarations) -> Types {
        Types {
            declarations,
            environments: vec![Environment::default()],
            ..Types::default()
        }
    }

    /// Says whose generic parameters the next questions are about.
    pub fn enter(&mut self, ir: &Store, function: NodeId) {
        let ty = FunctionType::parse(ir.function_type(function));
        let signatures = ty.as_ref().map_or(&[][..], |ty| &ty.signatures);
        let is_bounded = signatures.iter().any(|signature| signature.contains(':'));
        let direct: Vec<&str> = match &ty {
            Some(ty) if is_bounded => ty.direct().collect(),
            _ => Vec::new(),
        };
        self.current = *self
            .by_signature
            .entry([signatures, &direct].concat().join(";"))
            .or_insert_with(|| {
                self.environments.push(Environment {
                    generics: Generics::of(signatures, &direct),
                    ..Environment::default()
                });
                self.environments.len() - 1
            });
    }

    /// The class of a type or of what an address points at, or else the name of the type that is not known.
    pub fn class(&mut self, ir: &Store, ty: Sym) -> Result<Class, &str> {
        let environment = &mut self.environments[self.current];
        let mut classifier = Classifier {
            declarations: &self.declarations,
            generics: &environment.generics,
            known: &mut environment.by_text,
        };
        let classify = || classifier.class(ir.str(ty).trim_start_matches('*'), 0);
        environment
            .by_symbol
            .entry(ty)
            .or_insert_with(classify)
            .as_ref()
            .copied()
            .map_err(String::as_str)
    }

    /// The address type of an object type, or the other way round.
    pub fn flip(&mut self, build: &mut impl Build, ty: Sym) -> Sym {
        *self.addresses.entry(ty).or_insert_with(|| {
            let text = build.str(ty);
            let flipped = text
                .strip_prefix('*')
                .map_or_else(|| format!("*{text}"), str::to_owned);
            if ty == Sym::EMPTY {
                ty
            } else {
                build.intern(&flipped)
            }
        })
    }

    /// Whether a value of this type must be marked as one case or as one concrete type before it is filled.
    pub fn is_enum_or_existential(&self, ty: &str) -> bool {
        if ty.starts_with('(') {
            return false;
        }
        let ty = self.declarations.normal(ty.trim_start_matches('*'));
        let is_enum = |(nominal, _): (&nominal::Nominal, _)| nominal.sort == Sort::Enum;
        text::is_existential(&ty) || self.declarations.instance(&ty).is_some_and(is_enum)
    }

    /// Whether the runtime can make a checked cast in registers: to a class from a class or a metatype, or between
    /// metatypes. The error is a type of which the text does not tell whether it is a class.
    pub fn is_scalar_cast(&mut self, ir: &Store, source: Sym, target: Sym) -> Result<bool, String> {
        let classes = [source, target].map(|ty| self.class(ir, ty).map_err(str::to_owned));
        let (source, target) = (text::without_optional(ir.str(source)), ir.str(target));
        let (declarations, generics) = (
            &self.declarations,
            &self.environments[self.current].generics,
        );
        let is_parameterised = |ty: &str| {
            let mut existentials = ty.split("any ").skip(1);
            existentials.any(|rest| lex::word(rest).1.starts_with('<'))
        };
        let is_class = |ty: &str, class: &Found| {
            let ty = declarations.normal(text::attributes(ty).1);
            if class.clone()? != Class::Loadable
                || ty.starts_with('(')
                || lex::find(&ty, "->").is_some()
            {
                return Ok(false);
            }
            if generics.is_archetype(&ty) || text::is_existential(&ty) {
                return Ok(!class::is_boxed_error(&ty));
            }
            match declarations.instance(&ty).map(|(nominal, _)| nominal.sort) {
                Some(Sort::Unknown) | None if class::builtin(&ty).is_none() => Err(ty),
                sort => Ok(matches!(sort, Some(Sort::Class) | None)),
            }
        };
        if is_parameterised(source) || is_parameterised(target) {
            return Ok(false);
        }
        if text::is_metatype(target) {
            return Ok(text::is_metatype(source));
        }
        let from = match source {
            _ if generics.is_archetype(target)
                && !generics.has_superclass(declarations, target) =>
            {
                Ok(false)
            }
            _ if text::is_metatype(source) => Ok(!generics.is_archetype(target)),
            _ => is_class(source, &classes[0]),
        };
        // One side that is no class decides, whatever is unknown of the other.
        match (from, is_class(target, &classes[1])) {
            (Ok(false), _) | (_, Ok(false)) => Ok(false),
            (from, to) => from.and(to),
        }
    }

    /// The elements, fields or cases of a type or of what an address points at.
    pub fn parts(&mut self, build: &mut impl Build, ty: Sym) -> Option<Rc<[Part]>> {
        let find = || {
            let parts = self.declarations.parts(build.str(ty))?;
            let part = |(selector, ty): (String, String)| Part {
                selector: build.intern(&selector),
                ty: build.intern(&ty),
            };
            Some(parts.into_iter().map(part).collect())
        };
        self.parts.entry(ty).or_insert_with(find).clone()
    }

    /// The selector and the type of each of those, as text.
    pub fn members(&self, ty: &str) -> Option<Vec<(String, String)>> {
        self.declarations.parts(ty)
    }

    /// The type of the part that an instruction's selector names.
    pub fn part(&mut self, build: &mut impl Build, ty: Sym, instruction: NodeId) -> Option<Sym> {
        let parts = self.parts(build, ty)?;
        let named = |part: &Part| (member_name(build.str(part.selector)).to_owned(), part.ty);
        let types = self
            .part_types
            .entry(ty)
            .or_insert_with(|| parts.iter().rev().map(named).collect());
        types.get(member_name(build.selector(instruction))).copied()
    }

    /// The signature of what a call calls.
    pub fn callee(&mut self, build: &mut impl Build, call: NodeId) -> Option<Rc<Signature>> {
        let template = build.extra(call);
        let find = || {
            let text = build.str(template).to_owned();
            let keep = |ty: String| build.intern(&self.declarations.reduce(&ty));
            signature_with(
                lex::callee_type(&text)?,
                lex::generic_arguments(&text),
                keep,
            )
        };
        self.calls.entry(template).or_insert_with(find).clone()
    }
}

/// The last name of a selector: `c` of `#E.c!enumelt`.
pub(super) fn member_name(selector: &str) -> &str {
    let path = &selector[..selector
        .bytes()
        .position(|byte| byte == b'!')
        .unwrap_or(selector.len())];
    path[path
        .bytes()
        .rposition(|byte| byte == b'.')
        .map_or(0, |dot| dot + 1)..]
        .trim_matches('`')
}

/// The signature of a function type, with each type as `keep` makes it. Without generic arguments, it is the one that
/// the function's own body sees.
pub(super) fn signature_with<T: Default>(
    ty: &str,
    arguments: &str,
    mut keep: impl FnMut(String) -> T,
) -> Option<Rc<Signature<T>>> {
    let function = FunctionType::parse(ty)?;
    let own = Substitution::new(function.generics(), lex::split(arguments, b','));
    let fillers: Vec<String> = lex::split(function.pattern.1, b',')
        .map(|ty| own.apply(ty))
        .collect();
    let substitution = match function.pattern.0 {
        "" => own,
        pattern => Substitution::new(
            FunctionType::names(pattern),
            fillers.iter().map(String::as_str),
        ),
    };
    let mut slot = |entry| {
        let (convention, ty) = Convention::split(entry);
        Slot {
            convention,
            ty: keep(substitution.apply(ty)),
        }
    };
    let mut signature = Signature {
        parameters: lex::split(function.parameters, b',')
            .map(&mut slot)
            .collect(),
        ..Signature::default()
    };
    for entry in lex::split(function.results, b',') {
        match entry {
            _ if entry.starts_with("@error") => signature.error = Some(slot(entry)),
            _ if entry.starts_with("@yields") => signature.yields.push(slot(entry)),
            _ => signature.results.push(slot(entry)),
        }
    }
    Some(Rc::new(signature))
}

/// The convention of each argument of a lowered function: the addresses for its results, and then its parameters.
/// `Unowned` stands for all that promise nothing about their memory.
pub(super) fn lowered_conventions(ty: &str) -> Option<Vec<Convention>> {
    let function = FunctionType::parse(ty)?;
    let convention = |entry| {
        if str::contains(entry, "@inout_aliasable") {
            Convention::Unowned
        } else {
            Convention::split(entry).0
        }
    };
    let results = lex::split(function.results, b',').filter(|entry| !entry.starts_with("@yields"));
    let addresses = results.filter_map(|entry| match convention(entry) {
        Convention::Out if !entry.starts_with("@error") => Some(Convention::Out),
        Convention::Out | Convention::Inout => Some(Convention::Unowned),
        _ => None,
    });
    Some(
        addresses
            .chain(lex::split(function.parameters, b',').map(convention))
            .collect(),
    )
}
