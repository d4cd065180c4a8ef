//! The compiler's syntax and, line wrapping aside, its layout.

use super::Flambda;
use super::term::{Kind, function_named, is_closing_call};
use crate::ir::{Layout, NodeId, Printer, Store, Sym, Syntax};

/// With details, a definition goes under its variable when the variable and the location are longer than this.
const ROOM: usize = 44;

fn holder(ir: &Store, node: NodeId) -> Kind {
    ir.parent(node)
        .map_or(Kind::Program, |parent| Kind::of(ir, parent))
}

/// Whether the node takes several lines.
fn is_tall(kind: Kind) -> bool {
    use Kind::*;
    matches!(
        kind,
        Let | LetRec
            | LetMutable
            | If
            | Switch
            | StringSwitch
            | Catch
            | Try
            | While
            | For
            | Region
            | Exclave
            | Set
    )
}

/// Prints words that the grammar knows, and the blanks between them. A `|` parts two words that touch.
fn words<'a>(out: &'a mut Printer, words: &'static str) -> &'a mut Printer {
    for (index, run) in words.split(' ').enumerate() {
        if index > 0 {
            out.word(" ");
        }
        run.split('|')
            .filter(|word| !word.is_empty())
            .for_each(|word| _ = out.word(word));
    }
    out
}

fn detail<'a>(out: &'a mut Printer, kind: &'static str, text: &str) -> &'a mut Printer {
    if out.details() && !text.is_empty() {
        out.token(kind, text)
    } else {
        out
    }
}

fn location<'a>(ir: &Store, node: NodeId, out: &'a mut Printer) -> &'a mut Printer {
    detail(
        out,
        "location",
        Some(ir.str(ir.note(node)))
            .filter(|note| !note.is_empty())
            .unwrap_or("<>"),
    )
}

fn literal<'a>(out: &'a mut Printer, text: &str) -> &'a mut Printer {
    let kind = match text.as_bytes().last() {
        Some(b'"') => "string",
        Some(b'\'') => "character",
        _ => "integer",
    };
    out.token(kind, text)
}

/// A set's id and origin.
fn set_ids(ir: &Store, set: NodeId) -> (&str, &str) {
    ir.str(ir.note(set)).split_once(' ').unwrap_or(("0", "0"))
}

/// A table of a set. An empty one is a detail.
fn open_table<'a>(
    ir: &Store,
    table: NodeId,
    name: &'static str,
    out: &'a mut Printer,
) -> &'a mut Printer {
    let out = match Kind::of(ir, table) {
        _ if ir.first(table).is_some() => out,
        _ if !out.details() => return out,
        Kind::FreeVars => out.line(2),
        _ => out.word(" "),
    };
    out.word(name).word("{")
}

impl Syntax for Flambda {
    fn layout(&self, ir: &Store, node: NodeId) -> Layout {
        use Kind::*;
        let (kind, is_first) = (Kind::of(ir, node), ir.prev(node).is_none());
        let inline = |indent| Layout {
            own_line: false,
            indent,
        };
        match (holder(ir, node), kind) {
            (_, Program | Binder | SymbolBinder | HandlerNumber) => Layout::INLINE,
            (Program, _) => Layout::line(0),
            (_, Binding) => Layout {
                own_line: !is_first,
                indent: 3,
            },
            // The gap breaks the line, since a `*` or a constructor comes first.
            (Binding, _) => inline(if kind == Set { 2 } else { 3 }),
            (Definition, Set) => Layout::line(4),
            (_, FreeVars | SpecialisedArgs | Surrogates) if ir.first(node).is_none() => {
                Layout::INLINE
            }
            (
                _,
                Definition | Function | FreeVars | SpecialisedArgs | Surrogates | FreeVar
                | SpecialisedArg,
            ) => Layout::line(2),
            (_, Case | Default | Handler) => Layout::line(1),
            (InitializeSymbol, _) => Layout::line(5),
            (Case | Default | Handler, _) if is_tall(kind) => Layout::line(1),
            (LetMutable | For, _) if ir.next(node).is_some() => Layout::INLINE,
            (
                Effect | Let | LetRec | LetMutable | Then | Else | Catch | Try | While | For
                | Region | Exclave | Function,
                _,
            ) => Layout::line(2),
            _ => Layout::INLINE,
        }
    }

