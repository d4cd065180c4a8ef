//! The functions of a module of LLVM IR.

use crate::compilers::Function;
use crate::dialects::llvm::{defined_name, unescape};
use crate::text::demangle;
use rustc_hash::FxHashMap;
use std::path::Path;

/// The functions for which a module generates code, each with its file and line if it has debug information.
pub(in crate::compilers) fn defined_functions(module: &str) -> Vec<Function> {
    let (mut headers, mut metadata) = (Vec::new(), FxHashMap::default());
    for line in module.lines().map(str::trim_ascii_start) {
        if line.starts_with("define ") && !line.starts_with("define available_externally ") {
            headers.push(line);
        } else if line.starts_with('!')
            && let Some((name, node)) = line.split_once(" = ")
            && (node.starts_with("distinct !DISubprogram(") || node.starts_with("!DIFile("))
        {
            metadata.insert(name, node);
        }
    }
    let function = |header: &str| {
        let symbol = unescape(defined_name(header)?);
        let attachment = header.rsplit_once(" !dbg ").unwrap_or_default().1;
        let subprogram = metadata.get(attachment.split(' ').next()?).unwrap_or(&"");
        let file = field(subprogram, "file").and_then(|file| metadata.get(file));
        let (_, path) = file.and_then(|file| file_of(file)).unwrap_or_default();
        Some(Function {
            name: demangle(&symbol),
            symbol: symbol.into_owned(),
            file: path,
            line: field(subprogram, "line").map_or(0, |line| line.parse().unwrap_or(0)),
            ..Function::default()
        })
    };
    headers.into_iter().filter_map(function).collect()
}

/// The name in a `!DIFile` node, and the path that it has in its directory.
pub(super) fn file_of(node: &str) -> Option<(String, String)> {
    let mut strings = node
        .strip_prefix("!DIFile(")?
        .split('"')
        .skip(1)
        .step_by(2)
        .map(unescape);
    let (name, directory) = (strings.next()?.into_owned(), strings.next()?);
    let path = match &*directory {
        "." => name.clone(),
        directory => Path::new(directory).join(&name).display().to_string(),
    };
    Some((name, path))
}

/// The value of a field that is no string.
fn field<'t>(node: &'t str, name: &str) -> Option<&'t str> {
    node.split([',', ')'])
        .find_map(|field| field.trim_start().strip_prefix(name)?.strip_prefix(": "))
}
