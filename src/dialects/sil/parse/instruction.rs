//! One instruction: its results, its template, and what fills the template's holes.

use super::super::lex;
use super::super::node::{CALLEE_COMMENT, Kind, View};
use super::super::op::{Op, Yields};
use super::body::Scope;
use super::{Reader, Sort};
use crate::ir::{Build, InsertPoint, NodeId, ParseError, Sym};
use std::borrow::Cow;
use tree_sitter::TreeCursor;

#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    sort: Sort,
    start: usize,
    text: &'a str,
}

impl<'a> Token<'a> {
    /// Its text without line breaks and comments, which a type and a string in triple quotes may hold.
    fn on_one_line(&self) -> Cow<'a, str> {
        if let Some(inside) = self.text.strip_prefix("\"\"\"") {
            let words: Vec<&str> = inside[..inside.len() - 3].split_whitespace().collect();
            return format!("{:?}", words.join(" ")).into();
        }
        let may_be_loose =
            self.text.len() > 2 && memchr::memchr2(b'\n', b'/', self.text.as_bytes()).is_some();
        if may_be_loose {
            lex::squeeze(self.text).into()
        } else {
            self.text.into()
        }
    }
}

/// How many tokens the operand at the start takes, if there is one.
fn operand_length(tokens: &[Token]) -> Option<usize> {
    let first = tokens
        .first()
        .filter(|first| first.sort == Sort::Value || first.text == "undef");
    first.map(|_| {
        if matches!(tokens, [_, colon, ty, ..] if colon.text == ":" && ty.sort == Sort::Type) {
            3
        } else {
            1
        }
    })
}

/// How many tokens the operands in parentheses at the start take, if it is such a list.
fn list_length(tokens: &[Token]) -> Option<usize> {
    let mut at = usize::from(tokens.first()?.text == "(");
    while at > 0 && tokens.get(at)?.text != ")" {
        at += operand_length(&tokens[at..])?;
        at += usize::from(tokens.get(at)?.text == ",");
    }
    (at > 0).then_some(at + 1)
}

/// Whether a word of a known terminator, with any operands in parentheses, stands where a label does.
fn is_label_place(before: Option<&Token>, after: Option<&Token>) -> bool {
    before.is_none_or(|before| {
        [",", ":", "default", "normal", "error", "resume", "unwind"].contains(&before.text)
    }) && after.is_none_or(|after| after.text.starts_with([',', '[', '!']))
}

impl<'a> Reader<'a> {
    /// The tokens of the instruction at the cursor, without comments.
    pub(super) fn tokens(&self, cursor: &mut TreeCursor, tokens: &mut Vec<Token<'a>>) {
        tokens.clear();
        let mut more = cursor.goto_first_child();
        while more {
            let node = cursor.node();
            let (sort, range) = (self.sort(node), self.range(node));
            // The colon before a type is no token of the grammar.
            let gap = match tokens.last() {
                Some(last) if sort == Sort::Type => last.start + last.text.len()..range.start,
                _ => 0..0,
            };
            if let Some(colon) = self.source[gap.clone()].trim_end().strip_suffix(':') {
                tokens.push(Token {
                    sort: Sort::Other,
                    start: gap.start + colon.len(),
                    text: ":",
                });
            }
            if sort != Sort::Comment {
                tokens.push(Token {
                    sort,
                    start: range.start,
                    text: &self.source[range],
                });
            }
            more = cursor.goto_next_sibling();
        }
        cursor.goto_parent();
    }

