//! Arithmetic and comparison, on scalars and element by element.

use super::value::{Form, Heap, Run, Value};
use crate::dialects::parsing::recurse;
use crate::ir::End;
use std::cmp::Ordering;

// Rust's own versions of these are not stable.
unsafe extern "C" {
    safe fn erf(x: f64) -> f64;
    safe fn lgamma(x: f64) -> f64;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

pub(super) fn misfit() -> End {
    End::Fault("an operand has the wrong type".into())
}

pub(super) fn sizes_differ() -> End {
    End::Trap("the sizes of two operands differ".into())
}

/// A sum of nothing takes the type of the scalar that it meets.
fn beside<'a>(value: &'a Value, other: &Value) -> &'a Value {
    match (value, other) {
        (Value::Zero, Value::Integer(_)) => &Value::Integer(0),
        (Value::Zero, Value::Float(_) | Value::Zero) => &Value::Float(0.0),
        _ => value,
    }
}

pub(super) fn integer(value: &Value) -> Run<i32> {
    if let Value::Integer(integer) = beside(value, &Value::Integer(0)) {
        Ok(*integer)
    } else {
        Err(misfit())
    }
}

pub(super) fn float(value: &Value) -> Run<f64> {
    if let Value::Float(float) = beside(value, &Value::Zero) {
        Ok(*float)
    } else {
        Err(misfit())
    }
}

pub(super) fn truth(value: &Value) -> Run<bool> {
    if let Value::Bool(truth) = value {
        Ok(*truth)
    } else {
        Err(misfit())
    }
}

fn order(left: &Value, right: &Value) -> Run<Option<Ordering>> {
    match (beside(left, right), beside(right, left)) {
        (Value::Integer(left), Value::Integer(right)) => Ok(left.partial_cmp(right)),
        (Value::Float(left), Value::Float(right)) => Ok(left.partial_cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Ok(left.partial_cmp(right)),
        (Value::String(left), Value::String(right)) => Ok(left.partial_cmp(right)),
        _ => Err(misfit()),
    }
}

/// By recurrence up to where the asymptotic series is accurate, and by reflection below zero.
fn digamma(x: f64) -> f64 {
    use std::f64::consts::PI;
    if x < 0.0 {
        return digamma(1.0 - x) - PI / (PI * x).tan();
    }
    if x < 16.0 {
        return digamma(x + 1.0) - 1.0 / x;
    }
    let r = (x * x).recip();
    x.ln()
        - 0.5 / x
        - r * (1.0 / 12.0 - r * (1.0 / 120.0 - r * (1.0 / 252.0 - r * (1.0 / 240.0 - r / 132.0))))
}

fn unary(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        "exp" => f64::exp,
        "log" => f64::ln,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "sqrt" => f64::sqrt,
        "abs" => f64::abs,
        "erf" => |x| erf(x),
        "lgamma" => |x| lgamma(x),
        "digamma" => digamma,
        _ => return None,
    })
}

