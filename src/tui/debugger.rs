//! The debugger's state, and the one way in which a command is run.

use super::actions::breakpoints::Breakpoint;
use super::actions::finding::Search;
use super::actions::recording::Recording;
use super::actions::replay::Playback;
use super::audit::Audit;
use super::commands::{self, Command};
use super::panes::menu::Menu;
use super::panes::steps::Item;
use super::program::Program;
use super::prompt::Prompt;
use super::stage::{CodeStyle, Shown, Stage};
use crate::ir::NodeId;
use crate::report::transcript::Origin;
use crate::text::Source;
use crate::timeline::{At, Progress, Timeline};
use crate::view::{Class, Colours, Line, Palette};
use anyhow::{Error, Result};
use ratatui::layout::{Rect, Size};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

/// The time between two steps of a play.
const BEAT: Duration = Duration::from_millis(600);
/// A log with no more changed pass runs than this has its steps counted while the user is idle.
const COUNTED_CHAPTERS: usize = 1500;

/// How frames look.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    /// The colours.
    pub palette: Palette,
    /// Whether to draw with ASCII characters only.
    pub ascii: bool,
    /// The screen's size in cells.
    pub size: Size,
}

impl Default for Look {
    fn default() -> Look {
        Look {
            palette: Palette {
                dark: true,
                colours: Colours::True,
            },
            ascii: false,
            size: Size::new(120, 32),
        }
    }
}

/// A screen's size, or as much of it as is drawn.
pub fn drawable(columns: u16, rows: u16) -> Size {
    Size::new(columns.min(1000), rows.min(500))
}

/// The pane that the vertical keys act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pane {
    Steps,
    Code,
    Side,
}

/// Work that needs the terminal.
pub(super) enum Effect {
    Quit,
    Suspend,
    Redraw,
    Mouse(bool),
    Copy(String),
    /// A file and a line in it.
    Edit(PathBuf, usize),
}

/// Two timelines that step together.
pub(super) struct Review {
    pub pairs: Vec<[At; 2]>,
    pub index: usize,
}

/// What the last frame drew where, for the mouse.
#[derive(Default)]
pub(super) struct Hits {
    pub nodes: Vec<(Rect, NodeId)>,
    pub items: Vec<(Rect, Item)>,
}

/// A debugging session.
pub struct Debugger {
    /// One stage, or the two sides of a review.
    pub(super) stages: Vec<Stage>,
    pub(super) active: usize,
    pub(super) review: Option<Review>,
    /// The log from which the user zoomed in.
    pub(super) outer: Option<Stage>,
    /// The input, if irstep's own passes made the timeline.
    pub(super) program: Option<Program>,
    pub(super) progress: Option<Progress>,
    /// The timeline's warning, as the user was last told it.
    warning: Option<String>,
    /// The pass runs of a log whose steps are still to be counted.
    uncounted: Option<Vec<usize>>,

    pub(super) look: Look,
    pub(super) style: CodeStyle,
    pub(super) focus: Pane,
    pub(super) with_panes: bool,
    pub(super) with_mouse: bool,
    /// The dominance view that fills the screen.
    pub(super) dominance: Option<usize>,
    /// How far the side pane or the dominance view is scrolled from where the step puts it.
    pub(super) side_scroll: isize,
    pub(super) hits: Option<Hits>,

