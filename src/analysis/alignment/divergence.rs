//! From the distances between two versions of a function, pass by pass, to the passes that matter.
//!
//! The part of a distance that *lasts* is the least distance from there to the end. A pass is a
//! divergence if it makes that grow. What only rises and falls again is undone.

use super::{Row, Timelines};
use crate::text::words::count;
use std::cmp::Reverse;
use std::ops::Range;

/// The two versions of a function, compared where both sides have a whole dump.
#[derive(Clone)]
pub(super) struct Sample {
    /// The rows since the sample before. It is taken after the last of them.
    pub rows: Range<usize>,
    /// Whether it is the first in its IR. Distances in different IRs do not compare.
    pub starts_ir: bool,
    pub is_same: bool,
    /// The distance at each level of detail.
    pub distance: [usize; 2],
    /// Each side's number of statements.
    pub statements: [usize; 2],
}

/// What the two sides were like before a divergence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Onset {
    /// Unknown: this is the first dump that both have.
    Start,
    /// The same.
    First,
    /// Already different.
    Growth,
}

/// A pass after which two versions of a function differ, or differ more.
#[derive(Clone)]
pub struct Divergence {
    /// What they were like before.
    pub onset: Onset,
    /// Its row. There are several if a log shows only loops between two whole dumps.
    pub rows: Range<usize>,
    /// How many more statements only one side has from here on.
    pub growth: usize,
    /// Whether both sides still have the same statements, but for their flags and their order.
    pub is_slight: bool,
    /// Each side's number of statements before, unless that was in another IR or is unknown.
    pub before: Option<[usize; 2]>,
    /// Each side's number of statements afterwards.
    pub after: [usize; 2],
}

impl Divergence {
    fn at(samples: &[Sample], index: usize, growth: usize) -> Divergence {
        let (sample, earlier) = (&samples[index], index.checked_sub(1).map(|it| &samples[it]));
        Divergence {
            onset: match earlier {
                None => Onset::Start,
                Some(earlier) if earlier.is_same => Onset::First,
                Some(_) => Onset::Growth,
            },
            rows: sample.rows.clone(),
            growth,
            is_slight: sample.distance == [0; 2],
            before: if sample.starts_ir {
                None
            } else {
                earlier.map(|it| it.statements)
            },
            after: sample.statements,
        }
    }

    /// What happens here, as a clause.
    pub fn describe(&self) -> String {
        let growth = count(self.growth, "statement");
        match (self.onset, self.growth) {
            (Onset::Start, 0) => "the two already differ in their first dumps".into(),
            (Onset::Start, _) => {
                format!("the two already differ in their first dumps, by at least {growth}")
            }
            (Onset::First, _) if self.is_slight => {
                "the two start to differ, in flags or order".into()
            }
            (Onset::First, 0) => "the two start to differ".into(),
            (Onset::First, _) => format!("the two start to differ, by at least {growth}"),
            (Onset::Growth, _) => format!("the lasting difference grows by {growth}"),
        }
    }

    /// The rows in which the sides' steps differ, the likeliest cause first. There is at least one.
    pub fn suspects(&self, rows: &[Row], timelines: &mut Timelines) -> Vec<usize> {
        if self.rows.len() == 1 || self.onset == Onset::Start {
            return vec![self.rows.end - 1];
        }
        let mut weights = Vec::new();
        for row in self.rows.clone() {
            let mut changes = 0;
            for (side, steps) in rows[row].one_sided(timelines).into_iter().enumerate() {
                for at in steps {
                    let (trace, step) = timelines[side].locate(at);
                    changes += trace.journal().changes(step - 1, step).len();
                }
            }
            if changes > 0 {
                weights.push((row, changes));
            }
        }
        // Where the sides were the same, the first pass to differ leads to all the rest.
        if self.onset == Onset::Growth {
            weights.sort_by_key(|&(_, changes)| Reverse(changes));
        }
        let mut suspects: Vec<usize> = weights.into_iter().map(|(row, _)| row).collect();
        if suspects.is_empty() {
            suspects.push(self.rows.end - 1);
        }
        suspects
    }
}

