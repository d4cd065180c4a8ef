//! Pairing a crate's MIR bodies with the symbols that are generated from them.

use crate::compilers::{Function, is_users_file};
use rustc_hash::{FxHashMap, FxHashSet};

/// Adds the functions that have code only with `flag`.
pub(super) fn add_forced(functions: &mut Vec<Function>, mut forced: Vec<Function>, flag: &str) {
    let usual: FxHashSet<&str> = functions.iter().map(|it| &*it.symbol).collect();
    forced.retain(|function| !usual.contains(&*function.symbol));
    for function in &mut forced {
        function.flags.driver.push(flag.to_owned());
        function.caveat = Some(format!(
            "rustc compiles this function only into its callers. To give it code of its own, irstep adds {flag}."
        ));
    }
    functions.append(&mut forced);
}

/// A body in the output of `--emit=mir`.
struct Item<'t> {
    /// Such as `parser::<impl at src/parser.rs:3:1: 3:12>::next`.
    path: &'t str,
    file: &'t str,
    /// The line of its return type, which is the first that the dump gives.
    line: u32,
}

/// Tells each function its body's path, and adds the bodies from which no function is generated.
pub(super) fn add_mir_items(functions: &mut Vec<Function>, mir: &str, crate_name: &str) {
    let items = items(mir);
    let mut by_name = FxHashMap::<String, Vec<&Item>>::default();
    for item in &items {
        by_name.entry(own_name(item.path)).or_default().push(item);
    }
    let mut paired = FxHashSet::default();
    for function in functions.iter_mut() {
        let namesakes = by_name
            .get(&own_name(&function.name))
            .map_or(&[][..], |it| it);
        let below = namesakes
            .iter()
            .filter(|it| it.file == function.file && it.line >= function.line);
        let Some(item) = below.clone().min_by_key(|item| item.line) else {
            continue;
        };
        paired.insert(item.path);
        // The bodies that one macro makes cannot be told apart, and another's MIR would be worse than none.
        if below.filter(|other| other.line == item.line).count() == 1 {
            function.front_end_name = Some(item.path.to_owned());
        }
    }
    // Each tuple struct and variant has a body, as its constructor.
    let is_written = |item: &&Item| !own_name(item.path).starts_with(char::is_uppercase);
    let unpaired = items
        .iter()
        .filter(is_written)
        .filter(|item| is_users_file(item.file) && paired.insert(item.path));
    functions.extend(unpaired.map(|item| Function {
        name: format!("{crate_name}::{}", item.path),
        front_end_name: Some(item.path.to_owned()),
        file: item.file.to_owned(),
        line: item.line,
        caveat: Some(
            "This function has only MIR here: it is generic, inlined or unused. Look at a caller for the rest.".to_owned(),
        ),
        ..Function::default()
    }));
}

fn items(mir: &str) -> Vec<Item<'_>> {
    let (mut items, mut path, mut previous) = (Vec::new(), None, "");
    for line in mir.lines() {
        if let Some(header) = line.strip_prefix("fn ") {
            let end = header.find("(_1: ").or_else(|| header.find("() -> "));
            // A `const fn` is printed a second time, as it is evaluated at compile time.
            path = match end {
                Some(end) if previous != "// MIR FOR CTFE" => Some(&header[..end]),
                _ => None,
            };
        } else if let Some((_, span)) = line.split_once("// return place in scope 0 at ") {
            let start = span.rsplit_once(": ").unwrap_or_default().0;
            let mut parts = start.rsplitn(3, ':').skip(1);
            if let (Some(path), Some(Ok(line)), Some(file)) =
                (path.take(), parts.next().map(str::parse), parts.next())
            {
                items.push(Item { path, file, line });
            }
        }
        previous = line;
    }
    items
}

/// What a path and a demangled symbol have in common: the last name, and the closures in it.
fn own_name(path: &str) -> String {
    let mut depth = 0_usize;
    let outside_brackets = |&c: &char| {
        let was_outside = depth == 0;
        depth = (depth + usize::from(c == '<')).saturating_sub(usize::from(c == '>'));
        was_outside && depth == 0
    };
    let plain: String = path
        .replace("->", "")
        .chars()
        .filter(outside_brackets)
        .collect();
    let segments: Vec<&str> = plain.split("::").filter(|it| !it.is_empty()).collect();
    let last_name = segments
        .iter()
        .rposition(|segment| !segment.starts_with('{'));
    segments[last_name.unwrap_or(0)..].join("::")
}
