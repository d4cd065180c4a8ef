//! The window on a step's code: where it stands, and the screen lines in it.

use crate::ir::{NodeId, Shape};
use crate::timeline::Span;
use crate::view::{Class, Code, Line, Marks, Row, RowPosition, Side, StepView};
use ratatui::layout::Size;

/// The rows kept between a change and the window's edge.
const MARGIN: usize = 2;
/// The screen lines that one marked line of code may take.
const WRAPPED: usize = 4;
/// How many of a step's sites are looked for on the screen. The others count as unseen.
const SITES: usize = 64;

/// How the two sides of a step are shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CodeLayout {
    #[default]
    Inline,
    Split,
    Plain,
}

impl CodeLayout {
    /// Each layout with its name in commands, and in a sentence.
    pub const ALL: [(CodeLayout, &str, &str); 3] = [
        (CodeLayout::Inline, "inline", "inline"),
        (CodeLayout::Split, "split", "side by side"),
        (CodeLayout::Plain, "plain", "the IR alone"),
    ];

    /// How many columns of code it has.
    pub fn columns(self) -> u16 {
        if self == CodeLayout::Split { 2 } else { 1 }
    }
}

/// What the window should show when it is next used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Aim {
    /// The step's change.
    #[default]
    Change,
    /// A node, with the cursor on it.
    Node(Side, NodeId),
    /// What it shows now.
    Stay,
}

/// What lasts from frame to frame.
#[derive(Default)]
pub struct Viewport {
    /// The place above the first row. It holds only while the aim is `Stay`.
    top: Option<RowPosition>,
    pub aim: Aim,
    /// The row that the cursor is on.
    pub row: Option<usize>,
    /// The row that the last aim found.
    home: usize,
    /// The place of the step's change that the user last went to.
    pub site: Option<usize>,
    /// How many columns the code is scrolled to the left.
    pub shift: usize,
}

impl Viewport {
    /// The node at the top of the window.
    pub fn top_node(&self) -> Option<NodeId> {
        self.top?.node()
    }

    /// How much of a line a window of this size can show, wrapped or scrolled.
    pub fn widest(&self, size: Size) -> usize {
        (WRAPPED + 1) * (usize::from(size.width) + self.shift)
    }

    /// Forgets nodes, which mean nothing in another program.
    pub fn reset(&mut self) {
        *self = Viewport::default();
    }
}

/// One line of the screen: the later program, and the earlier one beside it in the split layout.
pub struct ScreenLine {
    pub row: usize,
    pub sides: [Option<Line>; 2],
}

/// A viewport at work on one step.
pub struct Window<'a> {
    pub span: Span<'a>,
    pub marks: &'a Marks,
    pub view: StepView<'a>,
    /// What to show if the step marks nothing.
    pub subject: NodeId,
    pub viewport: &'a mut Viewport,
    pub layout: CodeLayout,
    /// The size of one side's area.
    pub size: Size,
    pub ascii: bool,
}

