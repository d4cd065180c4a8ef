//! Asking "what if": other passes, vetoes, or another input.

use crate::ir::{Declined, NodeId, Origin};
use crate::session::{Session, Skip, Unwanted};
use crate::text::Source;
use crate::text::words::{count, unknown};
use crate::timeline::{At, Trace};
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::tui::state::Effect;
use anyhow::{Context, Result, bail, ensure};

impl Debugger {
    fn trace(&mut self) -> &mut Trace {
        self.cursor().session.timeline.open(0).0
    }

    /// Has the session make its timeline again, and goes to the place that stands for the present one.
    pub(crate) fn rerun(
        &mut self,
        remake: impl FnOnce(&mut Session, At) -> Result<At>,
    ) -> Result<()> {
        ensure!(
            self.review.is_none(),
            "a side of a review cannot be run again; open it on its own"
        );
        let cursor = self.cursor();
        let (here, origin, function) = (
            cursor.place(),
            cursor.origin(),
            cursor.session.dumped().map(str::to_owned),
        );
        let pass = cursor
            .session
            .timeline
            .pass_run(here.pass_run)
            .pass
            .to_owned();
        let at = remake(&mut cursor.session, here)?;
        let is_same_pass = cursor.session.dumped() == function.as_deref()
            && cursor.session.timeline.pass_run(at.pass_run).pass == pass;
        cursor.restart(at);
        self.timeline_changed();
        if origin == Origin::Compiler && is_same_pass && at.step > 0 {
            self.resume_rewrites(here);
        }
        Ok(())
    }

    /// Vetoes a step, by default the one shown, or a rule.
    pub(crate) fn skip(&mut self, what: &str) -> Result<()> {
        if self.cursor().session.compiled().is_some() {
            let unwanted = if what.is_empty() {
                Unwanted::Step(self.vetoable()?)
            } else {
                Unwanted::Named(what)
            };
            return self.veto_compiler(unwanted);
        }
        self.cursor().session.pipeline()?;
        let number = if what.is_empty() {
            Some(self.shown_step()?)
        } else {
            what.parse().ok()
        };
        let before = self.trace().len();
        let rule = match number {
            Some(number @ 1..) if number <= before => self.trace().rule_name(number).to_owned(),
            _ => what.to_owned(),
        };
        let skip = Skip::from(number.map_or(what.to_owned(), |number| number.to_string()));
        self.rerun(|session, at| session.veto(skip, at))?;
        // The veto stands where the step stood.
        let is_veto = |declined: &Declined| {
            declined.is_veto() && number.is_none_or(|number| declined.after as usize + 1 == number)
        };
        if let Some(index) = self.trace().journal().declined().iter().position(is_veto) {
            self.cursor().show_declined(index);
        }
        let now = count(self.trace().len(), "step");
        self.say(&format!(
            "Without {} {rule} there are {now}, where there were {before}. :unskip lifts all vetoes.",
            if number.is_some() { "this" } else { "any" }
        ));
        Ok(())
    }

    pub(crate) fn skip_rule(&mut self) -> Result<()> {
        if self.cursor().session.compiled().is_some() {
            let at = self.vetoable()?;
            return self.veto_compiler(Unwanted::Rule(at));
        }
        self.cursor().session.pipeline()?;
        let step = self.shown_step()?;
        let rule = self.trace().rule_name(step).to_owned();
        self.skip(&rule)
    }

    /// The step on the screen, or the start of the pass whose row is chosen.
    fn vetoable(&mut self) -> Result<At> {
        let at = self.cursor().shown().at();
        ensure!(
            at.pass_run > 0,
            "go to the step or the pass that you want to veto"
        );
        Ok(at)
    }

    fn shown_step(&mut self) -> Result<usize> {
        match self.cursor().shown() {
            Shown::Step(at) if at.step > 0 => Ok(self.cursor().session.timeline.count_to(at)),
            _ => bail!("go to the step that you want to veto"),
        }
    }

    pub(crate) fn unskip(&mut self) -> Result<()> {
        self.rerun(Session::lift_vetoes)?;
        if self.cursor().session.compiled().is_some() {
            self.say("All vetoes are lifted.");
            return Ok(());
        }
        let steps = count(self.trace().len(), "step");
        self.say(&format!("With all vetoes lifted there are {steps}."));
        Ok(())
    }

