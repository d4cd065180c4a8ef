//! The only way to change a program. Its verbs state intent, and it records them.

use super::journal::{Ends, Known, Why};
use super::reason::Word;
use super::store::{Cell, Edit};
use super::{
    Arg, Build, Change, ChangeKind, Declined, Dialect, InsertPoint, Journal, NodeId, NodeMap,
    Origin, Provenance, Role, Rule, RuleKind, Section, Step, Stop, Store, Subject, Sym, Topic,
};
use crate::text::limits;
use rustc_hash::FxHashMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering};

pub(super) static VETOED: Rule = Rule {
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

/// Changes a store and records each change. Read the program through it, as a [`Store`].
///
/// A step is everything done since the last one, closed by [`Rewriter::step`]. The methods of [`Build`] change the
/// program without marking anything; the verbs here also state a [`Change`].
pub struct Rewriter<'a> {
    store: &'a mut Store,
    journal: &'a mut Journal,
    dialect: &'static dyn Dialect,
    vetoes: &'a [Veto],
    cancelled: &'a AtomicBool,
    node_limit: usize,
    run: usize,
    pass: Sym,
    function: NodeId,
    origin: Origin,
    mid_rewrite: bool,
    /// The templates by their address, so that a step need not hash a whole sentence.
    templates: FxHashMap<*const str, Sym>,
}

impl Deref for Rewriter<'_> {
    type Target = Store;

    #[inline]
    fn deref(&self) -> &Store {
        self.store
    }
}

impl Build for Rewriter<'_> {
    fn intern(&mut self, text: &str) -> Sym {
        self.store.intern(text)
    }

    fn make(&mut self, kind: impl Into<u16>, text: Sym) -> NodeId {
        self.store.push(kind.into(), text, Provenance::Made)
    }

    fn put(&mut self, node: NodeId, spot: InsertPoint) {
        self.edit(self.placing(node, Some(spot)));
    }

    fn link(&mut self, node: NodeId, target: NodeId) {
        self.edit(self.linking(node, Some(target)));
    }

    fn set_text(&mut self, node: NodeId, text: Sym) {
        self.write(node, Cell::Text, text);
    }

    fn set_extra(&mut self, node: NodeId, extra: Sym) {
        self.write(node, Cell::Extra, extra);
    }

    fn set_note(&mut self, node: NodeId, note: Sym) {
        self.write(node, Cell::Note, note);
    }
}

/// Changes that are stated.
impl Rewriter<'_> {
    /// Adds new code.
    pub fn insert(&mut self, node: NodeId, spot: InsertPoint) -> &mut Self {
        self.put(node, spot);
        self.state(ChangeKind::Inserted, node)
    }

    /// Moves code.
    pub fn move_to(&mut self, node: NodeId, spot: InsertPoint) -> &mut Self {
        self.put(node, spot);
        self.state(ChangeKind::Moved, node)
    }

    /// Deletes code for good.
    pub fn remove(&mut self, node: NodeId) -> &mut Self {
        self.discard(node);
        self.state(ChangeKind::Removed, node)
    }

    /// Puts new code in the place of old code, and deletes that.
    pub fn replace(&mut self, old: NodeId, new: NodeId) -> &mut Self {
        self.put(new, InsertPoint::Before(old));
        self.discard(old);
        self.state_replaced(old, new)
    }

    /// Points one use at another definition.
    pub fn retarget(&mut self, node: NodeId, target: NodeId) -> &mut Self {
        self.link(node, target);
        self.state(ChangeKind::Replaced, node)
    }

    /// Points every use of `old` at `new`, newest first, which reverses their order.
    pub fn replace_uses(&mut self, old: NodeId, new: NodeId) {
        while let Some(node) = { self.uses(old).next() }.filter(|_| old != new) {
            self.retarget(node, new);
        }
    }

    /// Gives a binder or a block another name, which its uses follow.
    pub fn rename(&mut self, node: NodeId, name: Sym) -> &mut Self {
        self.set_text(node, name);
        self.state(ChangeKind::Replaced, node)
    }

    /// States a change that was made by quiet means. `Replaced` here means edited in place.
    #[inline]
    pub fn state(&mut self, kind: ChangeKind, node: NodeId) -> &mut Self {
        self.journal.changes.push(Change {
            node,
            old: None,
            kind,
            role: Role::Plain,
        });
        self
    }

    /// States that `new` stands for `old`, where both were handled by quiet means. If `new` also has moved, the two
    /// show as one movement: state [`ChangeKind::Moved`] for it next.
    pub fn state_replaced(&mut self, old: NodeId, new: NodeId) -> &mut Self {
        self.journal.changes.push(Change {
            node: new,
            old: Some(old),
            kind: ChangeKind::Replaced,
            role: Role::Plain,
        });
        self
    }

    /// Gives the change that was stated last a role.
    #[inline]
    pub fn role(&mut self, role: Role) {
        if let Some(change) = self.journal.changes.last_mut() {
            change.role = role;
        }
    }

    /// Points at a node or a block that explains the step.
    pub fn point(&mut self, role: Role, node: NodeId) {
        self.state(ChangeKind::Noted, node).role(role);
    }

    /// Records what the pass knows about a node, from this step until the pass leaves the function.
    #[inline]
    pub fn fact(&mut self, topic: &'static Topic, node: NodeId, under: Option<NodeId>, label: Sym) {
        let topics = &mut self.journal.topics;
        let topic = topics
            .iter()
            .position(|&known| std::ptr::eq(known, topic))
            .unwrap_or_else(|| {
                topics.push(topic);
                topics.len() - 1
            });
        self.journal.facts.push(Known {
            topic: topic as u32,
            node,
            under,
            label,
        });
    }
}

