//! Steps that change how values are computed or where they are kept.

use super::code::LINES;
use super::sentence::{Code, Description, agree};
use super::{Step, arrow};
use crate::diff::rules::{CSE, DEAD, FOLD, PROMOTE, REPLACED, VECTORIZE};
use crate::diff::script::Action;
use crate::diff::sides::{NEW, OLD, Side};
use crate::diff::tree::{Class, Ix, some};
use crate::ir::{Operation, Rule};
use crate::text::words::count;
use rustc_hash::FxHashSet;

/// Through how many address computations a load is followed to its slot.
const SLOT_DEPTH: usize = 4;

impl Step<'_> {
    /// The value that the users of a dead statement have gone over to.
    pub(super) fn replacement(&self, dead: Ix) -> Option<Ix> {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let is_redirected = |&at: &Ix| {
            self.script
                .owner(OLD, at)
                .is_some_and(|edit| self.script.action(edit) == Action::Redirect)
                && !sides.is_bookkeeping(OLD, at)
        };
        let user = olds.uses(olds.binder(dead)?).find(is_redirected)?;
        some(news[olds[user].partner].target)
    }

    /// To call a change a fold is to say that the value is the same, which only a pass vouches for. A lowering
    /// keeps the value too, but nobody calls that folding.
    fn fold(&self) -> &'static Rule {
        let lowers = ["lower", "conver", "expand", "tollvm", "bufferiz"]
            .iter()
            .any(|word| self.is_pass(word));
        if self.pass.is_some() && self.sides.is_ssa() && !lowers {
            &FOLD
        } else {
            &REPLACED
        }
    }

    /// Whether a dead statement has a user that survives it.
    fn has_surviving_use(&self, dead: Ix) -> bool {
        let (sides, olds) = (self.sides, &self.sides.trees[OLD]);
        let binders = olds
            .parts(dead)
            .filter(|&at| olds[at].class == Class::Binder);
        let mut users = binders
            .flat_map(|binder| olds.uses(binder))
            .map(|at| olds[at].line);
        users.any(|user| !olds[user].is_unmatched() && !sides.is_bookkeeping(OLD, user))
    }

    /// Stack slots that go, while nothing else takes their addresses.
    pub(super) fn promotion(&self) -> Option<Description> {
        let sides = self.sides;
        let those = |wanted| -> Vec<Ix> {
            self.free[OLD]
                .iter()
                .copied()
                .filter(|&at| sides.operation(OLD, at) == wanted)
                .collect()
        };
        let (slots, loads) = (those(Operation::Slot), those(Operation::Load));
        let &first = slots.first()?;
        if slots.iter().any(|&slot| self.has_surviving_use(slot))
            || !self.all_free(OLD, |operation| operation != Operation::Call)
        {
            return None;
        }
        let names = slots.iter().map(|&slot| self.label(OLD, slot));
        let (number, is) = (slots.len(), agree(slots.len(), "is", "are"));
        let is_slot = |&&at: &&Ix| sides.operation(NEW, at) == Operation::Slot;
        let fresh: Vec<Code> = self.free[NEW]
            .iter()
            .filter(is_slot)
            .map(|&at| self.label(NEW, at))
            .collect();
        let noun = agree(number, "The stack slot ", "The stack slots ");
        if !fresh.is_empty() {
            let description = self.about(&REPLACED, OLD, first).say(noun, []).list(names);
            let description = description
                .say(&format!(" {is} replaced by the new "), [])
                .list(fresh.into_iter());
            let tally = self.tally_besides(|side, at| sides.operation(side, at) == Operation::Slot);
            return Some(description.say(&format!(".{tally}"), []));
        }
        let mut reads = loads.clone();
        reads.retain(|&load| self.leads_to_slot(load, SLOT_DEPTH));
        if !reads.is_empty() {
            if self.pass.is_none() && !self.forwards_stored_values(&reads) {
                return None;
            }
            let words = format!(
                " {is} promoted to {}.",
                agree(number, "a register", "registers")
            );
            return Some(self.about(&PROMOTE, OLD, first).list(names).say(&words, []));
        }
        if !loads.is_empty() || !self.free[NEW].is_empty() || !self.edited[NEW].is_empty() {
            return None;
        }
        let words = match self.free[OLD].len() - number {
            0 => format!(" {is} unused, and {is} removed."),
            others => format!(
                " {is} removed with {}. Nothing else reads {}.",
                count(others, "more instruction"),
                agree(number, "it", "them")
            ),
        };
        let description = self.about(&DEAD, OLD, first).say(noun, []);
        Some(description.list(names).say(&words, []))
    }

    /// Whether a removed statement uses a removed slot, or an address that is computed from one.
    fn leads_to_slot(&self, line: Ix, depth: usize) -> bool {
        let olds = &self.sides.trees[OLD];
        let sources = olds.operands(line).map(|value| olds[value].line);
        sources
            .filter(|&source| olds[source].is_unmatched())
            .any(|source| {
                self.sides.operation(OLD, source) == Operation::Slot
                    || depth > 0 && self.leads_to_slot(source, depth - 1)
            })
    }

    /// Whether the users of each load go over to a new phi, or to a value that the step no longer stores.
    fn forwards_stored_values(&self, loads: &[Ix]) -> bool {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let stores = self.free[OLD].iter().copied();
        let stores = stores.filter(|&at| sides.operation(OLD, at) == Operation::Effect);
        let stored: FxHashSet<Ix> = stores.flat_map(|store| olds.operands(store)).collect();
        let is_forwarded = |value: Ix| match some(news[value].partner) {
            Some(old) => stored.contains(&old),
            None => sides.operation(NEW, value) == Operation::Phi,
        };
        let mut used = loads.iter().filter(|&&load| self.has_surviving_use(load));
        used.all(|&load| self.replacement(load).is_some_and(is_forwarded))
    }

    pub(super) fn value_rewrite(&self) -> Option<Description> {
        if self.blocks.iter().any(|blocks| !blocks.is_empty()) {
            return None;
        }
        let description = self
            .vector_code()
            .or_else(|| self.parameters())
            .or_else(|| self.dead_code())
            .or_else(|| self.replaced_value())
            .or_else(|| self.rewritten_lines())?;
        Some(self.also(description, &self.moved, "moved"))
    }

    pub(super) fn vector_lines(&self, side: Side) -> usize {
        let is_vector = |&&at: &&Ix| {
            self.sides
                .result_type(side, at)
                .is_some_and(|ty| self.sides.semantics.is_vector(ty))
        };
        self.free[side].iter().filter(is_vector).count()
    }

    fn vector_code(&self) -> Option<Description> {
        if !self.is_pass("vectori")
            || self.free[OLD].len() < 2
            || self.vector_lines(OLD) > 0
            || self.vector_lines(NEW) == 0
            || !self.moved.is_empty()
        {
            return None;
        }
        let words = format!(
            "{{}} and {} are vectorised.",
            count(self.free[OLD].len() - 1, "more instruction")
        );
        let main = self.main_line(OLD, &self.free[OLD])?;
        Some(
            self.about(&VECTORIZE, OLD, main)
                .say(&words, [self.quote(OLD, main)]),
        )
    }

    /// A function only loses parameters.
    fn parameters(&self) -> Option<Description> {
        let [olds, news] = self.sides.trees;
        let &[header] = &self.edited[NEW][..] else {
            return None;
        };
        let is_alone = self.free.iter().all(Vec::is_empty)
            && self.batch.changed[NEW]
                .iter()
                .all(|&at| !news[at].is_unmatched());
        if !self.is_header(NEW, header) || !is_alone {
            return None;
        }
        let is_lost = |&at: &Ix| olds[at].is_unmatched() && olds[at].class == Class::Binder;
        let lost: Vec<Ix> = olds.parts(news[header].partner).filter(is_lost).collect();
        let words = format!(
            "{{}} loses the {} ",
            agree(lost.len(), "parameter", "parameters")
        );
        let description = self
            .about(&REPLACED, NEW, header)
            .say(&words, [self.label(NEW, header)]);
        (!lost.is_empty()).then(|| {
            description
                .list(lost.iter().map(|&at| self.name(OLD, at)))
                .say(".", [])
        })
    }

    fn dead_code(&self) -> Option<Description> {
        let (olds, dead) = (&self.sides.trees[OLD], &self.free[OLD]);
        // What is nested in dead code, as a closure's body is, goes with it whatever it does.
        let tops: Vec<Ix> = dead
            .iter()
            .copied()
            .filter(|&at| !olds[olds[at].parent].is_unmatched())
            .collect();
        let &last = tops.last()?;
        let is_dead =
            |&at: &Ix| self.sides.operation(OLD, at).is_removable() && !self.has_surviving_use(at);
        if !self.free[NEW].is_empty()
            || !self.edited[NEW].is_empty()
            || !self.moved.is_empty()
            || !tops.iter().all(is_dead)
        {
            return None;
        }
        let others = match tops.len() - 1 {
            0 => String::new(),
            others => format!(
                ", with {}",
                count(others, &format!("more dead {}", self.noun(OLD, last)))
            ),
        };
        Some(self.about(&DEAD, OLD, last).say(
            &format!("{{}} is dead, and is removed{others}."),
            [self.quote(OLD, last)],
        ))
    }

    /// One value that gives way, in all its users, to another that was there before or to a constant.
    fn replaced_value(&self) -> Option<Description> {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let mut missed = self.free[OLD]
            .iter()
            .copied()
            .filter(|&at| self.has_surviving_use(at));
        let dead = missed.next()?;
        let is_removable = |&at: &Ix| at == dead || sides.operation(OLD, at).is_removable();
        if missed.next().is_some()
            || !self.free[NEW].is_empty()
            || !self.free[OLD].iter().all(is_removable)
        {
            return None;
        }
        let value = match (self.replacement(dead), &self.edited[NEW][..]) {
            (Some(value), [])
                if sides.operation(OLD, dead) != Operation::Copy
                    && self.is_same_code(dead, news[value].line, 4) =>
            {
                let code = [self.quote(OLD, dead), self.name_before(value)];
                // Two loads or calls that read the same may still give different values.
                let (rule, words) = match sides.operation(OLD, dead) {
                    Operation::Pure | Operation::Constant | Operation::Select => {
                        (&CSE, "{} is the same as {}, which is used instead.")
                    }
                    _ => (
                        self.pass.map_or(&REPLACED, |_| &CSE),
                        "{} is removed, and {}, which has the same code, is used instead.",
                    ),
                };
                return Some(self.about(rule, OLD, dead).say(words, code));
            }
            (Some(value), []) if !olds[dead].in_block => {
                let code = [self.quote(OLD, dead), self.name_before(value)];
                return Some(
                    self.about(self.fold(), OLD, dead)
                        .say("{} is removed, and {} is used instead.", code),
                );
            }
            (Some(value), []) => self.name(NEW, value),
            // A computation with one user is shown within that user, since it may be the user that was rewritten.
            (None, users @ [first, rest @ ..])
                if !rest.is_empty() || sides.operation(OLD, dead) != Operation::Pure =>
            {
                let constant = self.substitute(dead, *first)?;
                let agrees = |&user: &Ix| self.substitute(dead, user).as_ref() == Some(&constant);
                users.iter().take(8).all(agrees).then_some(constant)?
            }
            _ => return None,
        };
        let [before, _] = self
            .rule([&self.free[OLD], &[]])
            .or_else(|| self.rule([&[dead], &[]]))?;
        Some(
            self.about(self.fold(), OLD, dead)
                .say("{}", [arrow([before, value])]),
        )
    }

    /// The name that a surviving value has before the step, to go with quoted old code.
    fn name_before(&self, new: Ix) -> Code {
        match some(self.sides.trees[NEW][new].partner) {
            Some(old) => self.sides.text(OLD, old).into(),
            None => self.name(NEW, new),
        }
    }

    /// Whether a dead statement reads as a surviving one does, with operands that are or were found to be the same.
    fn is_same_code(&self, dead: Ix, new: Ix, depth: usize) -> bool {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let is_same = |(old, new): (Ix, Ix)| {
            let (line, other) = (olds[old].line, news[new].line);
            let is_recomputed = || {
                matches!(
                    sides.operation(OLD, line),
                    Operation::Pure | Operation::Constant
                ) && self.is_same_code(line, other, depth - 1)
            };
            olds[old].partner == new
                || olds[old].is_unmatched()
                    && (self.replacement(line) == Some(new) || depth > 0 && is_recomputed())
        };
        olds[dead].form == news[new].form && olds.targets(dead).zip(news.targets(new)).all(is_same)
    }

    /// Any other rewrite that is short enough to be shown whole.
    fn rewritten_lines(&self) -> Option<Description> {
        let (sides, [olds, news]) = (self.sides, self.sides.trees);
        let lines = [OLD, NEW].map(|side| {
            let tree = &sides.trees[side];
            let mut lines = self.lines(side);
            // Code that is nested in a line is printed with it.
            lines.dedup_by(|inner, outer| {
                tree.contains(*outer, *inner)
                    && tree[*inner].is_unmatched()
                    && !tree[*inner].in_block
            });
            lines
        });
        let (&old, &new) = (
            self.roots(OLD, &lines[OLD]).last()?,
            self.roots(NEW, &lines[NEW]).last()?,
        );
        let is_value = |side: Side| self.all_free(side, Operation::is_removable);
        // A phi that comes or goes beside other values is a variable of a loop, and no expression.
        let has_variable = |side: Side| {
            let is_phi = |&at: &Ix| sides.operation(side, at) == Operation::Phi;
            self.free[side].iter().any(is_phi) && self.roots(side, &lines[side]).len() > 1
        };
        let folds = !has_variable(OLD)
            && !has_variable(NEW)
            && is_value(OLD)
            && is_value(NEW)
            && (sides.operation(OLD, old).is_removable()
                && sides.operation(NEW, new).is_removable()
                || !self.free[OLD].is_empty());
        let (side, subject) = if news[new].is_unmatched() {
            (OLD, old)
        } else {
            (NEW, new)
        };
        let description = self.about(if folds { self.fold() } else { &REPLACED }, side, subject);
        let is_one_edit = olds[old].partner == new && lines.iter().all(|lines| lines.len() == 1);
        let lines = [OLD, NEW].map(|side| {
            lines[side]
                .iter()
                .take(LINES + 1)
                .map(|&line| self.edited_part(side, line))
                .collect::<Vec<Ix>>()
        });
        match self.rule([&lines[OLD], &lines[NEW]]) {
            Some(code) if code[OLD] != code[NEW] => {
                return Some(description.say("{}", [arrow(code)]));
            }
            _ if !is_one_edit => return None,
            _ => {}
        }
        // The line is too long to be shown twice, or differs only in what the screen folds.
        let texts = [OLD, NEW].map(|side| self.whole_text(side, lines[side][0]));
        let changed = self.batch.changed[NEW]
            .iter()
            .copied()
            .filter(|&at| !news[at].is_unmatched());
        let extras = changed.map(|at| [sides.extra(OLD, news[at].partner), sides.extra(NEW, at)]);
        let [before, after] = [[&*texts[OLD], &*texts[NEW]]]
            .into_iter()
            .chain(extras)
            .find(|[before, after]| before != after)?;
        let name = match self.own_name(side, subject) {
            Some(name) => name,
            None if news[new].in_block && sides.is_ssa() => sides.text(NEW, new).into(),
            None => self.place(NEW, new),
        };
        Some(description.say(
            "In {}, {}",
            [name, arrow(difference(before, after).map(Code::from))],
        ))
    }

    /// What to show of a line. An expression that is edited can be huge, so it is the least part that holds the edits.
    fn edited_part(&self, side: Side, line: Ix) -> Ix {
        let (tree, news) = (&self.sides.trees[side], &self.sides.trees[NEW]);
        if tree[line].is_unmatched() || tree[line].in_block {
            return line;
        }
        let Some(new) = self.sides.in_new(side, line) else {
            return line;
        };
        let mut changed = self.batch.changed[NEW]
            .iter()
            .copied()
            .filter(|&at| news[at].line == new);
        let first = changed.next().unwrap_or(new);
        let last = changed.next_back().unwrap_or(first);
        let is_whole = |&at: &Ix| {
            news.contains(at, last) && !news[at].is_unmatched() && (news.size(at) > 1 || at == new)
        };
        let part = news.ancestors(first).find(is_whole).unwrap_or(new);
        let part = if side == NEW {
            part
        } else {
            news[part].partner
        };
        // Of these, only the last part is code.
        let body = |&at: &Ix| match tree[at].class {
            Class::Sequence | Class::Scope | Class::Function => {
                tree.children(at).last().filter(|&last| !tree[last].is_item)
            }
            _ => None,
        };
        let other = &self.sides.trees[1 - side];
        let has_new_body = body(&part).is_some_and(|body| {
            tree[body].is_unmatched()
                || !other.is_last(tree[body].partner)
                || self.sides.changes_parent(side, body)
        });
        if !has_new_body {
            return part;
        }
        std::iter::successors(Some(part), body)
            .last()
            .unwrap_or(part)
    }
}

/// What is left of two texts without the words that they share at either end, cut to a readable length.
fn difference(before: &str, after: &str) -> [String; 2] {
    const WORDS: usize = 12;
    let [old, new] = [before, after].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let end = old[start..]
        .iter()
        .rev()
        .zip(new[start..].iter().rev())
        .take_while(|(a, b)| a == b)
        .count();
    // A word on either side gives something to read where one of the two has nothing.
    let (start, end) = if start + end == old.len().min(new.len()) {
        (start.saturating_sub(1), end.saturating_sub(1))
    } else {
        (start, end)
    };
    [old, new].map(|words| {
        let middle = &words[start..words.len() - end];
        let more = if middle.len() > WORDS { "..." } else { "" };
        (middle[..middle.len().min(WORDS)].join(" ") + more).replace(char::is_control, "_")
    })
}
