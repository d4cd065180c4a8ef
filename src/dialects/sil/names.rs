//! Names that a function does not have yet, in the style of those that it has.

use super::node::View;
use crate::ir::{Build, NodeId, Store, Sym};
use std::fmt::Write;

/// Makes names for one function after another.
#[derive(Default)]
pub(super) struct Names {
    function: Option<NodeId>,
    /// By symbol, the last function that was seen to have that name.
    owners: Vec<Option<NodeId>>,
    values: Style,
    labels: Style,
    /// The name that is being made.
    draft: String,
}

#[derive(Clone, Copy, Default)]
struct Style {
    /// Whether a person chose the names.
    is_spelt: bool,
    next_number: u64,
}

impl Style {
    fn notice(&mut self, name: &str, stem: &str) {
        match name.strip_prefix(stem).map(str::parse::<u32>) {
            Some(Ok(number)) => self.next_number = self.next_number.max(u64::from(number) + 1),
            _ => self.is_spelt |= !name.is_empty(),
        }
    }
}

impl Names {
    pub fn enter(&mut self, ir: &Store, function: NodeId) {
        (self.function, self.values, self.labels) =
            (Some(function), Style::default(), Style::default());
        for block in ir.children(function) {
            self.labels.notice(ir.str(ir.text(block)), "bb");
            self.claim(ir.text(block));
            ir.values(block).for_each(|value| {
                self.values.notice(ir.str(ir.text(value)), "%");
                self.claim(ir.text(value));
            });
        }
    }

    /// A value's name: `%` and the hint if the function spells its values, else the next number.
    pub fn value(&mut self, build: &mut impl Build, hint: &str) -> Sym {
        self.value_after(build, Sym::EMPTY, hint)
    }

    /// The same, with another value's name and a suffix for a hint.
    pub fn value_after(&mut self, build: &mut impl Build, model: Sym, suffix: &str) -> Sym {
        self.draft.clear();
        match build.str(model) {
            _ if !self.values.is_spelt => self.draft.push('%'),
            "" => self.draft.extend(["%", suffix.trim_start_matches('_')]),
            model => self.draft.extend([model, suffix]),
        }
        let is_whole = self.draft != "%";
        self.fresh(build, is_whole, |names| &mut names.values)
    }

    /// A block's label: the hint if the function spells its labels, else `bb` and the next number.
    pub fn label(&mut self, build: &mut impl Build, hint: &str) -> Sym {
        self.draft.clear();
        self.draft
            .push_str(if self.labels.is_spelt { hint } else { "bb" });
        self.fresh(build, self.labels.is_spelt, |names| &mut names.labels)
    }

    /// The draft, with a number unless it is a whole name and is free.
    fn fresh(
        &mut self,
        build: &mut impl Build,
        is_whole: bool,
        style: impl Fn(&mut Names) -> &mut Style,
    ) -> Sym {
        let (stem, mut name) = (
            self.draft.len(),
            is_whole.then(|| build.intern(&self.draft)),
        );
        loop {
            if let Some(name) = name.filter(|&name| self.claim(name)) {
                return name;
            }
            let number = style(self).next_number;
            style(self).next_number += 1;
            self.draft.truncate(stem);
            _ = write!(self.draft, "{number}");
            name = Some(build.intern(&self.draft));
        }
    }

    /// Takes a name for the function, and says whether it was free.
    fn claim(&mut self, name: Sym) -> bool {
        if self.owners.len() <= name.index() {
            self.owners.resize(2 * name.index() + 1, None);
        }
        std::mem::replace(&mut self.owners[name.index()], self.function) != self.function
    }
}
