//! SIL as text, in the style and with the names of the input.

use super::Sil;
use super::lex::{self, Lexeme};
use super::locations;
use super::node::{Kind, View, halves};
use super::op::Op;
use crate::ir::{Layout, NodeId, Printer, Store, Sym, Syntax};

/// Up to this many holes, an instruction's template is searched anew for each.
const FEW_HOLES: usize = 16;
/// Without details, a type shows no more bytes than this.
const LONGEST_TYPE: usize = 1000;

impl Syntax for Sil {
    fn layout(&self, ir: &Store, node: NodeId) -> Layout {
        match Kind::of(ir, node) {
            Kind::Declaration | Kind::Prototype | Kind::Function | Kind::Block => Layout::line(0),
            Kind::Instruction => Layout::line(2),
            _ => Layout::INLINE,
        }
    }

    fn open(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        let name = ir.str(ir.name(node));
        match Kind::of(ir, node) {
            Kind::Module | Kind::Instruction => {}
            Kind::Declaration => lines(halves(ir, node).1, out),
            Kind::Prototype | Kind::Function => header(ir, node, out),
            Kind::Block | Kind::Edge => _ = out.token("label", name),
            Kind::Parameter => {
                out.token("value", name).word(" ").word(":").word(" ");
                code(ir.ownership(node), "ownership", out);
                written_type(ir.str(ir.note(node)), out);
            }
            Kind::Result => _ = out.token("result", name),
            Kind::Operand => operand_type(ir, ir.note(node), out.token("value", name)),
            Kind::Undef => operand_type(ir, ir.text(node), out.token("keyword", "undef")),
            Kind::List => _ = out.word("("),
        }
    }

    fn gap(&self, ir: &Store, parent: NodeId, child: NodeId, out: &mut Printer) {
        let previous = ir.prev(child);
        match (Kind::of(ir, parent), Kind::of(ir, child)) {
            (Kind::Module, _) => lead(halves(ir, child).0, out),
            (Kind::Function, _) if previous.is_some() => _ = out.line(0),
            (Kind::Block, Kind::Instruction) => end_label(ir, previous, out),
            (Kind::Instruction, Kind::Result) if previous.is_none() => {
                let has_several = ir.next(child).is_some_and(|next| ir.is(next, Kind::Result));
                out.word(if has_several { "(" } else { "" });
            }
            (Kind::Block | Kind::Edge, _) if previous.is_none() => _ = out.word("("),
            (Kind::Block | Kind::Edge | Kind::List, _) | (_, Kind::Result)
                if previous.is_some() =>
            {
                out.word(",").word(" ");
            }
            (Kind::Instruction, _) => segment(ir, parent, previous, out),
            _ => {}
        }
    }

    fn close(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        match Kind::of(ir, node) {
            Kind::Module => lead(halves(ir, node).0, out),
            Kind::Function => _ = out.line(0).word("}"),
            Kind::Block => end_label(ir, ir.last(node), out),
            Kind::Instruction => {
                segment(ir, node, ir.last(node), out);
                if out.details() {
                    out.token("location", locations::written(ir, node));
                }
            }
            Kind::Edge if ir.first(node).is_none() => {}
            Kind::Edge | Kind::List => _ = out.word(")"),
            _ => {}
        }
    }

    fn own_words(&self) -> Option<&'static str> {
        Some("undef")
    }

    fn highlights(&self) -> &'static str {
        include_str!("../../../queries/sil/highlights.scm")
    }
}

/// The comments, blank lines, imports and scopes above an item. Each line ends in a line break.
fn lead(text: &str, out: &mut Printer) {
    let details = out.details();
    for line in text
        .lines()
        .filter(|line| details || !line.starts_with("sil_scope"))
    {
        lines(line, out.line(0));
    }
}

/// Text outside functions, of which the first word is a keyword.
fn lines(text: &str, out: &mut Printer) {
    let (keyword, rest) = lex::word(text);
    out.token("keyword", keyword);
    for (lexeme, token) in lex::tokens(rest) {
        for (index, line) in token.split('\n').enumerate() {
            if index > 0 {
                out.line(0);
            }
            out.token(
                kind(lexeme, token, "attribute"),
                line.trim_end_matches('\r'),
            );
        }
    }
}

fn header(ir: &Store, function: NodeId, out: &mut Printer) {
    let (header, effects) = halves(ir, function)
        .1
        .split_once('\n')
        .unwrap_or((halves(ir, function).1, ""));
    let (attributes, rest) = header.split_at(lex::find(header, "@").unwrap_or(0));
    let (name, ty) = rest.split_at(lex::find(rest, ":").unwrap_or(0));
    let (keyword, attributes) = lex::word(attributes);
    code(attributes, "attribute", out.token("keyword", keyword));
    out.token("symbol", name.trim_end()).word(" ");
    code(ty, "attribute", out);
    if ir.is(function, Kind::Function) {
        out.word(" ").word("{");
    }
    if out.details() {
        effects
            .lines()
            .for_each(|effect| _ = out.line(0).token("effect", effect));
    }
}

