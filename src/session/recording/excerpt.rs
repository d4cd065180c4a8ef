//! A recorded step as a little program, which is the lines that were shown, and a rewrite that marks them as they were
//! marked. So the debugger and every report show it with the code that shows any other step.

use super::wire::class_name;
use crate::ir::{
    Arg, Build, Builder, ChangeKind, Dialect, InsertPoint, Layout, NodeId, ParseError, Printer,
    Rewriter, Shape, Stop, Store, Sym, Syntax, Topic,
};
use crate::kinds;
use crate::report::{Pane, RenderedStep};
use crate::timeline::Trace;
use crate::view::{Class, Line, Mark, Piece};

kinds! {
    /// A line's text is its indentation, and its children are its runs. A run's `extra` is its class.
    enum Kind { Group, Line, Run }
}

/// What a step did to a line as a whole.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Stayed,
    Left,
    Removed,
    Inserted,
    Replaced,
    Arrived,
}

fn fates(lines: &[Line]) -> Vec<Fate> {
    let mut fates = Vec::new();
    lines
        .iter()
        .for_each(|line| fates.push(fate(line, fates.last() == Some(&Fate::Removed))));
    fates
}

fn fate(line: &Line, follows_removed: bool) -> Fate {
    let Some((
        Piece {
            text,
            mark: Some(mark),
            ..
        },
        code,
    )) = line.pieces.split_first()
    else {
        return Fate::Stayed;
    };
    let is_whole = code
        .iter()
        .all(|piece| piece.mark.is_some() || piece.text.trim().is_empty());
    match mark.kind {
        ChangeKind::Moved if text.starts_with(['○', 'o']) => Fate::Left,
        ChangeKind::Moved => Fate::Arrived,
        ChangeKind::Removed => Fate::Removed,
        ChangeKind::Inserted if is_whole => Fate::Inserted,
        ChangeKind::Replaced if follows_removed => Fate::Replaced,
        _ => Fate::Stayed,
    }
}

/// The lines before a step as a program and, if `has_step`, the step on it.
pub fn trace_of(entry: &RenderedStep, has_step: bool) -> Trace {
    let gap = Line::of(Class::Accent, "").and(Class::Faint, "...");
    let lines = entry.diff.hunks.join(&gap);
    let mut ir = Builder::new(Kind::Group);
    let mut add = |old: Option<&Line>| {
        let node = match old {
            Some(line) => make_line(&mut ir, line),
            None => ir.make(Kind::Group, Sym::EMPTY),
        };
        ir.put(node, InsertPoint::Last(ir.root()));
        node
    };
    let [top, _first_to_stay] = [add(None), add(None)];
    let is_old = |fate| matches!(fate, Fate::Stayed | Fate::Left | Fate::Removed);
    let nodes: Vec<NodeId> = lines
        .iter()
        .zip(fates(&lines))
        .map(|(line, fate)| add(is_old(fate).then_some(line)))
        .collect();
    let ends = [top, add(None)];
    let mut trace = Trace::new(&Excerpt, ir.finish());
    if has_step {
        let recorded = trace.record(&entry.pass, |rw| {
            mark(rw, &lines, &nodes, ends)?;
            entry.panes.iter().for_each(|pane| state_pane(rw, pane));
            close(rw, entry)
        });
        // Lines past the growth limit cost the step its diff, and nothing more.
        if recorded.is_err() && trace.is_empty() {
            return trace_of(
                &RenderedStep {
                    diff: Default::default(),
                    panes: Vec::new(),
                    ..entry.clone()
                },
                true,
            );
        }
    }
    trace
}

fn make_line(ir: &mut impl Build, line: &Line) -> NodeId {
    let first = line.pieces.get(1).map_or("", |piece| &piece.text);
    let mut blanks = first.len() - first.trim_start_matches(' ').len();
    let indentation = ir.intern(&first[..blanks]);
    let node = ir.make(Kind::Line, indentation);
    for piece in line.pieces.iter().skip(1) {
        let text = &piece.text[std::mem::take(&mut blanks)..];
        let (text, class) = (ir.intern(text), ir.intern(class_name(piece.class)));
        let run = ir.make(Kind::Run, text);
        ir.set_extra(run, class);
        ir.put(run, InsertPoint::Last(node));
    }
    node
}