    /// Changes an option of whichever pass has it, or lists the options.
    pub(crate) fn set(&mut self, setting: &str) -> Result<()> {
        let mut pipeline = self.cursor().session.pipeline()?;
        if setting.is_empty() {
            let settings = self.settings();
            ensure!(!settings.is_empty(), "these passes have no options");
            let title = format!("Options of {pipeline}");
            self.menu = Some(Menu::picker(&title, MenuItem::table("set", settings)));
            return Ok(());
        }
        let name = setting.split('=').next().unwrap_or_default();
        let options = pipeline.0.iter().flat_map(|planned| planned.pass.options);
        let names: Vec<&str> = options.map(|option| option.name).collect();
        ensure!(
            names.contains(&name),
            unknown("option of these passes", name, names)
        );
        for planned in &mut pipeline.0 {
            if planned
                .pass
                .options
                .iter()
                .any(|option| option.name == name)
            {
                planned.set(setting)?;
            }
        }
        self.set_pipeline(&pipeline.to_string())
    }

    /// Each `option=value` that is not in force, and what it means.
    pub(crate) fn settings(&mut self) -> Vec<(String, &'static str)> {
        let mut settings = Vec::new();
        for planned in self.cursor().session.pipeline().unwrap_or_default().0 {
            for option in planned.pass.options {
                let others = option
                    .values
                    .iter()
                    .filter(|(value, _)| !planned.options.is(option.name, value));
                settings.extend(
                    others.map(|&(value, about)| (format!("{}={value}", option.name), about)),
                );
            }
        }
        settings
    }

    pub(crate) fn set_pipeline(&mut self, text: &str) -> Result<()> {
        if !text.is_empty() {
            self.rerun(|session, at| session.set_pipeline(text, at))?;
        }
        let pipeline = self.cursor().session.pipeline()?;
        let steps = count(self.trace().len(), "step");
        self.say(&format!("{pipeline} gives {steps}."));
        Ok(())
    }

    /// Flips a flag that the text leaves open, in the input.
    pub(crate) fn toggle(&mut self) -> Result<()> {
        let node = self.cursor().topic();
        let ir = self.cursor().span().after;
        // The selection may be the call, one of its operands, or the binding that holds it.
        let beside = ir
            .parent(node)
            .into_iter()
            .flat_map(|parent| ir.subtree(parent).take(8));
        let near: Vec<NodeId> = ir.ancestors(node).take(2).chain(beside).collect();
        let mut meaning = "";
        self.rerun(|session, mut at| {
            (at, meaning) = session.toggle(&near, at)?;
            Ok(at)
        })?;
        self.say(&format!("It is now {meaning}. The file is unchanged."));
        Ok(())
    }

    pub(crate) fn edit(&mut self) -> Result<()> {
        let line = self.line_in_sight();
        let cursor = &mut self.cursors[self.active];
        if cursor.session.program().is_none()
            && let Some(line) = line
        {
            let path = cursor.session.sources().path(&line.file);
            let path =
                path.with_context(|| format!("{} is missing, so it cannot be edited", line.file))?;
            self.effect = Some(Effect::Edit(path, line.line as usize));
            return Ok(());
        }
        let node = cursor.topic();
        let ir = cursor.span().after;
        let offset = ir
            .ancestors(node)
            .find_map(|node| Source::offset(ir, node))
            .unwrap_or(0);
        let (source, path) = cursor
            .session
            .program()
            .context("this code has no source location to edit")?;
        let path = path.context("this input is not a file, so it cannot be edited")?;
        self.effect = Some(Effect::Edit(path.to_owned(), source.position(offset).0));
        Ok(())
    }

    /// Reads the input again. If it cannot be read, the last good timeline stays.
    pub(crate) fn reload(&mut self) -> Result<()> {
        if self.cursor().session.compiled().is_some() {
            return self.recompile();
        }
        self.activity.set("Reading again");
        let reloaded = self.rerun(Session::reload);
        if self.cursor().session.reload_error().is_none() {
            reloaded?;
            let text = format!("{} was read again.", self.cursor().title);
            self.say(&text);
        }
        Ok(())
    }
}
