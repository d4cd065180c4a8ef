//! Reads the lines of one side of a step, from any place and in either direction.

mod text;
mod whole;

use super::highlight::Highlights;
use super::marker::{ANCESTORS, Marker};
use super::statements::Statement;
use super::table::Recent;
use super::{Code, Facts, Line, Marks, Side, Statements, ViewOptions};
use crate::ir::{Dialect, Event, Layout, NodeId, Printer, Shape, Store, Token, summary};
use crate::timeline::Span;
use std::iter::successors;
use std::rc::Rc;
use std::sync::Arc;

/// The most bytes of a line that are shown.
const LONGEST_LINE: usize = 4000;
/// The pieces that most lines stay within.
const USUAL_PIECES: usize = 24;
/// A form with more parts than this is spread over lines, even where its dialect prints it on one.
const WIDEST_FORM: usize = 48;
/// About how many nodes each of those lines gets.
const SPREAD_NODES: usize = 8;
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

pub(super) struct Reader<'a> {
    pub marker: Marker<'a>,
    dialect: &'a dyn Dialect,
    ir: &'a Store,
    side: Side,
    widest: usize,
    facts: Option<&'a Facts>,
    highlights: Rc<Highlights>,
    /// A walk asks for each layout several times, and a dialect may have to measure a whole form for it.
    layouts: Recent<NodeId, Layout>,
    out: Printer,
    statements: Option<&'a Statements>,
    /// The statements that were asked for, the latest last, each with its tokens if it is read as a whole.
    asked: Vec<(NodeId, Option<Arc<Statement>>)>,
}

