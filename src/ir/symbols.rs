//! Interned strings.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::Range;

/// A string that one [`Store`](super::Store) has interned. Equal strings have equal symbols.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sym(pub(super) u32);

impl Sym {
    /// The empty string, in every store.
    pub const EMPTY: Sym = Sym(0);

    /// A small dense number, for side tables.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone)]
pub(super) struct Symbols {
    text: String,
    /// Symbol `n` is `text[bounds[n]..bounds[n + 1]]`.
    bounds: Vec<u32>,
    /// Each symbol with its hash, so that the table grows without reading the text.
    table: HashTable<(u32, Sym)>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols = Symbols {
            text: String::new(),
            bounds: vec![0],
            table: HashTable::new(),
        };
        symbols.intern("");
        symbols
    }
}

impl Symbols {
    #[inline]
    pub fn get(&self, sym: Sym) -> &str {
        self.text.get(self.range(sym)).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.bounds.len() as u32 - 1).map(|index| self.get(Sym(index)))
    }

    /// Makes room for so many more strings, with so many bytes in all.
    pub fn reserve(&mut self, strings: usize, bytes: usize) {
        self.text.reserve(bytes);
        self.bounds.reserve(strings);
        self.table.reserve(strings, |entry| widen(entry.0));
    }

    pub fn find(&self, text: &str) -> Option<Sym> {
        self.find_hashed(hash(text), text)
    }

    pub fn intern(&mut self, text: &str) -> Sym {
        let hash = hash(text);
        self.find_hashed(hash, text).unwrap_or_else(|| {
            let sym = Sym(self.bounds.len() as u32 - 1);
            self.text.push_str(text);
            self.bounds.push(self.text.len() as u32);
            self.table
                .insert_unique(widen(hash), (hash, sym), |entry| widen(entry.0));
            sym
        })
    }

    #[inline]
    fn find_hashed(&self, hash: u32, text: &str) -> Option<Sym> {
        let is_same = |&(known, sym): &(u32, Sym)| known == hash && self.get(sym) == text;
        self.table.find(widen(hash), is_same).map(|entry| entry.1)
    }

    #[inline]
    fn range(&self, sym: Sym) -> Range<usize> {
        self.bounds[sym.index()] as usize..self.bounds[sym.index() + 1] as usize
    }
}

#[inline]
fn hash(text: &str) -> u32 {
    FxBuildHasher.hash_one(text) as u32
}

/// The table reads both ends of a hash.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
