//! From a path to what is in it.

use super::Compile;
use super::recording::Transcript;
use crate::logs::{Log, LogFile, Window, formats};
use crate::text::Source;
use crate::text::paste::{self, clean};
use anyhow::{Context, Result, bail, ensure};
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

/// What a file holds, going by its content.
pub enum Input {
    /// One program.
    Ir(Source),
    /// A compiler's dumps, which are being indexed in the background.
    Log(Box<Log>),
    /// A source file, or a command line, for a compiler to run on.
    Compile(Compile),
    /// A recorded session.
    Transcript(Box<Transcript>),
}

impl Input {
    /// Opens a file, a folder of dumps, or standard input for `-`, and unpacks gzip and zstd. It reads no further into a
    /// log than it must to know it for one.
    pub fn open(path: &Path) -> Result<Input> {
        Input::open_with(path, 1)
    }

    /// Reads text that is already in memory.
    pub fn of_text(name: &str, text: &str) -> Result<Input> {
        Input::read(name, Box::new(Cursor::new(text.to_owned())), None, 1)
    }

    /// Opens a path, whose text is a log if it has at least this many banners.
    fn open_with(path: &Path, banners: usize) -> Result<Input> {
        let name = if path == Path::new("-") {
            "<stdin>".to_owned()
        } else {
            path.display().to_string()
        };
        let open = || {
            if path == Path::new("-") {
                return Input::read(&name, Box::new(io::stdin()), None, banners);
            }
            if path.is_dir() {
                return Ok(Input::Log(Box::new(Log::of_folder(
                    &name,
                    path,
                    formats::ALL,
                )?)));
            }
            let file = File::open(path)?;
            if !file.metadata()?.is_file() {
                return Input::read(&name, Box::new(file), None, banners);
            }
            let file = LogFile::new(file)?;
            Input::read(&name, Box::new(file.reader()), Some(file), banners)
        };
        open().with_context(|| format!("cannot read {name}"))
    }

    fn read(
        name: &str,
        mut reader: Box<dyn Read + Send>,
        file: Option<Arc<LogFile>>,
        banners: usize,
    ) -> Result<Input> {
        let mut magic = Vec::new();
        reader.by_ref().take(4).read_to_end(&mut magic)?;
        let reader = Cursor::new(magic.clone()).chain(reader);
        let (reader, file): (Box<dyn Read + Send>, _) = match magic[..] {
            [0x1f, 0x8b, ..] => (Box::new(MultiGzDecoder::new(reader)), None),
            [0x28, 0xb5, 0x2f, 0xfd] => (Box::new(zstd::Decoder::new(reader)?), None),
            [b'B', b'C', 0xc0, 0xde] => bail!("it is LLVM bitcode; llvm-dis turns that into text"),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("it is in UTF-16; save it as UTF-8"),
            [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', _] | [b'P', b'K', 3, 4] => {
                bail!("of compressed files, irstep reads only gzip and zstd; unpack it into a pipe")
            }
            _ => (Box::new(reader), file),
        };
        let mut window = Window::new(reader);
        if let Some(format) = window.detect(formats::ALL, banners)? {
            return Ok(Input::Log(Box::new(Log::of_text(
                name,
                window,
                file,
                format,
                formats::ALL,
            ))));
        }
        let bytes = window.into_bytes();
        let text = clean(&bytes).into_owned();
        // No-break spaces hide banners too.
        let is_cleaned = text.len() != bytes.len();
        drop(bytes);
        if let Some(margin) = paste::banner_margin(&text, |line| {
            formats::ALL.iter().any(|format| (format.is_banner)(line))
        })
        .filter(|margin| !margin.is_empty() || is_cleaned)
        {
            let log = paste::without_margin(&text, margin);
            let mut window = Window::new(Box::new(Cursor::new(log)));
            if let Some(format) = window.detect(formats::ALL, banners)? {
                return Ok(Input::Log(Box::new(Log::of_text(
                    name,
                    window,
                    None,
                    format,
                    formats::ALL,
                ))));
            }
        }
        ensure!(
            text.contains('\n') || !text.trim().contains('\r'),
            "its lines end in carriage returns alone"
        );
        let text = paste::unquoted(text);
        let signature = paste::first_lines(&text)
            .find(|(_, line)| Transcript::recognise(line.trim_start().as_bytes()));
        Ok(match signature {
            Some((start, _)) => {
                let end = paste::trailer(&text, start).unwrap_or(text.len());
                let end = paste::events_end(&text[..end]).max(start);
                Input::Transcript(Box::new(Transcript::read(
                    name,
                    &paste::blanked(&text, start..end),
                )?))
            }
            None => Input::Ir(Source {
                name: name.to_owned(),
                text,
            }),
        })
    }
}

impl Source {
    /// Opens a file that must hold one program. That may have the banner of a dump above it.
    pub fn open(path: &Path) -> Result<Source> {
        match Input::open_with(path, 2)? {
            Input::Ir(source) => Ok(source),
            Input::Compile(_) => bail!(
                "{} is to be compiled, but this needs one program",
                path.display()
            ),
            Input::Transcript(_) => bail!(
                "{} is a recorded session, but this needs one program",
                path.display()
            ),
            Input::Log(log) => bail!(
                "{} is a compiler's log, but this needs one program",
                log.name()
            ),
        }
    }
}
