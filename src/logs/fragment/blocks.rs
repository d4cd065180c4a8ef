//! A function or a fragment as blocks of lines.

use crate::dialects::lines::{is_number, offset_in};
use crate::dialects::llvm;
use rustc_hash::FxHashMap;
use std::ops::Range;
use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The part of a fragment that a block is printed under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Preheader,
    Loop,
    Exit,
}

pub(super) struct Block<'t> {
    pub label: &'t str,
    /// All its lines, the label's included.
    pub text: &'t str,
    pub part: Part,
    /// Its instructions, and the hash of each without its names.
    pub lines: Vec<&'t str>,
    pub keys: Vec<u64>,
}

pub(super) struct Body<'t> {
    /// The text up to the first block.
    pub header: &'t str,
    /// The name that an entry without a label has.
    pub entry: String,
    pub blocks: Vec<Block<'t>>,
    pub labels: FxHashMap<&'t str, usize>,
}

/// The number that stands for a name, if it has no name of its own.
pub(super) fn number(name: &str) -> Option<i64> {
    Some(name.trim_end_matches('\''))
        .filter(|digits| is_number(digits))?
        .parse()
        .ok()
}

/// Where each local name of a text stands, without its sigil.
pub(super) fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let at = from + memchr::memchr2(b'%', b'"', &text.as_bytes()[from..])?;
            let is_name = text.as_bytes()[at] == b'%';
            from = llvm::name_end(text, at + usize::from(is_name));
            if is_name {
                return Some(at + 1..from);
            }
        }
    })
}

/// The name that an instruction defines.
pub(super) fn defined(line: &str) -> Option<&str> {
    line.starts_with('%')
        .then(|| &line[1..llvm::name_end(line, 1)])
}

fn key(line: &str) -> u64 {
    let code = &line[..line.find(", !").unwrap_or(line.len())];
    let code = code
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .strip_suffix(" #")
        .unwrap_or(code);
    let (hash, done) = names(code).fold((0, 0), |(hash, done), name| {
        (
            xxh3_64_with_seed(&code.as_bytes()[done..name.start], hash),
            name.end,
        )
    });
    xxh3_64_with_seed(&code.as_bytes()[done..], hash)
}

impl<'t> Body<'t> {
    /// Reads a function, or a fragment of one whose entry has this name. An entry without a label is filed under "".
    pub fn read(text: &'t str, entry: Option<&str>) -> Body<'t> {
        let header_end = if entry.is_none() {
            llvm::header_end(text)
        } else {
            0
        };
        let (header, code) = text.split_at(header_end);
        let parameters = || {
            names(header)
                .filter(|name| is_number(&header[name.clone()]))
                .count()
                .to_string()
        };
        let entry = entry.map_or_else(parameters, str::to_owned);
        let (mut blocks, mut labels) = (Vec::<Block>::new(), FxHashMap::default());
        let (mut part, mut is_repeat) = (Part::Loop, false);
        for line in code.lines().map(str::trim_ascii_end) {
            match line {
                "; Preheader:" => part = Part::Preheader,
                "; Loop:" => part = Part::Loop,
                "; Exit blocks" => part = Part::Exit,
                _ if line.is_empty() || line.starts_with([';', '}']) => {}
                _ => {
                    let label = llvm::label(line);
                    if let Some(label) = label.or(blocks.is_empty().then_some("")) {
                        is_repeat = *labels.entry(label).or_insert(blocks.len()) != blocks.len();
                        if !is_repeat {
                            blocks.push(Block {
                                label,
                                text: line,
                                part,
                                lines: Vec::new(),
                                keys: Vec::new(),
                            });
                        }
                    }
                    let Some(block) = blocks.last_mut().filter(|_| !is_repeat) else {
                        continue;
                    };
                    block.text =
                        &code[offset_in(code, block.text)..offset_in(code, line) + line.len()];
                    let line = line.trim_ascii_start();
                    if label.is_none() && !llvm::is_debug_record(line) {
                        block.lines.push(line);
                        block.keys.push(key(line));
                    }
                }
            }
        }
        Body {
            header,
            entry,
            blocks,
            labels,
        }
    }

    /// What other blocks call a block.
    pub fn name(&self, block: usize) -> &str {
        Some(self.blocks[block].label)
            .filter(|label| !label.is_empty())
            .unwrap_or(&self.entry)
    }

    /// The blocks here that a block branches to.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block]
            .targets()
            .filter_map(|label| self.labels.get(label).copied())
    }

    /// The names that a block defines, its own first.
    pub fn definitions(&self, block: usize) -> impl Iterator<Item = &str> {
        std::iter::once(self.name(block)).chain(
            self.blocks[block]
                .lines
                .iter()
                .filter_map(|line| defined(line)),
        )
    }
}

impl<'t> Block<'t> {
    /// The labels that it branches to.
    pub fn targets(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        let text = self.text;
        text.match_indices("label %")
            .map(move |(at, word)| &text[at + word.len()..llvm::name_end(text, at + word.len())])
    }

    /// The blocks that the comment beside its label lists.
    pub fn predecessors(&self) -> Vec<&'t str> {
        let comment = self
            .text
            .lines()
            .next()
            .and_then(|line| line.split_once("; preds = "))
            .map_or("", |(_, list)| list);
        names(comment).map(|name| &comment[name]).collect()
    }

    pub fn phis(&self) -> impl Iterator<Item = &'t str> {
        self.lines
            .iter()
            .copied()
            .take_while(|line| line.contains(" = phi "))
    }

    /// Whether it holds nothing but phis and a jump.
    pub fn is_edge(&self) -> bool {
        self.lines
            .iter()
            .all(|line| line.contains(" = phi ") || line.starts_with("br label "))
    }

    pub fn is_terminated(&self) -> bool {
        let words = [
            "br ",
            "ret ",
            "resume ",
            "unreachable",
            "]",
            "to label ",
            "indirectbr ",
            "cleanupret ",
            "catchret ",
        ];
        self.lines
            .last()
            .is_some_and(|line| words.iter().any(|word| line.starts_with(word)))
    }
}
