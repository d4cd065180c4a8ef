//! Tree lines that never push a name off the screen.

use super::Focus;
use crate::graph::{Vertex, VertexMap};
use crate::view::{Class, Line};
use std::iter::successors;
use unicode_width::UnicodeWidthStr;

/// How many levels a side pane has room for.
pub const NARROW: usize = 6;
/// How wide names may be for a side pane to line up what follows them.
const NARROW_NAMES: usize = 14;
/// How many levels a full view has room for.
pub const WIDE: usize = 16;

/// The layout of a forest, one row for each item.
///
/// A forest that is too deep to indent is drawn on rails, like a history of commits: an item's last child goes on
/// below it on the same rail, and only the others branch off.
pub struct Tree {
    rows: Vec<Row>,
    levels: usize,
    on_rails: bool,
    /// The column at which the longest name ends.
    width: usize,
}

#[derive(Clone, Copy)]
struct Row {
    parent: Option<usize>,
    /// The row that starts this one's level of indentation: itself, unless it goes on along a rail.
    branch: usize,
    indent: usize,
    is_last: bool,
    is_leaf: bool,
}

impl Tree {
    /// Lays out rows in preorder, given the row of each one's parent, and the width of its name.
    pub fn new(
        parents: &[Option<usize>],
        levels: usize,
        name_width: impl Fn(usize) -> usize,
    ) -> Tree {
        let mut last_children = vec![None; parents.len()];
        for (row, parent) in parents.iter().enumerate() {
            if let &Some(parent) = parent {
                last_children[parent] = Some(row);
            }
        }
        let on_rails = is_too_deep(parents.len(), parents.iter().copied().enumerate(), levels);
        let (mut rows, mut width) = (Vec::<Row>::with_capacity(parents.len()), 0);
        for (row, &parent) in parents.iter().enumerate() {
            let is_last = parent.is_some_and(|parent| last_children[parent] == Some(row));
            let (branch, indent) = match parent.map(|parent| rows[parent]) {
                Some(above) if on_rails && is_last => (above.branch, above.indent),
                Some(above) => (row, above.indent + 1),
                None => (row, 0),
            };
            rows.push(Row {
                parent,
                branch,
                indent,
                is_last,
                is_leaf: last_children[row].is_none(),
            });
            // Past this, a side pane lines nothing up, and need measure no more names.
            if levels != NARROW || width <= NARROW_NAMES {
                width =
                    width.max(2 * indent.min(levels) + 2 * usize::from(on_rails) + name_width(row));
            }
        }
        Tree {
            rows,
            levels,
            on_rails,
            width,
        }
    }

    /// Whether the forest was too deep to indent.
    pub fn is_on_rails(&self) -> bool {
        self.on_rails
    }

    /// Where the words after the names line up: at `most` at the latest, and in a side pane only if that leaves room.
    pub fn column(&self, most: usize) -> usize {
        if self.levels == NARROW && self.width > NARROW_NAMES {
            0
        } else {
            self.width.min(most) + 2
        }
    }

    /// What stands before a row's name.
    pub fn prefix(&self, row: usize, focus: Focus) -> Line {
        let own = self.rows[row];
        let outer = |&branch: &usize| {
            self.rows[branch]
                .parent
                .map(|parent| self.rows[parent].branch)
        };
        let branches = successors(Some(own.branch), outer).take(own.indent.min(self.levels));
        let mut cells: Vec<&str> = branches
            .map(|branch| match (branch == row, self.rows[branch].is_last) {
                (true, _) if self.on_rails => focus.glyph("├─", "|-"),
                (true, true) => focus.glyph("└ ", "` "),
                (true, false) => focus.glyph("├ ", "+ "),
                (false, true) => "  ",
                (false, false) => focus.glyph("│ ", "| "),
            })
            .collect();
        if own.indent > self.levels
            && let Some(outermost) = cells.last_mut()
        {
            *outermost = focus.glyph("… ", "..");
        }
        cells.reverse();
        if self.on_rails {
            cells.push(if own.is_leaf {
                focus.glyph("○ ", "o ")
            } else {
                focus.glyph("● ", "* ")
            });
        }
        Line::of(Class::Faint, &cells.concat())
    }
}

/// A [`Tree`] of blocks.
pub struct BlockTree {
    /// The layout.
    pub tree: Tree,
    /// The block in each row.
    pub blocks: Vec<Vertex>,
    /// The row of each block, if it has one.
    pub rows: VertexMap<Option<usize>>,
}

impl BlockTree {
    /// Lays out some of `len` blocks, given in preorder. On rails the largest child goes last, which keeps the
    /// indentation logarithmic.
    pub fn new<'a>(
        len: usize,
        preorder: &[Vertex],
        parent: impl Fn(Vertex) -> Option<Vertex>,
        levels: usize,
        name: impl Fn(Vertex) -> &'a str,
    ) -> BlockTree {
        let lay_out = |blocks: Vec<Vertex>| {
            let mut rows = VertexMap::from(vec![None; len]);
            blocks
                .iter()
                .enumerate()
                .for_each(|(row, &block)| rows[block] = Some(row));
            let parents: Vec<_> = blocks.iter().map(|&block| rows[parent(block)?]).collect();
            BlockTree {
                tree: Tree::new(&parents, levels, |row| name(blocks[row]).width()),
                blocks,
                rows,
            }
        };
        if is_too_deep(
            len,
            preorder
                .iter()
                .map(|block| (block.index(), parent(*block).map(Vertex::index))),
            levels,
        ) {
            lay_out(largest_last(len, preorder, &parent))
        } else {
            lay_out(preorder.to_vec())
        }
    }
}

/// Whether a forest has more levels than that, given each of its items below `len` with its parent, in preorder.
fn is_too_deep(
    len: usize,
    mut items: impl Iterator<Item = (usize, Option<usize>)>,
    levels: usize,
) -> bool {
    let mut depths = vec![0; len];
    items.any(|(item, parent)| {
        depths[item] = parent.map_or(0, |parent| depths[parent] + 1);
        depths[item] > levels
    })
}

fn largest_last(
    len: usize,
    preorder: &[Vertex],
    parent: impl Fn(Vertex) -> Option<Vertex>,
) -> Vec<Vertex> {
    let (mut sizes, mut largest) = (
        VertexMap::from(vec![1; len]),
        VertexMap::from(vec![None::<Vertex>; len]),
    );
    for &block in preorder.iter().rev() {
        if let Some(parent) = parent(block) {
            let size = sizes[block];
            sizes[parent] += size;
            largest[parent] = largest[parent]
                .filter(|&other| sizes[other] >= sizes[block])
                .or(Some(block));
        }
    }
    // By block, its row and the next free one among those of its subtree. The last entry is for the roots.
    let mut rows = VertexMap::from(vec![(0, 0); len + 1]);
    let mut order = vec![Vertex::ENTRY; preorder.len()];
    for &block in preorder {
        let row = match parent(block) {
            Some(parent) if largest[parent] == Some(block) => {
                rows[parent].0 + sizes[parent] - sizes[block]
            }
            parent => {
                let free = &mut rows[parent.unwrap_or(Vertex::from(len))].1;
                std::mem::replace(free, *free + sizes[block])
            }
        };
        (rows[block], order[row]) = ((row, row + 1), block);
    }
    order
}
