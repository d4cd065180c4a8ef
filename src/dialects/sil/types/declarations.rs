//! What a module says about its named types, and what the library does about the rest.

use super::super::lex::{self, Lexeme};
use super::super::node::{Kind, View, halves};
use super::Convention;
use super::class::Class;
use super::library;
use super::mangling::{self, Method};
use super::nominal::{DEPTH, Layout, Member, Nominal, Nominals, Sort, UNTYPED_FIELD};
use super::swift::desugar;
use super::text::{self, FunctionType};
use crate::ir::{NodeId, Store};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many aliases one type may go through.
const ALIASES: usize = 4 * DEPTH;
/// How long a type may become on the way. Substitution can double it each time.
pub(super) const LONGEST_TYPE: usize = 1 << 16;

/// The types of one module.
#[derive(Clone, Default)]
pub(in super::super) struct Declarations {
    /// The module's own, and those of its imports that its code describes. They hide the library's.
    pub(super) own: Nominals,
    /// The classes that code shows for types without generic parameters.
    pub(super) seen: FxHashMap<String, Class>,
    /// Whether the text declares the module's own types, as a compiler's dump does not.
    declares_own: bool,
    /// The modules whose functions the text defines, and the types that have a method in another one.
    own_modules: FxHashSet<String>,
    imported: FxHashSet<String>,
    /// What code shows of an undeclared `P`, `P.Item` or `some P`: whether it admits only classes.
    pub(super) class_bounds: FxHashMap<String, bool>,
    /// Whether a type counts as address-only if it may also be a class.
    pub(super) ignores_unknown_bounds: bool,
}

impl Declarations {
    /// Reads a module's Swift declarations. A compiler's dump has none, but its tables and its methods name its types.
    pub fn of(ir: &Store) -> Declarations {
        let mut declarations = Declarations::default();
        let mut others = Vec::new();
        for item in ir.children(ir.root()) {
            match halves(ir, item).1 {
                text if ir.is(item, Kind::Declaration) && !text.starts_with("sil_") => {
                    declarations.declares_own |= !text.contains("import ");
                    declarations.own.read(text)
                }
                _ => others.push(item),
            }
        }
        let is_own =
            |&it: &NodeId| !ir.has_attribute(it, "_external") && !ir.has_attribute(it, "shared");
        let symbols = ir.functions().filter(is_own).map(|it| ir.str(ir.text(it)));
        declarations.own_modules = symbols.filter_map(mangling::module).collect();
        for item in others {
            match ir.str(ir.text(item)) {
                _ if !ir.is(item, Kind::Declaration) => _ = declarations.read_method(ir, item),
                "sil_witness_table" => _ = declarations.read_witnesses(halves(ir, item).1),
                "sil_vtable" => _ = declarations.read_vtable(halves(ir, item).1),
                _ => {}
            }
        }
        declarations
    }

    /// A method's mangled name says what type it belongs to, and its last parameter how many arguments that takes.
    fn read_method(&mut self, ir: &Store, function: NodeId) -> Option<()> {
        let method = Method::of(ir.str(ir.text(function)))?;
        if self.own.get(&method.owner).is_some() || library::MODULES.contains(&&*method.module) {
            return None;
        }
        if !self.own_modules.contains(&method.module) {
            self.imported.insert(method.owner.clone());
        }
        let ty = FunctionType::parse(ir.function_type(function))?;
        let last = lex::split(ty.parameters, b',').last()?;
        let receiver = text::attributes(Convention::split(last).1).1;
        let (name, arguments) = text::path(receiver.trim_end_matches(".Type"));
        if name == method.owner {
            let nominal = Nominal::undeclared(method.sort, arguments.len());
            self.own.or_insert(name, nominal);
        }
        Some(())
    }

    /// Whether a named type is surely another module's. With library evolution, a module passes its own public types in
    /// memory, though it can load them.
    pub(super) fn is_imported(&self, name: &str) -> bool {
        self.declares_own || self.imported.contains(name)
    }

    /// `sil_vtable [serialized] Node {`
    fn read_vtable(&mut self, table: &str) -> Option<()> {
        let name = table.split_once('{')?.0.split_whitespace().next_back()?;
        let class = Nominal::undeclared(Sort::Class, 0);
        self.own.or_insert(text::path(name).0, class);
        Some(())
    }

