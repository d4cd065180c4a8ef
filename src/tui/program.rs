//! Opening an input, and asking "what if": other passes, vetoes, or another input.

use super::debugger::{Debugger, Effect, Look};
use super::menu::{Entry, Menu};
use super::stage::{Shown, Stage};
use crate::dialects;
use crate::input::{Input, Source};
use crate::ir::{Build, Builder, Pass, print};
use crate::timeline::{Pipeline, Request, Timeline, Trace, require_valid, veto_step};
use crate::transcript::Origin;
use crate::words::{count, unknown};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

/// An IR file, and what is run on it.
#[derive(Clone)]
pub struct Program {
    pub source: Source,
    pub request: Request,
    /// The file, with its size and time when it was last read.
    file: Option<(PathBuf, Option<(u64, SystemTime)>)>,
    /// Why the file on disk cannot be shown.
    pub error: Option<String>,
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = path.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl Program {
    /// The program of a recorded run.
    pub fn recorded(origin: &Origin, extra_passes: &'static [&'static Pass]) -> Option<Program> {
        let Origin::Program { source, dialect, pipeline, skips } = origin.clone() else { return None };
        let request =
            Request { dialect: dialects::named(&dialect).ok(), pipeline: Some(pipeline), skips, extra_passes };
        Some(Program { source: Source::clone(&source), request, file: None, error: None })
    }

    pub fn is_read_from(&self, path: &Path) -> bool {
        let own = self.file.as_ref().and_then(|(own, _)| own.canonicalize().ok());
        own.is_some() && own == path.canonicalize().ok()
    }

    /// Whether the file was saved since this was last asked. One that is missing is still being saved.
    pub fn has_changed(&mut self) -> bool {
        let Some((path, known)) = &mut self.file else { return false };
        stamp(path).is_some_and(|stamp| known.replace(stamp) != Some(stamp))
    }

    /// Runs the passes. An ill-formed input is shown as it is, with its faults.
    fn run(&self, input: Trace, cancelled: &AtomicBool) -> Result<Trace> {
        self.request.plan(input.dialect())?;
        let as_it_is = Request { pipeline: Some("none".into()), ..Request::default() };
        let request = if require_valid(&self.source, &input).is_ok() { &self.request } else { &as_it_is };
        let mut trace = request.run(input, cancelled)?;
        // The second cursor is made now, so that the first frame does not wait for it.
        trace.span(0, 0);
        Ok(trace)
    }
}

/// Opening.
impl Debugger {
    /// A debugger on an input. If that was read from `path`, it is read again when it changes.
    pub fn open_input(
        input: Input,
        path: Option<&Path>,
        request: Request,
        look: Look,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Debugger> {
        match input {
            Input::Log(log) => {
                let title = log.name().to_owned();
                Ok(Debugger::new(&title, log, look, cancelled))
            }
            Input::Transcript(transcript) => {
                Ok(Debugger::open_transcript(*transcript, request.extra_passes, look, cancelled))
            }
            Input::Ir(source) => {
                let file = path.filter(|path| path.is_file()).map(|path| (path.to_owned(), stamp(path)));
                let program = Program { source, request, file, error: None };
                let trace = program.run(program.request.read(&program.source)?, &cancelled)?;
                let mut debugger = Debugger::new(&program.source.name, Box::new(trace), look, cancelled);
                debugger.program = Some(program);
                Ok(debugger)
            }
        }
    }

    /// A debugger on a built-in example, or on the first one with the list of all in front of it.
    pub fn open_example(name: &str, look: Look, cancelled: Arc<AtomicBool>) -> Result<Debugger> {
        let example = dialects::examples().find(|example| name.is_empty() || example.name == name);
        let example = example
            .ok_or_else(|| anyhow!(unknown("example", name, dialects::examples().map(|example| example.name))))?;
        let request = Request { pipeline: Some(example.pipeline.to_owned()), ..Request::default() };
        let mut debugger =
            Debugger::open_input(Input::of_text(example.name, example.text)?, None, request, look, cancelled)?;
        debugger.stage().timeline.finish()?;
        if name.is_empty() {
            debugger.command("example")?
        } else {
            debugger.say(example.about)
        }
        Ok(debugger)
    }

    pub(super) fn example(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            let width = dialects::examples().map(|example| example.name.len()).max().unwrap_or(0);
            let entries = dialects::examples().map(|example| {
                Entry::explained(example.name, width, example.about, format!("example {}", example.name))
            });
            self.menu = Some(Menu::new("Examples", entries.collect()));
            return Ok(());
        }
        let mut opened = Debugger::open_example(name, self.look, self.cancelled.clone())?;
        (self.program, self.message) = (opened.program.take(), opened.message.take());
        self.notes.clear();
        self.replace_stage(opened.stages.remove(0));
        Ok(())
    }

