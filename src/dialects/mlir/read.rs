//! Reading operations, regions, aliases and resources.

use super::syntax::{self, Token};
use crate::dialects::lines::cut::{Role, unescape};
use crate::dialects::lines::definitions::Class;
use crate::dialects::lines::read::{Reader, error, stray};
use crate::dialects::lines::template::Span;
use crate::ir::ParseError;
use smallvec::SmallVec;

/// An operation, or anything else that is being scanned.
#[derive(Default)]
struct Operation<'t> {
    start: usize,
    name: &'t str,
    /// Its open brackets. In generic form, its regions stand in one.
    brackets: SmallVec<[Token<'t>; 2]>,
    symbol: Option<&'t str>,
    has_signature: bool,
    is_function: bool,
    /// Whether it, or the rest of its open region, is below an entry block, and so may use values that come later.
    may_use_later: bool,
}

/// What a scan is of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Context {
    Operation,
    Label,
    Alias,
}

pub(super) fn read(reader: &mut Reader) -> Result<(), ParseError> {
    reader.refuse_ellipsis()?;
    let (text, mut end) = (reader.cut.text, 0);
    let mut parser = Parser {
        reader,
        open: Vec::new(),
    };
    loop {
        // `-split-input-file` makes a module of each part of a file, with aliases of its own.
        let token = Token::after(&parser.reader.cut, end);
        if parser.open.is_empty() && text[end..token.start].contains("// -----") {
            parser.reader.end_module();
        }
        parser.reader.skip_comments(end);
        parser.reader.cut.start(token.start);
        end = match token.first() {
            0 if token.text.is_empty() => return Ok(()),
            b'}' => parser.close(token)?,
            b'^' => parser.label(token)?,
            b'#' | b'!' if token.next(&parser.reader.cut).text == "=" => parser.alias(token)?,
            b'{' if token.text == "{-#" => parser.resources(token)?,
            _ => parser.operation(token)?,
        };
    }
}

/// Each method reads what starts with a token, and returns its end.
struct Parser<'r, 't> {
    reader: &'r mut Reader<'t>,
    /// The operations whose regions are open.
    open: Vec<Operation<'t>>,
}

