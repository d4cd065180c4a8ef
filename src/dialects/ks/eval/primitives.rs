//! The primitives on tuples, tensors and linear maps, and those with an effect.

use super::Machine;
use super::arithmetic::{Operator, float, integer, misfit, sizes_differ};
use super::value::{Form, Heap, Run, Value};
use crate::dialects::ks::callees::selector;
use crate::dialects::ks::era::Era;
use crate::dialects::parsing::recurse;
use crate::ir::End;

const LINEAR_MAPS: [&str; 6] = ["lmScale", "lmOne", "lmZero", "lmAdd", "lmCompose", "lmVCat"];

/// A size or an index: an Integer, or a tuple of them.
fn coordinates(value: &Value) -> Run<Box<[usize]>> {
    let natural = |value| {
        usize::try_from(integer(value)?)
            .map_err(|_| End::Trap("a size or an index is negative".into()))
    };
    value
        .fields()
        .unwrap_or(std::slice::from_ref(value))
        .iter()
        .map(natural)
        .collect()
}

/// A number from 0 to 1 that depends only on `seed`. ksc's runtime uses this hash, `Ranhash` of Numerical Recipes.
fn ranhash(seed: i32) -> f64 {
    let shuffle = |mut bits: u64, shifts: [i32; 3]| {
        for shift in shifts {
            bits ^= if shift > 0 {
                bits << shift
            } else {
                bits >> -shift
            };
        }
        bits
    };
    let linear = (seed as u64)
        .wrapping_mul(3_935_559_000_370_003_845)
        .wrapping_add(2_691_343_689_449_507_681);
    let mixed = shuffle(linear, [-21, 37, -4]).wrapping_mul(4_768_777_513_237_032_717);
    shuffle(mixed, [20, -41, 5]) as f64 / 2_f64.powi(64)
}

fn volume(sizes: &[usize]) -> usize {
    sizes
        .iter()
        .fold(1, |volume, &size| volume.saturating_mul(size))
}

/// Where an index is among a tensor's elements.
fn offset(sizes: &[usize], index: &Value) -> Run<usize> {
    let index = coordinates(index)?;
    if index.len() != sizes.len() {
        return Err(misfit());
    }
    index
        .iter()
        .zip(sizes)
        .try_fold(0_usize, |offset, (&at, &size)| match at < size {
            true => Ok(offset.saturating_mul(size).saturating_add(at)),
            false => Err(End::Trap(format!(
                "the index {at} is outside a vector of size {size}"
            ))),
        })
}

fn tensor(value: &Value) -> Run<(&[usize], &[Value])> {
    match value {
        Value::Zero => Err(End::Unsupported("the size of a sum of no vectors".into())),
        _ => value.tensor().ok_or_else(misfit),
    }
}

impl Heap {
    /// The index of an element, as the program sees it.
    fn index(&mut self, sizes: &[usize], mut offset: usize) -> Run<Value> {
        if sizes.len() == 1 {
            return Ok(Value::Integer(offset as i32));
        }
        let mut index = vec![Value::Zero; sizes.len()];
        for (at, &size) in index.iter_mut().zip(sizes).rev() {
            (*at, offset) = (Value::Integer((offset % size) as i32), offset / size);
        }
        self.pack(&index)
    }

    /// A tensor that is zero except at one offset.
    fn one_hot(&mut self, sizes: Box<[usize]>, at: Option<usize>, element: &Value) -> Run<Value> {
        let (zero, count) = (self.zero_like(element)?, volume(&sizes));
        self.generate(Form::Tensor(sizes), count, |_, index| {
            Ok(if Some(index) == at { element } else { &zero }.clone())
        })
    }

    /// The zero of a shape, in which `(tuple)` stands for a scalar.
    fn blank(&mut self, shape: &Value) -> Run<Value> {
        match shape.compound() {
            Some((Form::Tuple, [])) | None => Ok(Value::Zero),
            Some((form, items)) => self.generate(form.clone(), items.len(), |heap, index| {
                heap.blank(&items[index])
            }),
        }
    }

