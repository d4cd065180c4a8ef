//! Cutting one instruction or declaration, and finding its end, which no token marks.

use super::lex::{Opcode, is_type, token};
use crate::dialects::lines::cut::{Cut, Role, is_name_byte, parenthesis_end, run_end};
use crate::dialects::lines::is_number;
use crate::dialects::lines::read::error;
use crate::dialects::lines::template::Span;
use crate::ir::ParseError;
use smallvec::SmallVec;

/// What is being scanned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Context {
    /// Anything outside a function.
    Global,
    /// A `define`, up to the brace of its body.
    Header,
    /// An instruction, whose opcode irstep may not know.
    Instruction(Option<Opcode>),
    /// A case of a switch.
    Case,
}

/// The number that LLVM gives the next value or block that has no name.
#[derive(Default)]
pub(super) struct Numbering(u64);

impl Numbering {
    pub fn take(&mut self) -> u64 {
        self.0 += 1;
        self.0 - 1
    }

    /// Notes a definition, given without its sigil.
    #[inline]
    pub fn see(&mut self, name: &str) {
        if let Ok(number) = name.parse::<u32>() {
            self.0 = u64::from(number) + 1;
        }
    }
}

/// An operand list, or the line itself.
#[derive(Clone, Copy, Default)]
struct List {
    opener: usize,
    /// Whether the current operand has had its type. A `%name` is then a value, and otherwise a type.
    is_typed: bool,
    /// Whether that type also serves the operands after it.
    shares_type: bool,
    is_parameters: bool,
    has_name: bool,
}

pub(super) struct Scan<'s, 't> {
    cut: &'s mut Cut<'t>,
    numbering: &'s mut Numbering,
    context: Context,
    list: List,
    outer: SmallVec<[List; 4]>,
    /// The token before the current one.
    last: &'t str,
    /// How many of the braces to come in a header belong to a constant.
    constant_braces: u8,
    /// The function's name, in a header.
    pub symbol: Option<&'t str>,
}

impl<'s, 't> Scan<'s, 't> {
    #[inline]
    pub fn new(cut: &'s mut Cut<'t>, numbering: &'s mut Numbering, context: Context) -> Self {
        let is_unknown = context == Context::Instruction(None);
        let list = List {
            is_typed: is_unknown,
            shares_type: is_unknown
                || matches!(
                    context,
                    Context::Instruction(Some(Opcode::Binary | Opcode::Phi))
                ),
            ..List::default()
        };
        Scan {
            cut,
            numbering,
            context,
            list,
            outer: SmallVec::new(),
            last: "",
            constant_braces: 0,
            symbol: None,
        }
    }

    /// Goes on after the token `last`, which ends at `end`. Returns the end of the line's last token.
    pub fn run(&mut self, last: &'t str, mut end: usize) -> Result<usize, ParseError> {
        let text = self.cut.text;
        self.last = last;
        let is_instruction = matches!(self.context, Context::Instruction(_));
        loop {
            if is_instruction {
                end = self.plain_tokens(end);
            }
            let at = self.cut.next_token(end);
            let word = token(text, at);
            if word.is_empty() && !self.outer.is_empty() {
                return Err(error(self.list.opener, "this bracket is never closed"));
            }
            if word.is_empty() || self.outer.is_empty() && self.ends_before(end, at, word) {
                return Ok(end);
            }
            if let Some((stop, span)) = self.location(at, word) {
                end = self.cut.mark(end..stop, span);
                continue;
            }
            let is_last = self.outer.is_empty() && self.ends_with(word);
            end = if is_last && word.len() == 1 {
                self.cut.gap(end..at);
                at + 1
            } else {
                self.take(end, at, word)?
            };
            if is_last {
                return Ok(end);
            }
            self.last = word;
        }
    }

