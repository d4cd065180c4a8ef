//! The lines of both sides of a step, aligned by the identity of their nodes.

use super::reader::{Cursor, Head, Reader};
use super::{Class, Code, Facts, Gutter, Mark, Marks, Side, Statements};
use crate::ir::{ChangeKind, Event, NodeId};
use crate::timeline::Span;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// How many lines to look ahead, or back, for the place at which the two sides agree again.
const LOOKAHEAD: usize = 48;

/// How to show code.
#[derive(Clone, Copy, Default)]
pub struct ViewOptions<'a> {
    /// Whether to show locations, layouts and types.
    pub details: bool,
    /// Whether the two programs stand side by side. Then old and new lines share rows, and moved code shows whole at
    /// the place that it left, where otherwise one line stands for it.
    pub side_by_side: bool,
    /// The bytes of a line that there is room for, if that is less than a report shows.
    pub widest: Option<usize>,
    /// Facts to show beside their nodes.
    pub facts: Option<&'a Facts>,
    /// Where to keep printed statements for the next steps. It is not used beside facts.
    pub statements: Option<&'a Statements>,
    /// Whether the text will get no colours, and no name in it will be selected.
    pub is_plain: bool,
}

/// A line of one side, or the same line on both.
#[derive(Clone, Debug)]
pub struct Row {
    /// The line before the step. Unless the sides stand side by side, one with no mark has no text.
    pub before: Option<Code>,
    /// The line after it.
    pub after: Option<Code>,
}

impl Row {
    /// The lines of an inline diff: the earlier one only if something left it.
    pub fn inline(&self) -> impl Iterator<Item = &Code> {
        self.before
            .iter()
            .filter(|code| code.is_changed())
            .chain(&self.after)
    }

    /// One side's line.
    pub fn side(&self, side: Side) -> Option<&Code> {
        match side {
            Side::Before => self.before.as_ref(),
            Side::After => self.after.as_ref(),
        }
    }

    /// Whether anything is marked on it.
    pub fn is_marked(&self) -> bool {
        self.before
            .iter()
            .chain(&self.after)
            .any(|code| code.gutter.is_some())
    }
}

/// A place between two rows. It holds for one step only.
#[derive(Clone, Copy, Debug)]
pub struct RowPosition {
    before: Option<Cursor>,
    after: Option<Cursor>,
}

impl RowPosition {
    /// The same place in a view of the later program alone.
    pub fn after_only(self) -> RowPosition {
        RowPosition {
            before: if self.after.is_none() {
                self.before
            } else {
                None
            },
            after: self.after,
        }
    }

    /// The node at which the later program's next line starts.
    pub fn node(self) -> Option<NodeId> {
        self.after.map(|cursor| cursor.head.event.node())
    }

