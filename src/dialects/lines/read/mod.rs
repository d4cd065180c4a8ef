//! Building the tree. Each dialect scans its own syntax, cuts each line, and tells the reader what the line is.

mod names;

use super::cut::{Cut, Name, line_end, run_end};
use super::definitions::{Class, Definitions};
use super::scopes::Scopes;
use super::template::{HOLE, Meaning, Span, first_reserved};
use super::{Kind, Lines, references};
use crate::ir::{Build, Builder, InsertPoint, NodeId, ParseError, Store, Sym};
use crate::text::{limits, paste};
use compact_str::CompactString;
use rustc_hash::FxHashMap;
use std::mem::take;
use std::ops::Range;

/// The most holes in one template, which bounds the time to print one child.
const HOLES: usize = 64;

/// A function's body or a region, while it is open.
struct Body {
    node: NodeId,
    block: Option<NodeId>,
    /// The results of its operation.
    results: Vec<(Sym, NodeId)>,
}

/// Each method that adds a line takes it from `cut`, given the end of its last token, and returns where to go on.
pub(crate) struct Reader<'t> {
    pub cut: Cut<'t>,
    /// What starts a comment that is part of the meaning of the line below it, if any is.
    pub meaningful_comment: Option<&'static str>,
    lines: &'t Lines,
    ir: Builder,
    /// The template of the lines that are shown above the next one, each with its line break.
    asides: String,
    /// The meaning of each template so far, by symbol. Most lines repeat another but for their names.
    meanings: Vec<Option<Sym>>,
    meaning: Meaning,
    scopes: Scopes,
    /// Names that come into scope when the operation ends, and when its next region opens.
    results: Vec<(Sym, NodeId)>,
    arguments: Vec<(Sym, NodeId)>,
    bodies: Vec<Body>,
    function: Option<NodeId>,
    /// What a continuation or a region would belong to.
    owner: Option<NodeId>,
    definitions: Definitions<'t>,
    /// The lines that definitions may explain, each after its function.
    referring: Vec<(Option<NodeId>, NodeId)>,
    /// The body of each function, by name.
    named_bodies: FxHashMap<Sym, NodeId>,
    block_addresses: Vec<(NodeId, &'t str)>,
}

pub(super) fn read(lines: &Lines, text: &str) -> Result<Store, ParseError> {
    if let Some(offset) = first_reserved(text) {
        return Err(error(offset, "a control character does not belong here"));
    }
    let mut reader = Reader {
        cut: Cut::new(text, lines.comment),
        meaningful_comment: None,
        lines,
        ir: Builder::for_text(Kind::Module, text.len()),
        asides: String::new(),
        meanings: Vec::new(),
        meaning: Meaning::new(lines.spacing),
        scopes: Scopes::default(),
        results: Vec::new(),
        arguments: Vec::new(),
        bodies: Vec::new(),
        function: None,
        owner: None,
        definitions: Definitions::default(),
        referring: Vec::new(),
        named_bodies: FxHashMap::default(),
        block_addresses: Vec::new(),
    };
    (lines.read)(&mut reader)?;
    reader.finish()
}

pub(crate) fn error(offset: usize, message: impl Into<String>) -> ParseError {
    ParseError {
        offset,
        message: message.into(),
    }
}

/// The error for a closing brace or a label that stands outside any function.
pub(crate) fn stray(offset: usize) -> ParseError {
    error(
        offset,
        "this belongs in a function whose first line is missing or mistyped",
    )
}

/// The error for the start of a function within another.
pub(crate) fn unended(offset: usize) -> ParseError {
    error(offset, "the function above has no end")
}

fn without_last_break(asides: &str) -> &str {
    asides.trim_end_matches(['\n', Span::Code as u8 as char])
}