/// What ends a block's first line, if `last` is the last node on it.
fn end_label(ir: &Store, last: Option<NodeId>, out: &mut Printer) {
    match last.map(|last| Kind::of(ir, last)) {
        None => _ = out.word(":"),
        Some(Kind::Parameter) => _ = out.word(")").word(":"),
        Some(_) => {}
    }
}

fn operand_type(ir: &Store, ty: Sym, out: &mut Printer) {
    if ty != Sym::EMPTY && out.details() {
        written_type(ir.str(ty), out.word(" ").word(":").word(" "));
    }
}

fn written_type(ty: &str, out: &mut Printer) {
    code(ty, "attribute", out.token("type", "$"));
}

/// An instruction's own tokens after the child `previous`.
fn segment(ir: &Store, instruction: NodeId, previous: Option<NodeId>, out: &mut Printer) {
    let before = std::iter::successors(previous, |&child| ir.prev(child));
    let holes = before
        .take_while(|&child| !ir.is(child, Kind::Result))
        .take(FEW_HOLES)
        .count();
    let template = Some(halves(ir, instruction).0)
        .filter(|own| !own.is_empty())
        .unwrap_or(ir.template(instruction));
    if holes == 0 {
        match previous {
            Some(result) if ir.prev(result).is_some() => {
                _ = out.word(")").word(" ").word("=").word(" ")
            }
            Some(result) if ir.text(result) != Sym::EMPTY => _ = out.word(" ").word("=").word(" "),
            _ => {}
        }
        out.token("opcode", ir.str(ir.text(instruction)));
        if !template.is_empty() {
            out.word(" ");
        }
    }
    let text = match previous {
        Some(hole) if holes == FEW_HOLES => {
            lex::segments(&template[bookmark(ir, instruction, template, hole, out)..]).next()
        }
        _ => lex::segments(template).nth(holes),
    };
    own_tokens(ir.op(instruction), text.unwrap_or_default(), out);
}

/// Where a template goes on after a hole. A switch may have thousands, so all are found at once.
fn bookmark(
    ir: &Store,
    instruction: NodeId,
    template: &str,
    hole: NodeId,
    out: &mut Printer,
) -> usize {
    let bookmarks = out.bookmarks();
    if !bookmarks.contains_key(&hole) {
        let (mut segments, mut offset) = (lex::segments(template), 0);
        for hole in ir
            .children(instruction)
            .filter(|&child| !ir.is(child, Kind::Result))
        {
            offset += segments
                .next()
                .map_or(0, |segment| segment.len() + "%".len());
            bookmarks.insert(hole, offset.min(template.len()));
        }
    }
    bookmarks[&hole]
}

/// A stretch of a template. Without details, the type of a callee is left out.
fn own_tokens(op: Op, text: &str, out: &mut Printer) {
    let symbols = if matches!(op, Op::FunctionRef | Op::GlobalAddr) {
        "symbol"
    } else {
        "attribute"
    };
    let has_signature = op.is_call()
        || matches!(
            op,
            Op::FunctionRef | Op::ClassMethod | Op::WitnessMethod | Op::Builtin
        );
    match (has_signature && !out.details())
        .then(|| lex::find(text, " : "))
        .flatten()
    {
        Some(start) => {
            code(&text[..start], symbols, out);
            let rest = lex::find(&text[start..], ", ").map_or("", |end| &text[start + end..]);
            code(
                if rest.starts_with(", $") { "" } else { rest },
                symbols,
                out,
            );
        }
        // A callee's type is most of a module's text and seldom changes, so it is not taken apart.
        None if has_signature
            && !op.is_terminator()
            && let Some(colon) = lex::find(text, ": $") =>
        {
            code(&text[..colon + 2], symbols, out);
            out.token("type", &text[colon + 2..]);
        }
        None => code(text, symbols, out),
    }
}

/// Prints text token by token. `symbols` is the kind of its first `@name`; later ones are a type's attributes.
fn code(text: &str, mut symbols: &'static str, out: &mut Printer) {
    let shown = if out.details() {
        text
    } else {
        &text[..text.floor_char_boundary(LONGEST_TYPE)]
    };
    for (lexeme, token) in lex::tokens(shown) {
        if out.is_full() {
            return;
        }
        let is_uuid = lexeme == Lexeme::String
            && token.len() == 38
            && token.is_ascii()
            && &token[9..10] == "-";
        if is_uuid && !out.details() {
            out.token("string", &[&token[..9], "…", &token[33..]].concat());
        } else {
            out.token(kind(lexeme, token, symbols), token);
        }
        if lexeme == Lexeme::Symbol && symbols == "symbol" {
            symbols = "attribute";
        }
    }
    if shown.len() < text.len() {
        out.token("comment", "…");
    }
}

fn kind(lexeme: Lexeme, token: &str, symbols: &'static str) -> &'static str {
    match lexeme {
        Lexeme::Blank => " ",
        Lexeme::Comment => "comment",
        Lexeme::Word if token.starts_with(|c: char| c.is_ascii_lowercase()) => "word",
        Lexeme::Word => "type",
        Lexeme::Number => "number",
        Lexeme::String => "string",
        Lexeme::Symbol => symbols,
        Lexeme::Member => "member",
        Lexeme::Attribute => "attribute",
        Lexeme::Mark if matches!(token, "$" | "*") => "type",
        Lexeme::Mark => "operator",
    }
}
