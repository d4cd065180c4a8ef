//! Whether a dump changes its function, judged by hashes alone.

use super::FunctionDump;
use super::archive::Archive;
use super::format::trimmed_hash;
use super::index::{Effect, Snapshot};
use super::indexer::{PassAtBanner, Source};
use anyhow::Result;
use std::mem::replace;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

/// What is remembered of a unit, to tell whether the next dump changes it.
#[derive(Default)]
pub(super) struct UnitState {
    pub dialect: &'static str,
    pub title: Arc<str>,
    /// The hash of its last text, and that text's fingerprint if it was whole.
    hash: u64,
    fingerprint: Option<u64>,
    /// The hash of its definitions, if its last dump had any.
    definitions: Option<u64>,
    pub is_seen: bool,
    pub is_present: bool,
    /// The position of the last banner whose dump held it.
    pub last_banner: u32,
    /// The pass that has begun on it and not ended.
    pub begun: Option<PassAtBanner>,
}

impl UnitState {
    pub fn new(dialect: &'static str, title: Arc<str>) -> UnitState {
        UnitState {
            dialect,
            title,
            ..UnitState::default()
        }
    }

    /// Takes in a dump, and says what it does to the unit.
    pub fn observe(
        &mut self,
        dump: &FunctionDump,
        archive: &Archive,
        source: Source,
    ) -> Result<Effect> {
        let keep = |text: &str| {
            archive.keep(
                text,
                source.and_then(|(_, section)| section.offset_of(text)),
            )
        };
        let was_present = replace(&mut self.is_present, true);
        let was_seen = replace(&mut self.is_seen, true);
        let hash = xxh3_64(dump.text.as_bytes());
        let is_same_text = replace(&mut self.hash, hash) == hash;
        if dump.is_loop {
            (self.fingerprint, self.definitions) = (None, None);
            return Ok(Effect::Loop(keep(&dump.text)?));
        }
        let is_same_code = is_same_text || {
            let fingerprint = source.map_or(trimmed_hash as _, |(format, _)| format.fingerprint);
            let fingerprint = fingerprint(&dump.text);
            self.fingerprint.replace(fingerprint) == Some(fingerprint)
        };
        let definitions = dump
            .definitions
            .as_ref()
            .map(|definitions| definitions.hash);
        let effect = match (self.definitions, definitions) {
            _ if !was_seen => Effect::First,
            _ if !was_present || !is_same_code => Effect::Becomes,
            (Some(old), Some(new)) if old != new => Effect::Becomes,
            (None, Some(_)) | (Some(_), None) => Effect::Restated,
            _ => return Ok(Effect::Nothing),
        };
        self.definitions = definitions;
        let texts = Snapshot {
            code: &*dump.text,
            definitions: dump
                .definitions
                .as_ref()
                .map(|definitions| &*definitions.text),
        };
        Ok(effect(texts.try_map(keep)?))
    }
}