    pub(super) search: Option<Search>,
    pub(super) breakpoints: Vec<Breakpoint>,
    pub(super) menu: Option<Menu>,
    pub(super) prompt: Option<Prompt>,
    pub(super) history: Vec<String>,
    /// The number typed before a key.
    pub(super) count: Option<usize>,
    pub(super) message: Option<Line>,
    /// The command that a play repeats, and when it is next due.
    pub(super) playing: Option<(&'static str, Duration)>,

    /// Where a timeline that no program made comes from.
    pub(super) origin: Option<Origin>,
    pub(super) recording: Option<Recording>,
    /// A failure to record, which is shown when the command is over.
    pub(super) mishap: Option<Error>,
    pub(super) playback: Option<Playback>,

    /// Whether each command waits for the work in the background.
    pub(super) is_scripted: bool,
    /// Whether the command under way comes from a transcript.
    pub(super) is_replaying: bool,
    pub(super) now: Duration,
    pub(super) effect: Option<Effect>,
    pub(super) cancelled: Arc<AtomicBool>,
}

impl Debugger {
    /// A debugger on a timeline that is already made. Setting `cancelled` stops the command under way.
    pub fn new(
        title: &str,
        timeline: Box<dyn Timeline>,
        look: Look,
        cancelled: Arc<AtomicBool>,
    ) -> Debugger {
        Debugger {
            warning: timeline.warning(),
            stages: vec![Stage::new(title, timeline)],
            active: 0,
            review: None,
            outer: None,
            program: None,
            progress: None,
            uncounted: None,
            look,
            style: CodeStyle {
                ascii: look.ascii,
                ..CodeStyle::default()
            },
            focus: Pane::Code,
            with_panes: true,
            with_mouse: true,
            dominance: None,
            side_scroll: 0,
            hits: None,
            search: None,
            breakpoints: Vec::new(),
            menu: None,
            prompt: None,
            history: Vec::new(),
            count: None,
            message: None,
            playing: None,
            is_scripted: false,
            is_replaying: false,
            origin: None,
            recording: None,
            mishap: None,
            playback: None,
            now: Duration::ZERO,
            effect: None,
            cancelled,
        }
    }

    /// Puts a second timeline beside the first. The two step through `pairs` of places, from the one at `index`.
    pub fn beside(
        mut self,
        title: &str,
        timeline: Box<dyn Timeline>,
        pairs: Vec<[At; 2]>,
        index: usize,
    ) -> Debugger {
        self.stages.push(Stage::new(title, timeline));
        self.review = Some(Review { pairs, index: 0 });
        self.show_pair(index);
        self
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
        if let Some(menu) = self.menu.as_mut().filter(|_| !command.keeps_menu) {
            menu.is_live_only = command.is_live_only;
        }
        if self.is_scripted {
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
            (self.message, self.prompt) = (None, None);
            let is_about_playing =
                command.name.starts_with("play") || command.name.starts_with("replay");
            self.playing
                .take_if(|(repeated, _)| *repeated != command.name && !is_about_playing);
            self.menu.take_if(|_| !command.keeps_menu);
            // A replay cannot go on from where the user has wandered.
            if let Some(playback) = self
                .playback
                .as_mut()
                .filter(|_| !self.is_replaying && !is_about_playing)
            {
                playback.under_way = None;
            }
        }
        let result = command.run(self, argument);
        self.hits = None;
        result
    }

    /// Waits for the work in the background, now and after each command, so that frames do not depend on time.
    pub fn settle(&mut self) -> Result<()> {
        self.is_scripted = true;
        self.stages
            .iter_mut()
            .try_for_each(|stage| stage.timeline.finish())?;
        self.stages
            .iter_mut()
            .filter_map(|stage| stage.audit.as_mut())
            .try_for_each(|audit| audit.wait(&self.cancelled))?;
        self.take_in();
        while self.count_steps() {}
        Ok(())
    }

    /// Goes to a function, once all is read.
    pub fn start_in(&mut self, function: &str) -> Result<()> {
        self.stage().timeline.finish()?;
        self.go_to_function(function)
    }

    /// Goes to the last step, once all is read.
    pub fn start_at_end(&mut self) -> Result<()> {
        self.stage().timeline.finish().map(|()| self.go_to_last())
    }

