//! Opening a recorded session, and playing it again.

use crate::ir::Pass;
use crate::report::transcript::{Action, Origin, Replay, Transcript};
use crate::text::words::count;
use crate::timeline::At;
use crate::tui::debugger::{Debugger, Look};
use crate::tui::program::Program;
use crate::tui::stage::Stage;
use crate::view::{Colours, Palette};
use anyhow::{Context, Result};
use ratatui::layout::Size;
use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A transcript that is open.
pub struct Playback {
    transcript: Transcript,
    extra_passes: &'static [&'static Pass],
    /// The part that is being replayed, and its actions still to come.
    pub under_way: Option<(usize, VecDeque<Action>)>,
    /// What there is to know about the parts that have been played.
    warnings: Vec<String>,
}

impl Debugger {
    /// A debugger on the timeline on which a recorded session ended, with its notes.
    pub fn open_transcript(
        transcript: Transcript,
        extra_passes: &'static [&'static Pass],
        look: Look,
        cancelled: Arc<AtomicBool>,
    ) -> Debugger {
        let Replay {
            timeline,
            header,
            notes,
            ..
        } = transcript.replay(transcript.parts() - 1, extra_passes);
        let mut debugger = Debugger::new(&transcript.title(), timeline, look, cancelled);
        debugger.say(&format!(
            "A recorded session with {}. R replays it, and A lists the notes.",
            count(notes.len(), "note")
        ));
        debugger.adopt(header.origin, extra_passes);
        debugger.add_notes(notes);
        debugger.playback = Some(Playback {
            transcript,
            extra_passes,
            under_way: None,
            warnings: Vec::new(),
        });
        debugger
    }

    /// Plays a transcript through on the screen that it was made on, and records that. It gives each part's warning.
    pub fn rerecord(
        transcript: Transcript,
        extra_passes: &'static [&'static Pass],
        path: &Path,
        overwrite: bool,
    ) -> Result<Vec<String>> {
        let screen = transcript.screen();
        let palette = Palette {
            dark: screen.dark,
            colours: Colours::True,
        };
        let look = Look {
            palette,
            ascii: screen.ascii,
            size: Size::default(),
        };
        let mut debugger =
            Debugger::open_transcript(transcript, extra_passes, look, Arc::default());
        debugger.command(&format!("resize {} {}", screen.columns, screen.rows))?;
        debugger.is_scripted = true;
        debugger.begin_part(0);
        debugger.settle()?;
        debugger.record(path, overwrite)?;
        while let Some(action) = debugger.next_action() {
            debugger.now = debugger.now.max(action.time);
            debugger.repeat(&action);
        }
        let warnings = debugger.playback.take().map(|playback| playback.warnings);
        debugger.finish().map(|()| warnings.unwrap_or_default())
    }

    /// Plays the recorded session from its start, or pauses, or goes on.
    pub(crate) fn toggle_replay(&mut self) -> Result<()> {
        let playback = self
            .playback
            .as_ref()
            .context("open an .irstep file to replay it")?;
        if playback.under_way.is_none() {
            self.begin_part(0);
        }
        self.play("replay-action");
        // A script has no clock to wait for.
        while self.is_scripted && self.playing.is_some() {
            self.replay_action();
        }
        Ok(())
    }

    pub(crate) fn replay_action(&mut self) {
        let playing = self.playing;
        match self.next_action() {
            // The screen is now the viewer's own.
            Some(action) if action.command.starts_with("resize") => {}
            Some(action) => self.repeat(&action),
            None => {
                self.playing = None;
                return self.say("That is the end of the recording.");
            }
        }
        self.playing = playing;
    }

    fn next_action(&mut self) -> Option<Action> {
        loop {
            let playback = self.playback.as_mut()?;
            let (part, actions) = playback.under_way.as_mut()?;
            if let Some(action) = actions.pop_front() {
                return Some(action);
            }
            let next = *part + 1;
            if next == playback.transcript.parts() {
                playback.under_way = None;
                return None;
            }
            self.begin_part(next);
        }
    }

    fn begin_part(&mut self, part: usize) {
        let Some(mut playback) = self.playback.take() else {
            return;
        };
        let Replay {
            timeline,
            header,
            start,
            actions,
            notes,
        } = playback.transcript.replay(part, playback.extra_passes);
        playback.warnings.extend(timeline.warning());
        self.forget_habits();
        self.replace_stage(Stage::new(&playback.transcript.title(), timeline));
        self.adopt(header.origin, playback.extra_passes);
        // The notes that were written in this part appear as they were written.
        let is_written = |text: &str| {
            actions
                .iter()
                .any(|action| action.command.strip_prefix("note ") == Some(text))
        };
        self.add_notes(
            notes
                .into_iter()
                .filter(|(_, text)| !is_written(text))
                .collect(),
        );
        header.setup.iter().for_each(|command| self.act(command));
        self.keep_to(start);
        self.message = None;
        playback.under_way = Some((part, actions.into()));
        self.playback = Some(playback);
        self.record_outcome();
    }

    fn repeat(&mut self, action: &Action) {
        self.act(&action.command);
        self.keep_to(action.led_to);
    }

    /// Goes to the step that the recording showed, where today's commands have led elsewhere.
    fn keep_to(&mut self, recorded: Option<At>) {
        if let Some(at) = recorded.filter(|&at| at != self.noted_place()) {
            self.act(&format!("place {} {}", at.pass_run, at.step));
        }
    }

    /// Runs a recorded command. A transcript may come from anyone, so one that reaches outside the session is not run.
    fn act(&mut self, command: &str) {
        self.is_replaying = true;
        if let Err(error) = self.command(command) {
            self.complain(&error);
        }
        self.is_replaying = false;
    }

    /// Lets the user ask "what if" of a recorded run, unless only its recorded steps are shown.
    fn adopt(&mut self, origin: Origin, extra_passes: &'static [&'static Pass]) {
        let trace = self.stages[0].timeline.open(0).0;
        let program = Program::recorded(&origin, extra_passes).filter(|_| !trace.runs().is_empty());
        (self.program, self.origin) = (program, Some(origin));
    }

    fn add_notes(&mut self, notes: Vec<(At, String)>) {
        notes
            .into_iter()
            .for_each(|(at, text)| self.stages[0].notes.add(at, &text));
    }
}
