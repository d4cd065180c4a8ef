//! The tree of single-entry single-exit regions, as Swift for TensorFlow prints it.

use super::nest::Nest;
use super::obstacles::admit;
use super::postconditions::shape_error;
use crate::dialects::sil::node::View;
use crate::dialects::sil::op::Op;
use crate::graph::Vertex;
use crate::ir::{NodeId, Outline, OutlineLine, Store};

/// How deep regions may nest. Deeper ones would be indented off any screen.
const DEPTH: usize = 100;
/// How many regions there may be for each block. A shared region is listed wherever it is reached.
const REGIONS_A_BLOCK: usize = 16;

pub(in crate::dialects::sil) const REGIONS: Outline = Outline {
    title: "Regions",
    lines: |ir, function| {
        region_tree(ir, function)
            .unwrap_or_else(|(node, why)| vec![(format!("no region tree: {why}"), node)])
    },
};

type Lines = Vec<OutlineLine>;
/// Why there is no tree, and where that shows.
type Obstacle = (Option<NodeId>, String);

fn region_tree(ir: &Store, function: NodeId) -> Result<Lines, Obstacle> {
    let mut edges = ir.children(function).flat_map(|block| ir.edges(block));
    if let Some(edge) = edges.find(|&edge| ir.target(edge).is_none()) {
        return Err((
            Some(edge),
            format!("there is no block {}", ir.str(ir.text(edge))),
        ));
    }
    let nest =
        admit(ir, function).or(Err((None, "sese-loops declines this function".to_owned())))?;
    let name = |block| ir.str(ir.text(block));
    for &header in nest.schedule() {
        if let Some((_, error)) = shape_error(ir, &nest, header) {
            return Err((
                Some(header),
                format!("the loop at {} {error}", name(header)),
            ));
        }
    }
    let end = match nest.ends()[..] {
        [first, second, ..] => {
            return Err((
                Some(second),
                format!("{} and {} both end it", name(first), name(second)),
            ));
        }
        [end] => nest.cfg.vertex(end).unwrap_or(Vertex::ENTRY),
        [] => return Ok(Vec::new()),
    };
    let mut walk = Walk {
        ir,
        nest: &nest,
        budget: 1000 + REGIONS_A_BLOCK * nest.cfg.len(),
    };
    let too_large = (
        None,
        "its regions nest too deeply, or are shared too often, to be listed".to_owned(),
    );
    let mut regions = walk.regions(Vertex::ENTRY, end, 0).ok_or(too_large)?;
    regions.push(walk.block(end));
    let mut lines = Vec::new();
    sequence(regions).print(0, &mut lines);
    Ok(lines)
}

struct Region {
    opener: String,
    block: Option<NodeId>,
    inside: Vec<Region>,
    closer: &'static str,
}

impl Region {
    fn leaf(text: String, block: Option<NodeId>) -> Region {
        Region {
            opener: text,
            block,
            inside: Vec::new(),
            closer: "",
        }
    }

    fn print(self, depth: usize, lines: &mut Lines) {
        let (indent, is_shared) = ("  ".repeat(depth), self.opener == SHARED);
        lines.push((format!("{indent}{}", self.opener), self.block));
        self.inside
            .into_iter()
            .for_each(|region| region.print(depth + 1, lines));
        lines.extend(is_shared.then_some((indent, None)));
        if let Some((last, _)) = lines.last_mut() {
            last.push_str(self.closer);
        }
    }
}

const SHARED: &str = "{shared";

fn sequence(mut regions: Vec<Region>) -> Region {
    let only = if regions.len() == 1 {
        regions.pop()
    } else {
        None
    };
    only.unwrap_or(Region {
        opener: "[sequence".into(),
        block: None,
        inside: regions,
        closer: "]",
    })
}

struct Walk<'a> {
    ir: &'a Store,
    nest: &'a Nest,
    budget: usize,
}

