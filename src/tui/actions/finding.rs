//! Searching the code on the screen.

use crate::analysis::Pattern;
use crate::ir::NodeId;
use crate::tui::cursor::Shown;
use crate::tui::debugger::Debugger;
use crate::tui::panes::menu::{Menu, MenuItem};
use crate::tui::prompt::Prompt;
use crate::tui::state::Pane;
use crate::view::{Class, Line};
use anyhow::{Context, Result, ensure};

/// The search that `n` repeats.
pub struct Search {
    label: String,
    pattern: Pattern,
    /// The hits in what was last shown, and the one that the user went to.
    found: Option<(Shown, Vec<NodeId>, usize)>,
}

impl Search {
    /// Forgets the hits, when the code has changed under them.
    pub fn forget(&mut self) {
        self.found = None;
    }
}

impl Debugger {
    pub(crate) fn search_text(&mut self, text: &str) -> Result<()> {
        if text.is_empty() {
            self.typing.prompt = Some(Prompt::new("/", "search ", ""));
            return Ok(());
        }
        self.search = Some(Search {
            label: format!("`{text}`"),
            pattern: Pattern::text(text)?,
            found: None,
        });
        self.next_hit(0)
    }

    /// Runs a named search or a query file, or lists the named ones.
    pub(crate) fn search_structure(&mut self, name: &str) -> Result<()> {
        let dialect = self.cursor().span().dialect;
        if name.is_empty() && !dialect.searches().is_empty() {
            let searches = dialect
                .searches()
                .iter()
                .map(|search| (search.name, search.about));
            let hint = Line::of(
                Class::Faint,
                ":find FILE.scm runs a tree-sitter query of your own.",
            );
            let mut items = MenuItem::table("find", searches);
            items.extend([Line::default(), hint].map(MenuItem::text));
            self.menu = Some(Menu::picker("Find by structure", items));
            return Ok(());
        }
        ensure!(
            !self.is_replaying || !name.ends_with(".scm"),
            "a replay does not read {name}"
        );
        self.search = Some(Search {
            label: name.to_owned(),
            pattern: Pattern::structural(dialect, name)?,
            found: None,
        });
        self.next_hit(0)
    }

    /// Goes to a later or earlier hit, round the end. For 0, it goes to the first one from here on.
    pub(crate) fn next_hit(&mut self, by: isize) -> Result<()> {
        let cancelled = self.cancelled();
        let search = self
            .search
            .as_mut()
            .context("nothing has been searched for: / finds text, and s finds by structure")?;
        let cursor = &mut self.cursors[self.active];
        let (shown, selected) = (cursor.shown(), cursor.selected());
        let is_current = |(known, nodes, index): &(Shown, Vec<NodeId>, usize)| {
            *known == shown && Some(nodes[*index]) == selected
        };
        let (nodes, index) = match search.found.take().filter(is_current) {
            Some((_, nodes, index)) => (nodes, index as isize + by),
            None => {
                let from = match selected {
                    Some(node) if cursor.viewport.row.is_some() => node,
                    _ => cursor.viewport.top_node().unwrap_or(cursor.view().function),
                };
                let span = cursor.span();
                let (dialect, ir) = (span.dialect, span.after);
                let find = |details| {
                    search
                        .pattern
                        .find(dialect, ir, ir.root(), details, Some(from), &cancelled)
                };
                let mut hits = find(self.panes.style.details)?;
                if hits.nodes.is_empty() && matches!(search.pattern, Pattern::Text(_)) {
                    hits = find(!self.panes.style.details)?;
                }
                let is_on_hit = hits.nodes.get(hits.earlier).copied() == selected;
                (
                    hits.nodes,
                    hits.earlier as isize + if by > 0 && !is_on_hit { by - 1 } else { by },
                )
            }
        };
        let index = index
            .checked_rem_euclid(nodes.len() as isize)
            .with_context(|| format!("the code at this step has no {}", search.label))?
            as usize;
        let text = format!(
            "{}: {} of {}. n and N go to the others.",
            search.label,
            index + 1,
            nodes.len()
        );
        cursor.go_to(nodes[index]);
        search.found = Some((shown, nodes, index));
        self.panes.focus = Pane::Code;
        self.say(&text);
        Ok(())
    }
}