/// What is not code.
impl<'t> Reader<'t> {
    /// Keeps the comments from `at` on, to show above the next line, and returns where that starts.
    #[inline]
    pub fn skip_comments(&mut self, mut at: usize) -> usize {
        let text = self.cut.text;
        loop {
            at = run_end(text, at, |byte| byte.is_ascii_whitespace());
            let Some(end) = self.cut.comment_end(at) else {
                return at;
            };
            match self.meaningful_comment {
                Some(start) if text[at..].starts_with(start) => {
                    self.asides.extend([text[at..end].trim_ascii_end(), "\n"]);
                }
                _ => self.aside(at..end),
            }
            at = end;
        }
    }

    /// Refuses a text from which someone has cut lines. Its `...` would pass for an unknown instruction, and the lost
    /// lines for code that a pass removed.
    pub fn refuse_ellipsis(&self) -> Result<(), ParseError> {
        match paste::first_ellipsis(self.cut.text) {
            Some(offset) => Err(error(offset, "lines seem to be left out here")),
            None => Ok(()),
        }
    }

    /// Keeps lines that mean nothing in themselves, to show above the next one.
    pub fn aside(&mut self, range: Range<usize>) {
        self.asides.push(Span::Detail as u8 as char);
        let (text, mut at) = (&self.cut.text[..range.end], range.start);
        while at < range.end {
            let end = line_end(text, at);
            let escapes = &self.cut.escapes;
            self.asides
                .extend(match escapes.binary_search_by_key(&end, |&(at, _)| at) {
                    Ok(index) => [&text[at..end], escapes[index].1],
                    Err(_) => [text[at..end].trim_ascii_end(), "\n"],
                });
            at = end + 1;
        }
        self.asides.push(Span::Code as u8 as char);
    }

    /// Takes what was cut as what `key` stands for. It counts where it is used, and not where it stands.
    pub fn define(&mut self, key: &'t str, class: Class, end: usize) -> usize {
        let stop = self.cut.finish(end);
        let mut template = take(&mut self.cut.template);
        for name in &self.cut.names {
            template = template.replacen(HOLE, &name.spelling, 1);
        }
        let text = &self.cut.text[self.cut.start..end];
        self.definitions.add(key, class, text, template);
        stop
    }

    /// Says that `key` is an object with an identity, and nothing more to it.
    pub fn define_identity(&mut self, key: &'t str) {
        self.definitions
            .add(key, Class::Distinct, "", "distinct".into());
    }

    /// Says that `key` stands for this text.
    pub fn define_as(&mut self, key: &'t str, meaning: &str) {
        if self.definitions.text(key).is_none() {
            self.definitions.add(key, Class::Named, "", meaning.into());
        }
    }

    /// Gives the references so far their meanings, and forgets the definitions, as at the end of a file.
    pub fn end_module(&mut self) {
        let (definitions, referring) = (take(&mut self.definitions), take(&mut self.referring));
        references::resolve(self.lines, &mut self.ir, &definitions, referring);
    }
}

/// Functions, regions and blocks.
impl<'t> Reader<'t> {
    pub fn is_in_function(&self) -> bool {
        self.function.is_some()
    }

    pub fn open_function(&mut self, name: &str, opcode: &str, end: usize) -> usize {
        let (name, parent) = (self.ir.intern(name), self.container());
        self.ir.at(self.cut.start);
        let function = self.child(Kind::Function, name, parent);
        self.function = Some(function);
        self.named_bodies.entry(name).or_insert(function);
        self.scopes.open();
        let (_, stop) = self.add(Kind::Header, opcode, function, end);
        self.enter(function);
        stop
    }

    /// Names the function that is open, where its name comes after its body.
    pub fn name_function(&mut self, name: &str) {
        if let Some(function) = self.function {
            let name = self.ir.intern(name);
            self.ir.set_text(function, name);
        }
    }

