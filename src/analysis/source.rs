//! From code to the source lines that the compiler says it comes from, and back.

use super::holds_many;
use crate::ir::{ChangeKind, Dialect, Frame, NodeId, Role, Shape, Store, summary};
use crate::timeline::{At, Span, Timeline};
use std::path::Path;
use std::str::FromStr;

/// How many nodes below one are asked for a location that it lacks.
const PARTS: usize = 64;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The file's path, or its last parts.
    pub file: String,
    pub line: u32,
}

impl FromStr for SourceLine {
    type Err = ();

    /// Reads `x.c:12`. The file needs an extension, so that code with a colon is not taken for one.
    fn from_str(text: &str) -> Result<SourceLine, ()> {
        let (file, line) = text.rsplit_once(':').ok_or(())?;
        let extension = Path::new(file)
            .extension()
            .and_then(|it| it.to_str())
            .ok_or(())?;
        if !extension.starts_with(char::is_alphabetic)
            || !extension.chars().all(char::is_alphanumeric)
        {
            return Err(());
        }
        Ok(SourceLine {
            file: file.trim_start_matches("./").to_owned(),
            line: line.parse().or(Err(()))?,
        })
    }
}

impl From<&Frame> for SourceLine {
    fn from(frame: &Frame) -> SourceLine {
        SourceLine {
            file: frame.file.clone(),
            line: frame.line,
        }
    }
}

impl SourceLine {
    /// Whether some frame of an inlining stack is on this line.
    pub fn is_in(&self, stack: &[Frame]) -> bool {
        let (own, is_tail) = (Path::new(&self.file), |a: &Path, b: &Path| a.ends_with(b));
        stack.iter().any(|frame| {
            let file = Path::new(frame.file.trim_start_matches("./"));
            frame.line == self.line && (is_tail(file, own) || is_tail(own, file))
        })
    }

    /// The code under `top` that comes from this line, in text order.
    pub fn nodes<'a>(
        &'a self,
        dialect: &'a dyn Dialect,
        ir: &'a Store,
        top: NodeId,
    ) -> impl Iterator<Item = NodeId> + 'a {
        let locations = dialect.locations();
        ir.subtree(top).filter(move |&node| {
            !holds_many(dialect, ir, node)
                && locations.is_some_and(|it| self.is_in(&it.stack(ir, node)))
        })
    }
}

/// The inlining stack of a node, of the statement that it is part of, or of its first part that
/// has one. Innermost frames come first.
pub fn stack_of(dialect: &dyn Dialect, ir: &Store, node: NodeId) -> Vec<Frame> {
    let Some(locations) = dialect.locations() else {
        return Vec::new();
    };
    let statement = super::statement_of(dialect, ir, node);
    let around = ir.ancestors(node).take_while(|&above| above != statement);
    let stack = |node| {
        // Line 0 stands for code that the compiler made up.
        let mut stack = locations.stack(ir, node);
        stack.retain(|frame| frame.line > 0);
        stack
    };
    let near = around.chain(ir.subtree(statement).take(PARTS));
    near.map(stack)
        .find(|stack| !stack.is_empty())
        .unwrap_or_default()
}

/// The inlining stack of what a step is about, or else of the first code that it changes.
pub fn stack_of_step(span: &Span, subject: NodeId) -> Vec<Frame> {
    if span.dialect.locations().is_none() {
        return Vec::new();
    }
    let changes = span
        .changes
        .iter()
        .filter(|change| change.kind != ChangeKind::Noted)
        .take(PARTS);
    let changed = changes.flat_map(|change| change.old.into_iter().chain([change.node]));
    // A function's location is that of its first line, which says nothing of a step in it.
    let is_code = |ir: &Store, node| {
        ir.is_live(node) && node != ir.root() && span.dialect.shape(ir, node) != Shape::Function
    };
    // A block's first line says less than the code that stood in the way, or that changed in it.
    let is_block = span.dialect.shape(span.holding(subject), subject) == Shape::Block;
    let blockers = span
        .changes
        .iter()
        .filter(|change| is_block && change.role == Role::Obstruction);
    let is_inside =
        |&node: &NodeId| is_block && span.holding(node).ancestors(node).any(|it| it == subject);
    let sides = (blockers.map(|change| change.node))
        .chain(changed.clone().filter(is_inside))
        .chain([subject])
        .chain(changed)
        .flat_map(|node| [(span.after, node), (span.before, node)]);
    let stacks = sides
        .filter(|&(ir, node)| is_code(ir, node))
        .map(|(ir, node)| stack_of(span.dialect, ir, node));
    stacks
        .into_iter()
        .find(|stack| !stack.is_empty())
        .unwrap_or_default()
}

