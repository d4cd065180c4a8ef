//! From text to the store, by way of tree-sitter.

mod body;
mod declaration;
mod implicit;
mod instruction;
mod order;
mod pieces;
mod spelling;
mod start;

pub(super) use start::start;

use super::lex;
use super::locations::Scopes;
use super::node::{Kind, SEPARATOR, TYPE_MARK, UNTYPED};
use super::types::{Declarations, infer_result_types, swift};
use crate::ir::{Build, Builder, InsertPoint, NodeId, ParseError, Store};
use implicit::Classes;
use std::ops::Range;
use tree_sitter::{Language, Node};
use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_sil() -> *const ();
}

pub(super) fn language() -> Language {
    // SAFETY: the function is the one that tree-sitter generated for this grammar.
    unsafe { LanguageFn::from_raw(tree_sitter_sil) }.into()
}

/// The grammar's nodes that the reader tells apart.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sort {
    Function,
    Declaration,
    Effect,
    Block,
    Label,
    Argument,
    Instruction,
    Result,
    Opcode,
    Value,
    Type,
    Symbol,
    Word,
    Location,
    Comment,
    Other,
}

impl Sort {
    fn named(name: &str) -> Sort {
        match name {
            "function" => Sort::Function,
            "declaration" => Sort::Declaration,
            "effect" => Sort::Effect,
            "block" => Sort::Block,
            "label" => Sort::Label,
            "argument" => Sort::Argument,
            "instruction" => Sort::Instruction,
            "result" => Sort::Result,
            "opcode" => Sort::Opcode,
            "value" => Sort::Value,
            "type" => Sort::Type,
            "symbol" => Sort::Symbol,
            "word" => Sort::Word,
            "location" => Sort::Location,
            "comment" => Sort::Comment,
            _ => Sort::Other,
        }
    }
}

struct Reader<'a> {
    source: &'a str,
    /// Where the piece that is being read starts.
    base: usize,
    /// Where the last item that got a node ends.
    done: usize,
    /// By the grammar's number for a kind.
    sorts: Vec<Sort>,
    out: Builder,
    /// Whether the first operand that shows the module's style has a type.
    writes_types: Option<bool>,
    /// Where the attributes start that stand on lines of their own, above the next declaration.
    attributes: Option<usize>,
    scopes: Scopes<'a>,
    classes: Classes,
}

pub(super) fn parse(source: &str) -> Result<Store, ParseError> {
    if let Some(offset) = source.find(SEPARATOR) {
        return Err(ParseError {
            offset,
            message: "the character U+0000 does not belong here".into(),
        });
    }
    let language = language();
    let kinds = (0..language.node_kind_count() as u16)
        .map(|id| language.node_kind_for_id(id).unwrap_or_default());
    let (sorts, out) = (kinds.map(Sort::named).collect(), Builder::new(Kind::Module));
    let mut reader = Reader {
        source,
        base: 0,
        done: 0,
        sorts,
        out,
        writes_types: None,
        attributes: None,
        scopes: Scopes::default(),
        classes: Classes::default(),
    };
    pieces::for_each(source, |base, tree| {
        reader.base = base;
        tree.root_node()
            .children(&mut tree.walk())
            .try_for_each(|item| reader.item(item))
    })?;
    reader.require_no_attributes()?;
    let style = if reader.writes_types == Some(false) {
        UNTYPED
    } else {
        ""
    };
    let end = source.trim_end().len().max(reader.done);
    reader.annotate(reader.out.root(), end..end, style);

    let mut out = reader.out;
    let declarations = Declarations::of(&out);
    let variables = spelling::respell(&mut out, &declarations);
    order::follow_comments(&mut out, source);
    infer_result_types(&mut out, declarations);
    spelling::drop_implied_types(&mut out, &variables);
    Ok(out.finish())
}

impl<'a> Reader<'a> {
    fn sort(&self, node: Node) -> Sort {
        self.sorts[usize::from(node.kind_id())]
    }

    fn range(&self, node: Node) -> Range<usize> {
        self.base + node.start_byte()..self.base + node.end_byte()
    }