/// Quiet changes, beyond those of [`Build`].
impl Rewriter<'_> {
    /// Deletes a node and all below it. Their references leave the use lists, and keep the name that they had.
    pub fn discard(&mut self, top: NodeId) {
        assert!(self.is_live(top), "a node was removed twice");
        let mut at = Some(top);
        while let Some(node) = at {
            self.unlink(node);
            at = self.following(node, top);
        }
        self.edit(self.erasing(top, false));
    }

    /// Takes a subtree out of the program until [`Rewriter::unhide`]. No reference may lead into it
    /// or out of it meanwhile.
    pub(crate) fn hide(&mut self, top: NodeId) {
        self.edit(self.erasing(top, true));
    }

    /// Puts back what [`Rewriter::hide`] took out, with the ids that it had.
    pub(crate) fn unhide(&mut self, top: NodeId, at: InsertPoint) {
        self.edit(self.erasing(top, true));
        self.put(top, at);
    }

    /// Takes a node out of the tree, to be put back or discarded before the step closes.
    pub fn detach(&mut self, node: NodeId) {
        self.edit(self.placing(node, None));
    }

    /// Makes a node refer to nothing.
    #[inline]
    pub fn unlink(&mut self, node: NodeId) {
        if let Some(target) = self.target(node) {
            if self.text(node) != self.text(target) {
                self.set_text(node, self.text(target));
            }
            self.edit(self.linking(node, None));
        }
    }

    /// Changes a node's kind.
    pub fn set_kind(&mut self, node: NodeId, kind: impl Into<u16>) {
        self.edit(Edit::Kind {
            node,
            kind: self.kind(node) ^ kind.into(),
        });
    }

    /// Copies a subtree. References within it follow the copy, and each new node knows its original.
    pub fn copy(&mut self, top: NodeId) -> Result<NodeId, Stop> {
        if self.first(top).is_none() {
            let twin = self.store.push_twin(top);
            self.target(top).inspect(|&target| self.link(twin, target));
            return Ok(twin);
        }
        Ok(self.copy_all(&[top], &mut NodeMap::default())?[0])
    }

    /// Copies several subtrees that may refer to each other. A reference to a key of `copies` is pointed at its
    /// value, and every copied node is added to it.
    pub fn copy_all(
        &mut self,
        tops: &[NodeId],
        copies: &mut NodeMap<NodeId>,
    ) -> Result<Vec<NodeId>, Stop> {
        let mut references = Vec::new();
        for &top in tops {
            let mut at = Some(top);
            while let Some(node) = at {
                let twin = self.store.push_twin(node);
                copies.insert(node, twin);
                if let Some(parent) = self.parent(node).filter(|_| node != top) {
                    self.put(twin, InsertPoint::Last(copies[&parent]));
                }
                references.extend(self.target(node).map(|target| (twin, target)));
                at = self.following(node, top);
            }
            self.may_go_on()?;
        }
        for (twin, target) in references {
            self.link(twin, copies.get(&target).copied().unwrap_or(target));
        }
        Ok(tops.iter().map(|top| copies[top]).collect())
    }

    /// A node that the open step has made does not exist before it, so what is written there needs no undoing.
    #[inline]
    fn write(&mut self, node: NodeId, cell: Cell, sym: Sym) {
        let edit = self.writing(node, cell, sym);
        let is_new = node.index() >= self.journal.ends(self.journal.steps.len()).nodes as usize;
        if is_new {
            self.store.apply(edit)
        } else {
            self.edit(edit)
        }
    }

    #[inline]
    fn edit(&mut self, edit: Edit) {
        self.store.apply(edit);
        self.journal.edits.push(edit);
    }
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
    fn may_go_on(&self) -> Result<(), Stop> {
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
    fn section(&mut self) -> &mut Section {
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

/// The start and end of one pass.
impl<'a> Rewriter<'a> {
    /// `store` must stand at the journal's last step.
    pub(crate) fn begin(
        store: &'a mut Store,
        journal: &'a mut Journal,
        dialect: &'static dyn Dialect,
        pass: &str,
        vetoes: &'a [Veto],
        cancelled: &'a AtomicBool,
    ) -> Rewriter<'a> {
        let run = journal.sections.last().map_or(0, |section| section.run) + 1;
        let node_limit = limits::grown_nodes(journal.input_nodes);
        let (pass, function) = (store.intern(pass), store.root());
        let (origin, mid_rewrite, templates) = Default::default();
        Rewriter {
            store,
            journal,
            dialect,
            vetoes,
            cancelled,
            node_limit,
            run,
            pass,
            function,
            origin,
            mid_rewrite,
            templates,
        }
    }

    /// Undoes a step that was left open, and gives a pass that did nothing its empty section.
    pub(crate) fn end(mut self) {
        self.rollback(self.checkpoint());
        if self
            .journal
            .sections
            .last()
            .is_none_or(|section| section.run != self.run)
        {
            self.function = self.root();
            self.section();
        }
    }
}