/// Moving.
impl Window<'_> {
    /// Carries out the viewport's aim, and gives the place above the first row.
    pub fn settle(&mut self) -> RowPosition {
        let aim = std::mem::replace(&mut self.viewport.aim, Aim::Stay);
        let (side, node) = match (aim, self.viewport.top) {
            (Aim::Stay, Some(top)) => return top,
            (Aim::Node(side, node), _) if side.of(&self.span).is_live(node) => (side, node),
            _ => self.main_site(),
        };
        let place = self.view.place_of(side, node);
        let place = if self.layout == CodeLayout::Plain {
            place.after_only()
        } else {
            place
        };
        let height = self.height();
        let (mut rows, mut up) = (Vec::new(), place);
        while rows.len() < height
            && let Some(row) = self.prev(&mut up)
        {
            rows.push((up, row));
        }
        rows.reverse();
        let target = rows.len();
        rows.extend(self.rows_from(place, height));
        let first = self.best_start(&rows, target, aim == Aim::Change);
        let top = rows.get(first).map_or(place, |&(top, _)| top);
        self.viewport.top = Some(top);
        self.viewport.home = self.reveal(target - first);
        self.viewport.row = (aim != Aim::Change).then_some(self.viewport.home);
        self.viewport.top.unwrap_or(top)
    }

    fn main_site(&self) -> (Side, NodeId) {
        let subject = if self.span.after.is_live(self.subject) {
            self.subject
        } else {
            self.span.after.root()
        };
        self.marks.main_site().unwrap_or((Side::After, subject))
    }

    /// The first row of a window that shows the target and as many marks as fit. It stays put if it can.
    fn best_start(&self, rows: &[(RowPosition, Row)], target: usize, with_marks: bool) -> usize {
        let height = self.height();
        let margin = MARGIN.min(height.saturating_sub(1) / 2);
        let room = height.saturating_sub(2 * margin).max(1);
        let marked = || (0..rows.len()).filter(|&index| with_marks && rows[index].1.is_marked());
        let first = marked()
            .find(|&index| index + room / 2 >= target)
            .unwrap_or(target)
            .min(target);
        let last = marked()
            .rfind(|&index| index < first + room)
            .unwrap_or(target)
            .max(target);
        let first = marked()
            .find(|&index| index + room > last)
            .unwrap_or(first)
            .min(first);
        let needed: usize = rows
            .iter()
            .take(last + 1)
            .skip(first)
            .map(|(_, row)| self.codes(row).count())
            .sum();
        let slack = height.saturating_sub(if self.layout == CodeLayout::Inline {
            needed
        } else {
            last + 1 - first
        });
        let old_top = self.viewport.top_node();
        let old = rows
            .iter()
            .position(|(place, _)| old_top.is_some() && place.node() == old_top);
        let fits = |&old: &usize| {
            old <= first && (old == 0 || first - old >= margin) && first - old + margin <= slack
        };
        old.filter(fits)
            .unwrap_or(first.saturating_sub((slack / 3).max(margin.min(slack / 2))))
    }

    /// Scrolls down until a row is on the screen whole, and gives its new index.
    fn reveal(&mut self, mut row: usize) -> usize {
        let height = self.height();
        while row > 0 {
            let rows = self.rows();
            if self
                .lines(&rows)
                .iter()
                .rposition(|line| line.row == row)
                .is_none_or(|last| last < height)
            {
                break;
            }
            self.scroll(1);
            row -= 1;
        }
        row
    }

    /// Scrolls by rows, and says by how many it could.
    pub fn scroll(&mut self, rows: isize) -> usize {
        let mut top = self.settle();
        let mut moved = 0;
        while moved < rows.unsigned_abs() {
            let mut place = top;
            let row = if rows < 0 {
                self.prev(&mut place)
            } else {
                self.next(&mut place)
            };
            // The last row stays on the screen.
            if row.is_none() || (rows > 0 && self.next(&mut place.clone()).is_none()) {
                break;
            }
            (top, moved) = (place, moved + 1);
        }
        self.viewport.top = Some(top);
        moved
    }

    /// Moves the cursor by rows, and gives the names on its new row.
    pub fn move_cursor(&mut self, by: isize) -> Vec<NodeId> {
        self.settle();
        let wanted = self
            .viewport
            .row
            .map_or(self.viewport.home as isize, |row| row as isize + by);
        let bottom = self.height() as isize - 1;
        let scrolled = self.scroll(if wanted < 0 {
            wanted
        } else {
            (wanted - bottom).max(0)
        });
        let row = (wanted - scrolled as isize)
            .clamp(0, self.rows().len().saturating_sub(1) as isize)
            .min(bottom.max(0));
        self.viewport.row = Some(self.reveal(row as usize));
        self.names()
    }

    /// The nodes that can be selected on the cursor's row, from the left.
    pub fn names(&mut self) -> Vec<NodeId> {
        let rows = self.rows();
        let Some(row) = self.viewport.row.and_then(|row| rows.get(row)) else {
            return Vec::new();
        };
        let pieces = row
            .after
            .as_ref()
            .or(row.before.as_ref())
            .into_iter()
            .flat_map(|code| &code.line.pieces);
        let words = pieces.filter(|piece| piece.text.contains(|c| !" ()[]{},:=*".contains(c)));
        let mut names = Vec::new();
        for node in words.filter_map(|piece| piece.node) {
            if !names.contains(&node)
                && self.span.dialect.shape(self.span.after, node) != Shape::Sequence
            {
                names.push(node);
            }
        }
        names
    }

    /// The sites of the step's changes that are not among these rows.
    pub fn unseen(&mut self, rows: &[Row]) -> usize {
        let (looked_at, rest) = self
            .marks
            .sites()
            .split_at(self.marks.sites().len().min(SITES));
        let sites = looked_at
            .iter()
            .filter(|(side, _)| self.layout != CodeLayout::Plain || *side == Side::After);
        sites
            .filter(|&&(side, node)| !self.view.shows(rows, side, node))
            .count()
            + rest.len()
    }

    fn height(&self) -> usize {
        usize::from(self.size.height).max(1)
    }
}

