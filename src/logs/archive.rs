//! Where the text of a dump is found again: in memory, in the log's own file, or in a temporary one.

use super::LogFile;
use crate::text::limits::SPOOL_BYTES;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use xxhash_rust::xxh3::xxh3_64;

/// How much text is kept in memory. A file of this size has its distinct dumps copied, so that the
/// next run of the compiler cannot take them away.
const COPIED_BYTES: u64 = 32 << 20;

/// A piece of text in the archive.
#[derive(Clone, Copy)]
pub(super) struct Text {
    home: Home,
    offset: u64,
    hash: u64,
    pub length: u32,
}

impl Text {
    /// What equal texts have in common, wherever they are kept.
    pub fn identity(self) -> (u64, u32) {
        (self.hash, self.length)
    }
}

#[derive(Clone, Copy)]
enum Home {
    Memory,
    Log,
    Spool,
}

#[derive(Default)]
pub(super) struct Archive {
    pub log: Option<Arc<LogFile>>,
    copies: RwLock<String>,
    spool: OnceLock<File>,
    spooled: AtomicU64,
}

impl Archive {
    pub fn new(log: Option<Arc<LogFile>>) -> Archive {
        Archive {
            log,
            ..Archive::default()
        }
    }

    /// Keeps a text, which may stand word for word at an offset of the log.
    pub fn keep(&self, text: &str, offset: Option<u64>) -> Result<Text> {
        let (home, offset) = match (
            self.copy(text, offset.is_some()),
            self.log.as_ref().and(offset),
        ) {
            (Some(offset), _) => (Home::Memory, offset),
            (None, Some(offset)) => (Home::Log, offset),
            (None, None) => (Home::Spool, self.spool(text)?),
        };
        Ok(Text {
            home,
            offset,
            hash: xxh3_64(text.as_bytes()),
            length: text.len() as u32,
        })
    }

    fn copy(&self, text: &str, is_in_log: bool) -> Option<u64> {
        // Of a large file, only what is not in it word for word is worth the memory.
        if is_in_log
            && self
                .log
                .as_ref()
                .is_some_and(|log| log.length > COPIED_BYTES)
        {
            return None;
        }
        let mut copies = self.copies.write().unwrap_or_else(PoisonError::into_inner);
        let offset = copies.len() as u64;
        if offset > COPIED_BYTES {
            return None;
        }
        copies.push_str(text);
        Some(offset)
    }

    fn spool(&self, text: &str) -> Result<u64> {
        let offset = self.spooled.fetch_add(text.len() as u64, Ordering::Relaxed);
        let (fits, limit) = (offset + text.len() as u64 <= SPOOL_BYTES, SPOOL_BYTES >> 30);
        ensure!(
            fits,
            "its distinct dumps are over the limit of {limit} GiB; save it as a plain file first"
        );
        let spool = match self.spool.get() {
            Some(spool) => spool,
            None => {
                let file =
                    tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?;
                self.spool.get_or_init(|| file)
            }
        };
        spool
            .write_all_at(text.as_bytes(), offset)
            .context("cannot write a temporary file; set TMPDIR")?;
        Ok(offset)
    }

    pub fn read(
        &self,
        Text {
            home,
            offset,
            hash,
            length,
        }: Text,
    ) -> Result<String> {
        if let Home::Memory = home {
            let copies = self.copies.read().unwrap_or_else(PoisonError::into_inner);
            return Ok(copies[offset as usize..][..length as usize].to_owned());
        }
        let mut bytes = vec![0; length as usize];
        let result = match home {
            Home::Log => self.log.as_ref().map(|log| log.read_at(&mut bytes, offset)),
            _ => self
                .spool
                .get()
                .map(|spool| spool.read_exact_at(&mut bytes, offset)),
        };
        ensure!(
            matches!(result, Some(Ok(()))) && xxh3_64(&bytes) == hash,
            "the log file has changed since it was opened"
        );
        Ok(String::from_utf8(bytes)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_temporary_file_stops_at_its_limit() {
        let archive = Archive::default();
        archive.spooled.store(SPOOL_BYTES - 3, Ordering::Relaxed);
        let error = archive.spool("four").unwrap_err().to_string();
        assert!(error.contains("limit of 16 GiB"), "{error}");
    }
}
