//! The types of the results that no use spells out, from their definitions.

use super::super::cfg;
use super::super::lex;
use super::super::node::View;
use super::super::op::Op;
use super::super::rows::Rows;
use super::{
    Convention, Declarations, FunctionType, Slot, Substitution, Types, lowered_conventions,
};
use crate::ir::{Build, Builder, NodeId, Sym};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(in super::super) fn infer_result_types(out: &mut Builder, declarations: Declarations) {
    let functions: Vec<NodeId> = out.functions().collect();
    let is_lowered = functions.iter().any(|&function| {
        let conventions = lowered_conventions(out.function_type(function)).unwrap_or_default();
        let takes_them = |entry| out.parameters(entry).count() == conventions.len();
        conventions.contains(&Convention::Out) && out.first(function).is_some_and(takes_them)
    });
    let mut inference = Inference {
        types: Types::new(declarations),
        rows: Rows::default(),
        out,
        is_lowered,
        written: FxHashMap::default(),
    };
    functions
        .into_iter()
        .for_each(|function| inference.function(function));
}

struct Inference<'a> {
    out: &'a mut Builder,
    types: Types,
    rows: Rows,
    /// Whether some function of the module shows that what is passed in memory is an address.
    is_lowered: bool,
    /// The result type that each template spells.
    written: FxHashMap<(Op, Sym), Option<Sym>>,
}

impl Inference<'_> {
    fn function(&mut self, function: NodeId) {
        let cfg = cfg(self.out, function);
        // In this order a definition comes before its uses. Blocks that it leaves out follow in any order.
        let mut seen = cfg.table(false);
        let order = cfg.reverse_post_order().into_iter().chain(cfg.vertices());
        for block in order.filter(|&block| !std::mem::replace(&mut seen[block], true)) {
            let mut next = self.out.instructions(cfg.block(block)).next();
            while let Some(instruction) = next {
                next = self.out.next(instruction);
                let results: SmallVec<[NodeId; 2]> = self.out.results(instruction).collect();
                for (index, result) in results.into_iter().enumerate() {
                    if self.out.type_of(result).is_none()
                        && let Some(ty) = self
                            .result(instruction, result, index)
                            .or_else(|| self.passed_as(instruction, result))
                    {
                        self.out.set_note(result, ty);
                    }
                }
            }
        }
    }

    /// The type under which a call takes a part of a struct that is not declared.
    fn passed_as(&mut self, instruction: NodeId, part: NodeId) -> Option<Sym> {
        if !matches!(
            self.out.op(instruction),
            Op::StructExtract | Op::DestructureStruct
        ) {
            return None;
        }
        let ir = &**self.out;
        let (call, after) = ir.uses(part).find_map(|operand| {
            let call = ir
                .instruction_of(operand)
                .filter(|&it| ir.op(it).is_call())?;
            Some((call, self.rows.arguments_after(ir, operand)?))
        })?;
        let callee = self.types.callee(self.out, call)?;
        Some(callee.parameters.iter().rev().nth(after)?.ty)
    }

    fn result(&mut self, instruction: NodeId, result: NodeId, index: usize) -> Option<Sym> {
        use Op::*;
        let (out, types) = (&mut *self.out, &mut self.types);
        let first = out
            .operands(instruction)
            .next()
            .and_then(|operand| out.type_of(operand));
        match out.op(instruction) {
            BeginAccess
            | BeginBorrow
            | CopyValue
            | ExplicitCopyValue
            | MarkDependence
            | MarkUninitialized
            | MarkUnresolvedNonCopyableValue
            | MoveValue => first,
            StoreBorrow | SelectEnum | SelectEnumAddr => {
                out.type_of(out.operands(instruction).last()?)
            }
            Load | LoadBorrow => Some(types.flip(out, first?)),
            StructExtract | TupleExtract | UncheckedEnumData => {
                types.part(out, first?, instruction)
            }
            StructElementAddr
            | TupleElementAddr
            | InitEnumDataAddr
            | UncheckedTakeEnumDataAddr
            | RefElementAddr => {
                let part = types.part(out, first?, instruction)?;
                Some(types.flip(out, part))
            }
            DestructureStruct | DestructureTuple => Some(types.parts(out, first?)?.get(index)?.ty),
            Tuple if !out.template(instruction).starts_with('$') => {
                let elements: Option<Vec<Sym>> = out
                    .arguments(instruction)
                    .map(|element| out.type_of(element))
                    .collect();
                Some(tuple_type(out, &elements?))
            }
            Apply => {
                let callee = types.callee(out, instruction)?;
                let is_lowered = out.arguments(instruction).count() > callee.parameters.len();
                let results = callee
                    .results
                    .iter()
                    .filter(|result| !is_lowered || result.convention != Convention::Out);
                Some(tuple_type(
                    out,
                    &results.map(|result| result.ty).collect::<Vec<_>>(),
                ))
            }
            BeginApply => match types.callee(out, instruction)?.yields.get(index) {
                Some(&Slot { convention, ty }) => {
                    let user = |operand| {
                        out.instruction_of(operand)
                            .map_or(Unknown, |user| out.op(user))
                    };
                    let reads_memory =
                        |op| matches!(op, Load | LoadBorrow) || Op::name(op).ends_with("_addr");
                    let is_lowered =
                        self.is_lowered || out.uses(result).map(user).any(reads_memory);
                    let is_address =
                        convention == Convention::Inout || convention.is_indirect() && is_lowered;
                    Some(if is_address { types.flip(out, ty) } else { ty })
                }
                None => Some(out.intern("Builtin.SILToken")),
            },
            CopyableToMoveOnlyWrapper => {
                Some(out.intern(&format!("@moveOnly {}", out.str(first?))))
            }
            MoveOnlyWrapperToCopyable => {
                Some(out.intern(&out.str(first?).replacen("@moveOnly ", "", 1)))
            }
            UnownedCopyValue => Some(out.intern(&format!("@sil_unowned {}", out.str(first?)))),
            WeakCopyValue => Some(out.intern(&format!("@sil_weak {}", out.str(first?)))),
            LoadUnowned | LoadWeak | StrongCopyUnownedValue | StrongCopyWeakValue => {
                let strong = out.str(first?).split_once(' ')?.1.to_owned();
                Some(out.intern(&strong))
            }
            ProjectBox => {
                let boxed = boxed(out.str(first?))?;
                Some(out.intern(&boxed))
            }
            Unknown if out.results(instruction).nth(1).is_some() => None,
            op => *self
                .written
                .entry((op, out.extra(instruction)))
                .or_insert_with(|| {
                    let ty = written(op, out.template(instruction))?;
                    Some(out.intern(&ty))
                }),
        }
    }
}