    pub(super) fn instruction(
        &mut self,
        tokens: &[Token],
        is_last: bool,
        scope: &mut Scope,
    ) -> Result<NodeId, ParseError> {
        // A flag on a line of its own belongs to what follows it. With nothing there, the line stands for cut-out code.
        if let [.., before, last] = tokens
            && last.text.starts_with('[')
            && self.source[before.start + before.text.len()..last.start].contains('\n')
        {
            return Err(ParseError {
                offset: last.start,
                message: format!("expected an instruction, found `{}`", last.text),
            });
        }
        let at = tokens
            .iter()
            .position(|token| token.sort == Sort::Opcode)
            .expect("the grammar requires an opcode");
        let (op, opcode) = (Op::named(tokens[at].text), self.out.intern(tokens[at].text));
        let instruction = self.out.at(tokens[0].start).make(op, opcode);
        for token in tokens[..at]
            .iter()
            .filter(|token| token.sort == Sort::Result)
        {
            let name = self.out.intern(token.text);
            let result = self.out.at(token.start).make(Kind::Result, name);
            self.out.put(result, InsertPoint::Last(instruction));
        }
        if at == 0 && matches!(op.yields(), Yields::Pure | Yields::One) {
            let result = self.out.make(Kind::Result, Sym::EMPTY);
            self.out.put(result, InsertPoint::Last(instruction));
        }

        let (body, location) = match &tokens[at + 1..] {
            [body @ .., last] if last.sort == Sort::Location => (body, last.text),
            body => (body, ""),
        };
        let template = self.holes(instruction, body, is_last, scope);
        let mut note = self.scopes.with_call_sites(location);
        if op == Op::FunctionRef
            && let Some(comment) = self.comment_above(tokens[0].start)
        {
            note.to_mut().extend(["\n", comment]);
        }
        let note = self.out.intern(&note);
        self.out.set_extra(instruction, template);
        self.out.set_note(instruction, note);

        let mut child = self.out.first(instruction);
        while let Some(result) = child.filter(|&child| self.out.is(child, Kind::Result)) {
            scope.define(&mut self.out, result);
            child = self.out.next(result);
        }
        if self.writes_types.is_none() {
            self.writes_types = self.style(instruction);
        }
        match self.lacks(instruction) {
            Some(what) => Err(ParseError {
                offset: tokens[at].start,
                message: format!("`{}` needs {what}", tokens[at].text),
            }),
            None => Ok(instruction),
        }
    }

