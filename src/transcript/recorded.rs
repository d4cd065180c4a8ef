//! The recorded steps alone as a timeline, for when they cannot be made again.
//!
//! Each step gets a little program of its own, which is the lines that were shown, and a rewrite that marks them as
//! they were marked. So the debugger and every report show it with the code that shows any other step.

use super::wire::class_name;
use crate::ir::{
    Arg, Build, Builder, ChangeKind, Dialect, Layout, NodeId, ParseError, Printer, Rewriter, Rule, RuleKind, Shape,
    Spot, Stop, Store, Sym, Syntax,
};
use crate::kinds;
use crate::report::{Entry, EntryKind};
use crate::timeline::{At, Chapter, Timeline, Trace};
use crate::view::{Class, Line, Mark, Piece};
use std::collections::BTreeMap;

/// Chapter 0 is the input, and each other one holds one step.
pub struct Recorded {
    chapters: Vec<Shown>,
    warning: String,
}

struct Shown {
    /// Where it was in the timeline that was recorded.
    at: At,
    run: usize,
    entry: Entry,
    trace: Option<Trace>,
}

impl Recorded {
    pub fn new(steps: &BTreeMap<At, Entry>, warning: String) -> Recorded {
        let input = Entry { pass: "input".into(), ..steps.get(&At::default()).cloned().unwrap_or_default() };
        let mut chapters = vec![Shown { at: At::default(), run: 0, entry: input, trace: None }];
        for (&at, entry) in steps.iter().filter(|(at, _)| at.step > 0) {
            let run = chapters
                .last()
                .map_or(0, |last| last.run + usize::from(last.run == 0 || last.entry.pass != entry.pass));
            chapters.push(Shown { at, run, entry: entry.clone(), trace: None });
        }
        Recorded { chapters, warning }
    }

    /// Where a place of the timeline that was recorded is in this one.
    pub fn place_of(&self, at: At) -> At {
        let chapter = self.chapters.partition_point(|shown| shown.at <= at) - 1;
        At { chapter, step: chapter.min(1) }
    }
}

impl Timeline for Recorded {
    fn chapter_count(&self) -> usize {
        self.chapters.len()
    }

    fn chapter(&self, index: usize) -> Chapter<'_> {
        let Shown { run, entry, .. } = &self.chapters[index];
        Chapter { run: *run, pass: &entry.pass, function: &entry.function, steps: Some(index.min(1)), remarks: "" }
    }

    fn open(&mut self, chapter: usize) -> (&mut Trace, usize) {
        let Shown { entry, trace, .. } = &mut self.chapters[chapter];
        (trace.get_or_insert_with(|| stage(entry, chapter > 0)), chapter.min(1))
    }

    fn sibling(&self, chapter: usize, _section: usize) -> usize {
        chapter
    }

    fn last_sibling(&self, chapter: usize) -> usize {
        chapter
    }

    fn is_inferred(&self) -> bool {
        self.chapters.iter().take(2).any(|shown| shown.entry.kind == EntryKind::Inferred)
    }

    fn warning(&self) -> Option<String> {
        Some(self.warning.clone())
    }

    fn number(&self, at: At) -> Option<usize> {
        let number = if at.chapter == 0 { Some(0) } else { self.chapters[at.chapter].entry.number };
        number.map(|number| number.saturating_sub(usize::from(at.step == 0)))
    }
}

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
    lines.iter().for_each(|line| fates.push(fate(line, fates.last() == Some(&Fate::Removed))));
    fates
}