    /// Takes the tokens of which most instructions are made, for as long as each plainly goes on with this line: types,
    /// values, numbers, `align` and the commas between them. It does just what the rest of the scan would, but faster.
    #[inline]
    fn plain_tokens(&mut self, mut end: usize) -> usize {
        let (text, bytes) = (self.cut.text, self.cut.text.as_bytes());
        loop {
            let (at, has_comma) = match bytes[end..] {
                [b' ', ..] => (end + 1, false),
                [b',', b' ', ..] => (end + 2, true),
                _ if self.last == "(" => (end, false),
                _ => return end,
            };
            let is_local = bytes.get(at) == Some(&b'%');
            let stop = run_end(text, at + usize::from(is_local), is_name_byte);
            let word = &text[at..stop];
            // A label is followed by its colon, and a result by its `=`.
            let (is_typed, next) = (
                self.list.is_typed && (self.list.shares_type || !has_comma),
                bytes.get(stop),
            );
            self.list.is_typed = match (word.as_bytes(), next) {
                (_, None | Some(b':')) => return end,
                ([b'%', _, ..], _)
                    if is_typed && bytes.get(self.cut.next_token(stop)) != Some(&b'=') =>
                {
                    self.cut.name(at..stop, Role::Use);
                    true
                }
                (
                    [b'0'..=b'9' | b'-', ..]
                    | b"align"
                    | b"noundef"
                    | b"inbounds"
                    | b"nsw"
                    | b"nuw",
                    _,
                ) => is_typed,
                _ if is_type(word) => true,
                _ => return end,
            };
            (self.last, end) = (word, stop);
        }
    }

    /// Cuts one token, or a few that belong together, and returns their end.
    #[inline]
    fn take(&mut self, previous_end: usize, at: usize, word: &'t str) -> Result<usize, ParseError> {
        let (text, end) = (self.cut.text, at + word.len());
        self.cut.gap(previous_end..at);
        // A number that is folded away takes the blank before it along.
        let with_blank = if at == previous_end + 1 {
            previous_end
        } else {
            at
        };
        // Only a plain string may go on to another line.
        if let [_, b'"', rest @ ..] = word.as_bytes()
            && !word.starts_with('"')
            && (rest.contains(&b'\n') || !rest.ends_with(b"\""))
        {
            return Err(error(at, "this string is never closed"));
        }
        match word.as_bytes()[0] {
            b'%' => self.local(with_blank, at, word),
            b'!' if self.last == "metadata" || self.is_in(Opcode::DebugRecord) => {
                if is_number(&word[1..]) {
                    self.cut.named_reference(at..end);
                }
            }
            b'!' | b'#' if is_number(&word[1..]) => {
                _ = self.cut.mark(with_blank..end, Span::Reference)
            }
            b'@' if self.outer.is_empty() => _ = self.symbol.get_or_insert(&word[1..]),
            b'"' if word.len() == 1 || !word.ends_with('"') => {
                return Err(error(at, "this string is never closed"));
            }
            b'"' => _ = self.cut.string(at..end, "\\0A"),
            b'(' | b'[' | b'{' | b'<' => self.open(at, word),
            b')' | b']' | b'}' | b'>' => self.close(previous_end, at, word)?,
            b',' => self.comma(previous_end, at),
            _ if is_type(word) => self.list.is_typed = true,
            _ if text.as_bytes().get(end) == Some(&b':') => return Ok(self.field(at, word)),
            _ => match word {
                "within" | "from" => self.list.is_typed = true,
                "to" => self.list.is_typed = false,
                "blockaddress" => return Ok(self.block_address(end).unwrap_or(end)),
                "prefix" | "prologue" | "personality" => {
                    self.constant_braces = self.braces_after(end)
                }
                _ => {}
            },
        }
        Ok(end)
    }

    fn is_in(&self, opcode: Opcode) -> bool {
        self.context == Context::Instruction(Some(opcode))
    }

    #[inline]
    fn local(&mut self, with_blank: usize, at: usize, name: &'t str) {
        let end = at + name.len();
        match self.context {
            Context::Instruction(_) | Context::Case if self.list.is_typed => {
                _ = self.cut.name(at..end, Role::Use)
            }
            Context::Header if self.list.is_typed && self.list.is_parameters => {
                self.numbering.see(&name[1..]);
                self.list.has_name = true;
                self.cut.name(at..end, Role::Definition);
            }
            Context::Global if self.list.is_typed && self.list.is_parameters => {
                self.cut.mark(with_blank..end, Span::Name);
            }
            _ => {
                self.list.is_typed = true;
                self.cut.named_reference(at..end);
            }
        }
    }

