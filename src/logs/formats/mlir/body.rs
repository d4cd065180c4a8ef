//! The operation below a banner, cut into its functions and the modules around them.

use super::super::line_end;
use crate::dialects::lines::offset_in;
use crate::dialects::mlir;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// A function, or a module without the functions and modules in it.
pub(super) struct Symbol<'t> {
    /// `inner::f`, from below the dumped operation, which itself has none. An unnamed module
    /// is called `module`.
    pub path: String,
    pub is_module: bool,
    pub text: Cow<'t, str>,
}

pub(super) struct Body<'t> {
    /// The first line of the operation.
    pub header: &'t str,
    /// The operation first, and then what it holds.
    pub symbols: Vec<Symbol<'t>>,
    /// The text after it.
    pub rest: &'t str,
}

/// An operation with the lines from its first to its last.
type Lines<'l, 't> = &'l [&'t str];

impl<'t> Body<'t> {
    /// Gives none if the operation has no end.
    pub fn read(text: &'t str) -> Option<Body<'t>> {
        let lines: Vec<&str> = text
            .lines()
            .map(str::trim_ascii_end)
            .filter(|line| !line.is_empty())
            .collect();
        let mut reader = Reader {
            text,
            aliases: FxHashMap::default(),
            symbols: Vec::new(),
        };
        let start = lines.iter().position(|line| mlir::alias(line).is_none())?;
        reader.define(&lines[..start]);
        let (operation, mut after) = lines[start..].split_at(operation_length(&lines[start..])?);
        let count = after
            .iter()
            .take_while(|line| mlir::alias(line).is_some())
            .count();
        reader.define(&after[..count]);
        after = &after[count..];
        reader.add(operation, String::new(), 0);
        if after.first() == Some(&"{-#") {
            let resources;
            (resources, after) = after.split_at(after.iter().position(|&line| line == "#-}")? + 1);
            let module = reader.symbols[0].text.to_mut();
            module.extend(resources.iter().flat_map(|line| [line, "\n"]));
        }
        Some(Body {
            header: operation[0].trim_ascii_start(),
            symbols: reader.symbols,
            rest: after
                .first()
                .map_or("", |line| &text[offset_in(text, line)..]),
        })
    }
}

/// How many lines the operation at the start has. It goes by braces, since a paste may have lost
/// the indentation.
fn operation_length(lines: Lines) -> Option<usize> {
    let mut depth = 0_usize;
    let last = lines.iter().position(|line| {
        let code = line.trim_ascii_start();
        depth = (depth + usize::from(mlir::opens(code)))
            .saturating_sub(usize::from(code.starts_with('}')));
        depth == 0
    });
    Some(last? + 1)
}

struct Reader<'t> {
    text: &'t str,
    aliases: FxHashMap<&'t str, String>,
    symbols: Vec<Symbol<'t>>,
}

impl<'t> Reader<'t> {
    fn define(&mut self, lines: Lines<'_, 't>) {
        for (name, value) in lines.iter().filter_map(|line| mlir::alias(line)) {
            let value = match value.strip_prefix("loc(") {
                Some(location) => location.strip_suffix(')').unwrap_or(location),
                None => value,
            };
            self.aliases.insert(name, self.expand(value).into_owned());
        }
    }

    fn add(&mut self, operation: Lines<'_, 't>, path: String, depth: usize) {
        /// Modules that nest deeper are taken as one function, which bounds the work for a line.
        const DEEPEST: usize = 16;
        let header = operation[0].trim_ascii_start();
        let holds_functions = || {
            operation[1..]
                .iter()
                .any(|line| mlir::function_name(line.trim_ascii_start()).is_some())
        };
        let is_module = depth < DEEPEST
            && operation.len() > 1
            && mlir::function_name(header).is_none()
            && (is_module(header) || holds_functions());
        if !is_module {
            let [first, last] = [operation[0], operation[operation.len() - 1]]
                .map(|line| offset_in(self.text, line));
            let text = self.expand(&self.text[first..line_end(self.text, last)]);
            return self.symbols.push(Symbol {
                path,
                is_module,
                text,
            });
        }
        let index = self.symbols.len();
        self.symbols.push(Symbol {
            path: path.clone(),
            is_module,
            text: "".into(),
        });
        let (mut own, mut namesakes) = (vec![header], FxHashMap::<&str, usize>::default());
        let mut inside = &operation[1..operation.len() - 1];
        while !inside.is_empty() {
            let child;
            (child, inside) = inside.split_at(operation_length(inside).unwrap_or(inside.len()));
            let Some(name) = name(child[0].trim_ascii_start()) else {
                own.extend(child);
                continue;
            };
            let count = *namesakes
                .entry(name)
                .and_modify(|count| *count += 1)
                .or_insert(1);
            let name = if count == 1 {
                name.to_owned()
            } else {
                format!("{name}#{count}")
            };
            self.add(child, join(&path, &name), depth + 1);
        }
        own.push(operation[operation.len() - 1]);
        let text: String = own.into_iter().flat_map(|line| [line, "\n"]).collect();
        self.symbols[index].text = self.expand(&text).into_owned().into();
    }

    /// A function that is dumped alone has its aliases expanded, so it must look the same within a
    /// module.
    fn expand<'e>(&self, text: &'e str) -> Cow<'e, str> {
        /// Aliases of aliases could otherwise double the text with each line.
        const LONGEST: usize = 4096;
        let (mut expanded, mut done) = (String::new(), 0);
        for at in memchr::memchr2_iter(b'#', b'!', text.as_bytes()) {
            let name = mlir::alias_name(&text[at..]);
            match self.aliases.get(name) {
                Some(value) if value.len() <= LONGEST => expanded.extend([&text[done..at], value]),
                // Its hash still tells it from any other.
                Some(value) => {
                    let hash = xxhash_rust::xxh3::xxh3_64(value.as_bytes());
                    expanded.extend([&text[done..=at], &format!("long_{hash:x}")]);
                }
                None => continue,
            }
            done = at + name.len();
        }
        if done == 0 {
            Cow::Borrowed(text)
        } else {
            Cow::Owned(expanded + &text[done..])
        }
    }
}

/// Whether a line opens a `module`, a `gpu.module` or the like, which is one even with no functions.
fn is_module(header: &str) -> bool {
    mlir::is_module(header) || header.trim_start_matches('"').starts_with("gpu.module")
}

/// What to call the operation that a line opens, if it is a function, a module or the like.
pub(super) fn name(header: &str) -> Option<&str> {
    match mlir::is_module(header) {
        true if !header.starts_with("module @") && !header.contains("sym_name") => Some("module"),
        _ if header.starts_with('%') => None,
        _ => mlir::symbol_name(header),
    }
}

pub(super) fn join(outer: &str, inner: &str) -> String {
    let separator = if outer.is_empty() || inner.is_empty() {
        ""
    } else {
        "::"
    };
    [outer, separator, inner].concat()
}
