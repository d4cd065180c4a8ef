//! What code shows of the types that are not declared. A compiler's dumps declare none at all.

use super::super::lex;
use super::super::node::{Kind, View};
use super::super::op::Op;
use super::declarations::{Declarations, Member, Nominal, Sort, Source};
use super::text::{self, FunctionType, Substitution};
use super::{Class, Convention, Types, member_name};
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::{FxHashMap, FxHashSet};

impl Types {
    /// Reads all functions for evidence. This comes before any question about a class.
    pub fn learn(&mut self, ir: &Store) {
        let (met, callees, fields) = Default::default();
        let mut learner = Learner {
            ir,
            declarations: &mut self.declarations,
            met,
            callees,
            fields,
        };
        ir.children(ir.root())
            .filter(|&item| !ir.is(item, Kind::Declaration))
            .for_each(|item| learner.function(item));
        learner.name_fields();
    }
}

struct Learner<'a> {
    ir: &'a Store,
    declarations: &'a mut Declarations,
    /// The opcode, the type at stake and the template of each instruction that has been read.
    met: FxHashSet<(Op, Sym, Sym)>,
    /// The types of the callees that have been read.
    callees: FxHashSet<&'a str>,
    /// By struct, the fields that instructions select by name.
    fields: FxHashMap<String, Vec<Member>>,
}

impl Learner<'_> {
    fn function(&mut self, function: NodeId) {
        let ir = self.ir;
        let Some(ty) = FunctionType::parse(ir.function_type(function)) else {
            return;
        };
        let generics: Vec<&str> = ty.generics().collect();
        self.signature(&ty);
        for block in ir.children(function) {
            ir.instructions(block)
                .for_each(|instruction| self.instruction(instruction, &generics));
        }
    }

    fn signature(&mut self, function: &FunctionType) {
        let is_foreign = || {
            ["(c", "(objc", "(block"]
                .iter()
                .any(|convention| function.attributes.contains(convention))
        };
        for (convention, ty) in function.direct().filter(|(_, ty)| !ty.contains("τ_")) {
            // Only C and Objective-C pass references without saying who owns them.
            if convention != Convention::Unowned {
                self.declarations
                    .seen
                    .insert(ty.to_owned(), Class::Loadable);
            } else if !is_foreign() {
                self.declarations
                    .seen
                    .entry(ty.to_owned())
                    .or_insert(Class::Trivial);
            }
        }
    }

    fn instruction(&mut self, instruction: NodeId, generics: &[&str]) {
        use Op::*;
        let (ir, op) = (self.ir, self.ir.op(instruction));
        let whole = match op {
            Struct | Enum => ir.result(instruction),
            DestructureStruct | Load | OpenExistentialRef | StructElementAddr | StructExtract
            | SwitchEnum => ir.operands(instruction).next(),
            _ if op.is_call() => None,
            _ => return,
        };
        let whole = whole
            .and_then(|whole| ir.type_of(whole))
            .unwrap_or(Sym::EMPTY);
        if !self.met.insert((op, whole, ir.extra(instruction))) {
            return;
        }
        let (whole, seen) = (
            ir.str(whole).trim_start_matches('*'),
            &mut self.declarations.seen,
        );
        match op {
            Load if ir.has_flag(instruction, "[trivial]") => {
                _ = seen.insert(whole.to_owned(), Class::Trivial)
            }
            Load => {}
            OpenExistentialRef => _ = seen.insert(whole.to_owned(), Class::Loadable),
            _ if op.is_call() => {
                let callee = lex::callee_type(ir.template(instruction))
                    .filter(|callee| self.callees.insert(callee));
                callee
                    .and_then(FunctionType::parse)
                    .inspect(|callee| self.signature(callee));
            }
            _ => self.members(instruction, whole, generics),
        }
    }

    /// An instance whose arguments are distinct generic parameters shows the members of all instances.
    fn members(&mut self, instruction: NodeId, whole: &str, generics: &[&str]) {
        let (ir, op) = (self.ir, self.ir.op(instruction));
        let (name, arguments) = text::path(whole);
        let is_general = arguments
            .iter()
            .enumerate()
            .all(|(at, ty)| generics.contains(ty) && !arguments[..at].contains(ty));
        if !is_general
            || self
                .declarations
                .nominal(&name)
                .is_some_and(|known| known.source == Source::Declaration)
        {
            return;
        }
        let parameters: Vec<String> = (0..arguments.len())
            .map(|index| format!("_τ{index}"))
            .collect();
        let general = Substitution::new(arguments, parameters.iter().map(String::as_str));
        let member = |name: &str, value: Option<NodeId>| {
            let ty = value
                .and_then(|value| ir.type_of(value))
                .map(|ty| ir.str(ty).trim_start_matches('*'));
            Member {
                name: member_name(name).to_owned(),
                ty: ty.map(|ty| general.apply(ty)),
            }
        };
        let mut selectors = lex::members(ir.template(instruction));
        let (sort, members): (Sort, Vec<Member>) = match op {
            Op::Struct => (
                Sort::Struct,
                ir.arguments(instruction)
                    .map(|field| member("", Some(field)))
                    .collect(),
            ),
            Op::DestructureStruct => (
                Sort::Struct,
                ir.results(instruction)
                    .map(|field| member("", Some(field)))
                    .collect(),
            ),
            Op::Enum => (
                Sort::Enum,
                selectors
                    .map(|case| member(case, ir.operands(instruction).next()))
                    .collect(),
            ),
            Op::SwitchEnum => {
                let payloads = ir
                    .successors(ir.block_of(instruction))
                    .map(|block| ir.parameters(block).next());
                (
                    Sort::Enum,
                    selectors
                        .zip(payloads)
                        .map(|(case, payload)| member(case, payload))
                        .collect(),
                )
            }
            _ => {
                let field = selectors
                    .next()
                    .map(|field| member(field, ir.result(instruction)));
                self.fields.entry(name.clone()).or_default().extend(field);
                (Sort::Struct, Vec::new())
            }
        };
        let is_whole = match op {
            Op::Struct | Op::DestructureStruct => members.iter().all(|field| field.ty.is_some()),
            _ => {
                op == Op::SwitchEnum && members.len() == ir.edges(ir.block_of(instruction)).count()
            }
        };
        let unknown = Nominal {
            sort,
            parameters,
            inherits: Vec::new(),
            members: Vec::new(),
            source: Source::SomeCode,
        };
        let nominal = self.declarations.nominals.entry(name).or_insert(unknown);
        if nominal.source == Source::SomeCode && is_whole {
            (nominal.members, nominal.source) = (members, Source::Code);
        } else if nominal.source == Source::SomeCode && sort == Sort::Enum {
            nominal.members.extend(members);
        }
    }

    /// Where all fields of a struct are known by position, gives each name to the only field that has its type.
    fn name_fields(self) {
        for (name, fields) in self.fields {
            let Some(nominal) = self.declarations.nominals.get_mut(&name) else {
                continue;
            };
            if nominal.source == Source::SomeCode {
                nominal.members.extend(fields);
                continue;
            }
            let mut only: FxHashMap<Option<String>, Option<usize>> = FxHashMap::default();
            for (at, member) in nominal.members.iter().enumerate() {
                only.entry(member.ty.clone())
                    .and_modify(|only| *only = None)
                    .or_insert(Some(at));
            }
            for field in fields {
                if let Some(&Some(at)) = only.get(&field.ty) {
                    nominal.members[at].name = field.name;
                }
            }
        }
    }
}
