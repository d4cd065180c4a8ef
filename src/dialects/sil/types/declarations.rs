//! What the Swift declarations of a module say about its types.

use super::super::lex::{self, Lexeme};
use super::super::node::{Kind, View, halves};
use super::class::Class;
use super::text::{self, FunctionType};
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

    /// The name of the type that a declaration introduces, and all of it that code can depend on.
    pub fn meaning(text: &str) -> Option<(String, String)> {
        let mut own = Declarations::default();
        own.read_members(&without_comments(text), Owner::default());
        let mut nominals: Vec<_> = own.nominals.into_iter().collect();
        nominals.sort_by(|a, b| a.0.cmp(&b.0));
        let describe = |(name, nominal): &(String, Nominal)| {
            let member = |member: &Member| {
                format!("{}: {}", member.name, member.ty.as_deref().unwrap_or(""))
            };
            let members: Vec<String> = nominal.members.iter().map(member).collect();
            // An alias means nothing by itself: its uses are spelt out.
            let inherits = if nominal.sort == Sort::Alias {
                String::new()
            } else {
                nominal.inherits.join(", ")
            };
            format!(
                "{:?} {name}<{}>: {inherits} {{ {} }}",
                nominal.sort,
                nominal.parameters.join(", "),
                members.join("; ")
            )
        };
        let meaning: Vec<String> = nominals
            .iter()
            .filter(|(name, nominal)| nominal.sort != Sort::Alias || !name.contains('.'))
            .map(describe)
            .collect();
        Some((nominals.first()?.0.clone(), meaning.join(" ")))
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
                    if out.ends_with([' ', '(', '<']) || rest.starts_with([',', ')', '>']) => {}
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
        for statement in statements(body).into_iter().map(Statement::parse) {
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
                "case" | "var" | "let" if statement.is_stored() => {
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

/// One declaration of Swift.
#[derive(Clone, Copy)]
struct Statement<'a> {
    /// Its attributes and modifiers.
    modifiers: &'a str,
    keyword: &'a str,
    head: &'a str,
    /// What it has in braces.
    body: Option<&'a str>,
}

impl<'a> Statement<'a> {
    fn parse(text: &'a str) -> Statement<'a> {
        let (modifiers, keyword, rest) = keyword(text);
        let (head, body) = match rest.split_once('{') {
            Some((head, body)) => (
                head.trim_end(),
                Some(body.strip_suffix('}').unwrap_or(body)),
            ),
            None => (rest, None),
        };
        Statement {
            modifiers,
            keyword,
            head,
            body,
        }
    }

    fn has(self, modifier: &str) -> bool {
        lex::tokens(self.modifiers).any(|token| token.1 == modifier)
    }

    fn is_stored(self) -> bool {
        !self.has("static")
            && !self.has("class")
            && (self.has("@_hasStorage") || self.body.is_none())
    }
}

/// Lines that are then empty go too.
fn without_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    for (lexeme, token) in lex::tokens(text) {
        code.push_str(match lexeme {
            Lexeme::Blank | Lexeme::Comment if code.ends_with('\n') => "",
            Lexeme::Blank if token.contains('\n') => "\n",
            Lexeme::Comment => " ",
            _ => token,
        });
    }
    code
}

/// The statements of a body. Angle brackets do not count here, since they may be operators.
fn statements(body: &str) -> Vec<&str> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, byte, _) in lex::depths(body, |byte| b"([{}]);\n".contains(&byte)) {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        let goes_on =
            || body[..at].trim_end().ends_with(',') || body[at..].trim_start().starts_with('{');
        if depth == 0 && (byte == b';' || byte == b'\n' && start < at && !goes_on()) {
            found.push(body[start..at].trim());
            start = at + 1;
        }
    }
    found.push(body[start..].trim());
    found
}

/// A statement's attributes and modifiers, its keyword, and the rest.
fn keyword(statement: &str) -> (&str, &str, &str) {
    let is_keyword = |word| {
        let keywords = "struct enum class actor protocol typealias extension case var let func init subscript import";
        keywords.split(' ').any(|keyword| keyword == word)
    };
    let mut rest = statement;
    loop {
        let (word, after) = lex::word(text::attributes(rest).1);
        let is_modifier = word == "class" && is_keyword(lex::word(after.trim_start()).0);
        if word.is_empty() || is_keyword(word) && !is_modifier {
            return (
                &statement[..statement.len() - after.len() - word.len()],
                word,
                after.trim_start(),
            );
        }
        rest = lex::group(after, '(').map_or(after, |(_, after)| after);
    }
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

/// A type of Swift source as SIL spells it.
pub(super) fn desugar(ty: &str, depth: usize) -> String {
    let inner = |ty: &str| desugar(ty.trim(), depth + 1);
    let list = |list: &str| {
        lex::split(list, b',')
            .map(inner)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let whole = |opener| {
        lex::group(ty, opener)
            .filter(|(_, after)| after.is_empty())
            .map(|(inside, _)| inside)
    };
    if depth > DEPTH || lex::find(ty, "->").is_some() {
        ty.to_owned()
    } else if let Some((label, ty)) = lex::split_once(ty, ":") {
        format!("{label}: {}", inner(ty))
    } else if let Some(wrapped) = ty.strip_suffix(['?', '!']) {
        format!("Optional<{}>", inner(wrapped))
    } else if let Some(inside) = whole('[') {
        let dictionary = |(key, value)| format!("Dictionary<{}, {}>", inner(key), inner(value));
        lex::split_once(inside, ":").map_or_else(|| format!("Array<{}>", inner(inside)), dictionary)
    } else if let Some(inside) = whole('(') {
        let is_single = lex::split(inside, b',').count() == 1 && !inside.starts_with("repeat ");
        let only = || inner(lex::split_once(inside, ":").map_or(inside, |(_, ty)| ty));
        if is_single {
            only()
        } else {
            format!("({})", list(inside))
        }
    } else if let (name, rest) = lex::word(ty)
        && let Some((arguments, "")) = lex::group(rest, '<')
    {
        format!("{name}<{}>", list(arguments))
    } else {
        if ty == "Void" { "()" } else { ty }.to_owned()
    }
}
