//! Which old blocks a fragment stands for.

use super::blocks::{Block, Body, Part, number};
use crate::graph::{Dominators, Graph, Loops};
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// How much a numbered loop must resemble a fragment to be its old self.
const LEAST_RESEMBLANCE: f64 = 0.125;

/// A block's index, and that of a line in it.
pub(super) type Place = (usize, usize);

pub(super) struct Cover {
    /// The old loop's header, if there is an old loop.
    pub header: Option<usize>,
    /// For each old block, whether it is in that loop or has a twin. Either way it makes room.
    pub is_covered: Vec<bool>,
    /// For each new block, its old self.
    pub twins: Vec<Option<usize>>,
    /// The old preheader, if the pass has put a new one behind it, as rotation does.
    pub guard: Option<usize>,
    /// New edge blocks, each with the old exit that it leads to.
    pub split_exits: Vec<(usize, usize)>,
    /// Old and new lines that are the same but for their names.
    pub pairs: Vec<(Place, Place)>,
}

/// How much two bags of lines have in common, from 0 to 1.
fn resemblance<'k>(old: impl Iterator<Item = &'k u64>, new: impl Iterator<Item = &'k u64>) -> f64 {
    let (mut balance, mut total) = (FxHashMap::<u64, i64>::default(), 0);
    for (key, sign) in old.map(|key| (key, 1)).chain(new.map(|key| (key, -1))) {
        *balance.entry(*key).or_default() += sign;
        total += 1;
    }
    1.0 - balance.values().map(|count| count.abs()).sum::<i64>() as f64 / f64::from(total.max(1))
}

fn keys<'b>(body: &'b Body, blocks: &'b [usize]) -> impl Iterator<Item = &'b u64> {
    blocks.iter().flat_map(|&block| &body.blocks[block].keys)
}

/// The lowest and the highest number that some blocks define.
fn number_range(body: &Body, blocks: &[usize]) -> (i64, i64) {
    let numbers = blocks
        .iter()
        .flat_map(|&block| body.definitions(block))
        .filter_map(number);
    numbers.fold((i64::MAX, 0), |(low, high), number| {
        (low.min(number), high.max(number))
    })
}

fn is_numbered(block: &Block) -> bool {
    number(block.label).is_some()
}

/// Whether a numbered preheader is the old one, and not a new block behind that.
fn is_same_preheader(old: &Block, new: &Block) -> bool {
    let [old_work, new_work] = [old, new].map(|block| {
        block
            .keys
            .split_last()
            .map_or(&[][..], |(_jump, work)| work)
    });
    let shares_work = !old_work.is_empty() && resemblance(old_work.iter(), new_work.iter()) > 0.5;
    let &[above] = &new.predecessors()[..] else {
        return true;
    };
    // The old one's number may have shifted a little too.
    let distance = |label: &str| {
        number(label)
            .zip(number(above))
            .map_or(u64::MAX, |(a, b)| a.abs_diff(b))
    };
    let is_nearest = old
        .predecessors()
        .iter()
        .all(|other| distance(old.label) < distance(other));
    let follows = above == old.label || (new_work.is_empty() && !old_work.is_empty() && is_nearest);
    shares_work || !follows || old.predecessors() == [old.label]
}