    fn read_witnesses(&mut self, table: &str) -> Option<()> {
        let table = WitnessTable::parse(table)?;
        let (name, arguments) = text::path(table.conformer);
        for (member, ty) in table.associated_types {
            let name = format!("{name}.{member}");
            let parameters = arguments.iter().map(|&it| it.to_owned()).collect();
            let mut alias = Nominal::new(Sort::Alias, parameters, Layout::Declared);
            alias.inherits.push(lex::squeeze(ty));
            // The witness may be a nested type of that very name.
            if text::path(&alias.inherits[0]).0 != name {
                self.own.or_insert(name, alias);
            }
        }
        Some(())
    }

    /// The type with a dotted name and this many generic arguments. The compiler prints a module's `Slice` and the
    /// library's `Slice<T>` by the same name, so the count decides between them.
    pub(super) fn nominal(&self, name: &str, arity: usize) -> Option<&Nominal> {
        let fits = |it: &&Nominal| it.parameters.len() == arity || it.sort == Sort::Protocol;
        let qualified = library::MODULES
            .iter()
            .find_map(|module| name.strip_prefix(module)?.strip_prefix('.'));
        if let Some(name) = qualified {
            return library::nominal(name).or_else(|| self.own.get(name));
        }
        let own = self.own.get(name);
        // What is nested in a type of the module is not to be found in the library's type of that name.
        let is_hidden = || {
            let outermost = self.own.get(lex::word(name).0);
            outermost.is_some_and(|outer| {
                let other = library::nominal(lex::word(name).0);
                other.is_none_or(|other| other.parameters.len() == outer.parameters.len())
            })
        };
        match own {
            Some(own) if fits(&own) => Some(own),
            _ if is_hidden() => own,
            _ => library::nominal(name).filter(fits).or(own),
        }
    }

