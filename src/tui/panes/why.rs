//! The words under the code: why the step happened, or what the steps shown add up to.

use crate::analysis::{Validity, frequencies};
use crate::ir::{Declined, Journal, Origin, Store, VerifierError};
use crate::text::words::count;
use crate::timeline::{At, Span};
use crate::tui::cursor::{Cursor, Extent, Shown};
use crate::view::{Class, Line};

/// The most faults and lines of remarks that are spelled out.
const SPELLED: usize = 3;

/// What ends a command line that does not fit.
const CUT: &str = " ...";

/// Enough for the user's part of a command. The rest would push the code off the screen.
const COMMAND_ROWS: usize = 3;

impl Cursor {
    /// The paragraphs of the reason pane.
    pub fn why(&mut self) -> Vec<Line> {
        if self.view().why.is_none() {
            self.view().why = Some(self.explain());
        }
        self.view().why.clone().unwrap_or_default()
    }

    /// The exact command line, in at most so many rows, while the first code of a compile is shown.
    pub fn command_lines(&self, width: usize, rows: usize, is_shared: bool) -> Vec<Line> {
        let command = self.session.compiled().and_then(|it| it.commands.first());
        let (Some(command), Shown::Step(At { pass_run: 0, .. })) = (command, self.shown()) else {
            return Vec::new();
        };
        let mut line =
            Line::of(Class::Plain, "irstep ran (p shows all): ").and(Class::Faint, command);
        if is_shared {
            line = line.without_folders();
        }
        let mut lines = line.wrap(width.saturating_sub(CUT.len()).max(8));
        let rows = rows.min(COMMAND_ROWS);
        if lines.len() > rows {
            lines.truncate(rows);
            if let Some(last) = lines.last_mut() {
                last.push(Class::Plain, CUT);
            }
        }
        lines
    }

    fn explain(&mut self) -> Vec<Line> {
        let (shown, Extent { pass_run, to, .. }) = (self.shown(), self.view().extent);
        let mut lines = vec![self.reason()];
        if let (Some(compiled), true) =
            (self.session.compiled(), shown == Shown::Step(At::default()))
        {
            lines.extend(
                compiled
                    .caveats
                    .iter()
                    .map(|caveat| Line::of(Class::Fact, caveat)),
            );
        }
        match &self.view().validity {
            Validity::MidRewrite => lines.push(Line::of(
                Class::Fact,
                "This rewrite takes several steps. The IR is verified after the last of them.",
            )),
            Validity::Faulty(faults) => {
                let line = |fault: &VerifierError| {
                    Line::of(Class::Error, &format!("fault: {}", fault.message))
                };
                lines.extend(faults.iter().take(SPELLED).map(line));
            }
            _ => {}
        }
        let ends_trace = to == self.span().journal.steps().len();
        let is_last = ends_trace
            && (self.session.timeline.is_one_trace()
                || self.session.timeline.after(shown.at()).is_none());
        if is_last || shown == Shown::Step(At::default()) {
            lines.extend(
                self.session
                    .timeline
                    .warning()
                    .iter()
                    .flat_map(|warning| warning.lines().take(SPELLED))
                    .map(|line| Line::of(Class::Error, line)),
            );
        }
        let origin = self.origin();
        let why_inferred = self.session.why_inferred(pass_run, origin);
        lines.extend(
            why_inferred.map(|why| Line::of(Class::Faint, &format!("Inferred, since {why}."))),
        );
        let remarks = self
            .session
            .timeline
            .pass_run(pass_run)
            .remarks
            .lines()
            .filter(|line| !line.trim().is_empty());
        lines.extend(
            remarks
                .take(SPELLED)
                .map(|line| Line::of(Class::Faint, line)),
        );
        lines
    }

