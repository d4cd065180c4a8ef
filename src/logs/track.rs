//! What the index remembers of one unit, to tell by hashes alone whether a dump of it is news.

use super::archive::{Archive, Text};
use super::formats::{Format, Piece};
use super::fragment;
use super::index::Effect;
use super::scan::Section;
use super::suspects::Suspects;
use crate::dialects::lines::offset_in;
use crate::dialects::llvm;
use anyhow::Result;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Default)]
pub(super) struct Track {
    /// The name of the unit's dialect.
    pub dialect: &'static str,
    /// The last whole text that was news.
    whole: Option<Text>,
    /// The hash of the last piece, and the fingerprint of the whole while no loop has changed since.
    hash: u64,
    fingerprint: Option<u64>,
    /// The fingerprints of blocks that are known to be current, once a loop has been dumped.
    blocks: Option<FxHashSet<u64>>,
    /// Whether the last loop that was news holds the changed loop before it, and so shows that one's surroundings.
    pub has_widened: bool,
    pub is_seen: bool,
    pub is_present: bool,
    /// The position of the last banner whose dump held it.
    pub last_run: u32,
    /// The passes that have begun on it and not ended, with their positions.
    pub open: Vec<(Arc<str>, u32)>,
    pub suspects: Suspects,
}

impl Track {
    pub fn new(dialect: &'static str) -> Track {
        Track {
            dialect,
            ..Track::default()
        }
    }

    pub fn is_known_whole(&self) -> bool {
        self.whole.is_some()
    }

    /// Takes in a piece, and says what it does to the unit.
    pub fn observe(
        &mut self,
        piece: &Piece,
        section: &Section,
        format: &Format,
        archive: &Archive,
    ) -> Result<Effect> {
        let hash = xxh3_64(piece.text.as_bytes());
        if std::mem::replace(&mut self.hash, hash) == hash && self.is_present {
            return Ok(Effect::Nothing);
        }
        let keep = || {
            let is_within = section
                .text
                .as_bytes()
                .as_ptr_range()
                .contains(&piece.text.as_ptr());
            let offset = section.offset.filter(|_| is_within);
            archive.keep(
                &piece.text,
                offset.map(|offset| offset + offset_in(section.text, &piece.text) as u64),
            )
        };
        let was_present = std::mem::replace(&mut self.is_present, true);
        let was_seen = std::mem::replace(&mut self.is_seen, true);
        if piece.is_loop {
            let known = match (self.blocks.take(), self.whole) {
                (None, Some(whole)) => fragment::block_fingerprints(&archive.read(whole)?),
                (known, _) => known.unwrap_or_default(),
            };
            let blocks = fragment::block_fingerprints(&piece.text);
            if blocks.is_subset(&known) {
                self.blocks = Some(known);
                return Ok(Effect::Nothing);
            }
            let holds_known =
                blocks.len() > known.len() && 2 * known.intersection(&blocks).count() > known.len();
            self.has_widened = holds_known && self.fingerprint.is_none();
            (self.blocks, self.fingerprint) = (Some(blocks), None);
            let bare = || {
                fragment::place(
                    &format!("{}}}\n", llvm::bare_header(&piece.name)),
                    &piece.text,
                    true,
                )
            };
            return Ok(if was_seen {
                Effect::Loop(keep()?)
            } else {
                Effect::First(archive.keep(&bare(), None)?)
            });
        }
        let fingerprint = Some((format.fingerprint)(&piece.text));
        if std::mem::replace(&mut self.fingerprint, fingerprint) == fingerprint && was_present {
            return Ok(Effect::Nothing);
        }
        let text = keep()?;
        (self.whole, self.blocks) = (Some(text), None);
        Ok(if was_seen {
            Effect::Becomes(text)
        } else {
            Effect::First(text)
        })
    }
}
