//! Saying what a step does, in an engineer's words where its edits show that, and otherwise plainly.
//!
//! Each recogniser looks at the step's edits and answers only if its sentence is true of them. The first answer counts.

mod bookkeeping;
mod code;
mod control;
mod flow;
mod moves;
mod sentence;
mod values;

use super::rules::{INLINE, INSERTED, REMOVED, REPLACED};
use super::script::{Action, Script, differs_in_flags};
use super::sides::{NEW, OLD, Side, Sides};
use super::steps::Batch;
use super::tree::{Class, Ix, NONE, Node, some};
use crate::ir::{Operation, Rule};
use crate::text::demangle;
use crate::text::words::count;
use flow::Flows;
use rustc_hash::{FxHashMap, FxHashSet};
use sentence::{Code, Description, agree};
use std::cell::OnceCell;

pub(super) struct Describer<'a> {
    script: &'a Script,
    /// The pass's name in lower case, if the two programs stand before and after one.
    pass: Option<String>,
    flows: Flows,
    /// The old program's functions by name, once a step has asked.
    functions: OnceCell<FxHashMap<String, Ix>>,
}

/// A step's edits, sorted by what they do. All lists are in text order.
struct Step<'a> {
    sides: Sides<'a>,
    script: &'a Script,
    pass: Option<&'a str>,
    flows: &'a Flows,
    functions: &'a OnceCell<FxHashMap<String, Ix>>,
    batch: &'a Batch,
    /// The statements that go and that come, without bookkeeping.
    free: [Vec<Ix>; 2],
    /// The blocks that go and that come.
    blocks: [Vec<Ix>; 2],
    /// The lines that stay and are edited, on each side.
    edited: [Vec<Ix>; 2],
    /// The items that move, in the new tree.
    moved: Vec<Ix>,
}

impl<'a> Describer<'a> {
    pub fn new(script: &'a Script, pass: Option<&str>) -> Self {
        Describer {
            script,
            pass: pass.map(str::to_lowercase),
            flows: Flows::default(),
            functions: OnceCell::new(),
        }
    }

    /// The old store must stand just before the step.
    pub fn describe(&self, sides: Sides, batch: &Batch) -> Description {
        let mut step = Step {
            sides,
            script: self.script,
            pass: self.pass.as_deref(),
            flows: &self.flows,
            functions: &self.functions,
            batch,
            free: Default::default(),
            blocks: Default::default(),
            edited: Default::default(),
            moved: Vec::new(),
        };
        step.sort_edits();
        step.bookkeeping()
            .or_else(|| step.whole_functions())
            .or_else(|| step.inlining())
            .or_else(|| step.loop_rewrite())
            .or_else(|| step.promotion())
            .or_else(|| step.control_flow())
            .or_else(|| step.movement())
            .or_else(|| step.value_rewrite())
            .unwrap_or_else(|| step.plainly())
    }
}