    fn text(&self, node: Node) -> &'a str {
        &self.source[self.range(node)]
    }

    /// The builder, for nodes that start where this one does.
    fn at(&mut self, node: Node) -> &mut Builder {
        self.out.at(self.base + node.start_byte())
    }

    fn item(&mut self, item: Node) -> Result<(), ParseError> {
        match self.sort(item) {
            Sort::Function => {
                self.require_no_attributes()?;
                let (function, header) = self.function(item)?;
                self.annotate(function, self.range(item), &header);
            }
            Sort::Declaration => self.declaration(item),
            _ => {}
        }
        Ok(())
    }

    /// A declaration that has no meaning of its own gets no node, and stays in the text above the next item.
    fn declaration(&mut self, item: Node) {
        let mut range = self.range(item);
        if swift::is_only_attributes(self.text(item)) {
            self.attributes.get_or_insert(range.start);
            return;
        }
        range.start = self.attributes.take().unwrap_or(range.start);
        let text = &self.source[range.clone()];
        self.scopes.define(text);
        if let Some((name, meaning)) = declaration::meaning(text, &mut self.classes) {
            let node = self.make_item(item, Kind::Declaration, &name, &meaning);
            self.annotate(node, range, text);
        }
    }

    fn require_no_attributes(&self) -> Result<(), ParseError> {
        self.attributes.map_or(Ok(()), |offset| {
            let message = "no Swift declaration follows this attribute".into();
            Err(ParseError { offset, message })
        })
    }

    fn make_item(&mut self, item: Node, kind: Kind, name: &str, extra: &str) -> NodeId {
        let (name, extra) = (self.out.intern(name), self.out.intern(extra));
        let node = self.at(item).make(kind, name);
        self.out.set_extra(node, extra);
        self.out.put(node, InsertPoint::Last(self.out.root()));
        node
    }

    /// Gives a node the text above it, without the comment on the last line of the item before.
    fn annotate(&mut self, node: NodeId, range: Range<usize>, own: &str) {
        let text = &self.source[self.done..range.start];
        let lead = match text.split_once('\n').unwrap_or((text, "")) {
            (first, rest)
                if self.done > 0 && (first.trim().is_empty() || first.trim().starts_with("//")) =>
            {
                rest
            }
            _ => text,
        };
        let note = self.out.intern(&format!(
            "{}{SEPARATOR}{own}",
            lead.trim_end_matches([' ', '\t'])
        ));
        self.out.set_note(node, note);
        self.done = range.end;
    }

    /// A function, and its header with its lines of effects.
    fn function(&mut self, item: Node) -> Result<(NodeId, String), ParseError> {
        let parts: Vec<Node> = item.children(&mut item.walk()).collect();
        let part = |sort| {
            parts
                .iter()
                .copied()
                .find(|&part| self.sort(part) == sort)
                .expect("the grammar requires it")
        };
        let (symbol, ty) = (part(Sort::Symbol), part(Sort::Type));
        let has_body = ty.end_byte() < item.end_byte() && self.text(item).ends_with('}');

        let attributes =
            lex::squeeze(&self.source[self.range(item).start..self.range(symbol).start]);
        let name = self.text(symbol)[1..].trim_start();
        let ty = lex::squeeze(&self.text(ty)[1..]);
        let mut header = format!("{attributes} @{name} : ${ty}");
        let mut meaning = attributes;
        for &effect in parts
            .iter()
            .filter(|&&part| self.sort(part) == Sort::Effect)
        {
            if !self.text(effect).contains(':') {
                return Err(ParseError {
                    offset: self.range(effect).start,
                    message: "expected a block, or effects such as `[global: read]`".into(),
                });
            }
            header.extend(["\n", self.text(effect)]);
            meaning.extend(self.text(effect).split_whitespace());
        }
        let kind = if has_body {
            Kind::Function
        } else {
            Kind::Prototype
        };
        let function = self.make_item(item, kind, name, &format!("{meaning}{TYPE_MARK}{ty}"));
        let blocks: Vec<Node> = parts
            .into_iter()
            .filter(|&part| self.sort(part) == Sort::Block)
            .collect();
        self.body(function, &blocks)?;
        Ok((function, header))
    }
}
