//! What one forward walk knows about the value of each variable.

use crate::dialects::flambda::passes::projection::Part;
use crate::dialects::flambda::primitive::Primitive;
use crate::dialects::flambda::term::{
    Binding, Capture, Function, Item, Kind, Set, Term, function_named, number, parent,
};
use crate::dialects::parsing::recurse;
use crate::ir::{NodeId, NodeMap, NodeSet, Store, Sym};
use rustc_hash::FxHashMap;

/// The fields of two blocks are joined this deep. Below, nothing is known.
const JOIN_DEPTH: usize = 8;
/// How many of their fields are joined. Nothing is known of the others.
const JOIN_WIDTH: usize = 128;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
enum Form {
    #[default]
    Unknown,
    /// The code never gives a value.
    Never,
    /// A local value whose region has closed.
    Freed,
    /// An index into the table of blocks.
    Block(u32),
    Set(NodeId),
    /// The closure of the function that has this binder as its name.
    Closure(NodeId),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Approximation {
    form: Form,
    /// The region that holds the value, if it is local.
    region: Option<NodeId>,
}

impl From<Form> for Approximation {
    fn from(form: Form) -> Approximation {
        Approximation { form, region: None }
    }
}

struct Block {
    tag: usize,
    size: usize,
    /// What is known of its first fields.
    fields: Vec<Approximation>,
}

#[derive(Default)]
pub(super) struct Approximations {
    /// By binder. A variable that is missing is unknown.
    known: NodeMap<Approximation>,
    blocks: Vec<Block>,
    /// By name, the set that defines each function, and the table that defines each slot.
    homes: FxHashMap<Sym, NodeId>,
}

impl Approximations {
    pub fn of(ir: &Store) -> Approximations {
        let mut walk = Walk {
            ir,
            table: Self::default(),
            regions: Vec::new(),
            open: NodeSet::default(),
            joins: FxHashMap::default(),
        };
        ir.children(ir.root()).for_each(|item| walk.item(item));
        walk.table
    }

    fn get(&self, binder: NodeId) -> Approximation {
        self.known.get(&binder).copied().unwrap_or_default()
    }

    /// Whether it is safe to read this part of the variable, wherever the variable is in scope.
    pub fn proves(&self, ir: &Store, binder: NodeId, part: Part) -> bool {
        let defines = |home, name| self.homes.get(&name) == Some(&home);
        let set_of = |name| parent(ir, parent(ir, name));
        match (part, self.get(binder).form) {
            (Part::Field(index), Form::Block(block)) => index < self.blocks[block as usize].size,
            (Part::Closure { function }, Form::Set(set)) => defines(set, function),
            (Part::Var { slot, .. }, Form::Closure(name)) => {
                defines(Set::of(ir, set_of(name)).free_vars, slot)
            }
            (Part::Sibling { from, to }, Form::Closure(name)) => {
                ir.text(name) == from && defines(set_of(name), to)
            }
            _ => false,
        }
    }

    /// What the variable is known to be, in few enough words for the side pane.
    pub fn describe(&self, ir: &Store, binder: NodeId) -> String {
        match self.get(binder).form {
            Form::Unknown | Form::Never => "unknown".into(),
            Form::Freed => "freed with its region".into(),
            Form::Block(block) => {
                let Block { tag, size, .. } = &self.blocks[block as usize];
                format!("block tag {tag} size {size}")
            }
            Form::Set(_) => "set of closures".into(),
            Form::Closure(name) => format!("closure {}", ir.str(ir.text(name))),
        }
    }
}

struct Walk<'a> {
    ir: &'a Store,
    table: Approximations,
    regions: Vec<NodeId>,
    /// The same regions, as a set.
    open: NodeSet,
    joins: FxHashMap<(u32, u32), Form>,
}

