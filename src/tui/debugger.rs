//! The debugger's state, and the one way in which a command is run.

use super::actions::finding::Search;
use super::actions::recording::Recording;
use super::actions::replay::Playback;
use super::actions::review::Review;
use super::commands::{self, Command};
use super::cursor::{Cursor, Shown};
use super::panes::menu::Menu;
use super::state::{Activity, Clock, Effect, Hits, Look, Panes, Typing};
use crate::session::{Opened, Session};
use crate::text::Source;
use crate::timeline::At;
use crate::view::{Class, Line};
use anyhow::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// The time between two steps of a play.
const PLAY_INTERVAL: Duration = Duration::from_millis(600);

/// A session on a screen.
pub struct Debugger {
    /// One, or the two sides of a review.
    pub(super) cursors: Vec<Cursor>,
    pub(super) active: usize,
    pub(super) review: Option<Review>,
    /// The log from which the user zoomed in.
    pub(super) outer: Option<Cursor>,
    pub(super) look: Look,
    pub(super) panes: Panes,
    /// How far the side pane or the dominance view is scrolled from where the step puts it.
    pub(super) side_scroll: isize,
    pub(super) hits: Option<Hits>,
    pub(super) search: Option<Search>,
    pub(super) menu: Option<Menu>,
    pub(super) typing: Typing,
    pub(super) message: Option<Line>,
    pub(super) clock: Clock,
    pub(super) recording: Option<Recording>,
    pub(super) playback: Option<Playback>,
    /// Whether the command under way comes from a transcript.
    pub(super) is_replaying: bool,
    pub(super) effect: Option<Effect>,
    pub(super) activity: Activity,
}

impl Debugger {
    /// A debugger on a session.
    pub fn new(session: Session, look: Look) -> Debugger {
        Debugger::on(session.into(), look)
    }

    /// A debugger on a session, or on the two of a review.
    pub(crate) fn on(opened: Opened, look: Look) -> Debugger {
        let mut debugger = Debugger {
            cursors: Vec::new(),
            active: 0,
            review: None,
            outer: None,
            look,
            panes: Panes::new(look.ascii),
            side_scroll: 0,
            hits: None,
            search: None,
            menu: None,
            typing: Typing::default(),
            message: None,
            clock: Clock::default(),
            recording: None,
            playback: None,
            is_replaying: false,
            effect: None,
            activity: Activity::default(),
        };
        debugger.replace(opened);
        debugger
    }

    /// Runs one command, as typed at the `:` prompt.
    pub fn command(&mut self, line: &str) -> Result<()> {
        let (command, argument) = commands::parse(line)?;
        // A replay does not open the menu of a command that it skips, so it must not be told to move in that menu.
        let is_in_live_menu = command.keeps_menu
            && command.name != "resize"
            && self.menu.as_ref().is_some_and(|menu| menu.is_live_only);
        if !command.is_live_only && !is_in_live_menu {
            self.record_action(line.trim_start());
        }
        let result = self.perform(command, argument);
        if !command.keeps_menu
            && let Some(menu) = &mut self.menu
        {
            menu.is_live_only = command.is_live_only;
        }
        if self.clock.is_scripted {
            self.settle()?;
        }
        self.record_outcome();
        result
    }

    /// Runs a command on behalf of another, which is the one that is recorded.
    pub(super) fn perform(&mut self, command: &Command, argument: &str) -> Result<()> {
        if command.is_live_only && self.is_replaying {
            return Ok(());
        }
        if command.name != "resize" {
            (self.message, self.typing.prompt) = (None, None);
            let is_about_playing =
                command.name.starts_with("play") || command.name.starts_with("replay");
            self.clock
                .playing
                .take_if(|(repeated, _)| *repeated != command.name && !is_about_playing);
            if !command.keeps_menu {
                self.menu = None;
            }
            // A replay cannot go on from where the user has wandered.
            if !self.is_replaying
                && !is_about_playing
                && let Some(playback) = &mut self.playback
            {
                playback.under_way = None;
            }
        }
        // Stepping without a choice of function takes the first.
        let steps =
            ["step", "next-pass", "last", "goto", "play", "continue"].contains(&command.name);
        if steps && self.cursor().session.is_undecided() {
            if self.cursor().session.wanted().is_none() {
                self.turn_by(1)?;
            }
            if self.cursor().session.compiling().is_some() {
                return Ok(());
            }
        }
        let result = command.run(self, argument);
        self.activity.set("");
        self.hits = None;
        result
    }

    /// Waits for the work in the background, now and after each command, so that frames do not depend on time.
    pub fn settle(&mut self) -> Result<()> {
        self.clock.is_scripted = true;
        self.cursors.iter_mut().try_for_each(Cursor::settle)
    }

    /// Goes to the last step, once all is read.
    pub(crate) fn start_at_end(&mut self) -> Result<()> {
        self.cursor().session.timeline.finish()?;
        self.go_to_last();
        Ok(())
    }

    /// Starts at a place, and says why.
    pub(crate) fn start_at(&mut self, at: At, why: &str) -> Result<()> {
        self.go_to_place(at)?;
        self.say(why);
        Ok(())
    }

