//! Arguments made up from parameter types, the same ones every time.

use super::value::tensor_head;
use crate::dialects::ks::function_name;
use crate::dialects::ks::term::{Constructor, Kind, declared_type, defs, params, tensor_parts};
use crate::dialects::parsing::recurse;
use crate::ir::{Call, NodeId, NodeMap, Store};
use fastrand::Rng;

/// The runs of one def, and about the most of one file.
const EACH: usize = 8;
const IN_ALL: usize = 2000;

/// Starting a run looks at every def, so in a file of very many only some are tried.
const MAX_LOOKS: usize = 10_000_000;

/// A def whose arguments would be longer than this is not tried.
const MAX_TEXT: usize = 64 << 10;

pub(in super::super) fn test_inputs(ir: &Store) -> Vec<Call> {
    let count = defs(ir).count().max(1);
    let (each, stride) = (
        (IN_ALL / count).clamp(1, EACH),
        count.saturating_mul(count).div_ceil(MAX_LOOKS),
    );
    let calls_of = |def| {
        let rounds = if params(ir, def).next().is_some() {
            each
        } else {
            1
        };
        (0..rounds).filter_map(move |round| {
            let mut generator = Generator {
                ir,
                round,
                random: Rng::with_seed(round as u64),
                sizes: NodeMap::default(),
            };
            let args = params(ir, def)
                .map(|param| generator.argument(param))
                .collect::<Option<_>>()?;
            Some(Call {
                function: Some(function_name(ir, def).to_owned()),
                args,
            })
        })
    };
    defs(ir).step_by(stride).flat_map(calls_of).collect()
}

struct Generator<'a> {
    ir: &'a Store,
    round: usize,
    random: Rng,
    /// The values of size variables and Integer parameters, which vectors must agree with.
    sizes: NodeMap<usize>,
}

impl Generator<'_> {
    fn argument(&mut self, param: NodeId) -> Option<String> {
        let (ir, ty) = (self.ir, declared_type(self.ir, param));
        let is_size = ir.uses(param).any(|var| {
            ir.parent(var)
                .is_some_and(|parent| Kind::of(ir, parent) == Kind::Type)
        });
        if is_size && Constructor::of(ir, ty) == Constructor::Integer {
            return Some(self.size_of(param).to_string());
        }
        let mut text = String::new();
        self.write(ty, &mut text)?;
        Some(text)
    }

    /// Most functions need vectors of equal sizes, so most rounds have only one.
    fn size_of(&mut self, key: NodeId) -> usize {
        let size = if self.round % 4 == 3 {
            self.random.usize(1..=4)
        } else {
            [2, 3, 1][self.round % 4]
        };
        *self.sizes.entry(key).or_insert(size)
    }

    fn write(&mut self, ty: NodeId, text: &mut String) -> Option<()> {
        let ir = self.ir;
        // Even rounds stay positive, for the sake of logarithms, sizes and asserts.
        let may_be_negative = self.round % 2 == 1;
        let (head, items) = match Constructor::of(ir, ty) {
            Constructor::Integer => (
                self.random
                    .i32(if may_be_negative { -2..=5 } else { 1..=3 })
                    .to_string(),
                None,
            ),
            Constructor::Float => {
                let quarters = self
                    .random
                    .i32(if may_be_negative { -16..=4 } else { 1..=32 });
                (format!("{:?}", f64::from(quarters) / 4.0), None)
            }
            Constructor::Bool => (self.random.bool().to_string(), None),
            Constructor::String => (format!("\"{}\"", self.random.lowercase()), None),
            Constructor::Tuple => ("(tuple".to_owned(), Some(ir.children(ty).collect())),
            Constructor::Tensor(rank @ 1..=6) => {
                let (size, element) = tensor_parts(ir, ty);
                let size = match size {
                    Some(size) if Kind::of(ir, size) == Kind::Integer => {
                        ir.str(ir.text(size)).parse().ok()?
                    }
                    size => self.size_of(size.map_or(ty, |size| ir.target(size).unwrap_or(size))),
                };
                let count = size.checked_pow(rank).filter(|&count| count < MAX_TEXT)?;
                match count {
                    0 | 1 if rank == 1 => (format!("(constVec {count}"), Some(vec![element])),
                    _ => (
                        tensor_head(&vec![size; rank as usize]),
                        Some(vec![element; count]),
                    ),
                }
            }
            Constructor::Tensor(_) | Constructor::Lam | Constructor::LinearMap => return None,
        };
        text.push_str(&head);
        if let Some(items) = items {
            for item in items {
                text.push(' ');
                recurse(|| self.write(item, text))?;
            }
            text.push(')');
        }
        (text.len() < MAX_TEXT).then_some(())
    }
}
