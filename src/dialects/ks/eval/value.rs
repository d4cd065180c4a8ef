//! Values, and the fuel that bounds the time and memory spent on them.

use crate::dialects::ks::literal::quote;
use crate::dialects::ks::term::{Constructor, tensor_parts};
use crate::dialects::parsing::recurse;
use crate::ir::{End, NodeId, Store, Sym};
use std::rc::Rc;

/// A run's result so far, or how it ended early.
pub(super) type Run<T> = Result<T, End>;

/// What storing one value costs, so that fuel bounds memory too.
const CELL_COST: u64 = 4;

#[derive(Clone)]
pub(super) enum Value {
    Integer(i32),
    Float(f64),
    Bool(bool),
    String(Rc<String>),
    /// A sum of nothing, whose type only its use can tell.
    Zero,
    /// A top-level function, which 2019 can pass.
    Function(Sym),
    Compound(Rc<Compound>),
}

pub(super) struct Compound {
    pub form: Form,
    pub items: Vec<Value>,
}

/// What a compound's items are.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Form {
    Tuple,
    /// The elements of a tensor of these sizes, row by row.
    Tensor(Box<[usize]>),
    /// The values of this lambda's free variables.
    Closure(NodeId),
    /// The operands of this linear-map primitive.
    LinearMap(&'static str),
}

impl Drop for Compound {
    fn drop(&mut self) {
        recurse(|| self.items.clear());
    }
}

impl Value {
    pub fn compound(&self) -> Option<(&Form, &[Value])> {
        if let Value::Compound(compound) = self {
            Some((&compound.form, &compound.items))
        } else {
            None
        }
    }

    pub fn fields(&self) -> Option<&[Value]> {
        if let Some((Form::Tuple, fields)) = self.compound() {
            Some(fields)
        } else {
            None
        }
    }

    pub fn tensor(&self) -> Option<(&[usize], &[Value])> {
        if let Some((Form::Tensor(sizes), elements)) = self.compound() {
            Some((sizes, elements))
        } else {
            None
        }
    }

    /// Whether the value can have this type. One element speaks for a whole tensor.
    pub fn conforms(&self, ir: &Store, ty: NodeId) -> bool {
        recurse(|| match (Constructor::of(ir, ty), self, self.compound()) {
            (_, Value::Zero, _)
            | (Constructor::Integer, Value::Integer(_), _)
            | (Constructor::Float, Value::Float(_), _)
            | (Constructor::Bool, Value::Bool(_), _)
            | (Constructor::String, Value::String(_), _)
            | (Constructor::Lam, Value::Function(_), _)
            | (Constructor::Lam, _, Some((Form::Closure(_), _)))
            | (Constructor::LinearMap, _, Some((Form::LinearMap(_), _))) => true,
            (Constructor::Tuple, _, Some((Form::Tuple, fields))) => {
                all_conform(ir, fields, ir.children(ty))
            }
            (Constructor::Tensor(rank), _, Some((Form::Tensor(sizes), elements))) => {
                let element = tensor_parts(ir, ty).1;
                sizes.len() == rank as usize
                    && elements
                        .first()
                        .is_none_or(|first| first.conforms(ir, element))
            }
            _ => false,
        })
    }
}

pub(super) fn all_conform(
    ir: &Store,
    values: &[Value],
    types: impl Iterator<Item = NodeId> + Clone,
) -> bool {
    types.clone().count() == values.len()
        && values
            .iter()
            .zip(types)
            .all(|(value, ty)| value.conforms(ir, ty))
}

/// Makes and shows values, and pays for that.
pub(super) struct Heap {
    pub fuel: u64,
    pub tensors: u64,
    /// Whether a Float has 32 bits, as in 2021.
    pub is_single: bool,
}

impl Heap {
    pub fn spend(&mut self, cost: u64) -> Run<()> {
        self.fuel = self.fuel.checked_sub(cost).ok_or(End::OutOfFuel)?;
        Ok(())
    }

    /// Pays for cells before they are filled.
    pub fn reserve(&mut self, cells: usize) -> Run<Vec<Value>> {
        self.spend((cells as u64).saturating_add(5).saturating_mul(CELL_COST))?;
        Ok(Vec::with_capacity(cells))
    }

