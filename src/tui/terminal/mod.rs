//! The debugger on a real terminal. Its work runs on a second thread, so the screen can show progress and take Esc.

mod editor;
mod screen;

use crate::compilers;
use crate::tui::debugger::Debugger;
use crate::tui::panes::canvas::Canvas;
use crate::tui::panes::footer::progress;
use crate::tui::state::{Activity, Effect, Look, drawable};
use crate::view::Class;
use anyhow::{Context, Result};
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use editor::edit;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use screen::Screen;
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;
use std::collections::VecDeque;
use std::process::{self, ExitCode};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{io, panic, thread};

/// How long work may take before the screen says so, and how often it is then redrawn.
const PATIENCE: Duration = Duration::from_millis(60);
/// The shortest wait for an event. With none at all, the terminal is not read.
const GLANCE: Duration = Duration::from_micros(50);
/// How long work has to wind down when the user quits.
const GRACE: Duration = Duration::from_millis(400);

struct EventLoop {
    /// The terminal is taken over only once there is something to show, so that a bad file does not make it flash.
    screen: Option<Screen>,
    look: Look,
    picture: Buffer,
    signals: Signals,
    /// Events that came while work was under way.
    waiting: VecDeque<Event>,
    cancelled: Arc<AtomicBool>,
    /// The exit code, once the user or a signal has asked to leave.
    leaving: Option<(u8, Instant)>,
}

/// Opens a debugger and runs it until the user leaves. `open` is given the flag by which Esc cancels work.
pub fn interact(
    look: Look,
    first_activity: &str,
    open: impl FnOnce(Look, Arc<AtomicBool>) -> Result<Debugger> + Send,
) -> Result<ExitCode> {
    let (width, height) = crossterm::terminal::size().context("cannot use this terminal")?;
    let look = Look {
        size: drawable(width, height),
        ..look
    };
    let signals = Signals::new([SIGTERM, SIGHUP, SIGINT, SIGQUIT, SIGTSTP])?;
    let (picture, waiting, cancelled): (_, _, Arc<AtomicBool>) = Default::default();
    let mut event_loop = EventLoop {
        screen: None,
        look,
        picture,
        signals,
        waiting,
        cancelled: cancelled.clone(),
        leaving: None,
    };
    let activity = Activity::default();
    activity.set(first_activity);
    let mut debugger = match (
        event_loop.wait_for(&activity, || open(look, cancelled))?,
        event_loop.leaving,
    ) {
        // The work failed because the user has left.
        (Err(_), Some((code, _))) => return Ok(ExitCode::from(code)),
        (opened, _) => opened?,
    };
    let result = event_loop.run(&mut debugger);
    let code = event_loop.leaving.map_or(0, |(code, _)| code);
    drop(event_loop);
    let finished = debugger.finish();
    result.and(finished).map(|()| ExitCode::from(code))
}

impl EventLoop {
    fn run(&mut self, debugger: &mut Debugger) -> Result<()> {
        let start = Instant::now();
        let (mut is_stale, activity) = (true, debugger.activity.clone());
        while self.leaving.is_none() {
            let mut events = std::mem::take(&mut self.waiting);
            let mut effect = None;
            // Keys that are held down are all taken before the next frame is drawn.
            let frame = self.wait_for(&activity, || {
                is_stale |= debugger.tick(start.elapsed(), events.is_empty()) | !events.is_empty();
                while let Some(event) = events.pop_front_if(|_| effect.is_none()) {
                    debugger.handle(event);
                    effect = debugger.effect.take();
                }
                std::mem::take(&mut is_stale).then(|| (debugger.film(), debugger.painter().caret()))
            })?;
            events.append(&mut self.waiting);
            self.waiting = events;
            if let Some((picture, caret)) = frame {
                self.screen()?.show(&picture, caret)?;
                self.picture = picture;
            }
            match effect {
                Some(effect) => self.perform(effect, debugger)?,
                None if self.waiting.is_empty() => self.listen(debugger.pause())?,
                None => {}
            }
        }
        Ok(())
    }

    fn screen(&mut self) -> Result<&mut Screen> {
        if self.screen.is_none() {
            self.screen = Some(Screen::enter().context("cannot use this terminal")?);
        }
        Ok(self.screen.as_mut().expect("it was just entered"))
    }

    /// Queues the events that have come, waiting this long for the first, and heeds signals.
    fn listen(&mut self, mut pause: Duration) -> Result<()> {
        while self.waiting.len() < 256 && event::poll(std::mem::take(&mut pause).max(GLANCE))? {
            match event::read()? {
                Event::Mouse(mouse) if mouse.kind.is_moved() => {}
                event => self.waiting.push_back(event),
            }
        }
        for signal in self.signals.pending().collect::<Vec<_>>() {
            if signal == SIGTSTP {
                self.suspend()?
            } else {
                self.leave(128 + signal as u8)
            }
        }
        Ok(())
    }

