//! The types of Swift's standard library, which no SIL file declares.
//!
//! A table has the common ones. Their layouts are part of Swift's stable ABI, so it holds for every toolchain. Any
//! other type is looked up in the `.swiftinterface` files of the toolchain, if there is one. Those have megabytes, so
//! they are only cut into declarations, of which each is read when it is first asked for.

use super::super::lex;
use super::nominal::{Nominal, Nominals};
use super::swift::{is_only_attributes, statements};
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};
use std::{env, fs};

/// The modules that count as the library. All their types go by the qualifier `Swift.` here.
pub(super) const MODULES: [&str; 6] = [
    "Swift",
    "_Concurrency",
    "_StringProcessing",
    "Synchronization",
    "Distributed",
    "Observation",
];

static COMMON: LazyLock<Interface> =
    LazyLock::new(|| Interface::new(include_str!("common.swiftinterface")));
static TOOLCHAIN_TEXT: LazyLock<String> = LazyLock::new(toolchain_text);
static TOOLCHAIN: LazyLock<Interface> = LazyLock::new(|| Interface::new(&TOOLCHAIN_TEXT));

/// The type or alias with a dotted name, such as `String.Index`.
pub(super) fn nominal(name: &str) -> Option<&'static Nominal> {
    let outermost = lex::word(name).0;
    // Most names that are not in the table are these, and are not worth opening the toolchain for.
    if outermost.len() < 2 || outermost.starts_with("τ_") || outermost == "Builtin" {
        return None;
    }
    COMMON.nominal(name).or_else(|| TOOLCHAIN.nominal(name))
}

/// The same, if the table has it.
pub(super) fn common(name: &str) -> Option<&'static Nominal> {
    COMMON.nominal(name)
}

/// The declarations of an interface, by the name of the outermost type that they are about.
struct Interface(FxHashMap<&'static str, Group>);

/// A type's declaration, and then its extensions.
#[derive(Default)]
struct Group {
    texts: Vec<&'static str>,
    nominals: OnceLock<Nominals>,
}

impl Interface {
    fn new(text: &'static str) -> Interface {
        let mut groups = FxHashMap::<&str, Group>::default();
        for (header, declaration) in declarations(text) {
            let Some(&statement) = statements(header).first() else {
                continue;
            };
            match statement.keyword {
                "struct" | "enum" | "class" | "actor" | "protocol" | "typealias" => {
                    let group = groups.entry(statement.signature()[0]).or_default();
                    group.texts.insert(0, declaration);
                }
                "extension" => {
                    let extended = statement.head.split_once('.').unwrap_or_default().1;
                    let group = groups.entry(lex::word(extended).0).or_default();
                    group.texts.push(declaration);
                }
                _ => {}
            }
        }
        Interface(groups)
    }

    fn nominal(&self, name: &str) -> Option<&Nominal> {
        let group = self.0.get(lex::word(name).0)?;
        let read = || {
            let mut nominals = Nominals::default();
            for text in &group.texts {
                nominals.read_interface(&one_configuration(text));
            }
            nominals
        };
        group.nominals.get_or_init(read).get(name)
    }
}

/// Each top-level declaration, after its first line. The compiler indents all that is inside one.
fn declarations(mut text: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let mut start = 0;
        loop {
            let rest = &text[start..];
            let line = rest.lines().next()?;
            if is_only_attributes(line) {
                start += rest.find('\n')? + 1;
                continue;
            }
            let last_line = if line.ends_with('{') {
                memchr::memmem::find(rest.as_bytes(), b"\n}")? + 1
            } else {
                0
            };
            let end = rest[last_line..]
                .find('\n')
                .map_or(rest.len(), |at| last_line + at + 1);
            let declaration;
            (declaration, text) = text.split_at(start + end);
            return Some((line, declaration));
        }
    })
}

/// A declaration with only the first branch of each `#if`, and with one qualifier for all library types.
fn one_configuration(text: &str) -> String {
    // For each open `#if`, whether its first branch is over.
    let (mut code, mut skipping) = (String::with_capacity(text.len()), Vec::new());
    for line in text.lines() {
        match line
            .trim_start()
            .strip_prefix('#')
            .map(|rest| lex::word(rest).0)
        {
            Some("if") => skipping.push(false),
            Some("else" | "elseif") => _ = skipping.last_mut().map(|last| *last = true),
            Some("endif") => _ = skipping.pop(),
            _ if skipping.contains(&true) => {}
            _ => code.extend([line, "\n"]),
        }
    }
    let qualified = |code: String, module| code.replace(&format!("{module}."), "Swift.");
    MODULES[1..].iter().fold(code, qualified)
}

/// The interfaces of the library's modules, one after another. Without a toolchain there are none.
fn toolchain_text() -> String {
    let Some(folder) = library_folder() else {
        return String::new();
    };
    let interface = |module| {
        let files = fs::read_dir(folder.join(format!("{module}.swiftmodule"))).ok()?;
        let paths = files.flatten().map(|file| file.path());
        let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "swiftinterface"));
        fs::read_to_string(paths.max()?).ok()
    };
    MODULES.into_iter().filter_map(interface).collect()
}

/// Where `swiftc` itself looks for the library: in the SDK, or else in its own installation. It is not run to ask it,
/// since that takes longer than all the rest.
fn library_folder() -> Option<PathBuf> {
    let sdk = env::var_os("SDKROOT").map(|sdk| PathBuf::from(sdk).join("usr/lib/swift"));
    let path = env::var_os("PATH").unwrap_or_default();
    let swiftc = env::split_paths(&path).find_map(|bin| bin.join("swiftc").canonicalize().ok());
    let roots = swiftc.iter().flat_map(|swiftc| swiftc.ancestors());
    // The second is Debian's layout.
    let layouts = ["lib/swift/linux", "usr/libexec/swift/lib/swift/linux"];
    let installed = roots.flat_map(|root| layouts.map(|layout| root.join(layout)));
    sdk.into_iter().chain(installed).find(|it| it.is_dir())
}
