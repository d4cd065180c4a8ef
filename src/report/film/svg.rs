//! A frame as a picture. Text is pinned to its cells, and lines are drawn, so that neither depends on the reader's font.

use super::frame::{self, Glyph};
use crate::report::colour;
use crate::text::words::visible;
use anstyle::{Effects, Style};
use html_escape::encode_text;
use ratatui::buffer::Buffer;
use std::io::{self, Write};

/// A cell, in pixels. Monospaced fonts are 0.6 of their size wide.
const WIDTH: usize = 9;
const HEIGHT: usize = 19;
const FONT_SIZE: usize = 15;
const BASELINE: usize = 14;
const MARGIN: usize = 12;
const FONTS: &str = "ui-monospace,'SF Mono',Menlo,Consolas,'DejaVu Sans Mono',monospace";

/// The characters that have an arm to the left, to the right, up and down.
const ARMS: [&str; 4] = [
    "─┐┘┤┬┴┼╮╯═╤╦╧╩╪╬",
    "─┌└├┬┴┼╭╰═╔╚╠╤╦╧╩╪╬",
    "│└┘├┤┴┼╰╯║╚╠╧╩╪╬",
    "│┌┐├┤┬┼╭╮║╔╠╤╦╪╬",
];
/// The characters whose level strokes are double, and those whose upright ones are.
const DOUBLE: [&str; 2] = ["═╔╚╠╤╦╧╩╪╬", "║╔╚╠╦╩╬"];

pub fn picture(frame: &Buffer, dark: bool, title: &str) -> io::Result<Vec<u8>> {
    let width = usize::from(frame.area.width) * WIDTH + 2 * MARGIN;
    let height = usize::from(frame.area.height) * HEIGHT + 2 * MARGIN;
    let mut out = Vec::new();
    write!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" "#
    )?;
    writeln!(
        out,
        r#"viewBox="0 0 {width} {height}" font-family="{FONTS}" font-size="{FONT_SIZE}">"#
    )?;
    writeln!(
        out,
        "<title>irstep {}</title>",
        encode_text(&visible(title).replace(['\u{fffe}', '\u{ffff}'], "?"))
    )?;
    writeln!(
        out,
        "<style>text{{white-space:pre;font-variant-ligatures:none}}g>rect,path{{shape-rendering:crispEdges}}</style>"
    )?;
    writeln!(
        out,
        r#"<rect width="{width}" height="{height}" rx="8" fill="{}"/>"#,
        colour::plain(dark).1
    )?;
    for (y, glyphs) in frame::rows(frame).enumerate() {
        writeln!(
            out,
            r#"<g transform="translate({MARGIN} {})">"#,
            MARGIN + y * HEIGHT
        )?;
        row(&mut out, &glyphs, dark)?;
        writeln!(out, "</g>")?;
    }
    writeln!(out, "</svg>")?;
    Ok(out)
}

fn row(out: &mut Vec<u8>, glyphs: &[Glyph], dark: bool) -> io::Result<()> {
    for run in glyphs.chunk_by(|a, b| paints(a.style, dark).1 == paints(b.style, dark).1) {
        if let Some(fill) = paints(run[0].style, dark).1 {
            let (x, width) = extent(run);
            writeln!(
                out,
                r#"<rect x="{x}" width="{width}" height="{HEIGHT}" fill="{fill}"/>"#
            )?;
        }
    }
    // A character from another font has another width, so each stands alone.
    let joins =
        |a: &Glyph, b: &Glyph| a.text.is_ascii() && b.text.is_ascii() || is_line(a) && is_line(b);
    for run in glyphs.chunk_by(|a, b| a.style == b.style && joins(a, b)) {
        let ink = paints(run[0].style, dark).0;
        if is_line(&run[0]) {
            writeln!(
                out,
                r#"<path d="{}" stroke="{ink}" stroke-linecap="square"/>"#,
                strokes(run)
            )?;
        } else {
            words(out, run, &ink)?;
        }
    }
    Ok(())
}

fn words(out: &mut Vec<u8>, run: &[Glyph], ink: &str) -> io::Result<()> {
    let is_ink = |glyph: &Glyph| glyph.text != " ";
    let (Some(first), Some(last)) = (run.iter().position(is_ink), run.iter().rposition(is_ink))
    else {
        return Ok(());
    };
    let run = &run[first..=last];
    let (x, width) = extent(run);
    match run {
        [_] => write!(
            out,
            r#"<text x="{}" text-anchor="middle""#,
            x as f32 + width as f32 / 2.0
        )?,
        _ => write!(out, r#"<text x="{x}" textLength="{width}""#)?,
    }
    write!(out, r#" y="{BASELINE}" fill="{ink}""#)?;
    let attributes = [
        (Effects::BOLD, r#" font-weight="bold""#),
        (Effects::ITALIC, r#" font-style="italic""#),
        (Effects::UNDERLINE, r#" text-decoration="underline""#),
        (
            Effects::STRIKETHROUGH,
            r#" style="text-decoration:line-through""#,
        ),
        (Effects::DIMMED, r#" opacity="0.6""#),
    ];
    let mut present = attributes
        .iter()
        .filter(|(effect, _)| run[0].style.get_effects().contains(*effect));
    present.try_for_each(|(_, attribute)| out.write_all(attribute.as_bytes()))?;
    writeln!(
        out,
        ">{}</text>",
        encode_text(&run.iter().map(|glyph| glyph.text).collect::<String>())
    )
}

fn is_line(glyph: &Glyph) -> bool {
    ARMS.iter().any(|arm| arm.contains(glyph.text))
}

/// The path of some box-drawing characters. It runs through the middles of pixels, and ends at the cells' edges.
fn strokes(run: &[Glyph]) -> String {
    let (middle, centre) = (WIDTH / 2, HEIGHT / 2);
    let mut path = String::new();
    for same in run.chunk_by(|a, b| a.text == b.text && matches!(a.text, "─" | "═")) {
        let (x, width) = extent(same);
        let [left, right, up, down] = ARMS.map(|arm| arm.contains(same[0].text));
        let [level, upright] = DOUBLE.map(|double| {
            if double.contains(same[0].text) {
                &[0, 2][..]
            } else {
                &[1]
            }
        });
        if left || right {
            for y in level.iter().map(|shift| centre + shift - 1) {
                let from = if left { x } else { x + middle };
                let to = if right { x + width - 1 } else { x + middle };
                path += &format!("M{from}.5 {y}.5H{to}.5");
            }
        }
        if up || down {
            for x in upright.iter().map(|shift| x + middle + shift - 1) {
                let from = if up { 0 } else { centre };
                let to = if down { HEIGHT - 1 } else { centre };
                path += &format!("M{x}.5 {from}.5V{to}.5");
            }
        }
    }
    path
}

/// Where a run starts, and how wide it is.
fn extent(run: &[Glyph]) -> (usize, usize) {
    (
        run[0].column * WIDTH,
        run.iter().map(|glyph| glyph.width).sum::<usize>() * WIDTH,
    )
}

/// The colours of a style's text and, if it is not the picture's own, of what is behind it.
fn paints(style: Style, dark: bool) -> (String, Option<String>) {
    let (ink, paper) = colour::plain(dark);
    let [front, back] =
        [style.get_fg_color(), style.get_bg_color()].map(|of| of.map(|of| colour::hex(of, dark)));
    let front = front.unwrap_or(ink.to_owned());
    if style.get_effects().contains(Effects::INVERT) {
        (back.unwrap_or(paper.to_owned()), Some(front))
    } else {
        (front, back)
    }
}