impl Heap {
    /// The result of a primitive of this module, if `name` is one.
    pub fn calculate(&mut self, name: &str, operands: &[Value]) -> Run<Option<Value>> {
        let ordered = |test: fn(Ordering) -> bool, left, right| {
            order(left, right).map(|order| order.is_some_and(test))
        };
        Ok(Some(match (name, operands) {
            ("+" | "add" | "ts_add" | "tangent_add", [left, right]) => {
                self.combine(Operator::Add, left, right)?
            }
            ("-" | "sub", [left, right]) => self.combine(Operator::Subtract, left, right)?,
            ("*" | "mul" | "ts_scale", [left, right]) => {
                self.combine(Operator::Multiply, left, right)?
            }
            ("/" | "div", [left, right]) => self.combine(Operator::Divide, left, right)?,
            ("neg" | "ts_neg", _) => {
                let whole = self.pack(operands)?;
                self.each(&whole, &|_, scalar| match scalar {
                    Value::Integer(integer) => Ok(Value::Integer(integer.wrapping_neg())),
                    Value::Zero => Ok(Value::Zero),
                    _ => Ok(Value::Float(-float(scalar)?)),
                })?
            }
            ("ts_dot" | "dot", [left, right]) => self.dot(left, right)?,
            ("pow", [base, Value::Integer(exponent)]) => {
                self.float(float(base)?.powf(f64::from(*exponent)))
            }
            ("pow", [base, exponent]) => self.float(float(base)?.powf(float(exponent)?)),
            ("==" | "eq", [left, right]) => Value::Bool(self.equal(left, right)?),
            ("!=" | "ne", [left, right]) => Value::Bool(!self.equal(left, right)?),
            ("<" | "lt", [left, right]) => Value::Bool(ordered(Ordering::is_lt, left, right)?),
            (">" | "gt", [left, right]) => Value::Bool(ordered(Ordering::is_gt, left, right)?),
            ("<=" | "lte", [left, right]) => Value::Bool(ordered(Ordering::is_le, left, right)?),
            (">=" | "gte", [left, right]) => Value::Bool(ordered(Ordering::is_ge, left, right)?),
            ("and", [left, right]) => Value::Bool(truth(left)? & truth(right)?),
            ("or", [left, right]) => Value::Bool(truth(left)? | truth(right)?),
            ("not", [only]) => Value::Bool(!truth(only)?),
            ("to_float", [only]) => self.float(f64::from(integer(only)?)),
            ("bool_to_float", [only]) => Value::Float(f64::from(truth(only)?)),
            ("abs", [Value::Integer(integer)]) => Value::Integer(integer.wrapping_abs()),
            ("max", _) => {
                let values = if let [only] = operands {
                    only.tensor().ok_or_else(misfit)?.1
                } else {
                    operands
                };
                self.spend(values.len() as u64)?;
                let (first, rest) = values
                    .split_first()
                    .ok_or_else(|| End::Trap("max of nothing".into()))?;
                let larger = |best, next| {
                    Ok::<_, End>(if ordered(Ordering::is_gt, best, next)? {
                        best
                    } else {
                        next
                    })
                };
                rest.iter().try_fold(first, larger)?.clone()
            }
            (_, [only]) => match unary(name) {
                Some(function) => self.each(only, &|heap, scalar| {
                    Ok(heap.float(function(float(scalar)?)))
                })?,
                None => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    /// Applies a function to each scalar within a value.
    fn each(
        &mut self,
        value: &Value,
        function: &dyn Fn(&mut Heap, &Value) -> Run<Value>,
    ) -> Run<Value> {
        match value.compound() {
            Some((form @ (Form::Tuple | Form::Tensor(_)), items)) => {
                self.generate(form.clone(), items.len(), |heap, index| {
                    heap.each(&items[index], function)
                })
            }
            _ => function(self, value),
        }
    }

    pub fn zero_like(&mut self, value: &Value) -> Run<Value> {
        self.each(value, &|_, scalar| {
            Ok(match scalar {
                Value::Integer(_) => Value::Integer(0),
                Value::Float(_) => Value::Float(0.0),
                Value::Bool(_) => Value::Bool(false),
                _ => Value::Zero,
            })
        })
    }

    /// Equal shapes combine element by element, and a scalar combines with every element.
    pub fn combine(&mut self, operator: Operator, left: &Value, right: &Value) -> Run<Value> {
        match (left, right) {
            (Value::Zero, other) | (other, Value::Zero) if operator == Operator::Add => {
                return Ok(other.clone());
            }
            (_, Value::Zero) if operator == Operator::Multiply => return Ok(Value::Zero),
            _ => {}
        }
        match (left.compound(), right.compound()) {
            (Some((form, lefts)), Some((other, rights))) => {
                if form != other || lefts.len() != rights.len() {
                    return Err(sizes_differ());
                }
                if operator == Operator::Multiply || !matches!(form, Form::Tuple | Form::Tensor(_))
                {
                    return Err(misfit());
                }
                self.generate(form.clone(), lefts.len(), |heap, at| {
                    heap.combine(operator, &lefts[at], &rights[at])
                })
            }
            (None, Some(_)) => self.each(right, &|heap, right| heap.scalars(operator, left, right)),
            (Some(_), None) => self.each(left, &|heap, left| heap.scalars(operator, left, right)),
            (None, None) => self.scalars(operator, left, right),
        }
    }

    fn scalars(&self, operator: Operator, left: &Value, right: &Value) -> Run<Value> {
        let (left, right) = match (beside(left, right), beside(right, left)) {
            (&Value::Integer(left), &Value::Integer(right)) => {
                return Ok(Value::Integer(match operator {
                    Operator::Add => left.wrapping_add(right),
                    Operator::Subtract => left.wrapping_sub(right),
                    Operator::Multiply => left.wrapping_mul(right),
                    Operator::Divide if right == 0 => {
                        return Err(End::Trap("division by zero".into()));
                    }
                    Operator::Divide => left.wrapping_div(right),
                }));
            }
            (&Value::Float(left), &Value::Integer(right)) if operator == Operator::Multiply => {
                (left, f64::from(right))
            }
            (left, right) => (float(left)?, float(right)?),
        };
        Ok(self.float(match operator {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
        }))
    }

    fn dot(&mut self, left: &Value, right: &Value) -> Run<Value> {
        self.spend(1)?;
        let Some(((form, lefts), (other, rights))) = left.compound().zip(right.compound()) else {
            return self.scalars(Operator::Multiply, left, right);
        };
        if form != other || lefts.len() != rights.len() {
            return Err(sizes_differ());
        }
        lefts
            .iter()
            .zip(rights)
            .try_fold(Value::Float(0.0), |sum, (left, right)| {
                let product = recurse(|| self.dot(left, right))?;
                self.scalars(Operator::Add, &sum, &product)
            })
    }

    pub fn equal(&mut self, left: &Value, right: &Value) -> Run<bool> {
        self.spend(1)?;
        let Some(((form, lefts), (other, rights))) = left.compound().zip(right.compound()) else {
            return Ok(order(left, right)? == Some(Ordering::Equal));
        };
        let same_shape = form == other && lefts.len() == rights.len();
        lefts
            .iter()
            .zip(rights)
            .try_fold(same_shape, |equal, (left, right)| {
                Ok(equal && recurse(|| self.equal(left, right))?)
            })
    }
}
