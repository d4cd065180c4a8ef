//! Where a dumped operation stands in its program, and whether that is a new program.

use super::body::{self, Body, Symbol, join};
use crate::dialects::mlir;
use crate::logs::Moment;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::collections::BTreeMap;
use xxhash_rust::xxh3::xxh3_64;

/// Passes that never make an operation, and further ones that never change a function's signature.
const ONLY_REMOVE: [&str; 4] = [
    "CSE",
    "SymbolDCE",
    "LoopInvariantCodeMotion",
    "ControlFlowSink",
];
const KEEP_SIGNATURES: [&str; 2] = ["Canonicalizer", "Inliner"];

/// What is remembered of a function or a module.
struct Known {
    is_module: bool,
    text: String,
    /// The hashes of its lines. Most dumps are placed without them.
    lines: OnceCell<FxHashSet<u64>>,
}

impl Known {
    fn of(symbol: &Symbol) -> Known {
        Known {
            is_module: symbol.is_module,
            text: symbol.text.to_string(),
            lines: OnceCell::new(),
        }
    }

    fn header(&self) -> &str {
        self.text.lines().next().unwrap_or_default().trim_ascii()
    }

    fn lines(&self) -> &FxHashSet<u64> {
        let hash = |line: &str| xxh3_64(line.trim_ascii().as_bytes());
        self.lines
            .get_or_init(|| self.text.lines().map(hash).collect())
    }

    /// The names of its operations, but for those that nearly every function has.
    fn operations(&self) -> impl Iterator<Item = &str> {
        let names = self
            .text
            .lines()
            .map(|line| mlir::opcode(line.trim_ascii()));
        names.filter(|name| {
            name.contains('.') && !name.ends_with(".func") && !name.ends_with(".return")
        })
    }
}

/// The current compilation, as far as it has been dumped.
#[derive(Default)]
pub(super) struct SymbolTable {
    /// By path. The outermost module has the empty one.
    symbols: BTreeMap<String, Known>,
    /// The paths that end in each name.
    by_name: FxHashMap<String, FxHashSet<String>>,
    /// The name of the outermost module, once that has been dumped.
    top: Option<String>,
    /// The first banner, and whether any other has followed.
    first: Option<(String, Moment)>,
    has_other_pass: bool,
    /// The dialects in the first dump.
    first_dialects: FxHashSet<String>,
}

fn dialect(operation: &str) -> &str {
    operation.split('.').next().unwrap_or(operation)
}

impl SymbolTable {
    /// Takes in a dump. Gives the path of its operation, and whether it starts a compilation.
    pub fn add(
        &mut self,
        body: &Body,
        pass: &str,
        moment: Moment,
        is_between_passes: bool,
    ) -> (String, bool) {
        let dumped: Vec<Known> = body.symbols.iter().map(Known::of).collect();
        let name = body::name(body.header).unwrap_or("module");
        let mut root = self.locate(name, body, &dumped);
        let is_new = match &self.first {
            None => true,
            Some(_) if root.is_empty() && self.top.as_ref().is_some_and(|top| top != name) => true,
            Some(_) if root.is_empty() && self.was_inner_module(body) => true,
            Some(first) if (&*first.0, first.1) == (pass, moment) => self.is_other_program(
                &root,
                body,
                &dumped,
                pass,
                is_between_passes && self.has_other_pass,
            ),
            Some((first, _)) => {
                self.has_other_pass |= first != pass;
                false
            }
        };
        if is_new {
            *self = SymbolTable::default();
            self.first = Some((pass.to_owned(), moment));
            let operations = dumped.iter().flat_map(Known::operations);
            self.first_dialects = operations
                .map(|operation| dialect(operation).to_owned())
                .collect();
            root = self.locate(name, body, &dumped);
        }
        if root.is_empty() {
            self.top = Some(name.to_owned());
        }
        for path in Vec::from_iter(self.below(&root).map(|(path, _)| path.clone())) {
            self.symbols.remove(&path);
        }
        for (symbol, one) in body.symbols.iter().zip(dumped) {
            let path = join(&root, &symbol.path);
            let name = path
                .rsplit("::")
                .next()
                .and_then(|name| name.split('#').next());
            self.by_name
                .entry(name.unwrap_or_default().to_owned())
                .or_default()
                .insert(path.clone());
            self.symbols.insert(path, one);
        }
        (root, is_new)
    }

