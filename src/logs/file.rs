//! A file that a compiler may add to, or write again, while irstep reads it.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

/// How many of the bytes that were read last must still be there for the file to count as the same.
const TAIL_BYTES: usize = 1024;

/// It is read by position and never mapped, so whatever happens to it only gives an error.
pub(crate) struct LogFile {
    file: File,
    /// Its length when it was opened.
    pub length: u64,
    /// Where reading ended, and when the file had last been written by then.
    ending: OnceLock<(Tail, SystemTime)>,
}

#[derive(Clone, Default)]
struct Tail {
    end: u64,
    bytes: Vec<u8>,
}

impl LogFile {
    pub fn new(file: File) -> io::Result<Arc<LogFile>> {
        Ok(Arc::new(LogFile {
            length: file.metadata()?.len(),
            file,
            ending: OnceLock::new(),
        }))
    }

    /// Reads from the start. It fails where it would otherwise go on in other content.
    pub fn reader(self: &Arc<LogFile>) -> impl Read + use<> {
        Reader {
            log: self.clone(),
            tail: Tail::default(),
        }
    }

    pub(super) fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(bytes, offset)
    }

    /// A sentence on what has become of the file since it was read to its end, if anything has.
    pub(super) fn change(&self) -> Option<&'static str> {
        let ((tail, written), now) = (self.ending.get()?, self.file.metadata().ok()?);
        if now.nlink() == 0 {
            Some(
                "the file has been replaced or removed since it was opened; this is the earlier log",
            )
        } else if now.len() > tail.end && self.holds(tail) {
            Some("the file has grown since it was read; open it again to see the rest")
        } else if now.len() != tail.end || now.modified().ok()? != *written {
            Some("the file has been overwritten since it was opened; this is the earlier log")
        } else {
            None
        }
    }

    fn holds(&self, tail: &Tail) -> bool {
        let mut bytes = vec![0; tail.bytes.len()];
        self.read_at(&mut bytes, tail.end - tail.bytes.len() as u64)
            .is_ok()
            && bytes == tail.bytes
    }
}

struct Reader {
    log: Arc<LogFile>,
    tail: Tail,
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Reader { log, tail } = self;
        let count = log.file.read_at(buffer, tail.end)?;
        if !log.holds(tail) {
            return Err(io::Error::other(
                "the file was overwritten while it was being read",
            ));
        }
        if count > 0 {
            *tail = Tail {
                end: tail.end + count as u64,
                bytes: buffer[count.saturating_sub(TAIL_BYTES)..count].into(),
            };
        } else if !buffer.is_empty() {
            let written = log.file.metadata()?.modified()?;
            log.ending.get_or_init(|| (tail.clone(), written));
        }
        Ok(count)
    }
}
