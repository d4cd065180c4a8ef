//! Function names as people read them.

use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Gives different functions different titles, and one function the same title in every IR.
#[derive(Default)]
pub(super) struct Titles {
    /// The number of the current compilation, from 1, and its name.
    compilation: (usize, String),
    /// The titles of the current compilation, by symbol.
    by_symbol: FxHashMap<Arc<str>, Arc<str>>,
    /// For a dialect and a title, the compilation that had it first and how many functions have it.
    uses: FxHashMap<(&'static str, String), (usize, usize)>,
}

impl Titles {
    /// Starts a compilation, and gives its name.
    pub fn start_compilation(&mut self, name: &str) -> String {
        let number = self.compilation.0 + 1;
        let name = match name {
            "" => format!("compilation {number}"),
            name => name.to_owned(),
        };
        self.by_symbol.clear();
        self.compilation = (number, name.clone());
        name
    }

    /// The number of the current compilation.
    pub fn compilation(&self) -> usize {
        self.compilation.0
    }

    /// `f`, or `f (b.c)` if an earlier compilation has an `f`, or `f #2` if this one has.
    pub fn unique(&mut self, symbol: &Arc<str>, dialect: &'static str, title: String) -> Arc<str> {
        if title.is_empty() {
            return title.into();
        }
        let (number, name) = &self.compilation;
        let title = match self.uses.get(&(dialect, title.clone())) {
            Some((first, _)) if first != number => format!("{title} ({name})"),
            _ => title,
        };
        let (_, count) = self
            .uses
            .entry((dialect, title.clone()))
            .or_insert((*number, 0));
        *count += 1;
        let numbered = || match *count {
            1 => title.into(),
            count => format!("{title} #{count}").into(),
        };
        self.by_symbol
            .entry(symbol.clone())
            .or_insert_with(numbered)
            .clone()
    }
}
