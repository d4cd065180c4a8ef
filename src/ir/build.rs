//! Making nodes, for parsers and for passes.

use super::store::{Cell, InsertPoint, NodeId, Provenance, Store};
use super::symbols::Sym;
use std::ops::Deref;

/// Declares a dialect's node kinds: an enum that converts to the store's `u16`, and back with `of(ir, node)`.
#[macro_export]
macro_rules! kinds {
    ($(#[$doc:meta])* $vis:vis enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $vis enum $name { $($(#[$variant_doc])* $variant),+ }

        impl $name {
            /// The kind of a node of this dialect.
            #[inline]
            pub fn of(ir: &$crate::ir::Store, node: $crate::ir::NodeId) -> $name {
                [$($name::$variant),+][usize::from(ir.kind(node))]
            }
        }

        impl From<$name> for u16 {
            #[inline]
            fn from(kind: $name) -> u16 {
                kind as u16
            }
        }
    };
}

/// What typed constructors build with, so that one set of them serves a dialect's parser and its passes.
///
/// None of this is shown to the user as a change: a pass states its changes with the rewriter's own verbs.
pub trait Build: Deref<Target = Store> {
    /// Interns a string.
    fn intern(&mut self, text: &str) -> Sym;

    /// Makes a node that is not yet in the tree.
    fn make(&mut self, kind: impl Into<u16>, text: Sym) -> NodeId;

    /// Puts a node, new or old, at an insertion point. Use it to assemble new code, and for old code that is only re-indented.
    fn put(&mut self, node: NodeId, insert_at: InsertPoint);

    /// Makes `node` the newest use of `target`.
    fn link(&mut self, node: NodeId, target: NodeId);

    /// Sets [`Store::text`].
    fn set_text(&mut self, node: NodeId, text: Sym);

    /// Sets [`Store::extra`].
    fn set_extra(&mut self, node: NodeId, extra: Sym);

    /// Sets [`Store::note`].
    fn set_note(&mut self, node: NodeId, note: Sym);

    /// Makes a node that holds these children.
    fn make_with(
        &mut self,
        kind: impl Into<u16>,
        text: Sym,
        children: impl IntoIterator<Item = NodeId>,
    ) -> NodeId {
        let node = self.make(kind, text);
        for child in children {
            self.put(child, InsertPoint::Last(node));
        }
        node
    }

    /// Makes a node that refers to `target`.
    fn make_use(&mut self, kind: impl Into<u16>, target: NodeId) -> NodeId {
        let node = self.make(kind, self.text(target));
        self.link(node, target);
        node
    }
}

/// Fills a new store from text. It records nothing.
pub struct Builder {
    store: Store,
    offset: u32,
}

impl Builder {
    /// Starts a store that holds only its root.
    pub fn new(root_kind: impl Into<u16>) -> Builder {
        Builder {
            store: Store::new(root_kind.into()),
            offset: 0,
        }
    }

    /// As [`Builder::new`], with room for a short text of this length, so that many small stores are made quickly.
    pub(crate) fn for_text(root_kind: impl Into<u16>, bytes: usize) -> Builder {
        let mut builder = Builder::new(root_kind);
        builder.store.reserve_for_text(bytes.min(1 << 20));
        builder
    }

    /// Says at which byte of the input the next nodes start.
    #[inline]
    pub fn at(&mut self, offset: usize) -> &mut Builder {
        self.offset = offset as u32;
        self
    }

    /// The finished program.
    pub fn finish(self) -> Store {
        self.store
    }
}

/// Goes on with a program that was read before, to make another input of it.
impl From<Store> for Builder {
    fn from(mut store: Store) -> Builder {
        store.truncate();
        Builder { store, offset: 0 }
    }
}

impl Deref for Builder {
    type Target = Store;

    #[inline]
    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Build for Builder {
    fn intern(&mut self, text: &str) -> Sym {
        self.store.intern(text)
    }

    fn make(&mut self, kind: impl Into<u16>, text: Sym) -> NodeId {
        self.store
            .push(kind.into(), text, Provenance::Input(self.offset))
    }

    fn put(&mut self, node: NodeId, insert_at: InsertPoint) {
        self.store.apply(self.placing(node, Some(insert_at)));
    }

    fn link(&mut self, node: NodeId, target: NodeId) {
        self.store.apply(self.linking(node, Some(target)));
    }

    fn set_text(&mut self, node: NodeId, text: Sym) {
        self.store.apply(self.writing(node, Cell::Text, text));
    }

    fn set_extra(&mut self, node: NodeId, extra: Sym) {
        self.store.apply(self.writing(node, Cell::Extra, extra));
    }

    fn set_note(&mut self, node: NodeId, note: Sym) {
        self.store.apply(self.writing(node, Cell::Note, note));
    }
}
