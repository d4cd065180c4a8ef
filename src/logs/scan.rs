//! Cutting a stream into sections, each a banner and what follows it. Only a few reads are held at a time.

use super::Format;
use crate::dialects::lines::offset_in;
use crate::dialects::recognise;
use crate::text::limits::FILE_BYTES;
use crate::text::paste::clean;
use anyhow::{Result, ensure};
use memchr::memmem::Finder;
use memchr::{memchr, memchr_iter, memrchr};
use rustc_hash::FxHashSet;
use std::borrow::Cow;
use std::io::{self, Read};
use std::sync::LazyLock;
use std::sync::mpsc::SyncSender;

const CHUNK: usize = 128 << 10;
const LONGEST_BANNER: usize = 64 << 10;

/// The part of a stream that has been read and not yet used.
pub(crate) struct Window {
    reader: Box<dyn Read + Send>,
    /// Its first `filled` bytes are the window.
    buffer: Vec<u8>,
    filled: usize,
    /// How far the window holds whole lines, or the last line of the stream.
    lines_end: usize,
    /// Where the window starts in the stream.
    offset: u64,
    pub is_at_end: bool,
}

impl Window {
    pub fn new(reader: Box<dyn Read + Send>) -> Window {
        Window {
            reader,
            buffer: Vec::new(),
            filled: 0,
            lines_end: 0,
            offset: 0,
            is_at_end: false,
        }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.buffer.truncate(self.filled);
        self.buffer
    }

    pub fn position(&self) -> u64 {
        self.offset + self.filled as u64
    }

    /// Reads what is at hand. A failure ends the stream.
    pub fn advance(&mut self) -> Result<()> {
        let start = self.filled;
        self.buffer.resize(self.buffer.len().max(start + CHUNK), 0);
        let result = loop {
            match self.reader.read(&mut self.buffer[start..start + CHUNK]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result,
            }
        };
        self.filled += result.as_ref().map_or(0, |&count| count);
        self.is_at_end = self.filled == start;
        let last_line = memrchr(b'\n', &self.buffer[start..self.filled]).map(|at| start + at + 1);
        self.lines_end = if self.is_at_end {
            start
        } else {
            last_line.unwrap_or(self.lines_end)
        };
        result?;
        let limit = FILE_BYTES >> 20;
        ensure!(
            self.filled as u64 <= FILE_BYTES,
            "a program or a dump is over the size limit of {limit} MiB"
        );
        Ok(())
    }

    /// Reads on until the stream shows itself to be a log with at least this many banners, or ends.
    pub fn detect(
        &mut self,
        formats: &[&'static Format],
        least: usize,
    ) -> Result<Option<&'static Format>> {
        // A banner after other text proves nothing: that may be a margin, or a comment in a program.
        let search = |&format| (Banners::new(format, &[]), 0, FxHashSet::default());
        let mut searches: Vec<_> = formats.iter().map(search).collect();
        while !self.is_at_end {
            self.advance()?;
            let mut found = Vec::new();
            for (banners, count, different) in &mut searches {
                while let Some(start) = banners.next(self) {
                    *count += 1;
                    different.insert(self.buffer[start..banners.searched].trim_ascii().to_vec());
                    if *count >= least && different.len() >= banners.format.least_banners {
                        found.push((start, banners.format));
                        break;
                    }
                }
            }
            if let Some(&(_, format)) = found.iter().min_by_key(|&&(start, _)| start) {
                return Ok(Some(format));
            }
        }
        Ok(None)
    }

    fn discard(&mut self, count: usize) {
        if count > 0 {
            self.buffer.copy_within(count..self.filled, 0);
            (self.filled, self.lines_end) = (self.filled - count, self.lines_end - count);
            self.offset += count as u64;
        }
    }
}

/// Finds the banners of one format in a window.
struct Banners {
    format: &'static Format,
    marker: Finder<'static>,
    openers: &'static [&'static str],
    /// The start of the first line that has not been searched.
    searched: usize,
}

impl Banners {
    fn new(format: &'static Format, openers: &'static [&'static str]) -> Banners {
        Banners {
            format,
            openers,
            marker: Finder::new(format.marker),
            searched: 0,
        }
    }

    /// The start of the next banner.
    fn next(&mut self, window: &Window) -> Option<usize> {
        let bytes = &window.buffer[..window.lines_end];
        while let Some(at) = self
            .marker
            .find(&bytes[self.searched..])
            .map(|at| self.searched + at)
        {
            let start = memrchr(b'\n', &bytes[..at]).map_or(0, |at| at + 1);
            self.searched =
                memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length + 1);
            let line = &bytes[start..self.searched.min(start + LONGEST_BANNER)];
            if self.is_banner(line) {
                return Some(start);
            }
            if let Some(stray) = self.stray_text(line) {
                return Some(start + stray);
            }
        }
        self.searched = bytes.len();
        None
    }

    fn is_banner(&self, line: &[u8]) -> bool {
        let line = clean(line);
        // With carriage returns for line ends, the whole log would pass for its first banner.
        (self.format.is_banner)(line.trim_ascii_end()) && !line.trim_ascii_end().contains('\r')
    }

    /// How much stands before a banner on its line, such as a progress message. A banner in quotes is none.
    fn stray_text(&self, line: &[u8]) -> Option<usize> {
        let start = self.openers.iter().find_map(|opener| {
            let mut ends = self
                .marker
                .find_iter(line)
                .map(|at| at + self.format.marker.len());
            ends.find_map(|end| Some(line[..end].strip_suffix(opener.as_bytes())?.len()))
        })?;
        let is_quoted =
            memchr_iter(b'"', &line[..start]).count() % 2 == 1 || line[..start].ends_with(b"'");
        (!is_quoted && self.is_banner(&line[start..])).then_some(start)
    }
}

