//! Closing the changes so far as a step with its reason, declining a rewrite, and taking steps back.

use super::Rewriter;
use crate::ir::journal::{Ends, Why};
use crate::ir::reason::Word;
use crate::ir::{
    Arg, Build, Declined, Journal, NodeId, Origin, Rule, RuleKind, Section, Step, Stop, Subject,
    Sym,
};
use std::sync::atomic::Ordering;

pub(in crate::ir) static VETOED: Rule = Rule {
    name: "vetoed",
    kind: RuleKind::Decline,
    summary: "The user asked to skip this rewrite.",
    before: "",
    after: "",
};

/// A rewrite that the user has ruled out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Veto {
    /// The rule's name.
    pub rule: &'static str,
    /// The pass's run and the one subject to which it must not apply, or none for all.
    pub only: Option<(usize, NodeId)>,
}

/// A moment between two steps, to which a pass can return.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    steps: usize,
    declined: usize,
}

/// Steps.
impl Rewriter<'_> {
    /// Says which function the next steps are in, and returns the one before, for passes over nested functions.
    pub fn enter(&mut self, function: NodeId) -> NodeId {
        std::mem::replace(&mut self.function, function)
    }

    /// Whether the user lets this optional rule apply here. `subject` must be the node that the step will name.
    #[inline]
    pub fn allows(&mut self, rule: &'static Rule, subject: impl Into<Subject>) -> bool {
        let subject = subject.into();
        let forbids = |veto: &Veto| {
            veto.rule == rule.name && veto.only.is_none_or(|at| at == (self.run, subject.node))
        };
        let vetoed = self.vetoes.iter().any(forbids);
        if vetoed {
            self.decline(
                &VETOED,
                subject,
                None,
                "{0} would apply here, but it is vetoed.",
                &[Arg::Text(rule.name)],
            );
        }
        !vetoed
    }

    /// How many steps have been closed, those of earlier passes included.
    pub(crate) fn step_count(&self) -> usize {
        self.journal.steps.len()
    }

    /// Closes a step. In `template`, `{0}` is the first argument and `{1..}` lists the rest.
    pub fn step(
        &mut self,
        rule: &'static Rule,
        subject: impl Into<Subject>,
        template: &'static str,
        args: &[Arg],
    ) -> Result<(), Stop> {
        let (rule, template) = (self.rule_name(rule), self.template(template));
        self.close(rule, subject.into(), template, args)
    }

    /// Closes a step whose rule and words are known only now, such as a compiler's pattern.
    pub fn step_named(
        &mut self,
        rule: &str,
        subject: impl Into<Subject>,
        template: &str,
        args: &[Arg],
    ) -> Result<(), Stop> {
        let (rule, template) = (self.intern(rule), self.intern(template));
        self.close(rule, subject.into(), template, args)
    }

    /// Closes a step of a known rule, in words that are put together only now.
    pub(crate) fn step_worded(
        &mut self,
        rule: &'static Rule,
        subject: impl Into<Subject>,
        template: &str,
        args: &[Arg],
    ) -> Result<(), Stop> {
        let (rule, template) = (self.rule_name(rule), self.intern(template));
        self.close(rule, subject.into(), template, args)
    }

    /// The name of the pass whose steps these are.
    pub(crate) fn pass_name(&self) -> &str {
        self.str(self.pass)
    }

    /// The steps so far.
    pub(crate) fn journal(&self) -> &Journal {
        self.journal
    }

    /// Adds a sentence to the reason of a closed step, given by its index.
    pub(crate) fn add_to_reason(&mut self, step: usize, sentence: &str) {
        let reason = self.journal.reason(self, &self.journal.steps[step]);
        let mut args = Vec::new();
        for phrase in &reason.0 {
            args.push(match phrase.is_code {
                true => Arg::Code(self.intern(&phrase.text)),
                false => Arg::Text(&phrase.text),
            });
        }
        args.extend([Arg::Text(" "), Arg::Text(sentence)]);
        let template: String = (0..args.len()).map(|at| format!("{{{at}}}")).collect();
        let template = self.intern(&template);
        self.journal.steps[step].why = self.why(template, &args);
    }

    /// Gives the last closed step another rule, subject and reason.
    pub(crate) fn reword(&mut self, rule: &'static Rule, subject: NodeId, reason: &'static str) {
        let (rule, template) = (self.rule_name(rule), self.template(reason));
        let (why, label) = (self.why(template, &[]), self.name(subject));
        if let Some(step) = self.journal.steps.last_mut() {
            (step.rule, step.subject, step.label, step.why) = (rule, subject, label, why);
        }
    }

    /// Says how the steps closed from now on are known.
    pub fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
    }

    fn close(
        &mut self,
        rule: Sym,
        subject: Subject,
        template: Sym,
        args: &[Arg],
    ) -> Result<(), Stop> {
        let (subject, label) = self.labelled(subject);
        let why = self.why(template, args);
        self.section().steps.end += 1;
        let (origin, mid_rewrite, ends) = (self.origin, self.mid_rewrite, self.ends());
        self.journal.steps.push(Step {
            rule,
            origin,
            subject,
            label,
            mid_rewrite,
            why,
            ends,
        });
        self.may_go_on()
    }

    fn rule_name(&mut self, rule: &'static Rule) -> Sym {
        if let Some(&(name, _)) = self
            .journal
            .rules
            .iter()
            .find(|(_, known)| std::ptr::eq(*known, rule))
        {
            return name;
        }
        let name = self.intern(rule.name);
        self.journal.rules.push((name, rule));
        name
    }

    fn template(&mut self, template: &'static str) -> Sym {
        *self
            .templates
            .entry(template)
            .or_insert_with(|| self.store.intern(template))
    }

    /// Records that a rewrite did not apply, for the reason that `rule` names.
    pub fn decline(
        &mut self,
        rule: &'static Rule,
        subject: impl Into<Subject>,
        blocker: Option<NodeId>,
        template: &'static str,
        args: &[Arg],
    ) {
        let (subject, label) = self.labelled(subject.into());
        let template = self.template(template);
        let why = self.why(template, args);
        self.section().declined.end += 1;
        let after = self.journal.steps.len() as u32;
        self.journal.declined.push(Declined {
            rule,
            subject,
            label,
            blocker,
            after,
            why,
        });
    }

    /// Says whether the steps closed from now on leave the program in the middle of a transaction.
    pub fn set_mid_rewrite(&mut self, mid_rewrite: bool) {
        self.mid_rewrite = mid_rewrite;
    }

    /// The moment at which the last step closed.
    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            steps: self.journal.steps.len(),
            declined: self.journal.declined.len(),
        }
    }

    /// Undoes all since a checkpoint, and leaves no trace of it.
    pub fn rollback(&mut self, to: Checkpoint) {
        let journal = &mut *self.journal;
        let ends = journal.ends(to.steps);
        journal
            .edits
            .drain(ends.edits as usize..)
            .rev()
            .for_each(|edit| self.store.apply(edit));
        self.store.set_born(ends.nodes as usize);
        self.store.truncate();
        journal.changes.truncate(ends.changes as usize);
        journal.facts.truncate(ends.facts as usize);
        journal.steps.truncate(to.steps);
        journal.declined.truncate(to.declined);
        let emptied = |section: &mut Section| {
            section.run == self.run
                && section.steps.start >= to.steps
                && section.declined.start >= to.declined
        };
        while journal.sections.pop_if(emptied).is_some() {}
        if let Some(section) = journal.sections.last_mut() {
            (section.steps.end, section.declined.end) = (to.steps, to.declined);
        }
    }

    #[inline]
    pub(super) fn may_go_on(&self) -> Result<(), Stop> {
        if self.id_bound() > self.node_limit {
            return Err(Stop::Grown(self.node_limit));
        }
        if self.cancelled.load(Ordering::Relaxed) {
            Err(Stop::Cancelled)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn labelled(&self, subject: Subject) -> (NodeId, Sym) {
        (
            subject.node,
            subject.label.unwrap_or_else(|| self.name(subject.node)),
        )
    }

    fn why(&mut self, template: Sym, args: &[Arg]) -> Why {
        let start = self.journal.words.len() as u32;
        for &arg in args {
            let word = match arg {
                Arg::Name(node) => Word::Code(self.name(node)),
                Arg::Code(sym) => Word::Code(sym),
                Arg::Text(text) => Word::Text(self.intern(text)),
                Arg::Number(number) => Word::Number(u32::try_from(number).unwrap_or(u32::MAX)),
            };
            self.journal.words.push(word);
        }
        Why {
            template,
            words: start..self.journal.words.len() as u32,
        }
    }

    #[inline]
    fn ends(&self) -> Ends {
        Ends {
            edits: self.journal.edits.len() as u32,
            changes: self.journal.changes.len() as u32,
            facts: self.journal.facts.len() as u32,
            nodes: self.id_bound() as u32,
        }
    }

    /// The section of the current pass and function, which is opened by its first entry.
    pub(super) fn section(&mut self) -> &mut Section {
        let (run, function) = (self.run, self.function);
        if !self
            .journal
            .sections
            .last()
            .is_some_and(|last| last.run == run && last.function == function)
        {
            let is_root = function == self.root();
            let name = if is_root {
                Sym::EMPTY
            } else {
                self.intern(&self.dialect.function_name(self, function))
            };
            let (steps, declined) = (self.journal.steps.len(), self.journal.declined.len());
            let (steps, declined) = (steps..steps, declined..declined);
            self.journal.sections.push(Section {
                run,
                pass: self.pass,
                function,
                name,
                steps,
                declined,
            });
        }
        self.journal.sections.last_mut().expect("a section is open")
    }
}