    fn leave(&mut self, code: u8) {
        self.cancelled.store(true, Ordering::Relaxed);
        self.leaving.get_or_insert((code, Instant::now()));
    }

    fn wait_for<T: Send>(
        &mut self,
        activity: &Activity,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T> {
        self.cancelled
            .store(self.leaving.is_some(), Ordering::Relaxed);
        let start = Instant::now();
        thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let worker =
                thread::Builder::new()
                    .stack_size(16 << 20)
                    .spawn_scoped(scope, move || {
                        let _running = running;
                        work()
                    })?;
            let mut watched = Ok(());
            while ended.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
                if watched.is_ok() {
                    watched = self.show_progress(&activity.get(), start.elapsed());
                }
                if watched.is_err() {
                    self.leave(2);
                }
                // A read from a pipe, for one, does not heed the flag. A recording is whole after each action.
                if let Some((code, _)) = self.leaving.filter(|(_, since)| since.elapsed() > GRACE) {
                    self.screen = None;
                    compilers::clean_up();
                    process::exit(code.into());
                }
            }
            let result = worker
                .join()
                .unwrap_or_else(|panic| panic::resume_unwind(panic));
            watched.map(|()| result)
        })
    }

    fn show_progress(&mut self, activity: &str, elapsed: Duration) -> Result<()> {
        let area: Rect = self.screen()?.size()?.into();
        let mut picture = if self.picture.area == area {
            self.picture.clone()
        } else {
            Buffer::empty(area)
        };
        let mut canvas = Canvas {
            buffer: &mut picture,
            palette: self.look.palette,
            ascii: self.look.ascii,
            hides_folders: false,
            targets: Vec::new(),
        };
        let line = progress(&canvas, activity, elapsed)
            .and(Class::Faint, "   Esc stops the work, q quits");
        let footer = Rect {
            y: area.height.saturating_sub(1),
            height: area.height.min(1),
            ..area
        };
        canvas.clear(footer);
        canvas.line(footer, 0, &line);
        self.screen()?.show(&picture, None)?;

        let is_first = self.waiting.is_empty();
        self.listen(Duration::ZERO)?;
        let is = |event: &Event, code, modifiers| {
            event
                .as_key_press_event()
                .is_some_and(|key| key.code == code && key.modifiers == modifiers)
        };
        // Behind other keys, q may be part of a command that is being typed ahead.
        let is_quit = is_first
            && self
                .waiting
                .front()
                .is_some_and(|event| is(event, KeyCode::Char('q'), KeyModifiers::NONE));
        if is_quit
            || self
                .waiting
                .iter()
                .any(|event| is(event, KeyCode::Char('c'), KeyModifiers::CONTROL))
        {
            self.leave(0);
        } else if self
            .waiting
            .iter()
            .any(|event| is(event, KeyCode::Esc, KeyModifiers::NONE))
        {
            self.cancelled.store(true, Ordering::Relaxed);
            self.waiting.retain(Event::is_resize);
        }
        Ok(())
    }

    fn perform(&mut self, effect: Effect, debugger: &mut Debugger) -> Result<()> {
        match effect {
            Effect::Quit => self.leave(0),
            Effect::Fail(error) => return Err(error),
            Effect::Suspend => self.suspend()?,
            Effect::Redraw => self.aside(|| ())?,
            Effect::Mouse(wanted) => self.screen()?.capture_mouse(wanted)?,
            Effect::Copy(text) => {
                crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?
            }
            Effect::Edit(path, line) => {
                if let Err(error) = self.aside(|| edit(&path, line))? {
                    debugger.complain(&error);
                }
            }
        }
        Ok(())
    }

    fn suspend(&mut self) -> Result<()> {
        Ok(self.aside(|| signal_hook::low_level::raise(SIGSTOP))??)
    }

    /// Lends the terminal, and draws everything afresh at whatever size it has afterwards.
    fn aside<T>(&mut self, work: impl FnOnce() -> T) -> Result<T> {
        let result = self.screen()?.aside(work)?;
        // A Ctrl-C meanwhile was meant for the other program.
        if let Some(signal) = self
            .signals
            .pending()
            .filter(|signal| [SIGTERM, SIGHUP].contains(signal))
            .last()
        {
            self.leave(128 + signal as u8);
        }
        let size = self.screen()?.size()?;
        self.waiting
            .push_front(Event::Resize(size.width, size.height));
        Ok(result)
    }
}
