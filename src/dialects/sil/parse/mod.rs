//! From text to the store, by way of tree-sitter.

mod body;
mod instruction;
mod spelling;

use super::lex;
use super::node::{Kind, SEPARATOR, TYPE_MARK, UNTYPED};
use super::types::{Declarations, infer_result_types};
use crate::dialects::parsing::parse_tree;
use crate::ir::{Build, Builder, NodeId, ParseError, Spot, Store};
use spelling::Speller;
use std::ops::Range;
use tree_sitter::{Language, Node, TreeCursor};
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
    /// By the grammar's number for a kind.
    sorts: Vec<Sort>,
    out: Builder,
    speller: Speller,
    /// Whether the first operand that shows the module's style has a type.
    writes_types: Option<bool>,
}

pub(super) fn parse(source: &str) -> Result<Store, ParseError> {
    let language = language();
    let tree = parse_tree(&language, source)?;
    let kinds = (0..language.node_kind_count() as u16).map(|id| language.node_kind_for_id(id).unwrap_or_default());
    let sorts: Vec<Sort> = kinds.map(Sort::named).collect();
    let items: Vec<Node> = tree.root_node().children(&mut tree.walk()).collect();
    let declared = items.iter().filter(|item| sorts[usize::from(item.kind_id())] == Sort::Declaration);
    let speller = Speller::new(Declarations::read(declared.map(|item| &source[item.byte_range()])));
    let mut reader = Reader { source, sorts, out: Builder::new(Kind::Module), speller, writes_types: None };
    reader.module(&items)?;
    infer_result_types(&mut reader.out, reader.speller.finish());
    Ok(reader.out.finish())
}

impl<'a> Reader<'a> {
    fn sort(&self, node: Node) -> Sort {
        self.sorts[usize::from(node.kind_id())]
    }

    fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    fn module(&mut self, items: &[Node]) -> Result<(), ParseError> {
        let mut done = 0;
        for &item in items {
            let (node, own) = match self.sort(item) {
                Sort::Function => self.function(&mut item.walk())?,
                Sort::Declaration => match self.declaration(item) {
                    Some(node) => (node, self.text(item).to_owned()),
                    None => continue,
                },
                _ => continue,
            };
            self.annotate(node, done..item.start_byte(), &own);
            self.out.put(node, Spot::Last(self.out.root()));
            done = item.end_byte();
        }
        let style = if self.writes_types == Some(false) { UNTYPED } else { "" };
        self.annotate(self.out.root(), done..self.source.trim_end().len().max(done), style);
        Ok(())
    }

    /// Gives a node the text above it, without the comment on the last line of the item before.
    fn annotate(&mut self, node: NodeId, above: Range<usize>, own: &str) {
        let text = &self.source[above.clone()];
        let lead = match text.split_once('\n').unwrap_or((text, "")) {
            (first, rest) if above.start > 0 && (first.trim().is_empty() || first.trim().starts_with("//")) => rest,
            _ => text,
        };
        let note = self.out.intern(&format!("{}{SEPARATOR}{own}", lead.trim_end_matches([' ', '\t'])));
        self.out.set_note(node, note);
    }

    /// A declaration that no function depends on gets no node, and stays in the text above the next one.
    fn declaration(&mut self, item: Node) -> Option<NodeId> {
        let (name, meaning) = self.speller.declaration(self.text(item))?;
        let (name, meaning) = (self.out.intern(&name), self.out.intern(&meaning));
        let node = self.out.at(item.start_byte()).make(Kind::Declaration, name);
        self.out.set_extra(node, meaning);
        Some(node)
    }

    /// A function, and its header with its lines of effects.
    fn function(&mut self, cursor: &mut TreeCursor) -> Result<(NodeId, String), ParseError> {
        let item = cursor.node();
        let parts: Vec<Node> = item.children(cursor).collect();
        let part = |sort| parts.iter().copied().find(|&part| self.sort(part) == sort).expect("the grammar requires it");
        let (symbol, ty) = (part(Sort::Symbol), part(Sort::Type));
        let has_body = ty.end_byte() < item.end_byte() && self.text(item).ends_with('}');

        let attributes = lex::squeeze(&self.source[item.start_byte()..symbol.start_byte()]);
        let written = lex::squeeze(&self.text(ty)[1..]);
        let mut header = format!("{attributes} {} : ${written}", self.text(symbol));
        for &effect in parts.iter().filter(|&&part| self.sort(part) == Sort::Effect) {
            header.extend(["\n", self.text(effect)]);
        }
        let (attributes, ty) = self.speller.header(&attributes, &written, has_body);
        let (name, extra) = (self.out.intern(&self.text(symbol)[1..]), format!("{attributes}{TYPE_MARK}{ty}"));
        let extra = self.out.intern(&extra);
        let function =
            self.out.at(item.start_byte()).make(if has_body { Kind::Function } else { Kind::Prototype }, name);
        self.out.set_extra(function, extra);

        let blocks: Vec<Node> = parts.into_iter().filter(|&part| self.sort(part) == Sort::Block).collect();
        self.body(function, &blocks)?;
        Ok((function, header))
    }
}

/// Where the SIL in a text starts: at the first line that only SIL has, or at the comments and Swift declarations
/// right above it.
pub(super) fn start(text: &str) -> Option<usize> {
    let is_sil = |line: &str| match lex::word(line.trim_start()) {
        ("sil_stage", _) => true,
        ("sil" | "sil_global" | "sil_vtable" | "sil_witness_table", rest) => rest.contains(['@', '{']),
        _ => false,
    };
    let mut candidates = memchr::memmem::find_iter(text.as_bytes(), "sil").filter_map(|at| {
        let before = text[..at].trim_end_matches([' ', '\t']);
        (before.is_empty() || before.ends_with('\n')).then_some(before.len())
    });
    let first = candidates.find(|&at| text[at..].lines().next().is_some_and(is_sil))?;
    // A prompt, a banner or a diagnostic ends the search upwards.
    let is_foreign = |line: &str| {
        let is_diagnostic = [": warning: ", ": error: ", ": note: "].iter().any(|mark| line.contains(mark));
        let is_swift = line.starts_with([' ', '\t', '/', '*', '{', '}', '@']) || SWIFT.contains(&lex::word(line).0);
        let is_banner = ["***", "Run ", "|", "^"].iter().any(|start| line.trim_start().starts_with(start));
        !line.starts_with("//") && (is_diagnostic || is_banner || !is_swift && !line.trim().is_empty())
    };
    let mut above = text[..first].split_inclusive('\n').rev().take_while(|line| !is_foreign(line)).collect::<Vec<_>>();
    // What is indented under a foreign line belongs to it.
    let has_foreign = above.iter().map(|line| line.len()).sum::<usize>() < first;
    while has_foreign && above.pop_if(|line| line.starts_with([' ', '\t'])).is_some() {}
    Some(first - above.iter().map(|line| line.len()).sum::<usize>())
}

/// The words with which a line above the first function may start.
const SWIFT: &[&str] = &[
    "import",
    "typealias",
    "struct",
    "enum",
    "class",
    "actor",
    "protocol",
    "extension",
    "func",
    "var",
    "let",
    "case",
    "public",
    "package",
    "open",
    "internal",
    "fileprivate",
    "private",
    "final",
    "indirect",
    "init",
    "deinit",
    "associatedtype",
    "precedencegroup",
    "prefix",
    "infix",
    "postfix",
    "sil_scope",
    "sil_property",
];