    /// Runs irstep's own pass on a log's dump.
    pub(super) fn zoom(&mut self) -> Result<()> {
        if let Some(outer) = self.outer.take() {
            self.replace_stage(outer);
            return Ok(());
        }
        ensure!(self.review.is_none(), "open one log on its own to zoom into it");
        let stage = self.stage();
        let chapter = stage.scene().extent.chapter;
        // At the input, the user means the first pass.
        let chapter =
            if chapter == 0 { stage.timeline.after(Default::default()).map_or(0, |at| at.chapter) } else { chapter };
        let (trace, verdict) = stage.timeline.zoom(chapter)?;
        let zoomed = Stage::new(&stage.title, Box::new(trace));
        let outer = self.stages.remove(0);
        self.replace_stage(zoomed);
        self.outer = Some(outer);
        self.say(&format!("{}. Esc goes back to the log.", verdict.trim_end_matches('.')));
        Ok(())
    }
}

/// What if.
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
    pub(super) fn pipeline(&mut self) -> Pipeline {
        let dialect = self.trace().dialect();
        self.program.as_ref().and_then(|program| program.request.plan(dialect).ok()).unwrap_or_default()
    }

    /// Shows a changed program's timeline, at the step that is most like the one shown now.
    fn rerun(&mut self, program: Program, input: Option<Trace>) -> Result<()> {
        let input = input.unwrap_or_else(|| self.trace().restart());
        let mut trace = program.run(input, &self.cancelled)?;
        let step = self.stage().scene().extent.to;
        let old = self.stages[0].timeline.open(0).0;
        let (notes, new) = (std::mem::take(&mut self.notes), &mut trace as &mut dyn Timeline);
        let mut carry = |step: usize| {
            let step = likeness(old, step, new.open(0).0);
            new.place(0, step)
        };
        for (at, texts) in notes {
            let step = old.number(at).unwrap_or(0);
            self.notes.entry(carry(step)).or_default().extend(texts);
        }
        let at = carry(step);
        let mut stage = Stage::new(&program.source.name, Box::new(trace));
        stage.list.with_declined = self.stage().list.with_declined;
        stage.show(Shown::Step(at));
        self.program = Some(program);
        self.replace_stage(stage);
        Ok(())
    }

    /// Vetoes a step, by default the one shown, or a rule.
    pub(super) fn skip(&mut self, what: &str) -> Result<()> {
        let mut program = self.draft()?;
        let number = if what.is_empty() { Some(self.shown_step()?) } else { what.parse().ok() };
        let rule = match number {
            Some(number) => veto_step(self.trace(), number)?.rule,
            None => what,
        };
        let before = self.trace().len();
        program.request.skips.push(number.map_or(what.to_owned(), |number| number.to_string()));
        self.rerun(program, None)?;
        // The veto stands where the step stood.
        let journal = self.trace().journal();
        let is_veto = |declined: &crate::ir::Declined| {
            declined.rule.name == "vetoed" && number.is_none_or(|number| declined.after as usize + 1 == number)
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

    pub(super) fn skip_rule(&mut self) -> Result<()> {
        self.draft()?;
        let step = self.shown_step()?;
        let rule = self.trace().journal().steps()[step - 1].rule.name;
        self.skip(rule)
    }

    fn shown_step(&mut self) -> Result<usize> {
        match self.stage().shown() {
            Shown::Step(at) if at.step > 0 => Ok(self.stage().timeline.locate(at).1),
            _ => bail!("go to the step that you want to veto"),
        }
    }

    pub(super) fn unskip(&mut self) -> Result<()> {
        let mut program = self.draft()?;
        let lifted = count(std::mem::take(&mut program.request.skips).len(), "rewrite or rule");
        self.rerun(program, None)?;
        self.say(&format!("The vetoes are lifted: {lifted}."));
        Ok(())
    }

    /// Changes an option of whichever pass has it, or lists the options.
    pub(super) fn set(&mut self, setting: &str) -> Result<()> {
        self.draft()?;
        let mut pipeline = self.pipeline();
        if setting.is_empty() {
            let settings = self.settings();
            ensure!(!settings.is_empty(), "these passes have no options");
            let width = settings.iter().map(|(setting, _)| setting.len()).max().unwrap_or(0);
            let entries = settings
                .iter()
                .map(|(setting, about)| Entry::explained(setting, width, about, format!("set {setting}")));
            self.menu = Some(Menu::picker(&format!("Options of {pipeline}"), entries.collect()));
            return Ok(());
        }
        let name = setting.split('=').next().unwrap_or_default();
        let names: Vec<&str> =
            pipeline.0.iter().flat_map(|planned| planned.pass.options).map(|option| option.name).collect();
        ensure!(names.contains(&name), unknown("option of these passes", name, names));
        let mut having =
            pipeline.0.iter_mut().filter(|planned| planned.pass.options.iter().any(|option| option.name == name));
        having.try_for_each(|planned| planned.set(setting))?;
        self.set_pipeline(&pipeline.to_string())
    }

    /// Each `option=value` that is not in force, and what it means.
    pub(super) fn settings(&mut self) -> Vec<(String, &'static str)> {
        let pipeline = self.pipeline();
        let options =
            pipeline.0.iter().flat_map(|planned| planned.pass.options.iter().map(move |option| (planned, option)));
        let values = options.flat_map(|(planned, option)| {
            option.values.iter().map(move |&(value, about)| (planned, option.name, value, about))
        });
        values
            .filter(|(planned, name, value, _)| !planned.options.is(name, value))
            .map(|(_, name, value, about)| (format!("{name}={value}"), about))
            .collect()
    }

    pub(super) fn set_pipeline(&mut self, text: &str) -> Result<()> {
        let mut program = self.draft()?;
        if !text.is_empty() {
            program.request.pipeline = Some(text.to_owned());
            program.request.skips.clear();
            self.rerun(program, None)?;
        }
        let text = format!("{} gives {}.", self.pipeline(), count(self.trace().len(), "step"));
        self.say(&text);
        Ok(())
    }

    /// Flips a flag that the text leaves open, in the input.
    pub(super) fn toggle(&mut self) -> Result<()> {
        let mut program = self.draft()?;
        let node = self.stage().topic();
        let mut input = self.trace().restart();
        let (dialect, now) = (input.dialect(), self.stage().span().after);
        // The cursor may be on the call, on one of its operands, or on the binding that holds it.
        let near = now
            .ancestors(node)
            .take(2)
            .chain(now.parent(node).into_iter().flat_map(|parent| now.subtree(parent).take(8)));
        let ir = input.seek(0);
        let toggled = near.filter(|&node| ir.is_live(node)).find_map(|node| Some((node, dialect.toggle(ir, node)?)));
        let (node, (extra, meaning)) =
            toggled.context("select a call of the input whose text leaves open whether it closes its region")?;
        let mut builder = Builder::from(ir.clone());
        let extra = builder.intern(&extra);
        builder.set_extra(node, extra);
        program.source.text = print(dialect, &builder, builder.root());
        program.request.skips.retain(|skip| skip.parse::<usize>().is_err());
        let input = program.request.read(&program.source)?;
        require_valid(&program.source, &input).context("it cannot be marked so")?;
        self.rerun(program, Some(input))?;
        self.say(&format!("It is now {meaning}. The file is unchanged."));
        Ok(())
    }

    pub(super) fn edit(&mut self) -> Result<()> {
        let node = self.stage().topic();
        let ir = self.stages[self.active].span().after;
        let offset = ir.ancestors(node).find_map(|node| Source::offset(ir, node)).unwrap_or(0);
        let program = self.program.as_ref().context("only an IR file can be edited")?;
        let (path, _) = program.file.as_ref().context("this input is not a file, so it cannot be edited")?;
        self.effect = Some(Effect::Edit(path.clone(), program.source.position(offset).0));
        Ok(())
    }

    /// Reads the file again. If it cannot be read, the last good timeline stays.
    pub(super) fn reload(&mut self) -> Result<()> {
        let mut program = self.draft()?;
        let (path, _) = program.file.clone().context("this input is not a file, so it cannot be read again")?;
        // A step's number means nothing in another program.
        program.request.skips.retain(|skip| skip.parse::<usize>().is_err());
        program.error = None;
        let reloaded = Source::open(&path).and_then(|source| {
            let input = program.request.read(&source)?;
            self.rerun(Program { source, ..program }, Some(input))
        });
        match (reloaded, &mut self.program) {
            (Err(error), Some(program)) => program.error = format!("{error:#}").lines().next().map(str::to_owned),
            _ => self.say(&format!("{} was read again.", path.display())),
        }
        Ok(())
    }
}

/// The step of another trace that is most like a step: the nearest one of the same rule on the same subject.
fn likeness(old: &Trace, step: usize, new: &Trace) -> usize {
    fn key(trace: &Trace, step: usize) -> [&str; 4] {
        let (journal, ir) = (trace.journal(), trace.ir());
        let (section, step) = (&journal.sections()[journal.section_of(step)], &journal.steps()[step - 1]);
        [ir.str(section.pass), ir.str(section.name), step.rule.name, ir.str(step.label)]
    }
    if step == 0 {
        return 0;
    }
    let wanted = key(old, step);
    let shared = |other: usize| key(new, other).iter().zip(wanted).take_while(|(a, b)| **a == *b).count();
    (1..=new.len()).max_by_key(|&other| (shared(other), std::cmp::Reverse(other.abs_diff(step)))).unwrap_or(0)
}