impl Cover {
    pub fn find(old: &Body, new: &Body) -> Option<Cover> {
        let part =
            |part| (0..new.blocks.len()).filter(move |&block| new.blocks[block].part == part);
        let mut new_loop: Vec<usize> = part(Part::Loop).collect();
        new_loop.first()?;
        let by_name = |block: &Block| {
            old.labels
                .get(block.label)
                .copied()
                .filter(|_| !is_numbered(block))
        };
        let mut cover = Cover {
            header: None,
            is_covered: vec![false; old.blocks.len()],
            twins: new.blocks.iter().map(by_name).collect(),
            guard: None,
            split_exits: Vec::new(),
            pairs: Vec::new(),
        };
        let edges: Vec<_> = (0..old.blocks.len())
            .flat_map(|from| old.successors(from).map(move |to| (from, to)))
            .collect();
        let graph = Graph::new(old.blocks.len().max(1), &edges);
        let loops = Loops::new(&graph, &Dominators::new(&graph));
        cover.header = cover.old_header(old, new, &new_loop, &loops);

        if let Some(header) = cover.header {
            let mut old_loop = loops.blocks(header).to_vec();
            old_loop.sort_unstable();
            old_loop
                .iter()
                .for_each(|&block| cover.is_covered[block] = true);
            let outside = |&block: &usize| !loops.contains(header, block);
            let preheader = graph.predecessors(header).iter().copied().find(outside);
            if let Some((was, is)) = preheader.zip(part(Part::Preheader).next()) {
                cover.match_preheader(old, was, new, is);
            }
            let mut exits: Vec<usize> = old_loop
                .iter()
                .flat_map(|&block| graph.successors(block))
                .copied()
                .filter(outside)
                .collect();
            exits.sort_unstable();
            exits.dedup();
            let header_exit = graph.successors(header).iter().copied().find(outside);
            cover.match_exits(old, exits, header_exit, new, part(Part::Exit).collect());

            // A fragment lists a loop's blocks in an order of its own.
            new_loop.sort_by_key(|&block| (number(new.blocks[block].label), cover.twins[block]));
            cover.pair_lines(old, &old_loop, new, &new_loop);
            cover.match_loop_blocks(new, &old_loop, &new_loop);
        }
        for (twin, block) in Vec::from_iter(cover.twin_pairs()) {
            cover.is_covered[twin] = true;
            if new.blocks[block].part != Part::Loop {
                cover.pair_lines(old, &[twin], new, &[block]);
            }
        }
        Some(cover)
    }

