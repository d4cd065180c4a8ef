//! What the Swift declarations of a module say about its types.

use super::super::lex::{self, Lexeme};
use super::super::node::{Kind, View, halves};
use super::class::Class;
use super::swift::{Statement, desugar, statements, without_comments};
use super::text::FunctionType;
use crate::ir::Store;
use rustc_hash::FxHashMap;

/// How deep declarations, aliases and fields may refer to further ones.
pub(super) const DEPTH: usize = 64;

/// What the standard library would declare, as far as it decides a type's class.
const LIBRARY: &str = "enum Optional<Wrapped> { case none; case some(Wrapped) }
    enum Result<Success, Failure> { case success(Success); case failure(Failure) }
    struct Range<Bound> { let lowerBound: Bound; let upperBound: Bound }
    struct ClosedRange<Bound> { let lowerBound: Bound; let upperBound: Bound }
    struct Int { var _value: Builtin.Int64 }; struct UInt { var _value: Builtin.Int64 }
    struct Int64 { var _value: Builtin.Int64 }; struct UInt64 { var _value: Builtin.Int64 }
    struct Int32 { var _value: Builtin.Int32 }; struct UInt32 { var _value: Builtin.Int32 }
    struct Int16 { var _value: Builtin.Int16 }; struct UInt16 { var _value: Builtin.Int16 }
    struct Int8 { var _value: Builtin.Int8 }; struct UInt8 { var _value: Builtin.Int8 }
    struct Bool { var _value: Builtin.Int1 }; enum Never {}
    struct Float { var _value: Builtin.FPIEEE32 }; struct Double { var _value: Builtin.FPIEEE64 }";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Struct,
    Enum,
    Class,
    Protocol,
    Alias,
}

/// A stored field, or a case with its payload.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub name: String,
    pub ty: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) struct Nominal {
    pub sort: Sort,
    /// Its generic parameters, after those of the types around it.
    pub parameters: Vec<String>,
    /// What it inherits, or what an alias stands for.
    pub inherits: Vec<String>,
    pub members: Vec<Member>,
    pub source: Source,
}

/// How a type's members are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    Declaration,
    /// From an instruction that has them all. A field's name is empty until one is seen.
    Code,
    /// From instructions that have some, in no order.
    SomeCode,
}

/// The types of a module by their dotted names.
#[derive(Clone, Default)]
pub(in super::super) struct Declarations {
    pub(super) nominals: FxHashMap<String, Nominal>,
    /// The classes of the types that code is seen to hold in registers.
    pub(super) seen: FxHashMap<String, Class>,
}

impl Declarations {
    /// Reads a module's declarations. They win over the standard library's.
    pub fn of(ir: &Store) -> Declarations {
        let texts = ir
            .children(ir.root())
            .filter(|&item| ir.is(item, Kind::Declaration))
            .map(|item| halves(ir, item).1);
        let mut declarations = Declarations::default();
        for text in [LIBRARY]
            .into_iter()
            .chain(texts)
            .filter(|text| !text.starts_with("sil_"))
        {
            declarations.read_members(&without_comments(text), Owner::default());
        }
        declarations
    }

    /// Text that holds types as the compiler prints it: with its blanks, without aliases, and with `any`.
    pub fn normal(&self, text: &str) -> String {
        let mut normal = String::with_capacity(text.len());
        self.normalise(text, &mut normal, &mut { DEPTH });
        normal
    }

    fn normalise(&self, mut rest: &str, out: &mut String, aliases_left: &mut usize) {
        while let Some((lexeme, token)) = lex::tokens(rest).next() {
            rest = &rest[token.len()..];
            let is_whole =
                lexeme == Lexeme::Word && !out.ends_with('.') && !rest.starts_with([':', '.', '<']);
            let nominal = is_whole.then(|| self.nominals.get(token)).flatten();
            match (lexeme, nominal) {
                (Lexeme::Blank, _)
                    if out.ends_with([' ', '(', '<', '@'])
                        || out.ends_with("@convention")
                        || rest.starts_with([',', ')', '>']) => {}
                (Lexeme::Blank, _) => out.push(' '),
                (
                    _,
                    Some(Nominal {
                        sort: Sort::Alias,
                        inherits,
                        ..
                    }),
                ) if token != "AnyObject" && *aliases_left > 0 => {
                    *aliases_left -= 1;
                    self.normalise(&inherits.join(" & "), out, aliases_left);
                }
                (
                    _,
                    Some(Nominal {
                        sort: Sort::Protocol,
                        ..
                    }),
                ) if !["any ", "some ", "& ", ": "]
                    .iter()
                    .any(|end| out.ends_with(end)) =>
                {
                    out.extend(["any ", token]);
                }
                _ if token == "," || token == ">" && rest.starts_with('(') => {
                    out.extend([token, " "])
                }
                _ => out.push_str(token),
            }
        }
    }

