//! Going from a source line to its code.

use crate::analysis::SourceLine;
use crate::ir::NodeId;
use crate::text::words::count;
use crate::tui::debugger::Debugger;
use anyhow::{Context, Result};

impl Debugger {
    /// The line in focus, or else the first of the function.
    pub(crate) fn line_in_sight(&mut self) -> Option<SourceLine> {
        let cursor = self.cursor();
        cursor
            .source_line()
            .or(cursor.first_frame().as_ref().map(SourceLine::from))
    }

    /// Moves down, or up, in the source.
    pub(crate) fn walk_source(&mut self, by: isize) {
        let Some(SourceLine { file, line }) = self.line_in_sight() else {
            return;
        };
        let last = self.cursor().session.sources().last_line(&file).max(line);
        let line = (line as isize).saturating_add(by).clamp(1, last as isize) as u32;
        self.select_line(SourceLine { file, line });
    }

    /// `:line 12` or `:line x.c:12`.
    pub(crate) fn go_to_line(&mut self, text: &str) -> Result<()> {
        let here = self
            .line_in_sight()
            .context("this code has no source locations")?;
        let line = match text.parse() {
            Ok(line) => SourceLine { line, ..here },
            Err(_) => text
                .parse()
                .ok()
                .context("a line's number is needed, or a place such as x.c:12")?,
        };
        self.select_line(line);
        Ok(())
    }

    /// Goes to a source line, and selects the first code that comes from it.
    pub(crate) fn select_line(&mut self, line: SourceLine) {
        let cursor = self.cursor();
        let (function, span) = (cursor.view().function, cursor.span());
        let nodes: Vec<NodeId> = line.nodes(span.dialect, span.after, function).collect();
        match nodes.first() {
            Some(&node) => cursor.go_to(node),
            None => cursor.select(None),
        }
        let text = match nodes.len() {
            0 => format!("Line {} has no code at this step.", line.line),
            pieces => format!("Line {}: {} of code.", line.line, count(pieces, "piece")),
        };
        cursor.line = Some(line);
        self.say(&text);
    }
}