impl Step<'_> {
    fn sort_edits(&mut self) {
        let (sides, news) = (self.sides, &self.sides.trees[NEW]);
        for edit in self
            .batch
            .edits
            .iter()
            .map(|&edit| self.script.edits[edit as usize])
        {
            let (side, at) = edit.node();
            match edit.action {
                _ if sides.is_bookkeeping(side, at) => {}
                Action::Insert | Action::Delete if sides.trees[side][at].class == Class::Block => {
                    self.blocks[side].push(at)
                }
                // What a sequence holds speaks for it.
                Action::Insert | Action::Delete
                    if sides.trees[side][at].class == Class::Sequence
                        && sides.trees[side].size(at) > 1 => {}
                Action::Insert | Action::Delete => self.free[side].push(at),
                Action::Move => self.moved.push(at),
                Action::Update if !self.is_invisible(at) => self.edited[NEW].push(news[at].line),
                Action::Update | Action::Redirect | Action::Annotate => {}
            }
        }
        if self.only_rearranges() {
            self.edited[NEW].clear();
        }
        self.edited[NEW].sort_unstable();
        self.edited[NEW].dedup();
        // A line of a tree can be fresh around parts that are not.
        let pairs = self.edited[NEW]
            .iter()
            .map(|&line| (news[line].partner, line));
        self.edited = <[Vec<Ix>; 2]>::from(
            pairs
                .filter(|&(_, line)| !news[line].is_unmatched())
                .unzip(),
        );
    }

    /// Whether an update leaves a line reading as it did, but for flags and for the sequences around its parts.
    fn is_invisible(&self, new: Ix) -> bool {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let old = news[new].partner;
        if sides.is_retargeted(NEW, new) {
            return false;
        }
        if news[new].in_block {
            // A register's first assignment stands for its definition, and another may become the first.
            let names = |side: Side, at| {
                let tree = &sides.trees[side];
                let named = tree.parts(at).filter(|&part| tree[part].is_named());
                named.map(move |part| sides.identity(side, some(tree[part].target).unwrap_or(part)))
            };
            return !sides.is_ssa()
                && olds.size(old) == news.size(new)
                && names(OLD, old).eq(names(NEW, new))
                && differs_in_flags(sides, new);
        }
        // What is left of a part when the sequences that come or go around it are taken away.
        let parts = |side: Side, at| {
            let tree = &sides.trees[side];
            let result = move |part: Ix| match tree[part].class {
                Class::Sequence if tree[part].is_unmatched() => {
                    tree.children(part).last().unwrap_or(part)
                }
                _ => part,
            };
            tree.children(at)
                .filter(|&part| !tree[part].is_item)
                .map(move |part| sides.identity(side, result(part)))
        };
        olds[old].label == news[new].label && parts(OLD, old).eq(parts(NEW, new))
    }

    /// Whether a step makes and removes no code, and only hangs it up in other places.
    fn only_rearranges(&self) -> bool {
        let (sides, trees) = (self.sides, self.sides.trees);
        let is_kept = |side: Side, node: &Node| match node.partner {
            NONE => node.class == Class::Sequence,
            partner => trees[1 - side][partner].label == node.label,
        };
        // A variable that is the result of one sequence before, and of another after, has no partner.
        let variables = |side: Side| {
            let mut targets = Vec::new();
            for &at in &self.batch.changed[side] {
                let node = &trees[side][at];
                if sides.is_retargeted(side, at) && trees[side][node.line].end == node.end {
                    targets.push(sides.identity(side, node.target));
                } else if sides.is_retargeted(side, at) || !is_kept(side, node) {
                    return None;
                }
            }
            targets.sort_unstable();
            Some(targets)
        };
        !self.moved.is_empty()
            && !trees[NEW][self.moved[0]].in_block
            && variables(OLD).is_some_and(|old| variables(NEW) == Some(old))
    }

    fn is_pass(&self, word: &str) -> bool {
        self.pass.is_some_and(|pass| pass.contains(word))
    }

    /// The lines of a side that go, come or are edited.
    fn lines(&self, side: Side) -> Vec<Ix> {
        let mut lines = [&self.free[side][..], &self.edited[side]].concat();
        lines.sort_unstable();
        lines
    }

    /// Whether all statements that go, or come, do one of these.
    fn all_free(&self, side: Side, wanted: impl Fn(Operation) -> bool) -> bool {
        self.free[side]
            .iter()
            .all(|&at| wanted(self.sides.operation(side, at)))
    }

    fn about(&self, rule: &'static Rule, side: Side, at: Ix) -> Description {
        Description::new(rule, (side, at), self.label(side, at))
    }

    fn noun(&self, side: Side, at: Ix) -> &'static str {
        let node = &self.sides.trees[side][at];
        match node.class {
            Class::Block => "block",
            Class::Statement if node.in_block => "instruction",
            Class::Statement if self.sides.text(side, at).is_empty() => "binding",
            _ => "line",
        }
    }

    /// A function that comes or goes, with no other code changed.
    fn whole_functions(&self) -> Option<Description> {
        let side = if self.free[NEW].is_empty() { OLD } else { NEW };
        let (tree, &function) = (&self.sides.trees[side], self.free[side].first()?);
        let is_alone = self.free[1 - side].is_empty()
            && self.edited[NEW].is_empty()
            && self.moved.is_empty()
            && self.free[side]
                .iter()
                .all(|&at| tree.contains(function, at));
        if tree[function].class != Class::Function || !is_alone {
            return None;
        }
        let (rule, words) = [
            (&REMOVED, "The function {} is removed."),
            (&INSERTED, "The function {} is new."),
        ][side];
        Some(
            self.about(rule, side, function)
                .say(words, [self.label(side, function)]),
        )
    }

    /// The calls that a step removes or makes, each with its callee.
    fn calls(&self, side: Side) -> Vec<(Ix, String)> {
        let tree = &self.sides.trees[side];
        let is_call = |&at: &Ix| {
            !tree[at].in_block && tree[at].is_unmatched()
                || tree[at].line == at
                    && matches!(
                        self.sides.operation(side, at),
                        Operation::Call | Operation::Branch
                    )
        };
        let nodes = self.batch.changed[side].iter().copied().filter(is_call);
        nodes
            .filter_map(|at| Some((at, self.sides.callee(side, at)?)))
            .collect()
    }

    fn inlining(&self) -> Option<Description> {
        let (sides, olds) = (self.sides, &self.sides.trees[OLD]);
        if self.pass.is_some() && !self.is_pass("inlin") {
            return None;
        }
        let mut calls = self.calls(OLD);
        let made = if calls.is_empty() {
            Vec::new()
        } else {
            self.calls(NEW)
        };
        let remaining: FxHashSet<&str> = made.iter().map(|(_, callee)| &**callee).collect();
        // A call in an arm or a function that goes is not inlined, but dead.
        let is_live = |at: Ix| {
            let mut dead = olds.ancestors(at).take_while(|&at| olds[at].is_unmatched());
            !dead.any(|at| matches!(olds[at].class, Class::Scope | Class::Function))
        };
        // Where no pass vouches for it, the new code must be of the kinds that the callee has.
        let brings_body = |callee: &str| {
            let functions = olds
                .children(0)
                .filter(|&at| olds[at].class == Class::Function);
            let by_name = || {
                functions
                    .map(|at| (demangle(sides.text(OLD, at)), at))
                    .collect()
            };
            let Some(&function) = self.functions.get_or_init(by_name).get(callee) else {
                return false;
            };
            let body = (function..olds[function].end).filter(|&at| olds[at].line == at);
            let opcodes: FxHashSet<&str> = body.map(|at| sides.text(OLD, at)).collect();
            let is_from_body = |&at: &Ix| {
                opcodes.contains(sides.text(NEW, at))
                    || matches!(sides.operation(NEW, at), Operation::Branch | Operation::Phi)
            };
            self.free[NEW].len() > 1 && self.free[NEW].iter().all(is_from_body)
        };
        calls.retain(|(at, callee)| {
            !remaining.contains(&**callee)
                && is_live(*at)
                && (self.pass.is_some() || brings_body(callee))
        });
        let (first, callee) = calls.first()?.clone();
        let mut callees: Vec<&str> = Vec::new();
        let mut seen = FxHashSet::default();
        callees.extend(
            calls
                .iter()
                .map(|(_, callee)| &**callee)
                .filter(|&callee| seen.insert(callee)),
        );
        let places = if calls.len() > callees.len() {
            format!(", at {}", count(calls.len(), "call"))
        } else {
            String::new()
        };
        let description = Description::new(&INLINE, (OLD, first), callee.into());
        Some(
            description
                .list(callees.iter().map(|&callee| callee.into()))
                .say(
                    &format!(" {} inlined{places}.", agree(callees.len(), "is", "are")),
                    [],
                ),
        )
    }

    /// What comes, goes, changes and moves, by its first lines and by number.
    fn plainly(&self) -> Description {
        let groups = [
            (OLD, &self.free[OLD], "removed"),
            (NEW, &self.free[NEW], "inserted"),
            (NEW, &self.edited[NEW], "edited"),
            (NEW, &self.moved, "moved"),
        ];
        let has = groups.map(|(_, lines, _)| !lines.is_empty());
        let rule = match has {
            [true, false, false, false] => &REMOVED,
            [false, true, false, false] => &INSERTED,
            _ => &REPLACED,
        };
        let first = groups
            .iter()
            .find_map(|&(side, lines, _)| Some((side, self.main_line(side, lines)?)));
        let Some((side, subject)) = first else {
            let (side, at) = self.script.edits[self.batch.edits[0] as usize].node();
            let line = self.sides.trees[side][at].line;
            return self
                .about(rule, side, line)
                .say("{} changes.", [self.label(side, line)]);
        };
        let mut description = self.about(rule, side, subject);
        let mut gap = "";
        for (side, lines, verb) in groups {
            let Some(line) = self.main_line(side, lines) else {
                continue;
            };
            let others = match lines.len() - 1 {
                0 => " is".to_owned(),
                others => format!(
                    " and {} are",
                    count(others, &format!("more {}", self.noun(side, line)))
                ),
            };
            let is_quoted = self.sides.trees[side][line].is_unmatched()
                && self.sides.trees[side][line].class != Class::Function;
            let code = if is_quoted {
                self.quote(side, line)
            } else {
                self.label(side, line)
            };
            description = description.say(&format!("{gap}{{}}{others} {verb}."), [code]);
            gap = " ";
        }
        let replaced = self.free[OLD]
            .iter()
            .rev()
            .find_map(|&dead| Some((dead, self.replacement(dead)?)));
        match replaced {
            // A pass that renumbers can give the new value the old one's name.
            Some((dead, value))
                if self.label(OLD, dead).freeze(self.sides)
                    == self.name(NEW, value).freeze(self.sides) =>
            {
                description.say(
                    " The new {} is used instead of the old one.",
                    [self.name(NEW, value)],
                )
            }
            Some((dead, value)) => description.say(
                " What used {} now uses {}.",
                [self.label(OLD, dead), self.name(NEW, value)],
            ),
            None => description,
        }
    }

    /// The line that says most about some: the first with a side effect, or else the last, which uses the others.
    fn main_line(&self, side: Side, lines: &[Ix]) -> Option<Ix> {
        let has_effect = |&&line: &&Ix| {
            let operation = self.sides.operation(side, line);
            !operation.is_removable()
                && !matches!(
                    operation,
                    Operation::Slot | Operation::Branch | Operation::Ownership
                )
        };
        lines.iter().find(has_effect).or(lines.last()).copied()
    }

    /// Adds a sentence on some other lines of the new program, if there are any.
    fn also(&self, description: Description, lines: &[Ix], verb: &str) -> Description {
        if lines.is_empty() {
            return description;
        }
        let words = format!(" {} {verb} too.", agree(lines.len(), "is", "are"));
        let names = lines.iter().map(|&at| self.label(NEW, at));
        description.end_sentence().list(names).say(&words, [])
    }

    /// A further sentence that counts the blocks and the other code that go and come.
    fn tally(&self) -> String {
        self.tally_besides(|_, _| false)
    }

    /// The same, without what the reason has already named.
    fn tally_besides(&self, is_told: impl Fn(Side, Ix) -> bool) -> String {
        let mut clauses = Vec::new();
        for (side, verb) in [(OLD, "removed"), (NEW, "inserted")] {
            let is_untold = |&&at: &&Ix| !is_told(side, at);
            let code = self.free[side]
                .iter()
                .filter(is_untold)
                .filter(|&&at| self.sides.operation(side, at) != Operation::Branch);
            let counts = [
                (self.blocks[side].iter().filter(is_untold).count(), "block"),
                (code.count(), "instruction"),
            ];
            let things: Vec<String> = counts
                .iter()
                .filter(|(number, _)| *number > 0)
                .map(|&(number, noun)| count(number, noun))
                .collect();
            if !things.is_empty() {
                clauses.push(format!(
                    "{} {} {verb}",
                    things.join(" and "),
                    agree(counts[0].0 + counts[1].0, "is", "are")
                ));
            }
        }
        if clauses.is_empty() {
            String::new()
        } else {
            format!(" With that, {}.", clauses.join(", and "))
        }
    }
}

/// A rule's two sides as one piece of code.
fn arrow([mut before, after]: [Code; 2]) -> Code {
    before.push_str(" => ");
    before.append(after);
    before
}
