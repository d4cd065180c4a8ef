//! What code shows of the types that are not declared. A compiler's dumps declare none at all.

use super::super::lex;
use super::super::node::{Kind, View};
use super::super::op::Op;
use super::declarations::Declarations;
use super::generics::Generics;
use super::mangling::Method;
use super::nominal::{Layout, Member, Nominal, Sort};
use super::text::{self, FunctionType, Substitution};
use super::{Class, Convention, Signature, Types, member_name, signature_with};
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
    }
}

/// What is kept from one function to the next.
#[derive(Default)]
struct Notes {
    /// The instructions that have been read, each as its environment, opcode, type at stake and template.
    met: FxHashSet<(usize, Op, Sym, Sym)>,
    trivial: FxHashSet<(usize, Sym)>,
    /// By struct, the fields that instructions select by name.
    fields: FxHashMap<String, Fields>,
}

#[derive(Default)]
struct Fields {
    selected: Vec<Member>,
    /// Those that have a getter. The compiler emits getters in the order of the fields.
    in_order: Vec<Member>,
    /// By position, the label under which the memberwise initialiser takes each.
    labels: Vec<Option<String>>,
}

/// Reads one function.
struct Learner<'a> {
    ir: &'a Store,
    declarations: &'a mut Declarations,
    generics: &'a mut Generics,
    environment: usize,
    notes: &'a mut Notes,
}