/// What some code was before the compiler translated its function from another IR. Only a shared
/// location links the two.
pub struct Forerunner {
    /// The end of the earlier IR's steps.
    pub at: At,
    /// The code that is most like it.
    pub node: NodeId,
    /// How many pieces of code there have this location.
    pub candidates: usize,
}

/// What a piece of code looks like, by which it is told from others that have its location.
pub struct Likeness {
    opcode: String,
    /// Its names and numbers.
    words: Vec<String>,
}

impl Likeness {
    /// That of a statement.
    pub fn of(dialect: &dyn Dialect, ir: &Store, statement: NodeId) -> Likeness {
        let code = summary(dialect, ir, statement, 200).to_lowercase();
        let words = code.split(|c: char| !c.is_alphanumeric());
        Likeness {
            opcode: ir.str(ir.text(statement)).to_lowercase(),
            words: words.filter(|it| !it.is_empty()).map(Into::into).collect(),
        }
    }

    /// How like this the code of an earlier IR is. The opcode counts first, and then the operands.
    fn to(&self, earlier: &Likeness) -> (f64, usize) {
        // SIL names its arithmetic in an operand, as in `builtin "smul_with_overflow"`.
        let is_named = earlier.words.iter().any(|it| it.contains(&self.opcode));
        let shared = self.words.iter().filter(|it| earlier.words.contains(it));
        (
            strsim::sorensen_dice(&earlier.opcode, &self.opcode) + f64::from(is_named),
            shared.count(),
        )
    }
}

/// The forerunner of code with this stack and likeness, in the nearest IR before that of a pass run that has one.
pub fn forerunner(
    timeline: &mut dyn Timeline,
    mut pass_run: usize,
    stack: &[Frame],
    code: &Likeness,
) -> Option<Forerunner> {
    // An IR in between may have been dumped without its locations.
    loop {
        pass_run = end_of_earlier_ir(timeline, pass_run)?;
        let end = timeline.end_of(pass_run);
        if let Some(found) = counterpart(timeline, end, stack, code) {
            return Some(found);
        }
    }
}

/// The last pass run on a function before it was translated to the IR that it has in this one.
fn end_of_earlier_ir(timeline: &dyn Timeline, pass_run: usize) -> Option<usize> {
    let first = timeline.pass_run_of_section(pass_run, 1);
    let own = timeline.last_of_trace(pass_run);
    let latest_of = |function: &str| {
        (1..first).rfind(|&other| {
            timeline.pass_run(other).function == function && timeline.last_of_trace(other) != own
        })
    };
    match latest_of(timeline.pass_run(first).function) {
        // Until it was translated, the function was a part of the whole program's dumps.
        None if timeline.pass_run(first).is_translation => latest_of(""),
        earlier => earlier,
    }
}

/// The code at another place in the timeline that shares most of an inlining stack.
fn counterpart(
    timeline: &mut dyn Timeline,
    at: At,
    stack: &[Frame],
    code: &Likeness,
) -> Option<Forerunner> {
    let (trace, step) = timeline.locate(at);
    let (dialect, ir) = (trace.dialect(), trace.seek(step));
    let locations = dialect.locations()?;
    // Not every IR spells a path alike, or keeps the frames further out.
    let shared_frames = |node| {
        let pairs = locations.stack(ir, node).into_iter().zip(stack);
        let is_same = |(a, b): &(Frame, &Frame)| {
            a.column == b.column && SourceLine::from(a).is_in(std::slice::from_ref(b))
        };
        pairs.take_while(is_same).count()
    };
    let nodes = ir
        .subtree(ir.root())
        .filter(|&node| !holds_many(dialect, ir, node));
    let mut candidates: Vec<(usize, NodeId)> =
        nodes.map(|node| (shared_frames(node), node)).collect();
    let best = candidates
        .iter()
        .map(|&(frames, _)| frames)
        .max()
        .filter(|&frames| frames > 0)?;
    candidates.retain(|&(frames, _)| frames == best);
    let scored =
        (candidates.iter()).map(|&(_, node)| (code.to(&Likeness::of(dialect, ir, node)), node));
    // Of equals the last is taken: an expression's result comes after its parts, as a load does after its address.
    let (_, node) = scored.max_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))?;
    Some(Forerunner {
        at,
        node,
        candidates: candidates.len(),
    })
}