    /// Opens a function that only gives context to the code of this dialect, as a statement with a region.
    pub fn open_foreign_function(&mut self, name: &str, opcode: &str, end: usize) -> usize {
        self.scopes.open();
        let (parent, name) = (self.container(), self.ir.intern(name));
        let (statement, stop) = self.add(Kind::Statement, opcode, parent, end);
        let region = self.child(Kind::Region, Sym::EMPTY, statement);
        self.named_bodies.insert(name, region);
        self.enter(region);
        stop
    }

    /// Opens a region of the last statement.
    pub fn open_region(&mut self) -> Result<(), ParseError> {
        if self.bodies.len() >= limits::NESTING / 3 {
            return Err(ParseError::too_deep(self.cut.start));
        }
        let owner = self.owner.expect("a region follows a line");
        let region = self.child(Kind::Region, Sym::EMPTY, owner);
        if self.lines.scoped {
            self.scopes.open();
        }
        self.enter(region);
        Ok(())
    }

    fn enter(&mut self, node: NodeId) {
        for (name, binder) in self.arguments.drain(..) {
            self.scopes.define(&mut self.ir, name, binder);
        }
        self.bodies.push(Body {
            node,
            block: None,
            results: take(&mut self.results),
        });
        self.owner = None;
    }

    /// Ends the innermost region or function body. Its closing line is a continuation, or the function's end.
    pub fn close_body(&mut self, ends_scope: bool) {
        let body = self.bodies.pop().expect("a body is open");
        if ends_scope {
            self.scopes.close();
        }
        self.results = body.results;
        self.owner = match Kind::of(&self.ir, body.node) {
            Kind::Function => Some(body.node),
            _ => self.ir.parent(body.node),
        };
        // Comments at the end of a body are printed with its closing line, which is indented less.
        if !self.asides.is_empty() {
            let detail = Span::Detail as u8 as char;
            let indented = take(&mut self.asides).replace('\n', "\n  ");
            self.asides = indented.replacen(detail, &format!("{detail}  "), 1);
            if let Some(last) = self.asides.rfind("\n  ") {
                self.asides.replace_range(last..last + 3, "\n");
            }
        }
    }

    /// Ends the function after [`Reader::close_body`], with a closing line that may be empty.
    pub fn close_function(&mut self, end: usize) -> usize {
        let function = self.function.expect("a function is open");
        let stop = self.cut.finish(end);
        let template = take(&mut self.asides) + &self.cut.template;
        self.meaning.clear();
        references::mean(self.lines, &template, &mut self.meaning);
        if matches!(&*self.meaning.text, "" | "}") {
            let note = self.ir.intern(&template);
            self.ir.set_note(function, note);
            if self.cut.refers {
                self.referring.push((self.function, function));
            }
        } else {
            self.cut.template = template;
            let line = self.child(Kind::Continuation, Sym::EMPTY, function);
            self.fill_line(line);
        }
        (self.function, self.owner) = (None, None);
        stop
    }

    /// Starts a block. What was cut is what follows its name.
    pub fn label(&mut self, name: &str, end: usize) -> usize {
        let stop = self.cut.finish(end);
        // The name is printed first, so the comments above it go below it.
        if !self.asides.is_empty() {
            let asides = take(&mut self.asides);
            let comments = without_last_break(&asides);
            Span::Detail.push(&mut self.cut.template, "\n");
            self.cut.template.push_str(comments);
        }
        self.ir.at(self.cut.start.saturating_sub(name.len()));
        let block = self.block(name);
        self.fill_line(block);
        stop
    }

    /// Starts a block that has no label in the text.
    pub fn block(&mut self, name: &str) -> NodeId {
        let (text, top) = (self.ir.intern(name), self.bodies.len() - 1);
        let block = self.child(Kind::Block, text, self.bodies[top].node);
        let spelling =
            CompactString::from_iter([self.lines.sigils.1, (self.lines.reference)(name)]);
        let key = self.key(&spelling);
        self.scopes.define(&mut self.ir, key, block);
        (self.bodies[top].block, self.owner) = (Some(block), None);
        block
    }