    #[inline]
    fn open(&mut self, at: usize, bracket: &str) {
        let is_top = self.outer.is_empty();
        let is_incoming = is_top && self.list.is_typed && bracket == "[" && self.is_in(Opcode::Phi);
        if is_top && bracket == "{" {
            self.constant_braces = self.constant_braces.saturating_sub(1);
        }
        self.outer.push(self.list);
        self.list = List {
            opener: at,
            is_typed: is_incoming,
            shares_type: is_incoming,
            is_parameters: is_top && bracket == "(" && self.last.starts_with('@'),
            has_name: false,
        };
    }

    #[inline]
    fn close(&mut self, previous_end: usize, at: usize, bracket: &str) -> Result<(), ParseError> {
        let opener = self.cut.text.as_bytes()[self.list.opener];
        let matches = matches!(
            (opener, bracket),
            (b'(', ")") | (b'[', "]") | (b'{', "}") | (b'<', ">")
        );
        self.name_parameter(previous_end);
        self.list = match self.outer.pop() {
            Some(outer) if matches => outer,
            Some(_) => return Err(error(self.list.opener, "this bracket is never closed")),
            None => return Err(error(at, "this bracket closes nothing")),
        };
        // Parentheses hold the arguments of an attribute, and other brackets make a type.
        self.list.is_typed |= bracket != ")";
        Ok(())
    }

    #[inline]
    fn comma(&mut self, previous_end: usize, at: usize) {
        self.name_parameter(previous_end);
        self.list.is_typed &= self.list.shares_type;
        // Fields of debug information come and go with its locations, and so do their commas.
        if self.context == Context::Global && !self.outer.is_empty() {
            let next = self.cut.next_token(at + 1);
            if self.cut.text[next + token(self.cut.text, next).len()..].starts_with(':') {
                self.cut.mark(at..at + 1, Span::Name);
            }
        }
    }

    /// Gives the parameter that ends here the number that LLVM does, if it has no name.
    #[inline]
    fn name_parameter(&mut self, end: usize) {
        let list = &mut self.list;
        if list.is_parameters
            && self.context == Context::Header
            && !std::mem::take(&mut list.has_name)
            && list.is_typed
        {
            self.cut.insert(end, Span::Code, " ");
            self.cut.hole(
                end,
                format!("%{}", self.numbering.take()).into(),
                Role::Definition,
            );
        }
    }

    /// Takes the label of a field of debug information, with its value if that only places it in the source.
    fn field(&mut self, at: usize, label: &str) -> usize {
        let colon_end = at + label.len() + 1;
        self.list.is_typed = false;
        if !matches!(
            label,
            "line" | "column" | "scopeLine" | "file" | "scope" | "unit"
        ) {
            return colon_end;
        }
        let value = self.cut.next_token(colon_end);
        self.cut
            .mark(at..value + token(self.cut.text, value).len(), Span::Name)
    }

    /// Takes `(@function, %block)`, and returns its end.
    fn block_address(&mut self, mut end: usize) -> Option<usize> {
        let [open, function, comma, block, close] = [(); 5].map(|()| {
            let at = self.cut.next_token(end);
            end = at + token(self.cut.text, at).len();
            at..end
        });
        let text = self.cut.text;
        let is_whole = [open, comma, close].map(|range| &text[range]) == ["(", ",", ")"];
        let function = text[function].strip_prefix('@')?;
        (is_whole && text[block.clone()].starts_with('%')).then(|| {
            self.cut.name(block, Role::BlockAddress(function));
            end
        })
    }

    /// How many pairs of braces the constant has that follows, with its type.
    fn braces_after(&self, end: usize) -> u8 {
        let (text, at) = (self.cut.text, self.cut.next_token(end));
        let first = token(text, at);
        let second = token(text, self.cut.next_token(at + first.len()));
        match first {
            "{" => 2,
            _ => u8::from(first.starts_with('%') && second == "{"),
        }
    }

