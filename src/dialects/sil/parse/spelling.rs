//! One spelling for what people may write in several ways, so that comparisons see only meaning. It is the spelling
//! that the compiler prints. Nodes keep the input's spelling beside it, for printing.

use super::super::lex::{self, Lexeme};
use super::super::node::{Kind, SEPARATOR, TYPE_MARK, View, halves};
use super::super::op::Op;
use super::super::types::swift::desugar;
use super::super::types::{Declarations, FunctionType, Substitution};
use crate::ir::{Build, Builder, NodeId, Sym};
use rustc_hash::FxHashMap;

/// Gives each node's `extra` the one spelling. Returns the instructions that spell a variable's type.
pub(super) fn respell(out: &mut Builder, declarations: &Declarations) -> Vec<NodeId> {
    let (root, mut known, mut variables) = (out.root(), FxHashMap::default(), Vec::new());
    let mut next = out.first(root);
    while let Some(node) = next {
        let (kind, written) = (Kind::of(out, node), out.extra(node));
        next = if kind == Kind::Instruction {
            out.skipping(node, root)
        } else {
            out.following(node, root)
        };
        let entry = known.entry((out.kind(node), written));
        let spelt = *entry.or_insert_with(|| {
            spelling(out, node, declarations).map_or(written, |new| out.intern(&new))
        });
        match kind {
            _ if spelt == written => {}
            Kind::Instruction => set_template(out, node, spelt),
            _ => out.set_extra(node, spelt),
        }
        if matches!(out.op(node), Op::DebugValue | Op::AllocStack)
            && out.str(spelt).contains(", type $")
        {
            variables.push(node);
        }
    }
    variables
}

fn spelling(ir: &Builder, node: NodeId, declarations: &Declarations) -> Option<String> {
    let written = ir.str(ir.extra(node));
    Some(match Kind::of(ir, node) {
        Kind::Instruction => template(declarations, ir.op(node), written),
        Kind::Parameter => without_sugar(declarations.normal(written)),
        Kind::Declaration => declarations.normal(written),
        kind => {
            // Only a body can be in ownership form, or name the generic parameters.
            let (attributes, ty) = written.split_once(TYPE_MARK)?;
            let ty = with_convention(&declarations.normal(ty));
            match kind {
                Kind::Function => [attributes, TYPE_MARK, &without_result_brackets(&ty)].concat(),
                _ => [
                    &attributes.replace(" [ossa]", ""),
                    TYPE_MARK,
                    &anonymous(&ty),
                ]
                .concat(),
            }
        }
    })
}

/// The compiler may print a variable's type even where it is that of the value or the slot.
pub(super) fn drop_implied_types(out: &mut Builder, variables: &[NodeId]) {
    for &variable in variables {
        let holder = out.result(variable).or(out.operands(variable).next());
        let Some(ty) = holder.and_then(|holder| out.type_of(holder)) else {
            continue;
        };
        let implied = format!("type ${}", out.str(ty).trim_start_matches('*'));
        let clauses = lex::split(out.template(variable), b',');
        let kept: Vec<&str> = clauses.filter(|&clause| clause != implied).collect();
        let template = kept.join(", ");
        let template = out.intern(&template);
        set_template(out, variable, template);
    }
}

/// Changes what an instruction is compared by, and not how it is printed.
fn set_template(out: &mut Builder, instruction: NodeId, template: Sym) {
    if halves(out, instruction).0.is_empty() {
        let (written, location) = (out.template(instruction), halves(out, instruction).1);
        let note = out.intern(&format!("{written}{SEPARATOR}{location}"));
        out.set_note(instruction, note);
    }
    out.set_extra(instruction, template);
}

fn template(declarations: &Declarations, op: Op, written: &str) -> String {
    let template = without_sugar(declarations.normal(written));
    let mut parts: Vec<&str> = lex::split(&template, b',').collect();
    match op {
        Op::DebugValue | Op::AllocStack | Op::AllocBox => {
            // A variable may have a location of its own: `(name "x", loc "f":1:2)`.
            let name = |part| {
                lex::group(part, '(').and_then(|(inside, _)| lex::split(inside, b',').next())
            };
            parts
                .into_iter()
                .map(|part| name(part).unwrap_or(part))
                .collect::<Vec<_>>()
                .join(", ")
        }
        Op::Struct | Op::Tuple | Op::Enum => {
            parts.retain(|&part| part != "forwarding: @owned");
            parts
                .join(", ")
                .replace(" %", "%")
                .replace('%', " %")
                .trim_start()
                .to_owned()
        }
        _ if op.is_call() || op == Op::FunctionRef => match lex::callee_type(&template) {
            Some(ty) if op == Op::FunctionRef => {
                template.replacen(ty, &anonymous(&with_convention(ty)), 1)
            }
            Some(ty) => template.replacen(ty, &anonymous(ty), 1),
            None => template,
        },
        _ => template,
    }
}

/// `$Array<Int>` for `$[Int]`, and `$Optional<T>` for `$T?`.
fn without_sugar(text: String) -> String {
    let sugared = lex::types(&text).filter(|ty| ty.contains(['[', '?']));
    sugared.fold(text.clone(), |text, ty| {
        let object = ty.trim_start_matches('*');
        let sigil = &ty[..ty.len() - object.len()];
        text.replacen(
            &format!("${ty}"),
            &format!("${sigil}{}", desugar(object, 0)),
            1,
        )
    })
}

/// A function's type is thin unless it says otherwise.
fn with_convention(ty: &str) -> String {
    let says = FunctionType::parse(ty).is_none_or(|function| {
        let mut attributes =
            lex::tokens(function.attributes).filter(|token| token.0 == Lexeme::Symbol);
        attributes
            .any(|(_, attribute)| attribute == "@convention" || attribute.starts_with("@callee_"))
    });
    if says {
        ty.to_owned()
    } else {
        format!("@convention(thin) {ty}")
    }
}

/// One result with a convention needs no parentheses.
fn without_result_brackets(ty: &str) -> String {
    let only = lex::split_once(ty, " -> ")
        .and_then(|(head, results)| Some((head, lex::group(results, '(')?)));
    match only {
        Some((head, (result, "")))
            if result.starts_with('@') && lex::find(result, ",").is_none() =>
        {
            format!("{head} -> {result}")
        }
        _ => ty.to_owned(),
    }
}

/// A function type whose generic parameters are known by position.
fn anonymous(ty: &str) -> String {
    let ty = &without_result_brackets(ty);
    let Some(function) = FunctionType::parse(ty) else {
        return ty.to_owned();
    };
    let names: Vec<&str> = function.generics().collect();
    if names.is_empty() || names.iter().any(|name| name.starts_with("τ_")) {
        return ty.to_owned();
    }
    let mut positions = Vec::new();
    for (depth, signature) in function.signatures.iter().enumerate() {
        positions.extend(
            (0..FunctionType::names(signature).count()).map(|index| format!("τ_{depth}_{index}")),
        );
    }
    let renaming = Substitution::new(names, positions.iter().map(String::as_str));
    let signatures = function
        .signatures
        .iter()
        .map(|signature| format!("<{}>", renaming.apply(signature)));
    let rest = renaming.apply(function.rest);
    format!(
        "{} {} {rest}",
        function.attributes,
        signatures.collect::<String>()
    )
    .trim_start()
    .to_owned()
}
