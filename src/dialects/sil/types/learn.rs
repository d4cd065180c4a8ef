//! What code shows of the types that are not declared. A compiler's dumps declare none at all.

use super::super::lex;
use super::super::node::{Kind, View, halves};
use super::super::op::Op;
use super::class::is_boxed_error;
use super::declarations::{Declarations, WitnessTable};
use super::fields::Fields;
use super::generics::Generics;
use super::lowered::adopted_classes;
use super::nominal::{Nominal, Sort};
use super::text::{self, FunctionType};
use super::{Class, Convention, Signature, Types, signature_with};
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

impl Types {
    /// Reads all functions for evidence. This comes before any question about a class.
    pub fn learn(&mut self, ir: &Store) {
        let mut notes = Notes::default();
        for function in ir.children(ir.root()) {
            if !ir.is(function, Kind::Declaration) {
                self.enter(ir, function);
                let mut learner = Learner {
                    ir,
                    declarations: &mut self.declarations,
                    generics: &mut self.environments[self.current].generics,
                    environment: self.current,
                    notes: &mut notes,
                };
                learner.function(function);
            }
        }
        for (name, fields) in notes.fields {
            if let Some(nominal) = self.declarations.own.get_mut(&name) {
                fields.add_to(nominal);
            }
        }
        let items = ir.children(ir.root());
        let tables = items.filter(|&item| ir.str(ir.text(item)) == "sil_witness_table");
        for table in tables.filter_map(|item| WitnessTable::parse(halves(ir, item).1)) {
            self.declarations.observe_witnesses(&table);
        }
        self.observe_references();
    }

    /// If one undeclared protocol is all that could make a type a reference, that protocol is bound to classes.
    fn observe_references(&mut self) {
        let mut bound = Vec::new();
        for (index, environment) in self.environments.iter().enumerate() {
            let generics = &environment.generics;
            // The first environment has no parameters.
            let seen = if index == 0 {
                &self.declarations.seen
            } else {
                &generics.seen
            };
            for (ty, &class) in seen {
                if class == Class::Loadable
                    && is_abstract(generics, ty)
                    && !is_boxed_error(ty)
                    && let Some([only]) =
                        generics.open_constraints(&self.declarations, ty).as_deref()
                {
                    bound.push((only.name(), true));
                }
            }
        }
        self.declarations.class_bounds.extend(bound);
    }
}

impl Declarations {
    /// Records that no protocol makes an archetype or an existential a class.
    fn observe_unbound(&mut self, generics: &Generics, ty: &str) {
        let open = generics.open_constraints(self, ty).unwrap_or_default();
        let names = open.iter().map(|constraint| (constraint.name(), false));
        self.class_bounds.extend(names);
    }

    /// What a struct or an enum can be is not bound to classes.
    fn observe_witnesses(&mut self, table: &WitnessTable) {
        let members = (table.associated_types.iter()).map(|&(name, ty)| (format!(".{name}"), ty));
        for (member, ty) in members.chain([(String::new(), table.conformer)]) {
            let nominal = self.instance(&self.reduce(ty)).map(|(it, _)| it.sort);
            if matches!(nominal, Some(Sort::Struct | Sort::Enum)) {
                let name = [table.protocol, &member].concat();
                self.class_bounds.insert(name, false);
            }
        }
    }

    /// A requirement passes its archetypes in memory unless they are classes.
    fn observe_requirement(&mut self, ty: &str) -> Option<()> {
        let generics = Generics::of(&FunctionType::parse(ty)?.signatures, &[]);
        for ty in signature_with(ty, "", |ty| ty)?.in_memory() {
            let ty = text::without_optional(ty);
            if generics.is_archetype(ty) {
                self.observe_unbound(&generics, ty);
            }
        }
        Some(())
    }
}

impl Signature<String> {
    fn in_memory(&self) -> impl Iterator<Item = &str> {
        let slots = self.parameters.iter().chain(&self.results);
        let indirect = slots.filter(|slot| slot.convention.is_indirect());
        indirect.map(|slot| slot.ty.as_str())
    }
}

/// Whether a type is an archetype or an existential, which only its constraints describe.
fn is_abstract(generics: &Generics, ty: &str) -> bool {
    (generics.is_archetype(ty) || text::is_existential(ty))
        && !text::is_metatype(ty)
        && lex::find(ty, "->").is_none()
}

/// What is kept from one function to the next.
#[derive(Default)]
pub(super) struct Notes {
    /// The instructions that have been read, each as its environment, opcode, type at stake and template.
    met: FxHashSet<(usize, Op, Sym, Sym)>,
    trivial: FxHashSet<(usize, Sym)>,
    /// By struct, the fields that instructions select by name.
    pub fields: FxHashMap<String, Fields>,
}

/// Reads one function.
pub(super) struct Learner<'a> {
    pub ir: &'a Store,
    declarations: &'a mut Declarations,
    pub generics: &'a mut Generics,
    environment: usize,
    pub notes: &'a mut Notes,
}