impl<'a> Reader<'a> {
    pub fn new(
        span: Span<'a>,
        side: Side,
        marks: &'a Marks,
        options: ViewOptions<'a>,
    ) -> Reader<'a> {
        let widest = options.widest.unwrap_or(LONGEST_LINE).min(LONGEST_LINE);
        Reader {
            marker: Marker::new(span, side, marks, options.side_by_side),
            dialect: span.dialect,
            ir: side.of(&span),
            side,
            widest,
            facts: options.facts,
            statements: options.facts.map_or(options.statements, |_| None),
            asked: Vec::new(),
            highlights: Highlights::of(span.dialect),
            layouts: Recent::new(),
            out: Printer::cutting(options.details, widest, options.is_plain),
        }
    }

    /// The place after the last line.
    pub fn end(&self) -> Cursor {
        Cursor {
            head: Head {
                event: Event::Close(self.ir.root()),
                nth: u32::MAX,
            },
            level: 0,
        }
    }

    /// The line on which a node starts.
    pub fn line_of(&mut self, node: NodeId) -> Cursor {
        let node = self.marker.in_sight(node);
        // A wrapper prints nothing before its first child's line, so the first token decides.
        let mut at = self.cursor(Head {
            event: Event::Open(node),
            nth: 0,
        });
        let mut line = None;
        for _ in 0..ANCESTORS {
            self.print(at.head.event);
            let is_break = |token: &&Token| matches!(token, Token::Break(_));
            let breaks = self.out.tokens().iter().take_while(is_break).count();
            if breaks > 0 {
                line = Some(Cursor {
                    head: Head {
                        nth: breaks as u32,
                        ..at.head
                    },
                    ..at
                });
            }
            if breaks < self.out.tokens().len()
                || at.head.event == Event::Close(node)
                || self.is_whole(at.head.event.node())
                || !self.forward(&mut at)
            {
                break;
            }
        }
        line.or_else(|| self.prev(at)).unwrap_or(at)
    }

    /// A cursor at a head, with its indentation.
    pub fn cursor(&mut self, head: Head) -> Cursor {
        let ancestors = self.ir.ancestors(head.event.owner(self.ir)).take(ANCESTORS);
        Cursor {
            head,
            level: ancestors.map(|node| self.indent(node)).sum(),
        }
    }

    /// The line before a place.
    pub fn prev(&mut self, mut at: Cursor) -> Option<Cursor> {
        let start = Head {
            event: Event::Open(self.ir.root()),
            nth: 0,
        };
        if at.head == start {
            return None;
        }
        let mut below = at.head.nth;
        loop {
            at.head.nth = if below > 1 {
                self.breaks(at.head.event).min(below - 1)
            } else {
                0
            };
            if at.head.nth > 0 || at.head == start || !self.backward(&mut at) {
                return Some(at);
            }
            below = u32::MAX;
        }
    }

    /// The start of the line after a cursor's. This costs less than reading it.
    pub fn next(&mut self, at: Cursor) -> Cursor {
        self.pass_line(at, |_, _| true).unwrap_or(at)
    }

    /// Moves a cursor past its line, and gives that without its text, unless something is marked on it.
    pub fn skip_unmarked(&mut self, at: &mut Cursor) -> Option<Code> {
        let end = self.pass_line(*at, Reader::is_unmarked)?;
        let Cursor { head, level } = std::mem::replace(at, end);
        Some(Code {
            gutter: None,
            indent: level,
            line: Line::default(),
            head,
        })
    }

    fn is_unmarked(&mut self, event: Event) -> bool {
        match (event, self.whole(event)) {
            (Event::Open(_), Some(statement)) => self.marker.is_untouched(statement.nodes()),
            _ => self.marker.mark(event.owner(self.ir)).is_none(),
        }
    }

    fn pass_line(
        &mut self,
        mut at: Cursor,
        may_pass: impl Fn(&mut Self, Event) -> bool,
    ) -> Option<Cursor> {
        while may_pass(self, at.head.event) {
            if self.breaks(at.head.event) > at.head.nth {
                at.head.nth += 1;
                return Some(at);
            }
            at.head.nth = 0;
            if !self.forward(&mut at) {
                return Some(self.end());
            }
        }
        None
    }

    /// How many line breaks an event prints.
    pub fn breaks(&mut self, event: Event) -> u32 {
        self.out.set_only_breaks(true);
        self.print(event);
        self.out.set_only_breaks(false);
        self.out.tokens().len() as u32
    }

    fn forward(&mut self, at: &mut Cursor) -> bool {
        let next = match at.head.event {
            Event::Open(node) if self.marker.is_folded(node) || self.is_whole(node) => {
                Some(Event::Close(node))
            }
            event => event.next(self.ir),
        };
        let Some(next) = next else { return false };
        at.level += self.rise(at.head.event);
        at.head.event = next;
        true
    }

    fn backward(&mut self, at: &mut Cursor) -> bool {
        let prev = match at.head.event {
            Event::Close(node) if self.marker.is_folded(node) || self.is_whole(node) => {
                Some(Event::Open(node))
            }
            event => event.prev(self.ir),
        };
        let Some(prev) = prev else { return false };
        at.level -= self.rise(prev);
        at.head.event = prev;
        true
    }

    /// How indentation changes from an event to the next.
    fn rise(&mut self, event: Event) -> i32 {
        match event {
            Event::Gap(node) => self.indent(node),
            Event::Open(_) => 0,
            Event::Close(node) => -self.indent(node),
        }
    }

    fn indent(&mut self, node: NodeId) -> i32 {
        if node == self.ir.root() {
            0
        } else {
            self.layout(node).indent
        }
    }

    #[inline]
    fn layout(&mut self, node: NodeId) -> Layout {
        self.layouts.get(node, node.index()).unwrap_or_else(|| {
            let layout = self.dialect.layout(self.ir, node);
            self.layouts.set(node, node.index(), layout)
        })
    }

    /// Fills the printer with an event's tokens, but for those of a statement that is read as a whole.
    fn print(&mut self, event: Event) {
        match event {
            Event::Close(node) if self.marker.is_folded(node) || self.is_whole(node) => {
                self.out.clear()
            }
            Event::Open(node) if self.marker.is_folded(node) || self.is_whole(node) => {
                self.out.clear();
                if self.layout(node).own_line {
                    self.out.line(0);
                }
                if self.marker.is_folded(node) && !self.out.only_breaks() {
                    self.out
                        .token("", &summary(self.dialect, self.ir, node, ORIGIN_WIDTH));
                }
            }
            _ => self.print_own(event),
        }
    }

    fn print_own(&mut self, event: Event) {
        match event {
            Event::Open(node) => {
                let layout = self.layout(node);
                self.out.open(self.dialect, self.ir, node, layout);
            }
            _ => event.print(self.dialect, self.ir, &mut self.out),
        }
        if let Event::Gap(node) = event
            && self.is_spread_at(node)
            && !self
                .out
                .tokens()
                .iter()
                .any(|token| matches!(token, Token::Break(_)))
        {
            self.out.line(4);
        }
    }

    /// Whether a very wide form goes on with a new line at this part. On one line, a change to it could be out of
    /// sight, and would cost the whole form. Counting parts would too, so their ids decide.
    fn is_spread_at(&self, part: NodeId) -> bool {
        let ir = self.ir;
        let is_wide = || {
            let (earlier, later) = (
                successors(Some(part), |&node| ir.prev(node)),
                successors(ir.next(part), |&node| ir.next(node)),
            );
            earlier.chain(later).nth(WIDEST_FORM).is_some()
        };
        ir.prev(part)
            .is_some_and(|prev| prev.index() / SPREAD_NODES != part.index() / SPREAD_NODES)
            && ir.parent(part).is_some_and(|form| {
                !matches!(self.dialect.shape(ir, form), Shape::Sequence | Shape::Block)
            })
            && is_wide()
            && !self.dialect.layout(ir, part).own_line
    }
}
