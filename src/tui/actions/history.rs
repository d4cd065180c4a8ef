//! Where the selected code came from, back to its source line, and where it goes.

use crate::analysis::{Likeness, forerunner, histories, stack_of};
use crate::ir::{Frame, NodeId, Shape, summary};
use crate::session::Session;
use crate::text::Source;
use crate::text::words::count;
use crate::timeline::At;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Choice, Menu, MenuItem};
use crate::view::{Class, Line};
use anyhow::{Result, bail, ensure};

/// The most steps that are listed for one IR.
const LISTED: usize = 2000;

/// The life of some code in one IR.
struct Life {
    items: Vec<MenuItem>,
    own_stack: Vec<Frame>,
    /// The location with which it began.
    stack: Vec<Frame>,
    code: Likeness,
}

impl Debugger {
    pub(crate) fn show_history(&mut self) -> Result<()> {
        let cursor = self.cursor();
        if let (None, Some(line)) = (cursor.selected(), &cursor.line) {
            bail!("line {} has no code at this step", line.line);
        }
        let (topic, span) = (cursor.topic(), cursor.span());
        ensure!(
            topic != span.after.root(),
            "select some code first: the up and down arrows do"
        );
        // A name's history is that of the code that defines it.
        let node = span
            .after
            .target(topic)
            .or(span.before.target(topic))
            .unwrap_or(topic);
        let (step, name) = (cursor.step_with(node), cursor.name_of(node));
        let mut pass_run = cursor.view().extent.pass_run;
        let session = &mut cursor.session;
        let mut life = life_of(session, pass_run, step, node);
        let (mut items, stack) = (std::mem::take(&mut life.items), life.own_stack.clone());
        while !life.stack.is_empty()
            && let Some(earlier) = forerunner(session.timeline(), pass_run, &life.stack, &life.code)
        {
            let (trace, step) = session.timeline.locate(earlier.at);
            let (dialect, ir) = (trace.dialect(), trace.seek(step));
            let code = summary(dialect, ir, earlier.node, 80);
            let link = link(dialect.name(), &code, earlier.candidates);
            pass_run = earlier.at.pass_run;
            life = life_of(session, pass_run, step, earlier.node);
            items.splice(0..0, life.items.drain(..).chain([link]));
        }
        let timeline = session.timeline();
        let first = timeline.pass_run_of_section(pass_run, 1);
        if timeline.pass_run(first).is_translation {
            let end = "No code in the IR before is known to have this source location.";
            items.insert(0, aside(end));
        }
        let sources = session.sources();
        let own = sources.own_frame(&stack).unwrap_or(0);
        for (depth, frame) in stack.iter().skip(own).enumerate() {
            let text = sources.line(&frame.file, frame.line).unwrap_or_default();
            let what = Line::of(Class::Function, &frame.to_string()).and(
                Class::Plain,
                &format!("  {}", text.trim().replace('\t', " ")),
            );
            let fate = if depth == 0 { "" } else { "inlined at" };
            items.insert(depth, item("source", fate, what, None));
        }
        self.menu = Some(Menu::new(&format!("History of {name}"), items));
        Ok(())
    }
}

fn link(dialect: &str, code: &str, candidates: usize) -> MenuItem {
    let mut text =
        format!("Only a shared source location links the code below to `{code}` in {dialect}");
    text += &match candidates {
        1 => ".".to_owned(),
        _ => format!(", which is the most like it of {candidates} that have that location."),
    };
    aside(&text)
}

/// A sentence between the steps.
fn aside(text: &str) -> MenuItem {
    MenuItem {
        hang: 2,
        ..MenuItem::text(Line::of(Class::Fact, &format!("  {text}")))
    }
}

/// The steps that touch a node, which is live at `step` in the trace that holds `pass_run`.
fn life_of(session: &mut Session, pass_run: usize, step: usize, node: NodeId) -> Life {
    let timeline = session.timeline();
    let last = timeline.last_of_trace(pass_run);
    let trace = timeline.open(last).0;
    let (dialect, ir) = (trace.dialect(), trace.seek(step));
    let statement = match dialect.shape(ir, node) {
        Shape::Binder | Shape::Use => ir.parent(node).unwrap_or(node),
        _ => node,
    };
    let (stack, code) = (
        stack_of(dialect, ir, node),
        Likeness::of(dialect, ir, statement),
    );
    let history = histories(trace, &[(step, node)]).remove(0);
    let mut life = Life {
        items: Vec::new(),
        own_stack: stack.clone(),
        stack,
        code,
    };
    if let Some(first) = history.source {
        let ir = trace.seek(0);
        let (code, offset) = (summary(dialect, ir, first, 60), Source::offset(ir, first));
        life.stack = Some(stack_of(dialect, ir, first))
            .filter(|it| !it.is_empty())
            .unwrap_or(life.stack);
        let at = At {
            pass_run: timeline.pass_run_of_section(last, 0),
            step: 0,
        };
        let place = match session.program().zip(offset) {
            Some(((source, _), offset)) => format!("line {}", source.position(offset).0),
            None => dialect
                .name()
                .rsplit('-')
                .next()
                .unwrap_or_default()
                .to_owned(),
        };
        let choice = Choice::Show(Shown::Step(at), Some(first));
        life.items.push(item(
            &place,
            "read",
            Line::of(Class::Plain, &code),
            Some(choice),
        ));
    }
    let timeline = session.timeline();
    for moment in history.moments.iter().take(LISTED) {
        let at = timeline.place(last, moment.step);
        let pass =
            Line::of(Class::Plain, timeline.pass_run(at.pass_run).pass).and(Class::Faint, ": ");
        let trace = timeline.open(last).0;
        let label = trace
            .ir()
            .str(trace.journal().steps()[moment.step - 1].label);
        let what = pass
            .and(Class::Function, trace.rule_name(moment.step))
            .and(Class::Plain, &format!(" {label}"));
        let choice = Choice::Show(Shown::Step(at), Some(moment.node));
        life.items.push(item(
            &timeline.label(at),
            moment.fate.name(),
            what,
            Some(choice),
        ));
    }
    let rest = match history.moments.len() {
        0 if timeline.pass_run(last).is_translation => None,
        0 => Some("No step touches it.".to_owned()),
        moments => moments
            .checked_sub(LISTED + 1)
            .map(|more| format!("and {}", count(more + 1, "more step"))),
    };
    let abridged = "Later steps that only moved the code around it may be missing.";
    let asides = rest
        .into_iter()
        .chain(history.is_abridged.then(|| abridged.to_owned()));
    life.items
        .extend(asides.map(|text| MenuItem::text(Line::of(Class::Faint, &text))));
    life
}

fn item(place: &str, fate: &str, what: Line, choice: Option<Choice>) -> MenuItem {
    let columns =
        Line::of(Class::Faint, &format!("{place:10} ")).and(Class::Strong, &format!("{fate:13}"));
    MenuItem {
        hang: columns.width(),
        line: columns.then(what),
        choice,
    }
}
