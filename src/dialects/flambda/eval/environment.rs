//! Where the values of variables and symbols are. Nothing is prepared before a run reaches it.

use super::heap::{Address, CLOSURE_TAG, Heap, Region, Run, Value, fault};
use super::lifetimes::Visits;
use super::literal;
use super::stdlib;
use crate::dialects::flambda::term::{
    Binding, Capture, Kind, PREDEFINED, Set, Term, function_named, number, parent,
};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, NodeMap, Store};

/// One activation of a function or an item.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    /// Where its variables start on the stack.
    pub base: usize,
    pub function: NodeId,
    /// The set of closures through which it was called.
    pub closures: Option<Address>,
}

/// What a run has learnt about a binder or a function.
struct Record {
    node: NodeId,
    /// A variable's place in its frame or its closure. For a function, how many places are given out.
    place: Option<usize>,
    visits: Visits,
}

pub(super) struct Environment<'a> {
    ir: &'a Store,
    pub frame: Frame,
    stack: Vec<Value>,
    /// For each node, one more than the index of its record.
    indices: Vec<u32>,
    records: Vec<Record>,
    /// The values of symbols, by their binders, and of literals.
    pub constants: NodeMap<Value>,
}

impl<'a> Environment<'a> {
    pub fn new(ir: &'a Store) -> Environment<'a> {
        Environment {
            ir,
            frame: Frame {
                base: 0,
                function: ir.root(),
                closures: None,
            },
            stack: Vec::new(),
            indices: vec![0; ir.id_bound()],
            records: Vec::new(),
            constants: NodeMap::default(),
        }
    }

    #[inline]
    fn record(&mut self, node: NodeId) -> &mut Record {
        let index = &mut self.indices[node.index()];
        if *index == 0 {
            self.records.push(Record {
                node,
                place: None,
                visits: Visits::default(),
            });
            *index = self.records.len() as u32;
        }
        &mut self.records[*index as usize - 1]
    }

    /// Notes that a binding or a function is reached while so many regions are open.
    #[inline]
    pub fn visit(&mut self, binder: NodeId, open_regions: usize) {
        let visits = &mut self.record(binder).visits;
        visits.times += 1;
        visits.open_regions += open_regions as u64;
    }

    pub fn visits(&self) -> impl Iterator<Item = (NodeId, Visits)> + '_ {
        self.records
            .iter()
            .map(|record| (record.node, record.visits))
    }

    pub fn forget_visits(&mut self) {
        self.records
            .iter_mut()
            .for_each(|record| record.visits = Visits::default());
    }

    /// Where the frame of a call from the current one starts.
    pub fn top(&mut self) -> usize {
        self.frame.base + self.record(self.frame.function).place.unwrap_or(0)
    }

    #[inline]
    pub fn bind(&mut self, binder: NodeId, value: Value) {
        let place = self.record(binder).place.unwrap_or_else(|| {
            let given = self.record(self.frame.function).place.get_or_insert(0);
            let place = std::mem::replace(given, *given + 1);
            *self.record(binder).place.insert(place)
        });
        let at = self.frame.base + place;
        if self.stack.len() <= at {
            self.stack.resize(at + 1, Value::Undefined);
        }
        self.stack[at] = value;
    }

    #[inline]
    pub fn get(&mut self, heap: &Heap, variable: NodeId) -> Run {
        let ir = self.ir;
        let value = ir.target(variable).and_then(|binder| {
            let holder = ir.parent(binder)?;
            match Kind::of(ir, holder) {
                Kind::FreeVar => self.captured(heap, self.frame.closures?, binder),
                Kind::Function if ir.prev(binder).is_none() => {
                    Some(Value::Closure(self.frame.closures?, holder))
                }
                _ => self.local(binder),
            }
        });
        value.map_or_else(
            || fault(format!("{} has no value", ir.str(ir.name(variable)))),
            Ok,
        )
    }

    /// The value of a variable of the current frame.
    #[inline]
    pub fn local(&mut self, binder: NodeId) -> Option<Value> {
        let place = self.record(binder).place?;
        self.stack.get(self.frame.base + place).copied()
    }

