//! Reading MIR, a line at a time.

use super::{item_name, position};
use crate::dialects::lines::cut::{
    Cut, Role, digits_end, find, indentation, line_end, run_end, word_end,
};
use crate::dialects::lines::definitions::Class;
use crate::dialects::lines::locations::encode;
use crate::dialects::lines::read::{Reader, error, stray, unended};
use crate::dialects::lines::template::Span;
use crate::dialects::lines::{first_line, first_word, is_number, is_sized};
use crate::ir::{Frame, ParseError};
use crate::text::limits::INLINING_DEPTH;
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(super) fn read(reader: &mut Reader) -> Result<(), ParseError> {
    reader.refuse_ellipsis()?;
    let mut parser = Parser {
        text: reader.cut.text,
        reader,
        call_sites: FxHashMap::default(),
        open_scopes: Vec::new(),
    };
    let mut at = parser.reader.skip_comments(0);
    while at < parser.text.len() {
        let line = first_line(&parser.text[at..]);
        parser.reader.cut.start(at);
        let end = if parser.reader.is_in_function() {
            parser.inner_line(at, line)?
        } else {
            parser.item(at, line)?
        };
        at = parser.reader.skip_comments(end);
    }
    Ok(())
}

/// Each method reads what starts at an offset, given its first line, and returns its end.
struct Parser<'r, 't> {
    reader: &'r mut Reader<'t>,
    text: &'t str,
    /// The calls through which each inlined scope of the function came to be there, innermost first, by the scope's number.
    call_sites: FxHashMap<&'t str, Vec<Frame>>,
    open_scopes: Vec<&'t str>,
}