/// Does to each line's node what the step did to the line. An empty node keeps the place of a line that is new.
///
/// Moved code is shown as going up or down by where its original is, so it is made from a copy of one of the `ends`.
fn mark(
    rw: &mut Rewriter,
    lines: &[Line],
    nodes: &[NodeId],
    [top, bottom]: [NodeId; 2],
) -> Result<(), Stop> {
    let fates = fates(lines);
    for (index, (line, &node)) in lines.iter().zip(nodes).enumerate() {
        let Some(Piece {
            text: gutter,
            mark: Some(Mark { role, .. }),
            ..
        }) = line.pieces.first()
        else {
            continue;
        };
        match fates[index] {
            Fate::Stayed => mark_runs(rw, node, line),
            Fate::Left => {
                let nothing = rw.make(Kind::Group, Sym::EMPTY);
                rw.replace(node, nothing)
                    .state(ChangeKind::Moved, nothing)
                    .role(*role);
            }
            Fate::Arrived => {
                let new = make_line(rw, line);
                let copy = rw.copy(if gutter.starts_with(['↑', '^']) {
                    bottom
                } else {
                    top
                })?;
                rw.put(new, InsertPoint::Last(copy));
                rw.move_to(copy, InsertPoint::Last(node)).role(*role);
            }
            Fate::Removed if fates.get(index + 1) == Some(&Fate::Replaced) => {}
            Fate::Removed => rw.remove(node).role(*role),
            Fate::Replaced => {
                let new = make_line(rw, line);
                rw.replace(nodes[index - 1], new).role(*role);
            }
            Fate::Inserted => {
                let new = make_line(rw, line);
                rw.insert(new, InsertPoint::Last(node)).role(*role);
            }
        }
    }
    Ok(())
}

fn mark_runs(rw: &mut Rewriter, node: NodeId, line: &Line) {
    let runs: Vec<NodeId> = rw.children(node).collect();
    for (run, Mark { kind, role }) in runs
        .into_iter()
        .zip(&line.pieces[1..])
        .filter_map(|(run, piece)| Some((run, piece.mark?)))
    {
        rw.state(kind, run).role(role);
    }
}

/// Makes each line of a view a fact about nothing, so that it stands beside the code again.
fn state_pane(rw: &mut Rewriter, pane: &Pane) {
    let topic = Box::leak(Box::new(Topic {
        title: pane.title.clone().leak(),
        inline: false,
    }));
    for line in &pane.lines {
        let nothing = rw.make(Kind::Group, Sym::EMPTY);
        let label = rw.intern(&line.to_string());
        rw.fact(topic, nothing, None, label);
    }
}

fn close(rw: &mut Rewriter, entry: &RenderedStep) -> Result<(), Stop> {
    let template: String = (0..entry.reason.pieces.len())
        .map(|index| format!("{{{index}}}"))
        .collect();
    let args = entry.reason.pieces.iter().map(|piece| match piece.class {
        Class::Plain => Arg::Text(&piece.text),
        _ => Arg::Code(rw.intern(&piece.text)),
    });
    let args: Vec<Arg> = args.collect();
    let subject = (rw.root(), rw.intern(&entry.subject));
    rw.set_origin(entry.origin);
    rw.step_named(&entry.rule, subject, &template, &args)
}

/// The dialect of lines that were shown.
struct Excerpt;

const CAPTURES: [&str; 7] = [
    "keyword", "function", "constant", "string", "type", "label", "faint",
];

impl Syntax for Excerpt {
    fn layout(&self, ir: &Store, node: NodeId) -> Layout {
        if Kind::of(ir, node) == Kind::Line {
            Layout::line(ir.str(ir.text(node)).len() as i32)
        } else {
            Layout::INLINE
        }
    }

    fn open(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        if Kind::of(ir, node) == Kind::Run {
            let kind = CAPTURES
                .into_iter()
                .find(|&class| class == ir.str(ir.extra(node)));
            out.token(kind.unwrap_or("plain"), ir.str(ir.text(node)));
        }
    }

    fn gap(&self, _ir: &Store, _parent: NodeId, _child: NodeId, _out: &mut Printer) {}

    fn close(&self, _ir: &Store, _node: NodeId, _out: &mut Printer) {}

    fn highlights(&self) -> &'static str {
        "(keyword) @keyword (function) @function (constant) @constant (string) @string (type) @type (label) @label \
         (faint) @comment"
    }
}

impl Dialect for Excerpt {
    fn name(&self) -> &'static str {
        "transcript"
    }

    fn recognise(&self, _text: &str) -> Option<usize> {
        None
    }

    fn parse(&self, _text: &str) -> Result<Store, ParseError> {
        Err(ParseError {
            offset: 0,
            message: "the lines that a transcript shows are no program".into(),
        })
    }

    fn shape(&self, _ir: &Store, _node: NodeId) -> Shape {
        Shape::Other
    }
}
