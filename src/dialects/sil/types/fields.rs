//! What code shows of the fields and the cases of types that are not declared.

use super::super::lex;
use super::super::node::View;
use super::super::op::Op;
use super::learn::Learner;
use super::mangling::Method;
use super::member_name;
use super::nominal::{Layout, Member, Nominal, Sort};
use super::text::{self, Substitution};
use crate::ir::{NodeId, Store};
use rustc_hash::FxHashMap;

/// The fields of one struct that instructions select by name.
#[derive(Default)]
pub(super) struct Fields {
    selected: Vec<Member>,
    /// Those that have a getter. The compiler emits getters in the order of the fields.
    in_order: Vec<Member>,
    /// By position, the label under which the memberwise initialiser takes each.
    labels: Vec<Option<String>>,
}

impl Learner<'_> {
    /// Records the fields or the cases that an instruction shows of a type.
    pub fn members(&mut self, instruction: NodeId, whole: &str, is_getter: bool) {
        let (ir, op) = (self.ir, self.ir.op(instruction));
        let selectors = lex::members(ir.template(instruction));
        let block = ir.block_of(instruction);
        let unnamed = |field| ("", Some(field));
        let parts: Vec<(&str, Option<NodeId>)> = match op {
            Op::Struct => ir.arguments(instruction).map(unnamed).collect(),
            Op::DestructureStruct => ir.results(instruction).map(unnamed).collect(),
            Op::Enum => selectors.zip([ir.operands(instruction).next()]).collect(),
            Op::SwitchEnum => {
                let payloads = ir.successors(block).map(|to| ir.parameters(to).next());
                selectors.zip(payloads).collect()
            }
            _ => selectors.zip([ir.result(instruction)]).collect(),
        };
        let Some((nominal, members)) = self.generalise(whole, &parts) else {
            return;
        };
        let is_enum = matches!(op, Op::Enum | Op::SwitchEnum);
        nominal.sort = if is_enum { Sort::Enum } else { Sort::Struct };
        let is_complete = match op {
            Op::Enum => false,
            // Without ownership, a case may leave its payload unnamed.
            Op::SwitchEnum => {
                members.len() == ir.edges(block).count()
                    && ir.parent(block).is_some_and(|it| ir.is_ossa(it))
            }
            Op::Struct | Op::DestructureStruct => members.iter().all(|field| field.ty.is_some()),
            _ => {
                let fields = self.notes.fields.entry(text::path(whole).0).or_default();
                if is_getter {
                    fields.in_order.extend(members.clone());
                }
                return fields.selected.extend(members);
            }
        };
        if matches!(nominal.layout, Layout::Partial | Layout::Unordered) && is_complete {
            (nominal.members, nominal.layout) = (members, Layout::Inferred);
        } else if nominal.layout == Layout::Partial && is_enum {
            nominal.members.extend(members);
        }
        if op == Op::Struct
            && let Some(labels) = memberwise_labels(ir, instruction)
        {
            self.notes
                .fields
                .entry(text::path(whole).0)
                .or_default()
                .labels = labels;
        }
    }

    /// An initialiser that a person wrote sets `self` field by field, and then loads it. So it names every field.
    pub fn fields_of_cell(&mut self, allocation: NodeId) {
        let ir = self.ir;
        if let Some(cell) = ir.result(allocation)
            && let Some(fields) = fields_before_load(ir, cell)
            && let Some(ty) = ir.type_of(cell)
            && let Some((nominal, members)) =
                self.generalise(ir.str(ty).trim_start_matches('*'), &fields)
            && nominal.layout == Layout::Partial
            && members.iter().all(|field| field.ty.is_some())
        {
            (nominal.members, nominal.layout) = (members, Layout::Unordered);
        }
    }

    /// The record for a type, and some of its parts as its declaration would spell them. Each part is a selector and
    /// the value that it has here.
    fn generalise(
        &mut self,
        whole: &str,
        parts: &[(&str, Option<NodeId>)],
    ) -> Option<(&mut Nominal, Vec<Member>)> {
        let ir = self.ir;
        let type_of =
            |value: Option<NodeId>| Some(ir.str(ir.type_of(value?)?).trim_start_matches('*'));
        let arguments = text::path(whole).1;
        // Where `T.Item == Int`, an `Int` may be a field that is a `T.Item` elsewhere.
        let mut types = parts.iter().filter_map(|&(_, value)| type_of(value));
        if !arguments.is_empty() && types.any(|ty| self.generics.equates_part_of(ty)) {
            return None;
        }
        let nominal = self.general_instance(whole, false)?;
        let general = Substitution::new(arguments, nominal.parameters.iter().map(String::as_str));
        let member = |&(selector, value): &(&str, Option<NodeId>)| Member {
            name: member_name(selector).to_owned(),
            ty: type_of(value).map(|ty| general.apply(ty)),
        };
        let members = parts.iter().map(member).collect();
        Some((nominal, members))
    }
}

/// The fields that code selects of a cell, if it loads the whole and nothing but those fields can have filled that.
fn fields_before_load(ir: &Store, cell: NodeId) -> Option<Vec<(&str, Option<NodeId>)>> {
    let (mut fields, mut is_loaded, mut addresses) = (Vec::new(), false, vec![cell]);
    while let Some(address) = addresses.pop() {
        for user in ir.users(address) {
            match ir.op(user) {
                Op::BeginAccess => addresses.extend(ir.result(user)),
                Op::StructElementAddr => {
                    let field = ir.result(user).filter(|&it| ir.uses(it).next().is_some());
                    fields.extend(field.map(|field| (ir.selector(user), Some(field))));
                }
                Op::Load | Op::LoadBorrow => is_loaded = true,
                Op::DeallocStack | Op::DebugValue | Op::DestroyAddr | Op::EndAccess => {}
                _ => return None,
            }
        }
    }
    (is_loaded && !fields.is_empty()).then_some(fields)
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
    pub fn add_to(self, nominal: &mut Nominal) {
        if nominal.layout != Layout::Inferred {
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
