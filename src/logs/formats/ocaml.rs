//! ocamlopt's `-dflambda-verbose`, which prints the program before each pass, and `-dump-pass`.

use super::{Banner, Dump, Format, Moment, Scope, Splitter, line_end, trimmed_hash};
use crate::dialects::lines::{is_number, offset_in};

pub(super) static OCAML: Format = Format {
    marker: ":",
    openers: &["PASS:", "After closure conversion:", "End of middle end:"],
    banner,
    least_banners: 2,
    dialect: "flambda",
    splitter: || Box::new(Programs::default()),
    fingerprint: trimmed_hash,
    is_routine: |_| false,
    nests: false,
    unmixed: "compile one file at a time",
    counterpart: |pass| pass.starts_with("lift_lets").then_some("lift-lets"),
};

fn banner(line: &str) -> Option<Banner<'_>> {
    let is_flag = |pass: &&str| {
        pass.contains('-')
            && pass
                .bytes()
                .all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    };
    let around = |start: &str| line.strip_prefix(start)?.strip_suffix(':').filter(is_flag);
    let (moment, pass, scope) = if let Some(pass) = line.strip_prefix("PASS: ") {
        (Moment::Before, pass, Scope::Dump)
    } else if matches!(line, "After closure conversion:" | "End of middle end:") {
        (Moment::State, "", Scope::Dump)
    } else if let Some(pass) = around("Before ") {
        (Moment::Before, pass, Scope::Group)
    } else if let Some(pass) = around("After ") {
        (Moment::After, pass, Scope::Group)
    } else {
        (
            Moment::Unchanged,
            line.strip_suffix(": no-op.").filter(is_flag)?,
            Scope::Group,
        )
    };
    Some(Banner {
        moment,
        pass,
        scope,
        length: line.len(),
    })
}

#[derive(Default)]
struct Programs {
    /// The name of the set of closures that `-dump-pass` printed last.
    set: String,
}

impl Splitter for Programs {
    fn split<'t>(&mut self, banner: &Banner<'t>, body: &'t str) -> Dump<'t> {
        let mut dump = Dump::default();
        let mut text = body.trim_start();
        if text.starts_with("Before pass ") {
            text = &text[line_end(text, 0)..];
        }
        let rest = match (banner.moment, banner.scope) {
            (Moment::Unchanged, _) => text,
            (_, Scope::Group) => self.closures(banner, text, &mut dump),
            _ => program(text, &mut dump),
        };
        dump.nested = closure_names(&text[..text.len() - rest.len()]).collect();
        rest.lines().for_each(|line| dump.hear(line));
        dump
    }
}

/// A closure's name without its stamp, which most passes change.
pub(in crate::logs) fn closure_stem(name: &str) -> &str {
    name.rsplit_once('/')
        .filter(|(_, stamp)| is_number(stamp))
        .map_or(name, |(stem, _)| stem)
}

/// The stem of each `f` in `(f FLAGS = fun`, wherever the lines break.
fn closure_names(code: &str) -> impl Iterator<Item = &str> {
    const LONGEST_HEAD: usize = 1024;
    memchr::memmem::find_iter(code.as_bytes(), " fun").filter_map(|at| {
        let is_word = code[at + " fun".len()..].starts_with(char::is_whitespace);
        let above = &code[code.floor_char_boundary(at.saturating_sub(LONGEST_HEAD))..at];
        let head = above.trim_end().strip_suffix('=').filter(|_| is_word)?;
        let name = head
            .split_whitespace()
            .rev()
            .find_map(|word| word.strip_prefix('('))?;
        Some(closure_stem(name)).filter(|&stem| stem != name)
    })
}

fn program<'t>(text: &'t str, dump: &mut Dump<'t>) -> &'t str {
    let Some(last) = text.lines().find(|line| line.starts_with("End ")) else {
        dump.is_cut = !text.is_empty();
        return "";
    };
    let (program, rest) = text.split_at(line_end(text, offset_in(text, last)));
    dump.module = Some(last.trim_end());
    dump.add("", program);
    rest
}

impl Programs {
    /// Makes a program of the bare set of closures before a pass, or of the bare expression after it.
    fn closures<'t>(&mut self, banner: &Banner<'t>, text: &'t str, dump: &mut Dump<'t>) -> &'t str {
        let blank = text.lines().find(|line| line.trim_ascii().is_empty());
        let (code, rest) = text.split_at(blank.map_or(text.len(), |line| offset_in(text, line)));
        let mut code = code.trim_end().to_owned();
        if banner.moment == Moment::Before {
            self.set = code
                .split_once("id=")
                .and_then(|(_, id)| id.split_whitespace().next())
                .unwrap_or("")
                .to_owned();
            code = format!("(let (set_of_closures/0 {code}) set_of_closures/0)");
        }
        dump.add(
            self.set.clone(),
            format!("effect {code}\nEnd camlClosures\n"),
        );
        rest
    }
}
