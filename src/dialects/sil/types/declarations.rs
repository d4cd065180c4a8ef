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
        let texts =
            ir.children(ir.root()).filter(|&item| ir.is(item, Kind::Declaration)).map(|item| halves(ir, item).1);
        let mut declarations = Declarations::default();
        for text in [LIBRARY].into_iter().chain(texts).filter(|text| !text.starts_with("sil_")) {
            declarations.read_members(&without_comments(text), "", false, 0);
        }
        declarations
    }

    /// The name of the type that a declaration introduces, and all of it that code can depend on.
    pub fn meaning(text: &str) -> Option<(String, String)> {
        let mut own = Declarations::default();
        own.read_members(&without_comments(text), "", false, 0);
        let mut nominals: Vec<_> = own.nominals.into_iter().collect();
        nominals.sort_by(|a, b| a.0.cmp(&b.0));
        let describe = |(name, nominal): &(String, Nominal)| {
            let member = |member: &Member| format!("{}: {}", member.name, member.ty.as_deref().unwrap_or(""));
            let members: Vec<String> = nominal.members.iter().map(member).collect();
            // An alias means nothing by itself: its uses are spelt out.
            let inherits = if nominal.sort == Sort::Alias { String::new() } else { nominal.inherits.join(", ") };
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
            let is_whole = lexeme == Lexeme::Word && !out.ends_with('.') && !rest.starts_with([':', '.', '<']);
            let nominal = is_whole.then(|| self.nominals.get(token)).flatten();
            match (lexeme, nominal) {
                (Lexeme::Blank, _) if out.ends_with([' ', '(', '<']) || rest.starts_with([',', ')', '>']) => {}
                (Lexeme::Blank, _) => out.push(' '),
                (_, Some(Nominal { sort: Sort::Alias, inherits, .. })) if token != "AnyObject" && *aliases_left > 0 => {
                    *aliases_left -= 1;
                    self.normalise(&inherits.join(" & "), out, aliases_left);
                }
                (_, Some(Nominal { sort: Sort::Protocol, .. }))
                    if !["any ", "some ", "& ", ": "].iter().any(|end| out.ends_with(end)) =>
                {
                    out.extend(["any ", token]);
                }
                _ if token == "," || token == ">" && rest.starts_with('(') => out.extend([token, " "]),
                _ => out.push_str(token),
            }
        }
    }

    fn read_members(&mut self, body: &str, owner: &str, is_indirect: bool, depth: usize) {
        for statement in statements(body).into_iter().filter(|_| depth < DEPTH) {
            let (modifiers, keyword, rest) = keyword(statement);
            let has = |word: &str| lex::tokens(modifiers).any(|token| token.1 == word);
            let sort = match keyword {
                "struct" => Sort::Struct,
                "enum" => Sort::Enum,
                "class" | "actor" => Sort::Class,
                "protocol" => Sort::Protocol,
                "typealias" => Sort::Alias,
                "extension" => {
                    let (head, body) = head_and_body(rest);
                    self.read_members(body, head.split([' ', ':']).next().unwrap_or(""), false, depth + 1);
                    continue;
                }
                "case" | "var" | "let" => {
                    let is_stored = !has("static") && !has("class") && (has("@_hasStorage") || !rest.contains('{'));
                    let Some(nominal) = self.nominals.get_mut(owner).filter(|_| is_stored) else { continue };
                    let parts = lex::split(head_and_body(rest).0, b',');
                    nominal.members.extend(parts.filter_map(|part| match keyword {
                        "case" => Some(case(part, is_indirect || has("indirect"))),
                        _ => field(part, ["weak", "unowned"].into_iter().find(|word| has(word))),
                    }));
                    continue;
                }
                _ => continue,
            };
            let (head, body) = head_and_body(rest);
            let (name, head) = lex::word(head);
            let (signature, head) = lex::group(head, '<').unwrap_or(("", head));
            let mut parameters = self.nominals.get(owner).map(|outer| outer.parameters.clone()).unwrap_or_default();
            parameters.extend(FunctionType::names(signature).filter(|_| sort != Sort::Protocol).map(str::to_owned));
            let inherited =
                lex::split_once(head, " where ").map_or(head, |(head, _)| head).trim_start_matches([' ', ':', '=']);
            let mut inherits: Vec<String> = lex::split(inherited, b',').map(|ty| desugar(ty, 0)).collect();
            if sort == Sort::Protocol && (has("@objc") || head.contains("Self : AnyObject")) {
                inherits.push("AnyObject".to_owned());
            }
            let name = if owner.is_empty() { name.to_owned() } else { format!("{owner}.{name}") };
            self.nominals.insert(
                name.clone(),
                Nominal { sort, parameters, inherits, members: Vec::new(), source: Source::Declaration },
            );
            self.read_members(body, &name, has("indirect"), depth + 1);
        }
    }
}