    fn open(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        use Kind::*;
        let (text, extra) = (ir.str(ir.name(node)), ir.str(ir.extra(node)));
        let is_constant = || matches!(holder(ir, node), Definition | Block);
        match Kind::of(ir, node) {
            Program | Binding | FreeVar | SpecialisedArg | SymbolField => out,
            Import => words(out, "import_symbol ").token("imported_symbol", text),
            LetSymbol => out.token("let_symbol", text),
            Definition | Function | Surrogate => out.word("("),
            InitializeSymbol => out.word("initialize_symbol").line(2).word("("),
            Effect => out.word("effect"),
            End => words(out, "End "),
            Block if ir.first(node).is_none() => words(out, "(|Atom (|tag ").token("integer", text),
            Block => words(out, "(|Block (|tag ")
                .token("integer", text)
                .word(","),
            ConstantClosure => words(out, "(|Project_closure ("),
            Binder => {
                out.token(
                    if function_named(ir, node).is_some() {
                        "label"
                    } else {
                        "binder"
                    },
                    text,
                );
                let layout = extra
                    .strip_prefix("[->L]")
                    .inspect(|_| _ = out.token("local_mode", "[->L]"));
                detail(out, "layout", layout.unwrap_or(extra))
            }
            SymbolBinder => out.token("symbol_binder", text),
            HandlerNumber => out.token("handler_number", text),
            Var => out.token("variable", text),
            Label => out.token("label", text),
            Symbol => out.token("symbol", text),
            ExitNumber => out.token("exit_number", text),
            Unreachable => out.word("unreachable"),
            Let => words(out, "(|let"),
            LetRec => words(out, "(|letrec"),
            LetMutable if out.details() && !extra.is_empty() => {
                words(out, "(|let_mutable ").token("layout", extra)
            }
            LetMutable => words(out, "(|let_mutable"),
            Assign => words(out, "(|assign"),
            Apply => words(
                out,
                if is_closing_call(ir, node) {
                    "(|applytail"
                } else {
                    "(|apply"
                },
            ),
            Send => out.word("(").token("send_kind", &[text, extra].concat()),
            If => words(out, "(|if"),
            Then => words(out, "then begin"),
            Else => words(out, "else begin"),
            Switch => detail(words(out, "(|switch"), "switch_shape", text),
            StringSwitch => words(out, "(|stringswitch"),
            Case => words(out, "case ")
                .token(
                    if text.ends_with('"') {
                        "string"
                    } else {
                        "pattern"
                    },
                    text,
                )
                .word(":"),
            Default => out.word("default:"),
            Catch => words(out, "(|catch"),
            Try => words(out, "(|try"),
            Handler => out.word("with"),
            Exit => words(out, "(|exit"),
            While => words(out, "(|while"),
            For => words(out, "(|for"),
            Region => words(out, "(|region"),
            Exclave => words(out, "(|exclave"),
            Immediate if is_constant() => literal(out, text),
            Immediate => literal(out.word("Const("), text),
            Allocated => literal(
                words(
                    out,
                    if is_constant() {
                        "(|Allocated_const "
                    } else {
                        "Aconst("
                    },
                ),
                text,
            ),
            ReadMutable => out.word("Read_mut("),
            Primitive => {
                detail(out.word("(").token("primitive", text), "layout", extra);
                location(ir, node, out)
            }
            ProjectClosure => words(out, "(|project_closure"),
            ProjectVar => words(out, "(|project_var"),
            MoveWithin => words(out, "(|move_within_set_of_closures"),
            Set if out.details() => {
                words(out, "(|set_of_closures id=").token("set_id", set_ids(ir, node).0)
            }
            Set => words(out, "(|set_of_closures"),
            FreeVars => open_table(ir, node, "free_vars=", out),
            SpecialisedArgs => open_table(ir, node, "specialised_args=", out),
            Surrogates => open_table(ir, node, "direct_call_surrogates=", out),
            Recorded => out.word("(="),
            FieldOf => words(words(out, "Field ").token("integer", text), " of"),
        };
    }

