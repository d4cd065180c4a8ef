//! Putting into each line what its references and locations stand for, once the module's definitions are known.

use super::definitions::{Class, Definitions, Expansion};
use super::template::{Meaning, Span, spans};
use super::{Kind, Lines, locations};
use crate::dialects::parsing::recurse;
use crate::ir::{Build, Builder, InsertPoint, NodeId, Store, Sym};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The longest definition that is shown in the place of a reference.
const LONGEST_SHOWN: usize = 60;

/// How a reference counts where the text does not define it.
#[derive(Clone, Copy)]
pub(crate) struct Undefined {
    /// What a verdict calls such things, in the plural.
    pub kind: &'static str,
    /// What it means, if its spelling is only a number that shifts. Otherwise it is compared by name.
    pub placeholder: Option<&'static str>,
}

/// Adds what a template means.
pub(super) fn mean(lines: &Lines, template: &str, meaning: &mut Meaning) {
    spans(template).for_each(|(span, text)| mean_span(lines, span, text, meaning));
}

#[inline]
pub(super) fn mean_span(lines: &Lines, span: Span, text: &str, meaning: &mut Meaning) {
    match span {
        Span::Code | Span::Meant => meaning.push(text),
        Span::Reference => {
            let key = text.trim_ascii_start();
            meaning.push(" ");
            meaning.push((lines.undefined)(key).placeholder.unwrap_or(key));
        }
        _ => {}
    }
}

/// The kinds of thing that the code under `top` refers to, and that its text did not define.
pub(super) fn unseen(lines: &Lines, ir: &Store, top: NodeId) -> Vec<&'static str> {
    let spans = ir
        .subtree(top)
        .flat_map(|node| spans(ir.str(ir.note(node))));
    let kinds: BTreeSet<_> = spans
        .filter(|(span, _)| matches!(span, Span::Reference | Span::Undefined))
        .map(|(_, key)| (lines.undefined)(key.trim_ascii_start()).kind)
        .collect();
    kinds.into_iter().collect()
}

/// Rewrites the lines that refer to definitions. Each comes after the function that it is in.
pub(super) fn resolve(
    lines: &Lines,
    ir: &mut Builder,
    definitions: &Definitions,
    mut referring: Vec<(Option<NodeId>, NodeId)>,
) {
    if definitions.all.is_empty() {
        return;
    }
    let mut resolver = Resolver {
        lines,
        definitions,
        expansions: &definitions.expand(lines),
        is_used: vec![false; definitions.all.len()],
        stacks: FxHashMap::default(),
        identities: Identities::default(),
        holders: BTreeMap::new(),
    };
    referring.sort_by_key(|&(function, _)| function);
    for group in referring.chunk_by(|a, b| a.0 == b.0) {
        resolver.function(ir, group);
    }
    resolver.add_the_rest(ir);
}

/// Tells apart the objects of equal text that one function refers to, by the order in which it first does.
///
/// That is done for each function alone, so that a change in one does not show in another.
#[derive(Default)]
struct Identities<'r> {
    /// How many of the function's references lead straight to each definition.
    references: FxHashMap<usize, usize>,
    /// How many objects of each meaning have been met.
    counts: FxHashMap<&'r str, u64>,
    known: FxHashMap<usize, u64>,
}

struct Resolver<'r> {
    lines: &'r Lines,
    definitions: &'r Definitions<'r>,
    expansions: &'r [Expansion<'r>],
    is_used: Vec<bool>,
    /// The inlining stack for each spelling of a location.
    stacks: FxHashMap<String, String>,
    identities: Identities<'r>,
    /// For each object with an identity, the functions that refer to it, and what it is to each.
    holders: BTreeMap<usize, Vec<(Sym, u64)>>,
}

