//! The functions of a compile, and the command that dumps them.

use crate::compilers::{CompileError, Function};
use crate::session::Session;
use crate::timeline::At;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::tui::state::Effect;
use crate::view::{Class, Line};
use anyhow::{Context, Error, Result, ensure};

/// A longer name does not push the places to the right.
const NAME_WIDTH: usize = 60;

/// Lines that a compiler printed, or its command lines.
fn paragraphs<'a>(
    class: Class,
    lines: impl IntoIterator<Item = &'a str>,
) -> impl Iterator<Item = MenuItem> {
    lines.into_iter().map(move |line| MenuItem {
        hang: 2,
        ..MenuItem::text(Line::of(class, &line.replace('\t', "    ")))
    })
}

impl Debugger {
    /// Starts where there is most to see: at a crash, at the choice of a function, or at its first step.
    pub(crate) fn greet_compile(&mut self) {
        let session = &mut self.cursors[0].session;
        if let Some(function) = session.take_deferred() {
            if let Err(error) = self.turn_to(&function) {
                self.complain(&error);
            }
        } else if session.is_undecided() {
            self.offer_functions();
        } else if session
            .compiled()
            .is_some_and(|compiled| compiled.has_crashed)
        {
            self.go_to_last();
        } else if let Err(error) = self.keep_to_dumped() {
            self.complain(&error);
        }
    }

    /// Where the compiler has dumped the whole program, stepping keeps to the function that was asked for.
    fn keep_to_dumped(&mut self) -> Result<()> {
        let cursor = self.cursor();
        let is_at_start = cursor.shown().at() == At::default();
        let session = &mut cursor.session;
        let has_others = session.offered().len() > 1
            && (session.compiled()).is_some_and(|it| !it.compilation.can_dump_one_function());
        let (Some(name), true) = (session.dumped().map(str::to_owned), has_others) else {
            return Ok(());
        };
        session.narrow(Some(&name))?;
        if is_at_start && let Some(first) = session.after(At::default()) {
            self.show(Shown::of(first));
        }
        Ok(())
    }

    pub(crate) fn offer_functions(&mut self) {
        let functions = self.cursor().session.offered();
        let width = functions
            .iter()
            .map(|it| it.name.len())
            .max()
            .unwrap_or(0)
            .min(NAME_WIDTH);
        let item = |Function {
                        name, file, line, ..
                    }: &Function| {
            let file = file.rsplit('/').next().unwrap_or_default();
            let place = if *line > 0 {
                format!("  {file}:{line}")
            } else {
                format!("  {file}")
            };
            let text = Line::of(Class::Plain, &format!("{name:width$}")).and(Class::Faint, &place);
            MenuItem::command(text, format!("function {name}"))
        };
        self.menu = Some(Menu::picker(
            "Step through a function",
            functions.iter().map(item).collect(),
        ));
    }

    /// Turns to one of the functions that the compiler offers.
    pub(crate) fn turn_to(&mut self, part: &str) -> Result<()> {
        let Some(start) = self.cursor().session.turn_to(part)? else {
            return self.wait_if_scripted();
        };
        self.cursor().restart(start);
        self.timeline_changed();
        self.greet_compile();
        Ok(())
    }

    /// Compiles the sources as they are now.
    pub(crate) fn recompile(&mut self) -> Result<()> {
        ensure!(
            self.review.is_none(),
            "a side of a review cannot be run again; open it on its own"
        );
        self.cursor().session.start_reload()?;
        self.wait_if_scripted()
    }

    fn wait_if_scripted(&mut self) -> Result<()> {
        if self.clock.is_scripted {
            self.finish_compiling()?;
        }
        Ok(())
    }

    /// Waits for the compile under way, and shows its steps.
    fn finish_compiling(&mut self) -> Result<()> {
        let is_reload = self
            .cursor()
            .session
            .compiling()
            .is_some_and(|it| it.is_reload);
        let finished = self.rerun(Session::finish_compiling);
        // The reason pane tells of that failure for as long as it lasts.
        if is_reload && finished.is_err() {
            return Ok(());
        }
        finished?;
        if is_reload {
            let has_crashed = self
                .cursor()
                .session
                .compiled()
                .is_some_and(|it| it.has_crashed);
            self.say(match has_crashed {
                true => "The compiler crashed. p shows its message.",
                false => "It was compiled again.",
            });
        }
        self.greet_compile();
        Ok(())
    }