impl<'t> Parser<'_, 't> {
    fn operation(&mut self, first: Token<'t>) -> Result<usize, ParseError> {
        let cut = &mut self.reader.cut;
        let name = syntax::after_results(cut, first).unwrap_or(first);
        let is_name =
            name.first() == b'"' || name.first().is_ascii_alphabetic() || name.first() == b'_';
        let is_known = || {
            name.first() == b'"'
                || syntax::is_dotted(name.text)
                || syntax::is_undotted_operation(name.text)
        };
        if !is_name || self.open.is_empty() && !is_known() {
            return Err(error(
                name.start,
                "expected an operation; remove this, or make it a comment with `//`",
            ));
        }
        name.ensure_closed()?;
        let mut token = first;
        while token.start < name.start {
            if token.first() == b'%' {
                cut.name(token.start..token.end(), Role::Result);
            }
            let next = token.next(cut);
            cut.gap(token.end()..next.start);
            token = next;
        }
        let mut operation = Operation {
            start: first.start,
            name: name.text.trim_matches('"'),
            may_use_later: self.open.last().is_some_and(|outer| outer.may_use_later),
            ..Operation::default()
        };
        let (end, opens) = self.scan(&mut operation, Context::Operation, name)?;
        let is_func = operation.name == "func" || operation.name.ends_with(".func");
        let names = &mut self.reader.cut.names;
        // An operation of any dialect is a function if it has a symbol and a signature. LLVM's globals only look so.
        operation.has_signature &=
            operation.symbol.is_some() && !operation.name.starts_with("llvm.mlir.");
        let is_function = is_func
            || operation.has_signature && names.iter().all(|name| name.role == Role::ArgumentOrUse);
        if opens && is_func {
            names.iter_mut().for_each(|name| name.role = Role::Argument);
        }
        let is_in_function = self.reader.is_in_function();
        if is_in_function && !self.reader.is_in_block() {
            self.reader.block("bb0");
        }
        if opens && is_function && !is_in_function {
            operation.is_function = true;
            let end = self.reader.open_function(
                &unescape(operation.symbol.unwrap_or_default()),
                operation.name,
                end,
            );
            self.open.push(operation);
            return Ok(end);
        }
        let end = self.reader.statement(operation.name, end);
        self.go_on(operation, opens)?;
        Ok(end)
    }

    /// Opens an operation's next region, or ends it.
    fn go_on(&mut self, operation: Operation<'t>, opens: bool) -> Result<(), ParseError> {
        if opens {
            self.reader.open_region()?;
            self.open.push(operation);
        } else {
            self.reader.end_operation();
        }
        Ok(())
    }

    fn close(&mut self, brace: Token<'t>) -> Result<usize, ParseError> {
        let mut operation = self.open.pop().ok_or_else(|| stray(brace.start))?;
        self.reader.close_body(true);
        let (end, opens) = self.scan(&mut operation, Context::Operation, brace)?;
        if operation.is_function && !opens {
            // Before MLIR had properties, the generic form gave the name after the body.
            self.reader
                .name_function(&unescape(operation.symbol.unwrap_or_default()));
            return Ok(self.reader.close_function(end));
        }
        let end = self.reader.continuation(end);
        self.go_on(operation, opens)?;
        Ok(end)
    }

    fn label(&mut self, name: Token<'t>) -> Result<usize, ParseError> {
        let owner = self.open.last_mut().ok_or_else(|| stray(name.start))?;
        owner.may_use_later |= self.reader.is_in_block();
        self.reader.cut.start(name.end());
        let (end, _) = self.scan(&mut Operation::default(), Context::Label, name)?;
        let colon = Token::after(&self.reader.cut, end);
        if colon.text != ":" {
            return Err(error(colon.start, "expected `:` after a block's label"));
        }
        self.reader.cut.mark(end..colon.end(), Span::Name);
        Ok(self.reader.label(&name.text[1..], colon.end()))
    }

    fn alias(&mut self, name: Token<'t>) -> Result<usize, ParseError> {
        let equals = name.next(&self.reader.cut);
        let value = equals.next(&self.reader.cut);
        let mut operation = Operation {
            start: name.start,
            ..Operation::default()
        };
        self.reader.cut.start(value.start);
        let (class, end) = match value.location_end(&self.reader.cut) {
            Some(end) => (Class::Location, end),
            None => {
                let equals = Token {
                    start: value.start - 1,
                    ..equals
                };
                (
                    Class::Inline,
                    self.scan(&mut operation, Context::Alias, equals)?.0,
                )
            }
        };
        let stop = self.reader.define(name.text, class, end);
        self.reader.aside(name.start..stop);
        Ok(stop)
    }

    /// `{-# dialect_resources: { builtin: { name: "0x..." } } #-}`. Blobs count where `dense_resource` names them, and
    /// anything else, such as a reproducer's pipeline, makes the whole section count as text.
    fn resources(&mut self, open: Token<'t>) -> Result<usize, ParseError> {
        let (mut path, mut key, mut has_more) = (Vec::new(), "", false);
        let mut token = open.next(&self.reader.cut);
        while token.text != "#-}" {
            token.ensure_closed()?;
            let next = token.next(&self.reader.cut);
            match token.text {
                "" => return Err(error(open.start, "this section has no end")),
                "{" => path.push(key),
                "}" => _ = path.pop(),
                ":" | "," => {}
                name if next.text == ":" => key = name,
                _ if path == ["dialect_resources", "builtin"] => {
                    self.reader.cut.start(token.start);
                    self.reader.define(key, Class::Named, token.end());
                }
                _ => has_more = true,
            }
            token = next;
        }
        if has_more {
            self.reader.cut.start(open.start);
            return Ok(self.reader.statement("", token.end()));
        }
        self.reader.aside(open.start..token.end());
        Ok(token.end())
    }

    /// Cuts what follows the token `last`. Returns its end, and whether that is the brace of a region.
    fn scan(
        &mut self,
        operation: &mut Operation<'t>,
        context: Context,
        mut last: Token<'t>,
    ) -> Result<(usize, bool), ParseError> {
        let (mut end, mut in_bound_list) = (last.end(), false);
        let opens = loop {
            let cut = &mut self.reader.cut;
            let token = Token::after(cut, end);
            let brackets = &mut operation.brackets;
            // `<` may be an operator, which nothing closes.
            if matches!(token.first(), 0 | b')' | b']' | b'}') {
                while brackets.last().is_some_and(|open| open.text == "<") {
                    brackets.pop();
                }
            }
            let is_over = match (brackets.last(), context) {
                (Some(open), _) if token.text.is_empty() => {
                    return Err(error(open.start, "this bracket is never closed"));
                }
                (Some(_), _) => false,
                (None, Context::Label) => token.text != "(",
                (None, _) => {
                    token.text.is_empty()
                        || syntax::ends_operation(cut, operation.start, last.text, token)
                }
            };
            if is_over {
                break false;
            }
            // After `=` or within angle brackets, a location is an attribute like any other.
            if let Some(stop) = token.location_end(cut)
                && last.text != "="
                && brackets.iter().all(|open| open.text == "(")
            {
                end = cut.mark(end..stop, Span::Location);
                continue;
            }
            token.ensure_closed()?;
            cut.gap(end..token.start);
            end = token.end();
            let is_region = token.text == "{"
                && context == Context::Operation
                && (brackets.is_empty()
                    || brackets.len() == 1
                        && brackets[0].text == "("
                        && matches!(last.text, "(" | ","))
                && syntax::opens_region(cut, last.text, token);
            if is_region {
                break true;
            }
            match token.first() {
                b'%' if token.text.len() > 1 => {
                    let role = match context {
                        Context::Label => Role::Definition,
                        _ if in_bound_list
                            || syntax::may_bind(cut, last.text, token, operation.may_use_later) =>
                        {
                            Role::ArgumentOrUse
                        }
                        _ => Role::Use,
                    };
                    cut.name(token.start..end, role);
                }
                b'^' if token.text.len() > 1 => _ = cut.name(token.start..end, Role::Use),
                b'(' | b'[' | b'{' | b'<' if token.text.len() == 1 => {
                    in_bound_list = token.text == "(" && syntax::binds_list(cut, token);
                    operation.has_signature |=
                        brackets.is_empty() && token.text == "(" && last.first() == b'@';
                    brackets.push(token);
                }
                b'>' if brackets.last().is_some_and(|open| open.text == "<") => _ = brackets.pop(),
                b')' | b']' | b'}' => match brackets.pop() {
                    Some(open)
                        if matches!(
                            (open.text, token.text),
                            ("(", ")") | ("[", "]") | ("{", "}")
                        ) =>
                    {
                        in_bound_list = false
                    }
                    Some(open) => return Err(error(open.start, "this bracket is never closed")),
                    None => return Err(error(token.start, "this bracket closes nothing")),
                },
                b'@' if brackets.is_empty() => _ = operation.symbol.get_or_insert(&token.text[1..]),
                _ => end = self.attribute(operation, token),
            }
            last = token;
        };
        if !opens {
            let names = self.reader.cut.names.iter_mut();
            names
                .filter(|name| name.role == Role::ArgumentOrUse)
                .for_each(|name| name.role = Role::Use);
        }
        Ok((end, opens))
    }

    /// Cuts a token that may start a reference or give the operation its symbol, and returns where to go on.
    #[inline]
    fn attribute(&mut self, operation: &mut Operation<'t>, token: Token<'t>) -> usize {
        let cut = &mut self.reader.cut;
        let third = || token.next(cut).next(cut);
        match token.text.as_bytes() {
            // A dialect's own attributes and types have its name before a dot or before angle brackets.
            [b'#' | b'!', b'a'..=b'z' | b'A'..=b'Z' | b'_', ..]
                if !token.text.contains('.') && !cut.text[token.end()..].starts_with('<') =>
            {
                return cut.named_reference(token.start..token.end());
            }
            b"dense_resource" if token.next(cut).text == "<" => {
                let name = third();
                if name.next(cut).text == ">" {
                    cut.named_reference(name.start..name.end());
                    return name.next(cut).end();
                }
            }
            b"distinct" if token.next(cut).text == "[" && third().next(cut).text == "]" => {
                let range = token.start..third().next(cut).end();
                let key = &cut.text[range.clone()];
                self.reader.define_identity(key);
                return self.reader.cut.named_reference(range);
            }
            b"sym_name" if third().first() == b'"' => {
                _ = operation.symbol.get_or_insert(third().text)
            }
            b"function_type" => operation.has_signature = true,
            _ => {}
        }
        token.end()
    }
}