impl Resolver<'_> {
    fn function(&mut self, ir: &mut Builder, group: &[(Option<NodeId>, NodeId)]) {
        self.identities = Identities::default();
        let all_spans = group
            .iter()
            .flat_map(|&(_, line)| spans(ir.str(ir.note(line))));
        for (_, key) in all_spans.filter(|(span, _)| *span == Span::Reference) {
            if let Some(at) = self.definitions.position(key) {
                *self.identities.references.entry(at).or_default() += 1;
                self.is_used[at] = true;
            }
        }
        let mut meaning = Meaning::new(self.lines.spacing);
        for &(_, line) in group {
            let template = self.template(ir.str(ir.note(line)));
            let note = ir.intern(&template);
            ir.set_note(line, note);
            if Kind::of(ir, line) != Kind::Function {
                meaning.clear();
                mean(self.lines, &template, &mut meaning);
                let extra = ir.intern(&meaning.text);
                ir.set_extra(line, extra);
            }
        }
        let name = group[0].0.map_or(Sym::EMPTY, |function| ir.text(function));
        for (&at, &identity) in &self.identities.known {
            if self.definitions.all[at].class == Class::Distinct {
                self.holders.entry(at).or_default().push((name, identity));
            }
        }
    }

    fn template(&mut self, unresolved: &str) -> String {
        let (mut template, mut is_inlined) = (String::new(), false);
        for (span, text) in spans(unresolved).filter(|(_, text)| !text.is_empty()) {
            let definition = (span == Span::Reference).then(|| self.definitions.position(text));
            let follows_inlined = std::mem::take(&mut is_inlined);
            match (span, definition.flatten()) {
                (_, Some(at)) => is_inlined = self.reference(text, at, &mut template),
                (Span::Folded, _) if follows_inlined => {}
                (Span::Location, _) => self.location(text, &mut template),
                _ => span.push(&mut template, text),
            }
        }
        template
    }

    /// Adds a reference with its meaning, and says whether that is shown in its place.
    fn reference(&mut self, spelling: &str, at: usize, template: &mut String) -> bool {
        let (definition, expansion) = (&self.definitions.all[at], &self.expansions[at]);
        Span::Detail.push(template, spelling);
        let mut meaning = format!(" {}", expansion.meaning);
        if expansion.has_identity {
            meaning += &format!(" {{{:x}}}", self.identity(at));
        }
        Span::Meant.push(template, &meaning);
        if let Some(key) = expansion.undefined {
            Span::Undefined.push(template, key);
        }
        let is_shown = definition.class == Class::Inline
            && expansion.parts.is_empty()
            && definition.text.len() <= LONGEST_SHOWN
            && !definition.text.contains('\n');
        if is_shown {
            let blanks = &spelling[..spelling.len() - spelling.trim_ascii_start().len()];
            Span::Folded.push(template, &[blanks, definition.text].concat());
        }
        is_shown
    }

    /// A hash of which objects a definition leads to.
    fn identity(&mut self, at: usize) -> u64 {
        if let Some(&identity) = self.identities.known.get(&at) {
            return identity;
        }
        let expansion = &self.expansions[at];
        // An object with a single reference, as most loops' are, gets no number that would shift when another goes.
        let is_shared = expansion.is_part || self.identities.references.get(&at) != Some(&1);
        let mut identity = 0;
        if is_shared && self.definitions.all[at].class == Class::Distinct {
            let count = self
                .identities
                .counts
                .entry(&expansion.meaning)
                .or_default();
            *count += 1;
            identity = *count;
        }
        self.identities.known.insert(at, identity);
        for &part in &expansion.parts {
            if self.expansions[part].has_identity {
                let part = recurse(|| self.identity(part));
                identity = xxh3_64_with_seed(&part.to_le_bytes(), identity);
            }
        }
        self.identities.known.insert(at, identity);
        identity
    }

    fn location(&mut self, spelling: &str, template: &mut String) {
        Span::Location.push(template, spelling);
        let stack = self
            .stacks
            .entry(spelling.to_owned())
            .or_insert_with(|| locations::encode(&(self.lines.locate)(spelling, self.definitions)));
        if !stack.is_empty() {
            Span::Stack.push(template, stack);
        }
    }

    /// Adds a node for each definition that says something which no line that refers to it does: one that nothing
    /// refers to, or an object that several functions share. They are sorted, since their order means nothing.
    fn add_the_rest(self, ir: &mut Builder) {
        let mut rest = Vec::new();
        for (at, expansion) in self.expansions.iter().enumerate() {
            let is_used = self.is_used[at] || expansion.is_part;
            if self.definitions.all[at].class == Class::Standalone && !is_used {
                rest.push((expansion.meaning.clone(), at));
            }
        }
        for (&at, holders) in self.holders.iter().filter(|(_, holders)| holders.len() > 1) {
            let holder =
                |&(name, identity): &(Sym, u64)| format!("{} <{identity:x}>", ir.str(name));
            let holders = BTreeSet::from_iter(holders.iter().map(holder));
            let holders = Vec::from_iter(holders).join(", ");
            rest.push((
                format!("{} shared by {holders}", self.expansions[at].meaning),
                at,
            ));
        }
        rest.sort();
        for (meaning, at) in rest {
            let (definition, mut template) = (&self.definitions.all[at], String::new());
            // With the details, it is printed where it stood.
            Span::Folded.push(
                &mut template,
                &format!("\n{} = {}", definition.key, definition.text),
            );
            let (node, root) = (ir.make(Kind::Definition, Sym::EMPTY), ir.root());
            let (extra, note) = (ir.intern(&meaning), ir.intern(&template));
            ir.set_extra(node, extra);
            ir.set_note(node, note);
            ir.put(node, InsertPoint::Last(root));
        }
    }
}