    /// Takes in a compile that has ended, and says whether the screen has changed.
    pub(crate) fn poll_compile(&mut self) -> bool {
        // Nothing changes under a list or a prompt that the user has open.
        let is_held = self.menu.is_some() || self.typing.prompt.is_some();
        let Some(compiling) = self.cursor().session.compiling() else {
            return false;
        };
        if compiling.has_ended() && !is_held {
            self.message = None;
            if let Err(error) = self.finish_compiling() {
                self.show_failure(error);
            }
            self.activity.set("");
            self.hits = None;
            self.record_outcome();
        }
        true
    }

    fn show_failure(&mut self, error: Error) {
        let session = &self.cursor().session;
        let has_nothing_to_show = session.is_undecided() && session.reload_error().is_none();
        if has_nothing_to_show && error.is::<CompileError>() {
            self.effect = Some(Effect::Fail(error));
            return;
        }
        let items = paragraphs(Class::Plain, format!("{error:#}").lines()).collect();
        self.menu = Some(Menu::new("The compile failed", items));
    }

    /// Kills the compile under way, and says whether there was one.
    pub(crate) fn stop_compiling(&mut self) -> bool {
        let was_running = self.cursor().session.stop_compiling();
        if was_running {
            self.say("The compile is stopped.");
        }
        was_running
    }

    /// Turns to a later or an earlier function in the list, and says whether there is such a list.
    pub(crate) fn turn_by(&mut self, by: isize) -> Result<bool> {
        let session = &self.cursors[self.active].session;
        let functions = session.offered();
        if functions.len() < 2 || self.review.is_some() {
            return Ok(false);
        }
        let here = functions
            .iter()
            .position(|it| Some(&*it.name) == session.wanted());
        let next = here.map_or(Some(0), |here| here.checked_add_signed(by));
        let side = if by > 0 { "later" } else { "earlier" };
        let next = next.and_then(|index| functions.get(index));
        let name = next
            .with_context(|| format!("there is no {side} function"))?
            .name
            .clone();
        self.turn_to(&name).map(|()| true)
    }

    /// Shows the exact command lines, and all that a compiler said as it failed.
    pub(crate) fn show_command(&mut self) -> Result<()> {
        let cursor = self.cursor();
        let session = &cursor.session;
        let compiled = session
            .compiled()
            .context("irstep has run no compiler here; `irstep -- COMPILE` does")?;
        let vetoes: Vec<String> = session.vetoes().iter().map(ToString::to_string).collect();
        let mut items = Vec::new();
        let mut section = |title: &str, class: Class, lines: Vec<&str>| {
            if !lines.is_empty() {
                items.extend((!items.is_empty()).then(|| MenuItem::text(Line::default())));
                items.push(MenuItem::text(Line::of(Class::Strong, title)));
                items.extend(paragraphs(class, lines));
            }
        };
        let warning = if compiled.has_crashed {
            session.timeline.warning()
        } else {
            None
        };
        section(
            "The last compile failed",
            Class::Plain,
            session.reload_error().unwrap_or_default().lines().collect(),
        );
        section("You gave", Class::Function, vec![&cursor.title]);
        section(
            "irstep ran",
            Class::Function,
            compiled.commands.iter().map(String::as_str).collect(),
        );
        section(
            "Vetoed",
            Class::Plain,
            vetoes.iter().map(String::as_str).collect(),
        );
        section(
            "The code can differ from yours",
            Class::Fact,
            compiled.caveats.iter().map(String::as_str).collect(),
        );
        section(
            "The compiler crashed",
            Class::Plain,
            warning.iter().flat_map(|it| it.lines()).collect(),
        );
        self.menu = Some(Menu::new("The compile", items));
        Ok(())
    }
}
