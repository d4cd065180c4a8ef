//! The functions of a compile, and the command that dumps them.

use crate::compilers::Function;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::view::{Class, Line};
use anyhow::{Context, Result};

/// A longer name does not push the places to the right.
const NAME_WIDTH: usize = 60;

impl Debugger {
    /// Starts where there is most to see: at a crash, or at the choice of a function.
    pub(crate) fn greet_compile(&mut self) {
        let session = &self.cursors[0].session;
        if session.is_undecided() {
            self.offer_functions();
        } else if session
            .compiled()
            .is_some_and(|compiled| compiled.has_crashed)
        {
            self.go_to_last();
        }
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
        self.activity
            .set(&format!("Compiling {part}, with a dump after each pass"));
        self.rerun(|session, _| session.turn_to(part))?;
        self.greet_compile();
        Ok(())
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
            .position(|it| Some(&*it.name) == session.dumped());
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
                let item = |line: &str| Line::of(class, &line.replace('\t', "    "));
                items.extend(lines.into_iter().map(|line| MenuItem {
                    hang: 2,
                    ..MenuItem::text(item(line))
                }));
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
