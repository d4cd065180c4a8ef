//! An LLVM loop pass dumps only its loop. This puts such a fragment into the function as it was last seen.
//!
//! Where values are numbered, the fragment and the rest of the function no longer agree on any name. So the fragment's
//! blocks are first matched to the old ones that they stand for, and then the rest is renamed to suit the fragment.

mod blocks;
mod cover;
mod renaming;

use crate::dialects::llvm;
use blocks::{Body, Part};
use cover::Cover;
use renaming::Renaming;
use rustc_hash::FxHashSet;

/// The function with the fragment in the place of its old loop. A loop that is not in it is added only if allowed.
pub(super) fn place(function: &str, fragment: &str, may_add: bool) -> String {
    let old = Body::read(function, None);
    let new = Body::read(fragment, Some(&old.entry));
    let Some(cover) = Cover::find(&old, &new).filter(|cover| may_add || cover.header.is_some())
    else {
        return function.to_owned();
    };
    let renaming = Renaming::new(&old, &new, &cover);
    let mut text = String::with_capacity(function.len() + fragment.len());
    text.push_str(old.header);
    for (is_new, block) in cover.layout(&old, &new) {
        if is_new {
            text.push_str(new.blocks[block].text);
        } else {
            renaming.write(&old.blocks[block], &mut text);
        }
        text.push('\n');
    }
    text + "}\n"
}

/// A fingerprint for each block of a function or a fragment.
pub(super) fn block_fingerprints(text: &str) -> FxHashSet<u64> {
    let blocks = text
        .split("\n\n")
        .map(|block| block.trim_ascii_end().trim_end_matches("\n}"));
    let code = blocks.map(|mut block| {
        while block.starts_with(['\n', ';']) || block.starts_with("define ") {
            block = block.split_once('\n').map_or("", |(_, rest)| rest);
        }
        block
    });
    code.filter(|block| !block.is_empty())
        .map(llvm::fingerprint)
        .collect()
}

/// Whether a fragment has all its lines: each block ends in a terminator, and each exit of the loop is there.
pub(super) fn is_complete(fragment: &str) -> bool {
    let body = Body::read(fragment, Some(""));
    let is_complete = |block: &blocks::Block| {
        block.is_terminated()
            && (block.part == Part::Exit
                || block.targets().all(|label| body.labels.contains_key(label)))
    };
    fragment.ends_with('\n') && !body.blocks.is_empty() && body.blocks.iter().all(is_complete)
}
