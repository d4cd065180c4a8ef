//! One self-contained page. It reads well as it stands, and its script adds the outline and the keys.

use super::colour::{hex, is_code};
use super::document::{Block, Writer};
use super::entry::place;
use super::{Diff, Entry, EntryKind};
use crate::ir::ChangeKind;
use crate::text::words::visible;
use crate::view::{Class, Colours, Line, Mark, Palette, Piece};
use anstyle::{Color, Effects, Style};
use html_escape::encode_text;
use std::io::{self, Write};

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// The page may load nothing, whatever a name in it says.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

#[derive(Default)]
pub(super) struct Html {
    /// The palette's styles that the page has used, for dark and for light. The index is the class name.
    styles: Vec<[Style; 2]>,
}

impl Writer for Html {
    fn write(&mut self, out: &mut Vec<u8>, block: Block) -> io::Result<()> {
        let known = self.styles.len();
        self.block(out, block)?;
        // The page is a stream, so each rule comes after the first block that needs it.
        let mut new = self.styles.iter().enumerate().skip(known);
        new.try_for_each(|(index, &styles)| {
            writeln!(out, "<style>.s{index}{{{}}}</style>", css(styles))
        })
    }
}

impl Html {
    fn block(&mut self, out: &mut Vec<u8>, block: Block) -> io::Result<()> {
        match block {
            Block::Start(title) => {
                write!(
                    out,
                    include_str!("page.html"),
                    title = text(title),
                    policy = POLICY,
                    style = STYLE
                )
            }
            Block::Heading(level, text) => {
                self.element(out, &format!("h{}", level.clamp(1, 6)), "", text)
            }
            Block::Part(text) => self.element(out, "h2", " class=chapter", text),
            Block::Paragraph(text) => self.element(out, "p", "", text),
            Block::Aside(text) => self.element(out, "p", " class=aside", text),
            Block::Link(text, anchor) => {
                write!(out, "<p>")?;
                self.element(out, "a", &format!(" href=\"#{anchor}\""), text)?;
                writeln!(out, "</p>")
            }
            Block::Anchor(name) => writeln!(out, "<a id=\"{name}\"></a>"),
            Block::List(items) => {
                write!(out, "<ul>")?;
                items
                    .iter()
                    .try_for_each(|item| self.element(out, "li", "", item))?;
                writeln!(out, "</ul>")
            }
            Block::Code(lines) => self.code(out, lines),
            Block::Table(header, rows) => self.table(out, header, rows),
            Block::Diff(diff) => self.diff(out, diff),
            Block::Entry(entry, is_placed) => self.entry(out, entry, is_placed),
            Block::Fold(summary) => {
                write!(out, "<details>")?;
                self.element(out, "summary", "", summary)
            }
            Block::Unfold => writeln!(out, "</details>"),
            Block::End => writeln!(
                out,
                "</main>\n<script>\n{SCRIPT}</script>\n</body>\n</html>"
            ),
        }
    }

    fn entry(&mut self, out: &mut Vec<u8>, entry: &Entry, is_placed: bool) -> io::Result<()> {
        let class = if entry.kind == EntryKind::Declined {
            "step declined"
        } else {
            "step"
        };
        write!(
            out,
            "<article class=\"{class}\"><header><span class=label>{}</span> ",
            entry.label()
        )?;
        write!(
            out,
            "<b class=rule>{}</b> <code class=subject>{}</code> ",
            text(&entry.rule),
            text(&entry.subject)
        )?;
        entry
            .badges()
            .try_for_each(|badge| write!(out, "<span class=badge>{}</span> ", text(badge)))?;
        if !is_placed && entry.kind != EntryKind::Start {
            self.element(
                out,
                "span",
                " class=place",
                &place(&entry.pass, &entry.function, false),
            )?;
        }
        write!(out, "</header>")?;
        self.element(out, "p", " class=reason", &entry.reason)?;
        write!(out, "<div class=views>")?;
        self.diff(out, &entry.diff)?;
        if !entry.panes.is_empty() {
            write!(out, "<aside>")?;
            for pane in &entry.panes {
                write!(out, "<h6>{}</h6>", text(&pane.title))?;
                self.code(out, &pane.lines)?;
            }
            write!(out, "</aside>")?;
        }
        write!(out, "</div>")?;
        entry
            .notes
            .iter()
            .try_for_each(|note| write!(out, "<p class=note>{}</p>", text(note)))?;
        writeln!(out, "</article>")
    }

