//! The banners of LLVM's two pass managers.

use super::suspects::is_loop_pass;
use crate::dialects::lines::{is_number, offset_in};
use crate::logs::Moment;

#[derive(Clone, Copy)]
pub(super) struct Banner<'t> {
    pub kind: Kind,
    pub pass: &'t str,
    pub scope: Scope<'t>,
    /// How much of its line it takes. The body may start on the same line.
    pub length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Start,
    Before,
    After,
    /// No dump, since the pass changed nothing.
    Unchanged,
    /// No dump, though the pass may have changed something.
    Hidden,
    /// No dump, since nothing is left.
    Deleted,
    /// No dump, since it is a pass manager or the like.
    Ignored,
}

/// What a pass ran on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope<'t> {
    /// The module, or something that the banner does not name.
    Unnamed,
    Function(&'t str),
    /// A loop of this function.
    Loop(&'t str),
    /// A component of the call graph. Its pass manager erases dead functions without a banner.
    Component,
}

impl<'t> Banner<'t> {
    pub fn read(line: &'t str) -> Option<Banner<'t>> {
        let mut starts = ["; *** ", "*** ", "# *** "].into_iter();
        let (words, rest) = split(starts.find_map(|start| line.strip_prefix(start))?, " ***")?;
        let (kind, words) = kind_and_words(words)?;
        let (pass, mut scope) = pass_and_scope(words);
        let mut length = line.len();
        if let Some(function) = rest.strip_prefix(" (function: ") {
            scope = Scope::Function(function.trim_end_matches(')'));
        } else if rest.starts_with("; ") || rest.starts_with("define ") {
            // The legacy manager ends no line after the banner of a call graph pass.
            (scope, length) = (Scope::Component, offset_in(line, rest));
        }
        Some(Banner {
            kind,
            pass,
            scope,
            length,
        })
    }

    /// The one function that it names.
    pub fn function(&self) -> Option<&'t str> {
        match self.scope {
            Scope::Function(name) | Scope::Loop(name) => Some(name),
            Scope::Unnamed | Scope::Component => None,
        }
    }

    pub fn has_dump(&self) -> bool {
        matches!(self.kind, Kind::Start | Kind::Before | Kind::After)
    }

    pub fn moment(&self) -> Moment {
        match self.kind {
            Kind::Start => Moment::State,
            Kind::Before => Moment::Before,
            Kind::After => Moment::After,
            Kind::Unchanged | Kind::Hidden | Kind::Deleted => Moment::Undumped,
            Kind::Ignored => Moment::Ignored,
        }
    }
}

/// What the words between the stars announce, and those of them that name a pass and its unit.
fn kind_and_words(words: &str) -> Option<(Kind, &str)> {
    const ENDINGS: [(&str, Kind); 4] = [
        (" omitted because no change", Kind::Unchanged),
        (" filtered out", Kind::Hidden),
        (" (invalidated)", Kind::After),
        ("", Kind::After),
    ];
    if words == "IR Dump At Start" {
        Some((Kind::Start, ""))
    } else if let Some(words) = words.strip_prefix("IR Dump Before ") {
        Some((Kind::Before, words))
    } else if let Some(words) = words.strip_prefix("IR Dump After ") {
        ENDINGS
            .iter()
            .find_map(|&(ending, kind)| Some((kind, words.strip_suffix(ending)?)))
    } else if let Some(words) = words.strip_prefix("IR Deleted After ") {
        Some((Kind::Deleted, words))
    } else if let Some(words) = words.strip_prefix("IR Pass ") {
        let destroyer = words
            .strip_suffix(" invalidated")
            .filter(|pass| destroys_loops(pass));
        Some(destroyer.map_or((Kind::Ignored, ""), |pass| (Kind::Hidden, pass)))
    } else {
        let (_, words) = words
            .strip_prefix("Dump of ")?
            .split_once("IR Before Last Pass ")?;
        Some((
            Kind::Before,
            words
                .trim_end_matches(" Started")
                .trim_end_matches(" Filtered Out"),
        ))
    }
}

/// As [`str::split_once`], which takes longer to set up than a banner takes to search. `words` start with a blank.
fn split<'t>(text: &'t str, words: &str) -> Option<(&'t str, &'t str)> {
    let mut blanks = memchr::memchr_iter(b' ', text.as_bytes());
    blanks.find_map(|at| Some((&text[..at], text[at..].strip_prefix(words)?)))
}

fn destroys_loops(pass: &str) -> bool {
    is_loop_pass(pass) && !pass.contains("PassManager") && !pass.contains("Adaptor")
}

fn pass_and_scope(words: &str) -> (&str, Scope<'_>) {
    let numbered = words
        .split_once('-')
        .filter(|(ordinal, _)| is_number(ordinal));
    let words = numbered.map_or(words, |(_, words)| words);
    let Some((pass, unit)) = split(words, " on ") else {
        return (words, Scope::Unnamed);
    };
    let scope = match split(unit, " in function ") {
        Some((_, function)) => Scope::Loop(function),
        None if matches!(unit, "[module]" | "") || unit.contains("Loop at depth") => Scope::Unnamed,
        None if unit.starts_with('(') => Scope::Component,
        // The prose name of a legacy pass.
        None if unit.contains(" (") => return (words, Scope::Unnamed),
        None => Scope::Function(unit),
    };
    (pass, scope)
}
