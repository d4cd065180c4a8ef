//! Walks over whole values: comparing them, and showing them.

use super::heap::{CLOSURE_TAG, Heap, OBJECT_TAG, PARTIAL_TAG, Run, STRING_TAG, Value};
use crate::dialects::parsing::recurse;
use std::cmp::Ordering;

impl Heap<'_> {
    /// An opaque value takes the type of the value that it is compared with.
    fn like(&self, value: Value, other: Value) -> Run {
        let Value::Opaque(opaque) = self.look(value)? else {
            return self.look(value);
        };
        Ok(match self.look(other)? {
            Value::Float(..) => Value::Float(opaque.float(), 0),
            Value::Boxed(_, width, _) => Value::Boxed(opaque.integer(), width, 0),
            Value::Object(_) if self.tag(other)? == STRING_TAG => self.world.string(opaque),
            _ => Value::Int(opaque.integer()),
        })
    }

    /// OCaml's structural order. Unless it is `total`, a NaN is unordered.
    pub fn compare(&mut self, left: Value, right: Value, total: bool) -> Run<Option<Ordering>> {
        let mut pending = vec![(left, right)];
        while let Some((left, right)) = pending.pop() {
            self.burn(1)?;
            self.require_room(pending.len())?;
            let order = match (self.like(left, right)?, self.like(right, left)?) {
                (Value::Int(left), Value::Int(right))
                | (Value::Boxed(left, ..), Value::Boxed(right, ..)) => left.cmp(&right),
                (Value::Int(_), _) => Ordering::Less,
                (_, Value::Int(_)) => Ordering::Greater,
                (left, right) if total && left == right => Ordering::Equal,
                (Value::Float(left, _), Value::Float(right, _)) => match left.partial_cmp(&right) {
                    Some(order) => order,
                    None if total => right.is_nan().cmp(&left.is_nan()),
                    None => return Ok(None),
                },
                (left, right) => match (self.tag(left)?, self.tag(right)?) {
                    (CLOSURE_TAG | PARTIAL_TAG, _) => {
                        return self.raise("Invalid_argument", "compare: functional value");
                    }
                    (left, right) if left != right => left.cmp(&right),
                    (STRING_TAG, _) => {
                        let (left, right) = (self.string(left)?, self.string(right)?);
                        self.burn(left.len().min(right.len()) / 8)?;
                        self.bytes[left].cmp(&self.bytes[right])
                    }
                    (OBJECT_TAG, _) => {
                        pending.push((*self.field(left, 1)?, *self.field(right, 1)?));
                        Ordering::Equal
                    }
                    _ => {
                        let (left, right) = (
                            &self.fields[self.block(left)?],
                            &self.fields[self.block(right)?],
                        );
                        pending.extend(left.iter().copied().zip(right.iter().copied()).rev());
                        left.len().cmp(&right.len())
                    }
                },
            };
            if order.is_ne() {
                return Ok(Some(order));
            }
        }
        Ok(Some(Ordering::Equal))
    }

    /// A value in the style of the compiler's constants, cut off if it is large or cyclic.
    pub fn show(&self, value: Value) -> Run<String> {
        self.show_within(value, &mut 200)
    }

    fn show_within(&self, value: Value, budget: &mut usize) -> Run<String> {
        Ok(match self.look(value)? {
            Value::Int(number) => number.to_string(),
            Value::Float(number, _) => format!("{number:?}"),
            Value::Boxed(number, width, _) => {
                format!("{number}{}", if width == 32 { 'l' } else { 'L' })
            }
            Value::Opaque(opaque) => self.world.name(opaque),
            Value::Channel | Value::Code(_) => "<abstract>".into(),
            value => match self.tag(value)? {
                CLOSURE_TAG | PARTIAL_TAG => "<closure>".into(),
                STRING_TAG => format!("{:?}", self.text(value)?),
                tag => {
                    let mut text = format!("[{tag}:");
                    for &field in &self.fields[self.block(value)?] {
                        let Some(left) = budget.checked_sub(1) else {
                            return Ok(text + " ...]");
                        };
                        *budget = left;
                        text = text + " " + &recurse(|| self.show_within(field, budget))?;
                    }
                    text + "]"
                }
            },
        })
    }

    pub fn show_exception(&self, exception: Value) -> String {
        let named = || {
            if matches!(exception, Value::Opaque(_)) {
                return None;
            }
            let fields = &self.fields[self.block(exception).ok()?];
            let is_constant = self.tag(exception).ok()? == OBJECT_TAG;
            let (constructor, args) = if is_constant {
                (&exception, &[][..])
            } else {
                fields.split_first()?
            };
            let name = self
                .text(*self.fields[self.block(*constructor).ok()?].first()?)
                .ok()?;
            let args: Vec<String> = args
                .iter()
                .map(|&arg| self.show(arg).unwrap_or_else(|_| "_".into()))
                .collect();
            Some(if args.is_empty() {
                name
            } else {
                format!("{name}({})", args.join(", "))
            })
        };
        named()
            .or_else(|| self.show(exception).ok())
            .unwrap_or_else(|| "_".into())
    }
}