    /// The declaration of a type such as `Pair<Int, T>`, with its generic arguments.
    pub(super) fn instance<'t>(&self, ty: &'t str) -> Option<(&Nominal, Vec<&'t str>)> {
        let (name, arguments) = text::path(ty);
        Some((self.nominal(&name, arguments.len())?, arguments))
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
            let nominal = is_whole.then(|| self.own.get(token)).flatten();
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

    /// A type as the compiler spells it after substitution: `Int` for `[String].Index`.
    pub(super) fn reduce(&self, ty: &str) -> String {
        if is_reduced(ty) {
            return ty.to_owned();
        }
        self.resolve(&desugar(ty, 0), 0, &mut { ALIASES })
    }

    /// Replaces the member types in a type that has no sugar by what they stand for.
    fn resolve(&self, ty: &str, depth: usize, aliases_left: &mut usize) -> String {
        let (attributes, bare) = text::attributes(ty);
        if depth > DEPTH || ty.len() > LONGEST_TYPE || !bare.contains('.') {
            return ty.to_owned();
        }
        if !attributes.is_empty() {
            return format!(
                "{attributes} {}",
                self.resolve(bare, depth + 1, aliases_left)
            );
        }
        let list = |list: &str, aliases_left: &mut usize| {
            let each = |element| match lex::split_once(element, ":") {
                Some((label, ty)) => {
                    format!("{label}: {}", self.resolve(ty, depth + 1, aliases_left))
                }
                None => self.resolve(element, depth + 1, aliases_left),
            };
            lex::split(list, b',')
                .map(each)
                .collect::<Vec<_>>()
                .join(", ")
        };
        if let Some((elements, "")) = lex::group(ty, '(') {
            return format!("({})", list(elements, aliases_left));
        }
        if lex::find(ty, " ").is_some() {
            return ty.to_owned();
        }
        let mut path = String::new();
        for level in lex::split(ty, b'.') {
            let (name, rest) = lex::word(level);
            let level = match lex::group(rest, '<') {
                Some((arguments, "")) => format!("{name}<{}>", list(arguments, aliases_left)),
                _ => level.to_owned(),
            };
            path = match path.as_str() {
                "" => level,
                "Swift" if self.own.get(name).is_none() => level,
                base => match self.member_type(base, &level) {
                    Some(ty) if *aliases_left > 0 => {
                        *aliases_left -= 1;
                        self.resolve(&ty, depth + 1, aliases_left)
                    }
                    _ => format!("{base}.{level}"),
                },
            };
        }
        path
    }

    /// What `base.member` stands for, if it is an alias or one of the generic parameters of `base`.
    fn member_type(&self, base: &str, member: &str) -> Option<String> {
        if let Some((nominal, arguments)) = self.instance(base)
            && let Some(position) = nominal.parameters.iter().rposition(|it| it == member)
        {
            return arguments.get(position).map(|&it| it.to_owned());
        }
        let path = format!("{base}.{member}");
        let (alias, arguments) = self.instance(&path)?;
        (alias.sort == Sort::Alias).then(|| {
            alias
                .instance(&arguments)
                .apply(&alias.inherits.join(" & "))
        })
    }

    /// The position of a field in a struct.
    pub fn field_index(&self, ty: &str, field: &str) -> Option<usize> {
        let (nominal, _) = self.instance(&self.normal(ty))?;
        nominal.members.iter().position(|it| it.name == field)
    }

    /// The selector and the type of each element, field or case of a type.
    pub(super) fn parts(&self, ty: &str) -> Option<Vec<(String, String)>> {
        let ty = self.normal(text::attributes(ty.trim_start_matches('*')).1);
        if let Some(elements) = text::elements(&ty) {
            let indexed = |(index, ty): (usize, &str)| (index.to_string(), ty.to_owned());
            return Some(elements.enumerate().map(indexed).collect());
        }
        let (name, arguments) = text::path(&ty);
        // The library's private types differ from one platform to another.
        let is_private =
            self.own.get(&name).is_none() && name.split('.').any(|it| it.starts_with('_'));
        let nominal = self.nominal(&name, arguments.len())?;
        let is_vague =
            |member: &Member| member.name == "_" || member.ty.as_deref() == Some(UNTYPED_FIELD);
        if is_private
            || matches!(
                nominal.layout,
                Layout::Hidden | Layout::Unordered | Layout::Partial
            )
            || nominal.members.iter().any(is_vague)
        {
            return None;
        }
        let suffix = if nominal.sort == Sort::Enum {
            "!enumelt"
        } else {
            ""
        };
        let instance = nominal.instance(&arguments);
        let part = |member: &Member| {
            let ty = member.ty.as_ref();
            let ty = ty.map(|ty| self.reduce(&self.normal(&instance.apply(ty))));
            (
                format!("#{name}.{}{suffix}", member.name),
                ty.unwrap_or_default(),
            )
        };
        Some(nominal.members.iter().map(part).collect())
    }
}

/// `sil_witness_table <T> Ring<T>: Collection module M {`, with lines like `associated_type Index: Int`.
pub(super) struct WitnessTable<'a> {
    pub conformer: &'a str,
    pub protocol: &'a str,
    pub associated_types: Vec<(&'a str, &'a str)>,
}

impl WitnessTable<'_> {
    pub fn parse(text: &str) -> Option<WitnessTable<'_>> {
        let (conformer, rest) = lex::split_once(text.lines().next()?, ":")?;
        let lines = text.lines().map(str::trim);
        let witnesses = lines.filter_map(|line| line.strip_prefix("associated_type "));
        Some(WitnessTable {
            conformer: lex::split(conformer, b' ').last()?,
            protocol: rest.split(' ').next()?,
            associated_types: witnesses
                .filter_map(|line| lex::split_once(line, ":"))
                .collect(),
        })
    }
}

/// Whether a type surely has no sugar, no member type and no needless parentheses. Most have none.
fn is_reduced(ty: &str) -> bool {
    // A bit for each open bracket, the innermost lowest: whether it is a `(` that holds one thing so far.
    let mut lonely = 0_u64;
    let bytes = ty.as_bytes();
    bytes.iter().enumerate().all(|(at, &byte)| {
        match byte {
            b'[' | b'?' | b'!' => return false,
            b'.' => return bytes[..at].ends_with(b"Builtin"),
            b'V' => return !bytes[at..].starts_with(b"Void"),
            b')' if lonely & 1 == 1 && bytes[at - 1] != b'(' => return false,
            b'(' | b'<' => lonely = lonely << 1 | u64::from(byte == b'('),
            b')' | b'>' => lonely >>= 1,
            b',' => lonely &= !1,
            _ => {}
        }
        true
    })
}
