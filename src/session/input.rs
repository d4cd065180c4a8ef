//! From a path to what is in it.

use super::recording::Transcript;
use super::{Compile, Registry};
use crate::dialects;
use crate::logs::{Log, LogFile, Window, formats, refuse_no_break_spaces};
use crate::text::{Source, paste};
use anyhow::{Context, Result, bail};
use flate2::read::MultiGzDecoder;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

/// How many lines may stand above a recording.
const LINES_ABOVE_RECORDING: usize = 500;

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
    /// As [`Registry::open`], with what is built in.
    pub fn open(path: &Path) -> Result<Input> {
        Registry::built_in().open(path)
    }
}

impl Registry {
    /// Opens a file, a folder of dumps, or standard input for `-`, and unpacks gzip and zstd. It
    /// reads no further into a log than it must to know it for one.
    pub fn open(&self, path: &Path) -> Result<Input> {
        Opener::of_path(self, path, 1)
    }

    /// Reads text that is already in memory.
    pub fn open_text(&self, name: &str, text: &str) -> Result<Input> {
        let opener = Opener {
            registry: self,
            name,
            least_banners: 1,
        };
        opener.read(Box::new(Cursor::new(text.to_owned())), None)
    }

    /// Opens a file that must hold one program. That may have the banner of a dump above it.
    pub fn open_program(&self, path: &Path) -> Result<Source> {
        match Opener::of_path(self, path, 2)? {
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

struct Opener<'a> {
    registry: &'a Registry,
    name: &'a str,
    /// How many banners make the text a log.
    least_banners: usize,
}

impl Opener<'_> {
    fn of_path(registry: &Registry, path: &Path, least_banners: usize) -> Result<Input> {
        let is_stdin = path == Path::new("-");
        let name = &if is_stdin {
            "<stdin>".to_owned()
        } else {
            path.display().to_string()
        };
        let opener = Opener {
            registry,
            name,
            least_banners,
        };
        let input = if is_stdin {
            opener.read(Box::new(io::stdin()), None)
        } else {
            opener.open(path)
        };
        input.with_context(|| format!("cannot read {name}"))
    }

    fn open(&self, path: &Path) -> Result<Input> {
        if path.is_dir() {
            return Ok(Input::Log(Box::new(Log::of_folder(
                self.name,
                path,
                &self.registry.formats,
            )?)));
        }
        let file = File::open(path)?;
        if !file.metadata()?.is_file() {
            return self.read(Box::new(file), None);
        }
        let file = LogFile::new(file)?;
        self.read(Box::new(file.reader()), Some(file))
    }

    fn read(&self, mut reader: Box<dyn Read + Send>, file: Option<Arc<LogFile>>) -> Result<Input> {
        let mut magic = Vec::new();
        reader.by_ref().take(4).read_to_end(&mut magic)?;
        let reader = Cursor::new(magic.clone()).chain(reader);
        let (reader, file): (Box<dyn Read + Send>, _) = match magic[..] {
            [0x1f, 0x8b, ..] => (Box::new(MultiGzDecoder::new(reader)), None),
            [0x28, 0xb5, 0x2f, 0xfd] => (Box::new(zstd::Decoder::new(reader)?), None),
            _ if let Some(why) = formats::binary_refusal(&magic) => bail!(why),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("it is in UTF-16; save it as UTF-8"),
            [0xfd, b'7', b'z', b'X'] | [b'B', b'Z', b'h', _] | [b'P', b'K', 3, 4] => {
                bail!("of compressed files, irstep reads only gzip and zstd; unpack it into a pipe")
            }
            _ => (Box::new(reader), file),
        };
        self.read_text(Window::new(reader), file)
    }

    fn read_text(&self, mut window: Window, file: Option<Arc<LogFile>>) -> Result<Input> {
        let Registry {
            formats, dialects, ..
        } = self.registry;
        if let Some(format) = window.detect(formats, self.least_banners)? {
            return Ok(Input::Log(Box::new(Log::of_text(
                self.name, window, file, format, formats,
            ))));
        }
        let text = paste::clean(&window.into_bytes()).into_owned();
        paste::refuse_carriage_returns(&text)?;
        if let Some(log) = paste::without_margin(&text, "") {
            let mut window = Window::new(Box::new(Cursor::new(log)));
            if let Some(format) = window.detect(formats, self.least_banners)? {
                return Ok(Input::Log(Box::new(Log::of_text(
                    self.name, window, None, format, formats,
                ))));
            }
        }
        refuse_no_break_spaces(&text, formats)?;
        // Blanks keep the columns in errors true.
        let text = paste::without_margin(&text, " ").unwrap_or(text);
        let signature = (paste::lines_at(&text).take(LINES_ABOVE_RECORDING))
            .find(|(_, line)| Transcript::recognise(line.trim_start().as_bytes()));
        if let Some((start, _)) = signature {
            let end = paste::code_end(&text, start)
                .ok()
                .context("it has a second Markdown fence")?;
            let transcript = Transcript::read(self.name, &paste::blank_above(&text[..end], start))?;
            return Ok(Input::Transcript(Box::new(transcript)));
        }
        let source = Source {
            name: self.name.to_owned(),
            text,
        };
        if dialects::recognise_top(dialects, &source.text).is_none()
            && let Some(why) = formats::refusal(formats, &source.text)
        {
            bail!("{why}");
        }
        Ok(Input::Ir(source))
    }
}