    fn read_members(&mut self, body: &str, owner: Owner) {
        if owner.depth >= DEPTH {
            return;
        }
        for statement in statements(body) {
            match statement.keyword {
                "struct" => self.read_type(Sort::Struct, statement, owner),
                "enum" => self.read_type(Sort::Enum, statement, owner),
                "class" | "actor" => self.read_type(Sort::Class, statement, owner),
                "protocol" => self.read_type(Sort::Protocol, statement, owner),
                "typealias" => self.read_type(Sort::Alias, statement, owner),
                "extension" => {
                    let name = statement.head.split([' ', ':']).next().unwrap_or("");
                    let inner = Owner {
                        name,
                        is_indirect: false,
                        depth: owner.depth + 1,
                    };
                    self.read_members(statement.body.unwrap_or(""), inner);
                }
                keyword if keyword == "case" || statement.is_field() => {
                    self.read_stored(statement, owner)
                }
                _ => {}
            }
        }
    }

    fn read_stored(&mut self, statement: Statement, owner: Owner) {
        let Some(nominal) = self.nominals.get_mut(owner.name) else {
            return;
        };
        let is_boxed = owner.is_indirect || statement.has("indirect");
        let reference = ["weak", "unowned"]
            .into_iter()
            .find(|word| statement.has(word));
        nominal
            .members
            .extend(
                lex::split(statement.head, b',').filter_map(|part| match statement.keyword {
                    "case" => Some(case(part, is_boxed)),
                    _ => field(part, reference),
                }),
            );
    }

    fn read_type(&mut self, sort: Sort, statement: Statement, owner: Owner) {
        let (name, head) = lex::word(statement.head);
        let (signature, head) = lex::group(head, '<').unwrap_or(("", head));
        let mut parameters = self
            .nominals
            .get(owner.name)
            .map(|outer| outer.parameters.clone())
            .unwrap_or_default();
        parameters.extend(
            FunctionType::names(signature)
                .filter(|_| sort != Sort::Protocol)
                .map(str::to_owned),
        );
        let inherited = lex::split_once(head, " where ")
            .map_or(head, |(head, _)| head)
            .trim_start_matches([' ', ':', '=']);
        let mut inherits: Vec<String> = lex::split(inherited, b',')
            .map(|ty| desugar(ty, 0))
            .collect();
        if sort == Sort::Protocol && (statement.has("@objc") || head.contains("Self : AnyObject")) {
            inherits.push("AnyObject".to_owned());
        }
        let name = if owner.name.is_empty() {
            name.to_owned()
        } else {
            format!("{}.{name}", owner.name)
        };
        let nominal = Nominal {
            sort,
            parameters,
            inherits,
            members: Vec::new(),
            source: Source::Declaration,
        };
        self.nominals.insert(name.clone(), nominal);
        let inner = Owner {
            name: &name,
            is_indirect: statement.has("indirect"),
            depth: owner.depth + 1,
        };
        self.read_members(statement.body.unwrap_or(""), inner);
    }
}

/// The type whose body is being read. At the top level its name is empty.
#[derive(Clone, Copy, Default)]
struct Owner<'a> {
    name: &'a str,
    is_indirect: bool,
    depth: usize,
}

fn case(text: &str, is_boxed: bool) -> Member {
    let (name, rest) = lex::word(text);
    let payload =
        lex::group(rest.trim_start(), '(').map(|(inside, _)| desugar(&format!("({inside})"), 0));
    let boxed = |payload| {
        if is_boxed {
            format!("{{ var {payload} }}")
        } else {
            payload
        }
    };
    Member {
        name: name.trim_matches('`').to_owned(),
        ty: payload.map(boxed),
    }
}

fn field(text: &str, reference: Option<&str>) -> Option<Member> {
    let (name, ty) = lex::split_once(text, ":")?;
    let ty = desugar(lex::split_once(ty, "=").map_or(ty, |(ty, _)| ty), 0);
    let ty = reference.map_or(ty.clone(), |reference| format!("@sil_{reference} {ty}"));
    Some(Member {
        name: name.trim_matches('`').to_owned(),
        ty: Some(ty),
    })
}
