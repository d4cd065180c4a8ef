//! Which definition each name stands for, as a reader goes through the text.

use crate::ir::{Build, Builder, NodeId, Sym};

#[derive(Clone, Copy, Default)]
struct Binding {
    definition: Option<NodeId>,
    /// How many scopes were open at its definition.
    depth: u32,
    /// The last use that waits for a definition, as a position from 1 in [`Scopes::waiting`], or 0.
    waiting: u32,
}

/// The names in scope, and the uses that came before their definitions.
#[derive(Default)]
pub(super) struct Scopes {
    /// By symbol.
    bindings: Vec<Binding>,
    /// Each definition in the open scopes, with the definition and depth that it hides.
    defined: Vec<(Sym, Option<NodeId>, u32)>,
    /// Each use that had to wait, with the one of that name before it.
    waiting: Vec<(NodeId, u32)>,
    /// How many definitions and waiting uses there were when each scope opened.
    open: Vec<(usize, u32)>,
}

impl Scopes {
    pub fn open(&mut self) {
        self.open
            .push((self.defined.len(), self.waiting.len() as u32));
    }

    pub fn close(&mut self) {
        let (defined, _) = self.open.pop().expect("a scope is open");
        for (name, definition, depth) in self.defined.drain(defined..).rev() {
            let binding = &mut self.bindings[name.index()];
            (binding.definition, binding.depth) = (definition, depth);
        }
    }

    #[inline]
    pub fn get(&self, name: Sym) -> Option<NodeId> {
        self.bindings.get(name.index())?.definition
    }

    /// The definition of a name in the innermost scope.
    pub fn get_local(&self, name: Sym) -> Option<NodeId> {
        let binding = self.bindings.get(name.index())?;
        if binding.depth as usize == self.open.len() {
            binding.definition
        } else {
            None
        }
    }

    /// Defines a name, also for the uses above it in this scope.
    #[inline]
    pub fn define(&mut self, ir: &mut Builder, name: Sym, node: NodeId) {
        let since = self.open.last().map_or(0, |&(_, waiting)| waiting);
        let hidden = *self.binding(name);
        self.defined.push((name, hidden.definition, hidden.depth));
        let mut waiting = hidden.waiting;
        while waiting > since {
            let (user, earlier) = self.waiting[waiting as usize - 1];
            ir.link(user, node);
            waiting = earlier;
        }
        self.bindings[name.index()] = Binding {
            definition: Some(node),
            depth: self.open.len() as u32,
            waiting,
        };
    }

    /// Makes the uses of a name from here on wait for its next definition.
    pub fn forget(&mut self, name: Sym) {
        self.binding(name).definition = None;
    }

    /// Keeps a use until its name is defined. If that never happens, it is compared by name.
    pub fn wait(&mut self, name: Sym, user: NodeId) {
        let position = self.waiting.len() as u32 + 1;
        let earlier = std::mem::replace(&mut self.binding(name).waiting, position);
        self.waiting.push((user, earlier));
    }

    #[inline]
    fn binding(&mut self, name: Sym) -> &mut Binding {
        if name.index() >= self.bindings.len() {
            self.bindings
                .resize(2 * name.index() + 64, Binding::default());
        }
        &mut self.bindings[name.index()]
    }
}
