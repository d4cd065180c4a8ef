//! What code shows of the types that are not declared. A compiler's dumps declare none at all.

use super::super::lex::{self, Lexeme};
use super::super::node::{Kind, View};
use super::super::op::Op;
use super::declarations::{Declarations, Member, Nominal, Sort, Source};
use super::text::{self, FunctionType, substitute};
use super::{Class, Convention, Types, member_name};
use crate::ir::{NodeId, Store, Sym};
use rustc_hash::FxHashSet;

impl Types {
    /// Reads all functions for evidence. This comes before any question about a class.
    pub fn learn(&mut self, ir: &Store) {
        let mut met = FxHashSet::default();
        let mut named = Vec::new();
        for function in ir.children(ir.root()).filter(|&item| !ir.is(item, Kind::Declaration)) {
            let Some(ty) = FunctionType::parse(ir.function_type(function)) else { continue };
            let generics: Vec<&str> =
                ty.signatures.iter().flat_map(|signature| FunctionType::names(signature)).collect();
            self.declarations.learn_signature(&ty);
            for instruction in ir.children(function).flat_map(|block| ir.instructions(block)) {
                let op = ir.op(instruction);
                let whole = match op {
                    Op::Struct | Op::Enum => ir.result(instruction),
                    Op::StructExtract
                    | Op::StructElementAddr
                    | Op::SwitchEnum
                    | Op::DestructureStruct
                    | Op::Load
                    | Op::OpenExistentialRef => ir.operands(instruction).next(),
                    _ if op.is_call() => None,
                    _ => continue,
                };
                let whole = whole.and_then(|whole| ir.type_of(whole)).unwrap_or(Sym::EMPTY);
                if met.insert((op, whole, ir.extra(instruction))) {
                    self.declarations.learn_from(
                        ir,
                        instruction,
                        ir.str(whole).trim_start_matches('*'),
                        &generics,
                        &mut named,
                    );
                }
            }
        }
        named.into_iter().for_each(|(name, field)| self.declarations.name_field(&name, field));
    }
}

impl Declarations {
    fn learn_signature(&mut self, function: &FunctionType) {
        let is_foreign = ["(c", "(objc", "(block"].iter().any(|convention| function.attributes.contains(convention));
        for (convention, ty) in function.direct().filter(|(_, ty)| !ty.contains("τ_")) {
            // Only C and Objective-C pass references without saying who owns them.
            if convention != Convention::Unowned {
                self.seen.insert(ty.to_owned(), Class::Loadable);
            } else if !is_foreign {
                self.seen.entry(ty.to_owned()).or_insert(Class::Trivial);
            }
        }
    }

    fn learn_from(
        &mut self,
        ir: &Store,
        instruction: NodeId,
        whole: &str,
        generics: &[&str],
        named: &mut Vec<(String, Member)>,
    ) {
        let op = ir.op(instruction);
        match op {
            Op::Load if ir.has_flag(instruction, "[trivial]") => _ = self.seen.insert(whole.to_owned(), Class::Trivial),
            Op::Load => {}
            Op::OpenExistentialRef => _ = self.seen.insert(whole.to_owned(), Class::Loadable),
            _ if op.is_call() => {
                lex::types(ir.template(instruction))
                    .last()
                    .and_then(FunctionType::parse)
                    .inspect(|callee| self.learn_signature(callee));
            }
            _ => self.learn_members(ir, instruction, whole, generics, named),
        }
    }

    /// An instance whose arguments are distinct generic parameters shows the members of all instances.
    fn learn_members(
        &mut self,
        ir: &Store,
        instruction: NodeId,
        whole: &str,
        generics: &[&str],
        named: &mut Vec<(String, Member)>,
    ) {
        let (name, arguments) = text::path(whole);
        let is_general =
            arguments.iter().enumerate().all(|(at, ty)| generics.contains(ty) && !arguments[..at].contains(ty));
        if !is_general || self.nominal(&name).is_some_and(|known| known.source == Source::Declaration) {
            return;
        }
        let parameters: Vec<String> = (0..arguments.len()).map(|index| format!("_τ{index}")).collect();
        let general: Vec<&str> = parameters.iter().map(String::as_str).collect();
        let member = |name: &str, value: Option<NodeId>| {
            let ty = value
                .and_then(|value| ir.type_of(value))
                .map(|ty| substitute(ir.str(ty).trim_start_matches('*'), &arguments, &general));
            Member { name: member_name(name).to_owned(), ty }
        };
        let op = ir.op(instruction);
        let mut selectors =
            lex::tokens(ir.template(instruction)).filter(|token| token.0 == Lexeme::Member).map(|token| token.1);
        let (sort, members): (Sort, Vec<Member>) = match op {
            Op::Struct => (Sort::Struct, ir.arguments(instruction).map(|field| member("", Some(field))).collect()),
            Op::DestructureStruct => {
                (Sort::Struct, ir.results(instruction).map(|field| member("", Some(field))).collect())
            }
            Op::Enum => (Sort::Enum, selectors.map(|case| member(case, ir.operands(instruction).next())).collect()),
            Op::SwitchEnum => {
                let payloads = ir.edges(ir.block_of(instruction)).map(|edge| ir.parameters(ir.target(edge)?).next());
                (Sort::Enum, selectors.zip(payloads).map(|(case, payload)| member(case, payload)).collect())
            }
            _ => {
                named.extend(selectors.next().map(|field| (name.clone(), member(field, ir.result(instruction)))));
                (Sort::Struct, Vec::new())
            }
        };
        let is_whole = match op {
            Op::Struct | Op::DestructureStruct => members.iter().all(|field| field.ty.is_some()),
            _ => op == Op::SwitchEnum && members.len() == ir.edges(ir.block_of(instruction)).count(),
        };
        let unknown = || Nominal {
            sort,
            parameters: parameters.clone(),
            inherits: Vec::new(),
            members: Vec::new(),
            source: Source::SomeCode,
        };
        let nominal = self.nominals.entry(name).or_insert_with(unknown);
        if nominal.source == Source::SomeCode && is_whole {
            (nominal.members, nominal.source) = (members, Source::Code);
        } else if nominal.source == Source::SomeCode && sort == Sort::Enum {
            nominal.members.extend(members);
        }
    }

    /// Gives its name to the only field that has a type.
    fn name_field(&mut self, name: &str, field: Member) {
        let Some(nominal) = self.nominals.get_mut(name) else { return };
        let is_partial = nominal.source == Source::SomeCode;
        let mut alike = nominal.members.iter_mut().filter(|member| member.ty == field.ty);
        match (alike.next(), alike.next()) {
            (Some(only), None) if !is_partial => only.name = field.name,
            _ if is_partial => nominal.members.push(field),
            _ => {}
        }
    }
}