fn fate(line: &Line, follows_removed: bool) -> Fate {
    let Some((Piece { text, mark: Some(mark), .. }, code)) = line.pieces.split_first() else { return Fate::Stayed };
    let is_whole = code.iter().all(|piece| piece.mark.is_some() || piece.text.trim().is_empty());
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
fn stage(entry: &Entry, has_step: bool) -> Trace {
    let gap = Line::of(Class::Accent, "").and(Class::Faint, "...");
    let lines = entry.diff.hunks.join(&gap);
    let mut ir = Builder::new(Kind::Group);
    let mut add = |old: Option<&Line>| {
        let node = match old {
            Some(line) => make_line(&mut ir, line),
            None => ir.make(Kind::Group, Sym::EMPTY),
        };
        ir.put(node, Spot::Last(ir.root()));
        node
    };
    let [top, _first_to_stay] = [add(None), add(None)];
    let is_old = |fate| matches!(fate, Fate::Stayed | Fate::Left | Fate::Removed);
    let nodes: Vec<NodeId> =
        lines.iter().zip(fates(&lines)).map(|(line, fate)| add(is_old(fate).then_some(line))).collect();
    let ends = [top, add(None)];
    let mut trace = Trace::new(&Excerpt, ir.finish());
    if has_step {
        let recorded = trace.record(&entry.pass, |rw| mark(rw, &lines, &nodes, ends).and_then(|()| close(rw, entry)));
        // Lines past the growth limit cost the step its diff, and nothing more.
        if recorded.is_err() && trace.is_empty() {
            return stage(&Entry { diff: Default::default(), ..entry.clone() }, true);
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
        ir.put(run, Spot::Last(node));
    }
    node
}

/// Does to each line's node what the step did to the line. An empty node keeps the place of a line that is new.
///
/// Moved code is shown as going up or down by where its original is, so it is made from a copy of one of the `ends`.
fn mark(rw: &mut Rewriter, lines: &[Line], nodes: &[NodeId], [top, bottom]: [NodeId; 2]) -> Result<(), Stop> {
    let fates = fates(lines);
    for (index, (line, &node)) in lines.iter().zip(nodes).enumerate() {
        let Some(Piece { text: gutter, mark: Some(Mark { role, .. }), .. }) = line.pieces.first() else { continue };
        match fates[index] {
            Fate::Stayed => mark_runs(rw, node, line),
            Fate::Left => {
                let nothing = rw.make(Kind::Group, Sym::EMPTY);
                rw.replace(node, nothing).state(ChangeKind::Moved, nothing).role(*role);
            }
            Fate::Arrived => {
                let (new, copy) =
                    (make_line(rw, line), rw.copy(if gutter.starts_with(['↑', '^']) { bottom } else { top })?);
                rw.put(new, Spot::Last(copy));
                rw.move_to(copy, Spot::Last(node)).role(*role);
            }
            Fate::Removed if fates.get(index + 1) == Some(&Fate::Replaced) => {}
            Fate::Removed => rw.remove(node).role(*role),
            Fate::Replaced => {
                let new = make_line(rw, line);
                rw.replace(nodes[index - 1], new).role(*role);
            }
            Fate::Inserted => {
                let new = make_line(rw, line);
                rw.insert(new, Spot::Last(node)).role(*role);
            }
        }
    }
    Ok(())
}

fn mark_runs(rw: &mut Rewriter, node: NodeId, line: &Line) {
    let runs: Vec<NodeId> = rw.children(node).collect();
    for (run, Mark { kind, role }) in
        runs.into_iter().zip(&line.pieces[1..]).filter_map(|(run, piece)| Some((run, piece.mark?)))
    {
        rw.state(kind, run).role(role);
    }
}

fn close(rw: &mut Rewriter, entry: &Entry) -> Result<(), Stop> {
    // The journal refers to rules and templates for good, and a transcript's are known only now.
    let name = entry.rule.clone().leak();
    let summary = "A rule that a transcript names.";
    let rule = Box::leak(Box::new(Rule {
        name,
        kind: RuleKind::Required("It is a recording."),
        summary,
        before: "",
        after: "",
    }));
    let template: String = (0..entry.reason.pieces.len()).map(|index| format!("{{{index}}}")).collect();
    let pieces = entry.reason.pieces.iter();
    let args: Vec<Arg> = pieces
        .map(
            |piece| {
                if piece.class == Class::Plain { Arg::Text(&piece.text) } else { Arg::Code(rw.intern(&piece.text)) }
            },
        )
        .collect();
    let subject = (rw.root(), rw.intern(&entry.subject));
    rw.step(rule, subject, template.leak(), &args)
}

/// The dialect of lines that were shown.
struct Excerpt;

const CAPTURES: [&str; 7] = ["keyword", "function", "constant", "string", "type", "label", "faint"];

impl Syntax for Excerpt {
    fn layout(&self, ir: &Store, node: NodeId) -> Layout {
        if Kind::of(ir, node) == Kind::Line { Layout::line(ir.str(ir.text(node)).len() as i32) } else { Layout::INLINE }
    }

    fn open(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        if Kind::of(ir, node) == Kind::Run {
            let kind = CAPTURES.into_iter().find(|&class| class == ir.str(ir.extra(node)));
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
        Err(ParseError { offset: 0, message: "the lines that a transcript shows are no program".into() })
    }

    fn shape(&self, _ir: &Store, _node: NodeId) -> Shape {
        Shape::Other
    }
}
