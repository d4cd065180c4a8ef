//! From text to a store. The grammar's nodes have the order of the store's, so one walk and a table lower them.

use super::term::{CLOSING, Kind, stamp};
use crate::dialects::parsing::{parse_tree, resembles};
use crate::ir::{Build, Builder, InsertPoint, NodeId, ParseError, Store, Sym};
use crate::text::limits;
use crate::text::paste::blank_above;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use tree_sitter::{Language, Node};
use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_flambda() -> *const ();
}

pub(super) fn language() -> Language {
    // SAFETY: the function is tree-sitter's generated entry point.
    unsafe { LanguageFn::from_raw(tree_sitter_flambda) }.into()
}

/// What the compiler prints above a program.
const HEADINGS: [&str; 2] = ["After closure conversion:", "End of middle end:"];

/// The offset of the first line that starts an item.
pub(super) fn start(text: &str) -> Option<usize> {
    text.split_inclusive('\n').find_map(|line| {
        let code = HEADINGS
            .iter()
            .fold(line.trim_start(), |code, header| {
                code.strip_prefix(header).unwrap_or(code)
            })
            .trim_start();
        let (keyword, rest) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
        let rest = rest.trim();
        let keywords: &[&str] = match rest.bytes().next() {
            None | Some(b'(') if !keyword.starts_with('(') => &[
                "import_symbol",
                "let_symbol",
                "let_rec_symbol",
                "initialize_symbol",
                "effect",
            ],
            _ if rest.starts_with("caml") => &["import_symbol", "End"],
            _ => &[],
        };
        let starts = keywords.iter().any(|known| resembles(keyword, known));
        starts.then(|| code.as_ptr() as usize - text.as_ptr() as usize)
    })
}

/// The text with blanks for what a build prints between two units: all from an `End` line up to the
/// end of the next heading.
fn without_headings(text: &str) -> Cow<'_, str> {
    let mut code = Cow::Borrowed(text);
    for at in memchr::memmem::find_iter(text.as_bytes(), "End caml") {
        let end = text[at..]
            .find('\n')
            .map_or(text.len(), |length| at + length);
        let is_first_word = text[..at].trim_end_matches([' ', '\t']).ends_with('\n');
        if is_first_word
            && let Some(next) = start(&text[end..]).map(|length| end + length)
            && HEADINGS
                .iter()
                .any(|heading| text[..next].trim_end().ends_with(heading))
        {
            let blanks = blank_above(&text[end..next], next - end);
            code.to_mut().replace_range(end..next, &blanks);
        }
    }
    code
}

/// Text without its indentation, which is three quarters of a deep dump and would cost the lexer as much as code.
struct Unindented {
    text: String,
    /// Where each line starts here, and where in the original.
    lines: Vec<(usize, usize)>,
}

impl Unindented {
    fn new(original: &str) -> Unindented {
        let (mut text, mut lines, mut end) = (String::new(), vec![(0, 0)], 0);
        for line in original.split_inclusive('\n') {
            let code = &line[line.bytes().take_while(|&byte| byte == b' ').count()..];
            end += line.len();
            lines.push((text.len(), end - code.len()));
            text.push_str(code);
        }
        Unindented { text, lines }
    }

    fn original(&self, offset: usize) -> usize {
        let (here, there) = self.lines[self.lines.partition_point(|line| line.0 <= offset) - 1];
        there + offset - here
    }
}

pub(super) fn parse(text: &str) -> Result<Store, ParseError> {
    let (language, source) = (language(), Unindented::new(&without_headings(text)));
    let placed = |error: ParseError| ParseError {
        offset: source.original(error.offset),
        ..error
    };
    let tree = parse_tree(&language, &source.text).map_err(placed)?;
    let kinds = 0..language.node_kind_count() as u16;
    let parts: Vec<Part> = kinds
        .map(|id| {
            Part::of(
                language.node_kind_for_id(id),
                language.node_kind_is_named(id),
            )
        })
        .collect();
    let mut lowering = Lowering::new(&source);
    let mut holders = vec![lowering.ir.root()];
    let mut cursor = tree.walk();
    cursor.goto_first_child();
    while let Some(&holder) = holders.last() {
        let node = cursor.node();
        if let Some(made) = lowering.lower(parts[usize::from(node.kind_id())], node, holder)
            && cursor.goto_first_child()
        {
            holders.push(made);
            if holders.len() > limits::NESTING {
                return Err(placed(ParseError::too_deep(node.start_byte())));
            }
            continue;
        }
        while !cursor.goto_next_sibling() && holders.pop().is_some() {
            cursor.goto_parent();
        }
    }
    lowering.finish().map_err(placed)
}

/// What a node of the grammar becomes.
#[derive(Clone, Copy)]
enum Part {
    Nothing,
    /// A node whose children follow.
    Inner(Kind),
    /// A node that has the token as its text.
    Leaf(Kind),
    /// The text, extra or note of the node that holds it.
    Text,
    Extra,
    Note,
    Closing,
    Layout,
    ParameterName,
    Primitive,
    SendKind,
}

