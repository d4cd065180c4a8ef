//! A list above the panes: help, pickers, and the answers to questions.

use super::canvas::Canvas;
use crate::ir::NodeId;
use crate::tui::cursor::Shown;
use crate::view::{Class, Line};
use nucleo_matcher::pattern::{CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::layout::{Margin, Position, Rect};

/// A longer name in a table does not widen its column.
const WIDEST_NAME: usize = 40;

/// What choosing an item does.
#[derive(Clone)]
pub enum Choice {
    Command(String),
    /// Goes to a step or a declined rewrite, and selects a node there.
    Show(Shown, Option<NodeId>),
}

/// A line of a menu.
pub struct MenuItem {
    pub line: Line,
    pub choice: Option<Choice>,
    /// The column at which the line goes on, if it is wrapped.
    pub hang: usize,
}

impl MenuItem {
    pub fn text(line: Line) -> MenuItem {
        MenuItem {
            line,
            choice: None,
            hang: 0,
        }
    }

    pub fn command(line: Line, command: String) -> MenuItem {
        MenuItem {
            line,
            choice: Some(Choice::Command(command)),
            hang: 2,
        }
    }

    /// Names in a column of their own, each with what it means. Choosing one gives it to the command.
    pub fn table(
        command: &str,
        rows: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Vec<MenuItem> {
        let rows: Vec<_> = rows.into_iter().collect();
        let width = rows
            .iter()
            .map(|(name, _)| name.as_ref().len())
            .max()
            .unwrap_or(0)
            .min(WIDEST_NAME);
        let item = |name: &str, about: &str| {
            let line =
                Line::of(Class::Function, &format!("{name:width$}  ")).and(Class::Plain, about);
            MenuItem {
                hang: width + 2,
                ..MenuItem::command(line, format!("{command} {name}"))
            }
        };
        rows.iter()
            .map(|(name, about)| item(name.as_ref(), about.as_ref()))
            .collect()
    }
}

pub struct Menu {
    title: String,
    /// Whether a command that replays skip has opened it.
    pub is_live_only: bool,
    items: Vec<MenuItem>,
    /// What has been typed, if typing narrows the list.
    pub query: Option<String>,
    /// The items that the query leaves, best first.
    listed: Vec<usize>,
    /// The place in `listed` of the chosen item or, if there is nothing to choose, of the top one.
    position: usize,
    top: usize,
    /// Where each listed item was last drawn.
    drawn: Vec<(Rect, usize)>,
}

impl Menu {
    pub fn new(title: &str, items: Vec<MenuItem>) -> Menu {
        let listed = (0..items.len()).collect();
        let position = items
            .iter()
            .position(|item| item.choice.is_some())
            .unwrap_or(0);
        Menu {
            title: title.to_owned(),
            is_live_only: false,
            items,
            query: None,
            listed,
            position,
            top: 0,
            drawn: Vec::new(),
        }
    }

    /// A menu that typing narrows.
    pub fn picker(title: &str, items: Vec<MenuItem>) -> Menu {
        Menu {
            query: Some(String::new()),
            ..Menu::new(title, items)
        }
    }

    pub fn narrow(&mut self, query: &str) {
        let pattern = Pattern::parse(query, CaseMatching::Smart, Normalization::Smart);
        let (mut matcher, mut chars) = (Matcher::new(Config::DEFAULT), Vec::new());
        let mut score = |item: &MenuItem| {
            pattern.score(
                Utf32Str::new(&item.line.to_string(), &mut chars),
                &mut matcher,
            )
        };
        let mut scored: Vec<(usize, u32)> = self
            .items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((index, score(item)?)))
            .collect();
        scored.sort_by_key(|&(_, score)| std::cmp::Reverse(score));
        self.listed = scored.into_iter().map(|(index, _)| index).collect();
        (self.query, self.position, self.top) = (Some(query.to_owned()), 0, 0);
    }

    pub fn is_titled(&self, title: &str) -> bool {
        self.title == title
    }

    pub fn has_choices(&self) -> bool {
        self.items.iter().any(|item| item.choice.is_some())
    }

    pub fn choice(&self) -> Option<Choice> {
        self.items[*self.listed.get(self.position)?].choice.clone()
    }

    /// Moves to another choice or, if there are none, scrolls.
    pub fn go(&mut self, by: isize) {
        let is_text = !self.has_choices();
        let is_stop =
            |&position: &usize| is_text || self.items[self.listed[position]].choice.is_some();
        let above = (0..self.position)
            .rev()
            .filter(is_stop)
            .take(by.min(0).unsigned_abs());
        let below = (self.position + 1..self.listed.len())
            .filter(is_stop)
            .take(by.max(0).unsigned_abs());
        match above.chain(below).last() {
            Some(position) => self.position = position,
            None if by < 0 => self.top = 0,
            None => {}
        }
    }

    /// Chooses the item under the mouse, if there is one.
    pub fn point(&mut self, at: Position) -> bool {
        let Some(&(_, position)) = self.drawn.iter().find(|(area, _)| area.contains(at)) else {
            return false;
        };
        let index = self.listed.get(position);
        let is_choice = index.is_some_and(|&index| self.items[index].choice.is_some());
        if is_choice {
            self.position = position;
        }
        is_choice
    }

    fn lines(&self, position: usize, width: usize) -> Vec<Line> {
        let item = &self.items[self.listed[position]];
        item.line.hang(width, item.hang)
    }

    pub fn draw(&mut self, canvas: &mut Canvas, screen: Rect) {
        let area = self.area(screen);
        let inner_width = usize::from(area.width.saturating_sub(4)).max(1);
        canvas.frame(area, &Line::of(Class::Strong, &self.title));
        let mut inner = area.inner(Margin::new(2, 1));
        if let Some(query) = &self.query {
            let (class, text) = if query.is_empty() {
                (Class::Faint, "type to narrow")
            } else {
                (Class::Strong, query.as_str())
            };
            canvas.line(inner, 0, &Line::of(Class::Accent, "> ").and(class, text));
            inner = super::inside(inner);
        }
        self.scroll_into_view(inner_width, inner.height.into());
        self.drawn.clear();
        let (mut row, mut last) = (0, self.top);
        for position in (self.top..self.listed.len()).take(inner.height.into()) {
            for line in self.lines(position, inner_width) {
                if row == usize::from(inner.height) {
                    break;
                }
                if position == self.position && self.choice().is_some() {
                    canvas.shade(
                        Rect {
                            x: inner.x - 1,
                            width: inner.width + 2,
                            ..inner
                        },
                        row,
                    );
                }
                canvas.line(inner, row, &line);
                self.drawn.push((super::row_of(inner, row), position));
                (row, last) = (row + 1, position + 1);
            }
        }
        if self.top > 0 || last < self.listed.len() {
            let extent = format!(" {}-{last} of {} ", self.top + 1, self.listed.len());
            canvas.line_right(
                area.inner(Margin::new(2, 0)),
                usize::from(area.height).saturating_sub(1),
                &Line::of(Class::Faint, &extent),
            );
        }
    }

    /// A picker keeps its size as it narrows.
    fn area(&self, screen: Rect) -> Rect {
        let widest = self
            .items
            .iter()
            .take(500)
            .map(|item| item.line.width())
            .max()
            .unwrap_or(0);
        let width = (widest.max(self.title.len() + 4).clamp(44, 112) as u16 + 4).min(screen.width);
        let inner_width = usize::from(width.saturating_sub(4)).max(1);
        let most = usize::from(screen.height.saturating_sub(2));
        let all = self
            .items
            .iter()
            .take(most)
            .map(|item| item.line.hang(inner_width, item.hang).len());
        let height = (all.sum::<usize>() + usize::from(self.query.is_some())).min(most) as u16 + 2;
        let height = height.min(screen.height);
        Rect::new(
            screen.x + (screen.width - width) / 2,
            screen.y + (screen.height - height) / 3,
            width,
            height,
        )
    }

    fn scroll_into_view(&mut self, width: usize, height: usize) {
        // The highest top from which an item is still seen whole.
        let top_for = |last: usize| {
            let mut used = 0;
            let fits = |&position: &usize| {
                used += self.lines(position, width).len();
                used <= height
            };
            (0..self.listed.len().min(last + 1))
                .rev()
                .take_while(fits)
                .last()
                .unwrap_or(last)
        };
        if self.has_choices() {
            self.top = self.top.clamp(top_for(self.position), self.position);
        } else {
            self.position = self
                .position
                .min(top_for(self.listed.len().saturating_sub(1)));
            self.top = self.position;
        }
    }
}
