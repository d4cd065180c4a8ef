//! The strings and targets of nodes, while old and new names are both in use.

use super::Editor;
use crate::diff::tree::{Class, Ix, NONE};
use crate::ir::{Build, NodeId, Store, Sym};

impl Editor<'_, '_> {
    /// Gives a node the strings and the target of a new one. A paired definition keeps its name for now.
    pub(super) fn fill(&mut self, at: Ix, node: NodeId) {
        let (entry, ir) = (&self.new[at], self.new_ir);
        let [extra, note] = [ir.extra(entry.id), ir.note(entry.id)].map(|sym| self.import(sym));
        if self.rw.extra(node) != extra {
            self.rw.set_extra(node, extra);
        }
        if self.rw.note(node) != note {
            self.rw.set_note(node, note);
        }
        if entry.target != NONE {
            self.refer(at, node);
        } else if entry.is_free() || !entry.is_named() {
            let text = if entry.is_named() {
                self.interim_name(at)
            } else {
                self.import(ir.name(entry.id))
            };
            self.rw.set_text(node, text);
        }
    }

    pub(super) fn refer(&mut self, at: Ix, node: NodeId) {
        let target = self.new[at].target;
        let name = match self.id(target) {
            Some(target) => {
                self.rw.link(node, target);
                self.rw.text(target)
            }
            None => {
                self.rw.unlink(node);
                self.forward.entry(target).or_default().push(node);
                self.interim_name(target)
            }
        };
        self.rw.set_text(node, name);
    }

    fn import(&mut self, sym: Sym) -> Sym {
        if sym == Sym::EMPTY {
            sym
        } else {
            self.rw.intern(self.new_ir.str(sym))
        }
    }

    /// Old names last until the final step, so a new definition whose name is in use gets a prime meanwhile.
    fn interim_name(&mut self, at: Ix) -> Sym {
        let (old, name) = (self.old, self.import(self.new_ir.text(self.new[at].id)));
        let taken = self.taken.get_or_insert_with(|| {
            let definitions = old
                .all()
                .filter(|&at| matches!(old[at].class, Class::Binder | Class::Block));
            definitions
                .map(|at| (old[at].scope, self.rw.text(old[at].id)))
                .collect()
        });
        if name == Sym::EMPTY || !taken.contains(&(self.new[self.new[at].scope].partner, name)) {
            return name;
        }
        self.rw.intern(&format!("{}'", self.rw.str(name)))
    }

    pub(super) fn take_new_names(&mut self) {
        for at in self.new.all() {
            let (node, model) = (self.made(at), self.new[at].id);
            let differs = |ir: &Store, own: Sym, other: Sym| {
                (own != Sym::EMPTY || other != Sym::EMPTY) && ir.str(own) != self.new_ir.str(other)
            };
            let (name, note) = (self.new_ir.text(model), self.new_ir.note(model));
            let is_definition = matches!(self.new[at].class, Class::Binder | Class::Block);
            let renamed = is_definition && differs(self.rw, self.rw.text(node), name);
            if differs(self.rw, self.rw.note(node), note) {
                let note = self.import(note);
                self.rw.set_note(node, note);
            }
            if renamed {
                let name = self.import(name);
                self.rw.set_text(node, name);
            }
        }
    }
}
