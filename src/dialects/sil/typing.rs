//! What is certain about the types in one function after another. Nothing here changes the store, and every answer may
//! be "not known".

use super::lex;
use super::node::{Kind, View};
use super::op::Op;
use super::types::{Class, FunctionType, Signature, Types, signature_with};
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The library's bounds under which a generic type is trivial, although it lives in memory.
const BITWISE_BOUNDS: [&str; 4] = ["BitwiseCopyable", "_Trivial", "SIMD", "_Pointer"];

pub(super) struct Typing {
    pub types: Types,
    /// By a call's template, the signature of its callee.
    callees: FxHashMap<Sym, Option<Rc<Signature<String>>>>,
    /// The signature of the current function.
    pub own: Option<Rc<Signature<String>>>,
    /// Its generic parameters, unless a `where` clause may make them equal to other types.
    generics: Vec<String>,
    has_bitwise_protocols: bool,
    has_bitwise_generics: bool,
}

impl Typing {
    pub fn of(ir: &Store) -> Typing {
        let is_bitwise_protocol = |item| {
            let text = ir.str(ir.note(item));
            ir.is(item, Kind::Declaration)
                && text.contains("protocol")
                && mentions_bitwise_bound(text)
        };
        Typing {
            types: Types::ignoring_class_bounds(ir),
            callees: FxHashMap::default(),
            own: None,
            generics: Vec::new(),
            has_bitwise_protocols: ir.children(ir.root()).any(is_bitwise_protocol),
            has_bitwise_generics: false,
        }
    }

    /// Says which function the next questions are about.
    pub fn enter(&mut self, ir: &Store, function: NodeId) {
        let ty = ir.function_type(function);
        self.types.enter(ir, function);
        self.own = signature_with(ty, "", |ty| ty);
        let parsed = FunctionType::parse(ty);
        let clauses = parsed
            .as_ref()
            .map(|ty| ty.signatures.concat())
            .unwrap_or_default();
        self.generics.clear();
        if let Some(ty) = parsed
            && !clauses.contains("==")
        {
            self.generics.extend(ty.generics().map(str::to_owned));
        }
        self.has_bitwise_generics =
            mentions_bitwise_bound(&clauses) || self.has_bitwise_protocols && clauses.contains(':');
    }

    /// The signature of what a call calls, with the call's generic arguments filled in.
    pub fn callee(&mut self, ir: &Store, call: NodeId) -> Option<Rc<Signature<String>>> {
        let template = ir.template(call);
        let find = || {
            signature_with(
                lex::callee_type(template)?,
                lex::generic_arguments(template),
                |ty| ty,
            )
        };
        self.callees
            .entry(ir.extra(call))
            .or_insert_with(find)
            .clone()
    }

    /// Whether a value, or what an address points at, needs no copying and no destroying.
    pub fn is_trivial(&mut self, ir: &Store, node: NodeId) -> Option<bool> {
        let ty = ir.type_of(node)?;
        match self.types.class(ir, ty).ok()? {
            // Swift 5.9 made closures that do not escape non-trivial.
            Class::Trivial if ir.str(ty).contains("@noescape") => None,
            Class::AddressOnly if self.has_bitwise_generics => None,
            class => Some(class == Class::Trivial),
        }
    }

    pub fn may_be_address_only(&mut self, ir: &Store, node: NodeId) -> bool {
        ir.type_of(node)
            .is_some_and(|ty| self.types.class(ir, ty) == Ok(Class::AddressOnly))
    }

    /// Whether two types, each of an object or an address, are sure to be different.
    pub fn differ(&self, a: &str, b: &str) -> bool {
        a.starts_with('*') != b.starts_with('*') || self.objects_differ(a, b)
    }

    /// The same, whether or not they are addresses.
    pub fn objects_differ(&self, a: &str, b: &str) -> bool {
        let (a, b) = (a.trim_start_matches('*'), b.trim_start_matches('*'));
        a != b && {
            let generics: Vec<&str> = self.generics.iter().map(String::as_str).collect();
            self.types.surely_differ(a, b, &generics)
        }
    }
}

fn mentions_bitwise_bound(text: &str) -> bool {
    BITWISE_BOUNDS.iter().any(|bound| text.contains(bound))
}

/// The type of a value or an operand, unless the reader had to guess it.
pub(super) fn certain_type(ir: &Store, node: NodeId) -> Option<&str> {
    let ty = ir.str(ir.type_of(node)?);
    let value = ir.target(node).unwrap_or(node);
    let is_written = |operand| ir.note(operand) != Sym::EMPTY;
    let is_guess = ir.is(value, Kind::Result)
        && ir
            .parent(value)
            .is_some_and(|definition| match ir.op(definition) {
                // A convention that is not known stays in front of the type, and may stand for an address.
                Op::Apply => ty.starts_with("@guaranteed_"),
                op => matches!(op, Op::Unknown | Op::BeginApply | Op::AllocPack),
            })
        && !ir.uses(value).take(4).any(is_written);
    (!is_guess).then_some(ty)
}
