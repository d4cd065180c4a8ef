//! Reading a module by LLVM's syntax, in which line breaks mean nothing.

use super::lex::{Opcode, is_type, token};
use super::scan::{Context, Numbering, Scan};
use crate::dialects::lines::cut::{Role, parenthesis_end, unescape};
use crate::dialects::lines::definitions::Class;
use crate::dialects::lines::is_number;
use crate::dialects::lines::read::{Reader, error, stray, unended};
use crate::dialects::lines::template::Span;
use crate::ir::ParseError;
use compact_str::ToCompactString;

/// Where a module's text comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::dialects) enum Source {
    File,
    /// A part of a log, which has whatever definitions its function leads to.
    Dump,
    /// The top of a file of machine IR.
    Embedded,
}

/// Reads from `start` to the end of the reader's text.
pub(in crate::dialects) fn module(
    reader: &mut Reader,
    start: usize,
    source: Source,
) -> Result<(), ParseError> {
    // In YAML, `...` ends a document.
    if source != Source::Embedded {
        reader.refuse_ellipsis()?;
    }
    let mut parser = Parser {
        text: reader.cut.text,
        reader,
        source,
        numbering: Numbering::default(),
    };
    let mut at = parser.reader.skip_comments(start);
    while at < parser.text.len() {
        let end = parser.entity(at)?;
        at = parser.reader.skip_comments(end);
    }
    Ok(())
}

/// Each method reads what starts at an offset, and returns its end.
struct Parser<'r, 't> {
    reader: &'r mut Reader<'t>,
    text: &'t str,
    source: Source,
    numbering: Numbering,
}

