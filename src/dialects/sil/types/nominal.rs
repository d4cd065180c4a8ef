//! Named types, and reading them from Swift declarations.

use super::super::lex;
use super::class::Class;
use super::swift::{Statement, desugar, statements, without_comments};
use super::text::{FunctionType, Substitution};
use rustc_hash::FxHashMap;

/// How deep declarations, aliases and fields may refer to further ones.
pub(super) const DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Struct,
    Enum,
    Class,
    Protocol,
    Alias,
    /// A protocol's associated type. It inherits its constraints.
    Associated,
    /// A struct, an enum or a class that only code names.
    Unknown,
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
    pub layout: Layout,
    /// The class that code shows it to have where its arguments are generic parameters.
    pub general_class: Option<Class>,
}

/// How a type's members are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    Declared,
    /// They are not: it is resilient, and so address-only outside its module.
    Hidden,
    /// From an instruction that has them all. A field's name is empty until one is seen.
    Inferred,
    /// From code that sets them all, in no order.
    Unordered,
    /// From instructions that have some, in no order.
    Partial,
}

impl Nominal {
    /// A type of which nothing more is known yet.
    pub fn new(sort: Sort, parameters: Vec<String>, layout: Layout) -> Nominal {
        Nominal {
            sort,
            parameters,
            inherits: Vec::new(),
            members: Vec::new(),
            layout,
            general_class: None,
        }
    }

    /// The same, for one that no declaration describes.
    pub fn undeclared(sort: Sort, arity: usize) -> Nominal {
        let parameters = (0..arity).map(|index| format!("_τ{index}")).collect();
        Nominal::new(sort, parameters, Layout::Partial)
    }

    pub fn is_declared(&self) -> bool {
        matches!(self.layout, Layout::Declared | Layout::Hidden)
    }

    /// What makes the types in this declaration those of the instance that has some generic arguments.
    pub fn instance<'a>(&'a self, arguments: &[&'a str]) -> Substitution<'a> {
        // An inner parameter hides an outer one of the same name.
        let count = self.parameters.len().min(arguments.len());
        Substitution::new(
            self.parameters[..count].iter().rev().map(String::as_str),
            arguments[..count].iter().rev().copied(),
        )
    }
}

/// Types by their dotted names.
#[derive(Clone, Default)]
pub(super) struct Nominals(FxHashMap<String, Nominal>);

/// The type whose body is being read. At the top level its name is empty.
#[derive(Clone, Copy, Default)]
struct Owner<'a> {
    name: &'a str,
    is_indirect: bool,
    /// Whether it stands in the interface of a module that may change its layouts.
    is_in_interface: bool,
    depth: usize,
}