    fn table(&mut self, out: &mut Vec<u8>, header: &[&str], rows: &[Vec<Line>]) -> io::Result<()> {
        write!(out, "<table><tr>")?;
        header
            .iter()
            .try_for_each(|title| write!(out, "<th>{}</th>", text(title)))?;
        for row in rows {
            write!(out, "</tr>\n<tr>")?;
            row.iter()
                .try_for_each(|cell| self.element(out, "td", "", cell))?;
        }
        writeln!(out, "</tr></table>")
    }

    fn diff(&mut self, out: &mut Vec<u8>, diff: &Diff) -> io::Result<()> {
        if diff.hunks.is_empty() {
            return Ok(());
        }
        write!(out, "<div class=diff>")?;
        diff.hunks
            .iter()
            .try_for_each(|hunk| self.code(out, hunk))?;
        if diff.is_cut {
            write!(out, "<p class=cut>{}</p>", Diff::CUT)?;
        }
        writeln!(out, "</div>")
    }

    fn code(&mut self, out: &mut Vec<u8>, lines: &[Line]) -> io::Result<()> {
        writeln!(out, "<pre>")?;
        for line in lines {
            self.pieces(out, line, false)?;
            writeln!(out)?;
        }
        write!(out, "</pre>")
    }

    fn element(
        &mut self,
        out: &mut Vec<u8>,
        tag: &str,
        attributes: &str,
        text: &Line,
    ) -> io::Result<()> {
        write!(out, "<{tag}{attributes}>")?;
        self.pieces(out, text, true)?;
        writeln!(out, "</{tag}>")
    }

    fn pieces(&mut self, out: &mut Vec<u8>, line: &Line, is_prose: bool) -> io::Result<()> {
        for run in line
            .pieces
            .chunk_by(|a, b| (a.class, a.mark) == (b.class, b.mark))
        {
            let Piece { class, mark, .. } = run[0];
            let tag = match mark.map(|mark| mark.kind) {
                _ if class == Class::Accent && !is_prose => Some("i"),
                _ if class == Class::Accent => Some("span"),
                Some(ChangeKind::Inserted) => Some("ins"),
                Some(ChangeKind::Removed) => Some("del"),
                Some(_) => Some("mark"),
                None if is_prose && is_code(class) => Some("code"),
                None => (class != Class::Plain).then_some("span"),
            };
            tag.iter()
                .try_for_each(|tag| write!(out, "<{tag} class=s{}>", self.style(class, mark)))?;
            run.iter()
                .try_for_each(|piece| out.write_all(encode_text(&piece.text).as_bytes()))?;
            tag.iter().try_for_each(|tag| write!(out, "</{tag}>"))?;
        }
        Ok(())
    }

    fn style(&mut self, class: Class, mark: Option<Mark>) -> usize {
        let styles = [true, false].map(|dark| {
            Palette {
                dark,
                colours: Colours::True,
            }
            .style(class, mark)
        });
        self.styles
            .iter()
            .position(|known| *known == styles)
            .unwrap_or_else(|| {
                self.styles.push(styles);
                self.styles.len() - 1
            })
    }
}

fn text(raw: &str) -> String {
    encode_text(&visible(raw)).into_owned()
}

fn css([dark, light]: [Style; 2]) -> String {
    let colour = |property: &str, of: fn(Style) -> Option<Color>| {
        Some(format!(
            "{property}:light-dark({},{})",
            hex(of(light)?, false),
            hex(of(dark)?, true)
        ))
    };
    let effect = |effect, rule: &str| dark.get_effects().contains(effect).then(|| rule.to_owned());
    let rules = [
        colour("color", Style::get_fg_color),
        colour("background", Style::get_bg_color),
        effect(Effects::BOLD, "font-weight:600"),
        effect(Effects::ITALIC, "font-style:italic"),
        effect(Effects::STRIKETHROUGH, "text-decoration:line-through"),
    ];
    rules.into_iter().flatten().collect::<Vec<_>>().join(";")
}
