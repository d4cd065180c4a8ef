//! Reads the lines of one side of a step, from any place and in either direction.

use super::highlight::Highlights;
use super::{Class, Line, Mark, Marks, Side, ViewOptions, precedes};
use crate::ir::{ChangeKind, Event, NodeId, NodeMap, Printer, Role, Shape, Store, Token, summary};
use crate::timeline::Span;
use std::sync::Arc;

/// How many ancestors decide a node's indentation and marks. Beyond that, depth costs nothing more.
const ANCESTORS: usize = 192;
/// The bytes of a line that are shown.
const LONGEST_LINE: usize = 4000;
/// The pieces that most lines stay within.
const USUAL_PIECES: usize = 20;
/// The bytes that stand for moved code at the place that it left.
const ORIGIN_WIDTH: usize = 72;

/// The start of a line: the `nth` line break that an event prints, from 1. It is the line's identity across a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Head {
    pub event: Event,
    pub nth: u32,
}

/// A line's start, and the indentation of the node that prints it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub head: Head,
    pub level: i32,
}

/// The margin of a line: what happened on it, in a form that needs no colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gutter {
    /// The line's weightiest mark.
    pub mark: Mark,
    /// Whether the line is of the earlier program.
    pub side: Side,
    /// Whether moved code went up.
    pub rose: bool,
}

impl Gutter {
    /// Two characters: what happened, and to what.
    pub fn glyphs(self, ascii: bool) -> [char; 2] {
        let pick = |fancy, plain| if ascii { plain } else { fancy };
        let what = match (self.mark.kind, self.side) {
            (ChangeKind::Noted, _) => ' ',
            (ChangeKind::Moved, Side::Before) => pick('○', 'o'),
            (_, Side::Before) => '-',
            (ChangeKind::Moved, _) if self.rose => pick('↑', '^'),
            (ChangeKind::Moved, _) => pick('↓', 'v'),
            (ChangeKind::Replaced, _) => '~',
            (ChangeKind::Inserted | ChangeKind::Removed, _) => '+',
        };
        let to_what = match (self.mark.role, self.mark.kind) {
            (Role::Boundary, _) => pick('◇', '#'),
            (Role::Projection, _) => pick('π', 'p'),
            (Role::Obstruction, _) => pick('✗', '!'),
            (_, ChangeKind::Noted) => pick('•', '*'),
            _ => ' ',
        };
        [what, to_what]
    }
}

/// A line of a program.
#[derive(Clone, Debug)]
pub struct Code {
    /// Its margin, if anything happened on it.
    pub gutter: Option<Gutter>,
    /// Its indentation. Only differences between lines count.
    pub indent: i32,
    /// Its text.
    pub line: Line,
    pub(super) head: Head,
}

impl Code {
    /// Whether code changed on this line, and is not only pointed at.
    pub fn is_changed(&self) -> bool {
        self.gutter.is_some_and(|gutter| gutter.mark.kind != ChangeKind::Noted)
    }

    /// The margin, as the first three columns of a line.
    pub fn margin(&self, ascii: bool) -> Line {
        let [what, to_what] = self.gutter.map_or([' '; 2], |gutter| gutter.glyphs(ascii));
        let mut line = Line::default();
        line.push(Class::Accent, &String::from_iter([what, to_what, ' '])).mark = self.gutter.map(|gutter| gutter.mark);
        line
    }

    /// The line with its margin, indented as if `left` were column 0.
    pub fn flatten(&self, left: i32, ascii: bool) -> Line {
        let mut line = self.margin(ascii);
        line.pieces.reserve_exact(self.line.pieces.len() + 1);
        line.push(Class::Plain, &" ".repeat((self.indent - left).clamp(0, 120) as usize));
        line.pieces.extend_from_slice(&self.line.pieces);
        line
    }
}

/// What a node inherits from above.
#[derive(Clone, Copy, Default)]
struct Context {
    /// The mark that covers it, and the node for which that was stated.
    cover: Option<(Mark, NodeId)>,
    /// The folded node that hides it.
    fold: Option<NodeId>,
}

pub(super) struct Reader<'a> {
    span: Span<'a>,
    side: Side,
    ir: &'a Store,
    marks: &'a Marks,
    options: ViewOptions<'a>,
    highlights: Arc<Highlights>,
    out: Printer,
    contexts: NodeMap<Context>,
    rose: NodeMap<bool>,
}

