//! The words beside a block: its roles in the step, and what the step did to it.

use super::pad;
use super::structure::name;
use crate::graph::{Cfg, Dominators, Vertex, VertexMap};
use crate::ir::{Change, ChangeKind, Provenance, Role, Store};
use crate::timeline::Span;
use crate::view::{Class, Line, Mark};
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// The most tags that one block shows.
const TAGS: usize = 5;

/// A few words about a block or a binding.
#[derive(Clone, PartialEq, Eq)]
pub struct Tag {
    pub words: String,
    pub class: Class,
    pub mark: Option<Mark>,
}

impl Tag {
    pub fn marked(words: impl Into<String>, kind: ChangeKind, role: Role) -> Tag {
        Tag {
            words: words.into(),
            class: Class::Accent,
            mark: Some(Mark { kind, role }),
        }
    }

    /// The word for a role that a block plays.
    pub fn role(role: Role) -> Tag {
        let words = match role {
            Role::Plain => "here",
            Role::Boundary => "boundary",
            Role::Projection => "projection",
            Role::Definition => "definition",
            Role::Use => "use",
            Role::Ancestor => "common ancestor",
            Role::Obstruction => "obstruction",
            Role::Header => "header",
            Role::Link => "link",
            Role::Visible => "now visible",
        };
        Tag::marked(words, ChangeKind::Noted, role)
    }

    pub fn plain(class: Class, words: impl Into<String>) -> Tag {
        Tag {
            words: words.into(),
            class,
            mark: None,
        }
    }
}

/// Adds tags to a line, from a column on.
pub fn push_tags<'a>(line: &mut Line, column: usize, tags: impl Iterator<Item = &'a Tag>) {
    for (index, tag) in tags.enumerate() {
        if index == 0 {
            pad(line, column);
        } else {
            line.push(Class::Faint, ", ");
        }
        line.push(tag.class, &tag.words).mark = tag.mark;
    }
}

/// Tags by block or by node, and what is too long for a tag.
pub struct Tags<K = Vertex> {
    by_key: FxHashMap<K, Vec<Tag>>,
    /// The block or node to look at first.
    pub first: Option<K>,
    pub notes: Vec<Line>,
}

impl<K> Default for Tags<K> {
    fn default() -> Self {
        Tags {
            by_key: FxHashMap::default(),
            first: None,
            notes: Vec::new(),
        }
    }
}

impl Tags {
    /// What a span's changes did to each block, and the roles that they give it.
    pub fn of_step(span: Span, cfg: &Cfg, before: Option<&Cfg>) -> Tags {
        let mut tags = Tags::default();
        let old = before.map(|before| tags.tag_new_graph(span, cfg, before));
        let (noted, changed): (Vec<&Change>, Vec<_>) = span
            .changes
            .iter()
            .partition(|c| c.kind == ChangeKind::Noted);
        let holding = |ir: &Store, node| ir.is_live(node).then(|| cfg.holding(ir, node)).flatten();
        for change in changed {
            let Change {
                node, kind, role, ..
            } = *change;
            let (from, to) = (holding(span.before, node), holding(span.after, node));
            let block = if kind == ChangeKind::Removed {
                from
            } else {
                to
            };
            let Some(block) =
                block.filter(|&block| old.as_ref().is_none_or(|is_plain| is_plain[block]))
            else {
                continue;
            };
            let verb = match kind {
                ChangeKind::Moved if from != to => "moved here",
                ChangeKind::Replaced => "changed",
                // A bare "removed" would read as if the block had gone.
                ChangeKind::Removed => "code removed",
                _ => kind.name(),
            };
            tags.add(block, Tag::marked(verb, kind, role));
            if let Some(from) = from.filter(|&from| kind == ChangeKind::Moved && from != block) {
                tags.add(from, Tag::marked("moved away", kind, role));
            }
        }
        for change in noted {
            match holding(span.after, change.node) {
                Some(block) if change.role == Role::Link => {
                    tags.add(
                        block,
                        Tag::marked(
                            format!("via {}", name(span.after, change.node)),
                            change.kind,
                            change.role,
                        ),
                    );
                }
                Some(block) => tags.add(block, Tag::role(change.role)),
                None => {}
            }
        }
        tags
    }

    /// Tags new blocks and redirected edges, and says for each block whether it has neither.
    fn tag_new_graph(&mut self, span: Span, cfg: &Cfg, before: &Cfg) -> VertexMap<bool> {
        let ir = span.after;
        let mut is_plain = cfg.table(true);
        for (block, node) in cfg.iter() {
            let tag = match (before.vertex(node), ir.origin(node)) {
                (None, Provenance::Cloned(original)) => Tag::marked(
                    format!("copy of {}", name(ir, original)),
                    ChangeKind::Inserted,
                    Role::Plain,
                ),
                (None, _) => Tag::marked("new", ChangeKind::Inserted, Role::Plain),
                (Some(old), _) => {
                    let mut were = before
                        .successors(old)
                        .iter()
                        .map(|&target| before.block(target));
                    let mut are = cfg
                        .successors(block)
                        .iter()
                        .map(|&target| cfg.block(target));
                    let Some(target) = are.find(|&target| were.next() != Some(target)) else {
                        continue;
                    };
                    Tag::marked(
                        format!("now branches to {}", name(ir, target)),
                        ChangeKind::Replaced,
                        Role::Plain,
                    )
                }
            };
            self.add(block, tag);
            is_plain[block] = false;
        }
        let gone = before
            .blocks()
            .iter()
            .filter(|&&node| cfg.vertex(node).is_none());
        let gone: Vec<_> = gone.map(|&node| name(span.before, node)).collect();
        for names in gone.chunks(4).take(4) {
            let mut note = Line::of(Class::Faint, "removed: ");
            note.push(Class::Label, &names.join(" ")).mark = Some(Mark {
                kind: ChangeKind::Removed,
                role: Role::Plain,
            });
            self.notes.push(note);
        }
        if gone.len() > 16 {
            self.notes.push(Line::of(
                Class::Faint,
                &format!("and {} more", gone.len() - 16),
            ));
        }
        is_plain
    }

    /// The old parent of each block that has another one now.
    pub fn of_new_parents(
        ir: &Store,
        now: (&Cfg, &Dominators),
        before: (&Cfg, &Dominators),
    ) -> Tags {
        let mut tags = Tags::default();
        let parent = |(cfg, tree): (&Cfg, &Dominators), block| {
            tree.parent(block).map(|parent| cfg.block(parent))
        };
        for &block in now.1.preorder() {
            let Some(old) = before.0.vertex(now.0.block(block)) else {
                continue;
            };
            let words = match parent(before, old) {
                _ if !before.1.contains(old) => "now reachable".to_owned(),
                was if was == parent(now, block) => continue,
                Some(was) => format!("was under {}", name(ir, was)),
                None => "was a root".to_owned(),
            };
            tags.add(block, Tag::marked(words, ChangeKind::Moved, Role::Plain));
        }
        tags
    }
}

impl<K: Copy + Eq + Hash> Tags<K> {
    pub fn add(&mut self, key: K, tag: Tag) {
        self.first.get_or_insert(key);
        let tags = self.by_key.entry(key).or_default();
        if tag.class == Class::Error && !tags.contains(&tag) {
            tags.insert(0, tag);
            tags.truncate(TAGS);
        } else if tags.len() < TAGS && !tags.contains(&tag) {
            tags.push(tag);
        }
    }

    pub fn of(&self, key: K) -> &[Tag] {
        self.by_key.get(&key).map_or(&[], Vec::as_slice)
    }
}