/// Rows and lines.
impl Window<'_> {
    /// The rows from the top of the window, at least as many as fill it.
    pub fn rows(&mut self) -> Vec<Row> {
        let top = self.settle();
        self.rows_from(top, self.height())
            .into_iter()
            .map(|(_, row)| row)
            .collect()
    }

    fn rows_from(&mut self, mut place: RowPosition, count: usize) -> Vec<(RowPosition, Row)> {
        std::iter::from_fn(|| Some((place, self.next(&mut place)?)))
            .take(count)
            .collect()
    }

    fn next(&mut self, place: &mut RowPosition) -> Option<Row> {
        let layout = self.layout;
        std::iter::from_fn(|| self.view.next(place)).find(|row| is_shown(layout, row))
    }

    fn prev(&mut self, place: &mut RowPosition) -> Option<Row> {
        let layout = self.layout;
        std::iter::from_fn(|| self.view.prev(place)).find(|row| is_shown(layout, row))
    }

    fn codes<'r>(&self, row: &'r Row) -> impl Iterator<Item = &'r Code> + use<'r> {
        let is_split = self.layout == CodeLayout::Split;
        row.before
            .iter()
            .filter(move |code| is_split || code.is_changed())
            .chain(&row.after)
    }

    /// The screen lines of rows.
    pub fn lines(&self, rows: &[Row]) -> Vec<ScreenLine> {
        let mut lines = Vec::new();
        if self.layout != CodeLayout::Split {
            let left = self.left_edge(rows.iter().flat_map(Row::inline).collect());
            for (index, row) in rows.iter().enumerate() {
                let fitted = row.inline().flat_map(|code| self.fit(code, left));
                lines.extend(fitted.map(|line| ScreenLine {
                    row: index,
                    sides: [None, Some(line)],
                }));
            }
            return lines;
        }
        let sides = [Side::Before, Side::After];
        let edges = sides.map(|side| {
            (
                side,
                self.left_edge(rows.iter().filter_map(|row| row.side(side)).collect()),
            )
        });
        for (index, row) in rows.iter().enumerate() {
            let [mut before, mut after] = edges.map(|(side, left)| {
                row.side(side)
                    .into_iter()
                    .flat_map(move |code| self.fit(code, left))
            });
            let pairs = std::iter::from_fn(|| Some([before.next(), after.next()]));
            lines.extend(
                pairs
                    .take_while(|sides| sides != &[None, None])
                    .map(|sides| ScreenLine { row: index, sides }),
            );
        }
        lines
    }

    /// The indentation that stands at the window's edge. It moves in strides, so that scrolling does not jitter. Where
    /// room is short, the changed lines get it, and shallower code gives up its indentation.
    fn left_edge(&self, mut codes: Vec<&Code>) -> i32 {
        codes.retain(|code| !code.line.pieces.is_empty());
        let of_changes = codes
            .iter()
            .filter(|code| code.is_changed())
            .map(|code| code.indent - i32::from(self.size.width) / 6)
            .min();
        codes
            .iter()
            .map(|code| code.indent)
            .min()
            .max(of_changes)
            .unwrap_or(0)
            .div_euclid(4)
            * 4
    }

    /// A changed line is wrapped, so that no change hides beyond the edge. Others are cut.
    fn fit(&self, code: &Code, left: i32) -> Vec<Line> {
        let width = usize::from(self.size.width).saturating_sub(3);
        let indent = ((code.indent - left).max(0) as usize).min(width / 2);
        let indented = |columns: usize, body: Line| {
            let mut line = Line {
                pieces: vec![code.margin(self.ascii)],
            };
            let mut hidden = self.viewport.shift;
            let blank = Line::of(Class::Plain, &" ".repeat(columns));
            for mut piece in blank.pieces.into_iter().chain(body.pieces) {
                let cut = piece
                    .text
                    .char_indices()
                    .nth(hidden)
                    .map_or(piece.text.len(), |(at, _)| at);
                hidden -= piece.text.drain(..cut).count();
                line.pieces.push(piece);
            }
            line
        };
        let is_ghost = code
            .line
            .pieces
            .iter()
            .any(|piece| piece.class == Class::Ghost);
        if !code.is_changed()
            || is_ghost
            || self.viewport.shift > 0
            || indent + code.line.width() <= width
            || width < 16
        {
            return vec![indented(indent, code.line.clone())];
        }
        let mut parts = code.line.wrap(width - indent - 2);
        let rest = parts.split_off(parts.len().min(WRAPPED));
        if let Some(last) = parts.last_mut() {
            last.pieces
                .extend(rest.into_iter().take(1).flat_map(|line| line.pieces));
        }
        parts
            .into_iter()
            .enumerate()
            .map(|(index, part)| indented(indent + 2 * index.min(1), part))
            .collect()
    }
}

fn is_shown(layout: CodeLayout, row: &Row) -> bool {
    layout == CodeLayout::Split || row.inline().next().is_some()
}
