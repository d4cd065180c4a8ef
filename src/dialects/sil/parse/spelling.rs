//! One spelling for what people may write in several ways, so that comparisons see only meaning. It is the spelling
//! that the compiler prints. Nodes keep the input's spelling beside it, for printing.

use super::super::lex::{self, Lexeme};
use super::super::node::{Kind, SEPARATOR, TYPE_MARK, View};
use super::super::op::Op;
use super::super::types::{Declarations, FunctionType, Substitution};
use crate::ir::{Build, Builder, NodeId};
use rustc_hash::FxHashMap;

/// Gives each node's `extra` the one spelling.
pub(super) fn respell(out: &mut Builder, declarations: &Declarations) {
    let (root, mut known) = (out.root(), FxHashMap::default());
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
        if spelt != written {
            out.set_extra(node, spelt);
            if kind == Kind::Instruction {
                let note = out.intern(&format!(
                    "{}{SEPARATOR}{}",
                    out.str(written),
                    out.str(out.note(node))
                ));
                out.set_note(node, note);
            }
        }
    }
}

fn spelling(ir: &Builder, node: NodeId, declarations: &Declarations) -> Option<String> {
    let written = ir.str(ir.extra(node));
    Some(match Kind::of(ir, node) {
        Kind::Instruction => template(declarations, ir.op(node), written),
        Kind::Parameter | Kind::Declaration => declarations.normal(written),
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

/// The name and the meaning of a declaration, if code can depend on it.
pub(super) fn declaration(text: &str) -> Option<(String, String)> {
    match lex::word(text).0 {
        "sil_stage" | "sil_scope" => None,
        keyword if keyword.starts_with("sil_") => {
            Some((keyword.to_owned(), lex::squeeze(&text[keyword.len()..])))
        }
        _ => Declarations::meaning(text),
    }
}

fn template(declarations: &Declarations, op: Op, written: &str) -> String {
    let template = declarations.normal(written);
    let mut parts: Vec<&str> = lex::split(&template, b',').collect();
    match op {
        Op::DebugValue | Op::AllocStack | Op::AllocBox => {
            let is_fragment = template.contains("op_fragment");
            parts.retain(|part| is_fragment || !part.starts_with("type $"));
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
