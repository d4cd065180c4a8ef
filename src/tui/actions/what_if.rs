//! Asking "what if": other passes, vetoes, or another input.

use crate::ir::{Build, Builder, Declined, print};
use crate::text::Source;
use crate::text::words::{count, unknown};
use crate::timeline::{Pipeline, Trace, require_valid, veto_step};
use crate::tui::debugger::{Debugger, Effect};
use crate::tui::notes::Landmark;
use crate::tui::panes::menu::{Entry, Menu};
use crate::tui::program::Program;
use crate::tui::stage::{Shown, Stage};
use anyhow::{Context, Result, bail, ensure};

impl Debugger {
    /// A copy of the program to change and run again.
    fn draft(&self) -> Result<Program> {
        self.program
            .clone()
            .context("this timeline was not made by running irstep's passes on one file, so it cannot be run again")
    }

    fn trace(&mut self) -> &mut Trace {
        self.stage().timeline.open(0).0
    }

    /// The passes that ran.
    pub(crate) fn pipeline(&mut self) -> Pipeline {
        let dialect = self.trace().dialect();
        self.program
            .as_ref()
            .and_then(|program| program.request.plan(dialect).ok())
            .unwrap_or_default()
    }

    /// Shows a changed program's timeline, at the step that is most like the one shown now.
    fn rerun(&mut self, program: Program, input: Option<Trace>) -> Result<()> {
        let input = input.unwrap_or_else(|| self.trace().restart());
        let mut trace = program.run(input, &self.cancelled)?;
        let at = self.noted_place();
        let Stage {
            timeline, notes, ..
        } = &mut self.stages[0];
        let (old, step) = timeline.locate(at);
        let step = Landmark::of(old, step).map_or(0, |landmark| landmark.find(&trace).0);
        let notes = notes.carried(old, &mut trace);
        let mut stage = Stage::new(&program.source.name, Box::new(trace));
        let at = stage.timeline.place(0, step);
        stage.notes = notes;
        stage.list.with_declined = self.stage().list.with_declined;
        stage.show(Shown::Step(at));
        self.program = Some(program);
        self.replace_stage(stage);
        Ok(())
    }

    /// Vetoes a step, by default the one shown, or a rule.
    pub(crate) fn skip(&mut self, what: &str) -> Result<()> {
        let mut program = self.draft()?;
        let number = if what.is_empty() {
            Some(self.shown_step()?)
        } else {
            what.parse().ok()
        };
        let rule = match number {
            Some(number) => veto_step(self.trace(), number)?.rule,
            None => what,
        };
        let before = self.trace().len();
        program
            .request
            .skips
            .push(number.map_or(what.to_owned(), |number| number.to_string()));
        self.rerun(program, None)?;
        // The veto stands where the step stood.
        let journal = self.trace().journal();
        let is_veto = |declined: &Declined| {
            declined.is_veto() && number.is_none_or(|number| declined.after as usize + 1 == number)
        };
        if let Some(index) = journal.declined().iter().position(is_veto) {
            self.stage().show_declined(index);
        }
        let now = count(self.trace().len(), "step");
        self.say(&format!(
            "Without {} {rule} there are {now}, where there were {before}. :unskip lifts all vetoes.",
            if number.is_some() { "this" } else { "any" }
        ));
        Ok(())
    }

    pub(crate) fn skip_rule(&mut self) -> Result<()> {
        self.draft()?;
        let step = self.shown_step()?;
        let rule = self.trace().rule_name(step).to_owned();
        self.skip(&rule)
    }

    fn shown_step(&mut self) -> Result<usize> {
        match self.stage().shown() {
            Shown::Step(at) if at.step > 0 => Ok(self.stage().timeline.locate(at).1),
            _ => bail!("go to the step that you want to veto"),
        }
    }

    pub(crate) fn unskip(&mut self) -> Result<()> {
        let mut program = self.draft()?;
        ensure!(
            !program.request.skips.is_empty(),
            "nothing is vetoed; x vetoes a step"
        );
        program.request.skips.clear();
        self.rerun(program, None)?;
        let steps = count(self.trace().len(), "step");
        self.say(&format!("With all vetoes lifted there are {steps}."));
        Ok(())
    }

