//! Where a dumped operation stands in its program, and whether that is a new program.

use super::body::{self, Body, Symbol, join};
use crate::dialects::mlir;
use crate::logs::Moment;
use rustc_hash::{FxHashMap, FxHashSet};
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

/// What is remembered of a function or a module: the hashes of its lines and of its operations' names.
#[derive(Default)]
struct Outline {
    is_module: bool,
    header: String,
    lines: FxHashSet<u64>,
    operations: FxHashSet<String>,
}

impl Outline {
    fn of(symbol: &Symbol) -> Outline {
        let lines = symbol.text.lines().map(str::trim_ascii);
        // What nearly every function has tells nothing.
        let names = lines
            .clone()
            .map(mlir::opcode)
            .filter(|name| name.contains('.'));
        let names: FxHashSet<&str> = names
            .filter(|name| !name.ends_with(".func") && !name.ends_with(".return"))
            .collect();
        Outline {
            is_module: symbol.is_module,
            header: lines.clone().next().unwrap_or_default().to_owned(),
            lines: lines.map(|line| xxh3_64(line.as_bytes())).collect(),
            operations: names.into_iter().map(str::to_owned).collect(),
        }
    }
}

/// The current compilation, as far as it has been dumped.
#[derive(Default)]
pub(super) struct Places {
    /// By path. The outermost module has the empty one.
    symbols: BTreeMap<String, Outline>,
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

impl Places {
    /// Takes in a dump. Gives the path of its operation, and whether it starts a compilation.
    pub fn add(
        &mut self,
        body: &Body,
        pass: &str,
        moment: Moment,
        is_between_passes: bool,
    ) -> (String, bool) {
        let outlines: Vec<Outline> = body.symbols.iter().map(Outline::of).collect();
        let name = body::name(body.header).unwrap_or("module");
        let mut root = self.locate(name, body, &outlines);
        let is_new = match &self.first {
            None => true,
            Some(_) if root.is_empty() && self.top.as_ref().is_some_and(|top| top != name) => true,
            Some(_) if root.is_empty() && self.was_inner_module(body) => true,
            Some(first) if (&*first.0, first.1) == (pass, moment) => self.is_other_program(
                &root,
                body,
                &outlines,
                pass,
                is_between_passes && self.has_other_pass,
            ),
            Some((first, _)) => {
                self.has_other_pass |= first != pass;
                false
            }
        };
        if is_new {
            *self = Places::default();
            self.first = Some((pass.to_owned(), moment));
            let operations = outlines.iter().flat_map(|outline| &outline.operations);
            self.first_dialects = operations
                .map(|operation| dialect(operation).to_owned())
                .collect();
            root = self.locate(name, body, &outlines);
        }
        if root.is_empty() {
            self.top = Some(name.to_owned());
        }
        for path in Vec::from_iter(self.below(&root).map(|(path, _)| path.clone())) {
            self.symbols.remove(&path);
        }
        for (symbol, outline) in body.symbols.iter().zip(outlines) {
            let path = join(&root, &symbol.path);
            let name = path
                .rsplit("::")
                .next()
                .and_then(|name| name.split('#').next());
            self.by_name
                .entry(name.unwrap_or_default().to_owned())
                .or_default()
                .insert(path.clone());
            self.symbols.insert(path, outline);
        }
        (root, is_new)
    }

    /// The symbol at a path, and all in it.
    fn below(&self, root: &str) -> impl Iterator<Item = (&String, &Outline)> {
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
    fn locate(&self, name: &str, body: &Body, outlines: &[Outline]) -> String {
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
                .is_some_and(|known| known.is_module == outlines[0].is_module)
        };
        let mut paths: Vec<&str> = namesakes.filter(is_alike).collect();
        if may_be_top && (paths.is_empty() || self.top.as_deref() == Some(name)) {
            paths.push("");
        }
        // Of equals, the last one wins: the outermost, and then the first in order.
        paths.sort_unstable_by(|a, b| b.cmp(a));
        let likeness = |root: &str| {
            let known: usize = self
                .below(root)
                .map(|(_, outline)| outline.lines.len())
                .sum();
            let (mut shared, mut dumped) = (0, 0);
            for (symbol, outline) in body.symbols.iter().zip(outlines) {
                let old = self.symbols.get(&join(root, &symbol.path));
                shared += old.map_or(0, |old| old.lines.intersection(&outline.lines).count());
                dumped += outline.lines.len();
            }
            shared as f64 / (known + dumped) as f64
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
        outlines: &[Outline],
        pass: &str,
        must_be_same: bool,
    ) -> bool {
        let old = || self.below(root).map(|(_, outline)| outline);
        let functions = body.symbols.iter().filter(|symbol| !symbol.is_module);
        let known: Vec<bool> = functions
            .map(|symbol| self.symbols.contains_key(&join(root, &symbol.path)))
            .collect();
        if !known.is_empty() && !known.contains(&true) {
            // Before the module is dumped, a pass on functions comes to new ones all the time.
            return self.top.is_some()
                && (!root.is_empty() || old().any(|outline| !outline.is_module));
        }
        if must_be_same {
            return !old()
                .flat_map(|outline| &outline.lines)
                .collect::<FxHashSet<_>>()
                .eq(&outlines.iter().flat_map(|outline| &outline.lines).collect());
        }
        let had: FxHashSet<&str> = old()
            .flat_map(|outline| &outline.operations)
            .map(String::as_str)
            .collect();
        let has: FxHashSet<&str> = outlines
            .iter()
            .flat_map(|outline| &outline.operations)
            .map(String::as_str)
            .collect();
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
        let has_new_signature = body.symbols.iter().zip(outlines).any(|(symbol, new)| {
            let old = self.symbols.get(&join(root, &symbol.path));
            old.is_some_and(|old| old.header != new.header)
        });
        // One operation may well be folded to another.
        let is_all_new = had.len() > 1 && had.is_disjoint(&has);
        (has_new_signature && (is_among(&ONLY_REMOVE) || is_among(&KEEP_SIGNATURES)))
            || (!added.is_empty()
                && (is_among(&ONLY_REMOVE) || is_all_new || added.iter().any(is_raised)))
    }
}