/// A function's divergences, in order.
#[derive(Default)]
pub(super) struct Divergences {
    /// Those whose effect is still there at the end.
    pub lasting: Vec<Divergence>,
    /// Those whose effect later passes undo.
    pub undone: Vec<Divergence>,
}

impl Divergences {
    pub fn of(samples: &[Sample]) -> Divergences {
        let for_good = samples
            .iter()
            .rposition(|it| it.is_same)
            .map_or(0, |last| last + 1);
        // Opcodes alone say most, since a small difference in operands multiplies whenever a pass
        // copies code. Operands are for when no pass sets the opcodes apart.
        let by_level = [0, 1].map(|level| lasting_growth(samples, for_good, level));
        let level = usize::from(by_level[0].iter().skip(1).all(|&growth| growth == 0));
        let mut found = Divergences::default();
        for (index, sample) in samples.iter().enumerate().filter(|(_, it)| !it.is_same) {
            let growth = by_level[level][index];
            let earlier = index.checked_sub(1).map(|it| &samples[it]);
            if growth > 0 || index == for_good {
                found.lasting.push(Divergence::at(samples, index, growth));
            } else if earlier.is_none_or(|it| {
                it.is_same || !sample.starts_ir && it.distance[0] < sample.distance[0]
            }) {
                found.undone.push(Divergence::at(samples, index, 0));
            }
        }
        found
    }
}

/// How much each sample from `first` on adds to the distance that lasts.
fn lasting_growth(samples: &[Sample], first: usize, level: usize) -> Vec<usize> {
    let mut lasting = vec![0; samples.len()];
    for index in (first..samples.len()).rev() {
        let distance = samples[index].distance[level];
        lasting[index] = match samples.get(index + 1) {
            None => distance,
            // Distances in two IRs compare only roughly, so a difference counts as undone in the
            // next IR only if most of what that starts with goes away.
            Some(next) if next.starts_ir && 2 * lasting[index + 1] >= next.distance[level] => {
                distance
            }
            Some(_) => distance.min(lasting[index + 1]),
        };
    }
    let growth = |index: usize| match index.checked_sub(1).filter(|&it| it >= first) {
        None => lasting[index],
        // What a new IR starts with is taken to come from what the last one ended with.
        Some(earlier) if samples[index].starts_ir && samples[earlier].distance != [0; 2] => 0,
        Some(earlier) => lasting[index] - lasting[earlier],
    };
    (0..samples.len()).map(growth).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rows and growths of the lasting divergences, and the rows of the undone ones. A negative
    /// distance starts another IR.
    fn found(distances: &[isize]) -> (Vec<(usize, usize)>, Vec<usize>) {
        let sample = |(row, &distance): (usize, &isize)| Sample {
            rows: row..row + 1,
            starts_ir: row == 0 || distance < 0,
            is_same: distance == 0,
            distance: [distance.unsigned_abs(); 2],
            statements: [0; 2],
        };
        let found = Divergences::of(&Vec::from_iter(distances.iter().enumerate().map(sample)));
        (
            found
                .lasting
                .iter()
                .map(|it| (it.rows.start, it.growth))
                .collect(),
            found.undone.iter().map(|it| it.rows.start).collect(),
        )
    }

    #[test]
    fn only_growth_that_lasts_is_a_divergence() {
        assert_eq!(
            found(&[2, 2, 9, 2, 30, 40, 25]),
            (vec![(0, 2), (4, 23)], vec![2, 5])
        );
        assert_eq!(found(&[0, 5, 0, 0]), (vec![], vec![1]));
    }

    #[test]
    fn a_new_ir_inherits_the_difference_or_undoes_it() {
        assert_eq!(found(&[0, 5, -20, 26]), (vec![(1, 5), (3, 6)], vec![]));
        assert_eq!(found(&[0, 50, -80, 1, 9]), (vec![(1, 1), (4, 8)], vec![]));
        assert_eq!(found(&[0, 0, -20]), (vec![(2, 20)], vec![]));
        assert_eq!(found(&[0, 5, -3, 0]), (vec![], vec![1]));
    }
}