/// Refuses the no-break spaces of a web page where they indent a line, or hide a banner or the start of code.
/// They may be meant elsewhere, so they are not replaced.
pub(crate) fn refuse_no_break_spaces(text: &str, formats: &[&Format]) -> Result<()> {
    const SPACE: &str = "\u{a0}";
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(SPACE));
    if FINDER.find(text.as_bytes()).is_some() {
        for line in text.lines().filter(|line| line.contains(SPACE)) {
            let plain = line.replace(SPACE, " ");
            let is_banner = |format: &&Format| (format.is_banner)(plain.trim_end());
            let hides_code = || recognise(&plain).is_some() && recognise(line).is_none();
            ensure!(
                !(line.starts_with(SPACE) || formats.iter().any(is_banner) || hides_code()),
                "it has no-break spaces, as a web page does, in `{}`; replace them with plain ones",
                &plain[..plain.floor_char_boundary(60)].trim()
            );
        }
    }
    Ok(())
}

/// A banner and its body, or the text above the first banner.
pub(super) struct Scanned<'t> {
    pub text: &'t str,
    /// The index of the banner's format.
    pub format: usize,
    /// Where the text stands in the stream, if it stands there word for word.
    offset: Option<u64>,
    pub is_last: bool,
}

impl Scanned<'_> {
    /// Where a text stands in the stream, if it is a slice of this one.
    pub fn offset_of(&self, part: &str) -> Option<u64> {
        let is_slice = self.text.as_bytes().as_ptr_range().contains(&part.as_ptr());
        let start = is_slice.then(|| offset_in(self.text, part))?;
        Some(self.offset? + start as u64)
    }
}

/// The sections that one read has completed.
#[derive(Default)]
pub(super) struct Batch {
    text: String,
    /// The end of each section in the text, its format, and its offset in the stream.
    sections: Vec<(usize, usize, Option<u64>)>,
    is_last: bool,
    /// How much of the stream has been read.
    pub position: u64,
    /// Why the stream ends early, if it does.
    pub cut: Option<anyhow::Error>,
    /// Why nothing can be read after these sections, if that is so.
    pub failure: Option<anyhow::Error>,
}

impl Batch {
    pub fn sections(&self) -> impl Iterator<Item = Scanned<'_>> {
        let mut start = 0;
        (1..)
            .zip(&self.sections)
            .map(move |(count, &(end, format, offset))| Scanned {
                text: &self.text[std::mem::replace(&mut start, end)..end],
                format,
                offset,
                is_last: self.is_last && count == self.sections.len(),
            })
    }
}

pub(super) struct Scanner {
    window: Window,
    searches: Vec<Banners>,
    /// The format of the section at the start of the window.
    format: usize,
}

impl Scanner {
    pub fn new(window: Window, formats: &[&'static Format]) -> Scanner {
        let search = |format: &&'static Format| Banners::new(format, format.openers);
        Scanner {
            window,
            searches: formats.iter().map(search).collect(),
            format: 0,
        }
    }

    /// Sends batches until the stream ends or fails, or nobody listens.
    pub fn run(mut self, batches: &SyncSender<Batch>) {
        let mut read = Ok(());
        loop {
            let mut batch = Batch {
                position: self.window.position(),
                ..Batch::default()
            };
            // An archive that is cut short, or a file that is overwritten, still gives the dumps up to the cut.
            batch.failure = match read {
                Err(error) if !self.window.is_at_end => Some(error),
                read => {
                    batch.cut = read.err();
                    self.drain(&mut batch).err()
                }
            };
            let is_over = self.window.is_at_end || batch.failure.is_some();
            if batches.send(batch).is_err() || is_over {
                return;
            }
            read = self.window.advance();
        }
    }

    /// Moves each section that the window holds whole to a batch.
    fn drain(&mut self, batch: &mut Batch) -> Result<()> {
        let (window, mut banners) = (&self.window, Vec::new());
        for (format, search) in self.searches.iter_mut().enumerate() {
            banners.extend(std::iter::from_fn(|| Some((search.next(window)?, format))));
        }
        banners.sort_unstable();
        // Only one format may have a line, though another takes its start for stray text.
        banners.dedup_by(|later, first| memchr(b'\n', &window.buffer[first.0..later.0]).is_none());
        let formats = Vec::from_iter(self.searches.iter().map(|search| search.format));
        batch
            .text
            .reserve(banners.last().map_or(0, |&(end, _)| end));
        let mut hand_over = |start: usize, end: usize, format| {
            let text = clean(&window.buffer[start..end]);
            refuse_no_break_spaces(&text, &formats)?;
            let offset = matches!(text, Cow::Borrowed(_)).then_some(window.offset + start as u64);
            batch.text.push_str(&text);
            batch.sections.push((batch.text.len(), format, offset));
            anyhow::Ok(())
        };
        let mut start = 0;
        for (end, format) in banners {
            hand_over(start, end, std::mem::replace(&mut self.format, format))?;
            start = end;
        }
        if window.is_at_end {
            hand_over(start, window.filled, self.format)?;
            batch.is_last = true;
        }
        self.searches
            .iter_mut()
            .for_each(|search| search.searched -= start);
        self.window.discard(start);
        Ok(())
    }
}