    /// The symbol at a path, and all in it.
    fn below(&self, root: &str) -> impl Iterator<Item = (&String, &Known)> {
        let prefix = if root.is_empty() {
            String::new()
        } else {
            format!("{root}::")
        };
        let inside = self
            .symbols
            .range(prefix.clone()..)
            .take_while(move |(path, _)| path.starts_with(&prefix));
        let own = self
            .symbols
            .get_key_value(root)
            .filter(|(path, _)| !path.is_empty());
        own.into_iter().chain(inside)
    }

    /// Of the known operations with a name, the path of the one that a dump is most like.
    fn locate(&self, name: &str, body: &Body, dumped: &[Known]) -> String {
        let may_be_top = mlir::is_module(body.header) || body::name(body.header).is_none();
        let namesakes = self
            .by_name
            .get(name)
            .into_iter()
            .flatten()
            .map(String::as_str);
        let is_alike = |path: &&str| {
            self.symbols
                .get(*path)
                .is_some_and(|known| known.is_module == dumped[0].is_module)
        };
        let mut paths: Vec<&str> = namesakes.filter(is_alike).collect();
        if may_be_top && (paths.is_empty() || self.top.as_deref() == Some(name)) {
            paths.push("");
        }
        // Of equals, the last one wins: the outermost, and then the first in order.
        paths.sort_unstable_by(|a, b| b.cmp(a));
        let likeness = |root: &str| {
            let known: usize = self.below(root).map(|(_, one)| one.lines().len()).sum();
            let (mut shared, mut size) = (0, 0);
            for (symbol, one) in body.symbols.iter().zip(dumped) {
                let old = self.symbols.get(&join(root, &symbol.path));
                shared += old.map_or(0, |old| old.lines().intersection(one.lines()).count());
                size += one.lines().len();
            }
            shared as f64 / (known + size) as f64
        };
        let best = match paths[..] {
            [only] => Some(only),
            _ => paths
                .into_iter()
                .max_by(|a, b| likeness(a).total_cmp(&likeness(b))),
        };
        best.unwrap_or(name).to_owned()
    }

    /// Whether what was taken for the outermost module turns out to be in a larger one.
    fn was_inner_module(&self, body: &Body) -> bool {
        let inner = body
            .symbols
            .iter()
            .filter_map(|symbol| symbol.path.split_once("::"));
        let is_known = |path: &str| self.symbols.get(path).is_some_and(|known| !known.is_module);
        let mut moved =
            inner.filter(|(module, path)| module.starts_with("module") && is_known(path));
        self.top.is_some()
            && moved.next().is_some()
            && !body.symbols.iter().any(|symbol| is_known(&symbol.path))
    }

    /// Whether the log's first pass has come again on another program, as it does with
    /// `-split-input-file`, and not later in the same pipeline. `must_be_same` says that no pass has
    /// run since the last dump.
    fn is_other_program(
        &self,
        root: &str,
        body: &Body,
        dumped: &[Known],
        pass: &str,
        must_be_same: bool,
    ) -> bool {
        let old = || self.below(root).map(|(_, one)| one);
        let functions = body.symbols.iter().filter(|symbol| !symbol.is_module);
        let known: Vec<bool> = functions
            .map(|symbol| self.symbols.contains_key(&join(root, &symbol.path)))
            .collect();
        if !known.is_empty() && !known.contains(&true) {
            // Before the module is dumped, a pass on functions comes to new ones all the time.
            return self.top.is_some() && (!root.is_empty() || old().any(|one| !one.is_module));
        }
        if must_be_same {
            return !old()
                .flat_map(Known::lines)
                .collect::<FxHashSet<_>>()
                .eq(&dumped.iter().flat_map(Known::lines).collect());
        }
        let had: FxHashSet<&str> = old().flat_map(Known::operations).collect();
        let has: FxHashSet<&str> = dumped.iter().flat_map(Known::operations).collect();
        let added: Vec<&str> = has
            .difference(&had)
            .copied()
            .filter(|name| !name.ends_with("constant"))
            .collect();
        let is_raised = |operation: &&str| {
            self.first_dialects.contains(dialect(operation))
                && !had.iter().any(|old| dialect(old) == dialect(operation))
        };
        let is_among = |passes: &[&str]| passes.iter().any(|name| pass.starts_with(name));
        let has_new_signature = body.symbols.iter().zip(dumped).any(|(symbol, new)| {
            let old = self.symbols.get(&join(root, &symbol.path));
            old.is_some_and(|old| old.header() != new.header())
        });
        // One operation may well be folded to another.
        let is_all_new = had.len() > 1 && had.is_disjoint(&has);
        (has_new_signature && (is_among(&ONLY_REMOVE) || is_among(&KEEP_SIGNATURES)))
            || (!added.is_empty()
                && (is_among(&ONLY_REMOVE) || is_all_new || added.iter().any(is_raised)))
    }
}
