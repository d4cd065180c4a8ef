//! The named types, attribute groups and metadata that a module's dump defines around its functions.

use crate::dialects::llvm;
use crate::logs::{Definitions, FunctionDump};
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The debug information that leads to a source line, with the fields that lead on. The rest would
/// bring in every type of the program.
const LOCATIONS: [(&str, &[&str]); 5] = [
    ("!DILocation(", &["scope: ", "inlinedAt: "]),
    ("!DILexicalBlock", &["file: "]),
    ("!DISubprogram(", &["file: "]),
    ("!DIFile(", &[]),
    ("!DIAssignID(", &[]),
];

/// Gives functions their definitions. It remembers the last module's, since most passes change none.
#[derive(Default)]
pub(super) struct Linker {
    /// The hash of the text outside that module's functions.
    module: u64,
    /// By the hash of a function's text.
    known: FxHashMap<u64, Option<Definitions>>,
}

impl Linker {
    /// `outside` is the text of a module that is in none of its functions.
    pub fn link(&mut self, functions: &mut [FunctionDump], outside: &[&str]) {
        let module = outside
            .iter()
            .fold(0, |hash, part| xxh3_64_with_seed(part.as_bytes(), hash));
        if std::mem::replace(&mut self.module, module) != module {
            self.known.clear();
        }
        let table = LazyCell::new(|| Table::new(outside));
        for function in functions {
            let known = self.known.entry(xxh3_64(function.text.as_bytes()));
            function.definitions = known
                .or_insert_with(|| table.needed_by(&function.text))
                .clone();
        }
    }
}

/// Whether a module's dump defines all the metadata and attribute groups that it refers to. They
/// come last, so one that is cut short does not.
pub(super) fn defines_all(module: &str) -> bool {
    let table = Table::new(&[module]);
    // The last line may lack its break, but not its closing bracket.
    let last = module.lines().last().unwrap_or_default().trim_end();
    if (last.starts_with('!') || last.starts_with("attributes ")) && !last.ends_with(['}', ')']) {
        return false;
    }
    let is_code = |before: &str| {
        let line = before.rsplit('\n').next().unwrap_or_default();
        // A warning below the dump may say "argument #2".
        let is_ir = ["  ", "!", "@", "define ", "declare "]
            .iter()
            .any(|start| line.starts_with(start));
        is_ir && !line.contains(" | ") && line.matches('"').count().is_multiple_of(2)
    };
    references(module).all(|(before, key)| table.0.contains_key(key) || !is_code(before))
}

/// Each defining line with its value, by what it defines, such as `#0` or `!7`.
struct Table<'t>(FxHashMap<&'t str, (&'t str, &'t str)>);

/// Each `#0` and `!7` in a text, with the text before it.
fn references(text: &str) -> impl Iterator<Item = (&str, &str)> {
    memchr::memchr2_iter(b'!', b'#', text.as_bytes()).filter_map(|at| {
        let digits = text[at + 1..]
            .bytes()
            .take_while(u8::is_ascii_digit)
            .count();
        (digits > 0).then(|| (&text[..at], &text[at..=at + digits]))
    })
}

/// Each name in a text that may be a type's.
fn type_names(text: &str) -> impl Iterator<Item = &str> {
    memchr::memchr_iter(b'%', text.as_bytes()).map(|at| &text[at..llvm::name_end(text, at + 1)])
}

impl<'t> Table<'t> {
    fn new(parts: &[&'t str]) -> Table<'t> {
        let definition = |line: &'t str| {
            let code = line.strip_prefix("attributes ").unwrap_or(line);
            let end = code
                .starts_with(['!', '#', '%'])
                .then(|| llvm::name_end(code, 1))?;
            let value = code[end..].strip_prefix(" = ")?;
            Some((
                &code[..end],
                (line, value.strip_prefix("distinct ").unwrap_or(value)),
            ))
        };
        Table(
            parts
                .iter()
                .flat_map(|part| part.lines())
                .filter_map(definition)
                .collect(),
        )
    }

    /// The definitions that some code leads to, if there are any.
    fn needed_by(&self, code: &str) -> Option<Definitions> {
        let (mut text, mut hash) = (String::new(), 0);
        // A definition is hashed as its rank in this walk, which does not shift as numbers do.
        let mut ranks = FxHashMap::<&str, Option<usize>>::default();
        let mut pending: Vec<&str> = references(code).map(|(_, key)| key).collect();
        pending.extend(type_names(code).filter(|name| self.0.contains_key(name)));
        let mut count = 0;
        while let Some(key) = pending.pop() {
            let Some(&(line, value)) = self.0.get(key) else {
                continue;
            };
            let rank = *ranks.entry(key).or_insert_with(|| {
                if !value.starts_with("!DI") {
                    text.extend([line, "\n"]);
                    pending.extend(
                        references(value)
                            .map(|(_, key)| key)
                            .chain(type_names(value)),
                    );
                    let bytes = value.as_bytes();
                    let mut done = 0;
                    for (before, key) in references(value) {
                        hash = xxh3_64_with_seed(&bytes[done..before.len()], hash);
                        done = before.len() + key.len();
                    }
                    hash = xxh3_64_with_seed(&bytes[done..], hash);
                    count += 1;
                    return Some(count);
                }
                let (_, fields) = LOCATIONS.iter().find(|(kind, _)| value.starts_with(kind))?;
                text.extend([line, "\n"]);
                let leads_on =
                    |(before, _): &(&str, &str)| fields.iter().any(|field| before.ends_with(field));
                pending.extend(references(value).filter(leads_on).map(|(_, key)| key));
                None
            });
            hash = rank.map_or(hash, |rank| xxh3_64_with_seed(&rank.to_le_bytes(), hash));
        }
        (!text.is_empty()).then_some(Definitions { text, hash })
    }
}