impl Learner<'_> {
    fn function(&mut self, function: NodeId) {
        let ir = self.ir;
        let (symbol, ty) = (ir.str(ir.text(function)), ir.function_type(function));
        if let Some(signature) = signature_with(ty, "", |ty| ty) {
            self.direct_slots(ty, &signature);
            if is_declared_in_swift(symbol, ty) {
                let has_pattern =
                    FunctionType::parse(ty).is_some_and(|it| !it.pattern.0.is_empty());
                for ty in signature.in_memory().map(text::without_optional) {
                    // In a pattern, only a `some P` is passed as its own declaration says.
                    let is_evidence = text::opaque_result_name(ty).is_some()
                        || !has_pattern
                            && (is_abstract(self.generics, ty)
                                || self.declarations.is_imported(&text::path(ty).0));
                    if is_evidence {
                        self.observe(ty, Class::AddressOnly);
                    }
                }
            }
        }
        for (class, ty) in adopted_classes(ir, function) {
            self.observe(ty, class);
        }
        let is_ossa = ir.is_ossa(function);
        let is_getter = symbol.ends_with("vg") && ir.has_attribute(function, "[transparent]");
        for block in ir.blocks(function) {
            // In ownership form, only a trivial argument has no ownership.
            let is_trivial = |&it: &NodeId| ir.ownership(it).is_empty() && !ir.is_address(it);
            for parameter in ir.parameters(block).filter(is_trivial) {
                if is_ossa
                    && self
                        .notes
                        .trivial
                        .insert((self.environment, ir.note(parameter)))
                {
                    self.observe(ir.str(ir.note(parameter)), Class::Trivial);
                }
            }
            for instruction in ir.instructions(block) {
                self.instruction(instruction, is_getter);
            }
        }
    }

    fn direct_slots(&mut self, function_type: &str, signature: &Signature<String>) {
        // Only C and Objective-C pass references without saying who owns them.
        let is_foreign = || {
            let attributes = text::attributes(function_type).0;
            ["(c", "(objc", "(block"]
                .iter()
                .any(|it| attributes.contains(it))
        };
        let slots = signature.parameters.iter().chain(&signature.results);
        for slot in slots.chain(&signature.yields) {
            match slot.convention {
                Convention::Owned | Convention::Guaranteed => {
                    self.observe(&slot.ty, Class::Loadable)
                }
                Convention::Unowned if !is_foreign() => self.observe(&slot.ty, Class::Trivial),
                _ => {}
            }
        }
    }

    fn instruction(&mut self, instruction: NodeId, is_getter: bool) {
        use Op::*;
        let (ir, op) = (self.ir, self.ir.op(instruction));
        let at_stake = match op {
            AllocRef | Enum | InitExistentialRef | InitExistentialValue | Struct
            | UnownedCopyValue => ir.result(instruction),
            ClassMethod | DestructureStruct | InitExistentialAddr | Load | OpenExistentialAddr
            | OpenExistentialRef | OpenExistentialValue | RefElementAddr | StructElementAddr
            | StructExtract | SwitchEnum | Upcast => ir.operands(instruction).next(),
            AllocStack => return self.fields_of_cell(instruction),
            Store if ir.template(instruction).contains("[trivial]") => {
                ir.operands(instruction).last()
            }
            _ if op.is_call() || op == WitnessMethod => None,
            _ => return,
        };
        let ty = at_stake.and_then(|it| ir.type_of(it)).unwrap_or(Sym::EMPTY);
        // Without bounds, a call shows the same in every function.
        let environment = if op == WitnessMethod || op.is_call() && !self.generics.has_bounds() {
            0
        } else {
            self.environment
        };
        // The compiler copies an opaque enum before it switches on it, and borrows only a loadable one.
        let definition = at_stake.and_then(|it| ir.parent(ir.target(it)?));
        if op == SwitchEnum && definition.is_some_and(|it| ir.op(it) == BeginBorrow) {
            self.observe(ir.str(ty), Class::Loadable);
        }
        let is_new = self
            .notes
            .met
            .insert((environment, op, ty, ir.extra(instruction)));
        if !is_new && !is_getter {
            return;
        }
        let (ty, template) = (ir.str(ty).trim_start_matches('*'), ir.template(instruction));
        match op {
            Load if ir.has_flag(instruction, "[trivial]") => self.observe(ty, Class::Trivial),
            Load => {}
            Store => self.observe(ty, Class::Trivial),
            InitExistentialAddr | InitExistentialValue | OpenExistentialAddr
            | OpenExistentialValue | UnownedCopyValue => self.observe(ty, Class::AddressOnly),
            WitnessMethod => {
                let requirement = lex::callee_type(template).unwrap_or_default();
                self.declarations.observe_requirement(requirement);
            }
            InitExistentialRef | OpenExistentialRef => self.observe(ty, Class::Loadable),
            AllocRef | ClassMethod | RefElementAddr => self.observe_class(ty),
            Upcast => {
                self.observe_class(ty);
                self.observe_class(lex::types(template).last().unwrap_or_default());
            }
            _ if op.is_call() => {
                let callee = lex::callee_type(template).unwrap_or_default();
                if let Some(signature) =
                    signature_with(callee, lex::generic_arguments(template), |ty| ty)
                {
                    self.direct_slots(callee, &signature);
                }
            }
            _ => self.members(instruction, ty, is_getter),
        }
    }

    /// Records the class of a type. A use in registers proves more than one in memory, which may be a convention.
    fn observe(&mut self, ty: &str, class: Class) {
        let ty = self.declarations.reduce(ty);
        let ty = text::without_optional(&ty);
        // A parameter without bounds is address-only. Code that says otherwise is wrong.
        if self.generics.is_parameter(ty) && !self.generics.has_bounds() {
            return;
        }
        let is_abstract = is_abstract(self.generics, ty);
        // What is `BitwiseCopyable` has no ownership, but is address-only all the same.
        if is_abstract && class == Class::Trivial {
            return;
        }
        if let Some(name) = text::opaque_result_name(ty) {
            *self.declarations.class_bounds.entry(name).or_default() |= class == Class::Loadable;
            return;
        }
        let seen = if self.generics.occur_in(ty) {
            &mut self.generics.seen
        } else {
            &mut self.declarations.seen
        };
        match (seen.get(ty), class) {
            (Some(Class::Loadable), _) | (Some(_), Class::AddressOnly) => return,
            (Some(&known), _) if known == class => return,
            _ => _ = seen.insert(ty.to_owned(), class),
        }
        if is_abstract {
            if class == Class::AddressOnly {
                self.declarations.observe_unbound(self.generics, ty);
            }
        } else if let Some(nominal) = self.general_instance(ty, class < Class::AddressOnly) {
            nominal.general_class = Some(class);
        }
    }

    /// Records that a type is a class, or an archetype that can only be one.
    fn observe_class(&mut self, ty: &str) {
        let ty = text::without_optional(ty);
        let (name, arguments) = text::path(ty);
        if name.is_empty() || text::is_metatype(ty) {
            return;
        }
        if self.generics.is_archetype(ty) {
            self.generics.seen.insert(ty.to_owned(), Class::Loadable);
        } else if let Some(nominal) = self.undeclared(name, arguments.len()) {
            nominal.sort = Sort::Class;
        }
    }

    /// The record for a type that neither the module nor the library declares.
    fn undeclared(&mut self, name: String, arity: usize) -> Option<&mut Nominal> {
        let known = self.declarations.nominal(&name, arity);
        if known.is_some_and(Nominal::is_declared)
            || name.is_empty()
            || name.starts_with("Builtin.")
        {
            return None;
        }
        let new = Nominal::undeclared(Sort::Unknown, arity);
        let nominal = self.declarations.own.or_insert(name, new);
        (nominal.parameters.len() == arity).then_some(nominal)
    }

    /// The record for an undeclared type, if its arguments here are unrelated generic parameters or member types of
    /// those. Such an instance shows what holds for all. With `unbounded`, they must also be free to be anything.
    pub fn general_instance(&mut self, ty: &str, unbounded: bool) -> Option<&mut Nominal> {
        let (name, arguments) = text::path(ty);
        let is_free = |parameter| {
            let open = self.generics.open_constraints(self.declarations, parameter);
            open.is_some_and(|open| open.is_empty())
        };
        let is_within = |ty: &str, base: &str| {
            ty.strip_prefix(base)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_general = arguments.iter().enumerate().all(|(at, &argument)| {
            let is_apart =
                |other: &&str| !is_within(argument, other) && !is_within(other, argument);
            self.generics.is_parameter(lex::word(argument).0)
                && argument
                    .bytes()
                    .all(|byte| lex::is_letter(byte) || byte == b'.')
                && !text::is_metatype(argument)
                && arguments[..at].iter().all(is_apart)
                && (!unbounded || is_free(argument))
        });
        let is_named =
            ty.starts_with(|c: char| c.is_alphabetic() || c == '_') && lex::find(ty, " ").is_none();
        if is_general && is_named && !text::is_metatype(ty) {
            self.undeclared(name, arguments.len())
        } else {
            None
        }
    }
}

/// Whether the compiler made a function's type from its Swift declaration alone. Then only what is address-only is in
/// memory. A thunk or a closure that generic code calls passes everything so.
fn is_declared_in_swift(symbol: &str, ty: &str) -> bool {
    // The mangled names of functions, initialisers, and accessors of properties and subscripts end so.
    let ends = ["F", "fC", "fc", "vg", "vs", "ig", "is"];
    let attributes = text::attributes(ty).0;
    symbol.starts_with("$s")
        && (ends.iter()).any(|end| symbol.trim_end_matches('Z').ends_with(end))
        && (attributes.contains("(thin)") || attributes.contains("(method)"))
}