    /// Runs a script: one command a line, where `#` starts a comment. Each takes the same time.
    pub(crate) fn follow(&mut self, script: &Source) -> Result<()> {
        self.settle()?;
        let mut offset = 0;
        for line in script.text.split_inclusive('\n') {
            if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
                self.clock.now += 2 * PLAY_INTERVAL;
                self.command(line.trim())
                    .map_err(|error| script.error(offset, &format!("{error:#}")))?;
            }
            if matches!(self.effect.take(), Some(Effect::Quit)) {
                break;
            }
            offset += line.len();
        }
        Ok(())
    }

    /// Ends the session. It fails if a recording is not whole.
    pub fn finish(mut self) -> Result<()> {
        self.stop_recording()
    }

    /// Does what is due at this time since the start, and says whether the frame has changed.
    pub(super) fn tick(&mut self, now: Duration, is_idle: bool) -> bool {
        self.clock.now = now;
        let mut is_stale = false;
        for cursor in self.cursors.iter_mut().chain(&mut self.outer) {
            is_stale |= cursor.poll();
        }
        if let Some(warning) = self.cursors[0].fresh_warning() {
            // The first and the last step say it in their reason.
            self.message = (!self.cursors[0].why().contains(&warning)).then_some(warning);
            is_stale = true;
        }
        if !is_idle {
            return is_stale;
        }
        is_stale |= self.poll_compile();
        // A list holds places and nodes, which other steps would outdate.
        if self.menu.is_none() && self.cursor().session.compiling().is_none() {
            is_stale |= self.poll_rewrites();
        }
        let is_edited = self.review.is_none() && self.cursors[0].session.is_outdated();
        let due = self
            .clock
            .playing
            .as_mut()
            .filter(|(_, due)| *due <= now)
            .map(|(command, due)| {
                *due = now + PLAY_INTERVAL;
                *command
            });
        if let Some(command) = due.or(is_edited.then_some("reload")) {
            if let Err(error) = self.command(command) {
                self.complain(&error);
            }
            is_stale = true;
        }
        let idle = self
            .cursors
            .iter_mut()
            .find(|cursor| cursor.session.has_idle_work());
        is_stale | idle.is_some_and(|cursor| cursor.session.use_idle_time())
    }

    /// How long the next tick can wait.
    pub(super) fn pause(&self) -> Duration {
        let sessions = || self.cursors.iter().map(|cursor| &cursor.session);
        match self.clock.playing {
            _ if sessions().any(Session::has_idle_work) => Duration::ZERO,
            Some((_, due)) => due.saturating_sub(self.clock.now),
            None if sessions().any(Session::is_busy) => Duration::from_millis(30),
            None => Duration::from_millis(250),
        }
    }

    /// Shows other sessions in place of the present ones.
    pub(super) fn replace(
        &mut self,
        Opened {
            sessions,
            alignment,
        }: Opened,
    ) {
        let mut cursors: Vec<Cursor> = sessions.into_iter().map(Cursor::new).collect();
        if let Some(old) = self.cursors.first_mut() {
            cursors[0].session.inherit_breakpoints(&mut old.session, 0);
        }
        (self.cursors, self.active, self.review, self.outer) = (cursors, 0, None, None);
        self.timeline_changed();
        if let Some(alignment) = alignment {
            self.start_review(alignment);
        }
    }

    /// Drops what was known of the steps that were shown until now.
    pub(super) fn timeline_changed(&mut self) {
        if let Some(recording) = &mut self.recording {
            recording.is_behind = true;
        }
        if let Some(search) = &mut self.search {
            search.forget();
        }
    }

    /// Puts all that the user has switched on back to how a session starts.
    pub(super) fn reset_settings(&mut self) {
        self.panes = Panes {
            with_mouse: self.panes.with_mouse,
            ..Panes::new(self.look.ascii)
        };
        (self.search, self.menu) = (None, None);
        self.cursors
            .iter_mut()
            .for_each(|cursor| cursor.session.delete_breakpoints(None));
    }

    /// The flag by which Esc stops the command under way. All sessions share it.
    pub(super) fn cancelled(&self) -> Arc<AtomicBool> {
        self.cursors[0].session.cancellation().clone()
    }

    pub(super) fn cursor(&mut self) -> &mut Cursor {
        &mut self.cursors[self.active]
    }

    pub(super) fn show(&mut self, shown: Shown) {
        self.side_scroll = 0;
        let has_followed = self.follow_to(shown.at());
        // A review starts with its own first function, which need not be the log's.
        if !(has_followed && shown.at() == At::default()) {
            self.cursor().show(shown);
        }
    }

    pub(super) fn say(&mut self, text: &str) {
        self.message = Some(Line::of(Class::Plain, text));
    }

    /// Shows why a command failed.
    pub fn complain(&mut self, error: &Error) {
        let text = format!("{error:#}");
        self.clock.playing = None;
        self.message = Some(Line::of(
            Class::Error,
            text.lines().next().unwrap_or_default(),
        ));
    }
}
