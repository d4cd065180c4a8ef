//! The reader that all line-based IRs share.

use super::cut::{Cut, HOLE, Name};
use super::{Kind, Line, Lines, is_number, offset_in};
use crate::ir::{Build, Builder, InsertPoint, NodeId, ParseError, Store, Sym};
use crate::text::limits;
use rustc_hash::FxHashMap;

/// The most holes in one template, which bounds the time to print one child.
const HOLES: usize = 64;

/// A function's body or a region, while it is open.
struct Frame {
    node: NodeId,
    block: Option<NodeId>,
    /// How many definitions and waiting uses there were when it opened.
    defined: usize,
    waiting: usize,
}

struct Reader<'t> {
    lines: &'t Lines,
    text: &'t str,
    ir: Builder,
    cut: Cut<'t>,
    frames: Vec<Frame>,
    function: Option<NodeId>,
    statement: Option<NodeId>,
    names: FxHashMap<&'t str, NodeId>,
    /// Each definition in the open frames, with the one that it hides.
    defined: Vec<(&'t str, Option<NodeId>)>,
    /// Uses that come before their definition, if they have one.
    waiting: Vec<(NodeId, &'t str)>,
}

pub(super) fn read(lines: &Lines, text: &str) -> Result<Store, ParseError> {
    if let Some(offset) = text.find(HOLE) {
        return Err(ParseError {
            offset,
            message: "a control character does not belong here".into(),
        });
    }
    let mut reader = Reader {
        lines,
        text,
        ir: Builder::new(Kind::Module),
        cut: Cut::default(),
        frames: Vec::new(),
        function: None,
        statement: None,
        names: FxHashMap::with_capacity_and_hasher(
            text.len().min(1 << 16) / 64,
            Default::default(),
        ),
        defined: Vec::new(),
        waiting: Vec::new(),
    };
    for line in text.lines() {
        reader.line(line.trim_ascii_end())?;
    }
    reader.finish()
}

impl<'t> Reader<'t> {
    fn line(&mut self, whole: &'t str) -> Result<(), ParseError> {
        let line = (self.lines.trim)(whole);
        if line.is_empty() {
            return Ok(());
        }
        let offset = offset_in(self.text, line);
        let fail = |message: String| Err(ParseError { offset, message });
        self.ir.at(offset);
        match (self.lines.classify)(line, self.function.is_some()) {
            Line::Function(_) if self.function.is_some() => {
                return fail("the function above has no end".into());
            }
            Line::Function(name) => self.open_function(name, line),
            Line::Label { key, name, rest } if !self.frames.is_empty() => {
                self.label(key, name, rest)
            }
            Line::Statement | Line::Label { .. } => drop(self.statement(line)),
            Line::Open if self.frames.len() >= limits::NESTING / 3 => {
                return Err(ParseError::too_deep(offset));
            }
            Line::Open => {
                let statement = self.statement(line);
                self.open_region(statement);
            }
            Line::Continuation => match self.statement {
                Some(statement) => {
                    let margin = (self.lines.indents.1 as usize).min(offset_in(whole, line));
                    self.add(Kind::Continuation, Sym::EMPTY, statement, &whole[margin..]);
                }
                None => drop(self.statement(line)),
            },
            Line::Close { .. } if self.frames.is_empty() => {
                return fail(
                    "this belongs in a function whose first line is missing or mistyped".into(),
                );
            }
            Line::Close { reopens } => self.close(line, reopens),
            Line::Lead => {
                self.cut.meant.extend([line, "\n"]);
                self.cut.shown.extend([line, "\n"]);
            }
            Line::Aside => self.cut.shown.extend([line, "\n"]),
            Line::Skip => {}
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Store, ParseError> {
        if !self.frames.is_empty() {
            let what = if self.function.is_some() {
                "function"
            } else {
                "region"
            };
            let message = format!("the input ends inside a {what}");
            return Err(ParseError {
                offset: self.text.trim_end().len(),
                message,
            });
        }
        self.resolve(0);
        let (root, trailer) = (self.ir.root(), self.ir.intern(self.cut.shown.trim_end()));
        self.ir.set_note(root, trailer);
        Ok(self.ir.finish())
    }

    fn child(&mut self, kind: Kind, text: Sym, parent: NodeId) -> NodeId {
        let node = self.ir.make(kind, text);
        self.ir.put(node, InsertPoint::Last(parent));
        node
    }

    /// Adds a node for a line, with a child for each name in it.
    fn add(&mut self, kind: Kind, text: Sym, parent: NodeId, line: &'t str) -> NodeId {
        let top = self.child(kind, text, parent);
        let mut cut = std::mem::take(&mut self.cut);
        cut.start(line);
        (self.lines.cut)(&mut cut, matches!(kind, Kind::Header | Kind::Block));
        cut.finish();
        if kind == Kind::Block {
            // Without its colon, a plain label means the same as none.
            cut.meant
                .truncate(cut.meant.trim_end_matches([':', ' ', '{']).len());
        }
        let has_note = cut.shown != cut.meant;
        let (mut node, mut meant, mut shown, mut names) =
            (top, &*cut.meant, &*cut.shown, &*cut.names);
        while names.len() > HOLES {
            let split = |template: &str| {
                template
                    .match_indices(HOLE)
                    .nth(HOLES)
                    .map_or(0, |(at, _)| at)
            };
            let (meant_end, shown_end) = (split(meant), split(shown));
            self.fill(
                node,
                &meant[..meant_end],
                has_note.then(|| &shown[..shown_end]),
                &names[..HOLES],
            );
            (meant, shown, names) = (&meant[meant_end..], &shown[shown_end..], &names[HOLES..]);
            node = self.child(Kind::Overflow, Sym::EMPTY, top);
        }
        self.fill(node, meant, has_note.then_some(shown), names);
        cut.clear();
        self.cut = cut;
        top
    }

    fn fill(&mut self, node: NodeId, meant: &str, shown: Option<&str>, names: &[Name<'t>]) {
        let extra = self.ir.intern(meant);
        self.ir.set_extra(node, extra);
        if let Some(shown) = shown {
            let note = self.ir.intern(shown);
            self.ir.set_note(node, note);
        }
        for &Name { spelling, defines } in names {
            self.ir.at(offset_in(self.text, spelling));
            let key = spelling.strip_prefix('%').unwrap_or(spelling);
            let is_local_label = self.lines.scoped && key.starts_with('^');
            let may_refer = !is_local_label && (!defines || self.lines.reassigns);
            match may_refer.then(|| self.names.get(key)).flatten() {
                Some(&target) => {
                    let user = self.ir.make_use(Kind::Use, target);
                    self.ir.put(user, InsertPoint::Last(node));
                }
                None if defines => {
                    let text = self.ir.intern(spelling);
                    let binder = self.child(Kind::Binder, text, node);
                    self.define(key, binder);
                }
                None => {
                    let text = self.ir.intern(spelling);
                    let user = self.child(Kind::Use, text, node);
                    self.waiting.push((user, key));
                }
            }
        }
    }

    fn define(&mut self, key: &'t str, node: NodeId) {
        let hidden = self.names.insert(key, node);
        self.defined.push((key, hidden));
    }

    /// Links the waiting uses from this index on, where their definitions have come.
    fn resolve(&mut self, from: usize) {
        for (user, key) in self.waiting.split_off(from) {
            match self.names.get(key) {
                Some(&target) => self.ir.link(user, target),
                None if self.function.is_some() => self.waiting.push((user, key)),
                None => {}
            }
        }
    }

    fn enter(&mut self, node: NodeId) {
        self.frames.push(Frame {
            node,
            block: None,
            defined: self.defined.len(),
            waiting: self.waiting.len(),
        });
        self.statement = None;
    }

    fn open_function(&mut self, name: &str, line: &'t str) {
        let (name, parent) = (self.ir.intern(name), self.container());
        let function = self.child(Kind::Function, name, parent);
        self.enter(function);
        self.function = Some(function);
        let opcode = self.ir.intern((self.lines.opcode)(line));
        self.add(Kind::Header, opcode, function, line);
    }

    fn open_region(&mut self, statement: NodeId) {
        let region = self.child(Kind::Region, Sym::EMPTY, statement);
        self.enter(region);
    }

    fn label(&mut self, key: &'t str, name: &str, rest: &'t str) {
        self.cut.clear();
        let (name, top) = (self.ir.intern(name), self.frames.len() - 1);
        let block = self.add(Kind::Block, name, self.frames[top].node, rest);
        self.define(key, block);
        self.frames[top].block = Some(block);
        self.statement = None;
    }

    fn statement(&mut self, line: &'t str) -> NodeId {
        let (opcode, parent) = (self.ir.intern((self.lines.opcode)(line)), self.container());
        let statement = self.add(Kind::Statement, opcode, parent, line);
        *self.statement.insert(statement)
    }

    /// The node that takes the next statement.
    fn container(&mut self) -> NodeId {
        let Some(&Frame { node, block, .. }) = self.frames.last() else {
            return self.ir.root();
        };
        let labels_its_entry = self.lines.braced_blocks || self.lines.successors.is_some();
        block.unwrap_or_else(|| {
            if self.function.is_none() || labels_its_entry {
                node
            } else {
                self.entry(node)
            }
        })
    }

    /// Opens the entry block that has no label. In LLVM, it takes the number after those of the parameters.
    fn entry(&mut self, parent: NodeId) -> NodeId {
        let since = self.frames.last().map_or(0, |frame| frame.defined);
        let number = self.defined[since..]
            .iter()
            .filter(|(key, _)| is_number(key))
            .count();
        let name = if self.lines.scoped {
            "bb0".to_owned()
        } else {
            number.to_string()
        };
        let text = self.ir.intern(&name);
        let block = self.child(Kind::Block, text, parent);
        self.frames.last_mut().expect("a frame is open").block = Some(block);
        block
    }

    fn close(&mut self, line: &'t str, reopens: bool) {
        self.cut.clear();
        self.statement = None;
        if self.lines.braced_blocks
            && self
                .frames
                .last_mut()
                .and_then(|frame| frame.block.take())
                .is_some()
        {
            return;
        }
        let Some(frame) = self.frames.pop() else {
            return;
        };
        let ends_function = self.function == Some(frame.node);
        if ends_function || self.lines.scoped {
            self.resolve(frame.waiting);
            for (key, hidden) in self.defined.drain(frame.defined..).rev() {
                match hidden {
                    Some(hidden) => self.names.insert(key, hidden),
                    None => self.names.remove(key),
                };
            }
        }
        if ends_function {
            self.link_entry(&frame);
            let note = self.ir.intern(line);
            self.ir.set_note(frame.node, note);
            self.function = None;
        } else if let Some(statement) = self.ir.parent(frame.node) {
            self.add(Kind::Continuation, Sym::EMPTY, statement, line);
            if reopens {
                self.open_region(statement);
            }
        }
    }

    /// An entry without a label has no spelling in the text to file it under, yet phis name it.
    fn link_entry(&mut self, body: &Frame) {
        let entry = self
            .ir
            .children(body.node)
            .find(|&child| Kind::of(&self.ir, child) == Kind::Block);
        for (user, key) in self.waiting.split_off(body.waiting) {
            if let Some(entry) = entry.filter(|&entry| self.ir.str(self.ir.text(entry)) == key) {
                self.ir.link(user, entry);
            }
        }
    }
}
