//! A function's blocks, and the names that link them.

use super::super::build::Make;
use super::super::lex;
use super::{Reader, Sort};
use crate::ir::{Build, Builder, InsertPoint, NodeId, ParseError, Sym};
use rustc_hash::{FxHashMap, FxHashSet};
use tree_sitter::Node;

/// The names of one function.
#[derive(Default)]
pub(super) struct Scope {
    pub(super) blocks: FxHashMap<Sym, NodeId>,
    values: FxHashMap<Sym, NodeId>,
    /// The uses that came before their definition.
    waiting: FxHashMap<Sym, Vec<NodeId>>,
}

impl Scope {
    /// Defines a value. As in the compiler, its earlier uses join its list newest first, which reverses them.
    pub(super) fn define(&mut self, out: &mut Builder, binder: NodeId) {
        let name = out.text(binder);
        self.values.entry(name).or_insert(binder);
        if !self.waiting.is_empty() {
            self.waiting
                .remove(&name)
                .into_iter()
                .flatten()
                .rev()
                .for_each(|operand| link(out, operand, binder));
        }
    }

    pub(super) fn resolve(&mut self, out: &mut Builder, operand: NodeId) {
        match self.values.get(&out.text(operand)) {
            Some(&binder) => link(out, operand, binder),
            None => self
                .waiting
                .entry(out.text(operand))
                .or_default()
                .push(operand),
        }
    }
}

/// The first use with a type tells the type of a result.
fn link(out: &mut Builder, operand: NodeId, binder: NodeId) {
    out.link(operand, binder);
    if out.note(binder) == Sym::EMPTY {
        out.set_note(binder, out.note(operand));
    }
}

impl<'a> Reader<'a> {
    pub(super) fn body(&mut self, function: NodeId, blocks: &[Node]) -> Result<(), ParseError> {
        let mut scope = Scope::default();
        for block in blocks {
            let label = match self.label(*block) {
                Some(label) => self.out.intern(label),
                None => self.free_label(blocks),
            };
            let node = self.at(*block).block(label);
            self.out.put(node, InsertPoint::Last(function));
            scope.blocks.entry(label).or_insert(node);
        }
        let (mut next, mut tokens) = (self.out.first(function), Vec::new());
        for block in blocks {
            let node = next.expect("each block has a node");
            next = self.out.next(node);
            let mut cursor = block.walk();
            let mut more = cursor.goto_first_child();
            while more {
                let part = cursor.node();
                let made = match self.sort(part) {
                    Sort::Argument => Some(self.parameter(part, &mut scope)),
                    Sort::Instruction => {
                        self.tokens(&mut cursor, &mut tokens);
                        let is_last = part.end_byte() == block.end_byte();
                        Some(self.instruction(&tokens, is_last, &mut scope)?)
                    }
                    _ => None,
                };
                if let Some(made) = made {
                    self.out.put(made, InsertPoint::Last(node));
                }
                more = cursor.goto_next_sibling();
            }
        }
        Ok(())
    }

    fn label(&self, block: Node) -> Option<&'a str> {
        let first = block.child(0)?;
        (self.sort(first) == Sort::Label).then(|| self.text(first))
    }

    /// The label for an entry block that has none: `bb0`, as the compiler prints it, unless another block has that.
    fn free_label(&mut self, blocks: &[Node]) -> Sym {
        let taken: FxHashSet<&str> = blocks.iter().filter_map(|&it| self.label(it)).collect();
        let mut labels = (0..).map(|number| format!("bb{number}"));
        let free = labels.find(|label| !taken.contains(label.as_str()));
        self.out.intern(&free.expect("the numbers never end"))
    }

    fn parameter(&mut self, argument: Node, scope: &mut Scope) -> NodeId {
        let text = lex::squeeze(self.text(argument));
        let (name, rest) = text.split_once(':').expect("the grammar requires a colon");
        let (ownership, ty) = rest
            .trim_start()
            .split_once('$')
            .expect("the grammar requires a type");
        let (name, ty) = (self.out.intern(name.trim_end()), self.out.intern(ty));
        let parameter = self.at(argument).parameter(name, ownership, ty);
        scope.define(&mut self.out, parameter);
        parameter
    }
}
