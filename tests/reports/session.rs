//! A small stand-in for the debugger, which drives a recorder.

use crate::common;
use irstep::report::transcript::{Header, Origin, Recorder, Screen, Target};
use irstep::text::Source;
use irstep::timeline::{Timeline, Trace};
use ratatui::buffer::Buffer;
use std::path::Path;
use std::time::Duration;

pub const PROGRAM: &str = include_str!("../../examples/inserted.flambda");

/// Text that would be markup or a command in some format, if it did not stay text.
pub const HOSTILE: &str = "</pre></script><img src=x onerror=document.title=1337> ``` *a* [b](c) &amp; | \x1b]0;t\x07\u{9b}";

pub fn header(name: &str, pipeline: &str) -> Header {
    let source = Source::new(name, PROGRAM).into();
    let origin = Origin::Program {
        source,
        dialect: "flambda".into(),
        pipeline: pipeline.into(),
        skips: Vec::new(),
    };
    Header {
        origin,
        screen: Screen {
            columns: 120,
            rows: 3,
            dark: true,
            ascii: false,
        },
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

pub struct Session {
    pub recorder: Recorder,
    pub trace: Trace,
    step: usize,
    time: Duration,
}

impl Session {
    pub fn start(path: &Path, name: &str) -> Session {
        let recorder = Recorder::create(live(path, false), header(name, "lift-lets")).unwrap();
        Session {
            recorder,
            trace: common::trace(PROGRAM, "lift-lets"),
            step: 0,
            time: Duration::ZERO,
        }
    }

    pub fn goto(&mut self, step: usize) {
        self.act(&format!("goto {step}"));
        self.step = step;
        let timeline: &mut dyn Timeline = &mut self.trace;
        let at = timeline.nth(step).unwrap();
        self.recorder.visit(timeline, at).unwrap();
        self.draw("");
    }

    pub fn note(&mut self, text: &str) {
        self.act(&format!("note {text}"));
        let timeline: &mut dyn Timeline = &mut self.trace;
        let at = timeline.nth(self.step).unwrap();
        self.recorder.note(timeline, at, text).unwrap();
        self.draw(&irstep::text::words::visible(text));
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
            .frame(&Buffer::with_lines(lines), self.time)
            .unwrap();
    }
}

/// A finished recording of steps 0, 5, 2 and 5 again, with a note on step 5.
pub fn record(path: &Path, name: &str, note: &str) -> String {
    let mut session = Session::start(path, name);
    [0, 5, 2, 5].into_iter().for_each(|step| session.goto(step));
    session.note(note);
    session.recorder.finish().unwrap();
    common::read(path)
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