impl Learner<'_> {
    fn function(&mut self, function: NodeId) {
        let ir = self.ir;
        let (symbol, ty) = (ir.str(ir.text(function)), ir.function_type(function));
        if let Some(signature) = signature_with(ty, "", |ty| ty) {
            self.direct_slots(ty, &signature);
            if has_natural_conventions(ir, function) {
                let slots = signature.parameters.iter().chain(&signature.results);
                for slot in slots.filter(|slot| slot.convention.is_indirect()) {
                    self.observe(&slot.ty, Class::AddressOnly);
                }
            }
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
            AllocRef | Enum | InitExistentialRef | Struct | UnownedCopyValue => {
                ir.result(instruction)
            }
            ClassMethod | DestructureStruct | Load | OpenExistentialRef | RefElementAddr
            | StructElementAddr | StructExtract | SwitchEnum | Upcast => {
                ir.operands(instruction).next()
            }
            Store if ir.template(instruction).contains("[trivial]") => {
                ir.operands(instruction).last()
            }
            _ if op.is_call() => None,
            _ => return,
        };
        let ty = at_stake.and_then(|it| ir.type_of(it)).unwrap_or(Sym::EMPTY);
        // Without bounds, a call shows the same in every function.
        let environment = if op.is_call() && !self.generics.has_bounds() {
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
            UnownedCopyValue => self.observe(ty, Class::AddressOnly),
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
        if self.generics.is_archetype(ty) || text::is_existential(ty) {
            if class == Class::Loadable {
                self.observe_class_bound(ty);
            }
        } else if let Some(nominal) = self.general_instance(ty, class < Class::AddressOnly) {
            nominal.general_class = Some(class);
        }
    }

    /// If one unknown protocol is all that could make a type a reference, that protocol is bound to classes.
    fn observe_class_bound(&mut self, ty: &str) {
        let mut bounds: Vec<&str> = self.generics.stated_bounds(ty).collect();
        bounds.extend(ty.strip_prefix("any "));
        let protocols = bounds.into_iter().flat_map(|bound| lex::split(bound, b'&'));
        let could_bind = |protocol: &&str| {
            self.declarations.instance(protocol).is_none()
                || self.generics.is_class_bound(self.declarations, protocol)
        };
        if let [only] = protocols.filter(could_bind).collect::<Vec<_>>()[..]
            && !only.contains('<')
            && only != "AnyObject"
            && !(self.generics.is_archetype(ty) && ty.contains('.'))
            && self.declarations.instance(only).is_none()
        {
            // It may as well be a class, which is a reference too.
            let mut bound = Nominal::undeclared(Sort::Unknown, 0);
            bound.inherits.push("AnyObject".to_owned());
            bound.general_class = Some(Class::Loadable);
            self.declarations.own.or_insert(only.to_owned(), bound);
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

    /// The record for an undeclared type, if its arguments here are distinct generic parameters. Such an instance shows
    /// what holds for all. With `unbounded`, those parameters must also be free to be anything.
    fn general_instance(&mut self, ty: &str, unbounded: bool) -> Option<&mut Nominal> {
        let (name, arguments) = text::path(ty);
        let is_free = |parameter| {
            let is_known = |bound| {
                self.declarations
                    .instance(bound)
                    .is_some_and(|(it, _)| it.is_declared())
            };
            !self.generics.is_class_bound(self.declarations, parameter)
                && self.generics.stated_bounds(parameter).all(is_known)
        };
        let is_general = arguments.iter().enumerate().all(|(at, &argument)| {
            self.generics.is_parameter(argument)
                && !arguments[..at].contains(&argument)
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

    /// Records the fields or the cases that an instruction shows of a type.
    fn members(&mut self, instruction: NodeId, whole: &str, is_getter: bool) {
        let (ir, op) = (self.ir, self.ir.op(instruction));
        let Some(nominal) = self.general_instance(whole, false) else {
            return;
        };
        let (name, arguments) = text::path(whole);
        let parameters = nominal.parameters.clone();
        let general = Substitution::new(arguments, parameters.iter().map(String::as_str));
        let member = |name: &str, value: Option<NodeId>| {
            let ty = value.and_then(|value| ir.type_of(value));
            Member {
                name: member_name(name).to_owned(),
                ty: ty.map(|ty| general.apply(ir.str(ty).trim_start_matches('*'))),
            }
        };
        let unnamed = |field| member("", Some(field));
        let mut selectors = lex::members(ir.template(instruction));
        let block = ir.block_of(instruction);
        let members: Vec<Member> = match op {
            Op::Struct => ir.arguments(instruction).map(unnamed).collect(),
            Op::DestructureStruct => ir.results(instruction).map(unnamed).collect(),
            Op::Enum => {
                let payload = ir.operands(instruction).next();
                selectors.map(|case| member(case, payload)).collect()
            }
            Op::SwitchEnum => {
                let payloads = ir.successors(block).map(|to| ir.parameters(to).next());
                selectors
                    .zip(payloads)
                    .map(|(case, it)| member(case, it))
                    .collect()
            }
            _ => {
                nominal.sort = Sort::Struct;
                let field = selectors
                    .next()
                    .map(|it| member(it, ir.result(instruction)));
                let fields = self.notes.fields.entry(name).or_default();
                if is_getter {
                    fields.in_order.extend(field.clone());
                }
                return fields.selected.extend(field);
            }
        };
        let is_enum = matches!(op, Op::Enum | Op::SwitchEnum);
        let is_complete = match op {
            Op::Enum => false,
            // Without ownership, a case may leave its payload unnamed.
            Op::SwitchEnum => {
                members.len() == ir.edges(block).count()
                    && ir.parent(block).is_some_and(|it| ir.is_ossa(it))
            }
            _ => members.iter().all(|field| field.ty.is_some()),
        };
        nominal.sort = if is_enum { Sort::Enum } else { Sort::Struct };
        if nominal.layout == Layout::Partial && is_complete {
            (nominal.members, nominal.layout) = (members, Layout::Inferred);
        } else if nominal.layout == Layout::Partial && is_enum {
            nominal.members.extend(members);
        }
        if op == Op::Struct
            && let Some(labels) = memberwise_labels(ir, instruction)
        {
            self.notes.fields.entry(name).or_default().labels = labels;
        }
    }
}

/// Whether the compiler made a function's type from its Swift declaration alone. Then only what is address-only is in
/// memory. A thunk or a closure that generic code calls passes everything so.
fn has_natural_conventions(ir: &Store, function: NodeId) -> bool {
    let is_plain = |ty: FunctionType| {
        ty.pattern.0.is_empty()
            && ["(thin)", "(method)"]
                .iter()
                .any(|it| ty.attributes.contains(it))
    };
    let symbol = ir.str(ir.text(function));
    // The mangled names of functions, initialisers and accessors end so.
    symbol.starts_with("$s")
        && ["F", "FZ", "fC", "fc", "vg", "vs", "vgZ"]
            .iter()
            .any(|end| symbol.ends_with(end))
        && FunctionType::parse(ir.function_type(function)).is_some_and(is_plain)
}

/// For a `struct` in a memberwise initialiser, the label of each field that comes from an argument.
fn memberwise_labels(ir: &Store, aggregate: NodeId) -> Option<Vec<Option<String>>> {
    let entry = ir.block_of(aggregate);
    let symbol = ir.str(ir.text(ir.parent(entry)?));
    // An initialiser that a person wrote fills `self` in memory, and has no `struct` of its own type.
    let method = Method::of(symbol).filter(|it| {
        it.owner == text::path(lex::types(ir.template(aggregate)).next().unwrap_or("")).0
    })?;
    let is_argument = |operand| {
        let definition = ir.target(operand).and_then(|value| ir.parent(value));
        definition.is_some_and(|it| it == entry || ir.op(it) != Op::Apply)
    };
    let passed = ir
        .arguments(aggregate)
        .filter(|&it| is_argument(it))
        .count();
    let mut labels = method.names.into_iter();
    let is_memberwise = symbol.ends_with("fC") && passed == labels.len();
    let label = |operand| is_argument(operand).then(|| labels.next()).flatten();
    is_memberwise.then(|| ir.arguments(aggregate).map(label).collect())
}

impl Fields {
    /// Where all fields of a struct are known by position, gives them their names.
    fn add_to(self, nominal: &mut Nominal) {
        if nominal.layout == Layout::Partial {
            return nominal.members.extend(self.selected);
        }
        let types = |members: &[Member]| members.iter().map(|it| it.ty.clone()).collect::<Vec<_>>();
        if types(&self.in_order) == types(&nominal.members) {
            nominal.members = self.in_order;
            return;
        }
        for (member, label) in nominal.members.iter_mut().zip(self.labels) {
            // A wrapped or a lazy property is stored under another name, which ends in the label.
            let stored = |label: String| {
                let is_storage = |it: &&Member| {
                    it.name
                        .strip_suffix(&label)
                        .is_some_and(|it| it == "_" || it.ends_with("$_"))
                };
                self.selected
                    .iter()
                    .find(is_storage)
                    .map_or(label, |it| it.name.clone())
            };
            member.name = label.map(stored).unwrap_or_default();
        }
        // Failing that, a name is that of the only field that has its type.
        let mut only: FxHashMap<Option<String>, Option<usize>> = FxHashMap::default();
        for (at, member) in nominal.members.iter().enumerate() {
            only.entry(member.ty.clone())
                .and_modify(|only| *only = None)
                .or_insert(Some(at));
        }
        for field in self.selected {
            if let Some(&Some(at)) = only.get(&field.ty) {
                nominal.members[at].name = field.name;
            }
        }
    }
}
