//! Interned strings.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// A string that one [`Store`](super::Store) has interned. Equal strings have equal symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sym(pub(super) u32);

impl Sym {
    /// The empty string, in every store.
    pub const EMPTY: Sym = Sym(0);

    /// A small dense number, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub(super) struct Symbols {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    table: HashTable<Sym>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Symbols { text: String::new(), bounds: vec![0], table: HashTable::new() };
        symbols.intern("");
        symbols
    }
}

impl Symbols {
    #[inline]
    pub fn get(&self, sym: Sym) -> &str {
        slice(&self.text, &self.bounds, sym)
    }

    pub fn find(&self, text: &str) -> Option<Sym> {
        self.table.find(FxBuildHasher.hash_one(text), |&sym| self.get(sym) == text).copied()
    }

    pub fn intern(&mut self, text: &str) -> Sym {
        if let Some(sym) = self.find(text) {
            return sym;
        }
        let sym = Sym(self.bounds.len() as u32 - 1);
        self.text.push_str(text);
        self.bounds.push(self.text.len() as u32);
        let hash = |&sym: &Sym| FxBuildHasher.hash_one(slice(&self.text, &self.bounds, sym));
        self.table.insert_unique(hash(&sym), sym, hash);
        sym
    }
}

#[inline]
fn slice<'a>(text: &'a str, bounds: &[u32], sym: Sym) -> &'a str {
    &text[bounds[sym.index()] as usize..bounds[sym.index() + 1] as usize]
}