    /// Adds up pairs of an index and a value, in a tensor of the given shape.
    fn scatter<'a>(
        &mut self,
        shape: &Value,
        pairs: impl Iterator<Item = Option<&'a Value>>,
    ) -> Run<Value> {
        let (sizes, shapes) = tensor(shape)?;
        let mut elements = self.reserve(shapes.len())?;
        for shape in shapes {
            elements.push(self.blank(shape)?);
        }
        for pair in pairs {
            let Some([index, value]) = pair.and_then(Value::fields) else {
                return Err(misfit());
            };
            let element = &mut elements[offset(sizes, index)?];
            *element = self.combine(Operator::Add, element, value)?;
        }
        Ok(self.finish(Form::Tensor(sizes.into()), elements))
    }

    fn apply_linear(&mut self, map: &Value, to: &Value) -> Run<Value> {
        self.spend(1)?;
        let Some((&Form::LinearMap(name), parts)) = map.compound() else {
            return Err(misfit());
        };
        recurse(|| match (name, parts) {
            ("lmScale", [_, factor]) => self.combine(Operator::Multiply, factor, to),
            ("lmOne", _) => Ok(to.clone()),
            ("lmZero", [_, target]) => self.zero_like(target),
            ("lmAdd", [left, right]) => {
                let (left, right) = (self.apply_linear(left, to)?, self.apply_linear(right, to)?);
                self.combine(Operator::Add, &left, &right)
            }
            ("lmCompose", [second, first]) => {
                let between = self.apply_linear(first, to)?;
                self.apply_linear(second, &between)
            }
            ("lmVCat", rows) => self.generate(Form::Tuple, rows.len(), |heap, row| {
                heap.apply_linear(&rows[row], to)
            }),
            _ => Err(misfit()),
        })
    }
}