    /// Each old block that has a twin, with that.
    pub fn twin_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        self.twins
            .iter()
            .enumerate()
            .filter_map(|(block, twin)| Some(((*twin)?, block)))
    }

    /// The loop that shares most labels with the fragment, or else most lines and most of its range of numbers.
    fn old_header(
        &self,
        old: &Body,
        new: &Body,
        new_loop: &[usize],
        loops: &Loops,
    ) -> Option<usize> {
        let is_named = new_loop
            .iter()
            .any(|&block| !is_numbered(&new.blocks[block]));
        let (low, high) = number_range(new, new_loop);
        let score = |header: usize| {
            let blocks = loops.blocks(header);
            if is_named {
                let twins = new_loop.iter().filter_map(|&block| self.twins[block]);
                return twins.filter(|&twin| loops.contains(header, twin)).count() as f64
                    / (blocks.len() + new_loop.len()) as f64;
            }
            let (old_low, old_high) = number_range(old, blocks);
            let overlap = (high.min(old_high) - low.max(old_low) + 1).max(0) as f64;
            let overlap = overlap / (high.max(old_high) - low.min(old_low) + 1).max(1) as f64;
            (resemblance(keys(old, blocks), keys(new, new_loop)) + overlap - LEAST_RESEMBLANCE)
                .max(0.0)
        };
        let scores = loops
            .headers()
            .iter()
            .map(|&header| (header, score(header)));
        scores
            .filter(|&(_, score)| score > 0.0)
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(header, _)| header)
    }

    fn match_preheader(&mut self, old: &Body, was: usize, new: &Body, is: usize) {
        let (before, after) = (&old.blocks[was], &new.blocks[is]);
        let is_same = match is_numbered(after) && is_numbered(before) {
            true => is_same_preheader(before, after),
            false => before.label == after.label,
        };
        if is_same {
            self.twins[is] = Some(was);
        } else if self.twins[is].is_none() {
            self.guard = Some(was);
        }
    }

    fn match_exits(
        &mut self,
        old: &Body,
        mut exits: Vec<usize>,
        header_exit: Option<usize>,
        new: &Body,
        mut news: Vec<usize>,
    ) {
        news.sort_by_key(|&block| number(new.blocks[block].label));
        news.retain(|&block| self.twins[block].is_none());
        // The guard now branches to the header's exit too, so the loop has got an edge block in front of that.
        if let Some(exit) =
            header_exit.filter(|&exit| self.guard.is_some() && !self.twins.contains(&Some(exit)))
        {
            let distance = |&at: &usize| {
                let block = &new.blocks[news[at]];
                let target = block.targets().next().unwrap_or_default();
                let numbers = number(target).zip(number(old.name(exit)));
                let is_next = number(target)
                    == number(block.label).map(|label| label + block.lines.len() as i64);
                (
                    target != old.name(exit) || numbers.is_some(),
                    !is_next,
                    numbers.map(|(a, b)| a.abs_diff(b)),
                )
            };
            if let Some(at) = (0..news.len())
                .filter(|&at| new.blocks[news[at]].is_edge())
                .min_by_key(distance)
            {
                self.split_exits.push((news.remove(at), exit));
                exits.retain(|&other| other != exit);
            }
        }
        exits.retain(|&exit| is_numbered(&old.blocks[exit]));
        for block in news
            .into_iter()
            .filter(|&block| is_numbered(&new.blocks[block]))
        {
            // Both lists are in the function's order, so the first few are the candidates.
            let score = |&at: &usize| {
                resemblance(
                    old.blocks[exits[at]].keys.iter(),
                    new.blocks[block].keys.iter(),
                )
            };
            let best = (0..exits.len().min(8))
                .rev()
                .filter(|at| score(at) > 0.0)
                .max_by(|a, b| score(a).total_cmp(&score(b)));
            self.twins[block] = best.map(|at| exits.remove(at));
        }
    }

    fn pair_lines(&mut self, old: &Body, old_blocks: &[usize], new: &Body, new_blocks: &[usize]) {
        let flatten = |body: &Body, blocks: &[usize]| -> (Vec<Place>, Vec<u64>) {
            let lines = |&block: &usize| {
                body.blocks[block]
                    .keys
                    .iter()
                    .enumerate()
                    .map(move |(at, &key)| ((block, at), key))
            };
            blocks.iter().flat_map(lines).unzip()
        };
        let ((old_places, old_keys), (new_places, new_keys)) =
            (flatten(old, old_blocks), flatten(new, new_blocks));
        for operation in capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys) {
            if let DiffOp::Equal {
                old_index,
                new_index,
                len,
            } = operation
            {
                self.pairs.extend(
                    (0..len).map(|at| (old_places[old_index + at], new_places[new_index + at])),
                );
            }
        }
    }

    /// A numbered block is the old one with which it shares most lines.
    fn match_loop_blocks(&mut self, new: &Body, old_loop: &[usize], new_loop: &[usize]) {
        let mut shared: Vec<(usize, usize, usize)> =
            (self.pairs.chunk_by(|a, b| (a.0.0, a.1.0) == (b.0.0, b.1.0)))
                .map(|run| (run.len(), run[0].0.0, run[0].1.0))
                .collect();
        shared.sort_by_key(|&(lines, ..)| std::cmp::Reverse(lines));
        if old_loop.len() == new_loop.len() && self.guard.is_none() {
            shared = old_loop
                .iter()
                .zip(new_loop)
                .map(|(&was, &is)| (0, was, is))
                .collect();
        }
        let mut is_taken = vec![false; self.is_covered.len()];
        self.twins
            .iter()
            .flatten()
            .for_each(|&twin| is_taken[twin] = true);
        for (_, was, is) in shared {
            if self.twins[is].is_none()
                && is_numbered(&new.blocks[is])
                && !std::mem::replace(&mut is_taken[was], true)
            {
                self.twins[is] = Some(was);
            }
        }
    }

    /// The blocks of the result in order, each with whether it comes from the fragment.
    pub fn layout(&self, old: &Body, new: &Body) -> Vec<(bool, usize)> {
        let home = self.header.unwrap_or(old.blocks.len());
        let kept = (0..old.blocks.len())
            .filter(|&block| !self.is_covered[block])
            .map(|block| ((block, 1), false, block));
        let placed = (0..new.blocks.len()).map(|block| {
            // LLVM puts a new block near the header, or in front of the block that it leads to.
            let next = new
                .successors(block)
                .next()
                .filter(|_| new.blocks[block].part == Part::Loop);
            let before = next.and_then(|next| self.twins[next]).unwrap_or(home);
            (
                self.twins[block].map_or((before, 0), |twin| (twin, 1)),
                true,
                block,
            )
        });
        let mut blocks: Vec<_> = kept.chain(placed).collect();
        blocks.sort_by_key(|&(position, is_new, block)| {
            (!(is_new && new.blocks[block].label.is_empty()), position)
        });
        blocks
            .into_iter()
            .map(|(_, is_new, block)| (is_new, block))
            .collect()
    }
}
