//! What a log is made of, and the thread that indexes it.

use super::archive::Archive;
use super::index::IndexUpdate;
use super::indexer::Indexer;
use super::scan::{Scanner, Window};
use super::{Event, Format, FunctionDump, Moment, Parser, Pass, Remark, Section};
use crate::ir::Dialect;
use anyhow::{Context, Result, anyhow};
use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

/// How many reads may wait for the parser.
const BATCHES_AHEAD: usize = 8;

/// One part of a log. The parts are read in order, into one timeline.
pub struct Stream(pub(super) Content);

pub(super) enum Content {
    /// A text in the first of these formats, which may also hold dumps of the others.
    Text(Vec<&'static Format>, Window),
    Files(&'static Format, Vec<PathBuf>),
    State(String, Box<FunctionDump<'static>>),
    Warning(String),
    Remarks(Vec<Remark>),
}

impl Stream {
    /// A compiler's output, such as the pipe from a child process.
    pub fn text(format: &'static Format, reader: impl Read + Send + 'static) -> Stream {
        Stream(Content::Text(vec![format], Window::new(Box::new(reader))))
    }

    /// One function as a pass left it, such as its final assembly.
    pub fn state(pass: &str, symbol: &str, dialect: &'static dyn Dialect, text: String) -> Stream {
        let function = FunctionDump::new(symbol.to_owned(), dialect, text);
        Stream(Content::State(pass.to_owned(), Box::new(function)))
    }

    /// Something that users must know about the whole log.
    pub fn warning(text: impl Into<String>) -> Stream {
        Stream(Content::Warning(text.into()))
    }

    /// Remarks about the pass runs so far.
    pub fn remarks(remarks: Vec<Remark>) -> Stream {
        Stream(Content::Remarks(remarks))
    }
}

/// A question about a function, which is given under the compiler's name for it.
type BySymbol<Answer> = Option<Box<dyn Fn(&str) -> Answer + Send>>;

/// Which functions a log holds, and what it calls them.
#[derive(Default)]
pub struct Options {
    /// Whether to keep a function. The empty name stands for the rest of its module.
    pub keep: BySymbol<bool>,
    /// What to call a function, in place of its demangled name.
    pub title: BySymbol<Option<String>>,
    /// Whether a pass on a module gets a pass run even for each function that it leaves alone.
    pub lists_unchanged: bool,
}

/// Indexes streams in the background, until they end, an error is sent, or nobody listens.
pub(super) fn index(
    streams: impl Iterator<Item = Result<Stream>> + Send + 'static,
    options: Options,
    archive: Arc<Archive>,
) -> Receiver<Result<IndexUpdate>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut reader = Reader {
            indexer: Indexer::new(options, archive),
            sender: sender.clone(),
            bytes: 0,
        };
        let result = catch_unwind(AssertUnwindSafe(|| reader.read_all(streams)));
        // A reader that dies must not pass for one that has reached the end.
        if let Err(error) = result.unwrap_or_else(|_| Err(anyhow!("its reader panicked"))) {
            reader.send().ok();
            sender.send(Err(error)).ok();
        }
    });
    receiver
}

struct Reader {
    indexer: Indexer,
    sender: Sender<Result<IndexUpdate>>,
    /// How much has been read.
    bytes: u64,
}

impl Reader {
    fn read_all(&mut self, streams: impl Iterator<Item = Result<Stream>>) -> Result<()> {
        for stream in streams {
            let Stream(content) = stream?;
            self.read(content)?;
            self.indexer.end_stream();
            self.send()?;
        }

        self.send()
    }

    fn read(&mut self, content: Content) -> Result<()> {
        match content {
            Content::Text(formats, window) => {
                let mut parsers: Vec<_> = formats.iter().map(|format| (format.parser)()).collect();
                self.scan(window, &formats, &mut parsers, None)?;
            }
            Content::Files(format, paths) => {
                let mut parsers = [(format.parser)()];
                for path in paths {
                    let file = File::open(&path).with_context(|| path.display().to_string())?;
                    if file.metadata()?.len() == 0 {
                        let name = path.file_name().unwrap_or_default().display();
                        self.note_loss(format!("the dump {name} is empty"));
                    }
                    let window = Window::new(Box::new(file));
                    self.scan(window, &[format], &mut parsers, Some(&path))?;
                }
            }
            Content::State(pass, function) => {
                self.indexer
                    .add(Event::Pass(Pass::new(&pass, Moment::After)), None)?;
                self.indexer.add(Event::Dump((*function).into()), None)?;
            }
            Content::Warning(text) => self.indexer.add(Event::Warning(&text), None)?,
            Content::Remarks(remarks) => self.indexer.update.remarks.extend(remarks),
        }
        Ok(())
    }

    fn scan(
        &mut self,
        window: Window,
        formats: &[&'static Format],
        parsers: &mut [Box<dyn Parser>],
        file: Option<&Path>,
    ) -> Result<()> {
        let (scanner, start) = (Scanner::new(window, formats), self.bytes);
        // Reading and cutting take as long as parsing, so they get a thread of their own.
        let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
        let thread = std::thread::spawn(move || scanner.run(&sender));
        for mut batch in batches {
            if let Some(error) = batch.cut.take() {
                self.note_loss(format!("the log ends early: {error}"));
            }
            for piece in batch.sections() {
                let section = Section {
                    text: piece.text,
                    is_last: piece.is_last,
                    file,
                };
                let source = Some((formats[piece.format], &piece));
                parsers[piece.format]
                    .parse(section, &mut |event| self.indexer.add(event, source))?;
            }
            self.bytes = start + batch.position;
            batch.failure.map_or_else(|| self.send(), Err)?;
        }
        thread.join().map_err(|_| anyhow!("its reader panicked"))
    }

    /// Warns that a part of the log is missing.
    fn note_loss(&mut self, warning: String) {
        self.indexer.update.is_cut = true;
        self.indexer.update.warnings.push(warning);
    }

    fn send(&mut self) -> Result<()> {
        let update = IndexUpdate {
            bytes: self.bytes,
            ..std::mem::take(&mut self.indexer.update)
        };
        self.sender
            .send(Ok(update))
            .ok()
            .context("the log is closed")
    }
}