    fn side(&mut self, side: Side) -> &mut Option<Cursor> {
        match side {
            Side::Before => &mut self.before,
            Side::After => &mut self.after,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Down,
    Up,
}

/// Makes the rows around any node on demand, so its cost is that of the rows asked for.
pub struct StepView<'a> {
    span: Span<'a>,
    marks: &'a Marks,
    readers: [Reader<'a>; 2],
    side_by_side: bool,
}

impl<'a> StepView<'a> {
    /// A view of a span.
    pub fn new(span: Span<'a>, marks: &'a Marks, options: ViewOptions<'a>) -> StepView<'a> {
        let readers =
            [Side::Before, Side::After].map(|side| Reader::new(span, side, marks, options));
        StepView {
            span,
            marks,
            readers,
            side_by_side: options.side_by_side,
        }
    }

    /// The place just above the line on which a live node starts.
    pub fn place_of(&mut self, side: Side, node: NodeId) -> RowPosition {
        let own = self.reader(side).line_of(node);
        let mut place = RowPosition {
            before: None,
            after: None,
        };
        *place.side(side) = Some(own);
        let mut at = own;
        for _ in 0..LOOKAHEAD {
            if let Some(head) = self.counterpart(side, at.head) {
                *place.side(side) = Some(at);
                *place.side(side.other()) = Some(self.reader(side.other()).cursor(head));
                // Any number of lines that only the other side has may lie on the way.
                while place.side(side).is_some_and(|at| at.head != own.head)
                    && self.pass_row(&mut place)
                {}
                return place;
            }
            let Some(prev) = self.reader(side).prev(at) else {
                break;
            };
            at = prev;
        }
        // Deep in a long change, the other side waits at the next line that both have above it.
        let ir = side.of(&self.span);
        let earlier = std::iter::successors(Some(node), |&node| ir.prev(node).or(ir.parent(node)));
        let shared = earlier.take(LOOKAHEAD * 1000).find(|&node| {
            self.readers
                .iter_mut()
                .all(|reader| reader.marker.is_still(node))
        });
        *place.side(side.other()) = shared.map(|node| self.reader(side.other()).line_of(node));
        place
    }

    /// The row below a place, which moves past it.
    pub fn next(&mut self, place: &mut RowPosition) -> Option<Row> {
        self.advance(place, Direction::Down)
    }

    /// The row above a place, which moves past it.
    pub fn prev(&mut self, place: &mut RowPosition) -> Option<Row> {
        self.advance(place, Direction::Up)
    }

    /// Whether the line on which a node starts is among these rows.
    pub fn shows(&mut self, rows: &[Row], side: Side, node: NodeId) -> bool {
        let head = self.head_of(side, node);
        rows.iter()
            .any(|row| row.side(side).is_some_and(|code| code.head == head))
    }

    pub(super) fn head_of(&mut self, side: Side, node: NodeId) -> Head {
        self.reader(side).line_of(node).head
    }

    fn reader(&mut self, side: Side) -> &mut Reader<'a> {
        &mut self.readers[side as usize]
    }

    /// Moves a place past the row below it, without reading that, and says whether there was one.
    fn pass_row(&mut self, place: &mut RowPosition) -> bool {
        let Some(starts) = self.row_starts(*place, Direction::Down) else {
            return false;
        };
        for (side, start) in [Side::Before, Side::After].into_iter().zip(starts) {
            *place.side(side) = start
                .map(|start| self.reader(side).next(start))
                .or(*place.side(side));
        }
        true
    }

    /// Where the lines of the next row in a direction start, before the step and after it.
    fn row_starts(
        &mut self,
        place: RowPosition,
        direction: Direction,
    ) -> Option<[Option<Cursor>; 2]> {
        let before = place
            .before
            .and_then(|at| self.peek(Side::Before, at, direction));
        let after = place
            .after
            .and_then(|at| self.peek(Side::After, at, direction));
        match before
            .zip(after)
            .and_then(|(before, after)| self.odd_one(before, after, direction))
        {
            Some(Side::Before) => Some([before, None]),
            Some(Side::After) => Some([None, after]),
            None => before.or(after).map(|_| [before, after]),
        }
    }

    fn advance(&mut self, place: &mut RowPosition, direction: Direction) -> Option<Row> {
        let [before, after] = self.row_starts(*place, direction)?;
        let mut take = |side: Side, line: Option<Cursor>| {
            let start = line?;
            let mut end = start;
            // An inline diff shows an earlier line only if something left it.
            let is_hidden = side == Side::Before && !self.side_by_side;
            let reader = self.reader(side);
            let code = is_hidden
                .then(|| reader.skip_unmarked(&mut end))
                .flatten()
                .or_else(|| reader.read(&mut end));
            *place.side(side) = Some(if direction == Direction::Down {
                end
            } else {
                start
            });
            code
        };
        let mut row = Row {
            before: take(Side::Before, before),
            after: take(Side::After, after),
        };
        if let (Some(before), Some(after)) = (&mut row.before, &mut row.after) {
            narrow(before, after);
            mark_loss(before, after);
        }
        row.before.iter_mut().for_each(strike);
        // A program that starts with a line break has nothing above that.
        let is_void = |code: &Code| code.head.nth == 0 && code.line.pieces.is_empty();
        if row
            .after
            .as_ref()
            .or(row.before.as_ref())
            .is_some_and(is_void)
        {
            self.advance(place, direction)
        } else {
            Some(row)
        }
    }

    /// The start of the line that comes next in a direction.
    fn peek(&mut self, side: Side, at: Cursor, direction: Direction) -> Option<Cursor> {
        match direction {
            Direction::Down => Some(at).filter(|at| at.head != self.reader(side).end().head),
            Direction::Up => self.reader(side).prev(at),
        }
    }

    /// The side whose line stands alone, if the two lines are not one. Old lines come above new ones.
    fn odd_one(&mut self, before: Cursor, after: Cursor, direction: Direction) -> Option<Side> {
        let Some(in_after) = self.counterpart(Side::Before, before.head) else {
            return match self.counterpart(Side::After, after.head) {
                None if self.side_by_side => None,
                None if direction == Direction::Up => Some(Side::After),
                _ => Some(Side::Before),
            };
        };
        if in_after == after.head {
            return None;
        }
        let Some(in_before) = self.counterpart(Side::After, after.head) else {
            return Some(Side::After);
        };
        // The pass reordered lines without saying so, as it may with wrappers. Give up the fewest lines.
        let to_before = self.distance(Side::Before, before, in_before, direction);
        let to_after = self.distance(Side::After, after, in_after, direction);
        match to_before.cmp(&to_after) {
            std::cmp::Ordering::Greater => Some(Side::After),
            _ if to_before == LOOKAHEAD => None,
            _ => Some(Side::Before),
        }
    }

    fn distance(&mut self, side: Side, mut at: Cursor, to: Head, direction: Direction) -> usize {
        let reader = self.reader(side);
        let arrives = |_: &usize| {
            at = match direction {
                Direction::Down => reader.next(at),
                Direction::Up => reader.prev(at).unwrap_or(at),
            };
            at.head == to
        };
        (1..LOOKAHEAD).find(arrives).unwrap_or(LOOKAHEAD)
    }

    /// The start of the same line on the other side, if it is there and has not moved.
    fn counterpart(&mut self, side: Side, head: Head) -> Option<Head> {
        let node = head.event.node();
        let twin = if side.other().of(&self.span).is_live(node) {
            node
        } else {
            self.marks.twin(node)?
        };
        let event = match head.event {
            Event::Gap(_) => Event::Gap(twin),
            Event::Open(_) => Event::Open(twin),
            Event::Close(_) => Event::Close(twin),
        };
        let is_still = self.reader(side).marker.is_still(node)
            && self.reader(side.other()).marker.is_still(twin);
        (is_still && self.reader(side.other()).breaks(event) >= head.nth).then_some(Head {
            event,
            nth: head.nth,
        })
    }
}

/// Within replaced code, leaves marks only on the tokens that differ.
fn narrow(before: &mut Code, after: &mut Code) {
    let is_replaced = |piece: &super::Piece| {
        piece
            .mark
            .is_some_and(|mark| mark.kind == ChangeKind::Replaced)
    };
    if !before
        .line
        .pieces
        .iter()
        .chain(&after.line.pieces)
        .any(is_replaced)
    {
        return;
    }
    let [old, new] = [&*before, &*after].map(|code| {
        code.line
            .pieces
            .iter()
            .map(|piece| &*piece.text)
            .collect::<Vec<_>>()
    });
    // A comment above a replaced line belongs to its node, and need not have changed with it.
    if old == new
        && after
            .line
            .pieces
            .iter()
            .all(|piece| piece.class == Class::Faint)
    {
        for code in [before, after] {
            code.gutter = None;
            code.line
                .pieces
                .iter_mut()
                .for_each(|piece| piece.mark = None);
        }
        return;
    }
    if old == new || old.is_empty() {
        return;
    }
    for op in capture_diff_slices(Algorithm::Myers, &old, &new) {
        if let DiffOp::Equal {
            old_index,
            new_index,
            len,
        } = op
        {
            let same = before.line.pieces[old_index..][..len]
                .iter_mut()
                .chain(&mut after.line.pieces[new_index..][..len]);
            same.filter(|piece| is_replaced(piece))
                .for_each(|piece| piece.mark = None);
        }
    }
}

/// A line that only loses something has changed too.
fn mark_loss(before: &Code, after: &mut Code) {
    let is_cut =
        |gutter: &Gutter| matches!(gutter.mark.kind, ChangeKind::Removed | ChangeKind::Replaced);
    let replaced = |gutter: Gutter| Gutter {
        mark: Mark {
            kind: ChangeKind::Replaced,
            ..gutter.mark
        },
        side: Side::After,
        ..gutter
    };
    let is_one_line = before.head == after.head;
    after.gutter = after.gutter.or(before
        .gutter
        .filter(|gutter| is_one_line && is_cut(gutter))
        .map(replaced));
}

/// Makes replaced code read as removed in the earlier program.
fn strike(before: &mut Code) {
    let marks = before
        .line
        .pieces
        .iter_mut()
        .filter_map(|piece| piece.mark.as_mut());
    let marks = marks.chain(before.gutter.as_mut().map(|gutter| &mut gutter.mark));
    marks
        .filter(|mark| mark.kind == ChangeKind::Replaced)
        .for_each(|mark| mark.kind = ChangeKind::Removed);
}