    /// A compound of `count` items, each given by its index.
    pub fn generate(
        &mut self,
        form: Form,
        count: usize,
        mut item: impl FnMut(&mut Heap, usize) -> Run<Value>,
    ) -> Run<Value> {
        let mut items = self.reserve(count)?;
        for index in 0..count {
            items.push(recurse(|| item(self, index))?);
        }
        Ok(self.finish(form, items))
    }

    /// A compound of items that have been reserved.
    pub fn finish(&mut self, form: Form, items: Vec<Value>) -> Value {
        self.tensors += u64::from(matches!(form, Form::Tensor(_)));
        Value::Compound(Rc::new(Compound { form, items }))
    }

    pub fn make(&mut self, form: Form, items: &[Value]) -> Run<Value> {
        self.generate(form, items.len(), |_, index| Ok(items[index].clone()))
    }

    /// Several operands as the one value that they stand for.
    pub fn pack(&mut self, operands: &[Value]) -> Run<Value> {
        if let [only] = operands {
            Ok(only.clone())
        } else {
            self.make(Form::Tuple, operands)
        }
    }

    pub fn float(&self, value: f64) -> Value {
        Value::Float(if self.is_single {
            f64::from(value as f32)
        } else {
            value
        })
    }

    /// Some value of a type, for a `$dummy` or a sum of nothing.
    pub fn zero_of(&mut self, ir: &Store, ty: NodeId) -> Run<Value> {
        Ok(match Constructor::of(ir, ty) {
            Constructor::Integer => Value::Integer(0),
            Constructor::Float => Value::Float(0.0),
            Constructor::Bool => Value::Bool(false),
            Constructor::String => Value::String(Rc::default()),
            Constructor::Tuple => {
                let types: Vec<NodeId> = ir.children(ty).collect();
                self.generate(Form::Tuple, types.len(), |heap, index| {
                    heap.zero_of(ir, types[index])
                })?
            }
            Constructor::Tensor(_) | Constructor::Lam | Constructor::LinearMap => Value::Zero,
        })
    }

    pub fn holds_code(&mut self, value: &Value) -> Run<bool> {
        self.spend(1)?;
        match value.compound() {
            Some((Form::Closure(_), _)) => Ok(true),
            Some((_, items)) => items.iter().try_fold(false, |found, item| {
                Ok(found || recurse(|| self.holds_code(item))?)
            }),
            None => Ok(matches!(value, Value::Function(_))),
        }
    }

    /// Writes a value as an expression.
    pub fn show(&mut self, ir: &Store, value: &Value, out: &mut String) -> Run<()> {
        let head = match value {
            Value::Integer(integer) => integer.to_string(),
            Value::Float(float) if self.is_single => format!("{:?}", *float as f32),
            Value::Float(float) => format!("{float:?}"),
            Value::Zero => "0.0".to_owned(),
            Value::Bool(truth) => truth.to_string(),
            Value::String(text) => quote(text),
            Value::Function(name) => ir.str(*name).to_owned(),
            Value::Compound(compound) => match &compound.form {
                Form::Tuple => "(tuple".to_owned(),
                // `(Vec_init (tuple a b))` would mean two elements.
                Form::Tensor(sizes) if **sizes == [1] && compound.items[0].fields().is_some() => {
                    "(constVec 1".to_owned()
                }
                Form::Tensor(sizes) => tensor_head(sizes),
                Form::LinearMap(name) => format!("({name}"),
                // What a lambda holds depends on what was inlined into it.
                Form::Closure(_) => "(lam …)".to_owned(),
            },
        };
        self.spend(head.len() as u64)?;
        out.push_str(&head);
        if let Some((Form::Tuple | Form::Tensor(_) | Form::LinearMap(_), items)) = value.compound()
        {
            for item in items {
                out.push(' ');
                recurse(|| self.show(ir, item, out))?;
            }
            out.push(')');
        }
        Ok(())
    }
}

/// The text of a tensor up to its elements. `$tensor` is irstep's own, since ksc has no literal above rank 1.
pub(super) fn tensor_head(sizes: &[usize]) -> String {
    match sizes {
        [_] => "(Vec_init".to_owned(),
        _ => format!(
            "($tensor (tuple {})",
            sizes
                .iter()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        ),
    }
}
