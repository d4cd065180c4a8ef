//! Source locations, and the calls through which an instruction was inlined.
//!
//! An instruction's `scope` leads to those calls by way of the module's `sil_scope` lines. The compiler numbers scopes
//! anew in every dump, so they are looked up while the text is read. An instruction's note has its location as it was
//! written, and then one line for each call, innermost first.

use super::Sil;
use super::lex::{self, Lexeme};
use super::node::{CALLEE_COMMENT, Kind, View, halves};
use crate::ir::{Frame, Locations, NodeId, Store};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// How many calls an instruction remembers. The outermost ones are the user's own, so those are kept.
const DEEPEST: usize = 64;

/// The `sil_scope`s that have been read, by number.
#[derive(Default)]
pub(super) struct Scopes<'a>(FxHashMap<&'a str, Scope<'a>>);

struct Scope<'a> {
    /// Its own `"file":line:column`, or nothing.
    position: &'a str,
    /// The positions of the calls that it was inlined through, innermost first.
    call_sites: Vec<&'a str>,
}

impl<'a> Scopes<'a> {
    /// Reads a declaration, if it is one like `sil_scope 3 { loc "a.swift":1:2 parent 1 inlined_at 2 }`.
    pub fn define(&mut self, text: &'a str) {
        let Some((number, fields)) = text
            .strip_prefix("sil_scope")
            .and_then(|rest| rest.split_once('{'))
        else {
            return;
        };
        let fields = fields.trim_end_matches('}').trim();
        let caller = fields
            .rsplit_once("inlined_at")
            .and_then(|(_, number)| self.0.get(number.trim()));
        let mut call_sites = Vec::new();
        if let Some(caller) = caller {
            if !caller.position.is_empty() && caller.call_sites.len() < DEEPEST {
                call_sites.push(caller.position);
            }
            call_sites.extend(&caller.call_sites);
        }
        let position = fields.strip_prefix("loc").and_then(position);
        let scope = Scope {
            position: position.map_or("", |(text, _)| text),
            call_sites,
        };
        self.0.insert(number.trim(), scope);
    }

    /// The note for an instruction that ends in this `, loc .., scope N`.
    pub fn with_call_sites<'t>(&self, location: &'t str) -> Cow<'t, str> {
        let number = &location[location
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .len()..];
        match self.0.get(number) {
            Some(scope)
                if !scope.call_sites.is_empty() && !location.ends_with(&format!(":{number}")) =>
            {
                format!("{location}\n{}", scope.call_sites.join("\n")).into()
            }
            _ => location.into(),
        }
    }
}

/// An instruction's `, loc .., scope N`.
pub(super) fn written(ir: &Store, instruction: NodeId) -> &str {
    let note = halves(ir, instruction).1;
    note.split_once('\n').map_or(note, |(written, _)| written)
}

/// The first `"file":line:column` in a text, as text and as a frame. Line 0 is no place in the source.
fn position(text: &str) -> Option<(&str, Frame)> {
    let text = &text[text.find('"')?..];
    let (Lexeme::String, file) = lex::tokens(text).next()? else {
        return None;
    };
    let (line, rest) = lex::word(text[file.len()..].strip_prefix(':')?);
    let (column, rest) = lex::word(rest.strip_prefix(':')?);
    let frame = Frame {
        file: file
            .get(1..file.len() - 1)?
            .replace("\\\"", "\"")
            .replace("\\\\", "\\"),
        line: line.parse().ok().filter(|&line| line > 0)?,
        column: column.parse().ok()?,
    };
    Some((&text[..text.len() - rest.len()], frame))
}

impl Locations for Sil {
    fn stack(&self, ir: &Store, node: NodeId) -> Vec<Frame> {
        if !ir.is(node, Kind::Instruction) {
            return Vec::new();
        }
        let lines = halves(ir, node).1.lines();
        let positions = lines
            .filter(|line| !line.starts_with(CALLEE_COMMENT))
            .filter_map(position);
        positions.map(|(_, frame)| frame).collect()
    }
}