    /// Ends the block that is open, and says whether one was.
    pub fn close_block(&mut self) -> bool {
        let block = self.bodies.last_mut().and_then(|body| body.block.take());
        block.is_some()
    }

    /// Whether a block is open.
    pub fn is_in_block(&self) -> bool {
        self.bodies.last().is_some_and(|body| body.block.is_some())
    }

    /// The node that takes the next statement.
    fn container(&self) -> NodeId {
        let body = self.bodies.last();
        body.map_or(self.ir.root(), |body| body.block.unwrap_or(body.node))
    }
}

/// Lines.
impl<'t> Reader<'t> {
    pub fn statement(&mut self, opcode: &str, end: usize) -> usize {
        let (statement, stop) = self.add(Kind::Statement, opcode, self.container(), end);
        self.owner = Some(statement);
        stop
    }

    /// Adds a further line to the last statement.
    pub fn continuation(&mut self, end: usize) -> usize {
        let owner = self.owner.expect("a continuation follows a line");
        self.add(Kind::Continuation, "", owner, end).1
    }

    /// Brings the results of the last operation into scope.
    pub fn end_operation(&mut self) {
        for (name, binder) in self.results.drain(..) {
            self.scopes.define(&mut self.ir, name, binder);
        }
    }

    fn add(&mut self, kind: Kind, opcode: &str, parent: NodeId, end: usize) -> (NodeId, usize) {
        let stop = self.cut.finish(end);
        if !self.asides.is_empty() {
            self.cut.template.insert_str(0, &take(&mut self.asides));
        }
        let text = self.ir.intern(opcode);
        self.ir.at(self.cut.start);
        let node = self.child(kind, text, parent);
        self.fill_line(node);
        (node, stop)
    }

    fn fill_line(&mut self, line: NodeId) {
        let (template, names) = (take(&mut self.cut.template), take(&mut self.cut.names));
        let (mut node, mut rest, mut unplaced) = (line, &*template, &*names);
        while unplaced.len() > HOLES {
            let end = rest.match_indices(HOLE).nth(HOLES).map_or(0, |(at, _)| at);
            self.fill(node, &rest[..end], &unplaced[..HOLES]);
            (rest, unplaced) = (&rest[end..], &unplaced[HOLES..]);
            node = self.child(Kind::Overflow, Sym::EMPTY, line);
        }
        self.fill(node, rest, unplaced);
        (self.cut.template, self.cut.names) = (template, names);
    }

    fn fill(&mut self, node: NodeId, template: &str, names: &[Name<'t>]) {
        let note = self.ir.intern(template);
        if note.index() >= self.meanings.len() {
            self.meanings.resize(2 * note.index() + 64, None);
        }
        let extra = *self.meanings[note.index()].get_or_insert_with(|| {
            self.meaning.clear();
            references::mean(self.lines, template, &mut self.meaning);
            self.ir.intern(&self.meaning.text)
        });
        self.ir.set_extra(node, extra);
        if note != extra {
            self.ir.set_note(node, note);
        }
        if self.cut.refers {
            self.referring.push((self.function, node));
        }
        for name in names {
            self.name(node, name);
        }
    }

    #[inline]
    fn child(&mut self, kind: Kind, text: Sym, parent: NodeId) -> NodeId {
        let node = self.ir.make(kind, text);
        self.ir.put(node, InsertPoint::Last(parent));
        node
    }

    fn finish(mut self) -> Result<Store, ParseError> {
        if !self.bodies.is_empty() {
            let what = if self.is_in_function() {
                "function"
            } else {
                "region"
            };
            let end = self.cut.text.trim_end().len();
            return Err(error(end, format!("the input ends inside a {what}")));
        }
        self.end_module();
        self.link_block_addresses();
        let trailer = without_last_break(&self.asides);
        let (root, trailer) = (self.ir.root(), self.ir.intern(trailer));
        self.ir.set_note(root, trailer);
        Ok(self.ir.finish())
    }
}
