//! Where the text of a dump is found again: in the log's own file, or in a temporary one.

use crate::limits::SPOOL_BYTES;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use xxhash_rust::xxh3::xxh3_64;

/// A piece of text in the archive.
#[derive(Clone, Copy)]
pub(super) struct Text {
    offset: u64,
    hash: u64,
    pub length: u32,
    is_spooled: bool,
}

/// It reads by position and maps nothing, so a log that is cut or overwritten meanwhile only gives an error.
pub(super) struct Archive {
    log: Option<File>,
    spool: OnceLock<File>,
    spooled: AtomicU64,
}

impl Archive {
    pub fn new(log: Option<File>) -> Archive {
        Archive { log, spool: OnceLock::new(), spooled: AtomicU64::new(0) }
    }

    /// Keeps a text, which may stand word for word at an offset of the log.
    pub fn keep(&self, text: &str, offset: Option<u64>) -> Result<Text> {
        let (hash, length) = (xxh3_64(text.as_bytes()), text.len() as u32);
        if let Some(offset) = offset.filter(|_| self.log.is_some()) {
            return Ok(Text { offset, hash, length, is_spooled: false });
        }
        let offset = self.spooled.fetch_add(u64::from(length), Ordering::Relaxed);
        ensure!(offset < SPOOL_BYTES, "its distinct dumps are over the limit of {} GiB", SPOOL_BYTES >> 30);
        let spool = match self.spool.get() {
            Some(spool) => spool,
            None => {
                let file = tempfile::tempfile().context("cannot make a temporary file; set TMPDIR")?;
                self.spool.get_or_init(|| file)
            }
        };
        spool.write_all_at(text.as_bytes(), offset).context("cannot write a temporary file; set TMPDIR")?;
        Ok(Text { offset, hash, length, is_spooled: true })
    }

    pub fn read(&self, text: Text) -> Result<String> {
        let file = if text.is_spooled { self.spool.get() } else { self.log.as_ref() };
        let mut bytes = vec![0; text.length as usize];
        let is_read = file.is_some_and(|file| file.read_exact_at(&mut bytes, text.offset).is_ok());
        ensure!(is_read && xxh3_64(&bytes) == text.hash, "the file has changed since it was opened");
        Ok(String::from_utf8(bytes)?)
    }
}