    /// The `// function_ref NAME` on the line above an instruction.
    fn comment_above(&self, start: usize) -> Option<&'a str> {
        let line = self.source[..start].trim_end().rsplit('\n').next()?.trim();
        line.starts_with(CALLEE_COMMENT).then_some(line)
    }

    /// Adds the operands, edges and lists to an instruction, and returns the template that is left.
    fn holes(
        &mut self,
        instruction: NodeId,
        tokens: &[Token],
        is_last: bool,
        scope: &mut Scope,
    ) -> Sym {
        let op = self.out.op(instruction);
        let mut wants_list =
            op.is_call() || matches!(op, Op::Tuple | Op::Struct | Op::Builtin | Op::Yield);
        let (mut template, mut at, mut depth) = (String::with_capacity(128), 0, 0);
        while let Some(token) = tokens.get(at) {
            let before = at.checked_sub(1).map(|before| &tokens[before]);
            if before.is_some_and(|before| before.start + before.text.len() < token.start) {
                template.push(' ');
            }
            let rest = &tokens[at..];
            let edge_length = || 1 + list_length(&rest[1..]).unwrap_or(0);
            let is_label = token.sort == Sort::Word
                && depth == 0
                && match op {
                    Op::Unknown => {
                        is_last
                            && self
                                .out
                                .find(token.text)
                                .is_some_and(|l| scope.blocks.contains_key(&l))
                    }
                    _ => {
                        op.yields() == Yields::Branch
                            && is_label_place(before, rest.get(edge_length()))
                    }
                };
            let hole = if let Some(length) = operand_length(rest) {
                Some((self.operand(rest, scope), length))
            } else if is_label {
                let label = self.out.intern(token.text);
                let edge = self.out.at(token.start).make(Kind::Edge, label);
                scope
                    .blocks
                    .get(&label)
                    .inspect(|&&block| self.out.link(edge, block));
                let length = edge_length();
                Some((self.fill(edge, &rest[1..length], scope), length))
            } else if let Some(length) =
                list_length(rest).filter(|&length| length > 2 || wants_list)
            {
                wants_list = false;
                let list = self.out.at(token.start).make(Kind::List, Sym::EMPTY);
                Some((self.fill(list, &rest[..length], scope), length))
            } else {
                None
            };
            match hole {
                Some((node, _)) => {
                    self.out.put(node, InsertPoint::Last(instruction));
                    template.push('%');
                }
                None => {
                    depth += i32::from(matches!(token.text, "(" | "{" | "["))
                        - i32::from(matches!(token.text, ")" | "}" | "]"));
                    template.push_str(&token.on_one_line());
                }
            }
            at += hole.map_or(1, |(_, length)| length);
        }
        self.out.intern(&template)
    }

    fn fill(&mut self, list: NodeId, mut tokens: &[Token], scope: &mut Scope) -> NodeId {
        while !tokens.is_empty() {
            let length = operand_length(tokens);
            if length.is_some() {
                let operand = self.operand(tokens, scope);
                self.out.put(operand, InsertPoint::Last(list));
            }
            tokens = &tokens[length.unwrap_or(1)..];
        }
        list
    }

    fn operand(&mut self, tokens: &[Token], scope: &mut Scope) -> NodeId {
        let ty = match operand_length(tokens) {
            Some(3) => self.out.intern(&tokens[2].on_one_line()[1..]),
            _ => Sym::EMPTY,
        };
        self.out.at(tokens[0].start);
        if tokens[0].sort != Sort::Value {
            return self.out.make(Kind::Undef, ty);
        }
        let name = self.out.intern(tokens[0].text);
        let operand = self.out.make(Kind::Operand, name);
        self.out.set_note(operand, ty);
        scope.resolve(&mut self.out, operand);
        operand
    }

    /// Whether the module writes operand types, if this instruction shows it. Both styles write the type of a value
    /// that is defined further down.
    fn style(&self, instruction: NodeId) -> Option<bool> {
        let ir = &*self.out;
        let shows = matches!(
            ir.op(instruction),
            Op::Return
                | Op::Br
                | Op::CopyValue
                | Op::DestroyValue
                | Op::DebugValue
                | Op::Load
                | Op::Builtin
                | Op::Struct
        );
        let operand = ir
            .operands(instruction)
            .find(|&operand| shows && ir.target(operand).is_some())?;
        Some(ir.note(operand) != Sym::EMPTY)
    }

    /// What an instruction lacks that all readers of its opcode rely on.
    fn lacks(&self, instruction: NodeId) -> Option<&'static str> {
        let (ir, op) = (&*self.out, self.out.op(instruction));
        let count = |kind| {
            ir.children(instruction)
                .filter(|&child| ir.is(child, kind))
                .count()
        };
        let operands = count(Kind::Operand) + count(Kind::Undef);
        match op {
            _ if matches!(op.yields(), Yields::Pure | Yields::One) && count(Kind::Result) != 1 => {
                Some("one result")
            }
            // It would be printed as a label.
            _ if ir.template(instruction).starts_with(':')
                && ir
                    .result(instruction)
                    .is_none_or(|it| ir.text(it) == Sym::EMPTY) =>
            {
                Some("an operand before its type")
            }
            _ if op.is_call() && (operands != 1 || count(Kind::List) != 1) => {
                Some("a callee and its arguments")
            }
            Op::Tuple | Op::Struct if operands != 0 || count(Kind::List) != 1 => {
                Some("its elements in parentheses")
            }
            Op::Br if count(Kind::Edge) != 1 || operands != 0 => Some("one label"),
            Op::CondBr | Op::TryApply | Op::CheckedCastBr | Op::Yield if count(Kind::Edge) != 2 => {
                Some("two labels")
            }
            _ => match op.operands() {
                Some(1) if operands != 1 => Some("one operand"),
                Some(2) if operands != 2 => Some("two operands"),
                _ => None,
            },
        }
    }
}