/// Walking.
impl<'a> Reader<'a> {
    pub fn new(span: Span<'a>, side: Side, marks: &'a Marks, options: ViewOptions<'a>) -> Reader<'a> {
        let (highlights, out) = (Highlights::of(span.dialect), Printer::new(options.details));
        let (contexts, rose) = Default::default();
        Reader { span, side, ir: side.of(&span), marks, options, highlights, out, contexts, rose }
    }

    /// The place after the last line.
    pub fn end(&self) -> Cursor {
        Cursor { head: Head { event: Event::Close(self.ir.root()), nth: u32::MAX }, level: 0 }
    }

    /// The line on which a node starts.
    pub fn line_of(&mut self, node: NodeId) -> Cursor {
        let node = self.context(node).fold.unwrap_or(node);
        // A wrapper prints nothing before its first child's line, so the first token decides.
        let mut at = self.cursor(Head { event: Event::Open(node), nth: 0 });
        let mut line = None;
        for _ in 0..ANCESTORS {
            self.print(at.head.event);
            let is_break = |token: &&Token| matches!(token, Token::Break(_));
            let breaks = self.out.tokens().iter().take_while(is_break).count();
            if breaks > 0 {
                line = Some(Cursor { head: Head { nth: breaks as u32, ..at.head }, ..at });
            }
            if breaks < self.out.tokens().len() || at.head.event == Event::Close(node) || !self.forward(&mut at) {
                break;
            }
        }
        line.or_else(|| self.prev(at)).unwrap_or(at)
    }

    /// A cursor at a head, with its indentation.
    pub fn cursor(&self, head: Head) -> Cursor {
        let ancestors = self.ir.ancestors(head.event.owner(self.ir)).take(ANCESTORS);
        Cursor { head, level: ancestors.map(|node| self.indent(node)).sum() }
    }

    /// The line before a place.
    pub fn prev(&mut self, mut at: Cursor) -> Option<Cursor> {
        let start = Head { event: Event::Open(self.ir.root()), nth: 0 };
        if at.head == start {
            return None;
        }
        let mut below = at.head.nth;
        loop {
            at.head.nth = if below > 1 { self.breaks(at.head.event).min(below - 1) } else { 0 };
            if at.head.nth > 0 || at.head == start || !self.backward(&mut at) {
                return Some(at);
            }
            below = u32::MAX;
        }
    }

    /// Moves a cursor past its line, unless something is marked on that. This costs less than reading it.
    pub fn skip_unmarked(&mut self, at: &mut Cursor) -> Option<Code> {
        let (start, mut end) = (*at, *at);
        loop {
            if self.mark(end.head.event.owner(self.ir)).is_some() {
                return None;
            }
            if self.breaks(end.head.event) > end.head.nth {
                end.head.nth += 1;
                break;
            }
            end.head.nth = 0;
            if !self.forward(&mut end) {
                end = self.end();
                break;
            }
        }
        *at = end;
        Some(Code { gutter: None, indent: start.level, line: Line::default(), head: start.head })
    }

    /// The line at a cursor, which moves on to the next.
    pub fn read(&mut self, at: &mut Cursor) -> Option<Code> {
        let head = at.head;
        if head == self.end().head {
            return None;
        }
        let mut code = Code { gutter: None, indent: at.level, line: Line { pieces: Vec::with_capacity(24) }, head };
        code.line.pieces.reserve(USUAL_PIECES);
        let mut length = 0;
        loop {
            let event = at.head.event;
            self.print(event);
            let out = std::mem::take(&mut self.out);
            let mut nth = 0;
            let mut ended = false;
            let mut marked = None;
            for token in out.tokens() {
                match token {
                    Token::Break(deeper) => {
                        nth += 1;
                        if nth == at.head.nth {
                            code.indent += deeper;
                        } else if nth > at.head.nth {
                            ended = true;
                            break;
                        }
                    }
                    Token::Text(kind, range) if nth >= at.head.nth && length <= LONGEST_LINE => {
                        let text = &out.text()[range.clone()];
                        let text = &text[..text.ceil_char_boundary(LONGEST_LINE + 1 - length)];
                        let marked = *marked.get_or_insert_with(|| self.mark(event.owner(self.ir)));
                        self.add(&mut code, event, marked, kind, text);
                        length += text.len();
                    }
                    Token::Text(..) => {}
                }
            }
            self.out = out;
            if ended {
                at.head.nth = nth;
                break;
            }
            self.annotate(&mut code, event);
            at.head.nth = 0;
            if !self.forward(at) {
                *at = self.end();
                break;
            }
        }
        if length > LONGEST_LINE {
            code.line.push(Class::Faint, " ...");
        }
        Some(code)
    }

    /// How many line breaks an event prints.
    pub fn breaks(&mut self, event: Event) -> u32 {
        self.out.set_only_breaks(true);
        self.print(event);
        self.out.set_only_breaks(false);
        self.out.tokens().iter().filter(|token| matches!(token, Token::Break(_))).count() as u32
    }

    fn forward(&self, at: &mut Cursor) -> bool {
        let next = match at.head.event {
            Event::Open(node) if self.is_folded(node) => Some(Event::Close(node)),
            event => event.next(self.ir),
        };
        let Some(next) = next else { return false };
        at.level += self.rise(at.head.event);
        at.head.event = next;
        true
    }

    fn backward(&self, at: &mut Cursor) -> bool {
        let prev = match at.head.event {
            Event::Close(node) if self.is_folded(node) => Some(Event::Open(node)),
            event => event.prev(self.ir),
        };
        let Some(prev) = prev else { return false };
        at.level -= self.rise(prev);
        at.head.event = prev;
        true
    }

    /// How indentation changes from an event to the next.
    fn rise(&self, event: Event) -> i32 {
        match event {
            Event::Gap(node) => self.indent(node),
            Event::Open(_) => 0,
            Event::Close(node) => -self.indent(node),
        }
    }

    fn indent(&self, node: NodeId) -> i32 {
        if node == self.ir.root() { 0 } else { self.span.dialect.layout(self.ir, node).indent }
    }

    fn print(&mut self, event: Event) {
        match event {
            Event::Open(node) | Event::Close(node) if self.is_folded(node) => {
                self.out.clear();
                if event == Event::Open(node) {
                    if starts_line(&self.span, node) {
                        self.out.line(0);
                    }
                    self.out.token("", &summary(self.span.dialect, self.ir, node, ORIGIN_WIDTH));
                }
            }
            _ => event.print(self.span.dialect, self.ir, &mut self.out),
        }
    }

    /// Moved code is read where it landed. At the place that it left, one line stands for it.
    fn is_folded(&self, node: NodeId) -> bool {
        let is_moved =
            || self.marks.stated(&self.span, self.side, node).is_some_and(|mark| mark.kind == ChangeKind::Moved);
        self.side == Side::Before && !self.options.side_by_side && is_moved()
    }
}

fn starts_line(span: &Span, node: NodeId) -> bool {
    let mut out = Printer::new(false);
    Event::Open(node).print(span.dialect, span.before, &mut out);
    matches!(out.tokens().first(), Some(Token::Break(_)))
}

/// Marking.
impl Reader<'_> {
    /// Whether a node stands where it stood: it is not new, gone, moved or hidden.
    pub fn is_still(&mut self, node: NodeId) -> bool {
        let Context { cover, fold } = self.context(node);
        // A pass wraps the end of a sequence by giving the wrapper the sequence itself, which then starts elsewhere.
        let is_rehung = || {
            let other = self.side.other().of(&self.span);
            other.is_live(node)
                && other.parent(node) != self.ir.parent(node)
                && self.span.dialect.shape(self.ir, node) == Shape::Sequence
        };
        self.ir.is_live(node)
            && fold.is_none()
            && !is_rehung()
            && cover.is_none_or(|(mark, _)| mark.kind == ChangeKind::Replaced)
    }