    fn gap(&self, ir: &Store, parent: NodeId, child: NodeId, out: &mut Printer) {
        use Kind::*;
        let (kind, text) = (Kind::of(ir, child), ir.str(ir.text(parent)));
        let (before, is_last) = (ir.prev(child), ir.next(child).is_none());
        let is_second = before.is_some() && before == ir.first(parent);
        match Kind::of(ir, parent) {
            Let | LetRec if before.is_none() => out.line(2).word("("),
            Let | LetRec if is_last => out.word(")"),
            Binding if is_last => {
                let length = before.map_or(0, |binder| ir.str(ir.text(binder)).len())
                    + ir.str(ir.note(child)).len();
                let is_long = out.details() && ir.note(child) != Sym::EMPTY && length > ROOM;
                let out = if is_tall(kind) || is_long {
                    out.line(2)
                } else {
                    out.word(" ")
                };
                if kind.is_expression() {
                    out.word("*")
                } else {
                    out
                }
            }
            Definition if kind == Set => words(out.line(2), "(|Set_of_closures ("),
            InitializeSymbol if is_second => out.word(" ").token("integer", text),
            Function if before.is_some() => {
                if is_second && ir.extra(parent) != Sym::EMPTY {
                    out.word(" ").token("flags", ir.str(ir.extra(parent)));
                }
                words(out, if is_second { " = fun" } else { "" });
                words(out, if is_last { " ->" } else { " " })
            }
            Apply if kind == Label => out.word("*["),
            Apply if before.is_none_or(|before| Kind::of(ir, before) == Label) => {
                let (attributes, layout) = text.split_at(text.rfind('>').map_or(0, |end| end + 1));
                let out = if before.is_some() { out.word("]") } else { out };
                let out = if attributes.is_empty() {
                    out
                } else {
                    out.token("attribute", attributes)
                };
                detail(location(ir, parent, out), "layout", layout).word(" ")
            }
            Handler if kind == HandlerNumber => words(out, " ("),
            Handler if is_last && holder(ir, parent) == Catch => {
                words(out, if is_tall(kind) { ")" } else { ") " })
            }
            For if before.is_some() && !is_second && !is_last => {
                out.word(" ").token("direction", text).word(" ")
            }
            ConstantClosure if is_last => words(out, ", "),
            ProjectClosure | ProjectVar if is_second => words(out, " from "),
            ProjectVar if is_last => out.word("="),
            MoveWithin if is_second => words(out, " <-- "),
            MoveWithin if is_last => words(out, " (|closure = "),
            FreeVar if is_second => words(out, " -rename-> "),
            SpecialisedArg if is_second => words(out, " := "),
            Set if kind == Surrogates && out.details() => out.word(")"),
            Set | FreeVar | SpecialisedArg | InitializeSymbol | End | SymbolField | ReadMutable => {
                out
            }
            Binding | Definition | Function | ConstantClosure | Surrogate if before.is_none() => {
                out
            }
            _ if self.layout(ir, child).own_line => out,
            _ => out.word(" "),
        };
    }

    fn close(&self, ir: &Store, node: NodeId, out: &mut Printer) {
        use Kind::*;
        let (text, extra) = (ir.str(ir.text(node)), ir.str(ir.extra(node)));
        match Kind::of(ir, node) {
            Program | Import | LetSymbol | Effect | End | Binder | SymbolBinder | HandlerNumber
            | Var | Label | Symbol | ExitNumber | Unreachable | Binding | Case | Default
            | Handler | FieldOf => out,
            Immediate if holder(ir, node) == Block => out,
            InitializeSymbol if ir.first(node) == ir.last(node) => {
                out.word(" ").token("integer", text).word(")")
            }
            Definition
                if ir
                    .last(node)
                    .is_some_and(|value| Kind::of(ir, value) == Set) =>
            {
                words(out, ")|)|)")
            }
            Block | ConstantClosure | MoveWithin => words(out, ")|)"),
            Then | Else => out.line(2).word("end"),
            SymbolField => out.word(".(").token("integer", text).word(")"),
            FreeVar | SpecialisedArg => detail(out, "layout", extra),
            FreeVars | SpecialisedArgs | Surrogates
                if ir.first(node).is_none() && !out.details() =>
            {
                out
            }
            SpecialisedArgs => out.word("}"),
            FreeVars | Surrogates => words(out, " }"),
            Set if out.details() => {
                out.line(2);
                if !extra.is_empty() {
                    out.word("alloc_mode=").token("alloc_mode", extra).word(" ");
                }
                out.word("set_of_closures_origin=")
                    .token("set_id", set_ids(ir, node).1)
                    .word("]")
            }
            Set if extra == "Alloc_local" => words(out, " alloc_mode=")
                .token("alloc_mode", extra)
                .word(")"),
            _ => out.word(")"),
        };
    }

    fn own_words(&self) -> Option<&'static str> {
        Some("0 L")
    }

    fn highlights(&self) -> &'static str {
        include_str!("../../../queries/flambda/highlights.scm")
    }
}