impl Part {
    fn of(name: Option<&str>, is_named: bool) -> Part {
        use Kind::*;
        Part::Inner(match name.unwrap_or_default() {
            "let_symbol" | "let_rec_symbol" if !is_named => return Part::Text,
            "applytail" => return Part::Closing,
            _ if !is_named => return Part::Nothing,
            "variable" => return Part::Leaf(Var),
            "binder" => return Part::Leaf(Binder),
            "label" => return Part::Leaf(Label),
            "symbol" => return Part::Leaf(Symbol),
            "symbol_binder" => return Part::Leaf(SymbolBinder),
            "handler_number" => return Part::Leaf(HandlerNumber),
            "exit_number" => return Part::Leaf(ExitNumber),
            "flags" | "local_mode" | "alloc_mode" => return Part::Extra,
            "location" | "set_id" => return Part::Note,
            "layout" => return Part::Layout,
            "name" => return Part::ParameterName,
            "primitive" => return Part::Primitive,
            "send_kind" => return Part::SendKind,
            "import" => Import,
            "let_symbol" => LetSymbol,
            "symbol_definition" => Definition,
            "initialize_symbol" => InitializeSymbol,
            "effect" => Effect,
            "end" => End,
            "block" => Block,
            "constant_closure" => ConstantClosure,
            "unreachable" => Unreachable,
            "let" => Let,
            "letrec" => LetRec,
            "binding" => Binding,
            "let_mutable" => LetMutable,
            "assign" => Assign,
            "apply" => Apply,
            "send" => Send,
            "if" => If,
            "then" => Then,
            "else" => Else,
            "switch" => Switch,
            "stringswitch" => StringSwitch,
            "case" => Case,
            "default" => Default,
            "catch" => Catch,
            "try" => Try,
            "handler" => Handler,
            "exit" => Exit,
            "while" => While,
            "for" => For,
            "region" => Region,
            "exclave" => Exclave,
            "symbol_field" => SymbolField,
            "constant" | "immediate" => Immediate,
            "allocated_constant" => Allocated,
            "read_mutable" => ReadMutable,
            "operation" => Primitive,
            "project_closure" => ProjectClosure,
            "project_var" => ProjectVar,
            "move_within_set_of_closures" => MoveWithin,
            "set_of_closures" => Set,
            "function" => Function,
            "parameter" => Binder,
            "free_vars" => FreeVars,
            "free_var" => FreeVar,
            "specialised_args" => SpecialisedArgs,
            "specialised_arg" => SpecialisedArg,
            "recorded" => Recorded,
            "field_of" => FieldOf,
            "surrogates" => Surrogates,
            "surrogate" => Surrogate,
            "program" => return Part::Nothing,
            _ => return Part::Text,
        })
    }
}

/// One of a node's three strings.
enum Cell {
    Text,
    Extra,
    Note,
}

struct Lowering<'a> {
    source: &'a Unindented,
    ir: Builder,
    /// The latest binder of each name, by symbol.
    binders: Vec<Option<NodeId>>,
    /// Uses that came before any binder of their name.
    early: Vec<NodeId>,
    /// The exits that no handler has claimed yet, by number.
    exits: FxHashMap<Sym, Vec<NodeId>>,
    highest_stamp: u64,
    effects: usize,
}

