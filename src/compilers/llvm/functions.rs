//! The functions of a module of LLVM IR.

use crate::compilers::Function;
use crate::dialects::llvm::defined_name;
use crate::text::demangle;
use rustc_hash::FxHashMap;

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
        let symbol = defined_name(header)?;
        let attachment = header.rsplit_once(" !dbg ").unwrap_or_default().1;
        let subprogram = metadata.get(attachment.split(' ').next()?).unwrap_or(&"");
        let file = field(subprogram, "file").and_then(|file| metadata.get(file));
        let file = file.and_then(|file| file.split('"').nth(1));
        Some(Function {
            name: demangle(symbol),
            symbol: symbol.to_owned(),
            file: unescaped(file.unwrap_or_default()),
            line: field(subprogram, "line").map_or(0, |line| line.parse().unwrap_or(0)),
            ..Function::default()
        })
    };
    headers.into_iter().filter_map(function).collect()
}

/// The value of a field that is no string.
fn field<'t>(node: &'t str, name: &str) -> Option<&'t str> {
    node.split([',', ')'])
        .find_map(|field| field.trim_start().strip_prefix(name)?.strip_prefix(": "))
}

/// LLVM writes each byte that is not plain ASCII as a backslash and two hexadecimal digits.
fn unescaped(string: &str) -> String {
    let mut parts = string.split('\\');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let (digits, rest) = part.split_at_checked(2).unwrap_or(("", part));
        bytes.extend(u8::from_str_radix(digits, 16));
        bytes.extend(rest.bytes());
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