    /// Runs a script: one command a line, where `#` starts a comment. Each takes the same time.
    pub fn follow(&mut self, script: &Source) -> Result<()> {
        self.settle()?;
        let mut offset = 0;
        for line in script.text.split_inclusive('\n') {
            if !line.trim().is_empty() && !line.trim_start().starts_with('#') {
                self.now += 2 * BEAT;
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
        self.now = now;
        let mut is_stale = self.take_in() | self.heed_warning();
        for audit in self
            .stages
            .iter_mut()
            .filter_map(|stage| stage.audit.as_mut())
        {
            is_stale |= audit.poll();
        }
        if !is_idle {
            return is_stale;
        }
        let is_edited = self.program.as_mut().is_some_and(Program::has_changed);
        let due = self
            .playing
            .as_mut()
            .filter(|(_, due)| *due <= now)
            .map(|(command, due)| {
                *due = now + BEAT;
                *command
            });
        if let Some(command) = due.or(is_edited.then_some("reload")) {
            if let Err(error) = self.command(command) {
                self.complain(&error);
            }
            is_stale = true;
        }
        let start = Instant::now();
        while start.elapsed() < Duration::from_millis(4) && self.count_steps() {
            is_stale |= self.uncounted.as_ref().is_some_and(Vec::is_empty);
        }
        is_stale
    }

    /// How long the next tick can wait.
    pub(super) fn pause(&self) -> Duration {
        let is_busy = self.progress.is_some()
            || self
                .stages
                .iter()
                .filter_map(|stage| stage.audit.as_ref())
                .any(Audit::is_running);
        match self.playing {
            _ if self
                .uncounted
                .as_ref()
                .is_some_and(|pass_runs| !pass_runs.is_empty()) =>
            {
                Duration::ZERO
            }
            Some((_, due)) => due.saturating_sub(self.now),
            None => Duration::from_millis(if is_busy { 50 } else { 250 }),
        }
    }

    /// Takes in what has been read of a log, and says whether there was or still is reading to do.
    pub(super) fn take_in(&mut self) -> bool {
        let stage = self.outer.as_mut().unwrap_or(&mut self.stages[0]);
        let known = stage.timeline.pass_run_count();
        let progress = stage.timeline.poll();
        let is_reading =
            progress.is_some() | std::mem::replace(&mut self.progress, progress).is_some();
        let has_grown = known != stage.timeline.pass_run_count();
        if (is_reading || has_grown) && stage.shown() == Shown::Step(At::default()) {
            stage.refresh();
        }
        if self.uncounted.is_none() && progress.is_none() {
            let timeline = &stage.timeline;
            let unknown = (0..timeline.pass_run_count())
                .rev()
                .filter(|&pass_run| timeline.pass_run(pass_run).steps.is_none());
            let unknown: Vec<usize> = unknown.take(COUNTED_CHAPTERS + 1).collect();
            self.uncounted = Some(if unknown.len() > COUNTED_CHAPTERS {
                Vec::new()
            } else {
                unknown
            });
        }
        is_reading || has_grown
    }

    /// Shows a warning that has come up since the timeline was opened, such as that its file has changed.
    fn heed_warning(&mut self) -> bool {
        let warning = self.stages[0].timeline.warning();
        let is_news = warning.is_some() && warning != self.warning;
        if let Some(warning) = warning.as_deref().filter(|_| is_news) {
            // The first and the last step say it in their reason.
            let (stage, line) = (&mut self.stages[0], Line::of(Class::Error, warning));
            stage.scene().why = None;
            self.message = (!stage.why().contains(&line)).then_some(line);
        }
        self.warning = warning;
        is_news
    }

    /// Counts the steps of one more pass run, if one is left.
    fn count_steps(&mut self) -> bool {
        let stage = self.outer.as_mut().unwrap_or(&mut self.stages[0]);
        self.uncounted
            .as_mut()
            .and_then(Vec::pop)
            .map(|pass_run| stage.timeline.steps_in(pass_run))
            .is_some()
    }

    /// Shows another timeline in place of the present one.
    pub(super) fn replace_stage(&mut self, stage: Stage) {
        self.warning = stage.timeline.warning();
        (
            self.stages,
            self.active,
            self.review,
            self.outer,
            self.uncounted,
        ) = (vec![stage], 0, None, None, None);
        self.recording
            .iter_mut()
            .for_each(|recording| recording.is_behind = true);
        self.search.iter_mut().for_each(Search::forget);
        self.renew_breakpoints();
    }

    /// Puts all that the user has switched on back to how a session starts.
    pub(super) fn forget_habits(&mut self) {
        self.style = CodeStyle {
            ascii: self.look.ascii,
            ..CodeStyle::default()
        };
        (self.focus, self.with_panes, self.dominance, self.menu) = (Pane::Code, true, None, None);
        (self.search, self.breakpoints) = (None, Vec::new());
    }

    pub(super) fn stage(&mut self) -> &mut Stage {
        &mut self.stages[self.active]
    }

    pub(super) fn show(&mut self, shown: Shown) {
        self.side_scroll = 0;
        self.stage().show(shown);
    }

    pub(super) fn say(&mut self, text: &str) {
        self.message = Some(Line::of(Class::Plain, text));
    }

    /// Shows why a command failed.
    pub fn complain(&mut self, error: &Error) {
        let text = format!("{error:#}");
        self.playing = None;
        self.message = Some(Line::of(
            Class::Error,
            text.lines().next().unwrap_or_default(),
        ));
    }
}