    fn reason(&mut self) -> Line {
        if self.session.is_undecided() {
            let functions = count(self.session.offered().len(), "function");
            return Line::of(
                Class::Plain,
                &format!(
                    "This compile has {functions}. f lists them, and the one that you pick is compiled with dumps."
                ),
            );
        }
        let (shown, Extent { pass_run, from, to }) = (self.shown(), self.view().extent);
        let heading = self.session.timeline.pass_run(pass_run);
        let (pass, function) = (heading.pass.to_owned(), heading.function.to_owned());
        if heading.is_translation && from == to && !matches!(shown, Shown::Declined(..)) {
            let dialect = self.span().dialect.name();
            let text = format!(
                "The compiler has translated the function to {dialect}. Select some code and press H to find \
                 the earlier code with the same source location."
            );
            return titled(&pass, Line::of(Class::Plain, &text));
        }
        if heading.is_first_dump && from == to && !matches!(shown, Shown::Declined(..)) {
            let text = "The function is first dumped after this pass, so the log does not show what the pass changed.";
            return titled(&pass, Line::of(Class::Plain, text));
        }
        let mark = self.mark().filter(|&mark| {
            Shown::Step(mark) != shown && self.shares_trace(mark.pass_run, pass_run)
        });
        let (is_inferred, is_waiting, subject) = (
            self.origin() != Origin::Pass,
            self.is_waiting(),
            self.view().subject,
        );
        let marked = mark.map(|mark| {
            [mark.min(shown.at()), mark.max(shown.at())].map(|at| self.session.timeline.label(at))
        });
        let is_faulty = matches!(self.view().validity, Validity::Faulty(_));
        let is_compile = self.session.compiled().is_some();
        let Span {
            journal, after: ir, ..
        } = self.span();
        let refusal = |declined: &Declined| {
            titled(
                &format!("declined, {}", declined.rule.name),
                Line::from(&journal.refusal(ir, declined)),
            )
        };
        match shown {
            _ if is_waiting => match journal
                .declined()
                .iter()
                .find(|declined| declined.subject == subject)
            {
                Some(declined) => refusal(declined),
                None => Line::of(Class::Faint, "This side makes no step here."),
            },
            Shown::Declined(_, index) => refusal(&journal.declined()[index]),
            Shown::Step(_) if let Some([first, last]) = marked => titled(
                &format!("from {first} to {last}"),
                sum_up(ir, journal, from, to),
            ),
            Shown::Step(at) if at.step > 0 => {
                let step = &journal.steps()[to - 1];
                titled(ir.str(step.rule), Line::from(&journal.reason(ir, step)))
            }
            Shown::Step(_) if is_faulty && journal.steps().is_empty() => titled(
                "input",
                Line::of(Class::Plain, "It is ill-formed, so no pass runs on it."),
            ),
            Shown::Step(_) if is_compile => titled(
                "input",
                Line::of(Class::Plain, "The first code that the compiler prints."),
            ),
            Shown::Step(_) => titled(
                "input",
                Line::of(Class::Plain, &introduce(journal, is_inferred)),
            ),
            Shown::Pass(_) if !is_inferred || function.is_empty() => {
                titled(&pass, sum_up(ir, journal, from, to))
            }
            Shown::Pass(_) | Shown::Function(_) => titled(
                &format!("{pass} on {function}"),
                sum_up(ir, journal, from, to),
            ),
        }
    }
}

/// A sentence after the name of what it is about.
pub fn titled(title: &str, text: Line) -> Line {
    Line::of(Class::Strong, title)
        .and(Class::Plain, ": ")
        .then(text)
}

fn introduce(journal: &Journal, is_inferred: bool) -> String {
    match (journal.steps().len(), journal.declined().len()) {
        _ if is_inferred => {
            "The first version of the code. The steps are inferred by comparing versions.".into()
        }
        (0, 0) => "There are no steps: no pass changes it.".into(),
        (0, declined) => format!(
            "No pass changes it. Press D to list {}.",
            count(declined, "declined rewrite")
        ),
        (steps, _) => format!(
            "Press the right arrow to walk through {}.",
            count(steps, "step")
        ),
    }
}

/// How many steps there are of each rule.
fn sum_up(ir: &Store, journal: &Journal, from: usize, to: usize) -> Line {
    let rules = frequencies(
        journal.steps()[from..to]
            .iter()
            .map(|step| ir.str(step.rule)),
    );
    if rules.is_empty() {
        return Line::of(Class::Plain, "Nothing changes.");
    }
    let mut line = Line::of(
        Class::Plain,
        &format!("The combined effect of {}: ", count(to - from, "step")),
    );
    for (index, (name, number)) in rules.into_iter().enumerate() {
        line = line
            .and(
                Class::Plain,
                &format!("{}{number} ", if index == 0 { "" } else { ", " }),
            )
            .and(Class::Function, name);
    }
    line.and(Class::Plain, ".")
}