/// The type of several values taken together. One value stands for itself.
pub(in super::super) fn tuple_type(build: &mut impl Build, elements: &[Sym]) -> Sym {
    match elements {
        [] => build.intern("()"),
        [only] => *only,
        _ => build.intern(&format!(
            "({})",
            elements
                .iter()
                .map(|&ty| build.str(ty))
                .collect::<Vec<_>>()
                .join(", ")
        )),
    }
}

/// The address of a box's one field.
fn boxed(ty: &str) -> Option<String> {
    let (signature, layout) = lex::group(ty, '<').unwrap_or(("", ty));
    let (field, rest) = lex::group(layout, '{')?;
    let arguments = lex::split(lex::group(rest, '<').map_or("", |(list, _)| list), b',');
    let instance = Substitution::new(FunctionType::names(signature), arguments);
    Some(format!(
        "*{}",
        instance.apply(lex::word(field.trim()).1.trim())
    ))
}

/// The result type of an instruction that spells it.
pub(in super::super) fn written(op: Op, template: &str) -> Option<String> {
    use Op::*;
    let (first, last) = (lex::types(template).next(), lex::types(template).last());
    let ty = match op {
        AllocStack | InitExistentialAddr => return Some(format!("*{}", first?)),
        AllocBox | AllocExistentialBox | Enum | ExistentialMetatype | FloatLiteral
        | IntegerLiteral | Metatype | Struct | Tuple | ValueMetatype => first,
        StringLiteral => Some("Builtin.RawPointer"),
        DynamicPackIndex => Some("Builtin.PackIndex"),
        OpenPackElement => Some("Builtin.SILToken"),
        UnconditionalCheckedCast => {
            let formal = lex::split(lex::split_once(template, " to ")?.1, b',')
                .next()?
                .trim_start_matches('$');
            let is_metatype = formal.ends_with(".Type") && !formal.starts_with('@');
            return Some(format!(
                "{}{formal}",
                if is_metatype { "@thick " } else { "" }
            ));
        }
        PartialApply => None,
        // Casts and their like end in the type that they give.
        Unknown => last.filter(|last| {
            ["to $", "as $", ": $"]
                .iter()
                .any(|word| template.ends_with(&format!("{word}{last}")))
        }),
        _ => last,
    };
    ty.map(str::to_owned)
}