impl Nominals {
    pub fn get(&self, name: &str) -> Option<&Nominal> {
        self.0.get(name)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Nominal> {
        self.0.get_mut(name)
    }

    /// The type of some name. `new` becomes that type if there is none.
    pub fn or_insert(&mut self, name: String, new: Nominal) -> &mut Nominal {
        self.0.entry(name).or_insert(new)
    }

    /// Reads declarations of the module itself.
    pub fn read(&mut self, text: &str) {
        self.read_members(&without_comments(text), Owner::default());
    }

    /// Reads declarations of the library.
    pub fn read_interface(&mut self, text: &str) {
        let owner = Owner {
            is_in_interface: true,
            ..Owner::default()
        };
        self.read_members(&without_comments(text), owner);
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
                "associatedtype" => self.read_type(Sort::Associated, statement, owner),
                "extension" => self.read_extension(statement, owner),
                "case" => self.read_stored(statement, owner),
                _ if statement.is_field() => self.read_stored(statement, owner),
                _ => {}
            }
        }
    }

    fn read_extension(&mut self, statement: Statement, owner: Owner) {
        let head = statement.head.trim_start_matches("Swift.");
        let (name, rest) = head.split_at(head.find([' ', ':']).unwrap_or(head.len()));
        // A type that is copyable whenever its parts are has no class beyond theirs.
        if let Some(nominal) = self.get_mut(name)
            && let Some(conformances) = rest.trim_start().strip_prefix(':')
            && lex::word(conformances.trim_start().trim_start_matches("Swift.")).0 == "Copyable"
        {
            nominal
                .inherits
                .retain(|it| !matches!(&**it, "~Copyable" | "~Swift.Copyable"));
        }
        let inner = Owner {
            name,
            is_indirect: false,
            depth: owner.depth + 1,
            ..owner
        };
        self.read_members(statement.body.unwrap_or(""), inner);
    }

    fn read_stored(&mut self, statement: Statement, owner: Owner) {
        let Some(nominal) = self.get_mut(owner.name) else {
            return;
        };
        let is_boxed = owner.is_indirect || statement.has("indirect");
        let storage = match statement.modifiers {
            modifiers if modifiers.contains("unowned(unsafe)") => "@sil_unmanaged ",
            _ if statement.has("unowned") => "@sil_unowned ",
            _ if statement.has("weak") => "@sil_weak ",
            _ => "",
        };
        let parts = lex::split(statement.head, b',');
        if statement.keyword == "case" {
            nominal.members.extend(parts.map(|it| case(it, is_boxed)));
        } else {
            nominal.members.extend(fields(parts.collect(), storage));
        }
    }

    fn read_type(&mut self, sort: Sort, statement: Statement, owner: Owner) {
        let [name, generics, rest, requirements] = statement.signature();
        let name = match owner.name {
            "" => name.to_owned(),
            outer => format!("{outer}.{name}"),
        };
        // An interface repeats a declaration for each compiler that may read it.
        if owner.is_in_interface && self.get(&name).is_some() {
            return;
        }
        let outer = self.get(owner.name);
        let mut parameters = outer.map_or(Vec::new(), |outer| outer.parameters.clone());
        if sort != Sort::Protocol {
            parameters.extend(FunctionType::names(generics).map(str::to_owned));
        }
        let is_frozen = statement.has("@frozen") || statement.has("@_fixed_layout");
        let is_hidden = owner.is_in_interface && !is_frozen || statement.has("@_rawLayout");
        let layout = if is_hidden && matches!(sort, Sort::Struct | Sort::Enum) {
            Layout::Hidden
        } else {
            Layout::Declared
        };
        let mut nominal = Nominal::new(sort, parameters, layout);
        let inherited = match lex::split_once(rest, "=") {
            Some((_, aliased)) if sort == Sort::Alias => aliased,
            Some((before_default, _)) => before_default,
            None => rest,
        };
        let inherited = lex::split(inherited.trim_start_matches(':'), b',');
        nominal.inherits.extend(inherited.map(|ty| desugar(ty, 0)));
        if sort == Sort::Protocol && statement.has("@objc") {
            nominal.inherits.push("AnyObject".to_owned());
        }
        if statement.has("@_moveOnly") {
            nominal.inherits.push("~Copyable".to_owned());
        }
        self.0.insert(name.clone(), nominal);
        let inner = Owner {
            name: &name,
            is_indirect: statement.has("indirect"),
            depth: owner.depth + 1,
            ..owner
        };
        self.read_members(statement.body.unwrap_or(""), inner);
        match sort {
            Sort::Protocol => self.read_requirements(&name, requirements),
            Sort::Associated => self.read_requirements(owner.name, requirements),
            _ => {}
        }
    }

    /// Adds the requirements of a `where` clause to a protocol and its associated types. With `Self.A == Self.B`, each
    /// of the two inherits the other.
    fn read_requirements(&mut self, protocol: &str, requirements: &str) {
        let mut require = |subject: &str, bound: &str| {
            let name = match subject.trim_start_matches("Self.") {
                "Self" => protocol.to_owned(),
                member => format!("{protocol}.{member}"),
            };
            let new = Nominal::new(Sort::Associated, Vec::new(), Layout::Declared);
            self.or_insert(name, new).inherits.push(bound.to_owned());
        };
        for clause in lex::split(requirements, b',') {
            if let Some((subject, bound)) = lex::split_once(clause, ":") {
                require(subject, bound);
            } else if let Some((a, b)) = lex::split_once(clause, "==")
                && a.starts_with("Self.")
                && b.starts_with("Self.")
            {
                require(a, b);
                require(b, a);
            }
        }
    }
}

fn case(text: &str, is_boxed: bool) -> Member {
    let (name, rest) = lex::word(text);
    let payload = lex::group(rest.trim_start(), '(').map(|(inside, _)| {
        let payload = desugar(&format!("({inside})"), 0);
        if is_boxed {
            format!("{{ var {payload} }}")
        } else {
            payload
        }
    });
    Member {
        name: name.trim_matches('`').to_owned(),
        ty: payload,
    }
}

/// The fields of one `var`. In `var w, h: Double`, both have the type that follows them.
fn fields(bindings: Vec<&str>, storage: &str) -> Vec<Member> {
    let (mut fields, mut following) = (Vec::new(), None);
    for binding in bindings.into_iter().rev() {
        let (pattern, value) = lex::split_once(binding, "=").unwrap_or((binding, ""));
        let (name, ty) = match lex::split_once(pattern, ":") {
            Some((name, ty)) => (name, Some(ty)),
            None if value.is_empty() => (pattern, following),
            None => (pattern, None),
        };
        following = ty;
        // Only Swift's type checker could tell the type of `var x = value`.
        let ty = ty.map_or(UNTYPED_FIELD, |ty| ty.trim_start_matches(storage));
        fields.push(Member {
            name: name.trim_matches('`').to_owned(),
            ty: Some([storage, &desugar(ty, 0)].concat()),
        });
    }
    fields.reverse();
    fields
}

/// Stands for the type of a field whose declaration gives none.
pub(super) const UNTYPED_FIELD: &str = "_";