impl<'t> Parser<'_, 't> {
    fn item(&mut self, at: usize, line: &'t str) -> Result<usize, ParseError> {
        let (word, end) = (first_word(line), at + line.len());
        if let Some(name) = item_name(line) {
            return self.function(at, line, name);
        }
        if is_sized(word, &["alloc"]) && line[word.len()..].starts_with(" (") {
            return self.allocation(at, line, word);
        }
        if word == "bb0" || line == "}" {
            return Err(stray(at));
        }
        // A constant without a body, or a note of the borrow checker's.
        if !(line.ends_with(';') && line.contains(" = ") || line.starts_with('|')) {
            return Err(error(
                at,
                "this is not MIR; remove it, or make it a comment with `//`",
            ));
        }
        let end = code(&mut self.reader.cut, at..end, Role::Use);
        Ok(self.reader.statement(word, end))
    }

    fn function(&mut self, at: usize, line: &'t str, path: &str) -> Result<usize, ParseError> {
        let mut end = at + line.len();
        // A coroutine says what it yields on a line of its own, and has its brace on another.
        if !line.ends_with('{') {
            let next = self.reader.cut.next_token(end);
            let brace = self.reader.cut.next_token(line_end(self.text, next));
            if !(self.text[next..].starts_with("yields ") && self.text[brace..].starts_with('{')) {
                return Err(error(end, "expected `{`"));
            }
            end = brace + 1;
        }
        let name = without_locations(path);
        // A closure's type is spelled as its location. The closure itself is the function that takes one first.
        if let Some((_, parameters)) = line.split_once("}(_1: ")
            && let Some(span) = parameters
                .split(", _2: ")
                .next()
                .and_then(|receiver| type_location(receiver, receiver.find('@')?))
        {
            self.reader.define_as(&parameters[span], &name);
        }
        let end = code(&mut self.reader.cut, at..end, Role::Definition);
        self.call_sites.clear();
        Ok(self.reader.open_function(&name, first_word(line), end))
    }

    /// `alloc1 (size: 1, align: 1) { ... }`, with a line for each sixteen bytes.
    fn allocation(&mut self, at: usize, line: &str, key: &'t str) -> Result<usize, ParseError> {
        let (text, start) = (self.text, at + key.len() + 1);
        let cut = &mut self.reader.cut;
        cut.start(start);
        let mut end = code(cut, start..at + line.len(), Role::Use);
        let mut is_open = line.ends_with('{');
        while is_open {
            let start = run_end(text, end, |byte| byte.is_ascii_whitespace());
            let row = first_line(&text[start..]);
            if row.is_empty() {
                return Err(error(at, "this allocation has no end"));
            }
            (end, is_open) = (start + row.len(), row != "}");
            bytes(cut, start..end);
        }
        let stop = self.reader.define(key, Class::Standalone, end);
        self.reader.aside(at..stop);
        Ok(stop)
    }

    fn inner_line(&mut self, at: usize, line: &'t str) -> Result<usize, ParseError> {
        let (text, word) = (self.text, first_word(line));
        if line.starts_with('}') {
            return Ok(self.close(at + 1));
        }
        if word == "fn" && indentation(text, at) == Some(0) {
            return Err(unended(at));
        }
        let is_label = is_sized(word, &["bb"]);
        let mut start = if is_label { at + word.len() } else { at };
        let cut = &mut self.reader.cut;
        cut.start(start);
        if is_label && let Some(colon) = line.find(": {") {
            let end = cut.mark(at + colon..at + colon + ": {".len(), Span::Name);
            return Ok(self.reader.label(word, end));
        }
        let number = line
            .strip_prefix("scope ")
            .map(first_word)
            .filter(|number| is_number(number));
        if let Some(number) = number {
            start = cut.mark(
                at + word.len()..at + "scope ".len() + number.len(),
                Span::Detail,
            );
        } else if is_label {
            return Err(error(at, "expected a label, as in `bb1: {`"));
        }
        // rustc prints the template of inline assembly as it is, line breaks and quotes included.
        if line.starts_with("asm!(\"")
            && let Some(length) = text[at..].find("options(")
        {
            let quote = text[..at + length].rfind('"').unwrap_or(at);
            start = cut.string(at..quote + 1, "\\n");
        }
        let stop = at.max(start) + first_line(&text[start..]).len();
        let end = code(
            cut,
            start..stop,
            if word == "let" {
                Role::Definition
            } else {
                Role::Use
            },
        );
        let comment = &text[end..stop];
        let opens = text[..end].ends_with('{');
        let stack = match number {
            Some(number) => self.declare_scope(number, comment),
            None => self.stack(comment),
        };
        if stop > end {
            self.reader.cut.trailing_comment(end..stop);
        }
        if stack.len() > 1 {
            self.reader.cut.insert(stop, Span::Stack, &encode(&stack));
        }
        self.reader.statement(opcode(line), stop);
        if opens {
            self.open_scopes.push(number.unwrap_or_default());
            self.reader.open_region()?;
        }
        Ok(stop)
    }

    /// Ends a block, a scope or the function.
    fn close(&mut self, end: usize) -> usize {
        if self.reader.close_block() {
            return end;
        }
        let is_scope = self.open_scopes.pop().is_some();
        self.reader.close_body(!is_scope);
        if is_scope {
            self.reader.continuation(end)
        } else {
            self.reader.close_function(end)
        }
    }

    /// Notes a scope, whose comment gives its call if it was inlined, and returns the calls that lead to it.
    fn declare_scope(&mut self, number: &'t str, comment: &str) -> Vec<Frame> {
        let outer = self
            .open_scopes
            .last()
            .and_then(|outer| self.call_sites.get(outer));
        let calls = position(comment)
            .into_iter()
            .chain(outer.into_iter().flatten().cloned());
        let calls: Vec<Frame> = calls.take(INLINING_DEPTH).collect();
        if !calls.is_empty() {
            self.call_sites.insert(number, calls.clone());
        }
        calls
    }

    /// The inlining stack for a comment such as `// scope 3 at x.rs:3:58: 3:64`, if its scope was inlined.
    fn stack(&self, comment: &str) -> Vec<Frame> {
        if self.call_sites.is_empty() {
            return Vec::new();
        }
        let mut words = comment
            .split_ascii_whitespace()
            .skip_while(|&word| word != "scope");
        let scope = words.nth(1).and_then(|number| self.call_sites.get(number));
        match scope {
            Some(calls) => position(comment)
                .into_iter()
                .chain(calls.iter().cloned())
                .collect(),
            _ => Vec::new(),
        }
    }
}

fn opcode(line: &str) -> &str {
    let equals = line
        .starts_with(['_', '('])
        .then(|| memchr::memchr(b'=', line.as_bytes()))
        .flatten();
    let word = first_word(equals.map_or(line, |at| line[at + 1..].trim_ascii_start()));
    if is_sized(word, &["_"]) { "" } else { word }
}

