//! The words under the code: why the step happened, or what the steps shown add up to.

use super::stage::{Extent, Shown, Stage};
use crate::inquiry::Validity;
use crate::ir::Journal;
use crate::timeline::At;
use crate::view::{Class, Line};
use crate::words::count;
use std::cmp::Reverse;

/// The most faults and lines of remarks that are spelled out.
const SPELLED: usize = 3;

impl Stage {
    /// The paragraphs of the reason pane.
    pub fn why(&mut self) -> Vec<Line> {
        if self.scene().why.is_none() {
            self.scene().why = Some(self.explain());
        }
        self.scene().why.clone().unwrap_or_default()
    }

    fn explain(&mut self) -> Vec<Line> {
        let (shown, Extent { chapter, from, to }) = (self.shown(), self.scene().extent);
        let heading = self.timeline.chapter(chapter);
        let (pass, function) = (heading.pass.to_owned(), heading.function.to_owned());
        let remarks = heading.remarks.lines().filter(|line| !line.trim().is_empty()).take(SPELLED);
        let remarks: Vec<Line> = remarks.map(|line| Line::of(Class::Faint, line)).collect();
        let (is_inferred, warning) = (self.timeline.is_inferred(), self.timeline.warning());
        let is_marked =
            self.mark().is_some_and(|mark| Shown::Step(mark) != shown && self.shares_trace(mark.chapter, chapter));
        let (is_waiting, subject) = (self.is_waiting(), self.scene().subject);
        let span = self.span();
        let (journal, ir) = (span.journal, span.after);
        let titled = |title: &str, text: Line| {
            let mut line = Line::of(Class::Strong, title).and(Class::Plain, ": ");
            line.pieces.extend(text.pieces);
            line
        };
        let mut lines = vec![match shown {
            _ if is_waiting => match journal.declined().iter().find(|declined| declined.subject == subject) {
                Some(declined) => {
                    titled(&format!("declined, {}", declined.rule.name), Line::from(&journal.refusal(ir, declined)))
                }
                None => Line::of(Class::Faint, "This side makes no step here."),
            },
            Shown::Declined(_, index) => {
                let declined = &journal.declined()[index];
                titled(&format!("declined, {}", declined.rule.name), Line::from(&journal.refusal(ir, declined)))
            }
            Shown::Step(_) if is_marked => titled("from the mark", sum_up(journal, from, to)),
            Shown::Step(at) if at.step > 0 => {
                let step = &journal.steps()[to - 1];
                titled(step.rule.name, Line::from(&journal.reason(ir, step)))
            }
            Shown::Step(_) if is_inferred => titled(
                "input",
                Line::of(
                    Class::Plain,
                    "The first text of the program. What each step changes is inferred from the text.",
                ),
            ),
            Shown::Step(_) => titled("input", introduce(journal)),
            Shown::Pass(_) if !is_inferred || function.is_empty() => titled(&pass, sum_up(journal, from, to)),
            Shown::Pass(_) | Shown::Function(_) => titled(&format!("{pass} on {function}"), sum_up(journal, from, to)),
        }];
        let is_last = to == journal.steps().len() && (!is_inferred || self.timeline.after(shown.at()).is_none());
        match &self.scene().validity {
            Validity::MidRewrite => {
                lines.push(Line::of(Class::Fact, "The IR is mid-rewrite. It is verified when the rewrite closes."))
            }
            Validity::Faulty(faults) => {
                lines.extend(
                    faults
                        .iter()
                        .take(SPELLED)
                        .map(|fault| Line::of(Class::Error, &format!("fault: {}", fault.message))),
                );
            }
            _ => {}
        }
        lines.extend(
            warning
                .filter(|_| is_last || shown == Shown::Step(At::default()))
                .map(|warning| Line::of(Class::Error, &warning)),
        );
        lines.extend(remarks);
        lines
    }
}

fn introduce(journal: &Journal) -> Line {
    let text = match (journal.steps().len(), journal.declined().len()) {
        (0, 0) => "There are no steps: no pass changes it.".to_owned(),
        (0, declined) => format!("No pass changes it. Press D to list {}.", count(declined, "declined rewrite")),
        (steps, _) => {
            format!("Press the right arrow to walk through {}.", count(steps, "step"))
        }
    };
    Line::of(Class::Plain, &text)
}

/// How many steps there are of each rule.
fn sum_up(journal: &Journal, from: usize, to: usize) -> Line {
    let mut rules: Vec<(&str, usize)> = Vec::new();
    for step in &journal.steps()[from..to] {
        match rules.iter_mut().find(|(name, _)| *name == step.rule.name) {
            Some((_, number)) => *number += 1,
            None => rules.push((step.rule.name, 1)),
        }
    }
    rules.sort_by_key(|&(_, number)| Reverse(number));
    if rules.is_empty() {
        return Line::of(Class::Plain, "Nothing changes.");
    }
    let mut line = Line::of(Class::Plain, &format!("The combined effect of {}: ", count(to - from, "step")));
    for (index, (name, number)) in rules.into_iter().enumerate() {
        line = line
            .and(Class::Plain, &format!("{}{number} ", if index == 0 { "" } else { ", " }))
            .and(Class::Function, name);
    }
    line.and(Class::Plain, ".")
}
