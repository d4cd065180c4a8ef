//! A small stand-in for the debugger, which drives a recorder.

mod reading;
mod viewers;
mod writing;

use super::{Header, Recorder, Target};
use crate::report::film::Screen;
use crate::session::{Recipe, Registry, Request, Session};
use crate::text::Source;
use ratatui::buffer::Buffer;
use std::path::Path;
use std::time::Duration;

pub const PROGRAM: &str = include_str!("../../../../examples/inserted.flambda");

/// Text that would be markup or a command in some format, if it did not stay text.
pub const HOSTILE: &str = "</pre></script><img src=x onerror=document.title=1337> ``` *a* [b](c) &amp; | \x1b]0;t\x07\u{9b}";

pub fn recipe(name: &str, pipeline: &str) -> Recipe {
    let request = Request {
        pipeline: Some(pipeline.into()),
        ..Request::default()
    };
    Recipe::Passes {
        source: Source::new(name, PROGRAM).into(),
        path: None,
        request,
    }
}

pub fn session(name: &str, pipeline: &str) -> Session {
    Session::open(
        recipe(name, pipeline),
        Registry::built_in(),
        Default::default(),
    )
    .unwrap()
}

pub fn header(session: &mut Session) -> Header<'_> {
    let screen = Screen {
        columns: 120,
        rows: 3,
        dark: true,
        ascii: false,
    };
    Header {
        sessions: vec![session],
        screen,
        setup: Vec::new(),
    }
}

pub fn live(path: &Path, overwrite: bool) -> Target<'_> {
    Target {
        path,
        overwrite,
        is_scripted: false,
    }
}

pub struct User {
    pub recorder: Recorder,
    pub session: Session,
    step: usize,
    time: Duration,
}

impl User {
    pub fn start(path: &Path, name: &str) -> User {
        let mut session = session(name, "lift-lets");
        let recorder = Recorder::create(live(path, false), header(&mut session)).unwrap();
        User {
            recorder,
            session,
            step: 0,
            time: Duration::ZERO,
        }
    }

    pub fn goto(&mut self, step: usize) {
        self.act(&format!("goto {step}"));
        self.step = step;
        let at = self.session.timeline().nth(step).unwrap();
        self.recorder.visit(&mut self.session, (0, at)).unwrap();
        self.draw("");
    }

    pub fn note(&mut self, text: &str) {
        self.act(&format!("note {text}"));
        let at = self.session.timeline().nth(self.step).unwrap();
        self.recorder
            .note(
                &mut self.session,
                (0, at),
                &crate::session::Note::new(text, None),
            )
            .unwrap();
        self.draw(&crate::text::words::visible(text));
    }

    fn act(&mut self, command: &str) {
        self.time += Duration::from_millis(500);
        self.recorder.action(command, self.time).unwrap();
    }

    fn draw(&mut self, note: &str) {
        let lines = [
            format!("step {} │ 漢字 end", self.step),
            format!("{:─<120}", "───────┴"),
            note.to_owned(),
        ];
        self.recorder
            .frame(&Buffer::with_lines(lines), None, self.time)
            .unwrap();
    }
}

/// A finished recording of steps 0, 5, 2 and 5 again, with a note on step 5.
pub fn record(path: &Path, name: &str, note: &str) -> String {
    let mut session = User::start(path, name);
    [0, 5, 2, 5].into_iter().for_each(|step| session.goto(step));
    session.note(note);
    session.recorder.finish().unwrap();
    crate::testing::read(path)
}

/// The same, in a file that is gone afterwards.
pub fn recorded(extension: &str, name: &str, note: &str) -> String {
    record(
        &tempfile::tempdir()
            .unwrap()
            .path()
            .join("s")
            .with_extension(extension),
        name,
        note,
    )
}

/// A terminal of the recorded size.
pub fn terminal() -> vt100::Parser {
    vt100::Parser::new(3.try_into().unwrap(), 120.try_into().unwrap(), 0)
}