impl<'a> Lowering<'a> {
    fn new(source: &'a Unindented) -> Lowering<'a> {
        let (ir, exits) = (Builder::new(Kind::Program), FxHashMap::default());
        Lowering {
            source,
            ir,
            binders: Vec::new(),
            early: Vec::new(),
            exits,
            highest_stamp: 0,
            effects: 0,
        }
    }

    /// Lowers one node of the grammar, and returns the node that holds its children.
    fn lower(&mut self, part: Part, node: Node, holder: NodeId) -> Option<NodeId> {
        let text = &self.source.text;
        let token = || &text[node.byte_range()];
        match part {
            Part::Nothing => {}
            Part::Inner(Kind::Let) if Kind::of(&self.ir, holder) == Kind::Let => {
                return Some(holder);
            }
            Part::Inner(kind) => {
                let made = self.add(kind, Sym::EMPTY, node, holder);
                if kind == Kind::Effect {
                    self.effects += 1;
                    self.append(made, Cell::Note, &format!("effect#{}", self.effects));
                }
                return Some(made);
            }
            Part::Leaf(kind) => {
                let is_recorded = || {
                    self.ir
                        .parent(holder)
                        .is_some_and(|up| Kind::of(&self.ir, up) == Kind::Recorded)
                };
                let kind = if kind == Kind::Var && is_recorded() {
                    Kind::Label
                } else {
                    kind
                };
                let name = self.ir.intern(token());
                let made = self.add(kind, name, node, holder);
                self.resolve(kind, made);
                if Kind::of(&self.ir, holder) == Kind::End {
                    self.end_unit();
                }
            }
            Part::ParameterName => {
                self.append(holder, Cell::Text, token());
                self.resolve(Kind::Binder, holder);
            }
            Part::Text if token().ends_with(['"', '\'']) => {
                self.append(holder, Cell::Text, token())
            }
            Part::Text => self.append(holder, Cell::Text, &unwrapped(token())),
            Part::Layout if Kind::of(&self.ir, holder) == Kind::Apply => {
                return self.lower(Part::Text, node, holder);
            }
            Part::Extra | Part::Layout => self.append(holder, Cell::Extra, &unwrapped(token())),
            Part::Closing => self.append(holder, Cell::Extra, CLOSING),
            Part::Note if self.ir.note(holder) == Sym::EMPTY => {
                self.append(
                    holder,
                    Cell::Note,
                    token().strip_prefix("<>").unwrap_or(token()),
                );
            }
            Part::Note => self.append(holder, Cell::Note, &format!(" {}", token())),
            Part::Primitive => {
                let token = unwrapped(token());
                let (name, shape) = token.split_at(token.find(" (").unwrap_or(token.len()));
                self.append(holder, Cell::Text, name);
                self.append(holder, Cell::Extra, shape);
            }
            Part::SendKind => {
                let (keyword, mark) = token().split_at(token().trim_end_matches(CLOSING).len());
                self.append(holder, Cell::Text, keyword);
                self.append(holder, Cell::Extra, mark);
            }
        }
        None
    }

    fn add(&mut self, kind: Kind, text: Sym, node: Node, holder: NodeId) -> NodeId {
        let made = self
            .ir
            .at(self.source.original(node.start_byte()))
            .make(kind, text);
        self.ir.put(made, InsertPoint::Last(holder));
        made
    }

    fn append(&mut self, node: NodeId, cell: Cell, more: &str) {
        let (old, set): (Sym, fn(&mut Builder, NodeId, Sym)) = match cell {
            Cell::Text => (self.ir.text(node), Builder::set_text),
            Cell::Extra => (self.ir.extra(node), Builder::set_extra),
            Cell::Note => (self.ir.note(node), Builder::set_note),
        };
        let sym = match old {
            Sym::EMPTY => self.ir.intern(more),
            old => self.ir.intern(&[self.ir.str(old), more].concat()),
        };
        set(&mut self.ir, node, sym);
    }

    /// Names are unique in a valid program, so they resolve without scopes. The verifier checks those.
    fn resolve(&mut self, kind: Kind, node: NodeId) {
        let name = self.ir.text(node);
        match kind {
            Kind::Binder | Kind::SymbolBinder => {
                self.binders
                    .resize(self.binders.len().max(name.index() + 1), None);
                self.binders[name.index()] = Some(node);
                self.highest_stamp = self.highest_stamp.max(stamp(self.ir.str(name)));
            }
            Kind::ExitNumber => self.exits.entry(name).or_default().push(node),
            Kind::HandlerNumber => {
                let catch = self
                    .ir
                    .ancestors(node)
                    .nth(2)
                    .expect("a handler is in a catch");
                let exits = self.exits.entry(name).or_default();
                while let Some(exit) = exits.pop_if(|exit| *exit > catch) {
                    self.ir.link(exit, node);
                }
            }
            _ if self.link(node) => {}
            _ => self.early.push(node),
        }
    }

    fn link(&mut self, node: NodeId) -> bool {
        let binder = self
            .binders
            .get(self.ir.text(node).index())
            .copied()
            .flatten();
        binder
            .inspect(|&binder| self.ir.link(node, binder))
            .is_some()
    }

    /// Links the uses that came before their binders. The next unit's names are its own.
    fn end_unit(&mut self) {
        for node in std::mem::take(&mut self.early) {
            if !self.link(node) {
                self.highest_stamp = self
                    .highest_stamp
                    .max(stamp(self.ir.str(self.ir.text(node))));
            }
        }
        self.binders.clear();
    }

    fn finish(mut self) -> Result<Store, ParseError> {
        let root = self.ir.root();
        if self
            .ir
            .last(root)
            .is_none_or(|item| Kind::of(&self.ir, item) != Kind::End)
        {
            let message =
                "expected `End` and the unit's symbol, found the end of the input".to_owned();
            return Err(ParseError {
                offset: self.source.text.trim_end().len(),
                message,
            });
        }
        self.append(root, Cell::Note, &self.highest_stamp.to_string());
        Ok(self.ir.finish())
    }
}

/// A token as the compiler prints it when it fits on one line.
fn unwrapped(token: &str) -> Cow<'_, str> {
    if !token.contains(char::is_whitespace) {
        return token.into();
    }
    let mut line = String::with_capacity(token.len());
    for word in token.split_whitespace() {
        if !(line.is_empty() || line.ends_with(['(', '[']) || word.starts_with([')', ']'])) {
            line.push(' ');
        }
        line.push_str(word);
    }
    line.into()
}