impl Walk<'_> {
    fn name(&self, block: Vertex) -> &str {
        self.ir.str(self.ir.text(self.nest.cfg.block(block)))
    }

    fn ends_in(&self, block: Vertex) -> Op {
        self.ir
            .terminator(self.nest.cfg.block(block))
            .map_or(Op::Unknown, |last| self.ir.op(last))
    }

    fn block(&self, block: Vertex) -> Region {
        Region::leaf(
            format!("block {}", self.name(block)),
            Some(self.nest.cfg.block(block)),
        )
    }

    /// The regions from `start` up to, but without, `end`. There are none past a limit.
    fn regions(&mut self, start: Vertex, end: Vertex, depth: usize) -> Option<Vec<Region>> {
        let Nest {
            cfg,
            dominators,
            loops,
            ..
        } = self.nest;
        let (mut regions, mut at) = (Vec::new(), start);
        while at != end {
            if depth >= DEPTH {
                return None;
            }
            self.budget = self.budget.checked_sub(1)?;
            let (region, next) = match *cfg.successors(at) {
                _ if !dominators.dominates(start, at) => {
                    let inside = vec![sequence(self.regions(at, end, depth + 1)?)];
                    (
                        Region {
                            opener: SHARED.into(),
                            block: None,
                            inside,
                            closer: "}",
                        },
                        end,
                    )
                }
                [header] if loops.is_header(header) && !loops.contains(header, at) => {
                    self.while_loop(at, header, depth)?
                }
                [next] => (self.block(at), next),
                [if_true, if_false] if self.ends_in(at) == Op::CondBr => {
                    let join = self.nest.post_dominators().parent(at)?;
                    let inside = vec![
                        self.arm(if_true, join, "true condition", depth)?,
                        self.arm(if_false, join, "false condition", depth)?,
                    ];
                    (self.fork("condition", at, inside), join)
                }
                [] => return None,
                ref cases => {
                    let join = self.nest.post_dominators().parent(at)?;
                    let arms = cases
                        .iter()
                        .map(|&case| self.arm(case, join, "case", depth));
                    let inside = arms.collect::<Option<_>>()?;
                    (self.fork("switch", at, inside), join)
                }
            };
            regions.push(region);
            at = next;
        }
        Some(regions)
    }

    fn fork(&self, kind: &str, header: Vertex, arms: Vec<Region>) -> Region {
        Region {
            opener: format!("{{{kind} Header: {}", self.name(header)),
            block: Some(self.nest.cfg.block(header)),
            inside: arms,
            closer: "}",
        }
    }

    fn arm(&mut self, start: Vertex, join: Vertex, side: &str, depth: usize) -> Option<Region> {
        if start == join {
            return Some(Region::leaf(format!("<<null {side} block>>"), None));
        }
        self.regions(start, join, depth + 1).map(sequence)
    }

    /// A loop's region, and its exit.
    fn while_loop(
        &mut self,
        preheader: Vertex,
        header: Vertex,
        depth: usize,
    ) -> Option<(Region, Vertex)> {
        let Nest { cfg, loops, .. } = self.nest;
        let find = |blocks: &[Vertex], inside| {
            blocks
                .iter()
                .copied()
                .find(|&at| loops.contains(header, at) == inside)
        };
        let (first, exit) = (
            find(cfg.successors(header), true)?,
            find(cfg.successors(header), false)?,
        );
        let latch = find(cfg.predecessors(header), true)?;
        let mut body = self.regions(first, latch, depth + 1)?;
        body.push(self.block(latch));
        let [preheader, name, exit_name] = [preheader, header, exit].map(|block| self.name(block));
        let opener = format!("<while Preheader: {preheader}, Header: {name}, exit: {exit_name}");
        Some((
            Region {
                opener,
                block: Some(cfg.block(header)),
                inside: vec![sequence(body)],
                closer: ">",
            },
            exit,
        ))
    }
}