    /// Changes an option of whichever pass has it, or lists the options.
    pub(crate) fn set(&mut self, setting: &str) -> Result<()> {
        self.draft()?;
        let mut pipeline = self.pipeline();
        if setting.is_empty() {
            let settings = self.settings();
            ensure!(!settings.is_empty(), "these passes have no options");
            self.menu = Some(Menu::picker(
                &format!("Options of {pipeline}"),
                Entry::table("set", settings),
            ));
            return Ok(());
        }
        let name = setting.split('=').next().unwrap_or_default();
        let names: Vec<&str> = pipeline
            .0
            .iter()
            .flat_map(|planned| planned.pass.options)
            .map(|option| option.name)
            .collect();
        ensure!(
            names.contains(&name),
            unknown("option of these passes", name, names)
        );
        let mut having = pipeline.0.iter_mut().filter(|planned| {
            planned
                .pass
                .options
                .iter()
                .any(|option| option.name == name)
        });
        having.try_for_each(|planned| planned.set(setting))?;
        self.set_pipeline(&pipeline.to_string())
    }

    /// Each `option=value` that is not in force, and what it means.
    pub(crate) fn settings(&mut self) -> Vec<(String, &'static str)> {
        let pipeline = self.pipeline();
        let options = pipeline.0.iter().flat_map(|planned| {
            planned
                .pass
                .options
                .iter()
                .map(move |option| (planned, option))
        });
        let mut settings = Vec::new();
        for (planned, option) in options {
            let others = option
                .values
                .iter()
                .filter(|(value, _)| !planned.options.is(option.name, value));
            settings
                .extend(others.map(|&(value, about)| (format!("{}={value}", option.name), about)));
        }
        settings
    }

    pub(crate) fn set_pipeline(&mut self, text: &str) -> Result<()> {
        let mut program = self.draft()?;
        if !text.is_empty() {
            program.request.pipeline = Some(text.to_owned());
            program.request.skips.clear();
            self.rerun(program, None)?;
        }
        let text = format!(
            "{} gives {}.",
            self.pipeline(),
            count(self.trace().len(), "step")
        );
        self.say(&text);
        Ok(())
    }

    /// Flips a flag that the text leaves open, in the input.
    pub(crate) fn toggle(&mut self) -> Result<()> {
        let mut program = self.draft()?;
        let node = self.stage().topic();
        let mut input = self.trace().restart();
        let (dialect, now) = (input.dialect(), self.stage().span().after);
        // The cursor may be on the call, on one of its operands, or on the binding that holds it.
        let near = now.ancestors(node).take(2).chain(
            now.parent(node)
                .into_iter()
                .flat_map(|parent| now.subtree(parent).take(8)),
        );
        let ir = input.seek(0);
        let toggled = near
            .filter(|&node| ir.is_live(node))
            .find_map(|node| Some((node, dialect.toggle(ir, node)?)));
        let (node, (extra, meaning)) = toggled.context(
            "select a call of the input whose text leaves open whether it closes its region",
        )?;
        let mut builder = Builder::from(ir.clone());
        let extra = builder.intern(&extra);
        builder.set_extra(node, extra);
        program.source.text = print(dialect, &builder, builder.root());
        program.lift_numbered_vetoes();
        let input = program.request.read(&program.source)?;
        require_valid(&program.source, &input).context("it cannot be marked so")?;
        self.rerun(program, Some(input))?;
        self.say(&format!("It is now {meaning}. The file is unchanged."));
        Ok(())
    }

    pub(crate) fn edit(&mut self) -> Result<()> {
        let node = self.stage().topic();
        let ir = self.stages[self.active].span().after;
        let offset = ir
            .ancestors(node)
            .find_map(|node| Source::offset(ir, node))
            .unwrap_or(0);
        let program = self
            .program
            .as_ref()
            .context("only an IR file can be edited")?;
        let path = program
            .path()
            .context("this input is not a file, so it cannot be edited")?;
        self.effect = Some(Effect::Edit(
            path.to_owned(),
            program.source.position(offset).0,
        ));
        Ok(())
    }

    /// Reads the file again. If it cannot be read, the last good timeline stays.
    pub(crate) fn reload(&mut self) -> Result<()> {
        let mut program = self.draft()?;
        let path = program
            .path()
            .context("this input is not a file, so it cannot be read again")?
            .to_owned();
        program.lift_numbered_vetoes();
        program.error = None;
        let reloaded = Source::open(&path).and_then(|source| {
            let input = program.request.read(&source)?;
            program.source = source;
            self.rerun(program, Some(input))
        });
        match (reloaded, &mut self.program) {
            (Err(error), Some(program)) => {
                program.error = format!("{error:#}").lines().next().map(str::to_owned)
            }
            _ => self.say(&format!("{} was read again.", path.display())),
        }
        Ok(())
    }
}
