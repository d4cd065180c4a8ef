//! One self-contained page. It reads well as it stands, and its script adds the outline and the keys.

use super::colour::{hex, is_code, legible};
use super::delta::{Delta, Lines};
use super::document::{Block, Writer};
use super::entry::place;
use super::{Diff, RenderedStep, StepKind};
use crate::ir::ChangeKind;
use crate::text::words::{count, visible};
use crate::view::{Class, Colours, Gutter, Line, Mark, Palette, Piece, legend};
use anstyle::{Effects, Style};
use html_escape::encode_text;
use rustc_hash::FxHashMap;
use std::io::{self, Write};
use std::ops::Range;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(include_str!("context.js"), include_str!("page.js"));
/// The page may load nothing, whatever a name in it says.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

#[derive(Default)]
pub(super) struct Html {
    /// The palette's styles that the page has used, for dark and for light. The index is the class name.
    styles: Vec<[Style; 2]>,
    /// How many cards have each label. A review's two sides, and a recording's parts, repeat step numbers.
    labels: FxHashMap<String, usize>,
    /// Each function's number, and its lines as the page has them so far.
    functions: FxHashMap<String, (usize, Lines)>,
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
                let legend = self.legend()?;
                write!(
                    out,
                    include_str!("page.html"),
                    legend = legend,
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
            Block::Step(entry, _) => self.entry(out, entry),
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

    fn entry(&mut self, out: &mut Vec<u8>, entry: &RenderedStep) -> io::Result<()> {
        let class = if entry.kind == StepKind::Declined {
            "step declined"
        } else {
            "step"
        };
        write!(
            out,
            "<article class=\"{class}\" id=\"{}\">",
            self.address(entry)
        )?;
        write!(out, "<header><span class=label>{}</span> ", entry.label())?;
        write!(
            out,
            "<b class=rule>{}</b> <code class=subject>{}</code> ",
            text(&entry.rule),
            text(&entry.subject)
        )?;
        entry
            .badges()
            .try_for_each(|badge| write!(out, "<span class=badge>{}</span> ", text(badge)))?;
        if entry.kind != StepKind::Start {
            self.element(
                out,
                "span",
                " class=place",
                &place(&entry.pass, &entry.function, false),
            )?;
        }
        if entry.diff.function.is_some() {
            write!(
                out,
                "<button class=whole title=\"Switch between the whole function and the changes (u)\">whole function</button>"
            )?;
        }
        write!(out, "</header>")?;
        self.element(out, "p", " class=reason", &entry.reason)?;
        if let Some(source) = entry.source_line() {
            self.element(out, "p", " class=source", &source)?;
        }
        // A note stands above the code, where a long diff cannot hide it.
        entry
            .notes
            .iter()
            .try_for_each(|note| write!(out, "<p class=note>{}</p>", text(note)))?;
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
        self.function(out, entry)?;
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
        write!(out, "<div class=diff tabindex=0>")?;
        let mut shown = 0;
        for (index, hunk) in diff.hunks.iter().enumerate() {
            let place = diff.places.get(index).cloned().unwrap_or_default();
            let hidden = shown..place.lines.start;
            if index > 0 || !hidden.is_empty() || !place.block.is_empty() {
                gap(out, hidden, &place.block)?;
            }
            self.lines(out, &format!("<pre data-indent={}>", place.indent), hunk)?;
            shown = place.lines.end;
        }
        if diff.is_cut {
            write!(out, "<p class=cut>{}</p>", Diff::CUT)?;
        }
        let hidden = shown..diff.function.as_ref().map_or(0, Vec::len);
        if !hidden.is_empty() {
            gap(out, hidden, "")?;
        }
        writeln!(out, "</div>")
    }

    /// How the lines of a step's function differ from those that the page has of it so far.
    fn function(&mut self, out: &mut Vec<u8>, entry: &RenderedStep) -> io::Result<()> {
        let Some(lines) = &entry.diff.function else {
            return Ok(());
        };
        let fresh = (self.functions.len(), Lines::new());
        let (number, known) = self
            .functions
            .entry(entry.function.clone())
            .or_insert(fresh);
        let Delta { splices, added } =
            Delta::between(&std::mem::replace(known, lines.clone()), lines);
        let splices: Vec<String> = splices
            .iter()
            .map(|[at, gone, come]| format!("{at},{gone},{come}"))
            .collect();
        write!(
            out,
            "<template data-function={number} data-splices=\"{}\">",
            splices.join(" ")
        )?;
        for line in added {
            write!(out, "<span>")?;
            self.pieces(out, &line, false)?;
            write!(out, "\n</span>")?;
        }
        write!(out, "</template>")
    }

    /// What follows `#` in a link to a card: the step's number, wherever that is enough.
    fn address(&mut self, entry: &RenderedStep) -> String {
        let label = entry.number.map_or(entry.label(), |it| it.to_string());
        match self
            .labels
            .entry(label.clone())
            .and_modify(|cards| *cards += 1)
            .or_insert(1)
        {
            1 => label,
            nth => format!("{label}-{nth}"),
        }
    }

    fn legend(&mut self) -> io::Result<String> {
        let line = |(gutter, meaning): (Gutter, &str)| {
            let mut line = Line::default();
            line.push(
                Class::Accent,
                &format!("{:4}", String::from_iter(gutter.glyphs(false))),
            )
            .mark = Some(gutter.mark);
            line.push(Class::Plain, meaning).mark = Some(gutter.mark);
            line
        };
        let mut out = Vec::new();
        self.code(&mut out, &legend().map(line))?;
        Ok(String::from_utf8_lossy(&out).into_owned())
    }

    fn code(&mut self, out: &mut Vec<u8>, lines: &[Line]) -> io::Result<()> {
        self.lines(out, "<pre>", lines)
    }

    fn lines(&mut self, out: &mut Vec<u8>, tag: &str, lines: &[Line]) -> io::Result<()> {
        writeln!(out, "{tag}")?;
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
            if let Some(tag) = tag {
                write!(out, "<{tag} class=s{}>", self.style(class, mark))?;
            }
            run.iter()
                .try_for_each(|piece| out.write_all(encode_text(&piece.text).as_bytes()))?;
            if let Some(tag) = tag {
                write!(out, "</{tag}>")?;
            }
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

/// The bar above a hunk: the lines that it hides, and the block that the hunk is in.
fn gap(out: &mut Vec<u8>, hidden: Range<usize>, block: &str) -> io::Result<()> {
    if hidden.is_empty() {
        write!(out, "<p class=gap>")?;
    } else {
        let lines = count(hidden.len(), "more line");
        write!(
            out,
            "<p class=gap data-lines={},{}><button>{lines}</button>",
            hidden.start, hidden.end
        )?;
    }
    if !block.is_empty() {
        write!(out, "<code>in {}</code>", text(block))?;
    }
    write!(out, "</p>")
}

fn text(raw: &str) -> String {
    encode_text(&visible(raw)).into_owned()
}

fn css([dark, light]: [Style; 2]) -> String {
    let both = |property: &str, of: &dyn Fn(Style, bool) -> Option<String>| {
        Some(format!(
            "{property}:light-dark({},{})",
            of(light, false)?,
            of(dark, true)?
        ))
    };
    let effect = |effect, rule: &str| dark.get_effects().contains(effect).then(|| rule.to_owned());
    let rules = [
        both("color", &|style, dark| {
            Some(legible(style.get_fg_color()?, style.get_bg_color(), dark))
        }),
        both("background", &|style, dark| {
            Some(hex(style.get_bg_color()?, dark))
        }),
        effect(Effects::BOLD, "font-weight:600"),
        effect(Effects::ITALIC, "font-style:italic"),
        effect(Effects::STRIKETHROUGH, "text-decoration:line-through"),
    ];
    rules.into_iter().flatten().collect::<Vec<_>>().join(";")
}