fn without_comments(text: &str) -> String {
    lex::tokens(text).map(|(lexeme, token)| if lexeme == Lexeme::Comment { " " } else { token }).collect()
}

/// The statements of a body. Angle brackets do not count here, since they may be operators.
fn statements(body: &str) -> Vec<&str> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, byte, _) in lex::depths(body) {
        depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
        let goes_on = || body[..at].trim_end().ends_with(',') || body[at..].trim_start().starts_with('{');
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
    const KEYWORDS: [&str; 14] = [
        "struct",
        "enum",
        "class",
        "actor",
        "protocol",
        "typealias",
        "extension",
        "case",
        "var",
        "let",
        "func",
        "init",
        "subscript",
        "import",
    ];
    let mut rest = statement;
    loop {
        let (word, after) = lex::word(text::attributes(rest).1);
        let is_modifier = word == "class" && KEYWORDS.contains(&lex::word(after.trim_start()).0);
        if word.is_empty() || KEYWORDS.contains(&word) && !is_modifier {
            return (&statement[..statement.len() - after.len() - word.len()], word, after.trim_start());
        }
        rest = lex::group(after, '(').map_or(after, |(_, after)| after);
    }
}

fn head_and_body(text: &str) -> (&str, &str) {
    text.split_once('{').map_or((text, ""), |(head, body)| (head.trim_end(), body.strip_suffix('}').unwrap_or(body)))
}

fn case(text: &str, is_boxed: bool) -> Member {
    let (name, rest) = lex::word(text);
    let payload = lex::group(rest.trim_start(), '(').map(|(inside, _)| desugar(&format!("({inside})"), 0));
    let boxed = |payload| if is_boxed { format!("{{ var {payload} }}") } else { payload };
    Member { name: name.trim_matches('`').to_owned(), ty: payload.map(boxed) }
}

fn field(text: &str, reference: Option<&str>) -> Option<Member> {
    let (name, ty) = lex::split_once(text, ":")?;
    let ty = desugar(lex::split_once(ty, "=").map_or(ty, |(ty, _)| ty), 0);
    let ty = reference.map_or(ty.clone(), |reference| format!("@sil_{reference} {ty}"));
    Some(Member { name: name.trim_matches('`').to_owned(), ty: Some(ty) })
}

/// A type of Swift source as SIL spells it.
fn desugar(ty: &str, depth: usize) -> String {
    let inner = |ty: &str| desugar(ty.trim(), depth + 1);
    let list = |list: &str| lex::split(list, b',').map(inner).collect::<Vec<_>>().join(", ");
    let whole = |opener| lex::group(ty, opener).filter(|(_, after)| after.is_empty()).map(|(inside, _)| inside);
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
        if is_single { only() } else { format!("({})", list(inside)) }
    } else if let (name, rest) = lex::word(ty)
        && let Some((arguments, "")) = lex::group(rest, '<')
    {
        format!("{name}<{}>", list(arguments))
    } else {
        if ty == "Void" { "()" } else { ty }.to_owned()
    }
}