    fn context(&mut self, node: NodeId) -> Context {
        if let Some(&context) = self.contexts.get(&node) {
            return context;
        }
        let unknown = self.ir.ancestors(node).take(ANCESTORS).take_while(|node| !self.contexts.contains_key(node));
        let path: smallvec::SmallVec<[NodeId; 16]> = unknown.collect();
        let above = path.last().and_then(|&top| self.contexts.get(&self.ir.parent(top)?));
        let mut context = above.copied().unwrap_or_default();
        let other = self.side.other().of(&self.span);
        for &node in path.iter().rev() {
            let stated = self.marks.stated(&self.span, self.side, node);
            let is_in_both = other.is_live(node);
            if is_in_both && other.parent(node) != self.ir.parent(node) {
                context.cover = None;
            }
            if let Some(mark) = stated.filter(|mark| !(is_in_both && mark.kind == ChangeKind::Replaced)) {
                context.cover = Some((mark, node));
            }
            context.fold = context.fold.or_else(|| self.is_folded(node).then_some(node));
            self.contexts.insert(node, context);
        }
        context
    }

    /// The mark on a node's own tokens, and the node that it was stated for.
    fn mark(&mut self, node: NodeId) -> Option<(Mark, NodeId)> {
        let cover = self.context(node).cover;
        let stated = self.marks.stated(&self.span, self.side, node);
        let renamed = || {
            let target =
                self.ir.target(node).filter(|&target| self.span.before.text(target) != self.span.after.text(target))?;
            self.marks.stated(&self.span, self.side, target).filter(|mark| mark.kind == ChangeKind::Replaced)
        };
        let noted = || {
            let is_binder = || self.span.dialect.shape(self.ir, node) == Shape::Binder;
            let of_parent = || self.marks.noted(self.ir.parent(node)?).filter(|_| is_binder());
            self.marks.noted(node).or_else(of_parent).map(Mark::noted).filter(|_| self.side == Side::After)
        };
        let own = |mark| (mark, node);
        stated.map(own).or(cover).or_else(|| renamed().or_else(noted).map(own))
    }

