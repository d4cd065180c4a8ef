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
