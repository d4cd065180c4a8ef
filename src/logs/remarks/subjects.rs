//! From a remark's place in the source to the code that it is about.

use super::Remark;
use super::topics::{About, Topic};
use crate::graph::{Cfg, Dominators, Loops};
use crate::ir::{Dialect, Frame, NodeId, NodeSet, Operation, Shape, Store};
use crate::text::demangle;
use rustc_hash::FxHashMap;

/// A node and its inlining stack.
type Located = (NodeId, Vec<Frame>);

/// One state of a function, indexed by source position.
pub(super) struct Subjects {
    dialect: &'static dyn Dialect,
    /// The function, or the whole program where it has several.
    pub function: NodeId,
    cfg: Cfg,
    loops: Loops,
    /// The nodes at each line and column.
    located: FxHashMap<(u32, u32), Vec<Located>>,
    calls: FxHashMap<String, Vec<NodeId>>,
}

impl Subjects {
    pub fn of(dialect: &'static dyn Dialect, ir: &Store) -> Subjects {
        let is_function = |&node: &NodeId| dialect.shape(ir, node) == Shape::Function;
        let mut functions = ir.children(ir.root()).filter(is_function);
        let function = match (functions.next(), functions.next()) {
            (Some(only), None) => only,
            _ => ir.root(),
        };
        let cfg = Cfg::of(dialect, ir, function);
        let mut subjects = Subjects {
            dialect,
            function,
            loops: Loops::new(&cfg, &Dominators::new(&cfg)),
            cfg,
            located: FxHashMap::default(),
            calls: FxHashMap::default(),
        };
        for node in ir.subtree(function) {
            let stack = subjects.stack(ir, node);
            if let Some(&Frame { line, column, .. }) = stack.first() {
                subjects
                    .located
                    .entry((line, column))
                    .or_default()
                    .push((node, stack));
            }
            if let Some(callee) = callee(dialect, ir, node) {
                subjects.calls.entry(callee).or_default().push(node);
            }
        }
        subjects
    }

    pub fn stack(&self, ir: &Store, node: NodeId) -> Vec<Frame> {
        self.dialect
            .locations()
            .map_or(Vec::new(), |it| it.stack(ir, node))
    }

    /// The nodes that a remark can be about. A loop is its header. There are several where code has been copied.
    pub fn find(&self, ir: &Store, remark: &Remark) -> Vec<NodeId> {
        let (semantics, at_place) = (self.dialect.semantics(), self.at_place(&remark.stack));
        let preferring = |is_preferred: &dyn Fn(NodeId) -> bool| {
            let preferred: Vec<NodeId> = at_place
                .iter()
                .copied()
                .filter(|&it| is_preferred(it))
                .collect();
            // Unrelated instructions often share a place, so the first stands for it.
            if preferred.is_empty() {
                at_place.iter().copied().take(1).collect()
            } else {
                preferred
            }
        };
        match Topic::of(remark).about {
            About::Loop => self.loops_at(ir, &at_place),
            About::Call if self.located.is_empty() => {
                let calls = remark
                    .callee
                    .as_ref()
                    .and_then(|callee| self.calls.get(callee));
                calls.cloned().unwrap_or_default()
            }
            About::Call => preferring(&|node| callee(self.dialect, ir, node).is_some()),
            // What LICM does hoist need be no load.
            About::Load if !remark.is_passed => preferring(&|node| {
                semantics.is_some_and(|it| it.operation(ir, node) == Operation::Load)
            }),
            About::Load => preferring(&|node| {
                remark
                    .message
                    .split(' ')
                    .any(|word| word == ir.str(ir.text(node)))
            }),
            About::Instruction => preferring(&|_| false),
        }
    }

    /// These nodes, with their parts and the statements that hold them. For a loop's header, that is the whole loop.
    pub fn extent(&self, ir: &Store, found: &[NodeId]) -> NodeSet {
        let mut extent = NodeSet::default();
        for &node in found {
            if let Some(header) = self.cfg.vertex(node) {
                let blocks = self.loops.blocks(header).iter();
                extent.extend(blocks.flat_map(|&block| ir.subtree(self.cfg.block(block))));
            } else {
                let is_statement = |&it: &NodeId| self.dialect.shape(ir, it) == Shape::Statement;
                let statement = std::iter::once(node)
                    .chain(ir.ancestors(node))
                    .find(is_statement);
                extent.extend(ir.subtree(node).chain(statement));
            }
        }
        extent
    }

    /// The instruction that a remark on a loop points at: the one at fault, or the branch that closes the loop.
    pub fn within_loop(&self, ir: &Store, remark: &Remark, subject: NodeId) -> Option<NodeId> {
        let header = self.cfg.vertex(subject)?;
        let is_inside = |&node: &NodeId| {
            self.cfg
                .holding(ir, node)
                .is_some_and(|it| self.loops.contains(header, it))
        };
        self.at_place(&remark.stack).into_iter().rfind(is_inside)
    }

    /// What to call a remark's subject: what it defines, or its own name.
    pub fn label(&self, ir: &Store, node: NodeId) -> String {
        let is_binder = |&child: &NodeId| self.dialect.shape(ir, child) == Shape::Binder;
        let named = match self.dialect.shape(ir, node) {
            Shape::Function => return demangle(&self.dialect.function_name(ir, node)),
            Shape::Statement => ir.children(node).find(is_binder).unwrap_or(node),
            _ => node,
        };
        ir.str(ir.name(named)).to_owned()
    }

    fn at_place(&self, stack: &[Frame]) -> Vec<NodeId> {
        // A remark may spell a file with more or less of its folders than a dump does.
        let is_same = |(a, b): (&Frame, &Frame)| {
            (a.line, a.column, a.file.rsplit('/').next())
                == (b.line, b.column, b.file.rsplit('/').next())
        };
        let nodes = stack
            .first()
            .and_then(|it| self.located.get(&(it.line, it.column)));
        let nodes = nodes.into_iter().flatten();
        let matching =
            nodes.filter(|(_, own)| own.len() >= stack.len() && own.iter().zip(stack).all(is_same));
        matching.map(|&(node, _)| node).collect()
    }

    /// A loop's own place is that of a branch to its header. Other remarks on a loop give the instruction at fault.
    fn loops_at(&self, ir: &Store, at_place: &[NodeId]) -> Vec<NodeId> {
        let (mut entered, mut around) = (Vec::new(), Vec::new());
        for &node in at_place {
            let Some(block) = self.cfg.holding(ir, node) else {
                continue;
            };
            let targets = ir
                .subtree(node)
                .filter_map(|it| self.cfg.vertex(ir.target(it)?));
            entered.extend(targets.filter(|&target| self.loops.is_header(target)));
            around.extend(self.loops.innermost(block));
        }
        let mut headers = if entered.is_empty() { around } else { entered };
        if let ([only], true) = (self.loops.headers(), self.located.is_empty()) {
            headers.push(*only);
        }
        // The test that skips a loop has its place too, and may continue the loop around it.
        let deepest = headers.iter().map(|&header| self.loops.depth(header)).max();
        headers.retain(|&header| Some(self.loops.depth(header)) == deepest);
        headers.sort_unstable();
        headers.dedup();
        headers
            .into_iter()
            .map(|header| self.cfg.block(header))
            .collect()
    }
}

fn callee(dialect: &dyn Dialect, ir: &Store, node: NodeId) -> Option<String> {
    dialect.semantics()?.callee(ir, node)
}