    /// What a set of closures holds for one of its inner variables.
    pub fn captured(&mut self, heap: &Heap, closures: Address, inner: NodeId) -> Option<Value> {
        let set = self.ir.ancestors(inner).nth(3)?;
        let at = heap.span(closures).nth(self.record(inner).place? + 1)?;
        (heap.set_of(closures) == Some(set)).then(|| heap.fields[at])
    }

    /// Builds a set of closures. Its first field says which set it is.
    pub fn capture(&mut self, heap: &mut Heap, set: Set, region: Region) -> Run<Address> {
        let ir = self.ir;
        let mut fields = vec![Value::Code(set.node)];
        for (place, entry) in ir
            .children(set.free_vars)
            .map(|entry| Capture::of(ir, entry))
            .enumerate()
        {
            self.record(entry.inner).place = Some(place);
            fields.push(self.get(heap, entry.outer)?);
        }
        heap.object(CLOSURE_TAG, &fields, region)
    }

    /// The value of a symbol or a literal, which is built once.
    pub fn constant(&mut self, heap: &mut Heap, node: NodeId) -> Run {
        let ir = self.ir;
        let key = ir.target(node).unwrap_or(node);
        if let Some(&value) = self.constants.get(&key) {
            return Ok(value);
        }
        let text = ir.str(ir.text(key));
        let value = match Kind::of(ir, key) {
            Kind::Immediate | Kind::Allocated => {
                heap.rounded
                    .extend(literal::rounded_floats(text).map(str::to_owned));
                literal::constant(heap, text)?
            }
            Kind::Symbol if let Some(name) = text.strip_prefix(PREDEFINED) => {
                heap.exception(name)?
            }
            Kind::SymbolBinder if Kind::of(ir, parent(ir, key)) == Kind::Definition => {
                // Stands in while the definition is built, in case that leads back here.
                self.constants.insert(key, Value::Undefined);
                recurse(|| self.define(heap, Binding::of(ir, parent(ir, key))))?
            }
            Kind::Symbol if heap.world.is_seeded() => heap.world.import(text),
            Kind::Symbol if let Some(function) = stdlib::closure(text) => function,
            _ => Value::Foreign(ir.text(key)),
        };
        self.constants.insert(key, value);
        Ok(value)
    }

    fn define(&mut self, heap: &mut Heap, Binding { binder, value }: Binding) -> Run {
        let ir = self.ir;
        match Term::of(ir, value) {
            Term::Set(set) => self.capture(heap, set, 0).map(Value::Object),
            Term::ProjectClosure { function, set } => {
                let set = self.constant(heap, set)?;
                heap.project_closure(set, function)
            }
            Term::Block { fields } => {
                let block = heap.object(
                    number(ir, value) as u8,
                    &vec![Value::Undefined; fields.iter(ir).count()],
                    0,
                )?;
                self.constants.insert(binder, Value::Object(block));
                for (at, field) in heap.span(block).zip(fields.iter(ir)) {
                    heap.fields[at] = self.constant(heap, field)?;
                }
                Ok(Value::Object(block))
            }
            _ => self.constant(heap, value),
        }
    }
}

impl Heap<'_> {
    fn set_of(&self, closures: Address) -> Option<NodeId> {
        match self.fields.get(self.span(closures))?.first()? {
            Value::Code(set) => Some(*set),
            _ => None,
        }
    }

    /// The closure of a function, from its set or from a sibling's closure.
    pub fn project_closure(&self, source: Value, label: NodeId) -> Run {
        let ir = self.ir;
        match (
            self.look(source)?,
            ir.target(label).and_then(|name| function_named(ir, name)),
        ) {
            (Value::Object(closures) | Value::Closure(closures, _), Some(function))
                if self.set_of(closures) == ir.parent(function) =>
            {
                Ok(Value::Closure(closures, function))
            }
            (Value::Opaque(set), _) => Ok(Value::Opaque(set.part(ir.str(ir.name(label))))),
            _ => self.mismatch(source, &format!("the set of {}", ir.str(ir.name(label)))),
        }
    }
}
