//! ocamlopt's `-dflambda-verbose`, which prints the program before each pass, and `-dump-pass`.

use super::{emit_remark, has_line, line_end};
use crate::dialects::flambda::Flambda;
use crate::dialects::lines::offset_in;
use crate::logs::{Dump, Emit, Event, Format, FunctionDump, Moment, Parser, Pass, Section};
use crate::text::words::without_stamp;
use anyhow::Result;

/// The dumps of OCaml's Flambda passes.
pub static OCAML: Format = Format {
    openers: &["PASS:", "After closure conversion:", "End of middle end:"],
    least_banners: 2,
    refusal,
    ..Format::new(
        ":",
        |line| banner(line).is_some(),
        || Box::new(OcamlParser::default()),
    )
};

fn refusal(text: &str) -> Option<&'static str> {
    let is_lambda = text.trim_start().starts_with('(')
        && ["(function ", "(makeblock ", "(setglobal "]
            .iter()
            .any(|form| text.contains(form));
    if has_line(
        text,
        &["let code ", "After CPS conversion:", "After simplify:"],
    ) {
        Some(
            "this is Flambda 2, which irstep does not read; it reads the first Flambda, from ocamlopt -dflambda-verbose",
        )
    } else if has_line(text, &["cmm:", "(data"]) {
        Some(
            "this is OCaml's Cmm, which irstep does not read; for Flambda, use ocamlopt -dflambda-verbose",
        )
    } else if has_line(text, &["clambda:"]) {
        Some(
            "this is OCaml's Clambda, which irstep does not read; for Flambda, use ocamlopt -dflambda-verbose",
        )
    } else if is_lambda {
        Some(
            "this is OCaml's Lambda, which irstep does not read; for Flambda, use ocamlopt -dflambda-verbose",
        )
    } else {
        None
    }
}

/// A banner's pass, and whether it is one of `-dump-pass`, which prints a set of closures alone.
fn banner(line: &str) -> Option<(Pass<'_>, bool)> {
    let is_flag = |pass: &&str| {
        pass.contains('-')
            && pass
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    };
    let around = |start: &str| line.strip_prefix(start)?.strip_suffix(':').filter(is_flag);
    Some(if let Some(pass) = line.strip_prefix("PASS: ") {
        (Pass::new(pass, Moment::Before), false)
    } else if matches!(line, "After closure conversion:" | "End of middle end:") {
        (Pass::new("", Moment::State), false)
    } else if let Some(pass) = around("Before ") {
        (Pass::new(pass, Moment::Before), true)
    } else if let Some(pass) = around("After ") {
        (Pass::new(pass, Moment::After), true)
    } else {
        (
            Pass::new(
                line.strip_suffix(": no-op.").filter(is_flag)?,
                Moment::Undumped,
            ),
            true,
        )
    })
}

#[derive(Default)]
struct OcamlParser {
    /// The symbols of the compilation units so far.
    units: Vec<String>,
    /// Whether the last of them has come to the end of its passes.
    has_ended: bool,
    /// The name of the set of closures that `-dump-pass` printed last.
    set: String,
}

impl Parser for OcamlParser {
    fn parse(&mut self, section: Section, emit: Emit) -> Result<()> {
        let (line, text) = section.split();
        let Some((pass, is_of_closures)) = banner(line) else {
            return emit_remark(section.text.lines(), emit);
        };
        let mut text = text.trim_start();
        if text.starts_with("Before pass ") {
            text = &text[line_end(text, 0)..];
        }
        let rest = if pass.moment == Moment::Undumped || text.is_empty() {
            emit(Event::Pass(pass))?;
            text
        } else if is_of_closures {
            self.closures(pass, text, emit)?
        } else {
            let rest = self.program(pass, text, emit)?;
            self.has_ended = line == "End of middle end:";
            rest
        };
        emit_remark(rest.lines(), emit)
    }
}

/// Each of these emits a banner and its dump, and returns the text after that.
impl OcamlParser {
    fn program<'t>(&mut self, pass: Pass, text: &'t str, emit: Emit) -> Result<&'t str> {
        let Some(last) = text.lines().find(|line| line.starts_with("End ")) else {
            emit(Event::Pass(pass))?;
            return emit(Event::Cut("")).map(|()| "");
        };
        let unit = last["End ".len()..].trim();
        if self.has_ended || self.units.last().is_none_or(|last| last != unit) {
            self.units.push(unit.to_owned());
            emit(Event::Compilation(unit))?;
        }
        let (code, rest) = text.split_at(line_end(text, offset_in(text, last)));
        let program = FunctionDump {
            title: (self.units.len() > 1).then_some(unit),
            nested: closure_names(code).collect(),
            ..FunctionDump::new("", &Flambda, code)
        };
        emit(Event::Pass(pass))?;
        emit(Event::Dump(Dump::from(program)))?;
        Ok(rest)
    }

    /// Makes a program of the bare set of closures before a pass, or of the bare expression after it.
    fn closures<'t>(&mut self, pass: Pass, text: &'t str, emit: Emit) -> Result<&'t str> {
        let blank = text.lines().find(|line| line.trim_ascii().is_empty());
        let (code, rest) = text.split_at(blank.map_or(text.len(), |line| offset_in(text, line)));
        let mut expression = code.trim_end().to_owned();
        if pass.moment == Moment::Before {
            let id = code
                .split_once("id=")
                .and_then(|(_, id)| id.split_whitespace().next());
            id.unwrap_or_default().clone_into(&mut self.set);
            expression = format!("(let (set_of_closures/0 {expression}) set_of_closures/0)");
        }
        let program = FunctionDump {
            nested: closure_names(code).collect(),
            ..FunctionDump::new(
                &*self.set,
                &Flambda,
                format!("effect {expression}\nEnd camlClosures\n"),
            )
        };
        emit(Event::Pass(pass))?;
        emit(Event::Dump(Dump::from(program)))?;
        Ok(rest)
    }
}

/// The stem of each `f` in `(f FLAGS = fun`, wherever the lines break.
fn closure_names(code: &str) -> impl Iterator<Item = &str> {
    const LONGEST_HEAD: usize = 1024;
    memchr::memmem::find_iter(code.as_bytes(), " fun").filter_map(|at| {
        if !code[at + " fun".len()..].starts_with(char::is_whitespace) {
            return None;
        }
        let above = &code[code.floor_char_boundary(at.saturating_sub(LONGEST_HEAD))..at];
        let head = above.trim_end().strip_suffix('=')?;
        let name = head
            .split_whitespace()
            .rev()
            .find_map(|word| word.strip_prefix('('))?;
        Some(without_stamp(name)).filter(|&stem| stem != name)
    })
}
