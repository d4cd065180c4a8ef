//! The named types, attribute groups and metadata that a module's dump defines around its functions.

use crate::dialects::llvm;
use crate::logs::Definitions;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::Xxh3;

/// The debug information that leads to a source line, with the fields that lead on. The rest would
/// bring in every type of the program.
const LOCATIONS: [(&str, &[&str]); 5] = [
    ("!DILocation(", &["scope: ", "inlinedAt: "]),
    ("!DILexicalBlock", &["file: "]),
    ("!DISubprogram(", &["file: "]),
    ("!DIFile(", &[]),
    ("!DIAssignID(", &[]),
];

/// Each defining line, by what it defines, such as `#0` or `!7`.
pub(super) struct Table<'t>(FxHashMap<&'t str, &'t str>);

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

/// Each name in a text that may be a type's. Most numbered ones are values, so those are left out.
fn type_names(text: &str) -> impl Iterator<Item = &str> {
    let starts = memchr::memchr_iter(b'%', text.as_bytes());
    let named = starts.filter(|&at| !text[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
    named.map(|at| &text[at..llvm::name_end(text, at + 1)])
}

impl<'t> Table<'t> {
    /// Reads the parts of a module that are outside its functions.
    pub fn new(parts: &[&'t str]) -> Table<'t> {
        let definition = |line: &'t str| {
            let (key, _) = line.trim_start_matches("attributes ").split_once(" = ")?;
            key.starts_with(['!', '#', '%']).then_some((key, line))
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
    pub fn needed_by(&self, code: &str) -> Option<Definitions> {
        let (mut text, mut hash) = (String::new(), Xxh3::new());
        // A definition is hashed as its rank in this walk, which does not shift as numbers do.
        let mut ranks = FxHashMap::<&str, Option<usize>>::default();
        let mut pending: Vec<&str> = references(code).map(|(_, key)| key).collect();
        pending.extend(type_names(code).filter(|name| self.0.contains_key(name)));
        let mut count = 0;
        while let Some(key) = pending.pop() {
            let Some(line) = self.0.get(key) else {
                continue;
            };
            let rank = *ranks.entry(key).or_insert_with(|| {
                let value = line.split_once(" = ").map_or("", |(_, value)| value);
                let value = value.trim_start_matches("distinct ");
                if !value.starts_with("!DI") {
                    text.extend([line, "\n"]);
                    pending.extend(
                        references(value)
                            .map(|(_, key)| key)
                            .chain(type_names(value)),
                    );
                    hash.update(&llvm::fingerprint(&value.replace('{', " ")).to_le_bytes());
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
            rank.inspect(|rank| hash.update(&rank.to_le_bytes()));
        }
        (!text.is_empty()).then(|| Definitions {
            text,
            hash: hash.digest(),
        })
    }
}
