//! The text of a loop's dump: `; Preheader:`, `; Loop:` and `; Exit blocks`, each above its blocks.

use super::names::{blocks_of, number};
use crate::dialects::lines::offset_in;
use crate::dialects::llvm;
use crate::ir::{Build, Builder, Dialect, InsertPoint, NodeId, Store, Sym};
use crate::logs::replay::parse;
use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// The part of a loop's dump that a block is printed under.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::logs) enum Part {
    Preheader,
    Loop,
    Exit,
}

pub(in crate::logs) struct Block<'t> {
    /// An entry block may have none.
    pub label: &'t str,
    /// All its lines, the label's included.
    pub text: &'t str,
    pub part: Part,
}

/// The blocks of a loop's dump, or of a function. An exit that is printed twice is given once.
pub(in crate::logs) fn blocks(text: &str) -> Vec<Block<'_>> {
    let (mut blocks, mut part) = (Vec::<Block>::new(), Part::Loop);
    for line in text.lines().map(str::trim_ascii_end) {
        match line {
            "; Preheader:" => part = Part::Preheader,
            "; Loop:" => part = Part::Loop,
            "; Exit blocks" => part = Part::Exit,
            _ if line.is_empty() || line.starts_with([';', '}']) || line.starts_with("define ") => {
            }
            _ => match (llvm::label(line), blocks.last_mut()) {
                (None, Some(block)) => {
                    block.text =
                        &text[offset_in(text, block.text)..offset_in(text, line) + line.len()];
                }
                (label, _) => blocks.push(Block {
                    label: label.unwrap_or_default(),
                    text: line,
                    part,
                }),
            },
        }
    }
    let mut seen = FxHashSet::default();
    blocks.retain(|block| seen.insert(block.label));
    blocks
}

/// Whether a loop's dump has all its lines: each block ends in a terminator, and each exit is there.
pub(in crate::logs) fn is_complete(text: &str) -> bool {
    const LAST_LINES: [&str; 9] = [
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
    let blocks = blocks(text);
    let labels: FxHashSet<&str> = blocks.iter().map(|block| block.label).collect();
    let is_complete = |block: &Block| {
        let last = block
            .text
            .lines()
            .last()
            .unwrap_or_default()
            .trim_ascii_start();
        let mut targets = block.text.split("label %").skip(1);
        LAST_LINES.iter().any(|start| last.starts_with(start))
            && (block.part == Part::Exit
                || targets.all(|rest| labels.contains(&rest[..llvm::name_end(rest, 0)])))
    };
    text.ends_with('\n') && !blocks.is_empty() && blocks.iter().all(is_complete)
}

/// What stands in the place of the function's closing brace.
pub(super) const CLOSING: &str = "; Only this loop is dumped, with its preheader and exits.";

/// A loop's dump, as a function without a header.
pub(super) struct LoopDump {
    pub ir: Store,
    pub function: NodeId,
    /// In the function's order, as far as their numbers show it.
    pub blocks: Vec<(NodeId, Part)>,
    /// The label of the loop's header.
    pub header: Sym,
}

impl LoopDump {
    /// `entry` is what the function's entry is called if it has no label.
    pub fn read(dialect: &dyn Dialect, text: &str, entry: &str) -> Result<LoopDump> {
        let printed = blocks(text);
        let mut code = llvm::bare_header("loop");
        for block in &printed {
            if block.label.is_empty() {
                code.extend([entry, ":\n"]);
            }
            code.extend([block.text, "\n"]);
        }
        let mut ir = Builder::from(parse(dialect, &(code + "}\n"))?);
        let function = *dialect.functions(&ir).first().context("it is not a loop")?;
        if let Some(header) = ir.first(function) {
            ir.put(header, InsertPoint::Last(ir.root()));
        }
        let closing = ir.intern(CLOSING);
        ir.set_note(function, closing);
        let mut blocks = Vec::new();
        for (node, block) in blocks_of(dialect, &ir, function).into_iter().zip(&printed) {
            if block.label.is_empty() {
                ir.set_note(node, Sym::EMPTY);
            }
            blocks.push((node, block.part));
        }
        let header = blocks
            .iter()
            .find(|(_, part)| *part == Part::Loop)
            .context("it is not a loop")?;
        let header = ir.text(header.0);
        blocks.sort_by_key(|&(block, _)| number(&ir, block));
        Ok(LoopDump {
            ir: ir.finish(),
            function,
            blocks,
            header,
        })
    }

    pub fn part(&self, wanted: Part) -> Vec<NodeId> {
        let blocks = self.blocks.iter().filter(|&&(_, part)| part == wanted);
        blocks.map(|&(block, _)| block).collect()
    }

    /// Makes it the same function as an old one, with its blocks in the same order. The compiler
    /// lists a loop's blocks in an order of its own, which is no change.
    pub fn arranged_like(self, dialect: &dyn Dialect, old: &Store, function: NodeId) -> LoopDump {
        let old_blocks = blocks_of(dialect, old, function).into_iter().zip(0..);
        let places: FxHashMap<&str, usize> = old_blocks
            .map(|(block, at)| (old.str(old.text(block)), at))
            .collect();
        let (mut ir, mut place) = (Builder::from(self.ir), 0);
        let mut order = Vec::new();
        for &(block, _) in &self.blocks {
            if number(&ir, block).is_none() {
                // A new block stays behind the one that it is printed after.
                place = places.get(ir.str(ir.text(block))).copied().unwrap_or(place);
            }
            order.push((number(&ir, block).map_or(place, |_| 0), block));
        }
        order.sort_by_key(|&(place, _)| place);
        for (_, block) in order {
            ir.put(block, InsertPoint::Last(self.function));
        }
        let [name, meaning] =
            [old.text(function), old.extra(function)].map(|sym| ir.intern(old.str(sym)));
        ir.set_text(self.function, name);
        ir.set_extra(self.function, meaning);
        LoopDump {
            ir: ir.finish(),
            ..self
        }
    }
}