    /// The end of a location that starts with this token, such as `, !dbg !7`.
    #[inline]
    fn location(&self, at: usize, word: &str) -> Option<(usize, Span)> {
        let text = self.cut.text;
        let start = match word.as_bytes()[0] {
            b',' => self.cut.next_token(at + 1),
            b'!' => at,
            _ => return None,
        };
        if text.as_bytes().get(start) != Some(&b'!') {
            return None;
        }
        let node_end = |at: usize| {
            let end = at + token(text, at).len();
            match &text[at..end] {
                "!DILocation" => parenthesis_end(text, end),
                node => is_number(node.strip_prefix('!')?).then_some(end),
            }
        };
        let kind = token(text, start);
        let attached = || node_end(self.cut.next_token(start + kind.len()));
        match kind {
            "!dbg" => Some((attached()?, Span::Location)),
            "!DIAssignID" | "!srcloc" => Some((attached()?, Span::Detail)),
            _ if word == "," && self.outer.len() == 1 && self.is_in(Opcode::DebugRecord) => {
                let end = node_end(start)
                    .filter(|&end| text[self.cut.next_token(end)..].starts_with(')'))?;
                Some((end, Span::Location))
            }
            _ => None,
        }
    }

    /// Whether this token, outside all brackets, is the last of the line.
    #[inline]
    fn ends_with(&self, word: &str) -> bool {
        match self.context {
            Context::Header => {
                word == "{"
                    && self.symbol.is_some()
                    && self.constant_braces == 0
                    && self.last != "!"
            }
            Context::Instruction(opcode) => opcode == Some(Opcode::Switch) && word == "[",
            Context::Case => self.last == "label" && word.len() > 1,
            Context::Global => false,
        }
    }

    /// Whether this token, outside all brackets, starts something else.
    #[inline]
    fn ends_before(&self, previous_end: usize, at: usize, word: &str) -> bool {
        let (text, end) = (self.cut.text, at + word.len());
        let next = || token(text, self.cut.next_token(end));
        let is_defined = || text.as_bytes().get(self.cut.next_token(end)) == Some(&b'=');
        match (self.context, word.as_bytes()[0]) {
            (_, b'}') => true,
            (Context::Case, byte) => byte == b']',
            (Context::Global | Context::Header, b'@' | b'%' | b'$' | b'!' | b'^') => is_defined(),
            (Context::Global | Context::Header, byte) => match word {
                "define" | "declare" | "attributes" | "source_filename" | "module" | "deplibs"
                | "uselistorder" | "uselistorder_bb" => true,
                "target" => next() != "(",
                // Nobody wraps a declaration across an empty line. This way, prose below one is an error.
                _ => byte.is_ascii_alphabetic() && has_blank_line(&text[previous_end..at]),
            },
            (_, b'%') => is_defined(),
            (_, b',' | b'(' | b'[' | b'{' | b'<' | b'@' | b'!') => false,
            _ if text.as_bytes().get(end) == Some(&b':') => true,
            (_, b'0'..=b'9') => false,
            _ if is_type(word) || word == "align" => false,
            (Context::Instruction(current), _) => match Opcode::of(word) {
                _ if matches!(
                    self.last,
                    "=" | "tail" | "musttail" | "notail" | "atomicrmw" | "volatile"
                ) =>
                {
                    false
                }
                Some(Opcode::Value | Opcode::Binary) => !self.is_constant_expression(word, end),
                Some(_) => true,
                None => {
                    word == "define" || current.is_some_and(|opcode| opcode.continues_with(word))
                }
            },
        }
    }

    /// Whether the opcode that ends here has its operands in parentheses.
    fn is_constant_expression(&self, opcode: &str, mut end: usize) -> bool {
        let mut has_predicate = opcode.ends_with("cmp");
        loop {
            let at = self.cut.next_token(end);
            let word = token(self.cut.text, at);
            let is_flag = matches!(
                word,
                "inbounds" | "nuw" | "nsw" | "nusw" | "exact" | "inrange"
            );
            if !(is_flag || std::mem::take(&mut has_predicate)) {
                return word == "(";
            }
            end = at + word.len();
        }
    }
}

/// Whether a line between two tokens is blank.
fn has_blank_line(gap: &str) -> bool {
    let mut lines = gap.split_inclusive('\n').skip(1);
    lines.any(|line| line.ends_with('\n') && line.trim_ascii().is_empty())
}
