//! The edges of a control-flow graph, drawn in lanes beside the list of blocks.
//!
//! Each block has two rows. Edges arrive at the first and leave from the second, so no line is ambiguous.

use super::Focus;
use super::structure::Structure;
use crate::graph::Cfg;
use crate::ir::{ChangeKind, Role};
use crate::view::{Class, Line, Mark};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

/// The most lanes for ordinary edges. Back edges and new ones, which matter more, may take a few beyond.
const LANES: usize = 10;
const SPARE_LANES: usize = 6;

/// Edges of one kind to one block, which share a lane.
struct Bundle {
    target: usize,
    /// The rows from which the edges leave, in order.
    sources: Vec<usize>,
    is_back: bool,
    is_new: bool,
}

impl Bundle {
    fn top(&self) -> usize {
        self.sources[0].min(self.target)
    }

    fn bottom(&self) -> usize {
        self.sources[self.sources.len() - 1].max(self.target)
    }

    fn joins(&self, row: usize) -> bool {
        row == self.target || self.sources.binary_search(&row).is_ok()
    }
}

pub struct Gutter {
    /// From the innermost, the bundles of each lane by their top row.
    lanes: Vec<BTreeMap<usize, Bundle>>,
    /// The rows with an edge that found no lane.
    crowded_out: FxHashSet<usize>,
}

impl Gutter {
    /// Edges that the graph `before` lacks are new.
    pub fn new(structure: &Structure, before: Option<&Cfg>) -> Gutter {
        let cfg = &structure.cfg;
        let ends = |cfg: &Cfg, (source, target)| (cfg.block(source), cfg.block(target));
        let old: Option<FxHashSet<_>> =
            before.map(|before| before.edges().map(|edge| ends(before, edge)).collect());
        let mut bundles: Vec<Bundle> = Vec::new();
        for block in cfg.vertices() {
            let first = bundles.len();
            for &source in cfg.predecessors(block) {
                let is_new = old
                    .as_ref()
                    .is_some_and(|old| !old.contains(&ends(cfg, (source, block))));
                let kind = (structure.is_back_edge(source, block), is_new);
                match bundles[first..]
                    .iter_mut()
                    .find(|bundle| (bundle.is_back, bundle.is_new) == kind)
                {
                    Some(bundle) => bundle.sources.push(2 * source.index() + 1),
                    None => {
                        let (target, sources) = (2 * block.index(), vec![2 * source.index() + 1]);
                        bundles.push(Bundle {
                            target,
                            sources,
                            is_back: kind.0,
                            is_new: kind.1,
                        });
                    }
                }
            }
        }
        // Short edges take the inner lanes, so that nested code has no crossings.
        bundles.sort_by_key(|bundle| bundle.bottom() - bundle.top());
        let mut gutter = Gutter {
            lanes: Vec::new(),
            crowded_out: FxHashSet::default(),
        };
        bundles.into_iter().for_each(|bundle| gutter.place(bundle));
        gutter
    }

    fn place(&mut self, bundle: Bundle) {
        let is_free = |lane: &BTreeMap<usize, Bundle>| {
            lane.range(..=bundle.bottom())
                .next_back()
                .is_none_or(|(_, other)| other.bottom() < bundle.top())
        };
        let lane = self
            .lanes
            .iter()
            .position(is_free)
            .unwrap_or(self.lanes.len());
        if lane
            >= LANES
                + if bundle.is_back || bundle.is_new {
                    SPARE_LANES
                } else {
                    0
                }
        {
            return self
                .crowded_out
                .extend(bundle.sources.iter().chain([&bundle.target]));
        }
        if lane == self.lanes.len() {
            self.lanes.push(BTreeMap::new());
        }
        self.lanes[lane].insert(bundle.top(), bundle);
    }

    /// Whether some edge is not drawn.
    pub fn is_crowded(&self) -> bool {
        !self.crowded_out.is_empty()
    }

    /// The gutter's part of a row.
    pub fn draw(&self, row: usize, focus: Focus) -> Line {
        let mut line = Line::default();
        // The bundle whose horizontal line has come this far.
        let mut across: Option<&Bundle> = None;
        for lane in self.lanes.iter().rev() {
            let here = lane
                .range(..=row)
                .next_back()
                .map(|(_, bundle)| bundle)
                .filter(|bundle| row <= bundle.bottom());
            match here {
                Some(bundle) if bundle.joins(row) => {
                    push(
                        &mut line,
                        Some(bundle),
                        junction(bundle, row, across, focus),
                    );
                    across = across
                        .filter(|outer| outer.is_back && !bundle.is_back)
                        .or(Some(bundle));
                }
                Some(bundle) if bundle.is_back => push(&mut line, here, focus.glyph("║", "#")),
                Some(_) => push(&mut line, here, focus.glyph("│", "|")),
                None => push(&mut line, across, horizontal(across, focus)),
            }
            push(&mut line, across, horizontal(across, focus));
        }
        let end = match (
            across.is_some() || self.crowded_out.contains(&row),
            row.is_multiple_of(2),
        ) {
            (true, true) => focus.glyph("▸", ">"),
            (true, false) if self.crowded_out.contains(&row) => focus.glyph("┄", "~"),
            _ => horizontal(across, focus),
        };
        push(&mut line, across, end);
        line
    }
}

fn horizontal(bundle: Option<&Bundle>, focus: Focus) -> &'static str {
    bundle.map_or(" ", |bundle| {
        if bundle.is_back {
            focus.glyph("═", "=")
        } else {
            focus.glyph("─", "-")
        }
    })
}

fn junction(bundle: &Bundle, row: usize, across: Option<&Bundle>, focus: Focus) -> &'static str {
    let [top, middle, bottom] = match (bundle.is_back, across.map(|outer| outer.is_back)) {
        (true, _) if focus.ascii => ["#"; 3],
        (false, None) if focus.ascii => [".", "+", "'"],
        (false, Some(_)) if focus.ascii => ["+"; 3],
        (true, None) => ["╔", "╠", "╚"],
        (true, Some(_)) => ["╦", "╬", "╩"],
        (false, None) => ["╭", "├", "╰"],
        (false, Some(false)) => ["┬", "┼", "┴"],
        (false, Some(true)) => ["╤", "╪", "╧"],
    };
    match row {
        _ if row == bundle.top() => top,
        _ if row == bundle.bottom() => bottom,
        _ => middle,
    }
}

fn push(line: &mut Line, bundle: Option<&Bundle>, glyph: &str) {
    let class = if bundle.is_some_and(|bundle| bundle.is_back) {
        Class::Keyword
    } else {
        Class::Faint
    };
    let mark = bundle.filter(|bundle| bundle.is_new).map(|_| Mark {
        kind: ChangeKind::Inserted,
        role: Role::Plain,
    });
    match line.pieces.last_mut() {
        Some(last) if (last.class, last.mark) == (class, mark) => last.text.push_str(glyph),
        _ => line.push(class, glyph).mark = mark,
    }
}
