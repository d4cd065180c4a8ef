//! One version of a function's lines, told by how it differs from the last. A page or a recording
//! then grows with what its steps change, and not with steps times size.

use crate::view::Line;
use similar::{Algorithm, DiffOp, capture_diff_slices};
use std::sync::Arc;

/// A function's lines. Versions share those that they have in common.
pub type Lines = Vec<Arc<Line>>;

#[derive(Default)]
pub struct Delta {
    /// In order: a position in the new lines, how many old lines go there, and how many come.
    pub splices: Vec<[usize; 3]>,
    /// All that come.
    pub added: Lines,
}

impl Delta {
    pub fn between(old: &Lines, new: &Lines) -> Delta {
        let [old_texts, new_texts] =
            [old, new].map(|lines| Vec::from_iter(lines.iter().map(|it| it.to_string())));
        let mut delta = Delta::default();
        let mut position = 0;
        for op in capture_diff_slices(Algorithm::Patience, &old_texts, &new_texts) {
            let (gone, come) = (op.old_range().len(), op.new_range().len());
            if !matches!(op, DiffOp::Equal { .. }) {
                delta.splices.push([position, gone, come]);
                delta
                    .added
                    .extend_from_slice(&new[position..position + come]);
            }
            position += come;
        }
        delta
    }

    /// The new lines, if it fits the old ones.
    pub fn apply(&self, old: &Lines) -> Option<Lines> {
        let (mut new, mut old, mut added) = (Lines::new(), &old[..], &self.added[..]);
        for &[position, gone, come] in &self.splices {
            new.extend_from_slice(old.split_off(..position.checked_sub(new.len())?)?);
            old.split_off(..gone)?;
            new.extend_from_slice(added.split_off(..come)?);
        }
        new.extend_from_slice(old);
        Some(new)
    }
}

#[test]
fn a_delta_leads_from_the_old_lines_to_the_new() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let [old, new]: [Lines; 2] = [(); 2].map(|()| {
            let line = |_| Line::of(crate::view::Class::Plain, &random.u8(..6).to_string()).into();
            (0..12).map(line).collect()
        });
        let new = new[random.usize(..12)..].to_vec();
        assert_eq!(Delta::between(&old, &new).apply(&old), Some(new));
    }
}
