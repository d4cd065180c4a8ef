//! Moving the two sides of a review together.

use crate::analysis::alignment::{Alignment, Pair, Position, Timelines};

use crate::timeline::At;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use anyhow::{Context, Result};

/// Two timelines that step together.
pub struct Review {
    alignment: Alignment,
    position: Position,
    /// The side that never has the function on the screen, if one does not.
    pub lacking: Option<usize>,
}

impl Debugger {
    /// Shows the two cursors in step, from where they diverge.
    pub(crate) fn start_review(&mut self, alignment: Alignment) {
        for (cursor, name) in self.cursors.iter_mut().zip(&alignment.names) {
            cursor.title.clone_from(name);
        }
        self.say(&alignment.describe_start());
        self.review = Some(Review {
            alignment,
            position: Position::default(),
            lacking: None,
        });
        self.move_both(|alignment, _, timelines| Some(alignment.start(timelines)));
    }

    /// Takes so many steps on both sides, forwards or back, and says whether there were as many.
    pub(crate) fn step_both(&mut self, by: isize) -> bool {
        let step = |_| {
            self.move_both(|alignment, from, timelines| {
                alignment.neighbour(from, by > 0, timelines)
            })
        };
        (0..by.unsigned_abs()).all(step)
    }

    /// Brings both sides of a review to a place of the active one, and says whether they moved.
    pub(crate) fn follow_to(&mut self, at: At) -> bool {
        let side = self.active;
        self.move_both(|alignment, from, timelines| {
            // A side that waits is at one place in several pairs.
            let is_there = alignment.pair(from, timelines).places[side] == Some(at);
            if is_there && at != At::default() {
                None
            } else {
                alignment.find(side, at, timelines)
            }
        })
    }

    pub(crate) fn go_to_end_of_review(&mut self) {
        self.move_both(|alignment, _, timelines| Some(alignment.last(timelines)));
    }

    /// Goes to a later divergence, or an earlier one.
    pub(crate) fn next_divergence(&mut self, by: isize) -> Result<()> {
        self.review
            .as_ref()
            .context("only a review has divergences; see `irstep review --help`")?;
        let mut sentence = format!(
            "There is no {} divergence.",
            if by > 0 { "later" } else { "earlier" }
        );
        for _ in 0..by.unsigned_abs() {
            let has_moved = self.move_both(|alignment, from, timelines| {
                let position;
                (position, sentence) = alignment.divergence(from, by > 0, timelines)?;
                Some(position)
            });
            if !has_moved {
                break;
            }
        }
        self.say(&sentence);
        Ok(())
    }

    /// Goes where `find` says, and says whether that was anywhere.
    fn move_both(
        &mut self,
        find: impl FnOnce(&mut Alignment, Position, &mut Timelines) -> Option<Position>,
    ) -> bool {
        let (Some(review), [old, new]) = (&mut self.review, &mut self.cursors[..]) else {
            return false;
        };
        let mut timelines: Timelines = [&mut *old.session.timeline, &mut *new.session.timeline];
        let Some(position) = find(&mut review.alignment, review.position, &mut timelines) else {
            return false;
        };
        let pair = review.alignment.pair(position, &mut timelines);
        review.position = position;
        review.lacking = pair.places.iter().position(Option::is_none);
        self.active = review.lacking.map_or(self.active, |side| 1 - side);
        self.show_pair(pair);
        true
    }

    fn show_pair(&mut self, Pair { places, waits }: Pair) {
        for (cursor, at) in self.cursors.iter_mut().zip(places) {
            if let Some(at) = at {
                cursor.show(Shown::Step(at));
            }
        }
        if let Some(side) = waits.iter().position(|&waits| waits)
            && let Some(at) = places[side]
        {
            let shares_nodes = self
                .review
                .as_ref()
                .is_some_and(|it| it.alignment.shares_nodes);
            let other = &mut self.cursors[1 - side];
            let subject = other.view().subject;
            let is_shared = shares_nodes && other.span().journal.birth(subject) == 0;
            self.cursors[side].wait_at(at, is_shared.then_some(subject));
        }
    }
}
