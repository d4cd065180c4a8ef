//! Taking over the terminal, and giving it back on every way out.

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Size};
use std::io::{self, BufWriter, Stdout, Write};
use std::mem::ManuallyDrop;
use std::sync::Mutex;

/// The last panic's report, which is held back while it would garble the screen.
static PANIC: Mutex<Option<String>> = Mutex::new(None);

/// The terminal in full-screen mode. Dropping it restores the terminal.
pub struct Screen {
    /// Its own `drop` panics if the terminal has hung up, and does nothing that [`Screen::give_back`] does not.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    has_mouse: bool,
}

impl Screen {
    pub fn enter() -> io::Result<Screen> {
        // The palette has already heeded NO_COLOR. crossterm would turn each change of colour into a
        // reset, which also ends bold and reverse.
        crossterm::style::force_color_output(true);
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        let mut screen = Screen {
            terminal: ManuallyDrop::new(Terminal::new(CrosstermBackend::new(out))?),
            has_mouse: true,
        };
        std::panic::set_hook(Box::new(|panic| {
            let report = format!("{panic}\n{}", std::backtrace::Backtrace::capture());
            *PANIC
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner()) = Some(report);
        }));
        screen.take_over()?;
        Ok(screen)
    }

    fn take_over(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste)?;
        self.capture_mouse(self.has_mouse)?;
        // Resizing forgets the last frame, so that the next one is drawn whole.
        let size = self.size()?;
        self.terminal.resize(size.into())
    }

    /// Restores the terminal. Each part is tried, whether or not the one before worked.
    pub fn give_back() -> io::Result<()> {
        let modes = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        terminal::disable_raw_mode().and(modes)
    }

    /// Lends the terminal to an editor or to the shell.
    pub fn aside<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        Screen::give_back()?;
        let result = work();
        self.take_over()?;
        Ok(result)
    }

    pub fn capture_mouse(&mut self, wanted: bool) -> io::Result<()> {
        self.has_mouse = wanted;
        if wanted {
            execute!(io::stdout(), EnableMouseCapture)
        } else {
            execute!(io::stdout(), DisableMouseCapture)
        }
    }

    pub fn size(&self) -> io::Result<Size> {
        self.terminal.size()
    }

    /// Shows a frame. One of another size, from just before a resize, is cut to fit.
    pub fn show(&mut self, picture: &Buffer, caret: Option<Position>) -> io::Result<()> {
        self.terminal.draw(|frame| {
            for position in frame.area().intersection(picture.area).positions() {
                frame.buffer_mut()[position].clone_from(&picture[position]);
            }
            caret.inspect(|&caret| frame.set_cursor_position(caret));
        })?;
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        // A terminal that has gone away needs no restoring.
        let _ = Screen::give_back();
        if !std::thread::panicking() {
            drop(std::panic::take_hook());
        } else if let Ok(Some(report)) = PANIC.lock().as_deref() {
            let _ = writeln!(io::stderr(), "irstep {report}");
        }
    }
}
