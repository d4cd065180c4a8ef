//! Opening a recorded session, and playing it again.

use crate::session::Registry;
use crate::session::recording::{Action, Replay, Transcript};
use crate::text::words::count;
use crate::timeline::At;
use crate::tui::debugger::Debugger;
use crate::tui::state::Look;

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
    /// The part that is being replayed, and its actions still to come.
    pub under_way: Option<(usize, VecDeque<Action>)>,
    /// What there is to know about the parts that have been played.
    warnings: Vec<String>,
}

impl Debugger {
    /// A debugger on the timeline on which a recorded session ended, with its notes.
    pub(crate) fn open_transcript(
        transcript: Transcript,
        registry: &'static Registry,
        look: Look,
        cancelled: Arc<AtomicBool>,
    ) -> Debugger {
        let Replay {
            opened, warning, ..
        } = transcript.replay(transcript.parts() - 1, registry, &cancelled);
        let notes = opened
            .sessions
            .iter()
            .map(|session| session.notes().all().count())
            .sum();
        let mut debugger = Debugger::on(opened, look);
        let changed = warning
            .map(|warning| format!(" Today {warning}."))
            .unwrap_or_default();
        debugger.say(&format!(
            "A recorded session with {}. R replays it, and A lists the notes.{changed}",
            count(notes, "note")
        ));
        debugger.playback = Some(Playback {
            transcript,
            under_way: None,
            warnings: Vec::new(),
        });
        debugger
    }

    /// Plays a transcript through on the screen that it was made on, and records that. It gives each part's warning.
    pub(crate) fn rerecord(
        transcript: Transcript,
        registry: &'static Registry,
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
        let mut debugger = Debugger::open_transcript(transcript, registry, look, Arc::default());
        debugger.command(&format!("resize {} {}", screen.columns, screen.rows))?;
        debugger.clock.is_scripted = true;
        debugger.begin_part(0);
        debugger.settle()?;
        debugger.record(path, overwrite)?;
        while let Some(action) = debugger.next_action() {
            debugger.clock.now = debugger.clock.now.max(action.time);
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
        while self.clock.is_scripted && self.clock.playing.is_some() {
            self.replay_action();
        }
        Ok(())
    }

    pub(crate) fn replay_action(&mut self) {
        let playing = self.clock.playing;
        match self.next_action() {
            // The screen is now the viewer's own.
            Some(action) if action.command.starts_with("resize") => {}
            Some(action) => self.repeat(&action),
            None => {
                self.clock.playing = None;
                return self.say("That is the end of the recording.");
            }
        }
        self.clock.playing = playing;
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
        let registry = self.cursor().session.registry();
        let mut replay = playback
            .transcript
            .replay(part, registry, &self.cancelled());
        replay.rewind();
        let Replay {
            opened,
            setup,
            start,
            actions,
            warning,
        } = replay;
        playback
            .warnings
            .extend(opened.sessions[0].timeline.warning().or(warning));
        self.reset_settings();
        self.replace(opened);
        setup.iter().for_each(|command| self.act(command));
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
        if let Some(at) = recorded.filter(|&at| at != self.cursor().place()) {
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
}