impl Machine<'_> {
    pub(super) fn primitive(&mut self, name: &str, operands: &[Value]) -> Run<Value> {
        let result = match self.heap.calculate(name, operands) {
            // The prelude overloads arithmetic on tensors in more ways than are built in here.
            Err(End::Fault(_)) if operands.iter().any(|operand| operand.tensor().is_some()) => Err(
                End::Unsupported(format!("`{name}` has no body for these operands")),
            ),
            Ok(None) => self.structural(name, operands),
            Ok(Some(value)) => Ok(value),
            Err(end) => Err(end),
        };
        result.map_err(|end| {
            if end == misfit() {
                End::Fault(format!("an operand of `{name}` has the wrong type"))
            } else {
                end
            }
        })
    }

    fn structural(&mut self, name: &str, operands: &[Value]) -> Run<Value> {
        let heap = &mut self.heap;
        if let Some((field, arity)) = selector(name) {
            let fields = match operands {
                [Value::Zero] => return Ok(Value::Zero),
                [only] => only.fields().ok_or_else(misfit)?,
                fields => fields,
            };
            if fields.len() != arity {
                return Err(misfit());
            }
            return fields.get(field).cloned().ok_or_else(misfit);
        }
        match (name, operands) {
            ("$inline" | "$copydown", _) => heap.pack(operands),
            ("index", [_, Value::Zero]) | ("sum", [Value::Zero]) => Ok(Value::Zero),
            ("index", [index, of]) => {
                tensor(of).and_then(|(sizes, elements)| Ok(elements[offset(sizes, index)?].clone()))
            }
            ("size", [of]) => heap.pack(
                &tensor(of)?
                    .0
                    .iter()
                    .map(|&size| Value::Integer(size as i32))
                    .collect::<Vec<_>>(),
            ),
            ("Vec_init", _) => heap.make(Form::Tensor([operands.len()].into()), operands),
            ("$tensor", [sizes, elements @ ..])
                if volume(&coordinates(sizes)?) == elements.len() =>
            {
                heap.make(Form::Tensor(coordinates(sizes)?), elements)
            }
            ("constVec", [sizes, element]) => {
                self.build(&coordinates(sizes)?, |_, _| Ok(element.clone()))
            }
            ("delta", [i, j, value]) => {
                if heap.equal(i, j)? {
                    Ok(value.clone())
                } else {
                    heap.zero_like(value)
                }
            }
            ("deltaVec", [sizes, index, element]) => {
                let sizes = coordinates(sizes)?;
                let at = offset(&sizes, index).ok();
                heap.one_hot(sizes, at, element)
            }
            ("unzip", [of]) => {
                let (sizes, rows) = tensor(of)?;
                let first = rows
                    .first()
                    .ok_or_else(|| End::Unsupported("`unzip` of an empty vector".into()))?;
                heap.generate(
                    Form::Tuple,
                    first.fields().ok_or_else(misfit)?.len(),
                    |heap, column| {
                        let field = |row: &Value| row.fields()?.get(column).cloned();
                        heap.generate(Form::Tensor(sizes.into()), rows.len(), |_, row| {
                            field(&rows[row]).ok_or_else(misfit)
                        })
                    },
                )
            }
            ("sum", [of]) => {
                let elements = tensor(of)?.1;
                self.sum(elements.len(), |_, at| Ok(elements[at].clone()))
            }
            ("$ranhashdoub", [seed]) => Ok(heap.float(ranhash(integer(seed)?))),
            ("lmApply", [map, to]) => heap.apply_linear(map, to),
            ("print" | "pr" | "$trace" | "$rand", _) => self.effect(name, operands),
            _ => match LINEAR_MAPS.iter().find(|&&map| map == name) {
                Some(map) => heap.make(Form::LinearMap(map), operands),
                None => self.repeat(name, operands),
            },
        }
    }

    /// The primitives that run a lambda.
    fn repeat(&mut self, name: &str, operands: &[Value]) -> Run<Value> {
        let at_index = |this: &mut Self, function, sizes: &[usize], at| {
            let index = this.heap.index(sizes, at)?;
            this.apply(function, index)
        };
        match (name, operands) {
            ("build", [sizes, function]) => {
                let sizes = coordinates(sizes)?;
                self.build(&sizes, |this, at| at_index(this, function, &sizes, at))
            }
            ("sumbuild", [sizes, function]) => {
                let sizes = coordinates(sizes)?;
                self.sum(volume(&sizes), |this, at| {
                    at_index(this, function, &sizes, at)
                })
            }
            ("diag", [rows, columns, function]) => self.build(&coordinates(rows)?, |this, row| {
                let element = this.apply(function, Value::Integer(row as i32))?;
                this.heap
                    .one_hot(coordinates(columns)?, Some(row), &element)
            }),
            ("map", [function, over]) => {
                let (sizes, elements) = tensor(over)?;
                self.build(sizes, |this, at| this.apply(function, elements[at].clone()))
            }
            ("map2", [function, left, right]) => {
                let ((sizes, lefts), (other_sizes, rights)) = (tensor(left)?, tensor(right)?);
                if sizes != other_sizes {
                    return Err(sizes_differ());
                }
                self.build(sizes, |this, at| {
                    this.apply_to_pair(function, lefts[at].clone(), &rights[at])
                })
            }
            ("fold", [function, start, over]) => tensor(over)?
                .1
                .iter()
                .try_fold(start.clone(), |so_far, next| {
                    self.apply_to_pair(function, so_far, next)
                }),
            ("buildFromSparse" | "buildFromSparseTupled", [shape, sizes, function]) => {
                let sizes = coordinates(sizes)?;
                let entries =
                    self.build(&sizes, |this, at| at_index(this, function, &sizes, at))?;
                let entries = tensor(&entries)?.1;
                let Some(shapes) = shape.fields() else {
                    return self.heap.scatter(shape, entries.iter().map(Some));
                };
                self.heap
                    .generate(Form::Tuple, shapes.len(), |heap, column| {
                        heap.scatter(
                            &shapes[column],
                            entries.iter().map(|entry| entry.fields()?.get(column)),
                        )
                    })
            }
            _ => Err(End::Unsupported(format!("`{name}` has no body to run"))),
        }
    }

    fn apply_to_pair(&mut self, function: &Value, first: Value, second: &Value) -> Run<Value> {
        let pair = self.heap.pack(&[first, second.clone()])?;
        self.apply(function, pair)
    }

    fn build(
        &mut self,
        sizes: &[usize],
        mut element: impl FnMut(&mut Self, usize) -> Run<Value>,
    ) -> Run<Value> {
        let mut elements = self.heap.reserve(volume(sizes))?;
        for at in 0..volume(sizes) {
            elements.push(element(self, at)?);
        }
        Ok(self.heap.finish(Form::Tensor(sizes.into()), elements))
    }

    fn sum(
        &mut self,
        count: usize,
        mut term: impl FnMut(&mut Self, usize) -> Run<Value>,
    ) -> Run<Value> {
        if count == 0 && Era::of(self.ir) == Era::Ks2021 {
            return Err(End::Trap("a sum has no elements".into()));
        }
        (0..count).try_fold(Value::Zero, |sum, at| {
            self.heap.spend(1)?;
            let term = term(self, at)?;
            self.heap.combine(Operator::Add, &sum, &term)
        })
    }

    fn effect(&mut self, name: &str, operands: &[Value]) -> Run<Value> {
        let whole = self.heap.pack(operands)?;
        if name == "$rand" {
            let draw = self.random.f64() * float(&whole)?;
            return Ok(self.heap.float(draw));
        }
        for operand in if name == "$trace" {
            std::slice::from_ref(&whole)
        } else {
            operands
        } {
            if let Value::String(text) = operand {
                self.heap.spend(text.len() as u64)?;
                self.output.push_str(text);
            } else {
                self.heap.show(self.ir, operand, &mut self.output)?;
            }
            self.output.extend((name != "print").then_some('\n'));
        }
        Ok(if name == "$trace" {
            whole
        } else {
            Value::Integer(operands.len() as i32 - 1)
        })
    }
}