impl Walk<'_> {
    fn item(&mut self, item: NodeId) {
        let ir = self.ir;
        match Item::of(ir, item) {
            Item::LetSymbol { definitions } => {
                // Functions come last, since they may use any symbol of a recursive group.
                let definitions = definitions
                    .iter(ir)
                    .map(|definition| Binding::of(ir, definition));
                let (sets, others): (Vec<_>, Vec<_>) =
                    definitions.partition(|it| Kind::of(ir, it.value) == Kind::Set);
                sets.iter()
                    .for_each(|set| self.learn(set.binder, Form::Set(set.value).into()));
                others
                    .into_iter()
                    .chain(sets)
                    .for_each(|definition| self.bind(definition));
            }
            Item::InitializeSymbol {
                binder,
                tag,
                fields,
            } => {
                let block = self.block(tag, fields.iter(ir));
                self.learn(binder, block.into());
            }
            Item::Effect { body } => _ = self.term(body),
            Item::Import | Item::End { .. } => {}
        }
    }

    fn learn(&mut self, binder: NodeId, approximation: Approximation) {
        if !matches!(approximation.form, Form::Unknown | Form::Never) {
            self.table.known.insert(binder, approximation);
        }
    }

    fn bind(&mut self, Binding { binder, value }: Binding) {
        let approximation = self.term(value);
        self.learn(binder, approximation);
    }

    fn block(&mut self, tag: usize, fields: impl Iterator<Item = NodeId>) -> Form {
        let fields: Vec<_> = fields.map(|field| self.term(field)).collect();
        self.add(Block {
            tag,
            size: fields.len(),
            fields,
        })
    }

    fn add(&mut self, block: Block) -> Form {
        self.table.blocks.push(block);
        Form::Block(self.table.blocks.len() as u32 - 1)
    }

    fn allocated(&self, form: Form, is_local: bool) -> Approximation {
        Approximation {
            form,
            region: if is_local {
                self.regions.last().copied()
            } else {
                None
            },
        }
    }

    /// What is known at this point about the variable, symbol or slot that a use names.
    fn used(&self, node: NodeId) -> Approximation {
        let known = self
            .ir
            .target(node)
            .map(|binder| self.table.get(binder))
            .unwrap_or_default();
        if known
            .region
            .is_some_and(|region| !self.open.contains(&region))
        {
            Form::Freed.into()
        } else {
            known
        }
    }

    fn field(&self, source: NodeId, index: usize) -> Approximation {
        let Form::Block(block) = self.used(source).form else {
            return Form::Unknown.into();
        };
        self.table.blocks[block as usize]
            .fields
            .get(index)
            .copied()
            .unwrap_or_default()
    }

    fn term(&mut self, node: NodeId) -> Approximation {
        recurse(|| self.approximate(node))
    }

    fn approximate(&mut self, node: NodeId) -> Approximation {
        let ir = self.ir;
        let unknown = Approximation::default();
        match Term::of(ir, node) {
            Term::Var | Term::Symbol => self.used(node),
            Term::Unreachable | Term::Exit { .. } => Form::Never.into(),
            Term::Let { bindings, body } => {
                let mut returns = true;
                for Binding { binder, value } in
                    bindings.iter(ir).map(|binding| Binding::of(ir, binding))
                {
                    let approximation = self.term(value);
                    returns &= approximation.form != Form::Never;
                    self.learn(binder, approximation);
                }
                let result = self.term(body);
                if returns { result } else { Form::Never.into() }
            }
            Term::LetRec { bindings, body } => {
                // Within the group a variable may not have its value yet.
                let values: Vec<_> = bindings
                    .iter(ir)
                    .map(|binding| self.term(Binding::of(ir, binding).value))
                    .collect();
                bindings.iter(ir).zip(values).for_each(|(binding, value)| {
                    self.learn(Binding::of(ir, binding).binder, value)
                });
                self.term(body)
            }
            Term::LetMutable { body, .. } => self.term(body),
            term @ (Term::If { .. } | Term::Switch { .. } | Term::Catch { .. }) => {
                let mut joined = Form::Never.into();
                term.tails(ir, |arm| {
                    let arm = self.term(arm);
                    joined = self.join(joined, arm, JOIN_DEPTH);
                });
                joined
            }
            term @ (Term::StringSwitch { .. } | Term::Try { .. }) => {
                term.tails(ir, |arm| _ = self.term(arm));
                unknown
            }
            Term::While { condition, body } => {
                self.term(condition);
                self.term(body);
                unknown
            }
            Term::For { body, .. } => {
                self.term(body);
                unknown
            }
            Term::Region { body } => {
                self.push_region(node);
                let result = self.term(body);
                self.pop_region();
                result
            }
            Term::Exclave { body } => {
                let closed = self.pop_region();
                let result = self.term(body);
                closed
                    .into_iter()
                    .for_each(|region| self.push_region(region));
                result
            }
            Term::SymbolField { symbol, index } => self.field(symbol, index),
            Term::Primitive { args } => match Primitive::named(ir.str(ir.text(node))) {
                op if op.raises() => Form::Never.into(),
                op if op.makes_immutable_block() => {
                    let block = self.block(op.number as usize, args.iter(ir));
                    self.allocated(block, op.is_local)
                }
                op => args
                    .iter(ir)
                    .next()
                    .zip(op.field())
                    .map_or(unknown, |(source, index)| self.field(source, index)),
            },
            Term::Block { fields } => self.block(number(ir, node), fields.iter(ir)).into(),
            Term::Set(set) => self.set(set),
            Term::ProjectClosure {
                function,
                set: source,
            }
            | Term::MoveWithin {
                to: function,
                closure: source,
                ..
            } => {
                let name = ir
                    .target(function)
                    .filter(|&name| function_named(ir, name).is_some());
                let form = name.map_or(Form::Unknown, Form::Closure);
                match self.used(source) {
                    source if source.form == Form::Freed => source,
                    source => Approximation { form, ..source },
                }
            }
            Term::ProjectVar { slot, closure, .. }
                if matches!(self.used(closure).form, Form::Closure(_)) =>
            {
                self.used(slot)
            }
            Term::ProjectVar { .. }
            | Term::Assign { .. }
            | Term::Apply { .. }
            | Term::Send { .. }
            | Term::Immediate
            | Term::Allocated
            | Term::ReadMutable { .. } => unknown,
        }
    }

    fn push_region(&mut self, region: NodeId) {
        self.regions.push(region);
        self.open.insert(region);
    }

    fn pop_region(&mut self) -> Option<NodeId> {
        self.regions
            .pop()
            .inspect(|region| _ = self.open.remove(region))
    }

    fn set(&mut self, set: Set) -> Approximation {
        let ir = self.ir;
        set.entries(ir)
            .for_each(|entry| self.learn(entry.inner, self.used(entry.outer)));
        let slots = ir
            .children(set.free_vars)
            .map(|entry| (ir.text(Capture::of(ir, entry).inner), set.free_vars));
        self.table.homes.extend(slots);
        let functions = set
            .functions
            .iter(ir)
            .map(|function| Function::of(ir, function));
        for Function { name, .. } in functions.clone() {
            self.table.homes.insert(ir.text(name), set.node);
            self.learn(name, Form::Closure(name).into());
        }
        functions.for_each(|function| _ = self.term(function.body));
        self.allocated(Form::Set(set.node), set.is_local(ir))
    }

    fn join(&mut self, left: Approximation, right: Approximation, depth: usize) -> Approximation {
        let form = match (left.form, right.form) {
            (Form::Never, _) => return right,
            (_, Form::Never) => return left,
            _ if left
                .region
                .zip(right.region)
                .is_some_and(|(left, right)| left != right) =>
            {
                Form::Unknown
            }
            (Form::Block(left), Form::Block(right)) if left == right => Form::Block(left),
            (Form::Block(left), Form::Block(right)) if depth > 0 => {
                self.join_blocks(left, right, depth)
            }
            _ => Form::Unknown,
        };
        Approximation {
            form,
            region: if form == Form::Unknown {
                None
            } else {
                left.region.or(right.region)
            },
        }
    }

    fn join_blocks(&mut self, left: u32, right: u32, depth: usize) -> Form {
        if let Some(&known) = self.joins.get(&(left, right)) {
            return known;
        }
        let [one, other] = [left, right].map(|block| &self.table.blocks[block as usize]);
        let (tag, size) = (one.tag, one.size);
        if (tag, size) != (other.tag, other.size) {
            return Form::Unknown;
        }
        let pairs: Vec<_> = one
            .fields
            .iter()
            .copied()
            .zip(other.fields.iter().copied())
            .take(JOIN_WIDTH)
            .collect();
        let fields = pairs
            .into_iter()
            .map(|(one, other)| self.join(one, other, depth - 1))
            .collect();
        let joined = self.add(Block { tag, size, fields });
        self.joins.insert((left, right), joined);
        joined
    }
}