/// Cuts code, in which each local has this role, and returns its end.
fn code<'t>(cut: &mut Cut<'t>, range: Range<usize>, role: Role<'t>) -> usize {
    let (line, mut from) = (&cut.text[..range.end], range.start);
    while let Some((at, byte)) = find(line, from, |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'/' | b'\'' | b'@')
    }) {
        let end = word_end(line, at).max(at + 1);
        let word = &line[at..run_end(&line[..end], at, |byte| byte != b'.')];
        let (word_end, rest) = (at + word.len(), &line[at + word.len()..]);
        let is_path =
            || line[..at].ends_with("::") || rest.starts_with(['(']) || rest.starts_with("::");
        from = match byte {
            b'/' if line[at..].starts_with("//") => {
                return line[..at].trim_ascii_end().len().max(range.start);
            }
            b'\'' if line[at..].starts_with("'\"'") => at + "'\"'".len(),
            b'\'' if line[at..].starts_with("'\\\"'") => at + "'\\\"'".len(),
            b'@' => type_location(line, at).map_or(end, |span| {
                let end = cut.named_reference(span);
                // What follows is the number of a macro's expansion.
                let expansion = line[end..]
                    .strip_prefix(" (#")
                    .map(|_| digits_end(line, end + " (#".len()) + 1);
                expansion
                    .filter(|&stop| line.is_char_boundary(stop))
                    .map_or(end, |stop| cut.mark(end..stop, Span::Name))
            }),
            b'i' if word == "impl" => {
                impl_location(line, end).map_or(end, |span| cut.mark(span, Span::Name))
            }
            b'_' if is_sized(word, &["_"]) && !is_path() => cut.name(at..word_end, role),
            b'b' if is_sized(word, &["bb"]) && !is_path() => cut.name(at..word_end, Role::Use),
            b'a' if is_sized(word, &["alloc"]) && !is_path() => cut.named_reference(at..word_end),
            _ => end,
        };
    }
    range.end
}

/// Cuts a row of an allocation. A pointer in it is drawn as an arrow, whose length depends on its target's number.
fn bytes(cut: &mut Cut, range: Range<usize>) {
    let row = &cut.text[range.clone()];
    // The row may start with its offset, and ends with its bytes again, as characters.
    let offset = if row.starts_with("0x") {
        row.find('│').map_or(0, |at| at + '│'.len_utf8())
    } else {
        0
    };
    let end = range.start
        + row[offset..]
            .find('│')
            .map_or(row.len(), |length| offset + length);
    let mut at = range.start + offset;
    while let Some(rest) = cut.text.get(at..end).filter(|rest| !rest.is_empty()) {
        let name = &rest[..run_end(rest, 0, |byte| byte.is_ascii_alphanumeric())];
        at = match rest.chars().next() {
            Some('─') => cut.mark(at..at + '─'.len_utf8(), Span::Name),
            _ if is_sized(name, &["alloc"]) => cut.mark(at..at + name.len(), Span::Reference),
            first => at + name.len().max(first.map_or(1, char::len_utf8)),
        };
    }
    cut.mark(end..range.end, Span::Name);
}

/// The end of a span such as `x.rs:1:28: 1:35` that starts at `start` and stops short of `closer`.
fn span_end(line: &str, start: usize, closer: char) -> Option<usize> {
    let span = &line[start..start + line[start..].find(closer)?];
    let span = span.split(" (#").next()?;
    let (line_number, column) = span.rsplit_once(": ")?.1.split_once(':')?;
    (is_number(line_number) && is_number(column)).then_some(start + span.len())
}

/// The location in a type such as `{closure@x.rs:1:28: 1:35}`, given where its `@` is.
fn type_location(line: &str, at: usize) -> Option<Range<usize>> {
    Some(at + 1..span_end(line, at + 1, '}')?)
}

/// The location in `<impl at x.rs:3:1: 3:7>`, given the end of `impl`.
fn impl_location(line: &str, start: usize) -> Option<Range<usize>> {
    let file = line[start..].strip_prefix(" at ")?;
    // A file that is no file has a name such as `<anon>`.
    let skipped = if file.starts_with('<') {
        file.find('>')? + 1
    } else {
        0
    };
    Some(start..span_end(line, line.len() - file.len() + skipped, '>')?)
}

fn without_locations(path: &str) -> String {
    let (mut name, mut done) = (String::new(), 0);
    for (at, keyword) in path.match_indices("<impl") {
        if let Some(span) =
            impl_location(path, at + keyword.len()).filter(|span| span.start >= done)
        {
            name.push_str(&path[done..span.start]);
            done = span.end;
        }
    }
    name + &path[done..]
}