    fn add(&mut self, code: &mut Code, event: Event, marked: Option<(Mark, NodeId)>, kind: &str, text: &str) {
        let node = event.owner(self.ir);
        let class = if kind.is_empty() { Class::Ghost } else { self.highlights.class(kind) };
        // A bracket that closes marked code does not make its line a changed one, nor does what parts two children.
        let is_blank = || text.trim_start().is_empty();
        let counts = || !is_blank() && (matches!(event, Event::Open(_)) || code.head.event == event || has_word(text));
        if let Some((mark, top)) = marked.filter(|_| counts())
            && code.gutter.is_none_or(|gutter| weight(mark) > weight(gutter.mark))
        {
            code.gutter =
                Some(Gutter { mark, side: self.side, rose: mark.kind == ChangeKind::Moved && self.rose(top) });
        }
        let piece = code.line.push(class, text);
        // Pointing at a construct tints its name, and leaves its brackets and types alone.
        let is_tinted = |mark: &Mark| {
            mark.kind != ChangeKind::Noted || !(is_blank() || matches!(class, Class::Faint | Class::Type))
        };
        (piece.mark, piece.node) = (marked.map(|(mark, _)| mark).filter(is_tinted), Some(node));
    }

    fn annotate(&self, code: &mut Code, event: Event) {
        if let (Event::Close(node), Some(facts)) = (event, self.options.facts)
            && let Some(label) = facts.badge(node)
        {
            code.line.push(Class::Fact, &format!("[{}]", self.ir.str(label))).node = Some(node);
        }
    }

    /// Whether moved code now starts before what used to follow it.
    fn rose(&mut self, node: NodeId) -> bool {
        let Span { before, after, .. } = self.span;
        *self.rose.entry(node).or_insert_with(|| {
            let old = match after.origin(node) {
                _ if before.is_live(node) => Some(node),
                crate::ir::Origin::Cloned(original) => Some(original),
                _ => self.marks.twin(node),
            };
            let followers = std::iter::successors(old, |&node| before.skipping(node, before.root())).skip(1);
            let is_still = |&follower: &NodeId| self.marks.stated(&self.span, Side::After, follower).is_none();
            let follower = followers.take(ANCESTORS).filter(|&follower| after.is_live(follower)).find(is_still);
            follower.is_none_or(|follower| !after.is_live(node) || precedes(after, node, follower))
        })
    }
}

fn has_word(text: &str) -> bool {
    text.contains(char::is_alphanumeric)
}

/// Which mark the margin shows when a line has several.
fn weight(mark: Mark) -> u8 {
    match (mark.kind, mark.role) {
        (ChangeKind::Noted, Role::Obstruction) => 1,
        (ChangeKind::Noted, _) => 0,
        (_, Role::Boundary | Role::Projection) => 5,
        (ChangeKind::Replaced, _) => 2,
        (ChangeKind::Moved, _) => 4,
        _ => 3,
    }
}
