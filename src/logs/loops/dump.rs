//! The text of a loop's dump: `; Preheader:`, `; Loop:` and `; Exit blocks`, each above its blocks.

use crate::dialects::lines::offset_in;
use crate::dialects::llvm;
use rustc_hash::FxHashSet;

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