impl<'t> Parser<'_, 't> {
    /// The next token from `from` on, after its offset.
    #[inline(always)]
    fn peek(&self, from: usize) -> (usize, &'t str) {
        let at = self.reader.cut.next_token(from);
        (at, token(self.text, at))
    }

    #[inline]
    fn scan(&mut self, context: Context, last: &'t str, end: usize) -> Result<usize, ParseError> {
        Scan::new(&mut self.reader.cut, &mut self.numbering, context).run(last, end)
    }

    fn entity(&mut self, at: usize) -> Result<usize, ParseError> {
        let word = token(self.text, at);
        let (second_at, second) = self.peek(at + word.len());
        self.reader.cut.start(at);
        let opcode = match word {
            "define" => return self.function(at),
            "attributes" => return self.attribute_group(at, second_at),
            "source_filename" => {
                let end = self.scan(Context::Global, word, at + word.len())?;
                self.reader.aside(at..end);
                return Ok(end);
            }
            "declare" | "target" | "module" | "deplibs" | "uselistorder" | "uselistorder_bb" => {
                word
            }
            _ if second == "="
                && (word.starts_with('%') || word.strip_prefix('!').is_some_and(is_number)) =>
            {
                return self.definition(at, word, second_at + 1);
            }
            _ if second == "=" && word.starts_with(['@', '$', '!', '^']) => "",
            _ if word == "}" || Opcode::of(word).is_some() => return Err(stray(at)),
            _ => {
                return Err(error(
                    at,
                    "this is not LLVM IR; remove it, or make it a comment with `;`",
                ));
            }
        };
        let end = self.scan(Context::Global, word, at + word.len())?;
        Ok(self.reader.statement(opcode, end))
    }

    /// A named type or a metadata node.
    fn definition(
        &mut self,
        at: usize,
        key: &'t str,
        equals_end: usize,
    ) -> Result<usize, ParseError> {
        let (start, first) = self.peek(equals_end);
        let node = if first == "distinct" {
            self.peek(start + first.len()).1
        } else {
            first
        };
        let class = match node {
            // A log has a module's types apart from the functions that use them.
            "type" if self.source == Source::Dump => Class::Standalone,
            "type" => Class::Named,
            _ if key.starts_with('%') => return Err(stray(at)),
            "!DILocation"
            | "!DIFile"
            | "!DILexicalBlock"
            | "!DILexicalBlockFile"
            | "!DIAssignID" => Class::Location,
            // Only `!dbg` leads to a function's debug information, and that counts as a location.
            "!DISubprogram" if self.source == Source::File => Class::Standalone,
            _ if node.starts_with("!DI") => Class::Named,
            _ if first == "distinct" => Class::Distinct,
            _ => Class::Inline,
        };
        self.reader.cut.start(start);
        let end = self.scan(Context::Global, "=", start)?;
        // An alias scope or its domain refers to itself first, and may have a name last, such as `!"add: %to"`.
        let text = &self.text[start..end];
        let is_scope = text
            .strip_prefix("distinct !{")
            .is_some_and(|operands| token(operands, 0) == key);
        if is_scope
            && let Some((before, name)) = text.rsplit_once(", !\"")
            && name.find('"').is_some_and(|quote| &name[quote..] == "\"}")
        {
            self.reader
                .cut
                .mark(start + before.len()..end - 1, Span::Name);
        }
        let stop = self.reader.define(key, class, end);
        self.reader.aside(at..stop);
        Ok(stop)
    }

    /// `attributes #0 = { ... }`, which means what the same attributes do when they are written out.
    fn attribute_group(&mut self, at: usize, key_at: usize) -> Result<usize, ParseError> {
        let key = token(self.text, key_at);
        let (equals_at, equals) = self.peek(key_at + key.len());
        let (brace_at, brace) = self.peek(equals_at + equals.len());
        if (equals, brace) != ("=", "{") {
            return Err(error(
                key_at,
                "expected an attribute group, as in `#0 = { nounwind }`",
            ));
        }
        let (start, _) = self.peek(brace_at + 1);
        self.reader.cut.start(start);
        let end = self.scan(Context::Global, brace, start)?;
        let (close_at, "}") = self.peek(end) else {
            return Err(error(brace_at, "this bracket is never closed"));
        };
        self.reader.define(key, Class::Inline, end);
        self.reader.aside(at..close_at + 1);
        Ok(close_at + 1)
    }

    fn function(&mut self, start: usize) -> Result<usize, ParseError> {
        self.numbering = Numbering::default();
        let mut scan = Scan::new(&mut self.reader.cut, &mut self.numbering, Context::Header);
        let end = scan.run("define", start + "define".len())?;
        let symbol = if self.text[..end].ends_with('{') {
            scan.symbol
        } else {
            None
        };
        drop(scan);
        let name =
            unescape(symbol.ok_or_else(|| error(start, "this function has no name or no body"))?);
        let mut end = match self.source {
            Source::Embedded => self.reader.open_foreign_function(&name, "define", end),
            _ => self.reader.open_function(&name, "define", end),
        };
        let mut is_block_open = false;
        loop {
            let at = self.reader.skip_comments(end);
            let word = token(self.text, at);
            end = at + word.len();
            match word {
                "" => return Ok(at),
                "}" => break,
                _ if self.text.as_bytes().get(end) == Some(&b':') => {
                    self.numbering.see(word);
                    self.reader.cut.start(end);
                    self.reader.cut.mark(end..end + 1, Span::Name);
                    (end, is_block_open) = (self.reader.label(word, end + 1), true);
                }
                "define" => return Err(unended(at)),
                _ => (end, is_block_open) = self.instruction(at, word, is_block_open)?,
            }
        }
        self.reader.close_body(true);
        self.reader.cut.start(end - 1);
        Ok(match self.source {
            Source::Embedded => self.reader.continuation(end),
            _ => self.reader.close_function(end),
        })
    }

    /// Also says whether its block goes on after it.
    fn instruction(
        &mut self,
        at: usize,
        first: &'t str,
        is_block_open: bool,
    ) -> Result<(usize, bool), ParseError> {
        let equals = first
            .starts_with('%')
            .then(|| self.peek(at + first.len()))
            .filter(|&(_, next)| next == "=");
        let (word_at, word) = equals.map_or((at, first), |(equals_at, _)| self.peek(equals_at + 1));
        let opcode = Opcode::of(word);
        // A word that is no opcode may be anything, even a bracket, so the scan starts with it.
        let is_word = word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '#');
        let word_end = if is_word {
            word_at + word.len()
        } else {
            word_at
        };
        if !is_block_open && opcode != Some(Opcode::Directive) {
            self.reader
                .block(&self.numbering.take().to_compact_string());
        }
        self.reader.cut.start(at);
        if let Some((equals_at, _)) = equals {
            self.numbering.see(&first[1..]);
            let name_end = self.reader.cut.name(at..at + first.len(), Role::Definition);
            self.reader.cut.gap(name_end..equals_at);
            self.reader.cut.gap(equals_at + 1..word_at);
        } else if self.has_result(opcode, word_end) {
            let name = format!("%{}", self.numbering.take());
            self.reader.cut.hole(at, name.into(), Role::Definition);
            self.reader.cut.insert(at, Span::Code, " = ");
        }
        let context = Context::Instruction(opcode);
        let end = self.scan(context, word, word_end)?;
        if end == at {
            return Err(error(at, "expected an instruction"));
        }
        let name = match opcode {
            Some(Opcode::Call) => "call",
            _ if is_word => word,
            _ => "",
        };
        let has_cases = opcode == Some(Opcode::Switch) && self.text[..end].ends_with('[');
        let mut end = self.reader.statement(name, end);
        if has_cases {
            end = self.cases(end)?;
        }
        while let Some(opcode @ (Opcode::Invoke | Opcode::LandingPad)) = opcode
            && opcode.continues_with(self.peek(end).1)
        {
            end = self.continuation(end, "        ", context)?;
        }
        let goes_on = match opcode {
            Some(Opcode::Directive) => is_block_open,
            _ => !opcode.is_some_and(Opcode::ends_block),
        };
        Ok((end, goes_on))
    }

    fn cases(&mut self, mut end: usize) -> Result<usize, ParseError> {
        let opener = end;
        loop {
            end = match self.peek(end).1 {
                "]" => {
                    return self.continuation(
                        end,
                        "",
                        Context::Instruction(Some(Opcode::Terminator)),
                    );
                }
                "" | "}" => return Err(error(opener - 1, "the cases of this switch have no end")),
                _ => self.continuation(end, "  ", Context::Case)?,
            };
        }
    }

    /// A part of an instruction that gets a line of its own, whether or not it has one in the text.
    fn continuation(
        &mut self,
        from: usize,
        indent: &str,
        context: Context,
    ) -> Result<usize, ParseError> {
        let at = self.reader.skip_comments(from);
        let first = token(self.text, at);
        self.reader.cut.start(at);
        self.reader.cut.insert(at, Span::Code, indent);
        let end = self.scan(context, first, at + first.len())?;
        Ok(self.reader.continuation(end))
    }

    /// Whether an instruction that is given no name takes a number.
    #[inline]
    fn has_result(&self, opcode: Option<Opcode>, mut end: usize) -> bool {
        match opcode {
            Some(Opcode::Call | Opcode::Invoke) => {}
            Some(
                Opcode::Value
                | Opcode::Binary
                | Opcode::Phi
                | Opcode::LandingPad
                | Opcode::CatchSwitch,
            ) => return true,
            _ => return false,
        }
        // The type of the result is the first thing after the attributes.
        loop {
            let (at, word) = self.peek(end);
            end = match word {
                "" | "}" | "void" => return false,
                _ if word.starts_with('%') && self.peek(at + word.len()).1 == "=" => return false,
                "(" => parenthesis_end(self.text, at).unwrap_or(self.text.len()),
                _ if is_type(word) || word.starts_with(['%', '@', '{', '[', '<']) => return true,
                _ => at + word.len(),
            };
        }
    }
}
